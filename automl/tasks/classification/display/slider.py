"""Counts and scores at a range of thresholds. The page only looks them up."""

import math

import numpy as np

from automl.arrays import Array, ratio
from automl.data.target import Target
from automl.display.pages.blocks import Matrix, Section, Slider, Stop, Text
from automl.inspection.scored_model import Subject
from automl.metrics.counts import Counts
from automl.metrics.registry import Metric
from automl.metrics.threshold import Goal
from automl.results.study import Study
from automl.results.verdict import shown
from automl.tasks.classification.costs import constant_costs
from automl.tasks.classification.display.classes import as_shown, confusion_table
from automl.tasks.classification.display.words import amount
from automl.tasks.classification.sweep import sweep


def _metrics(study: Study) -> list[Metric]:
    """Cost comes first, if there is one."""
    usable = [m for m in study.metrics if m.of_counts and (m.shown or m.id == "macro_f1")]
    return sorted(usable, key=lambda metric: not metric.is_cost)


def matrix(target: Target, cells: Array) -> Matrix:
    classes, cells, names = as_shown(target, cells)
    shares = ratio(cells, cells.sum(1, keepdims=True)).round(2)
    return Matrix(classes, [list(map(amount, row)) for row in cells], shares.tolist(), names)


def _cuts(subject: Subject, scores: Array) -> Array:
    """Round numbers, so that no row's own score is given away."""
    if subject.model.recipe.kind == "probability":
        return np.append(np.arange(10) / 1000, np.arange(1, 101) / 100)
    low, high = np.quantile(scores[np.isfinite(scores)], [0.005, 0.995])
    step = 10.0 ** math.floor(math.log10((high - low or 1) / 25))
    return np.arange(math.floor(low / step), math.ceil(high / step) + 1) * step


def _stop(subject: Subject, threshold: float, cells: Array) -> Stop:
    positive = subject.target.positive
    counts = Counts(cells.diagonal(), cells.sum(1), cells.sum(0), positive)
    scores = [
        float(metric.of_counts(counts)) for metric in _metrics(subject.study) if metric.of_counts
    ]
    words = [
        "-" if math.isnan(score) else f"{score:z,.{4 if abs(score) < 100 else 1}f}"
        for score in scores
    ]
    return Stop(f"{threshold:z.4g}", matrix(subject.target, cells), words)


def section(subject: Subject) -> Section:
    outcome, own, positive = subject.outcome, subject.threshold, subject.target.positive or 0
    curve = sweep(outcome)
    cuts = _cuts(subject, outcome.prediction.scores[:, positive])
    cuts = cuts[[f"{cut:z.4g}" != f"{own:z.4g}" for cut in cuts]]
    reached = np.searchsorted(-curve["threshold"].to_numpy()[1:], -cuts, "right")
    cells = curve[["TN", "FP", "FN", "TP"]].to_numpy()[reached].reshape(-1, 2, 2)
    cells = cells if positive else cells[:, ::-1, ::-1]
    stops = [_stop(subject, cut, each) for cut, each in zip(cuts, cells, strict=True)]
    place = int(np.searchsorted(cuts, own))
    stops.insert(place, _stop(subject, own, confusion_table(outcome).to_numpy(float)))
    words = (
        f"A row is called {subject.classes[positive]} when its {subject.score_name.lower()} is at "
        f"least the threshold. These counts are on {subject.where}"
    )
    words += (
        ". A threshold chosen on them would spoil the holdout as a test."
        if subject.on_holdout
        else ", so choosing from them leaves any holdout a fair test."
    )
    if not subject.on_holdout and isinstance(subject.evaluation.entry.threshold, Goal):
        words += (
            " The model's own threshold was chosen on them, so it may look better here than on the "
            "leaderboard."
        )
    metrics = _metrics(subject.study)
    for cost in (metric for metric in metrics if metric.is_cost):
        always = constant_costs(subject.study.task, subject.rows, cost)
        words += (
            f" With no model, treating every row costs {shown(always[positive])} per row, and "
            f"treating none costs {shown(always[1 - positive])}."
        )
    advice = "The saved model keeps its own threshold; optimize_threshold makes one with another."
    slider = Slider([metric.name for metric in metrics], stops, place)
    return Section("threshold", "Other thresholds", [Text(words), slider, Text(advice, "aside")])
