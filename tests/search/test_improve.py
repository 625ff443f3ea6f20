"""Tuning, ensembles, calibration and the whole search."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.metrics import log_loss
from sklearn.model_selection import ShuffleSplit, cross_val_score, train_test_split

from automl import AutoMLError, InputError, RunError
from automl.modeling.fitting import Encoded, TrainingRows, fit_single
from automl.modeling.preprocessing import Layout
from automl.search.presets import presets


def plain_score(experiment, model):
    X, y = experiment.get_config("X_train"), experiment.get_config("y_train")
    return cross_val_score(model, X, y, cv=experiment.get_config("folds")).mean()


def test_tuning_improves_repeats_and_shows_the_returned_models_scores(make_table, start):
    results = []
    for n_jobs in (1, 2):
        experiment = start(make_table(), fold=5, n_jobs=n_jobs)
        model, tuner = experiment.tune_model("dt", n_iter=12, return_tuner=True, verbose=False)
        results.append([(trial.params, trial.state, trial.value) for trial in tuner.trials])
    assert results[0] == results[1]
    assert len(tuner.trials) == 12
    assert "PRUNED" in {trial.state.name for trial in tuner.trials}
    assert experiment.pull().loc["Mean", "Accuracy"] == pytest.approx(
        plain_score(experiment, model)
    )
    assert list(experiment.get_leaderboard().index) == ["dt_tuned", "dt"]
    assert experiment.verdict().partial


def test_a_bad_setting_in_the_grid_is_reported_and_never_scored(make_table, start, capsys):
    experiment = start(make_table())
    base = experiment.create_model("lr", verbose=False)
    kept = experiment.tune_model(base, optimize="Log Loss", custom_grid={"C": [-1, 1e-6]})
    assert "1 setting failed" in capsys.readouterr().out
    assert kept.estimator_.C == base.estimator_.C
    assert experiment.pull().loc["Mean", "Accuracy"] == pytest.approx(plain_score(experiment, kept))
    worse = experiment.tune_model(
        base, custom_grid={"C": np.array([1e-6])}, choose_better=False, verbose=False
    )
    assert worse.estimator_.C == 1e-6
    with pytest.raises(RunError, match="No setting finished"):
        experiment.tune_model(base, custom_grid={"C": [-1]}, choose_better=False, verbose=False)


@pytest.mark.parametrize(
    "id", ["knn", "nb", "svm", "rbfsvm", "ridge", "qda", "lda", "gbc", "xgboost", "lightgbm", "et"]
)
def test_each_search_space_holds_valid_settings(make_table, start, id):
    _, tuner = start(make_table(120), fold=2).tune_model(
        id, n_iter=2, return_tuner=True, verbose=False
    )
    assert [trial.state.name != "FAIL" for trial in tuner.trials] == [True, True]


@pytest.mark.parametrize("minutes", [1, 3])
def test_tuning_ends_at_its_budget(make_table, start, clock, minutes):
    clock.seconds_per_fit = 2
    start(make_table(), n_jobs=1).tune_model("dt", budget_time=minutes, verbose=False)
    assert 60 * minutes - 2 <= clock() <= 60 * minutes + 2


def test_given_weights_average_the_members(make_table, start):
    experiment = start(make_table())
    members = experiment.compare_models(["lr", "nb"], n_select=2, verbose=False)
    blend = experiment.blend_models(members, weights=[3, 1], verbose=False)
    X = experiment.get_config("X_test")
    expected = 0.75 * members[0].predict_proba(X) + 0.25 * members[1].predict_proba(X)
    assert blend.predict_proba(X) == pytest.approx(expected)
    assert experiment.pull().loc["Mean", "Accuracy"] == pytest.approx(
        plain_score(experiment, blend)
    )


def test_chosen_weights_favour_the_better_member(make_table, start):
    experiment = start(make_table(600))
    blend = experiment.blend_models(["dummy", "ridge", "dt"], optimize="Log Loss", verbose=False)
    X = experiment.get_config("X_test")
    ridge = experiment.calibrate_model("ridge", verbose=False)
    assert np.abs(blend.predict_proba(X) - ridge.predict_proba(X)).mean() < 0.05


def test_what_is_learned_from_predictions_is_scored_on_other_folds(make_table, start):
    noise = make_table(600).assign(y=np.random.default_rng(1).integers(2, size=600))
    experiment = start(noise)
    # A tree on top would be perfect on the rows that it learned from.
    experiment.stack_models(["lr", "nb"], meta_model="dt", verbose=False)
    assert experiment.pull().loc["Mean", "Accuracy"] < 0.6


@pytest.mark.parametrize("classes", ["ab", "abc"])
@pytest.mark.parametrize("method", ["sigmoid", "isotonic", "temperature"])
def test_calibration_mends_overconfidence_and_gives_probabilities(
    make_table, start, classes, method
):
    experiment = start(make_table(600, classes=classes))
    experiment.calibrate_model("dt", method, verbose=False)
    assert experiment.pull().loc["Mean", "Log Loss"] < np.log(len(classes))
    svm = experiment.calibrate_model("svm", method, verbose=False)
    X, y = experiment.get_config("X_test"), experiment.get_config("y_test")
    assert svm.predict_proba(X).sum(1) == pytest.approx(1)
    assert clone(svm).fit(X, y).score(X, y) > 0.55


def test_bagging_boosting_and_stacking_join_the_leaderboard(make_table, start):
    experiment = start(make_table(600))
    stump = experiment.create_model("dt", max_depth=1, verbose=False)
    experiment.ensemble_model(stump, "Boosting", verbose=False)
    experiment.ensemble_model(stump, verbose=False)
    experiment.stack_models([stump, "ridge"], verbose=False)
    scores = experiment.get_leaderboard("AUC")["AUC"]
    assert set(scores.index) == {"dt", "dt_boosted", "dt_bagged", "stack"}
    assert scores.idxmin() == "dt"
    kept = experiment.blend_models(["lr", "dt"], weights=[1, 9], choose_better=True, verbose=False)
    assert kept.name == "Logistic Regression"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda e: e.blend_models(["lr"]), "two models or more"),
        (lambda e: e.blend_models(["lr", "dt"], weights=[1]), "2 numbers"),
        (lambda e: e.ensemble_model("knn", "Boosting"), "takes no weights"),
        (lambda e: e.calibrate_model("lr", "platt"), "'sigmoid', 'isotonic'"),
        (lambda e: e.tune_model("dummy"), "Pass custom_grid"),
        (lambda e: e.tune_model("dt", custom_grid={"depth": [1]}), "Did you mean 'max_depth'"),
        (lambda e: e.tune_model("ridge", optimize="Brier"), "needs probabilities"),
        (lambda e: e.tune_model("dt", search_library="tune-sklearn"), "always uses Optuna"),
    ],
)
def test_refusals(make_table, start, call, message):
    with pytest.raises(InputError, match=message):
        call(start(make_table()))


@pytest.mark.parametrize(("metric", "last"), [("Log Loss", "calibrate"), ("Macro F1", "threshold")])
def test_auto_model_shows_each_step_and_scores_the_model_returned(
    make_table, start, clock, metric, last
):
    clock.seconds_per_fit = 0.6
    experiment = start(make_table(share=0.2))
    model = experiment.auto_model(metric, 1, finalize=last == "threshold", verbose=False)
    steps, board = experiment.pull(), experiment.get_leaderboard()
    assert list(steps.index) == ["race", "tune", "blend", last]
    assert (steps["Gain"].drop(["race", "blend"]) >= 0).all()
    assert steps[metric].iloc[-1] in board.loc[board["Model"] == model.name, metric].tolist()
    if last == "threshold":
        assert steps[metric].iloc[-1] == board[metric].iloc[0]
    assert (
        pd.Series(model.predict(make_table(share=0.2, seed=1)))
        .eq(make_table(share=0.2, seed=1)["y"])
        .mean()
        > 0.75
    )
    assert (model.threshold is not None) == (last == "threshold")


def test_nothing_is_scored_on_the_only_fold_that_taught_it(make_table, start):
    experiment = start(make_table(), fold_strategy=ShuffleSplit(1, random_state=0))
    model = experiment.create_model("lr", verbose=False)
    for call in (experiment.calibrate_model, experiment.optimize_threshold):
        with pytest.raises(AutoMLError, match="two folds or more"):
            call(model)


def test_a_grid_of_exact_gbcs_parameters_tunes_the_exact_one(make_table, start):
    grid = {"min_samples_leaf": [5], "n_estimators": [5]}
    tuned = start(make_table(1500)).tune_model(
        "gbc", custom_grid=grid, choose_better=False, verbose=False
    )
    assert tuned.estimator_.min_samples_leaf == 5


def test_auto_model_is_not_made_sure_by_a_few_separable_rows(start, tmp_path, clock):
    # One of the models makes no mistake on these 124 training rows, and two on the holdout.
    wine = load_wine(as_frame=True).frame
    train, test = train_test_split(
        wine,
        test_size=0.3,
        stratify=wine["target"],
        random_state=1,
    )
    experiment = start(train, "target", test_data=test)
    model = experiment.auto_model("Log Loss", 1, verbose=False)
    assert model.name.startswith("Blend")
    assert experiment.verdict().score == experiment.pull()["Log Loss"].iloc[-1]
    assert log_loss(test["target"], model.predict_proba(test)) < 0.12
    _, path = experiment.save_model(model, tmp_path / "blend", verbose=False)
    loaded = experiment.load_model(path, verbose=False)
    assert loaded.predict_proba(test) == pytest.approx(model.predict_proba(test))


def test_each_improvement_says_what_it_changed(make_table, start, capsys):
    def said(call, *arguments, **options):
        model = call(*arguments, **options)
        return model, " ".join(capsys.readouterr().out.split())

    experiment = start(make_table(share=0.15))
    tree = experiment.compare_models(["dt"], sort="F1", verbose=False)
    before = experiment.pull().loc["dt", "Accuracy"]
    _, words = said(
        experiment.tune_model, tree, custom_grid={"max_depth": [3]}, choose_better=False
    )
    after = experiment.pull().loc["Mean", "Accuracy"]
    assert "The best has max_depth=3." in words
    assert f"Accuracy is {after:.4f}, against {before:.4f} for Decision Tree" in words
    assert "optimize='F1' tunes for that" in words
    blend, words = said(experiment.blend_models, ["lr", "nb"], weights=[1, 3])
    assert "Weights: lr 0.25, nb 0.75." in words
    assert repr(blend).endswith("weighted mean of\n  0.75 GaussianNB\n  0.25 LogisticRegression")
    assert "never predicts 'yes'" in said(experiment.create_model, "lr", C=1e-9)[1]
    assert "never predicts" not in said(experiment.create_model, "lr")[1]


def test_the_default_search_is_bounded_in_fits_but_tries_a_small_grid_whole(make_table, start):
    # These settings all tie, so none is dropped early.
    experiment, options = start(make_table(), fold=2), {"return_tuner": True, "verbose": False}
    _, wide = experiment.tune_model("lr", custom_grid={"max_iter": range(500, 600)}, **options)
    _, small = experiment.tune_model("lr", custom_grid={"max_iter": range(600, 630)}, **options)
    assert len(wide.trials) <= 20
    assert sorted(trial.params["max_iter"] for trial in small.trials) == list(range(600, 630))


def test_tuning_keeps_the_users_class_weights_and_copes_with_their_settings(make_table, start):
    experiment = start(make_table(), fold=2)
    own = {"class_weight": {"yes": 5}, "bootstrap": False, "n_estimators": 5}
    forest = experiment.create_model("rf", verbose=False, **own)
    tuned = experiment.tune_model(forest, n_iter=3, choose_better=False, verbose=False)
    assert tuned.estimator.class_weight == {"yes": 5}


def test_an_early_stopping_fit_that_is_out_of_time_keeps_its_best_round(make_table, start):
    study = start(make_table()).study
    task, recipe = study.task, next(e.recipe for e in presets(study) if e.recipe.stops_early)
    rows = TrainingRows(task.features, task.y, None, task.target, task.schema, study.options)
    encoded = Encoded.of(rows, Layout.of(recipe.inputs, study.options))
    whole, cut = (fit_single(recipe, encoded, s).estimator.estimator for s in (np.inf, 0))
    assert cut.best_iteration_ == 1 < whole.best_iteration_


def test_a_grid_tells_one_from_one_point_zero(make_table, start):
    _, tuner = start(make_table()).tune_model(
        "dt", custom_grid={"max_features": [1, 1.0]}, return_tuner=True, verbose=False
    )
    assert [trial.params["max_features"] for trial in tuner.trials] == ["1", "1.0"]
