"""A target that is a number: how it is read, described and checked."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from automl.data.checks import Finding, leak
from automl.data.columns import infer_schema
from automl.data.dependence import Outcomes
from automl.data.schema import Column, Schema
from automl.data.target import Target, Values
from automl.data.task import Task
from automl.errors import InputError, counted
from automl.reading.table import Table
from automl.results.verdict import shown
from automl.settings import Setup
from automl.wording import spelled

_SUSPECT, _LEAST_ROWS, _MOST_ROWS = 0.99, 12, 5_000
_LONG_TAIL = 2


@dataclass(frozen=True)
class Quantity(Target):
    """`column` says how its cells are spelled, as in $1,200."""

    TASK = "regression"

    column: Column = field(kw_only=True, compare=False)

    def encode(self, values: pd.Series) -> Values:
        return np.asarray(self.column.convert(values), dtype=float)

    def is_known(self, y: Values) -> NDArray[np.bool_]:
        return np.asarray(~np.isnan(y))

    def decode(self, y: Values) -> NDArray[Any]:
        return y

    def strata(self, y: Values) -> None:
        return None

    def outcomes(self, y: Values) -> Outcomes:
        """Ranks, so that a few extreme rows decide nothing."""
        ranks = pd.Series(y).rank(pct=True).to_numpy()
        return np.asarray(ranks - ranks.mean())[:, None]

    def for_refit(self, values: pd.Series) -> tuple[Target, Values]:
        return self, self.encode(values)

    def to_json(self) -> dict[str, Any]:
        return Schema((self.column,)).to_json()[0]


def target_from_json(data: Mapping[str, Any]) -> Target:
    return Quantity(data["name"], column=Schema.from_json([data]).columns[0])


def suits(values: pd.Series) -> bool:
    """It is offered only the numbers that are too many to be classes."""
    return True


def read_target(table: Table, name: str, settings: Setup) -> tuple[Target, Values, list[str]]:
    rows = np.arange(len(table.frame))
    try:
        schema = infer_schema(
            table, [name], rows, numeric=[name], keep=[name], decimal=settings.decimal
        )
        target = Quantity(name, column=schema.columns[0])
        y = target.encode(table.frame[name])
    except InputError as error:
        raise InputError(
            f"Regression needs a number as its target. {error} If {name!r} holds classes, set up "
            f"with {spelled('task', 'classification')}."
        ) from None
    known = target.is_known(y)
    if len(np.unique(y[known])) < 2:
        raise InputError(
            f"The target {name!r} is {'the same' if known.any() else 'missing'} in every row, so "
            "there is nothing to predict. Choose another column."
        )
    notes = []
    if missing := int((~known).sum()):
        notes.append(f"Left out {counted(missing, 'row')} with a missing or infinite {name!r}.")
    if target.column.capped:
        notes.append(f"{name!r} holds bounds such as >20, which is read as 21.")
    elif table.frame[name].dtype.kind not in "biuf":
        first = int(known.argmax())
        notes.append(
            f"In {name!r}, {str(table.frame[name].iloc[first])!r} is read as {y[first]:.10g}."
        )
    return target, y, notes


def describe_target(task: Task) -> dict[str, str]:
    y = task.y[task.split.train]
    low, high, mean, median = (
        shown(v, like=np.abs(y).mean()) for v in (y.min(), y.max(), y.mean(), np.median(y))
    )
    return {"Values": f"{low} to {high}; mean {mean}, median {median}"}


def findings(task: Task) -> Iterator[Finding]:
    train = task.split.train
    rows = train[:: max(1, len(train) // _MOST_ROWS)]
    ranks = pd.Series(task.y[rows]).rank()
    for name, cells in task.features.take(rows).reset_index(drop=True).items():
        if (share := _explained(cells, ranks)) >= _SUSPECT:
            yield leak(name, f"an R2 of {share:.3f} between their ranks")
    if pd.Series(task.y[train]).skew() > _LONG_TAIL and not task.settings.transform_target:
        yield Finding(
            "long-tailed-target",
            "info",
            task.target.name,
            f"A few values of {task.target.name!r} are far above the rest, and those rows decide "
            f"R2 and RMSE. If the usual row matters more, rank by MAE, and compare with and "
            f"without {spelled('transform_target', True)}.",
        )


def _explained(cells: pd.Series, ranks: pd.Series) -> float:
    """The share of the target's order that one column gives away, beyond what any column would."""
    known = cells.notna()
    if known.sum() < max(_LEAST_ROWS, len(cells) / 2) or cells.nunique() < 2:
        return 0.0
    cells, ranks = cells[known], ranks[known].rank()
    if ranks.nunique() < 2:
        return 0.0
    if cells.dtype.kind in "fM":
        return float(cells.rank().corr(ranks) ** 2)
    within = ranks - ranks.groupby(pd.factorize(cells)[0]).transform("mean")
    spare = len(cells) - cells.nunique()
    return float(1 - (within**2).sum() / spare / ranks.var()) if spare >= _LEAST_ROWS else 0.0
