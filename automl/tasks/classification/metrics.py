"""The built-in metrics for classes."""

import math
from collections.abc import Callable
from typing import Any

from automl.arrays import Array
from automl.metrics import counts
from automl.metrics.counts import Counts
from automl.metrics.registry import Metric
from automl.tasks.classification import score_metrics


def _counted(id: str, name: str, function: Callable[[Counts], Array], **rest: Any) -> Metric:
    return Metric(id, name, "label", lambda o: function(o.counts), of_counts=function, **rest)


METRICS: tuple[Metric, ...] = (
    _counted("acc", "Accuracy", counts.accuracy),
    Metric("auc", "AUC", "decision", score_metrics.auc, aliases=("roc_auc",)),
    _counted("recall", "Recall", counts.recall, aliases=("sensitivity",)),
    _counted("precision", "Prec.", counts.precision),
    _counted("f1", "F1", counts.f1),
    _counted("kappa", "Kappa", counts.kappa, bounds=(-1, 1)),
    _counted("mcc", "MCC", counts.mcc, bounds=(-1, 1)),
    _counted("macro_f1", "Macro F1", counts.macro_f1, shown=False, aliases=("Mean F1", "f1_macro")),
    _counted("balanced_accuracy", "Balanced Accuracy", counts.balanced_accuracy, shown=False),
    _counted("specificity", "Specificity", counts.specificity, shown=False),
    Metric(
        "pr_auc",
        "PR AUC",
        "decision",
        score_metrics.pr_auc,
        shown=False,
        aliases=("average_precision",),
    ),
    Metric(
        "log_loss",
        "Log Loss",
        "probability",
        score_metrics.log_loss,
        False,
        shown=False,
        bounds=(0, math.inf),
    ),
    Metric("brier", "Brier", "probability", score_metrics.brier, False, shown=False, bounds=(0, 2)),
)
