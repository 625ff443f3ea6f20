"""One model's scores as tables: fold by fold, and before and after a threshold."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from automl.data.split import fold_numbers
from automl.data.task import Task
from automl.metrics.outcome import Prediction, usual_threshold
from automl.metrics.registry import Metric
from automl.modeling.combiners import Blend
from automl.modeling.prediction import with_predictions
from automl.modeling.recipe import Combined
from automl.results.evaluation import Evaluation
from automl.results.study import Study
from automl.results.verdict import shown


def fold_table(study: Study, evaluation: Evaluation, metrics: Sequence[Metric]) -> pd.DataFrame:
    """A row per fold, then `Mean` and `Std`."""
    scores = study.scorer.fold_scores(evaluation, *metrics)
    names = [metric.name for metric in metrics]
    if evaluation.on_holdout:
        return pd.DataFrame(scores, pd.Index(["Holdout"], name="Fold"), names)
    index = pd.Index([*range(len(scores)), "Mean", "Std"], name="Fold")
    return pd.DataFrame([*scores, scores.mean(0), scores.std(0)], index, names)


def fold_notes(study: Study, evaluation: Evaluation, metrics: Sequence[Metric]) -> list[str]:
    reasons = filter(None, (study.scorer.reason(evaluation, metric) for metric in metrics))
    cut = [] if evaluation.threshold is None else [f"Threshold: {evaluation.threshold:.4g}"]
    warnings = filter(
        None, (study.task.kind.model_warning(study.task, evaluation), *evaluation.warnings)
    )
    return [f"{line}." for line in (*cut, *reasons)] + [f"Warning: {w}" for w in warnings]


def change_note(
    study: Study, parts: Sequence[Evaluation], result: Evaluation, metric: Metric
) -> str:
    """The score of a model beside the best of those that it was made from."""
    best = max(parts, key=lambda part: study.scorer.merit(part, metric))
    before, after = (study.scorer.mean(each, metric) for each in (best, result))
    if math.isnan(after):
        return ""
    against = "" if math.isnan(before) else f", against {shown(before, 4)} for {best.name}"
    return f"{metric.name} is {shown(after, 4)}{against}."


def weights_note(study: Study, evaluation: Evaluation) -> str:
    """Each member's weight, if it is a blend."""
    recipe = evaluation.recipe
    if not isinstance(recipe, Combined) or recipe.combiner.method != "blend":
        return ""
    blend = study.combiner(recipe, evaluation.folds)
    assert isinstance(blend, Blend)
    pairs = zip(recipe.members, blend.weights, strict=True)
    return f"Weights: {', '.join(f'{member.id} {weight:.2f}' for member, weight in pairs)}."


def train_and_fold_table(study: Study, trained: Evaluation, evaluation: Evaluation) -> pd.DataFrame:
    metrics = study.metrics.columns()
    parts = {"CV-Train": trained, "CV-Val": evaluation}
    return pd.concat({k: fold_table(study, v, metrics) for k, v in parts.items()}, names=["Split"])


def before_and_after(
    study: Study, before: Evaluation, after: Evaluation, metric: Metric
) -> pd.DataFrame:
    """Mean scores at the old threshold and at the new."""
    metrics = list(dict.fromkeys([metric, *study.metrics.columns()]))
    means = [study.scorer.means(each, *metrics) for each in (before, after)]
    table = pd.DataFrame(
        means, pd.Index(["Before", "After"], name="Cut"), [m.name for m in metrics]
    )
    usual = usual_threshold(before.recipe.kind)
    table.insert(
        0, "Threshold", [usual if before.threshold is None else before.threshold, after.threshold]
    )
    return table


def out_of_fold(task: Task, evaluation: Evaluation) -> pd.DataFrame:
    """In the order of the training rows, with their index."""
    rows = evaluation.rows
    folds = fold_numbers(evaluation.folds)
    frame = pd.DataFrame({"Fold": folds}, task.table.frame.index[rows])
    frame.insert(1, task.target.name, task.target.decode(task.y[rows]), allow_duplicates=True)
    table = with_predictions(frame, Prediction.join(evaluation.predictions), task.target)
    return table.iloc[np.argsort(pd.Index(task.split.train).get_indexer(rows), kind="stable")]
