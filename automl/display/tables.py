"""Any table as terminal text, HTML, Markdown, LaTeX, CSV or JSON."""

import html
import json
import math
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from statistics import median_low
from typing import Any

import numpy as np
import pandas as pd
import wcwidth
from tabulate import simple_separated_format, tabulate

from automl.display import text

LEAST_NAME_WIDTH, _LEAST_TEXT_WIDTH = 14, 24
_NOISE, _OUTLIER, _HUGE = 1e-15, 1e5, 1e11
_TIMES = ("TT", "TT (Sec)")


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table to show. `best` holds the (row, column) labels of the cells to mark.

    The `key` column comes first if a terminal is too narrow for them all.
    """

    frame: pd.DataFrame
    digits: int = 4
    best: Collection[tuple[Any, str]] = ()
    key: str | None = None

    @property
    def flat(self) -> pd.DataFrame:
        """With the index as the first column, unless it only counts the rows."""
        index = self.frame.index
        if isinstance(index, pd.RangeIndex):
            return self.frame
        return self.frame.reset_index(
            names=[name or "id" for name in index.names], allow_duplicates=True
        )

    def cells(self, escape: Callable[[object], str], mark: str) -> list[list[str]]:
        """The header, then the rows. `mark` is a format for the best cells."""
        flat = self.flat
        rows = [[escape(name) for name in flat.columns]]
        styles = [self.number_style(column) for _, column in flat.items()]
        for label, values in zip(self.frame.index, flat.itertuples(index=False), strict=True):
            shown = [_shown(v, style, escape) for v, style in zip(values, styles, strict=True)]
            marked = [(label, name) in self.best for name in flat.columns]
            rows.append([mark.format(s) if m else s for s, m in zip(shown, marked, strict=True)])
        return rows

    def alignments(self) -> list[str]:
        return ["right" if dtype.kind in "iuf" else "left" for dtype in self.flat.dtypes]

    def number_style(self, column: pd.Series) -> Callable[[float], str]:
        """One form for a whole column, set by its usual size. An outlier gets an exponent."""
        sizes = [abs(v) for v in column if isinstance(v, float) and _NOISE < abs(v) < math.inf]
        usual, digits = median_low(sizes or [1]), 3 if column.name in _TIMES else self.digits
        tiny = usual < 10 ** -max(digits - 1, 3) and column.name not in _TIMES
        digits = min(digits, max(0, max(digits + 1, 5) - math.floor(math.log10(usual))))
        huge = min(_HUGE, _OUTLIER * max(usual, 1))
        return lambda v: f"{v:.2e}" if (tiny and v) or abs(v) >= huge else f"{v:z,.{digits}f}"


def _shown(value: object, style: Callable[[float], str], escape: Callable[[object], str]) -> str:
    if value is None or value is pd.NA or (isinstance(value, float) and math.isnan(value)):
        return "-"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return style(value) if isinstance(value, float) else escape(value)


def terminal(sheet: Sheet, width: int) -> str:
    """Fit the window: wrap a last column of prose or the models' names, else go on in blocks."""
    rows, sides = sheet.cells(text.plain, "*{}"), sheet.alignments()
    for column, side in enumerate(sides):
        is_score = side == "right" and rows[0][column] not in _TIMES
        for row in rows[1:] if is_score and sheet.best else ():
            # The mark or the minus sign takes the second space between columns.
            row[column] = row[column].rjust(sheet.digits + 3)
    gap = " " if sheet.best else "  "
    widths = [max(map(wcwidth.wcswidth, column)) for column in zip(*rows, strict=True)]
    room = width - sum(widths[:-1]) - len(gap) * (len(widths) - 1)
    if room < widths[-1]:
        prose = sides[-1] == "left" and room >= _LEAST_TEXT_WIDTH
        column = rows[0].index("Model") if "Model" in rows[0] and not prose else len(widths) - 1
        left = widths[column] + room - widths[-1]
        if prose or (rows[0][column] == "Model" and left >= LEAST_NAME_WIDTH):
            widths[column] = left
            rows = [line for row in rows for line in _wrapped(row, column, left)]
    labels = list(range(sheet.frame.index.nlevels))  # These start every block.
    order = list(range(len(labels), len(widths)))
    if sum(widths) + len(gap) * (len(widths) - 1) > width:
        order.sort(key=lambda column: rows[0][column] != sheet.key)
    blocks = [labels]
    for column in order:
        used = sum(widths[each] + len(gap) for each in blocks[-1])
        if blocks[-1] != labels and used + widths[column] > width:
            blocks.append(labels)
        blocks[-1] = [*blocks[-1], column]
    return "\n\n".join(
        _block([[row[c] for c in block] for row in rows], [sides[c] for c in block], gap)
        for block in blocks
    )


def _wrapped(row: list[str], column: int, room: int) -> Iterator[list[str]]:
    for number, line in enumerate(wcwidth.wrap(row[column], room) or [""]):
        yield [line if at == column else "" if number else cell for at, cell in enumerate(row)]


def _block(rows: list[list[str]], sides: list[str], gap: str) -> str:
    # The header goes in as a row, as tabulate would pad a real one by two more spaces.
    style = simple_separated_format(gap)
    lines = tabulate(
        rows, tablefmt=style, colalign=sides, disable_numparse=True, preserve_whitespace=True
    ).split("\n")
    return "\n".join([lines[0], "-" * max(map(wcwidth.wcswidth, lines)), *lines[1:]])


def _tabulated(sheet: Sheet, style: str, escape: Callable[[object], str], mark: str) -> str:
    header, *rows = sheet.cells(escape, mark)
    sides = sheet.alignments() if rows else None
    return tabulate(rows, header, style, colalign=sides, disable_numparse=True)


def as_html(sheet: Sheet, caption: str = "") -> str:
    mark = '<b style="background:#ffe98a;color:#000;padding:1px 3px;border-radius:3px">{}</b>'
    table = _tabulated(sheet, "unsafehtml", lambda value: html.escape(text.plain(value)), mark)
    table = re.sub("<(t[dh])>", r'<\1 style="text-align: left;">', table)
    # The classes keep a notebook from typesetting text between dollar signs.
    above = caption and f"<p>{html.escape(text.plain(caption))}</p>"
    return f'<div class="tex2jax_ignore mathjax_ignore">{above}{table}</div>'


def as_markdown(sheet: Sheet) -> str:
    return _tabulated(sheet, "pipe", text.markdown, "**{}**")


def as_latex(sheet: Sheet) -> str:
    return _tabulated(sheet, "latex_raw", text.latex, "\\textbf{{{}}}")


def as_csv(sheet: Sheet) -> str:
    """Unrounded, with a missing score as an empty cell."""
    content: str = text.spreadsheet_safe(sheet.flat).to_csv(index=False, lineterminator="\n")
    return content.rstrip("\n")


def as_json(sheet: Sheet) -> str:
    """Unrounded, with a missing score as null."""
    flat = sheet.flat.astype(object)
    records = flat.where(flat.notna(), None).to_dict("records")
    return json.dumps(records, ensure_ascii=False, indent=2, default=str)


FORMATS: dict[str, Callable[[Sheet], str]] = {
    "markdown": as_markdown,
    "latex": as_latex,
    "csv": as_csv,
    "json": as_json,
}
