"""Runs in FLAML's environment."""

from contest import enter
from flaml import AutoML


def fit(train, has_classes, seconds, cores):
    search = AutoML()
    search.fit(
        dataframe=train,
        label="label",
        task="classification" if has_classes else "regression",
        metric="log_loss" if has_classes else "rmse",
        time_budget=seconds,
        n_jobs=cores,
        seed=123,
        verbose=0,
    )
    return search.predict_proba if has_classes else search.predict


enter(fit)
