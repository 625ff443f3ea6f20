"""A table as it was read, and the rules for its column names."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from automl.errors import InputError, listed

# Positions of rows, or one whole number for each row.
Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Table:
    """The cells, and how they were obtained."""

    frame: pd.DataFrame
    path: Path | None = None
    how: str = "table in memory"
    notes: tuple[str, ...] = ()
    sep: str | None = None
    """The separator of a text file, which is evidence about its decimal mark."""


def clean_name(label: object) -> str:
    """A column label as stripped text."""
    return str(label).strip().strip("\ufeff\u200b")


def unnamed(position: int) -> str:
    """The name that pandas, too, gives a column with an empty header."""
    return f"Unnamed: {position}"


def column_names(labels: Iterable[object], where: str) -> list[str]:
    """Distinct, non-empty names for a header's cells."""
    names = [clean_name(label) or unnamed(position) for position, label in enumerate(labels)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"{where} repeats the column name {listed(repeated)}. Give each column its own name."
        )
    return names
