"""Metrics that read scores or probabilities. Like the counts, they take many draws at once."""

from collections.abc import Callable

import numpy as np

from automl.arrays import Array, ratio
from automl.metrics.counts import class_mean, tally
from automl.metrics.outcome import Outcome

_SMALLEST_PROBABILITY = float(np.finfo(float).eps)


def _by_level(member: Array, scores: Array, mass: Array) -> tuple[Array, Array, Array]:
    """At each distinct score of the class's rows, low to high: the weight of its rows there,
    of other rows there, and of other rows between it and the level below (plus one at the top).
    """
    levels = np.unique(scores[member])
    level = np.searchsorted(levels, scores)
    tied = levels[np.minimum(level, len(levels) - 1)] == scores
    size = len(levels) + 1
    sums = tally(np.where(member, 0, np.where(tied, size, 2 * size)) + level, mass, 3 * size)
    return sums[..., : size - 1], sums[..., size : 2 * size - 1], sums[..., 2 * size :]


def _roc_area(own: Array, tied: Array, between: Array) -> Array:
    beaten = np.cumsum(between[..., :-1] + tied, axis=-1) - tied / 2
    return ratio((own * beaten).sum(-1), own.sum(-1) * (tied.sum(-1) + between.sum(-1)), np.nan)


def _average_precision(own: Array, tied: Array, between: Array) -> Array:
    found = np.cumsum(own[..., ::-1], axis=-1)
    alarms = np.cumsum((tied + between[..., 1:])[..., ::-1], axis=-1)
    return ratio((own[..., ::-1] * ratio(found, found + alarms)).sum(-1), own.sum(-1), np.nan)


def _one_against_rest(outcome: Outcome, area: Callable[[Array, Array, Array], Array]) -> Array:
    y, scores, mass = outcome.y, outcome.prediction.scores, outcome.mass

    def of_class(index: int) -> Array:
        member = y == index
        if not member.any():
            return np.full(mass.shape[1:], np.nan)
        return area(*_by_level(member, scores[:, index], mass))

    if outcome.target.positive is not None:
        return of_class(outcome.target.positive)
    size = scores.shape[1]
    if outcome.average == "micro":
        members = (y[:, None] == np.arange(size)).ravel()
        return area(*_by_level(members, scores.ravel(), np.repeat(mass, size, axis=0)))
    areas = np.stack([of_class(index) for index in range(size)], axis=-1)
    return class_mean(areas, tally(y, mass, size), outcome.average)


def auc(outcome: Outcome) -> Array:
    return _one_against_rest(outcome, _roc_area)


def pr_auc(outcome: Outcome) -> Array:
    return _one_against_rest(outcome, _average_precision)


def _row_mean(losses: Array, mass: Array) -> Array:
    return ratio(losses.astype(mass.dtype) @ mass, mass.sum(0), np.nan)


def _own_probability(outcome: Outcome) -> Array:
    return np.asarray(outcome.prediction.scores[np.arange(len(outcome.y)), outcome.y])


def log_loss(outcome: Outcome) -> Array:
    own = np.clip(_own_probability(outcome), _SMALLEST_PROBABILITY, 1 - _SMALLEST_PROBABILITY)
    return _row_mean(-np.log(own), outcome.mass)


def brier(outcome: Outcome) -> Array:
    squared = (outcome.prediction.scores**2).sum(1) - 2 * _own_probability(outcome) + 1
    # With two classes both columns hold the same error, and by convention it counts once.
    return _row_mean(squared if outcome.target.positive is None else squared / 2, outcome.mass)
