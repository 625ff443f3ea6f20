"""What a call does with a fitted model that it is given, and with time order."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from automl import InputError

QUIET = {"verbose": False}


def test_a_model_from_other_rows_is_not_refitted_unasked(make_table, start):
    table = make_table()
    shuffled = table.assign(y=table["y"].sample(frac=1, random_state=0).to_numpy())
    old, experiment = start(shuffled).create_model("lr", **QUIET), start(table)
    new = experiment.create_model("nb", **QUIET)
    for call in (
        lambda: experiment.compare_models([old, new], cross_validation=False),
        lambda: experiment.compare_models([experiment.finalize_model(new)]),
        lambda: experiment.blend_models([old, new]),
        lambda: experiment.get_predictions(old),
    ):
        with pytest.raises(InputError, match=r"fitted on other rows.*create_model"):
            call()
    experiment.compare_models([clone(old), experiment.create_model(old, **QUIET)], **QUIET)
    assert (experiment.pull()["AUC"] > 0.8).all()


@pytest.mark.parametrize("classes", [("no", "yes"), ("repaid", "default")])
@pytest.mark.parametrize("method", ["sigmoid", "temperature", "isotonic"])
def test_calibration_keeps_the_rows_that_a_threshold_calls(make_table, start, classes, method):
    experiment = start(make_table(600, classes, share=0.3))
    model = experiment.create_model("nb", probability_threshold=0.15, **QUIET)
    calibrated, fresh = experiment.calibrate_model(model, method, **QUIET), make_table(seed=1)
    if calibrated.threshold is None:
        assert method == "isotonic"
    else:
        assert (calibrated.predict(fresh) == model.predict(fresh)).all()


def test_in_time_order_nothing_is_learned_from_later_folds(make_table, start):
    def first_folds(table):
        experiment = start(table, fold=4, time_column="when")
        cut = experiment.optimize_threshold(experiment.create_model("lr", **QUIET), **QUIET)
        stack = experiment.stack_models(["lr", "ridge"], **QUIET)
        blend = experiment.blend_models(["nb", "ridge"], **QUIET)
        found = pd.concat(map(experiment.get_predictions, (cut, stack, blend)))
        return found[found["Fold"] < 3]

    table = make_table(500).assign(when=np.arange(500))
    other_ending = table.assign(y=table["y"].mask(table["when"].between(285, 349), "yes"))
    pd.testing.assert_frame_equal(first_folds(table), first_folds(other_ending))


def test_with_costs_every_new_model_gets_the_cheapest_threshold(make_table, start):
    experiment = start(make_table(600, share=0.2), costs={"fp": 1, "fn": 9})
    assert experiment.create_model("lr", **QUIET).threshold < 0.3
    assert experiment.blend_models(["lr", "nb"], **QUIET).threshold < 0.3
    assert experiment.create_model("lr", probability_threshold=0.5, **QUIET).threshold == 0.5
