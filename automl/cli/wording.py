"""How the command line spells an option."""

import shlex
from dataclasses import fields

from automl.settings.config import SECTIONS, SHORT_NAMES
from automl.settings.options import FLAG

_SWITCHES = {
    field.name
    for options in SECTIONS.values()
    for field in fields(options)
    if field.metadata["accepts"] is FLAG
}


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def as_flag(name: str, value: object) -> str:
    name = SHORT_NAMES.get(name, name)
    if value is None or value is True:
        return flag(name)
    if value is False and name in _SWITCHES:
        return flag(f"no_{name}")
    words = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    return f"{flag(name)} {'...' if value is ... else shlex.quote(words)}"
