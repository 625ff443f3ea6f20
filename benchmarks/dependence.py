"""How often setup sees dependence where there is none, finds it where there is, and then covers.

In a dependent table the columns give away the patient, the moment or the original row, and say
nothing of a new row's label. The true accuracy of every model is therefore 0.5.
"""

import sys

import numpy as np
import pandas as pd
from common import show, start

MODELS = ["lr", "knn", "dt", "dummy"]


def frame(x, y, **columns):
    return pd.DataFrame(x).add_prefix("x").assign(**columns, y=y)


def dates(rows, per_day=1):
    return pd.to_datetime(np.arange(rows) // per_day, unit="D", origin="2020-01-01")


def independent(rng, kind):
    """Of 60 to 3,000 rows, with 5% to 50% positives that the columns partly predict."""
    rows = int(np.exp(rng.uniform(np.log(60), np.log(3000))))
    x, extra = rng.normal(size=(rows, rng.integers(2, 12))), {}
    if kind in ("few distinct values", "all three"):
        x = np.digitize(x + rng.uniform(0, 1.5) * rng.normal(size=(rows, 1)), [-0.5, 1])
    if kind in ("id-like columns", "all three"):
        extra["patient_id"] = rng.integers(rows // rng.integers(2, 8), size=rows)
        extra["order_no"] = np.arange(rows) // 3
    if kind in ("sorted dates", "all three"):
        extra["date"] = dates(rows, rng.choice([1, 5, 20]))
    signal = x[:, 0] - x[:, 1] + rng.normal(size=rows)
    return frame(x, signal > np.quantile(signal, rng.choice([0.5, 0.8, 0.95])), **extra)


def patients(rng, kept=1.0):
    ids = rng.permutation(np.repeat(np.arange(300), 6))
    x = rng.normal(size=(300, 5))[ids] + 0.2 * rng.normal(size=(1800, 5))
    y = np.where(
        rng.random(1800) < kept, rng.integers(2, size=300)[ids], rng.integers(2, size=1800)
    )
    return frame(x, y, patient_id=ids)


def log(rng, run=30):
    x = rng.normal(size=(1800, 5)).cumsum(0)
    return frame(x, rng.integers(2, size=1800)[np.arange(1800) // run], date=dates(1800))


def copies(rng, copied=600, times=2):
    table = frame(rng.normal(size=(600, 5)), rng.integers(2, size=600))
    return pd.concat([table, *[table[:copied]] * times], ignore_index=True)


def panel(rng):
    ids, week = np.tile(np.arange(150), 24), np.repeat(np.arange(24), 150)
    x = rng.normal(size=(150, 5))[ids] + rng.normal(size=(24, 5))[week]
    y = rng.normal(size=150)[ids] + 0.5 * rng.normal(size=24)[week] > 0
    return frame(x, y, patient_id=ids, date=dates(3600, 150))


DEPENDENT = {
    "300 patients, 6 rows each": patients,
    "the same, 40% of labels the patient's": lambda rng: patients(rng, 0.4),
    "labels in runs of 30 days": log,
    "labels in runs of 5 days": lambda rng: log(rng, 5),
    "each row three times": copies,
    "a fifth of the rows twice": lambda rng: copies(rng, 120, 1),
    "150 patients on 24 days": panel,
}


def false_alarms(kind, tables):
    made = (independent(np.random.default_rng(seed), kind) for seed in range(tables))
    alarms = sum(bool(start(table, "y").study.task.validation.notes) for table in made)
    return {"independent rows with": kind, "tables": tables, "false alarms": alarms}


def coverage(name, tables):
    found, verdicts = [], []
    for seed in range(tables):
        experiment = start(DEPENDENT[name](np.random.default_rng(seed)), "y", n_jobs=1)
        experiment.compare_models(MODELS, sort="Accuracy", verbose=False)
        found.append(len(experiment.study.task.validation.choices) > 0)
        verdicts.append(experiment.verdict())
    return {
        "table": name,
        "found": np.mean(found),
        "expected score": np.mean([verdict.expected_score for verdict in verdicts]),
        "covers 0.5": np.mean([v.interval[0] <= 0.5 <= v.interval[1] for v in verdicts]),
        "width": np.mean([np.ptp(verdict.interval) for verdict in verdicts]),
    }


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 40
    kinds = ["id-like columns", "sorted dates", "few distinct values", "all three"]
    show([false_alarms(kind, 5 * runs) for kind in kinds])
    show([coverage(name, runs) for name in DEPENDENT])
