"""The plots about numbers: residuals, and predicted against actual."""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from automl.arrays import Array
from automl.display.plots import chart
from automl.display.plots.catalog import Plot
from automl.display.plots.chart import Chart
from automl.display.text import short
from automl.inspection.scored_model import Subject, caption
from automl.results.verdict import shown

_MOST_DOTS, _CELLS_ACROSS, _BINS = 3_000, 40, 40
_SHADES = LinearSegmentedColormap.from_list("rows", ["#b5d0ea", chart.BLUE, "#0b2b4d"])
_RESIDUAL = "Residual: actual less predicted"


def _rows(subject: Subject) -> pd.DataFrame:
    actual, predicted = subject.outcome.y, subject.outcome.prediction.answers
    columns = {"Actual": actual, "Predicted": predicted, "Residual": actual - predicted}
    return pd.DataFrame(columns, subject.study.task.input_rows(subject.rows).index)


def _cloud(axes: Axes, x: Array, y: Array, binned: bool) -> None:
    """Every row is drawn, so that the worst errors are never sampled away."""
    if binned or len(x) > _MOST_DOTS:
        cells = axes.hexbin(x, y, gridsize=_CELLS_ACROSS, mincnt=1, cmap=_SHADES, linewidths=0.2)
        cells.set_norm("log")
        axes.text(
            0.02, 0.98, "stronger colour: more rows", va="top", size=8.5, transform=axes.transAxes
        )
    else:
        axes.scatter(x, y, 13, chart.BLUE, alpha=0.5, linewidths=0)
    chart.number_ticks(axes.xaxis, axes.yaxis)
    axes.grid()


def residuals(subject: Subject, *, binned: bool = False) -> Chart:
    table = _rows(subject)

    def draw(axes: Axes) -> None:
        _cloud(axes, table["Predicted"], table["Residual"], binned)
        axes.axhline(0, color=chart.INK, linewidth=0.9, linestyle=":")
        axes.set(xlabel=f"Predicted {short(subject.target.name)}", ylabel=_RESIDUAL)

    remark = "Above the line, a prediction was too low. A curve is a pattern that the model missed."
    return Chart("Residuals", caption([subject], remark), table, draw)


def error(subject: Subject, *, binned: bool = False) -> Chart:
    table, name = _rows(subject), short(subject.target.name)

    def draw(axes: Axes) -> None:
        _cloud(axes, table["Actual"], table["Predicted"], binned)
        ends = table["Actual"].min(), table["Actual"].max()
        axes.plot(ends, ends, color=chart.INK, linewidth=0.9, linestyle=":")
        axes.set(xlabel=f"Actual {name}", ylabel=f"Predicted {name}")

    remark = "On the line, a prediction is exactly right."
    return Chart("Predicted against actual", caption([subject], remark), table, draw)


def overview(subject: Subject) -> list[Chart]:
    outcome, metrics = subject.outcome, subject.study.shown_metrics()
    scores, reasons = zip(*(metric.score(outcome) for metric in metrics), strict=True)
    table = pd.DataFrame([scores], columns=[metric.name for metric in metrics])
    known = [f"{name} {shown(score)}" for name, score in table.iloc[0].dropna().items()]
    words = caption([subject], f"{', '.join(known)}.", *(f"{why}." for why in reasons if why))

    def histogram(axes: Axes) -> None:
        errors = outcome.y - outcome.prediction.answers
        sizes, edges = np.histogram(errors.round(12), _BINS, weights=outcome.mass)
        axes.stairs(sizes, edges, fill=True, color=chart.BLUE)
        axes.set(xlabel=_RESIDUAL, ylabel="Rows")
        chart.number_ticks(axes.xaxis)

    first = replace(error(subject), caption=words, table=table)
    return [first, residuals(subject), Chart("Spread of the residuals", "", table, histogram)]


ABOUT = "a numeric target"
PLOTS = {"residuals": Plot("Residuals", residuals), "error": Plot("Prediction Error", error)}
