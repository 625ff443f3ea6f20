"""Python values as JSON data and back: for options, recipes, cache keys and the model file."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np


def to_plain(value: Any, other: Callable[[Any], Any]) -> Any:
    """`other` gives the plain form of whatever is not a number, text or a container of them."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [to_plain(item, other) for item in value]
    if isinstance(value, tuple):
        return {"tuple": to_plain(list(value), other)}
    if isinstance(value, Mapping):
        return {"dict": [to_plain(list(pair), other) for pair in value.items()]}
    return other(value)


def from_plain(data: Any, other: Callable[[dict[str, Any]], Any]) -> Any:
    """The inverse of `to_plain`, given the inverse of its `other`."""
    match data:
        case list():
            return [from_plain(item, other) for item in data]
        case {"float": text}:
            return float(text)
        case {"tuple": items}:
            return tuple(from_plain(items, other))
        case {"dict": pairs}:
            return dict(from_plain(pairs, other))
        case dict():
            return other(data)
    return data
