"""Decide from all of a column's cells whether they are numbers or dates, and in which style."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from automl.data import dates, numerals
from automl.data.conversion import is_typed_date, typed_numbers
from automl.data.schema import Column
from automl.errors import InputError
from automl.reading.cells import (
    JAPANESE,
    bad_cell,
    cell_at,
    distinct,
    is_gap,
    spread,
    tidy,
    unreadable,
)
from automl.reading.table import Table
from automl.wording import spelled

_SAMPLE = 60
_CODE = re.compile(r"0[0-9]+|[0-9]{16,}")
_FEW_VALUES = 10
_SCALES = ("%", "千円", "万円", "億円")
MIXED = "numbers mixed with other values"


@dataclass
class Cells:
    """A column without a type of its own, as distinct values with their counts."""

    name: str
    values: pd.Series
    _amounts: dict[str, numerals.Amounts] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.codes, self.distinct = distinct(self.values)
        self.counts = np.bincount(self.codes + 1, minlength=len(self.distinct) + 1)[1:]

    @cached_property
    def sample(self) -> list[Any]:
        """Distinct values from all over the column, without gaps."""
        step = max(1, len(self.distinct) // _SAMPLE)
        common = np.argsort(-self.counts, kind="stable")[:3].tolist()
        chosen = sorted({*range(0, len(self.distinct), step), *common})
        return [self.distinct[i] for i in chosen if not is_gap(self.distinct[i])]

    @cached_property
    def may_be_numbers(self) -> bool:
        """A quick test that spares columns of words a full reading."""
        return any(self._readable(numerals.read_numbers(self.sample, m).bad) for m in ".,")

    @cached_property
    def may_be_dates(self) -> bool:
        """The same, for dates."""
        orders = dates.ORDERS if self.needs_order else (None,)
        return any(self._readable(dates.read_dates(self.sample, o).bad) for o in orders)

    @cached_property
    def needs_order(self) -> bool:
        """Whether there are dates such as 01/02/2024."""
        cells = self.distinct if len(self.distinct) < 5_000 else self.sample
        return any(map(dates.needs_order, cells))

    @cached_property
    def is_code(self) -> bool:
        """Whether the cells are digits whose leading zeros or length a number would lose."""
        texts = [tidy(cell) for cell in self.sample if isinstance(cell, str)]
        if any("." in text or "," in text for text in texts):
            return False
        return any(isinstance(c, str) and _CODE.fullmatch(tidy(c)) for c in self.distinct)

    @cached_property
    def marks(self) -> list[str]:
        """The decimal marks under which the most cells are readable."""
        for mark, other in (".,", ",."):
            # A value that only one mark can read spares the other a full reading.
            settled = numerals.read_numbers(self.sample, other).bad.any()
            if settled and not numerals.read_numbers(self.sample, mark).bad.any():
                return [mark]
        return self.best(numerals.MARKS, lambda mark: self.amounts(mark).bad)

    @cached_property
    def readings(self) -> dict[str, dates.Dates]:
        """The dates under each order that reads the most cells."""
        fitting = (o for o in dates.ORDERS if not dates.read_dates(self.sample, o).bad.any())
        orders = tuple(fitting) or dates.ORDERS
        found = {order: dates.read_dates(self.distinct, order) for order in orders}
        return {order: found[order] for order in self.best(orders, lambda o: found[o].bad)}

    def amounts(self, mark: str) -> numerals.Amounts:
        """The distinct values as numbers."""
        if mark not in self._amounts:
            self._amounts[mark] = numerals.read_numbers(self.distinct, mark)
        return self._amounts[mark]

    def best(self, styles: Collection[str], bad: Callable[[str], NDArray[np.bool_]]) -> list[str]:
        """The styles that leave the fewest cells unreadable."""
        faults = {style: int(self.counts[bad(style)].sum()) for style in styles}
        return [style for style in styles if faults[style] == min(faults.values())]

    def first(self, chosen: NDArray[np.bool_]) -> str:
        """The first cell with one of the chosen distinct values, for a message."""
        return cell_at(self.values, int(spread(chosen, self.codes, False).argmax()))

    def _readable(self, bad: NDArray[np.bool_]) -> bool:
        return 3 * int((~bad).sum()) >= max(len(bad), 1)


class Styles:
    """Reads columns as numbers or dates, using the rest of the table where one cannot tell."""

    def __init__(self, table: Table, decimal: str | None, day_first: bool | None) -> None:
        if decimal not in (None, *numerals.MARKS):
            raise InputError(f"{spelled('decimal')} must be '.' or ','; got {decimal!r}.")
        self._table, self._decimal, self._day_first = table, decimal, day_first
        self._cells: dict[str, Cells] = {}

    def cells(self, name: str) -> Cells:
        """A column's distinct values."""
        if name not in self._cells:
            self._cells[name] = Cells(name, self._table.frame[name])
        return self._cells[name]

    @cached_property
    def _untyped(self) -> list[Cells]:
        kinds = self._table.frame.dtypes.items()
        return [self.cells(name) for name, dtype in kinds if dtype.kind not in "biufmM"]

    @cached_property
    def _japanese(self) -> bool:
        return any(JAPANESE.search(name) for name in self._table.frame.columns.tolist())

    @cached_property
    def _table_mark(self) -> str | None:
        """The decimal mark that the table as a whole shows, if it shows just one."""
        numbers = [cells for cells in self._untyped if cells.may_be_numbers]
        settled = [cells for cells in numbers if len(cells.marks) == 1]
        seen = {cells.marks[0] for cells in settled if not cells.amounts(cells.marks[0]).bad.any()}
        if self._table.form.sep is not None:
            floats = (values for _, values in self._table.frame.items() if values.dtype.kind == "f")
            seen |= {"."} if any(_has_fractions(values) for values in floats) else set()
        if not seen and self._japanese:
            return "."
        return seen.pop() if len(seen) == 1 else None

    def typed_mark(self, values: pd.Series) -> str:
        """The mark to expect when a column of plain numbers later arrives as text."""
        if self._table.form.sep in (None, ",") and self._decimal is None:
            return "."
        mark = self._decimal or self._table_mark or "."
        return "." if mark == "," and self._table.form.sep and _has_fractions(values) else mark

    def as_numbers(self, cells: Cells, *, forced: bool = False) -> Column | None:
        """The column as numbers; None if it is something else. A near miss is an error."""
        if not forced and (not cells.may_be_numbers or cells.is_code):
            return None
        mark = self._decimal if self._decimal in cells.marks else cells.marks[0]
        amounts = cells.amounts(mark)
        # With few values, as in 0, 1, 2 and 3+, a bound is better kept as a level.
        capped = bool(amounts.bad.any() and (forced or (~amounts.bad).sum() > _FEW_VALUES))
        if capped:
            bounded = numerals.read_numbers(cells.distinct, mark, capped=True)
            capped = bool((bounded.bad != amounts.bad).any())
            amounts = bounded
        units = Counter(amounts.units[amounts.units != ""].tolist())
        unit = units.most_common(1)[0][0] if units else None
        amounts = amounts.in_unit(unit)
        bad, read = amounts.refused(unit), ~np.isnan(amounts.values)
        if unit in _SCALES or (len(units) > 1 and not bad.any()):
            # Beside 12%, a bare 12 could be either 12% or 1200%.
            written = np.array([isinstance(cell, str) or unit != "%" for cell in cells.distinct])
            bad = bad | (written & read & (amounts.units == "") & (amounts.values != 0))
        if unit == numerals.CLOCK:
            bad = bad | _minutes_among_hours(cells, amounts)
        if bad.any():
            _refuse_mixed_marks(cells, mark)
            only_units_differ = not amounts.bad.any() and len(cells.distinct) > 2 * _FEW_VALUES
            expected = f"a number in {unit}" if unit else "a number"
            _refuse_near_miss(cells, bad, read, expected, forced or only_units_differ)
            return None
        if len(cells.marks) > 1 and self._decimal is None:
            mark = self._settle_mark(cells, unit)
        reason = "numbers" + (f" in {unit}" if unit else "")
        reason = "times of day or durations, in seconds" if unit == numerals.CLOCK else reason
        reason += " with a decimal comma" * (mark == ",")
        reason += f"; {MIXED}, read as their bounds" * capped
        other = "," if mark == "." else "."
        grouped = any(isinstance(cell, str) and other in cell for cell in cells.distinct)
        return Column(cells.name, "numeric", reason, mark, unit, capped=capped, grouped=grouped)

    def _settle_mark(self, cells: Cells, unit: str | None) -> str:
        point, comma = cells.amounts(".").values, cells.amounts(",").values
        differ = (point != comma) & ~np.isnan(point)
        if unit in numerals.POINT_CURRENCIES and self._table_mark != ",":
            return "."
        if self._table_mark is not None or not differ.any():
            return self._table_mark or "."
        doubtful = [cell for cell, flag in zip(cells.distinct, differ, strict=True) if flag]
        if self._table.form.sep == "," and all("." in cell for cell in doubtful):
            return "."
        raise InputError(
            f"Column {cells.name!r}: {cells.first(differ)} is ambiguous. It could be "
            f"{point[differ][0]:g} or {comma[differ][0]:g}, and nothing else in the table settles "
            f"it. Set {spelled('decimal')} to '.' or ',', whichever marks decimals in this table."
        )

    def as_dates(self, cells: Cells, *, forced: bool = False) -> Column | None:
        """The column as dates; None if it is something else. A near miss is an error."""
        if not forced and (cells.may_be_numbers or not cells.may_be_dates):
            return None
        order = None
        if cells.needs_order:
            times, bad = next(iter(cells.readings.values()))
        else:
            times, bad = dates.read_dates(cells.distinct, None)
        if bad.any():
            _refuse_near_miss(cells, bad, ~np.isnat(times), "a date", forced)
            return None
        if cells.needs_order:
            order = self._settle_order(cells)
        reason = f"dates, {dates.ORDERS[order]}" if order else "dates"
        return Column(cells.name, "date", reason, date_order=order)

    def _settle_order(self, cells: Cells) -> str | None:
        if self._day_first is not None:
            stated = "dmy" if self._day_first else "mdy"
            only_year_first = not self._day_first and self._orders(cells)[-1] == "ymd"
            return "ymd" if only_year_first else stated
        orders = self._orders(cells)
        if len(orders) == 1:
            return orders[0]
        others = [c for c in self._untyped if c.may_be_dates and c.needs_order]
        shown = {self._orders(c)[0] for c in others if len(self._orders(c)) == 1}
        if len(shown) == 1 and shown <= set(orders):
            return shown.pop()
        one, other = (cells.readings[order].values for order in (orders[0], orders[-1]))
        differ = (one != other) & ~np.isnat(one)
        if not differ.any():
            return None
        raise InputError(
            f"Column {cells.name!r}: the date {cells.first(differ)} is ambiguous. It could be "
            f"{str(one[differ][0])[:10]} or {str(other[differ][0])[:10]}, and nothing else in the "
            f"table settles it. Set {spelled('day_first')} to true or false."
        )

    def _orders(self, cells: Cells) -> list[str]:
        """The orders that fit a column."""
        spans = {order: _span(found.values) for order, found in cells.readings.items()}
        # Any 31/01/24 also reads as a day of 2031. That is a rival only where people write
        # the year first, or where it scatters the dates less.
        if len(spans) > 1 and "ymd" in spans and not self._japanese:
            rivals = [span for order, span in spans.items() if order != "ymd"]
            if spans["ymd"] >= min(rivals):
                del spans["ymd"]
        return list(spans)

    def as_quantity(self, name: str) -> Column | None:
        """A column as numbers or as dates, whichever it is."""
        values = self._table.frame[name]
        if typed_numbers(values) is not None:
            return Column(name, "numeric", "numbers")
        if is_typed_date(values):
            return Column(name, "date", "dates")
        cells = self.cells(name)
        if cells.may_be_numbers:
            return self.as_numbers(cells, forced=True)
        return self.as_dates(cells, forced=cells.may_be_dates)


def _span(times: NDArray[np.datetime64]) -> int:
    known = times[~np.isnat(times)].astype(np.int64)
    return int(np.ptp(known)) if len(known) else 0


def _has_fractions(values: pd.Series) -> bool:
    numbers = typed_numbers(values)
    return numbers is not None and bool((np.floor(numbers) < numbers).any())


def _minutes_among_hours(cells: Cells, amounts: numerals.Amounts) -> NDArray[np.bool_]:
    """The cells such as 59:30 among others such as 1:02:03, which cannot be hours and minutes."""
    colons = np.array([str(cell).count(":") for cell in cells.distinct])
    return np.asarray((colons == 1) & (amounts.values > 86_400) & (colons == 2).any())


def _refuse_mixed_marks(cells: Cells, mark: str) -> None:
    bad, others = cells.amounts(mark).bad, cells.amounts("," if mark == "." else ".").bad
    if bad.any() and not (bad & others).any() and len(cells.distinct) > _FEW_VALUES:
        problem = (
            f"and {cells.first(others)} have different decimal marks: they are mixed in this "
            f"column. Write all with one mark{_other_kind()}."
        )
        raise bad_cell(cells.name, cells.values, spread(bad, cells.codes, False), problem)


def _other_kind() -> str:
    options = f"{spelled('categorical_features')} or {spelled('ignore_features')}"
    return f", or name the column in {options}"


def _refuse_near_miss(
    cells: Cells, bad: NDArray[np.bool_], read: NDArray[np.bool_], expected: str, forced: bool
) -> None:
    """Refuse a column that a few stray cells would otherwise turn into a category."""
    good = read & ~bad
    faults = int(cells.counts[bad].sum())
    share = faults / (faults + int(cells.counts[good].sum()))
    varied = good.sum() > _FEW_VALUES
    stray = share <= 0.02 or (faults == 1 and good.sum() > 2)
    # Many different cells suggest codes, such as ticket numbers, unless they are amounts too.
    amounts = sum(numerals.is_amount_in_words(cells.distinct[i]) for i in np.flatnonzero(bad))
    most = 0.5 if bad.sum() <= 3 or 2 * amounts > bad.sum() else 0.1
    if forced or stray or (varied and share <= most):
        rows = spread(bad, cells.codes, False)
        raise unreadable(cells.name, cells.values, rows, expected, _other_kind())
