"""The default tune_model against PyCaret 3.3.2's, after create_model, at its better n_jobs."""

import sys

from common import DATA, TARGETS, answer, peer, progress, run, show, start, timed


def measure(table, model_id):
    path, target = DATA / f"{table}.csv", TARGETS[table]
    tries = [answer(run(peer("pycaret3", "tune", path, target, n, model_id))[1]) for n in (-1, 1)]
    rival = min(tries, key=lambda result: result["seconds"])
    experiment = start(table)
    model = experiment.create_model(model_id, verbose=False)
    seconds, _ = timed(lambda: experiment.tune_model(model, verbose=False))
    return progress(
        {
            "table": table,
            "model": model_id,
            "its score": rival["score"],
            "our score": experiment.pull().loc["Mean", "Accuracy"],
            "its s": rival["seconds"],
            "our s": seconds,
            "share of its time": seconds / rival["seconds"],
        }
    )


if __name__ == "__main__":
    tables = sys.argv[1:] or ["diabetes", "juice"]
    show([measure(table, model) for table in tables for model in ("lightgbm", "rf", "lr")], 4)
