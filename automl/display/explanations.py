"""Show how a model's scores are worked out, in a terminal and in a notebook."""

import html
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import wcwidth

from automl.data.task import Task
from automl.display import tables, text
from automl.display.board import pooled
from automl.display.console import Console
from automl.display.glossary import WIDTH
from automl.display.kinds import words_of
from automl.display.tables import Sheet
from automl.results.evaluation import Evaluation


@dataclass(frozen=True)
class Passage:
    heading: str
    formulas: Sequence[str]
    prose: Sequence[str]


@dataclass(eq=False, repr=False)
class Explanation:
    """`str()` gives the text, and `scores` the unrounded numbers by leaderboard name."""

    scores: pd.Series
    _lead: Sequence[str]
    _table: Sheet
    _sections: Sequence[Passage]
    _shown: bool = False
    _shown_in_cell: int | None = None

    def __str__(self) -> str:
        parts = [*map(_wrapped, self._lead), tables.terminal(self._table, WIDTH)]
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

        parts = [tagged("p", self._lead), tables.as_html(self._table)]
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


def explain_model(task: Task, evaluation: Evaluation) -> Explanation:
    outcome = pooled(task, evaluation)
    distinct = len(np.unique(evaluation.rows))
    lead = (
        f"{evaluation.name}, on {distinct:,} training rows, each predicted by a model that "
        "was fitted without it (cross-validation). The holdout is not used. The rows of the "
        f"{len(evaluation.folds)} folds are pooled here, so the scores differ slightly from the "
        "leaderboard's, which are means over the folds."
    )
    if distinct < len(outcome.y):
        lead += " A row counts once for each fold that scores it."
    if outcome.weights is not None:
        lead += " Each row counts by its weight."
    return words_of(task.kind).explain(outcome, lead)
