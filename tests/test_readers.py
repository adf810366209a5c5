import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from scipy.sparse import csc_array

from milpaper import read_bags
from milpaper.datasets.download import data_home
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


@pytest.fixture
def read(tmp_path):
    def write_then_read(content, name="bags.csv", **settings):
        if isinstance(content, dict):
            savemat(tmp_path / "bags.mat", content)
            return read_bags(tmp_path / "bags.mat", **settings)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_bags(tmp_path / name, **settings)

    return write_then_read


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
    ],
)
def test_what_is_left_out_is_named(read, content, settings, note):
    with pytest.warns(UserWarning, match=note):
        assert_clean(read(content, **settings))


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (with_column("n", "1234"), "'n' looks like a row index"),
        (with_column("outcome", "5225"), "copy of the label"),
        (with_column("patient", "4924"), "a bag id"),
        (CLEAN.replace("label", "ill"), "'ill' looks like the label"),
    ],
)
def test_a_suspicious_feature_is_named(read, content, note):
    with pytest.warns(UserWarning, match=note):
        assert len(read(content).feature_names) == 3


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
        (CLEAN, {"encoding": "klingon"}, "no encoding"),
        (CLEAN.replace(",", " "), {}, "sep="),
        (CLEAN.replace("NA", '"NA'), {}, "quotes"),
        (CLEAN.replace("NA", "é").encode("cp1252"), {}, "encoding="),
        (CLEAN.encode("utf-16-le"), {}, "encoding="),
        (BODY, {}, "no header"),
        (BODY.replace("0.5", "n/a"), {"bag": 0, "label": 1}, "Row 1 may be a header"),
        ("0,1,2,3\n" + BODY, {"bag": 0, "label": 1}, "Row 1 may be a header"),
        ("exported,today\n" + CLEAN, {}, "skip_rows"),
        ("", {}, "empty|not a table"),
        ("bag,label,a\n", {}, "no rows"),
        (CLEAN, {"name": "bags.svm"}, r"\.csv, .*\.arff, \.mat"),
        (CLEAN, {"name": "bags.xlsx"}, "not an xlsx"),
        (CLEAN, {"name": "bags.mat"}, "not a whole MATLAB file"),
        (CLEAN, {"name": "bags.arff"}, "cannot be read as ARFF"),
        (ARFF.replace("1.5", "?"), {"name": "bags.arff"}, "bag '7'.*column 'a'.*empty"),
        (ARFF.replace("-3", "-3,9"), {"name": "bags.arff"}, "Bag '7' has an instance with more values"),
        (ARFF.replace("\nNA,", "\n7,"), {"name": "bags.arff"}, "Bag '7' has 2 rows"),
        ({"weights": np.eye(2)}, {}, "no PRTools, Andrews or cell-array layout"),
        ({"features": np.eye(3), "bag_ids": [1, 2]}, {}, "3 instances, but not as many"),
        ({"features": csc_array((50_000, 50_000)), "bag_ids": [1]}, {}, "past the limit"),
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
    with pytest.raises(ValueError, match="sheet=.*'pilot', 'all'"):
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
    folder = data_home() / "samples"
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


def test_the_two_spellings_of_an_accent_are_one():
    one, two = "\u00e9", "e\u0301"
    frame = pd.DataFrame({one: [one, two, "b"], "label": [two, one, "no"], "size": [0.5, 1.5, 2.5]})
    data = read_bags(frame, bag=two, instance_labels=True, pos_label=two)
    assert data.bag_ids == [one, "b"] and data.y.tolist() == [one, "no"]


def test_an_empty_file_says_so(tmp_path):
    (tmp_path / "bags.csv").write_text("\n")
    with pytest.raises(ValueError, match="It is empty"):
        read_bags(tmp_path / "bags.csv")
