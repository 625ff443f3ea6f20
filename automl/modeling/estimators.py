"""Set up, fit and question one library estimator on plain arrays."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from automl.errors import InputError, RunError, unknown
from automl.metrics.counts import Array
from automl.metrics.outcome import Prediction, ScoreKind

_BOOSTERS = ("lightgbm", "xgboost")
_LEAST_MEAN_WEIGHT = 0.1


def _parameter_names(estimator: Any) -> list[str]:
    names = list(estimator.get_params())
    if type(estimator).__module__.startswith("catboost"):  # It reports only those that were set.
        names += inspect.signature(type(estimator)).parameters
    if type(estimator).__module__.startswith("lightgbm"):  # Taken, but not in its signature.
        names += ["extra_trees", "max_bin", "path_smooth"]
    return names


def prepared(estimator: Any, seed: int) -> Any:
    """An unfitted copy that gives the same result every time, on one thread."""
    try:
        estimator = clone(estimator)
    except (TypeError, RuntimeError, AttributeError) as error:
        raise InputError(f"{estimator!r} is not a scikit-learn estimator: {error}") from error
    values = estimator.get_params()
    changes: dict[str, Any] = {}
    for name in _parameter_names(estimator):
        path, _, leaf = name.rpartition("__")
        kind = type(values[path] if path else estimator)
        owner = kind.__module__
        if leaf == "random_state" and values.get(name) is None and "random_seed" not in values:
            changes[name] = seed
        elif (
            leaf == "final_estimator"
            and values[name] is None
            and kind.__name__ == "StackingClassifier"
        ):
            # Its default, spelled out: without it an unfitted stack hides its probabilities.
            changes[name] = LogisticRegression()
        elif leaf == "thread_count" or (
            leaf == "n_jobs" and (values[name] is not None or owner.startswith(_BOOSTERS))
        ):
            changes[name] = 1
    return estimator.set_params(**changes) if changes else estimator


def full_names(estimator: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    """Check the parameters' names. One of a wrapped estimator needs no prefix."""
    names = _parameter_names(estimator)
    short = {name.rpartition("__")[2]: name for name in names} | {name: name for name in names}
    for name in params:
        if name not in short:
            raise unknown(f"{type(estimator).__name__} parameter", name, sorted(set(names)))
    return {short[name]: value for name, value in params.items()}


def with_params(estimator: Any, params: Mapping[str, Any]) -> Any:
    if isinstance(estimator, LogisticRegression) and params.get("l1_ratio"):
        params = {"solver": "saga", **params}  # The only solver that takes any ratio.
    return clone(estimator).set_params(**full_names(estimator, params)) if params else estimator


def with_class_numbers(estimator: Any, classes: Sequence[Any], present: Array) -> Any:
    """Parameters that name classes, in the numbers that the estimator will see.

    They may name the user's labels or, as in PyCaret, the labels' sorted positions.
    """
    changes = {}
    for name, value in estimator.get_params().items():
        leaf = name.rpartition("__")[2]
        weighs = leaf in ("class_weight", "class_weights") and isinstance(value, Mapping)
        if not (weighs or (leaf in ("constant", "pos_label") and value is not None)):
            continue
        named = list(value) if weighs else [value]
        spelled = classes if all(each in classes for each in named) else range(len(classes))
        if strangers := [each for each in named if each not in spelled]:
            raise unknown(f"class in {leaf}", strangers[0], classes)
        numbers = {spelled[k]: number for number, k in enumerate(present)}
        weights = {numbers[k]: value[k] for k in named if weighs and k in numbers}
        changes[name] = weights if weighs else numbers[value]
    return clone(estimator).set_params(**changes) if changes else estimator


def score_kind(estimator: Any) -> ScoreKind:
    if hasattr(estimator, "predict_proba"):
        return "probability"
    return "decision" if hasattr(estimator, "decision_function") else "label"


def weight_argument(estimator: Any) -> str | None:
    """The name under which `fit` takes row weights, if it does."""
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

    def predict(self, matrix: Any) -> Prediction:
        kind, seen = score_kind(self.estimator), len(self.present)
        labels = None
        if self.own_labels or kind == "label":
            labels = np.ravel(self.estimator.predict(matrix)).astype(np.intp)
        if kind == "label":
            scores = np.eye(seen)[labels]
        elif kind == "probability":
            scores = np.asarray(self.estimator.predict_proba(matrix), dtype=float)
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


def fit_estimator(
    estimator: Any,
    matrix: Any,
    y: Array,
    weights: Array | None,
    n_classes: int,
    own_labels: bool = True,
    **arguments: Any,
) -> FittedEstimator:
    """Fit a copy. Classes are renumbered without gaps, which XGBoost insists on."""
    present, renumbered = np.unique(y, return_inverse=True)
    if weights is not None:
        name = weight_argument(estimator)
        if name is None:
            raise InputError(f"{type(estimator).__name__} cannot take sample weights.")
        # Libraries read weights as row counts: shares that sum to 1 would leave nothing to learn.
        tiny = 0 < weights.mean() < _LEAST_MEAN_WEIGHT
        arguments[name] = weights / weights.mean() if tiny else weights
    estimator = clone(estimator)
    estimator.fit(matrix, renumbered, **arguments)
    return FittedEstimator(estimator, present, n_classes, own_labels)
