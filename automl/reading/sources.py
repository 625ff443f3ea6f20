"""Read a table from a file or from memory."""

import gzip
import lzma
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pandas.api.types import pandas_dtype

from automl.compat import TEXT_DTYPE
from automl.errors import InputError, suggestion
from automl.reading import delimited, layout, limits, obvious_types, textfile, typed_formats
from automl.reading.table import Request, Table
from automl.wording import spelled

_TEXT_FORMATS = {".json": "JSON", ".jsonl": "JSON", ".ndjson": "JSON", ".arff": "ARFF"}
_OPTIONS = {
    "encoding": ("CSV", "JSON", "ARFF", "SAS"),
    "sep": ("CSV",),
    "sheet": ("Excel",),
    "header": ("CSV", "Excel"),
}


def read_table(source: object, **options: Any) -> Table:
    """Read a whole table. The options are the fields of `Request`.

    In a text file, columns of plain numbers or of true and false get those types, and the rest
    are stripped text.
    """
    request = Request(**options)
    path, kind = _identify(source, request)
    if path is None:
        table = typed_formats.from_memory(source)
    else:
        with _explained(path):
            table = _read_file(path, kind, request)
        if table.frame.empty:
            raise _no_rows(path)
    limits.check_size(
        len(table.frame), table.frame.shape[1], "The table" if path is None else path.name
    )
    return table


def read_chunks(source: object, *, rows: int = 50_000, **options: Any) -> Iterator[Table]:
    """Read a CSV of any length in bounded memory, with each cell as the file spells it.

    Other sources come as one chunk. Each note is attached to one chunk only.
    """
    request = Request(**options)
    path, kind = _identify(source, request)
    if path is None or kind != "CSV":
        yield read_table(source, **options)
        return
    with _explained(path):
        encoding = textfile.find_encoding(path, request.encoding, request.trained.encoding)
        dialect = delimited.find_dialect(path, encoding, request)
        start, notes, text = 0, dialect.notes, pandas_dtype(TEXT_DTYPE)
        for block, skipped in delimited.read_blocks(dialect, request):
            for first in range(0, len(block), rows):
                part = block.slice(first, rows)
                frame = part.to_pandas(use_threads=False, types_mapper=lambda _: text)
                frame.index = pd.RangeIndex(start, start := start + len(part))
                notes = notes + skipped * (first + rows >= len(block))
                yield Table(frame, path, dialect.how, tuple(notes), dialect.form(request))
                notes = []
        if not start:
            raise _no_rows(path)


def _no_rows(path: Path) -> InputError:
    return InputError(f"{path.name} has no rows of data: it is empty, or only a header.")


def _identify(source: object, request: Request) -> tuple[Path | None, str]:
    """The source's path and format, refusing options that the format has no use for."""
    path, kind = None, "in-memory"
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser().absolute()
        with _explained(path):
            kind = _format(path)
    for option, kinds in _OPTIONS.items():
        if getattr(request, option) is not None and kind not in kinds:
            raise InputError(f"{spelled(option)} does not apply to {kind} data. Leave it out.")
    return path, kind


def _format(path: Path) -> str:
    if not path.is_file():
        cause = "is not a regular file" if path.exists() else "does not exist"
        neighbours = (each.name for each in path.parent.glob("*") if each.is_file())
        hint = suggestion(path.name, neighbours) or " Give the path of a saved table."
        raise InputError(f"The data file {str(path)!r} {cause}.{hint}")
    with path.open("rb") as file:
        start = file.read(8)
    # A header may begin with PAR1, but a Parquet file follows it with a control byte.
    if start[:4] == b"PAR1" and start[4:5] < b" ":
        return "Parquet"
    zipped = textfile.packing(path) == "zip"
    if start[:4] == b"\xd0\xcf\x11\xe0" or (zipped and not _is_archive(path)):
        return "Excel"
    if path.suffix.lower() in typed_formats.STATISTICAL:
        return typed_formats.STATISTICAL[path.suffix.lower()]
    name = Path(textfile.zipped_name(path) if zipped else path.name)
    suffixes = [s for s in name.suffixes if s.lower() not in (".gz", ".bz2", ".xz")] or [""]
    return _TEXT_FORMATS.get(suffixes[-1].lower(), "JSON" if start[:2] == b'{"' else "CSV")


def _is_archive(path: Path) -> bool:
    """Whether a zip file is something other than a workbook, whole or damaged."""
    if not zipfile.is_zipfile(path):
        return path.suffix.lower() == ".zip"
    with zipfile.ZipFile(path) as archive:
        return not any(name.startswith(("xl/", "content.xml")) for name in archive.namelist())


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Turn the ways in which reading a file fails into messages."""
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"{path.name} cannot be decoded ({error}). Set {spelled('encoding')} to the one that "
            "it was saved in, or save it again as UTF-8. 'latin-1' reads any file, but gives the "
            "right letters only for Western European text."
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, lzma.LZMAError) as error:
        raise InputError(f"{path.name} is damaged or cut short ({error}). Copy it again.") from None
    except OSError as error:
        raise InputError(f"{path.name} cannot be read: {error.strerror or error}.") from None
    except MemoryError:
        raise InputError(
            f"{path.name} is too large for the memory available. Use a sample of the rows."
        ) from None


def _read_file(path: Path, kind: str, request: Request) -> Table:
    if kind == "Parquet":
        return typed_formats.read_parquet(path)
    if kind in typed_formats.STATISTICAL.values():
        return typed_formats.read_statistical(path, kind, request.encoding)
    if kind == "Excel":
        from automl.reading.workbook import read_workbook

        return read_workbook(path, request)
    may_be_huge = textfile.packing(path) or path.stat().st_size > limits.MAX_CELLS
    lines = textfile.count_lines(path) if may_be_huge else 0
    encoding = textfile.find_encoding(path, request.encoding, request.trained.encoding)
    if kind == "CSV":
        dialect = delimited.find_dialect(path, encoding, request)
        limits.check_size(lines - dialect.lines_before_data, len(dialect.names), path.name)
        table = _read_delimited(dialect, request)
    elif kind == "ARFF":
        table = typed_formats.read_arff(path, encoding, request.as_text)
    else:
        table = typed_formats.read_json(path, encoding)
    if textfile.is_code_page(encoding) and not request.encoding and not request.trained.encoding:
        note = (
            f"{path.name} is not UTF-8, and {encoding} is a guess. If its letters look wrong, set "
            f"{spelled('encoding')}."
        )
        return replace(table, notes=(*table.notes, note))
    return table


def _read_delimited(dialect: delimited.Dialect, request: Request) -> Table:
    blocks = list(delimited.read_blocks(dialect, request))
    if not blocks:
        raise _no_rows(dialect.path)
    notes = dialect.notes + blocks[-1][1]
    cells = dict(zip(dialect.names, pa.concat_tables(b for b, _ in blocks).columns, strict=True))
    blocks.clear()
    columns = obvious_types.typed_columns(cells, request.as_text)
    # pandas is slow with very many separate arrays, so a wide table's are copied together.
    frame = layout.without_blank_columns(pd.DataFrame(columns, copy=len(columns) > 90))
    return Table(frame, dialect.path, dialect.how, tuple(notes), dialect.form(request))
