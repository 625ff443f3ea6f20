"""Whole-process time of a default comparison, and of a race, against the faster PyCaret."""

import json
import sys
from statistics import geometric_mean, median

from common import AUTOML, DATA, TARGETS, answer, peer, progress, run, show

RACED = ("credit", "bank")
EXACT_GBC_DIFFERS = ("satellite", *RACED)


def fastest_peer(path, target):
    """Both versions at both n_jobs. A run is cut off once it is slower than the best so far."""
    best = {"seconds": None}
    for name, n_jobs in (("pycaret4", -1), ("pycaret3", -1), ("pycaret3", 1), ("pycaret4", 1)):
        seconds, output = run(peer(name, "compare", path, target, n_jobs), best["seconds"])
        if output is not None:
            best = {"seconds": seconds, "which": f"{name[-1]}, n_jobs={n_jobs}", **answer(output)}
    return best


def ours(path, target, *flags, repeats=1):
    command = [*AUTOML, "compare", path, "--target", target, "--format", "json", *flags]
    runs = [run(command) for _ in range(repeats)]
    return median(seconds for seconds, _ in runs), json.loads(runs[0][1])[0]["Accuracy"]


def measure(name):
    path, target = DATA / f"{name}.csv", TARGETS[name]
    large = name in EXACT_GBC_DIFFERS
    seconds, score = ours(path, target, repeats=1 if large else 3)
    exact = ours(path, target, "--engine", "gbc=sklearn")[0] if large else seconds
    rival = fastest_peer(path, target)
    row = {
        "table": name,
        "PyCaret": rival["which"],
        "its models": rival["models"],
        "its s": rival["seconds"],
        "our s": seconds,
        "ratio": rival["seconds"] / seconds,
        "ratio, exact gbc": rival["seconds"] / exact,
        "its winner": f"{rival['score']:.4f} ",
        "our winner": f"{score:.4f} ",
    }
    if name in RACED:
        row["race s"] = ours(path, target, "--race")[0]
        row["race ratio"] = rival["seconds"] / row["race s"]
    return progress(row)


if __name__ == "__main__":
    rows = [measure(name) for name in sys.argv[1:] or TARGETS]
    show(rows)
    for column in ("ratio", "ratio, exact gbc", "race ratio"):
        if ratios := [row[column] for row in rows if column in row]:
            print(f"Geometric mean of {column}: {geometric_mean(ratios):.2f}")
