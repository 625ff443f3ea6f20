"""The built-in metrics for numbers. Like all metrics, they take many bootstrap draws at once."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from automl.arrays import Array, ratio
from automl.metrics.outcome import Outcome
from automl.metrics.registry import Metric


def _mean(values: Array, outcome: Outcome) -> Array:
    return ratio(values @ outcome.mass, outcome.mass.sum(0, dtype=float), np.nan)


def _errors(outcome: Outcome) -> Array:
    return np.asarray(outcome.y - outcome.prediction.answers)


def _mae(outcome: Outcome) -> Array:
    return _mean(np.abs(_errors(outcome)), outcome)


def _mse(outcome: Outcome) -> Array:
    return _mean(_errors(outcome) ** 2, outcome)


def _r2(outcome: Outcome) -> Array:
    """For draws it is taken to first order, as a few drawn rows may have next to no variance."""
    mass = outcome.mass if outcome.mass.ndim == 1 else outcome.mass.mean(1, dtype=float)
    if not mass.any() or np.ptp(outcome.y[mass > 0]) == 0:
        return np.full(outcome.mass.shape[1:], np.nan)
    squared, spread = _errors(outcome) ** 2, (outcome.y - np.average(outcome.y, weights=mass)) ** 2
    variance = np.average(spread, weights=mass)
    unexplained = np.average(squared, weights=mass) / variance
    return np.asarray(1 - unexplained - _mean(squared - unexplained * spread, outcome) / variance)


def _rmsle(outcome: Outcome) -> Array:
    both = np.array([outcome.y, outcome.prediction.answers])
    logs = np.log1p(np.where(both < 0, np.nan, both))
    return np.asarray(np.sqrt(_mean((logs[0] - logs[1]) ** 2, outcome)))


def _mape(outcome: Outcome) -> Array:
    return _mean(np.abs(ratio(_errors(outcome), outcome.y, np.nan)), outcome)


def _error(name: str, compute: Callable[[Outcome], Any], **rest: Any) -> Metric:
    rest = {"undefined_when": "the rows scored have no weight"} | rest
    return Metric(
        name.lower(), name, "value", compute, False, bounds=(0, math.inf), has_units=True, **rest
    )


METRICS: tuple[Metric, ...] = (
    _error("MAE", _mae, aliases=("mean_absolute_error",)),
    _error("MSE", _mse, aliases=("mean_squared_error",)),
    _error("RMSE", lambda outcome: np.sqrt(_mse(outcome)), aliases=("root_mean_squared_error",)),
    Metric(
        "r2",
        "R2",
        "value",
        _r2,
        aliases=("r2_score", "R²"),
        bounds=(-math.inf, 1),
        needs_large_folds=True,
        undefined_when="the target is the same in all the rows scored",
    ),
    _error("RMSLE", _rmsle, undefined_when="a target or a prediction is negative"),
    _error("MAPE", _mape, undefined_when="a target is zero"),
)
