"""How an option is declared and checked."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any, Self

from automl.errors import InputError, listed, unknown
from automl.settings.pycaret import OPTIONS_INSTEAD
from automl.wording import spelled


@dataclass(frozen=True)
class Accepts:
    """The values that an option takes, and how to read one from the command line."""

    description: str
    test: Callable[[Any], bool]
    parse: Callable[[str], Any] | None = None

    def __or__(self, other: "Accepts") -> "Accepts":
        return Accepts(
            f"{self.description}, or {other.description}",
            lambda value: self.test(value) or other.test(value),
            self.parse or other.parse,
        )

    def check(self, name: str, value: Any) -> None:
        if not self.test(value):
            shown = repr(value) if len(repr(value)) < 80 else f"a {type(value).__name__}"
            raise InputError(f"{spelled(name)} must be {self.description}; got {shown}.")


def literal(text: str) -> Any:
    """A command-line word as the boolean or number that it spells, else as it is."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for convert in (int, float):
        try:
            return convert(text)
        except ValueError:
            continue
    return text


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def whole(least: int, most: float = math.inf) -> Accepts:
    return Accepts(
        f"a whole number from {least}" + (f" to {most}" if most < math.inf else " up"),
        lambda value: is_number(value) and isinstance(value, Integral) and least <= value <= most,  # type: ignore[operator]
        literal,
    )


def one_of(*choices: str) -> Accepts:
    return Accepts(
        f"one of {listed(choices)}", lambda value: isinstance(value, str) and value in choices, str
    )


def having(method: str, description: str) -> Accepts:
    """Any object with this method. Text is left out, as it has a `split` of its own."""
    return Accepts(
        description, lambda value: hasattr(value, method) and not isinstance(value, str | type)
    )


def _is_collection(value: Any) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | Mapping)


FLAG = Accepts("True or False", lambda value: isinstance(value, bool))
TEXT = Accepts("text", lambda value: isinstance(value, str), str)
NUMBER = Accepts("a number", is_number, literal)
POSITIVE = Accepts("a number above 0", lambda value: is_number(value) and value > 0, literal)
SHARE = Accepts(
    "a number between 0 and 1", lambda value: is_number(value) and 0 < value < 1, literal
)
MINUTES = replace(POSITIVE, description="a number of minutes above 0, such as 0.5")
PROBABILITY = Accepts(
    "a number from 0 to 1", lambda value: is_number(value) and 0 <= value <= 1, literal
)
NAME = Accepts("a column name", lambda value: isinstance(value, str | Integral), str)
VALUES = Accepts("one value per row", _is_collection)
LIST = Accepts(
    "a list",
    lambda value: isinstance(value, str) or _is_collection(value),
    lambda text: [part.strip() for part in text.split(",")],
)
MAPPING = Accepts("a dict", lambda value: isinstance(value, Mapping))
SPLITTER = having("split", "a scikit-learn splitter")
ANYTHING = Accepts("anything", lambda value: True, str)


def as_list(value: Any) -> list[Any]:
    """A list option's items: None is none, and a lone item needs no brackets."""
    if value is None:
        return []
    return list(value) if _is_collection(value) and not hasattr(value, "fit") else [value]


def option(default: Any, accepts: Accepts, *, needs: str | None = None) -> Any:
    """Declare an option. `needs` names the switch without which it would have no effect."""
    return field(default=default, metadata={"accepts": accepts, "needs": needs})


@dataclass(frozen=True, eq=False)
class Options:
    """A set of options that checks itself when it is made."""

    def __post_init__(self) -> None:
        for declared in fields(self):
            value, needs = getattr(self, declared.name), declared.metadata["needs"]
            if value is None and declared.default is None:
                continue
            declared.metadata["accepts"].check(declared.name, value)
            if needs and not getattr(self, needs) and value != declared.default:
                raise InputError(
                    f"{spelled(declared.name)} has no effect without {spelled(needs, True)}. "
                    f"Add that, or leave {spelled(declared.name)} out."
                )

    @classmethod
    def of(cls, **values: Any) -> Self:
        """Build the options, refusing a name that is not one of them."""
        refuse_unknown(values, [declared.name for declared in fields(cls)])
        return cls(**values)

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> Self:
        return cls(**fields_among(cls, values))

    def values(self) -> dict[str, Any]:
        return {declared.name: getattr(self, declared.name) for declared in fields(self)}


def fields_among(kind: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the values, such as a call's `locals()`, that are fields of this dataclass."""
    return {each.name: values[each.name] for each in fields(kind) if each.name in values}


def refuse_unknown(given: Collection[str], known: Collection[str]) -> None:
    for name in given:
        if name in known:
            continue
        if advice := OPTIONS_INSTEAD.get(name):
            raise InputError(f"PyCaret's option {name!r} is not offered here. {advice}")
        raise unknown("option", name, known)
