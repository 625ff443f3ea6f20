"""Numbers as people write them: grouped, with either decimal mark, with a unit, or as times."""

import datetime as dt
import numbers
import re
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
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
CLOCK = "h:mm:ss"
_DURATION = re.compile(
    r"(?:(-?[0-9]+) days?,? \+?)?([0-9]{1,3}):([0-5][0-9])(?::([0-5][0-9](?:[.,][0-9]+)?))?"
    r"(?: ?([ap])m)?",
    re.IGNORECASE,
)
_ISO_DURATION = re.compile(r"P[0-9]+DT[0-9]+H[0-9]+M[0-9.]+S")
_BOUND = re.compile(r"([<>]?)([=≤≥≦≧]?) ?(.+?)(\+|以上|以下)?")
_AMOUNT_IN_WORDS = re.compile(rf"[0-9] ?(?:{_CURRENCY}|{_UNITS})\W*$|[$€£¥] ?[0-9]")
# Units that convert into each other, each with its size.
_FAMILIES: tuple[dict[str, float], ...] = (
    {"ms": 0.001, "s": 1, "sec": 1, "秒": 1, CLOCK: 1, "min": 60, "分": 60}
    | dict.fromkeys(("h", "hr", "hrs", "hour", "hours", "時間"), 3_600)
    | {"day": 86_400, "days": 86_400, "日": 86_400, "week": 604_800, "weeks": 604_800},
    {"month": 1, "months": 1, "year": 12, "years": 12, "yr": 12, "yrs": 12},
    {"¥": 1, "千円": 1e3, "万円": 1e4, "億円": 1e8},
    {"mg": 0.001, "g": 1, "kg": 1_000},
    {"mm": 1, "cm": 10, "m": 1_000, "km": 1e6},
)
_IS_CURRENCY = re.compile(_CURRENCY)
POINT_CURRENCIES = frozenset({"$", "£", "¥", "₩", "₹", "千円", "万円", "億円"})


class Amounts(NamedTuple):
    """Distinct cells read under one decimal mark."""

    values: NDArray[np.float64]
    bad: NDArray[np.bool_]
    units: NDArray[np.object_]

    def in_unit(self, unit: str | None) -> "Amounts":
        """With the cells in a related unit, such as seconds for minutes, converted to this one."""
        family = next((sizes for sizes in _FAMILIES if unit in sizes), None)
        if family is None or unit is None:
            return self
        values, units = self.values.copy(), self.units.copy()
        for other in family.keys() & set(units.tolist()) - {unit}:
            chosen = self.units == other
            values[chosen], units[chosen] = values[chosen] * family[other] / family[unit], unit
        return Amounts(values, self.bad, units)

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
    elif isinstance(value, dt.timedelta):
        number, unit = value.total_seconds(), CLOCK
    elif isinstance(value, dt.time):
        number, unit = _read_text(value.isoformat(), mark)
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
        return _seconds(text), CLOCK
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


def _seconds(text: str) -> float:
    """A duration, or a time of day counted from midnight."""
    if _ISO_DURATION.fullmatch(text):
        return float(pd.Timedelta(text).total_seconds())
    if (match := _DURATION.fullmatch(text)) is None:
        raise UnreadableError
    days, hours, minutes, seconds, half = match.groups("")
    hour = int(hours) % 12 + 12 * (half.lower() == "p") if half else int(hours)
    whole_minutes = (int(days or 0) * 24 + hour) * 60 + int(minutes)
    return whole_minutes * 60 + float(seconds.replace(",", ".") or 0)


def _read_bound(value: object, mark: str) -> tuple[float, str]:
    """A cell that may be a bound. A strict, whole one gives the next whole number: >20 is 21."""
    match = _BOUND.fullmatch(tidy(value)) if isinstance(value, str) else None
    if match is None:
        return read_number(value, mark)
    number, unit = read_number(match[3], mark)
    strict = match[1] and not match[2] and number % 1 == 0 and unit != "%"
    return number + (0 if not strict else 1 if match[1] == ">" else -1), unit


def is_amount_in_words(value: object) -> bool:
    """Whether a cell has an amount with its unit among other text, as in "about 5 kg"."""
    return isinstance(value, str) and _AMOUNT_IN_WORDS.search(tidy(value)) is not None


def may_be_either(cells: list[Any], mark: str) -> bool:
    """A quick test of whether some cells have a mark, and a sample of them reads under this one."""
    marked = [c for c in cells if isinstance(c, str) and ("." in c or "," in c or not c.isascii())]
    return bool(marked) and not read_numbers(marked[:FEW], mark, capped=True).bad.any()


def read_numbers(cells: list[Any], mark: str, *, capped: bool = False) -> Amounts:
    """Read many cells as `read_number` reads one; if `capped`, bounds such as >20 too."""
    read = _read_bound if capped else read_number
    values = np.full(len(cells), np.nan)
    bad = np.zeros(len(cells), dtype=bool)
    units = np.full(len(cells), "", dtype=object)
    rest = _read_plain(cells, mark, values) if len(cells) > FEW else range(len(cells))
    for position in rest:
        try:
            values[position], units[position] = read(cells[position], mark)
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
