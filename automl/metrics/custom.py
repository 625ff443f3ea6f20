"""Turn a user's function into a metric."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from automl.data.target import Target
from automl.errors import InputError
from automl.metrics.outcome import Outcome, ScoreKind
from automl.metrics.registry import UNBOUNDED, Metric
from automl.settings.options import FLAG, TEXT, one_of

_READS: dict[str, ScoreKind] = {
    "pred": "label",
    "threshold": "decision",
    "pred_proba": "probability",
}


def custom_metric(
    id: str,
    name: str,
    function: Callable[..., float],
    reads: str,
    greater_is_better: bool,
    arguments: dict[str, Any],
    target: Target,
) -> Metric:
    """The function is called as scikit-learn's `make_scorer` would, with the original labels."""
    TEXT.check("id", id)
    TEXT.check("name", name)
    one_of(*(_READS if target.classes else ["pred"])).check("target", reads)
    FLAG.check("greater_is_better", greater_is_better)
    if not callable(function):
        raise InputError(f"score_func must be a function of (y_true, y_pred); got {function!r}.")
    if isinstance(function, functools.partial) and not function.args:
        arguments = function.keywords | arguments
        function = function.func
    takes = _parameters(function)
    averaged = reads == "pred" and arguments.get("average", "binary") != "binary"
    if target.positive is not None and "pos_label" in takes and not averaged:
        arguments = {"pos_label": target.classes[target.positive]} | arguments
    column = slice(None) if reads == "pred" else _score_column(function, arguments, target)

    def compute(outcome: Outcome) -> float:
        weights = {} if outcome.weights is None else {"sample_weight": outcome.weights}
        if weights and "sample_weight" not in takes:
            raise InputError("the rows have weights, and the function takes no sample_weight")
        prediction = outcome.prediction
        said = (
            target.decode(prediction.answers) if reads == "pred" else prediction.scores[:, column]
        )
        return function(target.decode(outcome.y), np.array(said), **arguments, **weights)

    return Metric(
        id,
        name,
        _READS[reads],
        compute,
        greater_is_better,
        custom=True,
        bounds=UNBOUNDED,
        has_units=True,
    )


def _score_column(
    function: Callable[..., float], arguments: dict[str, Any], target: Target
) -> int | slice:
    """Whose scores the function gets. scikit-learn's own expect the last class's."""
    if target.positive is None:
        return slice(None)
    if arguments.get("pos_label") in target.classes:
        return target.classes.index(arguments["pos_label"])
    if target.positive == 1 or getattr(function, "__module__", "").startswith("sklearn."):
        return 1
    first, last = target.classes
    raise InputError(
        f"It is unclear whether score_func expects the scores of the positive class, {first!r}, or "
        f"of the last class, {last!r}, as scikit-learn does; the wrong ones invert the metric. "
        "Give it a pos_label parameter: it then gets that label, and that class's scores."
    )


def _parameters(function: Callable[..., float]) -> set[str]:
    try:
        return set(inspect.signature(function).parameters)
    except ValueError:  # Some compiled functions have no signature.
        return set()
