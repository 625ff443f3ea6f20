"""Races, time limits and size limits."""

import itertools
import re

import joblib
import numpy as np
import pandas as pd
import psutil
import pytest
from estimators import FewRowsOnly, Scripted, Waiting, fits
from sklearn.tree import DecisionTreeClassifier

from automl import RunError
from automl.cli import main

CHEAP = ["lr", "knn", "nb", "dt", "svm", "ridge", "qda", "lda", "dummy"]


def test_a_race_finds_the_winner_and_says_where_the_others_stopped(make_table, start):
    boards = []
    for n_jobs in (1, 2):
        experiment = start(make_table(4000), fold=10, n_jobs=n_jobs)
        experiment.compare_models(CHEAP, sort="AUC", race=True, n_select=2, verbose=False)
        boards.append(experiment.pull().drop(columns="TT (Sec)"))
    pd.testing.assert_frame_equal(*boards, check_exact=True)
    raced = boards[0]
    assert raced.loc["dummy", "Status"] == "raced out: after 1 of 10 folds"
    assert list(raced["Status"][:2]) == ["ok", "ok"]
    assert raced["Tied"].isna().tolist() == (raced["Status"] != "ok").tolist()
    assert experiment.verdict().partial
    experiment.create_model("dt", verbose=False)
    assert raced.loc["dt", "AUC"] == experiment.pull().loc[0, "AUC"]
    experiment.compare_models(CHEAP, sort="AUC", verbose=False)
    assert experiment.pull()["AUC"].max() - raced["AUC"].iloc[0] <= 0.002


def test_models_that_all_tie_the_dummy_do_not_all_finish(make_table, start):
    table = make_table(6000).assign(y=(np.arange(6000) % 20 == 0).astype(int))
    experiment = start(table, fold=10)
    experiment.compare_models(["lr", "nb", "ridge", "lda", "dummy"], race=True, verbose=False)
    assert (experiment.pull()["Status"] == "ok").sum() == 1


def test_on_a_large_table_a_beaten_model_stops_on_a_sample(make_table, start):
    experiment = start(make_table(90_000))
    experiment.compare_models(["lr", "dt"], race=True, verbose=False)
    assert experiment.pull().loc["dt", "Status"] == "raced out: on a sample of 10,000 rows"


def test_when_the_leader_fails_late_those_it_beat_run_on(make_table, start):
    table = make_table(3000)
    experiment = start(table, fold=5, normalize=False)
    last_fold = experiment.get_config("X_train").iloc[experiment.get_config("folds")[-1][1]]
    marker = last_fold["a"][~last_fold["a"].isin(table["a"].drop(last_fold.index))].iloc[0]
    experiment.compare_models(
        [Scripted("raise", unless_sees=marker), "dummy"], race=True, verbose=False
    )
    assert experiment.pull()["Status"].str[:6].to_dict() == {"dummy": "ok", "Scripted": "failed"}


@pytest.mark.parametrize(
    "limit", [{"budget_time": 10}, {"fit_timeout": 1}, {"budget_time": 10, "race": True}]
)
def test_a_hanging_fit_is_killed_and_finished_rows_survive(
    make_table, start, tmp_path, clock, limit
):
    experiment = start(make_table(), fold=10, n_jobs=1)
    hanging = Scripted("hang", log=str(tmp_path / "log"))
    clock.jump = lambda: 400 * len(fits(hanging.log)) * (1 if limit.get("race") else 2)
    experiment.create_model("lr", verbose=False)
    model = experiment.compare_models([hanging, "lr"], verbose=False, **limit)
    board = experiment.pull()
    assert board.loc["lr", "Status"] == "ok"
    assert board.loc["Scripted", "Status"].startswith("timed out")
    assert np.isnan(board.loc["Scripted", "Accuracy"])
    assert model.name == "Logistic Regression"
    assert fits(hanging.log)
    for pid, _, _ in fits(hanging.log):
        assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_a_leader_too_slow_for_the_budget_leaves_a_beaten_model_to_return(
    make_table, start, tmp_path, clock
):
    table = make_table(4000).assign(a=lambda t: t.a + t.index * 1e-9)
    experiment = start(table, fold=10, n_jobs=1)
    in_last_fold = experiment.get_config("X_train")["a"].iloc[experiment.get_config("folds")[-1][1]]
    slow = Scripted("hang", log=str(tmp_path / "log"), unless_sees=in_last_fold.iloc[0])
    clock.jump = lambda: 400 * max(len(fits(slow.log)) - 9, 0)
    model = experiment.compare_models([slow, "dummy"], race=True, budget_time=10, verbose=False)
    assert model.name == "Dummy Classifier"
    assert experiment.pull().loc["Scripted", "Status"].startswith("timed out")


def test_a_budget_that_nothing_fits_is_an_error(make_table, start, clock):
    clock.jump = itertools.count().__next__
    with pytest.raises(RunError, match="timed out"):
        start(make_table()).compare_models([Scripted("hang")], budget_time=0.1, verbose=False)


def test_models_that_scale_badly_are_skipped_unless_named(start):
    rng = np.random.default_rng(0)
    experiment = start(
        pd.DataFrame(rng.normal(size=(150_000, 1))).assign(y=rng.integers(2, size=150_000))
    )
    others = [id for id in experiment.models().index if id not in ("knn", "gpc", "rbfsvm", "dummy")]
    experiment.compare_models(exclude=others, turbo=False, verbose=False)
    assert experiment.pull()["Status"].drop("dummy").str.startswith("skipped: too slow").all()
    experiment.compare_models(["knn"], verbose=False)
    assert experiment.pull().loc["knn", "Status"] == "ok"


def test_intelex_is_an_engine(make_table, start):
    pytest.importorskip("sklearnex")
    experiment = start(make_table())
    engines = dict.fromkeys(["rf", "et", "knn"], "sklearnex")
    experiment.compare_models(list(engines), engine=engines, verbose=False)
    assert experiment.pull()["Model"].str.endswith("(intelex)").all()
    assert (experiment.pull()["AUC"] > 0.8).all()


def rings(rows, noise):
    """Few rows say little about the fine rings, so a forest needs them all."""
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (rows, 2))
    return pd.DataFrame(x).assign(y=np.sin(40 * np.hypot(*x.T)) + noise * rng.normal(size=rows) > 0)


@pytest.mark.parametrize(("rows", "loser"), [(17_000, "ada"), (90_000, "nb")])
def test_a_gap_on_a_sample_is_to_a_model_that_learned_from_as_few_rows(start, rows, loser):
    table = rings(rows, noise=0.1)
    experiment = start(table, fold=5)
    experiment.compare_models(["dt", loser], race=True, verbose=False)
    board = experiment.pull()
    sample = int(re.search(r"sample of ([\d,]+)", board.loc[loser, "Status"])[1].replace(",", ""))
    X, y = table.drop(columns="y"), table["y"]
    tree = DecisionTreeClassifier(random_state=0).fit(X[:sample], y[:sample])
    rival = board.loc[loser, "Accuracy"] + board.loc[loser, "Behind"]
    assert rival == pytest.approx(tree.score(X[sample:], y[sample:]), abs=0.025)
    assert rival < board.loc["dt", "Accuracy"] - 0.03


def test_a_costly_model_is_spared_its_folds_unless_it_could_win(make_table, start, tmp_path):
    make_table(17_000).to_csv(tmp_path / "table.csv", index=False)
    losing = start(tmp_path / "table.csv", fold=5)
    losing.compare_models(["lr", "et"], race=True, verbose=False)
    row = losing.pull().loc["et"]
    assert row["Status"] == "raced out: on a sample of 4,760 rows, with 25 trees"
    assert row["Behind"] > 0.01
    losing.save_report(tmp_path / "run")
    assert main(["reproduce", str(tmp_path / "run")]) == 0
    winning = start(rings(17_000, noise=0.1), fold=5)
    model = winning.compare_models(["lightgbm", "et"], race=True, verbose=False)
    assert winning.verdict().winner == "et"
    assert len(model.estimator_.estimators_) == 100


@pytest.mark.skipif(joblib.cpu_count() < 2, reason="needs a second worker")
def test_an_idle_worker_runs_ahead_and_its_failures_change_no_row(start, tmp_path):
    table, boards = rings(8000, noise=0.1).rename(columns=str), []
    for n_jobs in (1, 2):
        experiment = start(table, fold=4, n_jobs=n_jobs, normalize=False)
        in_second_fold = experiment.get_config("X_train").iloc[experiment.get_config("folds")[1][1]]
        weak = Scripted("raise", str(tmp_path / f"{n_jobs}"), unless_sees=in_second_fold.iloc[0, 0])
        experiment.compare_models([weak, Waiting(weak.log, n_jobs)], race=True, verbose=False)
        boards.append(experiment.pull().drop(columns="TT (Sec)"))
        assert len(fits(weak.log)) == n_jobs
    pd.testing.assert_frame_equal(*boards, check_exact=True)
    assert boards[1].loc["Scripted", "Status"] == "raced out: after 1 of 4 folds"


@pytest.mark.parametrize(("positives", "folds"), [(0.5, 5), (0.01, 10)])
def test_a_race_on_a_huge_table_uses_only_the_folds_that_it_needs(start, positives, folds):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=300_000)
    experiment = start(
        pd.DataFrame({"x": x, "y": rng.uniform(size=len(x)) < 2 * positives * x}), fold=10
    )
    model = experiment.compare_models(["nb", "dummy"], sort="AUC", race=True, verbose=False)
    assert len(experiment.get_predictions(model)) == 21_000 * folds
    experiment.create_model("lda", verbose=False)
    assert experiment.get_leaderboard().loc[["nb", "lda"], "Tied"].notna().all()
    model = experiment.compare_models(["nb", "dummy"], fold=10, race=True, verbose=False)
    assert len(experiment.get_predictions(model)) == 210_000
    assert sorted(experiment.get_leaderboard().index) == ["dummy", "lda", "nb"]


def test_a_race_in_time_order_never_leaves_out_the_newest_folds(start):
    x = np.random.default_rng(0).normal(size=200_000)
    turned = np.arange(len(x)) > 0.7 * len(x)
    table = pd.DataFrame({"x": x, "y": (x > 0) ^ turned})
    experiment = start(table, fold=10, fold_strategy="timeseries", train_size=0.95)
    experiment.compare_models(["nb", "dummy"], race=True, verbose=False)
    assert experiment.pull().loc["nb", "Accuracy"] < 0.8


def test_the_fold_flag_holds_a_race_to_every_fold(make_table, tmp_path, capsys):
    make_table(200_000).to_csv(tmp_path / "table.csv", index=False)
    words = ["compare", str(tmp_path / "table.csv"), "--target", "y", "--include", "nb", "--race"]
    for flags, folds in (([], 8), (["--fold", "10"], 10)):
        assert main([*words, *flags]) == 0
        assert f"Means over {folds} folds" in capsys.readouterr().out


def test_when_the_winners_last_fit_fails_the_race_is_run_without_it(make_table, start):
    experiment = start(make_table(3000), fold=10)
    model = experiment.compare_models([FewRowsOnly(2000), "dt", "dummy"], race=True, verbose=False)
    assert model.name == "Decision Tree Classifier"
    assert experiment.pull()["Status"].str[:5].to_dict() == {
        "dt": "ok",
        "dummy": "raced",
        "FewRowsOnly": "faile",
    }


def test_a_raced_out_row_shows_its_gap_on_the_leaders_same_folds(make_table, start):
    experiment = start(make_table(4000), fold=10)
    experiment.compare_models(["lr", "dt"], race=True, verbose=False)
    raced = experiment.pull()
    assert raced.loc["dt", "Status"] == "raced out: after 1 of 10 folds"
    experiment.create_model("lr", verbose=False)
    gap = experiment.pull().loc[0, "Accuracy"] - raced.loc["dt", "Accuracy"]
    assert raced["Behind"].tolist() == pytest.approx([0, gap])


def test_the_winner_comes_first_on_a_large_table_and_changes_no_score(make_table, start):
    table, boards = make_table(15_000), []
    for order in ({}, {"fit_timeout": 600}):
        experiment = start(table, fold=4)
        experiment.compare_models(["lr", "knn", "nb", "dummy"], verbose=False, **order)
        boards.append(experiment.pull().drop(columns="TT (Sec)"))
        assert not experiment.verdict().partial
    pd.testing.assert_frame_equal(*boards, check_exact=True)


def test_on_a_very_wide_table_a_booster_races_on_columns_chosen_in_each_fold(start):
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(120, 5100))).assign(y=rng.integers(2, size=120))
    experiment = start(noise)
    others = experiment.models().index.drop("lightgbm")
    model = experiment.compare_models(exclude=others, sort="AUC", race=True, verbose=False)
    assert model.name.endswith("(best 500 columns)")
    assert model.estimator_.n_features_in_ == 500
    assert experiment.verdict().score < 0.7
