"""One model's predictions over some folds: a leaderboard row before it is scored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from threadpoolctl import ThreadpoolController

from automl.data.split import Fold, digest, fold_numbers
from automl.data.task import Task
from automl.errors import Failure, InputError
from automl.metrics.counts import Array
from automl.metrics.outcome import Outcome, Prediction
from automl.metrics.threshold import Goal, search
from automl.modeling.combiners import FittedCombiner
from automl.modeling.recipe import Combined, Recipe
from automl.reading.table import Rows

# An iterative fit comes only this near to the class share.
_SHARE_TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False)
class Entry:
    """A recipe and its threshold: none, a fixed one, or the goal that one is chosen for."""

    recipe: Recipe
    threshold: float | Goal | None = None


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`predictions` and `seconds` hold one item per fold, or none if the model has no scores.

    `threshold` is the one that the final model uses. With a goal, each fold's labels come from a
    threshold chosen on the other folds.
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

    @property
    def recipe(self) -> Recipe:
        return self.entry.recipe

    @property
    def ok(self) -> bool:
        return self.stopped is None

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

    def failed(self, failure: Failure) -> "Evaluation":
        return replace(self, predictions=(), seconds=(), stopped=failure)


def folds_key(folds: Sequence[Fold]) -> str:
    return digest(*(fold.key for fold in folds))


def scored_rows(folds: Sequence[Fold]) -> Rows:
    return np.concatenate([fold.valid for fold in folds])


def outcome_of(task: Task, rows: Rows, prediction: Prediction) -> Outcome:
    return Outcome(
        task.y[rows], prediction, task.target, task.settings.average, task.weights_of(rows)
    )


def _cross_fitted(
    folds: Sequence[Fold], learn_and_apply: Callable[[Rows, int], Prediction]
) -> tuple[Prediction, ...]:
    """Call with, for each fold, the out-of-fold positions that hold none of its rows."""
    if len(folds) < 2:
        raise InputError(
            "What is learned from one fold is scored on another, so it needs two folds or more."
        )
    rows = scored_rows(folds)
    return tuple(
        learn_and_apply(np.flatnonzero(~np.isin(rows, fold.valid)), index)
        for index, fold in enumerate(folds)
    )


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def fit_combiner(
    task: Task,
    recipe: Combined,
    folds: Sequence[Fold],
    members: Sequence[Prediction],
    among: Rows | None = None,
) -> FittedCombiner:
    """Learn from the members' joined predictions, or from those at the positions `among`."""
    rows, numbers = scored_rows(folds), fold_numbers(folds)
    if among is not None:
        rows, numbers, members = rows[among], numbers[among], [m.take(among) for m in members]
    # As in the workers: the result is then the same on any machine, and small fits are quicker.
    with _thread_pools().limit(limits=1):
        return recipe.combiner.fit(members, task.y[rows], task.weights_of(rows), numbers)


def combined_predictions(
    task: Task, recipe: Combined, folds: Sequence[Fold], members: Sequence[Sequence[Prediction]]
) -> tuple[Prediction, ...]:
    """Each fold is combined by what the other folds taught."""
    joined = [Prediction.join(list(member)) for member in members]

    def combine(others: Rows, index: int) -> Prediction:
        combiner = fit_combiner(task, recipe, folds, joined, others)
        return combiner.combine([member[index] for member in members])

    return _cross_fitted(folds, combine)


def class_shares(task: Task, fold: Fold) -> Array:
    sizes = np.bincount(task.y[fold.train], task.weights_of(fold.train), len(task.target.classes))
    return np.asarray(sizes / sizes.sum())


def ignores_columns(task: Task, evaluation: Evaluation) -> bool:
    """Whether, like the dummy, it gives every row the class shares, plain or balanced."""
    return all(
        prediction.kind == "probability"
        and (prediction.scores == prediction.scores[0]).all()
        and any(
            np.allclose(prediction.scores[0], shares, atol=_SHARE_TOLERANCE)
            for shares in (class_shares(task, fold), 0.5)
        )
        for fold, prediction in zip(evaluation.folds, evaluation.predictions, strict=True)
    )


def with_threshold(task: Task, evaluation: Evaluation) -> Evaluation:
    rule, positive, plain = evaluation.entry.threshold, task.target.positive, evaluation.predictions
    if not isinstance(rule, Goal):
        return replace(
            evaluation, predictions=tuple(p.at(rule, positive) for p in plain), threshold=rule
        )
    rows, joined = evaluation.rows, Prediction.join(plain)
    # The shares differ a little by fold, and a cut between them would call whole folds positive.
    if blind := ignores_columns(task, evaluation):
        joined = replace(joined, scores=np.full_like(joined.scores, 0.5))

    def best(among: Rows, *, nearest: bool) -> float:
        found = search(outcome_of(task, rows[among], joined.take(among)), rule, nearest=nearest)
        return float(found.threshold > 0.5) if blind else found.threshold

    def cut(others: Rows, index: int) -> Prediction:
        return plain[index].at(best(others, nearest=True), positive)

    threshold = best(np.arange(len(rows)), nearest=False)
    return replace(
        evaluation, predictions=_cross_fitted(evaluation.folds, cut), threshold=threshold
    )
