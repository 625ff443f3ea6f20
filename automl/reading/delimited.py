"""CSV and its relatives: find the separator and header, then read the cells as text."""

import csv
import io
import itertools
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from automl.errors import InputError, counted
from automl.reading import layout, limits, textfile
from automl.reading.table import column_names

# On a tie the earlier wins, because commas also occur inside numbers and names.
_SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar"}
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_HEAD_CHARACTERS = 2**18
_BLOCK_CHARACTERS = 2**23
_BYTES_PER_THREAD = 2**20
_LEAST_BLOCK_ROWS = 200


@dataclass(frozen=True)
class Dialect:
    """How a text file is laid out."""

    path: Path
    encoding: str
    sep: str
    names: list[str]
    named_width: int
    """The number of fields up to the last one that has a name."""
    header_line: int
    lines_before_data: int
    notes: list[str]

    @property
    def how(self) -> str:
        """One line for the summary."""
        packed = "gzipped " if textfile.is_gzip(self.path) else ""
        separator = _SEPARATORS.get(self.sep, repr(self.sep))
        fields = f"{separator}-separated" if len(self.names) > 1 else "one column"
        return f"{packed}CSV, {self.encoding}, {fields}, header on line {self.header_line}"


def find_dialect(path: Path, encoding: str, sep: str | None, expect: Collection[str]) -> Dialect:
    """Find the separator and the header from a file's first lines."""
    lines = _head(path, encoding)
    if lines and (declared := _SEP_LINE.fullmatch(lines[0])):
        sep, lines[0] = sep or declared[1], "\n"
    candidates = [_checked(sep)] if sep is not None else list(_SEPARATORS)
    text = "".join(lines)
    present = [candidate for candidate in candidates if candidate in text] or candidates[:1]
    if len(present) == 1 and len(expect) != 1:
        sep = present[0]
    else:
        choices = dict.fromkeys(candidates[:1] + present)
        sep = max(choices, key=lambda candidate: _fit(_records(lines, candidate)[0], expect))
    rows, ends = _records(lines, sep)
    header = layout.find_header(rows, expect)
    if header is None:
        cause = "has no header that can be read" if text.strip(" \r\n" + sep) else "is empty"
        raise InputError(f"{path.name} {cause}. Give a table with a header and rows.")
    limits.check_size(0, len(rows[header]), path.name)
    line = ends[header - 1] + 1 if header else 1
    names = column_names(rows[header], f"The header of {path.name} (line {line})")
    named = max(position for position, cell in enumerate(rows[header], start=1) if cell.strip())
    notes = layout.skipped_note(rows[:header], "line")
    return Dialect(path, encoding, sep, names, named, line, ends[header], notes)


def _checked(sep: str) -> str:
    sep = {"\\t": "\t", **{word: mark for mark, word in _SEPARATORS.items()}}.get(sep, sep)
    if len(sep) != 1 or not sep.isascii() or sep in '"\r\n\0':
        raise InputError(f"`sep` must be one character, such as ',', ';' or 'tab'; got {sep!r}.")
    return sep


def _head(path: Path, encoding: str) -> list[str]:
    lines: list[str] = []
    size = used = 0
    with textfile.open_text(path, encoding) as file:
        while used < layout.HEAD_ROWS and (size < _HEAD_CHARACTERS or used < 8):
            if len(lines) > _HEAD_CHARACTERS or not (line := textfile.read_line(file, path.name)):
                break
            lines.append(line)
            size += len(line)
            used += not line.isspace()
    return lines


def _records(lines: list[str], sep: str) -> tuple[list[list[str]], list[int]]:
    """The first records, and the line on which each ends."""
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=True)
    rows, ends = [], []
    try:
        for row in reader:
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error:
        pass  # The records so far are evidence enough; reading the data reports the fault.
    return rows, ends


def _fit(rows: list[list[str]], expect: Collection[str]) -> tuple[int, int]:
    """How well a separator splits the rows: expected names found, then rows that line up."""
    header = layout.find_header(rows, expect)
    if header is None:
        return 0, 0
    width = len(rows[header])
    aligned = sum(len(row) == width for row in rows[header:]) if width > 1 else 0
    return layout.matches(rows[header], expect), aligned


def read_blocks(dialect: Dialect) -> Iterator[tuple[pa.Table, int]]:
    """The data in blocks of text cells, each with the number of empty rows left out of it."""
    name = dialect.path.name
    size = max(_BLOCK_CHARACTERS, _characters_for_rows(dialect))
    with textfile.open_text(dialect.path, dialect.encoding) as file:
        for _ in range(dialect.lines_before_data):
            file.readline()
        done = dialect.lines_before_data
        while text := file.read(size):
            text += textfile.read_line(file, name)
            if (block := _read_regular(text, dialect)) is not None:
                lines = rows = block.num_rows
            else:
                block, rows, lines = _read_irregular(text, file, done, dialect)
            done += lines
            block = _without_empty_rows(block)
            yield block, rows - block.num_rows


def _characters_for_rows(dialect: Dialect) -> int:
    """Every block has a cost per column, so a wide table needs larger blocks."""
    return min(10 * _LEAST_BLOCK_ROWS * len(dialect.names), 2**26)


def _read_regular(text: str, dialect: Dialect) -> pa.Table | None:
    """Read, at full speed, a block in which every line is one whole row; else return None."""
    if '"' in text:
        last_line = text[text.rfind("\n", 0, -1) + 1 :]
        if last_line.count('"') % 2 or _has_padded_quotes(text, dialect.sep):
            return None
    data = text.encode()
    share = max(_BYTES_PER_THREAD, _characters_for_rows(dialect))
    try:
        block = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=dialect.names, use_threads=len(data) > share, block_size=share
            ),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.sep, ignore_empty_lines=False, newlines_in_values='"' in text
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(dialect.names, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    return block if block.num_rows == _count_lines(data) else None


def _count_lines(data: bytes) -> int:
    codes = np.frombuffer(data, np.uint8)
    ends = codes == ord("\n")
    if b"\r" in data:
        ends[:-1] |= (codes[:-1] == ord("\r")) & ~ends[1:]
    return int(np.count_nonzero(ends[:-1])) + 1


def _has_padded_quotes(text: str, sep: str) -> bool:
    return ' "' in text and re.search(rf'(?:{re.escape(sep)}|\n|^) +"', text) is not None


def _read_irregular(
    text: str, file: IO[str], done: int, dialect: Dialect
) -> tuple[pa.Table, int, int]:
    """Read a block record by record, so that a fault has a line number.

    A last record that runs past the block is completed from `file`. Returns the cells, and the
    numbers of records and lines read.
    """
    lines = io.StringIO(text, newline="").readlines()
    own_lines, padded = len(lines), _has_padded_quotes(text, dialect.sep)

    def further_lines() -> Iterator[str]:
        while line := textfile.read_line(file, dialect.path.name):
            lines.append(line)
            yield line

    source = itertools.chain(lines.copy(), further_lines())
    reader = csv.reader(source, delimiter=dialect.sep, skipinitialspace=padded)
    rows, start, width = [], 0, len(dialect.names)
    try:
        while start < own_lines:
            row = next(reader)
            if reader.line_num > start + 1 or reader.line_num >= own_lines:
                # A stray quote would swallow the rows after it; only a strict reading tells.
                record = lines[start : reader.line_num]
                if len(record) > 1 or record[0].count('"') % 2:
                    list(csv.reader(record, reader.dialect, strict=True))
            rows.append(row if len(row) == width else _fitted(row, done + start + 1, dialect))
            start = reader.line_num
    except csv.Error as error:
        raise InputError(
            f"Line {done + start + 1:,} of {dialect.path.name} opens a quote that is not closed "
            f'properly ({error}). Close it, and write a quote inside a value as "".'
        ) from None
    columns = [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]
    return pa.table(columns, names=dialect.names), len(rows), start


def _fitted(row: list[str], line: int, dialect: Dialect) -> list[str]:
    """A row at the header's width, if it differs only by empty fields that have no name."""
    width = len(dialect.names)
    if layout.filled(row) and (len(row) < dialect.named_width or layout.filled(row[width:])):
        shown = dialect.sep.join(row)
        raise InputError(
            f"Line {line:,} of {dialect.path.name} has {counted(len(row), 'field')}, but the "
            f"header on line {dialect.header_line} has {width:,}: {shown[:80]!r}. Correct or "
            f"remove the line, put quotes around values that contain {dialect.sep!r}, or name "
            "another separator with `sep`."
        )
    return (row + [""] * width)[:width]


def _without_empty_rows(block: pa.Table) -> pa.Table:
    empty = None
    for column in block.itercolumns():
        blank = pc.equal(pc.utf8_trim_whitespace(column), "")
        empty = blank if empty is None else pc.and_(empty, blank)
        if not pc.any(empty).as_py():
            return block
    return block.filter(pc.invert(empty))
