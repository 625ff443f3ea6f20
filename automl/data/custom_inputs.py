"""The user's `custom_pipeline`: when it runs, and the columns that it is given."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from automl.compat import TEXT_DTYPE
from automl.data.columns import infer_schema
from automl.data.schema import Column, Schema
from automl.errors import Failure, InputError, attempt
from automl.migrations import AFTER_SCALING
from automl.reading.table import Rows, Table, clean_name
from automl.settings import Preprocessing, Setup
from automl.settings.options import as_list

ONLY_FOR_CUSTOM = "read only by custom_pipeline"


def runs_last(options: Preprocessing) -> bool:
    """Whether the model gets the pipeline's output as it is."""
    return not options.preprocess or _after_scaling(options.custom_pipeline)


def runs_first(options: Preprocessing) -> bool:
    return options.custom_pipeline is not None and options.custom_pipeline_position == 0


def _after_scaling(given: Any) -> bool:
    return isinstance(given, tuple) and given[:1] == (AFTER_SCALING,)


def pipeline_of(options: Preprocessing) -> Any:
    """The user's steps, given as a transformer, a list or a dict. Fit only a copy."""
    from sklearn.pipeline import make_pipeline

    given = options.custom_pipeline
    if given is None:
        return None
    given = given[1] if _after_scaling(given) else given
    if hasattr(given, "fit_transform"):
        return given
    items = list(given.values()) if isinstance(given, Mapping) else as_list(given)
    steps = [item[1] if isinstance(item, tuple) else item for item in items]
    steps = [step for step in steps if not isinstance(step, str)]
    if not steps or not all(hasattr(step, "transform") for step in steps):
        raise InputError("custom_pipeline must hold transformers, each with fit and transform.")
    return make_pipeline(*steps)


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


def with_custom_inputs(
    schema: Schema, settings: Setup, table: Table, target: str, y: NDArray[Any], train: Rows
) -> Schema:
    """The schema for a pipeline that runs first, which expects the table's own columns.

    Yes and no stay words, and a column that was set aside is read if the pipeline fails without it.
    """
    if not runs_first(settings):
        return schema
    from sklearn.base import clone

    frame, pipeline = table.frame.iloc[train], pipeline_of(settings)
    columns, used = {c.name: c for c in schema.columns}, {c.name for c in schema.used}
    barred = {target, *map(clean_name, as_list(settings.ignore_features))}
    spare = [name for name in frame.columns if name not in barred | used]

    def retyped(name: str, option: str, reason: str) -> Column:
        told: dict[str, Any] = {option: [name]}
        found = infer_schema(
            table, [name], train, decimal=settings.decimal, day_first=settings.day_first, **told
        )
        return replace(found.columns[0], reason=reason)

    def schema_with(extra: Mapping[str, Column]) -> Schema:
        both = columns | dict(extra)
        return Schema(tuple(both[name] for name in frame.columns if name in both))

    def runs_with(extra: Mapping[str, Column]) -> bool:
        tried = schema_with(extra)
        rows = as_read(tried.convert(frame), tried)
        result, _ = attempt(lambda: clone(pipeline).fit_transform(rows, y[train]))
        return bool(tried.used) and not isinstance(result, Failure)

    for column in schema.used:
        cells = frame[column.name].dropna()
        if column.kind == "boolean" and pd.api.types.infer_dtype(cells) != "boolean":
            option = "numeric" if cells.dtype.kind in "iuf" else "categorical"
            columns[column.name] = retyped(column.name, option, column.reason)
    if not spare or runs_with({}):
        return schema_with({})
    needed = {name: retyped(name, "keep", ONLY_FOR_CUSTOM) for name in spare}
    for name in spare:
        fewer = {other: column for other, column in needed.items() if other != name}
        needed = fewer if runs_with(fewer) else needed
    return schema_with(needed)
