"""Opening a text file, gzipped or not, in its own encoding."""

import codecs
import gzip
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from automl.errors import InputError
from automl.reading import limits

_CANDIDATES = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp932", "cp1252")
_BLOCK = 2**17
_CELL = re.compile(rb'[^,;\t\r\n"]+')


def is_gzip(path: Path) -> bool:
    """Whether a file is gzipped, whatever its name."""
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def _open_bytes(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if is_gzip(path) else path.open("rb")


def _blocks(path: Path) -> Iterator[bytes]:
    with _open_bytes(path) as file:
        while block := file.read(_BLOCK):
            yield block + file.readline(_BLOCK)


def count_lines(path: Path) -> int:
    """Count a file's lines in constant memory, refusing one that unpacks to too much."""
    packed, size, feeds, returns = path.stat().st_size, 0, 0, 0
    limits.check_bytes(packed, packed, path.name)
    for block in _blocks(path):
        size += len(block)
        limits.check_bytes(size, packed, path.name)
        feeds += block.count(b"\n")
        returns += 0 if feeds else block.count(b"\r")
    return feeds or returns


def find_encoding(path: Path, encoding: str | None) -> str:
    """The encoding that the user named, or else the one that chardet finds."""
    if encoding is not None:
        try:
            "".encode(encoding)
        except LookupError:
            raise InputError(
                f"Unknown encoding {encoding!r}. Use a name such as 'utf-8', 'cp932' or 'cp1252'."
            ) from None
        # Files called Shift_JIS are written by Windows, with its extra characters.
        return "cp932" if codecs.lookup(encoding).name == "shift_jis" else encoding
    # ASCII is the same in every candidate, so the evidence is the first block that is not.
    sample = next((block for block in _blocks(path) if not _is_ascii(block)), None)
    if sample is None:
        return "utf-8"
    if b"\0" not in sample:
        # Digits and repeats drown the few words that tell the candidates apart.
        words = dict.fromkeys(cell for cell in _CELL.findall(sample) if not cell.isascii())
        sample = b" ".join(words) + b"\n"
    import chardet

    found = chardet.detect(
        sample, max_bytes=len(sample), include_encodings=_CANDIDATES, compat_names=False
    )["encoding"]
    if found is None:
        raise InputError(
            f"{path.name} is a binary file, not a table. Give a CSV, TSV, Excel, Parquet or "
            "JSON Lines file; if it is text after all, name its `encoding`."
        )
    return found


def _is_ascii(block: bytes) -> bool:
    return block.removeprefix(codecs.BOM_UTF8).isascii() and b"\0" not in block


def open_text(path: Path, encoding: str) -> IO[str]:
    """The file as text with its line ends untouched."""
    name = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    return io.TextIOWrapper(_open_bytes(path), encoding=name, newline="")


def read_line(file: IO[str], name: str) -> str:
    """The rest of the current line, which must be of a sane length."""
    line = file.readline(limits.MAX_LINE_LENGTH)
    if len(line) == limits.MAX_LINE_LENGTH:
        raise InputError(
            f"{name} has a line longer than the limit of {limits.MAX_LINE_LENGTH:,} characters. "
            "Give a table with one row on each line."
        )
    return line
