"""Parameters mean what the user meant, in any spelling and on any supported version."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.ensemble import BaggingClassifier
from xgboost import XGBClassifier

from automl import InputError
from automl.migrations import corrected_since
from automl.modeling.description import rebuild
from automl.tasks.classification.fitting import fit_classifier


def scores(experiment, model, **params):
    fitted = experiment.create_model(model, verbose=False, **params)
    return fitted.predict_proba(experiment.get_config("X_test"))


@pytest.fixture(scope="module")
def experiment(make_table, start):
    return start(make_table(), fold=2)


@pytest.mark.parametrize("positive", ["bad", "worse"], ids=["class 0", "class 1"])
@pytest.mark.parametrize("model", ["lightgbm", "xgboost", "bagged"])
def test_scale_pos_weight_favours_our_positive_class(make_table, start, model, positive):
    experiment = start(make_table(classes=("good", positive), share=0.2), fold=2)
    if model == "bagged":
        model = BaggingClassifier(LGBMClassifier(verbose=-1, n_estimators=20), 2)
    column = int(positive == "worse")
    plain, weighted = (scores(experiment, model, scale_pos_weight=w)[:, column] for w in (1, 9))
    assert weighted.mean() > plain.mean() + 0.02


@pytest.mark.parametrize(
    ("model", "alias", "usual", "value"),
    [
        ("lightgbm", "lambda_l1", "reg_alpha", 3.0),
        ("lightgbm", "feature_fraction", "colsample_bytree", 0.4),
        ("lightgbm", "bagging_fraction", "subsample", 0.5),
        ("xgboost", "eta", "learning_rate", 0.02),
    ],
)
def test_an_alias_acts_as_the_usual_name(experiment, model, alias, usual, value):
    aliased = scores(experiment, model, **{alias: value})
    assert np.array_equal(aliased, scores(experiment, model, **{usual: value}))
    assert not np.allclose(aliased, scores(experiment, model))
    with pytest.raises(InputError, match="same parameter"):
        scores(experiment, model, **{alias: value, usual: value})


@pytest.mark.parametrize(
    ("own", "grid"),
    [
        (LGBMClassifier(min_data_in_leaf=500, verbose=-1), {"min_child_samples": [10]}),
        (XGBClassifier(min_split_loss=1e6), {"gamma": [0]}),
    ],
    ids=["lightgbm", "xgboost"],
)
def test_an_alias_on_the_users_estimator_does_not_override_tuning(experiment, own, grid):
    assert np.ptp(scores(experiment, own)[:, 1]) == 0
    tuned = experiment.tune_model(own, custom_grid=grid, verbose=False)
    assert tuned.origin_.scores["AUC"] > 0.75


def test_catboost_is_tuned_under_the_names_that_it_was_given(experiment):
    catboost = pytest.importorskip("catboost")
    own = catboost.CatBoostClassifier(iterations=3, max_depth=2, allow_writing_files=False)
    grid = {"n_estimators": [7], "depth": [3]}
    tuned = experiment.tune_model(own, custom_grid=grid, choose_better=False, verbose=False)
    assert tuned.estimator_.tree_count_ == 7


def test_lr_takes_c_or_alpha_quietly(experiment, capsys):
    by_c = scores(experiment, "lr", C=0.01)
    assert np.allclose(by_c, scores(experiment, "lr", alpha=100), atol=1e-6)
    assert not np.allclose(by_c, scores(experiment, "lr"), atol=0.05)
    tuned = experiment.tune_model("lr", n_iter=3, choose_better=False)
    again = experiment.tune_model(tuned, custom_grid={"alpha": [100]}, choose_better=False)
    assert again.estimator.class_weight == tuned.estimator.class_weight
    assert "Warning" not in "".join(capsys.readouterr())
    assert (experiment.create_model("lr", l1_ratio=1, C=0.02).estimator_.coef_ == 0).any()


LR = {"penalty": "l2", "l1_ratio": None, "multi_class": "deprecated", "n_jobs": None, "dual": False}


@pytest.mark.parametrize(
    ("name", "recorded"),
    [
        ("linear_model.LogisticRegression", LR | {"C": 0.5}),
        ("linear_model.LogisticRegression", LR | {"penalty": "deprecated", "l1_ratio": 0.0}),
        ("linear_model.LogisticRegression", {"C": "deprecated", "alpha": 2.0, "solver": "auto"}),
        ("linear_model.SGDClassifier", {"eta0": 0.0}),
        ("tree.DecisionTreeClassifier", {"categorical_features": None}),
        ("ensemble.AdaBoostClassifier", {"algorithm": "deprecated"}),
        ("ensemble.GradientBoostingClassifier", {"criterion": "friedman_mse"}),
        ("ensemble.GradientBoostingClassifier", {"criterion": "deprecated"}),
        (
            "discriminant_analysis.QuadraticDiscriminantAnalysis",
            {"solver": "eigen", "shrinkage": 1e-6, "covariance_estimator": None, "tol": 0.0},
        ),
    ],
)
def test_what_any_version_recorded_is_rebuilt(make_table, name, recorded):
    table = make_table()
    X, y = (table[["a", "b"]] / [1, 100]).to_numpy(), table["y"]
    estimator = rebuild({"class": f"sklearn.{name}", "params": recorded})
    fitted = fit_classifier(estimator, X, pd.factorize(y)[0], None, 2)
    assert (fitted.predict(X).answers == pd.factorize(y)[0]).mean() > 0.6


def test_an_old_row_is_excused_only_if_a_mended_fault_touched_it():
    old = {"format": 2, "setup": {"time_column": None}}
    row = {"recipe": {"members": [{"estimator": {"params": {"scale_pos_weight": 9}}}]}}
    row["fold_scores"] = {"AUC": [0.7, 0.8]}
    assert "scale_pos_weight" in corrected_since(old, row, 0, False)
    assert corrected_since(old, row, 1, False) is None
    assert corrected_since(old | {"format": 3}, row, 0, True) is None
