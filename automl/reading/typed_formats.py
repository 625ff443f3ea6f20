"""Tables that carry their own types: Parquet, JSON, ARFF, Stata, SAS, SPSS, or in memory."""

import csv
import json
import re
import warnings
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from automl.errors import Failure, InputError, guarded, require
from automl.reading import limits, obvious_types, textfile
from automl.reading.table import Form, Table, column_names

STATISTICAL = {".dta": "Stata", ".sas7bdat": "SAS", ".xpt": "SAS", ".sav": "SPSS", ".zsav": "SPSS"}
_ATTRIBUTE = re.compile(r"""\s*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))""", re.IGNORECASE)


def from_memory(source: Any) -> Table:
    """A pandas, polars or Arrow table, or a dense or sparse matrix. The source is not changed."""
    form = Form()
    if isinstance(source, pd.DataFrame):
        frame, how = source, "pandas DataFrame"
    elif isinstance(source, np.ndarray) and source.ndim == 2:
        frame, how, form = pd.DataFrame(source).infer_objects(), "NumPy array", Form(header=False)
    elif type(source).__module__.startswith("scipy.sparse") and source.ndim == 2:
        limits.check_size(source.shape[0], source.shape[1], "The sparse matrix")
        frame, how, form = pd.DataFrame(source.toarray()), "sparse matrix", Form(header=False)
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
    return Table(_named(frame, "The table"), None, how, form=form)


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


def read_statistical(path: Path, kind: str, encoding: str | None) -> Table:
    """A Stata, SAS or SPSS file, with value labels in place of their codes."""
    if kind == "SPSS":
        require("pyreadstat", "spss", "Reading an SPSS file")
    limits.check_bytes(path.stat().st_size, path.stat().st_size, path.name)
    transport = path.suffix.lower() == ".xpt"
    readers = {
        "Stata": lambda: pd.read_stata(path),
        "SAS": lambda: pd.read_sas(
            path, encoding=encoding or ("latin-1" if transport else "infer")
        ),
        "SPSS": lambda: pd.read_spss(path),
    }
    with warnings.catch_warnings(action="ignore"):
        frame = guarded(readers[kind])
    if isinstance(frame, Failure):
        raise InputError(
            f"{path.name} cannot be read as a {kind} file ({frame.reason}). Export it as CSV."
        )
    if transport:  # pandas reads a zero of this format as its smallest number.
        frame = frame.replace(16.0**-65, 0.0)
    return Table(_named(frame, path.name), path, kind)


def read_arff(path: Path, encoding: str, as_text: Collection[str]) -> Table:
    """Weka's format: the names of the attributes, then rows with commas."""
    with textfile.open_text(path, encoding) as file:
        lines = [text for line in file if (text := line.strip()) and not text.startswith("%")]
    start = next((i + 1 for i, line in enumerate(lines) if line.lower().startswith("@data")), 0)
    names = ["".join(found.groups("")) for found in map(_ATTRIBUTE.match, lines[:start]) if found]
    data = lines[start:]
    limits.check_size(len(data), len(names), path.name)
    quote = '"' if any(re.search(r'(?:^|,)\s*"', line) for line in data) else "'"
    sep = next((mark for mark in ",\t" if mark in "".join(data[:1])), " ")
    rows = guarded(
        lambda: list(
            csv.reader(data, delimiter=sep, quotechar=quote, escapechar="\\", skipinitialspace=True)
        )
    )
    if isinstance(rows, Failure) or any(len(r) != len(names) or r[0][:1] == "{" for r in rows):
        raise InputError(
            f"{path.name} cannot be read as ARFF: each row after @data needs one value for each of "
            f"its {len(names):,} attributes. If it is sparse, save it as a dense file or as CSV."
        )
    cells = {
        name: pa.chunked_array([["" if cell == "?" else cell for cell in column]], pa.string())
        for name, column in zip(
            column_names(names, path.name), zip(*rows, strict=True), strict=False
        )
    }
    frame = pd.DataFrame(obvious_types.typed_columns(cells, as_text) if rows else {})
    return Table(frame, path, f"ARFF, {encoding}", form=Form(encoding, ","))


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
    return Table(_named(pd.DataFrame(rows), path.name), path, how, form=Form(encoding))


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
