"""What a classifier is measured against, and when Accuracy says too little."""

import numpy as np

from automl.data.task import Task
from automl.errors import listed
from automl.metrics.outcome import Prediction
from automl.metrics.registry import Metric, Metrics
from automl.metrics.threshold import Goal
from automl.modeling.recipe import BASELINE, Single
from automl.results.aim import Aim
from automl.results.evaluation import Entry, Evaluation
from automl.results.scoring import Scorer
from automl.results.uncertainty import clearly_beat
from automl.results.verdict import shown
from automl.tasks.classification.costs import constant_costs
from automl.tasks.classification.thresholds import class_shares, with_threshold
from automl.wording import spelled

_UNEVEN_RATIO, _DOMINANT_SHARE = 2, 0.75
# The dummy never guesses the rarer class, so a coin beats it on these.
_REWARD_GUESSING = ("recall", "precision", "f1", "macro_f1")


def baseline(task: Task, like: Evaluation, metric: Metric) -> Evaluation:
    predictions = []
    for fold in like.folds:
        scores = np.tile(class_shares(task, fold), (len(fold.valid), 1))
        labels = scores.argmax(1)
        if metric.is_cost:
            labels[:] = constant_costs(task, fold.train, metric).argmin()
        predictions.append(Prediction(labels, scores, "probability"))
    # It gets the leader's advantage: at a low threshold, even the dummy has some F1.
    rule = like.entry.threshold
    if metric.is_cost:
        rule = None
    elif isinstance(rule, Goal):
        rule = Goal(metric) if metric.reads == "label" else None
    elif like.recipe.kind != "probability":
        rule = None
    entry = Entry(Single(BASELINE, "Dummy", None, "codes"), rule)
    return with_threshold(
        task, Evaluation(entry, BASELINE, "Dummy", like.folds, tuple(predictions))
    )


def _uneven(task: Task) -> bool:
    shares = class_shares(task, task.split)
    return bool(shares.max() >= _UNEVEN_RATIO * shares[shares > 0].min())


def tuning_aim(task: Task, metric: Metric) -> Aim:
    """At 0.5 a rare class is seldom called, and F1 would say more of that than of the settings."""
    of_f1 = metric.id in ("f1", "macro_f1") and not metric.custom
    if of_f1 and task.target.positive is not None and _uneven(task):
        reason = "The classes are uneven, so each setting is judged at its own best threshold."
        return Aim(metric, Goal(metric), reason)
    return Aim.at(metric)


def second_aim(task: Task) -> Aim | None:
    shares, metrics = class_shares(task, task.split), Metrics()
    if not _uneven(task):
        return None
    metric, has_threshold = metrics["Macro F1"], task.target.positive is not None
    reason = (
        f"No model clearly beats the dummy on Accuracy, since always answering "
        f"{task.target.classes[shares.argmax()]!r} is right for {shares.max():.0%} of the rows. So "
        "the models are judged by Macro F1, which counts every class equally"
        + (", each at its own best threshold." if has_threshold else ".")
    )
    return Aim(metric, Goal(metric) if has_threshold else None, reason, evidence=metrics["AUC"])


def advice(scorer: Scorer, leader: Evaluation, metric: Metric, option: str) -> list[str]:
    task, rule = scorer.task, leader.entry.threshold
    if isinstance(rule, Goal) and rule.one_sided:
        return [
            f"A threshold chosen for {rule.metric.name} alone calls nearly every row the same. "
            "Choose it for 'F1' or 'Macro F1', which weigh both kinds of mistake."
        ]
    if metric.is_cost:
        return [_against_no_model(scorer, leader, metric)]
    if metric.id in _REWARD_GUESSING and not metric.custom:
        kappa = Metrics()["Kappa"]
        dummy = baseline(task, leader, metric)
        lucky = clearly_beat(scorer, [leader], dummy, metric) > clearly_beat(
            scorer, [leader], baseline(task, leader, kappa), kappa
        )
        if not lucky[0]:
            return []
        return [
            f"Random guesses would also beat the dummy on {metric.name}. Kappa allows for that, "
            "and does not show this model to be better than chance."
        ]
    share = class_shares(task, task.split).max()
    if share < _DOMINANT_SHARE or metric.id != "acc":
        return []
    how = spelled(option, "Macro F1")
    if option == "sort" and task.target.positive is not None and not leader.on_holdout:
        how += f" with {spelled('tune_threshold', True)}"
    return [
        f"One class holds {share:.0%} of the rows, so Accuracy says little about the rest. "
        f"To give the rest equal weight, try {how}."
    ]


def _against_no_model(scorer: Scorer, leader: Evaluation, metric: Metric) -> str:
    task, positive = scorer.task, scorer.task.target.positive
    costs = np.mean([constant_costs(task, fold.valid, metric) for fold in leader.folds], axis=0)
    called = int(costs.argmin()) if positive is None else positive
    line = f"Calling every row {task.target.classes[called]!r} costs {shown(costs[called])} a row"
    line += "" if positive is None else f", and calling none {shown(costs[1 - positive])}"
    saved = costs.min() - scorer.mean(leader, metric)
    return f"{line}. The leader " + (
        f"costs {shown(saved)} less than the cheapest such rule."
        if saved > 0
        else "does no better."
    )


def row_note(task: Task, row: Evaluation) -> None:
    """A classifier's scores show all that is wrong with it."""


def intervals(task: Task, evaluation: Evaluation) -> None:
    """A class has a probability, not an interval."""


def model_warning(task: Task, row: Evaluation) -> str | None:
    target, called = task.target, Prediction.join(row.predictions).answers
    missed = [target.classes[k] for k in np.setdiff1d(task.y[row.rows], called)]
    if not missed or row.recipe.id == BASELINE:
        return None
    way = spelled("fix_imbalance", True) if target.positive is None else "optimize_threshold"
    return f"it never predicts {listed(missed, 5)}. {way} can change that."
