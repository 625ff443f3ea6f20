"""Rank evaluations, and lay their scores out as one table."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from automl.errors import Failure, InputError
from automl.metrics.registry import Metric
from automl.results.evaluation import Evaluation, folds_key
from automl.results.study import Study
from automl.results.verdict import Verdict, judge
from automl.settings import Auto
from automl.settings.options import as_list


@dataclass(frozen=True, eq=False)
class Leaderboard:
    """`rows` are in the table's order. `verdict` is None when no model finished."""

    rows: list[Evaluation]
    sort: Metric
    metrics: list[Metric]
    table: pd.DataFrame
    verdict: Verdict | None
    notes: list[str]

    def require_verdict(self) -> Verdict:
        if self.verdict is None:
            raise InputError(
                f"No model has a whole {self.sort.name} score yet. Call compare_models first, "
                "and see its Status column if none finishes."
            )
        return self.verdict


def ranked(study: Study, evaluations: Sequence[Evaluation], sort: Metric) -> list[Evaluation]:
    """Best first, ties in the order given. Whole rows come before raced-out and failed ones."""

    def checked(evaluation: Evaluation) -> Evaluation:
        reason = study.scorer.reason(evaluation, sort)
        if reason is None or not evaluation.ok:
            return evaluation
        state = "skipped" if sort.lacks(evaluation.recipe.kind) else "failed"
        return evaluation.failed(Failure(reason, state))

    def place(evaluation: Evaluation) -> tuple[bool, bool, bool, float]:
        merit = study.scorer.merit(evaluation, sort)
        return not evaluation.ok, not evaluation.predictions, study.on_holdout(evaluation), -merit

    return sorted(map(checked, evaluations), key=place)


def leaderboard(
    study: Study,
    evaluations: Sequence[Evaluation],
    sort: Metric,
    further: Sequence[Metric] = (),
    *,
    partial: bool = False,
    holdout: Mapping[str, Evaluation] | None = None,
    kept: Evaluation | None = None,
) -> Leaderboard:
    """`holdout` gives, by id, rows scored on the holdout to show beside the ranking.

    `kept` is the row that a search returns, which the verdict then describes.
    """
    rows = ranked(study, evaluations, sort)
    metrics = study.metrics.columns(sort, *further)
    same_folds = [
        row for row in rows if row.ok and folds_key(row.folds) == folds_key(rows[0].folds)
    ]
    searched = isinstance(study.history.request, Auto)
    verdict = (
        judge(study.task, study.scorer, same_folds, sort, partial, searched, kept)
        if same_folds
        else None
    )
    index = pd.Index([row.id for row in rows])

    def means(evaluations: Sequence[Evaluation], prefix: str = "") -> pd.DataFrame:
        values = [study.scorer.means(each, *metrics) for each in evaluations]
        return pd.DataFrame(values, index, [prefix + metric.name for metric in metrics])

    table = means(rows).astype(float)
    table.insert(0, "Model", [row.name for row in rows])
    if any(row.entry.threshold is not None for row in rows):
        table["Threshold"] = np.array([row.threshold for row in rows], dtype=float)
    if holdout is not None:
        blank = Failure("not scored")
        table = table.join(
            means([holdout.get(row.id) or row.failed(blank) for row in rows], "Holdout ")
        )
    table["TT (Sec)"] = [np.mean(row.seconds) if row.seconds else math.nan for row in rows]
    table["Tied"] = index.isin(verdict.tied if verdict else [])
    table["Status"] = [row.status for row in rows]
    remarks = [
        _remark(study, row, metrics, same_folds, (holdout or {}).get(row.id)) for row in rows
    ]
    if any(remarks):
        table["Note"] = remarks
    notes = [f"{row.id} warned: {warning}" for row in rows for warning in row.warnings[:1]]
    notes += filter(None, [study.runner.store.trouble])
    return Leaderboard(rows, sort, metrics, table, verdict, notes)


def overall(study: Study, sort: str | None = None) -> Leaderboard:
    """Everything evaluated so far, ranked as the last comparison was unless `sort` says else."""
    history = study.history
    metric = study.sort if sort is None else study.metrics[sort]
    asked = as_list(getattr(history.request, "metrics", None))
    further = [study.metrics[name] for name in asked if name in study.metrics]
    rows = list(history.evaluations.values())
    return leaderboard(study, rows, metric, further, partial=history.searched)


def current(study: Study) -> Leaderboard:
    """The last comparison's leaderboard, or everything's if more was evaluated since."""
    board: Leaderboard = study.history.board or overall(study)
    return board


def _remark(
    study: Study,
    row: Evaluation,
    metrics: list[Metric],
    peers: list[Evaluation],
    held: Evaluation | None,
) -> str:
    remarks = [study.scorer.reason(row, metric) for metric in metrics]
    if held is not None:
        reasons = [held.stopped, *(study.scorer.reason(held, metric) for metric in metrics)]
        remarks += [f"on the holdout, {why}" for why in reasons if why and why not in remarks]
    if row.ok and row not in peers:
        where = "the holdout" if study.on_holdout(row) else f"{len(row.folds)} other folds"
        remarks.append(f"scored on {where}, so not tested against the leader")
    return "; ".join(filter(None, remarks))
