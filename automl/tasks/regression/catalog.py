"""The built-in regressors. Adding one is adding a record here."""

from typing import Any

from automl import compat
from automl.modeling.common_models import common_models, factory
from automl.modeling.spec import ModelSpec, Range, Space


def _linear(id: str, name: str, estimator: str, order: int, space: Space, **rest: Any) -> ModelSpec:
    make = factory(f"sklearn.linear_model.{estimator}")
    return ModelSpec(id, name, make, "scaled", order, space, **rest)


_SHARED = common_models("Regressor")
_PENALTY = {"alpha": Range(1e-4, 1e3, log=True)}
_PRIORS = {
    name: Range(1e-7, 1.0, log=True) for name in ("alpha_1", "alpha_2", "lambda_1", "lambda_2")
}

MODELS: tuple[ModelSpec, ...] = (
    _linear(
        "lr",
        "Linear Regression",
        "LinearRegression",
        3,
        {"fit_intercept": [True, False], "positive": [False, True]},
    ),
    _linear("lasso", "Lasso Regression", "Lasso", 8, _PENALTY),
    _linear("ridge", "Ridge Regression", "Ridge", 1, _PENALTY),
    _linear("en", "Elastic Net", "ElasticNet", 8, {**_PENALTY, "l1_ratio": Range(0.05, 1.0)}),
    _linear(
        "lar", "Least Angle Regression", "Lars", 9, {"n_nonzero_coefs": Range(1, 500, log=True)}
    ),
    _linear("llar", "Lasso Least Angle Regression", "LassoLars", 9, _PENALTY),
    _linear(
        "omp",
        "Orthogonal Matching Pursuit",
        "OrthogonalMatchingPursuit",
        5,
        {"n_nonzero_coefs": Range(1, 100, log=True)},
    ),
    _linear("br", "Bayesian Ridge", "BayesianRidge", 4, _PRIORS),
    _linear(
        "ard",
        "Automatic Relevance Determination",
        "ARDRegression",
        16,
        _PRIORS,
        turbo=False,
        most_width=2_000,
    ),
    ModelSpec(
        "par",
        "Passive Aggressive Regressor",
        compat.passive_aggressive,
        "scaled",
        order=9,
        space={"epsilon": Range(1e-3, 10.0, log=True), "average": [False, True]},
    ),
    _linear(
        "ransac",
        "Random Sample Consensus",
        "RANSACRegressor",
        16,
        {"min_samples": Range(0.2, 0.95)},
        turbo=False,
        wraps=True,
    ),
    _linear(
        "tr",
        "TheilSen Regressor",
        "TheilSenRegressor",
        18,
        {"max_subpopulation": [1_000, 10_000]},
        turbo=False,
        most_rows=20_000,
        most_width=100,
    ),
    _linear(
        "huber",
        "Huber Regressor",
        "HuberRegressor",
        9,
        {"epsilon": Range(1.05, 3.0), "alpha": Range(1e-6, 10.0, log=True)},
    ),
    ModelSpec(
        "kr",
        "Kernel Ridge",
        factory("sklearn.kernel_ridge.KernelRidge"),
        "scaled",
        order=17,
        costly=True,
        space={"alpha": Range(1e-3, 1e2, log=True), "kernel": ["linear", "poly", "rbf"]},
        turbo=False,
        most_rows=10_000,
        memory=lambda size: 24 * size.rows**2,
    ),
    ModelSpec(
        "svm",
        "Support Vector Regression",
        factory("sklearn.svm.SVR"),
        "scaled",
        order=17,
        costly=True,
        space={"C": Range(0.1, 1e5, log=True), "gamma": Range(1e-4, 1.0, log=True)},
        turbo=False,
        most_rows=20_000,
    ),
    *(_SHARED[id] for id in ("knn", "dt", "rf", "et", "ada", "boosting", "mlp")),
    *(_SHARED[id] for id in ("xgboost", "lightgbm", "catboost", "dummy")),
)
