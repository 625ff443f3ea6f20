"""Plots of predicted labels: the confusion matrix, scores per class, and errors per class."""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from automl.arrays import Array, ratio
from automl.data.target import Target
from automl.display.plots import chart
from automl.display.plots.chart import Chart
from automl.display.text import short
from automl.inspection.scored_model import Subject, caption
from automl.metrics import counts
from automl.metrics.counts import tally
from automl.metrics.outcome import Outcome
from automl.tasks.classification.display.words import amount

_MOST_WRITTEN, _MOST_TICKS = 20, 100
_CELL_NAMES = [["true positives", "false negatives"], ["false positives", "true negatives"]]
_RATES = {"Precision": counts.precision, "Recall": counts.recall, "F1": counts.f1}


def confusion_table(outcome: Outcome) -> pd.DataFrame:
    labels = list(outcome.target.classes)
    size = len(labels)
    cells = tally(outcome.y * size + outcome.prediction.answers, outcome.mass, size * size)
    return pd.DataFrame(
        cells.reshape(size, size).astype(int if outcome.weights is None else float),
        pd.Index(labels, name="Actual"),
        pd.Index(labels, name="Predicted"),
    )


def as_shown(target: Target, cells: Array) -> tuple[list[str], Array, list[list[str]]]:
    """The classes, the cells and their names, with the true positives always at the top left."""
    step = -1 if target.positive else 1
    names = [] if target.positive is None else _CELL_NAMES
    return [str(label) for label in target.classes[::step]], cells[::step, ::step], names


def class_table(subject: Subject) -> pd.DataFrame:
    """A class without rows has no recall, and so no F1."""
    matrix, size = subject.outcome.counts, len(subject.classes)
    each = [replace(matrix, positive=index) for index in range(size)]
    table = pd.DataFrame(
        {name: [float(rate(one)) for one in each] for name, rate in _RATES.items()},
        pd.Index(subject.target.classes, name="Class"),
    )
    table.loc[matrix.actual == 0, ["Recall", "F1"]] = np.nan
    return table.assign(Rows=np.bincount(subject.outcome.y, minlength=size))


def _shade(axes: Axes, shares: Array, words: list[list[str]] | None, size: float = 9.5) -> None:
    """Cells from 0 to 1. Few are drawn as shapes, which stay sharp; many as one image."""
    look = {"cmap": "Blues", "vmin": 0, "vmax": 1.1}
    if words is None:
        image = axes.imshow(shares, aspect="auto", interpolation="none", **look)  # type: ignore[arg-type]
        bar = axes.figure.colorbar(image, ax=axes, shrink=0.5, label="Share of the actual class")
        bar.ax.set_ylim(0, 1)
    else:
        y, x = (np.arange(count + 1) - 0.5 for count in shares.shape)
        axes.pcolormesh(x, y, shares, edgecolors="white", linewidth=1, **look)  # type: ignore[arg-type]
        for (row, column), share in np.ndenumerate(shares):
            colour = "white" if share > 0.65 else chart.INK
            word = words[row][column]
            axes.text(column, row, word, ha="center", va="center", color=colour, size=size)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)


def confusion(subject: Subject, *, percent: bool = False) -> Chart:
    table, size = confusion_table(subject.outcome), len(subject.classes)
    names, cells, kinds = as_shown(subject.target, table.to_numpy())
    written = size <= _MOST_WRITTEN
    side = float(np.clip(0.45 * size, 2.9, 8.5))
    room = chart.inches(names) * (1 if written else 0.7)
    slanted = room > side / size

    def draw(axes: Axes) -> None:
        shares = ratio(cells, cells.sum(1, keepdims=True))
        values, spell = (shares, "{:.0%}".format) if percent else (cells, amount)
        words = [[spell(value) for value in row] for row in values] if written else None
        if words and kinds:
            words = np.char.add(np.char.add(words, "\n"), kinds).tolist()
        _shade(axes, shares, words, 11 if size < 5 else 8.5)
        ticks = range(0, size, -(-size // _MOST_TICKS))
        labels = [short(names[tick]) for tick in ticks]
        turn = {"rotation": 45 if written else 90, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(ticks, labels, **(turn | {"va": "center"} if slanted else {}))  # type: ignore[arg-type]
        axes.set_yticks(ticks, labels)
        axes.tick_params(labelsize=min(9.5, 55 * side / len(ticks)), pad=6)
        axes.set(xlabel="Predicted class", ylabel="Actual class", ylim=(size - 0.5, -0.5))

    words = caption([subject], subject.cut, "Shaded by the share of each actual class.")
    height, width = side + 1.1 + 0.75 * room * slanted, side + room + (1 if written else 1.8)
    return Chart("Confusion matrix", words, table, draw, height, max(width, chart.WIDTH))


def class_report(subject: Subject) -> Chart:
    table = class_table(subject)
    rates = table[list(_RATES)].to_numpy()

    def draw(axes: Axes) -> None:
        words = [
            [*("-" if np.isnan(rate) else f"{rate:.3f}" for rate in row), f"{rows:,}"]
            for row, rows in zip(rates, table["Rows"], strict=True)
        ]
        _shade(axes, np.column_stack([rates, np.full(len(rates), np.nan)]), words)
        axes.set_xticks(range(table.shape[1]), list(table.columns))
        chart.name_rows(axes, subject.classes)

    size = chart.rows_height(len(table)), chart.width_for(subject.classes)
    return Chart("Scores per class", caption([subject], subject.cut), table, draw, *size)


def errors(subject: Subject) -> Chart:
    table, names = confusion_table(subject.outcome), subject.classes
    cells = table.to_numpy()
    if len(names) <= chart.MOST_NAMED:
        parts, labels = cells.T, [f"predicted {short(name)}" for name in names]
    else:
        right = cells.diagonal()
        parts, labels = np.array([right, cells.sum(1) - right]), ["right", "wrong"]

    def draw(axes: Axes) -> None:
        bars = chart.stacked(axes, parts)
        chart.name_rows(axes, names)
        axes.set(xlabel="Rows", ylabel="Actual class")
        axes.grid(axis="x")
        chart.legend(axes, bars, labels)

    size = chart.with_legend(labels, chart.rows_height(len(names))), chart.width_for(names)
    return Chart("Predictions per class", caption([subject], subject.cut), table, draw, *size)
