"""Estimators and splitters as plain data: for cache keys, run records and reruns."""

import hashlib
import importlib
import inspect
import json
import sys
import uuid
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np

from automl import compat
from automl.errors import Failure, InputError, guarded
from automl.modeling.plain_values import from_plain, to_plain

_LIBRARIES = ("sklearn", "sklearnex", "lightgbm", "xgboost", "catboost", "imblearn")
_SCORE_FUNCTIONS = "sklearn.feature_selection"
# We cannot see everything that a user's code depends on, so its results stay in this process.
_THIS_PROCESS = uuid.uuid4().hex


def public_name(thing: Any) -> str:
    """A class's or function's import path, without the library's private modules."""
    parts = str(getattr(thing, "__module__", "")).split(".")
    public = [parts[0], *takewhile(lambda part: not part.startswith("_"), parts[1:])]
    if parts[0] not in _LIBRARIES:
        public = parts
    return ".".join([*public, getattr(thing, "__qualname__", type(thing).__name__)])


def describe(value: Any, own: list[Any] | None = None) -> Any:
    """`value` as JSON data. The user's own objects are named, and collected in `own`."""
    return to_plain(value, partial(_described, [] if own is None else own))


def _described(own: list[Any], value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return describe(list(value), own)
    if isinstance(value, type) and issubclass(value, np.number):
        return {"dtype": value.__name__}
    if inspect.isfunction(value) and public_name(value).startswith(_SCORE_FUNCTIONS):
        return {"function": public_name(value)}
    name = public_name(value if inspect.isroutine(value) else type(value))
    if name.partition(".")[0] in _LIBRARIES and (params := _parameters(value)) is not None:
        return {"class": name, "params": {key: describe(v, own) for key, v in params.items()}}
    own.append(value)
    return {"own_code": name}


def _parameters(value: Any) -> dict[str, Any] | None:
    if type(value).__name__ == "FrozenEstimator":
        return None
    if hasattr(value, "get_params"):
        # A pipeline's `memory` is a folder on one machine, and changes no result.
        return {k: v for k, v in sorted(value.get_params(deep=False).items()) if k != "memory"}
    if hasattr(value, "split"):
        held = vars(value) | getattr(value, "cvargs", {})
        names = inspect.signature(type(value)).parameters
        return {name: held[name] for name in names} if set(names) <= set(held) else None
    return None


def rebuild(data: Any) -> Any:
    """The inverse of `describe`. It makes only the libraries' estimators and splitters."""
    return from_plain(data, _rebuilt)


def _rebuilt(data: dict[str, Any]) -> Any:
    match data:
        case {"dtype": name}:
            return np.dtype(name).type
        case {"function": name} if name.startswith(_SCORE_FUNCTIONS):
            return _imported(name)
        case {"class": name}:
            name, described = compat.local_estimator(name, data.get("params", {}))
            kind = _imported(name)
            if isinstance(kind, type) and (hasattr(kind, "get_params") or hasattr(kind, "split")):
                params = {k: rebuild(v) for k, v in described.items() if k != "memory"}
                return kind(**compat.recorded_params(kind, params))
        case {"own_code": name}:
            raise InputError(
                f"{name} is your own code, which a file cannot hold; pass it in Python."
            )
    raise InputError(f"{data!r} does not describe an estimator or a splitter.")


def _imported(name: str) -> Any:
    module, _, attribute = name.rpartition(".")
    if module.partition(".")[0] not in _LIBRARIES or "._" in name or ".externals" in name:
        raise InputError(f"{name} is not a public part of {', '.join(_LIBRARIES)}.")
    try:
        return getattr(importlib.import_module(module), attribute)
    except (ImportError, AttributeError) as error:
        raise InputError(f"{name} cannot be imported: {error}. Install its library.") from error


@dataclass(frozen=True)
class Identity:
    """`key` is equal for equal settings. `edited` is when any own code last changed on disk."""

    key: str
    own_code: bool
    edited: float


def identify(value: Any) -> Identity:
    own: list[Any] = []
    running = hashlib.sha256(json.dumps(describe(value, own)).encode())
    edited = max(map(_edited, own), default=0.0)
    if own:
        for thing in own:
            _send_whole_if_unfindable(_module_of(thing))
        pickled = guarded(lambda: cloudpickle.dumps(own))
        running.update(uuid.uuid4().bytes if isinstance(pickled, Failure) else pickled)
        running.update(f"{_THIS_PROCESS}{edited}".encode())
    return Identity(running.hexdigest()[:32], bool(own), edited)


def _module_of(thing: Any) -> ModuleType | None:
    return sys.modules.get(getattr(thing, "__module__", None) or type(thing).__module__)


def _send_whole_if_unfindable(module: ModuleType | None) -> None:
    """A worker cannot import a module that was loaded straight from a file."""
    if module is None or module.__name__ == "__main__":
        return
    top = module.__name__.partition(".")[0]
    finders = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))
    if not any(finder.find_spec(top, None) for finder in finders):
        cloudpickle.register_pickle_by_value(module)


def _edited(thing: Any) -> float:
    source = Path(getattr(_module_of(thing), "__file__", None) or "")
    return source.stat().st_mtime if source.is_file() else 0.0
