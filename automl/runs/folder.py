"""Put a run's files in a folder without losing, or mixing with, anything that is there.

A run is built in a staging folder. Renaming that to `_READY` is the point of no return: every
later step is a rename that can be repeated, and whoever next takes the lock finishes them.
"""

import contextlib
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from filelock import FileLock

from automl.errors import InputError, listed
from automl.execution.store import FOLDER as FOLDS
from automl.migrations import FORMAT, upgraded_run
from automl.modeling.file.archive import IN_RUN_FOLDER
from automl.settings.config import EARLIER, RECORD

KIND = "automl run"
CONFIG, LEADERBOARD, MODEL = "config.toml", "leaderboard.csv", IN_RUN_FOLDER
PREDICTIONS, SPLITS = "predictions.csv", "splits.npz"
_FIGURES = "figures"
_FILES = (RECORD, CONFIG, LEADERBOARD, PREDICTIONS, SPLITS, MODEL, "report.html", "report.md")
_LOCK, _STAGING, _READY, _LEAVING = (
    f".automl-{n}" for n in ("lock", "staging", "ready", "leaving")
)

Record = dict[str, Any]


def recorded(folder: Path) -> Record | None:
    """The folder's run.json, of any format, if it is one of ours."""
    with contextlib.suppress(OSError, ValueError, TypeError):
        record = dict(json.loads((folder / RECORD).read_bytes()))
        if record.get("kind") == KIND and isinstance(record.get("files"), dict):
            return record
    return None


def read_run(folder: Path) -> Record:
    if (folder / _READY).exists():
        with locked(folder):
            return read_run(folder)
    record = recorded(folder)
    if record is None:
        raise InputError(
            f"{str(folder)!r} holds no whole {RECORD} of ours. Give a folder that --out or "
            "save_report wrote; if that run was interrupted, repeat its command first."
        )
    if record.get("format") not in range(1, FORMAT + 1):
        raise InputError(
            f"{folder / RECORD} has format {record.get('format')}, from a newer release; this one "
            f"reads up to format {FORMAT}. Upgrade automl-harness."
        )
    return upgraded_run(record)


def checksums(folder: Path) -> dict[str, str]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): _checksum(path) for path in files}


def changed_files(folder: Path, record: Record) -> list[str]:
    """The run's files that are gone, or are not as they were written."""
    return [
        name
        for name in _names(record)
        if not (folder / name).is_file() or _checksum(folder / name) != record["files"][name]
    ]


def checked_path(name: object) -> Path:
    """Refuse a folder that cannot take a run. Nothing is created."""
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"folder must be a path, as in 'runs/first'; got a {type(name).__name__}.")
    folder = Path(name).expanduser()
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    try:
        # Not `tempfile`, which on Windows retries a folder that it may not write for hours.
        probe = nearest / f".automl-{uuid.uuid4().hex}"
        probe.touch(exist_ok=False)
        probe.unlink()
        in_use = recorded(folder) or any((folder / n).exists() for n in (_STAGING, _READY))
        with locked(folder) if in_use else contextlib.nullcontext():
            _refuse_strangers(folder)
    except OSError as error:
        raise InputError(
            f"The run folder {str(folder)!r} cannot be written: {error.strerror}. Choose another."
        ) from None
    return folder


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / _LOCK):
        _finish(folder)
        yield


@contextlib.contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """An empty folder to build in, under the lock. What is not published is removed."""
    stage = folder / _STAGING
    shutil.rmtree(stage, ignore_errors=True)
    stage.mkdir()
    try:
        yield stage
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def publish(folder: Path) -> Path | None:
    """Put the staged run in place, under the lock. Gives where an earlier run went."""
    _refuse_strangers(folder)
    for path in filter(Path.is_file, (folder / _STAGING).rglob("*")):
        with path.open("rb+") as file:
            os.fsync(file.fileno())
    (folder / _STAGING).rename(folder / _READY)
    try:
        return _finish(folder)
    except OSError:
        # Windows cannot move a file that is open. If the old run has not left, it stays whole.
        if recorded(folder) and recorded(folder / _READY):
            left = [path for path in (folder / _LEAVING).rglob("*") if path.is_file()]
            names = {path.relative_to(folder / _LEAVING).as_posix() for path in left}
            _move(names, folder / _LEAVING, folder)
            shutil.rmtree(folder / _LEAVING, ignore_errors=True)
            (folder / _READY).rename(folder / _STAGING)
        raise


def _finish(folder: Path) -> Path | None:
    """Each run.json moves last, so where it is says how far the work had come."""
    ready, leaving, kept = folder / _READY, folder / _LEAVING, None
    if new := recorded(ready):
        if old := recorded(folder):
            _move(
                {*_names(old), *(n for n in _names(new) if (ready / n).exists())}, folder, leaving
            )
        if leaving.exists():
            kept = leaving.rename(_next_earlier(folder))
        _move(set(_names(new)), ready, folder)
    shutil.rmtree(ready, ignore_errors=True)
    return kept


def _move(names: set[str], source: Path, target: Path) -> None:
    for name in [*sorted(names), RECORD]:
        if os.path.lexists(source / name):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).rename(target / name)


def _next_earlier(folder: Path) -> Path:
    (folder / EARLIER).mkdir(exist_ok=True)
    taken = [int(path.name) for path in (folder / EARLIER).iterdir() if path.name.isdecimal()]
    return folder / EARLIER / str(max(taken, default=0) + 1)


def _names(record: Record) -> list[str]:
    """A record may have been edited, so only names inside its folder count."""
    paths = {name: PurePosixPath(name.replace("\\", "/")) for name in record["files"]}
    return [
        name
        for name, path in paths.items()
        if path.parts and not (path.is_absolute() or ".." in path.parts or ":" in name)
    ]


def _refuse_strangers(folder: Path) -> None:
    record = recorded(folder)
    ours = [RECORD, *_names(record)] if record else []
    strangers = [name for name in _FILES if name not in ours and os.path.lexists(folder / name)]
    for name in (_FIGURES, FOLDS, EARLIER):
        if os.path.lexists(folder / name) and not (folder / name).is_dir():
            strangers.append(name)
        elif name == _FIGURES and not record and any((folder / name).glob("*")):
            strangers.append(f"{name}/")
    if strangers:
        raise InputError(
            f"{str(folder)!r} holds {listed(strangers)}, which no run of ours wrote and a report "
            "would overwrite. Choose another folder, or move that away."
        )


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
