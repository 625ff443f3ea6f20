"""Give a text file's column its type, when the spelling leaves no doubt."""

import re
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from automl.compat import TEXT_DTYPE
from automl.reading.cells import GAPS

_PEEK = 16
_ROWS_WORTH_THREADS = 50_000
_START = re.compile(r"[-+]?(?:[0-9]*\.?[0-9]+\.?(?:e[-+]?[0-9]+)?|inf)", re.IGNORECASE)
# 1.200 may be a thousand and two hundred; a column of nothing else stays text.
_MAY_BE_GROUPED = r"^[-+]?([1-9][0-9]{0,2}\.[0-9]{3}|[0-9]+)$"
_BOOLEANS = frozenset({"true", "false"})
_LARGEST_EXACT = 2**53


def typed_columns(cells: dict[str, pa.ChunkedArray], as_text: Collection[str]) -> dict[str, Any]:
    """Type every column, emptying `cells` on the way so that the text is freed."""

    def typed(name: str) -> Any:
        return (_text_column if name in as_text else _typed_column)(cells.pop(name))

    names = list(cells)
    if len(cells[names[0]]) < _ROWS_WORTH_THREADS:
        return {name: typed(name) for name in names}
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return dict(zip(names, pool.map(typed, names), strict=True))


def _typed_column(cells: pa.ChunkedArray) -> Any:
    """A column of text as numbers or booleans if it plainly is, or else as stripped text."""
    first = [cell.strip() for cell in cells.slice(0, _PEEK).to_pylist()]
    present = [cell for cell in first if cell not in GAPS]
    if all(map(_START.fullmatch, present)):
        numbers = _numbers(cells, present)
        if numbers is not None:
            return numbers
    elif all(cell.lower() in _BOOLEANS for cell in present):
        words = pc.utf8_lower(_with_nulls(cells))
        if set(pc.unique(words).to_pylist()) <= {*_BOOLEANS, None}:
            truths = pc.equal(words, "true")
            return pd.array(truths.to_numpy(), dtype="boolean" if truths.null_count else bool)
    return _text_column(cells)


def _text_column(cells: pa.ChunkedArray) -> Any:
    """A column as stripped text, in which only an empty cell is missing."""
    cells = _stripped(cells)
    lengths = pc.binary_length(cells)
    if pc.min(lengths).as_py() == 0:
        cells = pc.if_else(pc.equal(lengths, 0), None, cells)
    return pd.array(cells, dtype=TEXT_DTYPE)


def _stripped(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    # As signed bytes, all white space is at most 32. Looking is far quicker than trimming.
    data = (np.frombuffer(chunk.buffers()[2] or b"", np.int8) for chunk in cells.chunks)
    spaced = any(part.min(initial=127) <= ord(" ") for part in data)
    return pc.utf8_trim_whitespace(cells) if spaced else cells


def _with_nulls(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = _stripped(cells)
    return pc.if_else(pc.is_in(cells, pa.array(list(GAPS))), None, cells)


def _cast(cells: pa.ChunkedArray, kind: pa.DataType) -> Any:
    """The cells as a writable array, or None if one is not of that kind."""
    exact = kind == pa.int64() and not cells.null_count
    numbers, start = np.empty(len(cells), np.int64 if exact else np.float64), 0
    try:
        # One small chunk at a time, since a failing cast still visits every cell.
        for chunk in cells.chunks:
            numbers[start : start + len(chunk)] = chunk.cast(kind).to_numpy(zero_copy_only=False)
            start += len(chunk)
    except pa.ArrowInvalid:
        return None
    return numbers


def _numbers(cells: pa.ChunkedArray, first: list[str]) -> Any:
    """The cells as numbers; None if one is not, or if their spelling may matter."""
    whole = all(cell.lstrip("-").isdigit() for cell in first)
    kind = pa.int64() if whole else pa.float64()
    if (numbers := _cast(cells, kind)) is None:
        cells = _with_nulls(cells)
        numbers = _cast(cells, kind)
    if numbers is None and whole:
        whole, numbers = False, _cast(cells, pa.float64())
    if numbers is None:
        return None
    if whole:
        inexact = cells.null_count and (np.abs(numbers) >= _LARGEST_EXACT).any()
        return None if inexact or _has_leading_zero(cells) else numbers
    if any("." in cell and not re.match(_MAY_BE_GROUPED, cell) for cell in first):
        return numbers
    written = cells.filter(pa.array(np.isfinite(numbers)))
    if pc.all(pc.match_substring_regex(written, _MAY_BE_GROUPED)).as_py():
        doubtful = pc.match_substring_regex(written, r"\.|^0[0-9]|[0-9]{16}")
        return None if pc.any(doubtful).as_py() else numbers
    return numbers


def _has_leading_zero(cells: pa.ChunkedArray) -> bool:
    zero_first = cells.filter(pc.starts_with(cells, "0"))
    return bool((pc.max(pc.binary_length(zero_first)).as_py() or 0) > 1)
