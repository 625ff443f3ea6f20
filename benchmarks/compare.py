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
LARGE_ROWS, FOLDS = 15_000, 10
# Short runs are noisy, so those are repeated.
SHORT_SECONDS, TURNS = 20, 3
SAME_SPLIT = ["--time-column", "false", "--fold-groups", "false"]
PEERS = (("pycaret4", -1), ("pycaret3", -1), ("pycaret3", 1), ("pycaret4", 1))


def fastest_peer(task, path, target):
    """Both versions at both n_jobs. A run is cut off once it is slower than the best so far."""
    best = {"seconds": 1500}
    for name, n_jobs in PEERS:
        # One core pays only where the fits are short.
        if n_jobs == 1 and best["seconds"] > 30 and "which" in best:
            continue
        command = peer(name, "compare", task, path, target, n_jobs)
        seconds, output = run(command, best["seconds"])
        if output is not None:
            which = f"{name[-1]}, n_jobs={n_jobs}"
            best = {"seconds": seconds, "which": which, "command": command, **answer(output)}
    return best


def in_turns(commands):
    """The median seconds of each command and its last output. They alternate, as speed wanders."""
    runs = {name: [] for name in commands}
    for turn in range(TURNS):
        for name, command in commands.items():
            if not turn or runs[name][0][0] < SHORT_SECONDS:
                runs[name].append(run(command))
    return {name: (median(s for s, _ in own), own[-1][1]) for name, own in runs.items()}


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
    rival = fastest_peer(task, path, target)
    ours = [*AUTOML, "compare", path, "--target", target, "--sort", metric, *SAME_SPLIT]
    quick, flags = (
        ("fastest", ["--engine", "fastest"]) if rows < LARGE_ROWS else ("race", ["--race"])
    )
    again = {"its": rival["command"]} if rival["seconds"] < SHORT_SECONDS else {}
    found = in_turns({**again, "our": [*ours, "--format", "json"], quick: [*ours, *flags]})
    its = found["its"][0] if again else rival["seconds"]
    seconds, board = found["our"][0], json.loads(found["our"][1])
    fitting = FOLDS * sum(model["TT (Sec)"] or 0 for model in board) / os.process_cpu_count()
    row = {
        "table": name,
        "task": task,
        "rows": rows,
        "PyCaret": rival["which"],
        "its s": its,
        "our s": seconds,
        "its winner": rival["score"],
        "our winner": board[0][metric],
        "ratio": its / seconds,
        "fits alone ratio": its / fitting,
        f"{quick} ratio": its / found[quick][0],
    }
    if rows >= LARGE_ROWS:
        row["winner ratio"] = its / seconds_to_winner(path, target)
    return progress(row)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        results = pd.DataFrame(measure(name, Path(folder)) for name in sys.argv[1:] or TABLES)
    show(results.set_index("table"), 4)
    ratios = results.filter(like="ratio").groupby([results["task"], results["rows"] >= LARGE_ROWS])
    print("Geometric means, by task and by whether the table is large:")
    show(ratios.agg(lambda own: geometric_mean(own) if own.notna().all() else None))
