"""Fit one classifier: number its classes, balance them if asked, and stop early."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import resample

from automl.arrays import Array
from automl.errors import InputError, require
from automl.modeling.boosters import early_stopping
from automl.modeling.estimators import FittedEstimator, fit_copy, weight_argument
from automl.modeling.fitting import Encoded, stopping_split
from automl.modeling.parameters import (
    POSITIVE_WEIGHT,
    reproducible,
    weighing_first_class,
    with_class_numbers,
    with_params,
)
from automl.modeling.preprocessing import resamples
from automl.modeling.recipe import BASELINE, Single
from automl.modeling.weighting import as_counts, even_classes
from automl.wording import spelled


def fit_classifier(
    estimator: Any,
    matrix: Any,
    y: Array,
    weights: Array | None,
    n_classes: int,
    own_labels: bool = True,
    **arguments: Any,
) -> FittedEstimator:
    """Classes are renumbered without gaps, which XGBoost insists on."""
    present, renumbered = np.unique(y, return_inverse=True)
    fitted = fit_copy(estimator, matrix, renumbered, weights, **arguments)
    return FittedEstimator(fitted, present, n_classes, own_labels)


def fit_learner(recipe: Single, data: Encoded, seconds: float) -> FittedEstimator:
    data = _without_tiny_classes(data, recipe.least_class_rows)
    arguments: dict[str, Any] = {}
    if recipe.stops_early:
        data, arguments = _with_early_stopping(data, seconds)
    # The baseline answers with the commonest class, so it is never balanced.
    if data.options.fix_imbalance and recipe.family != BASELINE:
        data = _balanced(data, takes_weights=weight_argument(recipe.estimator) is not None)
    estimator = with_class_numbers(recipe.estimator, data.target.classes, np.unique(data.y))
    if data.target.positive == 0:
        estimator, data = _with_first_class_positive(estimator, data)
    return fit_classifier(
        estimator,
        data.matrix,
        data.y,
        data.weights,
        len(data.target.classes),
        own_labels=recipe.family is None,
        **arguments,
    )


def _with_first_class_positive(estimator: Any, data: Encoded) -> tuple[Any, Encoded]:
    """The libraries give `scale_pos_weight` to class 1, so it becomes a weight on our rows."""
    factor = estimator.get_params().get(POSITIVE_WEIGHT)
    if factor is None:  # It may still be set on a booster inside, which row weights may not reach.
        return weighing_first_class(estimator), data
    weights = np.where(data.y == 0, float(factor), 1.0)
    weights *= 1.0 if data.weights is None else as_counts(data.weights)
    return with_params(estimator, {POSITIVE_WEIGHT: 1}), replace(data, weights=weights)


def _without_tiny_classes(data: Encoded, least: int) -> Encoded:
    enough = np.bincount(data.y)[data.y] >= least
    if enough.all():
        return data
    if len(np.unique(data.y[enough])) < 2:
        raise InputError(f"it needs two classes with {least} training rows or more")
    warnings.warn(
        f"it cannot learn a class of under {least} rows, so never predicts one", stacklevel=1
    )
    return data.take(np.flatnonzero(enough))


def _with_early_stopping(data: Encoded, seconds: float) -> tuple[Encoded, dict[str, Any]]:
    inner = stopping_split(data)
    train, watch = inner.train, inner.valid
    lone = ~np.isin(data.y[watch], data.y[train])
    fit, watched = data.take(np.append(train, watch[lone])), data.take(watch[~lone])
    y = np.searchsorted(np.unique(fit.y), watched.y)
    categories = data.preprocessor.category_positions()
    return fit, early_stopping(watched.matrix, y, watched.weights, categories, seconds)


def _resampled(data: Encoded) -> Encoded:
    sampler, sizes = data.options.fix_imbalance_method, np.bincount(data.y)
    if sizes.max() < 2:
        return data
    if isinstance(sampler, str):
        require("imblearn", "imbalance", spelled("fix_imbalance_method", "smote"))
        from imblearn.over_sampling import SMOTE

        # A class of one row has no neighbour to draw towards, and stays as it is.
        sampler = SMOTE(sampling_strategy={k: int(sizes.max()) for k in np.flatnonzero(sizes > 1)})
    elif _neighbours(sampler):
        # The user's sampler grows every class, so a lone row becomes its own neighbour.
        data = data.take(np.append(np.arange(len(data.y)), np.flatnonzero(sizes[data.y] == 1)))
        sizes = np.bincount(data.y)
    sampler, smallest = reproducible(sampler, data.options.session_id), int(sizes[sizes > 1].min())
    sampler.set_params(**{k: min(n, smallest - 1) for k, n in _neighbours(sampler).items()})
    try:
        matrix, y = sampler.fit_resample(data.matrix, data.y)
    except (ValueError, RuntimeError) as error:
        raise InputError(
            f"{type(sampler).__name__} cannot balance classes of {sizes[sizes > 0].tolist()} rows. "
            f"Use {spelled('fix_imbalance_method', 'weights')}. It says: {error}"
        ) from error
    return replace(data, matrix=matrix, y=np.asarray(y))


def _neighbours(sampler: Any) -> dict[str, int]:
    """An oversampler's parameters that count the neighbours within a class."""
    params = sampler.get_params() if "over_sampling" in type(sampler).__module__ else {}
    return {k: params[k] for k in ("k_neighbors", "n_neighbors") if isinstance(params.get(k), int)}


def _balanced(data: Encoded, *, takes_weights: bool) -> Encoded:
    seed, sizes = data.options.session_id, np.bincount(data.y)
    if resamples(data.options):
        return _resampled(data)
    if takes_weights:
        return replace(data, weights=even_classes(data.y, data.weights))
    extra = [
        resample(np.flatnonzero(data.y == k), n_samples=int(sizes.max() - size), random_state=seed)
        for k, size in enumerate(sizes)
        if 0 < size < sizes.max()
    ]
    return data.take(np.concatenate([np.arange(len(data.y)), *extra]))
