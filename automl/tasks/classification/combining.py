"""Learn a blend, a stack or a calibration from classifiers' out-of-fold scores."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import optimize, special
from sklearn.linear_model import LogisticRegression

from automl.arrays import Array
from automl.metrics.outcome import Prediction, ScoreKind
from automl.modeling.blending import BLENDS, fit_blend
from automl.modeling.combiners import (
    LEAST_FACTOR,
    Calibration,
    Combiner,
    FittedCombiner,
    Mixture,
    Stack,
    Temperature,
    evidence_of,
    side_by_side,
)
from automl.modeling.estimators import weight_argument
from automl.modeling.weighting import as_repeats, even_classes, even_folds
from automl.tasks.classification.fitting import fit_classifier

_POWER_PENALTY, _LEAST_POWER, _ENOUGH_SCORES = 2.0, 0.02, 40_000


def default_meta_model() -> Any:
    return LogisticRegression(max_iter=1000)


def fit_combiner(
    rule: Combiner, members: Sequence[Prediction], y: Array, weights: Array | None, folds: Array
) -> FittedCombiner:
    n_classes = members[0].scores.shape[1]
    if rule.evens_folds:
        weights = even_folds(y, weights, folds)
    if rule.balanced:
        weights = even_classes(y, weights)
    mass = np.ones(len(y)) if weights is None else weights / weights.mean()
    if rule.method in (*BLENDS, "mixture"):
        of_truth = np.array([member.scores[np.arange(len(y)), y] + 1e-15 for member in members])
        blend = fit_blend(rule, of_truth, lambda chance: -np.log(chance), weights)
        return blend if rule.method in BLENDS else Mixture(blend.weights, _powers(members, y, mass))
    if rule.method == "stack":
        matrix = side_by_side(members)
        if weights is not None and weight_argument(rule.meta) is None:
            rows, weights = as_repeats(weights), None
            matrix, y = matrix[rows], y[rows]
        return Stack(fit_classifier(rule.meta, matrix, y, weights, n_classes))
    if rule.method == "temperature":
        return Temperature(_sharpness(evidence_of(members[0], against_rest=False), y, mass))
    evidence = evidence_of(members[0], against_rest=True)
    curve = _sigmoid_curve if rule.method == "sigmoid" else _isotonic_curve
    classes = [1] if n_classes == 2 else range(n_classes)
    return Calibration(rule.method, [curve(evidence[:, k], y == k, mass) for k in classes])


def plain_average(members: Sequence[Prediction], kind: ScoreKind) -> Prediction:
    each = [m.scores if m.kind != "decision" else special.softmax(m.scores, 1) for m in members]
    mean = np.mean(each, axis=0)
    if kind == "decision":
        mean = special.logit(mean.clip(1e-6, 1 - 1e-6))
    return Prediction.of(mean, kind)


def _powers(members: Sequence[Prediction], y: Array, mass: Array) -> Array:
    """None is negative, or a product could read each fold's classes from the other folds'."""
    rows = slice(None, None, members[0].scores.size // _ENOUGH_SCORES + 1)
    logs = np.log([member.scores[rows].ravel() + LEAST_FACTOR for member in members])
    truth, mass = np.eye(members[0].scores.shape[1])[y[rows]], mass[rows, None]

    def loss(powers: Array) -> tuple[float, Array]:
        said = special.log_softmax((powers @ logs).reshape(truth.shape), axis=1)
        slope = logs @ (mass * (np.exp(said) - truth)).ravel() + 2 * _POWER_PENALTY * powers
        return -(mass * truth * said).sum() + _POWER_PENALTY * powers @ powers, slope

    even, bounds = np.full(len(members), 1 / len(members)), optimize.Bounds(0)
    powers: Array = optimize.minimize(loss, even, jac=True, method="L-BFGS-B", bounds=bounds).x
    return np.where(powers < _LEAST_POWER, 0, powers)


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
