"""What was decided about each column, and the conversion that applies it to any rows."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import Any, Literal, Self

import pandas as pd

from automl.data import conversion
from automl.errors import InputError, listed
from automl.reading.cells import match_key
from automl.reading.table import Form, clean_name

Kind = Literal["numeric", "boolean", "category", "ordinal", "date", "text", "ignored"]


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
    capped: bool = False
    """Whether there are bounds such as >20 among the numbers."""

    # What follows settles other spellings in new rows. At the defaults, it is unknown.
    known: tuple[str, ...] = field(default=(), compare=False)
    """A category's levels in training; beside a boolean's one mark, the other values met."""
    sizes: tuple[float, ...] = field(default=(), compare=False)
    """Roughly the smallest and the largest size of a number in training, zero apart."""
    whole: bool = field(default=False, compare=False)
    grouped: bool = field(default=False, compare=False)
    """Whether thousands were marked, as in 1,200."""
    zoned: bool | None = field(default=None, compare=False)
    """True if times had an offset from UTC, and False if they had no zone."""
    filled: bool = field(default=False, compare=False)
    """Whether gaps were rare."""

    @cached_property
    def known_set(self) -> frozenset[str]:
        return frozenset(self.known)

    @cached_property
    def known_alike(self) -> dict[str, list[str]]:
        """The known levels under a key that ignores their spelling."""
        alike: dict[str, list[str]] = {}
        for level in self.known:
            alike.setdefault(conversion.loose(level), []).append(level)
        # Beside AA and Aa, case is the meaning, and so aa is another level.
        cased = len({level.casefold() for level in self.known}) < len(self.known)
        return {} if cased else alike

    def convert(
        self, values: pd.Series, *, decimal: str | None = None, day_first: bool | None = None
    ) -> Any:
        """The cells as an array of this column's kind. The options say how they are spelled."""
        if self.kind == "numeric":
            return conversion.to_numbers(self, values, decimal)
        if self.kind == "date":
            return conversion.to_dates(self, values, day_first)
        if self.kind == "category":
            return conversion.to_categories(self, values)
        if self.kind == "text":
            return conversion.to_text(values)
        return conversion.to_ranks(self, values)


@dataclass(frozen=True)
class Schema:
    """The decisions for every feature column, and the form of the table that they came from."""

    columns: tuple[Column, ...]
    form: Form = field(default_factory=Form, compare=False)
    other_columns: tuple[tuple[int, str], ...] = field(default=(), compare=False)
    """The position and name of each column that is no feature, such as the target."""

    @cached_property
    def used(self) -> tuple[Column, ...]:
        """The columns that are not ignored."""
        return tuple(column for column in self.columns if column.kind != "ignored")

    def convert(self, frame: pd.DataFrame, **spelling: Any) -> pd.DataFrame:
        """The used columns in order, each in its kind's type, with a fresh index."""
        pairs = zip(self.used, self._labels(frame), strict=True)
        arrays = {column.name: column.convert(frame[label], **spelling) for column, label in pairs}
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
            alike = {match_key(name): own for name, own in spare.items()}
            if len(alike) == len(spare):
                found |= {
                    name: alike[match_key(name)] for name in absent if match_key(name) in alike
                }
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
                each.name: list(value) if isinstance(value, tuple) else value
                for each in fields(column)
                if (value := getattr(column, each.name)) != each.default
            }
            for column in self.columns
        ]

    def source_to_json(self) -> dict[str, Any]:
        """Plain data on the form of the training table."""
        return {"form": asdict(self.form), "other_columns": list(map(list, self.other_columns))}

    @classmethod
    def from_json(
        cls, data: Sequence[Mapping[str, Any]], source: Mapping[str, Any] | None = None
    ) -> Self:
        """The schema that `to_json` and `source_to_json` described."""
        items: list[dict[str, Any]] = [
            {key: tuple(value) if isinstance(value, list) else value for key, value in item.items()}
            for item in data
        ]
        columns = tuple(Column(**item) for item in items)
        if source is None:
            return cls(columns)
        return cls(columns, Form(**source["form"]), tuple(map(tuple, source["other_columns"])))
