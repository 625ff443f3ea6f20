"""Regression: the target is a number."""

from sklearn.feature_selection import f_regression as f_test

from automl.tasks.regression.catalog import MODELS
from automl.tasks.regression.fitting import (
    default_meta_model,
    fit_combiner,
    fit_learner,
    plain_average,
)
from automl.tasks.regression.judging import (
    advice,
    baseline,
    intervals,
    model_warning,
    row_note,
    second_aim,
    tuning_aim,
    with_threshold,
)
from automl.tasks.regression.metrics import METRICS
from automl.tasks.regression.quantity import (
    describe_target,
    findings,
    read_target,
    suits,
    target_from_json,
)

NAME, ESTIMATOR, TARGET_TYPE = "regression", "Regressor", "continuous"
OWN_OPTIONS: tuple[str, ...] = ("transform_target",)
DEFAULT_METRIC = "R2"
IMPORTANCE_METRICS: tuple[str, ...] = ("R2", "MSE")
