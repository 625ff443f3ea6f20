"""The leaderboard: right numbers, and failures that stay visible."""

import importlib.util
import sys
from importlib.metadata import version

import numpy as np
import pandas as pd
import pytest
from estimators import LabelsOnly, Scripted, fits
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier, StackingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import f1_score, fbeta_score, roc_auc_score
from sklearn.model_selection import (
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_score,
    cross_validate,
)
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from automl import InputError, MissingExtraError, RunError

SCORES = ["Accuracy", "AUC", "Recall", "Prec.", "F1", "Kappa", "MCC"]


def board_of(experiment, *include, **options):
    experiment.compare_models(list(include) or None, verbose=False, **options)
    return experiment.pull()


def test_diabetes_agrees_with_pycaret(shared, start):
    experiment = start(shared("data/diabetes.csv"), "Class variable", fold=10, normalize=False)
    assert (len(experiment.get_config("train")), len(experiment.get_config("test"))) == (537, 231)
    board = board_of(experiment)
    assert list(board) == ["Model", *SCORES, "TT (Sec)", "Tied", "Status"]
    reference = pd.read_csv(shared("reference/pycaret-3.3.2-diabetes.csv"), index_col="id")
    gaps = (board[SCORES] - reference[SCORES]).abs().max(axis=1, skipna=False)
    assert (gaps.drop(["ada", "qda", "lr", "xgboost"]) < 0.001).all()
    # The reference holds for XGBoost 3.2, the last for Python 3.11. Later ones grow other trees.
    assert gaps["xgboost"] < (0.001 if version("xgboost").startswith("3.2.") else 0.05)
    assert (gaps[["qda", "lr"]] < 0.02).all()
    assert board.loc[["lr", "ridge", "lda"], "Tied"].all()
    assert not board.loc["dummy", "Tied"]


@pytest.mark.parametrize(
    ("name", "target"),
    [("iris", "species"), ("titanic", "Survived"), ("juice", "Purchase"), ("satellite", "Class")],
)
def test_every_default_model_runs_without_noise(shared, start, capfd, name, target):
    experiment = start(shared(f"data/{name}.csv"), target)
    experiment.compare_models()
    board, printed = experiment.pull(), capfd.readouterr()
    assert len(board) == 15
    assert (board["Status"] == "ok").all()
    assert (board.drop("dummy")["AUC"] > 0.65).all()
    assert "warned" not in printed.out
    assert not printed.err
    if name == "titanic":
        assert (board.loc[["gbc", "lightgbm", "xgboost", "rf"], "Accuracy"] > 0.78).all()


def test_scores_equal_a_plain_cross_validation(make_table, start):
    experiment = start(make_table().drop(columns="colour"))
    board = board_of(experiment, "lr", "rf")
    X, y = experiment.get_config("X_train"), experiment.get_config("y_train") == "yes"
    plain = {
        "lr": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
        "rf": RandomForestClassifier(random_state=123),
    }
    scoring = {"Accuracy": "accuracy", "AUC": "roc_auc", "Recall": "recall", "F1": "f1"}
    for id, estimator in plain.items():
        result = cross_validate(estimator, X, y, cv=StratifiedKFold(3), scoring=scoring)
        for name in scoring:
            assert board.loc[id, name] == pytest.approx(result[f"test_{name}"].mean(), abs=1e-12)


def test_a_returned_model_is_a_scikit_learn_classifier(make_table, start):
    experiment = start(make_table(classes=["b", "c", "a"]))
    model = experiment.create_model("lightgbm", n_estimators=10, verbose=False)
    X, y = experiment.get_config("X_train"), experiment.get_config("y_train")
    assert list(model.classes_) == ["a", "b", "c"]
    assert (model.classes_[model.predict_proba(X).argmax(1)] == model.predict(X)).all()
    assert np.array_equal(clone(model).fit(X, y).predict_proba(X), model.predict_proba(X))
    assert model.get_params()["estimator__n_estimators"] == 10
    table = experiment.pull()
    assert list(table.index) == [0, 1, 2, "Mean", "Std"]
    assert cross_val_score(model, X, y, cv=3) == pytest.approx(table["Accuracy"][:3].to_numpy())


def test_scores_are_the_same_for_any_worker_count(make_table, start):
    models = ["svm", "lightgbm", RandomForestClassifier(10)]
    one, two = (board_of(start(make_table(), n_jobs=n), *models)[SCORES] for n in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)


def test_words_score_as_the_same_labels_do_in_numbers(make_table, start):
    table = make_table(share=0.3)
    words = board_of(start(table), "lr", "dt")
    numbers = board_of(start(table.assign(y=(table["y"] == "yes").astype(int))), "lr", "dt")
    pd.testing.assert_frame_equal(words[SCORES], numbers[SCORES])
    other = board_of(start(table, pos_label="no"), "lr", metrics=["Specificity"])
    assert other.loc["lr", "Specificity"] == pytest.approx(words.loc["lr", "Recall"])
    assert other.loc["lr", "AUC"] == pytest.approx(words.loc["lr", "AUC"])


@pytest.mark.parametrize(
    ("act", "reason"), [("raise", "no luck"), ("die", "worker process died"), ("nan", "NaN")]
)
def test_a_failing_model_costs_only_its_own_row(make_table, start, act, reason):
    experiment = start(make_table(), normalize=False)
    in_one_fold = experiment.get_config("X_train")["a"].max()
    board = board_of(experiment, Scripted(act, unless_sees=in_one_fold), "lr", "dummy")
    assert list(board.index) == ["lr", "dummy", "Scripted"]
    assert board.loc["Scripted", SCORES].isna().all()
    assert board.loc["Scripted", "Status"].startswith("failed")
    assert reason in board.loc["Scripted", "Status"]


def test_all_failing_is_an_error_and_so_is_one_if_asked(make_table, start):
    experiment = start(make_table())
    with pytest.raises(RunError, match=r"No model gave a result:\s+Scripted failed.*no luck"):
        board_of(experiment, Scripted("raise"))
    with pytest.raises(RunError, match="no luck"):
        board_of(experiment, Scripted("raise"), "lr", errors="raise")


def test_a_model_that_writes_into_its_input_harms_no_other(make_table, start, capfd):
    alone = board_of(start(make_table(), normalize=False, n_jobs=1), BernoulliNB())
    experiment = start(make_table(), normalize=False, n_jobs=1)
    after = board_of(experiment, Scripted("scribble"), BernoulliNB())
    assert after.loc["BernoulliNB", "AUC"] == alone.loc["BernoulliNB", "AUC"]
    assert "chatter" not in capfd.readouterr().out


def test_custom_metrics_get_their_arguments_and_the_original_labels(make_table, start):
    experiment = start(make_table(classes=("repaid", "default"), share=0.05))
    experiment.add_metric("mine", "Mine", f1_score, average="macro")
    experiment.add_metric("f_one", "F one", fbeta_score, beta=1)
    experiment.add_metric("area", "Area", roc_auc_score, target="threshold")
    board = board_of(experiment, "lr", "dummy", sort="mine", metrics=["Macro F1"])
    assert board.loc["dummy", "Mine"] == pytest.approx(0.49, abs=0.01)
    for custom, built_in in {"Mine": "Macro F1", "F one": "F1", "Area": "AUC"}.items():
        assert board[custom].to_numpy() == pytest.approx(board[built_in].to_numpy())
    experiment.remove_metric("mine")
    assert "Mine" not in experiment.get_leaderboard()


def test_a_metric_that_fails_in_one_fold_has_no_mean(make_table, start):
    experiment = start(make_table(301))
    calls = iter([0.5, ZeroDivisionError("bad fold"), 0.5])

    def flaky(y_true, y_pred):
        if isinstance(value := next(calls), Exception):
            raise value
        return value

    experiment.add_metric("flaky", "Flaky", flaky)
    row = board_of(experiment, "lr").loc["lr"]
    assert np.isnan(row["Flaky"])
    assert "bad fold" in row["Note"]
    assert row["Accuracy"] > 0.7


def test_scores_that_a_model_cannot_give_are_missing_with_the_reason(make_table, start):
    experiment = start(make_table())
    board = board_of(experiment, "ridge", "lr", "dummy", sort="log loss")
    assert list(board.index) == ["lr", "dummy", "ridge"]
    assert board.loc["ridge", "Status"].startswith("skipped: Log Loss needs probabilities")
    row = board_of(experiment, LabelsOnly()).iloc[0]
    assert np.isnan(row["AUC"])
    assert "only labels" in row["Note"]


def test_a_class_missing_from_a_fold_keeps_the_columns_aligned(make_table, start):
    table = make_table(classes=["a", "c"])
    table.loc[:1, "y"] = "b"
    experiment = start(table)
    board = board_of(experiment, "xgboost", "qda", "ridge", "rbfsvm")
    assert (board["Status"] == "ok").all()
    assert board[SCORES].notna().all(axis=None)
    said = experiment.get_predictions(experiment.create_model("xgboost", verbose=False))
    assert said.loc[said["y"] == "b", "prediction_score_b"].tolist() == [0]
    assert said.loc[said["y"] == "c", "prediction_score_c"].mean() > 0.6


def test_finished_work_is_never_refitted(make_table, start, tmp_path):
    spy, experiment = Scripted(log=str(tmp_path / "log")), start(make_table())
    model = experiment.compare_models([spy], verbose=False)
    experiment.add_metric("mine", "Mine", f1_score)
    experiment.compare_models([spy, "dummy"], sort="mine", verbose=False)
    experiment.create_model(spy, verbose=False)
    experiment.best_model("AUC")
    experiment.get_predictions(experiment.optimize_threshold(model, verbose=False))
    experiment.calibrate_model(model, verbose=False)
    assert sorted(rows for _, rows, _ in fits(spy.log)) == [140, 140, 140, 210]
    assert {threads for _, _, threads in fits(spy.log)} == {1}


def test_holdout_scores_sit_beside_the_ranking(make_table, start):
    experiment = start(make_table())
    models = experiment.compare_models(["lr", "dt"], n_select=2, holdout=True, verbose=False)
    board = experiment.pull()
    X, y = experiment.get_config("X_test"), experiment.get_config("y_test")
    assert board["Holdout Accuracy"].tolist() == [model.score(X, y) for model in models]
    on_holdout = board_of(experiment, "lr", "dt", cross_validation=False)
    assert on_holdout["Accuracy"].to_dict() == board["Holdout Accuracy"].to_dict()


def test_ties_keep_registry_order_and_everything_joins_one_leaderboard(make_table, start):
    table = make_table().assign(a=lambda t: t["a"] + 100 * (t["y"] == "yes"))
    experiment = start(table)
    assert list(board_of(experiment, "lda", "dt", "lr").index) == ["lr", "dt", "lda"]
    assert experiment.pull()["Tied"].all()
    experiment.create_model("dt", max_depth=1, return_train_score=True, verbose=False)
    assert experiment.pull().loc[("CV-Train", "Mean"), "Accuracy"] == 1
    assert list(experiment.get_leaderboard().index) == ["lr", "dt", "lda", "dt_2"]


def test_a_registered_model_is_compared_and_tuned(make_table, start):
    experiment = start(make_table())
    experiment.register_model("bnb", "Bernoulli", BernoulliNB, space={"alpha": [0.1, 10]})
    assert experiment.models().loc["bnb", "Name"] == "Bernoulli"
    assert board_of(experiment, "bnb").loc["bnb", "Accuracy"] > 0.6
    tuned = experiment.tune_model("bnb", choose_better=False, verbose=False)
    assert tuned.estimator_.alpha in (0.1, 10)
    assert "bnb" not in start(make_table()).models().index


def test_gbc_shows_its_engine(make_table, start):
    experiment = start(make_table(1500))
    fast = board_of(experiment, "gbc").loc["gbc"]
    exact = board_of(experiment, "gbc", engine={"gbc": "sklearn"}).loc["gbc"]
    assert ("LightGBM" in fast["Model"], "LightGBM" in exact["Model"]) == (True, False)
    assert fast["AUC"] == pytest.approx(exact["AUC"], abs=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sort": "acuracy"}, "Did you mean 'Accuracy'"),
        ({"exclude": ["lgbm"]}, "Did you mean 'lightgbm'"),
        ({"metrics": ["nope"]}, "Choose from: 'Accuracy'"),
        ({"engine": {"lr": "cuml"}}, "Choose from: 'sklearn'"),
        ({"n_selct": 2}, "Did you mean 'n_select'"),
        ({"groups": "a"}, "fold_groups"),
        ({"sort": "AUC", "tune_threshold": True}, "does not depend on the threshold"),
        ({"include": [LinearRegression()]}, "is no classifier"),
        ({"include": [LogisticRegression]}, "not the class"),
        ({"fold": TimeSeriesSplit(3)}, "no time order"),
        ({"include": []}, "no model to compare"),
    ],
)
def test_mistakes_are_refused_before_any_fit(make_table, start, tmp_path, options, message):
    spy = Scripted(log=str(tmp_path / "log"))
    with pytest.raises(InputError, match=message):
        start(make_table()).compare_models(**{"include": [spy, "lr"]} | options)
    assert not fits(spy.log)


def test_a_mistyped_parameter_is_refused(make_table, start):
    with pytest.raises(InputError, match="Did you mean 'num_leaves'"):
        start(make_table()).create_model("lightgbm", num_leavs=3)


def test_a_score_function_never_gets_the_wrong_classs_scores(make_table, start):
    experiment = start(make_table(classes=("repaid", "default"), share=0.2))
    with pytest.raises(InputError, match="Give it a pos_label parameter"):
        experiment.add_metric("a", "A", lambda y, p: p[y == "default"].mean(), "pred_proba")
    experiment.add_metric(
        "a", "A", lambda y, p, pos_label: roc_auc_score(y == pos_label, p), "pred_proba"
    )
    row = board_of(experiment, "lr").loc["lr"]
    assert row["A"] == pytest.approx(row["AUC"])


def test_changing_a_returned_model_leaves_the_experiment_alone(make_table, start):
    experiment = start(make_table())
    experiment.create_model("lr", verbose=False).set_params(estimator__C=1e-9)
    assert experiment.finalize_model(experiment.best_model()).estimator_.C != 1e-9


def test_a_missing_extra_names_a_command_that_installs_it(make_table, start, monkeypatch):
    monkeypatch.setitem(sys.modules, "catboost", None)
    with pytest.raises(MissingExtraError, match=r'pip install "\.\[catboost\]"'):
        start(make_table()).create_model("catboost")


def test_parameters_that_name_classes_mean_the_users_labels(make_table, start):
    recalls = []
    for labels, weights in (((1, 2), {1: 9}), (("no", "yes"), {"no": 9}), (("no", "yes"), {0: 9})):
        experiment = start(make_table(classes=labels), pos_label=labels[0])
        experiment.create_model("lr", class_weight=weights, verbose=False)
        recalls.append(experiment.pull().loc["Mean", "Recall"])
    assert recalls[0] == recalls[1] == recalls[2] > 0.95


def test_an_added_metric_leaves_the_built_in_ones_in_place(make_table, start):
    experiment = start(make_table())
    experiment.add_metric("f1_macro", "F1 Macro", f1_score, average="macro")
    row = board_of(experiment, "lr", sort="Macro F1").loc["lr"]
    assert row["F1 Macro"] == pytest.approx(row["Macro F1"])


def test_scikit_learns_own_stack_keeps_its_probabilities(make_table, start):
    stack = StackingClassifier([("nb", BernoulliNB())])
    model = start(make_table()).compare_models([stack], sort="Log Loss", verbose=False)
    assert model.predict_proba(make_table(5)).shape == (5, 2)


def test_an_estimator_loaded_straight_from_a_file_runs(make_table, start, tmp_path, monkeypatch):
    (tmp_path / "away.py").write_text(
        "from sklearn.naive_bayes import GaussianNB\nclass Away(GaussianNB): pass\n"
    )
    spec = importlib.util.spec_from_file_location("away", tmp_path / "away.py")
    monkeypatch.setitem(sys.modules, "away", importlib.util.module_from_spec(spec))
    spec.loader.exec_module(sys.modules["away"])
    assert board_of(start(make_table()), sys.modules["away"].Away()).loc["Away", "AUC"] > 0.8
