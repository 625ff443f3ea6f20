"""Plots of where to cut the scores: a metric against the threshold, and scores by class."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from automl.arrays import ratio
from automl.display.plots import chart
from automl.display.plots.chart import Chart
from automl.display.text import short
from automl.inspection.scored_model import Subject, caption, model_names
from automl.metrics.registry import Metric, Metrics
from automl.metrics.threshold import Goal
from automl.results.verdict import shown
from automl.tasks.classification.display.curves import require_one_scale, require_scores, thinned
from automl.tasks.classification.sweep import search

_BINS = 20
_CUT: dict[str, Any] = {"color": chart.INK, "linestyle": "--", "linewidth": 1}


def _goal(subject: Subject) -> Goal:
    """The metric asked for, else what the threshold was chosen for, else Cost or Macro F1."""
    if subject.asked_metric is not None:
        return Goal(subject.asked_metric)
    known = subject.study.history.row_of(subject.model)
    rule = known.entry.threshold if known else None
    costs = (metric for metric in subject.study.metrics if metric.is_cost)
    return rule if isinstance(rule, Goal) else Goal(next(costs, Metrics()["Macro F1"]))


def _searched(subject: Subject, goal: Goal) -> pd.DataFrame:
    found = search(subject.outcome, goal, nearest=True)
    curve = found.curve.rename(columns={"threshold": "Threshold"})
    curve["Best"] = curve["Threshold"] == found.threshold
    return thinned(curve, int(curve["Best"].argmax()))


def _best_label(name: str, curve: pd.DataFrame, metric: Metric) -> str:
    best = curve[curve["Best"]].iloc[0]
    return f"{short(name)}: best {shown(best[metric.name])} at {best['Threshold']:.4g}"


def threshold(subjects: Sequence[Subject]) -> Chart:
    first, alone = subjects[0], len(subjects) == 1
    first.study.require_two_classes("The threshold plot")
    require_one_scale(subjects)
    goal, names = _goal(first), model_names(subjects)
    metric, curves = goal.metric, [_searched(subject, goal) for subject in subjects]
    labels = [
        _best_label(metric.name if alone else name, curve, metric)
        for name, curve in zip(names, curves, strict=True)
    ]
    # Beside a cost, or a user's metric, rates from 0 to 1 would be on another scale.
    beside = alone and metric.bounds[1] == 1
    rates = [name for name in ("Recall", "Prec.") if beside and name != metric.name]
    labels += [*rates, f"model's threshold, {first.threshold:.4g}"] if alone else []

    def draw(axes: Axes) -> None:
        handles, step = [], {"drawstyle": "steps-post"}
        for curve, colour in zip(curves, chart.colours(len(curves)), strict=True):
            best, look = np.flatnonzero(curve["Best"]).tolist(), {"color": colour, "zorder": 3}
            line: dict[str, Any] = step | look | {"marker": "o", "markevery": best}
            handles += axes.plot(curve["Threshold"], curve[metric.name], **line)
        called = curves[0].iloc[1:]
        for name, colour in zip(rates, chart.colours(3)[1:], strict=False):
            line = step | {"color": colour, "linewidth": 1}
            handles += axes.plot(called["Threshold"], called[name], **line)
        handles += [axes.axvline(first.threshold, **_CUT)] if alone else []
        axes.set(xlabel="Threshold", ylabel="Score" if rates else short(metric.name))
        axes.grid()
        chart.legend(axes, handles, labels)

    limits = {"recall": goal.min_recall, "precision": goal.min_precision}
    remarks = [f"Least {name}: {least:g}." for name, least in limits.items() if least is not None]
    remarks += ["The left end treats every row, and the right end none."] * metric.is_cost
    remarks.append(
        "A threshold chosen on the holdout spoils it as a test; use the out-of-fold rows."
        if first.on_holdout
        else "The best point flatters a little; optimize_threshold gives a fair score."
    )
    table = pd.concat(curves, keys=names, names=["Model"]).reset_index(0).reset_index(drop=True)
    words = caption(subjects, *remarks)
    return Chart("Scores by threshold", words, table, draw, chart.with_legend(labels))


def _histograms(subject: Subject) -> pd.DataFrame:
    """The positive class's score; with more classes, each row's score for its own class."""
    outcome, positive = subject.outcome, subject.target.positive
    own = outcome.prediction.scores[
        np.arange(len(outcome.y)), outcome.y if positive is None else positive
    ]
    finite = own[np.isfinite(own)]
    span = (0, 1) if outcome.prediction.kind == "probability" else None
    edges = np.histogram_bin_edges(finite, _BINS, span)
    parts = []
    for index in np.unique(outcome.y):
        rows = outcome.y == index
        sizes, _ = np.histogram(own[rows].clip(edges[0]), edges, weights=outcome.mass[rows])
        bins = {"From": edges[:-1], "To": edges[1:], "Rows": sizes}
        shares = {"Share": ratio(sizes, sizes.sum())}
        parts.append(pd.DataFrame({"Class": subject.target.classes[index]} | bins | shares))
    return pd.concat(parts, ignore_index=True)


def distribution(subject: Subject) -> Chart:
    require_scores(subject)
    table, positive = _histograms(subject), subject.target.positive
    names = [short(name) for name in table["Class"].iloc[::_BINS]]
    shares = table["Share"].to_numpy().reshape(-1, _BINS)
    edges = [*table["From"].iloc[:_BINS], table["To"].iloc[-1]]
    labels = [*(f"actual {name}" for name in names), f"threshold, {subject.threshold:.4g}"]

    def overlaid(axes: Axes) -> None:
        fills = [
            axes.stairs(own, edges, fill=True, fc=(colour, 0.25), ec=colour, linewidth=1.3)
            for own, colour in zip(shares, chart.colours(len(shares)), strict=True)
        ]
        of = short(subject.classes[positive or 0])
        axes.set(xlabel=f"{subject.score_name} of {of}", ylabel="Share of the class's rows")
        axes.grid(axis="y")
        chart.legend(axes, [*fills, axes.axvline(subject.threshold, **_CUT)], labels)

    def in_rows(axes: Axes) -> None:
        for row, own in enumerate(0.85 * ratio(shares, shares.max(1, keepdims=True))):
            floor = row + 0.4
            axes.stairs(floor - own, edges, baseline=floor, fill=True, color=chart.BLUE)
        chart.name_rows(axes, names)
        axes.set(xlabel=f"{subject.score_name} of that class", ylabel="Actual class")
        axes.grid(axis="x")

    title = "Scores by actual class"
    if positive is not None:
        return Chart(title, caption([subject]), table, overlaid, chart.with_legend(labels))
    words = caption([subject], "Each histogram is scaled to its own peak.")
    size = max(chart.HEIGHT, chart.rows_height(len(names))), chart.width_for(names)
    return Chart(title, words, table, in_rows, *size)
