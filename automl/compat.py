"""The few things that the library versions we support spell differently."""

import contextlib
import functools
import inspect
import math
import pkgutil
import warnings
from collections.abc import Iterator, Mapping
from importlib import metadata
from typing import Any

import numpy as np
import pandas as pd

_PANDAS_3 = int(pd.__version__.partition(".")[0]) >= 3

# Arrow-backed text with NaN for a gap. Before pandas 3, "str" turns a gap into the word "nan".
TEXT_DTYPE = "str" if _PANDAS_3 else "string[pyarrow_numpy]"

_LOGISTIC, _QUADRATIC = "LogisticRegression", "QuadraticDiscriminantAnalysis"
_PASSIVE = "sklearn.linear_model.PassiveAggressiveRegressor"
_SGD = "sklearn.linear_model.SGDRegressor"
# Defaults that other versions of scikit-learn refuse or warn of. Leaving one out changes nothing.
_FORMER_DEFAULTS: dict[str, dict[str, Any]] = {
    _LOGISTIC: {
        "penalty": "l2",
        "l1_ratio": None,
        "dual": False,
        "intercept_scaling": 1,
        "alpha": 1.0,
    },
    "GradientBoostingClassifier": {"criterion": "friedman_mse"},
    "GradientBoostingRegressor": {"criterion": "friedman_mse"},
    "SGDClassifier": {"eta0": 0.0, "C": 1.0},
    "BaggingClassifier": {"max_samples": None},
    "BaggingRegressor": {"max_samples": None},
    "Pipeline": {"transform_input": ("X_val",)},
    "SVC": {"probability": False},
    "MLPRegressor": {"loss": "squared_error"},
    "PoissonRegressor": {"l1_ratio": 0.0},
    "SplineTransformer": {"handle_missing": "error"},
    "LinearRegression": {"tol": 1e-6},
}


@functools.cache
def _version(package: str) -> tuple[int, ...]:
    return tuple(map(int, metadata.version(package).split(".")[:2]))


def _accepted(kind: type) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(kind).parameters


def synonyms(kind: type) -> dict[str, list[str]]:
    """Parameters that `local_params` takes on every version, each with all its names."""
    groups = {_LOGISTIC: [["C", "alpha"], ["penalty"]], _QUADRATIC: [["shrinkage"]]}
    return {name: group for group in groups.get(kind.__name__, []) for name in group}


def local_params(kind: type, params: Mapping[str, Any]) -> dict[str, Any]:
    """Parameters in any supported version's spelling, as the installed class takes them."""
    params = dict(params)
    if kind.__name__ == _LOGISTIC:
        return _logistic_params(_accepted(kind), params)
    if kind.__name__ == _QUADRATIC and "shrinkage" not in _accepted(kind):
        # On scaled columns, reg_param shrinks the covariance much as shrinkage does.
        params.pop("solver", None)
        if shrinkage := params.pop("shrinkage", None):
            params["reg_param"] = shrinkage
    return params


def _logistic_params(
    accepted: Mapping[str, inspect.Parameter], params: dict[str, Any]
) -> dict[str, Any]:
    if "penalty" in accepted and accepted["penalty"].default == "l2":
        if "l1_ratio" in params:  # Until 1.8 the ratio counts only with this penalty.
            params["l1_ratio"] = params["l1_ratio"] or None
            params.setdefault("penalty", "elasticnet" if params["l1_ratio"] else "l2")
            if params.get("solver") == "liblinear" and params["l1_ratio"] == 1:
                params |= {"penalty": "l1", "l1_ratio": None}
    elif (penalty := params.pop("penalty", "elasticnet")) is None:
        params["C"] = math.inf
    elif penalty != "elasticnet":
        params["l1_ratio"] = {"l1": 1.0, "l2": 0.0}.get(penalty, penalty)
    # From 1.10 the penalty's strength is alpha, which is 1 / C. Only one of them may be set.
    if "alpha" not in accepted:
        if (alpha := params.pop("alpha", None)) is not None:
            params["C"] = 1 / alpha if alpha else math.inf
        if params.get("solver") in ("auto", "newton-cd", "newton-cd-gram"):
            params["solver"] = "saga" if params.get("l1_ratio") else "lbfgs"
    elif params.keys() & {"C", "alpha"}:
        params = {name: accepted[name].default for name in ("C", "alpha")} | params
    return params


def recorded_params(kind: type, params: Mapping[str, Any]) -> dict[str, Any]:
    """All the parameters of an estimator that any supported version described, for this one."""
    accepted, former = _accepted(kind), _FORMER_DEFAULTS.get(kind.__name__, {})

    def idle(name: str, value: Any) -> bool:
        if name not in accepted and (value is None or name == "n_jobs"):
            return name != "penalty" and kind.__module__.startswith("sklearn")
        return value == "deprecated" or (name in former and value == former[name])

    return local_params(kind, {k: v for k, v in params.items() if not idle(k, v)})


@contextlib.contextmanager
def without_version_warnings() -> Iterator[None]:
    """Hide the warnings that some versions give for calls which are right on all of them."""
    hidden = ["'C' was deprecated"] * (_version("scikit-learn") >= (1, 10))
    # LightGBM makes names up for an array's columns, and then misses them.
    hidden += ["X does not have valid feature names, but LGBM"] * (_version("lightgbm") < (4, 7))
    hidden += ["scipy.optimize: The `disp`"] * (_version("scikit-learn") < (1, 8))
    with warnings.catch_warnings() if hidden else contextlib.nullcontext():
        for message in hidden:
            warnings.filterwarnings("ignore", message)
        yield


def fit_target_encoder(column: Any, y: Any, folds: Any, target_type: str) -> tuple[Any, Any]:
    """A fitted TargetEncoder, and each row as the other folds encode it."""
    from sklearn.preprocessing import TargetEncoder

    if _version("scikit-learn") >= (1, 9):
        encoder = TargetEncoder(target_type=target_type, cv=folds)
        return encoder, encoder.fit_transform(column, y)
    # Earlier versions take only a count of folds, and would draw other ones.
    encoder = TargetEncoder(target_type=target_type).fit(column, y)
    classes = encoder.classes_
    targets = y[:, None] if classes is None else y[:, None] == classes[len(classes) == 2 :]
    encoded = np.empty(targets.shape)
    for train, valid in folds.split(column):
        for position, target in enumerate(targets.T.astype(float)):
            part = TargetEncoder(target_type="continuous").fit(column[train], target[train])
            encoded[valid, position] = part.transform(column[valid])[:, 0]
    return encoder, encoded


def lightgbm_watching(matrix: Any, y: Any) -> dict[str, Any]:
    """The arguments of LightGBM's `fit` that give it rows to stop early by."""
    if _version("lightgbm") < (4, 7):
        return {"eval_set": [(matrix, y)]}
    return {"eval_X": (matrix,), "eval_y": (y,)}


def lightgbm_synonyms() -> list[list[str]]:
    """All the names of each LightGBM parameter. It has no public list of them."""
    from lightgbm.basic import _ConfigAliases

    return list(_ConfigAliases._get_all_param_aliases().values())


def passive_aggressive() -> Any:
    """From 1.8, scikit-learn offers this regressor as a setting of another."""
    name, params = local_estimator(_PASSIVE, {})
    return pkgutil.resolve_name(name)(**params)


def local_estimator(name: str, params: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The class and parameters that make a recorded estimator under this version."""
    merged, rate = _version("scikit-learn") >= (1, 8), params.get("learning_rate")
    if name == _PASSIVE and merged:
        squared = params.get("loss") == "squared_epsilon_insensitive"
        return _SGD, {k: v for k, v in params.items() if k != "C"} | {
            "loss": "epsilon_insensitive",
            "penalty": None,
            "learning_rate": "pa2" if squared else "pa1",
            "eta0": params.get("C", 1.0),
        }
    if name == _SGD and rate in ("pa1", "pa2") and not merged:
        accepted = _accepted(pkgutil.resolve_name(_PASSIVE))
        return _PASSIVE, {k: v for k, v in params.items() if k in accepted} | {
            "loss": "squared_" * (rate == "pa2") + "epsilon_insensitive",
            "C": params.get("eta0", 0.01),
        }
    return name, params
