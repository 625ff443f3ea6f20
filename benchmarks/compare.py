"""Whole-process time of a default comparison, and of a race, against the faster PyCaret.

Name the tables to run, or none for all. Both sides split at random.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean, median

import pandas as pd
import psutil
from common import (
    AUTOML,
    DATA,
    REGRESSION_TARGETS,
    REGRESSIONS,
    TARGETS,
    answer,
    peer,
    progress,
    r_table,
    run,
    show,
)

TABLES = [
    *("penguins", "diabetes", "titanic", "juice", "home loans", "churn", "satellite"),
    *("health insurance", "credit", "crashes", "school results", "bank", "diamond cut"),
    *("concrete", "insurance", "house", "bike", "weekly pay"),
]
LARGE_ROWS, SHORT_SECONDS = 15_000, 6
SAME_SPLIT = ["--time-column", "false", "--fold-groups", "false"]
PEERS = (("pycaret4", -1), ("pycaret3", -1), ("pycaret3", 1), ("pycaret4", 1))


def fastest_peer(task, path, target):
    """Both versions at both n_jobs. A run is cut off once it is slower than the best so far."""
    best = {"seconds": 600}
    for name, n_jobs in PEERS:
        # One core pays only where the fits are short.
        if n_jobs == 1 and best["seconds"] > 30 and "which" in best:
            continue
        seconds, output = run(peer(name, "compare", task, path, target, n_jobs), best["seconds"])
        if output is not None:
            best = {"seconds": seconds, "which": f"{name[-1]}, n_jobs={n_jobs}", **answer(output)}
    return best


def ours(path, target, metric, *flags):
    """The seconds and the winner's score. Short runs are noisy, so those are run three times."""
    command = [*AUTOML, "compare", path, "--target", target, "--sort", metric, *SAME_SPLIT, *flags]
    seconds, output = run([*command, "--format", "json"])
    again = [run(command)[0] for _ in range(2 * (seconds < SHORT_SECONDS))]
    return median([seconds, *again]), json.loads(output)[0][metric]


def seconds_to_winner(path, target):
    """Until a terminal says that the winner is settled."""
    screen, terminal = os.openpty()
    command = [*AUTOML, "compare", path, "--target", target, *SAME_SPLIT]
    started, shown = time.perf_counter(), b""
    process = psutil.Popen(
        command, stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    )
    os.close(terminal)
    while b"winner is settled" not in shown:
        shown = shown[-100:] + os.read(screen, 2**16)
    seconds = time.perf_counter() - started
    process.kill()
    process.wait()
    os.close(screen)
    return seconds


def measure(name, folder):
    task, metric = ("regression", "R2") if name in REGRESSIONS else ("classification", "Accuracy")
    path, target = DATA / f"{name}.csv", (TARGETS | REGRESSION_TARGETS).get(name, "label")
    if target == "label":
        r_table(name).to_csv(path := folder / "table.csv", index=False)
    rows = len(pd.read_csv(path))
    seconds, score = ours(path, target, metric)
    rival = fastest_peer(task, path, target)
    row = {
        "table": name,
        "task": task,
        "rows": rows,
        "PyCaret": rival["which"],
        "its s": rival["seconds"],
        "our s": seconds,
        "its winner": rival["score"],
        "our winner": score,
        "ratio": rival["seconds"] / seconds,
    }
    if rows < LARGE_ROWS:
        row["fastest ratio"] = (
            rival["seconds"] / ours(path, target, metric, "--engine", "fastest")[0]
        )
    else:
        row["race ratio"] = rival["seconds"] / ours(path, target, metric, "--race")[0]
        row["winner ratio"] = rival["seconds"] / seconds_to_winner(path, target)
    return progress(row)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        results = pd.DataFrame(measure(name, Path(folder)) for name in sys.argv[1:] or TABLES)
    show(results.set_index("table"), 4)
    ratios = results.filter(like="ratio").groupby([results["task"], results["rows"] >= LARGE_ROWS])
    print("Geometric means, by task and by whether the table is large:")
    show(ratios.agg(lambda own: geometric_mean(own) if own.notna().all() else None))
