"""The container: a zip of named members with their checksums. It needs no numerical library."""

import contextlib
import hashlib
import json
import lzma
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

from automl.errors import InputError
from automl.files import replacing
from automl.migrations import FORMAT

KIND = "automl model"
SUFFIX = ".automl"
IN_RUN_FOLDER = f"model{SUFFIX}"
MANIFEST = "manifest.json"
_CHECKSUMS = "checksums.json"
_UNREADABLE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError)

Name = str | os.PathLike[str]


def path_for(name: Name, suffix: str = SUFFIX) -> Path:
    """Where a model of this name is written. Dots in the name are kept."""
    if not isinstance(name, str | os.PathLike) or Path(name).name in ("", ".."):
        raise InputError(f"model_name must be a file's name or path, as in 'best'; got {name!r}.")
    path = Path(name).expanduser()
    return path if path.suffix.lower() == suffix else path.with_name(path.name + suffix)


def find(name: Name) -> Path:
    """The file for a name given with or without its suffix, or for a run folder."""
    if isinstance(name, str | os.PathLike) and Path(name).name in ("", ".."):
        name = Path(name).resolve()
    usual, given = path_for(name), Path(name).expanduser()
    for path in (usual, given, given / IN_RUN_FOLDER):
        if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises for an overlong name
            return path
    if os.path.isdir(given):  # noqa: PTH112
        raise InputError(
            f"The folder {str(given)!r} holds no {IN_RUN_FOLDER}. If its run was interrupted, "
            "repeat that command first."
        )
    raise InputError(
        f"There is no model file {str(usual)!r}. Give a name that save_model wrote, or a run "
        f"folder that holds {IN_RUN_FOLDER}."
    )


def as_json(data: Any, indent: int | None = None) -> bytes:
    return (json.dumps(data, ensure_ascii=False, allow_nan=False, indent=indent) + "\n").encode()


@contextlib.contextmanager
def written(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole and on the disk."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft, draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Any earlier file there is unchanged; "
            "choose another place."
        ) from error


def write(path: Path, members: Mapping[str, bytes]) -> None:
    with written(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in {**members, _CHECKSUMS: as_json(_checksums(members), 2)}.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            # The lowest level shrinks a forest nearly as much as the default, far sooner.
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED, compresslevel=1)


def read_manifest(path: Path) -> dict[str, Any]:
    """The manifest of a file of any format, whatever the state of its other members."""
    with _opened(path) as archive:
        return _manifest(archive)


def read(path: Path) -> dict[str, bytes]:
    """Every member, once the file is known to be whole and of a format that we read."""
    with _opened(path) as archive:
        number = _manifest(archive)["format"]
        if number <= FORMAT:
            members = {name: archive.read(name) for name in archive.namelist()}
            recorded = dict(json.loads(members.pop(_CHECKSUMS)))
    if number > FORMAT:
        raise InputError(
            f"{path.name} has format {number}, from a newer release; this one reads up to format "
            f"{FORMAT}. Upgrade automl-harness."
        )
    found = _checksums(members)
    if changed := [name for name in found | recorded if found.get(name) != recorded.get(name)]:
        raise InputError(
            f"{path.name} was altered after it was saved: {changed[0]} does not match its "
            "checksum. Use an untouched copy, or save the model again."
        )
    return members


def _checksums(members: Mapping[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(content).hexdigest() for name, content in members.items()}


def _manifest(archive: zipfile.ZipFile) -> dict[str, Any]:
    manifest = dict(json.loads(archive.read(MANIFEST)))
    if manifest.get("kind") != KIND or not isinstance(manifest.get("format"), int):
        raise ValueError("its manifest is not a model's")
    return manifest


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except PermissionError as error:
        raise InputError(f"{path.name} cannot be read: {error.strerror}.") from None
    except (*_UNREADABLE, KeyError, ValueError, TypeError) as error:
        raise InputError(
            f"{path.name} is damaged, cut short or not a model file ({error}). Copy it again, or "
            "write it with save_model. Pickles, such as PyCaret's, are never loaded."
        ) from None
