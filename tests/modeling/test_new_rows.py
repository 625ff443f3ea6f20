"""New rows in another spelling or file form predict as the training table does, or are refused."""

import bz2

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import automl
from automl.cli.predicting import predict_file
from automl.reading.cells import CellError

ROWS = 120
HIGH = np.random.default_rng(0).random(ROWS) < 0.5
STEP = np.arange(ROWS) % 20
WEIGHT = (4.001 + 2 * HIGH + STEP * 0.042).round(3)
PERCENT = 10 + 50 * HIGH + STEP
TIMES = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(STEP * 24 + 3 + 9 * HIGH, "h"))


def either(high, low):
    return [high if flag else low for flag in HIGH]


def commas(numbers):
    return [str(number).replace(".", ",") for number in numbers]


def train(data, target="y", **options):
    experiment = automl.ClassificationExperiment()
    plain = {"fold": 2, "n_jobs": 1, "fold_groups": False, "time_column": False, "verbose": False}
    experiment.setup(data, target, **plain, **options)
    return experiment.create_model("lr", verbose=False)


def table(x):
    return pd.DataFrame({"x": x, "other": STEP % 3, "y": either("up", "down")})


def labels(model, data, **options):
    said = automl.ClassificationExperiment().predict_model(model, data, verbose=False, **options)
    return said["prediction_label"].tolist()


SAME = {
    "decimal commas": (WEIGHT, commas(WEIGHT)),
    "decimal points": (commas((WEIGHT + 0.009).round(2)), list(map(str, WEIGHT))),
    "thousands": ((WEIGHT * 1000).round(), [f"{n * 1000:,.0f}" for n in WEIGHT]),
    "booleans for a mark": (either("yes", None), HIGH),
    "one for a mark": (either("yes", None), either(1, None)),
    "another circle": (either("○", None), either("〇", "")),
    "capitals": (either("Paris", "Rome"), either("PARIS", "rome")),
    "lost zeros": (either("007", "012"), either(7, 12)),
    "lost percent signs": ([f"{n}%" for n in PERCENT], PERCENT),
    "fractions": ([f"{n}%" for n in PERCENT], PERCENT / 100),
    "related unit": ([f"{n} min" for n in PERCENT], [f"{n * 60} s" for n in PERCENT]),
    "durations": (pd.to_timedelta(PERCENT, "h"), pd.to_timedelta(PERCENT, "h").map(str)),
    "another zone": (
        TIMES.dt.tz_localize("Asia/Tokyo"),
        TIMES.dt.tz_localize("Asia/Tokyo").dt.tz_convert("UTC").map(str),
    ),
}


@pytest.mark.parametrize("case", SAME)
def test_a_value_with_one_meaning_is_read_as_that(case):
    trained, new = map(table, SAME[case])
    model = train(trained)
    assert labels(model, new) == list(model.predict(new)) == trained["y"].tolist()
    assert [model.predict(new[i : i + 1])[0] for i in range(6)] == trained["y"].tolist()[:6]


@pytest.mark.parametrize(
    ("trained", "cell", "way_out"),
    [
        (WEIGHT ** (STEP % 6), "5,123", "decimal"),
        ([f"{n}%" for n in PERCENT - 9], 1, "with %"),
        (TIMES, "2024-01-02T03:00+09:00", "without a zone"),
        (TIMES.dt.tz_localize("Asia/Tokyo"), "2024-01-02 03:00", "Add it"),
        (TIMES, "01/02/2024", "day_first"),
        (either("yes", None), "maybe", "or empty"),
        (either("07", "007"), 7, "as text"),
    ],
)
def test_a_value_with_two_meanings_is_refused(trained, cell, way_out):
    model = train(table(trained))
    rows = pd.DataFrame({"x": [None, cell], "other": 1}, index=["a", "b"], dtype=object)
    with pytest.raises(CellError, match=f"'x'.*row 'b'.*{way_out}") as caught:
        labels(model, rows)
    assert (caught.value.column, caught.value.row) == ("x", 1)


def test_options_settle_what_is_in_doubt():
    for trained, cell, meant, options in [
        (WEIGHT ** (STEP % 6), "5,123", 5.123, {"decimal": ","}),
        (TIMES, "01/02/2024", "2024-02-01", {"day_first": True}),
    ]:
        model, experiment = train(table(trained)), automl.ClassificationExperiment()
        said, expected = (
            experiment.predict_model(model, table(x).head(1), round=12, verbose=False, **options)
            for x in (cell, meant)
        )
        assert said["prediction_score"].equals(expected["prediction_score"])


def test_a_lost_column_is_refused_but_a_gap_is_not():
    model, lost = train(table(WEIGHT)), table(np.nan)
    with pytest.raises(CellError, match="'x' is empty in all 120 rows"):
        labels(model, lost)
    assert len(labels(model, lost[:3])) == 3


def test_a_file_is_read_as_the_training_file_was(tmp_path):
    frame, path = table(either("да", "юг")), tmp_path / "table.csv"
    frame.to_csv(path, index=False, sep=":", encoding="koi8-r")
    model = train(path, encoding="koi8-r", sep=":")
    assert labels(model, path) == frame["y"].tolist()
    frame.to_csv(path, index=False)
    assert labels(model, path) == frame["y"].tolist()


def test_garbled_words_are_refused(tmp_path):
    frame, path = table(either("да", "юг")), tmp_path / "table.csv"
    frame.to_csv(path, index=False, encoding="koi8-r")
    with pytest.raises(automl.InputError, match="wrong encoding"):
        labels(train(frame), path)
    assert labels(train(frame), path, encoding="koi8-r") == frame["y"].tolist()


def test_columns_without_a_header_are_matched_by_position(tmp_path):
    frame, path = table(WEIGHT)[["y", "x", "other"]], tmp_path / "table.csv"
    frame.to_csv(path, index=False, header=False)
    numbered, named = train(path, 0), train(frame)
    for rows in (frame, frame[["x", "other"]], frame[:1]):
        rows.to_csv(path, index=False, header=False)
        expected = frame["y"].tolist()[: len(rows)]
        assert labels(numbered, path) == labels(named, path, header=False) == expected
    frame.to_csv(path, index=False, header=False)
    with pytest.raises(automl.InputError, match="header=False"):
        labels(named, path)
    path.write_text(path.read_text().replace("\n", ",\n"))
    assert labels(train(path, 0), path) == frame["y"].tolist()


def test_scores_on_new_rows_use_their_weights_and_name_the_threshold(capsys):
    frame = table(WEIGHT).assign(w=1 + STEP)
    model, experiment = train(frame, sample_weight="w"), automl.ClassificationExperiment()
    rows = frame[:2].assign(y=["up", "down"], x=7, w=[3, 1])
    experiment.predict_model(model, rows, probability_threshold=0.3)
    assert experiment.pull().loc[0, "Accuracy"] == 0.75
    assert "threshold 0.3" in " ".join(capsys.readouterr().out.split())


def test_a_submission_has_only_the_chosen_columns_and_the_label(tmp_path):
    frame, rows, out = table(WEIGHT), str(tmp_path / "rows.csv"), str(tmp_path / "out.csv")
    automl.save_model(train(frame), model := str(tmp_path / "m.automl"), verbose=False)
    frame.to_csv(rows, index_label="id")
    predict_file(model, rows, out, columns=["id"], label_column="y")
    assert pd.read_csv(out).equals(frame[["y"]].reset_index(names="id"))
    with pytest.raises(automl.InputError, match="also a column"):
        predict_file(model, rows, out, label_column="y")


def as_text(**options):
    return lambda frame, path: frame.to_csv(path, index=False, **options) or path


def written(path, content):
    path.write_bytes(content)
    return path


FORMS = {
    "memory": lambda frame, path: frame,
    "text in memory": lambda frame, path: frame.map(str),
    "commas": as_text(),
    "German": as_text(sep=";", decimal=",", date_format="%d.%m.%Y", encoding="cp1252"),
    "American": as_text(date_format="%m/%d/%Y"),
    "UTF-16": as_text(sep="\t", encoding="utf-16"),
    "spaces": as_text(sep=" "),
    "bz2": lambda frame, path: written(path, bz2.compress(frame.to_csv().encode())),
    "read by pandas": lambda frame, path: pd.read_csv(as_text()(frame, path)),
    "JSON": lambda frame, path: (
        frame.to_json(path, orient="records", lines=True, date_format="iso") or path
    ),
    "Parquet": lambda frame, path: frame.to_parquet(path) or path,
    "Excel": lambda frame, path: frame.to_excel(xlsx := path.with_suffix(".xlsx")) or xlsx,
}
COLUMNS = {
    "small": lambda random: random.uniform(1, 9, 60).round(3),
    "wide": lambda random: random.lognormal(3, 3, 60).round(3),
    "whole": lambda random: random.integers(0, 5_000, 60),
    "code": lambda random: random.choice(["007", "012", "120"], 60),
    "city": lambda random: random.choice(["Köln", "São Paulo", "Zürich"], 60),
    "flag": lambda random: random.random(60) < 0.5,
    "day": lambda random: (
        pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 300, 60), "D")
    ),
}


@settings(derandomize=True, max_examples=50, deadline=None, database=None)
@given(
    names=st.lists(st.sampled_from(list(COLUMNS)), min_size=1, unique=True),
    forms=st.tuples(*[st.sampled_from(list(FORMS))] * 2),
    seed=st.integers(0, 99),
)
def test_any_two_forms_predict_alike_or_are_refused(tmp_path_factory, names, forms, seed):
    random, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("forms")
    frame = pd.DataFrame({name: COLUMNS[name](random) for name in names}).assign(y=["a", "b"] * 30)
    first, second = (FORMS[form](frame, folder / str(i)) for i, form in enumerate(forms))
    try:
        model = train(first)
        scores = model.predict_proba(second)
    except automl.InputError as error:
        assert "ambiguous" in str(error)
    else:
        np.testing.assert_allclose(scores, model.predict_proba(first))
        np.testing.assert_allclose(scores, model.predict_proba(frame))
