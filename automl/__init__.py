"""Which classifier should I use on this table, and how sure can I be?

Importing this package loads no numerical library; each is loaded by the call that needs it.
"""

import importlib
from typing import TYPE_CHECKING, Any

from automl.errors import AutoMLError, InputError, MissingExtraError, RunError
from automl.experiment import ClassificationExperiment
from automl.functional import (
    add_metric,
    auto_model,
    best_model,
    blend_models,
    calibrate_model,
    check_data,
    compare_models,
    create_model,
    ensemble_model,
    evaluate_model,
    explain_metrics,
    finalize_model,
    format_leaderboard,
    get_config,
    get_current_experiment,
    get_leaderboard,
    get_metrics,
    get_predictions,
    interpret_model,
    load_model,
    models,
    optimize_threshold,
    plot_model,
    predict_model,
    pull,
    read_manifest,
    register_model,
    remove_metric,
    save_model,
    save_report,
    score_counts,
    set_current_experiment,
    setup,
    stack_models,
    tune_model,
    verdict,
)
from automl.settings.pycaret import missing_attribute

if TYPE_CHECKING:
    from automl.metrics.threshold import best_threshold
    from automl.reading.datasets import get_data

__version__ = "0.2.0"

_LOADED_ON_USE = {
    "best_threshold": "automl.metrics.threshold",
    "get_data": "automl.reading.datasets",
}

__all__ = [
    "AutoMLError",
    "ClassificationExperiment",
    "InputError",
    "MissingExtraError",
    "RunError",
    "add_metric",
    "auto_model",
    "best_model",
    "best_threshold",
    "blend_models",
    "calibrate_model",
    "check_data",
    "compare_models",
    "create_model",
    "ensemble_model",
    "evaluate_model",
    "explain_metrics",
    "finalize_model",
    "format_leaderboard",
    "get_config",
    "get_current_experiment",
    "get_data",
    "get_leaderboard",
    "get_metrics",
    "get_predictions",
    "interpret_model",
    "load_model",
    "models",
    "optimize_threshold",
    "plot_model",
    "predict_model",
    "pull",
    "read_manifest",
    "register_model",
    "remove_metric",
    "save_model",
    "save_report",
    "score_counts",
    "set_current_experiment",
    "setup",
    "stack_models",
    "tune_model",
    "verdict",
]


def __getattr__(name: str) -> Any:
    if name not in _LOADED_ON_USE:
        raise missing_attribute("module 'automl'", name)
    return getattr(importlib.import_module(_LOADED_ON_USE[name]), name)


def __dir__() -> list[str]:
    return __all__
