"""What a plot is about: one model, on the holdout or on the out-of-fold rows."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from automl.data.target import Target
from automl.errors import InputError
from automl.execution.session import Session
from automl.metrics.outcome import Outcome, Prediction, usual_threshold
from automl.metrics.registry import Metric
from automl.metrics.threshold import Goal
from automl.modeling.model import Model
from automl.reading.table import Rows
from automl.results.evaluation import Evaluation, outcome_of, scored_rows
from automl.results.holdout import holdout_rows
from automl.results.study import Study


@dataclass(frozen=True, eq=False)
class Subject:
    """Nothing is computed, and no use of the holdout is counted, until a plot asks for it.

    `evaluate` gives the model's out-of-fold predictions, and `session` is for further fits.
    """

    study: Study
    model: Model
    on_holdout: bool
    evaluate: Callable[[Model], Evaluation]
    session: Callable[[], AbstractContextManager[Session]]
    asked_metric: Metric | None = None

    def __post_init__(self) -> None:
        if self.model.target_ != self.target:
            raise InputError(
                f"{self.model.name} has another target, classes or positive class than this "
                "experiment. Plot it in the experiment that made it."
            )

    @property
    def target(self) -> Target:
        return self.study.task.target

    @property
    def classes(self) -> list[str]:
        return [str(label) for label in self.target.classes]

    @cached_property
    def evaluation(self) -> Evaluation:
        return self.evaluate(self.model)

    @cached_property
    def rows(self) -> Rows:
        study = self.study
        return (
            study.task.split.valid if self.on_holdout else scored_rows(study.folds_of(self.model))
        )

    @cached_property
    def features(self) -> pd.DataFrame:
        if not self.on_holdout:
            return self.model.features(self.study.task.input_rows(self.rows))
        rows = holdout_rows(self.study, self.model, "pass rows='out-of-fold'")
        return self.model.features(rows)

    @cached_property
    def outcome(self) -> Outcome:
        if self.on_holdout:
            prediction = self.model.prediction(self.features)
        else:
            joined = Prediction.join(self.evaluation.predictions)
            prediction = joined.at(self.model.threshold, self.target.positive)
        return outcome_of(self.study.task, self.rows, prediction)

    @property
    def threshold(self) -> float:
        """The model's own, else where its two classes' scores meet."""
        if self.model.threshold is not None:
            return self.model.threshold
        return usual_threshold(self.model.recipe.kind)

    @property
    def score_name(self) -> str:
        names = {"decision": "Decision score", "value": "Predicted value"}
        return names.get(self.model.recipe.kind, "Predicted probability")

    @property
    def where(self) -> str:
        rows = "holdout rows" if self.on_holdout else "out-of-fold rows, pooled over the folds"
        return f"{len(self.rows):,} {rows}{self._weighted}"

    @property
    def where_asked(self) -> str:
        """For plots that question the fitted model. The folds' own models are not kept."""
        if self.on_holdout:
            return self.where
        return f"{len(self.rows):,} training rows{self._weighted}, which it has seen"

    @property
    def _weighted(self) -> str:
        return "" if self.study.task.weights is None else " (weighted)"

    @property
    def cut(self) -> str:
        """The threshold, as a sentence for plots of predicted labels."""
        if self.target.positive is None or self.model.recipe.kind == "label":
            return ""
        chosen = not self.on_holdout and isinstance(self.evaluation.entry.threshold, Goal)
        flattery = ", chosen on these same rows" if chosen else ""
        return f"Threshold {self.threshold:.4g}{flattery}."


def caption(subjects: Sequence[Subject], *more: str) -> str:
    first = subjects[0]
    places = " or ".join(dict.fromkeys(subject.where for subject in subjects))
    opening = f"{first.model.name}, on {places}." if len(subjects) == 1 else f"On {places}."
    if first.target.positive is not None:
        opening += f" Positive class: {first.classes[first.target.positive]}."
    return " ".join(filter(None, [opening, *more]))


def model_names(subjects: Sequence[Subject]) -> list[str]:
    """Models of one name are numbered by their place in the list."""
    names = [subject.model.name for subject in subjects]
    times = Counter(names)
    return [f"{name} ({n})" if times[name] > 1 else name for n, name in enumerate(names, 1)]
