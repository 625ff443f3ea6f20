"""check_drift, and the note that predict_model gives by itself."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from automl import Experiment, InputError, check_drift, load_model, predict_model
from automl.cli import main

QUIET = {"verbose": False}


@pytest.fixture(scope="module")
def rows(make_table):
    def make(size, seed, start="2024-01-01"):
        random = np.random.default_rng(seed)
        return make_table(size, seed=seed).assign(
            noise=random.lognormal(size=size),
            rate=[f"{n}%" for n in random.integers(5, 60, size)],
            town=[f"town {n}" for n in random.zipf(1.6, size)],
            joined=pd.Timestamp(start) + pd.to_timedelta(random.integers(300, size=size), "D"),
            note=[" ".join(random.choice(["late", "paid", "in", "full"], 9)) for _ in range(size)],
        )

    return make


@pytest.fixture(scope="module")
def saved(rows, tmp_path_factory):
    exp = Experiment().setup(rows(800, 0), "y", fold=3, text_features=["note"], **QUIET)
    model = exp.finalize_model(exp.create_model("lr", **QUIET), **QUIET)
    return exp.save_model(
        exp.optimize_threshold(model, **QUIET), tmp_path_factory.mktemp("m") / "m", **QUIET
    )[1]


@pytest.mark.parametrize("size", [1, 200, 5000])
def test_fresh_rows_of_later_dates_raise_no_flag(saved, rows, size, capsys):
    model, fresh = load_model(saved, **QUIET), rows(size, size, "2025-01-01").drop(columns="y")
    table = check_drift(model, fresh, **QUIET)
    assert table.index.tolist()[-2:] == ["prediction_label", "prediction_score"]
    assert table["drifted"].dtype == bool
    assert not table["drifted"].any()
    predict_model(model, fresh)
    assert "unlike" not in capsys.readouterr().out


def test_broken_columns_are_reported_with_the_important_first(saved, rows, capsys):
    model, new = load_model(saved, **QUIET), rows(300, 1)
    new = new.assign(noise=new["noise"] * 100, b=new["b"] * 100)
    predict_model(model, new)
    assert "very unlike the training rows in 'b', 'noise'" in capsys.readouterr().out
    table = check_drift(model, new.assign(a=np.nan, rate="high", town="new"), **QUIET)
    drifted = table[table["drifted"]]
    assert list(drifted.index[:2]) == ["a", "b"]
    assert set(drifted.index[2:5]) == {"noise", "rate", "town"}
    assert "colour" not in drifted.index
    assert drifted.loc["prediction_score", "shift"] > 0.4
    assert table.loc["a", "change"] == "empty: 100% of rows, was 0%"
    assert table.loc["rate", "change"].startswith("unreadable")


def test_the_profile_is_small_and_holds_no_cell(saved, rows):
    with zipfile.ZipFile(saved) as file:
        profile = json.loads(file.read("model.json"))["profile"]
    assert len(json.dumps(profile)) < 4000
    assert "town" not in json.dumps(profile)
    assert not rows(800, 0)["a"].isin(profile["columns"][0]["edges"]).any()


def test_a_regressor_and_a_refitted_model(make_table):
    model = Experiment().setup(make_table(600), "a", fold=3, **QUIET).create_model("lr", **QUIET)
    moved = make_table(400, seed=1).assign(b=lambda rows: rows["b"] + 300)
    assert check_drift(model, moved, **QUIET).query("drifted").index.tolist() == [
        "b",
        "prediction_label",
    ]
    assert not check_drift(clone(model).fit(moved, moved["a"]), moved, **QUIET)["drifted"].any()


def test_an_older_model_says_how_to_get_a_profile():
    folder = Path(__file__).parents[1] / "fixtures" / "format-1"
    with pytest.raises(InputError, match=r"without a profile.*create_model"):
        check_drift(load_model(folder / "run", **QUIET), folder / "table.csv")


def test_the_command(saved, rows, tmp_path, capsys):
    rows(200, 3).assign(b=None).to_csv(tmp_path / "new.csv", index=False)
    assert main(["drift", saved, str(tmp_path / "new.csv"), "--format", "csv"]) == 0
    assert capsys.readouterr().out.splitlines()[1].startswith("b,True,1")
