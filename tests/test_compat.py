"""Estimators that other versions of scikit-learn recorded are rebuilt under this one."""

import numpy as np
import pytest

from automl.modeling.description import rebuild


def fitted(name, **params):
    x = np.random.default_rng(0).normal(size=(80, 3))
    estimator = rebuild({"class": f"sklearn.{name}", "params": params | {"random_state": 0}})
    return estimator.fit(x, np.sin(x[:, 0]) + x[:, 1]).predict(x)


@pytest.mark.parametrize(("loss", "rate"), [("", "pa1"), ("squared_", "pa2")])
def test_both_records_of_the_passive_aggressive_regressor_give_one_model(loss, rate):
    old = fitted(
        "linear_model.PassiveAggressiveRegressor", C=0.3, loss=f"{loss}epsilon_insensitive"
    )
    fixed = {"loss": "epsilon_insensitive", "penalty": None, "alpha": 1e-4}
    assert fitted(
        "linear_model.SGDRegressor", eta0=0.3, learning_rate=rate, **fixed
    ) == pytest.approx(old)
