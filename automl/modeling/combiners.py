"""Turn the members' predictions into one: blending, stacking and calibration."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, special

from automl.metrics.counts import Array, ratio
from automl.metrics.outcome import Prediction
from automl.modeling.estimators import FittedEstimator, fit_estimator, weight_argument
from automl.modeling.weighting import as_repeats, even_classes, even_folds

CALIBRATIONS = ("sigmoid", "isotonic", "temperature")
_GREEDY_STEPS = 30
_HEDGE_MEMBERS, _HEDGE_ROWS, _LEAST_WEIGHT = 8, 100, 0.01
# Forests and neighbours say exactly 0 and 1, whose logits are infinite.
_SMALLEST_PROBABILITY = 1e-6


def _from_probabilities(scores: Array) -> Prediction:
    scores = ratio(scores, scores.sum(1, keepdims=True), 1 / scores.shape[1])
    return Prediction(scores.argmax(1), scores, "probability")


def _finite(scores: Array) -> Array:
    """A class that a member never saw has a decision score of minus infinity."""
    return np.where(np.isfinite(scores), scores, -10.0)


def _evidence(prediction: Prediction, *, against_rest: bool) -> Array:
    """Scores on an unbounded scale: log-odds against the other classes, or log-probabilities."""
    if prediction.kind != "probability":
        return _finite(prediction.scores)
    clipped = np.clip(prediction.scores, _SMALLEST_PROBABILITY, 1 - _SMALLEST_PROBABILITY)
    return np.asarray(special.logit(clipped) if against_rest else np.log(clipped))


@dataclass(frozen=True, eq=False)
class Blend:
    weights: Array

    def combine(self, members: Sequence[Prediction]) -> Prediction:
        weighted = (w * member.scores for w, member in zip(self.weights, members, strict=True))
        return _from_probabilities(np.asarray(sum(weighted)))


@dataclass(frozen=True, eq=False)
class Stack:
    meta: FittedEstimator

    def combine(self, members: Sequence[Prediction]) -> Prediction:
        return self.meta.predict(_side_by_side(members))


@dataclass(frozen=True, eq=False)
class Temperature:
    sharpness: float

    def combine(self, members: Sequence[Prediction]) -> Prediction:
        evidence = _evidence(members[0], against_rest=False)
        return _from_probabilities(special.softmax(self.sharpness * evidence, axis=1))


@dataclass(frozen=True, eq=False)
class Calibration:
    """One curve per class, or with two classes one for the second.

    A sigmoid curve is a slope and an intercept. An isotonic one is two rows: evidence and
    probability.
    """

    method: str
    curves: list[Array]

    def combine(self, members: Sequence[Prediction]) -> Prediction:
        evidence = _evidence(members[0], against_rest=True)[:, -len(self.curves) :]
        columns = [
            special.expit(a * values + b) if self.method == "sigmoid" else np.interp(values, a, b)
            for values, (a, b) in zip(evidence.T, self.curves, strict=True)
        ]
        both = [1 - columns[0], columns[0]]
        return _from_probabilities(np.column_stack(both if len(columns) == 1 else columns))


FittedCombiner = Blend | Stack | Temperature | Calibration


@dataclass(frozen=True, eq=False)
class Combiner:
    """`method` is "blend" (with `weights`, or greedy), "hedged blend", "stack" (with `meta`) or
    a calibration. With `balanced`, the classes count equally in what it learns. With
    `evens_folds`, each fold counts as if it had the class shares of all.
    """

    method: str
    weights: tuple[float, ...] | None = None
    meta: Any = None
    balanced: bool = False
    evens_folds: bool = False

    def fit(
        self, members: Sequence[Prediction], y: Array, weights: Array | None, folds: Array
    ) -> FittedCombiner:
        """`folds` holds the number of the fold that each row was predicted in."""
        n_classes = members[0].scores.shape[1]
        if self.evens_folds:
            weights = even_folds(y, weights, folds)
        if self.balanced:
            weights = even_classes(y, weights)
        if self.method == "stack":
            matrix = _side_by_side(members)
            if weights is not None and weight_argument(self.meta) is None:
                rows, weights = as_repeats(weights), None
                matrix, y = matrix[rows], y[rows]
            return Stack(fit_estimator(self.meta, matrix, y, weights, n_classes))
        mass = np.ones(len(y)) if weights is None else weights / weights.mean()
        if self.method == "blend":
            given = self.weights
            chosen = greedy_weights(members, y, mass) if given is None else np.array(given, float)
            return Blend(chosen / chosen.sum())
        if self.method == "hedged blend":
            return Blend(_hedged_weights(members, y, mass))
        if self.method == "temperature":
            return Temperature(_sharpness(_evidence(members[0], against_rest=False), y, mass))
        evidence = _evidence(members[0], against_rest=True)
        curve = _sigmoid_curve if self.method == "sigmoid" else _isotonic_curve
        classes = [1] if n_classes == 2 else range(n_classes)
        return Calibration(self.method, [curve(evidence[:, k], y == k, mass) for k in classes])


def _side_by_side(members: Sequence[Prediction]) -> Array:
    first = 1 if members[0].scores.shape[1] == 2 else 0
    return np.hstack([_finite(member.scores[:, first:]) for member in members])


def _true_class_probabilities(members: Sequence[Prediction], y: Array) -> Array:
    return np.array([member.scores[np.arange(len(y)), y] + 1e-15 for member in members])


def _hedged_weights(members: Sequence[Prediction], y: Array, mass: Array) -> Array:
    """Greedy weights, drawn towards the best few members as if by a hundred more rows.

    On few rows, one of many members makes no mistake by luck, and greed gives it all the weight.
    """
    greedy = greedy_weights(members, y, mass)
    weights = len(y) * greedy / greedy.sum()
    best = np.argsort(-np.log(_true_class_probabilities(members, y)) @ mass)[:_HEDGE_MEMBERS]
    weights[best] += _HEDGE_ROWS / len(best)
    weights[weights < _LEAST_WEIGHT * weights.sum()] = 0  # Not worth a fit.
    return np.asarray(weights / weights.sum())


def greedy_weights(members: Sequence[Prediction], y: Array, weights: Array | None) -> Array:
    """Add, again and again, the member that lowers the log loss most (Caruana's selection).

    Log loss is used whatever the aim: it sees every row, where accuracy would chase a few.
    """
    own = _true_class_probabilities(members, y)
    mass = np.ones(len(y)) if weights is None else weights
    picks, total = np.zeros(len(members)), np.zeros(len(y))
    best, best_gain = picks, -np.inf
    for step in range(1, _GREEDY_STEPS + 1):
        gains = np.log((total + own) / step) @ mass
        pick = int(gains.argmax())
        picks = picks + (np.arange(len(members)) == pick)
        total += own[pick]
        if gains[pick] > best_gain:
            best, best_gain = picks, gains[pick]
    return best


def _smoothed(member: Array, mass: Array) -> Array:
    """Platt's targets: a little short of 0 and 1, so that few rows never give certainty."""
    inside, outside = mass[member].sum(), mass[~member].sum()
    return np.asarray(np.where(member, (inside + 1) / (inside + 2), 1 / (outside + 2)))


def _sigmoid_curve(evidence: Array, member: Array, mass: Array) -> Array:
    scale = np.abs(evidence).mean() or 1.0
    design, wanted = (
        np.column_stack([evidence / scale, np.ones(len(member))]),
        _smoothed(member, mass),
    )

    def loss(line: Array) -> tuple[float, Array]:
        logits = design @ line
        value = mass @ (np.logaddexp(0, logits) - wanted * logits)
        return value / len(mass), design.T @ (mass * (special.expit(logits) - wanted)) / len(mass)

    slope, intercept = optimize.minimize(loss, [1.0, 0.0], jac=True, method="L-BFGS-B").x
    if slope < 0:  # It would turn its model upside down, on luck or on the folds' class shares.
        slope, intercept = 0.0, special.logit(np.average(wanted, weights=mass))
    return np.array([slope / scale, intercept])


def _isotonic_curve(evidence: Array, member: Array, mass: Array) -> Array:
    from sklearn.isotonic import IsotonicRegression

    fitted = IsotonicRegression().fit(evidence, _smoothed(member, mass), sample_weight=mass)
    return np.array([fitted.X_thresholds_, fitted.y_thresholds_])


def _sharpness(evidence: Array, y: Array, mass: Array) -> float:
    def loss(log_sharpness: float) -> float:
        logs = special.log_softmax(np.exp(log_sharpness) * evidence, axis=1)
        return float(-mass @ logs[np.arange(len(y)), y])

    return float(np.exp(optimize.minimize_scalar(loss, bounds=(-3, 1), options={"xatol": 1e-3}).x))
