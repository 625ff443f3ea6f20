"""Runs in FLAML's environment."""

from contest import enter
from flaml import AutoML


def fit(train, seconds, cores):
    search = AutoML()
    search.fit(
        dataframe=train,
        label="label",
        task="classification",
        metric="log_loss",
        time_budget=seconds,
        n_jobs=cores,
        seed=123,
        verbose=0,
    )
    return search.predict_proba


enter(fit)
