"""Explain a confusion matrix: each metric's working, and whether accuracy flatters it."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from automl.display.explanations import Explanation, Passage
from automl.display.glossary import WIDTH
from automl.display.tables import Sheet
from automl.errors import InputError
from automl.metrics import counts
from automl.metrics.counts import Counts
from automl.metrics.outcome import Outcome
from automl.metrics.registry import Metrics
from automl.tasks.classification.display.formulas import (
    Working,
    by_class,
    cells,
    share,
    size,
    workings,
)
from automl.tasks.classification.display.terms import CELLS, TERMS, grade

_NAMES = ("tp", "fp", "fn", "tn")
# Above this, the products in kappa and MCC lose the digits that tell a rare class.
_LARGEST_COUNT = 10**10
_IMBALANCE, _FLATTERY = 2, 0.1
_NO_AUC = "It needs each row's score, so counts cannot give it. Pass a model to explain_metrics."
_MORE = "explain_metrics takes this result, and says when each metric matters and how to read it."


def explain_counts(given: Any, *, brief: bool = False) -> Explanation:
    """`brief` leaves out the advice and keeps the working."""
    read = _read_counts(given)
    c = Counts.binary(**read)
    explanation = _explain(c, None, ("negative", "positive"), [f"Of {size(c.total)} rows:"], brief)
    explanation.scores.attrs["counts"] = read
    return explanation


def explain(outcome: Outcome, lead: str) -> Explanation:
    names, positive = (
        [repr(str(label)) for label in outcome.target.classes],
        outcome.target.positive,
    )
    classes = (
        f"Each class in turn is the positive one, and the {outcome.average} average joins them."
        if positive is None
        else f"Positive class: {names[positive]}."
    )
    return _explain(outcome.counts, outcome, names, [lead, classes], brief=False)


def _read_counts(given: Any) -> dict[str, int]:
    if isinstance(given, pd.Series):
        given = given.attrs.get("counts") or given.to_dict()
    if isinstance(given, Mapping) and sorted(str(key).lower() for key in given) == sorted(_NAMES):
        read = {str(key).lower(): value for key, value in given.items()}
    elif isinstance(given, tuple | list) and len(given) == len(_NAMES):
        read = dict(zip(_NAMES, given, strict=True))
    else:
        # An array is refused, as scikit-learn's flattened matrix comes in another order.
        shown = repr(given)
        raise InputError(
            "explain_metrics takes one model, the result of score_counts, a dict with the keys "
            "tp, fp, fn and tn, or a tuple of four counts in that order; got "
            f"{shown if len(shown) < WIDTH else f'a {type(given).__name__}'}."
        )
    for name, value in read.items():
        number: Any = value if isinstance(value, Real) and not isinstance(value, bool) else -1
        if not 0 <= number <= _LARGEST_COUNT or number % 1:
            raise InputError(
                f"{name} counts rows, so it must be a whole number from 0 to "
                f"{_LARGEST_COUNT:,}; got {value!r}."
            )
    if not any(read.values()):
        raise InputError("tp, fp, fn and tn are all 0. Give the counts of at least one row.")
    return {name: int(value) for name, value in read.items()}


def _explain(
    c: Counts, outcome: Outcome | None, names: Sequence[str], lead: Sequence[str], brief: bool
) -> Explanation:
    steps, metrics = workings(c, outcome), Metrics()
    scores = {metrics[step.id].name: step.value for step in steps}
    if c.positive is not None:
        scores["Negative F1"] = float(by_class(counts.f1, c)[1 - c.positive])
    key = [f"{cell}, {meaning}" for cell, meaning in CELLS.items()]
    sections = [] if brief else [Passage("The counts", [], key)]
    sections += [_section(step, brief) for step in steps]
    if outcome is None:
        sections.append(Passage(TERMS["auc"].heading, [], [_NO_AUC]))
    if warning := _flattery(c, names):
        sections.append(Passage("Warning: accuracy flatters this table", [], [warning]))
    if brief:
        sections.append(Passage("More", [], [_MORE]))
    return Explanation(pd.Series(scores, name="Score"), lead, _matrix(c, names), sections)


def _matrix(c: Counts, names: Sequence[str]) -> Sheet:
    if c.positive is not None:
        tp, fp, fn, tn = map(size, cells(c, c.positive))
        columns = {
            "": ["Really positive", "Really negative"],
            "Called positive": [f"TP = {tp}", f"FP = {fp}"],
            "Called negative": [f"FN = {fn}", f"TN = {tn}"],
        }
        return Sheet(pd.DataFrame(columns))
    found = pd.DataFrame([cells(c, i)[:3] for i in range(len(names))], columns=["TP", "FP", "FN"])
    frame = found if (found % 1).any(axis=None) else found.astype(int)
    frame.insert(0, "Class", names)
    rates = {"Recall": counts.recall, "Prec.": counts.precision, "F1": counts.f1}
    return Sheet(frame.assign(**{name: by_class(rate, c) for name, rate in rates.items()}), 3)


def _section(step: Working, brief: bool) -> Passage:
    term, prose = TERMS[step.id], [step.remark] if step.remark else []
    if not brief:
        word = grade(step.value, step.id)
        prose += term.prose
        prose[-1] += f" The grade here: {word}." if word else ""
    return Passage(term.heading, step.lines, prose)


def _flattery(c: Counts, names: Sequence[str]) -> str | None:
    """A warning if the classes are unequal, and accuracy hides how badly one of them fares."""
    present, accuracy = np.flatnonzero(c.actual), counts.accuracy(c)
    fair = np.minimum(counts.balanced_accuracy(c), counts.macro_f1(c))
    if c.actual.max() < _IMBALANCE * c.actual[present].min() or accuracy - fair < _FLATTERY:
        return None
    largest, worst = int(c.actual.argmax()), int(present[by_class(counts.f1, c)[present].argmin()])
    recall, precision = (by_class(rate, c)[worst] for rate in (counts.recall, counts.precision))
    balanced_shows_it = accuracy - counts.balanced_accuracy(c) >= _FLATTERY
    better = "Macro F1, MCC or balanced accuracy" if balanced_shows_it else "Macro F1 or MCC"
    return (
        f"Accuracy is {share(accuracy)}, but the classes are imbalanced: always answering "
        f"{names[largest]} scores {share(c.actual[largest] / c.total)}. The {names[worst]} class "
        f"has recall {share(recall)} and precision {share(precision)}. Judge the model by "
        f"{better}."
    )
