"""Rank evaluations, and lay their scores out as one table."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from automl.errors import Failure, InputError
from automl.metrics.registry import Metric
from automl.results.aim import Aim
from automl.results.evaluation import Evaluation, folds_key
from automl.results.scoring import Scorer
from automl.results.verdict import Verdict, judge


@dataclass(frozen=True, eq=False)
class Leaderboard:
    """`rows` are in the table's order. `verdict` is None when no model finished."""

    rows: list[Evaluation]
    aim: Aim
    metrics: list[Metric]
    table: pd.DataFrame
    verdict: Verdict | None
    notes: list[str]

    @property
    def sort(self) -> Metric:
        return self.aim.metric

    def require_verdict(self) -> Verdict:
        if self.verdict is None:
            raise InputError(
                f"No model has a whole {self.sort.name} score yet. Call compare_models first, "
                "and see its Status column if none finishes."
            )
        return self.verdict


def ranked(scorer: Scorer, evaluations: Sequence[Evaluation], sort: Metric) -> list[Evaluation]:
    """Best first, ties in the order given. Whole rows come before raced-out and failed ones."""

    def checked(evaluation: Evaluation) -> Evaluation:
        reason = scorer.reason(evaluation, sort)
        if reason is None or not evaluation.ok:
            return evaluation
        state = "skipped" if sort.lacks(evaluation.recipe.kind) else "failed"
        return evaluation.failed(Failure(reason, state))

    def place(row: Evaluation) -> tuple[bool, bool, bool, float]:
        return not row.ok, not row.predictions, row.on_holdout, -scorer.merit(row, sort)

    return sorted(map(checked, evaluations), key=place)


def leaderboard(
    scorer: Scorer,
    evaluations: Sequence[Evaluation],
    aim: Aim,
    metrics: list[Metric],
    *,
    notes: Sequence[str | None] = (),
    holdout: Mapping[str, Evaluation] | None = None,
    partial: bool = False,
    option: str = "sort",
    kept: Evaluation | None = None,
) -> Leaderboard:
    """`holdout` gives, by id, rows scored on the holdout. The last three are for `judge`."""
    rows = ranked(scorer, evaluations, aim.metric)
    tested = [row for row in rows if row.ok and folds_key(row.folds) == folds_key(rows[0].folds)]
    verdict = (
        judge(scorer, tested, aim, partial=partial, option=option, kept=kept) if tested else None
    )
    index = pd.Index([row.id for row in rows])

    def means(evaluations: Sequence[Evaluation], prefix: str = "") -> pd.DataFrame:
        values = [scorer.means(each, *metrics) for each in evaluations]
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
    if tested and any(row.stopped and row.predictions for row in rows):
        # A raced-out row's mean is over other rows than the leader's, and can even look better.
        table["Behind"] = [_behind(scorer, row, tested[0], aim.metric) for row in rows]
    table["TT (Sec)"] = [np.mean(row.seconds) if row.seconds else math.nan for row in rows]
    tied = [row.id in verdict.tied if verdict and row in tested else None for row in rows]
    table["Tied"] = pd.array(tied, dtype="boolean")
    table["Status"] = [row.status for row in rows]
    remarks = [_remark(scorer, row, metrics, tested, (holdout or {}).get(row.id)) for row in rows]
    if any(remarks):
        table["Note"] = remarks
    warned = [f"{row.id} warned: {warning}" for row in rows for warning in row.warnings[:1]]
    return Leaderboard(rows, aim, metrics, table, verdict, [*filter(None, notes), *warned])


def _behind(scorer: Scorer, row: Evaluation, leader: Evaluation, metric: Metric) -> float:
    """How much better the leader did on the rows that this row was scored on."""
    # Against a leader that learned from more rows, a sample's gap would look too large.
    if not row.predictions or (alike := row.rival or leader.on_rows_of(row.folds)) is None:
        return math.nan
    return metric.sign * (scorer.mean(alike, metric) - scorer.mean(row, metric)) + 0.0


def _remark(
    scorer: Scorer,
    row: Evaluation,
    metrics: list[Metric],
    tested: list[Evaluation],
    on_holdout: Evaluation | None,
) -> str:
    remarks = [scorer.task.kind.row_note(scorer.task, row)]
    remarks += [scorer.reason(row, metric) for metric in metrics]
    if on_holdout is not None:
        reasons = [on_holdout.stopped, *(scorer.reason(on_holdout, metric) for metric in metrics)]
        remarks += [f"on the holdout, {why}" for why in reasons if why and why not in remarks]
    if row.ok and row not in tested:
        where = "the holdout" if row.on_holdout else f"{len(row.folds)} other folds"
        remarks.append(f"scored on {where}, so not tested against the leader")
    return "; ".join(filter(None, remarks))
