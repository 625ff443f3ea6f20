"""Build a task from the settings: read the tables, find the target, split and type them."""

import contextlib
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from automl.data.columns import infer_schema, parse_column
from automl.data.custom_inputs import with_custom_inputs
from automl.data.dependence import reach
from automl.data.loading import column_named, per_row, read_source, table_with_target
from automl.data.schema import Schema
from automl.data.split import Fold, Splitter, follows_row_order
from automl.data.structure import Structure, telling_time, with_found_groups
from automl.data.target import Target, Values
from automl.data.task import Task, Weights
from automl.data.validation import describe
from automl.errors import InputError, counted, listed
from automl.reading.table import Rows, Table, clean_name
from automl.settings import Setup
from automl.settings.options import as_list
from automl.task_kind import NAMES, TaskKind, kind_named
from automl.wording import spelled


def build_task(settings: Setup) -> Task:
    """Read the data and settle everything about it that does not depend on a model."""
    table, name = table_with_target(settings)
    kind = _kind(settings, table.frame[name])
    target, y, target_notes = kind.read_target(table, name, settings)
    if settings.test_data is not None and settings.train_size not in (Setup.train_size, 1):
        raise InputError(
            f"{spelled('train_size')} has no effect when {spelled('test_data')} is the holdout. "
            "Leave one out."
        )
    groups = _groups(settings, table, target.is_known(y))
    table, y = _labelled(table, target, y)
    named = Structure(
        groups,
        _times(settings, table),
        _column_name(settings.fold_groups, table),
        _column_name(settings.time_column, table),
    )
    task = _split_again_if_dependent(_split_task(settings, table, target, y, named, named))
    task = replace(task, notes=(*table.notes, *target_notes, *task.notes))
    return task if settings.test_data is None else _with_test_data(task)


def _kind(settings: Setup, values: pd.Series) -> TaskKind:
    """The kind that the user named, or else the first that suits the target."""
    kinds = map(kind_named, [settings.task] if settings.task else NAMES)
    kind = next(kind for kind in kinds if settings.task or kind.suits(values))
    others = (name for each in NAMES if each != kind.NAME for name in kind_named(each).OWN_OPTIONS)
    if foreign := [name for name in others if getattr(settings, name) != getattr(Setup, name)]:
        raise InputError(
            f"{spelled(foreign[0])} does not apply to {kind.NAME}, which is the task for "
            f"{values.name!r}. Leave it out, or set {spelled('task')}."
        )
    return kind


def _split_task(
    settings: Setup, table: Table, target: Target, y: Values, used: Structure, seen: Structure
) -> Task:
    splitter = Splitter(settings, y, target.strata(y), used)
    all_train = settings.test_data is not None or settings.train_size == 1
    split = Fold(splitter.ordered(), np.arange(0)) if all_train else splitter.holdout()
    _refuse_one_value(target, y[split.train])
    own = not isinstance(settings.fold_strategy, str)
    folds, notes = splitter.folds(split.train, settings.fold_strategy if own else settings.fold)
    if own and settings.fold not in (Setup.fold, len(folds)):
        notes.append(f"Using {len(folds)} folds, not {settings.fold}: your splitter gives those.")
    schema = _schema(settings, table, target.name, y, split.train, used)
    return Task(
        settings=settings,
        table=table,
        test_table=None,
        schema=schema,
        target=target,
        features=schema.convert(table.frame),
        y=y,
        weights=_weights(settings, table),
        splitter=splitter,
        split=replace(split, is_holdout=True),
        folds=folds,
        validation=describe(splitter, seen, len(y) - len(split.train) - len(split.valid)),
        notes=tuple(notes),
    )


def _split_again_if_dependent(task: Task) -> Task:
    """Follow the groups and the time order that are found, or as much of them as gives a split."""
    settings, named, seen = task.settings, task.splitter.structure, _found_structure(task)
    # A date that the table is not sorted by is only mentioned.
    both = seen if seen.times is not None else replace(seen, time_column=None)
    choices = [both] if seen.found_groups or seen.found_time else []
    if seen.found_groups and seen.found_time:
        choices += [
            replace(seen, times=named.times, time_column=named.time_column, found_time=False),
            replace(both, groups=None, group_column=None, found_groups=False),
        ]
    # A user's own splitter may count on the rows that it is given.
    for used in choices if isinstance(settings.fold_strategy, str) else []:
        with contextlib.suppress(InputError):
            chosen = _split_task(settings, task.table, task.target, task.y, used, seen)
            if not len(chosen.split.valid) or chosen.splitter.is_varied(chosen.split.valid):
                return chosen
    left_out = len(task.y) - len(task.split.train) - len(task.split.valid)
    return replace(task, validation=describe(task.splitter, seen, left_out))


def _found_structure(task: Task) -> Structure:
    settings, seen = task.settings, task.splitter.structure
    outcomes = task.target.outcomes(task.y)
    taken = [task.target.name, seen.time_column, _column_name(settings.sample_weight, task.table)]
    table = replace(task.table, frame=task.table.frame.drop(columns=taken, errors="ignore"))
    if settings.fold_groups is None:
        seen = with_found_groups(seen, table.frame, task.features, outcomes)
    unasked = settings.time_column is None and seen.times is None
    if unasked and (found := telling_time(settings, table, task.features, outcomes, seen.groups)):
        name, times = found
        seen = replace(seen, time_column=name)
        if times is not None:
            seen = replace(seen, times=times, found_time=True, gap=reach(outcomes))
    return seen


def _column_name(option: Any, table: Table) -> str | None:
    """The column that an option names or holds, if any."""
    name = getattr(option, "name", option)
    named = name is not False and isinstance(name, str | Integral)
    return clean_name(name) if named and clean_name(name) in table.frame.columns else None


def _labelled(table: Table, target: Target, y: Values) -> tuple[Table, Values]:
    kept = target.is_known(y)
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
            f"{spelled(option)} has no value in {counted(int(missing.sum()), 'row')}, first at "
            f"index {listed(index[missing][:3])}. Fill them in, or remove those rows."
        )


def _times(settings: Setup, table: Table) -> Rows | None:
    if settings.time_column is not None and settings.time_column is not False:
        return np.unique(_complete_column(settings, table, "time_column"), return_inverse=True)[1]
    return np.arange(len(table.frame)) if follows_row_order(settings.fold_strategy) else None


def _weights(settings: Setup, table: Table) -> Weights:
    if settings.sample_weight is None:
        return None
    weights = _complete_column(settings, table, "sample_weight")
    if weights.dtype.kind != "f" or weights.min() < 0 or not weights.any():
        raise InputError(
            f"{spelled('sample_weight')} column {settings.sample_weight!r} must hold numbers of 0 "
            "or more, and not all 0."
        )
    return weights


def _refuse_one_value(target: Target, y_train: Values) -> None:
    if len(np.unique(y_train)) < 2:
        raise InputError(
            f"The training rows hold only the target {target.decode(y_train).tolist()[0]!r}. "
            f"Raise {spelled('train_size')}, or split by other groups or times."
        )


def _schema(
    settings: Setup, table: Table, target: str, y: Values, train: Rows, used: Structure
) -> Schema:
    def names(option: Any) -> list[str]:
        return [clean_name(name) for name in as_list(option)]

    keep = names(settings.keep_features)
    typed = [settings.numeric_features, settings.categorical_features, settings.text_features]
    wanted = {*keep, *map(clean_name, settings.ordinal_features or {})}
    wanted |= {name for option in typed for name in names(option)}
    # A date that was found stays a feature: its hour or weekday may be what predicts the target.
    clock = None if used.found_time else used.time_column
    roles = {used.group_column, clock, _column_name(settings.sample_weight, table)}
    reserved = roles - wanted | {target}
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
    schema = with_custom_inputs(schema, settings, table, target, y, train)
    if not schema.used:
        reasons = [f"{column.name} ({column.reason})" for column in schema.columns]
        raise InputError(
            f"No column is left to learn from. Set aside: {listed(reasons, 10) or 'none'}. "
            f"Add columns beside the target, or name one in {spelled('keep_features')}."
        )
    return schema


def _with_test_data(task: Task) -> Task:
    """Append the given holdout, read by the rules that the training table settled."""
    settings, schema, name = task.settings, task.schema, task.target.name
    worded = [column.name for column in schema.used if column.kind in ("category", "text")]
    worded += [name] if task.target.is_text else []
    test = read_source(settings, settings.test_data, expect=[name], as_text=worded)
    y = task.target.encode(test.frame[column_named(test, "test_data target", name)])
    option = spelled("test_data")
    notes = [f"{option}: {note}" for note in test.notes]
    if unlabelled := int((~task.target.is_known(y)).sum()):
        notes.append(f"{option}: left out {counted(unlabelled, 'row')} without a target.")
    test, y = _labelled(test, task.target, y)
    if not len(y):
        raise InputError(f"{option} has no row with a value in {name!r}, so none can be scored.")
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
        split=Fold(task.split.train, np.arange(len(y)) + len(task.y), is_holdout=True),
        notes=(*task.notes, *notes, *_overlap_notes(task, test)),
    )


def _overlap_notes(task: Task, test: Table) -> list[str]:
    """Where a given holdout breaks the grouping or the time order that the folds keep."""
    groups, time = task.validation.group_column, task.validation.time_column
    settings, option, notes = task.settings, spelled("test_data"), []
    if groups in test.frame and (
        shared := test.frame[groups].dropna().isin(task.table.frame[groups]).sum()
    ):
        notes.append(
            f"{option} has {counted(shared, 'row')} from groups in the training rows, "
            "so holdout scores will be too high for new groups."
        )
    if time is not None and time in test.frame:
        # The holdout's times serve only this note, so unreadable ones stop nothing.
        with contextlib.suppress(InputError, TypeError):
            trained, tested = (
                parse_column(table, time, decimal=settings.decimal, day_first=settings.day_first)
                for table in (task.table, test)
            )
            if early := (tested < trained.max()).sum():
                notes.append(
                    f"{option} has {counted(early, 'row')} earlier than the last training row."
                )
    return notes
