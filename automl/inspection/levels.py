"""Divide rows by a column: into its values, or into bands of its numbers or dates."""

import contextlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from automl.arrays import Array
from automl.data.columns import parse_column
from automl.data.schema import Column, Schema
from automl.errors import InputError
from automl.reading.table import Table, clean_name

_BANDS, _FEW_NUMBERS, _MOST_LEVELS = 5, 10, 60
EMPTY, OTHER = "(empty)", "(other)"


@dataclass(frozen=True, eq=False)
class Levels:
    """`codes` holds each row's position in `names`. `ordered` levels run from low to high."""

    codes: Array
    names: list[Any]
    ordered: bool

    def rows(self) -> list[Array]:
        order = np.argsort(self.codes.astype(np.int8), kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.codes))[:-1])

    def unnamed(self, level: int) -> str:
        """The level in words that quote no cell, to follow "rows"."""
        name, filled = self.names[level], len(self.names) - (EMPTY in self.names)
        if name in (EMPTY, OTHER):
            return "where it is empty" if name == EMPTY else "with one of its rarest values"
        if self.ordered:
            ends = {0: "with its lowest values", filled - 1: "with its highest values"}
            return ends.get(level, f"in band {level + 1} of {filled}, counted from the lowest")
        sizes = np.bincount(self.codes)[:filled]
        rank = int((sizes > sizes[level]).sum()) + 1
        return (
            f"with its value number {rank} by frequency" if rank > 1 else "with its commonest value"
        )


def levels_of_cells(cells: pd.Series, schema: Schema) -> Levels:
    """For a column as it was given, be it a feature or not."""
    name = clean_name(cells.name)
    column = next((each for each in schema.used if each.name == name), None)
    if cells.dtype.kind in "biufM":
        return levels_of(cells, banded=column is None or column.kind != "category")
    if column is not None and column.kind in ("numeric", "date", "category"):
        return levels_of(pd.Series(column.convert(cells)))
    words = levels_of(pd.Series(Column(name, "category", "").convert(cells)))
    if column is None and len(words.names) > _FEW_NUMBERS:
        with contextlib.suppress(InputError):
            return levels_of(parse_column(Table(cells.to_frame(name)), name))
    return words


def levels_of(values: pd.Series, *, banded: bool = True) -> Levels:
    """For a typed column."""
    ordered = banded and values.dtype.kind in "biufM"
    codes, distinct = pd.factorize(values, sort=True)
    sizes = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:]
    if ordered and len(distinct) > _FEW_NUMBERS:
        # Each value goes whole into the band that its middle row falls in.
        bands = (np.cumsum(sizes) - sizes / 2) * _BANDS // sizes.sum()
        _, starts, merged = np.unique(bands, return_index=True, return_inverse=True)
        ends = np.append(starts[1:], len(distinct)) - 1
        names = _band_names(distinct[starts], distinct[ends])
    else:
        kept = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_LEVELS])
        merged = np.full(len(distinct), len(kept))
        merged[kept] = np.arange(len(kept))
        names = distinct[kept].tolist() + [OTHER] * (len(kept) < len(distinct))
    codes = np.append(merged, len(names))[codes]
    return Levels(codes, names + [EMPTY] * bool((codes == len(names)).any()), ordered)


def _band_names(lows: pd.Index, highs: pd.Index) -> list[str]:
    """As short as still tells the bands apart."""
    dates = isinstance(lows, pd.DatetimeIndex)
    for form in ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S.%f") if dates else (".6g", ".17g"):
        ends = [(f"{low:{form}}", f"{high:{form}}") for low, high in zip(lows, highs, strict=True)]
        names = [" to ".join(dict.fromkeys(pair)) for pair in ends]
        if len(set(names)) == len(names):
            break
    return names
