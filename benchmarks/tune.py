"""The default tune_model against PyCaret 3.3.2's, after create_model, at its better n_jobs."""

import sys
import tempfile
from pathlib import Path

from common import answer, peer, progress, real_tables, run, show, start, timed

# PyCaret takes many minutes on the whole of credit and bank.
TABLES = [
    "iris",
    "diabetes",
    "titanic",
    "juice",
    "satellite",
    "wine",
    "breast_cancer",
    "credit 4,000",
    "bank 4,000",
]


def measure(table, path, model_id):
    # The likely quicker goes first, and the other is stopped once it has taken longer.
    first, second = (1, -1) if model_id == "lightgbm" else (-1, 1)
    wall, output = run(peer("pycaret3", "tune", "classification", path, "label", first, model_id))
    _, other = run(
        peer("pycaret3", "tune", "classification", path, "label", second, model_id), timeout=wall
    )
    rival = min(map(answer, filter(None, [output, other])), key=lambda each: each["seconds"])
    experiment = start(path, "label")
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
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, table in real_tables():
            if name in (sys.argv[1:] or TABLES):
                table.to_csv(path := Path(folder, "table.csv"), index=False)
                rows += [measure(name, path, model) for model in ("lightgbm", "rf", "lr")]
    show(rows, 4)
