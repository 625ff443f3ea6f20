"""Score a model level by level, and tell the gaps between levels that are beyond chance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from automl.arrays import Array, ratio
from automl.data.task import Task
from automl.inspection.levels import Levels, levels_of
from automl.metrics.outcome import Outcome, Prediction
from automl.metrics.registry import UNBOUNDED, Metric
from automl.reading.table import Rows
from automl.results.evaluation import Evaluation, outcome_of
from automl.results.uncertainty import ALPHA

_DRAWS, _DRAWN_ROWS, _DRAWN_UNITS, _BATCH_CELLS = 400, 5_000, 50, 5_000_000
# More units than this share weights, as if merged at random, which leaves the variance as it is.
_MOST_UNITS = 4096
# As in Agresti and Coull's interval, a few borrowed rows keep a small, spotless level from
# looking certain.
_BORROWED_WEIGHT, _MOST_BORROWED = 2, 16
_REPORT_RISK, _REPORT_ROWS, _REPORT_COLUMNS, _LEAST_ROWS, _LEAST_GAP = 0.01, 50_000, 6, 30, 0.05


@dataclass(frozen=True, eq=False)
class Gaps:
    """Arrays with a row per level and a column per metric. `others` are the other levels' means."""

    scores: Array
    low: Array
    high: Array
    others: Array
    chance: Array


@dataclass(frozen=True, eq=False)
class Resampler:
    """Scores any subset of the rows, as it is and in a Bayesian bootstrap of whole units."""

    outcome: Outcome
    units: Array
    metrics: Sequence[Metric]

    def scores(self, rows: Rows) -> Array:
        outcome = self._take(rows)
        return np.array([metric.score(outcome)[0] for metric in self.metrics])

    def gaps(self, levels: Levels) -> Gaps:
        parts = levels.rows()
        scores = np.array([self.scores(rows) for rows in parts])
        draws = np.array([self._draws(*pair) for pair in zip(parts, scores, strict=True)])
        low, high = np.quantile(draws, [ALPHA / 2, 1 - ALPHA / 2], axis=-1)
        sizes = np.array([[len(rows)] for rows in parts]) * ~np.isnan(low)
        rest = sizes.sum(0) - sizes

        def of_others(values: Array) -> Array:
            weighted = np.nan_to_num(values) * sizes[..., None]
            return ratio(weighted.sum(0) - weighted, rest[..., None], np.nan)

        apart, others = draws - of_others(draws), of_others(scores[..., None])[..., 0]
        # A level can be steady by luck, so it is taken to vary at least as much as all rows do.
        as_usual = self._variance * len(self.units) * (ratio(1, sizes) + ratio(1, rest))
        spread = np.sqrt(np.fmax(apart.var(-1), as_usual))
        # Borrowed rows must not make a gap of their own.
        size = np.minimum(np.abs(apart.mean(-1)), np.abs(scores - others))
        units = np.array([[len(pd.unique(self.units[rows]))] for rows in parts])
        freedom = np.minimum(units, units.sum() - units) - 1
        chance = 2 * special.stdtr(freedom, -ratio(size, np.where(spread > 1e-9 * size, spread, 0)))
        bounds = np.array([metric.bounds for metric in self.metrics]).T
        low, high = (np.clip(end, *bounds) for end in (low, high))
        return Gaps(scores, np.minimum(low, scores), np.maximum(high, scores), others, chance)

    def _take(self, rows: Rows) -> Outcome:
        whole = self.outcome
        weights = None if whole.weights is None else whole.weights[rows]
        return replace(
            whole, y=whole.y[rows], prediction=whole.prediction.take(rows), weights=weights
        )

    @cached_property
    def _variance(self) -> Array:
        rows = np.arange(len(self.units))
        return np.asarray(self._draws(rows, np.zeros(len(self.metrics))).var(-1))

    @cached_property
    def _ranks(self) -> Array:
        """Each row's unit, renumbered at random."""
        return np.random.default_rng(0).permutation(int(self.units.max()) + 1).take(self.units)

    @cached_property
    def _weights(self) -> Array:
        shape = (min(self.units.max() + 1, _MOST_UNITS), _DRAWS)
        return np.random.default_rng(1).standard_exponential(shape, np.float32)

    @cached_property
    def _borrowed(self) -> Rows:
        """A row of each kind of right and wrong answer, or rows across the range of the errors."""
        y, said = self.outcome.y, self.outcome.prediction.answers
        if width := len(self.outcome.target.classes):
            order = np.unique(y * width + said, return_index=True)[1]
            order = order if width == 2 else np.unique(y == said, return_index=True)[1]
        else:
            order = np.argsort(np.abs(y - said))
        count = min(len(order), _MOST_BORROWED)
        return np.asarray(order[(2 * np.arange(count) + 1) * len(order) // (2 * count)])

    def _draws(self, rows: Rows, scores: Array) -> Array:
        """One row of draws per metric. Of many rows some are drawn, and their spread is scaled."""
        share, ranks = 1.0, self._ranks[rows]
        if len(rows) > _DRAWN_ROWS:
            present = np.unique(ranks)
            wanted = max(_DRAWN_UNITS, len(present) * _DRAWN_ROWS // len(rows))
            kept = ranks <= present[:wanted][-1]
            share, rows, ranks = float(kept.mean()), rows[kept], ranks[kept]
        outcome, borrowed = self._take(np.append(rows, self._borrowed)), len(self._borrowed)
        mass = outcome.mass[: len(rows), None].astype(np.float32)
        random = np.random.default_rng(rows[0])
        extra = random.gamma(_BORROWED_WEIGHT / borrowed, mass.mean(), (borrowed, _DRAWS))
        draws = np.full((len(self.metrics), _DRAWS), np.nan)
        for batch in np.array_split(np.arange(_DRAWS), len(rows) * _DRAWS // _BATCH_CELLS + 1):
            own = self._weights[:, batch].take(ranks % _MOST_UNITS, axis=0) * mass
            drawn = replace(outcome, weights=np.vstack([own, extra[:, batch]], dtype=np.float32))
            for at, metric in enumerate(self.metrics):
                # A user's metric would need hundreds of calls for each level.
                if not (metric.custom or np.isnan(scores[at])):
                    draws[at, batch] = metric.compute(drawn)
        if share < 1:
            draws = scores[:, None] + (draws - draws.mean(1, keepdims=True)) * np.sqrt(share)
        return draws


def segment_table(
    outcome: Outcome, units: Array, columns: Mapping[str, Levels], metrics: Sequence[Metric]
) -> pd.DataFrame:
    """Each level's scores with 95% intervals. `Gaps` names those that differ from other levels'.

    The chance of any false mark in the whole table is at most 5%.
    """
    metrics = [*_of_answers(outcome), *metrics]
    resampler, tables = Resampler(outcome, units, metrics), []
    found = {name: resampler.gaps(levels) for name, levels in columns.items()}
    # Of two levels, each one's gap is the other's.
    tests = sum(np.isfinite(g.chance[len(g.chance) == 2 :]).sum() for g in found.values())
    for name, gaps in found.items():
        table = pd.DataFrame({"Rows": np.bincount(columns[name].codes)})
        for at, metric in enumerate(metrics):
            for end, values in (("", gaps.scores), (" Low", gaps.low), (" High", gaps.high)):
                table[metric.name + end] = values[:, at]
        ways = np.where(gaps.scores > gaps.others, "higher", "lower")
        table["Gaps"] = [
            ", ".join(f"{way[at]} {metrics[at].name}" for at in np.flatnonzero(clear))
            for way, clear in zip(ways, gaps.chance < ALPHA / max(tests, 1), strict=True)
        ]
        tables.append(table)
    return pd.concat(tables).set_axis(_index(columns))


def _index(columns: Mapping[str, Levels]) -> pd.MultiIndex:
    pairs = [(name, level) for name, levels in columns.items() for level in levels.names]
    # To an index True is 1, so beside such a number it is spelled out.
    clash = any(level in (0, 1) and not isinstance(level, bool) for _, level in pairs)

    def label(level: object) -> object:
        if isinstance(level, float) and level.is_integer():
            return int(level)
        return str(level) if clash and isinstance(level, bool) else level

    return pd.MultiIndex.from_tuples([(a, label(b)) for a, b in pairs], names=["column", "level"])


def _of_answers(outcome: Outcome) -> list[Metric]:
    """What a level is told, whatever the truth: how often it is called positive, or the mean."""
    target = outcome.target

    def mean(o: Outcome) -> Array:
        said = o.prediction.answers
        values = said == target.positive if target.classes else said
        return ratio(values.astype(float) @ o.mass, o.mass.sum(0, dtype=float), np.nan)

    if not target.classes:
        return [Metric("mean_prediction", "Mean Prediction", "value", mean, bounds=UNBOUNDED)]
    return [Metric("selection_rate", "Selection Rate", "label", mean)] * (
        target.positive is not None
    )


def weakest_segments(task: Task, row: Evaluation, sort: Metric, most: int = 3) -> pd.DataFrame:
    """Where the out-of-fold predictions are clearly worst, allowing for every level looked at.

    It quotes no cell. The columns are Column, Segment, Rows, Metric, Score and Elsewhere.
    """
    # AUC and R2 fall within any level that predicts the target, however good the model is there.
    metric = sort if sort.of_counts else task.kind.METRICS[0]
    rows, once = np.unique(row.rows, return_index=True)
    kept = np.sort(np.random.default_rng(0).permutation(len(rows))[:_REPORT_ROWS])
    outcome = outcome_of(task, rows[kept], Prediction.join(row.predictions).take(once[kept]))
    resampler = Resampler(outcome, task.units[rows[kept]], [metric])
    whole = resampler.scores(np.arange(len(kept)))[0]
    used = [column.name for column in task.schema.used if column.kind != "text"]
    columns = {name: levels_of(task.features[name].take(rows[kept])) for name in used}
    tests = sum(len(levels.names) for levels in columns.values())

    def promise(name: str) -> float:
        parts = [part for part in columns[name].rows() if len(part) >= _LEAST_ROWS]
        behind = [metric.sign * (whole - resampler.scores(p)[0]) * len(p) ** 0.5 for p in parts]
        return float(np.nan_to_num(behind).max(initial=0))

    found = []
    for name in sorted(columns, key=promise, reverse=True)[:_REPORT_COLUMNS]:
        levels = columns[name]
        gaps, sizes = resampler.gaps(levels), np.bincount(levels.codes)
        score, others = gaps.scores[:, 0], gaps.others[:, 0]
        behind = metric.sign * (others - score)
        clear = (gaps.chance[:, 0] < 2 * _REPORT_RISK / tests) & (sizes >= _LEAST_ROWS)
        clear &= behind >= _LEAST_GAP * (abs(whole) if metric.has_units else 1)
        if clear.any():
            at = int(np.where(clear, behind, -np.inf).argmax())
            size = round(sizes[at] * len(rows) / len(kept))
            cells = (name, levels.unnamed(at), size, metric.name, score[at], others[at])
            found.append((behind[at], cells))
    return pd.DataFrame(
        [cells for _, cells in sorted(found, reverse=True)[:most]],
        columns=["Column", "Segment", "Rows", "Metric", "Score", "Elsewhere"],
    )
