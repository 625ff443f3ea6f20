"""False alarms and power of check_drift and check_fairness, and each call's CPU time.

Usage: python drift.py [alarms] [gaps] [speed]
"""

import sys
import time
from functools import partial

import numpy as np
import pandas as pd
from common import show

from automl import Experiment, check_drift, check_fairness, predict_model, score_models

QUIET = {"verbose": False}


def customers(rows, seed, extra=0, since="2022-01-01"):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, extra))).add_prefix("noise")
    table["spend"] = random.lognormal(4, 1, rows)
    table["tenure"] = random.integers(1, 72, rows)
    table["calls"] = random.poisson(0.4, rows)
    table["rating"] = np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows))
    table["plan"] = pd.Categorical.from_codes(random.choice(3, rows, p=[0.7, 0.29, 0.01]), [*"abc"])
    table["town"] = pd.Categorical.from_codes(
        random.zipf(1.4, rows) % 400, [f"town {n}" for n in range(400)]
    )
    table["joined"] = pd.Timestamp(since) + pd.to_timedelta(random.integers(730, size=rows), "D")
    risk = np.log(table["spend"]) - table["tenure"] / 20 + table["calls"] - 3.5
    return table.assign(churn=risk + random.logistic(size=rows) > 0)


def trained(rows, seed, model, extra=0):
    table = customers(rows, seed, extra)
    experiment = Experiment().setup(table, "churn", fold=3, n_jobs=1, **QUIET)
    return experiment.create_model(model, **QUIET)


def alarms():
    """Each trial has new rows, and there is a training table for every five."""
    for rows, extra, trials in ((300, 0, 300), (20_000, 0, 75), (1000, 100, 60)):
        models = [
            trained(rows, seed, ("lr", "lightgbm", "dt")[seed % 3], extra)
            for seed in range(trials // 5)
        ]
        for new in (200, 200_000):
            # With so many new rows, only the training table is left to chance.
            count, false, found = trials if new == 200 else len(models), 0, 0
            for trial in range(count):
                model = models[trial % len(models)]
                fresh = customers(new, 1000 + trial, extra, "2024-01-01")
                false += check_drift(model, fresh, **QUIET)["drifted"].any()
                broken = fresh[:2000].assign(spend=fresh["spend"] * 100, tenure=np.nan)
                top = check_drift(model, broken, **QUIET).query("drifted").index
                found += {"spend", "tenure"} <= set(top)
            yield {
                "training rows": rows,
                "columns": 7 + extra,
                "new rows": new,
                "trials": count,
                "false alarms": false,
                "both broken columns found": found,
            }


def gaps():
    """The levels are drawn at random, so every mark is false."""
    model = trained(2000, 0, "lr")
    for rows in (100, 1000):
        marked = 0
        for seed in range(100):
            random = np.random.default_rng(seed)
            table = customers(rows, seed + 1).assign(
                sex=random.choice(["f", "m"], rows), region=random.zipf(2, rows) % 8
            )
            marked += check_fairness(model, ["sex", "region"], table, **QUIET)["Gaps"].any()
        yield {"rows": rows, "trials": 100, "tables with a false mark": marked}


def speed():
    old, new = trained(2000, 0, "lr"), trained(5000, 1, "lr")
    calls = {
        "predict_model": partial(predict_model, new),
        "check_drift": partial(check_drift, new),
        "check_fairness": partial(check_fairness, new, ["plan", "spend"]),
        "score_models": partial(score_models, [old, new]),
    }
    tables = [customers(rows, 2) for rows in (1000, 1_000_000)]
    for name, call in calls.items():
        call(tables[0], **QUIET)
        row = {"call": name}
        for table in tables:
            started = time.process_time()
            call(table, **QUIET)
            row[f"CPU seconds, {len(table):,} rows"] = time.process_time() - started
        yield row


if __name__ == "__main__":
    for part in (alarms, gaps, speed):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            show(list(part()), 3)
