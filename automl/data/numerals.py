"""Numbers as people write them: grouped, with either decimal mark, a currency or a unit."""

import numbers
import re
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from automl.reading.cells import FEW, UnreadableError, is_gap, tidy

MARKS = (".", ",")
_CURRENCY = r"(?:US|R|A|C|HK|NT)?\$|[€£¥₩₹₽\\]|USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR"
_SAME_UNIT = {"円": "¥", "\\": "¥", "JPY": "¥", "USD": "$", "US$": "$", "EUR": "€", "GBP": "£"}
# A closed list, so that codes such as 12B or 3rd are not taken for amounts.
_UNITS = (
    r"%|[kmμ]?g|[kcmμn]?m[23]?|[mdk]?[lL]|lbs?|oz|ft|in|mi|mph|km/h|m/s|ms|s|sec|min|h|hrs?|"
    r"hours?|days?|weeks?|months?|years?|yrs?|°[CF]?|[kM]?Wh?|[kMG]?Hz|[kKMGT]B|mmHg|[hkM]?Pa|"
    r"kcal|bpm|ppm|mg/d[lL]|mmol/[lL]|pcs|cc|kr|zł|[千万億]?円|[歳才人名個件回年日点台本枚分秒]|"
    r"時間|[かヶカ]月"
)
_AMOUNT = re.compile(
    rf"(?P<sign>[-+▲△]?) ?(?P<before>{_CURRENCY})? ?(?P<inner>[-+]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?:[eE](?P<power>[-+]?[0-9]{1,4}))?"
    rf" ?(?P<after>{_CURRENCY}|{_UNITS})?(?P<trailing>-?)"
)
_DIGITS = {
    mark: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}([{other}' ])[0-9]{{3}}(?:\1[0-9]{{3}})*"
        rf"|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}(?=\.|$))(?:[{mark}][0-9]*)?"
    )
    for mark, other in (".,", ",.")
}
_LOOKALIKES = str.maketrans({"−": "-", "–": "-", "‐": "-", "’": "'"})
_INFINITY = re.compile(r"[-+]?(?:inf|infinity|∞)", re.IGNORECASE)
_IS_CURRENCY = re.compile(_CURRENCY)
POINT_CURRENCIES = frozenset({"$", "£", "¥", "₩", "₹", "千円", "万円", "億円"})


class Amounts(NamedTuple):
    """Distinct cells read under one decimal mark."""

    values: NDArray[np.float64]
    bad: NDArray[np.bool_]
    units: NDArray[np.object_]

    def refused(self, unit: str | None) -> NDArray[np.bool_]:
        """The cells that are unreadable, or in another unit than the column's."""
        bad = self.bad
        for other in set(self.units.tolist()) - {"", unit}:
            if unit is not None or not _IS_CURRENCY.fullmatch(other):
                bad = bad | (self.units == other)
        return bad


def read_number(value: object, mark: str) -> tuple[float, str]:
    """A cell's number and unit. Gaps and infinities are NaN; a percentage is a fraction."""
    if is_gap(value):
        return np.nan, ""
    if isinstance(value, str):
        number, unit = _read_text(tidy(value), mark)
    elif isinstance(value, numbers.Real | Decimal | np.bool_):
        number, unit = float(value), ""
    else:
        raise UnreadableError
    return (np.nan if abs(number) == np.inf else number), unit


def _read_text(text: str, mark: str) -> tuple[float, str]:
    if not text.isascii():
        text = text.translate(_LOOKALIKES)
    bracketed = text.startswith("(") and text.endswith(")")
    match = _AMOUNT.fullmatch(text[1:-1].strip() if bracketed else text)
    if match is None:
        if _INFINITY.fullmatch(text):
            return np.nan, ""
        raise UnreadableError
    sign, before, inner, digits, power, after, trailing = match.groups()
    signs = sign + inner + trailing + "-" * bracketed
    if len(signs) > 1 or (before and after) or not _DIGITS[mark].fullmatch(digits):
        raise UnreadableError
    whole, _, fraction = digits.partition(mark)
    if not whole.isdigit():
        whole = "".join(filter(str.isdigit, whole))
    unit = before or after or ""
    exponent = int(power or 0) - 2 * (unit == "%")
    number = float(f"{whole}.{fraction}e{exponent}")
    return (number if signs in ("", "+") else -number), _SAME_UNIT.get(unit, unit)


def read_numbers(cells: list[Any], mark: str) -> Amounts:
    """Read many cells as `read_number` reads one."""
    values = np.full(len(cells), np.nan)
    bad = np.zeros(len(cells), dtype=bool)
    units = np.full(len(cells), "", dtype=object)
    rest = _read_plain(cells, mark, values) if len(cells) > FEW else range(len(cells))
    for position in rest:
        try:
            values[position], units[position] = read_number(cells[position], mark)
        except UnreadableError:
            bad[position] = True
    return Amounts(values, bad, units)


def _read_plain(cells: list[Any], mark: str, values: NDArray[np.float64]) -> list[int]:
    """Fill in the bare numbers in bulk, and return the positions of the other cells."""
    text = pa.array([cell if isinstance(cell, str) else "" for cell in cells], pa.large_string())
    plain = pc.match_substring_regex(text, rf"^-?[0-9]{{1,30}}([{mark}][0-9]+)?$")
    found = plain.to_numpy(zero_copy_only=False)
    pointed = pc.replace_substring(text.filter(plain), ",", ".")
    values[found] = pointed.cast(pa.float64()).to_numpy()
    rest: list[int] = np.flatnonzero(~found).tolist()
    return rest
