"""A table as it was read, and the rules for its column names."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from automl.errors import InputError, listed
from automl.wording import spelled

# Positions of rows, or one whole number for each row.
Rows = NDArray[np.intp]
# The row or rows that hold the names; False for none, and None to find out.
Header = int | Sequence[int] | None


@dataclass(frozen=True)
class Form:
    """How a table was written. A model keeps this, to read files like its own as it did then."""

    encoding: str | None = None
    sep: str | None = None
    header: Header = None


@dataclass(frozen=True)
class Request:
    """The user's reading options, and what helps to settle those that are unset."""

    encoding: str | None = None
    sep: str | None = None
    sheet: str | int | None = None
    header: Header = None
    expect: Collection[str] = ()
    """Columns by which to find the separator, the header and the sheet."""
    as_text: Collection[str] = ()
    """Columns that stay text whatever they hold."""
    trained: Form = field(default_factory=Form)


@dataclass(frozen=True)
class Table:
    """The cells, and how they were obtained."""

    frame: pd.DataFrame
    path: Path | None = None
    how: str = "table in memory"
    notes: tuple[str, ...] = ()
    form: Form = field(default_factory=Form)


def clean_name(label: object) -> str:
    """A column label as stripped text."""
    return str(label).strip().strip("\ufeff\u200b")


def unnamed(position: int) -> str:
    """The name that pandas, too, gives a column with an empty header."""
    return f"Unnamed: {position}"


def column_names(labels: Iterable[object], where: str, *, in_file: bool = False) -> list[str]:
    """Distinct, non-empty names for a header's cells."""
    names = [clean_name(label) or unnamed(position) for position, label in enumerate(labels)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        way_out = (
            f" If the names take two rows, set {spelled('header', [0, 1])}; if there are none, "
            f"{spelled('header', False)}."
        )
        raise InputError(
            f"{where} repeats the column name {listed(repeated)}. Give each column its own name."
            + way_out * in_file
        )
    return names
