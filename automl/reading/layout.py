"""Where the table lies in a sheet or text file: its header, and what surrounds the data."""

import itertools
import re
import statistics
from collections.abc import Collection, Sequence
from typing import NamedTuple

import pandas as pd

from automl.errors import InputError, counted
from automl.reading.cells import is_gap, is_null, match_key, spell
from automl.reading.table import Header, Request, unnamed
from automl.wording import spelled

HEAD_ROWS = 100
FOOT_ROWS = 12
_COLUMNS_JUDGED = 200
_TOTAL = re.compile(r"(?:(?:grand )?totals?|sum|summe|gesamt|合計|総計|計):?")
_DASHES = re.compile(r"\s*[-–—]+\s*")
_NUMBER = re.compile(r"\W*\d[\d\W]*(?:[eE][-+]?\d+\s*)?")

Row = Sequence[object]


class Layout(NamedTuple):
    """The column labels, and the positions of the header's first row and of the first data."""

    labels: list[str]
    top: int
    start: int
    notes: tuple[str, ...] = ()

    @property
    def numbered(self) -> bool:
        """Whether there is no header."""
        return self.top == self.start


def filled(row: Row) -> int:
    """How many cells of a row hold something."""
    return sum(not isinstance(cell, str) or bool(cell.strip()) for cell in row)


def matches(row: Row, expect: Collection[str]) -> int:
    """How many of the expected names a row holds."""
    return len({match_key(name) for name in expect} & set(map(match_key, row))) if expect else 0


def find_layout(rows: Sequence[Row], request: Request) -> Layout | None:
    """The layout of a file's first rows; None if they are all empty."""
    # A column's number is no evidence, since any row of data may hold it too.
    names = [name for name in request.expect if not name.isdigit()]
    top = first_row(rows, names)
    if top is None:
        return None
    if request.header is not None:
        if (stated := _stated(rows, request.header, top)) is None:
            raise InputError(
                f"{spelled('header', request.header)} names a row that is empty or past the end. "
                "Rows are counted from 0."
            )
        return stated
    found, trained = _guessed(rows, top, names), request.trained.header
    if trained is not None and (alike := _stated(rows, trained, top)):
        choices = (found, alike) if alike.numbered else (alike, found)
        return max(choices, key=lambda layout: matches(layout.labels, request.expect))
    return found


def first_row(rows: Sequence[Row], expect: Collection[str] = ()) -> int | None:
    """The position of the table's first row, below any titles."""
    counts = [filled(row) for row in rows]
    used = [position for position, count in enumerate(counts) if count]
    if not used:
        return None
    usual = statistics.median_high(counts[position] for position in used[len(used) // 2 :])
    # A title or a line of export details fills fewer cells than the rows below it. So may a
    # header whose first cell, above an index, is empty.
    short = (1 if len(row) == usual - 1 > 1 else not filled(row[:1]) for row in rows)
    full = [i for i, lacking in enumerate(short) if counts[i] >= max(1, usual - lacking)]
    first_data = next((i for i in full[1:] if _has_numbers(rows[i])), len(rows))
    for position in [i for i in full if i < first_data] + used:
        if matches(rows[position], expect):
            return position
    above = [i for i in used if i < full[0] and counts[i] > 1]
    if above and _has_numbers(rows[full[0]]):
        # A header with gaps, or else rows of data with gaps.
        worded = [i for i in above if not _has_numbers(rows[i])]
        return worded[-1] if worded else next((i for i in above if _is_data(rows, i)), full[0])
    return full[0]


def _stated(rows: Sequence[Row], header: Header, top: int) -> Layout | None:
    if header is False:
        return Layout([str(position) for position in range(len(rows[top]))], top, top)
    wanted = sorted(header) if isinstance(header, Sequence) else [int(header or 0)]
    # pandas does not count blank lines, which is what a number that falls on one must mean.
    for positions in (range(len(rows)), [i for i, row in enumerate(rows) if filled(row)]):
        if wanted[-1] < len(positions) and all(filled(rows[positions[i]]) for i in wanted):
            labels = _joined([rows[positions[i]] for i in wanted])
            return Layout(labels, positions[wanted[0]], positions[wanted[-1]] + 1)
    return None


def _guessed(rows: Sequence[Row], top: int, expect: Collection[str]) -> Layout:
    labels = _joined([rows[top]])
    if not matches(labels, expect) and _is_data(rows, top):
        note = (
            "The first row looks like data, so the columns are numbered from 0. If it holds "
            f"their names, set {spelled('header', top)}."
        )
        return Layout([str(position) for position in range(len(labels))], top, top, (note,))
    if not _describes_columns(rows, top + 1):
        return Layout(labels, top, top + 1)
    if len(set(labels)) < len(labels):
        note = "Joined the two rows of the header into one name for each column."
        return Layout(_joined(rows[top : top + 2]), top, top + 2, (note,))
    return Layout(labels, top, top + 2, ("Skipped the row of units below the header.",))


def _joined(rows: Sequence[Row]) -> list[str]:
    """One label for each column. An upper cell also covers the empty cells to its right."""
    labels: list[str] = []
    above: list[str] = []
    for cells in itertools.zip_longest(*rows, fillvalue=""):
        parts = [cell.strip() if isinstance(cell, str) else spell(cell) for cell in cells]
        first = next((depth for depth, part in enumerate(parts) if part), 0)
        above = above[:first] + parts[first:]
        labels.append(" ".join(dict.fromkeys(filter(None, above))))
    return labels


def _compared(rows: Sequence[Row], position: int) -> tuple[list[str], list[bool]]:
    """A row's cells above columns of numbers; and, above labels, whether each cell recurs."""
    row = rows[position]
    below = [other for other in rows[position + 1 :] if len(other) >= len(row)]
    if below.count(row) < 0.1 * len(below):  # Some exports repeat their header on each page.
        below = [other for other in below if other != row]
    over_numbers, recurs = [], []
    for index in sorted({*range(len(row))[:_COLUMNS_JUDGED], len(row) - 1}) if row else ():
        cell, cells = spell(row[index]), [spell(o[index]) for o in below if not is_gap(o[index])]
        if sum(map(_is_number, cells)) > 0.8 * len(cells):
            over_numbers.append(cell)
        elif cells and 2 * len(set(cells)) <= len(cells) and not is_gap(cell):
            recurs.append(cell in cells)
    return over_numbers, recurs


def _is_data(rows: Sequence[Row], position: int) -> bool:
    """Whether a row is like those below it, and so no header."""
    over_numbers, recurs = _compared(rows, position)
    cells = [cell for cell in over_numbers if not is_gap(cell)]
    if not all(map(_is_number, cells)):
        return False
    if recurs and (any(recurs) or len(cells) < 4 or _are_headings(cells)):
        return sum(recurs) >= (0.3 if cells else 0.6) * len(recurs)
    return bool(cells) and not _are_headings(cells)


def _are_headings(cells: list[str]) -> bool:
    """Whether numbers run as headings do: 0, 1, 2, or years, months or wavelengths."""
    if not all(re.fullmatch(r"\d[\d.]*", cell) and cell.count(".") < 2 for cell in cells):
        dated = all(re.match(r"\d+[-/]\d", cell) for cell in cells)
        return dated and len(cells) > 2 and cells == sorted(set(cells))
    numbers = list(map(float, cells))
    steps = {later - earlier for earlier, later in itertools.pairwise(numbers)}
    if steps <= {1}:
        return numbers[0] == 0 or 1900 < numbers[0] < 2100 or len(numbers) > 3
    return len(numbers) > 6 and (min(steps) > 0 or max(steps) < 0)


def _describes_columns(rows: Sequence[Row], position: int) -> bool:
    """Whether a row holds units or subheadings: only words, where the rows below have numbers."""
    if position >= len(rows) or len(rows[position]) < 2:
        return False
    if _is_dashes(rows[position]):  # Unless dashes are how this file writes an empty row.
        return not any(map(_is_dashes, rows[position + 1 :]))
    over_numbers, recurs = _compared(rows, position)
    words = [cell for cell in over_numbers if not is_gap(cell)]
    if any(recurs) or any(re.match(r"\W*\d", cell) for cell in words):
        return False
    # One word may be a stray cell in a row of data, unless nothing else there looks like data.
    alone = filled(rows[position]) == 1 or len(over_numbers) > 1
    return len(words) > 1 or (len(words) == 1 and alone)


def _is_dashes(row: Row) -> bool:
    return bool(row) and all(_DASHES.fullmatch(str(cell)) for cell in row)


def _is_number(cell: object) -> bool:
    return not isinstance(cell, str) or _NUMBER.fullmatch(cell) is not None


def _has_numbers(row: Row) -> bool:
    return any(map(_is_number, row))


def skipped_note(count: int, what: str, where: str = "") -> list[str]:
    """The note for rows that are no data, if there are any."""
    return [f"Skipped {counted(count, what)}{where}."] if count else []


def head_notes(rows: Sequence[Row], layout: Layout, unit: str) -> list[str]:
    """What there is to say about the rows above the data."""
    titles = sum(filled(row) > 0 for row in rows[: layout.top])
    where = " above the data" if layout.numbered else " above the header"
    return [*skipped_note(titles, unit, where), *layout.notes]


def footer(last: Sequence[Row], expect: Collection[str], names: Sequence[str]) -> list[str]:
    """A note for each of the last rows that is a remark or holds totals, and so is no data."""
    notes = []
    numbers_first = bool(last) and _is_number(last[0][0])
    for row in reversed(last[1:]):
        cells = [cell for cell in row if not is_null(cell) and filled([cell])]
        gaps = {name for name, cell in zip(names, row, strict=True) if not filled([cell])}
        labelled = len(cells) > 1 and _TOTAL.fullmatch(match_key(cells[0])) is not None
        # A row with every expected cell is data.
        if labelled and all(map(_is_number, cells[1:])) and gaps.intersection(expect or names):
            notes.append("Skipped the last row, which holds totals.")
        elif numbers_first and gaps and cells == [row[0]] and is_remark(str(row[0])):
            notes.append(f"Skipped the remark {str(row[0])[:60]!r} below the table.")
        else:
            break
    return notes


def is_remark(text: str) -> bool:
    """Whether a lone cell reads as a phrase, and not as a row that was cut short."""
    return re.search(r"[^\W\d].*[\s:：]\S|^[#※*]", text.strip()) is not None


def without_blank_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Drop the columns that have neither a name nor a value."""
    names = frame.columns.tolist()
    blank = [n for i, n in enumerate(names) if n == unnamed(i) and frame[n].isna().all()]
    return frame.drop(columns=blank) if blank else frame
