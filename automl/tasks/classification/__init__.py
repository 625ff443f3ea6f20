"""Classification: the target is one of a few classes."""

from sklearn.feature_selection import f_classif as f_test

from automl.tasks.classification.catalog import MODELS
from automl.tasks.classification.checks import findings
from automl.tasks.classification.combining import default_meta_model, fit_combiner, plain_average
from automl.tasks.classification.fitting import fit_learner
from automl.tasks.classification.judging import (
    advice,
    baseline,
    intervals,
    model_warning,
    row_note,
    second_aim,
    tuning_aim,
)
from automl.tasks.classification.labels import describe_target, read_target, suits, target_from_json
from automl.tasks.classification.metrics import METRICS
from automl.tasks.classification.thresholds import with_threshold

NAME, ESTIMATOR, TARGET_TYPE = "classification", "Classifier", "auto"
OWN_OPTIONS: tuple[str, ...] = ("pos_label", "average", "na_is_class", "fix_imbalance")
DEFAULT_METRIC = "Accuracy"
# AUC sees changes that flip no label.
IMPORTANCE_METRICS: tuple[str, ...] = ("AUC", "Accuracy")
