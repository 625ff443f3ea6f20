"""Runs in PyCaret 3.3.2's environment: JOB TASK CSV TARGET N_JOBS [MODEL]."""

import importlib
import json
import sys
import time
from statistics import median

import pandas as pd

job, task, path, target, n_jobs, *model_id = sys.argv[1:]
table = pd.read_csv(path)
experiment = getattr(importlib.import_module(f"pycaret.{task}"), f"{task.title()}Experiment")()
experiment.setup(table, target=target, session_id=123, n_jobs=int(n_jobs), verbose=False)


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


if job == "compare":
    experiment.compare_models(verbose=False)
    result = {"score": experiment.pull()["R2" if task == "regression" else "Accuracy"].max()}
else:
    model = experiment.create_model(*model_id, verbose=False)
    before = experiment.pull().loc["Mean", "Accuracy"]
    if job == "tune":
        took = seconds(lambda: experiment.tune_model(model, verbose=False))
        # It returns the untuned model when that is better, though it shows the tuned scores.
        result = {"seconds": took, "score": max(before, experiment.pull().loc["Mean", "Accuracy"])}
    else:
        rows = table.drop(columns=target).sample(1_000_000, replace=True, random_state=0)
        rows = rows.reset_index(drop=True)

        def predict(data):
            return seconds(lambda: experiment.predict_model(model, data=data, verbose=False))

        result = {"one": median(predict(rows[:1]) for _ in range(21)), "million": predict(rows)}
print(json.dumps(result))
