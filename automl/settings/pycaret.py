"""What code written for PyCaret may ask for, and what it gets here."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from automl.errors import InputError


def _advice(by_names: dict[str, str]) -> dict[str, str]:
    return {name: advice for names, advice in by_names.items() for name in names.split()}


OPTIONS_INSTEAD = _advice(
    {
        "data_func": "Call the function yourself and pass its table as data.",
        "index": "The input's index is always kept; change it before setup.",
        "data_split_shuffle data_split_stratify": (
            "For a split in row order use fold_strategy='timeseries'; for your own, test_data."
        ),
        "create_date_columns": "Dates always give year, month, day, weekday and time of day.",
        "imputation_type iterative_imputation_iters numeric_iterative_imputer "
        "categorical_iterative_imputer": (
            "Use numeric_imputation and categorical_imputation, or pass your own imputer as "
            "custom_pipeline with preprocess=False."
        ),
        "text_features_method": "Text always uses TF-IDF; name the columns in text_features.",
        "encoding_method rare_to_value rare_value": (
            "Use max_encoding_ohe: columns with more values get a cross-fitted target encoding."
        ),
        "polynomial_features polynomial_degree": "Pass custom_pipeline=PolynomialFeatures().",
        "low_variance_threshold": "Pass custom_pipeline=VarianceThreshold(...).",
        "bin_numeric_features": "Pass a KBinsDiscretizer as custom_pipeline.",
        "group_features drop_groups": "Compute the group statistics in a custom_pipeline step.",
        "remove_outliers outliers_method outliers_threshold": (
            "Use normalize_method='robust' or transformation=True, which tame outliers and keep "
            "every row."
        ),
        "pca_method": "Use pca=True, or pass another decomposition as custom_pipeline.",
        "feature_selection_estimator": "Pass a SelectFromModel as custom_pipeline.",
        "use_gpu": "Pass an estimator set up for your GPU in compare_models(include=[...]).",
        "log_plots log_profile system_log": "log_experiment=True logs the report, with its plots.",
        "memory": "Fold results are always reused; checkpoint=FOLDER keeps them on disk.",
        "profile profile_kwargs": "Use check_data() and get_config('columns').",
        "silent": "Leave it out: setup never asks. verbose=False keeps it quiet.",
        "engine": "Pass engine to compare_models or create_model.",
        "multiclass": "Leave it out: a metric that cannot score a table shows why.",
        "internal raise_errors reset include_custom": "The list is always the current one, whole.",
        "finalize_models": "Call finalize_model on the one that you choose.",
        "return_data": "pull() after plot_model(model, 'threshold') gives every threshold.",
        "y_new_sample": "X_new_sample is enough.",
        "groups": "Use setup(fold_groups=...), which keeps groups out of the holdout too.",
        "fit_kwargs": "Use setup(sample_weight=...) for row weights.",
        "experiment_custom_tags": "Give it to setup, which tags every run.",
        "parallel": "Use setup(parallel=client) with a Dask client.",
        "search_library search_algorithm early_stopping early_stopping_max_iters": (
            "Tuning always uses Optuna and drops poor settings early; use n_iter or budget_time."
        ),
        "custom_scorer": "Use add_metric(...), then pass its name as optimize.",
        "tuner_verbose": "Use verbose, or return_tuner=True for every trial.",
        "display_format": "Change the matplotlib Figure that is returned.",
        "use_train_data": "Use rows='out-of-fold'.",
        "use_holdout": "Use compare_models(cross_validation=False) to rank on the holdout.",
        "model_only": "A model always holds its preprocessing; its estimator is model.estimator_.",
        "restack": "The meta model sees the members' predictions alone.",
        "calibrate_fold meta_model_fold": "It learns from the same folds that score it; use fold.",
        "return_train_score probability_threshold": (
            "create_model takes it, for an id or for any model that has been returned."
        ),
        "platform authentication": "Copy the .automl file with your cloud's own tool.",
    }
)

# Calls that pass unknown keywords on, to an estimator or a metric, still refuse these.
NEVER_PARAMETERS = ("experiment_custom_tags", "fit_kwargs", "groups", "multiclass")

_EITHER = (True, False)
# For each call, the values of PyCaret's options that ask for what happens here anyway.
_REDUNDANT: dict[str, dict[str, Any]] = {
    "setup": {
        **dict.fromkeys(["index", "silent"], True),
        **dict.fromkeys(["use_gpu", "system_log", "profile", "drop_groups"], False),
        "log_profile": False,
        "log_plots": _EITHER,
        **dict.fromkeys(["polynomial_features", "remove_outliers"], False),
        "memory": _EITHER,
        "session_id": None,
        "imputation_type": "simple",
        "text_features_method": "tf-idf",
        "pca_method": "linear",
        "feature_selection_estimator": "lightgbm",
        # PyCaret's defaults for steps that are off.
        **dict.fromkeys(["numeric_iterative_imputer", "categorical_iterative_imputer"], "lightgbm"),
        "iterative_imputation_iters": 5,
        "polynomial_degree": 2,
        "rare_value": "rare",
        "outliers_method": "iforest",
        "outliers_threshold": 0.05,
    },
    "tune_model": {
        "search_library": "optuna",
        "search_algorithm": "tpe",
        "early_stopping": True,
        "tuner_verbose": _EITHER,
        "return_train_score": False,
    },
    "stack_models": {"method": "auto", "restack": False, "return_train_score": False},
    "blend_models": {"return_train_score": False},
    "ensemble_model": {"return_train_score": False},
    "calibrate_model": {"return_train_score": False},
    "optimize_threshold": {"return_data": False, "plot_kwargs": None},
    "plot_model": {"fold": None},
    "evaluate_model": {"fold": None, "plot_kwargs": None},
    "interpret_model": {"use_train_data": False},
    "finalize_model": {"model_only": False},
    "save_model": {"model_only": False},
    "get_leaderboard": {"finalize_models": False, "model_only": False, "verbose": _EITHER},
    "models": {"internal": False, "raise_errors": _EITHER},
    "get_metrics": {"reset": False, "include_custom": True, "raise_errors": _EITHER},
    "add_metric": {"multiclass": True},
}

MODEL_TYPES = {
    "linear": "lr ridge svm lasso en lar llar omp br ard par ransac tr huber kr",
    "tree": "dt",
    "ensemble": "rf et ada gbc gbr xgboost lightgbm catboost",
}

CONFIG_INSTEAD = _advice(
    {
        "pipeline": "Each model holds its own preprocessing; see get_config('columns').",
        "X y": "Use 'dataset', or 'X_train' and 'y_train'.",
        "y_train_transformed y_test_transformed": "Labels stay as they are: use 'y_train'.",
    }
)

CALLS_INSTEAD = _advice(
    {
        "automl": "Use best_model(optimize), or auto_model() for a whole search.",
        "set_config": "Call setup again with the option changed; the seed is session_id.",
        "save_experiment load_experiment": (
            "Use save_report(folder), and setup(checkpoint=folder) to take up its folds again."
        ),
        "get_engine get_allowed_engines": "models() lists each model's engines, the default first.",
        "dashboard": "Use save_report(folder), and open its report.html.",
        "eda": "Use check_data(), or get_predictions(model).",
        "convert_model": "Use export_model, whose ONNX file runs in many languages.",
        "create_app create_docker deploy_model": "Use create_api, or the command automl serve.",
    }
)


def without_redundant(
    call: str, given: Mapping[str, Any], task: str | None = None
) -> dict[str, Any]:
    """The options given, but for those of PyCaret's that ask for what the call does anyway."""
    redundant = dict.fromkeys(OPTIONS_INSTEAD) | _REDUNDANT.get(call, {})  # None asks for nothing.
    if call == "setup":
        by_row = given.get("fold_strategy") == "timeseries"
        shuffled = not by_row and given.get("time_column") in (None, False)
        redundant["data_split_shuffle"] = shuffled
        redundant["data_split_stratify"] = shuffled and given.get("task", task) != "regression"

    def is_redundant(name: str, value: Any) -> bool:
        usual: Any = _EITHER if redundant[name] is _EITHER else [redundant[name]]
        return value is None or any(type(value) is type(each) and value == each for each in usual)

    return {n: v for n, v in given.items() if n not in redundant or not is_redundant(n, v)}


class NotOfferedError(InputError, AttributeError):
    """One of PyCaret's calls that is missing here."""


@dataclass(frozen=True, repr=False)
class NotOffered:
    """Stands in for a call of PyCaret's, so that after a star import it gives its advice."""

    name: str

    def __repr__(self) -> str:
        return f"PyCaret's {self.name} is not offered here. {CALLS_INSTEAD[self.name]}"

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotOfferedError(repr(self))


def missing_attribute(owner: str, name: str) -> AttributeError:
    if name in CALLS_INSTEAD:
        return NotOfferedError(repr(NotOffered(name)))
    return AttributeError(f"{owner} has no attribute {name!r}")
