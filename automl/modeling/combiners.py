"""Turn the members' predictions into one: blending, stacking and calibration."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from automl.arrays import Array, ratio
from automl.metrics.outcome import Prediction
from automl.modeling.estimators import Learner

CALIBRATIONS = ("sigmoid", "isotonic", "temperature")
# Forests and neighbours say exactly 0 and 1, whose logits are infinite.
SMALLEST_PROBABILITY = 1e-6
UNSEEN_DECISION = -10.0
# Added to each probability in a product, so that no one member can rule a class out.
LEAST_FACTOR = 1e-3


def _from_probabilities(scores: Array) -> Prediction:
    scores = ratio(scores, scores.sum(1, keepdims=True), 1 / scores.shape[1])
    return Prediction(scores.argmax(1), scores, "probability")


def _finite(scores: Array) -> Array:
    """A class that a member never saw has a decision score of minus infinity."""
    return np.where(np.isfinite(scores), scores, UNSEEN_DECISION)


def evidence_of(prediction: Prediction, *, against_rest: bool) -> Array:
    """Scores on an unbounded scale: log-odds against the other classes, or log-probabilities."""
    if prediction.kind != "probability":
        return _finite(prediction.scores)
    clipped = np.clip(prediction.scores, SMALLEST_PROBABILITY, 1 - SMALLEST_PROBABILITY)
    return np.asarray(special.logit(clipped) if against_rest else np.log(clipped))


@dataclass(frozen=True, eq=False)
class Blend:
    weights: Array

    def combine(self, members: Sequence[Prediction]) -> Prediction:
        weighted = (w * member.scores for w, member in zip(self.weights, members, strict=True))
        mean, kind = np.asarray(sum(weighted)), members[0].kind
        return _from_probabilities(mean) if kind == "probability" else Prediction.of(mean, kind)

    def without_idle(self) -> "tuple[Array, Blend]":
        """The positions of the members that count, and the blend of those alone."""
        used = np.flatnonzero(self.weights)
        return used, Blend(self.weights[used])


@dataclass(frozen=True, eq=False)
class Mixture:
    """Half a weighted mean of probabilities, and half their product, each raised to a power.

    A mean is never surer than its surest member. A product is, where members agree.
    """

    weights: Array
    powers: Array

    def combine(self, members: Sequence[Prediction]) -> Prediction:
        pairs = zip(self.powers, members, strict=True)
        logs = sum(power * np.log(member.scores + LEAST_FACTOR) for power, member in pairs)
        mean = Blend(self.weights).combine(members).scores
        return _from_probabilities(mean + special.softmax(logs, axis=1))

    def without_idle(self) -> "tuple[Array, Mixture]":
        used = np.flatnonzero(self.weights + self.powers)
        return used, Mixture(self.weights[used], self.powers[used])


@dataclass(frozen=True, eq=False)
class Stack:
    meta: Learner

    def combine(self, members: Sequence[Prediction]) -> Prediction:
        return self.meta.predict(side_by_side(members))


@dataclass(frozen=True, eq=False)
class Temperature:
    sharpness: float

    def combine(self, members: Sequence[Prediction]) -> Prediction:
        evidence = evidence_of(members[0], against_rest=False)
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
        evidence = evidence_of(members[0], against_rest=True)[:, -len(self.curves) :]
        columns = [
            special.expit(a * values + b) if self.method == "sigmoid" else np.interp(values, a, b)
            for values, (a, b) in zip(evidence.T, self.curves, strict=True)
        ]
        both = [1 - columns[0], columns[0]]
        return _from_probabilities(np.column_stack(both if len(columns) == 1 else columns))


FittedCombiner = Blend | Mixture | Stack | Temperature | Calibration


@dataclass(frozen=True, eq=False)
class Combiner:
    """`method` is "blend" (with `weights`, or greedy), "hedged blend", "mixture", "stack" (with
    `meta`) or a calibration. With `balanced`, the classes count equally in what it learns. With
    `evens_folds`, each fold counts as if it had the class shares of all.
    """

    method: str
    weights: tuple[float, ...] | None = None
    meta: Any = None
    balanced: bool = False
    evens_folds: bool = False


def side_by_side(members: Sequence[Prediction]) -> Array:
    first = 1 if members[0].scores.shape[1] == 2 else 0
    return np.hstack([_finite(member.scores[:, first:]) for member in members])
