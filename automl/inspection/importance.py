"""Permutation importance of each input column, for any model, in bounded time."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from automl.arrays import Array, ratio
from automl.errors import InputError
from automl.inspection.scored_model import Subject
from automl.metrics.outcome import Outcome
from automl.metrics.registry import Metric, Metrics
from automl.modeling.model import Model
from automl.results.evaluation import outcome_of

_LEAST_ROWS, _PROBE_ROWS = 100, 200
_BATCH_CELLS, _BATCH_ROWS = 1_000_000, 5_000


@dataclass(frozen=True)
class Effort:
    """The most rows, shuffles and predictions to use. `seconds` binds only on slow models."""

    rows: int = 5_000
    shuffles: int = 10
    predictions: int = 300_000
    seconds: float = 12.0


THOROUGH, QUICK = Effort(), Effort(1_000, 5, 32_000, 2.0)


def _seconds_per_row(model: Model, features: pd.DataFrame) -> float:
    def seconds(rows: pd.DataFrame) -> float:
        started = time.monotonic()
        model.prediction(rows)
        return time.monotonic() - started

    probe = features.iloc[:_PROBE_ROWS]
    overhead, whole = (min(seconds(rows), seconds(rows)) for rows in (probe.iloc[:1], probe))
    return max(whole - overhead, 1e-6) / len(probe)


def _sizes(model: Model, features: pd.DataFrame, effort: Effort) -> tuple[int, int]:
    """How many rows allow two shuffles of each column, and how many columns go in one batch."""
    width, affordable = features.shape[1], effort.seconds / _seconds_per_row(model, features)
    rows = min(effort.rows, len(features), max(_LEAST_ROWS, effort.predictions // (2 * width)))
    # Halving keeps the answer steady from run to run.
    while rows > _LEAST_ROWS and 2 * width * rows > affordable:
        rows = max(rows // 2, _LEAST_ROWS)
    batch = min(_BATCH_CELLS / width, _BATCH_ROWS, affordable / 4)
    return rows, int(np.clip(batch // rows, 1, width))


def _sample(y: Array, size: int, random: np.random.Generator) -> tuple[Array, Array]:
    """Rows taken from each class in turn, so that rare ones stay; and weights that undo that."""
    order = random.permutation(len(y))
    turn = pd.Series(y[order]).groupby(y[order]).cumcount().to_numpy()
    rows = np.sort(order[np.argsort(turn, kind="stable")[:size]])
    return rows, np.bincount(y)[y[rows]] / np.bincount(y[rows])[y[rows]]


def _likeliest_first(sample: pd.DataFrame, scores: Array) -> Array:
    """If time runs out, the columns left unmeasured are those least correlated with the scores."""
    numbers = np.flatnonzero([dtype.kind == "f" for dtype in sample.dtypes])
    ranks, said = (
        frame.rank(pct=True).fillna(0.5).to_numpy()
        for frame in (sample.iloc[:, numbers], pd.DataFrame(scores))
    )
    ranks, said = ranks - ranks.mean(0), said - said.mean(0)
    promise = np.full(sample.shape[1], np.inf)
    promise[numbers] = ratio(np.abs(ranks.T @ said).max(1), np.linalg.norm(ranks, axis=0))
    return np.argsort(-promise, kind="stable")


def _shuffled(
    features: pd.DataFrame, rows: Array, columns: Array, random: np.random.Generator
) -> pd.DataFrame:
    """A copy of the rows for each column, in which that column comes from other rows."""
    tiled = np.tile(rows, len(columns))
    copies = features.take(tiled).reset_index(drop=True)
    for copy, column in enumerate(columns):
        source = tiled.copy()
        source.reshape(-1, len(rows))[copy] = random.choice(len(features), len(rows), False)
        copies.isetitem(int(column), features.iloc[:, column].array.take(source))
    return copies


def _metric(subject: Subject, outcome: Outcome) -> Metric:
    asked, kind = subject.asked_metric, subject.target.kind
    for metric in [asked] if asked else [Metrics(kind)[name] for name in kind.IMPORTANCE_METRICS]:
        if (reason := metric.score(outcome)[1]) is None:
            return metric
    raise InputError(f"Importance cannot be measured: {reason}. Choose another metric.")


def measure(subject: Subject, effort: Effort = THOROUGH) -> tuple[pd.DataFrame, Metric, int]:
    """The table, most important first; its metric; and the number of rows that it rests on."""
    task, model, features = subject.study.task, subject.model, subject.features
    random, width = np.random.default_rng(task.settings.session_id), features.shape[1]
    size, step = _sizes(model, features, effort)
    rows, restore = _sample(task.strata[subject.rows], size, random)
    sample = features.take(rows)
    outcome = outcome_of(task, subject.rows[rows], model.prediction(sample))
    if size < len(features):
        outcome = replace(outcome, weights=outcome.mass * restore)
    metric, order = _metric(subject, outcome), _likeliest_first(sample, outcome.prediction.scores)
    whole, deadline = metric.score(outcome)[0], time.monotonic() + effort.seconds
    shuffles = int(np.clip(effort.predictions // (size * width), 2, effort.shuffles))

    def losses() -> Iterator[tuple[int, float]]:
        queue = np.tile(order, shuffles)
        for start in range(0, len(queue), step):
            columns = queue[start : start + step]
            said = model.prediction(_shuffled(features, rows, columns, random))
            for column, part in zip(
                columns, np.arange(len(said.answers)).reshape(-1, size), strict=True
            ):
                score = metric.score(replace(outcome, prediction=said.take(part)))[0]
                yield column, metric.sign * (whole - score)
            # Measuring every column once is worth some overtime.
            if time.monotonic() > deadline + effort.seconds * (start + step < width):
                return

    found = pd.DataFrame(losses(), columns=["column", "loss"]).groupby("column")["loss"]
    table = found.agg(Importance="mean", Std="std", Shuffles="count").reindex(range(width))
    table = table.fillna({"Shuffles": 0}).astype({"Shuffles": int})
    table.index = pd.Index(features.columns, name="Column")
    return table.sort_values("Importance", ascending=False, kind="stable"), metric, size
