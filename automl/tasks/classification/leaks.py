"""Find the columns that give the target away."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from automl.reading.table import Rows

_MOST_ROWS = 10_000
_LEAST_CLASS_ROWS = 4
_SUSPECT = 0.95
# An honest measurement can rank several classes almost perfectly, as petal width does irises.
_SUSPECT_MEASUREMENT = 0.99


def find_leaks(features: pd.DataFrame, y: Rows, train: Rows) -> Iterator[tuple[str, float]]:
    """Each column that alone nearly decides the class, with its balanced accuracy."""
    rows = _sample(y, train)
    _, labels, sizes = np.unique(y[rows], return_inverse=True, return_counts=True)
    # The log of the number of ways to deal out the labels: with few, some column fits by luck.
    ways = math.lgamma(len(rows) + 1) - sum(math.lgamma(size + 1) for size in sizes)
    if len(sizes) < 2 or ways < math.log(1_000 * max(features.shape[1], 1)):
        return
    weights = 1 / (sizes[labels] * len(sizes))
    bins = len(sizes) * int(np.clip(len(rows) // (10 * len(sizes)), 1, 16))
    for name, values in features.take(rows).items():
        groups, measured = _groups(values, weights, bins, len(sizes))
        score = _held_out_score(groups, labels, sizes)
        if score >= (_SUSPECT_MEASUREMENT if measured and len(sizes) > 2 else _SUSPECT):
            yield name, score


def _sample(y: Rows, train: Rows) -> Rows:
    """Training rows of the classes that are large enough, with the largest cut down."""
    sizes = np.bincount(y[train])
    most = max(_MOST_ROWS // len(sizes), 20)
    chance = np.where(sizes >= _LEAST_CLASS_ROWS, most / np.maximum(sizes, 1), 0)
    return train[np.random.default_rng(0).random(len(train)) < chance[y[train]]]


def _groups(
    values: pd.Series, weights: NDArray[np.float64], bins: int, classes: int
) -> tuple[Rows, bool]:
    """Each row's level or range of values, with gaps as group 0; and whether they are ranges."""
    if values.dtype.kind not in "fM":
        return pd.factorize(values)[0] + 1, False
    array = values.to_numpy()
    known = ~np.isnan(array)
    levels, ranks = np.unique(array[known], return_inverse=True)
    measured = len(levels) > 2 * classes
    if len(levels) > max(bins, 2 * classes):
        # With the classes weighted equally, a clean cut between two falls on an edge of a range.
        mass = np.bincount(ranks, weights[known])
        ranks = ((np.cumsum(mass) - mass / 2) * bins).astype(np.intp)[ranks]
    groups = np.zeros(len(array), dtype=np.intp)
    groups[known] = ranks + 1
    return groups, measured


def _held_out_score(groups: Rows, labels: Rows, sizes: Rows) -> float:
    """The balanced accuracy of giving each row the class of the other rows in its group."""
    classes = len(sizes)
    cells = (int(groups.max()) + 1) * classes
    shares = np.bincount(groups * classes + labels, minlength=cells).reshape(-1, classes) / sizes
    runner_up = np.partition(shares, -2, axis=1)[:, -2:-1]
    right = shares - 1 / sizes > runner_up + 1e-12
    return float(shares[right].sum() / classes)
