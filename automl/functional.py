"""The functional style: each function is a method of the current experiment."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

from automl.experiment import ClassificationExperiment as _Experiment

_P = ParamSpec("_P")
_Result = TypeVar("_Result")

_current = _Experiment()


def get_current_experiment() -> _Experiment:
    """The experiment that the functions act on."""
    return _current


def set_current_experiment(experiment: _Experiment) -> None:
    """Make the functions act on this experiment."""
    global _current
    _current = experiment


def _on_current(
    method: Callable[Concatenate[_Experiment, _P], _Result], *, fresh: bool = False
) -> Callable[_P, _Result]:
    """With `fresh`, the call starts a new experiment, and earlier ones stay as they are."""

    @functools.wraps(method)
    def function(*args: _P.args, **kwargs: _P.kwargs) -> _Result:
        experiment = _current._successor() if fresh else _current
        result = method(experiment, *args, **kwargs)
        if fresh:
            set_current_experiment(experiment)
        return result

    signature = inspect.signature(method)
    described: Any = function
    described.__signature__ = signature.replace(parameters=list(signature.parameters.values())[1:])
    described.__module__, described.__qualname__ = __name__, method.__name__
    return function


setup = _on_current(_Experiment.setup, fresh=True)
check_data = _on_current(_Experiment.check_data)
get_config = _on_current(_Experiment.get_config)
pull = _on_current(_Experiment.pull)

models = _on_current(_Experiment.models)
register_model = _on_current(_Experiment.register_model)
get_metrics = _on_current(_Experiment.get_metrics)
add_metric = _on_current(_Experiment.add_metric)
remove_metric = _on_current(_Experiment.remove_metric)

compare_models = _on_current(_Experiment.compare_models)
create_model = _on_current(_Experiment.create_model)
get_leaderboard = _on_current(_Experiment.get_leaderboard)
format_leaderboard = _on_current(_Experiment.format_leaderboard)
best_model = _on_current(_Experiment.best_model)
get_predictions = _on_current(_Experiment.get_predictions)
verdict = _on_current(_Experiment.verdict)

tune_model = _on_current(_Experiment.tune_model)
ensemble_model = _on_current(_Experiment.ensemble_model)
blend_models = _on_current(_Experiment.blend_models)
stack_models = _on_current(_Experiment.stack_models)
calibrate_model = _on_current(_Experiment.calibrate_model)
auto_model = _on_current(_Experiment.auto_model)

optimize_threshold = _on_current(_Experiment.optimize_threshold)
predict_model = _on_current(_Experiment.predict_model)
finalize_model = _on_current(_Experiment.finalize_model)

plot_model = _on_current(_Experiment.plot_model)
evaluate_model = _on_current(_Experiment.evaluate_model)
interpret_model = _on_current(_Experiment.interpret_model)

save_model = _on_current(_Experiment.save_model)
load_model = _on_current(_Experiment.load_model)
read_manifest = _on_current(_Experiment.read_manifest)
save_report = _on_current(_Experiment.save_report)

score_counts = _on_current(_Experiment.score_counts)
explain_metrics = _on_current(_Experiment.explain_metrics)
