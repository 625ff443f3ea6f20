"""What a report is made of. All text here is plain; each renderer escapes it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from automl.display.tables import Sheet


@dataclass(frozen=True)
class Text:
    words: str
    tone: Literal["plain", "lead", "aside", "warning", "heading"] = "plain"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Code:
    lines: Sequence[str]


@dataclass(frozen=True)
class Facts:
    """The headline figures: each is a name, a value and a remark."""

    items: Sequence[tuple[str, str, str]]


@dataclass(frozen=True, eq=False)
class Table:
    """`spreads` has some of the sheet's columns. `name` is the table's id, if it needs one."""

    name: str
    sheet: Sheet
    spreads: pd.DataFrame = field(default_factory=pd.DataFrame)

    def cells(self, escape: Callable[[object], str], mark: str, spread: str) -> list[list[str]]:
        """The header, then the rows. `mark` and `spread` are formats."""
        header, *rows = self.sheet.cells(escape, mark)
        for name, values in self.spreads.items():
            column = list(self.sheet.flat.columns).index(name)
            style = self.sheet.number_style(self.sheet.frame[name])
            for row, value in zip(rows, values, strict=True):
                row[column] += "" if math.isnan(value) else spread.format(style(value))
        return [header, *rows]


@dataclass(frozen=True, eq=False)
class Board(Table):
    """A table to sort. `sort` names the column that it is ranked by. Each row has `details`."""

    sort: str = ""
    lower_is_better: Sequence[str] = ()
    details: "Sequence[Details]" = ()


@dataclass(frozen=True)
class Matrix:
    """A confusion matrix: each cell as text, and as a share of its actual class.

    `names` says what each cell is called, where there are two classes.
    """

    classes: Sequence[str]
    words: list[list[str]]
    shares: list[list[float]]
    names: list[list[str]]


@dataclass(frozen=True)
class Stop:
    """One position of the slider. `scores` are in the order of its metrics."""

    threshold: str
    matrix: Matrix
    scores: list[str]


@dataclass(frozen=True)
class Slider:
    """`own` is the position of the model's threshold."""

    metrics: list[str]
    stops: list[Stop]
    own: int


@dataclass(frozen=True)
class Picture:
    path: str
    title: str
    caption: str
    svg: bytes


@dataclass(frozen=True)
class Figures:
    pictures: Sequence[Picture]


Block = Text | Bullets | Code | Facts | Table | Matrix | Slider | Figures


@dataclass(frozen=True)
class Details:
    """What a row of the leaderboard opens to. Markdown has only the `lines`."""

    title: str
    lines: Sequence[str]
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Section:
    """`name` is the anchor, and its word in the list of contents."""

    name: str
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    """A heading that is among the `terms` links to its row in the table of meanings."""

    title: str
    summary: str
    sections: Sequence[Section]
    terms: Mapping[str, str]
