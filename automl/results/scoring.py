"""Score evaluations fold by fold, as they are and under resampling. Nothing is scored twice."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from scipy import special

from automl.arrays import Array, ratio
from automl.data.split import Fold
from automl.data.task import Task
from automl.metrics.outcome import Outcome, Prediction
from automl.metrics.registry import Metric
from automl.results.evaluation import Evaluation, outcome_of, scored_rows

_DRAWS, _FEWER_DRAWS, _MANY_ROWS = 400, 200, 20_000
# More units than this are drawn together in sets, which leaves the variance as it is.
_MOST_UNITS = 16_381
_BATCH_CELLS, _MOST_BATCHES = 20_000_000, 10


@dataclass
class _Known:
    scores: dict[Metric, tuple[float, str | None]] = field(default_factory=dict)
    draws: dict[tuple[Metric, bool], Array] = field(default_factory=dict)


class Scorer:
    def __init__(self, task: Task) -> None:
        self.task = task
        self._known: WeakKeyDictionary[Prediction, _Known] = WeakKeyDictionary()
        self._shares: dict[tuple[str, bool], Array] = {}

    def fold_scores(self, evaluation: Evaluation, *metrics: Metric) -> Array:
        """One row per fold and one column per metric; NaN where a score is undefined."""
        rows = []
        for fold, prediction in zip(evaluation.folds, evaluation.predictions, strict=False):
            known = self._known.setdefault(prediction, _Known()).scores
            if missing := [metric for metric in metrics if metric not in known]:
                outcome = outcome_of(self.task, fold.valid, prediction)
                known.update({metric: metric.score(outcome) for metric in missing})
            rows.append([known[metric][0] for metric in metrics])
        return np.array(rows, dtype=float).reshape(len(rows), len(metrics))

    def means(self, evaluation: Evaluation, *metrics: Metric) -> Array:
        """A mean is NaN unless every fold has a score."""
        scores = self.fold_scores(evaluation, *metrics)
        return np.asarray(scores.mean(0)) if len(scores) else np.full(len(metrics), math.nan)

    def mean(self, evaluation: Evaluation, metric: Metric) -> float:
        return float(self.means(evaluation, metric)[0])

    def merit(self, evaluation: Evaluation, metric: Metric) -> float:
        """The mean, signed so that more is better, and rounded so that equal scores tie."""
        mean = self.mean(evaluation, metric)
        return -math.inf if math.isnan(mean) else float(f"{metric.sign * mean:.12g}")

    def reason(self, evaluation: Evaluation, metric: Metric) -> str | None:
        """Why the metric has no mean, if it has none."""
        self.fold_scores(evaluation, metric)
        reasons = (self._known[each].scores[metric][1] for each in evaluation.predictions)
        return next(filter(None, reasons), None)

    def draws(self, evaluation: Evaluation, metric: Metric, *, left_out: bool = False) -> Array:
        """The mean over folds in each bootstrap draw, on the rows drawn or on those left out.

        A fold counts by how much of it the draw holds. A user's metric would need thousands of
        calls, so for it whole folds are drawn.
        """
        folds = evaluation.folds
        if metric.custom:
            times = self._poisson((len(folds), _DRAWS))
            values, shares = (
                self.fold_scores(evaluation, metric),
                (times == 0) if left_out else times,
            )
        else:
            pairs = zip(folds, evaluation.predictions, strict=True)
            values = np.array([self._fold_draws(*pair, metric, left_out) for pair in pairs])
            shares = np.array([self._shares[fold.key, left_out] for fold in folds])
        shares = shares * ~np.isnan(values)
        return ratio((np.nan_to_num(values) * shares).sum(0), shares.sum(0), np.nan)

    def units(self, folds: tuple[Fold, ...]) -> int:
        """How many independent rows, groups or blocks of time the folds score."""
        return int(np.count_nonzero(np.bincount(self.task.units[scored_rows(folds)])))

    def _fold_draws(
        self, fold: Fold, prediction: Prediction, metric: Metric, left_out: bool
    ) -> Array:
        known = self._known.setdefault(prediction, _Known()).draws
        if (metric, left_out) not in known:
            outcome = outcome_of(self.task, fold.valid, prediction)
            units = self.task.units[fold.valid] % _MOST_UNITS
            times = self._times_drawn == 0 if left_out else self._times_drawn
            if (fold.key, left_out) not in self._shares:
                sizes = np.bincount(units, minlength=len(times)).astype(float)
                self._shares[fold.key, left_out] = np.einsum("u,ud->d", sizes, times) / len(units)
            if metric.reads == "label" and len(units) > _MOST_UNITS:
                outcome, units = _merged(outcome, units)

            def scores(batch: Array) -> Array:
                mass = batch[units].astype(np.float32)
                if outcome.weights is not None:
                    mass = mass * outcome.weights[:, None]
                return np.asarray(metric.compute(replace(outcome, weights=mass)))

            batches = min(len(units) * times.shape[1] // _BATCH_CELLS + 1, _MOST_BATCHES)
            known[metric, left_out] = np.concatenate(
                [scores(np.ascontiguousarray(b)) for b in np.array_split(times, batches, axis=1)]
            )
        return known[metric, left_out]

    @cached_property
    def _times_drawn(self) -> Array:
        draws = _DRAWS if len(self.task.y) < _MANY_ROWS else _FEWER_DRAWS
        return self._poisson((min(int(self.task.units.max()) + 1, _MOST_UNITS), draws))

    def _poisson(self, shape: tuple[int, int]) -> Array:
        """Poisson(1) counts, the bootstrap's usual stand-in, from a table of 256 quantiles."""
        cumulative = special.pdtr(np.arange(8), 1.0)
        table = np.searchsorted(cumulative, (np.arange(256) + 0.5) / 256).astype(np.uint8)
        generator = np.random.default_rng(self.task.settings.session_id)
        return np.asarray(table[generator.integers(256, size=shape, dtype=np.uint8)])


def _merged(outcome: Outcome, units: Array) -> tuple[Outcome, Array]:
    """Rows of one unit, class and answer as one heavier row, which labels cannot tell apart."""
    width = outcome.target.width
    cells = (units * width + outcome.y) * width + outcome.prediction.answers
    _, first, merged = np.unique(cells, return_index=True, return_inverse=True)
    said, weights = outcome.prediction.take(first), np.bincount(merged, outcome.mass)
    return replace(outcome, y=outcome.y[first], prediction=said, weights=weights), units[first]
