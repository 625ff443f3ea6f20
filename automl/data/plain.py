"""Give a text file's column its type, when the spelling leaves no doubt."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from automl.data.cells import GAPS

_PEEK = 16
_START = re.compile(r"[-+]?(?:[0-9]*\.?[0-9]+\.?(?:e[-+]?[0-9]+)?|inf)", re.IGNORECASE)
# 1.200 may be a thousand and two hundred; a column of nothing else stays text.
_MAY_BE_GROUPED = r"^[-+]?([1-9][0-9]{0,2}\.[0-9]{3}|[0-9]+)$"
_BOOLEANS = frozenset({"true", "false"})
_LARGEST_EXACT = 2**53


def typed_column(cells: pa.ChunkedArray) -> Any:
    """A column of text as numbers or booleans if it plainly is, or else as stripped text."""
    first = [cell.strip() for cell in cells.slice(0, _PEEK).to_pylist()]
    present = [cell for cell in first if cell not in GAPS]
    if all(map(_START.fullmatch, present)):
        numbers = _numbers(cells, present)
        if numbers is not None:
            return numbers
    elif all(cell.lower() in _BOOLEANS for cell in present):
        words = pc.utf8_lower(_with_nulls(cells, GAPS))
        if set(pc.unique(words).to_pylist()) <= {*_BOOLEANS, None}:
            truths = pc.equal(words, "true")
            return pd.array(truths.to_numpy(), dtype="boolean" if truths.null_count else bool)
    return text_column(cells)


def text_column(cells: pa.ChunkedArray) -> Any:
    """A column as stripped text, in which only an empty cell is missing."""
    return pd.array(_with_nulls(cells, frozenset({""})), dtype="str")


def _with_nulls(cells: pa.ChunkedArray, gaps: frozenset[str]) -> pa.ChunkedArray:
    cells = pc.utf8_trim_whitespace(cells)
    missing = pc.is_in(cells, pa.array(list(gaps)))
    return pc.if_else(missing, None, cells) if pc.any(missing).as_py() else cells


def _cast(cells: pa.ChunkedArray, kind: pa.DataType) -> Any:
    try:
        return cells.cast(kind).to_numpy()
    except pa.ArrowInvalid:
        return None


def _numbers(cells: pa.ChunkedArray, first: list[str]) -> Any:
    numbers = _cast(cells, pa.float64())
    if numbers is None:
        cells = _with_nulls(cells, GAPS)
        if (numbers := _cast(cells, pa.float64())) is None:
            return None
    if any("." in cell and not re.match(_MAY_BE_GROUPED, cell) for cell in first):
        return numbers
    if (whole := _cast(cells.slice(0, _PEEK), pa.int64())) is not None:
        whole = _cast(cells, pa.int64()) if (np.floor(numbers) < numbers).sum() == 0 else None
    if whole is not None:
        padded = pc.and_(pc.starts_with(cells, "0"), pc.greater(pc.binary_length(cells), 1))
        inexact = cells.null_count and (np.abs(numbers) > _LARGEST_EXACT).any()
        return None if pc.any(padded).as_py() or inexact else whole
    written = cells.filter(pa.array(np.isfinite(numbers)))
    if pc.all(pc.match_substring_regex(written, _MAY_BE_GROUPED)).as_py():
        doubtful = pc.match_substring_regex(written, r"\.|^0[0-9]|[0-9]{16}")
        return None if pc.any(doubtful).as_py() else numbers
    return numbers
