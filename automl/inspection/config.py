"""The parts of an experiment that `get_config` hands out."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from automl.modeling.preprocessing import Layout, fit_preprocessor
from automl.reading.table import Rows, clean_name
from automl.results.study import Study
from automl.settings.options import as_list


def _columns(study: Study, rows: Rows) -> pd.DataFrame:
    """Without the target, and the columns that the user said are no features."""
    task, settings = study.task, study.task.settings
    roles = filter(None, (task.validation.group_column, settings.sample_weight))
    named = {clean_name(name) for name in (*roles, *as_list(settings.ignore_features))}
    dropped = named - {column.name for column in task.schema.used} | {task.target.name}
    return task.input_rows(rows).drop(columns=list(dropped), errors="ignore")


def _labels(study: Study, rows: Rows) -> pd.Series:
    return study.task.input_rows(rows)[study.task.target.name]


def _transformed(study: Study, *, holdout: bool) -> pd.DataFrame:
    """As a linear model sees the rows, after preprocessing fitted on the training rows."""
    task, train = study.task, study.task.split.train
    if holdout:
        study.require_holdout("use 'X_train_transformed'")
    layout = Layout(codes=False, scaled=Layout.of("scaled", study.options).scaled, frame=True)
    fitted, matrix = fit_preprocessor(
        task.features.take(train), task.y[train], task.target, task.schema, study.options, layout
    )
    rows = task.split.valid if holdout else train
    matrix = fitted.transform(task.features.take(rows)) if holdout else matrix
    return matrix.set_axis(task.input_rows(rows).index)


def _folds(study: Study) -> list[tuple[Rows, Rows]]:
    """As positions in X_train, which scikit-learn takes as `cv`."""
    train = study.task.split.train
    position = np.empty(len(study.task.y), np.intp)
    position[train] = np.arange(len(train))
    return [(position[fold.train], position[fold.valid]) for fold in study.task.folds]


PARTS: dict[str, Callable[[Study], Any]] = {
    "dataset": lambda study: study.task.table.frame.copy(deep=False),
    "train": lambda study: study.task.input_rows(study.task.split.train),
    "test": lambda study: study.task.input_rows(study.task.split.valid),
    "X_train": lambda study: _columns(study, study.task.split.train),
    "y_train": lambda study: _labels(study, study.task.split.train),
    "X_test": lambda study: _columns(study, study.task.split.valid),
    "y_test": lambda study: _labels(study, study.task.split.valid),
    "X_train_transformed": lambda study: _transformed(study, holdout=False),
    "X_test_transformed": lambda study: _transformed(study, holdout=True),
    "columns": lambda study: study.task.schema.summary(),
    "folds": _folds,
    "seed": lambda study: study.options.session_id,
}
