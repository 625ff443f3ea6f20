"""The functional style: each function is a method of the current experiment."""

import functools
import importlib
import inspect
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn

from automl.experiment import KINDS, Experiment
from automl.settings.options import having
from automl.settings.pycaret import CALLS_INSTEAD, NotOffered, missing_attribute

# The public names that are not methods, each with the module to load it from on first use.
_ELSEWHERE = {
    **dict.fromkeys(["AutoMLError", "InputError", "MissingExtraError", "RunError"], "errors"),
    **dict.fromkeys([kind.__name__ for kind in KINDS.values()], "experiment"),
    **dict.fromkeys(["get_current_experiment", "set_current_experiment"], "functional"),
    "Model": "modeling.model",
    "get_data": "reading.datasets",
}

# The latest experiment of each task, and under None the latest of all.
_latest = {task: kind() for task, kind in KINDS.items()}


def get_current_experiment() -> Experiment:
    """The experiment that the functions act on.

    Returns
    -------
    Experiment
        The one from the last `setup` or `set_current_experiment`.

    Examples
    --------
    >>> first = get_current_experiment()
    """
    return _latest[None]


def set_current_experiment(experiment: Experiment) -> None:
    """Make the functions act on this experiment.

    Parameters
    ----------
    experiment : Experiment
        What `setup` returned, or an experiment that you made.

    Examples
    --------
    >>> first = get_current_experiment()
    >>> second = setup("iris", target="species")
    >>> set_current_experiment(first)
    """
    having("setup", "an experiment, as setup returns").check("experiment", experiment)
    _latest[None] = _latest[experiment._task] = experiment


def _as_function(method: Callable[..., Any], task: str | None) -> Any:
    def call(*args: Any, **kwargs: Any) -> Any:
        return method(_latest[task], *args, **kwargs)

    def start(*args: Any, **kwargs: Any) -> Experiment:
        """Set up a new experiment, so that earlier ones stay as they are."""
        experiment: Experiment = method(_latest[task]._successor(KINDS[task]), *args, **kwargs)
        experiment.__class__ = KINDS[experiment._task]
        set_current_experiment(experiment)
        return experiment

    function: Any = functools.wraps(method)(start if method.__name__ == "setup" else call)
    signature = inspect.signature(method)
    function.__signature__ = signature.replace(parameters=list(signature.parameters.values())[1:])
    return function


class _Package(ModuleType):
    """PyCaret's `automl()` has the package's name. A star import must not hide the package."""

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        NotOffered("automl")()

    def __reduce__(self) -> tuple[Any, ...]:
        return importlib.import_module, (self.__name__,)


def fill_module(name: str, kind: type[Experiment]) -> None:
    """Give a module every public name. Its functions act on the latest experiment of this kind."""
    module, package = sys.modules[name], sys.modules["automl"]
    package.__class__ = _Package
    methods = {n: m for n, m in inspect.getmembers(kind, inspect.isfunction) if n[0] != "_"}
    functions = {n: _as_function(method, kind._TASK) for n, method in methods.items()}
    functions["get_current_experiment"] = functools.wraps(get_current_experiment)(
        lambda: _latest[kind._TASK]
    )
    for each, function in functions.items():
        function.__module__, function.__qualname__ = name, each

    def load(attribute: str) -> Any:
        if attribute in _ELSEWHERE:
            return getattr(importlib.import_module(f"automl.{_ELSEWHERE[attribute]}"), attribute)
        if attribute in KINDS and module is package:
            return importlib.import_module(f"automl.{attribute}")
        if attribute in CALLS_INSTEAD:
            return package if attribute == "automl" else NotOffered(attribute)
        raise missing_attribute(f"module {name!r}", attribute)

    public = sorted({*functions, *_ELSEWHERE})
    # Model would import scikit-learn here before `setup` can start the workers.
    starred = sorted({*public, *CALLS_INSTEAD} - {"Model"})
    vars(module).update(functions, __all__=starred, __getattr__=load, __dir__=lambda: public)
