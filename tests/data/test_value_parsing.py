"""Numbers, dates and levels read back as the values that were written."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from automl.data.dates import read_date, read_dates
from automl.data.numerals import read_number, read_numbers
from automl.reading.cells import FEW, UnreadableError, spell

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}


@seeded
@given(
    cents=st.integers(-(10**12), 10**12),
    style=st.sampled_from([",.", ".,", " ,", "\xa0,", "\u202f,", "'."]),
    form=st.sampled_from(["{}", "${}", "{} €", "¥{}", "{}円", " {} ", "{} kg"]),
    negative=st.sampled_from(["-{}", "−{}", "({})", "{}-", "▲{}"]),
    wide=st.booleans(),
)
def test_written_amounts_read_back(cents, style, form, negative, wide):
    text = form.format(f"{abs(cents) / 100:,.2f}".translate(str.maketrans(",.", style))).strip()
    text = negative.format(text) if cents < 0 else text
    assert read_number(text.translate(FULL_WIDTH) if wide else text, style[1])[0] == cents / 100


@seeded
@given(st.floats(allow_nan=False, allow_infinity=False))
def test_any_float_is_the_same_as_text(number):
    assert read_number(repr(number), ".")[0] == number
    if abs(number) < 1e15:
        assert spell(repr(number)) == spell(number)


@seeded
@given(st.lists(st.text("0123456789.,-e% $", max_size=7), max_size=8), st.sampled_from(".,"))
def test_numbers_read_the_same_alone_as_in_bulk(cells, mark):
    alone, bulk = read_numbers(cells, mark), read_numbers(cells + ["1"] * (FEW + 1), mark)
    np.testing.assert_array_equal(alone.values, bulk.values[: len(cells)])
    np.testing.assert_array_equal(alone.bad, bulk.bad[: len(cells)])


@pytest.mark.parametrize(
    ("text", "number"), [("12%", 0.12), ("1,23,456.5", 123456.5), (".5", 0.5), ("1E3", 1000)]
)
def test_other_numbers(text, number):
    assert read_number(text, ".")[0] == number


@pytest.mark.parametrize("text", ["1,2", "1.2.3", "12B", "--1", "1 2", "0x1F", "1_000", "3-4"])
def test_not_numbers(text):
    with pytest.raises(UnreadableError):
        read_number(text, ".")


@seeded
@given(
    day=st.dates(dt.date(1970, 1, 1), dt.date(2067, 12, 31)),
    style=st.sampled_from(
        [
            ("%Y-%m-%d", "dmy"),
            ("%Y/%m/%d", "dmy"),
            ("%d/%m/%Y", "dmy"),
            ("%d.%m.%y", "dmy"),
            ("%m/%d/%Y", "mdy"),
            ("%y/%m/%d", "ymd"),
            ("%d-%b-%y", None),
            ("%a, %d %b %Y", None),
            ("%B %d, %Y", None),
            ("%Y%m%d", None),
        ]
    ),
)
def test_written_dates_read_back(day, style):
    assert read_date(day.strftime(style[0]), style[1]).date() == day


@seeded
@given(st.datetimes(dt.datetime(1900, 1, 1), dt.datetime(2200, 1, 1)), st.integers(-720, 840))
def test_offsets_become_utc_alone_and_in_bulk(time, minutes):
    local = time.replace(tzinfo=dt.UTC).astimezone(dt.timezone(dt.timedelta(minutes=minutes)))
    assert read_date(local.isoformat(), None) == read_date(local, None) == time
    assert read_dates([local.isoformat()] * (FEW + 1), None).values[0] == np.datetime64(time)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024年3月1日", "2024-03-01"),
        ("２０２４年３月１日(金) 9時05分", "2024-03-01 09:05"),
        ("令和元年5月1日", "2019-05-01"),
        ("H31.4.30", "2019-04-30"),
        ("1/31/2024 12:30 AM", "2024-01-31 00:30"),
        ("2024-03", "2024-03-01"),
        ("45352", "2024-03-01"),
    ],
)
def test_other_dates(text, expected):
    assert read_date(text, None) == pd.Timestamp(expected)


@pytest.mark.parametrize("text", ["01/02/2024", "2023-02-29", "may", "1.2.10", "12:30"])
def test_not_dates_without_more_evidence(text):
    with pytest.raises(UnreadableError):
        read_date(text, None)


def test_a_level_has_one_spelling():
    assert {spell(value) for value in (1, 1.0, "1", " 1.0 ", "１", np.int8(1))} == {"1"}
    assert spell("007") == "007"
    assert spell("Ko\u0308ln") == "Köln"
