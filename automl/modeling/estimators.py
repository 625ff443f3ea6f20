"""Fit and question one library estimator on plain arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from automl import compat
from automl.arrays import Array, ratio
from automl.errors import InputError, RunError
from automl.metrics.outcome import Prediction, ScoreKind
from automl.modeling.weighting import as_counts

_TOO_LARGE_TO_SQUARE = 1e60


def score_kind(estimator: Any) -> ScoreKind:
    if hasattr(estimator, "predict_proba"):
        return "probability"
    return "decision" if hasattr(estimator, "decision_function") else "label"


def weight_argument(estimator: Any) -> str | None:
    """The name under which `fit` takes row weights, if it does."""
    if isinstance(estimator, TransformedTargetRegressor) and estimator.regressor is not None:
        return weight_argument(estimator.regressor)
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        inner = weight_argument(last)
        return inner and f"{step}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


@dataclass(frozen=True, eq=False)
class FittedEstimator:
    """An estimator that saw the classes `present`, answering for all `n_classes`.

    `own_labels` is for estimators whose `predict` may differ from their highest score.
    """

    estimator: Any
    present: Array
    n_classes: int
    own_labels: bool

    @compat.without_version_warnings()
    def predict(self, matrix: Any) -> Prediction:
        kind, seen = score_kind(self.estimator), len(self.present)
        labels = None
        if self.own_labels or kind == "label":
            labels = np.ravel(self.estimator.predict(matrix)).astype(np.intp)
        if kind == "label":
            scores = np.eye(seen)[labels]
        elif kind == "probability":
            given = np.asarray(self.estimator.predict_proba(matrix))
            scores = given.astype(float)
            if given.dtype == np.float32:  # As doubles, its rows would visibly miss a sum of 1.
                scores = ratio(scores, scores.sum(-1, keepdims=True), np.nan)
        else:
            scores = np.asarray(self.estimator.decision_function(matrix), dtype=float)
            scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        if scores.shape != (matrix.shape[0], seen):
            raise RunError(f"it gave scores of shape {scores.shape} for {seen} classes")
        if not np.isfinite(scores).all():
            raise RunError("it gave scores that are NaN or infinite")
        aligned = np.full((len(scores), self.n_classes), -np.inf if kind == "decision" else 0.0)
        aligned[:, self.present] = scores
        return Prediction(
            self.present[scores.argmax(1) if labels is None else labels], aligned, kind
        )


@dataclass(frozen=True, eq=False)
class FittedRegressor:
    """With a `transformer`, the estimator learned the transformed target.

    Its answers are then held within `bounds`, outside of which the inverse may not exist.
    """

    estimator: Any
    transformer: Any = None
    bounds: Array | None = None

    @compat.without_version_warnings()
    def predict(self, matrix: Any) -> Prediction:
        values = np.asarray(self.estimator.predict(matrix), dtype=float)
        if values.size != matrix.shape[0]:
            raise RunError(f"it gave predictions of shape {values.shape} for one target")
        values = values.reshape(-1, 1)
        if not (np.abs(values) < _TOO_LARGE_TO_SQUARE).all():
            raise RunError("its predictions blew up or are NaN, as collinear columns can cause")
        if self.bounds is not None:
            values = self.transformer.inverse_transform(values.clip(*self.bounds))
        return Prediction.of(values, "value")


Learner = FittedEstimator | FittedRegressor


@compat.without_version_warnings()
def fit_copy(estimator: Any, matrix: Any, y: Array, weights: Array | None, **arguments: Any) -> Any:
    if weights is not None:
        name = weight_argument(estimator)
        if name is None:
            raise InputError(f"{type(estimator).__name__} cannot take sample weights.")
        if not weights.any():
            raise InputError("The weights of the training rows are all zero.")
        arguments[name] = as_counts(weights)
    estimator = clone(estimator)
    estimator.fit(matrix, y, **arguments)
    return estimator
