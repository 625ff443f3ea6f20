"""Load a file's objects one by one, under libraries other than those that saved them."""

from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import takewhile
from typing import Any

from sklearn.base import BaseEstimator, clone

from automl.errors import Failure, InputError, guarded, listed
from automl.modeling.description import describe, rebuild
from automl.modeling.file import objects, skops_data, trust
from automl.modeling.file.substitutes import Converted, Unfittable
from automl.modeling.onnx.kernels import stored_rows
from automl.modeling.onnx.learned import LIBRARIES, Learned

_METHODS = ("predict", "predict_proba", "decision_function", "fit_transform", "fit_resample")


class Salvage:
    """The objects of one file, by their positions. `allowed` is the code that the user trusts."""

    def __init__(self, content: bytes, allowed: Collection[str]) -> None:
        self._archives, self._allowed = objects.separated(content), allowed

    def unfitted(self, position: int) -> Any:
        """Made anew from its parameters if it can be, since versions spell those differently."""
        archive = self._archives[position]
        learned = skops_data.read(archive)
        made = _first(
            lambda: _validated(rebuild(_described(learned))),
            lambda: _validated(_whole_clone(self._loaded(archive))),
        )
        if not isinstance(made, Failure):
            return made
        like = _first(lambda: self._loaded(archive), lambda: _with_defaults(learned))
        methods = tuple(
            name for name in _METHODS if isinstance(like, Failure) or hasattr(like, name)
        )
        return Unfittable(archive, getattr(learned, "name", "pipeline"), methods, made.reason)

    def fitted(self, position: int, *, prefer_graph: bool) -> Any:
        """The library's own object, or a graph of what it learned: whichever can be had."""
        archive = self._archives[position]
        ways = [lambda: self._loaded(archive), lambda: _converted(archive)]
        made = _first(*(ways[::-1] if prefer_graph else ways))
        if isinstance(made, Failure):
            raise InputError(made.reason)
        return made

    def _loaded(self, archive: bytes) -> Any:
        used = objects.names_in(archive)
        if unknown := [name for name in trust.own_code(used) if name not in self._allowed]:
            raise InputError(f"{listed(unknown)} is not known here")
        return objects.load(archive, used)[0]


def _first(*ways: Callable[[], Any]) -> Any:
    """The first result that any of these gives, or a failure with all of their reasons."""
    reasons = []
    for way in ways:
        if not isinstance(made := guarded(way), Failure):
            return made
        reasons.append(made.reason.removesuffix("."))
    return Failure("; ".join(dict.fromkeys(reasons)))


def _converted(archive: bytes) -> Any:
    learned = skops_data.read(archive)
    if learned.library in LIBRARIES and learned.name.startswith("KNeighbors"):
        # Its fit only stores the rows. Repeating that keeps the choice among equally near ones.
        plain = replace(learned, module="sklearn.neighbors")
        made = guarded(lambda: rebuild(_described(plain)).fit(stored_rows(plain), plain._y.ravel()))
        if not isinstance(made, Failure):
            return made
    return Converted.of(archive)


def _with_inner(estimator: Any) -> list[BaseEstimator]:
    inner = estimator.get_params().values() if isinstance(estimator, BaseEstimator) else ()
    return [each for each in (estimator, *inner) if isinstance(each, BaseEstimator)]


def _validated(estimator: Any) -> Any:
    for each in _with_inner(estimator):
        if hasattr(each, "_parameter_constraints"):
            each._validate_params()
    return estimator


def _whole_clone(estimator: Any) -> Any:
    """`clone` leaves out, with no word, a parameter that the class no longer takes."""
    made = clone(estimator, safe=False)
    for old, new in zip(_with_inner(estimator), _with_inner(made), strict=True):
        if lost := [name for name in vars(old) if _is_parameter(name) and name not in vars(new)]:
            raise InputError(f"{type(old).__name__} no longer takes {listed(lost)}")
    return made


def _is_parameter(attribute: str) -> bool:
    return not (attribute.startswith("_") or attribute.endswith("_"))


def _public_name(learned: Learned) -> str:
    public = takewhile(lambda part: not part.startswith("_"), learned.module.split("."))
    return ".".join([*public, learned.name])


def _with_defaults(learned: Learned) -> Any:
    return rebuild({"class": _public_name(learned)})


def _described(value: Any) -> Any:
    """As `describe` gives it for the live object."""
    if isinstance(value, list):
        return [_described(item) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _described(list(value))}
    if isinstance(value, dict):
        return {"dict": [_described(list(pair)) for pair in value.items()]}
    if not isinstance(value, Learned):
        return describe(value)
    if value.library not in LIBRARIES or not value.state or value.name == "FrozenEstimator":
        raise InputError(f"{value.name} cannot be made from parameters")
    held = {**value.state, **(value.state.get("kwargs") or {})}
    # A constructor may also set attributes that only its base class takes.
    usual, fixed = guarded(lambda: _with_defaults(value)), {"kwargs"}
    if isinstance(usual, BaseEstimator):
        fixed |= vars(usual).keys() - usual.get_params().keys()
    params = {k: _described(v) for k, v in held.items() if _is_parameter(k) and k not in fixed}
    return {"class": _public_name(value), "params": params}
