"""The options of `compare_models`, `auto_model` and `tune_model`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from automl.errors import InputError
from automl.settings.options import (
    FLAG,
    LIST,
    MAPPING,
    MINUTES,
    POSITIVE,
    PROBABILITY,
    SPLITTER,
    TEXT,
    Options,
    having,
    one_of,
    option,
    whole,
)
from automl.wording import spelled

_ENGINES = replace(
    MAPPING | one_of("fastest"),
    parse=lambda text: (
        dict(p.partition("=")[::2] for p in text.split(",")) if "=" in text else text
    ),
)


@dataclass(frozen=True, eq=False)
class Compare(Options):
    """Which models to compare, and how to rank them."""

    include: Sequence[Any] | None = option(None, LIST | having("fit", "an estimator"))
    exclude: Sequence[str] | None = option(None, LIST)
    fold: Any = option(None, whole(2) | SPLITTER)
    round: int = option(4, whole(0, 15))
    cross_validation: bool = option(True, FLAG)
    sort: str | None = option(None, TEXT)
    n_select: int = option(1, whole(1))
    budget_time: float | None = option(None, MINUTES)
    turbo: bool = option(True, FLAG)
    errors: Literal["ignore", "raise"] = option("ignore", one_of("ignore", "raise"))
    fit_timeout: float | None = option(None, POSITIVE)
    engine: Mapping[str, str] | Literal["fastest"] | None = option(None, _ENGINES)
    probability_threshold: float | None = option(None, PROBABILITY)
    metrics: Sequence[str] | None = option(None, LIST)
    holdout: bool = option(False, FLAG)
    tune_threshold: bool = option(False, FLAG)
    race: bool = option(False, FLAG)
    verbose: bool = option(True, FLAG)

    @property
    def settles_metric(self) -> bool:
        """A fixed threshold, or the holdout's single fold, leaves no threshold to choose."""
        fixed = self.probability_threshold is not None or not self.cross_validation
        return self.sort is not None or fixed

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.tune_threshold and self.probability_threshold is not None:
            raise InputError(
                f"Give either {spelled('tune_threshold', True)} or "
                f"{spelled('probability_threshold')}, not both."
            )
        for name in ("tune_threshold", "race"):
            if getattr(self, name) and not self.cross_validation:
                raise InputError(
                    f"{spelled(name)} needs folds. Leave it out, or drop "
                    f"{spelled('cross_validation', False)}."
                )


@dataclass(frozen=True, eq=False)
class Auto(Options):
    """What the whole search aims at, and how long it may take."""

    optimize: str | None = option(None, TEXT)
    budget_time: float = option(1.0, MINUTES)
    finalize: bool = option(False, FLAG)
    round: int = option(4, whole(0, 15))
    verbose: bool = option(True, FLAG)

    @property
    def settles_metric(self) -> bool:
        return self.optimize is not None


@dataclass(frozen=True, eq=False)
class Tune(Options):
    """What `tune_model` searches, and for how long."""

    optimize: str | None = option(None, TEXT)
    n_iter: int | None = option(None, whole(1))
    custom_grid: Mapping[str, Any] | None = option(None, MAPPING)
    budget_time: float | None = option(None, MINUTES)
    choose_better: bool = option(True, FLAG)
    return_tuner: bool = option(False, FLAG)
