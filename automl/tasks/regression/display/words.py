"""Results about numbers in plain words, and each metric's working."""

import numpy as np
import pandas as pd

from automl.arrays import Array
from automl.data.task import Task
from automl.display.explanations import Explanation, Passage
from automl.display.tables import Sheet
from automl.metrics.outcome import Outcome
from automl.results.verdict import shown
from automl.tasks.regression.display.terms import TERMS as TERMS
from automl.tasks.regression.metrics import METRICS

DUMMY = "always guesses the mean"
_ROWS_SHOWN = 5


def meanings(task: Task) -> dict[str, str]:
    return {id: term.brief for id, term in TERMS.items()}


def result(task: Task, outcome: Outcome) -> str:
    train = task.split.train
    mean = float(np.average(task.y[train], weights=task.weights_of(train)))
    model, dummy = (
        shown(np.abs(outcome.y - guess) @ outcome.mass / outcome.mass.sum())
        for guess in (outcome.prediction.answers, mean)
    )
    return (
        f"predicts {task.target.name} with an average error of {model}. Always guessing the mean, "
        f"{shown(mean)}, has an average error of {dummy}."
    )


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:z,.6g}"


def explain(outcome: Outcome, lead: str) -> Explanation:
    actual, predicted = outcome.y, outcome.prediction.answers
    errors, rows = actual - predicted, _number(outcome.mass.sum())

    def total(values: Array) -> str:
        return _number(float(values @ outcome.mass))

    with np.errstate(all="ignore"):  # The working of an undefined score is not shown.
        spread = actual - np.average(actual, weights=outcome.mass)
        workings = {
            "mae": f"{total(np.abs(errors))} / {rows}",
            "mse": f"{total(errors**2)} / {rows}",
            "rmse": f"sqrt({total(errors**2)} / {rows})",
            "r2": f"1 - {total(errors**2)} / {total(spread**2)}",
            "rmsle": f"sqrt({total((np.log1p(actual) - np.log1p(predicted)) ** 2)} / {rows})",
            "mape": f"{total(np.abs(errors / actual))} / {rows}",
        }
    scores, passages = {}, []
    for metric in METRICS:
        term, (score, reason) = TERMS[metric.id], metric.score(outcome)
        scores[metric.name] = score
        working = [] if reason else [f"= {workings[metric.id]} = {_number(score)}"]
        prose = [f"{reason}.", *term.prose] if reason else term.prose
        passages.append(Passage(term.heading, [f"= {term.formula}", *working], prose))
    first = pd.DataFrame({"Actual": actual, "Predicted": predicted, "Error": errors})
    intro = [lead, "An error is the actual value less the predicted one. The first rows:"]
    sheet = Sheet(first.head(_ROWS_SHOWN))
    return Explanation(pd.Series(scores, name="Score"), intro, sheet, passages)
