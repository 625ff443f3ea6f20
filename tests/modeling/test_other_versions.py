"""A saved model outlives the libraries that saved it. The later libraries here are simulated."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from automl import (
    AutoMLError,
    InputError,
    RegressionExperiment,
    load_model,
    predict_model,
    save_model,
)
from automl.modeling.file import storing
from automl.modeling.file.exporting import export

QUIET = {"verbose": False}


class Doubling(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.factor_ = 2
        return self

    def transform(self, X):
        return X * self.factor_


@pytest.fixture(scope="module")
def table(make_table):
    return make_table(120)


@pytest.fixture(scope="module")
def experiment(start, table):
    return start(table, fold=2, n_jobs=1)


@pytest.fixture
def upgrade(monkeypatch):
    """From now on, the installed scikit-learn says that it is a later one."""
    later = storing.library_versions() | {"scikit-learn": "2.0.0"}
    return lambda: monkeypatch.setattr(storing, "library_versions", lambda: later)


def saved(model, folder):
    return Path(save_model(model, folder / "model", **QUIET)[1])


def refuse(*arguments, **keywords):
    raise TypeError("__cinit__() takes exactly 4 positional arguments")


def test_a_model_is_whole_when_none_of_its_objects_loads(experiment, table, tmp_path, monkeypatch):
    members = [experiment.create_model(id, **QUIET) for id in ("lr", "dt", "knn", "ridge")]
    model = experiment.optimize_threshold(experiment.stack_models(members, **QUIET), **QUIET)
    path, expected = saved(model, tmp_path), predict_model(model, table, **QUIET)
    with monkeypatch.context() as later:
        later.setattr(skops.io, "loads", refuse)
        loaded = load_model(path, **QUIET)
        for each in (loaded, pickle.loads(pickle.dumps(loaded))):
            pd.testing.assert_frame_equal(predict_model(each, table, **QUIET), expected)
        assert repr(loaded) == repr(model)
        assert experiment.plot_model(loaded, "feature").axes
        assert export(loaded, tmp_path / "graph").is_file()
        refits = [clone(each).fit(table, table["y"]) for each in (loaded, model)]
        np.testing.assert_allclose(*(each.predict_proba(table) for each in refits))
        again = saved(loaded, tmp_path / "again")
        pd.testing.assert_frame_equal(predict_model(load_model(again), table, **QUIET), expected)
    at_home = load_model(again, **QUIET).fitted_.singles
    assert type(at_home[1].estimator.estimator) is DecisionTreeClassifier


@pytest.mark.parametrize("loads", [True, False])
def test_a_regressor_keeps_its_transformed_target_and_intervals(
    table, tmp_path, monkeypatch, loads
):
    table = table.assign(y=np.exp(table["a"]) + table["b"].abs() / 100)
    exp = RegressionExperiment().setup(table, "y", fold=2, transform_target=True, **QUIET)
    model = exp.stack_models(["par", "dt"], **QUIET)
    path, expected = saved(model, tmp_path), exp.predict_model(model, table, coverage=0.8, **QUIET)
    if not loads:
        monkeypatch.setattr(skops.io, "loads", refuse)
    found = exp.predict_model(load_model(path, **QUIET), table, coverage=0.8, **QUIET)
    pd.testing.assert_frame_equal(found, expected)
    assert exp.read_manifest(path)["task"] == "regression"


@pytest.mark.parametrize("renamed", ["loudly", "silently"])
def test_state_that_a_library_has_renamed(experiment, table, tmp_path, monkeypatch, renamed):
    model = experiment.create_model("lr", **QUIET)
    path, expected = saved(model, tmp_path), model.predict_proba(table)

    def transform(self, X):
        return X / (self._spread if renamed == "loudly" else getattr(self, "_spread", 1))

    monkeypatch.setattr(StandardScaler, "transform", transform)
    loaded = load_model(path, **QUIET)
    np.testing.assert_allclose(loaded.predict_proba(table), expected, atol=1e-9)
    np.testing.assert_array_equal(loaded.estimator_.coef_, model.estimator_.coef_)


def test_a_class_that_has_moved_to_another_private_module(experiment, table, tmp_path, monkeypatch):
    model = experiment.create_model("lr", C=0.5, **QUIET)
    path = saved(model, tmp_path)
    monkeypatch.setitem(sys.modules, LogisticRegression.__module__, None)
    trusted = skops.io.get_untrusted_types
    moved = f"{LogisticRegression.__module__}.LogisticRegression"
    monkeypatch.setattr(skops.io, "get_untrusted_types", lambda data: [*trusted(data=data), moved])
    loaded = load_model(path, **QUIET)
    monkeypatch.undo()
    np.testing.assert_allclose(loaded.predict_proba(table), model.predict_proba(table))
    assert loaded.estimator.C == 0.5


def test_own_steps_still_run_before_a_converted_estimator(start, table, tmp_path, monkeypatch):
    model = start(table, fold=2, custom_pipeline=Doubling()).create_model("nb", **QUIET)
    path, expected = saved(model, tmp_path), model.predict_proba(table)
    monkeypatch.setattr(GaussianNB, "__setstate__", refuse)
    with pytest.raises(InputError, match="trusted="):
        load_model(path)
    loaded = load_model(path, trusted=[Doubling], **QUIET)
    np.testing.assert_allclose(loaded.predict_proba(table), expected)
    monkeypatch.undo()
    assert len(clone(loaded).fit(table, table["y"]).predict(table)) == len(table)


def test_a_refit_says_when_a_parameter_is_gone(experiment, table, tmp_path, monkeypatch, upgrade):
    model = experiment.create_model("nb", var_smoothing=0.1, **QUIET)
    path, expected = saved(model, tmp_path), model.predict_proba(table)
    upgrade()

    def later(self, *, priors=None):
        self.priors = priors

    monkeypatch.setattr(GaussianNB, "__init__", later)
    loaded = load_model(saved(load_model(path, **QUIET), tmp_path / "again"), **QUIET)
    np.testing.assert_allclose(loaded.predict_proba(table), expected)
    message = r"GaussianNB cannot be fitted again as it was.*var_smoothing"
    with pytest.raises(InputError, match=message):
        clone(loaded).fit(table, table["y"])
    with pytest.raises(AutoMLError, match=message):
        experiment.finalize_model(loaded, **QUIET)


def test_a_model_of_an_extra_predicts_without_it(experiment, table, tmp_path, monkeypatch):
    model = experiment.create_model("catboost", iterations=5, **QUIET)
    path, expected = saved(model, tmp_path), model.predict_proba(table)
    for module in ("catboost", "catboost.core"):
        monkeypatch.setitem(sys.modules, module, None)
    loaded = load_model(path, **QUIET)
    np.testing.assert_allclose(loaded.predict_proba(table), expected)
    with pytest.raises(InputError, match=r"cannot be fitted again.*catboost"):
        loaded.fit(table, table["y"])


def test_objects_that_still_load_stay_the_librarys_own(experiment, tmp_path, upgrade):
    model = experiment.create_model("lightgbm", n_estimators=3, max_bin=31, **QUIET)
    path = saved(model, tmp_path)
    upgrade()
    loaded = load_model(path, **QUIET)
    assert type(loaded.estimator_) is type(model.estimator_)
    assert loaded.estimator.get_params() == model.estimator.get_params()
