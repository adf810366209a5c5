"""Fail unless every table in a folder equals its namesake in data/results.

python scripts/check_results.py FOLDER
"""

import sys
from pathlib import Path

import pandas as pd

from milpaper.experiments.results import DECIMALS, stored

if __name__ == "__main__":
    paths = sorted(Path(sys.argv[1]).glob("*.csv")) or sys.exit(f"There is no table in {sys.argv[1]}.")
    for path in paths:
        last_digit = 1.5 * 10**-DECIMALS
        pd.testing.assert_frame_equal(
            pd.read_csv(path), stored(path.stem), rtol=0, atol=last_digit, obj=path.name
        )
        print(f"{path.name} equals the stored table")
