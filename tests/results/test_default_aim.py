"""With no metric named, a rare class must not leave the user with the dummy."""

import numpy as np
import pandas as pd
import pytest

CHEAP = ["lr", "nb", "dt", "ridge", "dummy"]
QUIET = {"verbose": False}


def rare(strength=1.0, rows=3000, seed=0):
    """About 5% positives. At the default strength, AUC is near 0.75 and Accuracy cannot gain."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 3))
    chance = 1 / (1 + np.exp(3.4 - strength * x[:, 0]))
    return pd.DataFrame(x, columns=list("abc")).assign(y=(rng.random(rows) < chance).astype(int))


def recall(model):
    fresh = rare(seed=1)
    return model.predict(fresh[fresh["y"] == 1]).mean()


@pytest.mark.parametrize("race", [False, True])
def test_a_comparison_ranks_by_macro_f1_and_says_why(start, race):
    experiment = start(rare(), fold=10)
    model = experiment.compare_models(CHEAP, race=race, **QUIET)
    verdict = experiment.verdict()
    assert verdict.metric == "Macro F1"
    assert "No model clearly beats the dummy on Accuracy" in str(verdict)
    assert experiment.pull()["Threshold"].iloc[0] == model.threshold
    assert recall(model) > 0.1
    assert experiment.best_model().threshold == model.threshold
    assert experiment.get_predictions(model)["prediction_label"].any()


def test_a_named_metric_is_obeyed(start):
    experiment = start(rare())
    assert recall(experiment.compare_models(CHEAP, sort="Accuracy", **QUIET)) < 0.02
    assert experiment.best_model().threshold is None
    experiment.compare_models(CHEAP, **QUIET)
    assert experiment.best_model("Accuracy").threshold is None


@pytest.mark.parametrize("strength", [0, 6], ids=["noise", "easy"])
def test_accuracy_stays_where_it_works_or_nothing_does(start, strength):
    for seed in range(4):
        experiment = start(rare(strength, seed=seed))
        experiment.compare_models(CHEAP, **QUIET)
        assert experiment.verdict().metric == "Accuracy"


def test_best_model_follows_the_rule_without_a_comparison(start):
    experiment = start(rare())
    experiment.create_model("lr", **QUIET)
    assert recall(experiment.best_model()) > 0.1


@pytest.mark.parametrize("optimize", [None, "F1", "Macro F1"])
def test_tuning_judges_each_setting_at_its_own_threshold(start, optimize):
    grid = {"max_depth": [2, 3], "min_samples_leaf": [50]}
    tuned = start(rare()).tune_model("dt", optimize=optimize, custom_grid=grid, **QUIET)
    assert tuned.estimator.max_depth is not None
    assert recall(tuned) > 0.1


def test_auto_model_follows_the_rule(start, clock):
    clock.seconds_per_fit = 1.5
    experiment = start(rare())
    assert recall(experiment.auto_model(**QUIET)) > 0.1
    assert experiment.verdict().metric == "Macro F1"
