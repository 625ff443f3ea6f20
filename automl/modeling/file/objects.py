"""Library objects and the user's own through skops, with stand-ins for what it cannot hold."""

import copy
import inspect
import pkgutil
import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
import skops.io
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from automl.errors import Failure, InputError, attempt, listed
from automl.modeling.description import public_name
from automl.modeling.file import skops_data
from automl.modeling.file.substitutes import Substitute
from automl.modeling.file.trust import name_of, own_code
from automl.modeling.onnx.learned import LIBRARIES, Learned

_STAND_IN = "automl stand-in"
_ONEDAL_MODEL = re.compile(r"onedal\._onedal_py_(host|dpc)(\.[a-z_]+)+\.model")
_LEAVES = (str, bytes, int, float, type(None), np.generic, type)


def dump(objects: list[Any]) -> tuple[bytes, list[str], list[str]]:
    """The objects as a skops file, the user's own names in it, and all that need trust."""
    content, _ = attempt(lambda: _dumps(objects))
    if isinstance(content, Failure):
        raise InputError(_blame(objects, content))
    used = names_in(content)
    own = own_code(used)
    if any(name.startswith("automl.") for name in own):
        raise InputError(
            "it holds one of our models inside another estimator. Combine models with "
            "blend_models or stack_models instead."
        )
    if lost := [name for name in own if not _importable(name)]:
        raise InputError(
            f"a file holds no code, and {listed(lost)} cannot be imported by name. Replace a "
            "lambda or a nested definition by a def or class at the top level of a module."
        )
    return content, own, used


def names_in(content: bytes) -> list[str]:
    """The classes and functions in a skops file that skops does not trust. Nothing is built."""
    return list(skops.io.get_untrusted_types(data=content))


def load(content: bytes, trusted: list[str]) -> list[Any]:
    return list(_mapped(skops.io.loads(content, trusted=trusted), _restored, {}))


def separated(content: bytes) -> list[bytes]:
    """An archive for each object. A substitute's is the one that its object first came in."""
    parts = []
    for part in skops_data.split(content):
        held = skops_data.read(part)
        kept = isinstance(held, dict) and held.get(_STAND_IN) == "kept"
        parts.append(held["data"] if kept else part)
    return parts


def archived(value: Any) -> bytes:
    return value.archive if isinstance(value, Substitute) else _dumps([value])


def learned(value: Any) -> Any:
    """An object as a file would hold it, so that one converter serves live and stored ones."""
    if not (isinstance(value, Substitute) or type(value).__module__.startswith(LIBRARIES)):
        return Learned(type(value).__module__, type(value).__name__, {})
    return skops_data.read(archived(value))


def _dumps(value: Any) -> bytes:
    return bytes(skops.io.dumps(_mapped(value, _stand_in, {})))


def _importable(name: str) -> bool:
    return not isinstance(attempt(lambda: pkgutil.resolve_name(name))[0], Failure)


def _blame(objects: list[Any], failure: Failure) -> str:
    """Name the part that skops refuses."""
    failing = (o for o in objects if isinstance(attempt(partial(_dumps, o))[0], Failure))
    culprit = next(failing, objects)
    steps = [step for _, step in getattr(culprit, "steps", ())]
    if steps:
        return _blame(steps, failure)
    return (
        f"{type(culprit).__name__} holds something that cannot be stored without pickle "
        f"({failure.reason}). Keep its state in numbers, text, lists, dicts and NumPy arrays."
    )


def _stand_in(value: Any) -> Any:
    kind = type(value)
    if isinstance(value, Substitute):
        return {_STAND_IN: "kept", "data": value.archive}
    if name_of(kind) == "xgboost.core.Booster":
        # What skops would store is a memory snapshot, which later XGBoost releases may refuse.
        return {_STAND_IN: "xgboost", "data": bytes(value.save_raw("ubj"))}
    if _ONEDAL_MODEL.fullmatch(name_of(kind)):
        return {_STAND_IN: "onedal", "class": name_of(kind), "data": value.__getstate__()}
    if isinstance(value, pd.Index | pd.Series) and _is_simple(value):
        held = {"values": value.to_numpy(), "dtype": str(value.dtype), "name": value.name}
        if isinstance(value, pd.Index):
            return {_STAND_IN: "index", **held}
        return {_STAND_IN: "series", "index": _stand_in(value.index), **held}
    # Asking a pybind11 object for its state in the way that skops does ends the process.
    if type(kind).__name__ == "pybind11_type" or kind.__module__.startswith("pandas"):
        raise InputError(f"a {public_name(kind)}")
    if isinstance(value, Pipeline) and value.memory is not None:  # A folder on this machine.
        return _mapped(copy.copy(value).set_params(memory=None), _stand_in, {})
    return value


def _is_simple(value: Any) -> bool:
    plain_type = isinstance(value.dtype, np.dtype | pd.StringDtype)
    return plain_type and not isinstance(value, pd.MultiIndex)


def _restored(value: Any) -> Any:
    match value.get(_STAND_IN) if type(value) is dict else None:
        case "kept":
            raise InputError("it holds objects of other library versions")
        case "xgboost":
            from xgboost import Booster

            return Booster({"nthread": 1}, model_file=bytearray(value["data"]))
        case "onedal" if _ONEDAL_MODEL.fullmatch(value["class"]):
            kind = pkgutil.resolve_name(value["class"])
            model = kind.__new__(kind)
            model.__setstate__(value["data"])
            return model
        case "index":
            return pd.Index(value["values"], dtype=value["dtype"], name=value["name"])
        case "series":
            index = _restored(value["index"])
            return pd.Series(value["values"], index, value["dtype"], value["name"])
    # Without the parameters that are newer than it, an estimator cannot even be printed.
    if isinstance(value, BaseEstimator) and type(value).__module__.startswith(LIBRARIES):
        for name, default in _defaults(value.__class__).items():
            vars(value).setdefault(name, default)
    return value


@cache
def _defaults(kind: Any) -> dict[str, Any]:
    parameters = inspect.signature(kind).parameters.values()
    return {each.name: each.default for each in parameters if each.default is not each.empty}


def _mapped(value: Any, change: Callable[[Any], Any], done: dict[int, tuple[Any, Any]]) -> Any:
    """`value` with `change` applied throughout. Only what holds a changed part is copied."""
    if isinstance(value, _LEAVES) or inspect.isroutine(value) or inspect.ismodule(value):
        return value
    if id(value) not in done:
        result = change(value)
        if result is value:
            result = _with_parts(value, lambda part: _mapped(part, change, done))
        done[id(value)] = value, result  # Holding the original keeps its id from being reused.
    return done[id(value)][1]


def _with_parts(value: Any, mapped: Callable[[Any], Any]) -> Any:
    if type(value) in (list, tuple):
        items = [mapped(item) for item in value]
        same = all(new is old for new, old in zip(items, value, strict=True))
        return value if same else type(value)(items)
    held = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    changed = {key: new for key, old in held.items() if (new := mapped(old)) is not old}
    if not changed:
        return value
    result = copy.copy(value)
    (result if isinstance(result, dict) else vars(result)).update(changed)
    return result
