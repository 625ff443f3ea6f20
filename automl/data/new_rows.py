"""Read the rows that a model is to predict, as its training table was read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import pandas as pd

from automl.data.schema import Schema
from automl.errors import InputError, listed
from automl.reading.cells import CellError, is_gap
from automl.reading.sources import read_chunks, read_table
from automl.reading.table import Table
from automl.reading.textfile import is_code_page
from automl.wording import spelled

_ROWS_THAT_TELL = 50


def read_rows(schema: Schema, data: Any, also_text: Sequence[str] = (), **options: Any) -> Table:
    """A whole table or file. `options` are those of `read_table`; a DataFrame is left as it is."""
    if isinstance(data, pd.DataFrame) and not options:
        return Table(data)
    worded = [column.name for column in schema.used if column.kind != "numeric"] + [*also_text]
    # Until they are named by position, it is not known which numbered columns hold words.
    if schema.form.header is False or options.get("header") is False:
        worded = [str(position) for position in range(len(_all_names(schema)))] if worded else []
    return _named(schema, read_table(data, as_text=worded, **_hints(schema), **options), options)


def read_row_chunks(schema: Schema, data: Any, **options: Any) -> Iterator[Table]:
    """The same in chunks, with each cell as the file spells it."""
    chunks = read_chunks(data, **_hints(schema), **options)
    return (_named(schema, chunk, options) for chunk in chunks)


def _hints(schema: Schema) -> dict[str, Any]:
    return {"expect": [column.name for column in schema.used], "trained": schema.form}


def _all_names(schema: Schema) -> list[str]:
    names = [column.name for column in schema.columns]
    for position, name in schema.other_columns:
        names.insert(position, name)
    return names


def _named(schema: Schema, table: Table, options: dict[str, Any]) -> Table:
    """Name numbered columns by position: all of training's, or the features, or the used ones."""
    if table.form.header is not False:
        return table
    features, used = ([column.name for column in each] for each in (schema.columns, schema.used))
    if table.path and schema.form.header is not False and options.get("header") is not False:
        raise InputError(
            f"{table.path.name} seems to have no header, so its columns are not known. Add one, "
            f"or set {spelled('header', False)} if their order is: {listed(features)}."
        )
    frame = table.frame
    # A separator at the end of each line gives one more column.
    trimmed = [frame.iloc[:, :-1]] if all(map(is_gap, frame.iloc[:, -1])) else []
    for rows, names in product([frame, *trimmed], [_all_names(schema), features, used]):
        if len(names) == rows.shape[1]:
            return replace(table, frame=rows.set_axis(names, axis="columns"))
    raise InputError(
        f"The table has {table.frame.shape[1]:,} columns and no header, so they cannot be matched "
        f"with the model's {len(features):,}: {listed(features)}. Give these columns in this "
        "order, or add a header."
    )


def features_of(
    schema: Schema, table: Table, *, encoding: str | None = None, **spelling: Any
) -> pd.DataFrame:
    """The typed columns of new rows, unless a whole column has plainly been lost on the way."""
    features = schema.convert(table.frame, **spelling)
    if encoding is None:
        _refuse_garbled(schema, table, features)
    later_chunk = table.path is not None and table.frame.index[0] != 0
    telling = len(features) >= _ROWS_THAT_TELL and not later_chunk
    if telling and (empty := emptied(schema, features)):
        raise CellError(
            f"Column {empty[0]!r} is empty in all {len(features):,} rows, but was filled in "
            "training, so every prediction would rest on a stand-in value. Fill it in, or train "
            f"a model without it by naming it in {spelled('ignore_features')}.",
            column=empty[0],
            row=0,
        )
    return features


def emptied(schema: Schema, features: pd.DataFrame) -> list[str]:
    """The columns that were mostly filled in training and have no value here."""
    gaps = features.isna().all().to_numpy()
    return [
        column.name
        for column, gap in zip(schema.used, gaps, strict=True)
        if column.filled and (gap or (column.kind == "text" and not any(features[column.name])))
    ]


def _refuse_garbled(schema: Schema, table: Table, features: pd.DataFrame) -> None:
    """Refuse rows in which a guessed encoding may be why no word outside ASCII is known."""
    here, trained = table.form.encoding, schema.form.encoding
    guessed_here = is_code_page(here) and here != trained
    many = len(features) >= _ROWS_THAT_TELL
    if not (guessed_here or (many and is_code_page(trained))):
        return
    for column in schema.used:
        known = [level for level in column.known if not level.isascii()]
        if column.kind != "category" or not known:
            continue
        given = [level for level in features[column.name].cat.categories if not level.isascii()]
        if given and set(given).isdisjoint(known):
            raise InputError(
                f"Column {column.name!r} holds {listed(given, 3)}, where training had "
                f"{listed(known, 3)}. One of the two tables seems to be read in the wrong "
                f"encoding. Set {spelled('encoding')} for the file whose letters look wrong."
            )
