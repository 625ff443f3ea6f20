"""Runs in PyCaret 4's environment: compare CSV TARGET N_JOBS."""

import json
import sys

import pandas as pd
from pycaret.tasks import ClassificationExperiment

MODELS = "lr knn nb dt svm ridge rf qda ada gbc lda et xgboost lightgbm dummy"

_, path, target, n_jobs = sys.argv[1:]
experiment = ClassificationExperiment(target=target, session_id=123, n_jobs=int(n_jobs))
board = experiment.fit(pd.read_csv(path)).compare_models(include=MODELS.split()).leaderboard
print(json.dumps({"score": board["Accuracy"].max(), "models": len(board)}))
