"""A seeded simulation of the verdict, where each model's true score is known.

A model's true score is that of its fit on the training rows, on 20,000 fresh rows. The truly best
model of a scenario is the one with the highest mean true score over all its runs, and a clearly
worse one is at least 0.08 below that.
"""

import sys

import numpy as np
import pandas as pd
from common import generated, show, start
from sklearn.metrics import accuracy_score, roc_auc_score

MODELS = ["lr", "knn", "nb", "dt", "svm", "ridge", "qda", "lda", "lightgbm", "dummy"]
SCENARIOS = {
    "300 rows, Accuracy": (300, "Accuracy", False),
    "1,000 rows, Accuracy": (1000, "Accuracy", False),
    "500 rows, AUC": (500, "AUC", False),
    "300 rows of noise, AUC": (300, "AUC", True),
}


def true_score(model, fresh, metric):
    if metric == "Accuracy":
        return accuracy_score(fresh["y"], model.predict(fresh))
    if hasattr(model, "predict_proba"):
        return roc_auc_score(fresh["y"], model.predict_proba(fresh)[:, 1])
    return roc_auc_score(fresh["y"], model.decision_function(fresh))


def simulate(rows, metric, noise, runs):
    fresh, verdicts, truths = generated(20_000, 12, seed=10**6), [], []
    for seed in range(runs):
        table = generated(rows, 12, seed=seed)
        if noise:
            table["y"] = np.random.default_rng(seed + 10**5).integers(2, size=rows)
        experiment = start(table, "y", session_id=seed)
        count = 2 if noise else len(MODELS)
        models = experiment.compare_models(MODELS, sort=metric, n_select=count, verbose=False)
        verdicts.append(experiment.verdict())
        scores = [0.5] * len(MODELS) if noise else [true_score(m, fresh, metric) for m in models]
        truths.append(dict(zip(experiment.pull().index, scores, strict=True)))
    typical = pd.DataFrame(truths).mean()
    worse = typical.index[typical <= typical.max() - 0.08]
    real = [truth[verdict.winner] for truth, verdict in zip(truths, verdicts, strict=True)]
    # On noise every model is truly best; the dummy stands for them.
    best = "dummy" if noise else typical.idxmax()
    return {
        "best is tied": np.mean([best in verdict.tied for verdict in verdicts]),
        "worse left out": None
        if noise
        else np.mean([m not in v.tied for v in verdicts for m in worse]),
        "interval covers": np.mean(
            [v.interval[0] <= r <= v.interval[1] for v, r in zip(verdicts, real, strict=True)]
        ),
        "leaderboard": np.mean([verdict.score for verdict in verdicts]),
        "corrected": np.mean([verdict.expected_score for verdict in verdicts]),
        "true": np.mean(real),
    }


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 60
    show([{"scenario": name, **simulate(*how, runs)} for name, how in SCENARIOS.items()], 3)
