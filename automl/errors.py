"""The exceptions, and the wording that refusals share."""

import difflib
import importlib.util
from collections.abc import Iterable

_MOST_CHOICES_SHOWN = 40


class AutoMLError(Exception):
    """The base of every error that this package raises on purpose."""


class InputError(AutoMLError, ValueError):
    """A table, file or option cannot be used. The message names the cause and the way out."""


class MissingExtraError(InputError, ImportError):
    """An optional package is needed and is not installed."""


class RunError(AutoMLError, RuntimeError):
    """The input was accepted, but the work gave no result."""


def listed(values: Iterable[object], most: int = _MOST_CHOICES_SHOWN) -> str:
    """Quote the values for a message, cutting a long list short."""
    names = [repr(str(value)) for value in values]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def unknown(what: str, value: object, choices: Iterable[object]) -> InputError:
    """The error for a mistyped name: the nearest valid one, then all of them."""
    names = [str(choice) for choice in choices]
    by_folded = {name.casefold(): name for name in names}
    nearest = difflib.get_close_matches(str(value).casefold(), by_folded, n=1)
    hint = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    return InputError(f"Unknown {what} {value!r}.{hint} Choose from: {listed(names)}.")


def require(module: str, extra: str, purpose: str) -> None:
    """Refuse `purpose` unless `module`, which the named extra brings, is installed."""
    if importlib.util.find_spec(module) is None:
        raise MissingExtraError(
            f"{purpose} needs the {extra!r} extra. "
            f'In your clone of this project, run: pip install ".[{extra}]"'
        )
