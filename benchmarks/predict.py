"""predict_model against PyCaret 3.3.2's, and the threshold search against a loop of f1_score."""

import numpy as np
import pandas as pd
from common import DATA, TARGETS, answer, peer, run, show, start, timed
from sklearn.metrics import f1_score

from automl import best_threshold


def prediction(table, model_id):
    path, target = DATA / f"{table}.csv", TARGETS[table]
    rival = answer(
        run(peer("pycaret3", "predict", "classification", path, target, -1, model_id))[1]
    )
    experiment = start(table)
    model = experiment.create_model(model_id, verbose=False)
    rows = pd.read_csv(path).drop(columns=target).sample(1_000_000, replace=True, random_state=0)
    rows = rows.reset_index(drop=True)
    one, _ = timed(lambda: experiment.predict_model(model, rows[:1], verbose=False), 21)
    million, _ = timed(lambda: experiment.predict_model(model, rows, verbose=False))
    return {
        "table": table,
        "model": model_id,
        "one row, ms": 1000 * one,
        "one row, ratio": rival["one"] / one,
        "a million, s": million,
        "a million, ratio": rival["million"] / million,
    }


def threshold():
    rng = np.random.default_rng(0)
    y = (rng.random(42_307) < 0.11).astype(int)
    scores = 1 / (1 + np.exp(-rng.normal(1.2 * y - 2.4)))
    cuts = np.linspace(0, 1, 1001)
    loop, best = timed(lambda: max(f1_score(y, scores >= cut, average="macro") for cut in cuts))
    seconds, found = timed(lambda: best_threshold(y, scores), 21)
    return {
        "loop s": loop,
        "our s": seconds,
        "ratio": loop / seconds,
        "loop score": best,
        "our score": found.score,
    }


if __name__ == "__main__":
    show([threshold()], 4)
    cases = [("bank", "lightgbm"), ("bank", "lr"), ("diabetes", "rf")]
    show([prediction(*case) for case in cases])
