"""What a threshold is chosen for."""

from dataclasses import dataclass

from automl.errors import InputError
from automl.metrics.registry import Metric, Metrics
from automl.settings.options import PROBABILITY


@dataclass(frozen=True)
class Goal:
    """What a threshold is chosen for: a metric, within a least recall or precision."""

    metric: Metric
    min_recall: float | None = None
    min_precision: float | None = None

    def __post_init__(self) -> None:
        if self.metric.reads != "label":
            names = ", ".join(metric.name for metric in Metrics() if metric.of_counts)
            raise InputError(
                f"{self.metric.name} does not depend on the threshold. Choose from: {names}."
            )
        for name in ("min_recall", "min_precision"):
            if getattr(self, name) is not None:
                PROBABILITY.check(name, getattr(self, name))

    @property
    def one_sided(self) -> bool:
        """Whether the best threshold would simply call every row, or none, positive."""
        limited = self.min_recall or self.min_precision
        return self.metric.id in ("recall", "precision", "specificity") and not limited
