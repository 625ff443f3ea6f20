"""A recipe says what to fit: one estimator, or several and a way to combine them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Literal

from automl.metrics.outcome import ScoreKind
from automl.modeling.combiners import Combiner
from automl.modeling.description import Identity, describe, identify, rebuild
from automl.modeling.estimators import score_kind
from automl.modeling.parameters import with_params

# scaled: one-hot and scaled. plain: one-hot. codes: one number per category, for trees.
# frame: as plain, in a DataFrame with the columns' names. narrowed: as codes, but only the
# NARROWED_WIDTH columns that say most about the target by themselves.
Inputs = Literal["scaled", "plain", "codes", "frame", "narrowed"]
NARROWED_WIDTH = 500
# The id of the model that ignores the columns, which every other model has to beat.
BASELINE = "dummy"


@dataclass(frozen=True, eq=False)
class Single:
    """One unfitted estimator. `family` is its registry record, if it came from one.

    Classes with fewer than `least_class_rows` rows are left out of a fit. `stops_early` is for
    LightGBM: it reads categories natively and stops on a part of its own training rows.
    `floors_target` fits a negative target as 0, for a loss that allows none.
    """

    id: str
    name: str
    estimator: Any
    inputs: Inputs
    family: str | None = None
    least_class_rows: int = 1
    stops_early: bool = False
    predicts_numbers: bool = False
    floors_target: bool = False

    @cached_property
    def identity(self) -> Identity:
        how = [self.inputs, self.family is None, self.least_class_rows, self.stops_early]
        return identify([self.estimator, *how, *([True] if self.floors_target else [])])

    @property
    def kind(self) -> ScoreKind:
        return "value" if self.predicts_numbers else score_kind(self.estimator)

    def with_params(self, params: Mapping[str, Any]) -> "Single":
        return replace(self, estimator=with_params(self.estimator, params))

    @property
    def singles(self) -> "tuple[Single, ...]":
        return (self,)


@dataclass(frozen=True, eq=False)
class Combined:
    """Members whose out-of-fold predictions teach a blend, a stack or a calibration."""

    id: str
    name: str
    members: "tuple[Recipe, ...]"
    combiner: Combiner

    @cached_property
    def identity(self) -> Identity:
        parts = vars(self.combiner).values()
        return identify([[member.identity.key for member in self.members], *parts])

    @property
    def kind(self) -> ScoreKind:
        if self.members[0].kind == "value":
            return "value"
        return "probability" if self.combiner.meta is None else score_kind(self.combiner.meta)

    @property
    def singles(self) -> tuple[Single, ...]:
        found = (single for member in self.members for single in member.singles)
        return tuple({single.identity.key: single for single in found}.values())


Recipe = Single | Combined


def recipe_to_json(recipe: Recipe) -> dict[str, Any]:
    """The recipe as plain data. The user's own objects are only named."""
    values = {field.name: getattr(recipe, field.name) for field in fields(recipe)}
    if isinstance(recipe, Single):
        return values | {"estimator": describe(recipe.estimator)}
    return values | {
        "members": list(map(recipe_to_json, recipe.members)),
        "combiner": {name: describe(value) for name, value in vars(recipe.combiner).items()},
    }


def recipe_from_json(data: dict[str, Any]) -> Recipe:
    if "members" not in data:
        return Single(**data | {"estimator": rebuild(data["estimator"])})
    members = tuple(recipe_from_json(member) for member in data["members"])
    combiner = Combiner(**{name: rebuild(value) for name, value in data["combiner"].items()})
    return Combined(data["id"], data["name"], members, combiner)
