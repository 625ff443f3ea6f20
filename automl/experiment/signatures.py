"""Check the arguments of each public call, and make its errors point at the user's own line."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from automl.errors import AutoMLError, InputError
from automl.settings.options import refuse_unknown
from automl.settings.pycaret import NEVER_PARAMETERS, without_redundant


def checked_calls[Class: type](cls: Class) -> Class:
    """Wrap the public methods from outside, so that editors see them bare."""
    for name, method in list(vars(cls).items()):
        if inspect.isfunction(method) and not name.startswith("_"):
            setattr(cls, name, _checked(method))
    return cls


def _checked(method: Callable[..., Any]) -> Any:
    name, parameters = method.__name__, list(inspect.signature(method).parameters.values())[1:]
    known = [each.name for each in parameters if each.kind != each.VAR_KEYWORD]
    positional = [each.name for each in parameters if each.kind == each.POSITIONAL_OR_KEYWORD]

    @functools.wraps(method)
    def call(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        try:
            if len(args) > len(positional):
                raise InputError(
                    f"Too many values for {name}({', '.join(positional)}). Put those that belong "
                    "together in a list, and give any other option by its name."
                )
            kwargs = without_redundant(name, kwargs, self._TASK)
            passes_on = len(known) < len(parameters)
            refuse_unknown([k for k in kwargs if k in NEVER_PARAMETERS or not passes_on], known)
            return method(self, *args, **kwargs)
        except (AutoMLError, KeyboardInterrupt) as error:
            # Our own frames would make a slip look like a crash, and bury what was printed above.
            error.__suppress_context__ = True
            error.__traceback__ = None
            raise

    return call
