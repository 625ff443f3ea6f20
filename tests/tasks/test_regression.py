"""Regression: right numbers, the right way round, through the same calls."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.base import clone, is_regressor
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_score, train_test_split

import automl
from automl import InputError, RegressionExperiment
from automl.cli import main

QUIET = {"verbose": False}
SCORERS = {
    "MAE": metrics.mean_absolute_error,
    "MSE": metrics.mean_squared_error,
    "RMSE": metrics.root_mean_squared_error,
    "R2": metrics.r2_score,
    "RMSLE": metrics.root_mean_squared_log_error,
    "MAPE": metrics.mean_absolute_percentage_error,
}


def prices(rows=400, seed=0):
    """A positive target whose noise grows with its size."""
    rng = np.random.default_rng(seed)
    size, town = rng.uniform(20, 200, rows).round(1), rng.choice(list("abcd"), rows)
    usual = 500 + 10 * size * np.where(town == "a", 1.5, 1)
    price = (usual * rng.lognormal(0, 0.15, rows)).round(2)
    return pd.DataFrame({"size": size, "town": town, "age": rng.normal(size=rows), "y": price})


def start(table=None, **options):
    table = prices() if table is None else table
    return RegressionExperiment().setup(table, "y", **{"fold": 3} | options, **QUIET)


@pytest.mark.parametrize("weight", [None, "w"])
def test_the_split_and_the_scores_are_scikit_learns(weight):
    table = prices().assign(w=np.arange(400) % 3 + 1)
    experiment = start(table, sample_weight=weight)
    train = train_test_split(table, train_size=0.7, random_state=123)[0]
    found = experiment.get_predictions(experiment.create_model("dt", **QUIET))
    assert found.index.tolist() == train.index.tolist()
    for fold, (_, rows) in enumerate(KFold(3).split(train)):
        weights = train["w"].iloc[rows] if weight else None
        pair = train["y"].iloc[rows], found["prediction_label"].iloc[rows]
        expected = {name: score(*pair, sample_weight=weights) for name, score in SCORERS.items()}
        assert experiment.pull().loc[fold].to_dict() == pytest.approx(expected)


def test_every_model_runs_and_the_board_has_pycarets_columns():
    experiment = start(prices(150), fold=2)
    experiment.compare_models(turbo=False, exclude=["catboost", "mlp"], **QUIET)
    board = experiment.pull()
    assert list(board)[:10] == ["Model", *SCORERS, "TT (Sec)", "Tied", "Status"]
    assert len(board) == 24
    assert (board["Status"] == "ok").all()
    assert board["R2"].is_monotonic_decreasing


def test_insurance_agrees_with_pycaret_where_the_input_is_the_same(shared):
    reference = pd.read_csv(shared("reference/pycaret-3.3.2-insurance.csv"), index_col="id")
    table = pd.read_csv(shared("data/insurance.csv")).rename(columns={"charges": "y"})
    same = ["lr", "lasso", "ridge", "en", "lar", "llar", "omp", "br", "par", "dummy"]
    experiment = start(table, fold=10, normalize=False)
    experiment.compare_models(same, **QUIET)
    columns = ["MAE", "MSE", "RMSE"]
    found = experiment.pull().loc[same, columns].to_numpy()
    assert found == pytest.approx(reference.loc[same, columns].to_numpy(), rel=1e-5)


def test_an_undefined_score_is_missing_with_its_reason():
    experiment = start(prices().assign(y=lambda t: (t["y"] - 1500).round(-2)))
    experiment.compare_models(["ridge"], **QUIET)
    row = experiment.pull().loc["ridge"]
    assert row[["RMSLE", "MAPE"]].isna().all()
    assert "is negative" in row["Note"]
    assert "a target is zero" in row["Note"]


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_errors_sort_tie_race_and_tune_downwards_at_any_scale(scale):
    experiment = start(prices(2000).assign(y=lambda t: scale * t["y"]), fold=10)
    experiment.compare_models(["lr", "ridge", "dt", "dummy"], sort="MSE", **QUIET)
    verdict = experiment.verdict()
    assert experiment.pull()["MSE"].is_monotonic_increasing
    assert not {"dt", "dummy"} & set(verdict.tied)
    assert verdict.beats_dummy
    assert verdict.interval[0] < verdict.score <= verdict.expected_score < verdict.interval[1]
    experiment.compare_models(["lr", "dummy"], sort="MAE", race=True, **QUIET)
    assert experiment.pull().loc["dummy", "Status"].startswith("raced out")
    grid = {"n_neighbors": [1, 15]}
    tuned = experiment.tune_model("knn", optimize="RMSE", custom_grid=grid, **QUIET)
    assert tuned.estimator.n_neighbors == 15


def test_a_model_that_blows_up_says_so_and_is_not_tied():
    table = prices().assign(twin=lambda t: t["size"] + 1e-4 * t["age"] ** 3)
    table.loc[start(table).get_config("X_train").index[0], "twin"] += 1
    experiment = start(table)
    experiment.compare_models(["lr", "ridge"], **QUIET)
    assert "unstable" in experiment.pull().loc["lr", "Note"]
    assert experiment.verdict().tied == ["ridge"]
    assert experiment.verdict().interval[0] > 0.5


@pytest.mark.parametrize(
    ("target", "task"),
    [
        (lambda y: y, "regression"),
        (lambda y: y.map("${:,.0f}".format), "regression"),
        (lambda y: y.round(), "regression"),
        (lambda y: y.rank(pct=True).mul(4).astype(int).clip(upper=3), "classification"),
    ],
)
def test_the_task_follows_the_target_and_is_stated(target, task):
    experiment = automl.setup(prices().assign(y=lambda t: target(t["y"])), target="y", **QUIET)
    automl.set_current_experiment(automl.ClassificationExperiment())
    assert experiment.pull().set_index("Description")["Value"]["Task"] == task
    assert task == "classification" or experiment.get_config("y_train").max() > 1000


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda e: e.calibrate_model("lr"), "about classes"),
        (lambda e: e.optimize_threshold(e.create_model("lr", **QUIET)), "about classes"),
        (lambda e: e.compare_models(tune_threshold=True), "about classes"),
        (lambda e: e.create_model(LogisticRegression()), "is no regressor"),
        (lambda e: start(fix_imbalance=True), "does not apply to regression"),
        (lambda e: start(prices().assign(y="abc")), "needs a number"),
        (lambda e: start(prices().assign(y=1.5)), "the same in every row"),
    ],
)
def test_what_is_about_classes_says_so(call, message):
    with pytest.raises(InputError, match=message):
        call(start())


@pytest.mark.parametrize("method", ["yeo-johnson", "quantile"])
def test_a_transformed_target_is_scored_and_predicted_in_its_own_units(method):
    table = prices().assign(y=lambda t: np.exp(t["size"] / 25 + t["age"] / 5))
    scores = []
    for options in ({}, {"transform_target": True, "transform_target_method": method}):
        experiment = start(table, **options)
        model = experiment.create_model("lr", **QUIET)
        scores.append(experiment.pull().loc["Mean", "MAE"])
    assert scores[1] < 0.7 * scores[0]
    assert model.predict(table).mean() == pytest.approx(table["y"].mean(), rel=0.3)
    assert np.isfinite(model.predict(table.assign(size=1e6))).all()


def test_combined_models_are_regressors_that_refit(tmp_path):
    experiment, fresh = start(), prices(seed=1)
    X, y = experiment.get_config("X_train"), experiment.get_config("y_train")
    even = experiment.blend_models(["lr", "knn"], weights=[1, 1], **QUIET)
    by_fold = cross_val_score(even, X, y, cv=experiment.get_config("folds"))
    assert experiment.pull().loc["Mean", "R2"] == pytest.approx(by_fold.mean())
    for model in (
        experiment.blend_models(["lr", "dummy"], **QUIET),
        experiment.stack_models(["lr", "dt"], **QUIET),
        experiment.ensemble_model("dt", **QUIET),
        experiment.ensemble_model("knn", method="Boosting", **QUIET),
    ):
        assert is_regressor(model)
        assert not hasattr(model, "classes_")
        assert model.score(fresh, fresh["y"]) > 0.65
        assert clone(model).fit(X, y).score(fresh, fresh["y"]) > 0.65


def test_encodings_and_selection_learn_from_a_number():
    rng = np.random.default_rng(0)
    table = prices(1200).assign(shop=rng.integers(40, size=1200).astype(str))
    table["shop"] = "s" + table["shop"]
    table["y"] = (table["y"] + 100 * table["shop"].str[1:].astype(int)).round()
    experiment = start(table, feature_selection=True, n_features_to_select=2)
    model = experiment.create_model("lr", **QUIET)
    assert model.dropped_columns_ == ["town", "age"]
    assert experiment.pull().loc["Mean", "R2"] > 0.8


def test_a_leak_and_time_order_are_found():
    leaky = start(prices().assign(tax=lambda t: t["y"] * 0.2))
    assert leaky.check_data().query("code == 'target-leak'")["column"].tolist() == ["tax"]
    walk = np.random.default_rng(0).normal(size=600).cumsum()
    log = start(prices(600).assign(day=pd.date_range("2024-01-01", periods=600), y=walk))
    log.compare_models(["dt"], **QUIET)
    assert "On later rows" in str(log.verdict())
    assert log.verdict().score < 0.1


def test_intervals_cover_fresh_rows_widen_with_the_errors_and_are_kept(tmp_path):
    experiment, fresh = start(prices(1500), fold=5), prices(6000, seed=1)
    final = experiment.finalize_model(experiment.create_model("ridge", **QUIET), **QUIET)
    loaded = automl.load_model(automl.save_model(final, tmp_path / "m", **QUIET)[1], **QUIET)
    for coverage in (0.5, 0.9):
        found = automl.predict_model(loaded, fresh, coverage=coverage, **QUIET)
        inside = found["y"].between(found["prediction_lower"], found["prediction_upper"])
        thirds = pd.qcut(found["prediction_label"], 3, labels=False)
        assert inside.mean() == pytest.approx(coverage, abs=0.03)
        assert inside.groupby(thirds).mean().min() > coverage - 0.07
    widths = (found["prediction_upper"] - found["prediction_lower"]).groupby(thirds).mean()
    assert widths[2] > 1.5 * widths[0]
    with pytest.raises(InputError, match="can vouch for"):
        automl.predict_model(loaded, fresh, coverage=0.9999)


def test_a_custom_metric_and_the_whole_search(clock):
    clock.seconds_per_fit = 0.8
    experiment, fresh = start(), prices(seed=1)
    experiment.add_metric("worst", "Worst", metrics.max_error, greater_is_better=False)
    model = experiment.auto_model("RMSE", **QUIET)
    assert list(experiment.pull().index) == ["race", "tune", "blend"]
    assert experiment.get_leaderboard()["Worst"].min() > 100
    assert model.score(fresh, fresh["y"]) > 0.8


def test_a_run_resumes_and_reproduces(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    prices().assign(y=lambda t: t["y"].map("${:,.2f}".format)).to_csv("t.csv", index=False)
    command = ["compare", "t.csv", "--target", "y", "--include", "par,ridge", "--out", "run"]
    assert [main(command), main(command), main(["reproduce", "run"])] == [0, 0, 0]
    assert "already holds this run" in capsys.readouterr().err
    assert main(["predict", "run", "t.csv", "--coverage", "0.8", "--output", "p.csv"]) == 0
    assert "RMSE" in capsys.readouterr().out
    assert list(pd.read_csv("p.csv"))[-2:] == ["prediction_lower", "prediction_upper"]


def test_a_date_that_orders_the_rows_is_still_a_feature():
    when = pd.date_range("2024-01-01", periods=1500, freq="h")
    noise = np.random.default_rng(0).normal(size=(2, 1500))
    log = pd.DataFrame({"when": when, "x": noise[0], "y": np.sin(when.hour / 4) + noise[1] / 9})
    experiment = start(log)
    experiment.compare_models(["dt", "dummy"], **QUIET)
    assert "On later rows" in str(experiment.verdict())
    assert experiment.verdict().score > 0.8


def test_small_folds_do_not_drag_the_expected_r2_down():
    verdicts = []
    for seed in range(12):
        x, noise = np.random.default_rng(seed).normal(size=(2, 60))
        experiment = start(pd.DataFrame({"x": x, "y": x + noise}), fold=10)
        experiment.compare_models(["ridge"], **QUIET)
        verdicts.append(experiment.verdict())
    assert np.median([v.expected_score for v in verdicts]) == pytest.approx(0.48, abs=0.12)
    assert np.mean([v.interval[0] < 0.48 < v.interval[1] for v in verdicts]) > 0.9


def test_rows_of_no_weight_widen_no_interval():
    table = prices().assign(w=np.arange(400) % 4)
    experiment = start(table.assign(y=table["y"].mask(table["w"] == 0, 1e7)), sample_weight="w")
    model = experiment.create_model("ridge", **QUIET)
    assert (
        experiment.predict_model(model, table, coverage=0.9, **QUIET)["prediction_upper"].max()
        < 1e4
    )


@pytest.mark.parametrize(("storm", "low", "high"), [(1, 0.87, 0.95), (3, 0.85, 0.95)])
def test_in_time_order_intervals_allow_for_the_hardest_period(storm, low, high):
    rng, day = np.random.default_rng(0), np.arange(4000)
    x, stormy = rng.normal(size=4000), ((day >= 900) & (day < 1300)) | (day >= 2800)
    table = pd.DataFrame({"day": day, "x": x})
    table["y"] = 3 * x + rng.normal(size=4000) * np.where(stormy, storm, 1)
    experiment = RegressionExperiment().setup(table, "y", time_column="day", verbose=False)
    model = experiment.create_model("lr", verbose=False)
    found = experiment.predict_model(model, coverage=0.9, verbose=False)
    assert (
        low < found["y"].between(found["prediction_lower"], found["prediction_upper"]).mean() < high
    )
