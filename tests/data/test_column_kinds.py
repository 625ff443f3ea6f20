"""Each column gets the right kind, and converts the same way ever after."""

import copy
import datetime as dt
import json
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from automl.compat import TEXT_DTYPE
from automl.data.columns import infer_schema, parse_column
from automl.data.schema import Schema
from automl.errors import InputError
from automl.reading.sources import read_table

ROWS = range(60)
SHUFFLED = np.random.default_rng(0).permutation(60)


def infer(columns, rows=None, **options):
    table = read_table(pd.DataFrame(columns))
    rows = np.arange(len(table.frame)) if rows is None else rows
    return infer_schema(table, list(table.frame), rows, **options)


def converted(columns, **options):
    return infer(columns, **options).convert(pd.DataFrame(columns)).iloc[:, 0].tolist()


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("x", ["$1,200.00", "$3.50", "-"], "numeric"),
        ("x", [Decimal("1.5"), Decimal(2), None], "numeric"),
        ("x", pd.array([1, 2, None], dtype="Int64"), "numeric"),
        ("x", pd.to_timedelta([1, 2, None], unit="D"), "numeric"),
        ("x", pd.Categorical([1, 2, 3]), "numeric"),
        ("x", pd.array([True, False, None], dtype="boolean"), "boolean"),
        ("x", ["Yes", "no ", ""], "boolean"),
        ("x", ["はい", "いいえ"], "boolean"),
        ("x", ["007", "120", "007"], "category"),
        ("x", ["0", "1", "2", "3+"] * 5, "category"),
        ("x", [[1], [2], [1]], "category"),
        ("x", ["may", "jun", "may"], "category"),
        ("x", ["31-Jan-98", "1-Feb-98"], "date"),
        ("x", [dt.date(2024, 1, 1), dt.date(2024, 1, 2), None], "date"),
        (
            "x",
            pd.array([dt.date(2024, 1, 1), dt.date(2024, 1, 2)], pd.ArrowDtype(pa.date32())),
            "date",
        ),
        ("x", pd.period_range("2024-01", periods=3, freq="M"), "date"),
        ("x", [f"the parcel came {i} days late" for i in ROWS], "text"),
        ("x", [f"配送が{i}日も遅れて困りました" for i in ROWS], "text"),
        ("x", [f"Smith{i}, Mr. John Henry" for i in ROWS], "ignored"),
        ("x", [f"C-{i:05}" for i in SHUFFLED], "ignored"),
        ("x", [None] * 3, "ignored"),
        ("x", [np.inf] + [1.0] * 9, "ignored"),
        ("x", ["○", None, None], "boolean"),
        ("x", ["a", "a ", "a"], "ignored"),
        ("x", np.arange(1, 61), "ignored"),
        ("x", np.delete(np.arange(1, 61), [0, 7, 30]), "ignored"),
        ("customerID", SHUFFLED * 17, "ignored"),
        ("顧客番号", SHUFFLED + 1_000, "ignored"),
        ("LoanNr_Check", SHUFFLED * 17, "ignored"),
        ("Order Date", SHUFFLED + 45_000, "date"),
        ("sales_to_date", SHUFFLED + 45_000, "numeric"),
        ("x", [f"{i}" for i in SHUFFLED[:45]] + [f"A/5 {i}" for i in range(15)], "ignored"),
        ("StoreID", SHUFFLED % 5, "numeric"),
        ("Reynolds number", SHUFFLED * 17, "numeric"),
        ("paid", np.arange(60) ** 2, "numeric"),
        ("year", np.arange(1960, 2020), "numeric"),
        ("x", np.linspace(0, 1, 60), "numeric"),
    ],
)
def test_kind(name, values, kind):
    schema = infer({name: values})
    assert schema.columns[0].kind == kind
    assert len(schema.convert(pd.DataFrame({name: values}))) == len(values)


def test_the_holdout_does_not_decide_what_is_constant():
    assert infer({"x": [1, 1, 1, 2]}, np.array([2, 0, 1])).columns[0].reason == "constant"


@pytest.mark.parametrize(
    ("values", "way_out", "option", "first"),
    [
        (["1,200", "950"], "decimal", ".", 1200),
        (["1.200", "950"], "decimal", ",", 1200),
        (["1,200", "950"], "decimal", ",", 1.2),
        (["01/02/2024", "03/04/2024"], "day_first", True, pd.Timestamp("2024-02-01")),
        (["01/02/2024", "03/04/2024"], "day_first", False, pd.Timestamp("2024-01-02")),
        (["24/03/01", "24/05/30"], "day_first", False, pd.Timestamp("2024-03-01")),
    ],
)
def test_what_is_ambiguous_is_never_guessed(values, way_out, option, first):
    with pytest.raises(InputError, match=f"'x'.*{values[0]}.*ambiguous.*{way_out}"):
        infer({"x": values})
    assert converted({"x": values}, **{way_out: option})[0] == first


def test_other_cells_settle_the_style():
    assert converted({"x": ["1,200", "950"], "z": ["1,5", "2"]})[0] == 1.2
    assert converted({"x": ["1,200", "1,000,000"]})[0] == converted({"x": ["¥1,200", "¥5"]})[0]
    days = {"x": ["01/02/2024", "03/04/2024"], "z": ["31/01/2024", "01/01/2024"]}
    assert converted(days)[0] == pd.Timestamp("2024-02-01")
    assert converted({"x": ["31/01/24", "01/02/24"]})[1] == pd.Timestamp("2024-02-01")


@pytest.mark.parametrize(
    "values",
    [
        [*map(str, SHUFFLED), "12o"],
        ["1", "2", "3"] * 20 + ["two"],
        [f"{i}.5" for i in ROWS] + ["1,5"],
        [f"${i}" for i in ROWS] + ["€5"],
        [f"{i}%" for i in ROWS] + ["12"],
        [f"2024-01-{i % 28 + 1:02}" for i in ROWS] + ["2024-02-30"],
        [f"{i % 28 + 1}/01/2024" for i in ROWS] + ["01/31/2024"],
    ],
)
def test_a_stray_cell_is_named(values):
    with pytest.raises(InputError, match=r"'x'.*row 60.*categorical_features"):
        infer({"x": values})
    assert infer({"x": values}, categorical=["x"]).columns[0].kind == "category"


def test_times_bounds_and_related_units_are_numbers():
    assert converted({"x": ["2 days 00:01:00", "0 days 01:00:00.5"]}) == [172_860, 3_600.5]
    assert converted({"x": ["21:31", "9:05 AM", dt.time(0, 1)]}) == [77_460, 32_700, 60]
    assert converted({"x": ["2分", "3分", "90秒"]}) == [2, 3, 1.5]
    assert converted({"x": [">20", "<1", "20+", *map(str, range(1, 21))]})[:3] == [21, 0, 20]


@pytest.mark.parametrize(
    ("odd", "message"),
    [
        ([f"月収{i}.5万円" for i in range(20)], "月収0.5万円"),
        ([f"{i}万円" for i in range(20)], "a number in 万円"),
        ([f"{i},5" for i in range(20)], "different decimal marks"),
    ],
)
def test_numbers_in_two_spellings_are_not_set_aside(odd, message):
    with pytest.raises(InputError, match=message):
        infer({"x": [f"{i}.25" for i in ROWS] + odd})


def test_levels():
    assert converted({"x": ["None", "Some", "NA", "some", "Some"]})[::3] == ["None", "Some"]
    assert pd.isna(converted({"x": ["None", "Some", "NA"]})[2])
    assert converted({"x": ["EU", "NA", "US"]}) == ["EU", "NA", "US"]
    assert converted({"x": ["AA", "Aa", "aa"]}) == ["AA", "Aa", "aa"]
    assert converted({"x": [1, 1.0, "1", "007"]}, categorical=["x"]) == ["1", "1", "1", "007"]


def test_overrides():
    assert converted({"x": ["007", "010"]}, numeric=["x"]) == [7, 10]
    assert converted({"x": [20240131, 20240201]}, date=["x"])[0] == pd.Timestamp("2024-01-31")
    assert converted({"x": ["High", "None"]}, ordinal={"x": ["None", "low", "high"]}) == [2, 0]
    assert converted({"x": ["a", None]}, text=["x"]) == ["a", ""]
    assert converted({"x": ROWS}, keep=["x"]) == list(ROWS)
    assert infer({"x": ["1,200", "950"]}, ignore=["x"]).used == ()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ignore": ["sise"]}, "ignore_features.*Did you mean 'size'"),
        ({"numeric": ["size"], "text": ["size"]}, "both numeric_features and text_features"),
        ({"keep": ["size"], "ignore": ["size"]}, "both"),
        ({"ordinal": {"size": ["S", "L"]}}, "'M' in row 1.*ordinal_features"),
        ({"numeric": ["size"]}, "'S' in row 0"),
        ({"date": ["size"]}, "'S' in row 0"),
        ({"decimal": ";"}, "decimal"),
    ],
)
def test_bad_overrides(options, message):
    with pytest.raises(InputError, match=message):
        infer({"size": ["S", "M"]}, **options)


@pytest.fixture(scope="module")
def mixed():
    frame = pd.DataFrame(
        {
            "amount": np.where(SHUFFLED % 9, SHUFFLED / 8, np.nan),
            "store": SHUFFLED % 4 * 1.0,
            "flag": SHUFFLED % 2 == 0,
            "when": pd.date_range("2024-01-01", periods=60, freq="12h", tz="Asia/Tokyo"),
            "size": np.array(["S", "L"])[SHUFFLED % 2],
            "note": [f"the parcel came {i} days late" for i in ROWS],
            "id": ROWS,
        }
    )
    return frame, infer(frame, categorical=["store"], ordinal={"size": ["S", "L"]})


def test_a_row_converts_the_same_alone_and_as_text(mixed):
    frame, schema = mixed
    whole = schema.convert(frame)
    types = ["float64", "category", "float64", "datetime64[us]", "float64", TEXT_DTYPE]
    assert whole.dtypes.tolist() == types
    text = frame.astype(str).iloc[:, ::-1].drop(columns="id").assign(extra=1)
    pd.testing.assert_frame_equal(schema.convert(text), whole)
    for source in (frame, text):
        alone = pd.concat([schema.convert(source.iloc[[i]]) for i in ROWS], ignore_index=True)
        pd.testing.assert_frame_equal(alone.astype({"store": "category"}), whole)
    assert schema.convert(frame.iloc[:0]).shape == (0, 6)


def test_conversion_names_what_is_wrong(mixed):
    frame, schema = mixed
    with pytest.raises(InputError, match="lacks the column 'flag'"):
        schema.convert(frame.drop(columns="flag"))
    for name, value in [("amount", "1,5x"), ("when", "01/02/2024"), ("flag", "maybe")]:
        with pytest.raises(InputError, match=f"'{name}': '{value}' in row 'r'"):
            schema.convert(frame.iloc[:1].assign(**{name: value}).set_axis(["r"]))


def test_a_schema_survives_storage(mixed):
    schema = mixed[1]
    assert Schema.from_json(json.loads(json.dumps(schema.to_json()))) == schema
    assert pickle.loads(pickle.dumps(schema)) == copy.deepcopy(schema) == schema
    assert Schema.from_json(json.loads(json.dumps(schema.to_json()))).to_json() == schema.to_json()
    assert schema.summary().iloc[-1].tolist() == ["id", "ignored", "row counter"]


def test_parse_column():
    table = read_table(
        pd.DataFrame({"w": ["1,5", "2"], "t": ["2024年3月1日", ""], "c": ["a", "b"]})
    )
    assert parse_column(table, "w").tolist() == [1.5, 2]
    assert parse_column(table, "t").tolist() == [pd.Timestamp("2024-03-01"), pd.NaT]
    with pytest.raises(InputError, match="neither numbers nor dates"):
        parse_column(table, "c")
