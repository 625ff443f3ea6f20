"""Metrics of a confusion matrix, written once over arrays of counts.

The last axis of each array is the class. Any axes before it are carried through, so one
definition serves a fold, every threshold of a sweep and every bootstrap draw.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from automl.arrays import Array, ratio


def tally(bins: Array, weights: Array, size: int) -> Array:
    """Sum the weights per bin. Weights of shape (rows, draws) give shape (draws, size)."""
    if weights.ndim == 1:
        return np.bincount(bins, weights, minlength=size)
    rows = len(bins)
    membership = sparse.csc_array(
        (np.ones(rows, weights.dtype), bins, np.arange(rows + 1)), shape=(size, rows)
    )
    return np.asarray(membership @ weights, dtype=float).T


def class_mean(values: Array, actual: Array, average: str) -> Array:
    """Average over the classes that have rows."""
    weights = actual if average == "weighted" else actual > 0
    return ratio((np.where(actual > 0, values, 0) * weights).sum(-1), weights.sum(-1), np.nan)


@dataclass(frozen=True)
class Counts:
    """Per class: rows called right, rows that belong to it, and rows called it."""

    hits: Array
    actual: Array
    predicted: Array
    positive: int | None
    average: str = "macro"

    @classmethod
    def binary(cls, tp: ArrayLike, fp: ArrayLike, fn: ArrayLike, tn: ArrayLike) -> "Counts":
        tp, fp, fn, tn = (np.asarray(count, float) for count in (tp, fp, fn, tn))
        pairs = ((tn, tp), (tn + fp, tp + fn), (tn + fn, tp + fp))
        hits, actual, predicted = (np.stack(pair).T for pair in pairs)
        return cls(hits, actual, predicted, positive=1)

    @property
    def total(self) -> Array:
        return np.asarray(self.actual.sum(-1))

    def rate(self, top: Array, bottom: Array) -> Array:
        """The positive class's rate, or with more classes the chosen average."""
        if self.positive is not None:
            return ratio(top[..., self.positive], bottom[..., self.positive])
        if self.average == "micro":
            return ratio(top.sum(-1), bottom.sum(-1))
        return class_mean(ratio(top, bottom), self.actual, self.average)


def accuracy(c: Counts) -> Array:
    return ratio(c.hits.sum(-1), c.total, np.nan)


def recall(c: Counts) -> Array:
    return c.rate(c.hits, c.actual)


def precision(c: Counts) -> Array:
    return c.rate(c.hits, c.predicted)


def f1(c: Counts) -> Array:
    return c.rate(2 * c.hits, c.actual + c.predicted)


def specificity(c: Counts) -> Array:
    others = c.total[..., None] - c.actual
    value = c.rate(others - (c.predicted - c.hits), others)
    some = others.min(-1) if c.positive is None else others[..., c.positive]
    return np.where(some > 0, value, np.nan)


def macro_f1(c: Counts) -> Array:
    both = c.actual + c.predicted
    return class_mean(ratio(2 * c.hits, both), c.actual if c.positive is None else both, "macro")


def balanced_accuracy(c: Counts) -> Array:
    return class_mean(ratio(c.hits, c.actual), c.actual, "macro")


def _beyond_chance(c: Counts) -> tuple[Array, Array]:
    chance = (c.actual * c.predicted).sum(-1)
    return c.hits.sum(-1) * c.total - chance, chance


def kappa(c: Counts) -> Array:
    agreement, chance = _beyond_chance(c)
    return ratio(agreement, c.total**2 - chance, np.nan)


def mcc(c: Counts) -> Array:
    def spread(sizes: Array) -> Array:
        return np.asarray(np.maximum(sizes.sum(-1) ** 2 - (sizes**2).sum(-1), 0))

    return ratio(_beyond_chance(c)[0], np.sqrt(spread(c.actual) * spread(c.predicted)))
