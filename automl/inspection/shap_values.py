"""SHAP values of each input column, for any model."""

import contextlib
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from automl.arrays import Array
from automl.inspection.importance import QUICK, measure
from automl.inspection.scored_model import Subject

_BACKGROUND_ROWS, _MOST_PLAYERS, _MOST_CELLS = 32, 40, 20_000_000
_LEAST_ROWS, _SECONDS = 5, 12.0


@dataclass(frozen=True, eq=False)
class Effects:
    """`values` has the axes row, column and class. With `base`, a row's add up to its scores.

    `cells` holds the rows as the model reads them. On a wide table, the last of `names` stands
    for all the less important columns together.
    """

    subject: Subject
    cells: pd.DataFrame
    names: list[str]
    values: Array
    base: Array
    labels: Array


@contextlib.contextmanager
def _contained(seed: int) -> Iterator[None]:
    """shap draws from numpy's global generator, and warns of its own internals."""
    state = np.random.get_state()
    np.random.seed(seed)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        np.random.set_state(state)


def _players(subject: Subject, columns: pd.Index, first: str | None) -> tuple[list[str], Array]:
    """The names that share the credit, and for each column the position of its name."""
    if len(columns) <= _MOST_PLAYERS:
        return list(columns), np.arange(len(columns))
    ranked = [*filter(None, [first]), *measure(subject, QUICK)[0].index]
    own = list(dict.fromkeys(ranked))[: _MOST_PLAYERS - 1]
    player = pd.Index(own).get_indexer(columns)
    rest = f"{len(columns) - len(own):,} other columns"
    return [*own, rest], np.where(player < 0, len(own), player)


def _background(subject: Subject, size: int) -> pd.DataFrame:
    """Training rows spread evenly over the model's scores, which a few random ones would not be."""
    task, model = subject.study.task, subject.model
    drawn = np.random.default_rng(task.settings.session_id).permutation(task.split.train)
    rows = model.features(task.input_rows(drawn[: 20 * size]))
    scores = model.prediction(rows).scores  # Not its labels, which move with the threshold.
    order = np.lexsort((scores.max(1), scores.argmax(1)))
    size = min(size, len(order))
    return rows.take(order[((np.arange(size) + 0.5) * len(order) / size).astype(int)])


def explain(subject: Subject, rows: pd.DataFrame, feature: str | None = None) -> Effects:
    """Explain the rows in turn, for as long as time allows. `feature` is never grouped."""
    task, model = subject.study.task, subject.model
    cells, seed = model.features(rows).set_axis(rows.index), task.settings.session_id
    names, player = _players(subject, cells.columns, feature)
    coalitions = 200 + 12 * len(names)
    size = int(np.clip(_MOST_CELLS // (coalitions * len(player)), 4, _BACKGROUND_ROWS))
    usual = _background(subject, size)
    pool = pd.concat([usual, cells], ignore_index=True)
    pool = pool.astype(dict.fromkeys(cells.select_dtypes("category"), "category"))
    arrays = {name: column.array for name, column in pool.items()}

    # shap mixes numbers, so it is given row numbers, each standing for that row's cell.
    numbers = np.repeat(np.arange(len(pool), dtype=float)[:, None], len(names), axis=1)

    def scores(mixed: Array) -> Array:
        picks = mixed.astype(np.intp).T
        taken = {n: a.take(picks[p]) for (n, a), p in zip(arrays.items(), player, strict=True)}
        said = model.prediction(pd.DataFrame(taken)).scores
        return np.where(np.isfinite(said), said, 0)  # A class that the model never saw.

    values: list[Array] = []
    with _contained(seed):
        import shap

        explainer = shap.KernelExplainer(scores, numbers[: len(usual)])
        deadline = time.monotonic() + _SECONDS
        for row in numbers[len(usual) :]:
            values.append(explainer.shap_values(row, nsamples=coalitions, l1_reg=False))
            if len(values) >= _LEAST_ROWS and time.monotonic() > deadline:
                break
    cells, base = cells.iloc[: len(values)], np.asarray(explainer.expected_value)
    return Effects(subject, cells, names, np.array(values), base, model.prediction(cells).answers)
