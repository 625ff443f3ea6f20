"""Fit a recipe on typed columns."""

import math
import time
import warnings
from dataclasses import dataclass, replace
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
from automl.modeling.combiners import FittedCombiner
from automl.modeling.estimators import (
    FittedEstimator,
    fit_estimator,
    prepared,
    weight_argument,
    with_class_numbers,
)
from automl.modeling.preprocessing import Layout, Preprocessor, fit_preprocessor, resamples
from automl.modeling.recipe import Recipe, Single
from automl.modeling.weighting import even_classes
from automl.settings import Preprocessing

_INNER_FOLDS = 5
_STOPPING_SHARE = 8
_PATIENCE = 40


@dataclass(frozen=True, eq=False)
class Labelled:
    """Typed columns with their class indexes and weights, and how to preprocess them."""

    features: pd.DataFrame
    y: Array
    weights: Array | None
    classes: tuple[Any, ...]
    schema: Schema
    options: Preprocessing
    groups: Array | None = None

    def take(self, rows: Array) -> "Labelled":
        weights = None if self.weights is None else self.weights[rows]
        groups = None if self.groups is None else self.groups[rows]
        features = self.features.take(rows)
        return replace(self, features=features, y=self.y[rows], weights=weights, groups=groups)


@dataclass(frozen=True, eq=False)
class Encoded:
    """Training rows after preprocessing: what all models of one layout share on a fold."""

    preprocessor: Preprocessor
    matrix: Any
    y: Array
    weights: Array | None
    classes: tuple[Any, ...]
    options: Preprocessing

    @classmethod
    def of(cls, data: Labelled, layout: Layout) -> "Encoded":
        fitted, matrix = fit_preprocessor(data.features, data.y, data.schema, data.options, layout)
        return cls(fitted, matrix, data.y, data.weights, data.classes, data.options)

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
    # The dummy is the baseline of answering with the commonest class, so it is never balanced.
    if data.options.fix_imbalance and recipe.family != "dummy":
        data = _balanced(data, takes_weights=weight_argument(recipe.estimator) is not None)
    estimator = fit_estimator(
        with_class_numbers(recipe.estimator, data.classes, np.unique(data.y)),
        data.matrix,
        data.y,
        data.weights,
        len(data.classes),
        own_labels=recipe.family is None,
        **arguments,
    )
    return FittedSingle(encoded.preprocessor, estimator)


def fit_recipe(recipe: Recipe, data: Labelled) -> Fitted:
    """Fit outside an experiment. A combiner learns from an inner cross-validation."""
    if isinstance(recipe, Single):
        return fit_single(recipe, Encoded.of(data, Layout.of(recipe.inputs, data.options)))
    folds = _inner_folds(data.y, _INNER_FOLDS, data.options.session_id, data.groups)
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


def _stopping(seconds: float) -> list[Any]:
    from lightgbm import EarlyStopException, early_stopping

    deadline, patient = time.monotonic() + seconds, early_stopping(_PATIENCE, verbose=False)

    def in_time(state: Any) -> None:
        if state.iteration and time.monotonic() > deadline:
            raise EarlyStopException(patient.best_iter[0], patient.best_score_list[0])

    return [patient, in_time]


def _with_early_stopping(data: Encoded, seconds: float) -> tuple[Encoded, dict[str, Any]]:
    inner = _inner_folds(data.y, _STOPPING_SHARE, data.options.session_id)[0]
    train, watch = inner.train, inner.valid
    lone = ~np.isin(data.y[watch], data.y[train])
    fit, watched = data.take(np.append(train, watch[lone])), data.take(watch[~lone])
    return fit, {
        "eval_X": (watched.matrix,),
        "eval_y": (np.searchsorted(np.unique(fit.y), watched.y),),
        "eval_sample_weight": None if watched.weights is None else [watched.weights],
        "callbacks": _stopping(seconds),
        "categorical_feature": data.preprocessor.category_positions() or "auto",
    }


def _balanced(data: Encoded, *, takes_weights: bool) -> Encoded:
    seed, sizes = data.options.session_id, np.bincount(data.y)
    if resamples(data.options):
        sampler = data.options.fix_imbalance_method
        if isinstance(sampler, str):
            from imblearn.over_sampling import SMOTE

            # A class of one row has no neighbour to draw towards, and stays as it is.
            grown = {k: int(sizes.max()) for k in np.flatnonzero(sizes > 1)}
            sampler = SMOTE(
                sampling_strategy=grown, k_neighbors=min(int(sizes[sizes > 1].min()) - 1, 5)
            )
        matrix, y = prepared(sampler, seed).fit_resample(data.matrix, data.y)
        return replace(data, matrix=matrix, y=np.asarray(y))
    if takes_weights:
        return replace(data, weights=even_classes(data.y, data.weights))
    extra = [
        resample(np.flatnonzero(data.y == k), n_samples=int(sizes.max() - size), random_state=seed)
        for k, size in enumerate(sizes)
        if 0 < size < sizes.max()
    ]
    return data.take(np.concatenate([np.arange(len(data.y)), *extra]))
