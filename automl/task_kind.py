"""The one seam between the shared core and what depends on the kind of target."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, cast

if TYPE_CHECKING:
    import pandas as pd

    from automl.arrays import Array
    from automl.data.checks import Finding
    from automl.data.target import Target
    from automl.data.task import Task
    from automl.metrics.outcome import Prediction, ScoreKind
    from automl.metrics.registry import Metric
    from automl.modeling.combiners import Combiner, FittedCombiner
    from automl.modeling.estimators import Learner
    from automl.modeling.fitting import Encoded
    from automl.modeling.intervals import Intervals
    from automl.modeling.recipe import Single
    from automl.modeling.spec import ModelSpec
    from automl.reading.table import Table
    from automl.results.aim import Aim
    from automl.results.evaluation import Evaluation
    from automl.results.scoring import Scorer
    from automl.settings import Setup

# In the order in which they are offered a target.
NAMES = ("classification", "regression")


class TaskKind(Protocol):
    """Each package in `automl.tasks` is one of these. Shared code reaches it as `target.kind`."""

    NAME: str
    ESTIMATOR: str
    """How the libraries end their class names: Classifier or Regressor."""
    OWN_OPTIONS: tuple[str, ...]
    """The options of `setup` that no other kind takes."""
    METRICS: tuple[Metric, ...]
    DEFAULT_METRIC: str
    IMPORTANCE_METRICS: tuple[str, ...]
    """The first of these that a model can be scored by measures its columns' importance."""
    MODELS: tuple[ModelSpec, ...]
    TARGET_TYPE: str
    """For scikit-learn's TargetEncoder."""
    f_test: Callable[[Array, Array], tuple[Array, Array]]

    # The target

    def suits(self, values: pd.Series) -> bool:
        """Whether to take this target when the user names no task."""

    def read_target(
        self, table: Table, name: str, settings: Setup
    ) -> tuple[Target, Array, list[str]]:
        """The target, its encoded value in each row, and notes for the user."""

    def target_from_json(self, data: Mapping[str, Any]) -> Target:
        """The inverse of `Target.to_json`."""

    def findings(self, task: Task) -> Iterator[Finding]:
        """The checks that read the target, such as for a column that gives it away."""

    def describe_target(self, task: Task) -> dict[str, str]:
        """Rows of the setup table."""

    # Fitting and combining

    def fit_learner(self, recipe: Single, data: Encoded, seconds: float) -> Learner:
        """Fit one estimator. After `seconds`, one that stops early keeps its best round so far."""

    def default_meta_model(self) -> Any:
        """The estimator on top of a stack."""

    def fit_combiner(
        self,
        rule: Combiner,
        members: Sequence[Prediction],
        y: Array,
        weights: Array | None,
        folds: Array,
    ) -> FittedCombiner:
        """Learn from out-of-fold predictions. `folds` holds the number of each row's fold."""

    def plain_average(self, members: Sequence[Prediction], kind: ScoreKind) -> Prediction:
        """The members combined with nothing learned, as scores of this kind."""

    def intervals(self, task: Task, evaluation: Evaluation) -> Intervals | None:
        """What a model needs to give an interval for each row, if this kind has those."""

    # Judging

    def with_threshold(self, task: Task, evaluation: Evaluation) -> Evaluation:
        """The evaluation with its entry's threshold, if it has one, applied to every fold."""

    def baseline(self, task: Task, like: Evaluation, metric: Metric) -> Evaluation:
        """The dummy's predictions on another row's folds. They need no fit."""

    def second_aim(self, task: Task) -> Aim | None:
        """What to rank by if the default metric turns out to say nothing of this target."""

    def tuning_aim(self, task: Task, metric: Metric) -> Aim:
        """How settings are judged when the user names this metric."""

    def row_note(self, task: Task, row: Evaluation) -> str | None:
        """What is wrong with a row's predictions that its scores do not explain."""

    def model_warning(self, task: Task, row: Evaluation) -> str | None:
        """What to know before using this one model."""

    def advice(self, scorer: Scorer, leader: Evaluation, metric: Metric, option: str) -> list[str]:
        """Where the metric, named by `option`, rewards what the user is unlikely to want."""


def kind_named(name: str = NAMES[0]) -> TaskKind:
    """A kind is imported only when it is used, and above all that it is written with."""
    return cast(TaskKind, importlib.import_module(f"automl.tasks.{name}"))
