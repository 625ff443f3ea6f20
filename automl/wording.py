"""A message names an option, and the front that is running says how that option is written."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar

Spelling = Callable[[str, object], str]


def as_keyword(name: str, value: object) -> str:
    """As in Python and in configs."""
    return name if value is None else f"{name}={'...' if value is ... else repr(value)}"


_SPELLING: ContextVar[Spelling] = ContextVar("spelling", default=as_keyword)


def spelled(name: str, value: object = None) -> str:
    """An option, with a value if one is given: `race=True` in Python, `--race` in a shell."""
    return _SPELLING.get()(name, value)


@contextlib.contextmanager
def spelling(style: Spelling) -> Iterator[None]:
    """Within the block, messages write options in this style."""
    token = _SPELLING.set(style)
    try:
        yield
    finally:
        _SPELLING.reset(token)
