"""Single cells: what counts as missing, and the one spelling of a value."""

import datetime
import re
import unicodedata
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from automl.compat import TEXT_DTYPE
from automl.errors import InputError

# What programs write for a gap. These are gaps in a column of any kind.
GAPS = frozenset(
    {"", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "NaT", "NULL", "null", "<NA>", "\\N"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
)
# What people type for a gap among numbers or dates. Among words, these are real values.
_TYPED_GAPS = frozenset(
    {gap.casefold() for gap in GAPS}
    | {"none", "nil", "missing", "unknown", "n.a.", "n.a", "(null)", "(blank)", "-nan"}
    | {"?", ".", "-", "--", "---", "–", "—", "―", "−", "ー", "不明", "欠損", "未回答", "未入力"}
)
TRUTHS = (
    ("false", "true"),
    ("no", "yes"),
    ("n", "y"),
    ("f", "t"),
    ("いいえ", "はい"),
    ("なし", "あり"),
    ("無", "有"),
)
_TRUTH = {word: float(rank) for pair in (*TRUTHS, ("0", "1")) for rank, word in enumerate(pair)}
_PADDING = " \t\r\n\x00\ufeff\u200b"
_PLAIN_DECIMAL = re.compile(r"(-?(?:0|[1-9][0-9]*))\.([0-9]+)")
_MIDNIGHT = re.compile(r"(\d{4}-\d\d-\d\d)[ T]00:00:00")
JAPANESE = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uff66-\uff9f]")
# Below this many cells, a loop is quicker than any vectorised call.
FEW = 32


class UnreadableError(ValueError):
    """A cell cannot be read as the kind asked for."""


class CellError(InputError):
    """A cell cannot be used. `row` is its position in the table, from 0, whatever the index."""

    def __init__(self, message: str, column: str = "", row: int = 0) -> None:
        super().__init__(message)
        self.column, self.row = column, row


def tidy(text: str) -> str:
    """Text without outer padding, with full-width forms and split accents made ordinary."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).strip()
    return text.strip(_PADDING)


def match_key(value: object) -> str:
    """A key under which spellings that differ only in case, width or padding are equal."""
    return spell(value).casefold()


def spell(value: object) -> str:
    """The one spelling of a value, whether it arrives typed or as text. A gap is empty."""
    if isinstance(value, str):
        return _spell_text(tidy(value))
    if is_null(value):
        return ""
    if isinstance(value, float | np.floating | Decimal):
        number = float(str(value))
        if abs(number) == np.inf:
            return ""
        return str(int(number)) if number.is_integer() else repr(number)
    if isinstance(value, bytes):
        return _spell_text(tidy(value.decode(errors="backslashreplace")))
    if isinstance(value, datetime.datetime):
        return _spell_text(value.isoformat(sep=" "))
    return str(value)


def _spell_text(text: str) -> str:
    if "." in text and (match := _PLAIN_DECIMAL.fullmatch(text)):
        return repr(float(text)) if match[2].strip("0") else match[1]
    if text in ("true", "TRUE", "false", "FALSE"):
        return text.capitalize()
    if text.endswith(":00") and (match := _MIDNIGHT.fullmatch(text)):
        return match[1]
    return text


def is_null(value: object) -> bool:
    """Whether a typed value is one of the missing-value markers."""
    return value is None or value is pd.NA or (pd.api.types.is_scalar(value) and value != value)


def is_gap(value: object) -> bool:
    """Whether a cell among numbers, dates or booleans stands for no value."""
    return tidy(value).casefold() in _TYPED_GAPS if isinstance(value, str) else is_null(value)


def truth(value: object) -> float:
    """A yes-or-no cell as 1.0 or 0.0, and NaN for a gap."""
    key = match_key(value)
    if key in _TRUTH:
        return _TRUTH[key]
    if key in _TYPED_GAPS:
        return np.nan
    raise UnreadableError


def distinct(values: pd.Series) -> tuple[NDArray[np.intp], list[Any]]:
    """Each row's position in the list of distinct values, or -1 for a null; and that list."""
    if len(values) <= FEW and values.dtype == TEXT_DTYPE:
        seen: dict[str, int] = {}
        cells = values.tolist()
        codes = [seen.setdefault(v, len(seen)) if isinstance(v, str) else -1 for v in cells]
        return np.array(codes, dtype=np.intp), list(seen)
    try:
        positions, uniques = pd.factorize(values)
    except (TypeError, NotImplementedError):
        # Lists and mappings cannot be hashed.
        flat = [v if pd.api.types.is_scalar(v) else str(v) for v in values.tolist()]
        positions, uniques = pd.factorize(pd.Series(flat, dtype=object))
    if uniques.dtype in ("float32", "Float32"):
        # Widening would turn the level 0.1 into 0.10000000149.
        return positions, list(uniques.to_numpy(dtype=np.float32))
    return positions, uniques.tolist()


def spread(parsed: NDArray[Any], codes: NDArray[np.intp], gap: object) -> NDArray[Any]:
    """Give each row the result for its distinct value."""
    padded = np.empty(len(parsed) + 1, dtype=parsed.dtype)
    padded[:-1], padded[-1] = parsed, gap
    return padded[codes]


def cell_at(values: pd.Series, position: int) -> str:
    """A cell and its row, for a message."""
    label, text = values.index[position], str(values.iloc[position])
    shown = text if len(text) <= 60 else text[:57] + "..."
    row = f"{label} (by index, from 0)" if pd.api.types.is_integer(label) else repr(str(label))
    return f"{shown!r} in row {row}"


def bad_cell(name: str, values: pd.Series, bad: NDArray[np.bool_], problem: str) -> CellError:
    """The error for the first of the cells marked `bad`."""
    row = int(bad.argmax())
    return CellError(f"Column {name!r}: {cell_at(values, row)} {problem}", name, row)


def unreadable(
    name: str, values: pd.Series, bad: NDArray[np.bool_], expected: str, way_out: str = ""
) -> CellError:
    """The error for cells that are not of the kind expected."""
    others = int(bad.sum()) - 1
    more = f" (nor can {others:,} more)" if others else ""
    advice = f"Correct or empty {'those cells' if others else 'the cell'}{way_out}."
    return bad_cell(name, values, bad, f"cannot be read as {expected}{more}. {advice}")
