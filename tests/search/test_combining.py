"""What blends, stacks and calibrations keep of their members, and what they must not learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import log_loss
from sklearn.model_selection import LeaveOneGroupOut, PredefinedSplit

from automl import AutoMLError, InputError

QUIET = {"verbose": False}


def mean(experiment, metric):
    return experiment.pull().loc["Mean", metric]


def noise(groups, size, seed=0):
    """Each group has one label, which no column tells."""
    rng, group = np.random.default_rng(seed), np.repeat(np.arange(groups), size)
    table = pd.DataFrame(rng.normal(size=(len(group), 3)), columns=list("abc"))
    return table.assign(g=group, y=(rng.permutation(groups) % 2)[group])


@pytest.fixture(scope="module")
def near_copies():
    rng, group = np.random.default_rng(0), np.repeat(np.arange(120), 8)
    centres = rng.normal(size=(120, 6))
    y = (centres[:, 0] + rng.normal(size=120) > 0).astype(int)
    table = pd.DataFrame(centres[group] + 0.01 * rng.normal(size=(960, 6))).add_prefix("x")
    return table.assign(g=group, y=y[group])


def test_folds_of_one_class_teach_nothing_about_noise(start):
    experiment = start(noise(20, 15), fold_groups="g", fold_strategy=LeaveOneGroupOut(), fold=10)
    experiment.calibrate_model("lr", **QUIET)
    assert mean(experiment, "Accuracy") < 0.6
    with pytest.raises(AutoMLError, match="fold=3"):
        experiment.stack_models(["lr", "dummy"], **QUIET)
    experiment.stack_models(["lr", "dummy"], fold=3, **QUIET)
    assert mean(experiment, "Accuracy") < 0.65


@pytest.mark.parametrize("meta_model", [None, "lda"])
def test_a_stack_does_not_read_labels_from_uneven_folds(start, meta_model):
    experiment = start(noise(1000, 1).drop(columns="g"))
    y, rng = experiment.get_config("y_train").to_numpy(), np.random.default_rng(0)
    # Four in five rows of each fold are of one class.
    folds = PredefinedSplit(2 * rng.integers(5, size=len(y)) + (y ^ (rng.random(len(y)) < 0.2)))
    experiment.stack_models(["lr", "dummy"], meta_model, fold=folds, **QUIET)
    assert mean(experiment, "Accuracy") < 0.6


def test_blends_and_stacks_stay_balanced(make_table, start, capsys):
    plain, balanced = (start(make_table(1500, share=0.1), fix_imbalance=f) for f in (False, True))
    for combine in (
        lambda e: e.blend_models(["lr", "ridge"], **QUIET),
        lambda e: e.stack_models(["lr", "nb"], **QUIET),
        lambda e: e.stack_models(["lr", "nb"], "knn", **QUIET),
    ):
        combine(plain)
        combine(balanced)
        assert mean(balanced, "Recall") > mean(plain, "Recall") + 0.15
    balanced.calibrate_model("lr")
    assert "undoes fix_imbalance" in " ".join(capsys.readouterr().out.split())


def test_a_threshold_carries_over_or_a_note_says_so(make_table, start, capsys):
    experiment = start(make_table())
    cut = [experiment.create_model(id, probability_threshold=0.2, **QUIET) for id in ("lr", "nb")]
    assert experiment.blend_models(cut, **QUIET).threshold == 0.2
    assert experiment.ensemble_model(cut[0], **QUIET).threshold == 0.2
    assert experiment.stack_models(cut).threshold is None
    assert "does not carry over" in capsys.readouterr().out
    thorough = [experiment.optimize_threshold(m, min_recall=0.97, **QUIET) for m in cut]
    experiment.stack_models(thorough, **QUIET)
    assert mean(experiment, "Recall") > 0.93


def test_a_refit_keeps_groups_apart_or_warns(near_copies, start, tmp_path):
    experiment = start(near_copies, fold_groups="g")
    blend = experiment.blend_models(["lr", "knn"], **QUIET)
    _, path = experiment.save_model(blend, tmp_path / "blend", **QUIET)
    loaded = experiment.load_model(path, **QUIET)
    X, y, X_test, y_test = map(experiment.get_config, ("X_train", "y_train", "X_test", "y_test"))
    refit = clone(loaded).fit(X, y, groups=near_copies.loc[X.index, "g"])
    assert log_loss(y_test, refit.predict_proba(X_test)) < 1
    with pytest.warns(UserWarning, match="groups="):
        clone(loaded).fit(X, y)


def test_the_search_does_not_stop_early_on_copies_of_its_training_rows(near_copies, start, clock):
    clock.seconds_per_fit = 0.5
    experiment = start(near_copies, fold_groups="g")
    experiment.auto_model("Log Loss", 1, **QUIET)
    assert experiment.get_leaderboard().loc["lightgbm_random_splits", "Log Loss"] < 0.8


def test_weights_that_sum_to_one_fit_as_equal_weights_do(make_table, start):
    aucs = []
    for weight in (1.0, 1 / 300):
        experiment = start(make_table().assign(w=weight), sample_weight="w")
        experiment.compare_models(["xgboost"], **QUIET)
        aucs.append(experiment.pull()["AUC"].iloc[0])
    assert aucs[1] == pytest.approx(aucs[0], abs=0.01)


def test_balancing_copes_with_a_class_of_no_weight(make_table, start):
    table = make_table(classes="abc")
    experiment = start(
        table.assign(w=1.0 * (table.y != "a")), sample_weight="w", fix_imbalance=True
    )
    assert "a" not in experiment.create_model("lr", **QUIET).predict(table)


def test_an_ensemble_of_an_id_is_set_beside_that_model(make_table, start, capsys):
    start(make_table()).ensemble_model("dt")
    assert "for Decision Tree Classifier" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda e: e.blend_models(["lr", "knn"]), "knn cannot take sample weights"),
        (lambda e: e.stack_models(["lr", "dt"], "knn"), "cannot be the meta_model"),
        (lambda e: e.blend_models(["lr", "dt"], weights=[1e308, 1e308]), "weights must be"),
        (lambda e: e.blend_models(["lr", "dt"], choose_better="no"), "True or False"),
        (lambda e: e.blend_models(["lr", "dt"], probability_threshold=0.3), "create_model takes"),
        (lambda e: e.ensemble_model("xgboost", "Boosting"), "Use Bagging"),
    ],
)
def test_what_cannot_work_is_refused_by_name(make_table, start, call, message):
    with pytest.raises(InputError, match=message):
        call(start(make_table().assign(w=1.0), sample_weight="w"))
