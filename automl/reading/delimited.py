"""CSV and its relatives: find the separator and header, then read the cells as text."""

import contextlib
import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from automl.errors import InputError, counted
from automl.reading import layout, limits, textfile
from automl.reading.table import Form, Request, column_names
from automl.wording import spelled

# On a tie the earlier wins, because commas also occur inside numbers and names.
_SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar"}
_ALIGNED = r"\s+"
_SPACES = {" ": "space", _ALIGNED: "whitespace"}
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
    header_line: int | None
    lines_before_data: int
    notes: list[str]

    @property
    def how(self) -> str:
        """One line for the summary."""
        packed = f" in {packing}" if (packing := textfile.packing(self.path)) else ""
        separator = (_SEPARATORS | _SPACES).get(self.sep, repr(self.sep))
        fields = f"{separator}-separated" if len(self.names) > 1 else "one column"
        header = f"header on line {self.header_line}" if self.header_line else "no header"
        return f"CSV{packed}, {self.encoding}, {fields}, {header}"

    def form(self, request: Request) -> Form:
        """What a model keeps of this."""
        return Form(self.encoding, self.sep, request.header if self.header_line else False)


def find_dialect(path: Path, encoding: str, request: Request) -> Dialect:
    """Find the separator and the header from a file's first lines."""
    lines = _head(path, encoding, request)
    if lines and (declared := _SEP_LINE.fullmatch(lines[0])):
        request, lines[0] = replace(request, sep=request.sep or declared[1]), "\n"
    sep = _separator(lines, request)
    rows, ends = _first_records(lines, sep)
    found = layout.find_layout(rows, request)
    if found is None:
        text = "".join(lines).strip(" \r\n" + sep)
        cause = "has no header that can be read" if text else "is empty"
        raise InputError(f"{path.name} {cause}. Give a table with a header and rows.")
    labels, starts = found.labels, [0, *ends]
    limits.check_size(0, len(labels), path.name)
    below = [row for row in rows[found.start :] if layout.filled(row)]
    # Among commas, one field too many is more often a decimal comma.
    if _has_row_names(below, len(labels)) and (sep != "," or lines[-1].startswith('"')):
        labels = ["", *labels]
    line = starts[found.top] + 1
    names = column_names(labels, f"The header of {path.name} (line {line})", in_file=True)
    named = max(position for position, label in enumerate(labels, start=1) if label)
    notes = layout.head_notes(rows, found, "line")
    header_line = None if found.numbered else line
    return Dialect(path, encoding, sep, names, named, header_line, starts[found.start], notes)


def _has_row_names(rows: list[list[str]], width: int) -> bool:
    """Whether each row starts with a name of its own that the header lacks, as R writes them."""
    longer = all(len(row) == width + 1 for row in rows) and any(row[-1].strip() for row in rows)
    return longer and len({row[0] for row in rows}) == len(rows)


def _separator(lines: list[str], request: Request) -> str:
    def fit(sep: str) -> tuple[int, float]:
        """The expected names that are found, and the share of the rows that line up."""
        rows = [row for row in _first_records(lines, sep)[0] if layout.filled(row)]
        top = layout.first_row(rows, names)
        if top is None:
            return 0, 0
        width, below = len(rows[top]), rows[top + 1 :]
        usual = width + _has_row_names(below, width)
        aligned = 1 + sum(len(row) == usual for row in below)
        # A few rows that line up, below many that do not, are chance.
        share = aligned / max(len(below) + 1, len(rows) / 2) if width > 1 else 0
        return layout.matches(rows[top], names), share

    names = [name for name in request.expect if not name.isdigit()]
    if request.sep is not None:
        sep = _checked(request.sep)
        return max(_SPACES, key=fit) if sep == " " else sep
    text, trained = "".join(lines), request.trained.sep
    candidates = dict.fromkeys([*_SEPARATORS, *([trained] if trained else [])])
    fits = {sep: fit(sep) for sep in candidates if sep in text or sep == "\t"}
    if max(fits.values())[1] < (1 if max(fits, key=fits.__getitem__) == "\t" else 0.5):
        # Spaces are in most text, so they count only if every row lines up.
        fits |= {sep: found for sep in _SPACES if (found := fit(sep))[1] == 1}
    return max(fits, key=fits.__getitem__)


def _checked(sep: str) -> str:
    words = {word: mark for mark, word in (_SEPARATORS | _SPACES).items()}
    sep = (words | {"\\t": "\t"}).get(sep, sep)
    if sep != _ALIGNED and (len(sep) != 1 or not sep.isascii() or sep in '"\r\n\0'):
        raise InputError(
            f"{spelled('sep')} must be one character, such as ',' or ';', or 'tab' or 'space'; "
            f"got {sep!r}."
        )
    return sep


def _head(path: Path, encoding: str, request: Request) -> list[str]:
    lines: list[str] = []
    size, used = 0, -int(np.max(request.header or request.trained.header or 0))
    with textfile.open_text(path, encoding) as file:
        while used < layout.HEAD_ROWS and (size < _HEAD_CHARACTERS or used < 8):
            if len(lines) > _HEAD_CHARACTERS or not (line := textfile.read_line(file, path.name)):
                break
            lines.append(line)
            size += len(line)
            used += not line.isspace()
    return lines


def _first_records(lines: list[str], sep: str) -> tuple[list[list[str]], list[int]]:
    """The first records, and the line on which each ends."""
    records = []
    # The records before a fault are evidence enough; reading the data reports it.
    with _long_cells(), contextlib.suppress(csv.Error):
        for record in _records(lines, (), sep, padded=sep != " "):
            records.append(record)
    return [row for row, _ in records], [end for _, end in records]


@contextlib.contextmanager
def _long_cells() -> Iterator[None]:
    before = csv.field_size_limit(limits.MAX_LINE_LENGTH)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _records(
    lines: list[str], further: Iterable[str], sep: str, *, padded: bool
) -> Iterator[tuple[list[str], int]]:
    """Each record that starts in `lines`, and its last line. `further` completes the last one."""
    if sep == _ALIGNED:
        lines, sep, padded = [line.replace("\t", " ").strip() + "\n" for line in lines], " ", True
    start = 0
    while start < len(lines):
        line, following = lines[start], "".join(lines[start + 1 : start + 2])
        # Many programs write tabs without quoting, so that a quote there is only text.
        whole = sep == "\t" and 0 < line.count(sep) == (following or line).count(sep)
        if '"' not in line or (whole and line.count('"') % 2):
            row, start = line.rstrip("\r\n").split(sep), start + 1
            yield [cell for cell in row if cell] if padded and sep == " " else row, start
            continue
        rest = itertools.chain(map(lines.__getitem__, range(start, len(lines))), further)
        source, again = itertools.tee(rest)
        reader = csv.reader(source, delimiter=sep, skipinitialspace=padded)
        row = next(reader)
        if reader.line_num > 1 or line.count('"') % 2:
            # A stray quote would swallow the rows after it; only a strict reading tells.
            next(csv.reader(again, reader.dialect, strict=True))
        start += reader.line_num
        yield row, start


def read_blocks(dialect: Dialect, request: Request) -> Iterator[tuple[pa.Table, list[str]]]:
    """The data in blocks of text cells. The last block comes with the notes on skipped rows."""
    size = max(_BLOCK_CHARACTERS, _characters_for_rows(dialect))
    waiting, empty, remarks = None, 0, 0
    with textfile.open_text(dialect.path, dialect.encoding) as file:
        for _ in range(done := dialect.lines_before_data):
            file.readline()
        while text := file.read(size):
            text += textfile.read_line(file, dialect.path.name)
            if (block := _read_regular(text, dialect)) is not None:
                done += block.num_rows
            else:
                block, done, remarks = _read_irregular(text, file, done, dialect)
            kept = _without_empty_rows(block)
            empty += block.num_rows - kept.num_rows
            if kept.num_rows and waiting is not None:
                yield waiting, []
            waiting = kept if kept.num_rows else waiting
    if waiting is not None:
        last = waiting.slice(max(0, len(waiting) - layout.FOOT_ROWS)).to_pydict().values()
        footer = layout.footer(list(zip(*last, strict=True)), request.expect, dialect.names)
        notes = layout.skipped_note(empty, "empty row") + footer
        notes += layout.skipped_note(remarks, "line", " of remarks below the table")
        yield waiting.slice(0, len(waiting) - len(footer)), notes


def _characters_for_rows(dialect: Dialect) -> int:
    """Every block has a cost per column, so a wide table needs larger blocks."""
    return min(10 * _LEAST_BLOCK_ROWS * len(dialect.names), 2**26)


def _read_regular(text: str, dialect: Dialect) -> pa.Table | None:
    """Read, at full speed, a block in which every line is one whole row; else return None."""
    if dialect.sep == _ALIGNED:
        return None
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
    padding = rf'(?:{re.escape(sep)}|\n|^) +"'
    return sep != " " and ' "' in text and re.search(padding, text) is not None


def _read_irregular(
    text: str, file: IO[str], done: int, dialect: Dialect
) -> tuple[pa.Table, int, int]:
    """Read a block record by record, so that a fault has a line number.

    Returns the cells, the number of lines read so far, and the number of remarks at the end.
    """
    lines = io.StringIO(text, newline="").readlines()
    further = iter(lambda: textfile.read_line(file, dialect.path.name), "")
    records = _records(lines, further, dialect.sep, padded=_has_padded_quotes(text, dialect.sep))
    rows, start, remarks, width = [], 0, 0, len(dialect.names)
    try:
        with _long_cells():
            for row, end in records:
                if len(row) == 1 < dialect.named_width and layout.is_remark(row[0]):
                    rest = itertools.chain(lines[end:], further)
                    after = list(itertools.islice(filter(str.strip, rest), layout.FOOT_ROWS))
                    if len(after) < layout.FOOT_ROWS and _are_remarks(after, dialect):
                        remarks = 1 + len(after)
                        break
                rows.append(row if len(row) == width else _fitted(row, done + start + 1, dialect))
                start = end
    except csv.Error as error:
        raise InputError(
            f"Line {done + start + 1:,} of {dialect.path.name} opens a quote that is not closed "
            f'properly ({error}). Close it, and write a quote inside a value as "".'
        ) from None
    columns = list(zip(*rows, strict=True)) or [()] * width
    block = pa.table([pa.array(cells, pa.string()) for cells in columns], names=dialect.names)
    return block, done + start, remarks


def _are_remarks(lines: list[str], dialect: Dialect) -> bool:
    return all(len(row) == 1 for row in _first_records(lines, dialect.sep)[0])


def _fitted(row: list[str], line: int, dialect: Dialect) -> list[str]:
    """A row at the header's width, if it differs only by empty fields that have no name."""
    width = len(dialect.names)
    if layout.filled(row) and (len(row) < dialect.named_width or layout.filled(row[width:])):
        sep = " " if dialect.sep == _ALIGNED else dialect.sep
        first = f"header on line {dialect.header_line}" if dialect.header_line else "first row"
        raise InputError(
            f"Line {line:,} of {dialect.path.name} has {counted(len(row), 'field')}, but the "
            f"{first} has {width:,}: {sep.join(row)[:80]!r}. Correct or remove the line, put "
            f"quotes around values that contain {sep!r}, or set {spelled('sep')} or "
            f"{spelled('header')}."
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
