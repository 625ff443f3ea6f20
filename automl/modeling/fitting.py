"""Fit a recipe on typed columns."""

import math
import warnings
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.utils import resample

from automl.data.schema import Schema
from automl.data.split import Fold, fold_numbers
from automl.errors import InputError
from automl.metrics.counts import Array
from automl.metrics.outcome import Prediction
from automl.modeling.boosters import early_stopping
from automl.modeling.combiners import FittedCombiner
from automl.modeling.estimators import FittedEstimator, fit_estimator, weight_argument
from automl.modeling.parameters import (
    POSITIVE_WEIGHT,
    reproducible,
    weighing_first_class,
    with_class_numbers,
    with_params,
)
from automl.modeling.preprocessing import Layout, Preprocessor, fit_preprocessor, resamples
from automl.modeling.recipe import BASELINE, Recipe, Single
from automl.modeling.weighting import as_counts, even_classes
from automl.settings import Preprocessing
from automl.wording import spelled

_INNER_FOLDS = 5
_STOPPING_SHARE = 8


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """Typed columns with their class indexes and weights, and how to preprocess them.

    `positive` is the index of the positive class. Inner folds keep to `groups` and `times`.
    """

    features: pd.DataFrame
    y: Array
    weights: Array | None
    classes: tuple[Any, ...]
    schema: Schema
    options: Preprocessing
    positive: int | None = None
    groups: Array | None = None
    times: Array | None = None

    def take(self, rows: Array) -> "TrainingRows":
        per_row: dict[str, Any] = {
            name: values[rows]
            for name in ("y", "weights", "groups", "times")
            if (values := getattr(self, name)) is not None
        }
        return replace(self, features=self.features.take(rows), **per_row)


@dataclass(frozen=True, eq=False)
class Encoded:
    """Training rows after preprocessing: what all models of one layout share on a fold."""

    preprocessor: Preprocessor
    matrix: Any
    y: Array
    weights: Array | None
    classes: tuple[Any, ...]
    options: Preprocessing
    positive: int | None

    @classmethod
    def of(cls, data: TrainingRows, layout: Layout) -> "Encoded":
        fitted, matrix = fit_preprocessor(data.features, data.y, data.schema, data.options, layout)
        return cls(fitted, matrix, data.y, data.weights, data.classes, data.options, data.positive)

    def take(self, rows: Array) -> "Encoded":
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, matrix=self.matrix.take(rows, axis=0), y=self.y[rows], weights=weights)


@dataclass(frozen=True, eq=False)
class FittedSingle:
    preprocessor: Preprocessor
    estimator: FittedEstimator

    def predict(self, features: pd.DataFrame) -> Prediction:
        return self.estimator.predict(self.preprocessor.transform(features))

    @property
    def singles(self) -> "list[FittedSingle]":
        return [self]


@dataclass(frozen=True, eq=False)
class FittedCombined:
    members: "list[Fitted]"
    combiner: FittedCombiner

    def predict(self, features: pd.DataFrame) -> Prediction:
        return self.combiner.combine([member.predict(features) for member in self.members])

    @property
    def singles(self) -> list[FittedSingle]:
        return [single for member in self.members for single in member.singles]


Fitted = FittedSingle | FittedCombined


def fit_single(recipe: Single, encoded: Encoded, seconds: float = math.inf) -> FittedSingle:
    """After `seconds`, a model that stops early keeps its best round so far."""
    data = _without_tiny_classes(encoded, recipe.least_class_rows)
    arguments: dict[str, Any] = {}
    if recipe.stops_early:
        data, arguments = _with_early_stopping(data, seconds)
    # The baseline answers with the commonest class, so it is never balanced.
    if data.options.fix_imbalance and recipe.family != BASELINE:
        data = _balanced(data, takes_weights=weight_argument(recipe.estimator) is not None)
    estimator = with_class_numbers(recipe.estimator, data.classes, np.unique(data.y))
    if data.positive == 0:
        estimator, data = _with_first_class_positive(estimator, data)
    fitted = fit_estimator(
        estimator,
        data.matrix,
        data.y,
        data.weights,
        len(data.classes),
        own_labels=recipe.family is None,
        **arguments,
    )
    return FittedSingle(encoded.preprocessor, fitted)


def _with_first_class_positive(estimator: Any, data: Encoded) -> tuple[Any, Encoded]:
    """The libraries give `scale_pos_weight` to class 1, so it becomes a weight on our rows."""
    factor = estimator.get_params().get(POSITIVE_WEIGHT)
    if factor is None:  # It may still be set on a booster inside, which row weights may not reach.
        return weighing_first_class(estimator), data
    weights = np.where(data.y == 0, float(factor), 1.0)
    weights *= 1.0 if data.weights is None else as_counts(data.weights)
    return with_params(estimator, {POSITIVE_WEIGHT: 1}), replace(data, weights=weights)


def fit_recipe(recipe: Recipe, data: TrainingRows) -> Fitted:
    """Fit outside an experiment. A combiner learns from an inner cross-validation."""
    if isinstance(recipe, Single):
        return fit_single(recipe, Encoded.of(data, Layout.of(recipe.inputs, data.options)))
    if data.times is None:
        folds = _inner_folds(data.y, _INNER_FOLDS, data.options.session_id, data.groups)
    else:
        folds = _forward_folds(data.y, data.times, data.groups)
    scored = data.take(np.concatenate([fold.valid for fold in folds]))

    def out_of_fold(member: Recipe) -> Prediction:
        fits = ((fit_recipe(member, data.take(fold.train)), fold.valid) for fold in folds)
        return Prediction.join([fit.predict(data.features.take(valid)) for fit, valid in fits])

    predictions = [out_of_fold(member) for member in recipe.members]
    combiner = recipe.combiner.fit(predictions, scored.y, scored.weights, fold_numbers(folds))
    return FittedCombined([fit_recipe(member, data) for member in recipe.members], combiner)


def _inner_folds(y: Array, count: int, seed: int, groups: Array | None = None) -> list[Fold]:
    kind, sizes = StratifiedKFold, np.bincount(y)
    if groups is not None:
        kind, count = StratifiedGroupKFold, min(count, len(np.unique(groups)))
    count = max(2, min(count, sizes.max()))
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # Rare classes are fine.
        splits = kind(count, shuffle=True, random_state=seed).split(y, y, groups)
        return [Fold(train, valid) for train, valid in splits]


def _forward_folds(y: Array, times: Array, groups: Array | None) -> list[Fold]:
    """Each fold learns from earlier rows than it scores, and from other groups."""
    order = np.argsort(times, kind="stable")
    even = np.arange(1, _INNER_FOLDS + 1) * len(y) // (_INNER_FOLDS + 1)
    # Rows of one moment stay on one side of a cut.
    cuts = np.unique(np.searchsorted(times[order], times[order][even]))
    folds = []
    for start, end in pairwise([*cuts, len(y)]):
        train, valid = order[:start], order[start:end]
        if groups is not None:
            valid = valid[~np.isin(groups[valid], groups[train])]
        if len(valid) and len(np.unique(y[train])) > 1:
            folds.append(Fold(train, valid))
    if not folds:
        raise InputError(
            "A combined model learns from later rows, and these rows have none that follow two "
            "classes and belong to new groups. Fit it on a longer stretch of time."
        )
    return folds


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
    inner = _inner_folds(data.y, _STOPPING_SHARE, data.options.session_id)[0]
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
