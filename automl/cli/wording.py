"""Advice is written for Python. On the command line its options are spelled as flags."""

import re
import shlex
from collections.abc import Callable
from dataclasses import fields

from automl.settings.config import SECTIONS, SHORT_NAMES
from automl.settings.options import FLAG

_NAMES = {field.name for options in SECTIONS.values() for field in fields(options)}
_SWITCHES = {
    field.name
    for options in SECTIONS.values()
    for field in fields(options)
    if field.metadata["accepts"] is FLAG
}
_IN_SETUP = re.compile(r"\bsetup\((\w+=\w+)\)")
# Quoted text comes first, so that a column called sample_weight stays as it is.
_MENTION = re.compile(
    r"""(?<!\w)'[^']*'|"[^"]*"|(?<![^\s(])(`?)(?P<name>[a-z_]+)\1"""
    r"(?:=(?P<value>'[^']*'|[\w.]*\w))?(?=[.,;:)]*(?:\s|$))"
)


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


def wording_for(command: str) -> Callable[[str], str]:
    """A config's keys, and a recorded run's, are Python's names."""
    return str if command in ("run", "reproduce") else _as_flags


def _as_flags(message: str) -> str:
    return _MENTION.sub(_spelled, _IN_SETUP.sub(r"\1", message))


def _spelled(mention: re.Match[str]) -> str:
    name, value = mention["name"], mention["value"]
    # Bare, a name such as "target" or "fold" is more likely the plain word.
    if name not in _NAMES or not (value or mention[1] or "_" in name):
        return mention[0]
    name = SHORT_NAMES.get(name, name)
    if value in (None, "True"):
        return flag(name)
    if value == "False":
        return f"{flag(name)} false" if name == "normalize" else flag(f"no_{name}")
    return f"{flag(name)} {shlex.quote(value.strip(chr(39)))}"
