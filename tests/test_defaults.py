"""Under default settings, a doubtful input gives the right result, or an error that names the cause."""

import os
import pickle
import re
import shlex
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose
from openpyxl import Workbook
from openpyxl.styles import Font
from scipy.sparse import csr_array
from sklearn import ensemble
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import get_tags
from threadpoolctl import threadpool_limits

import milpaper as mp
from milpaper.bags.names import columns_of
from milpaper.cli import main
from milpaper.datasets.catalogue import FIELD
from milpaper.evaluation import Workers, auc, held_out_scores, resampled_aucs, summarise_scores
from milpaper.evaluation.summary import score_table
from milpaper.methods import METHODS, fit_model, make_model
from milpaper.mixture import posteriors
from milpaper.multiview import ChanceWarning
from milpaper.plots import critical_difference
from milpaper.rivals import CitationKNN, RelabelSVM
from milpaper.rivals.summaries import BagSummary
from milpaper.saved import atomic

Y = np.arange(60) % 2
BAG = np.repeat(np.arange(60), 6)


@pytest.fixture
def shifted(rng):
    """60 bags of 6. A third of each positive one is shifted by 3 in the first of three features."""
    bags = rng.normal(size=(60, 6, 3))
    bags[Y == 1, :2, 0] += 3
    return bags


@pytest.fixture
def noise(rng):
    """The same as a table with nothing to learn, sorted by class."""
    return pd.DataFrame(rng.normal(size=(360, 2)), columns=["a", "b"]).assign(bag=BAG, label=BAG // 30)


def run(command):
    return CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)


def test_a_shared_id_is_the_group_and_travels_with_the_bags(noise, rng):
    noise[["a", "b"]] = rng.normal(size=(20, 2))[BAG // 3] + noise[["a", "b"]] / 100
    table = noise.assign(patient_id=BAG // 3, label=BAG // 3 % 2, cell_id=range(360))
    with pytest.warns(UserWarning) as notes:
        data = mp.read_bags(table)
    assert any("patient_id" in str(each.message) and "group." in str(each.message) for each in notes)
    scores = held_out_scores({"cd": make_model("cd")}, data.bags, data.y)
    assert scores.groupby(data.groups[scores["bag"]])["fold"].nunique().max() == 1
    with pytest.warns(ChanceWarning):
        mp.MultiViewClassifier().fit(data.bags, data.y)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [name for name in FIELD if not re.match("web|trec|rare", name)])
def test_no_dataset_of_the_catalogue_is_refused(name, need):
    need(name)
    data = mp.load_dataset(name)
    bag = np.repeat(np.arange(len(data.y)), list(map(len, data.bags)))
    table = pd.DataFrame(np.vstack(data.bags)).add_prefix("f").assign(bag=bag, label=data.y[bag])
    assert len(mp.read_bags(table).feature_names) == len(data.feature_names)


def drawn_scores(rng, n_positive, shift):
    positive = np.arange(40) < n_positive
    columns = {"group": range(40), "positive": 1 * positive, "score": rng.normal(shift * positive)}
    return pd.DataFrame(columns).assign(method="m", fold=np.arange(40) % min(n_positive, 10), alpha=np.nan)


@pytest.mark.parametrize("n_positive", [2, 4])
def test_too_few_bags_get_no_interval_and_the_reason(rng, n_positive):
    scores = drawn_scores(rng, n_positive, 0)
    with pytest.raises(ValueError, match="fewer than 5"):
        resampled_aucs(scores)
    row = summarise_scores(scores).iloc[0]
    assert np.isnan(row["auc_low"]) and "fewer than 5" in row["no_interval"]


@pytest.mark.parametrize("n_positive", [5, 20])
@pytest.mark.parametrize(("shift", "truth"), [(0, 50), (2.66, 97)])
def test_the_interval_covers_the_truth(rng, n_positive, shift, truth):
    draws = [resampled_aucs(drawn_scores(rng, n_positive, shift), 300)["m"] for _ in range(40)]
    assert np.mean([each.quantile(0.025) <= truth <= each.quantile(0.975) for each in draws]) >= 0.9


def test_resampling_is_widened_to_the_spread_of_refitted_models(rng):
    """On noise, the AUC of cross-validation varies more than resampling one model shows."""
    y, bags = np.arange(100) % 2, np.arange(100)
    folds = bags // 10

    def cross_validate():
        """The difference of the classes' means, learnt without each fold."""
        X, signs = rng.normal(size=(100, 30)), 2 * y - 1
        return np.einsum("ij,ij->i", X, ((folds[:, None] != folds) * signs) @ X)

    runs = [cross_validate() for _ in range(400)]
    spread = np.std([np.mean([auc(y[folds == k], run[folds == k]) for k in range(10)]) for run in runs])
    tables = [score_table(bags, bags, y, run).assign(method="m", fold=folds) for run in runs[:10]]
    resampled = np.mean([resampled_aucs(table, 300)["m"].std() for table in tables])
    assert 0.95 < resampled / spread < 1.5


@pytest.mark.filterwarnings("error")
def test_a_fit_says_whether_it_learnt_anything(shifted, rng):
    assert mp.MultiViewClassifier().fit(shifted, Y).held_out_auc_ > 85
    with pytest.warns(ChanceWarning):
        assert mp.MultiViewClassifier().fit(shifted, rng.permutation(Y)).held_out_auc_ < 72


def test_a_comparison_needs_every_cell_and_two_datasets():
    scores = pd.DataFrame({"a": [1, 2], "b": [2, np.nan]}, index=["fox", "buses"])
    with pytest.raises(ValueError, match="'b' has no score on 'buses'"):
        critical_difference(scores)
    with pytest.raises(ValueError, match="2 datasets"):
        critical_difference(scores[:1])


def test_bags_in_a_shuffled_series_meet_their_own_labels(shifted, rng):
    series = pd.Series(list(shifted), index=rng.permutation(60))
    models = {"mean": make_model("mean")}
    pd.testing.assert_frame_equal(held_out_scores(models, series, Y), held_out_scores(models, shifted, Y))


def as_file(bags, order):
    table = pd.DataFrame(np.vstack(bags), columns=["a", "b", "c"]).assign(bag=BAG[: 6 * len(bags)])
    return mp.read_bags(table[["bag", *order]]).bags


def with_constant(bags, value):
    return [np.column_stack([bag, np.full(len(bag), value)]) for bag in bags]


def sparse(bags):
    return list(map(csr_array, bags))


#: What is done to the training bags, and to the new ones.
CHANGES = {
    "container": (lambda bags: pd.Series(list(bags), index=range(len(bags), 0, -1)), tuple),
    "files": (lambda bags: as_file(bags, "abc"), lambda bags: as_file(bags, "cab")),
    "a date": (lambda bags: with_constant(bags, 20230101), lambda bags: with_constant(bags, 20230201)),
    "a zero": (lambda bags: with_constant(bags, 0), lambda bags: with_constant(bags, 1e6)),
    "sparse": (sparse, sparse),
    "sparse with an offset": (lambda bags: sparse(with_constant(bags, 1.7e9)),) * 2,
    "masked": (
        lambda bags: np.ma.masked_invalid(np.pad(bags, [(0, 0), (0, 2), (0, 0)], constant_values=np.nan)),
    )
    * 2,
}


@pytest.mark.parametrize("method", METHODS)
def test_what_must_change_no_result(method, shifted, converged):
    def model():
        made = make_model(method, scale=True)
        grid = getattr(made[-1], "GRID", {})  # the search has tests of its own
        return made.set_params(model__grid={name: grid[name][:1] for name in grid}) if grid else made

    expected = model().fit(shifted[:30], Y[:30]).decision_function(shifted[30:])
    for name, (known, new) in CHANGES.items():
        if name.startswith("sparse") and METHODS[method].needs_dense:
            with pytest.raises(ValueError, match="needs dense"):
                model().fit(known(shifted[:30]), Y[:30])
        else:
            scores = model().fit(known(shifted[:30]), Y[:30]).decision_function(new(shifted[30:]))
            assert_allclose(scores, expected, atol=1e-3, err_msg=name)


def test_names_stay_with_a_bag_only_where_they_fit(shifted):
    bag = as_file(shifted, "abc")[0]
    assert columns_of(bag[:2]) == columns_of(pickle.loads(pickle.dumps(bag))) == ["a", "b", "c"]
    for same in (bag.copy(), bag.astype("f"), bag[:2, :], np.tanh(bag), bag - bag.mean(axis=0)):
        assert columns_of(same) == ["a", "b", "c"]
    assert columns_of(bag[:, ::-1]) == ["c", "b", "a"] and columns_of(bag[..., [2]]) == []
    assert not any(
        map(columns_of, [bag @ np.eye(3), np.sort(bag), bag.T, bag[None, 0], np.roll(bag, 1, axis=1)])
    )
    assert columns_of(mp.Dataset([bag], feature_names=list("xyz")).bags[0]) == ["x", "y", "z"]
    assert type(bag.sum()) is np.float64


def test_dissimilarities_match_columns_by_name(shifted):
    frames = [pd.DataFrame(bag, columns=["a", "b", "c"]) for bag in shifted[:4]]
    turned = [frame[["c", "a", "b"]] for frame in frames]
    assert_allclose(mp.bag_dissimilarities(frames, turned), mp.bag_dissimilarities(shifted[:4]))
    assert mp.bag_dissimilarity(frames[0], turned[0]) == 0
    with pytest.raises(ValueError, match="lacks the feature 'b'"):
        mp.bag_dissimilarities(frames, [frame[["a", "c"]] for frame in frames])


@pytest.mark.parametrize("metric", ["sqeuclidean", "manhattan"])
def test_a_constant_feature_has_no_effect_on_precomputed_dissimilarities(shifted, metric):
    known, new = with_constant(shifted[:9], 20230101), with_constant(shifted[9:12], 20230201)
    for dated, plain in [((known,), (shifted[:9],)), ((new, known), (shifted[9:12], shifted[:9]))]:
        assert_allclose(
            mp.precompute_dissimilarities(*dated, metric=metric),
            mp.precompute_dissimilarities(*plain, metric=metric),
        )


@pytest.mark.parametrize("metric", ["jaccard", "cosine"])
def test_a_constant_feature_counts_where_distances_are_no_differences(rng, metric):
    bags = with_constant(rng.random((4, 3, 9)) < 0.4, 1)
    expected = [[mp.bag_dissimilarity(a, b, metric=metric) for b in bags] for a in bags]
    assert_allclose(mp.DissimilaritySpace(direction="to", metric=metric).fit_transform(bags), expected)
    assert_allclose(mp.precompute_dissimilarities(bags, metric=metric)[..., 0], expected)


def test_the_nearest_neighbours_refuse_text_and_the_way_out_finds_alpha(rng):
    """Posts of 25 words, of which a fifth are on their topic. Six of a positive bag's 20 share one topic."""
    common = 1 / np.arange(1, 1001)
    topics = 0.8 * common / common.sum() + 0.2 * rng.dirichlet(np.full(1000, 0.02), 9)
    topic_of = rng.integers(1, 9, (60, 20))
    topic_of[Y == 1, :6] = 0
    counts = rng.multinomial(25, topics[topic_of.ravel()])
    bags = list(TfidfTransformer().fit_transform(counts).toarray().reshape(60, 20, -1))
    for form in (bags, mp.BagScaler().fit_transform(bags)):
        with pytest.raises(ValueError, match="as in text") as refusal:
            mp.MixtureClassifier().fit(form, Y)
    way_out = eval(str(refusal.value).split("or use ")[-1][:-1], vars(mp) | vars(ensemble))
    way_out.set_params(random_state=0, estimator__random_state=0, estimator__n_estimators=30)
    assert way_out.fit(bags, Y).alpha_ == pytest.approx(0.3, abs=0.06)


def test_sparse_bags_that_rounding_would_blind_are_refused(shifted):
    with pytest.raises(ValueError, match="Feature 2 .*toarray"):
        mp.DissimilarityClassifier().fit(sparse(shifted + [0, 0, 1.7e9]), Y)


@pytest.mark.parametrize(("filler", "end"), [(0, "starts"), (-1, "ends"), (-999, "starts")])
def test_any_padding_is_refused(shifted, filler, end):
    shifted[1::2, 4:] = filler
    shifted[0, 2] = filler  # a real instance
    with pytest.raises(ValueError, match=f"bag 1 {end} with"):
        mp.check_bags(shifted if end == "ends" else shifted[:, ::-1])
    shifted[::2, 1] = filler
    assert len(mp.check_bags(shifted)) == len(mp.check_bags(shifted - shifted[:, :1])) == 60


def test_joined_tables_of_scores_keep_each_method_its_own(shifted, rng):
    tables = [
        held_out_scores({name: make_model("mean")}, bags, np.arange(60) % 3, n_folds=2)
        for name, bags in {"good": shifted + 9 * np.eye(3)[np.arange(60) % 3, None], "poor": shifted}.items()
    ]
    apart = pd.concat(map(summarise_scores, tables), ignore_index=True)
    pd.testing.assert_frame_equal(summarise_scores(pd.concat(tables)), apart)


def test_wrong_containers_get_a_message(shifted):
    for attempt, message in [
        (lambda: mp.MixtureClassifier().fit(iter(shifted), Y), "Pass a list"),
        (lambda: held_out_scores(make_model("cd"), shifted, Y), "a name"),
        (lambda: held_out_scores({"cd": make_model("cd")}, mp.Dataset(shifted), Y), r"\.bags"),
        (lambda: critical_difference(pd.DataFrame({"name": ["x", "y"], "a": 1, "b": 2})), "of numbers"),
    ]:
        with pytest.raises(ValueError, match=message):
            attempt()


def test_late_thousands_and_idle_options_are_refused(read, noise):
    early = "bag;label;v\n" + "".join(f"b{i // 5};{i // 5 % 2};{900 + i * 7 % 50}\n" for i in range(250))
    with pytest.raises(ValueError, match="'12.000'.*thousands"):
        read(early + "z;1;12.000\n")
    assert read(early + "z;1;1.234\nz;1;12.5\n").bags[-1].tolist() == [[1.234], [12.5]]
    with pytest.raises(ValueError, match="#N/A as its bag id"):
        read(early + "#N/A;1;3\n")
    with pytest.raises(ValueError, match="both kept and in `ignore`"):
        mp.read_bags(noise, features=["a", "b"], ignore="a")
    with pytest.raises(ValueError, match="`pos_label` cannot apply"):
        mp.read_bags(noise, pos_label=1)
    assert "cannot apply to mean" in run("evaluate musk1 --method mean --max-prototypes 5").stderr


def test_an_offset_does_not_blind_the_pu_classifier(rng):
    positive = np.arange(300) % 2
    X, labelled = rng.normal(4 * positive[:, None], 1, (300, 2)), positive * (rng.random(300) < 0.5)
    assert mp.PUClassifier().fit(X + 1e9, y=labelled).prior_ == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("feature", [0, 1])
def test_a_feature_in_huge_units_leaves_the_probabilities_sane(shifted, feature):
    shifted[..., feature] *= 1e6
    logits = mp.MultiViewClassifier().fit(shifted[:40], Y[:40]).decision_function(shifted[40:])
    assert auc(Y[40:], logits) > 85 and np.abs(logits).max() < 10


def test_a_class_in_one_group_is_refused(shifted):
    with pytest.raises(ValueError, match="class 1 are in one group"):
        mp.MultiViewClassifier().fit(shifted, Y, groups=np.where(Y, -1, np.arange(60)))


def test_groups_change_no_setting_of_the_user(shifted):
    model = make_pipeline(BagSummary(), RidgeClassifierCV(alphas=[0.001]))
    assert fit_model(model, shifted, Y, np.arange(60) // 3)[-1].alpha_ == 0.001


def test_padding_and_half_masked_instances_are_refused(shifted):
    shifted[3, 4:] = 0
    with pytest.raises(ValueError, match=r"bag 3 ends with rows of zeros.*list\(X\)"):
        held_out_scores({"mean": make_model("mean")}, shifted, Y)
    assert len(mp.check_bags(list(shifted))[3]) == 6
    with pytest.raises(ValueError, match="masked value"):
        mp.check_bags([np.ma.masked_equal([[1, 2], [3, 4]], 2)])


def test_mi_svm_does_not_call_every_large_bag_positive(rng):
    y = np.arange(80) % 4 == 0
    bags = rng.normal(size=(80, 60, 2))
    bags[y, :6] += 4
    model = RelabelSVM(grid={name: values[:1] for name, values in RelabelSVM.GRID.items()})
    assert model.fit(bags[:40], y[:40]).score(bags[40:], y[40:]) > 0.9


def test_a_word_that_training_lacks_still_counts_in_text():
    bags = list(np.eye(40)[:30, None])
    space = mp.DissimilaritySpace(direction="to").fit(with_constant(bags, 7))
    assert_allclose(space.transform(with_constant([np.eye(40)[[35]]], 9)), 2)


@pytest.mark.parametrize(
    "flags", ["--features x0", "--ignore nonsense", "--label nope", "--sheet a", "--no-header"]
)
def test_a_flag_that_cannot_apply_is_an_error(flags):
    assert "cannot apply" in run(f"evaluate musk1 {flags}").stderr


@pytest.mark.parametrize(
    ("name", "option"), [("a.csv", {"sheet": 0}), ("a.arff", {"label": "y"}), ("a.xlsx", {"sep": ";"})]
)
def test_an_option_that_cannot_apply_is_an_error(read, name, option):
    with pytest.raises(ValueError, match=f"`{next(iter(option))}` cannot apply"):
        read("bag,x\na,1\n", name, **option)


def test_a_point_among_semicolons_may_part_thousands(read):
    doubtful = "bag;x\na;1.234\na;987\nb;12.500\n"
    with pytest.raises(ValueError, match="'1.234'.*`decimal"):
        read(doubtful)
    assert read(doubtful, decimal=".").bags[1].item() == read(doubtful + "c;0.5\n").bags[1].item() == 12.5


def test_a_row_of_totals_is_no_bag(read):
    with pytest.raises(ValueError, match="Row 4 is the total"):
        read("bag,x\na,0.5\nb,1.5\nTotal,2\n")


def test_a_tiny_number_is_not_zero(read):
    assert read("bag,x\na,0.000000000000000000012\n").bags[0].item() == 1.2e-20


def test_a_lone_quote_is_located(read):
    with pytest.raises(ValueError, match="Row 3 has a quote"):
        read('bag,x\na,0.5\n"b,1.5\nc,2.5\n')


def test_two_levels_of_column_names(noise):
    summaries = noise.groupby(["bag", "label"]).agg(["mean", "max"])
    assert mp.read_bags(summaries).feature_names == ["a_mean", "a_max", "b_mean", "b_max"]


@pytest.mark.parametrize(
    ("cell", "value", "message"),
    [
        ("XFD1000000", None, ""),
        ("B3", "#DIV/0!", "error #DIV/0!"),
        ("B3", "=B2", "formula"),
        ("A3", "#REF!", "#REF!"),
    ],
)
def test_odd_cells_of_a_workbook(tmp_path, cell, value, message):
    book = Workbook()
    for row in (["bag", "x"], ["a", 0.5], ["b", 1.5]):
        book.active.append(row)
    book.active[cell] = value
    book.active[cell].font = Font(bold=True)
    book.save(tmp_path / "a.xlsx")
    if message:
        with pytest.raises(ValueError, match=f"Row 3.*{message}"):
            mp.read_bags(tmp_path / "a.xlsx")
    else:
        assert mp.read_bags(tmp_path / "a.xlsx").bag_ids == ["a", "b"]


def test_signs_stay_signs_and_outputs_are_all_or_nothing(noise, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    noise.assign(label=np.where(noise["label"], "+", "-")).to_csv("a.csv", index=False)
    run("predict a.csv a.csv --method cd --pos-label + --out out.csv")
    assert set(pd.read_csv("out.csv")["label"]) == {"+", "-"}
    Path("new.csv").write_text("bag,a,b\nx\x07,0.5,0.5\n")
    assert (
        run("predict a.csv new.csv --method cd --pos-label + --out b.csv --instances c.xlsx").exit_code == 1
    )
    assert not Path("b.csv").exists()


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_an_output_keeps_its_link_and_its_mode(tmp_path):
    (tmp_path / "private").touch(0o600)
    (tmp_path / "link").symlink_to("private")
    with atomic(tmp_path / "link") as temporary:
        temporary.write_text("new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "private").read_text() == "new"
    assert (tmp_path / "private").stat().st_mode & 0o777 == 0o600


def test_the_folds_of_two_jobs_warn_once(rng):
    bags, y = list(rng.normal(size=(40, 1, 2))), np.arange(40) % 5 > 0
    with pytest.warns(UserWarning, match="prior alone") as notes:
        held_out_scores({"m": mp.MixtureClassifier(alpha=0.2)}, bags, y, workers=Workers(2))
    assert len(notes) == 1


def test_one_huge_bag_does_not_fill_the_memory(rng):
    bags = [rng.normal(size=(size, 2)) for size in [15_000, *[5] * 9]]
    tracemalloc.start()
    CitationKNN(grid={"scaling": ["as given"], "references": [2]}).fit(bags, Y[:10])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 15_000**2 * 4 / 3


def test_what_other_libraries_are_told(shifted, monkeypatch):
    assert get_tags(mp.MultiViewClassifier()).input_tags.sparse
    with pytest.raises(ValueError, match="polars"):
        mp.BagScaler().set_output(transform="polars")
    asked = set()

    class Watched(posteriors.KDTree):
        def query(self, X, k, workers):
            asked.add(workers)
            return super().query(X, k)

    monkeypatch.setattr(posteriors, "KDTree", Watched)
    with threadpool_limits(1):
        mp.MixtureClassifier().fit(shifted, Y)
    assert asked == {1}
