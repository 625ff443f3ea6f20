"""Models see gaps, and the user's own steps build features from real values."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import Binarizer, FunctionTransformer, TargetEncoder

from automl import InputError, load_model, save_model
from automl.migrations import upgraded_run
from automl.modeling.description import describe, rebuild


def aucs(experiment, *models):
    experiment.compare_models(list(models), verbose=False)
    return experiment.pull()["AUC"]


def noise_of_each_kind(rng, rows):
    words = ["late", "parcel", "was", "kind", "box", "the", "driver", "wet", "small", "door"]
    return {
        "number": rng.normal(size=rows),
        "boolean": rng.choice(["yes", "no"], rows),
        "ordinal": rng.choice(["low", "mid", "high"], rows),
        "category": rng.choice(["red", "green"], rows),
        "many": [f"v{each}" for each in rng.integers(40, size=rows)],
        "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(900, size=rows), "D"),
        "text": [" ".join(rng.choice(words, 8)) for _ in range(rows)],
    }


@pytest.mark.parametrize("kind", noise_of_each_kind(np.random.default_rng(0), 1))
def test_every_model_sees_that_a_cell_was_empty(start, kind):
    rng = np.random.default_rng(0)
    gap = rng.random(600) < 0.4
    cells = pd.Series(noise_of_each_kind(rng, 600)[kind]).mask(gap)
    table = pd.DataFrame({"x": cells, "y": gap ^ (rng.random(600) < 0.05)})
    told = {"ordinal_features": {"x": ["low", "mid", "high"]}} if kind == "ordinal" else {}
    assert (aucs(start(table, **told), "lr", "nb", "lightgbm") > 0.9).all()


def test_gap_markers_can_be_turned_off_and_need_a_few_gaps(make_table, start):
    table = make_table().assign(a_missing=lambda t: t["b"] ** 2)
    table.loc[::4, ["a", "colour"]] = None
    table.loc[:1, "b"] = None
    plain = set(start(table, mark_missing=False).get_config("X_train_transformed"))
    marked = set(start(table).get_config("X_train_transformed"))
    assert marked - plain == {"a_missing_", "colour_missing"}


def test_a_few_chance_gaps_in_one_class_do_not_mislead_naive_bayes(make_table, start):
    table = make_table(600, share=0.2)
    table.loc[table.index[table["y"] == "no"][:12], "b"] = None
    model = start(table).create_model("nb", verbose=False)
    assert model.origin_.scores["Accuracy"] > 0.82


def with_ratio(frame):
    return frame.assign(ratio=frame["a"] / frame["b"])


@pytest.mark.parametrize("position", [-1, 0])
def test_a_ratio_is_of_real_values_and_is_scaled_afterwards(start, position):
    a, b = np.random.default_rng(0).uniform(1, 9, (2, 400))
    b[:4] = 0
    table = pd.DataFrame({"a": a, "b": b, "y": (a > b) & (b > 0)})
    only_ratio = FunctionTransformer(lambda frame: with_ratio(frame)[["ratio"]])
    experiment = start(table, custom_pipeline=only_ratio, custom_pipeline_position=position)
    assert (aucs(experiment, "lr", "dt") > 0.97).all()
    assert experiment.get_config("X_train_transformed")["ratio"].std(ddof=0) == pytest.approx(1)


def from_raw(frame):
    frame["title"] = frame["name"].str.split().str[0]
    frame["weekend"] = frame["joined"].dt.day_of_week >= 5
    frame["smokes"] = frame["smoker"] == "yes"
    return frame


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    title, smoker = rng.choice(["Mr", "Ms", "Dr"], 300), rng.choice(["yes", "no"], 300)
    joined = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(900, size=300), "D")
    return pd.DataFrame(
        {
            "id": np.arange(300),
            "name": [f"{each} Name{row}" for row, each in enumerate(title)],
            "joined": joined.strftime("%Y-%m-%d"),
            "smoker": smoker,
            "y": (title == "Dr") | ((joined.day_of_week >= 5) & (smoker == "yes")),
        }
    )


def test_features_from_raw_columns_are_typed_saved_and_refitted(start, people, tmp_path):
    given = people.copy()
    first = {"custom_pipeline": FunctionTransformer(from_raw), "custom_pipeline_position": 0}
    experiment = start(people, **first)
    assert (aucs(experiment, "lr", "dt") > 0.98).all()
    encoded = experiment.get_config("X_train_transformed")
    assert {"title_Dr", "weekend", "joined_month"} <= set(encoded)
    assert encoded["smokes"].nunique() == 2
    assert not [name for name in encoded if name.startswith(("name", "id"))]
    model = experiment.create_model("dt", verbose=False)
    loaded = load_model(save_model(model, tmp_path / "m", verbose=False)[1], trusted=from_raw)
    new = people.drop(columns=["id", "y"])
    for each in (loaded, clone(loaded).fit(people, people["y"])):
        assert (each.predict(new) == people["y"]).all()
    assert loaded.predict(new[:1])[0] == people["y"][0]
    pd.testing.assert_frame_equal(people, given)


def test_a_column_transformer_reads_text_and_passes_the_rest_on(start, people):
    words = make_column_transformer(
        (TfidfVectorizer(max_features=3), "name"), remainder="passthrough"
    )
    experiment = start(people, custom_pipeline=words, custom_pipeline_position=0)
    assert aucs(experiment, "rf")["rf"] > 0.95


def test_the_only_column_may_be_one_that_would_be_set_aside(start, people):
    table = people[["name"]].assign(y=people["name"].str.startswith("Dr"))
    title = FunctionTransformer(lambda frame: frame["name"].str[:2].to_frame("title"))
    assert aucs(start(table, custom_pipeline=title, custom_pipeline_position=0), "lr")["lr"] == 1


def test_a_first_step_learns_nothing_from_the_rows_that_are_scored(start):
    rng = np.random.default_rng(0)
    codes = [f"c{each}" for each in rng.integers(200, size=600)]
    table = pd.DataFrame({"code": codes, "y": rng.integers(2, size=600)})
    first = {"custom_pipeline": TargetEncoder(), "custom_pipeline_position": 0}
    assert 0.4 < aucs(start(table, **first), "lr")["lr"] < 0.6


def test_steps_that_cannot_work_are_refused(make_table, start):
    with pytest.raises(InputError, match="no effect without a custom_pipeline"):
        start(make_table(), custom_pipeline_position=0)
    shorter = start(make_table(), custom_pipeline=FunctionTransformer(lambda frame: frame[1:]))
    with pytest.raises(InputError, match="one row for each"):
        shorter.get_config("X_train_transformed")


@pytest.mark.parametrize(
    "options", [{"feature_selection": True}, {"remove_multicollinearity": True}], ids=str
)
def test_kept_columns_survive_and_dropped_ones_are_named(make_table, start, options):
    table = make_table()
    table["twin"] = table["a"] + np.random.default_rng(1).normal(0, 0.3, len(table))
    plain = start(table, **options).create_model("lr", verbose=False)
    assert "twin" in plain.dropped_columns_
    kept = start(table, keep_features=["twin"], **options).create_model("lr", verbose=False)
    assert "twin" in kept.encoded_names_
    assert "twin" not in kept.dropped_columns_


def test_an_old_models_steps_still_run_after_scaling(make_table, start):
    stored = {"setup": {"custom_pipeline": describe(Binarizer(threshold=1))}, "format": 2}
    setup = upgraded_run(stored)["setup"]
    experiment = start(make_table(), custom_pipeline=rebuild(setup["custom_pipeline"]))
    # A sixth of the z-scores exceed 1, and half of the real values do.
    above = experiment.get_config("X_train_transformed")["b"]
    assert set(above) == {0, 1}
    assert 0.1 < above.mean() < 0.25
