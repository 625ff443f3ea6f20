"""One model's scores as tables: fold by fold, and before and after a threshold."""

from collections.abc import Sequence

import pandas as pd

from automl.metrics.outcome import usual_threshold
from automl.metrics.registry import Metric
from automl.selection.evaluation import Evaluation
from automl.selection.study import Study


def fold_table(study: Study, evaluation: Evaluation, metrics: Sequence[Metric]) -> pd.DataFrame:
    """A row per fold, then `Mean` and `Std`."""
    scores = study.scorer.fold_scores(evaluation, *metrics)
    names = [metric.name for metric in metrics]
    if study.on_holdout(evaluation):
        return pd.DataFrame(scores, pd.Index(["Holdout"], name="Fold"), names)
    index = pd.Index([*range(len(scores)), "Mean", "Std"], name="Fold")
    return pd.DataFrame([*scores, scores.mean(0), scores.std(0)], index, names)


def fold_notes(study: Study, evaluation: Evaluation, metrics: Sequence[Metric]) -> list[str]:
    reasons = filter(None, (study.scorer.reason(evaluation, metric) for metric in metrics))
    cut = [] if evaluation.threshold is None else [f"Threshold: {evaluation.threshold:.4g}"]
    return [f"{line}." for line in (*cut, *reasons)] + [
        f"Warning: {w}" for w in evaluation.warnings
    ]


def train_and_fold_table(study: Study, trained: Evaluation, evaluation: Evaluation) -> pd.DataFrame:
    metrics = study.metrics.columns()
    parts = {"CV-Train": trained, "CV-Val": evaluation}
    return pd.concat({k: fold_table(study, v, metrics) for k, v in parts.items()}, names=["Split"])


def before_and_after(
    study: Study, before: Evaluation, after: Evaluation, metric: Metric
) -> pd.DataFrame:
    """Mean scores at the old threshold and at the new."""
    metrics = study.metrics.columns(metric)
    means = [study.scorer.means(each, *metrics) for each in (before, after)]
    table = pd.DataFrame(
        means, pd.Index(["Before", "After"], name="Cut"), [m.name for m in metrics]
    )
    usual = usual_threshold(before.recipe.kind)
    table.insert(
        0, "Threshold", [usual if before.threshold is None else before.threshold, after.threshold]
    )
    return table
