"""What a classifier's answers cost, as a metric."""

from collections.abc import Mapping

import numpy as np

from automl.errors import InputError
from automl.metrics import counts
from automl.metrics.counts import Array, Counts
from automl.metrics.registry import UNBOUNDED, Metric
from automl.settings.options import is_number


def cost_metric(costs: Mapping[str, float]) -> Metric:
    """The mean cost per row, from the cost of a false positive and of a false negative."""
    given = {str(k).lower(): v for k, v in costs.items()} if isinstance(costs, Mapping) else {}
    cells = {"tp", "fp", "fn", "tn"}
    if not {"fp", "fn"} <= set(given) <= cells or not all(map(is_number, given.values())):
        raise InputError(
            "costs must give a number for 'fp' and 'fn' (and may for 'tp' and 'tn'), "
            f"as in {{'fp': 1, 'fn': 5}}; got {costs!r}."
        )

    def cost(c: Counts) -> Array:
        assert c.positive is not None
        tp, tn = c.hits[..., c.positive], c.hits[..., 1 - c.positive]
        fp, fn = c.predicted[..., c.positive] - tp, c.actual[..., c.positive] - tp
        sizes = {"tp": tp, "fp": fp, "fn": fn, "tn": tn}
        return counts.ratio(sum(given[cell] * sizes[cell] for cell in given), c.total, np.nan)

    return Metric(
        "cost",
        "Cost",
        "label",
        lambda o: cost(o.counts),
        False,
        cost,
        bounds=UNBOUNDED,
        has_units=True,
        costs=given,
    )
