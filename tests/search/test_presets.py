"""Whatever `auto_model` races can be fitted, weighted, saved and run as a graph."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import log_loss

from automl import RegressionExperiment
from automl.modeling.file.objects import archived, dump
from automl.modeling.file.substitutes import Converted
from automl.search.presets import presets


@pytest.fixture(scope="module")
def prices(make_table):
    table = make_table()
    noise = np.random.default_rng(1).normal(0, 0.05, len(table))
    return table.assign(y=1e5 * np.exp(0.4 * table["a"] - 0.003 * table["b"] + noise))


def regression(table, **options):
    return RegressionExperiment().setup(table, "y", fold=2, verbose=False, **options)


def own_recipes(experiment):
    known = {spec.id for spec in experiment.study.registry}
    return {e.recipe.id: e.recipe for e in presets(experiment.study) if e.recipe.id not in known}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("has_classes", [True, False])
def test_each_preset_learns_and_outlives_its_library(make_table, start, prices, has_classes):
    x = np.column_stack([prices["a"], prices["b"] / 100, prices["colour"] == "red", np.zeros(300)])
    y = (make_table()["y"] == "yes").to_numpy(int) if has_classes else prices["y"].to_numpy()
    method = "predict_proba" if has_classes else "predict"
    for id, recipe in own_recipes(
        start(make_table()) if has_classes else regression(prices)
    ).items():
        if recipe.stops_early:
            continue
        fitted = clone(recipe.estimator).fit(x[:210], y[:210])
        assert fitted.score(x[210:], y[210:]) > 0.7, id
        assert dump([fitted])[1] == [], f"{id} should load without `trusted`"
        graph = getattr(Converted.of(archived(fitted)), method)(x)
        np.testing.assert_allclose(graph, getattr(fitted, method)(x), 1e-5, 1e-6, err_msg=id)


def test_a_search_finds_the_few_columns_that_matter_among_many(start, clock):
    clock.seconds_per_fit = 0.5
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 80))).add_prefix("x")
    table["y"] = table["x0"] - table["x1"] + rng.normal(0, 0.5, len(table)) > 0
    experiment = start(table, fold=2)
    experiment.auto_model("Log Loss", 1, verbose=False)
    loss = experiment.get_leaderboard()["Log Loss"]
    assert loss[["lr_best_columns", "lr_sparse_ranks"]].max() < 0.8 * loss["lr"]


def test_poisson_presets_need_a_target_that_is_never_negative(prices):
    assert {"lightgbm_poisson", "poisson_splines"} <= set(own_recipes(regression(prices)))
    for experiment in (
        regression(prices, transform_target=True),
        regression(prices.assign(y=-prices["y"])),
    ):
        assert not [id for id in own_recipes(experiment) if "poisson" in id]


def test_a_negative_target_in_the_holdout_changes_no_preset_and_fails_no_fit(prices, clock):
    clock.seconds_per_fit = 0.5
    experiment = regression(prices[20:], test_data=prices[:20].assign(y=-prices["y"][:20]))
    model = experiment.auto_model("RMSE", 1, verbose=False)
    assert "PoissonRegressor" in repr(model)
    assert experiment.finalize_model(model).score(prices[20:], prices["y"][20:]) > 0.5


def test_a_weighted_regression_search_finds_shares_and_survives_a_file(prices, clock, tmp_path):
    clock.seconds_per_fit = 0.5
    experiment = regression(prices.assign(w=[1, 2] * 150), sample_weight="w")
    model = experiment.auto_model("RMSE", 1, verbose=False)
    board = experiment.get_leaderboard()["RMSE"]
    assert board["poisson_splines"] < board["ridge"]
    assert board["blend"] < board["lightgbm"]
    _, path = experiment.save_model(model, tmp_path / "model", verbose=False)
    loaded = experiment.load_model(path, verbose=False)
    assert loaded.predict(prices) == pytest.approx(model.predict(prices))


@pytest.mark.filterwarnings("error")
def test_single_precision_probabilities_sum_to_one(make_table, start):
    table = make_table(classes="abc")
    chances = start(table).create_model("xgboost", verbose=False).predict_proba(table)
    assert np.abs(chances.sum(1) - 1).max() < 1e-12
    assert log_loss(table["y"], chances) < 1


def test_a_blend_that_is_far_worse_is_not_kept_on_a_small_table(make_table, start, clock):
    clock.seconds_per_fit = 0.5
    experiment = start(make_table(900, share=0.06), fix_imbalance=True)
    experiment.auto_model("Log Loss", 1, verbose=False)
    steps = experiment.pull()["Log Loss"]
    assert steps["blend"] <= steps["tune"] + 0.02


def test_a_short_budget_tries_each_family_before_a_second_of_any(make_table, start, clock):
    clock.seconds_per_fit = 2.5
    experiment = start(make_table(), fold=2, n_jobs=1)
    experiment.auto_model("Log Loss", 1, verbose=False)
    status = experiment.get_leaderboard()["Status"]
    assert status["lightgbm_random_splits"].startswith("timed out")
    firsts = ["lightgbm_early_stopping", "et_sharp", "lr_splines", "mlp_two_layers"]
    assert (status[firsts] == "ok").all()
