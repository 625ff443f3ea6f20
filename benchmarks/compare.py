"""Whole-process time of a default comparison, and of a race, against the faster PyCaret."""

import json
import sys
from statistics import geometric_mean, median

from common import AUTOML, DATA, TARGETS, answer, peer, progress, run, show

RACED = ("credit", "bank")


def fastest_peer(path, target):
    """Both versions at both n_jobs. A run is cut off once it is slower than the best so far."""
    best = {"seconds": None}
    for name, n_jobs in (("pycaret4", -1), ("pycaret3", -1), ("pycaret3", 1), ("pycaret4", 1)):
        seconds, output = run(peer(name, "compare", path, target, n_jobs), best["seconds"])
        if output is not None:
            best = {"seconds": seconds, "which": f"{name[-1]}, n_jobs={n_jobs}", **answer(output)}
            best["command"] = peer(name, "compare", path, target, n_jobs)
    return best


def ours(path, target, *flags):
    seconds, output = run(
        [*AUTOML, "compare", path, "--target", target, "--format", "json", *flags]
    )
    return seconds, json.loads(output)[0]["Accuracy"]


def measure(name):
    path, target = DATA / f"{name}.csv", TARGETS[name]
    seconds, score = ours(path, target)
    exact = ours(path, target, "--engine", "gbc=sklearn")[0]
    rival = fastest_peer(path, target)
    if rival["seconds"] < 30:  # Short runs are noisy, so both sides take turns a few more times.
        turns = [
            (
                ours(path, target)[0],
                ours(path, target, "--engine", "gbc=sklearn")[0],
                run(rival["command"])[0],
            )
            for _ in range(3)
        ]
        seconds, exact, rival["seconds"] = map(median, zip(*turns, strict=True))
    row = {
        "table": name,
        "PyCaret": rival["which"],
        "its models": rival["models"],
        "its s": rival["seconds"],
        "our s": seconds,
        "ratio": rival["seconds"] / seconds,
        "ratio, exact gbc": rival["seconds"] / exact,
        "its winner": rival["score"],
        "our winner": score,
    }
    if name in RACED:
        row["race s"] = ours(path, target, "--race")[0]
        row["race ratio"] = rival["seconds"] / row["race s"]
    return progress(row)


if __name__ == "__main__":
    rows = [measure(name) for name in sys.argv[1:] or TARGETS]
    show(rows, 4)
    for column in ("ratio", "ratio, exact gbc", "race ratio"):
        if ratios := [row[column] for row in rows if column in row]:
            print(f"Geometric mean of {column}: {geometric_mean(ratios):.2f}")
