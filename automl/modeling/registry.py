"""One experiment's models: from an id or an estimator to a recipe."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from sklearn.utils import get_tags

from automl.errors import InputError, attempt, require, unknown
from automl.modeling.parameters import reproducible, with_params
from automl.modeling.recipe import Inputs, Single
from automl.modeling.spec import ModelSpec, Size, Space
from automl.settings.options import FLAG, TEXT, one_of
from automl.task_kind import TaskKind, kind_named

# Past either, an exact model that has a stand-in soon outlasts all the other models together.
_MOST_EXACT_ROWS, _MOST_EXACT_CELLS = 1_000, 10_000
# Exact boosting grows a tree for each class.
_MOST_EXACT_ROWS_OF_MANY_CLASSES = 200
_LAST = 100

_WANT_SCALE = (
    "sklearn.discriminant_analysis",
    "sklearn.gaussian_process",
    "sklearn.kernel_ridge",
    "sklearn.linear_model",
    "sklearn.neighbors",
    "sklearn.neural_network",
    "sklearn.svm",
)


class Registry:
    """The built-in models of one kind of task, and those of the user's own that suit it."""

    def __init__(
        self, kind: TaskKind | None = None, own: dict[str, ModelSpec] | None = None
    ) -> None:
        self._task, self._own = (kind or kind_named()).NAME, {} if own is None else own

    @property
    def _kind(self) -> TaskKind:
        return kind_named(self._task)

    def for_kind(self, kind: TaskKind) -> "Registry":
        """A model that is registered in either is known to both."""
        return Registry(kind, self._own)

    def copy(self) -> "Registry":
        return Registry(self._kind, dict(self._own))

    @property
    def _specs(self) -> dict[str, ModelSpec]:
        own = (spec for spec in self._own.values() if self._suits(spec.factory()))
        return {spec.id: spec for spec in (*self._kind.MODELS, *own)}

    def __iter__(self) -> Iterator[ModelSpec]:
        return iter(self._specs.values())

    def __getitem__(self, id: str) -> ModelSpec:
        spec = self._specs.get(str(id).strip().lower())
        if spec is None:
            names = {each.name.removesuffix(f" {self._kind.ESTIMATOR}"): each.id for each in self}
            raise unknown("model id", id, self._specs, names)
        return spec

    def register(
        self,
        id: str,
        name: str,
        factory: Callable[[], Any],
        inputs: Inputs,
        space: Space,
        turbo: bool,
    ) -> None:
        TEXT.check("name", name)
        one_of("scaled", "plain", "codes", "frame").check("inputs", inputs)
        FLAG.check("turbo", turbo)
        taken = id in (spec.id for spec in self._kind.MODELS)
        if taken or not re.fullmatch(r"[a-z][a-z0-9_]*", str(id)):
            raise InputError(
                f"id must be a new name of a-z, 0-9 and _, as in 'my_model'; got {id!r}."
            )
        if not callable(factory):
            raise InputError("factory must be a class, or a function that returns an estimator.")
        _refuse_non_estimator(factory(), "estimator")
        self._own[id] = ModelSpec(
            id, name, factory, inputs, _LAST, space, library="own", turbo=turbo
        )

    def variant(self, id: str, engine: str) -> ModelSpec:
        spec = self[id]
        variants = {variant.library: variant for variant in (spec, *spec.engines)}
        if engine == "fastest":
            return next((each for each in spec.engines if each.installed), spec)
        if engine not in variants:
            raise unknown(f"engine for {spec.id}", engine, variants)
        return variants[engine]

    def for_parameters(
        self, recipe: Single, names: Collection[str], size: Size, seed: int
    ) -> Single:
        """The exact model in place of its stand-in, if parameters of its own are to be searched."""
        spec = self.spec_of(recipe)
        if not (spec and spec.stands_in):
            return recipe
        shared = {name: recipe.estimator.get_params()[name] for name in spec.stands_in}
        exact = self.recipe(spec.id, size, seed, self[spec.id].library, shared)
        only_exact = set(exact.estimator.get_params()) - set(shared)
        return exact if only_exact & set(names) else recipe

    def spec_of(self, recipe: Single) -> ModelSpec | None:
        """The record that a recipe came from, or whose estimator is of the same class."""
        if recipe.family is not None:
            return (
                self.variant(*recipe.family.split(":"))
                if ":" in recipe.family
                else self[recipe.family]
            )
        return self._specs.get(recipe.id) or self._spec_of_class(recipe.estimator)

    def recipe(
        self,
        model: Any,
        size: Size,
        seed: int,
        engine: str | None = None,
        params: Mapping[str, Any] | None = None,
    ) -> Single:
        """The recipe of a model id, or of the user's own estimator."""
        params, numbers = params or {}, self._kind.ESTIMATOR == "Regressor"
        if not isinstance(model, str):
            role = self._kind.ESTIMATOR.lower()
            _refuse_non_estimator(model, role)
            if not self._suits(model):
                raise InputError(f"The task is {self._kind.NAME}, and {model!r} is no {role}.")
            if engine is not None:
                raise InputError("engine applies to model ids, not to your own estimator.")
            name = type(model).__name__
            estimator = reproducible(with_params(model, params), seed)
            return Single(name, name, estimator, self._inputs_for(model), predicts_numbers=numbers)
        base = self[model]
        large = size.rows > _MOST_EXACT_ROWS or size.rows * size.width > _MOST_EXACT_CELLS
        large |= size.outputs > 2 and size.rows > _MOST_EXACT_ROWS_OF_MANY_CLASSES
        if engine is None and large:
            able = (e for e in base.engines if e.stands_in and set(params) <= set(e.stands_in))
            engine = next((each.library for each in able), None)
        spec = base if engine is None else self.variant(model, engine)
        if spec.extra:
            require(spec.library, spec.extra, spec.name)
        family = spec.id if spec is base else f"{spec.id}:{spec.library}"
        return Single(
            spec.id,
            spec.name,
            reproducible(with_params(spec.factory(), params), seed),
            spec.inputs,
            None if spec.library == "own" else family,
            spec.least_class_rows,
            predicts_numbers=numbers,
        )

    def _suits(self, estimator: Any) -> bool:
        """An estimator that does not say what it is gets the benefit of the doubt."""
        said, _ = attempt(lambda: get_tags(estimator).estimator_type)
        return said not in ("classifier", "regressor") or said == self._kind.ESTIMATOR.lower()

    def _spec_of_class(self, estimator: Any) -> ModelSpec | None:
        library = type(estimator).__module__.partition(".")[0]
        peers = (spec for spec in self._kind.MODELS if spec.library == library and not spec.wraps)
        return next((spec for spec in peers if type(spec.factory()) is type(estimator)), None)

    def _inputs_for(self, estimator: Any) -> Inputs:
        if spec := self._spec_of_class(estimator):
            return spec.inputs
        inner = [estimator, *estimator.get_params().values()]
        if any(hasattr(each, "steps") for each in inner):
            return "frame"
        scaled = any(type(each).__module__.startswith(_WANT_SCALE) for each in inner)
        return "scaled" if scaled else "plain"


def refuse_several(model: Any) -> None:
    if isinstance(model, list | tuple):
        raise InputError(
            f"Expected one fitted model, and got a list of {len(model)}. Pass one, as in top[0]."
        )


def _refuse_non_estimator(model: Any, role: str) -> None:
    refuse_several(model)
    if isinstance(model, type):
        raise InputError(f"Pass an instance, as in {model.__name__}(), not the class.")
    if not all(hasattr(type(model), method) for method in ("fit", "predict", "get_params")):
        raise InputError(
            f"A model must be an id from models() or a scikit-learn {role}; got {model!r}."
        )
