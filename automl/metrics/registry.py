"""The metrics that an experiment knows: the built-in ones, and those that the user adds."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from automl.arrays import Array
from automl.data.target import Target
from automl.errors import Failure, InputError, attempt, unknown
from automl.metrics.counts import Counts
from automl.metrics.outcome import Outcome, ScoreKind
from automl.task_kind import TaskKind, kind_named
from automl.wording import spelled

UNBOUNDED = (-math.inf, math.inf)
COST = "cost"
_OTHER_COLUMNS = ("Model", "TT (Sec)", "Behind", "Tied", "Status", "Note", "Threshold", "id")


@dataclass(frozen=True, eq=False)
class Metric:
    """`reads` is the least that a model must give: labels, scores, probabilities or numbers."""

    id: str
    name: str
    reads: ScoreKind
    compute: Callable[[Outcome], Any]
    greater_is_better: bool = True
    of_counts: Callable[[Counts], Array] | None = None
    shown: bool = True
    custom: bool = False
    aliases: tuple[str, ...] = ()
    bounds: tuple[float, float] = (0, 1)
    costs: dict[str, float] | None = None
    """For the cost of two classes, that of each cell of the confusion matrix."""
    has_units: bool = False
    """Whether a gap of 0.01 means nothing by itself, so that margins are shares of the score."""
    needs_large_folds: bool = False
    """Whether it runs low on a few rows, as R2 does, whose variance is the fold's own."""
    undefined_when: str = "the rows scored lack a class"

    @property
    def sign(self) -> int:
        """Multiply by this, and more is always better."""
        return 1 if self.greater_is_better else -1

    @property
    def is_cost(self) -> bool:
        return self.id == COST and not self.custom

    def lacks(self, kind: ScoreKind) -> str | None:
        """Why a model that gives this kind of score cannot be measured, if it cannot."""
        if self.reads == "probability" and kind != "probability":
            return f"{self.name} needs probabilities, which calibrate_model can add"
        if self.reads == "decision" and kind == "label":
            return f"{self.name} needs scores, and the model gives only labels"
        return None

    def score(self, outcome: Outcome) -> tuple[float, str | None]:
        """The score and None, or NaN and the reason."""
        if reason := self.lacks(outcome.prediction.kind):
            return math.nan, reason
        value, _ = attempt(lambda: float(self.compute(outcome)))
        if isinstance(value, Failure):
            return math.nan, f"{self.name} failed: {value.reason}"
        if math.isfinite(value):
            return value, None
        cause = f"it returned {value}" if self.custom else self.undefined_when
        return math.nan, f"{self.name} is undefined: {cause}"


def _folded(name: str) -> str:
    return re.sub(r"[\s._-]", "", name).casefold()


def _spellings(metric: Metric) -> set[str]:
    return {_folded(name) for name in (metric.id, metric.name, *metric.aliases)}


class Metrics:
    """One experiment's metrics, found by id or name in any letter case."""

    def __init__(self, kind: TaskKind | None = None, *further: Metric) -> None:
        self._metrics = [*(kind or kind_named()).METRICS, *further]

    @classmethod
    def of(cls, target: Target, costs: Any = None) -> "Metrics":
        """The built-in metrics for this target, and Cost if there are costs."""
        return cls(target.kind, *([] if costs is None else [target.cost_metric(costs)]))

    def __iter__(self) -> Iterator[Metric]:
        return iter(self._metrics)

    def __contains__(self, name: str) -> bool:
        return any(_folded(name) in _spellings(metric) for metric in self)

    def __getitem__(self, name: str) -> Metric:
        for metric in sorted(self, key=lambda metric: not metric.custom):
            if _folded(str(name)) in _spellings(metric):
                return metric
        if _folded(str(name)) == COST:
            raise InputError(
                "The metric Cost needs classes, and the cost of each kind of mistake, as in "
                f"{spelled('costs', {'fp': 1, 'fn': 5})}."
            )
        raise unknown("metric", name, [metric.name for metric in self])

    def columns(self, *further: Metric) -> list[Metric]:
        """The metrics of every table, then those asked for."""
        return list(dict.fromkeys([*(metric for metric in self if metric.shown), *further]))

    def add(self, metric: Metric) -> None:
        """Add a metric. It replaces an added namesake, and is found before a built-in one."""
        namesakes = [other for other in self if _spellings(other) & _spellings(metric)]
        taken = [other.name for other in namesakes if other.shown and not other.custom]
        taken += [name for name in _OTHER_COLUMNS if _folded(name) in _spellings(metric)]
        if taken:
            raise InputError(
                f"{taken[0]!r} is already a leaderboard column. Choose another id and name."
            )
        replaced = [other for other in namesakes if other.custom or other.name == metric.name]
        self._metrics = [other for other in self if other not in replaced] + [metric]

    def remove(self, name: str) -> None:
        self._metrics.remove(self[name])
