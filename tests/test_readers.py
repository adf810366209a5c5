import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csc_array

from milpaper import read_bags
from milpaper.datasets.download import store
from milpaper.datasets.readers import options

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

CLEAN = "bag,label,a,b\n007,1,0.5,2\n7,0,1.5,-3\nNA,0,2.5,4e2\n007,1,0.25,8\n"
BAGS = [[[0.5, 2], [0.25, 8]], [[1.5, -3]], [[2.5, 400]]]
BODY = CLEAN.split("\n", 1)[1]
ARFF = """@relation tiny
@attribute id {007,7,NA}
@attribute bag relational
  @attribute a numeric
  @attribute b numeric
@end bag
@attribute class {0,1}
@data
007,"0.5,2\\n0.25,8",1
7,"1.5,-3",0
NA,"2.5,4e2",0
"""


def assert_clean(data, ids=("007", "7", "NA")):
    assert [bag.tolist() for bag in data.bags] == BAGS
    assert (data.y.tolist(), data.bag_ids) == ([1, 0, 0], list(ids))


def with_column(name, cells, first=False):
    rows = zip(CLEAN.splitlines(), [name, *cells])
    return "".join(f"{cell},{row}\n" if first else f"{row},{cell}\n" for row, cell in rows)


SAVED = {
    "clean": (CLEAN, {}),
    "tabs": (CLEAN.replace(",", "\t"), {"name": "BAGS.TSV"}),
    "decimal commas": (CLEAN.replace(",", ";").replace(".", ","), {}),
    "byte-order mark": ("\ufeff" + CLEAN, {}),
    "CRLF": (CLEAN.replace("\n", "\r\n"), {}),
    "CR, with a blank row": ("\r" + CLEAN.replace("\n", "\r"), {}),
    "a header of two lines": (with_column("", [""] * 4, first=True).replace(",a,", ',"a\nin mm",'), {}),
    "blank rows": ("\n" + CLEAN.replace("\n", "\n\n,,,\n"), {}),
    "trailing separators": (CLEAN.replace("\n", ",,\n"), {}),
    "spaces": (CLEAN.replace(",", " , "), {}),
    "letter case": (CLEAN.replace("bag,label", "Bag ID,LABEL"), {"label": "Label"}),
    "no header": (BODY, {"bag": 0, "label": 1}),
    "UTF-16": (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
    "rows above": ("exported,today\n" + CLEAN, {"skip_rows": 1}),
    "own names": (CLEAN.replace("bag,label", "patient,ill"), {"bag": "patient", "label": "ill"}),
    "ignored text": (with_column("note", "wxyz"), {"ignore": "note"}),
    "chosen features": (with_column("note", "wxyz"), {"features": ["a", "b"]}),
    "single spaces": (CLEAN.replace(",", " "), {"sep": " "}),
    "aligned with spaces": (CLEAN.replace(",", "   "), {"sep": " "}),
    "a NumPy position": (with_column("note", "wxyz"), {"ignore": np.int64(4)}),
    "a note of two lines": (with_column("note", ['"one, two,\nthree, four"', *"xyz"]), {"ignore": "note"}),
    "ARFF with comments": (ARFF.replace('",0', '",0 % it\'s "negative"\n% more'), {"name": "bags.arff"}),
    "ARFF that talks of itself": (
        ARFF.replace("a numeric", "a numeric % in a relational bag"),
        {"name": "bags.arff"},
    ),
    "ARFF with mixed quotes": (ARFF.replace('7,"1.5,-3"', "\"7\" '1.5 -3'"), {"name": "bags.arff"}),
    "ARFF with a string id": (ARFF.replace("{007,7,NA}", "string"), {"name": "bags.arff"}),
    "ARFF": (ARFF, {"name": "bags.arff"}),
    "ARFF from Windows": ("\ufeff" + ARFF.replace("\n", "\r\n\r\n"), {"name": "bags.arff"}),
}


@pytest.mark.parametrize(("content", "settings"), SAVED.values(), ids=SAVED)
def test_files_as_people_save_them(read, content, settings):
    assert_clean(read(content, **settings))


@pytest.mark.parametrize(
    ("content", "settings", "note"),
    [
        ("My cells\n\n" + CLEAN, {}, "Row 1 .* title"),
        (with_column("", "0123", first=True), {}, "saved row index"),
        (with_column("Unnamed: 0", "5038", first=True), {}, "saved row index"),
        (with_column("instance_id", "5038"), {}, "'instance_id' looks like an id"),
        (with_column("instance label", "1000"), {}, "looks like an id or a label"),
        (
            "007,p_1,0.5,2,1.\n7,q,1.5,-3,0.\nNA,r,2.5,400,0.\n007,p_2,0.25,8,1.\n",
            {"bag": 0, "label": -1},
            "names",
        ),
        (ARFF.replace('",1', '",1,{4}'), {"name": "bags.arff"}, "weights"),
    ],
)
def test_what_is_left_out_is_named(read, content, settings, note):
    with pytest.warns(UserWarning, match=note):
        assert_clean(read(content, **settings))


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        (CLEAN.replace("1.5", ""), {}, r"Row 3 \(bag '7'\), column 'a', has an empty cell"),
        ("\n\n" + CLEAN.replace("-3", "low"), {}, "Row 5 .* column 'b', has 'low'"),
        (CLEAN.replace("-3", "1_000"), {}, "'1_000'"),
        (CLEAN.replace("-3", "1e999"), {}, "not a finite number"),
        (CLEAN.replace(",-3", ""), {}, "Row 3 .* empty cell"),
        (CLEAN.replace("-3", "-3,9"), {}, "Column 4 has values but no name"),
        (CLEAN.replace("NA", ""), {}, "Row 4 has no bag id"),
        (CLEAN.replace("NA,0", "NA,"), {}, "Row 4 has no label"),
        (CLEAN.replace("NA", "007"), {}, "Bag '007' has conflicting labels.*instance_labels"),
        (CLEAN.replace("a,b", "a,a"), {}, "Two columns are named 'a'"),
        (CLEAN.replace("a,b", "a,class"), {}, "The label could be"),
        ("bag;a\nx;1,234\ny;5,678\n", {}, "decimal=','"),
        (CLEAN, {"decimal": ","}, "decimal='.'"),
        (CLEAN, {"bag": "patient"}, "no column 'patient'.*'bag', 'label'"),
        (CLEAN, {"ignore": 9}, "no column 9"),
        (CLEAN, {"label": "bag"}, "different columns"),
        (CLEAN, {"encoding": "klingon"}, "not klingon text"),
        (CLEAN.replace(",", " "), {}, "`sep`"),
        (CLEAN.replace("NA", '"NA'), {}, "quotes"),
        (CLEAN.replace("NA", "é").encode("cp1252"), {}, "`encoding`"),
        (CLEAN.encode("utf-16-le"), {}, "`encoding`"),
        (BODY, {}, "no header"),
        (BODY.replace("0.5", "n/a"), {"bag": 0, "label": 1}, "Row 1 may be a header"),
        ("0,1,2,3\n" + BODY, {"bag": 0, "label": 1}, "Row 1 may be a header"),
        ("exported,today\n" + CLEAN, {}, "skip_rows"),
        ("", {}, "empty|not a table"),
        ("bag,label,a\n", {}, "no rows"),
        (CLEAN, {"name": "bags.svm"}, r"\.csv, .*\.arff, \.mat"),
        (CLEAN, {"name": "bags.xlsx"}, "not an xlsx"),
        (CLEAN, {"name": "bags.mat"}, "not a complete MATLAB file"),
        (CLEAN, {"name": "bags.arff"}, "cannot be read as ARFF"),
        (ARFF.replace("1.5", "?"), {"name": "bags.arff"}, "bag '7'.*column 'a'.*empty"),
        (ARFF.replace("-3", "-3,9"), {"name": "bags.arff"}, "An instance of '7' has 3 values for 2"),
        (ARFF.replace("\nNA,", "\n7,"), {"name": "bags.arff"}, "Bag '7' has 2 rows"),
        ({"weights": np.eye(2)}, {}, "one PRTools, Andrews or cell-array dataset"),
        ({"features": np.eye(3), "bag_ids": [1, 2]}, {}, "3 instances, but not as many"),
        ({"features": csc_array((50_000, 50_000)), "bag_ids": [1]}, {"ignore": 0}, "past the limit"),
        (
            ARFF.replace('4e2",0', '4e2",2'),
            {"name": "bags.arff"},
            "'2', which its attribute does not declare",
        ),
        (ARFF.replace("1.5,-3", "{0 1.5,2 -3}"), {"name": "bags.arff"}, "3 values for 2"),
        (ARFF.replace('-3"', "-3"), {"name": "bags.arff"}, "The row that starts '7,"),
        (CLEAN.replace("NA,0", "NA,NA"), {}, "Row 4 has no label"),
        (CLEAN.replace("NA,0", "NA,#N/A"), {}, "Row 4 has no label"),
        (CLEAN.replace("NA,0", "NA,nan"), {}, "Row 4 has no label"),
        ("bag,label,x\na,ill,5.1\nb,Ill,5.2\nd,ok,0.1\n", {}, "'ill', 'Ill'.* letter case"),
        ("bag,a\np 1,1\np\u00a01,2\n", {}, "differ only in their spaces"),
        ("bag,a\nx,TRUE\ny,\nz,FALSE\n", {}, "Row 3 .* empty cell"),
        ('bag\tx\tnote\na\t1\t"\nb\t2\tok\nc\t3\t"\n', {"ignore": "note"}, "Row 2 has a quote"),
        ('bag,note,x\na,",1\nb,",2\nc,ok,3\n', {"features": "x"}, "Row 2 has a quote"),
    ],
)
def test_refusals_name_the_cause(read, content, settings, message):
    with pytest.raises(ValueError, match=message):
        read(content, **settings)


def test_the_size_limit(read, monkeypatch):
    monkeypatch.setattr(options, "MAX_BYTES", 10)
    with pytest.raises(ValueError, match="past the limit"):
        read(CLEAN)


def test_labels_may_be_absent_or_belong_to_instances(read):
    assert read("bag,a\nx,0.5\ny,2\n").y is None
    assert read("bag,label,a\nx,,0.5\ny,,2\n").y is None
    assert read(CLEAN.replace("NA,0", "NA,?"), skip_labels=True, ignore="note").feature_names == ["a", "b"]
    data = read("bag,label,a\nx,well,1\nx,ill,2\ny,well,3\n", instance_labels=True, pos_label="ill")
    assert data.y.tolist() == ["ill", "well"]
    assert [labels.tolist() for labels in data.instance_y] == [["well", "ill"], ["well"]]


def test_dataframes_and_workbooks(tmp_path):
    frame = pd.DataFrame({"bag": ["007", 7, "NA", "007"], "label": [1, 0, 0, 1]})
    frame[["a", "b"]] = [[0.5, 2], [1.5, -3], [2.5, 400], [0.25, 8]]
    before = frame.copy()
    assert_clean(read_bags(frame))
    assert_clean(read_bags(frame.set_index("bag")))
    assert frame.equals(before)
    path = tmp_path / "bags.xlsx"
    frame.to_excel(path, index=False, startrow=2, startcol=1)
    assert_clean(read_bags(path))
    with pd.ExcelWriter(path) as writer:
        frame[:1].to_excel(writer, sheet_name="pilot", index=False)
        frame.to_excel(writer, sheet_name="all", index=False)
    with pytest.raises(ValueError, match="`sheet`.*'pilot', 'all'"):
        read_bags(path)
    assert_clean(read_bags(path, sheet="all"))


def cell_array(rows):
    cells = np.empty((len(rows), len(rows[0])), dtype=object)
    for index in np.ndindex(cells.shape):
        cells[index] = rows[index[0]][index[1]]
    return cells


def test_matlab_layouts(read):
    features, ids = np.vstack(BAGS), ["1", "2", "3"]
    andrews = read({"features": csc_array(features), "bag_ids": [1.0, 1, 2, 3], "labels": [0, 1, 0, 0]})
    assert_clean(andrews, ids)
    assert andrews.instance_y[0].tolist() == [0, 1]
    lists = cell_array([[np.array(["positive", "negative"]), [], [], []], ["default", 1, [], []]])
    ident = {"milbag": np.array(["007", "007", "7", "NA"])}
    assert_clean(
        read({"x": {"data": features, "nlab": [[1], [1], [2], [2]], "lablist": lists, "ident": ident}})
    )
    assert_clean(read({"data": cell_array(list(zip(BAGS, [1, 0, 0])))}), ids)
    leaking = [np.column_stack([bag, labels]) for bag, labels in zip(BAGS, [[0, 1], [0], [0]])]
    with pytest.warns(UserWarning, match="read as instance labels"):
        assert_clean(read({"data": cell_array(list(zip(leaking, [1, 0, 0])))}), ids)


def test_real_sample_files():
    """Optional: a folder of real files beside the datasets, whose expected.tsv has their true counts."""
    folder = store().abspath / "samples"
    if not folder.is_dir():
        pytest.skip("needs a folder of real sample files in MILPAPER_DATA/samples")
    columns = {".data": {"bag": 0, "label": -1}, ".csv": {"bag": 1, "label": 0}}
    warnings.simplefilter("ignore")
    for row in pd.read_csv(folder / "expected.tsv", sep="\t").itertuples():
        path = folder / row.file
        if row.bags == "-":
            with pytest.raises(ValueError, match="export" if path.suffix == ".mat" else r"\.csv.*\.arff"):
                read_bags(path)
            continue
        data = read_bags(path, **columns.get(path.suffix, {}))
        counts = len(data.bags), (data.y == 1).sum(), sum(map(len, data.bags)), len(data.feature_names)
        assert counts == tuple(map(int, (row.bags, row.positive, row.instances, row.features))), row.file
        assert data.groups is None, row.file


def test_the_two_spellings_of_an_accent_are_one():
    one, two = "\u00e9", "e\u0301"
    frame = pd.DataFrame({one: [one, two, "b"], "label": [two, one, "no"], "size": [0.5, 1.5, 2.5]})
    data = read_bags(frame, bag=two, instance_labels=True, pos_label=two)
    assert data.bag_ids == [one, "b"] and data.y.tolist() == [one, "no"]


def test_an_empty_file_says_so(tmp_path):
    (tmp_path / "bags.csv").write_text("\n")
    with pytest.raises(ValueError, match="It is empty"):
        read_bags(tmp_path / "bags.csv")


def test_bars_in_ids_are_no_separator(read):
    rows = "sp|P1|A,1,0.5\nsp|P2|B,0,0.7\n"
    assert read("bag,label,x\n" + rows).bag_ids == ["sp|P1|A", "sp|P2|B"]
    assert read(rows, bag=0, label=1).bag_ids == ["sp|P1|A", "sp|P2|B"]
    assert read("a|1|0,5\nb|0|0,7\n", bag=0, label=1).bags[1].tolist() == [[0.7]]


def test_true_and_false_are_features(read):
    rows = "x,TRUE\nx,false\n\ny,True\n"
    for data in (read("bag,a\n" + rows), read(rows, bag=0)):
        assert [bag.tolist() for bag in data.bags] == [[[1], [0]], [[1]]]


@pytest.mark.parametrize("dtype", ["boolean", "Int64", "Float64"])
def test_a_gap_in_a_nullable_column_is_named(dtype):
    with pytest.raises(ValueError, match="bag 'y'.*empty cell"):
        read_bags(pd.DataFrame({"bag": ["x", "y"], "a": pd.array([1, None], dtype=dtype)}))


def test_row_names_from_r(read):
    content = '"bag" "label" "x"\n"1" 1 1 0.5\n"2" 1 1 0.6\n"3" 2 0 0.1\n'.replace(" ", "\t")
    with pytest.warns(UserWarning, match="saved row index"):
        data = read(content)
    assert [bag.tolist() for bag in data.bags] == [[[0.5], [0.6]], [[0.1]]]
    assert data.y.tolist() == [1, 0]


def test_what_comes_below_the_first_rows_counts(read):
    start = "bag;a\n" + "x;1\n" * 300
    assert read(start + "y;0,5;;\n").bags[1].tolist() == [[0.5]]
    with pytest.raises(ValueError, match="no name, as in row 302"):
        read(start + "y;0;5\n")
    with pytest.raises(ValueError, match="Row 302 .* 'low'"):
        read(start + "y;low\n")
    assert read(start + "y;1;;note\n", ignore=3).bags[1].tolist() == [[1]]
    with pytest.raises(ValueError, match="'0,5'"):
        read(start + "y;0.5\nz;0,5\n")
    with pytest.raises(ValueError, match="no column 2"):
        read(start, ignore=2)


def test_numbers_come_back_as_they_were_written(read, rng):
    values = rng.normal(size=(300, 4)) * 10.0 ** rng.integers(-20, 20, size=(300, 4))
    content = pd.DataFrame(values).add_prefix("f").assign(bag="a").to_csv(index=False)
    np.testing.assert_allclose(read(content).bags[0], values, rtol=1e-15)


def test_a_sheet_is_a_name_as_text_and_a_position_as_a_number(tmp_path):
    path = tmp_path / "bags.xlsx"
    with pd.ExcelWriter(path) as writer:
        for name in "123":
            pd.DataFrame({"bag": [name], "a": [0.5]}).to_excel(writer, sheet_name=name, index=False)
    assert [read_bags(path, sheet=sheet).bag_ids[0] for sheet in ("2", 2, "0", 3)] == ["2", "3", "1", "3"]


def test_arff_as_weka_reads_it(read):
    header = ARFF[: ARFF.index('007,"')].replace("{007,7,NA}", "string")
    sparse = header.replace("b numeric", "b {5,6}") + "'o\\'x','{0 2}\\n{1 6}',1\n{0 y,1 '{}'}\n"
    data = read(sparse, "bags.arff")
    assert [bag.tolist() for bag in data.bags] == [[[2, 5], [0, 6]], [[0, 5]]]
    assert (data.bag_ids, data.y.tolist()) == (["o'x", "y"], [1, 0])
    one_number = header.replace("  @attribute b numeric\n", "") + "x,0.5,?\n"
    data = read(one_number, "bags.arff")
    assert data.bags[0].tolist() == [[0.5]] and data.y is None


@pytest.mark.parametrize("n_bags", [2, 3])
@pytest.mark.parametrize("shape", [(1, -1), (-1, 1)])
def test_a_cell_of_bags_with_separate_labels(read, shape, n_bags):
    cells = cell_array([BAGS[:n_bags]]).reshape(shape)
    y = [1, 0, 0][:n_bags]
    assert [bag.tolist() for bag in read({"bags": cells}).bags] == BAGS[:n_bags]
    for labels in (y, cell_array([y]), cell_array([[str(label) for label in y]])):
        assert read({"bags": cells, "labels": labels}).y.tolist() == y
    with pytest.raises(ValueError, match="each bag one label"):
        read({"bags": cells, "labels": [0, 1, 0, 1]})


def test_a_matrix_too_large_to_be_dense_gives_sparse_bags(read):
    features = csc_array(([0.5, 2.0], ([0, 3], [66_000, 7])), shape=(3000, 66_552))
    ids = np.arange(3000) % 3
    data = read({"features": features, "bag_ids": ids, "labels": (ids == 0).astype(int)})
    assert [bag.shape for bag in data.bags] == [(1000, 66_552)] * 3
    assert [bag.sum() for bag in data.bags] == [2.5, 0, 0] and data.bags[0][1, 7] == 2
    assert data.y.tolist() == [1, 0, 0]


SPECTRA = "sample,kind,400,410\na,ill,0.1,0.2\nb,ok,0.3,0.4\n"
UNEVEN = "sample,400.5,410.5,420.5,430.5,440.5,450.5\na,3,1,4,1,5,9\nb,2,7,1,8,2,8\n"
ADVISED = {
    "decimal": ("bag;a\nx;1,234\n", {}, "decimal=','", {"decimal": ","}, [[1.234]]),
    "sep": ("bag a\nx 0.5\n", {}, "sep", {"sep": " "}, [[0.5]]),
    "encoding": ("bag,a\né,0.5\n".encode("cp1252"), {}, "encoding", {"encoding": "cp1252"}, [[0.5]]),
    "bag": ("slide,a\nx,0.5\n", {}, "bag", {"bag": "slide"}, [[0.5]]),
    "two labels": ("bag,label,class,a\nx,1,0,0.5\n", {}, "label", {"label": "class", "ignore": 1}, [[0.5]]),
    "text": ("bag,a,note\nx,0.5,hi\n", {}, "ignore", {"ignore": "note"}, [[0.5]]),
    "no name": ("bag,a\nx,0.5,9\nx,2\n", {}, "ignore=2", {"ignore": 2}, [[0.5], [2]]),
    "R's row names": ("bag,a\nc1,x,0.5\nc2,x,2\n", {}, "ignore=0", {"ignore": 0}, [[0.5], [2]]),
    "rows above": ("saved,today\nbag,a\nx,0.5\n", {}, "skip_rows", {"skip_rows": 1}, [[0.5]]),
    "whole wavelengths": (SPECTRA, {"bag": 0, "label": 1}, "header=True", {"header": True}, [[0.1, 0.2]]),
    "other wavelengths": (UNEVEN, {"bag": 0}, "header=True", {"header": True}, [[3, 1, 4, 1, 5, 9]]),
    "instances": (
        "bag,label,a\nx,0,5\nx,1,2\n",
        {},
        "instance_labels=True",
        {"instance_labels": True},
        [[5], [2]],
    ),
}


@pytest.mark.parametrize(("content", "settings", "advice", "followed", "bag"), ADVISED.values(), ids=ADVISED)
def test_the_advice_of_an_error_leads_to_the_right_bags(read, content, settings, advice, followed, bag):
    with pytest.raises(ValueError, match=f"`{advice}`"):
        read(content, **settings)
    assert read(content, **settings, **followed).bags[0].tolist() == bag


def test_the_advice_of_a_warning_leads_to_the_right_features(read):
    content = with_column("index", "5038")
    with pytest.warns(UserWarning, match="`keep='index'`"):
        read(content)
    assert read(content, keep="index").feature_names == ["a", "b", "index"]
    assert_clean(read(content, ignore="index"))


@pytest.mark.parametrize("labels", [["1.1", "1.10"], ["008", "8"], ["250.0", "250.00"], ["01", "02"]])
def test_labels_never_lose_their_spelling(read, labels):
    assert read("bag,label,x\na,{},0.5\nb,{},0.7\n".format(*labels)).y.tolist() == labels
