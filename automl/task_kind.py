"""The one seam between the shared core and what depends on the kind of target."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol, cast

if TYPE_CHECKING:
    from automl.data.task import Task
    from automl.metrics.outcome import Prediction, ScoreKind
    from automl.metrics.registry import Metric
    from automl.results.aim import Aim
    from automl.results.evaluation import Evaluation
    from automl.results.scoring import Scorer


class TaskKind(Protocol):
    """Each package in `automl.tasks` is one of these."""

    DEFAULT_METRIC: str

    def plain_average(self, members: Sequence[Prediction], kind: ScoreKind) -> Prediction:
        """The members combined with nothing learned, as scores of this kind."""

    def with_threshold(self, task: Task, evaluation: Evaluation) -> Evaluation:
        """The evaluation with its entry's threshold, if it has one, applied to every fold."""

    def baseline(self, task: Task, like: Evaluation, metric: Metric) -> Evaluation:
        """The dummy's predictions on another row's folds. They need no fit."""

    def second_aim(self, task: Task) -> Aim | None:
        """What to rank by if the default metric turns out to say nothing of this target."""

    def tuning_aim(self, task: Task, metric: Metric) -> Aim:
        """How settings are judged when the user names this metric."""

    def advice(self, scorer: Scorer, leader: Evaluation, metric: Metric, option: str) -> list[str]:
        """Where the metric, named by `option`, rewards what the user is unlikely to want."""


def kind_of(task: Task) -> TaskKind:
    return cast(TaskKind, importlib.import_module("automl.tasks.classification"))
