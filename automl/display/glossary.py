"""Look a built-in metric up, and explain it with a worked example."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from automl.display.kinds import words_of
from automl.errors import unknown
from automl.metrics.registry import Metrics
from automl.task_kind import NAMES, kind_named

WIDTH = 79


@dataclass(frozen=True)
class Term:
    """One metric. `example` is its formula worked out for the rows that `given` describes."""

    title: str
    japanese: str
    formula: str
    meaning: str
    matters: str
    reading: str
    example: str
    given: str
    also: tuple[str, ...] = ()
    key: Sequence[str] = ()
    """What the formula's abbreviations stand for."""

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.japanese})"

    @property
    def brief(self) -> str:
        return f"{self.meaning} {self.reading}"

    @property
    def prose(self) -> list[str]:
        matters = f"It matters {self.matters[0].lower()}{self.matters[1:]}"
        return [self.meaning, matters, self.reading]


def _term(name: str) -> Term:
    known: list[str] = []
    for kind in map(kind_named, NAMES):
        metrics, terms = Metrics(kind), words_of(kind).TERMS
        if name in metrics:
            return terms[metrics[name].id]
        for term in terms.values():
            names = (term.title, term.japanese, *term.also)
            if "".join(name.split()).casefold() in map(str.casefold, names):
                return term
        known += [metric.name for metric in metrics]
    raise unknown("metric", name, known)


def explain_metric(name: str) -> str:
    """One metric of either kind of task, found by any of its names."""
    term = _term(name)
    lines = [term.heading, textwrap.fill(term.meaning, WIDTH)]
    sections = {
        "Formula": [term.formula],
        "Example": [term.given, term.example],
        "When it matters": [term.matters],
        "How to read it": [term.reading],
    }
    if term.key:
        sections["The counts"] = list(term.key)
    for heading, paragraphs in sections.items():
        lines += ["", heading]
        lines += [textwrap.indent(textwrap.fill(text, WIDTH - 2), "  ") for text in paragraphs]
    return "\n".join(lines)
