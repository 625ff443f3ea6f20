"""How often the 90% interval of a regression holds the truth, on fresh rows of real tables.

Each model is finalized on 70% of a table's rows and predicts the others, over several splits.
"""

import pandas as pd
from common import DATA, REGRESSION_TARGETS, progress, show

from automl import RegressionExperiment

MODELS, SEEDS = ("ridge", "lightgbm"), range(5)


def covered(known, fresh, target, **options):
    experiment = RegressionExperiment().setup(known, target, verbose=False, **options)
    for id in MODELS:
        model = experiment.finalize_model(experiment.create_model(id, verbose=False))
        found = experiment.predict_model(model, fresh, coverage=0.9, verbose=False)
        yield pd.DataFrame(
            {
                "model": id,
                "inside": found[target].between(
                    found["prediction_lower"], found["prediction_upper"]
                ),
                "third": pd.qcut(found["prediction_label"], 3, labels=["low", "middle", "high"]),
            }
        )


def trials():
    for name, target in REGRESSION_TARGETS.items():
        table = pd.read_csv(DATA / f"{name}.csv")
        cut = int(0.7 * len(table))
        for seed in SEEDS:
            rows = table.sample(frac=1, random_state=progress(seed))
            for found in covered(rows[:cut], rows[cut:], target, time_column=False):
                yield found.assign(table=name)
        if name == "bike":
            for found in covered(table[:cut], table[cut:], target):
                yield found.assign(table="bike, later rows")
            half = len(table) // 2
            for found in covered(table[:half], table[half:], target):
                yield found.assign(table="bike, second year")


if __name__ == "__main__":
    results = pd.concat(trials())
    options = {"observed": True, "sort": False}
    thirds = results.pivot_table("inside", ["table", "model"], "third", **options)
    thirds.insert(0, "all", results.groupby(["table", "model"])["inside"].mean())
    show(thirds.reset_index(), 3)
