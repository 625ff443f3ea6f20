"""Excel and OpenDocument workbooks."""

import itertools
import re
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from automl.errors import InputError, listed, unknown
from automl.reading import layout, limits
from automl.reading.table import Form, Request, Table, column_names
from automl.wording import spelled

_FILLED_CELL = re.compile(rb'[<:]c [^>]*?\br="([A-Z]+)([0-9]+)"[^>/]*>')


def read_workbook(path: Path, request: Request) -> Table:
    """The named sheet; else the first that has the expected columns, or any cells."""
    try:
        if zipfile.is_zipfile(path):
            _check_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            name, rows = _choose(book, request, path)
            others = [other for other in book.sheet_names if other != name]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path.name} cannot be opened as a workbook ({error}). If it has "
            "a password or is damaged, save it again."
        ) from None
    found = layout.find_layout(rows[: layout.HEAD_ROWS + np.max(request.header or 0)], request)
    if found is None:
        raise InputError(f"Sheet {name!r} of {path.name} is empty. Set {spelled('sheet')}.")
    where = f"The header of {path.name} (row {found.top + 1})"
    names = column_names(found.labels, where, in_file=True)
    data = [row for row in rows[found.start :] if row[0] not in ("", " ") or layout.filled(row)]
    notes = layout.head_notes(rows, found, "row")
    notes += layout.skipped_note(len(rows) - found.start - len(data), "empty row")
    footer = layout.footer(data[-layout.FOOT_ROWS :], request.expect, names)
    data, notes = data[: len(data) - len(footer)], notes + footer
    if others and request.sheet is None:
        notes.append(
            f"Read sheet {name!r}. To read {listed(others)} instead, set {spelled('sheet')}."
        )
    columns = map(_column, zip(*data, strict=True))
    frame = layout.without_blank_columns(pd.DataFrame(dict(zip(names, columns, strict=False))))
    header = "no header" if found.numbered else f"header on row {found.top + 1}"
    form = Form(header=False if found.numbered else request.header)
    return Table(frame, path, f"Excel, sheet {name!r}, {header}", tuple(notes), form)


def _rows(book: CalamineWorkbook, name: str, path: Path) -> list[list[Any]]:
    """A sheet's rows. A cell merged over several rows gives its value to each of them."""
    merges = path.suffix.lower() != ".ods"
    cells = book.get_sheet_by_name(name, load_merged_cells=merges)
    last_row, last_column = cells.end or (0, 0)
    limits.check_size(last_row + 1, last_column + 1, path.name, limits.MAX_SHEET_CELLS)
    rows = cells.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in cells.merged_cell_ranges if merges else ():
        if left == right:
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _choose(book: CalamineWorkbook, request: Request, path: Path) -> tuple[str, list[list[Any]]]:
    names, sheet, expect = book.sheet_names, request.sheet, request.expect
    if sheet is None:
        sheets = [meta for meta in book.sheets_metadata if meta.typ == SheetTypeEnum.WorkSheet]
        sheets.sort(key=lambda meta: meta.visible != SheetVisibleEnum.Visible)
        candidates = [meta.name for meta in sheets]
    elif isinstance(sheet, int) and 0 <= sheet < len(names):
        candidates = [names[sheet]]
    elif str(sheet) in names:
        candidates = [str(sheet)]
    else:
        raise unknown("sheet", sheet, names)
    tables: dict[str, tuple[list[list[Any]], list[Any]]] = {}
    for name in candidates:
        rows = _rows(book, name, path)
        top = layout.first_row(rows[: layout.HEAD_ROWS], expect)
        tables[name] = rows, [] if top is None else rows[top]
        on_top = top == layout.first_row(rows[: layout.HEAD_ROWS])
        if on_top and layout.matches(tables[name][1], expect) == len(expect) > 0:
            return name, rows

    def rank(name: str) -> tuple[bool, int, bool]:
        rows, header = tables[name]
        # A glossary lists the names of another sheet down one of its columns.
        columns = list(zip(*rows[: layout.HEAD_ROWS], strict=True))[:3]
        others = [list(filter(None, map(str, own))) for n, (_, own) in tables.items() if n != name]
        lists = any(layout.matches(c, o) > max(1, len(o) / 2) for c in columns for o in others)
        return bool(header) and not lists, layout.matches(header, expect), layout.filled(header) > 1

    name = max(tables, key=rank, default="")
    return name, tables[name][0] if tables else []


def _column(cells: tuple[Any, ...]) -> pd.Series:
    values = pd.Series([(c.strip() or None) if isinstance(c, str) else c for c in cells])
    # A workbook stores every number as a float.
    if values.dtype.kind == "f" and (values.abs() < 2**53).all() and (values % 1 == 0).all():
        return values.astype("int64")
    return values


def _check_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        unpacked = sum(part.file_size for part in parts)
        limits.check_bytes(unpacked, path.stat().st_size, path.name, limits.MAX_WORKBOOK_BYTES)
        for part in parts:
            if "worksheets/" in part.filename and part.filename.endswith(".xml"):
                with archive.open(part) as file:
                    _check_extent(file, f"A sheet of {path.name}")


def _check_extent(file: IO[bytes], what: str) -> None:
    """The reader allocates the whole rectangle, so one far-off cell can exhaust the memory."""
    rows = columns = 0
    tail = b""
    while block := file.read(2**22):
        if cells := _FILLED_CELL.findall(tail + block):
            letters = max({cell[0] for cell in cells}, key=lambda name: (len(name), name))
            *_, number = itertools.accumulate(letters, lambda n, c: n * 26 + c - 64, initial=0)
            rows, columns = max(rows, int(cells[-1][1])), max(columns, number)
            limits.check_size(rows, columns, what, limits.MAX_SHEET_CELLS)
        tail = block[-256:]
