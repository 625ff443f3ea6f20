"""Which experiment each module's functions act on."""

import pytest
from sklearn.linear_model import SGDRegressor

import automl
from automl import InputError, classification, regression

QUICK = {"fold": 2, "verbose": False}


@pytest.fixture(autouse=True)
def no_experiment_is_left():
    yield
    for kind in (automl.RegressionExperiment, automl.ClassificationExperiment, automl.Experiment):
        automl.set_current_experiment(kind())


def test_each_module_keeps_to_its_kind_and_the_top_level_follows_the_latest(make_table):
    classes = classification.setup(make_table(), "y", **QUICK)
    numbers = regression.setup(make_table(), "a", **QUICK)
    assert classification.get_current_experiment() is classes
    assert regression.get_current_experiment() is automl.get_current_experiment() is numbers
    classification.create_model("lr")
    automl.create_model("lr")
    assert "Accuracy" in classes.pull() and "R2" in numbers.pull()
    automl.set_current_experiment(classes)
    assert "Accuracy" in automl.pull() and "R2" in regression.pull()


def test_the_top_level_lets_the_target_decide(make_table):
    assert type(automl.setup(make_table(), "a", **QUICK)) is automl.RegressionExperiment
    assert "huber" in automl.models().index
    assert regression.get_current_experiment() is automl.get_current_experiment()
    assert type(automl.setup(make_table(), "y", **QUICK)) is automl.ClassificationExperiment
    assert "huber" not in automl.models().index


def test_a_module_refuses_the_other_task(make_table):
    with pytest.raises(InputError, match="regression"):
        classification.setup(make_table(), "a", **QUICK)
    with pytest.raises(InputError, match=r"automl\.classification\.setup"):
        regression.setup(make_table(), "y", task="classification")


def test_a_regressor_can_be_registered_before_the_task_is_known(make_table):
    automl.set_current_experiment(automl.Experiment())
    automl.register_model("sgd", "SGD", SGDRegressor, inputs="scaled")
    automl.setup(make_table(), "a", **QUICK)
    assert isinstance(automl.create_model("sgd").estimator_, SGDRegressor)
