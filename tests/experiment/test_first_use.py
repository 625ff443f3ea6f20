"""What a newcomer sees: displays, advice, and the slips that they make."""

import json
import pickle
import traceback
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB

import automl
from automl import InputError

QUIET = {"verbose": False}


@pytest.fixture(scope="module")
def experiment(make_table, start):
    experiment = start(make_table(share=0.15))
    experiment.compare_models(["lr", "nb"], **QUIET)
    return experiment


def test_a_slip_is_traced_to_the_users_line_and_no_deeper(experiment):
    with pytest.raises(InputError, match="Did you mean 'rf'") as caught:
        experiment.create_model("random forest")
    assert len(traceback.extract_tb(caught.tb)) <= 2


@pytest.mark.parametrize(
    ("call", "error", "advice"),
    [
        (lambda e: e.tune_model([e.best_model()]), InputError, r"top\[0\]"),
        (
            lambda e: e.predict_model(e.best_model(), e.get_config("test").iloc[0]),
            InputError,
            "one row",
        ),
        (lambda e: e.get_config("pipeline"), InputError, "holds its own preprocessing"),
        (lambda e: e.set_config("seed", 1), AttributeError, "session_id"),
        (lambda e: automl.automl(), AttributeError, "best_model"),
        (
            lambda e: e.create_model("dt", **QUIET).tree_,
            AttributeError,
            "estimator_",
        ),
        (lambda e: e.plot_model(e.best_model(), plot_kwargs={"a": 1}), InputError, "percent"),
    ],
)
def test_habits_from_pycaret_get_advice(experiment, call, error, advice):
    with pytest.raises(error, match=advice):
        call(experiment)


def test_lines_of_pycarets_tutorial_run(experiment):
    model = experiment.create_model("lr", C=0.5, l1_ratio=0.15, **QUIET)
    assert (model.estimator_.l1_ratio, model.estimator_.solver) == (0.15, "saga")
    figure = experiment.plot_model(model, "confusion_matrix", plot_kwargs={"percent": True})
    counts = experiment.pull()
    shares = counts.div(counts.sum(axis=1), axis=0).to_numpy().ravel()
    shown = [text.get_text().split("\n")[0] for text in figure.axes[0].texts]
    assert sorted(shown) == sorted(f"{share:.0%}" for share in shares)


def test_a_model_says_what_it_is(experiment):
    model = experiment.create_model("lr", probability_threshold=0.3, **QUIET)
    assert repr(experiment.finalize_model(model)).split("\n") == [
        "Logistic Regression, for 'y' from 3 columns, threshold 0.3, finalized",
        "LogisticRegression(max_iter=1000, random_state=123)",
    ]
    assert "not fitted" in repr(clone(model))
    assert repr(pickle.loads(pickle.dumps(model))) == repr(model)


def test_findings_and_the_verdict_show_whole_sentences(make_table, start):
    experiment = start(make_table(share=0.15))
    experiment.compare_models(["lr", "nb"], sort="Accuracy", **QUIET)
    findings = experiment.check_data()
    assert "says little here." in " ".join(repr(findings).split())
    assert "says little here." in findings._repr_html_()
    assert type(findings[["code"]]) is pd.DataFrame
    assert "found nothing" in repr(start(make_table()).check_data())
    assert "give the rest equal weight" in " ".join(repr(experiment.verdict()).split())


def test_the_leaderboard_names_its_order_in_a_notebook(experiment):
    board = experiment.get_leaderboard("Recall")
    assert "ranked by Recall" in board._repr_html_()
    pd.testing.assert_frame_equal(experiment.pull(), pickle.loads(pickle.dumps(board)))


def test_a_threshold_for_recall_alone_is_called_out(make_table, start):
    experiment = start(make_table())
    experiment.compare_models(["nb"], sort="Recall", tune_threshold=True, **QUIET)
    assert "calls nearly every row the same" in str(experiment.verdict())


def test_a_row_counter_is_set_aside_after_a_sample_too(make_table, start):
    table = make_table(600).sort_values("y", ignore_index=True)
    sample = table.assign(n=table.index + 1).sample(200, random_state=0)
    for data in (sample, sample.rename(columns={"n": "rownames"}).reset_index(drop=True)):
        assert start(data).get_config("columns")["kind"].iloc[-1] == "ignored"
    by_year = make_table(40).assign(year=np.arange(1980, 2020)).set_index("year", drop=False)
    assert start(by_year).get_config("columns")["kind"].iloc[-1] == "numeric"


def test_a_run_that_used_a_column_still_uses_it_when_reproduced(
    make_table, start, command, tmp_path
):
    table = make_table(90).assign(rownames=np.random.default_rng(0).permutation(90))
    table.to_csv(tmp_path / "data.csv", index=False)
    experiment = start(tmp_path / "data.csv", keep_features=["rownames"])
    experiment.create_model("nb", **QUIET)
    record = Path(experiment.save_report(tmp_path / "run", **QUIET), "run.json")
    # As a release that took the column for a feature unasked would have written it.
    written = json.loads(record.read_bytes())
    written["setup"]["keep_features"] = None
    record.write_text(json.dumps(written))
    assert command("reproduce", "run").returncode == 0


def test_a_target_of_many_uneven_numbers_is_called_a_quantity(make_table, start):
    table = make_table(2000)
    years = np.random.default_rng(1).normal(40, 7, 2000).clip(25, 55).round().astype(int)
    ages = start(table.assign(y=years))
    assert ages.check_data()["code"].iloc[0] == "target-is-quantity"
    even = start(table.assign(y=np.arange(2000) % 40))
    assert "target-is-quantity" not in even.check_data()["code"].tolist()


def test_a_fold_count_that_a_splitter_overrules_is_noted(make_table, start, capsys):
    start(make_table(), fold=5, fold_strategy=KFold(3), verbose=True)
    assert "Using 3 folds, not 5" in capsys.readouterr().out


def test_a_target_in_another_letter_case_is_scored(experiment):
    model, rows = experiment.best_model(), experiment.get_config("test")
    experiment.predict_model(model, rows, **QUIET)
    scores = experiment.pull()
    experiment.get_leaderboard()
    experiment.predict_model(model, rows.rename(columns=str.upper), **QUIET)
    pd.testing.assert_frame_equal(experiment.pull(), scores)


def test_a_long_model_name_is_cut_before_a_score_moves_below(experiment, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    experiment.predict_model(experiment.create_model("qda", **QUIET))
    header, _, row = capsys.readouterr().out.split("\n")[:3]
    assert header.endswith("MCC")
    assert row.startswith("Quad")
    assert len(row) <= 80


def test_a_metrics_name_needs_no_quotes(command):
    assert command("metrics", "Macro", "F1").stdout.startswith("Macro F1")


def test_a_model_registered_later_stays_out_of_an_earlier_experiment(make_table):
    first = automl.setup(make_table(), target="y", **QUIET)
    automl.register_model("early", "Early", GaussianNB)
    second = automl.setup(make_table(), target="y", **QUIET)
    automl.register_model("late", "Late", GaussianNB)
    automl.set_current_experiment(automl.ClassificationExperiment())
    assert first.models().index[-1] == "early"
    assert second.models().index[-2:].tolist() == ["early", "late"]
