"""Test whether rows that belong together have like targets, and find how far that reaches.

`outcomes` is the target as a centred matrix with one row for each row of the table, so nothing
here knows what kind of target it is.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from automl.reading.table import Rows

Outcomes = NDArray[np.float64]

# Below this share of the target's variance, a split that ignores it flatters too little to matter.
_MATTERS = 0.02
_MOST_SHUFFLES = 500
_SHUFFLED_CELLS = 10_000_000
_BLOCK_ROWS = (4, 32)
_LEAST_BLOCKS = 30
_FADED = 0.1


def dependence(outcomes: Outcomes, groups: Rows) -> float:
    """The share of variance that rows have in common with their group; 0 if slight or by chance.

    It is the intraclass correlation, with a row that is alone in its group counted as 0.
    """
    rows = np.flatnonzero(np.bincount(groups)[groups] > 1)
    outcomes = outcomes - outcomes.mean(0)
    total = float(np.square(outcomes).sum())
    if not len(rows) or total < 1e-9:
        return 0.0
    groups = pd.factorize(groups[rows])[0]
    per_other = 1 / (np.bincount(groups)[groups] - 1)

    def shared(chosen: Rows) -> float:
        products = (
            (own * (np.bincount(groups, own)[groups] - own) * per_other).sum()
            for own in outcomes[chosen].T
        )
        return float(sum(products)) / total

    if (found := shared(rows)) < _MATTERS:
        return 0.0
    # A permutation test holds for rare classes and small groups, where a normal curve does not.
    # Many rows need few shuffles, since chance then stays far below what matters.
    shuffles = np.clip(_SHUFFLED_CELLS // (len(rows) * outcomes.shape[1]), 3, _MOST_SHUFFLES)
    random = np.random.RandomState(0)
    order = random.permutation(len(outcomes))
    for _ in range(shuffles):
        start = random.randint(len(order))
        chosen = order.take(start + random.permutation(len(rows)), mode="wrap")
        if shared(chosen) >= found - 1e-12:
            return 0.0
    return found


def one_row_each(groups: Rows) -> Rows:
    """One row at random from each group. Among these, the groups explain nothing."""
    order = np.random.RandomState(0).permutation(len(groups))
    return np.sort(order[np.asarray(~pd.Index(groups[order]).duplicated(), bool)])


def group_means(values: NDArray[np.float64], groups: Rows) -> NDArray[np.float64]:
    """For each row, the mean of its group."""
    return np.asarray(np.bincount(groups, values)[groups] / np.bincount(groups)[groups])


def runs_in_time(outcomes: Outcomes, times: Rows, groups: Rows | None) -> bool:
    """Whether rows near in time have like targets, beyond what their groups explain."""
    if groups is not None:
        within = outcomes - np.column_stack([group_means(own, groups) for own in outcomes.T])
        rows = one_row_each(groups)
        return runs_in_time(outcomes[rows], times[rows], None) or runs_in_time(within, times, None)
    sizes = np.bincount(times)
    earlier = (np.cumsum(sizes) - sizes)[times]
    return any(dependence(outcomes, earlier // size) for size in _BLOCK_ROWS)


def is_sorted_by_target(outcomes: Outcomes) -> bool:
    """Whether each column rises and falls once at most."""
    travelled = np.abs(np.diff(outcomes, axis=0)).sum(0)
    return bool((travelled <= 2 * np.ptp(outcomes, axis=0) + 1e-9).all())


def reach(outcomes: Outcomes) -> int:
    """For rows in time order, the length of a stretch that says little about the next."""
    sums, size = outcomes, 1
    longest = max(1, len(outcomes) // _LEAST_BLOCKS)
    while size < longest and (sums[1:] * sums[:-1]).sum() > _FADED * np.square(sums).sum():
        sums, size = sums[:-1:2] + sums[1::2], 2 * size
    # Twice the length at which the likeness faded leaves little of it across the edges.
    return min(2 * size, longest) if size > 1 else 1


def time_blocks(outcomes: Outcomes, times: Rows, groups: Rows | None) -> Rows:
    """Each row's stretch of time, as long as the dependence reaches. Groups are whole."""
    groups = np.arange(len(times)) if groups is None else groups
    order = np.lexsort((groups, group_means(times.astype(float), groups)))
    blocks = np.empty(groups.max() + 1, dtype=np.intp)
    present, first = np.unique(groups[order], return_index=True)
    blocks[present] = first // reach(outcomes[order])
    return np.unique(blocks[groups], return_inverse=True)[1]
