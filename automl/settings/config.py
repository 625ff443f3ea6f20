"""Read an experiment from a TOML file."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from automl.errors import InputError, unknown
from automl.settings.options import Options, refuse_unknown
from automl.settings.pycaret import without_redundant
from automl.settings.search import Auto, Compare
from automl.settings.setup import Setup

SECTIONS: dict[str, type[Options]] = {"setup": Setup, "compare": Compare, "auto": Auto}
SHORT_NAMES = {"session_id": "seed", "budget_time": "budget", "parallel": "scheduler"}
TABLES = ("data", "test_data")
RECORD, EARLIER = "run.json", "earlier"


@dataclass(frozen=True)
class Config:
    """`search` is "compare" or "auto", and `options` are that section's."""

    setup: dict[str, Any]
    search: str
    options: dict[str, Any]


def read_config(path: Path) -> Config:
    """The sections, with their keys checked and their paths usable from any folder."""
    document = _parsed(path)
    try:
        if isinstance(document.get("setup"), dict):
            document["setup"] = without_redundant("setup", document["setup"])
        for name, section in document.items():
            _check_section(name, section)
        if {"compare", "auto"} <= set(document):
            raise InputError("It has both [compare] and [auto]. Keep one.")
        search = "auto" if "auto" in document else "compare"
        setup = located(document.get("setup", {}), path.parent)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    return Config(setup, search, document.get(search, {}))


def located(setup: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The setup with its paths made to start from `folder`. A get_data name stays as it is."""
    found, home = dict(setup), _home(folder)
    for name in {*TABLES, "checkpoint"} & set(setup):
        if not isinstance(value := setup[name], str | None):
            raise InputError(f"{name} must be a path in quotes; got {value!r}.")
        if value is not None:
            path = home / Path(value.replace("\\", "/")).expanduser()
            may_be_name = name in TABLES and value == path.stem and not path.is_file()
            found[name] = value if may_be_name else str(path)
    return found


def _home(folder: Path) -> Path:
    """A run that was moved into earlier/ still counts its paths from where it was written."""
    real = folder.resolve()
    moved = real.parent.name == EARLIER and real.name.isdigit() and (real / RECORD).exists()
    return real.parents[1] if moved and (real.parents[1] / RECORD).exists() else folder


def _parsed(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(
            f"The config {str(path)!r} cannot be read: {error.strerror}. Give a .toml file."
        ) from None
    except UnicodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path.name} is not valid TOML: {error}. Text goes in quotes, true and false are "
            "lower case, and a path with backslashes goes in 'single quotes'."
        ) from None


def _keys(section: str) -> list[str]:
    return [field.name for field in fields(SECTIONS[section])]


def _homes(key: str) -> str:
    return " or ".join(f"[{section}]" for section in SECTIONS if key in _keys(section))


def _check_section(name: str, section: Any) -> None:
    if name not in SECTIONS:
        if _homes(name):
            raise InputError(f"{name!r} is outside any section. Move it under {_homes(name)}.")
        raise unknown("section", name, SECTIONS)
    if not isinstance(section, dict):
        raise InputError(f"{name} must be a section, written [{name}] on a line of its own.")
    long_names = {short: long for long, short in SHORT_NAMES.items()}
    for key in (key for key in section if key not in _keys(name)):
        if _homes(key):
            raise InputError(f"{key!r} does not belong in [{name}]. Move it under {_homes(key)}.")
        if key in long_names:
            wanted = long_names[key]
            raise InputError(
                f"Unknown option {key!r}. Did you mean {wanted!r}, in {_homes(wanted)}?"
            )
        refuse_unknown([key], _keys(name))
