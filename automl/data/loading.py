"""Read the tables that the settings name, and find their target."""

from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from automl.errors import InputError, unknown
from automl.reading.datasets import get_data, is_dataset
from automl.reading.layout import HEAD_ROWS, matches
from automl.reading.sources import read_table
from automl.reading.table import Table, clean_name
from automl.reading.textfile import is_code_page
from automl.settings import Setup
from automl.settings.options import as_list
from automl.wording import spelled


def read_source(settings: Setup, source: Any, **hints: Any) -> Table:
    if is_dataset(source):
        return replace(read_table(get_data(source, verbose=False)), how=f"get_data({source!r})")
    if isinstance(source, str | Path):
        hints |= {name: getattr(settings, name) for name in ("encoding", "sep", "sheet", "header")}
    table = read_table(source, **hints)
    # Without a header, a separator at the end of each line gives one more column.
    if table.form.sep and table.form.header is False and table.frame.iloc[:, -1].isna().all():
        return replace(table, frame=table.frame.iloc[:, :-1])
    return table


def misreading_hint(table: Table, name: str) -> str:
    """A sentence on the reading option that may be why a file has no column of this name."""
    frame = table.frame
    if table.path is None:
        return ""
    if is_code_page(table.form.encoding) and not (name + "".join(frame.columns)).isascii():
        cause, option = f"The file was read as {table.form.encoding}", "encoding"
    elif frame.shape[1] == 1 and table.form.sep:
        cause, option = "The file was read as one column", "sep"
    elif table.form.header is False:
        cause, option = "The file was read as having no header", "header"
    elif any(note.startswith("Read sheet") for note in table.notes):
        cause, option = f"It was read as {table.how}", "sheet"
    elif matches(frame.head(HEAD_ROWS).to_numpy().ravel().tolist(), [name]):
        cause, option = f"{name!r} was read as a cell below the header", "header"
    else:
        return ""
    return f" {cause}; if that is wrong, set {spelled(option)}."


def column_named(table: Table, option: str, name: Any) -> str:
    cleaned = clean_name(name)
    if cleaned not in table.frame.columns:
        if option == "test_data target":
            raise InputError(
                f"{spelled('test_data')} lacks the target {cleaned!r}, so it cannot be scored. To "
                "predict rows that have no label, leave it out, and pass them to predict_model "
                f"(or automl predict) afterwards. {spelled('train_size', 1.0)} trains on every row."
            )
        error = unknown(f"{option} column", cleaned, table.frame.columns)
        raise InputError(f"{error}{misreading_hint(table, cleaned)}")
    return cleaned


def table_with_target(settings: Setup) -> tuple[Table, str]:
    """The table and its target's name. The target may be a name, a position or the labels."""
    if settings.data is None:
        raise InputError("setup needs data: a DataFrame, a file, or the name of a get_data table.")
    wanted = -1 if settings.target is None else settings.target
    named = [clean_name(wanted)] if isinstance(wanted, str) else []
    as_text = [str(name) for name in as_list(settings.categorical_features)]
    as_text += named if settings.na_is_class else []
    table = read_source(settings, settings.data, expect=named, as_text=as_text)
    columns = table.frame.columns
    if isinstance(wanted, Integral) and str(wanted) not in columns:
        if not -len(columns) <= int(wanted) < len(columns):
            raise InputError(
                f"{spelled('target', wanted)} is past the table's {len(columns)} columns."
            )
        return table, str(columns[wanted])
    if isinstance(wanted, str | Integral):
        return table, column_named(table, "target", wanted)
    name = str(getattr(wanted, "name", None) or "target")
    frame = table.frame.copy(deep=False)
    frame[name] = per_row("target", wanted, table)
    return replace(table, frame=frame), name


def per_row(option: str, values: Any, table: Table) -> NDArray[Any]:
    index = table.frame.index
    if np.shape(values) != (len(index),):
        raise InputError(
            f"{spelled(option)} must be a column name or one value for each of the {len(index):,} "
            f"rows; got shape {np.shape(values)}."
        )
    shuffled = isinstance(values, pd.Series) and not values.index.equals(index)
    if shuffled and values.index.is_unique and index.isin(values.index).all():
        values = values.loc[index]
    return np.asarray(values)
