"""Runs in PyCaret 4's environment: compare TASK CSV TARGET N_JOBS."""

import json
import sys

import pandas as pd
from pycaret import tasks

COMMON = "lr ridge knn dt rf et ada xgboost lightgbm dummy"
OWN = {
    "classification": ("Accuracy", "nb svm qda gbc lda"),
    "regression": ("R2", "lasso en lar llar omp br par huber gbr"),
}

_, task, path, target, n_jobs = sys.argv[1:]
metric, models = OWN[task]
kind = getattr(tasks, f"{task.title()}Experiment")
experiment = kind(target=target, session_id=123, n_jobs=int(n_jobs)).fit(pd.read_csv(path))
board = experiment.compare_models(include=f"{COMMON} {models}".split()).leaderboard
print(json.dumps({"score": board[metric].max()}))
