"""Runs in AutoGluon's environment: all its default models, bagged five-fold, with no time limit."""

# Without these, AutoGluon would carry on with no networks.
import fastai  # noqa: F401
import torch  # noqa: F401
from autogluon.tabular import TabularPredictor
from contest import enter


def fit(train, has_classes, seconds, cores):
    task = {"eval_metric": "log_loss"} if has_classes else {"problem_type": "regression"}
    predictor = TabularPredictor("label", verbosity=0, **task).fit(
        train,
        num_bag_folds=5,
        num_cpus=cores,
        ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
        raise_on_model_failure=True,
    )
    if has_classes:
        return lambda rows: predictor.predict_proba(rows).sort_index(axis=1)
    return predictor.predict


enter(fit)
