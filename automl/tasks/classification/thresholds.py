"""Where to cut the scores of two classes: at a fixed threshold, or at the best one."""

from dataclasses import replace

import numpy as np

from automl.arrays import Array
from automl.data.split import Fold
from automl.data.task import Task
from automl.errors import InputError
from automl.metrics.outcome import Prediction
from automl.metrics.threshold import Goal
from automl.modeling.model import Model
from automl.reading.table import Rows
from automl.results.cross_fitting import teaching_rows
from automl.results.evaluation import Evaluation, outcome_of
from automl.results.final import origin_of
from automl.results.history import SearchResult
from automl.results.study import Study
from automl.tasks.classification.sweep import search

# An iterative fit comes only this near to the class share.
_SHARE_TOLERANCE = 1e-3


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

    threshold = best(np.arange(len(rows)), nearest=False)
    cut = tuple(
        own if among is None else own.at(best(among, nearest=True), positive)
        for own, among in zip(plain, teaching_rows(task, evaluation.folds), strict=True)
    )
    return replace(evaluation, predictions=cut, threshold=threshold)


def at_best_threshold(study: Study, model: Model, before: Evaluation, goal: Goal) -> SearchResult:
    """The same fit and the same scores, cut at the best threshold for a goal."""
    entry, recipe = replace(before.entry, threshold=goal), before.recipe
    if obstacle := study.obstacle(entry):
        raise InputError(f"{recipe.name} cannot take a threshold: {obstacle.reason}.")
    after = with_threshold(study.task, replace(before, entry=entry, id=f"{recipe.id}_threshold"))
    origin = origin_of(study, after, final=model.origin_.split is None)
    tuned = Model.of(replace(model.design, recipe=recipe), model.fitted_, after.threshold, origin)
    return SearchResult((after,), (tuned,), chosen=after, made_from=(before,), metric=goal.metric)
