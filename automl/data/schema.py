"""What was decided about each column, and the conversion that applies it to any rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from automl.compat import TEXT_DTYPE
from automl.data import dates, numerals
from automl.errors import InputError, listed
from automl.reading.cells import (
    GAPS,
    UnreadableError,
    distinct,
    fold,
    is_gap,
    spell,
    spread,
    truth,
    unreadable,
)
from automl.reading.table import clean_name

Kind = Literal["numeric", "boolean", "category", "ordinal", "date", "text", "ignored"]
_ORDER_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


@dataclass(frozen=True)
class Column:
    """One column's kind, the reason for it, and how its cells are spelled."""

    name: str
    kind: Kind
    reason: str
    decimal: str = "."
    unit: str | None = None
    """The currency, unit or percent sign that may stand beside a number."""
    date_order: str | None = None
    """"dmy", "mdy" or "ymd", for dates such as 01/02/03."""
    levels: tuple[str, ...] = ()
    """An ordinal's levels, lowest first; a category's spellings that absorb other letter cases;
    or the one mark that means true in a boolean that is otherwise empty."""
    na_is_level: bool = False

    def convert(self, values: pd.Series) -> Any:
        """The cells as an array of this column's kind."""
        if self.kind == "numeric":
            return self._numbers(values)
        if self.kind == "date":
            return self._dates(values)
        codes, cells = distinct(values)
        if self.kind == "category":
            return self._categories(codes, cells)
        if self.kind == "text":
            texts = ["" if (text := spell(cell)) in GAPS else text for cell in cells]
            return pd.array([*texts, ""], dtype=TEXT_DTYPE).take(codes)
        if self.kind == "boolean" and self.levels:
            return spread(np.array([fold(c) in self.levels for c in cells], dtype=float), codes, 0)
        return self._ranks(values, codes, cells)

    def _numbers(self, values: pd.Series) -> NDArray[np.float64]:
        if (typed := typed_numbers(values)) is not None:
            return typed
        codes, cells = distinct(values)
        amounts = numerals.read_numbers(cells, self.decimal)
        if (bad := amounts.refused(self.unit)).any():
            unit = f" in {self.unit}" if self.unit else ""
            expected = f"a number{unit} with the decimal mark {self.decimal!r}"
            raise unreadable(self.name, values, spread(bad, codes, False), expected)
        return spread(amounts.values, codes, np.nan)

    def _dates(self, values: pd.Series) -> NDArray[np.datetime64]:
        if is_typed_date(values):
            return dates.naive(values)
        codes, cells = distinct(values)
        times, bad = dates.read_dates(cells, self.date_order)
        if bad.any():
            order = _ORDER_WORDS.get(self.date_order or "", "with no doubt about day and month")
            rows = spread(bad, codes, False)
            raise unreadable(self.name, values, rows, f"a date, {order}", ", as in 2024-01-31")
        return spread(times, codes, None)

    def _categories(self, codes: NDArray[np.intp], cells: list[Any]) -> pd.Categorical:
        names = [spell(cell) for cell in cells]
        if self.levels:
            usual = {level.casefold(): level for level in self.levels}
            names = [usual.get(name.casefold(), name) for name in names]
        levels = sorted(set(names) - (GAPS - {"NA"} if self.na_is_level else GAPS))
        position = {level: code for code, level in enumerate(levels)}
        recoded = np.array([position.get(name, -1) for name in names] + [-1], dtype=np.int32)
        dtype = pd.CategoricalDtype(pd.Index(levels, dtype=TEXT_DTYPE))
        return pd.Categorical.from_codes(recoded[codes], dtype=dtype, validate=False)

    def _ranks(
        self, values: pd.Series, codes: NDArray[np.intp], cells: list[Any]
    ) -> NDArray[np.float64]:
        ranks, bad = np.full(len(cells), np.nan), np.zeros(len(cells), dtype=bool)
        for position, cell in enumerate(cells):
            try:
                ranks[position] = truth(cell) if self.kind == "boolean" else self._rank(cell)
            except UnreadableError:
                bad[position] = True
        if bad.any():
            expected = "yes or no" if self.kind == "boolean" else f"one of {listed(self.levels)}"
            raise unreadable(self.name, values, spread(bad, codes, False), expected)
        return spread(ranks, codes, np.nan)

    def _rank(self, cell: object) -> float:
        name = spell(cell)
        if name in self.levels:
            return self.levels.index(name)
        folded = [level.casefold() for level in self.levels]
        if folded.count(name.casefold()) == 1:
            return folded.index(name.casefold())
        if is_gap(cell):
            return np.nan
        raise UnreadableError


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


@dataclass(frozen=True)
class Schema:
    """The decisions for every feature column. Applying them never guesses again."""

    columns: tuple[Column, ...]

    @cached_property
    def used(self) -> tuple[Column, ...]:
        """The columns that are not ignored."""
        return tuple(column for column in self.columns if column.kind != "ignored")

    def convert(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The used columns in order, each in its kind's type, with a fresh index."""
        pairs = zip(self.used, self._labels(frame), strict=True)
        arrays = {column.name: column.convert(frame[label]) for column, label in pairs}
        return pd.DataFrame(arrays, index=pd.RangeIndex(len(frame)))

    def _labels(self, frame: pd.DataFrame) -> list[Any]:
        """The frame's own label for each used column."""
        labels = frame.columns.tolist()
        found: dict[str, list[Any]] = {}
        for label in labels:
            found.setdefault(clean_name(label), []).append(label)
        if absent := [column.name for column in self.used if column.name not in found]:
            known = {column.name for column in self.columns}
            spare = {name: own for name, own in found.items() if name not in known}
            alike = {fold(name): own for name, own in spare.items()}
            if len(alike) == len(spare):
                found |= {name: alike[fold(name)] for name in absent if fold(name) in alike}
        if absent := [name for name in absent if name not in found]:
            raise InputError(
                f"The table lacks the column{'s' * (len(absent) > 1)} {listed(absent)}, which the "
                f"model needs. Its columns are: {listed(labels)}."
            )
        if repeated := [column.name for column in self.used if len(found[column.name]) > 1]:
            raise InputError(f"More than one column is named {listed(repeated)}. Rename one.")
        return [found[column.name][0] for column in self.used]

    def summary(self) -> pd.DataFrame:
        """Each column with its kind and the reason."""
        rows = [(column.name, column.kind, column.reason) for column in self.columns]
        return pd.DataFrame(rows, columns=["column", "kind", "reason"])

    def to_json(self) -> list[dict[str, Any]]:
        """Plain data, leaving out what is at its default."""
        return [
            {
                field.name: list(value) if isinstance(value, tuple) else value
                for field in fields(column)
                if (value := getattr(column, field.name)) != field.default
            }
            for column in self.columns
        ]

    @classmethod
    def from_json(cls, data: Sequence[Mapping[str, Any]]) -> Self:
        """The schema that `to_json` described."""
        items: list[dict[str, Any]] = [
            {**item, "levels": tuple(item.get("levels", ()))} for item in data
        ]
        return cls(tuple(Column(**item) for item in items))
