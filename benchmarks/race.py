"""How often a race's winner is within 0.002 of the full comparison's, over tables and seeds."""

import sys

import pandas as pd
from common import REGRESSIONS, TARGETS, progress, r_table, show, start

from automl import RegressionExperiment

SMALL = ["iris", "diabetes", "titanic", "juice", "penguins", "home loans"]
# None of these had a part in choosing the rules.
LARGE = [
    "diamond cut",
    "school results",
    "mothers",
    "patients",
    "voters",
    "weekly pay",
    "vocabulary",
]


def regrets(name, seed):
    """A race reads scores alone, so it can be replayed on the full comparison's records."""
    if name in REGRESSIONS:
        experiment = RegressionExperiment().setup(
            r_table(name), "label", session_id=seed, verbose=False
        )
    else:
        experiment = start(name if name in TARGETS else r_table(name), "label", session_id=seed)
    for metric in ("R2",) if name in REGRESSIONS else ("Accuracy", "AUC", "Macro F1"):
        experiment.compare_models(sort=metric, verbose=False)
        full = experiment.pull()
        experiment.compare_models(sort=metric, race=True, verbose=False)
        raced = experiment.pull()
        yield progress(
            {
                "table": name,
                "metric": metric,
                "regret": full[metric].max() - full.loc[raced.index[0], metric],
                "winner": full.index[0],
            }
        )


if __name__ == "__main__":
    names = sys.argv[1:] or [*SMALL, *LARGE]
    pairs = [(name, seed) for name in names for seed in range(1, 4 if name in SMALL else 2)]
    results = pd.DataFrame(row for pair in pairs for row in regrets(*pair))
    results["within"] = results["regret"] <= 0.002
    summary = {
        "pairs": ("within", "size"),
        "within": ("within", "mean"),
        "worst": ("regret", "max"),
    }
    show(results.groupby("metric").agg(**summary), 4)
    show(results.groupby("table", sort=False).agg(**summary), 4)
