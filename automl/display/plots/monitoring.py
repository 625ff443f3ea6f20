"""Plots of the tables that `check_fairness`, `check_drift` and `score_models` give."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes

from automl.display.plots import chart
from automl.display.plots.chart import Chart
from automl.display.text import short

_MOST_PANELS, _MOST_COLUMNS = 4, 20


def _dots(
    table: pd.DataFrame, column: str, names: Sequence[str], marked: Sequence[bool], *words: str
) -> Chart:
    """A column of the table with its interval, row by row. `words` are the title and caption."""

    def draw(axes: Axes) -> None:
        places, tints = range(len(table)), [chart.ORANGE if m else chart.BLUE for m in marked]
        axes.hlines(places, table[f"{column} Low"], table[f"{column} High"], tints, alpha=0.5)
        axes.scatter(table[column], places, 30, tints, zorder=3)
        chart.name_rows(axes, names, 40)
        chart.number_ticks(axes.xaxis)
        axes.grid(axis="x")

    title, caption = words
    return Chart(title, caption, table, draw, chart.rows_height(len(table)), chart.width_for(names))


def segments(table: pd.DataFrame, caption: str) -> list[Chart]:
    """A panel for each of the first few scores. Those with a gap come first."""
    names = [f"{short(column, 19)} = {short(level, 18)}" for column, level in table.index]
    gaps = [[gap.partition(" ")[2] for gap in text.split(", ")] for text in table["Gaps"]]
    marks = {name: [name in own for own in gaps] for name in table if f"{name} Low" in table}
    caption += " They are orange here. Lines are 95% intervals."
    panels = sorted(marks, key=lambda name: not any(marks[name]))[:_MOST_PANELS]
    return [_dots(table, name, names, marks[name], short(name), caption) for name in panels]


def rivals(table: pd.DataFrame, metric: str, caption: str) -> list[Chart]:
    names, behind = list(map(short, table.index)), list(~table["Tied"].fillna(True))
    caption += " Lines are 95% intervals, and orange is clearly behind. The gaps are paired by row."
    return [
        _dots(table, metric, names, behind, short(metric), caption),
        _dots(table, "Behind", names, behind, "Gap to the leader", caption),
    ]


def drift(table: pd.DataFrame, caption: str) -> list[Chart]:
    shown = table.sort_values("drifted", ascending=False, kind="stable").head(_MOST_COLUMNS)

    def draw(axes: Axes) -> None:
        tints = [chart.ORANGE if drifted else chart.PALE for drifted in shown["drifted"]]
        bars = axes.barh(range(len(shown)), shown["shift"].fillna(1), 0.65, color=tints)
        shares = ["unreadable" if pd.isna(share) else f"{share:.0%}" for share in shown["shift"]]
        axes.bar_label(bars, shares, padding=3, size=8.5)
        axes.margins(x=0.25)
        axes.set(xlabel="Share of the rows that moved", xticks=[])
        chart.name_rows(axes, list(shown.index))

    caption += " Orange has drifted. Within each colour, the model leans most on the top columns."
    size = chart.rows_height(len(shown)), chart.width_for(shown.index)
    return [Chart("Drift from the training rows", caption, table, draw, *size)]
