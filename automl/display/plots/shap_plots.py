"""Plots of SHAP values: over many rows, against one column, and for one row."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from automl.arrays import Array
from automl.data.new_rows import read_rows
from automl.display.plots import chart
from automl.display.plots.chart import Chart
from automl.display.text import short
from automl.errors import InputError, unknown
from automl.inspection.scored_model import Subject
from automl.inspection.shap_values import Effects, explain
from automl.results.verdict import shown as number
from automl.settings.options import whole

_MOST_ROWS, _MOST_SHOWN, _MOST_LEVELS = 100, 15, 5
PLOTS = ("summary", "correlation", "reason")


def interpret(
    subject: Subject, plot: str, observation: int | None, feature: str | None, given: Any
) -> Chart:
    """Explain the `given` table's rows, or the holdout's. No label is read, so none is scored."""
    task, model = subject.study.task, subject.model
    if observation is not None and plot != "reason":
        raise InputError("observation picks the row for plot='reason'. Add that, or leave it out.")
    if feature is not None and plot != "correlation":
        raise InputError("feature picks the column for plot='correlation'. Add that, or drop it.")
    used = [column.name for column in model.design.schema.used]
    if feature is not None and feature not in used:
        raise unknown("feature", feature, used)
    if given is None:
        subject.study.require_holdout("pass X_new_sample")
        rows, where = task.input_rows(task.split.valid), "holdout"
    else:
        rows, where = read_rows(model.design.schema, model.named(given)).frame, "given"
    if not len(rows):
        raise InputError("X_new_sample has no rows. Pass at least one.")
    if plot == "reason":
        position = 0 if observation is None else observation
        whole(0, len(rows) - 1).check("observation", position)
        return _reason(explain(subject, rows.iloc[[position]]), f"{where} row {position}")
    order = np.random.default_rng(task.settings.session_id).permutation(len(rows))
    found = explain(subject, rows.iloc[order[:_MOST_ROWS]], feature)
    place = f"{len(found.cells):,} of the {len(rows):,} {where} rows"
    return _summary(found, place) if plot == "summary" else _correlation(found, place, feature)


def _classes(found: Effects) -> list[int]:
    positive = found.subject.target.positive
    return list(range(len(found.base))) if positive is None else [positive]


def _weightiest(found: Effects, classes: list[int]) -> list[int]:
    sizes = np.abs(found.values[:, :, classes]).mean(0).sum(1)
    return list(np.argsort(-sizes, kind="stable"))


def _cells(found: Effects, column: int) -> pd.Series:
    name = found.names[column]
    return found.cells.get(name, pd.Series(np.nan, found.cells.index))


def _spelled(found: Effects, column: int) -> pd.Series:
    """The cells, with ordinals and booleans in words again."""
    cells = _cells(found, column)
    for rule in found.subject.model.design.schema.used:
        if rule.name == found.names[column] and rule.kind in ("ordinal", "boolean"):
            return cells.map(
                dict(enumerate(rule.levels if rule.kind == "ordinal" else ("no", "yes")))
            )
    return cells


def _table(found: Effects, columns: list[int], classes: list[int]) -> pd.DataFrame:
    parts = (
        {
            "Row": found.cells.index.to_flat_index(),
            "Column": found.names[column],
            "Value": _spelled(found, column).to_numpy(object),
            "Class": (found.subject.target.classes or [None])[index],
            "SHAP": found.values[:, column, index],
            "Base": found.base[index],
        }
        for column in columns
        for index in classes
    )
    table = pd.concat(map(pd.DataFrame, parts), ignore_index=True)
    return table if found.subject.classes else table.drop(columns="Class")


def _unit(found: Effects, classes: list[int]) -> str:
    names = found.subject.classes or [found.subject.target.name]
    of = f" of {short(names[classes[0]], 20)}" if len(classes) == 1 else ""
    return f"effect on the {found.subject.score_name.lower().removeprefix('predicted ')}{of}"


def _caption(found: Effects, place: str, remark: str = "") -> str:
    return f"{found.subject.model.name}, on {place}, against a sample of training rows. {remark}"


def _lanes(found: Effects, column: int, *, split: bool) -> list[tuple[str, int, Array]]:
    """The column's rows of dots. A category has one for each of its weightiest levels."""
    name, cells = found.names[column], _cells(found, column)
    if not (split and isinstance(cells.dtype, pd.CategoricalDtype)):
        return [(name, column, np.full(len(cells), True))]
    words = cells.astype(str).where(cells.notna(), "(missing)")
    moved = pd.Series(np.abs(found.values[:, column]).sum(1)).groupby(words.to_numpy()).sum()
    levels = list(moved.sort_values(ascending=False, kind="stable").index)
    if len(levels) > _MOST_LEVELS:
        levels[_MOST_LEVELS - 1 :] = ["(others)"]
        words = words.where(words.isin(levels), "(others)")
    named = f"{short(name, 19)} = "
    return [(named + short(level, 18), column, (words == level).to_numpy()) for level in levels]


def _summary(found: Effects, place: str) -> Chart:
    classes = _classes(found)
    order = _weightiest(found, classes)
    shown, named = order[:_MOST_SHOWN], 1 < len(classes) <= chart.MOST_NAMED
    labels = [short(name) for name in found.subject.classes if named]

    lanes = [lane for column in shown for lane in _lanes(found, column, split=len(classes) == 1)]
    names = [name for name, _, _ in lanes]

    def swarm(axes: Axes) -> None:
        random, shades = np.random.default_rng(0), colormaps["coolwarm"]
        for row, (_, column, rows) in enumerate(lanes):
            cells = _cells(found, column)
            ranks = cells.rank(pct=True) if cells.dtype.kind in "fM" else [np.nan] * len(cells)
            plain = chart.GREEN if cells.dtype == "category" else chart.GREY
            tints = [plain if np.isnan(r) else shades(float(r)) for r in np.compress(rows, ranks)]
            heights = row + random.uniform(-0.28, 0.28, len(tints))
            axes.scatter(found.values[rows, column, classes[0]], heights, 12, tints, linewidths=0)
        axes.set_xlabel(f"SHAP: {_unit(found, classes)}")

    def stacks(axes: Axes) -> None:
        parts = np.abs(found.values[:, shown]).mean(0).T
        parts = parts if named else parts.sum(0, keepdims=True)
        chart.legend(axes, chart.stacked(axes, parts), labels)
        axes.set_xlabel(f"Mean size of the {_unit(found, classes)}")

    def draw(axes: Axes) -> None:
        (swarm if len(classes) == 1 else stacks)(axes)
        chart.name_rows(axes, names, 40)
        axes.grid(axis="x")

    remark = "Red is a high value, blue a low one, green a category, grey text or a gap."
    words = _caption(found, place, remark if len(classes) == 1 else "")
    size = chart.with_legend(labels, chart.rows_height(len(names))), chart.width_for(names) + 0.5
    return Chart("SHAP summary", words, _table(found, order, classes), draw, *size)


def _correlation(found: Effects, place: str, feature: str | None) -> Chart:
    classes = _classes(found)
    own = (c for c in _weightiest(found, classes) if found.names[c] in found.cells)
    column = next(own) if feature is None else found.names.index(feature)
    cells = _spelled(found, column)
    measured = cells.dtype.kind in "fM"
    codes, levels = pd.factorize(cells.astype(str).where(cells.notna(), "(missing)"), sort=True)
    labels = [short(n) for n in found.subject.classes if 1 < len(classes) <= chart.MOST_NAMED]
    names = short(found.names[column], 40), f"SHAP: {_unit(found, classes)}"

    def draw(axes: Axes) -> None:
        dots = []
        for index, colour in zip(classes, chart.colours(len(classes)), strict=True):
            effects = found.values[:, column, index]
            x, y = (cells, effects) if measured else (effects, codes)
            dots.append(axes.scatter(x, y, 16, color=colour, alpha=0.75, linewidths=0))
        axes.set(xlabel=names[not measured], ylabel=names[measured])
        if not measured:
            chart.name_rows(axes, list(levels))
        axes.grid()
        chart.legend(axes, dots, labels)

    height = chart.HEIGHT if measured else max(chart.HEIGHT, chart.rows_height(len(levels)))
    size = chart.with_legend(labels, height), chart.width_for([] if measured else levels)
    table = _table(found, [column], classes)
    return Chart("SHAP by value", _caption(found, place), table, draw, *size)


def _reason(found: Effects, place: str) -> Chart:
    subject = found.subject
    called = int(found.labels[0]) if subject.classes else 0
    index = called if subject.target.positive is None else subject.target.positive
    table = _table(found, _weightiest(found, [index]), [index])
    shown, rest = table.iloc[:_MOST_SHOWN], table["SHAP"].iloc[_MOST_SHOWN:]
    names = [
        short(row.Column, 22) + (f" = {_cell(row.Value)}" if row.Column in found.cells else "")
        for row in shown.itertuples()
    ] + ["all the rest"] * bool(len(rest))
    effects = [*shown["SHAP"], rest.sum()][: len(names)]

    def draw(axes: Axes) -> None:
        tints = [chart.ORANGE if effect > 0 else chart.BLUE for effect in effects]
        bars = axes.barh(range(len(names)), effects, 0.65, color=tints)
        axes.bar_label(
            bars, fmt=lambda value: "+" * bool(value > 0) + number(value), padding=3, size=8.5
        )
        axes.axvline(0, color=chart.GREY, linewidth=0.8)
        axes.use_sticky_edges = False
        axes.margins(x=0.22)
        chart.name_rows(axes, names, 40)
        axes.set_xlabel(f"SHAP: {_unit(found, [index])}")

    base = found.base[index]
    remark = (
        f"The effects take the {subject.score_name.lower()} from the usual {number(base)} to "
        f"{number(base + table['SHAP'].sum())}."
    )
    remark += f" Predicted class: {subject.classes[called]}." if subject.classes else ""
    size = chart.rows_height(len(names)), chart.width_for(names) + 0.8
    return Chart("SHAP for one row", _caption(found, place, remark), table, draw, *size)


def _cell(value: object) -> str:
    if pd.isna(value):
        return "missing"
    return f"{value:.6g}" if isinstance(value, float) else short(value, 15)
