"""Read a table from a file or from memory."""

import gzip
import os
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pandas.api.types import pandas_dtype

from automl.compat import TEXT_DTYPE
from automl.errors import InputError, suggestion
from automl.reading import delimited, layout, limits, obvious_types, textfile, typed_formats
from automl.reading.table import Table

_MAGIC = {b"PAR1": "Parquet", b"PK\x03\x04": "Excel", b"\xd0\xcf\x11\xe0": "Excel"}
_OPTIONS = {"CSV": ("encoding", "sep"), "JSON": ("encoding",), "Excel": ("sheet",)}


def read_table(
    source: object,
    *,
    encoding: str | None = None,
    sep: str | None = None,
    sheet: str | int | None = None,
    expect: Collection[str] = (),
    as_text: Collection[str] = (),
) -> Table:
    """Read a whole table.

    In a text file, columns of plain numbers or of true and false get those types, and the rest
    are stripped text. `expect` names columns that help to find the header and the sheet;
    `as_text` names columns that stay text whatever they hold.
    """
    path, form = _identify(source, encoding=encoding, sep=sep, sheet=sheet)
    if path is None:
        table = typed_formats.from_memory(source)
    else:
        with _explained(path):
            table = _read_file(path, form, encoding, sep, sheet, expect, as_text)
    what = "The table" if path is None else path.name
    if path is not None and table.frame.empty:
        raise _no_rows(path)
    limits.check_size(len(table.frame), table.frame.shape[1], what)
    return table


def read_chunks(
    source: object,
    *,
    encoding: str | None = None,
    sep: str | None = None,
    sheet: str | int | None = None,
    expect: Collection[str] = (),
    rows: int = 50_000,
) -> Iterator[Table]:
    """Read a CSV of any length in bounded memory, with each cell as the file spells it.

    Other sources come as one chunk. Each note is attached to one chunk only.
    """
    path, form = _identify(source, encoding=encoding, sep=sep, sheet=sheet)
    if path is None or form != "CSV":
        yield read_table(source, encoding=encoding, sep=sep, sheet=sheet, expect=expect)
        return
    with _explained(path):
        dialect = delimited.find_dialect(path, textfile.find_encoding(path, encoding), sep, expect)
        start, empty, notes = 0, 0, dialect.notes
        waiting = None
        for block, skipped in delimited.read_blocks(dialect):
            empty += skipped
            if waiting is not None and block.num_rows:
                yield _chunk(waiting, start, dialect, notes)
                start, waiting, notes = start + waiting.num_rows, None, []
            while block.num_rows > rows:
                yield _chunk(block.slice(0, rows), start, dialect, notes)
                start, block, notes = start + rows, block.slice(rows), []
            # The last chunk is held back to carry the count of empty rows.
            waiting = block if block.num_rows else waiting
        if waiting is None:
            raise _no_rows(path)
        yield _chunk(waiting, start, dialect, notes + layout.empty_note(empty))


def _chunk(block: pa.Table, start: int, dialect: delimited.Dialect, notes: list[str]) -> Table:
    frame = block.to_pandas(use_threads=False, types_mapper=lambda _: pandas_dtype(TEXT_DTYPE))
    frame.index = pd.RangeIndex(start, start + len(block))
    return Table(frame, dialect.path, dialect.how, tuple(notes), dialect.sep)


def _no_rows(path: Path) -> InputError:
    return InputError(f"{path.name} has no rows of data: it is empty, or only a header.")


def _identify(source: object, **options: object) -> tuple[Path | None, str]:
    """The source's path and format, refusing options that the format has no use for."""
    path, form = None, "in-memory"
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser().absolute()
        with _explained(path):
            form = _format(path)
    for option, value in options.items():
        if value is not None and option not in _OPTIONS.get(form, ()):
            raise InputError(f"`{option}` does not apply to {form} data. Leave it out.")
    return path, form


def _format(path: Path) -> str:
    if not path.is_file():
        cause = "is not a regular file" if path.exists() else "does not exist"
        beside = (each.name for each in path.parent.glob("*") if each.is_file())
        hint = suggestion(path.name, beside) or " Give the path of a saved table."
        raise InputError(f"The data file {str(path)!r} {cause}.{hint}")
    with path.open("rb") as file:
        start = file.read(8)
    # A header may begin with PAR1, but a Parquet file follows it with a control byte.
    if start[:4] in _MAGIC and not (start[:4] == b"PAR1" and start[4:5] >= b" "):
        return _MAGIC[start[:4]]
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    return "JSON" if suffix in (".jsonl", ".ndjson", ".json") or start[:2] == b'{"' else "CSV"


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Turn the ways in which reading a file fails into messages."""
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"{path.name} cannot be decoded ({error}). Name its `encoding`, such as 'utf-8', "
            "'cp932' or 'cp1252', or save it again as UTF-8."
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path.name} is damaged or cut short ({error}). Copy it again.") from None
    except OSError as error:
        raise InputError(f"{path.name} cannot be read: {error.strerror or error}.") from None
    except MemoryError:
        raise InputError(
            f"{path.name} is too large for the memory available. Use a sample of the rows."
        ) from None


def _read_file(
    path: Path,
    form: str,
    encoding: str | None,
    sep: str | None,
    sheet: str | int | None,
    expect: Collection[str],
    as_text: Collection[str],
) -> Table:
    if form == "Parquet":
        return typed_formats.read_parquet(path)
    if form == "Excel":
        from automl.reading.workbook import read_workbook

        return read_workbook(path, sheet, expect)
    may_be_huge = textfile.is_gzip(path) or path.stat().st_size > limits.MAX_CELLS
    lines = textfile.count_lines(path) if may_be_huge else 0
    encoding = textfile.find_encoding(path, encoding)
    if form == "JSON":
        return typed_formats.read_json(path, encoding)
    dialect = delimited.find_dialect(path, encoding, sep, expect)
    limits.check_size(lines - dialect.lines_before_data, len(dialect.names), path.name)
    return _read_delimited(dialect, expect, as_text)


def _read_delimited(
    dialect: delimited.Dialect, expect: Collection[str], as_text: Collection[str]
) -> Table:
    blocks = list(delimited.read_blocks(dialect))
    if not any(block.num_rows for block, _ in blocks):
        raise _no_rows(dialect.path)
    notes = dialect.notes + layout.empty_note(sum(empty for _, empty in blocks))
    cells = pa.concat_tables(block for block, _ in blocks).columns
    blocks.clear()
    if total := layout.total_note([column[-1].as_py() for column in cells], expect, dialect.names):
        cells, notes = [column[:-1] for column in cells], notes + total
    waiting = dict(zip(dialect.names, cells, strict=True))
    del cells
    columns = obvious_types.typed_columns(waiting, as_text)
    # pandas is slow with very many separate arrays, so a wide table's are copied together.
    frame = layout.without_blank_columns(pd.DataFrame(columns, copy=len(columns) > 90))
    return Table(frame, dialect.path, dialect.how, tuple(notes), dialect.sep)
