"""Dates and times in the usual spellings, read under a stated order of day and month."""

import datetime as dt
import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from automl.compat import TEXT_DTYPE
from automl.reading.cells import FEW, UnreadableError, distinct, is_gap, spell, spread, tidy

ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
DTYPE = np.dtype("datetime64[us]")
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), start=1)
    for length in (3, 4, len(name))
}
_ERAS = {"明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018}
_ERAS |= {"s": 1925, "h": 1988, "r": 2018}
_ERA = re.compile(rf"^({'|'.join(_ERAS)}) ?(\d\d?|元)(?=年|\.\d\d?\.\d|/\d\d?/\d)")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? | ?\([月火水木金土日]\)")
_TIME = re.compile(
    r"(?:(?<=\d)t|,? +|(?<=日))(?P<half>午前|午後)? ?(?P<hour>\d\d?)[:時](?P<minute>\d\d?)分?"
    r"(?::?(?P<second>\d\d?)(?:[.,](?P<fraction>\d+))?秒?)? ?(?P<meridiem>[ap]m)?"
    r" ?(?P<zone>z|utc|gmt|jst)?(?:(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?$"
)
_YEAR_FIRST = re.compile(
    r"(\d{4})(?:([-/.])(\d\d?)\2(\d\d?)|[-/](\d\d?)|年 ?(\d\d?)月(?: ?(\d\d?)日)?)"
)
_COMPACT = re.compile(r"([12]\d{3})(?:(\d\d)(\d\d))?")
_NUMERIC = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)")
_DAY, _NAME, _YEAR = r"(?P<d>\d\d?)(?:st|nd|rd|th)?", r"(?P<m>[a-z]{3,9})\.?", r"(?P<y>\d{4}|\d\d)"
_NAMED = (
    re.compile(rf"{_DAY}[-/. ]*{_NAME}[-/, ]*{_YEAR}"),
    re.compile(rf"{_NAME}[-/ ]*{_DAY}[-/, ]+{_YEAR}"),
    re.compile(rf"(?P<y>\d{{4}})[-/ ]{_NAME}[-/ ]{_DAY}"),
    re.compile(rf"{_NAME}[-/, ]+(?P<y>\d{{4}})(?P<d>)"),
)
_ISO = r"[12]\d{3}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::[0-5]\d(?:\.\d{1,6})?)?(?:Z|[-+]\d\d:\d\d)?)?"
_ZONE = r"(?i)[:時]\d.*(z|utc|gmt|jst|[-+]\d\d(:?\d\d)?)\s*$"
_UTC = r"(?i)(z|utc|gmt|[-+]00(:?00)?)\s*$"
_SERIAL = re.compile(r"[1-7]\d{4}(?:\.\d+)?")
_SERIAL_ORIGIN = dt.datetime(1899, 12, 30)
_LAST_SHORT_YEAR_OF_THIS_CENTURY = 68


class Dates(NamedTuple):
    """Distinct cells read under one order."""

    values: NDArray[np.datetime64]
    bad: NDArray[np.bool_]


def needs_order(value: object) -> bool:
    """Whether a cell starts like 01/02/2024."""
    return isinstance(value, str) and _NUMERIC.match(_WEEKDAY.sub("", _lower(value))) is not None


def read_date(value: object, order: str | None) -> dt.datetime | None:
    """A cell as a naive time, in UTC if it has an offset; None for a gap.

    Without an order, only a cell that has a single reading is read.
    """
    if is_gap(value):
        return None
    try:
        if isinstance(value, dt.datetime):
            return value.astimezone(dt.UTC).replace(tzinfo=None) if value.tzinfo else value
        return _read_text(_lower(value if isinstance(value, str) else spell(value)), order)
    except (ValueError, OverflowError) as error:
        raise UnreadableError from error


def _lower(text: str) -> str:
    return tidy(text).lower()


def _read_text(text: str, order: str | None) -> dt.datetime:
    if _SERIAL.fullmatch(text):
        return _SERIAL_ORIGIN + dt.timedelta(seconds=round(float(text) * 86_400))
    text = _WEEKDAY.sub("", text)
    text = _ERA.sub(lambda era: str(_ERAS[era[1]] + int(era[2].replace("元", "1"))), text)
    if time := _TIME.search(text):
        return _read_day(text[: time.start()].strip(), order) + _since_midnight(time)
    return _read_day(text, order)


def _since_midnight(time: re.Match[str]) -> dt.timedelta:
    hour, minute, second = int(time["hour"]), int(time["minute"]), int(time["second"] or 0)
    half = time["meridiem"] or time["half"]
    if hour > (12 if half else 24) or minute > 59 or second > 60:
        raise UnreadableError
    if half:
        hour = hour % 12 + 12 * (half in ("pm", "午後"))
    offset = 60 * int(time["hours"] or 0) + int(time["minutes"] or 0)
    offset = 540 if time["zone"] == "jst" else -offset if time["sign"] == "-" else offset
    micro = int((time["fraction"] or "")[:6].ljust(6, "0"))
    return dt.timedelta(hours=hour, minutes=minute - offset, seconds=second, microseconds=micro)


def _read_day(text: str, order: str | None) -> dt.datetime:
    if match := _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text):
        parts = [part for part in match.groups() if part and part.isdigit()]
        return _day(*parts)
    if match := _NUMERIC.fullmatch(text):
        first, separator, second, third = match.groups()
        if separator == "." and len(third) == 2 and len(text) < 8:
            raise UnreadableError  # 1.2.10 is a version number.
        return _ordered((first, second, third), order)
    for pattern in _NAMED:
        if (match := pattern.fullmatch(text)) and match["m"] in _MONTHS:
            return _day(match["y"], str(_MONTHS[match["m"]]), match["d"] or "1")
    raise UnreadableError


def _ordered(parts: tuple[str, str, str], order: str | None) -> dt.datetime:
    if order is None:
        order = "dmy" if int(parts[0]) > 12 else "mdy"
        alone = max(int(parts[0]), int(parts[1])) > 12 or int(parts[0]) == int(parts[1])
        if not alone or len(parts[2]) < 4:
            raise UnreadableError
    return _day(*(parts[order.index(field)] for field in "ymd"))


def _day(year: str, month: str = "1", day: str = "1") -> dt.datetime:
    number = int(year)
    if len(year) == 2:
        number += 2000 if number <= _LAST_SHORT_YEAR_OF_THIS_CENTURY else 1900
    elif number < 1000 and number != 1:
        raise UnreadableError
    return dt.datetime(number, int(month), int(day))


def read_dates(cells: list[Any], order: str | None) -> Dates:
    """Read many cells as `read_date` reads one."""
    values = np.full(len(cells), None, dtype=DTYPE)
    bad = np.zeros(len(cells), dtype=bool)
    if len(cells) > FEW:
        text = pd.Series(
            [cell if isinstance(cell, str) else "" for cell in cells], dtype=TEXT_DTYPE
        )
        iso = text.where(text.str.fullmatch(_ISO))
        values = naive(pd.to_datetime(iso, format="ISO8601", utc=True, errors="coerce"))
    for position in np.flatnonzero(np.isnat(values)).tolist():
        try:
            values[position] = read_date(cells[position], order)
        except UnreadableError:
            bad[position] = True
    return Dates(values, bad)


def zones(values: pd.Series) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """For each row, whether its time has a zone, and whether that zone differs from UTC."""
    if values.dtype.kind == "M":
        zone = getattr(getattr(values.dtype, "pyarrow_dtype", values.dtype), "tz", None)
        clock = values if zone is None else values.dt.tz_localize(None)
        has_zone = values.notna().to_numpy() & (zone is not None)
        return has_zone, has_zone & (naive(clock) != naive(values))
    codes, cells = distinct(values)
    text = pa.array(list(map(str, cells)), pa.large_string())
    has_zone, in_utc = (
        spread(pc.match_substring_regex(text, pattern).to_numpy(False), codes, False)
        for pattern in (_ZONE, _UTC)
    )
    return has_zone, has_zone & ~in_utc


def naive(times: pd.Series) -> NDArray[np.datetime64]:
    """A typed column of times as a new array, in UTC if it has a zone."""
    if not isinstance(times.dtype, np.dtype):
        times = pd.to_datetime(times, utc=True).dt.tz_localize(None)
    return np.array(times.to_numpy(), dtype=DTYPE)
