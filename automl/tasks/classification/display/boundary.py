"""The fitted model's answers over its two most important columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D

from automl.arrays import Array
from automl.data.schema import Column
from automl.display.plots import chart
from automl.display.plots.chart import Chart
from automl.display.text import LONGEST_NAME, short
from automl.errors import InputError
from automl.inspection.importance import QUICK, measure
from automl.inspection.scored_model import Subject

_STEPS, _MOST_LEVELS, _MOST_DOTS, _MOST_CELLS = 80, 12, 800, 20_000_000


@dataclass(frozen=True, eq=False)
class Scale:
    """`values` are put to the model, and drawn at `places`. `dots` are the rows' own places."""

    name: str
    values: Any
    places: Any
    dots: Any
    ticks: list[str] | None = None


def _levels(name: str, values: Any, dots: Array, ticks: list[str]) -> Scale:
    jitter = np.random.default_rng(len(name)).uniform(-0.3, 0.3, len(dots))
    places = np.where(dots < 0, np.nan, dots + jitter)
    return Scale(name, values, np.arange(len(ticks)), places, ticks)


def _scale(column: Column, cells: pd.Series, steps: int) -> Scale:
    if column.kind == "numeric":
        places = np.linspace(cells.min(), cells.max(), steps)
        return Scale(column.name, places, places, cells.to_numpy())
    if column.kind == "date":
        times = pd.date_range(cells.min(), cells.max(), periods=steps).to_numpy(cells.dtype)
        return Scale(column.name, times, times, cells.to_numpy())
    sizes = cells.value_counts()
    levels = sizes[sizes > 0].index[:_MOST_LEVELS].sort_values()
    words = column.levels if column.kind == "ordinal" else ("no", "yes")
    ticks = [str(v) if column.kind == "category" else words[int(v)] for v in levels]
    return _levels(column.name, levels.array, levels.get_indexer(cells), ticks)


def _typical(features: pd.DataFrame, columns: dict[str, Column]) -> pd.DataFrame:
    """One row of medians and commonest values."""
    row = features.iloc[:1].copy()
    for name, cells in features.items():
        if columns[name].kind == "text":
            row[name] = pd.array([""], dtype="str")
        elif cells.notna().any():
            middle = cells.median() if columns[name].kind == "numeric" else cells.mode().iloc[0]
            row.loc[:, name] = middle
    return row


def _scales(subject: Subject, columns: dict[str, Column]) -> list[Scale]:
    features = subject.features
    ranked = measure(subject, QUICK)[0].index
    usable = (n for n in ranked if columns[n].kind != "text" and features[n].nunique() > 1)
    steps = min(_STEPS, int((_MOST_CELLS / features.shape[1]) ** 0.5))
    scales = [_scale(columns[n], features[n], steps) for _, n in zip("xy", usable, strict=False)]
    if not scales:
        raise InputError(
            "A boundary needs a column of numbers, dates or categories that varies in these rows. "
            "Use plot='distribution' to see how far apart the classes are."
        )
    return scales


def boundary(subject: Subject) -> Chart:
    columns = {column.name: column for column in subject.model.design.schema.used}
    scales, y = _scales(subject, columns), subject.study.task.y[subject.rows]
    # With a single column, the rows are spread out by their class.
    across, up = (*scales, _levels("Actual class", None, y, subject.classes))[:2]
    shape = len(up.places), len(across.places)
    steps = np.indices(shape).reshape(2, -1)[::-1]
    grid = _typical(subject.features, columns).take(np.zeros(steps.shape[1], int))
    table = pd.DataFrame()
    for scale, step in zip(scales, steps, strict=False):
        grid[scale.name] = scale.values.take(step)
        table[scale.name] = np.take(scale.ticks or scale.values, step)
    called = subject.model.prediction(grid.reset_index(drop=True)).answers
    table.insert(len(scales), "Predicted", subject.target.decode(called), allow_duplicates=True)
    colours = chart.colours(len(subject.classes))
    labels = [short(name) for name in subject.classes if len(colours) <= chart.MOST_NAMED]
    dots = np.random.default_rng(0).permutation(len(y))[:_MOST_DOTS]

    def draw(axes: Axes) -> None:
        look: dict[str, Any] = {"cmap": ListedColormap(colours), "vmin": -0.5}
        look["vmax"] = len(colours) - 0.5
        regions = across.places, up.places, called.reshape(shape)
        axes.pcolormesh(*regions, alpha=0.2, shading="nearest", rasterized=True, **look)
        axes.scatter(across.dots[dots], up.dots[dots], 16, y[dots], ec="white", lw=0.4, **look)
        axes.use_sticky_edges = False
        axes.margins(0.02)
        for axis, scale in ((axes.xaxis, across), (axes.yaxis, up)):
            axis.set_label_text(short(scale.name, 40))
            if scale.ticks:
                most = 60 // len(scale.ticks) if scale is across else LONGEST_NAME
                axis.set_ticks(scale.places, [short(tick, most) for tick in scale.ticks])
        keys = [Line2D([], [], marker="o", linestyle="", color=colour) for colour in colours]
        chart.legend(axes, keys[: len(labels)], labels)

    words = [f"{subject.model.name}. Regions are the predicted class"]
    words += [", with the other columns at typical values"] * (len(columns) > len(scales))
    words += [f". Dots are the actual class of {'some of the ' * (len(y) > _MOST_DOTS)}"]
    words += [f"{subject.where_asked}. {subject.cut if subject.on_holdout else ''}"]
    size = chart.with_legend(labels), chart.width_for(up.ticks or ())
    return Chart("Decision boundary", "".join(words).strip(), table, draw, *size)
