"""What each kind of task adds to the display, from `automl.tasks.<kind>.display`.

A part is imported when it is first needed, so only plots and reports load matplotlib.
"""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

from automl.task_kind import TaskKind

if TYPE_CHECKING:
    from automl.data.task import Task
    from automl.display.explanations import Explanation
    from automl.display.glossary import Term
    from automl.display.pages.blocks import Block, Section
    from automl.display.plots.catalog import Plot
    from automl.display.plots.chart import Chart
    from automl.inspection.scored_model import Subject
    from automl.metrics.outcome import Outcome


class Words(Protocol):
    TERMS: dict[str, Term]
    """By the metric's id."""
    DUMMY: str
    """What the dummy does."""

    def meanings(self, task: Task) -> Mapping[str, str]:
        """Each built-in metric in a sentence or two that suit this target, by its id."""

    def result(self, task: Task, outcome: Outcome) -> str:
        """How a model did, with no metric named. It follows the model's name in a sentence."""

    def explain(self, outcome: Outcome, lead: str) -> Explanation:
        """Each metric's formula with these rows' numbers in it."""


class Plots(Protocol):
    ABOUT: str
    PLOTS: dict[str, Plot]
    """The default comes first."""

    def overview(self, subject: Subject) -> list[Chart]:
        """For `evaluate_model`. The first holds the scores as its table."""


class Report(Protocol):
    def assurances(self, subject: Subject) -> list[str]:
        """What else the first screen says about the saved model."""

    def mistakes(self, outcome: Outcome) -> list[Block]:
        """Where any row of the leaderboard goes wrong."""

    def about_model(self, subject: Subject) -> list[Block]:
        """The same for the saved model, in more detail."""

    def charts(self, subject: Subject) -> dict[str, Chart]: ...

    def sections(self, subject: Subject) -> list[Section]:
        """Sections for making choices. They get out-of-fold rows where there are any."""


def words_of(kind: TaskKind) -> Words:
    return cast(Words, import_module(f"automl.tasks.{kind.NAME}.display.words"))


def plots_of(kind: TaskKind) -> Plots:
    return cast(Plots, import_module(f"automl.tasks.{kind.NAME}.display.plots"))


def report_of(kind: TaskKind) -> Report:
    return cast(Report, import_module(f"automl.tasks.{kind.NAME}.display.report"))


if TYPE_CHECKING:  # So that mypy holds each module to its protocol.
    from automl.tasks.classification.display import plots, report, words
    from automl.tasks.regression.display import plots as number_plots
    from automl.tasks.regression.display import report as number_report
    from automl.tasks.regression.display import words as number_words

    _WORDS: tuple[Words, ...] = (words, number_words)
    _PLOTS: tuple[Plots, ...] = (plots, number_plots)
    _REPORTS: tuple[Report, ...] = (report, number_report)
