"""From a leaderboard row to the fitted model that the user gets."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from automl.data import fingerprints
from automl.data.split import Fold
from automl.data.task import Task
from automl.execution.scheduler import INTERRUPTED
from automl.execution.session import Session
from automl.modeling.combiners import Blend, Mixture
from automl.modeling.fitting import Fitted, FittedCombined
from automl.modeling.model import Design, Model, Origin
from automl.modeling.profile import Profile, independent_rows, profile_answers, profile_columns
from automl.modeling.recipe import Combined, Recipe, Single
from automl.reading.table import Rows
from automl.results.evaluation import Evaluation
from automl.results.study import Study


def fit_ahead(study: Study, evaluations: Sequence[Evaluation], session: Session) -> None:
    """Fit several models side by side, so that `fit_model` finds them ready."""
    singles = [each.recipe for each in evaluations if isinstance(each.recipe, Single)]
    _run(study, singles, study.task.split.train, session)


def fit_model(
    study: Study, evaluation: Evaluation, session: Session, *, final: bool = False
) -> Model:
    """Fit on the training rows, or with `final` on every row."""
    task, recipe = study.task, evaluation.recipe
    rows = task.split.train
    if final:  # With both groups and time order, some rows are on neither side of the split.
        both = np.append(rows, task.split.valid)
        rows = np.append(both, np.setdiff1d(np.arange(len(task.y)), both))
    folds = task.folds if evaluation.on_holdout else evaluation.folds
    fitted = _fitted(study, recipe, rows, folds, session)
    origin = origin_of(study, evaluation, final=final)
    design = Design.of(recipe, task, study.options)
    return Model.of(design, fitted, evaluation.threshold, origin)


def origin_of(study: Study, evaluation: Evaluation, *, final: bool = False) -> Origin:
    task, shown = study.task, study.shown_metrics()
    means = zip(shown, study.scorer.means(evaluation, *shown), strict=True)
    scores = {metric.name: float(mean) for metric, mean in means if not np.isnan(mean)}
    return Origin(
        None if final else task.split_key,
        evaluation.key,
        scores,
        task.kind.intervals(task, evaluation),
        fingerprints.of_training_columns(task),
        task.settings.costs,
        _profile(task, evaluation, np.arange(len(task.y)) if final else task.split.train),
    )


def _profile(task: Task, evaluation: Evaluation, rows: Rows) -> Profile:
    profile = profile_columns(task.schema, task.features, rows, task.units, task.split.train)
    if evaluation.on_holdout:  # Nothing is learned from the holdout.
        return profile
    positive, threshold = task.target.positive, evaluation.threshold
    labels, scores = profile_answers(
        [prediction.at(threshold, positive) for prediction in evaluation.predictions],
        positive,
        independent_rows(task.units[evaluation.rows]),
    )
    return replace(profile, labels=labels, scores=scores, threshold=threshold)


def _run(study: Study, recipes: Sequence[Recipe], rows: Rows, session: Session) -> None:
    study.runner.run(
        session.within(session.budget.for_last_fits()), recipes, [Fold(rows, rows[:0])]
    )


def _fitted(
    study: Study, recipe: Recipe, rows: Rows, folds: tuple[Fold, ...], session: Session
) -> Fitted:
    if isinstance(recipe, Combined):
        combiner, members = study.combiner(recipe, folds), list(recipe.members)
        if isinstance(combiner, Blend | Mixture):  # Members without weight need no fit.
            used, combiner = combiner.without_idle()
            members = [members[position] for position in used]
        _run(study, [member for member in members if isinstance(member, Single)], rows, session)
        return FittedCombined([_fitted(study, m, rows, folds, session) for m in members], combiner)
    _run(study, [recipe], rows, session)
    fitted = study.runner.fitted(recipe, rows)
    if fitted is None:
        failure = session.scheduler.failure(recipe) or INTERRUPTED
        raise failure.as_error(f"{recipe.name} could not be fitted on all rows:")
    return fitted
