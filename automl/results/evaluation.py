"""One model's predictions over some folds: a leaderboard row before it is scored."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from automl.data.split import Fold, digest
from automl.data.task import Task
from automl.errors import Failure
from automl.metrics.outcome import Outcome, Prediction
from automl.metrics.threshold import Goal
from automl.modeling.recipe import Recipe
from automl.reading.table import Rows


@dataclass(frozen=True, eq=False)
class Entry:
    """A recipe and its threshold: none, a fixed one, or the goal that one is chosen for."""

    recipe: Recipe
    threshold: float | Goal | None = None


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`predictions` and `seconds` hold one item per fold, or none if the model has no scores.

    `threshold` is the one that the final model uses. With a goal, each fold's labels come from a
    threshold chosen on the other folds. A model that was raced out on a sample keeps the `rival`
    that it lost to, as fitted on that sample.
    """

    entry: Entry
    id: str
    name: str
    folds: tuple[Fold, ...]
    predictions: tuple[Prediction, ...] = ()
    seconds: tuple[float, ...] = ()
    warnings: tuple[str, ...] = ()
    stopped: Failure | None = None
    threshold: float | None = None
    rival: "Evaluation | None" = None

    @property
    def recipe(self) -> Recipe:
        return self.entry.recipe

    @property
    def ok(self) -> bool:
        return self.stopped is None

    @property
    def on_holdout(self) -> bool:
        return self.folds[0].is_holdout

    @property
    def state(self) -> str:
        """The status without its reason."""
        return self.stopped.state if self.stopped else "ok"

    @property
    def status(self) -> str:
        return "ok" if self.ok else str(self.stopped)

    @cached_property
    def key(self) -> str:
        rule = self.entry.threshold
        if isinstance(rule, Goal):
            chosen = (
                rule.metric.name,
                rule.metric.costs,
                rule.min_recall,
                rule.min_precision,
                self.threshold,
            )
            return digest(self.recipe.identity.key, folds_key(self.folds), repr(chosen))
        return digest(self.recipe.identity.key, folds_key(self.folds), repr(rule))

    @property
    def rows(self) -> Rows:
        """The rows scored, fold after fold."""
        return scored_rows(self.folds)

    def on_rows_of(self, folds: tuple[Fold, ...]) -> "Evaluation | None":
        """Its predictions for the rows that other folds score, if it has one for each."""
        if all(fold in self.folds for fold in folds):
            own = [self.predictions[self.folds.index(fold)] for fold in folds]
            return replace(self, folds=folds, predictions=tuple(own))
        rows, joined = self.rows, Prediction.join(self.predictions)
        place = np.full(max(rows.max(), scored_rows(folds).max()) + 1, -1)
        place[rows] = np.arange(len(rows))
        if (place[scored_rows(folds)] < 0).any():
            return None
        taken = (joined.take(place[fold.valid]) for fold in folds)
        return replace(self, folds=folds, predictions=tuple(taken))

    def failed(self, failure: Failure) -> "Evaluation":
        return replace(self, predictions=(), seconds=(), stopped=failure)


def unique_id(wanted: str, taken: Iterable[Evaluation]) -> str:
    ids = {row.id for row in taken}
    names = (wanted if number == 1 else f"{wanted}_{number}" for number in itertools.count(1))
    return next(name for name in names if name not in ids)


def folds_key(folds: Sequence[Fold]) -> str:
    return digest(*(fold.key for fold in folds))


def scored_rows(folds: Sequence[Fold]) -> Rows:
    return np.concatenate([fold.valid for fold in folds])


def outcome_of(task: Task, rows: Rows, prediction: Prediction) -> Outcome:
    return Outcome(
        task.y[rows], prediction, task.target, task.settings.average, task.weights_of(rows)
    )
