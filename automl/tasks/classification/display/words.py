"""Results about classes in plain words."""

from automl.data.task import Task
from automl.metrics.outcome import Outcome
from automl.tasks.classification.display.explaining import explain as explain
from automl.tasks.classification.display.formulas import cells
from automl.tasks.classification.display.terms import TERMS as TERMS
from automl.tasks.classification.thresholds import class_shares

DUMMY = "guesses the same class for every row"
# With more than two classes, no row is "positive".
_PER_CLASS = {
    "auc": "The area under the ROC curve: the chance that a row of a class scores higher for that "
    "class than another row does. 0.5 is guessing and 1 is perfect.",
    "recall": "The share of a class's rows that the model finds. From 0 to 1.",
    "precision": "The share of the rows given a class that really belong to it. From 0 to 1.",
    "f1": "The harmonic mean of a class's precision and recall. From 0 to 1.",
    "specificity": "The share of the other classes' rows that are not given a class. From 0 to 1.",
    "pr_auc": "The average precision met while going down the ranked rows to find all of a class. "
    "From 0 to 1.",
}


def amount(value: float) -> str:
    """A count of rows, or a sum of their weights."""
    return f"{value:,.0f}" if value % 1 == 0 or value >= 1000 else f"{value:.4g}"


def meanings(task: Task) -> dict[str, str]:
    found = {id: term.brief for id, term in TERMS.items()}
    if task.target.positive is not None:
        return found
    joined = f"This is the {task.settings.average} average over the classes."
    return found | {id: f"{words} {joined}" for id, words in _PER_CLASS.items()}


def result(task: Task, outcome: Outcome) -> str:
    counts, classes, positive = outcome.counts, task.target.classes, task.target.positive
    if positive is None:
        usual, right = class_shares(task, task.split).argmax(), float(counts.hits.sum())
        return (
            f"names the right class for {amount(right)}, or {right / counts.total:.1%}. Always "
            f"guessing the commonest, {classes[usual]!r}, is right for "
            f"{amount(counts.actual[usual])}."
        )
    tp, fp, fn, tn = cells(counts, positive)
    return (
        f"catches {amount(tp)} of the {amount(tp + fn)} where {task.target.name} is "
        f"{classes[positive]!r}, with {amount(fp)} false alarm{'s' * (fp != 1)} among the other "
        f"{amount(fp + tn)}."
    )
