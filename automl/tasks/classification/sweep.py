"""Find the best cut of a score, exactly, in one sort."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from automl.arrays import Array
from automl.errors import InputError
from automl.metrics import counts
from automl.metrics.counts import Counts
from automl.metrics.outcome import Outcome, Prediction
from automl.metrics.registry import Metric, Metrics
from automl.metrics.threshold import Goal
from automl.tasks.classification.costs import cost_metric
from automl.tasks.classification.labels import read_labels

# A user's function must be called once per cut, so it is tried at this many at most.
MOST_CUSTOM_CUTS = 1000


@dataclass(frozen=True, eq=False)
class Threshold:
    """The best cut, its score, and a table of every cut that was tried."""

    threshold: float
    score: float
    metric: str
    _columns: dict[str, Array]

    @cached_property
    def curve(self) -> pd.DataFrame:
        """Each cut, with its counts and scores."""
        # Made on demand: a comparison searches hundreds of times, and wants only the cut.
        return pd.DataFrame(self._columns)

    def __repr__(self) -> str:
        return f"Threshold({self.threshold:.6g}, {self.metric} {self.score:.4f})"


def sweep(outcome: Outcome) -> pd.DataFrame:
    """The confusion matrix at every distinct score, high to low, after one that calls no row."""
    return pd.DataFrame(_confusions(outcome))


def _confusions(outcome: Outcome) -> dict[str, Array]:
    positive = outcome.target.positive
    scores = outcome.prediction.scores[:, positive]
    order = np.argsort(-scores)
    scores, member, mass = scores[order], outcome.y[order] == positive, outcome.mass[order]
    last = np.append(scores[1:] != scores[:-1], True)
    tp = np.append(0, np.cumsum(mass * member)[last])
    fp = np.append(0, np.cumsum(mass * ~member)[last])
    cuts = np.append(np.nextafter(scores[0], np.inf), scores[last])
    return {"threshold": cuts, "TP": tp, "FP": fp, "FN": tp[-1] - tp, "TN": fp[-1] - fp}


def search(outcome: Outcome, goal: Goal, *, nearest: bool = False) -> Threshold:
    """The best cut for the goal. Of equally good cuts, the highest.

    If the least precision is out of reach, that is refused, unless `nearest` will do.
    """
    metric, curve = goal.metric, _confusions(outcome)
    if metric.of_counts is None and (cuts := len(curve["threshold"])) > MOST_CUSTOM_CUTS:
        tried = np.linspace(0, cuts - 1, MOST_CUSTOM_CUTS).astype(int)
        curve = {name: column[tried] for name, column in curve.items()}
    matrix = Counts.binary(curve["TP"], curve["FP"], curve["FN"], curve["TN"])
    recall, precision = counts.recall(matrix), counts.precision(matrix)
    if metric.of_counts is None:
        values = np.array([_score_at(outcome, metric, cut) for cut in curve["threshold"]])
    else:
        values = metric.of_counts(matrix)
    allowed = (recall >= (goal.min_recall or 0)) & (precision >= (goal.min_precision or 0))
    if not allowed.any():
        reachable = np.where(recall >= (goal.min_recall or 0), precision, 0)
        allowed = reachable == reachable.max()
        if not nearest:
            raise InputError(
                f"No threshold gives min_precision={goal.min_precision} with "
                f"min_recall={goal.min_recall}: the highest such precision is "
                f"{reachable.max():.4f}. Ask for less, or try a better model."
            )
    merit = np.where(allowed, metric.sign * values, np.nan)
    if np.isnan(merit).all():
        raise InputError(f"No threshold can be chosen. {metric.score(outcome)[1]}.")
    best = int(np.nanargmax(merit))
    columns = curve | {"Recall": recall, "Prec.": precision, metric.name: values}
    return Threshold(float(curve["threshold"][best]), float(values[best]), metric.name, columns)


def _score_at(outcome: Outcome, metric: Metric, cut: float) -> float:
    called = outcome.prediction.at(cut, outcome.target.positive)
    return metric.score(Outcome(outcome.y, called, outcome.target, weights=outcome.weights))[0]


def best_threshold(
    y_true: ArrayLike,
    scores: ArrayLike,
    optimize: str = "Macro F1",
    *,
    pos_label: Any = None,
    min_recall: float | None = None,
    min_precision: float | None = None,
    costs: Mapping[str, float] | None = None,
) -> Threshold:
    """The exact best threshold for scores and labels that come from outside any experiment."""
    goal = Goal(
        Metrics()[optimize] if costs is None else cost_metric(costs), min_recall, min_precision
    )
    values = np.asarray(scores)
    if values.dtype.kind not in "biuf" or values.ndim != 1 or values.shape != np.shape(y_true):
        raise InputError(
            "scores must be one number per label, as in predict_proba(X)[:, 1]; "
            f"got shape {values.shape} for labels of shape {np.shape(y_true)}."
        )
    target, y, _ = read_labels(pd.Series(y_true), "y_true", pos_label=pos_label, to_split=False)
    if target.positive is None:
        raise InputError(f"A threshold needs two classes; y_true has {len(target.classes)}.")
    if (y < 0).any() or not np.isfinite(values).all():
        raise InputError("y_true and scores must have no missing values. Drop those rows first.")
    both = np.broadcast_to(values.astype(float)[:, None], (len(y), 2))
    return search(Outcome(y, Prediction(y, both, "decision"), target), goal)
