"""Give each public call a real signature, and errors that point at the user's own line."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import fields
from typing import Any, Concatenate, ParamSpec, TypeVar

from automl.errors import AutoMLError, InputError
from automl.settings.options import refuse_unknown
from automl.settings.pycaret import CALL_INSTEAD

_P = ParamSpec("_P")
_Self = TypeVar("_Self")
_Options = TypeVar("_Options")
_Result = TypeVar("_Result")


def _brief(function: Callable[_P, _Result]) -> Callable[_P, _Result]:
    """Our own frames would make a slip look like a crash, and bury what was printed above."""

    @functools.wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _Result:
        try:
            return function(*args, **kwargs)
        except (AutoMLError, KeyboardInterrupt) as error:
            error.__suppress_context__ = True
            error.__traceback__ = None
            raise

    return call


def checked(function: Callable[_P, _Result]) -> Callable[_P, _Result]:
    """Refuse an unknown keyword with the nearest one, or with what replaces it."""
    parameters = inspect.signature(function).parameters
    known = [name for name, p in parameters.items() if name != "self" and p.kind != p.VAR_KEYWORD]
    open_ended = any(p.kind == p.VAR_KEYWORD for p in parameters.values())
    positional = [name for name, p in parameters.items() if p.kind == p.POSITIONAL_OR_KEYWORD]

    @functools.wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _Result:
        if len(args) > len(positional):
            taken = ", ".join(name for name in positional if name != "self")
            raise InputError(
                f"Too many values for {function.__name__}({taken}). Put those that belong "
                "together in a list, and give any other option by its name."
            )
        doubtful = [name for name in kwargs if name in CALL_INSTEAD or not open_ended]
        refuse_unknown(doubtful, known, CALL_INSTEAD)
        return function(*args, **kwargs)

    return _brief(call)


def takes(
    options: Callable[_P, _Options],
) -> Callable[[Callable[[_Self, _Options], _Result]], Callable[Concatenate[_Self, _P], _Result]]:
    """Turn a method of one options object into a method of that object's fields."""
    declared: Any = options

    def decorate(method: Callable[[_Self, _Options], _Result]) -> Any:
        @functools.wraps(method)
        def call(self: _Self, /, *args: Any, **kwargs: Any) -> _Result:
            return method(self, declared.of(*args, **kwargs))

        own = inspect.signature(method)
        parameters = [own.parameters["self"], *inspect.signature(options).parameters.values()]
        call.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
        helps = {field.name: field.metadata["help"] for field in fields(declared)}
        lines = (f"{each.name}: {helps[each.name]}" for each in parameters[1:])
        call.__doc__ = "\n".join([inspect.cleandoc(method.__doc__ or ""), "", *lines])
        return _brief(call)

    return decorate
