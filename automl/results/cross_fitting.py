"""What is learned from out-of-fold predictions is scored only on rows that did not teach it."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from automl.data.split import Fold, fold_numbers
from automl.data.task import Task
from automl.errors import InputError
from automl.metrics.outcome import Prediction
from automl.modeling.combiners import FittedCombiner
from automl.modeling.recipe import Combined
from automl.reading.table import Rows
from automl.results.evaluation import scored_rows


def teaching_rows(task: Task, folds: Sequence[Fold]) -> list[Rows | None]:
    """For each fold, the positions of the out-of-fold predictions that it may learn from.

    In time order those are the earlier ones. None means too few, as for the first fold.
    """
    if len(folds) < 2:
        raise InputError(
            "What is learned from one fold is scored on another, so it needs two folds or more."
        )
    rows = scored_rows(folds)
    if task.splitter.times is None:
        return [np.flatnonzero(~np.isin(rows, fold.valid)) for fold in folds]
    earlier = (np.isin(rows, fold.train) & ~np.isin(rows, fold.valid) for fold in folds)
    return [np.flatnonzero(at) if len(np.unique(task.y[rows[at]])) > 1 else None for at in earlier]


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
        return task.kind.fit_combiner(
            recipe.combiner, members, task.y[rows], task.weights_of(rows), numbers
        )


def combined_predictions(
    task: Task, recipe: Combined, folds: Sequence[Fold], members: Sequence[Sequence[Prediction]]
) -> tuple[Prediction, ...]:
    """Each fold is combined by what the other folds taught."""
    joined = [Prediction.join(list(member)) for member in members]

    def combined(among: Rows | None, own: Sequence[Prediction]) -> Prediction:
        if among is None and recipe.combiner.weights is None:
            return task.kind.plain_average(own, recipe.kind)
        return fit_combiner(task, recipe, folds, joined, among).combine(own)

    return tuple(map(combined, teaching_rows(task, folds), zip(*members, strict=True)))
