"""PyCaret's options and calls that are not offered here, each with what to do in its place."""


def _advice(by_names: dict[str, str]) -> dict[str, str]:
    return {name: advice for names, advice in by_names.items() for name in names.split()}


SETUP_INSTEAD = _advice(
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
        "log_experiment experiment_name log_plots log_profile log_data system_log": (
            "Use save_report(folder) to record a run."
        ),
        "memory": "Fold results are always reused; checkpoint=FOLDER keeps them on disk.",
        "profile profile_kwargs": "Use check_data() and get_config('columns').",
        "silent": "Leave it out: setup never asks. verbose=False keeps it quiet.",
        "engine": "Pass engine to compare_models or create_model.",
    }
)

CALL_INSTEAD = _advice(
    {
        "groups": "Use setup(fold_groups=...), which keeps groups out of the holdout too.",
        "fit_kwargs": "Use setup(sample_weight=...) for row weights.",
        "experiment_custom_tags": "Use save_report(folder) to record a run.",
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

CONFIG_INSTEAD = _advice(
    {
        "pipeline": "Each model holds its own preprocessing; see get_config('columns').",
        "X y": "Use 'dataset', or 'X_train' and 'y_train'.",
        "y_train_transformed y_test_transformed": "Labels stay as they are: use 'y_train'.",
    }
)

_CALLS_INSTEAD = _advice(
    {
        "automl": "Use best_model(optimize), or auto_model() for a whole search.",
        "set_config": "Call setup again with the option changed; the seed is session_id.",
        "save_experiment load_experiment get_logs": (
            "Use save_report(folder), and setup(checkpoint=folder) to take up its folds again."
        ),
        "dashboard": "Use save_report(folder), and open its report.html.",
        "check_drift check_fairness eda": "Use check_data(), or get_predictions(model).",
        "convert_model create_api create_app create_docker deploy_model": (
            "Use save_model, then load_model or the command automl predict."
        ),
    }
)


def missing_attribute(owner: str, name: str) -> AttributeError:
    advice = _CALLS_INSTEAD.get(name)
    instead = f". That call of PyCaret's is not offered here. {advice}" if advice else ""
    return AttributeError(f"{owner} has no attribute {name!r}{instead}")
