"""Judge from the training rows what a column is good for: a feature, free text, or nothing."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from automl.reading.cells import JAPANESE, tidy
from automl.reading.table import Rows

EMPTY = "empty"
CONSTANT = "constant"
ONE_VALUE = "constant, apart from gaps"
COUNTER = "row counter"
IDENTIFIER = "id: nearly every row has its own value"

# "Number" alone proves nothing: a Reynolds number is a measurement, an order number is not.
_NUMBERED = (
    "account|application|card|case|claim|client|contract|customer|employee|id|invoice|item|line|"
    "loan|member|order|patient|phone|policy|record|ref|row|sample|serial|student|ticket|user"
)
_ID_NAME = re.compile(
    r"(?:^|[^a-z])(?:id|uuid|guid|idx)$|^id[\W_]|^unnamed: \d+$|(?:番号|連番|コード)$"
    r"|^(?:index|row|key|no|nr|serial|#)\.?$|^row[\W_]?names?$|^\.\.\.1$"
    rf"|(?:^|[^a-z])(?:{_NUMBERED})[\W_]?(?:id|key|no|nr|num|number|#)\.?$"
    rf"|(?:^|[^a-z])(?:{_NUMBERED})[\W_]?(?:id|nr|number)[\W_](?!of[\W_])"
)
_DATE_NAME = re.compile(
    r"(?:^|[^a-z])(?:(?:birth|start|end|order|due)?date|datetime|datum|fecha|dob|birthday|joined)"
    r"(?:$|[^a-z])|ed_(?:at|on)$|日付|日時|日$"
)
_NOT_A_DATE = re.compile(r"days|since|to[\W_]date|/日")
_WORD = re.compile(r"(?<!\w)[^\W\d_]+(?!\w)")
_UNSPACED = re.compile(rf"{JAPANESE.pattern}|[\u0e00-\u0e7f]")
_HIRAGANA = re.compile(r"[\u3041-\u3096]")
_LEAST_ROWS = 10
_LONG_RUN = 200
_SAMPLE = 200


def is_named_like_id(name: str) -> bool:
    """Whether a name is like id, PassengerId, order_no or 顧客番号."""
    return _ID_NAME.search(_words_of(name)) is not None


def _words_of(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", tidy(name)).lower()


def is_serial_date(name: str, values: NDArray[np.float64]) -> bool:
    """Whether numbers under a date's name are a spreadsheet's days, from 1927 to 2064."""
    if not _DATE_NAME.search(words := _words_of(name)) or _NOT_A_DATE.search(words):
        return False
    known = values[~np.isnan(values)]
    return bool(len(known) and known.min() >= 10_000 and known.max() <= 60_000)


def useless_numbers(name: str, values: NDArray[np.float64], rows: Rows) -> str | None:
    """Why the numbers found at these rows of the table are no feature, if they are not."""
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    if low > high:
        return EMPTY
    if low == high:
        return ONE_VALUE if np.isnan(values).any() else CONSTANT
    if len(values) < _LEAST_ROWS or high - low < 0.9 * len(values) - 1 or low % 1 or high % 1:
        return None
    named = is_named_like_id(name)
    if _counts_rows(values, rows, any_start=named or len(values) >= _LONG_RUN):
        return COUNTER
    known = values[~np.isnan(values)] if named else values[:0]
    if len(known) >= _LEAST_ROWS and not (known % 1).any():
        return IDENTIFIER if len(np.unique(known)) >= 0.95 * len(known) else None
    return None


def repeats_index(values: NDArray[np.float64], rows: Rows, index: pd.Index) -> bool:
    """Whether a column counts the rows as they stood before a shuffle or a sample."""
    if index.dtype.kind != "i" or index.name is not None or len(rows) < _LEAST_ROWS:
        return False
    lead = values[rows[0]] - index[rows[0]]
    return bool(lead in (0, 1) and (values[rows] - index[rows] == lead).all() and index.is_unique)


def _counts_rows(values: NDArray[np.float64], rows: Rows, *, any_start: bool) -> bool:
    """Whether the values go up by one a row, allowing for some rows having been removed."""
    lead = values - rows
    removed = lead[-1] - lead[0]
    if not removed <= 0.2 * (rows[-1] - rows[0]) or (lead % 1).any():
        return False
    # Consecutive years or ages are real, so a short run must also start as a counter does.
    return bool((np.diff(lead) >= 0).all() and (any_start or 0 <= lead[0] <= 1 + removed))


def useless_levels(counts: NDArray[np.intp], rows: int) -> str | None:
    """Why a column whose values occur so many times is empty or constant, if it is."""
    if len(counts) > 1:
        return None
    return EMPTY if len(counts) == 0 else CONSTANT if counts[0] == rows else ONE_VALUE


def is_identifier(counts: NDArray[np.intp]) -> bool:
    """Whether values repeat too rarely to say anything about another row."""
    total = int(counts.sum())
    return total >= _LEAST_ROWS and len(counts) > 0.9 * total


def is_free_text(levels: Sequence[str], counts: NDArray[np.intp]) -> bool:
    """Whether the values are phrases, which share words, and not labels or people's names."""
    varied = len(counts) >= _LEAST_ROWS and len(counts) > 0.5 * counts.sum()
    if not varied and len(counts) <= 50:
        return False
    sample = levels[:: max(1, len(levels) // _SAMPLE)]
    joined = "\n".join(sample)
    unspaced = len(_UNSPACED.findall(joined)) / len(sample)
    # Particles and endings are in hiragana, which names and places mostly lack.
    if unspaced >= 15 or (unspaced >= 5 and len(_HIRAGANA.findall(joined)) >= 1.5 * len(sample)):
        return True
    words = _WORD.findall(_UNSPACED.sub(" ", joined))
    length = len(words) / len(sample)
    spaces = joined.count(" ") / len(sample)
    if length >= 6 and spaces >= 4:
        return True
    if sum(word[0].isupper() for word in words) > 0.7 * len(words):
        return False
    if varied and spaces >= 2:
        return True if length >= 2 else _shares_tokens(sample)
    return spaces >= 0.8 and length >= (1.8 if varied else 3)


def _shares_tokens(sample: Sequence[str]) -> bool:
    """Whether values are made of recurring terms, such as tags or log codes."""
    tokens = [token for text in sample for token in text.split() if not token[0].isdigit()]
    return len(tokens) >= 3 * len(sample) and len(set(tokens)) < 0.8 * len(tokens)
