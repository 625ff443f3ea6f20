"""What a regressor is measured against, and when its predictions have run wild."""

import numpy as np

from automl.arrays import Array
from automl.data.split import fold_numbers
from automl.data.task import Task
from automl.metrics.outcome import Prediction
from automl.metrics.registry import Metric
from automl.modeling.intervals import Intervals
from automl.modeling.recipe import BASELINE, Single
from automl.results.aim import Aim
from automl.results.evaluation import Entry, Evaluation
from automl.results.scoring import Scorer

# As a multiple of the error of always guessing the mean.
_WILD_ERROR = 2


def baseline(task: Task, like: Evaluation, metric: Metric) -> Evaluation:
    means = (np.average(task.y[f.train], weights=task.weights_of(f.train)) for f in like.folds)
    predictions = tuple(
        Prediction.of(np.full((len(fold.valid), 1), mean), "value")
        for fold, mean in zip(like.folds, means, strict=True)
    )
    entry = Entry(Single(BASELINE, "Dummy", None, "codes", predicts_numbers=True))
    return Evaluation(entry, BASELINE, "Dummy", like.folds, predictions)


def _counted(task: Task, row: Evaluation) -> Array | slice:
    """Leaves out the rows of no weight."""
    weights = task.weights_of(row.rows)
    return slice(None) if weights is None or not weights.any() else weights > 0


def _counted_rows(task: Task, row: Evaluation) -> tuple[Array, Array]:
    """The predictions and the truth."""
    counted = _counted(task, row)
    return Prediction.join(row.predictions).answers[counted], task.y[row.rows][counted]


def row_note(task: Task, row: Evaluation) -> str | None:
    if not row.predictions:
        return None
    predicted, y = _counted_rows(task, row)
    beyond = np.maximum(y.min() - predicted, predicted - y.max()).max()
    wild = np.abs(predicted - y).mean() > _WILD_ERROR * np.abs(y - y.mean()).mean()
    if beyond > np.ptp(y) or (wild and beyond > y.std()):
        return (
            "unstable: some predictions lie far outside the target's range, as nearly collinear "
            "columns or extreme rows can cause"
        )
    return None


def model_warning(task: Task, row: Evaluation) -> str | None:
    return row_note(task, row)


def intervals(task: Task, evaluation: Evaluation) -> Intervals | None:
    if evaluation.on_holdout:  # Nothing is learned from the holdout.
        return None
    rows = _counted_rows(task, evaluation)
    pooled = Intervals.of(*rows)
    if task.splitter.times is None:
        return pooled
    return pooled.for_hardest(*rows, fold_numbers(evaluation.folds)[_counted(task, evaluation)])


def with_threshold(task: Task, evaluation: Evaluation) -> Evaluation:
    return evaluation


def second_aim(task: Task) -> None:
    """R2 is already measured against the dummy."""


def tuning_aim(task: Task, metric: Metric) -> Aim:
    return Aim(metric)


def advice(scorer: Scorer, leader: Evaluation, metric: Metric, option: str) -> list[str]:
    return []
