"""List the models and the metrics, and add the user's own."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal

from automl.errors import InputError
from automl.experiment.base import Base
from automl.experiment.signatures import checked

if TYPE_CHECKING:
    import pandas as pd


class Extending(Base):
    @checked
    def models(self) -> pd.DataFrame:
        """The registry of models, by id."""
        from automl.display.summaries import models_table

        return models_table(self._registry)

    @checked
    def register_model(
        self,
        id: str,
        name: str,
        factory: Callable[[], Any],
        *,
        inputs: Literal["scaled", "plain", "codes", "frame"] = "plain",
        space: Mapping[str, Any] | None = None,
        turbo: bool = True,
    ) -> None:
        """Add a model to the registry. `factory` is a classifier's class, or makes a classifier.

        `inputs` is what it wants: one-hot columns, `"scaled"` or `"plain"`; `"codes"` for trees;
        or a `"frame"` with names. `space` is its grid for `tune_model`.
        """
        self._registry.register(id, name, factory, inputs, space or {}, turbo)

    @checked
    def get_metrics(self) -> pd.DataFrame:
        """The metrics that `sort`, `metrics` and `optimize` accept, by id."""
        from automl.display.summaries import metrics_table
        from automl.metrics.registry import Metrics

        return metrics_table(Metrics() if self._study is None else self._study.metrics)

    def add_metric(
        self,
        /,
        id: str,
        name: str,
        score_func: Callable[..., float],
        target: Literal["pred", "pred_proba", "threshold"] = "pred",
        greater_is_better: bool = True,
        **kwargs: Any,
    ) -> None:
        """Add a column to every table. Models already evaluated are scored with no refit.

        `score_func(y_true, y_pred, **kwargs)` gets the original labels, and by `target` the
        predicted labels, probabilities, or scores of any kind.
        """
        from automl.metrics.custom import custom_metric

        if "multiclass" in kwargs:
            raise InputError("Leave multiclass out: a metric that cannot score a table shows why.")
        self.study.metrics.add(
            custom_metric(
                id, name, score_func, target, greater_is_better, kwargs, self.study.task.target
            )
        )

    @checked
    def remove_metric(self, name_or_id: str) -> None:
        """Take a metric out of this experiment."""
        self.study.metrics.remove(name_or_id)
