"""The split, the folds, and what setup refuses."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    RepeatedStratifiedKFold,
    StratifiedKFold,
    train_test_split,
)

import automl
from automl import ClassificationExperiment, InputError


def test_split_and_folds_are_scikit_learns(make_table, start):
    table = make_table().set_axis([f"r{i}" for i in range(300)])
    experiment = start(table, session_id=7)
    train, test = train_test_split(table, train_size=0.7, stratify=table["y"], random_state=7)
    assert list(experiment.get_config("X_train").index) == list(train.index)
    assert list(experiment.get_config("y_test").index) == list(test.index)
    expected = StratifiedKFold(3).split(train, train["y"])
    for ours, theirs in zip(experiment.get_config("folds"), expected, strict=True):
        assert np.array_equal(ours[1], theirs[1])


def test_summary_names_the_positive_class_and_the_input_is_untouched(make_table, capsys):
    table = make_table(classes=("repaid", "default"), share=0.2)
    before = table.copy()
    experiment = ClassificationExperiment().setup(table, "y")
    assert experiment.pull().set_index("Description").loc["Positive class", "Value"] == "default"
    assert "Positive class  default" in capsys.readouterr().out
    pd.testing.assert_frame_equal(table, before)


@pytest.mark.parametrize("strategy", ["stratifiedkfold", "groupkfold", GroupKFold(4)])
def test_no_group_is_on_both_sides_of_any_split(start, strategy):
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(32), 10)
    x = rng.normal(size=(32, 4))[group] + rng.normal(scale=0.01, size=(320, 4))
    table = pd.DataFrame(x).assign(group=group, y=rng.permutation(32)[group] % 2)
    experiment = start(table, fold_groups="group", fold_strategy=strategy, fold=10)
    train = experiment.get_config("train")["group"].to_numpy()
    assert not set(train) & set(experiment.get_config("test")["group"])
    for fit, valid in experiment.get_config("folds"):
        assert not set(train[fit]) & set(train[valid])
    assert "group" not in [
        *experiment.get_config("X_train_transformed"),
        *experiment.get_config("X_test"),
    ]
    experiment.compare_models(["knn"], verbose=False)
    assert experiment.pull().loc["knn", "Accuracy"] < 0.8


def test_time_order_holds_for_holdout_and_folds_even_with_ties(make_table, start):
    days = np.random.default_rng(0).integers(40, size=300)
    table = make_table().assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"))
    experiment = start(table, time_column="day")
    day = experiment.get_config("train")["day"]
    assert day.max() < experiment.get_config("test")["day"].min()
    for fit, valid in experiment.get_config("folds"):
        assert day.iloc[fit].max() < day.iloc[valid].min()


def test_test_data_is_the_holdout_and_teaches_nothing(make_table, start):
    train, test = make_table(), make_table(50, seed=1)
    boards = []
    for holdout in (test, test.assign(a=1e6, colour="unheard of")):
        experiment = start(train, test_data=holdout)
        experiment.compare_models(["lr", "dt"], verbose=False)
        boards.append(experiment.pull().drop(columns="TT (Sec)"))
    pd.testing.assert_frame_equal(*boards)
    assert len(experiment.get_config("X_train")) == 300
    assert list(experiment.get_config("X_train").index) != list(train.index)
    assert list(experiment.get_config("X_test").index) == list(test.index)


def test_small_tables_get_fewer_folds_and_a_note(make_table, capsys):
    experiment = ClassificationExperiment().setup(make_table(20, classes="abc"), "y")
    assert "Using 5 folds, not 10" in capsys.readouterr().out
    experiment.compare_models(["lr", "qda", "xgboost"], verbose=False)
    assert experiment.pull()["AUC"].notna().all()
    rare = ClassificationExperiment().setup(make_table(100, share=0.06), "y", verbose=False)
    assert len(rare.get_config("folds")) == (rare.get_config("y_train") == "yes").sum() == 4


def test_a_repeated_splitter_gives_a_verdict(make_table, start):
    splitter = RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0)
    experiment = start(make_table(), fold_strategy=splitter)
    model = experiment.compare_models(["lr", "dummy"], verbose=False)
    assert experiment.verdict().beats_dummy
    assert len(experiment.get_predictions(model)) == 2 * 210


def test_target_may_be_a_position_or_the_labels(make_table, start):
    table = make_table()
    expected = start(table).get_config("y_train")
    assert start(table, target=-1).get_config("y_train").equals(expected)
    assert (
        start(table.drop(columns="y"), target=table["y"][::-1])
        .get_config("y_train")
        .equals(expected)
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "Y "}, "Did you mean 'y'"),
        ({"train_sise": 0.5}, "Did you mean 'train_size'"),
        ({"train_size": 70}, "above 0, up to 1; got 70"),
        ({"fold": 1}, "from 2 up"),
        ({"fold_strategy": "random"}, "'stratifiedkfold', 'kfold'"),
        ({"fold_strategy": "groupkfold"}, "needs fold_groups"),
        ({"fold_groups": "colour", "fold_strategy": KFold(3)}, "one group on both sides"),
        ({"time_column": "a", "fold_strategy": KFold(3)}, "later than those it scores"),
        ({"pca_components": 2}, "no effect without pca=True"),
        ({"pca": True, "preprocess": False}, "no effect with preprocess=False"),
        ({"polynomial_features": True}, "custom_pipeline=PolynomialFeatures"),
        ({"pos_label": "maybe"}, "'no', 'yes'"),
        ({"sample_weight": "a"}, "numbers of 0 or more"),
        ({"ignore_features": ["a", "b", "colour"]}, "No column is left"),
    ],
)
def test_bad_options_are_refused_with_the_way_out(make_table, start, options, message):
    with pytest.raises(InputError, match=message) as caught:
        start(make_table(), **options)
    assert isinstance(caught.value, ValueError)


def test_experiments_are_independent_and_functions_follow_the_latest(make_table):
    first = automl.setup(make_table(100), target="y", verbose=False)
    second = automl.setup(make_table(200), target="y", verbose=False)
    assert automl.get_current_experiment() is second
    assert (len(first.get_config("train")), len(automl.get_config("train"))) == (70, 140)
    with pytest.raises(InputError, match="Call setup"):
        ClassificationExperiment().compare_models()


def test_a_skewed_small_table_still_has_two_classes_in_each_fold(make_table, start):
    pytest.importorskip("imblearn")
    experiment = start(
        make_table(20).assign(y=list(14 * "a" + "bbbccc")),
        fold=10,
        fix_imbalance=True,
        fix_imbalance_method="smote",
    )
    experiment.compare_models(["lr", "dt"], sort="AUC", verbose=False)
    assert experiment.pull()[["AUC", "Kappa"]].notna().all(axis=None)


def test_groups_given_as_a_column_of_the_table_are_no_feature(make_table, start):
    table = make_table().assign(ward=np.arange(300) % 20)
    assert "ward" not in start(table, fold_groups=table["ward"]).get_config("X_train_transformed")
