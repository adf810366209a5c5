"""Bags that have nothing to teach must not score well, and honest tables must be read without a question."""

import copy
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.stats import binom
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    cross_val_score,
    train_test_split,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from test_defaults import run

import milpaper as mp
from milpaper.bags.groups import copies_of, groups_of
from milpaper.datasets.readers.sharing import neighbour_p_value
from milpaper.evaluation import held_out_scores, summarise_scores
from milpaper.methods import fit_model, make_model
from milpaper.multiview import ChanceWarning

ROW = np.arange(720)
BAG = ROW // 6
PATIENT = BAG // 4
LABEL = PATIENT // 15
WITNESS = LABEL * (ROW % 6 < 3)
NAMES = np.array([f"P{i:02}" for i in PATIENT], dtype=object)
SEEDS = range(3)
pytestmark = pytest.mark.filterwarnings("ignore:Bags share", "ignore:.* is left out")


def alike(rng, sets=PATIENT, width=8):
    """120 bags of 6, sorted by a class that has nothing to do with them. Those of one set look alike."""
    values = rng.normal(rng.normal(size=(sets.max() + 1, width))[sets], 0.5)
    return pd.DataFrame(values).add_prefix("f").assign(bag=BAG, label=LABEL)


def independent(rng, width=8):
    """The same bags with nothing in common, and with a real witness."""
    table = alike(rng, BAG, width)
    return table.assign(f0=table["f0"] + 3 * WITNESS)


def ids(pattern, sets=PATIENT):
    place = pd.Series(BAG).groupby(sets).transform(lambda bags: pd.factorize(bags)[0])
    letters = [f"{chr(65 + p % 26)}{'VWXYZ'[p // 26]}" for p in sets]
    return [
        pattern.format(p=p, i=i, a=chr(97 + i), L=L, b=b) for p, i, L, b in zip(sets, place, letters, BAG)
    ]


def wide(values, n_bags):
    bag = np.arange(len(values)) * n_bags // len(values)
    return pd.DataFrame(values).add_prefix("v").assign(bag=bag, label=2 * bag // n_bags)


def of_bags(values):
    return np.asarray(values)[BAG]


@pytest.fixture
def slides(rng):
    return alike(rng)


@pytest.fixture
def grouped(slides):
    return mp.read_bags(slides.assign(patient_id=NAMES, label=PATIENT % 2))


def auc_of(bags, y, **settings):
    scores = held_out_scores({"cd": make_model("cd")}, bags, y, **settings)
    return summarise_scores(scores)["auc"].item()


def first_answers(table, **settings):
    """The first option that each question offers, pasted as a user would."""
    with pytest.raises(ValueError, match="too good to be true") as asked:
        mp.read_bags(table, **settings)
    lines = str(asked.value).splitlines()[1:]
    offers = [re.findall("`(.*?)`", re.search("`.*?`( and `.*?`)?", line)[0]) for line in lines]
    return [eval(f"dict({', '.join(offer)})") for offer in offers]


#: Columns beside the features of `independent`.
HONEST = {
    "nothing more": lambda rng: {},
    "a keyword in 90% of the positive bags": lambda rng: {"word": WITNESS * (BAG % 10 > 0)},
    "an atom type": lambda rng: {"atom": np.where(WITNESS * (BAG % 10 > 0), 17, rng.choice([1, 6, 8], 720))},
    "a nearly perfect test": lambda rng: {"swab": np.where(BAG % 20 == 0, 1 - LABEL, LABEL)},
    "income": lambda rng: {"income": of_bags(rng.integers(30, 90, 120) * 1000)},
    "salary": lambda rng: {"salary": of_bags(rng.uniform(50_000, 70_000, 120))},
    "reads": lambda rng: {"reads": of_bags(rng.integers(1_000_000, 1_300_000, 120))},
    "frames": lambda rng: {"frames": of_bags(rng.integers(100, 140, 120))},
    "a dose": lambda rng: {"dose": of_bags(rng.choice([0, 5, 10, 20], 120))},
    "a dose, sorted": lambda rng: {"dose": BAG // 30 * 5},
    "a site": lambda rng: {"site": of_bags(rng.integers(5, size=120))},
    "young against old": lambda rng: {"age": of_bags(rng.integers(20, 30, 120)) + 45 * LABEL},
    "sex": lambda rng: {"sex": of_bags(rng.integers(2, size=120))},
    "a year": lambda rng: {"year": of_bags(rng.integers(2015, 2024, 120))},
    "a camera": lambda rng: {"camera_id": of_bags(rng.integers(1, 3, 120))},
    "a batch": lambda rng: {"batch_id": BAG // 10},
    "the diagnosis again, as an id": lambda rng: {"diagnosis_id": LABEL},
    "a patient for each bag": lambda rng: {"patient_id": BAG},
    "patients as instances": lambda rng: {"patient_id": ROW},
    "a frame number": lambda rng: {"frame": ROW % 6},
    "a time that restarts": lambda rng: {"Time": rng.exponential(size=(120, 6)).cumsum(axis=1).ravel()},
    "a reaction time": lambda rng: {"time": rng.exponential(1 + LABEL)},
    "instances sorted by size": lambda rng: {"size": np.sort(rng.normal(size=(120, 6))).ravel() + LABEL},
    "a mass far from zero": lambda rng: {"mass": rng.normal(50_000, 100, 720)},
    "counts": lambda rng: {"mitoses": rng.poisson(0.1 + 0.3 * LABEL)},
    "the word patient": lambda rng: {"patient": rng.poisson(0.5, 720), "mouse": 0},
    "x and y among few features": lambda rng: dict(zip("xy", rng.integers(50, size=(2, 720)))),
    "a temperature": lambda rng: {"celsius": of_bags(rng.normal(37, 1, 120)) + rng.normal(0, 0.1, 720)},
    "numbered ids": lambda rng: {"bag": ids("slide_{b:03}")},
    "ids that name the class": lambda rng: {"bag": [f"{'nt'[y]}_{bag}" for y, bag in zip(LABEL, BAG)]},
    "ids of wells": lambda rng: {"bag": ids("plate{p}_{a}")},
    "ids with a date": lambda rng: {"bag": ids("2024-03-{p:02}_run{i}")},
    "three classes": lambda rng: {"label": BAG // 40},
    "a quantity as the label": lambda rng: {"label": BAG / 7, "dose": BAG % 4},
}
WIDE = {
    "bits": lambda rng: wide(rng.random((60, 1024)) < 0.1, 12),
    "a row of bits for each molecule": lambda rng: wide(rng.random((12, 1024)) < 0.5, 12),
    "bits of the whole molecule": lambda rng: wide(
        np.c_[(rng.random((12, 1024)) < 0.5).repeat(3, 0), rng.random(36)], 12
    ),
    "gene counts": lambda rng: wide(rng.poisson(rng.gamma(0.3, 1, 2000), (100, 2000)), 10),
    "words": lambda rng: wide(rng.poisson(0.02, (400, 500)), 40),
}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", [*HONEST, *WIDE])
def test_an_honest_table_is_read_whole(name, seed):
    rng = np.random.default_rng(seed)
    table = WIDE[name](rng) if name in WIDE else independent(rng).assign(**HONEST[name](rng))
    data = mp.read_bags(table)
    assert data.feature_names == [each for each in table if not re.fullmatch("bag|label|.*_id", each)]
    assert data.groups is None


MICE = BAG // 20
FLIPPED = np.where(BAG % 17 == 3, 1 - LABEL, LABEL)
#: The sets whose bags look alike, and the columns that show them.
SHARED = {
    **{
        pattern: (PATIENT, {"bag": ids(pattern)})
        for pattern in [
            "P{p:02}.{i}",
            "P{p:02}{a}",
            "P{p}S{i}",
            "{a}E_P{p:02}",
            "{i}/{p}",
            "{L}{i}",
            "s{b}_{p}",
            "1{p:02}0{i}",
            "P{p:02}{i}",
            "{L}{a}",
        ]
    },
    "a barcode": (PATIENT, {"bag": ids("TCGA-A1-{L}{p}-01Z-DX{i}")}),
    "ids of two shapes": (PATIENT, {"bag": [name.replace("CD0_", "") for name in ids("CD{i}_P{p}")]}),
    "flipped labels": (PATIENT, {"bag": ids("P{p:02}_{i}"), "label": FLIPPED}),
    "nodes": (PATIENT, {"bag": ids("patient_{p:03}_node_{i}"), "label": LABEL * (BAG % 10 < 7)}),
    "a scanner too": (PATIENT, {"bag": ids("P{p:02}_{i}"), "scanner_id": BAG % 2}),
    "a quantity as the label": (PATIENT, {"bag": ids("P{p:02}_{i}"), "label": PATIENT / 7}),
    "zeros that come and go": (
        PATIENT,
        {"bag": [name.replace("P0", "P", name[-1] in "02") for name in ids("P{p:02}_{i}")]},
    ),
    "two spellings of a patient": (PATIENT, {"patient": np.where(BAG % 2, ids("{p:03}"), ids("{p}.0"))}),
    "a visit in the patient's column": (PATIENT, {"patient_id": ids("P{p}_v{i}")}),
    "six mice": (MICE, {"bag": ids("M{p}_{i:02}", MICE)}),
    "pid": (MICE, {"pid": MICE}),
    "a cage, which is no person": (MICE, {"cage_id": MICE}),
    "pairs": (BAG // 2, {"bag": ids("P{p}_{i}", BAG // 2)}),
}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", SHARED)
def test_shared_patients_are_found_and_the_answer_holds_them_out(name, seed):
    sets, columns = SHARED[name]
    table = alike(np.random.default_rng(seed), sets).assign(**columns)
    [answer] = first_answers(table)
    assert pd.factorize(mp.read_bags(table, **answer).groups)[0].tolist() == sets[::6].tolist()
    assert mp.read_bags(table, independent=True).groups is None


@pytest.mark.parametrize("name", ["mouse", "rat", "Patient #", "patient.id", "Patient-ID", "case_id"])
@pytest.mark.parametrize("cells", [NAMES, PATIENT], ids=["text", "numbers"])
def test_a_column_that_is_named_like_a_person_is_the_group(slides, name, cells):
    data = mp.read_bags(slides.assign(**{name: cells}, age=PATIENT % 7 + 50))
    assert data.groups.tolist() == list(map(str, cells[::6])) and data.feature_names[8:] == ["age"]


def test_leaving_a_column_out_does_not_hide_its_patients(slides):
    table = slides.assign(code=np.where(ROW == 3, "slip", NAMES))
    assert (
        first_answers(table, ignore="code")
        == first_answers(table, features=["f0", "f1", "f2"])
        == [{"group": "code"}]
    )


def test_a_site_is_found_behind_the_patients(rng):
    table = alike(rng).assign(patient_id=NAMES, site_id=PATIENT % 5)
    assert len(set(mp.read_bags(table).groups)) == 30
    table.iloc[:, :8] += rng.normal(0, 4, (5, 8))[PATIENT % 5]
    assert first_answers(table) == [{"group": "site_id"}]
    assert len(set(mp.read_bags(table, group="patient_id").groups)) == 30


def test_subtypes_that_look_alike_are_no_group(rng):
    kinds = np.where(LABEL, 1 + BAG % 2, 0)
    table = alike(rng, kinds).assign(
        bag=[f"{['HC', 'LUAD', 'LUSC'][kind]}_{bag}" for kind, bag in zip(kinds, BAG)]
    )
    assert mp.read_bags(table).groups is None


def test_the_chance_of_likeness_worked_by_hand():
    """Of eight bags on a line, six have their partner nearest, which each would have one time in seven."""
    places, sets = np.array([0, 1, 10, 11, 20, 21, 30, -30.0]), np.arange(8) // 2
    distances = np.abs(places[:, None] - places) + np.diag([np.inf] * 8)
    assert neighbour_p_value(distances, np.arange(8), sets) == pytest.approx(binom.sf(2, 4, 1 / 7))


MECHANICAL = {
    "a row counter": ROW,
    "a countdown": -ROW,
    "elapsed seconds": ROW * 0.04,
    "a slow clock": 1.7e9 + ROW // 10,
    "a date for each bag": 45000 + BAG * 0.013,
    "a number for each patient": PATIENT,
    "a time that runs longer": (np.random.default_rng(0).exponential(size=(120, 6)).cumsum(axis=1).ravel())
    * (1 + LABEL),
    "frames that start later": ROW % 6 + BAG % 7 + 9 * LABEL,
    "the label in other units": 1.5 * LABEL + 0.25,
    "the label of the instances": WITNESS,
    "a grade of the instances": WITNESS * (1 + ROW % 3),
    "its opposite": 0.5 - WITNESS,
}


@pytest.mark.parametrize("name", MECHANICAL)
def test_a_mechanical_feature_is_questioned(rng, name):
    table = alike(rng, BAG).assign(odd=MECHANICAL[name])
    assert first_answers(table) == [{"ignore": "odd"}]
    assert "odd" not in mp.read_bags(table, ignore="odd").feature_names
    assert mp.read_bags(table, keep="odd").feature_names[8:] == ["odd"]
    assert mp.read_bags(table, features=["f0", "odd"]).feature_names == ["f0", "odd"]
    assert "odd" in mp.read_bags(table.drop(columns="label")).feature_names


def test_a_counter_is_found_in_shuffled_rows_and_a_label_among_three_classes(rng):
    table = (
        alike(rng, BAG).assign(n=ROW, is_ill=1 * (BAG >= 40), label=BAG // 40).sample(frac=1, random_state=0)
    )
    assert first_answers(table) == [{"ignore": "n"}, {"ignore": "is_ill"}]


def test_one_error_has_every_question_and_keep_answers_only_one(slides, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = slides.assign(bag=ids("P{p}.{i}"), n=ROW, **{"is tumour": WITNESS})
    assert [next(iter(each)) for each in first_answers(table, keep="n")] == ["ignore", "group_pattern"]
    table.to_csv("a.csv", index=False)
    command = "evaluate a.csv --method cd --jobs 1 --out out.csv "
    flags = re.findall(r"(?m)^- .*?(--\S+ (?:'.*?'|\w+))", run(command).stderr)
    assert len(flags) == 3 and "30 groups" in run(command + " ".join(flags)).stdout
    row = pd.read_csv("out.csv").iloc[0]
    assert row["auc_low"] < 50 < row["auc_high"]


@pytest.mark.parametrize("names", [("x", "y"), ("row", "col"), ("tile_x", "tile_y")])
def test_coordinates_beside_an_embedding_are_questioned(rng, names):
    table = independent(rng, 64).assign(**dict(zip(names, [ROW % 2 * 256 + BAG, ROW % 3 * 256])))
    assert first_answers(table) == [{"ignore": name} for name in names]
    assert list(mp.read_bags(table, ignore=names).instance_info) == list(names)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"group_pattern": "Q"}, "finds nothing in '0'"),
        ({"group_pattern": "("}, "not a valid regex"),
        ({"group": "f0", "independent": True}, "cannot apply to independent bags"),
        ({"keep": "absent"}, "no column 'absent'"),
    ],
)
def test_a_wrong_answer_is_refused(slides, settings, message):
    with pytest.raises(ValueError, match=message):
        mp.read_bags(slides, **settings)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (np.where(ROW == 3, "", NAMES), "Row 3 has no group"),
        (np.where(ROW % 6, "", NAMES), "Row 1 has no group"),
        (np.where(ROW == 3, "p00", NAMES), "letter case"),
        (np.where(ROW == 3, "P0", NAMES), "'0' is in several groups"),
    ],
    ids=["a blank", "first rows only", "lower case", "a slip"],
)
def test_one_bad_cell_does_not_switch_the_groups_off(slides, cells, message):
    with pytest.raises(ValueError, match=message):
        mp.read_bags(slides.assign(patient_id=cells))


def test_two_sites_can_be_held_out_in_turn_and_one_site_can_be_split(rng):
    data = mp.read_bags(independent(rng).assign(site=BAG % 2), group="site")
    scores = held_out_scores({name: make_model(name) for name in ["mean", "multiview"]}, data.bags, data.y)
    assert scores.groupby("group")["fold"].nunique().tolist() == [1, 1]
    here = data.groups == "0"
    model, plain = make_model("mean"), list(map(np.asarray, data.bags[here]))
    assert (
        cross_val_score(model, data.bags[here], data.y[here]).tolist()
        == cross_val_score(model, plain, data.y[here]).tolist()
    )


#: What a user may do to a list of bags, through functions of ours or of lists.
ROUTES = {
    "nothing": lambda data: data.bags,
    "check_bags": lambda data: mp.check_bags(list(data.bags)),
    "BagScaler": lambda data: mp.BagScaler().fit_transform(data.bags),
    "DataFrames": lambda data: mp.BagScaler().set_output(transform="pandas").fit_transform(data.bags),
    "Dataset": lambda data: mp.Dataset(list(map(np.asarray, data.bags)), data.y, groups=data.groups).bags,
    "sparse": lambda data: mp.BagScaler().fit_transform(
        mp.Dataset(list(map(csr_array, data.bags)), groups=data.groups).bags
    ),
    "a pickle": lambda data: pickle.loads(pickle.dumps(data.bags)),
    "slices": lambda data: data.bags[:7] + data.bags.copy()[7:],
}


@pytest.mark.parametrize("route", ROUTES)
def test_a_split_through_a_group_is_a_real_error(grouped, route):
    """It is scikit-learn's own indexing that meets the refusal, so this pins that too."""
    bags, y, groups = ROUTES[route](grouped), grouped.y, grouped.groups
    model, random = make_model("cd"), KFold(shuffle=True, random_state=0)
    theirs = make_pipeline(FunctionTransformer(lambda X: [[bag.shape[0]] for bag in X]), LogisticRegression())
    for attempt in [
        lambda: cross_val_score(model, bags, y, cv=7, params={"model__groups": groups}),
        lambda: cross_val_score(theirs, bags, y, cv=random),
        lambda: GridSearchCV(model, {"model__direction": ["to", "cd"]}, cv=random).fit(bags, y),
        lambda: train_test_split(bags, y),
        lambda: mp.precompute_dissimilarities(bags),
    ]:
        with pytest.raises(ValueError, match=r"(?s)(?=.*StratifiedGroupKFold).*list\(bags\)"):
            attempt()
    assert cross_val_score(model, bags, y, groups=groups, cv=StratifiedGroupKFold(3)).mean() < 0.7
    assert cross_val_score(model, list(bags), y, cv=random).mean() > 0.95


def test_groups_survive_what_users_do_to_each_bag(grouped):
    for change in [np.tanh, copy.deepcopy, lambda bag: bag.astype("f"), lambda bag: bag[:, :3] @ np.eye(3)]:
        assert groups_of(list(map(change, grouped.bags)), None).tolist() == list(NAMES[::6])
    assert len(set(groups_of([*grouped.bags, np.ones((2, 8)), np.ones((2, 8))], None))) == 32
    with pytest.warns(ChanceWarning):
        make_pipeline(mp.BagScaler(), mp.MultiViewClassifier()).fit(grouped.bags, grouped.y)
    search = GridSearchCV(LogisticRegression(), {"C": [1, 2]}, cv=GroupKFold(3))
    assert mp.DissimilarityClassifier(search).fit(grouped.bags, grouped.y).estimator_.best_score_ < 0.8


def test_given_groups_replace_those_of_the_bags(grouped):
    assert auc_of(grouped.bags, grouped.y) < 70 and auc_of(grouped.bags, grouped.y, groups=range(120)) > 99
    search = GridSearchCV(mp.DissimilarityClassifier(), {"direction": ["cd"]}, cv=GroupKFold(5))
    assert fit_model(search, grouped.bags, grouped.y, range(120)).best_score_ > 0.95


@pytest.mark.parametrize("method", ["cd", "mean", "mixture", "multiview"])
def test_a_model_knows_no_patient_and_scores_a_later_sample(grouped, method):
    model = make_model(method, scale=True).fit(grouped.bags[::2], grouped.y[::2])
    assert b"P00" not in pickle.dumps(model)
    later = grouped.bags[1::2]
    assert model.predict(later).tolist() == model.predict(list(map(np.asarray, later))).tolist()


def test_checked_bags_keep_their_names(rng):
    frames = [bag[["f0", "f1", "f2"]] for _, bag in independent(rng).groupby("bag")]
    model = make_model("mean").fit(mp.check_bags(frames), LABEL[::6])
    turned = mp.check_bags([frame[["f2", "f0", "f1"]] for frame in frames])
    np.testing.assert_allclose(model.decision_function(turned), model.decision_function(frames))


def test_copies_of_a_bag_are_held_out_together(rng):
    bags, y = list(rng.normal(size=(40, 5, 4))) * 2, np.arange(80) % 2
    assert auc_of(bags, y) < 75 and auc_of(bags, y, groups=np.arange(80) // 2) < 75
    assert cross_val_score(make_model("cd"), bags, y).mean() > 0.95
    with pytest.warns(ChanceWarning):
        mp.MultiViewClassifier().fit(bags, y)
    assert copies_of(list(rng.integers(2, size=(80, 1, 4))), y) is None


def test_series_whose_indexes_disagree_are_refused(toy):
    bags, y = pd.Series(toy[0]).add_prefix("bag "), pd.Series(toy[1]).add_prefix("bag ")
    model = make_model("mean")
    for attempt in [
        lambda: auc_of(bags, y[::-1]),
        lambda: auc_of(bags, toy[1], groups=pd.Series(np.arange(24) % 6, bags.index)[::-1]),
        lambda: cross_val_score(model, bags, y.sort_index(), error_score="raise"),
    ]:
        with pytest.raises(ValueError, match="same index in different orders"):
            attempt()
    assert auc_of(bags, y[::-1].loc[bags.index]) == auc_of(bags, pd.Series(toy[1])) == auc_of(*toy)
    assert auc_of(pd.Series(toy[0], np.arange(24)[::-1]), pd.Series(toy[1])) == auc_of(*toy)


@pytest.mark.parametrize("kept", ["bag", "label"])
def test_the_frames_of_a_groupby_must_lose_their_id_and_label(slides, kept):
    bags = [bag[["f0", "f1", kept]] for _, bag in slides.groupby("bag")]
    with pytest.raises(ValueError, match=f"'{kept}' holds each bag's"):
        make_model("mixture").fit(bags, LABEL[::6])


@pytest.mark.parametrize("name", ["patient_id", "case_id", "patient"])
def test_predict_does_not_join_the_slides_of_different_patients(slides, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    slides.assign(**{name: PATIENT}).to_csv("train.csv", index=False)
    slides.assign(**{name: PATIENT}, bag=BAG % 4).to_csv("new.csv", index=False)
    for flag in ("", f"--group {name}"):
        assert (
            "in several groups" in run(f"predict train.csv new.csv --out o.csv --method mean {flag}").stderr
        )
    assert not Path("o.csv").exists()
