"""A chart before it is drawn, and the drawing steps that charts share."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import wcwidth
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from automl.arrays import Array
from automl.display.text import LONGEST_NAME, short

INK, GREY, PALE = "#1d2733", "#5f6b78", "#c3cad2"
# After Okabe and Ito: these stay apart for colour-blind readers.
_COLOURS = ("#1f66ad", "#d9600f", "#009e73", "#cc79a7", "#e6a700", "#56b4e9", "#6b4c9a", "#8c564b")
_MORE_COLOURS = ("#7f8c1f", "#444444")
BLUE, ORANGE, GREEN = _COLOURS[:3]
MOST_NAMED = len(_COLOURS) + len(_MORE_COLOURS)
WIDTH, HEIGHT = 5.4, 4.0
_LEGEND_LETTERS, _LEGEND_LINE_INCHES, _LETTER_INCHES = 64, 0.2, 0.075


@dataclass(frozen=True, eq=False)
class Chart:
    """`caption` says which model and rows the numbers are of. Sizes are in inches."""

    title: str
    caption: str
    table: pd.DataFrame
    draw: Callable[[Axes], None]
    height: float = HEIGHT
    width: float = WIDTH


def inches(names: Iterable[object]) -> float:
    """About the room that the longest of some tick labels needs."""
    return _LETTER_INCHES * max((wcwidth.width(short(name)) for name in names), default=0)


def width_for(names: Iterable[object]) -> float:
    return max(WIDTH, WIDTH - 1.5 + inches(names))


def colours(count: int) -> list[Any]:
    if count <= MOST_NAMED:
        return [*_COLOURS, *_MORE_COLOURS][:count]
    return [colormaps["turbo"](index / (count - 1)) for index in range(count)]


def _legend_columns(labels: Sequence[str]) -> int:
    widest = max(map(wcwidth.width, labels), default=0)
    return max(1, _LEGEND_LETTERS // (widest + 6))


def with_legend(labels: Sequence[str], height: float = HEIGHT) -> float:
    """The height of a chart with these labels below it."""
    return height + _LEGEND_LINE_INCHES * math.ceil(len(labels) / _legend_columns(labels))


def legend(axes: Axes, handles: Sequence[Any], labels: Sequence[str]) -> None:
    """Below the axes, where it hides no data. Given outright, a label may start with `_`."""
    if labels:
        below = offset_copy(axes.transAxes, axes.get_figure(root=True), y=-32, units="points")
        axes.legend(
            handles,
            labels,
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            bbox_transform=below,
            ncols=_legend_columns(labels),
            columnspacing=1.4,
            handlelength=1.6,
        )


def name_rows(axes: Axes, names: Sequence[object], most: int = LONGEST_NAME) -> None:
    """Label the rows 0, 1, ... from the top."""
    axes.set_yticks(range(len(names)), [short(name, most) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def rows_height(count: int) -> float:
    return max(2.4, 1.3 + 0.26 * count)


def guide(axes: Axes, x: Sequence[float], y: Sequence[float]) -> None:
    """A dotted line for chance, or for perfection."""
    axes.plot(x, y, color=GREY, linewidth=0.9, linestyle=":", zorder=1)


def stacked(axes: Axes, parts: Array) -> list[Any]:
    """Horizontal bars, with a colour for each row of `parts`."""
    stacks = zip(parts, parts.cumsum(0) - parts, colours(len(parts)), strict=True)
    return [axes.barh(range(len(p)), p, 0.7, left=start, color=c) for p, start, c in stacks]


def number_ticks(*sides: Axis) -> None:
    """For an axis in the target's units, which may be huge or tiny."""
    for side in sides:
        side.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        side.set_major_formatter("{x:z,.10g}")
