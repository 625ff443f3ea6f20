"""The columns that the user's `custom_pipeline` returns: their names and their kinds."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from automl.data.columns import infer_schema
from automl.data.custom_inputs import ONLY_FOR_CUSTOM
from automl.data.schema import Column, Schema
from automl.errors import Failure, InputError, attempt
from automl.modeling.encoding import distinct_names
from automl.reading.table import Table, clean_name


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
