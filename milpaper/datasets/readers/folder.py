"""A folder with a file for each bag, or several, and a table that gives their labels."""

import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import compress
from pathlib import Path
from warnings import warn

import numpy as np
import pandas as pd

from milpaper.bags import Dataset, check_bags
from milpaper.bags.arrays import split_instances
from milpaper.bags.names import columns_of, named, plain
from milpaper.bags.options import option
from milpaper.bags.threads import in_threads
from milpaper.datasets.readers.cells import as_text, texts_of
from milpaper.datasets.readers.grouping import bag_metadata, with_ids
from milpaper.datasets.readers.instances import ARRAYS, TABLES, open_file
from milpaper.datasets.readers.layout import Layout
from milpaper.datasets.readers.options import Options
from milpaper.datasets.readers.tables import naming, parse_table

EXTENSION = r"\.[A-Za-z]\w+$"  # of a slide or of its file, and not the .2 of P07.2


def read_folder(folder: Path, options: Options) -> Dataset:
    """The bags in the order of the table, or else of their names."""
    options.refuse(["instance_labels"], "a folder")
    paths, others = list_files(folder, options.labels)
    if others:
        counts = ", ".join(f"{n} {extension or 'without an extension'}" for extension, n in others.items())
        warn(f"These files in {folder} are not read: {counts}.", stacklevel=2)
    if paths[0].suffix.lower() in ARRAYS and not options.skip_labels:
        options.refuse(["features"], "arrays, whose columns have no names")
    source = _unlabelled(paths, folder, options) if options.labels is None else options.labels
    with naming(source):
        table, layout = parse_table(source, options._replace(holds="labels", features=()))
        table, ids = with_ids(table.reset_index(drop=True) if table.index.has_duplicates else table, layout)
        rows = pd.DataFrame(
            {"bag": ids, "name": ids if layout.file is None else texts_of(table[layout.file])}, table.index
        )
        rows["path"] = match_files(rows["name"], paths, folder)
    if isinstance(source, Path):  # these described the table of labels
        options = options._replace(header=None, skip_rows=0, sheet=None)
    opened = _open_rows(rows, options)
    table, layout = _extended(table.loc[opened.index], layout, opened, options)
    with naming(source):
        about = bag_metadata(table, layout, options._replace(holds="labels"), opened["bag"].to_numpy())
    bag_of = pd.factorize(opened["bag"])[0]
    opened = opened.iloc[np.argsort(bag_of, kind="stable")]
    bags = [_stacked(list(files)) for files in split_instances(list(opened["values"]), np.bincount(bag_of))]
    infos = [
        info.assign(file=name) if options.file else info for info, name in zip(opened["info"], opened["name"])
    ]
    info = pd.concat(infos, ignore_index=True) if any(each.shape[1] for each in infos) else None
    skipped = rows["bag"][~rows["bag"].isin(opened["bag"])].unique()
    return Dataset(
        bags, bag_ids=list(opened["bag"].unique()), instance_info=info, skipped=list(skipped), **about
    )


def list_files(folder: Path, labels: object) -> tuple[list[Path], Counter]:
    """The array files or the tables under a folder, whichever are more, and counts of other extensions."""
    paths = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths += [Path(parent, name) for name in names if not name.startswith((".", "~$"))]
    paths = [path for path in paths if not (isinstance(labels, Path) and path.resolve() == labels.resolve())]
    converted = {path.stem for path in paths if path.suffix.lower() in ARRAYS}
    kinds = [[path for path in paths if path.suffix.lower() in kind] for kind in (ARRAYS, TABLES, [".txt"])]
    kinds[0] += [
        path for path in paths if path.suffix.lower() in (".pt", ".pth") and path.stem not in converted
    ]
    if not (chosen := sorted(kinds[np.argmax(list(map(len, kinds)))])):
        raise ValueError(f"The folder {folder} holds no file that ends in {', '.join([*ARRAYS, *TABLES])}.")
    return chosen, Counter(path.suffix.lower() for path in sorted(set(paths) - set(chosen)))


def match_files(names: Iterable[str], paths: list[Path], folder: Path) -> list[Path | None]:
    """The file that each row names, if any: by its path or its name alone, with or without an extension."""
    by_path, by_stem = defaultdict(set), defaultdict(set)
    for path in paths:
        by_path[_name(path, folder)].add(path)
        for stem in (as_text(path.stem), re.sub(EXTENSION, "", as_text(path.stem))):
            by_stem[stem].add(path)
    by_name = by_stem | by_path
    found = []
    for name in names:
        keys = [name.replace("\\", "/"), re.split(r"[\\/]", name)[-1]]
        keys = [each for key in keys for each in (key, re.sub(EXTENSION, "", key))]
        matches = next((by_name[key] for key in keys if key in by_name), {None})
        _refuse([name] * (len(matches) > 1), f"has more than one file in {folder}")
        found.append(matches.copy().pop())
    if unlisted := set(paths) - set(found):
        if len(unlisted) == len(paths):
            advice = f"Set {option('bag')} or {option('file')}."
            raise ValueError(f"It names no file of {folder}, such as {paths[0].name}. {advice}")
        warn(f"{len(unlisted)} of the {len(paths)} files in {folder} have no row in the table.", stacklevel=2)
    again = pd.Index(found).duplicated() & pd.notna(found)
    advice = f"If several files make one bag, name their column with {option('file')}"
    _refuse(compress(names, again), f"has more than one row. {advice}")
    return found


def _unlabelled(paths: list[Path], folder: Path, options: Options) -> pd.DataFrame:
    """A table of ids: the names of the files, with their subfolders if that is what tells them apart."""
    options.refuse(["bag", "file"], f"a folder without {option('labels')}")
    stems = [as_text(path.stem) for path in paths]
    return pd.DataFrame(
        {"bag": stems if len(set(stems)) == len(stems) else [_name(each, folder) for each in paths]}
    )


def _open_rows(rows: pd.DataFrame, options: Options) -> pd.DataFrame:
    """The rows whose files have instances, with the `values` and the `info` of those."""
    advice = f"To continue without it, set {option('skip_missing', True)}"
    if not options.skip_missing:
        _refuse(rows["name"][rows["path"].isna()], f"has no file in {options.path}. {advice}")
    found, title = rows.dropna(), "reading" if sys.stderr.isatty() else None
    contents = in_threads(lambda path: open_file(path, options), list(found["path"]), title)
    opened = found.join(pd.DataFrame(contents, found.index, ["values", "info"]))
    is_empty = opened["values"].map(len) == 0
    if not (options.skip_missing or options.skip_labels) or is_empty.all():
        _refuse(opened["name"][is_empty], f"is empty. {advice}")
    if len(absent := rows["name"].drop(opened.index[~is_empty])):
        warn(f"{len(absent)} files are absent or empty, and give no bag: {list(absent[:5])}.", stacklevel=2)
    _check_alike(list(opened["values"][~is_empty]), list(opened["name"][~is_empty]))
    return opened[~is_empty]


def _extended(
    table: pd.DataFrame, layout: Layout, opened: pd.DataFrame, options: Options
) -> tuple[pd.DataFrame, Layout]:
    """The table with each file's subfolder and constant columns, any of which may name a patient."""
    cells = [
        {name: column.iloc[0] for name, column in info.items() if (column == column.iloc[0]).all()}
        | {"folder": path.parent.relative_to(options.path).as_posix()}
        for info, path in zip(opened["info"], opened["path"])
    ]
    own = pd.DataFrame(cells, table.index)
    known = set(map(plain, layout.names))
    own = own.loc[:, [plain(name) not in known for name in own]]
    known |= {plain(name) for info in opened["info"] for name in info} | {"folder"}
    asked = [
        name for name in (*options.ignore, options.group) if isinstance(name, str) and not name.isdigit()
    ]
    if not options.skip_labels:
        _refuse([name for name in asked if plain(name) not in known], "is not a column")
    options = options._replace(holds="labels", features=(), **layout.role_positions)
    table = pd.concat([table, own], axis=1, ignore_index=True)
    return table, Layout([*layout.names, *own], table, options)


def _stacked(files: list[np.ndarray]) -> np.ndarray:
    if len(files) == 1:
        return files[0]
    files = check_bags(files, keep_float32=True)
    return named(np.vstack(files), columns_of(files[0]))


def _check_alike(files: list[np.ndarray], names: list[str]) -> None:
    """Compare each file's features with the most common ones, so that an error names the odd file."""
    simplified = cache(plain)
    headers = [frozenset(map(simplified, columns_of(each))) for each in files]
    usual = max(dict.fromkeys(headers), key=lambda header: bool(header) * headers.count(header))
    if odd := {name: header for name, header in zip(names, headers) if header and header != usual}:
        own, lacked = (sorted(each)[:3] for each in (odd[min(odd)] - usual, usual - odd[min(odd)]))
        _refuse(odd, f"has {own} where other files have {lacked}. All need one encoder, or the same columns")
    widths = pd.Series([each.shape[1] for each in files], names)
    width = widths.mode()[0]
    _refuse(widths.index[widths != width], f"does not have the {width} features of the other files")


def _name(path: Path, folder: Path) -> str:
    return as_text(path.relative_to(folder).with_suffix("").as_posix())


def _refuse(ids: Iterable[str], problem: str) -> None:
    if names := sorted(set(ids)):
        more = f" Likewise {len(names) - 1} more: {', '.join(map(repr, names[1:6]))}." if names[1:] else ""
        raise ValueError(f"{names[0]!r} {problem}.{more}")
