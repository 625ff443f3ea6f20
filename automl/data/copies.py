"""Find equal rows, and tell copies from rows that are equal by chance."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from automl.reading.table import Rows

_TIMES_CHANCE = 8
_MOST_COLUMNS_TRIED = 30


def equal_rows(features: pd.DataFrame) -> Rows:
    """A number for each row, the same for rows that are equal."""
    hashes = np.zeros(len(features), dtype=np.uint64)
    for position in range(features.shape[1]):
        hashes += _hashes(features, position)
        # Rows that already differ need no further columns.
        if position in (1, 7, 63) and len(pd.unique(hashes)) == len(hashes):
            return np.arange(len(hashes))
    return np.asarray(pd.factorize(hashes)[0])


def are_copies(features: pd.DataFrame, kinds: Rows) -> bool:
    """Whether far more rows recur than columns with so few values would give by chance."""
    _, first, sizes = np.unique(kinds, return_index=True, return_counts=True)
    if features.shape[1] < 2 or len(first) < 2:
        return False
    distinct, pairs = features.take(first), len(first) * (len(first) - 1) / 2
    total = np.zeros(len(first), dtype=np.uint64)
    chances = []
    for position in range(features.shape[1]):
        hashes = _hashes(distinct, position)
        total += hashes
        chances.append(_equal_pairs(hashes) / pairs)
    expected = pairs * float(np.prod(chances))
    # Related columns agree more often than that. Then many rows also differ in one column only.
    for position, chance in enumerate(chances[:_MOST_COLUMNS_TRIED]):
        near = _equal_pairs(total - _hashes(distinct, position))
        expected = max(expected, near * min(chance / max(1 - chance, 1e-9), 1))
    return bool((sizes > 1).sum() > _TIMES_CHANCE * expected)


def _equal_pairs(hashes: NDArray[np.uint64]) -> float:
    sizes = np.bincount(pd.factorize(hashes)[0])
    return float((sizes * (sizes - 1)).sum() / 2)


def _hashes(features: pd.DataFrame, position: int) -> NDArray[np.uint64]:
    """One column's share of each row's hash. The shares add up, so one can be taken out again."""
    values = features.iloc[:, position]
    cells = values.to_numpy() + 0.0 if values.dtype.kind == "f" else pd.factorize(values)[0]
    return np.asarray(pd.util.hash_array(pd.util.hash_array(cells) + np.uint64(position)))
