"""Opening a text file, compressed or not, in its own encoding."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
from pathlib import Path
from typing import IO, Any

from automl.errors import InputError, listed
from automl.reading import limits
from automl.wording import spelled

_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "latin-1", "cp1250", "cp1251", "cp932", "euc-jp", "gb18030", "big5", "cp949"),
)
_BYTES_DETECTED = 2**25
# Below this chardet is guessing, and reads a price in £ as Cyrillic.
_LEAST_CONFIDENCE = 0.0045
_BLOCK = 2**17
_PACKINGS = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh\d1AY",
    "xz": rb"\xfd7zXZ",
    "zip": rb"PK\x03\x04",
}


def packing(path: Path) -> str | None:
    """How a file is compressed, whatever its name."""
    with path.open("rb") as file:
        start = file.read(8)
    return next((name for name, magic in _PACKINGS.items() if re.match(magic, start)), None)


def zipped_name(path: Path) -> str:
    """The name of the one file in a zip archive, hidden files apart."""
    with zipfile.ZipFile(path) as archive:
        files = [part for part in archive.infolist() if not part.is_dir()]
    names = [part.filename for part in files if not Path(part.filename).name.startswith(".")]
    if len(names) != 1 or any(part.flag_bits & 1 for part in files):
        raise InputError(
            f"{path.name} holds {listed(names, 10) or 'nothing'}, and only a zip of one table "
            "without a password can be read. Unpack it, and give the table's file."
        )
    return names[0]


def _open_bytes(path: Path) -> IO[bytes]:
    packed = packing(path)
    if packed == "zip":
        with zipfile.ZipFile(path) as archive:
            return archive.open(zipped_name(path))
    openers: dict[str | None, Any] = {"gzip": gzip.open, "bz2": bz2.open, "xz": lzma.open}
    file: IO[bytes] = openers.get(packed, open)(path, "rb")
    return file


def count_lines(path: Path) -> int:
    """Count a file's lines in constant memory, refusing one that unpacks to too much."""
    packed, size, feeds, returns = path.stat().st_size, 0, 0, 0
    limits.check_bytes(packed, packed, path.name)
    with _open_bytes(path) as file:
        while block := file.read(_BLOCK):
            size += len(block)
            limits.check_bytes(size, packed, path.name)
            feeds += block.count(b"\n")
            returns += 0 if feeds else block.count(b"\r")
    return feeds or returns


def is_code_page(encoding: str | None) -> bool:
    """Whether this is an older encoding, which a file's bytes do not prove."""
    return encoding is not None and not codecs.lookup(encoding).name.startswith("utf")


def find_encoding(path: Path, encoding: str | None, trained: str | None = None) -> str:
    """The encoding that the user named, or else the one that chardet finds.

    A code page that a model was `trained` on counts for more than chardet's guess at one.
    """
    if encoding is not None:
        try:
            "".encode(encoding)
        except LookupError:
            raise InputError(
                f"Unknown encoding {encoding!r}. Use a name such as 'utf-8', 'cp932' or 'cp1252'."
            ) from None
        # Files called Shift_JIS are written by Windows, with its extra characters.
        return "cp932" if codecs.lookup(encoding).name == "shift_jis" else encoding
    import chardet

    with _open_bytes(path) as file:
        content = file.read(_BYTES_DETECTED)
    detected = chardet.detect(
        content, max_bytes=_BYTES_DETECTED, include_encodings=_ENCODINGS, compat_names=False
    )
    found = detected["encoding"]
    if found is None:
        raise InputError(
            f"{path.name} is a binary file, not a table. Give a CSV, TSV, Excel, Parquet or "
            f"JSON Lines file; if it is text after all, set {spelled('encoding')}."
        )
    if found != "ascii" and not is_code_page(found):
        return found
    if trained and is_code_page(trained):
        return trained
    unsure = detected["confidence"] < _LEAST_CONFIDENCE
    if unsure and content.decode(found, "replace") != content.decode("cp1252", "replace"):
        raise InputError(
            f"{path.name} is not UTF-8, and has too few words outside ASCII to tell its encoding. "
            f"Save it as UTF-8, or set {spelled('encoding')}: Windows writes 'cp1252' in Western "
            "Europe and America, 'cp932' in Japan, and 'cp1251' for Cyrillic."
        )
    return found.replace("ascii", "utf-8")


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
