"""Build a task from the settings: read the tables, find the target, split and type them."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from automl.data.columns import infer_schema, parse_column
from automl.data.loading import column_named, per_row, read_source, table_with_target
from automl.data.schema import Schema
from automl.data.split import Fold, Splitter, follows_row_order
from automl.data.target import Target, read_target
from automl.data.task import Task, Weights
from automl.data.validation import describe
from automl.errors import InputError, counted, listed
from automl.reading.table import Rows, Table, clean_name
from automl.settings import Setup
from automl.settings.options import as_list


def build_task(settings: Setup) -> Task:
    """Read the data and settle everything about it that does not depend on a model."""
    table, name = table_with_target(settings)
    target, y, target_notes = read_target(
        table.frame[name], name, pos_label=settings.pos_label, na_is_class=settings.na_is_class
    )
    groups = _groups(settings, table, y >= 0)
    table, y = _labelled(table, y)
    splitter = Splitter(settings, y, groups, _times(settings, table))
    given = settings.test_data is not None
    if given and settings.train_size != Setup.train_size:
        raise InputError("train_size has no effect when test_data is the holdout. Leave one out.")
    split = Fold(splitter.ordered(), np.arange(0)) if given else splitter.holdout()
    _refuse_unseen_classes(target, y[split.train])
    folds, fold_notes = splitter.folds(
        split.train,
        settings.fold if isinstance(settings.fold_strategy, str) else settings.fold_strategy,
    )
    if not isinstance(settings.fold_strategy, str) and settings.fold not in (
        Setup.fold,
        len(folds),
    ):
        fold_notes.append(
            f"Using {len(folds)} folds, not {settings.fold}: your splitter gives those."
        )
    schema = _schema(settings, table, name, split.train)
    task = Task(
        settings=settings,
        table=table,
        test_table=None,
        schema=schema,
        target=target,
        features=schema.convert(table.frame),
        y=y,
        weights=_weights(settings, table),
        splitter=splitter,
        split=split,
        folds=folds,
        validation=describe(splitter),
        notes=(*table.notes, *target_notes, *fold_notes),
    )
    return _with_test_data(task) if given else task


def _labelled(table: Table, y: Rows) -> tuple[Table, Rows]:
    kept = y >= 0
    return (table, y) if kept.all() else (replace(table, frame=table.frame[kept]), y[kept])


def _groups(settings: Setup, table: Table, labelled: NDArray[np.bool_]) -> Rows | None:
    given = settings.fold_groups
    if given is None or given is False:
        return None
    if isinstance(given, str | Integral):
        values = table.frame[column_named(table, "fold_groups", given)].to_numpy()
    else:
        values = per_row("fold_groups", given, table)
    codes: Rows = pd.factorize(values[labelled], sort=True)[0]
    _refuse_gaps("fold_groups", codes < 0, table.frame.index[labelled])
    return codes


def _complete_column(settings: Setup, table: Table, option: str) -> NDArray[Any]:
    name = column_named(table, option, getattr(settings, option))
    values = parse_column(table, name, decimal=settings.decimal, day_first=settings.day_first)
    _refuse_gaps(option, values.isna().to_numpy(), table.frame.index)
    return np.asarray(values)


def _refuse_gaps(option: str, missing: NDArray[np.bool_], index: pd.Index) -> None:
    if missing.any():
        raise InputError(
            f"{option} has no value in {counted(missing.sum(), 'row')}, first at index "
            f"{listed(index[missing][:3])}. Fill them in, or remove those rows."
        )


def _times(settings: Setup, table: Table) -> NDArray[Any] | None:
    if settings.time_column not in (None, False):
        return _complete_column(settings, table, "time_column")
    return np.arange(len(table.frame)) if follows_row_order(settings.fold_strategy) else None


def _weights(settings: Setup, table: Table) -> Weights:
    if settings.sample_weight is None:
        return None
    weights = _complete_column(settings, table, "sample_weight")
    if weights.dtype.kind != "f" or weights.min() < 0 or not weights.any():
        raise InputError(
            f"sample_weight column {settings.sample_weight!r} must hold numbers of 0 or more, "
            "and not all 0."
        )
    return weights


def _refuse_unseen_classes(target: Target, y_train: Rows) -> None:
    if len(np.unique(y_train)) < 2:
        raise InputError(
            f"The training rows hold only the class {target.classes[y_train[0]]!r}. "
            "Raise train_size, or split by other groups or times."
        )


def _schema(settings: Setup, table: Table, target: str, train: Rows) -> Schema:
    def names(option: Any) -> list[str]:
        return [clean_name(name) for name in as_list(option)]

    keep = names(settings.keep_features)
    roles = [
        getattr(settings.fold_groups, "name", settings.fold_groups),
        settings.sample_weight,
        settings.time_column,
    ]
    reserved = {clean_name(name) for name in roles if isinstance(name, str | Integral)}
    reserved = reserved - set(keep) | {target}
    schema = infer_schema(
        table,
        [name for name in table.frame.columns if name not in reserved],
        train,
        ignore=[name for name in names(settings.ignore_features) if name not in reserved],
        keep=keep,
        numeric=names(settings.numeric_features),
        categorical=names(settings.categorical_features),
        ordinal=settings.ordinal_features or {},
        date=[name for name in names(settings.date_features) if name not in reserved],
        text=names(settings.text_features),
        decimal=settings.decimal,
        day_first=settings.day_first,
    )
    if not schema.used:
        reasons = [f"{column.name} ({column.reason})" for column in schema.columns]
        raise InputError(
            f"No column is left to learn from. Set aside: {listed(reasons, 10) or 'none'}. "
            "Add columns beside the target, or name one in keep_features."
        )
    return schema


def _with_test_data(task: Task) -> Task:
    """Append the given holdout, read by the rules that the training table settled."""
    settings, schema, name = task.settings, task.schema, task.target.name
    worded = [column.name for column in schema.used if column.kind in ("category", "text")]
    worded += [name] if settings.na_is_class else []
    test = read_source(settings, settings.test_data, expect=[name], as_text=worded)
    y = task.target.encode(test.frame[column_named(test, "test_data target", name)])
    notes = [f"test_data: {note}" for note in test.notes]
    if unlabelled := int((y < 0).sum()):
        notes.append(f"test_data: left out {counted(unlabelled, 'row')} without a target.")
    test, y = _labelled(test, y)
    if not len(y):
        raise InputError(f"test_data has no row with a value in {name!r}, so none can be scored.")
    features = pd.concat([task.features, schema.convert(test.frame)], ignore_index=True)
    categories = {column.name: "category" for column in schema.used if column.kind == "category"}
    weights = _weights(settings, test)
    if weights is not None and task.weights is not None:
        weights = np.append(task.weights, weights)
    return replace(
        task,
        test_table=test,
        features=features.astype(categories),
        y=np.concatenate([task.y, y]),
        weights=weights,
        split=Fold(task.split.train, np.arange(len(y)) + len(task.y)),
        notes=(*task.notes, *notes, *_overlap_notes(task, test)),
    )


def _overlap_notes(task: Task, test: Table) -> list[str]:
    """Where a given holdout breaks the grouping or the time order that the folds keep."""
    groups, time = task.settings.fold_groups, task.settings.time_column
    notes = []
    if isinstance(groups, str) and groups in test.frame:
        shared = test.frame[groups].isin(task.table.frame[groups]).sum()
        if shared:
            notes.append(
                f"test_data has {counted(shared, 'row')} from groups in the training rows, "
                "so holdout scores will be too high for new groups."
            )
    if time is not None and time in test.frame and task.splitter.times is not None:
        early = (
            _complete_column(task.settings, test, "time_column") < task.splitter.times.max()
        ).sum()
        if early:
            notes.append(
                f"test_data has {counted(early, 'row')} earlier than the last training row."
            )
    return notes
