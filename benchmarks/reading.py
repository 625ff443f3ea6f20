"""Time reading and setup on a clean CSV, against pandas.read_csv.

Run: python benchmarks/reading.py [--rows 100000 1000000] [--columns 20] [--repeats 3]
"""

import argparse
import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from tabulate import tabulate

from automl import ClassificationExperiment
from automl.reading.sources import read_table

HEADERS = ["Rows", "Columns", "pandas.read_csv (s)", "read_table (s)", "Ratio", "setup (s)"]


def write_table(path: Path, rows: int, columns: int) -> None:
    """Write two parts decimals, one part integers and one part categories, and a target."""
    random = np.random.default_rng(0)
    levels = pa.array(["north", "south", "east", "west", "centre"])
    makers = [
        lambda: random.normal(size=rows).round(4),
        lambda: random.integers(0, 1_000, rows),
        lambda: random.lognormal(5, 1, rows).round(2),
        lambda: levels.take(random.integers(0, len(levels), rows)),
    ]
    table = {f"x{i}": makers[i % len(makers)]() for i in range(columns)}
    table["label"] = random.integers(0, 2, rows)
    pyarrow.csv.write_csv(pa.table(table), path, pyarrow.csv.WriteOptions(quoting_style="none"))


def measure(path: Path, repeats: int) -> list[float]:
    """The best times of pandas, of the reader, their ratio, and of a whole setup from the file."""
    calls = [
        lambda: pd.read_csv(path),
        lambda: read_table(path, expect=["label"]),
        lambda: ClassificationExperiment().setup(path, "label", n_jobs=1, verbose=False),
    ]
    peer, ours, setup = (min(timeit.repeat(call, number=1, repeat=repeats)) for call in calls)
    return [peer, ours, ours / peer, setup]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--columns", type=int, default=20)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    results = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for rows in options.rows:
            write_table(path, rows, options.columns)
            results.append([rows, options.columns, *measure(path, options.repeats)])
    print(tabulate(results, HEADERS, tablefmt="github", floatfmt=".2f", intfmt=","))


if __name__ == "__main__":
    main()
