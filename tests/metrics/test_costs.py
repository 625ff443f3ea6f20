"""Costs given at setup make Cost a metric like any other."""

import numpy as np
import pandas as pd
import pytest

from automl import InputError, RegressionExperiment, load_model, predict_model, pull
from automl.cli import main

QUIET = {"verbose": False}
COSTS = {"fp": 15, "fn": 200, "tp": 15}


def paid(rows):
    called, churned = rows["prediction_label"] == "yes", rows["y"] == "yes"
    return (15 * called + 200 * (churned & ~called)).mean()


def test_cost_ranks_tunes_and_follows_the_model_into_its_file(start, make_table, tmp_path):
    exp = start(make_table(600, share=0.2), costs=COSTS)
    best = exp.compare_models(["lr", "dt", "dummy"], holdout=True, **QUIET)
    board, verdict = exp.pull(), exp.verdict()
    assert (verdict.metric, verdict.winner, verdict.beats_dummy) == ("Cost", "lr", True)
    assert board["Cost"].is_monotonic_increasing
    assert best.threshold < 0.3
    assert verdict.dummy_score == pytest.approx(15)
    assert "Calling every row 'yes' costs 15.0 a row, and calling none 40.0" in str(verdict)
    assert board.loc["lr", "Holdout Cost"] == pytest.approx(paid(exp.predict_model(best, **QUIET)))
    plain = exp.create_model("lr", **QUIET)
    assert exp.optimize_threshold(plain, **QUIET).threshold == best.threshold
    assert exp.tune_model(plain, n_iter=2, **QUIET).threshold < 0.3
    exp.save_model(exp.finalize_model(best, **QUIET), tmp_path / "m", **QUIET)
    rows = predict_model(load_model(tmp_path / "m", **QUIET), make_table(seed=1), **QUIET)
    assert pull()["Cost"][0] == pytest.approx(paid(rows))
    unpriced = start(make_table(share=0.2))
    unpriced.predict_model(load_model(tmp_path / "m", **QUIET), make_table(seed=1), **QUIET)
    assert unpriced.pull()["Cost"][0] == pytest.approx(paid(rows))


@pytest.mark.parametrize(
    "options", [{"sort": "AUC"}, {"cross_validation": False}, {"probability_threshold": 0.5}]
)
def test_no_threshold_is_chosen_against_the_users_word(start, make_table, options):
    exp = start(make_table(share=0.2), costs=COSTS)
    assert exp.compare_models(["lr"], **options, **QUIET).threshold in (None, 0.5)


@pytest.mark.parametrize("classes", [(0, 1), (1, 2, 3)])
def test_a_matrix_is_by_actual_then_predicted_class(start, make_table, classes, tmp_path):
    size, table = len(classes), make_table(classes=classes)
    matrix = pd.DataFrame(
        np.arange(size**2).reshape(size, size) * (1 - np.eye(size)), classes, classes
    )
    table.to_csv(tmp_path / "rows.csv", index=False)
    exp = start(tmp_path / "rows.csv", costs=matrix)
    rows = exp.predict_model(exp.compare_models(["lr"], **QUIET), **QUIET)
    each = [matrix.loc[pair] for pair in zip(rows["y"], rows["prediction_label"], strict=True)]
    assert exp.pull()["Cost"][0] == pytest.approx(np.mean(each))
    exp.save_report(tmp_path / "run", **QUIET)
    assert main(["reproduce", str(tmp_path / "run")]) == 0
    assert main(["run", str(tmp_path / "run" / "config.toml")]) == 0


@pytest.mark.parametrize(
    ("costs", "words"),
    [
        ({"fp": 1, "fn": 2}, "by actual and then predicted"),
        ({"a": {"b": 1}}, "lacks the cost of predicting 'c' for a row that is 'a'"),
        ({"a": {"z": 1}}, "names 'z'"),
        ({"a": {"b": np.nan}}, "must give a number"),
    ],
)
def test_bad_costs_are_refused(start, make_table, costs, words):
    with pytest.raises(InputError, match=words):
        start(make_table(classes="abc"), costs=costs)


def test_costs_need_classes_and_cost_needs_costs(start, make_table):
    with pytest.raises(InputError, match="about classes"):
        RegressionExperiment().setup(make_table(), "a", costs=COSTS, **QUIET)
    with pytest.raises(InputError, match="costs="):
        start(make_table()).compare_models(sort="Cost", **QUIET)
