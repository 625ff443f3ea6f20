"""An interval for each predicted number, from the model's out-of-fold errors."""

import math
from dataclasses import dataclass, replace

import numpy as np

from automl.arrays import Array, ratio
from automl.errors import InputError
from automl.wording import spelled

_ROWS_PER_BAND, _MOST_BANDS, _MOST_KEPT = 150, 8, 2_000
_LEAST_SCALE, _CHECKED = 0.2, 0.9


@dataclass(frozen=True, eq=False)
class Intervals:
    """Conformal intervals, calibrated apart in each band of the predicted range.

    An error is measured against the usual error at its prediction, which `trend` gives as a slope,
    an intercept and a floor. So intervals widen where errors grow, even past the last band.
    `errors` holds each band's sorted errors, and `lowest` is 0 for a target that is never negative.
    """

    trend: Array
    edges: Array
    errors: list[Array]
    lowest: float

    @classmethod
    def of(cls, predicted: Array, actual: Array) -> "Intervals":
        error, centred = np.abs(actual - predicted), predicted - predicted.mean()
        slope = centred @ error / (centred @ centred) if centred.any() else 0.0
        floor = _LEAST_SCALE * error.mean() or 1.0
        trend = np.array([slope, error.mean() - slope * predicted.mean(), floor])
        scaled = error / _usual_error(trend, predicted)
        edges = _edges(predicted)
        bands = np.searchsorted(edges, predicted)
        errors = [_thinned(np.sort(scaled[bands == band])) for band in range(len(edges) + 1)]
        return cls(trend, edges, errors, 0.0 if actual.min() >= 0 else -math.inf)

    def for_hardest(self, predicted: Array, actual: Array, periods: Array) -> "Intervals":
        """Widened until 90% intervals would have held in every period, chance aside.

        The next period can be as hard as any before it, so the pooled errors promise too much.
        """
        bands = np.searchsorted(self.edges, predicted)
        usual = np.array([np.quantile(band, _CHECKED) for band in self.errors])[bands]
        needed = ratio(np.abs(actual - predicted), usual * _usual_error(self.trend, predicted))
        factor = 1.0
        for period in np.unique(periods):
            own = needed[periods == period]
            luck = 1.5 * math.sqrt(_CHECKED * (1 - _CHECKED) / len(own))
            factor = max(factor, np.quantile(own, _CHECKED - luck))
        return replace(self, errors=[factor * band for band in self.errors])

    def around(self, predicted: Array, coverage: float) -> tuple[Array, Array]:
        """The lower and the upper ends."""
        errors = self.errors
        if any(_rank(band, coverage) > len(band) for band in errors):
            errors = [np.sort(np.concatenate(errors))] * len(errors)
        if _rank(errors[0], coverage) > (rows := len(errors[0])):
            raise InputError(
                f"{spelled('coverage', coverage)} is more than {rows:,} out-of-fold errors can "
                f"vouch for. Ask for {math.floor(1e4 * rows / (rows + 1)) / 1e4} at most."
            )
        widths = np.array([band[_rank(band, coverage) - 1] for band in errors])
        half = widths[np.searchsorted(self.edges, predicted)] * _usual_error(self.trend, predicted)
        return np.maximum(predicted - half, np.minimum(predicted, self.lowest)), predicted + half


def _usual_error(trend: Array, predicted: Array) -> Array:
    slope, intercept, floor = trend
    return np.asarray(np.maximum(slope * predicted + intercept, floor))


def _rank(errors: Array, coverage: float) -> int:
    """A new row's error is as likely to fall in any of the n + 1 places among these."""
    return math.ceil((len(errors) + 1) * coverage - 1e-9)


def _edges(predicted: Array) -> Array:
    """Bands of about equal size. Where many rows have one prediction, there are fewer."""
    ordered, count = np.sort(predicted), min(len(predicted) // _ROWS_PER_BAND, _MOST_BANDS)
    edges, start = [], 0
    for band in range(1, count):
        edge = ordered[band * len(ordered) // count - 1]
        end = int(np.searchsorted(ordered, edge, "right"))
        if min(end - start, len(ordered) - end) >= _ROWS_PER_BAND / 2:
            edges.append(edge)
            start = end
    return np.array(edges, dtype=float)


def _thinned(errors: Array) -> Array:
    """Evenly spaced ones stand for the rest, so that the model file stays small."""
    if len(errors) <= _MOST_KEPT:
        return errors
    return np.asarray(np.quantile(errors, np.arange(1, _MOST_KEPT + 1) / (_MOST_KEPT + 1)))
