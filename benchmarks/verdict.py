"""How often the verdict is right, on samples of real tables whose other rows give the truth.

A model's true score is that of its fit on the sample's training rows, on up to 10,000 rows outside
the sample. Give the number of samples per table and size as the argument.
"""

import sys

import numpy as np
import pandas as pd
from common import DATA, TARGETS, progress, show, start

SIZES, TRUTH_ROWS = (400, 1200), 10_000
WORSE, AS_GOOD = 0.03, 0.005


def tables():
    """Each with its target called `label`. Two are also used with their classes evened."""
    for name in ("satellite", "credit", "bank"):
        table = pd.read_csv(DATA / f"{name}.csv").rename(columns={TARGETS[name]: "label"})
        yield name, table
        if name != "satellite":
            rarer = table["label"].value_counts().min()
            yield f"{name}, evened", table.groupby("label").sample(rarer, random_state=0)
    bike = pd.read_csv(DATA / "bike.csv").drop(columns=["instant", "dteday"], errors="ignore")
    yield "bike, busy hours", bike.assign(label=bike["cnt"] > 142).drop(columns="cnt")


def trial(table, size, seed):
    shuffled = table.sample(frac=1, random_state=seed)
    sample, fresh = shuffled[:size], shuffled[size : size + TRUTH_ROWS]
    experiment = start(sample, "label", session_id=seed)
    models = experiment.compare_models(sort="Accuracy", n_select=99, verbose=False)
    verdict = experiment.verdict()
    right = [np.mean(model.predict(fresh) == fresh["label"]) for model in models]
    truth = pd.Series(right, experiment.pull().index[: len(models)])
    loss, tied = truth.max() - truth, truth.index.isin(verdict.tied)
    return {
        "models tied": tied.sum(),
        "worse": (loss > WORSE).sum(),
        "worse and tied": (loss[tied] > WORSE).sum(),
        "best is tied": loss[tied].min() <= AS_GOOD,
        "interval covers": verdict.interval[0] <= truth[verdict.winner] <= verdict.interval[1],
        "leaderboard": verdict.score,
        "expected": verdict.expected_score,
        "true": truth[verdict.winner],
    }


def summary(trials):
    means = trials.drop(columns=["table", "size"]).mean()
    share = means.pop("worse and tied") / (means.pop("worse") or np.nan)
    return {"worse ones tied": share, **means}


def on_noise(runs):
    """Nothing predicts these labels, so every claim to beat the dummy is false."""
    verdicts = []
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.normal(size=(400, 8))).assign(y=rng.integers(2, size=400))
        experiment = start(table, "y", session_id=seed)
        experiment.compare_models(exclude=["rf", "et", "ada", "gbc"], sort="AUC", verbose=False)
        verdicts.append(experiment.verdict())
    return {
        "beats the dummy": np.mean([v.beats_dummy for v in verdicts]),
        "interval covers": np.mean([v.interval[0] <= 0.5 <= v.interval[1] for v in verdicts]),
        "leaderboard": np.mean([v.score for v in verdicts]),
        "expected": np.mean([v.expected_score for v in verdicts]),
    }


if __name__ == "__main__":
    samples = int(sys.argv[1]) if sys.argv[1:] else 5
    trials = pd.DataFrame(
        progress({"table": name, "size": size, **trial(table, size, seed)})
        for name, table in tables()
        for size in SIZES
        for seed in range(100, 100 + samples)  # The rule's risk was chosen on seeds 0 to 4.
    )
    rows = [{"table": name, **summary(own)} for name, own in trials.groupby("table", sort=False)]
    show([*rows, {"table": "all", **summary(trials)}], 3)
    show([on_noise(12 * samples)], 3)
