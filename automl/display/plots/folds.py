"""Plots of scores over the folds: the learning curve and the leaderboard."""

import math
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from automl.arrays import Array
from automl.data.split import Fold
from automl.data.task import Task
from automl.display.board import class_line, within_reach
from automl.display.plots import chart
from automl.display.plots.chart import Chart
from automl.display.text import short
from automl.errors import counted
from automl.inspection.scored_model import Subject, model_names
from automl.metrics.registry import Metric
from automl.modeling.recipe import Single
from automl.reading.table import Rows
from automl.results.evaluation import Entry, folds_key
from automl.results.leaderboard import Leaderboard
from automl.results.study import Study

_SHARES = (0.1, 0.25, 0.5, 0.75, 1.0)
# Scores on a model's own rows take fits of their own, and vary little.
_TRAINING_FOLDS = 3


def _fewer(task: Task, rows: Rows, share: float) -> Rows:
    """A share of each class, and at least two of it. Smaller shares lie within larger ones."""
    draw = pd.Series(np.random.default_rng(task.settings.session_id).random(len(rows)))
    by_class = draw.groupby(task.strata[rows])
    most = np.maximum(2, np.ceil(share * by_class.transform("size")))
    return rows.compress(by_class.rank() <= most)


def _fold_scores(
    subject: Subject, entry: Entry, folds: tuple[Fold, ...], metric: Metric
) -> tuple[Array, str]:
    """In a session of its own, so that a failure on few rows does not stop the larger fits."""
    study = subject.study
    with subject.session() as session:
        study.run([entry], folds, session)
        evaluation = study.evaluation(entry, folds, session)
    if not evaluation.ok:
        return np.array([math.nan]), evaluation.status
    reason = study.scorer.reason(evaluation, metric)
    return study.scorer.fold_scores(evaluation, metric)[:, 0], reason or "ok"


def _learned(subject: Subject, metric: Metric, with_training: bool) -> pd.DataFrame:
    study, whole = subject.study, subject.evaluation
    study.require_measurable(whole.entry, metric)
    points = []
    for share in _SHARES:
        folds = tuple(Fold(_fewer(study.task, f.train, share), f.valid) for f in whole.folds)
        scores, status = _fold_scores(subject, whole.entry, folds, metric)
        rows = round(np.mean([len(fold.train) for fold in folds]))
        point = {"Training rows": rows, metric.name: scores.mean(), "Std": scores.std()}
        if with_training:
            own = tuple(Fold(fold.train, fold.train) for fold in folds[-_TRAINING_FOLDS:])
            entry = Entry(whole.recipe, whole.threshold)
            point["On training rows"] = _fold_scores(subject, entry, own, metric)[0].mean()
        points.append(point | {"Status": status})
    return pd.DataFrame(points).drop_duplicates("Training rows", keep="last")


def learning(subjects: Sequence[Subject]) -> Chart:
    first, names = subjects[0], model_names(subjects)
    metric = first.asked_metric or first.study.sort
    with_training = len(subjects) == 1 and isinstance(first.model.recipe, Single)
    curves = [_learned(subject, metric, with_training) for subject in subjects]
    labels = ["out-of-fold", "training rows"] if with_training else list(map(short, names))

    def draw(axes: Axes) -> None:
        handles = []
        for curve, colour in zip(curves, chart.colours(len(curves)), strict=True):
            rows, mean, std = curve["Training rows"], curve[metric.name], curve["Std"]
            handles += axes.plot(rows, mean, "o-", color=colour, markersize=4)
            axes.fill_between(rows, mean - std, mean + std, color=colour, alpha=0.15, linewidth=0)
        if with_training:
            own = curves[0]["On training rows"]
            handles += axes.plot(rows, own, "o--", color=chart.ORANGE, markersize=4)
        axes.set(xlabel="Training rows", ylabel=short(metric.name))
        axes.set_xlim(left=0)
        axes.grid()
        chart.legend(axes, handles, labels)

    table = pd.concat(curves, keys=names, names=["Model"]).reset_index(0).reset_index(drop=True)
    words = f"{first.model.name}. " if len(subjects) == 1 else ""
    words += "Means over the out-of-fold rows of each fold, with one standard deviation."
    if len(failed := table[table["Status"] != "ok"]):
        words += f" Missing: {counted(len(failed), 'point')}; the first {failed['Status'].iloc[0]}."
    return Chart("Learning curve", words, table, draw, chart.with_legend(labels))


def leaderboard(study: Study, board: Leaderboard, marked: Collection[str | None]) -> Chart:
    """`marked` holds the keys of the evaluations to point out."""
    board.require_verdict()
    metric, rows = board.sort, board.rows
    scores = [study.scorer.fold_scores(row, metric)[:, 0] for row in rows]
    by_fold = pd.DataFrame(list(map(list, scores)), board.table.index).add_prefix("Fold ")
    table = board.table[["Model", metric.name]].join([by_fold, board.table[["Tied", "Status"]]])
    low, high = within_reach(scores)
    beyond = any(((each < low) | (each > high)).any() for each in scores)
    labels = ["tied with the leader", "behind, or not tested", "one fold"]
    names = [f"{row.name} ({row.id})" if _namesakes(board, row.name) else row.name for row in rows]

    def draw(axes: Axes) -> None:
        places, means, tied = (
            np.arange(len(rows)),
            table[metric.name].clip(low, high),
            table["Tied"].to_numpy(bool, na_value=False),
        )
        every = np.concatenate(scores).clip(low, high), np.repeat(places, list(map(len, scores)))
        handles = [
            *axes.plot(means[tied], places[tied], "D", color=chart.BLUE, zorder=3),
            *axes.plot(means[~tied], places[~tied], "D", color=chart.GREY, mfc="white", zorder=3),
            *axes.plot(*every, "o", color=chart.PALE, markersize=4),
        ]
        for place, row in enumerate(rows):
            if row.key in marked:
                axes.axhspan(place - 0.5, place + 0.5, color=chart.BLUE, alpha=0.08, linewidth=0)
            if row.stopped or folds_key(row.folds) != folds_key(rows[0].folds):
                edge = axes.get_yaxis_transform()
                axes.text(
                    0.01,
                    place,
                    "other folds" if row.ok else row.state,
                    va="center",
                    transform=edge,
                    size=8,
                )
        chart.name_rows(axes, names, 40)
        axes.set_xlabel(short(metric.name))
        axes.grid(axis="x")
        chart.legend(axes, handles, labels)

    where = "holdout scores" if rows[0].on_holdout else "means of the out-of-fold scores"
    words = f"Diamonds are {where}. {class_line(study)}"
    words += " Scores far behind the rest are drawn at the edge." * beyond
    height = chart.with_legend(labels, chart.rows_height(len(rows)))
    return Chart("Leaderboard", words, table, draw, height, 7.2)


def _namesakes(board: Leaderboard, name: str) -> bool:
    return sum(row.name == name for row in board.rows) > 1
