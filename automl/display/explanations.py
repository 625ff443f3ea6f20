"""Explain a confusion matrix, or a model's, in a terminal and in a notebook."""

import html
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import wcwidth

from automl.data.task import Task
from automl.display import tables, text
from automl.display.console import Console
from automl.display.formulas import Working, by_class, cells, share, size, workings
from automl.display.glossary import CELLS, TERMS, WIDTH, grade
from automl.display.tables import Sheet
from automl.errors import InputError
from automl.metrics import counts
from automl.metrics.counts import Counts
from automl.metrics.outcome import Outcome, Prediction
from automl.metrics.registry import Metrics
from automl.results.evaluation import Evaluation, outcome_of

_NAMES = ("tp", "fp", "fn", "tn")
# Above this, the products in kappa and MCC lose the digits that tell a rare class.
_LARGEST_COUNT = 10**10
_IMBALANCE, _FLATTERY = 2, 0.1
_NO_AUC = "It needs each row's score, so counts cannot give it. Pass a model to explain_metrics."
_MORE = "explain_metrics takes this result, and says when each metric matters and how to read it."


@dataclass(frozen=True)
class _Section:
    heading: str
    formulas: Sequence[str]
    prose: Sequence[str]


@dataclass(eq=False, repr=False)
class Explanation:
    """`str()` gives the text, and `scores` the unrounded numbers by leaderboard name."""

    scores: pd.Series
    _lead: Sequence[str]
    _matrix: Sheet
    _sections: Sequence[_Section]
    _shown: bool = False
    _shown_in_cell: int | None = None

    def __str__(self) -> str:
        parts = [*map(_wrapped, self._lead), tables.terminal(self._matrix, WIDTH)]
        for section in self._sections:
            lines = [_formula_lines(formula) for formula in section.formulas]
            lines += [_wrapped(point, "  - ") for point in section.prose]
            parts.append("\n".join([section.heading, *lines]))
        return "\n\n".join(parts)

    def __repr__(self) -> str:
        """Short once shown, as a prompt would otherwise echo the text a second time."""
        return "<Explanation: print it to read it again>" if self._shown else str(self)

    def show(self, console: Console) -> None:
        if not console.verbose:
            return
        if console.rich:
            self._ipython_display_()
        else:
            console.notes(str(self).split("\n"))
        self._shown, self._shown_in_cell = True, _current_cell()

    def _ipython_display_(self) -> None:
        """As the value of the cell that has just shown it, it shows nothing."""
        from IPython.display import display

        if not self._shown or self._shown_in_cell != _current_cell():
            forms = {"text/plain": str(self), "text/html": self._html()}
            display(forms, raw=True)  # type: ignore[no-untyped-call]

    def _html(self) -> str:
        def tagged(tag: str, prose: Sequence[str]) -> str:
            return "".join(f"<{tag}>{html.escape(text.plain(each))}</{tag}>" for each in prose)

        parts = [tagged("p", self._lead), tables.as_html(self._matrix)]
        for section in self._sections:
            parts.append(f'<p style="margin:1em 0 .25em"><b>{section.heading}</b></p>')
            if formulas := html.escape("\n".join(section.formulas)):
                parts.append(f'<pre style="margin:.4em 1em;white-space:pre-wrap">{formulas}</pre>')
            if points := tagged("li", section.prose):
                parts.append(f'<ul style="margin:0">{points}</ul>')
        body = "".join(parts)
        return f'<div class="tex2jax_ignore mathjax_ignore" style="max-width:52em">{body}</div>'


def _current_cell() -> int | None:
    ipython: Any = sys.modules.get("IPython")
    return getattr(ipython and ipython.get_ipython(), "execution_count", None)


def _wrapped(paragraph: str, indent: str = "") -> str:
    lines = wcwidth.wrap(text.plain(paragraph), WIDTH - len(indent), break_on_hyphens=False)
    return indent + f"\n{' ' * len(indent)}".join(lines)


def _formula_lines(formula: str) -> str:
    """A result that does not fit goes below its formula."""
    left, _, result = formula.rpartition(" = ")
    if left and len(formula) + 2 > WIDTH:
        return f"{_wrapped(left, '  ')}\n  = {result}"
    return _wrapped(formula, "  ")


def explain_counts(given: Any, *, brief: bool = False) -> Explanation:
    """`brief` leaves out the advice and keeps the working."""
    read = _read_counts(given)
    c = Counts.binary(**read)
    explanation = _explain(c, None, ("negative", "positive"), [f"Of {size(c.total)} rows:"], brief)
    explanation.scores.attrs["counts"] = read
    return explanation


def explain_model(task: Task, evaluation: Evaluation) -> Explanation:
    outcome = outcome_of(task, evaluation.rows, Prediction.join(evaluation.predictions))
    names, positive = [repr(str(label)) for label in task.target.classes], task.target.positive
    distinct = len(np.unique(evaluation.rows))
    lead = (
        f"{evaluation.name}, on {distinct:,} training rows, each predicted by a model that "
        "was fitted without it (cross-validation). The holdout is not used. The counts of the "
        f"{len(evaluation.folds)} folds are pooled here, so the scores differ slightly from the "
        "leaderboard's, which are means over the folds."
    )
    if distinct < len(outcome.y):
        lead += " A row counts once for each fold that scores it."
    if outcome.weights is not None:
        lead += " Each row counts by its weight."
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
    sections = [] if brief else [_Section("The counts", [], key)]
    sections += [_section(step, brief) for step in steps]
    if outcome is None:
        sections.append(_Section(_heading("auc"), [], [_NO_AUC]))
    if warning := _flattery(c, names):
        sections.append(_Section("Warning: accuracy flatters this table", [], [warning]))
    if brief:
        sections.append(_Section("More", [], [_MORE]))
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


def _section(step: Working, brief: bool) -> _Section:
    term, prose = TERMS[step.id], [step.remark] if step.remark else []
    if not brief:
        word = grade(step.value, step.id)
        prose += [
            term.meaning,
            f"It matters {term.matters[0].lower()}{term.matters[1:]}",
            term.reading + (f" The grade here: {word}." if word else ""),
        ]
    return _Section(_heading(step.id), step.lines, prose)


def _heading(id: str) -> str:
    return f"{TERMS[id].title} ({TERMS[id].japanese})"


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
