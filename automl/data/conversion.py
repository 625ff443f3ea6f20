"""Apply what was decided about a column to any cells, however they are spelled.

A cell that can mean only one thing is read as that. Any other is an error.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from automl.compat import TEXT_DTYPE
from automl.data import dates, numerals
from automl.errors import listed
from automl.reading.cells import (
    GAPS,
    CellError,
    UnreadableError,
    bad_cell,
    distinct,
    is_gap,
    match_key,
    spell,
    spread,
    truth,
    unreadable,
)
from automl.wording import spelled

if TYPE_CHECKING:
    from automl.data.schema import Column

_TICKS = frozenset("○〇◯●◎✓✔☑√レ")
_PADDED_NUMBER = re.compile(r"0*([0-9]+)(?:[.,]([0-9]*?)0*)?")
# A reading counts as possible up to this many times outside the sizes seen in training.
_MARGIN = 10


def typed_numbers(values: pd.Series) -> NDArray[np.float64] | None:
    """A column of a numeric type as floats, with infinities as NaN; None for other types."""
    dtype = values.dtype
    if dtype.kind == "m":
        values = values.dt.total_seconds()
    elif dtype.kind not in "biuf":
        return None
    if isinstance(dtype, np.dtype):
        numbers = np.asarray(values.to_numpy(), dtype=np.float64)
    else:
        numbers = values.to_numpy(dtype=np.float64, na_value=np.nan)
    if dtype.kind == "f" and (infinite := np.isinf(numbers)).any():
        return np.where(infinite, np.nan, numbers)
    return numbers


def is_typed_date(values: pd.Series) -> bool:
    """Whether a column's type is a date or time."""
    return bool(values.dtype.kind == "M")


def to_numbers(column: Column, values: pd.Series, decimal: str | None) -> NDArray[np.float64]:
    """Numbers in the column's unit."""
    numbers, bare = typed_numbers(values), np.True_
    if numbers is None:
        codes, cells = distinct(values)
        amounts = _amounts(column, values, codes, cells, decimal)
        numbers = spread(amounts.values, codes, np.nan)
        bare = spread(amounts.units == "", codes, False)  # type: ignore[assignment]
    if column.unit == "%" and column.sizes:
        return _as_fractions(column, values, numbers, bare & (np.abs(numbers) > 0))
    return numbers


def _amounts(
    column: Column, values: pd.Series, codes: NDArray[np.intp], cells: list[Any], stated: str | None
) -> numerals.Amounts:
    def read(mark: str) -> numerals.Amounts:
        return numerals.read_numbers(cells, mark, capped=column.capped).in_unit(column.unit)

    mark = stated or column.decimal
    usual, other_mark = read(mark), "," if mark == "." else "."
    if (bad := usual.refused(column.unit)).any():
        if not (other := read(other_mark)).refused(column.unit).any():
            return other
        unit = f" in {column.unit}" if column.unit else ""
        expected = f"a number{unit} with the decimal mark {mark!r}"
        raise unreadable(column.name, values, spread(bad, codes, False), expected)
    if stated or not column.sizes or not numerals.may_be_either(cells, other_mark):
        return usual
    other = read(other_mark)
    differ = (usual.values != other.values) & ~np.isnan(usual.values)
    if other.bad.any() or not differ.any():
        return usual
    fits, other_fits = (_like_training(column, each.values[differ]) for each in (usual, other))
    as_trained = column.grouped or not any(other_mark in cells[i] for i in np.flatnonzero(differ))
    if (fits or not other_fits) if as_trained else (fits and not other_fits):
        return usual
    if other_fits and not fits and not as_trained:
        return other
    raise bad_cell(
        column.name,
        values,
        spread(differ, codes, False),
        f"is ambiguous. It could be {usual.values[differ][0]:g} or {other.values[differ][0]:g}. "
        f"Set {spelled('decimal')} to '.' or ',', whichever marks decimals in this table, or "
        "give the column as numbers.",
    )


def _like_training(column: Column, numbers: NDArray[np.float64]) -> bool:
    low, high = column.sizes
    fractions = column.whole and (numbers % 1).any()
    return bool(low / _MARGIN <= np.median(np.abs(numbers)) <= high * _MARGIN and not fractions)


def _as_fractions(
    column: Column, values: pd.Series, numbers: NDArray[np.float64], bare: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """Where training had 37%, a number without the sign may be 37 or 0.37."""
    if not bare.any():
        return numbers
    (low, high), sizes = column.sizes, np.abs(numbers[bare])
    fractions = sizes.max() <= max(1, 1.5 * high)
    points = (sizes.min() if fractions else sizes.max()) / 100 >= low
    if fractions != points:
        return np.where(bare, (numbers / 100).round(14), numbers) if points else numbers
    first = numbers[bare][0]
    problem = f"could be {first:g}% or {100 * first:g}%. Write it with %, as in training."
    raise bad_cell(column.name, values, bare, problem)


def to_dates(column: Column, values: pd.Series, day_first: bool | None) -> NDArray[np.datetime64]:
    """Times without a zone: in UTC if training had a zone, and else as the clock showed."""
    times = dates.naive(values) if is_typed_date(values) else _read_dates(column, values, day_first)
    if column.zoned is not None:
        has_zone, shifted = dates.zones(values)
        if (bad := ~np.isnat(times) & (~has_zone if column.zoned else shifted)).any():
            raise _zone_error(column, values, bad)
    return times


def _zone_error(column: Column, values: pd.Series, bad: NDArray[np.bool_]) -> CellError:
    problem = (
        "has no time zone, but the times in training had one. Add it, as in "
        "2024-01-31T09:00+09:00 or by pandas' dt.tz_localize."
        if column.zoned
        else "has a time zone, but the times in training had none. Give the time as the clocks in "
        "training showed it, without a zone; pandas' dt.tz_localize(None) removes one."
    )
    return bad_cell(column.name, values, bad, problem)


def _read_dates(
    column: Column, values: pd.Series, day_first: bool | None
) -> NDArray[np.datetime64]:
    codes, cells = distinct(values)
    order = column.date_order
    if day_first is not None:
        order = "dmy" if day_first else "ymd" if order == "ymd" else "mdy"
    times, bad = dates.read_dates(cells, order)
    if not bad.any():
        return spread(times, codes, None)
    readings = [dates.read_dates(cells, each) for each in dates.ORDERS if day_first is None]
    fitting = [reading.values for reading in readings if not reading.bad.any()]
    if len(fitting) == 1:
        return spread(fitting[0], codes, None)
    way_out = f", or set {spelled('day_first')}" if fitting else ""
    words = dates.ORDERS.get(order or "", "with no doubt about day and month")
    rows = spread(bad, codes, False)
    raise unreadable(column.name, values, rows, f"a date, {words}", f", as in 2024-01-31{way_out}")


def to_text(values: pd.Series) -> Any:
    """Free text, in which a gap is empty."""
    codes, cells = distinct(values)
    texts = ["" if (text := spell(cell)) in GAPS else text for cell in cells]
    return pd.array([*texts, ""], dtype=TEXT_DTYPE).take(codes)


def loose(level: str) -> str:
    """A key that ignores letter case, inner spacing, padding with zeros and the decimal mark."""
    if match := _PADDED_NUMBER.fullmatch(level):
        return f"{match[1]}.{match[2] or ''}"
    return " ".join(level.casefold().split())


def to_categories(column: Column, values: pd.Series) -> pd.Categorical:
    """Levels in training's spelling. A level that is like none of training's stays as it is."""
    codes, cells = distinct(values)
    names = [spell(cell) for cell in cells]
    if column.levels:
        usual = {level.casefold(): level for level in column.levels}
        names = [usual.get(name.casefold(), name) for name in names]
    gaps = GAPS - {"NA"} if column.na_is_level else GAPS
    for index, name in enumerate(names if column.known else ()):
        if name in column.known_set or name in gaps:
            continue
        alike = column.known_alike.get(loose(name), [])
        if len(alike) == 1:
            names[index] = alike[0]
        elif alike and not isinstance(cells[index], str):
            problem = f"could be any of {listed(alike)}. Give the column as text."
            raise bad_cell(column.name, values, codes == index, problem)
    levels = sorted(set(names) - gaps)
    position = {level: code for code, level in enumerate(levels)}
    recoded = np.array([position.get(name, -1) for name in names] + [-1], dtype=np.int32)
    dtype = pd.CategoricalDtype(pd.Index(levels, dtype=TEXT_DTYPE))
    return pd.Categorical.from_codes(recoded[codes], dtype=dtype, validate=False)


def to_ranks(column: Column, values: pd.Series) -> NDArray[np.float64]:
    """A boolean as 0 or 1, or an ordinal's position among its levels."""
    is_tick_box = column.kind == "boolean" and bool(column.levels)
    read = _tick if is_tick_box else _rank if column.levels else lambda _, cell: truth(cell)
    codes, cells = distinct(values)
    ranks, bad = np.full(len(cells), np.nan), np.zeros(len(cells), dtype=bool)
    for position, cell in enumerate(cells):
        try:
            ranks[position] = read(column, cell)
        except UnreadableError:
            bad[position] = True
    if bad.any():
        expected = f"one of {listed(column.levels)}" if column.levels else "yes or no"
        expected = f"{listed(column.levels)} or empty" if is_tick_box else expected
        raise unreadable(column.name, values, spread(bad, codes, False), expected)
    return spread(ranks, codes, 0 if is_tick_box else np.nan)


def _tick(column: Column, cell: object) -> float:
    word, mark = match_key(cell), column.levels[0]
    if word == mark or word in column.known or is_gap(cell):
        return word == mark
    if word == "×" and mark in _TICKS:
        return 0
    ticked = 1 if word in _TICKS else truth(cell)
    try:
        return ticked == truth(mark)
    except UnreadableError:
        if _PADDED_NUMBER.fullmatch(mark) and word == "1":
            raise  # Beside 5 or empty, 1 is another amount.
        return ticked


def _rank(column: Column, cell: object) -> float:
    name = spell(cell)
    if name in column.levels:
        return column.levels.index(name)
    keys = [loose(level) for level in column.levels]
    if keys.count(loose(name)) == 1:
        return keys.index(loose(name))
    if is_gap(cell):
        return np.nan
    raise UnreadableError
