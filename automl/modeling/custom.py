"""The user's `custom_pipeline`: what it is given, and the kinds of the columns that it returns."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.pipeline import make_pipeline

from automl.compat import TEXT_DTYPE
from automl.data.columns import infer_schema
from automl.data.schema import Column, Schema
from automl.data.task import Task
from automl.errors import Failure, InputError, attempt
from automl.migrations import AFTER_SCALING
from automl.modeling.encoding import distinct_names
from automl.modeling.parameters import reproducible
from automl.reading.table import Table, clean_name
from automl.settings import Preprocessing
from automl.settings.options import as_list

ONLY_FOR_CUSTOM = "read only by custom_pipeline"


def runs_last(options: Preprocessing) -> bool:
    """Whether the model gets the pipeline's output as it is."""
    return not options.preprocess or _after_scaling(options.custom_pipeline)


def runs_first(options: Preprocessing) -> bool:
    return options.custom_pipeline is not None and options.custom_pipeline_position == 0


def _after_scaling(given: Any) -> bool:
    return isinstance(given, tuple) and given[:1] == (AFTER_SCALING,)


def unfitted_pipeline(options: Preprocessing) -> Any:
    """A fresh copy of the user's steps, given as a transformer, a list or a dict."""
    given = options.custom_pipeline
    if given is None:
        return None
    given = given[1] if _after_scaling(given) else given
    if hasattr(given, "fit_transform"):
        return reproducible(given, options.session_id)
    items = list(given.values()) if isinstance(given, Mapping) else as_list(given)
    steps = [item[1] if isinstance(item, tuple) else item for item in items]
    steps = [step for step in steps if not isinstance(step, str)]
    if not steps or not all(hasattr(step, "transform") for step in steps):
        raise InputError("custom_pipeline must hold transformers, each with fit and transform.")
    return reproducible(make_pipeline(*steps), options.session_id)


def as_read(features: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """A copy of typed columns in the types that pandas would read: words are plain text again."""
    frame = features.reset_index(drop=True).copy()
    for column in schema.used:
        values = frame[column.name]
        if column.kind == "ordinal":
            values = values.map(dict(enumerate(column.levels)))
        if column.kind in ("category", "ordinal", "text"):
            frame[column.name] = values.astype(TEXT_DTYPE).replace("", np.nan)
        elif column.kind == "boolean":
            frame[column.name] = values.astype("boolean" if values.hasnans else bool)
    return frame


def output_table(pipeline: Any, output: Any, rows: int) -> pd.DataFrame:
    """What the pipeline returned, as a table with distinct names."""
    frame = pd.DataFrame(output.toarray() if sparse.issparse(output) else output)
    if len(frame) != rows:
        raise InputError(
            f"custom_pipeline was given {rows:,} rows and returned {len(frame):,}. It must return "
            "one row for each; remove rows before setup."
        )
    names = frame.columns
    if isinstance(names, pd.RangeIndex):
        told, _ = attempt(lambda: pipeline.get_feature_names_out())
        known = not isinstance(told, Failure) and len(told) == len(names)
        names = told if known else [f"x{position}" for position in names]
    frame = frame.set_axis(distinct_names(map(clean_name, names)), axis=1)
    return frame.reset_index(drop=True).infer_objects()


def input_name(output: str, inputs: Collection[str]) -> str:
    """An output's name without the prefix that a ColumnTransformer adds."""
    return output if output in inputs else output.partition("__")[2] or output


def output_schema(output: pd.DataFrame, given: pd.DataFrame, schema: Schema) -> Schema:
    """A column that came through unchanged keeps its kind. Any other is typed as at setup."""
    inputs = {column.name: column for column in schema.used}
    aside = [name for name, column in inputs.items() if column.reason == ONLY_FOR_CUSTOM]

    def unchanged(name: str, source: str) -> bool:
        return bool(output[name].astype(object).equals(given[source].astype(object)))

    def typed(name: str) -> Column:
        source = input_name(name, inputs)
        if any(unchanged(name, each) for each in aside):
            return Column(name, "ignored", ONLY_FOR_CUSTOM)
        if source in inputs and inputs[source].kind != "numeric" and unchanged(name, source):
            return replace(inputs[source], name=name)
        if output[name].dtype.kind in "biuf":
            return Column(name, "numeric", "numbers")
        return infer_schema(Table(output), [name], np.arange(len(output))).columns[0]

    found = Schema(tuple(map(typed, output.columns)))
    if not found.used:
        raise InputError("custom_pipeline returned no column to learn from.")
    return found


def with_custom_inputs(task: Task) -> Task:
    """For a pipeline that runs first: yes and no stay words, and set-aside columns that it
    cannot run without are read after all."""
    settings, table, train = task.settings, task.table, task.split.train
    if not runs_first(settings):
        return task
    columns = {column.name: column for column in task.schema.columns}
    barred = {task.target.name, *map(clean_name, as_list(settings.ignore_features))}
    used = {column.name for column in task.schema.used}
    spare = [name for name in table.frame.columns if name not in barred | used]

    def retyped(name: str, **told: Any) -> Column:
        spelling: dict[str, Any] = {"decimal": settings.decimal, "day_first": settings.day_first}
        return infer_schema(table, [name], train, **told | spelling).columns[0]

    for name in [name for name in used if columns[name].kind == "boolean"]:
        held = pd.api.types.infer_dtype(table.frame[name].dropna())
        if held != "boolean":
            kind = "numeric" if table.frame[name].dtype.kind in "iuf" else "categorical"
            columns[name] = replace(retyped(name, **{kind: [name]}), reason=columns[name].reason)

    def schema_with(extra: Mapping[str, Column]) -> Schema:
        both = columns | dict(extra)
        return Schema(tuple(both[name] for name in table.frame.columns if name in both))

    def runs_with(extra: Mapping[str, Column]) -> bool:
        schema = schema_with(extra)
        rows = as_read(schema.convert(table.frame.iloc[train]), schema)
        result, _ = attempt(lambda: unfitted_pipeline(settings).fit_transform(rows, task.y[train]))
        return not isinstance(result, Failure)

    needed: dict[str, Column] = {}
    if spare and not (used and runs_with({})):
        needed = {n: replace(retyped(n, keep=[n]), reason=ONLY_FOR_CUSTOM) for n in spare}
        for name in spare:
            fewer = {other: column for other, column in needed.items() if other != name}
            needed = fewer if (fewer or used) and runs_with(fewer) else needed
    schema = schema_with(needed)
    tables = [schema.convert(each.frame) for each in (table, task.test_table) if each]
    categories = {column.name: "category" for column in schema.used if column.kind == "category"}
    features = pd.concat(tables, ignore_index=True).astype(categories)
    return replace(task, schema=schema, features=features)
