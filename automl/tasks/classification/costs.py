"""What a classifier's answers cost: the metric, and the policies that need no model."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from automl.arrays import Array, ratio
from automl.data.target import Target
from automl.data.task import Task
from automl.errors import InputError, listed
from automl.metrics.counts import Counts
from automl.metrics.outcome import Outcome, Prediction
from automl.metrics.registry import COST, UNBOUNDED, Metric
from automl.reading.table import Rows
from automl.settings.options import is_number
from automl.wording import spelled

# Whether the row is positive, and whether it is called so.
_CELLS = {"tp": (1, 1), "fp": (0, 1), "fn": (1, 0), "tn": (0, 0)}


def cost_metric(costs: Any, target: Target | None = None) -> Metric:
    """The mean cost per row. Without a target, `costs` must name the cells of two classes."""
    costs = costs.to_dict("index") if isinstance(costs, pd.DataFrame) else costs
    nested = isinstance(costs, Mapping) and any(isinstance(v, Mapping) for v in costs.values())
    if target is None or (target.positive is not None and not nested):
        return _of_cells(costs)
    matrix = _matrix(costs, target)
    if target.positive is not None:
        order = (1 - target.positive, target.positive)
        return _of_cells({cell: matrix[order[a], order[b]] for cell, (a, b) in _CELLS.items()})
    return _metric(
        lambda o: ratio(matrix[o.y, o.prediction.answers] @ o.mass, o.mass.sum(0), np.nan)
    )


def constant_costs(task: Task, rows: Rows, metric: Metric) -> Array:
    """For each class, the cost per row of giving it to all these rows."""
    classes = np.arange(task.target.width)
    sizes = np.bincount(task.y[rows], task.weights_of(rows), len(classes)).astype(float)

    def cost(label: int) -> float:
        said = Prediction(np.full_like(classes, label), np.empty((len(classes), 0)), "label")
        return metric.score(Outcome(classes, said, task.target, weights=sizes))[0]

    return np.array([cost(label) for label in range(len(classes))])


def _metric(compute: Any, **rest: Any) -> Metric:
    return Metric(COST, "Cost", "label", compute, False, bounds=UNBOUNDED, has_units=True, **rest)


def _of_cells(costs: Any) -> Metric:
    given = {str(k).lower(): v for k, v in costs.items()} if isinstance(costs, Mapping) else {}
    if not {"fp", "fn"} <= set(given) <= set(_CELLS) or not all(map(is_number, given.values())):
        raise InputError(
            f"{spelled('costs')} must give a number for 'fp' and 'fn' (and may for 'tp' and 'tn'), "
            f"as in {spelled('costs', {'fp': 1, 'fn': 5})}; got {costs!r}."
        )

    def cost(c: Counts) -> Array:
        assert c.positive is not None
        tp, tn = c.hits[..., c.positive], c.hits[..., 1 - c.positive]
        fp, fn = c.predicted[..., c.positive] - tp, c.actual[..., c.positive] - tp
        sizes = {"tp": tp, "fp": fp, "fn": fn, "tn": tn}
        return ratio(sum(given[cell] * sizes[cell] for cell in given), c.total, np.nan)

    return _metric(lambda o: cost(o.counts), of_counts=cost, costs=given)


def _matrix(costs: Any, target: Target) -> Array:
    """By actual, then predicted class. A right answer is free unless it is given a cost."""
    rows: list[Any] = list(costs.values()) if isinstance(costs, Mapping) else [None]
    if not all(isinstance(row, Mapping) and all(map(is_number, row.values())) for row in rows):
        first, second = target.classes[:2]
        raise InputError(
            f"For the classes {listed(target.classes, 10)}, {spelled('costs')} must give a number "
            f"by actual and then predicted class, as in {{{first!r}: {{{second!r}: 5, ...}}, ...}}."
        )

    def positions(labels: Mapping[Any, Any]) -> Array:
        try:
            found = target.encode(pd.Series(list(labels), dtype=object))
        except InputError:
            found = np.array([-1])
        if (found < 0).any():
            raise InputError(
                f"{spelled('costs')} names {listed(labels, 10)}, but the classes are "
                f"{listed(target.classes, 10)}."
            )
        return found

    matrix = np.where(np.eye(target.width), 0, np.nan)
    for actual, row in zip(positions(costs), rows, strict=True):
        matrix[actual, positions(row)] = list(row.values())
    if len(missing := np.argwhere(np.isnan(matrix))):
        truth, called = (target.classes[position] for position in missing[0])
        raise InputError(
            f"{spelled('costs')} lacks the cost of predicting {called!r} for a row that is "
            f"{truth!r}. Give every kind of mistake a cost, if only 0."
        )
    return matrix
