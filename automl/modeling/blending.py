"""Choose the weights of a blend from its members' out-of-fold predictions."""

from collections.abc import Callable

import numpy as np

from automl.arrays import Array
from automl.modeling.combiners import Blend, Combiner

BLENDS = ("blend", "hedged blend")
_GREEDY_STEPS = 30
_HEDGE_MEMBERS, _HEDGE_ROWS, _LEAST_WEIGHT = 8, 100, 0.01

Loss = Callable[[Array], Array]


def fit_blend(rule: Combiner, terms: Array, loss: Loss, weights: Array | None) -> Blend:
    """`terms` has a value for each member and row, and `loss` takes their blend to each row's loss.

    One smooth loss is used whatever the aim: it sees every row, where accuracy would chase a few.
    """
    rows = terms.shape[1]
    mass = np.ones(rows) if weights is None else weights / weights.mean()
    chosen = _greedy(terms, loss, mass) if rule.weights is None else np.array(rule.weights, float)
    if rule.method != "blend":
        # On few rows, one of many members is best by luck, and greed gives it all the weight. So
        # the weights are drawn towards the best few members, as if by a hundred more rows.
        chosen = rows * chosen / chosen.sum()
        best = np.argsort(loss(terms) @ mass)[:_HEDGE_MEMBERS]
        chosen[best] += _HEDGE_ROWS / len(best)
        chosen[chosen < _LEAST_WEIGHT * chosen.sum()] = 0  # Not worth a fit.
    return Blend(chosen / chosen.sum())


def _greedy(terms: Array, loss: Loss, mass: Array) -> Array:
    """Add, again and again, the member that lowers the loss most (Caruana's selection)."""
    picks, total = np.zeros(len(terms)), np.zeros(terms.shape[1])
    best, least = picks, np.inf
    for step in range(1, _GREEDY_STEPS + 1):
        losses = loss((total + terms) / step) @ mass
        pick = int(losses.argmin())
        picks = picks + (np.arange(len(terms)) == pick)
        total += terms[pick]
        if losses[pick] < least:
            best, least = picks, losses[pick]
    return best
