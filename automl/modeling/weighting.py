"""Row weights that even out the classes, or the folds' class shares."""

import numpy as np
from sklearn.utils.class_weight import compute_sample_weight

from automl.arrays import Array, ratio
from automl.errors import InputError
from automl.wording import spelled


def even_classes(y: Array, weights: Array | None) -> Array:
    """Each class weighs the same in all. One that the user gave no weight keeps none."""
    if weights is None:
        return np.asarray(compute_sample_weight("balanced", y))
    totals = np.bincount(y, weights)
    return ratio(weights * totals[totals > 0].mean(), totals[y])


def even_folds(y: Array, weights: Array | None, folds: Array) -> Array:
    """Each fold gets the class shares of all rows, and each class keeps its total.

    The more of a class a fold holds, the less of it its model was trained on. A meta model would
    read the fold's labels from that, and score well on noise.
    """
    mass = np.ones(len(y)) if weights is None else weights
    cells = np.zeros((folds.max() + 1, y.max() + 1))
    np.add.at(cells, (folds, y), mass)
    totals, mixed = cells.sum(0), (cells > 0).sum(1) > 1
    evened = mass * ratio(np.outer(cells.sum(1) * mixed, totals), cells)[folds, y]
    kept = np.bincount(y, evened)
    if ((kept == 0) & (totals > 0)).any():
        raise InputError(
            "A stack learns from folds that hold several classes, and a class is in none. "
            f"Make them larger, as with {spelled('fold', 3)}, or use blend_models."
        )
    return np.asarray(evened * ratio(totals, kept)[y])


def as_counts(weights: Array) -> Array:
    """Libraries read weights as counts of rows, so those that average under 1 are scaled up to 1.

    Shares that sum to 1 would otherwise leave nothing to learn.
    """
    usual = weights[weights > 0].mean()
    return weights if usual > 1 - 1e-9 else np.asarray(weights / usual)


def as_repeats(weights: Array) -> Array:
    """For a model that takes no weights: each row's position, about as often as it weighs."""
    reached = np.cumsum(weights / np.median(weights[weights > 0]).clip(max=1)).round()
    return np.repeat(np.arange(len(weights)), np.diff(reached, prepend=0).astype(int))
