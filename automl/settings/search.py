"""The options of `compare_models` and `auto_model`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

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
    Accepts,
    Options,
    having,
    one_of,
    option,
    whole,
)
from automl.settings.pycaret import CALL_INSTEAD
from automl.wording import spelled

_ENGINES = MAPPING | Accepts(
    "id=engine pairs",
    lambda value: False,
    lambda text: dict(pair.partition("=")[::2] for pair in text.split(",")),
)


@dataclass(frozen=True, eq=False)
class Compare(Options):
    """Which models to compare, and how to rank them."""

    INSTEAD: ClassVar[Mapping[str, str]] = CALL_INSTEAD

    include: Sequence[Any] | None = option(
        None, LIST | having("fit", "a classifier"), "model ids or scikit-learn classifiers"
    )
    exclude: Sequence[str] | None = option(None, LIST, "model ids to leave out")
    fold: Any = option(None, whole(2) | SPLITTER, "other folds than the setup's")
    round: int = option(4, whole(0, 15), "decimals shown")
    cross_validation: bool = option(True, FLAG, "False ranks on the holdout instead")
    sort: str | None = option(None, TEXT, "the metric to rank by; chosen for you if not given")
    n_select: int = option(1, whole(1), "how many of the best models to return")
    budget_time: float | None = option(None, MINUTES, "minutes for the whole comparison")
    turbo: bool = option(True, FLAG, "leave out rbfsvm, gpc, mlp and catboost")
    errors: Literal["ignore", "raise"] = option(
        "ignore", one_of("ignore", "raise"), "keep a failed model's row, or stop"
    )
    fit_timeout: float | None = option(None, POSITIVE, "seconds allowed for one fit")
    engine: Mapping[str, str] | None = option(None, _ENGINES, "library per model, as gbc=sklearn")
    probability_threshold: float | None = option(
        None, PROBABILITY, "a row is positive from this probability up"
    )
    metrics: Sequence[str] | None = option(None, LIST, "further metrics to show")
    holdout: bool = option(False, FLAG, "show holdout scores beside the ranking")
    tune_threshold: bool = option(False, FLAG, "rank each model at its own best threshold")
    race: bool = option(False, FLAG, "stop models that cannot win")
    verbose: bool = option(True, FLAG, "print progress and the leaderboard")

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

    INSTEAD: ClassVar[Mapping[str, str]] = CALL_INSTEAD

    optimize: str | None = option(None, TEXT, "the metric to improve; chosen for you if not given")
    budget_time: float = option(1.0, MINUTES, "minutes for the whole search")
    finalize: bool = option(False, FLAG, "refit the result on every row, holdout included")
    round: int = option(4, whole(0, 15), "decimals shown")
    verbose: bool = option(True, FLAG, "print progress and what each step gained")

    @property
    def settles_metric(self) -> bool:
        return self.optimize is not None


@dataclass(frozen=True, eq=False)
class Tune(Options):
    """What `tune_model` searches, and for how long."""

    optimize: str | None = option(None, TEXT, "")
    n_iter: int | None = option(None, whole(1), "")
    custom_grid: Mapping[str, Any] | None = option(None, MAPPING, "")
    budget_time: float | None = option(None, MINUTES, "")
    choose_better: bool = option(True, FLAG, "")
    return_tuner: bool = option(False, FLAG, "")
