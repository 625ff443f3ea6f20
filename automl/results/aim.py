"""What a search aims at when the user names no metric."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from automl.data.task import Task
from automl.metrics.registry import COST, Metric, Metrics
from automl.metrics.threshold import Goal
from automl.results.evaluation import Entry, Evaluation, folds_key
from automl.results.scoring import Scorer
from automl.results.uncertainty import clearly_beat, margins_ahead


@dataclass(frozen=True)
class Aim:
    """A metric to rank by. With a `goal`, each model is judged at its own best threshold.

    `reason` says why it stands in for the default metric. It does so only where the models also
    beat the dummy on `evidence`, a metric that random guesses cannot win.
    """

    metric: Metric
    goal: Goal | None = None
    reason: str | None = None
    evidence: Metric | None = None

    @classmethod
    def at(cls, metric: Metric) -> "Aim":
        """Costs say where to cut, so the cost of two classes is never judged at 0.5."""
        return cls(metric, Goal(metric) if metric.costs else None)

    def entry(self, entry: Entry) -> Entry:
        """A threshold that the model already has stays."""
        takes_goal = self.goal and entry.threshold is None and entry.recipe.kind != "label"
        return replace(entry, threshold=self.goal) if takes_goal else entry

    def row(self, task: Task, row: Evaluation) -> Evaluation:
        """The same predictions, as this aim would have them cut."""
        if row.rival:
            row = replace(row, rival=self.row(task, row.rival))
        entry = self.entry(row.entry)
        if entry is row.entry or len(row.predictions) < 2:
            return row
        return task.kind.with_threshold(task, replace(row, entry=entry))


def usual_aim(task: Task, metrics: Metrics) -> Aim:
    priced = any(metric.is_cost for metric in metrics)
    name = COST if priced else task.kind.DEFAULT_METRIC
    return Aim.at(metrics[name] if name in metrics else next(iter(metrics)))


def open_to_second_aim(scorer: Scorer, metrics: Metrics, rows: Sequence[Evaluation]) -> Aim | None:
    """The task's second aim, if it has one and none of these rows beats the dummy on the first."""
    second, usual = scorer.task.kind.second_aim(scorer.task), usual_aim(scorer.task, metrics).metric
    if second is None or usual.is_cost or second.metric not in list(metrics):
        return None
    return None if _any_beats(scorer, rows, usual) else second


def default_aim(
    scorer: Scorer,
    metrics: Metrics,
    rows: Sequence[Evaluation],
    rows_for: Callable[[Aim], Sequence[Evaluation]] | None = None,
) -> Aim:
    """The usual aim, unless no row beats the dummy by it and some row does by the second aim.

    `rows_for` gives the rows under the second aim, where that takes more than cutting these anew.
    """
    task, usual = scorer.task, usual_aim(scorer.task, metrics)
    second = open_to_second_aim(scorer, metrics, rows)
    if second is None or all(len(row.folds) < 2 for row in rows):
        return usual
    again = rows_for(second) if rows_for else [second.row(task, row) for row in rows]
    scored = _comparable(scorer, again, second.metric)
    if not scored or not _any_beats(scorer, [*again, *rows], second.evidence or second.metric):
        return usual
    dummy = task.kind.baseline(task, scored[0], second.metric)
    return second if margins_ahead(scorer, scored, dummy, second.metric).max() > 1 else usual


def _comparable(scorer: Scorer, rows: Sequence[Evaluation], metric: Metric) -> list[Evaluation]:
    """The rows with a whole score on the best one's folds, best first."""
    whole = [row for row in rows if row.ok and scorer.reason(row, metric) is None]
    whole.sort(key=lambda row: (row.on_holdout, -scorer.merit(row, metric)))
    return [row for row in whole if folds_key(row.folds) == folds_key(whole[0].folds)]


def _any_beats(scorer: Scorer, rows: Sequence[Evaluation], metric: Metric) -> bool:
    if not (scored := _comparable(scorer, rows, metric)):
        return False
    dummy = scorer.task.kind.baseline(scorer.task, scored[0], metric)
    return bool(clearly_beat(scorer, scored, dummy, metric).any())
