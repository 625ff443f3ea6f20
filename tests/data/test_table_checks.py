"""Planted faults are found, and honest tables raise no alarm."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

from automl import ClassificationExperiment
from automl.reading.datasets import get_data

SHARED = Path(__file__).parents[3] / "shared" / "data"
RANDOM = np.random.default_rng(0)
Y = (RANDOM.random(600) < 0.3).astype(int)
NOISE = RANDOM.normal(size=600)


def check(data, name="y", seed=0):
    options = {"fold": 3, "fold_groups": False, "session_id": seed, "verbose": False}
    findings = ClassificationExperiment().setup(data, name, **options).check_data()
    return {(row.code, row.column): row.severity for row in findings.itertuples()}


@pytest.mark.parametrize(
    "leak",
    [
        Y,
        Y * 100 + NOISE,
        Y + NOISE / 5,
        np.where(np.arange(600) % 50, Y, 1 - Y),
        np.where(Y, NOISE, np.nan),
        np.where(Y, np.abs(NOISE), 0),
        np.where(Y, "closed", "open"),
        np.where(Y, "refunded", None),
        [f"code{2 * (i % 15) + label}" for i, label in enumerate(Y)],
        pd.Series(pd.date_range("2024-01-01", periods=600)).where(Y == 1),
    ],
)
def test_a_planted_leak_is_found(leak):
    found = check(pd.DataFrame({"honest": NOISE[::-1] + Y, "leak": leak, "y": Y}))
    assert [key for key in found if key[0] == "target-leak"] == [("target-leak", "leak")]


def test_a_leak_among_several_classes_is_found():
    y = np.arange(600) % 5
    assert ("target-leak", "x") in check(pd.DataFrame({"x": y + NOISE / 20, "y": y}))


def test_the_holdout_is_no_evidence_of_a_leak():
    holdout = train_test_split(np.arange(600), train_size=0.7, stratify=Y, random_state=0)[1]
    x = Y.copy()
    x[holdout] = 1 - x[holdout]
    assert ("target-leak", "x") in check(pd.DataFrame({"x": x, "y": Y}))


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits", "loans"])
def test_easy_tables_raise_no_alarm(name, tmp_path, monkeypatch):
    monkeypatch.setenv("AUTOML_DATA_DIR", str(tmp_path))
    frame = get_data(name, verbose=False)
    for seed in range(30 if name == "iris" else 1):
        assert "serious" not in check(frame, frame.columns[-1], seed).values()


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the shared tables")
@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("iris", "species"),
        ("diabetes", "Class variable"),
        ("titanic", "Survived"),
        ("juice", "Purchase"),
        ("satellite", "Class"),
        ("credit", "default"),
        ("bank", "deposit"),
    ],
)
def test_real_tables_raise_no_alarm(name, target):
    assert "serious" not in check(SHARED / f"{name}.csv", target).values()


def test_repeated_rows_are_serious_unless_chance_explains_them():
    frame = pd.DataFrame({"a": NOISE, "b": NOISE[::-1], "y": Y})
    assert check(frame) == {}
    found = check(pd.concat([frame, frame]))
    assert found["duplicate-rows", ""] == found["duplicate-rows-in-folds", ""] == "serious"
    assert check(frame.round())["duplicate-rows", ""] == "info"


def test_the_other_findings():
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(60, 100))).assign(
        gaps=np.where(np.arange(60) % 4, np.nan, NOISE[:60]),
        children=["0", "1", "2", "3+"] * 15,
        same=1,
        y=["a"] * 52 + ["b"] * 8,
    )
    assert set(check(frame)) == {
        ("class-imbalance", "y"),
        ("rare-class", "y"),
        ("mostly-missing", "gaps"),
        ("more-columns-than-rows", ""),
        ("mixed-values", "children"),
        ("column-set-aside", "same"),
    }
