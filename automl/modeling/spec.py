"""What the registry knows about a model."""

import importlib.util
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from automl.modeling.recipe import Inputs


@dataclass(frozen=True)
class Range:
    """Values to search, evenly or on a log scale. Whole bounds give whole values."""

    low: float
    high: float
    log: bool = False


Space = Mapping[str, Range | Sequence[Any]]


@dataclass(frozen=True)
class Size:
    """A table as the models meet it: training rows, encoded columns, and scores per row."""

    rows: int
    width: int
    outputs: int

    @property
    def matrix_bytes(self) -> int:
        return 8 * self.rows * self.width


@dataclass(frozen=True)
class ModelSpec:
    """One model of the registry.

    `order` says when it runs: cheap and usually strong models first. Past `most_rows` or
    `most_width` it is too slow to run unasked. `memory` estimates a fit's bytes beyond its input.
    An engine that `stands_in` for its model runs unasked on all but small tables, as long as only
    those parameters are set. One that `wraps` an estimator says nothing by its class alone.
    A race on a large table tries a `costly` model on a sample before it gives it a whole fold,
    and with few trees if it is a forest, whose parameter for that is named by `tree_count`.
    A model that `boosts` reads every column in every round, which is slow on a very wide table.
    """

    id: str
    name: str
    factory: Callable[[], Any]
    inputs: Inputs
    order: int
    space: Space = field(default_factory=dict)
    library: str = "sklearn"
    extra: str | None = None
    turbo: bool = True
    least_class_rows: int = 1
    most_rows: int | None = None
    most_width: int | None = None
    memory: Callable[[Size], float] = lambda size: 2 * size.matrix_bytes
    engines: "tuple[ModelSpec, ...]" = ()
    stands_in: tuple[str, ...] = ()
    wraps: bool = False
    costly: bool = False
    tree_count: str | None = None
    boosts: bool = False

    @property
    def installed(self) -> bool:
        return self.extra is None or importlib.util.find_spec(self.library) is not None
