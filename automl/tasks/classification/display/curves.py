"""Curves that rank rows by score: ROC, precision and recall, gain, lift, KS and calibration."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from automl.arrays import ratio
from automl.display.plots import chart
from automl.display.plots.chart import Chart
from automl.display.text import short
from automl.errors import InputError, listed
from automl.inspection.scored_model import (
    Subject,
    caption,
    model_names,
)
from automl.metrics.counts import class_mean, tally
from automl.metrics.outcome import Outcome
from automl.tasks.classification import score_metrics as scores
from automl.tasks.classification.display.terms import grade
from automl.tasks.classification.sweep import sweep

FPR, TPR, CALLED = "False positive rate", "True positive rate", "Share of rows, best scores first"
_MOST_POINTS, _BINS = 5000, 10
_AVERAGE_STYLES = ("--", ":", "-.")

Trace = Callable[[Outcome], pd.DataFrame]


@dataclass(frozen=True, eq=False)
class Curve:
    """`points` holds x, then y, then whatever else belongs in the table."""

    name: str
    points: pd.DataFrame
    average: bool = False


def can_draw(subject: Subject) -> bool:
    has_scores = subject.model.recipe.kind != "label"
    return has_scores and int(np.count_nonzero(subject.outcome.counts.actual)) > 1


def require_scores(subject: Subject) -> None:
    if subject.model.recipe.kind == "label":
        raise InputError(
            f"This plot needs scores, and {subject.model.name} gives only labels. "
            "Use plot='confusion_matrix', 'class_report' or 'error'."
        )


def require_one_scale(subjects: Sequence[Subject]) -> None:
    """For plots with the score itself on an axis."""
    for subject in subjects:
        require_scores(subject)
    if len({subject.model.recipe.kind for subject in subjects}) > 1:
        raise InputError(
            "Probabilities and decision scores cannot share an axis. Plot them apart, "
            "or add probabilities with calibrate_model."
        )


def against_rest(outcome: Outcome, index: int | None) -> Outcome:
    """One class against the others; or with None, every pair of row and class, pooled."""
    scores, weights = outcome.prediction.scores, outcome.weights
    if index is None:
        size = scores.shape[1]
        member, own = (outcome.y[:, None] == np.arange(size)).ravel(), scores.ravel()
        weights = None if weights is None else np.repeat(weights, size)
    else:
        member, own = outcome.y == index, scores[:, index]
    y, both = member.astype(np.intp), np.broadcast_to(own[:, None], (len(own), 2))
    prediction = replace(outcome.prediction, answers=y, scores=both)
    return Outcome(
        y, prediction, replace(outcome.target, classes=(0, 1), positive=1), weights=weights
    )


def thinned(points: pd.DataFrame, *keep: int) -> pd.DataFrame:
    """Few enough points to draw. Areas and best points are found before this."""
    if len(points) <= _MOST_POINTS:
        return points
    spaced = np.linspace(0, len(points) - 1, _MOST_POINTS).astype(int)
    return points.iloc[np.unique([*spaced, *keep])]


def _rates(outcome: Outcome) -> pd.DataFrame:
    cuts = sweep(outcome)
    tp, fp = cuts["TP"].to_numpy(), cuts["FP"].to_numpy()
    rates = {FPR: fp / fp[-1], TPR: tp / tp[-1], CALLED: (tp + fp) / (tp[-1] + fp[-1])}
    precision = ratio(tp, tp + fp, np.nan)
    return pd.DataFrame(rates | {"Precision": precision, "Threshold": cuts["threshold"]})


def _roc(outcome: Outcome) -> pd.DataFrame:
    points = thinned(_rates(outcome)[[FPR, TPR, "Threshold"]])
    return points.assign(AUC=float(scores.auc(outcome)))


def _pr(outcome: Outcome) -> pd.DataFrame:
    points = _rates(outcome).rename(columns={TPR: "Recall"})[["Recall", "Precision", "Threshold"]]
    # Precision is undefined where no row is called, so the line starts level.
    return thinned(points.bfill()).assign(**{"PR AUC": float(scores.pr_auc(outcome))})


def _gain(outcome: Outcome) -> pd.DataFrame:
    points = thinned(_rates(outcome)[[CALLED, TPR, "Threshold"]])
    return points.rename(columns={TPR: "Share of the class found"})


def _lift(outcome: Outcome) -> pd.DataFrame:
    points = _rates(outcome).assign(Lift=lambda p: ratio(p[TPR], p[CALLED], np.nan))
    return thinned(points[[CALLED, "Lift", "Threshold"]].bfill())


def _ks(outcome: Outcome) -> pd.DataFrame:
    points = _rates(outcome).iloc[1:].assign(Gap=lambda p: p[TPR] - p[FPR])
    widest = int(points["Gap"].abs().argmax())
    kept = thinned(points[["Threshold", "Gap", TPR, FPR]], widest)
    return kept.assign(KS=abs(points["Gap"].iloc[widest]))


def _reliability(outcome: Outcome) -> pd.DataFrame:
    """Bins of equal counts, so that no point rests on a handful of rows."""
    own = outcome.prediction.scores[:, 1]
    finite = np.isfinite(own)
    own, y, mass = own[finite], outcome.y[finite], outcome.mass[finite]
    count = int(np.clip(len(own) // 10, 2, _BINS))
    middles = pd.Series(own).rank().to_numpy() - 0.5  # Equal scores share a bin.
    bins = (middles * count // len(own)).astype(np.intp)
    size, said, seen = (tally(bins, mass * values, count) for values in (1, own, y))
    points = {"Mean score": ratio(said, size), "Observed share": ratio(seen, size), "Rows": size}
    return pd.DataFrame(points)[size > 0]


def _scorable(outcome: Outcome) -> list[int]:
    """The classes that get a curve: those with rows on both sides."""
    actual, positive = outcome.counts.actual, outcome.target.positive
    if np.count_nonzero(actual) < 2:
        raise InputError(
            "These rows hold one class only, so no curve can be drawn. "
            "Use rows='out-of-fold', or a holdout with more classes."
        )
    return np.flatnonzero(actual).tolist() if positive is None else [positive]


def _averages(outcome: Outcome, curves: list[Curve], trace: Trace) -> Iterator[Curve]:
    """The micro average pools all classes. The others are means of the classes' curves."""
    yield Curve("micro average", trace(against_rest(outcome, None)), average=True)
    x, y, _, area = curves[0].points.columns
    grid, sizes = np.linspace(0, 1, 501), outcome.counts.actual[_scorable(outcome)]
    heights = np.array([np.interp(grid, c.points[x], c.points[y]) for c in curves]).T
    areas = np.array([curve.points[area].iloc[0] for curve in curves])
    for how in ("macro", "weighted") if outcome.average == "weighted" else ("macro",):
        means = {y: class_mean(heights, sizes, how), area: float(class_mean(areas, sizes, how))}
        points = pd.DataFrame({x: grid} | means)
        if trace is _roc:  # A mean of steps may start above the origin.
            points = pd.concat([points[:1].assign(**{y: 0.0}), points])
        yield Curve(f"{how} average", points, average=True)


def _curves(subjects: Sequence[Subject], trace: Trace, averaged: bool) -> tuple[list[Curve], str]:
    """A curve per class for one model, or per model for several; and what to say about them."""
    for subject in subjects:
        require_scores(subject)
    first, several = subjects[0], len(subjects) > 1
    binary = first.target.positive is not None

    def of(subject: Subject) -> list[Curve]:
        outcome = subject.outcome
        indexes = _scorable(outcome)
        if several and not binary and not averaged:
            return [Curve("", trace(against_rest(outcome, None)))]
        own = [Curve(subject.classes[i], trace(against_rest(outcome, i))) for i in indexes]
        return [*own, *_averages(outcome, own, trace)] if averaged and not binary else own

    if several or binary:
        pairs = zip(subjects, model_names(subjects), strict=True)
        curves = [replace(of(subject)[-1], name=name, average=False) for subject, name in pairs]
        mean = "Weighted" if first.outcome.average == "weighted" else "Macro"
        note = f"{mean if averaged else 'Micro'} average over the classes."
    else:
        curves, note = of(first), "Each class against the rest."
    if absent := [first.classes[i] for i in np.flatnonzero(first.outcome.counts.actual == 0)]:
        note += f" No rows of {listed(absent, 5)}."
    return curves, "" if binary else note


def _label(curve: Curve) -> str:
    name, first = short(curve.name, 44), curve.points.iloc[:1]
    for summary in first.columns.intersection(["AUC", "PR AUC", "KS"]):
        value = float(first[summary].iloc[0])
        return f"{name}: {summary} {value:.3f}" + (
            f" (grade: {grade(value)})" if summary == "AUC" else ""
        )
    return name


def _chart(
    subjects: Sequence[Subject],
    title: str,
    trace: Trace,
    finish: Callable[[Axes], object],
    remark: str = "",
    **line: Any,
) -> Chart:
    curves, note = _curves(subjects, trace, averaged=trace in (_roc, _pr))
    plain = [curve for curve in curves if not curve.average]
    crowded = len(subjects) == 1 and len(plain) > chart.MOST_NAMED
    named = [curve for curve in curves if curve.average or not crowded]
    labels = [_label(curve) for curve in named]
    looks: list[dict[str, Any]] = [
        {"color": chart.PALE, "linewidth": 0.7} if crowded else {"color": colour}
        for colour in chart.colours(len(plain))
    ]
    looks += [{"color": chart.INK, "linestyle": dashes} for dashes in _AVERAGE_STYLES]
    x, y = curves[0].points.columns[:2]

    def draw(axes: Axes) -> None:
        handles = {
            curve: axes.plot(curve.points[x], curve.points[y], **look | line)[0]
            for curve, look in zip(curves, looks, strict=False)
        }
        axes.set(xlabel=x, ylabel=y)
        axes.grid()
        finish(axes)
        chart.legend(axes, [handles[curve] for curve in named], labels)

    table = pd.concat([curve.points.assign(Curve=curve.name) for curve in curves])
    table = table[["Curve", *curves[0].points.columns]].reset_index(drop=True)
    if "AUC" in table:
        table["Grade"] = table["AUC"].map({auc: grade(auc) for auc in table["AUC"].unique()})
    crowd = f"The {len(plain)} grey lines are the classes." if crowded else ""
    words = caption(subjects, note, crowd, remark)
    return Chart(title, words, table, draw, chart.with_legend(labels))


def _diagonal(axes: Axes) -> None:
    chart.guide(axes, (0, 1), (0, 1))
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))


def roc(subjects: Sequence[Subject]) -> Chart:
    return _chart(subjects, "ROC curve", _roc, _diagonal, "The diagonal is chance.")


def precision_recall(subjects: Sequence[Subject]) -> Chart:
    positive = subjects[0].target.positive

    def finish(axes: Axes) -> None:
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        if positive is not None:
            counts = subjects[0].outcome.counts
            chart.guide(axes, (0, 1), [counts.actual[positive] / counts.total] * 2)

    remark = "" if positive is None else "The dotted line is chance."
    return _chart(subjects, "Precision and recall", _pr, finish, remark, drawstyle="steps-pre")


def gain(subjects: Sequence[Subject]) -> Chart:
    return _chart(subjects, "Cumulative gain", _gain, _diagonal, "The diagonal is chance.")


def lift(subjects: Sequence[Subject]) -> Chart:
    def finish(axes: Axes) -> None:
        chart.guide(axes, (0, 1), (1, 1))
        axes.set_ylim(bottom=0)

    return _chart(subjects, "Lift", _lift, finish, "A lift of 1 is chance.")


def ks(subjects: Sequence[Subject]) -> Chart:
    def finish(axes: Axes) -> None:
        for line in axes.get_lines():
            x, y = np.asarray(line.get_xydata()).T
            widest = np.abs(y).argmax()
            axes.plot(x[widest], y[widest], "o", color=line.get_color())
        axes.set_ylabel("True minus false positive rate")

    remark = "KS is the widest gap between the two distributions of scores."
    return _chart(subjects, "Kolmogorov-Smirnov statistic", _ks, finish, remark)


def calibration(subjects: Sequence[Subject]) -> Chart:
    require_one_scale(subjects)
    probable = subjects[0].model.recipe.kind == "probability"

    def finish(axes: Axes) -> None:
        axes.set(xlabel=f"Mean {subjects[0].score_name.lower()}", ylim=(-0.02, 1.02))
        if probable:
            _diagonal(axes)

    remark = (
        "On the diagonal, probabilities come true as often as they say."
        if probable
        else "These scores are not probabilities; calibrate_model adds those."
    )
    return _chart(subjects, "Calibration", _reliability, finish, remark, marker="o", markersize=4)
