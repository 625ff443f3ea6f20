"""How a model's training rows and answers were spread, as shares of a few bins. It holds no row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from automl.arrays import Array, ratio
from automl.data.schema import Column, Schema
from automl.metrics.outcome import Prediction

LABEL, SCORE = "prediction_label", "prediction_score"
# A category's last bins are for unseen levels and gaps. Every other column's last is for gaps.
LEVEL_BINS = 30
_COLUMN_BINS, _SCORE_BINS = 10, 4
_MOST_ROWS, _ROWS_TO_HIDE_IN = 20_000, 5
# The folds' models are not the final one, so their answers count as fewer rows.
_FOLD_DISCOUNT = 4


class Shift(NamedTuple):
    """The share of rows that would have to change bins, and the chance of that by luck alone."""

    size: float
    chance: float


@dataclass(frozen=True, eq=False)
class Bins:
    """`shares` are as sure as if counted on `rows` independent rows.

    Numbers are cut at `edges`, which lie between values. `means` are those of the fuller bins.
    """

    shares: list[float]
    rows: float
    edges: list[float]
    means: list[float | None]

    @classmethod
    def of(cls, bins: Array, size: int, rows: float) -> "Bins":
        return cls((np.bincount(bins, minlength=size) / len(bins)).round(6).tolist(), rows, [], [])

    @classmethod
    def of_numbers(cls, values: Array, edges: Array, rows: float) -> "Bins":
        bins, size = _cut(values, edges), len(edges) + 2
        counts = np.bincount(bins, minlength=size)
        means = ratio(np.bincount(bins, values, size), counts)
        kept = [
            float(f"{mean:.6g}") if count >= _ROWS_TO_HIDE_IN and np.isfinite(mean) else None
            for mean, count in zip(means, counts, strict=True)
        ]
        return cls(cls.of(bins, size, rows).shares, rows, edges.tolist(), kept)

    def count(self, column: Column, values: pd.Series) -> Array:
        if column.kind == "category":
            return self.tally(_level_bins(column, values))
        return self.tally(_cut(_numbers(column, values), self.edges))

    def tally(self, bins: Array) -> Array:
        return np.bincount(bins, minlength=len(self.shares))

    def shift(self, counts: Array, rows: float) -> Shift:
        """Against counts that are as sure as `rows` independent rows."""
        then, now = np.array(self.shares), counts / counts.sum()
        statistic, freedom = _g_test(np.array([then * self.rows, now * rows]))
        chance = special.chdtrc(freedom, statistic) if freedom else 1
        return Shift(float(np.abs(now - then).sum() / 2), float(chance))


@dataclass(frozen=True, eq=False)
class Profile:
    """`columns` follow the schema's used columns. `labels` were called at `threshold`.

    `independent` is how many independent rows one row was worth, where rows come in groups.
    """

    columns: list[Bins]
    independent: float = 1
    labels: Bins | None = None
    scores: Bins | None = None
    threshold: float | None = None

    def count(self, schema: Schema, features: pd.DataFrame) -> list[Array]:
        pairs = zip(self.columns, schema.used, strict=True)
        return [bins.count(column, features[column.name]) for bins, column in pairs]

    def count_answers(
        self, prediction: Prediction, positive: int | None, threshold: float | None
    ) -> dict[str, tuple[Bins, Array]]:
        found = {}
        if self.labels is not None and threshold == self.threshold:
            bins = _label_bins(prediction, self.labels.edges)
            found[LABEL] = self.labels, self.labels.tally(bins)
        if self.scores is not None:
            bins = _cut(prediction.scores[:, positive], self.scores.edges)
            found[SCORE] = self.scores, self.scores.tally(bins)
        return found


def independent_rows(units: Array) -> float:
    """Kish's effective size, were the rows of one unit all alike."""
    return float(len(units) ** 2 / np.square(np.bincount(units), dtype=float).sum())


def profile_columns(
    schema: Schema, features: pd.DataFrame, rows: Array, units: Array, taught: Array
) -> Profile:
    """The profile of `rows`. `taught` are the rows that the schema's known levels came from."""
    independent = independent_rows(units[rows]) / len(rows)
    if len(rows) > _MOST_ROWS:
        rows = np.sort(np.random.default_rng(0).choice(rows, _MOST_ROWS, replace=False))
    worth, columns = independent_rows(units[rows]), []
    for column in schema.used:
        values = features[column.name]
        if column.kind == "category":
            bins = _level_bins(column, values.take(rows))
            once = _met_once(values, units, taught)[rows]
            bins[once] = _level_count(column)
            # A level's second row brings two rows into its bin, so such counts vary twice as much.
            columns.append(Bins.of(bins, _level_count(column) + 2, worth / (1 + bool(once.any()))))
            continue
        numbers = _numbers(column, values.take(rows))
        edges = _edges(numbers, _COLUMN_BINS)
        # Dates move on by nature, so only gaps and a jump far into the past count.
        columns.append(
            Bins.of_numbers(numbers, edges[:1] if column.kind == "date" else edges, worth)
        )
    return Profile(columns, independent)


def profile_answers(
    folds: Sequence[Prediction], positive: int | None, worth: float
) -> tuple[Bins, Bins | None]:
    """The labels and the positive class's scores, from out-of-fold predictions."""
    joined = Prediction.join(list(folds))

    def pooled(bins: Array, size: int, edges: Array) -> Bins:
        parts = np.split(bins, np.cumsum([len(fold.answers) for fold in folds])[:-1])
        statistic, freedom = _g_test(np.array([np.bincount(p, minlength=size) for p in parts]))
        # The more the folds' models disagree, the further the final one may be from them all.
        discount = _FOLD_DISCOUNT + len(folds) * max(statistic / max(freedom, 1) - 1, 0)
        rows = min(worth / discount, _MOST_ROWS)
        return Bins(Bins.of(bins, size, rows).shares, rows, edges.tolist(), [])

    numbers = joined.kind == "value"
    edges = _edges(joined.answers, _SCORE_BINS) if numbers else np.empty(0)
    size = len(edges) + 2 if numbers else joined.scores.shape[1]
    labels = pooled(_label_bins(joined, edges), size, edges)
    if positive is None or joined.kind != "probability":
        return labels, None
    edges = _edges(joined.scores[:, positive], _SCORE_BINS)
    return labels, pooled(_cut(joined.scores[:, positive], edges), len(edges) + 2, edges)


def _g_test(table: Array) -> tuple[float, int]:
    """Unlike Pearson's statistic, this one is not blown up by a stray row in an empty bin."""
    table = table[:, table.sum(0) > 0]
    expected = np.outer(table.sum(1), table.sum(0)) / table.sum()
    statistic = 2 * special.rel_entr(table, expected).sum()
    return max(float(statistic), 0), (len(table) - 1) * (table.shape[1] - 1)


def _label_bins(prediction: Prediction, edges: Sequence[float] | Array) -> Array:
    return _cut(prediction.answers, edges) if prediction.kind == "value" else prediction.answers


def _cut(values: Array, edges: Sequence[float] | Array) -> Array:
    return np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))


def _numbers(column: Column, values: pd.Series) -> Array:
    """Dates count by their day, and text by its length."""
    if column.kind == "date":
        return np.asarray((values.to_numpy() - np.datetime64(0, "D")) / np.timedelta64(1, "D"))
    if column.kind == "text":
        lengths: Array = values.str.len().to_numpy(float)
        return np.where(lengths > 0, lengths, np.nan)
    return np.asarray(values, dtype=float)


def _edges(values: Array, bins: int) -> Array:
    """Round numbers in the gaps at the quantiles, and one far outside each end."""
    ordered = np.sort(values[np.isfinite(values)])
    if not len(ordered):
        return ordered
    span = (ordered[-1] - ordered[0]) or abs(ordered[0]) or 1
    padded = np.concatenate([[ordered[0] - span], ordered, [ordered[-1] + span]])
    at = ordered[np.arange(1, bins) * len(ordered) // bins]
    # A value that fills several quantiles, as zero often does, gets a bin to itself.
    after = np.searchsorted(ordered, at[1:][at[1:] == at[:-1]], side="right")
    cuts = np.unique(np.concatenate([[0, len(ordered)], np.searchsorted(ordered, at), after]))
    half = (padded[cuts + 1] - padded[cuts]) / 2
    step = 10 ** np.floor(np.log10(np.maximum(half, np.finfo(float).tiny)))
    return np.asarray(np.round((padded[cuts] + half) / step) * step + 0.0)


def _level_count(column: Column) -> int:
    return min(len(column.known), LEVEL_BINS)


def _level_bins(column: Column, values: pd.Series) -> Array:
    """Many levels share bins by position. Picking the commonest would overstate their shares."""
    unseen, cells = _level_count(column), values.array
    found = pd.Index(column.known, dtype=object).get_indexer(cells.categories.astype(object))
    bins = np.append(np.where(found < 0, unseen, found % LEVEL_BINS), unseen + 1)
    return np.asarray(bins[cells.codes])


def _met_once(values: pd.Series, units: Array, taught: Array) -> Array:
    """The rows whose level would be unseen without them: as many as fresh rows will bring."""
    codes, own = values.array.codes[taught].astype(np.intp) + 1, units[taught]
    some_unit = np.zeros(len(values.array.categories) + 1, own.dtype)
    some_unit[codes] = own
    shared = np.bincount(codes, own != some_unit[codes]) > 0
    once = np.zeros(len(values), bool)
    once[taught] = ~shared[codes] & (codes > 0)
    return once
