"""Runs in AutoGluon's environment: its default boosted trees and forests, bagged five-fold."""

from autogluon.tabular import TabularPredictor
from autogluon.tabular.configs.hyperparameter_configs import get_hyperparameter_config
from contest import enter


def fit(train, seconds, cores):
    defaults = get_hyperparameter_config("default")
    predictor = TabularPredictor("label", eval_metric="log_loss", verbosity=0).fit(
        train,
        time_limit=seconds,
        hyperparameters={name: defaults[name] for name in ("GBM", "XGB", "CAT", "RF", "XT")},
        num_bag_folds=5,
        num_cpus=cores,
        ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
    )
    return lambda rows: predictor.predict_proba(rows).sort_index(axis=1)


enter(fit)
