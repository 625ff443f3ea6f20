"""Tables that carry their own types: Parquet, JSON, and tables in memory."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from automl.errors import InputError
from automl.reading import limits, textfile
from automl.reading.table import Table, column_names


def from_memory(source: Any) -> Table:
    """A pandas, polars or Arrow table, or a two-dimensional array. The source is not changed."""
    if isinstance(source, pd.DataFrame):
        frame, how = source, "pandas DataFrame"
    elif isinstance(source, np.ndarray) and source.ndim == 2:
        frame, how = pd.DataFrame(source).infer_objects(), "NumPy array"
    elif hasattr(source, "__arrow_c_stream__") and hasattr(source, "columns"):
        package = type(source).__module__.partition(".")[0]
        frame, how = _to_pandas(pa.table(source)), f"{package} table"
    elif isinstance(source, pd.Series | dict):
        raise InputError(
            f"The data must be a table; got a {type(source).__name__}. For one row, pass "
            "table.iloc[[0]] or pandas.DataFrame([row])."
        )
    else:
        raise InputError(
            "The data must be a file path, a pandas, polars or Arrow table, or a 2-D array; "
            f"got {type(source).__name__}."
        )
    return Table(_named(frame, "The table"), None, how)


def _to_pandas(table: pa.Table) -> pd.DataFrame:
    for position, field in enumerate(table.schema):
        # polars writes categories with unsigned codes over string views, which pandas lacks.
        if pa.types.is_dictionary(field.type) and pa.types.is_string_view(field.type.value_type):
            plain = pa.dictionary(pa.int32(), pa.large_string())
            table = table.set_column(position, field.name, table.column(position).cast(plain))
    return table.to_pandas()


def _named(frame: pd.DataFrame, where: str) -> pd.DataFrame:
    labels = frame.columns.tolist()
    names = column_names(labels, where)
    return frame.copy(deep=False) if names == labels else frame.set_axis(names, axis="columns")


def read_parquet(path: Path) -> Table:
    """A Parquet file, whose size is known before it is read."""
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            meta = file.metadata
            limits.check_size(meta.num_rows, meta.num_columns, path.name)
            size = sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups))
            limits.check_bytes(size, path.stat().st_size, path.name)
            frame = _to_pandas(file.read())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise InputError(
            f"{path.name} cannot be read as Parquet ({error}). Write it again."
        ) from None
    return Table(_named(frame, path.name), path, "Parquet")


def read_json(path: Path, encoding: str) -> Table:
    """JSON Lines, or a JSON array of objects."""
    with textfile.open_text(path, encoding) as file:
        is_array = file.read(4096).lstrip().startswith("[")
        file.seek(0)
        if is_array:
            rows = [_object(row, "An item", path) for row in _parse(file.read(), 0, path)]
        else:
            lines = iter(lambda: textfile.read_line(file, path.name), "")
            rows = [
                _object(_parse(line.rstrip(), before, path), f"Line {before + 1:,}", path)
                for before, line in enumerate(lines)
                if not line.isspace()
            ]
    limits.check_size(len(rows), len({key for row in rows for key in row}), path.name)
    how = f"{'JSON' if is_array else 'JSON Lines'}, {encoding}"
    return Table(_named(pd.DataFrame(rows), path.name), path, how)


def _parse(text: str, lines_before: int, path: Path) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"Line {lines_before + error.lineno:,} of {path.name} is not valid JSON "
            f"({error.msg}). Write each row as one object on one line."
        ) from None


def _object(row: object, where: str, path: Path) -> dict[str, Any]:
    if not isinstance(row, dict):
        raise InputError(
            f'{where} of {path.name} is not an object. Write each row as {{"column": value, ...}}.'
        )
    return row
