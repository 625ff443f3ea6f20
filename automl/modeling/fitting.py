"""Fit a recipe on typed columns."""

import math
import warnings
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

from automl.arrays import Array
from automl.data.schema import Schema
from automl.data.split import Fold, fold_numbers
from automl.data.target import Target
from automl.errors import InputError
from automl.metrics.outcome import Prediction
from automl.modeling.combiners import FittedCombiner
from automl.modeling.estimators import Learner
from automl.modeling.preprocessing import Layout, Preprocessor, fit_preprocessor
from automl.modeling.recipe import Recipe, Single
from automl.settings import Preprocessing

_INNER_FOLDS = 5
_STOPPING_SHARE = 8


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """Typed columns with their encoded targets and weights, and how to preprocess them.

    Inner folds keep to `groups` and `times`.
    """

    features: pd.DataFrame
    y: Array
    weights: Array | None
    target: Target
    schema: Schema
    options: Preprocessing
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
    target: Target
    options: Preprocessing

    @classmethod
    def of(cls, data: TrainingRows, layout: Layout) -> "Encoded":
        fitted, matrix = fit_preprocessor(
            data.features, data.y, data.target, data.schema, data.options, layout
        )
        return cls(fitted, matrix, data.y, data.weights, data.target, data.options)

    def take(self, rows: Array) -> "Encoded":
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, matrix=self.matrix.take(rows, axis=0), y=self.y[rows], weights=weights)


@dataclass(frozen=True, eq=False)
class FittedSingle:
    preprocessor: Preprocessor
    estimator: Learner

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


def fit_single(recipe: Single, data: Encoded, seconds: float = math.inf) -> FittedSingle:
    return FittedSingle(data.preprocessor, data.target.kind.fit_learner(recipe, data, seconds))


def fit_recipe(recipe: Recipe, data: TrainingRows) -> Fitted:
    """Fit outside an experiment. A combiner learns from an inner cross-validation."""
    if isinstance(recipe, Single):
        return fit_single(recipe, Encoded.of(data, Layout.of(recipe.inputs, data.options)))
    if data.times is None:
        folds = _inner_folds(data, _INNER_FOLDS, data.groups)
    else:
        folds = _forward_folds(data.y, data.times, data.groups)
    scored = data.take(np.concatenate([fold.valid for fold in folds]))

    def out_of_fold(member: Recipe) -> Prediction:
        fits = ((fit_recipe(member, data.take(fold.train)), fold.valid) for fold in folds)
        return Prediction.join([fit.predict(data.features.take(valid)) for fit, valid in fits])

    predictions = [out_of_fold(member) for member in recipe.members]
    combiner = data.target.kind.fit_combiner(
        recipe.combiner, predictions, scored.y, scored.weights, fold_numbers(folds)
    )
    return FittedCombined([fit_recipe(member, data) for member in recipe.members], combiner)


def _inner_folds(
    data: TrainingRows | Encoded, count: int, groups: Array | None = None
) -> list[Fold]:
    strata, seed = data.target.strata(data.y), data.options.session_id
    if strata is None:
        kind, most = KFold if groups is None else GroupKFold, len(data.y)
    else:
        kind = StratifiedKFold if groups is None else StratifiedGroupKFold
        most = int(np.bincount(strata).max())
    count = max(2, min(count, most, most if groups is None else len(np.unique(groups))))
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # Rare classes are fine.
        splits = kind(count, shuffle=True, random_state=seed).split(data.y, strata, groups)
        return [Fold(train, valid) for train, valid in splits]


def stopping_split(data: Encoded) -> Fold:
    """The rows that an early-stopping fit learns from, and those that it watches."""
    return _inner_folds(data, _STOPPING_SHARE)[0]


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
            "A combined model learns from later rows, and these rows have none that follow a "
            "varied target and belong to new groups. Fit it on a longer stretch of time."
        )
    return folds
