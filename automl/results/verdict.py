"""What a leaderboard allows one to conclude, in numbers and in plain words."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from automl.data.task import Task
from automl.errors import listed
from automl.metrics.outcome import Prediction
from automl.metrics.registry import Metric
from automl.metrics.threshold import Goal
from automl.modeling.recipe import Single
from automl.results.evaluation import Entry, Evaluation, class_shares, with_threshold
from automl.results.scoring import Scorer
from automl.results.uncertainty import ALPHA, expected_score, is_better

_IMBALANCED_SHARE = 0.75


@dataclass(frozen=True, repr=False)
class Verdict:
    """Models are named by their leaderboard ids.

    `expected_score` is `score` corrected for the winner's having been picked, and `interval` is
    its 95% interval. `partial` says that racing or tuning made choices that it cannot see.
    """

    winner: str
    metric: str
    score: float
    tied: list[str]
    quickest: str
    beats_dummy: bool
    dummy_score: float
    expected_score: float
    interval: tuple[float, float]
    partial: bool
    lines: tuple[str, ...]

    def __str__(self) -> str:
        return "\n".join(self.lines)

    def __repr__(self) -> str:
        return "\n".join(textwrap.fill(line, 80, subsequent_indent="  ") for line in self.lines)


def judge(
    task: Task,
    scorer: Scorer,
    finished: Sequence[Evaluation],
    metric: Metric,
    partial: bool,
    searched: bool = False,
    kept: Evaluation | None = None,
) -> Verdict:
    """`finished` holds the models that ran every fold, best first; `searched`, by `auto_model`.

    A row `kept` although another scored better is the winner, and was not picked by its score.
    """
    first = finished[0]
    leader = kept if kept and scorer.merit(kept, metric) < scorer.merit(first, metric) else first
    rivals = [each for each in finished if each is not leader]
    candidates = finished if leader is first else [leader]
    # Bonferroni: the truly best model may lose by chance to any of the others.
    risk = ALPHA / max(len(finished) - 1, 1)
    tied = [leader, *(e for e in rivals if not is_better(scorer, first, e, metric, risk))]
    quickest = min(tied, key=lambda each: sum(each.seconds))
    dummy = _baseline(task, leader, metric)
    score, dummy_score = scorer.mean(leader, metric), scorer.mean(dummy, metric)
    beats_dummy = math.isnan(dummy_score) or is_better(scorer, leader, dummy, metric, risk)
    expected, interval = expected_score(scorer, candidates, metric)
    lines = [_winner_line(leader, metric, score, expected, interval, len(candidates), partial)]
    if leader is not first:
        lines.append(
            f"It is returned although {first.id} scored {scorer.mean(first, metric):.4f}: on so "
            "few rows a lead is too often luck, and a blend's probabilities are safer."
        )
    if len(tied) > 1:
        others = listed([each.id for each in tied[1:]], 15).replace("'", "")
        pick = "" if quickest.id == "dummy" else f" The quickest of the tied is {quickest.id}."
        lines.append(f"Too close to call against {others}.{pick}")
    elif len(finished) > 1:
        lines.append("It is clearly ahead of every other model that finished.")
    if not beats_dummy:
        fails = "Nothing clearly beats" if leader is first else "It does not clearly beat"
        lines.append(
            f"{fails} the dummy, which ignores the columns and has {metric.name} {dummy_score:.4f}."
        )
    lines += filter(None, [_metric_advice(task, metric, leader, searched)])
    return Verdict(
        winner=leader.id,
        metric=metric.name,
        score=score,
        tied=[each.id for each in tied],
        quickest=quickest.id,
        beats_dummy=beats_dummy,
        dummy_score=dummy_score,
        expected_score=expected,
        interval=interval,
        partial=partial,
        lines=tuple(lines),
    )


def _baseline(task: Task, like: Evaluation, metric: Metric) -> Evaluation:
    """The dummy's predictions, which need no fit and so exist even if it was not asked for."""
    predictions = []
    for fold in like.folds:
        scores = np.tile(class_shares(task, fold), (len(fold.valid), 1))
        predictions.append(Prediction(scores.argmax(1), scores, "probability"))
    # It gets the leader's advantage: at a low threshold, even the dummy has some F1.
    rule = like.entry.threshold
    if isinstance(rule, Goal):
        rule = Goal(metric) if metric.reads == "label" else None
    elif like.recipe.kind != "probability":
        rule = None
    entry = Entry(Single("dummy", "Dummy", None, "codes"), rule)
    return with_threshold(task, Evaluation(entry, "dummy", "Dummy", like.folds, tuple(predictions)))


def _winner_line(
    leader: Evaluation,
    metric: Metric,
    score: float,
    expected: float,
    interval: tuple[float, float],
    candidates: int,
    partial: bool,
) -> str:
    name = leader.name if leader.id == leader.name else f"{leader.name} [{leader.id}]"
    line = f"{name} {'leads with' if candidates > 1 else 'has'} {metric.name} {score:.4f}."
    if math.isnan(expected):
        return line
    line += (
        f" On new rows expect {expected:.3f} (95% interval {interval[0]:.3f} to {interval[1]:.3f})"
    )
    if partial:
        return f"{line}; after racing or tuning, the correction for its being picked is partial."
    return (
        f"{line}, allowing for its being the best of {candidates}."
        if candidates > 1
        else f"{line}."
    )


def _metric_advice(task: Task, metric: Metric, leader: Evaluation, searched: bool) -> str | None:
    """Where the metric rewards something that the user is unlikely to want."""
    rule = leader.entry.threshold
    if isinstance(rule, Goal) and rule.one_sided:
        return (
            f"A threshold chosen for {rule.metric.name} alone calls nearly every row the same. "
            "Choose it for 'F1' or 'Macro F1', which weigh both kinds of mistake."
        )
    share = np.bincount(task.y[task.split.train]).max() / len(task.split.train)
    if share < _IMBALANCED_SHARE or metric.id != "acc":
        return None
    threshold = "" if task.target.positive is None else " with tune_threshold=True"
    how = "optimize='Macro F1'" if searched else f"sort='Macro F1'{threshold}, or 'PR AUC'"
    return (
        f"One class holds {share:.0%} of the rows, so Accuracy says little of the rest. Try {how}."
    )
