"""The metrics that an experiment knows: the built-in ones, and those that the user adds."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from automl.errors import Failure, InputError, attempt, unknown
from automl.metrics import counts, scores
from automl.metrics.counts import Array, Counts
from automl.metrics.outcome import Outcome, ScoreKind

UNBOUNDED = (-math.inf, math.inf)
_OTHER_COLUMNS = ("Model", "TT (Sec)", "Tied", "Status", "Note", "Threshold", "id")


@dataclass(frozen=True, eq=False)
class Metric:
    """`reads` is the least that a model must give: labels, any scores, or probabilities."""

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

    @property
    def sign(self) -> int:
        """Multiply by this, and more is always better."""
        return 1 if self.greater_is_better else -1

    @property
    def has_units(self) -> bool:
        """Whether a gap of 0.01 means nothing by itself, as for a cost or the user's own metric."""
        return self.bounds == UNBOUNDED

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
        cause = f"it returned {value}" if self.custom else "the rows scored lack a class"
        return math.nan, f"{self.name} is undefined: {cause}"


def _counted(id: str, name: str, function: Callable[[Counts], Array], **rest: Any) -> Metric:
    return Metric(id, name, "label", lambda o: function(o.counts), of_counts=function, **rest)


BUILT_IN = (
    _counted("acc", "Accuracy", counts.accuracy),
    Metric("auc", "AUC", "decision", scores.auc, aliases=("roc_auc",)),
    _counted("recall", "Recall", counts.recall, aliases=("sensitivity",)),
    _counted("precision", "Prec.", counts.precision),
    _counted("f1", "F1", counts.f1),
    _counted("kappa", "Kappa", counts.kappa, bounds=(-1, 1)),
    _counted("mcc", "MCC", counts.mcc, bounds=(-1, 1)),
    _counted("macro_f1", "Macro F1", counts.macro_f1, shown=False, aliases=("Mean F1", "f1_macro")),
    _counted("balanced_accuracy", "Balanced Accuracy", counts.balanced_accuracy, shown=False),
    _counted("specificity", "Specificity", counts.specificity, shown=False),
    Metric(
        "pr_auc", "PR AUC", "decision", scores.pr_auc, shown=False, aliases=("average_precision",)
    ),
    Metric(
        "log_loss",
        "Log Loss",
        "probability",
        scores.log_loss,
        False,
        shown=False,
        bounds=(0, math.inf),
    ),
    Metric("brier", "Brier", "probability", scores.brier, False, shown=False, bounds=(0, 2)),
)


def _folded(name: str) -> str:
    return re.sub(r"[\s._-]", "", name).casefold()


def _spellings(metric: Metric) -> set[str]:
    return {_folded(name) for name in (metric.id, metric.name, *metric.aliases)}


class Metrics:
    """One experiment's metrics, found by id or name in any letter case."""

    def __init__(self) -> None:
        self._metrics = list(BUILT_IN)

    def __iter__(self) -> Iterator[Metric]:
        return iter(self._metrics)

    def __contains__(self, name: str) -> bool:
        return any(_folded(name) in _spellings(metric) for metric in self)

    def __getitem__(self, name: str) -> Metric:
        for metric in sorted(self, key=lambda metric: not metric.custom):
            if _folded(str(name)) in _spellings(metric):
                return metric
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
