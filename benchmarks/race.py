"""How often a race's winner is within 0.002 of the full comparison's, over tables and seeds."""

import pandas as pd
from common import progress, show, start

SEEDS = {"iris": 7, "diabetes": 7, "titanic": 7, "juice": 7, "satellite": 2, "credit": 2, "bank": 2}
BUNDLED = dict.fromkeys(["wine", "breast_cancer", "digits", "loans"], -1)


def regrets(name, seed):
    """A race reads scores alone, so it can be replayed on the full comparison's records."""
    experiment = start(name, BUNDLED.get(name), session_id=seed)
    for metric in ("Accuracy", "AUC"):
        experiment.compare_models(sort=metric, verbose=False)
        full = experiment.pull()
        experiment.compare_models(sort=metric, race=True, verbose=False)
        raced = experiment.pull()
        folds = raced["Status"].str.extract(r"after (\d+) of")[0].astype(float).fillna(10)
        yield progress(
            {
                "table": name,
                "metric": metric,
                "regret": full[metric].max() - full.loc[raced.index[0], metric],
                "work": (folds * full["TT (Sec)"]).sum() / (10 * full["TT (Sec)"].sum()),
            }
        )


if __name__ == "__main__":
    counts = SEEDS | dict.fromkeys(BUNDLED, 4) | {"digits": 2, "wine": 6}
    pairs = [(name, seed) for name, count in counts.items() for seed in range(1, count + 1)]
    results = pd.DataFrame(row for pair in pairs for row in regrets(*pair))
    results["within"] = results["regret"] <= 0.002
    summary = {
        "pairs": ("within", "size"),
        "within": ("within", "mean"),
        "worst": ("regret", "max"),
    }
    show(results.groupby("metric").agg(**summary, work=("work", "mean")), 4)
    show(results.groupby("table", sort=False).agg(**summary, work=("work", "mean")), 4)
