"""auto_model against FLAML and AutoGluon: log loss on unseen rows, at equal time and cores.

Each tool is pinned to one core (Linux), and as many run at once as there are cores.
"""

import argparse
import itertools
import os
import queue
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
from common import HERE, answer, peer, progress, real_tables, run, show
from sklearn.model_selection import train_test_split

# Our entries, each with its share of the peers' time.
OURS = {"automl": 1, "automl-half": 0.5}


def entries(options, folder):
    chosen = [(name, table) for name, table in real_tables() if name in (options.tables or [name])]
    for seed in options.seeds:
        for number, (name, table) in enumerate(chosen):
            parts = train_test_split(
                table, test_size=0.3, stratify=table["label"], random_state=seed
            )
            paths = [folder / f"{number}-{seed}-{part}.csv" for part in ("train", "test")]
            for part, path in zip(parts, paths, strict=True):
                part.to_csv(path, index=False)
            for tool in options.tools:
                own = [sys.executable, HERE / "peers" / "run_automl.py"]
                seconds = options.seconds * OURS.get(tool, 1)
                command = [*(own if tool in OURS else peer(tool)), *paths, seconds]
                yield {"table": name, "seed": seed, "tool": tool}, command


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--tools", nargs="+", default=[*OURS, "flaml", "autogluon"])
    parser.add_argument("--tables", nargs="+")
    options = parser.parse_args()
    cores = queue.Queue()
    for core in os.sched_getaffinity(0):
        cores.put(core)

    def measure(entry):
        core = cores.get()
        _, output = run(["taskset", "-c", core, *entry[1]])
        cores.put(core)
        return progress(entry[0] | answer(output))

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(cores.qsize()) as threads:
        results = pd.DataFrame(threads.map(measure, list(entries(options, Path(folder)))))
    losses = results.pivot_table("loss", "table", "tool", sort=False)[options.tools]
    show(losses, 4)
    show(results.groupby("tool")["seconds"].agg(["mean", "max"]), 1)
    is_ours = losses.columns.isin(OURS)
    for ours, rival in itertools.product(losses.columns[is_ours], losses.columns[~is_ours]):
        wins = (losses[ours] < losses[rival]).sum()
        print(f"{ours} has a lower log loss than {rival} on {wins} of {len(losses)} tables.")


if __name__ == "__main__":
    main()
