"""The exceptions, and the wording that refusals share."""

import difflib
import importlib.util
import traceback
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

_MOST_CHOICES_SHOWN = 40
_LONGEST_REASON = 300
_PACKAGES = {
    "imbalance": "imbalanced-learn",
    "intelex": "scikit-learn-intelex",
    "serve": "fastapi-offline uvicorn",
}


class AutoMLError(Exception):
    """The base of every error that this package raises on purpose."""


class InputError(AutoMLError, ValueError):
    """A table, file or option cannot be used. The message names the cause and the way out."""


class MissingExtraError(InputError, ImportError):
    """An optional package is needed and is not installed."""


class RunError(AutoMLError, RuntimeError):
    """The input was accepted, but the work gave no result."""


class _OriginalError(Exception):
    """Holds the traceback of an error as text, since it may come from another process."""


@dataclass(frozen=True)
class Failure:
    """Why a fit or a score gave no result. `state` is the word that starts the row's status."""

    reason: str
    state: str = "failed"
    trace: str = field(default="", compare=False, repr=False)

    def __str__(self) -> str:
        return f"{self.state}: {self.reason}"

    def as_error(self, model: str) -> RunError:
        """For a call that cannot go on. It shows the line of the user's own code that failed."""
        error = RunError(f"{model} {self}")
        error.__cause__ = _OriginalError(f"\n{self.trace}") if self.trace else None
        return error


def guarded[Result](work: Callable[[], Result]) -> Result | Failure:
    """Run code that is not ours, and give its result or its failure."""
    try:
        return work()
    except Exception as error:  # noqa: BLE001 - any failure of theirs becomes a record
        trace = "" if isinstance(error, AutoMLError) else traceback.format_exc()
        return Failure(_one_line(error), trace=trace)


def attempt[Result](work: Callable[[], Result]) -> tuple[Result | Failure, tuple[str, ...]]:
    """As `guarded`, and also give the warnings raised. Catching them is not safe in threads."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", DeprecationWarning)  # Those are for developers.
        result = guarded(work)
    return result, tuple(dict.fromkeys(_one_line(warning.message) for warning in caught))


def _one_line(error: object) -> str:
    kind = "" if isinstance(error, AutoMLError) else f"{type(error).__name__}: "
    return (kind + " ".join(str(error).split())).removesuffix(": ")[:_LONGEST_REASON]


def listed(values: Iterable[object], most: int = _MOST_CHOICES_SHOWN) -> str:
    """Quote the values for a message, cutting a long list short."""
    names = [repr(str(value)) for value in values]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def counted(count: int, noun: str) -> str:
    """A count with its noun, as in "1 row" and "2 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(value: object, choices: Iterable[str], also: Mapping[str, str] | None = None) -> str:
    """A sentence with the nearest choice, if one is near. `also` maps other words to choices."""
    words = dict(also or {}) | {name: name for name in choices}
    by_folded = {word.casefold(): name for word, name in words.items()}
    nearest = difflib.get_close_matches(str(value).casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


def unknown(
    what: str, value: object, choices: Iterable[object], also: Mapping[str, str] | None = None
) -> InputError:
    """The error for a mistyped name: the nearest valid one, then all of them."""
    names = [str(choice) for choice in choices]
    hint = suggestion(value, names, also)
    return InputError(f"Unknown {what} {value!r}.{hint} Choose from: {listed(names)}.")


def require(module: str, extra: str, purpose: str) -> None:
    """Refuse `purpose` unless `module`, which the named extra brings, is installed."""
    if importlib.util.find_spec(module) is None:
        raise MissingExtraError(
            f"{purpose} needs the {extra!r} extra. "
            f'In your clone of this project, run: pip install ".[{extra}]" '
            f"(or anywhere: pip install {_PACKAGES.get(extra, module)})"
        )
