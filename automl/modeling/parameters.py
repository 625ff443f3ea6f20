"""Check and set an estimator's parameters, in any spelling that its library has for them."""

from collections.abc import Mapping, Sequence
from typing import Any

from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from automl import compat
from automl.arrays import Array
from automl.errors import InputError, unknown
from automl.modeling import boosters

POSITIVE_WEIGHT = "scale_pos_weight"


def _parts(estimator: Any) -> dict[str, Any]:
    """The estimator and those inside it, each by the prefix of its parameters' names."""
    inner = estimator.get_params().items()
    parts = {f"{k}__": v for k, v in inner if hasattr(v, "get_params") and not isinstance(v, type)}
    return {"": estimator} | parts


def _changed(estimator: Any, changes: Mapping[str, Any]) -> Any:
    """An unfitted copy with the changes, which go by their full names."""
    estimator = clone(estimator)
    # Outer parts first: a change may replace the part that another one is for.
    for prefix in _parts(estimator):
        if (part := _parts(estimator).get(prefix)) is None:
            continue
        own = {
            name.removeprefix(prefix): v for name, v in changes.items() if name.startswith(prefix)
        }
        own = {name: value for name, value in own.items() if "__" not in name}
        if boosters.library_of(part):
            part = boosters.respelled(part, own)
            estimator = estimator.set_params(**{prefix[:-2]: part}) if prefix else part
        elif own:
            if isinstance(part, LogisticRegression) and own.get("l1_ratio"):
                own = {"solver": "saga", **own}  # The one solver that takes any ratio.
            part.set_params(**compat.local_params(type(part), own))
    return estimator


def reproducible(estimator: Any, seed: int) -> Any:
    """An unfitted copy that gives the same result every time, on one thread."""
    try:
        estimator = _changed(estimator, {})
    except (TypeError, RuntimeError, AttributeError) as error:
        raise InputError(f"{estimator!r} is not a scikit-learn estimator: {error}") from error
    changes: dict[str, Any] = {}
    for prefix, part in _parts(estimator).items():
        values, synonyms = part.get_params(deep=False), boosters.synonyms(part)
        seeds = synonyms.get("random_state", values.keys() & {"random_state"})
        if seeds and all(values.get(name) is None for name in seeds):
            changes[f"{prefix}random_state"] = seed
        for name in ("n_jobs", "thread_count"):
            if values.get(name) is not None or name in synonyms:
                changes[prefix + name] = 1
        if type(part).__name__ == "StackingClassifier" and part.final_estimator is None:
            # Its default, spelled out: without it an unfitted stack hides its probabilities.
            changes[f"{prefix}final_estimator"] = LogisticRegression()
    return estimator.set_params(**changes) if changes else estimator


def full_names(estimator: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    """Check the parameters' names. One of a wrapped estimator needs no prefix."""
    # Each full name, with one name that all its synonyms share.
    meanings = {name: name for name in estimator.get_params()}
    for prefix, part in _parts(estimator).items():
        groups = {**boosters.synonyms(part), **compat.synonyms(type(part))}
        meanings |= {prefix + name: prefix + group[0] for name, group in groups.items()}
    short = {name.rpartition("__")[2]: name for name in meanings} | {n: n for n in meanings}
    given: dict[str, str] = {}
    for name in params:
        if name not in short:
            raise unknown(f"{type(estimator).__name__} parameter", name, sorted(meanings))
        if (other := given.setdefault(meanings[short[name]], name)) != name:
            raise InputError(f"{other!r} and {name!r} set the same parameter. Give one of them.")
    return {short[name]: value for name, value in params.items()}


def with_params(estimator: Any, params: Mapping[str, Any]) -> Any:
    return _changed(estimator, full_names(estimator, params)) if params else estimator


def with_class_numbers(estimator: Any, classes: Sequence[Any], present: Array) -> Any:
    """Parameters that name classes, in the numbers that the estimator will see.

    They may name the user's labels or, as in PyCaret, the labels' sorted positions.
    """
    changes = {}
    for name, value in estimator.get_params().items():
        leaf = name.rpartition("__")[2]
        weighs = leaf in ("class_weight", "class_weights") and isinstance(value, Mapping)
        if not (weighs or (leaf in ("constant", "pos_label") and value is not None)):
            continue
        named = list(value) if weighs else [value]
        spelled = classes if all(each in classes for each in named) else range(len(classes))
        if strangers := [each for each in named if each not in spelled]:
            raise unknown(f"class in {leaf}", strangers[0], classes)
        numbers = {spelled[k]: number for number, k in enumerate(present)}
        weights = {numbers[k]: value[k] for k in named if weighs and k in numbers}
        changes[name] = weights if weighs else numbers[value]
    return clone(estimator).set_params(**changes) if changes else estimator


def weighing_first_class(estimator: Any) -> Any:
    """A copy whose `scale_pos_weight` favours class 0, where the libraries favour class 1."""
    weights = {k: v for k, v in estimator.get_params().items() if k.endswith(POSITIVE_WEIGHT) and v}
    return with_params(estimator, {name: 1 / weight for name, weight in weights.items()})
