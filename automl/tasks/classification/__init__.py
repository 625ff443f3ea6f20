"""Classification: the target is one of a few classes."""

from automl.tasks.classification.judging import (
    advice,
    baseline,
    plain_average,
    second_aim,
    tuning_aim,
)
from automl.tasks.classification.thresholds import with_threshold

DEFAULT_METRIC = "Accuracy"

__all__ = ["advice", "baseline", "plain_average", "second_aim", "tuning_aim", "with_threshold"]
