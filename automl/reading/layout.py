"""Where the table lies in a sheet or text file: its header, and what surrounds the data."""

import re
import statistics
from collections.abc import Collection, Sequence

import pandas as pd

from automl.errors import counted
from automl.reading.cells import fold, is_null
from automl.reading.table import unnamed

HEAD_ROWS = 100
_TOTAL = re.compile(r"(?:(?:grand )?totals?|sum|summe|gesamt|合計|総計|計):?")
_NUMBER = re.compile(r"\W*\d[\d\W]*")

Row = Sequence[object]


def filled(row: Row) -> int:
    """How many cells of a row hold something."""
    return sum(not isinstance(cell, str) or bool(cell.strip()) for cell in row)


def matches(row: Row, expect: Collection[str]) -> int:
    """How many of the expected names a row holds."""
    return len({fold(name) for name in expect} & set(map(fold, row))) if expect else 0


def find_header(rows: Sequence[Row], expect: Collection[str]) -> int | None:
    """The position of the header among a file's first rows; None if they are all empty."""
    counts = [filled(row) for row in rows]
    used = [position for position, count in enumerate(counts) if count]
    if not used:
        return None
    usual = statistics.median_high(counts[position] for position in used[len(used) // 2 :])
    # A title or a line of export details fills fewer cells than the rows below it. So may a
    # header whose first cell, above an index, is empty.
    full = [i for i in used if counts[i] >= usual - (not filled(rows[i][:1]))]
    first_data = next((i for i in full[1:] if _has_numbers(rows[i])), len(rows))
    for position in [i for i in full if i < first_data] + used:
        if matches(rows[position], expect):
            return position
    above = [i for i in used if i < full[0] and counts[i] > 1]
    if above and _has_numbers(rows[full[0]]) and not _has_numbers(rows[above[-1]]):
        return above[-1]
    return full[0]


def _has_numbers(row: Row) -> bool:
    return any(not isinstance(cell, str) or _NUMBER.fullmatch(cell) for cell in row)


def skipped_note(above: Sequence[Row], unit: str) -> list[str]:
    """The note for title rows."""
    count = sum(filled(row) > 0 for row in above)
    return [f"Skipped {counted(count, unit)} above the header."] if count else []


def empty_note(count: int) -> list[str]:
    """The note for rows without any value."""
    return [f"Skipped {counted(count, 'empty row')}."] if count else []


def is_total(row: Row) -> bool:
    """Whether a row is a label such as "Total" followed by nothing but numbers."""
    cells = [cell for cell in row if not is_null(cell) and filled([cell])]
    labelled = len(cells) > 1 and _TOTAL.fullmatch(fold(cells[0])) is not None
    return labelled and all(_has_numbers([cell]) for cell in cells[1:])


def total_note(last: Row, expect: Collection[str], names: Sequence[str]) -> list[str]:
    """The note for a last row that holds totals. A row with every expected cell is data."""
    gaps = {name for name, cell in zip(names, last, strict=True) if not filled([cell])}
    if is_total(last) and (gaps.intersection(expect) if expect else gaps):
        return ["Skipped the last row, which holds totals."]
    return []


def without_blank_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Drop the columns that have neither a name nor a value."""
    blank = [
        name
        for position, name in enumerate(frame.columns.tolist())
        if name == unnamed(position) and frame[name].isna().all()
    ]
    return frame.drop(columns=blank) if blank else frame
