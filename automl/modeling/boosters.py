"""What is particular to LightGBM, XGBoost and CatBoost: parameter names and early stopping."""

import functools
import inspect
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from automl import compat
from automl.arrays import Array

_PATIENCE = 40
# Each entry lists the names of one parameter.
_XGBOOST = (
    "learning_rate eta, gamma min_split_loss, reg_lambda lambda, reg_alpha alpha, n_jobs nthread, "
    "random_state seed, n_estimators num_boost_round, updater, rate_drop, skip_drop, one_drop, "
    "sample_type, normalize_type, feature_selector, top_k"
)
_CATBOOST = (
    "learning_rate eta, border_count max_bin, depth max_depth, rsm colsample_bylevel, "
    "random_state random_seed, l2_leaf_reg reg_lambda, od_wait early_stopping_rounds, "
    "iterations n_estimators num_boost_round num_trees, max_leaves num_leaves, "
    "min_data_in_leaf min_child_samples, loss_function objective"
)
_SAMPLED_SHARES = ("subsample", "pos_bagging_fraction", "neg_bagging_fraction")


def library_of(estimator: Any) -> str | None:
    """The booster library that an estimator's class comes from, if any."""
    modules = (kind.__module__.partition(".")[0] for kind in type(estimator).__mro__)
    return next((name for name in modules if name in ("lightgbm", "xgboost", "catboost")), None)


@functools.cache
def _synonyms(library: str | None) -> dict[str, list[str]]:
    groups: list[list[str]] = []
    if library == "lightgbm":
        groups = compat.lightgbm_synonyms()
    elif library == "xgboost":
        groups = [group.split() for group in _XGBOOST.split(",")]
    elif library == "catboost":
        from catboost import CatBoostClassifier

        groups = [[name] for name in inspect.signature(CatBoostClassifier).parameters]
        groups += [group.split() for group in _CATBOOST.split(",")]
    return {name: group for group in groups for name in group}


def synonyms(estimator: Any) -> Mapping[str, list[str]]:
    """For each name that a booster's library knows, all the names of that parameter."""
    return _synonyms(library_of(estimator))


def respelled(estimator: Any, changes: Mapping[str, Any]) -> Any:
    """A new booster with the changes, which holds each parameter under one name only.

    A library that is given two names for a parameter obeys either of them, or refuses to fit.
    """
    held, groups = estimator.get_params(deep=False), synonyms(estimator)
    params: dict[str, Any] = {}

    def spelling(name: str) -> str:
        return next((known for known in params if known in groups.get(name, ())), name)

    # The constructor's own names come first in `held`, so an alias passes its value to them.
    for name, value in (*held.items(), *changes.items()):
        params[spelling(name)] = value
    if library_of(estimator) == "lightgbm" and not params.get("subsample_freq"):
        sampled = any((params.get(spelling(name)) or 1) < 1 for name in _SAMPLED_SHARES)
        if sampled and "goss" not in (params["boosting_type"], params.get("data_sample_strategy")):
            params["subsample_freq"] = 1  # At 0, LightGBM samples no rows whatever the share.
    return type(estimator)(**params)


def early_stopping(
    matrix: Any, y: Array, weights: Array | None, categories: list[int], seconds: float
) -> dict[str, Any]:
    """Arguments for LightGBM's `fit`: stop when these rows gain no more, or after `seconds`."""
    import lightgbm

    deadline = time.monotonic() + seconds
    patient = lightgbm.early_stopping(_PATIENCE, verbose=False)

    def in_time(state: Any) -> None:
        if state.iteration and time.monotonic() > deadline:
            raise lightgbm.EarlyStopException(patient.best_iter[0], patient.best_score_list[0])

    return compat.lightgbm_watching(matrix, y) | {
        "eval_sample_weight": None if weights is None else [weights],
        "callbacks": [patient, in_time],
        "categorical_feature": categories or "auto",
    }


def split_gains(matrix: Array, y: Array, role: str, seed: int) -> Array:
    """How much LightGBM gains by splitting on each column."""
    import lightgbm

    booster = getattr(lightgbm, f"LGBM{role}")(
        importance_type="gain", verbose=-1, force_col_wise=True, random_state=seed, n_jobs=1
    )
    return np.asarray(booster.fit(matrix, y).feature_importances_)
