"""The first paper's results, in the shapes that several pages need."""

import pandas as pd

from milpaper.experiments.field import family_of
from milpaper.experiments.results import stored


def spaces(new_scenes: bool = False) -> pd.DataFrame:
    """Our AUC for each dataset, with columns such as "cd" and "from positive".

    The rows are the 53 of Table 1. With `new_scenes` they are SIVAL's 25, tested on scenes never seen.
    """
    names = ["dissimilarity_scenes"] if new_scenes else ["dissimilarity_auc", "dissimilarity_prototypes"]
    rows = pd.concat(map(stored, names), ignore_index=True).fillna({"prototypes": "all"})
    rows["space"] = (rows["direction"] + " " + rows["prototypes"]).str.removesuffix(" all")
    return rows.pivot_table("auc", "dataset", "space")


def subsets(values: pd.DataFrame, in_new_scenes: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A table with a row for each of the 53 datasets: by collection, whole, and averaged by family."""
    families = values.index.map(family_of)
    return {
        "Corel": values[families == "corel"],
        "SIVAL": values[families == "sival"],
        "SIVAL, new scenes": in_new_scenes,
        "the other eight datasets": values[~families.isin(["corel", "sival"])],
        "all 53 datasets": values,
        "the nine families": values.groupby(families).mean(),
    }
