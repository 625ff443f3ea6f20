"""Races on generated tables: wall time, and the peak memory of all processes together.

Name the shapes to run, or none for all. A flag such as --engine=fastest is passed on.
"""

import contextlib
import json
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil
from common import AUTOML, generated, progress, run, show

# Rows, columns, classes, and the rows in a cluster. Small clusters make a forest win.
SHAPES = {
    "tall": (100_000, 50, 2),
    "taller": (1_000_000, 50, 2),
    "clusters": (1_000_000, 50, 2, 50),
    "wide": (200, 20_000, 2),
    "classes": (10_000, 20, 100),
}
FLAGS = [word for word in sys.argv[1:] if word.startswith("-")]


def watch_memory(peaks, done):
    while not done.is_set():
        with contextlib.suppress(psutil.Error):
            children = psutil.Process().children(recursive=True)
            peaks.append(sum(child.memory_info().rss for child in children))
        time.sleep(0.1)


def measure(folder, rows, columns, classes, alike=1):
    path = Path(folder) / "table.csv"
    # Skewed columns: on bell-shaped ones the quick qda wins, and the race would be too easy.
    table = generated(rows // alike, columns, classes)
    table = table.loc[table.index.repeat(alike)].sample(frac=1, random_state=0)
    jitter = np.random.default_rng(0).normal(scale=0.1 * (alike > 1), size=(rows, columns))
    np.exp(table.drop(columns="y") + jitter).round(4).assign(y=table["y"]).to_csv(path, index=False)
    peaks, done = [], threading.Event()
    threading.Thread(target=watch_memory, args=(peaks, done), daemon=True).start()
    seconds, output = run(
        [*AUTOML, "compare", path, "--target", "y", "--race", *FLAGS, "--format", "json"]
    )
    done.set()
    board = json.loads(output)
    progress({row["id"]: (row["Status"], round(row["TT (Sec)"] or 0, 1)) for row in board})
    return progress(
        {
            "rows": rows,
            "columns": columns,
            "classes": classes,
            "seconds": seconds,
            "peak GB": max(peaks) / 1e9,
            "finished": " ".join(row["id"] for row in board if row["Status"] == "ok"),
            "skipped": " ".join(row["id"] for row in board if row["Status"].startswith("skipped")),
        }
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        names = [word for word in sys.argv[1:] if word not in FLAGS]
        show([measure(folder, *SHAPES[name]) for name in names or SHAPES], 1)
