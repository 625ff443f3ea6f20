"""One experiment's models: from an id or an estimator to a recipe."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, get_args

from sklearn.base import BaseEstimator, is_regressor

from automl.errors import InputError, require, unknown
from automl.modeling.catalog import BUILT_IN
from automl.modeling.parameters import reproducible, with_params
from automl.modeling.recipe import Inputs, Single
from automl.modeling.spec import ModelSpec, Size, Space
from automl.settings.options import FLAG, TEXT, one_of

# Past either, exact gradient boosting is the slowest default model, and soon outlasts all the rest.
EXACT_GBC_ROWS = 1_000
EXACT_GBC_CELLS = 10_000
_SHARED_GBC_PARAMS = {"n_estimators", "learning_rate", "max_depth"}
_LAST = 100

_WANT_SCALE = (
    "sklearn.discriminant_analysis",
    "sklearn.gaussian_process",
    "sklearn.linear_model",
    "sklearn.neighbors",
    "sklearn.neural_network",
    "sklearn.svm",
)


class Registry:
    def __init__(self) -> None:
        self._specs = {spec.id: spec for spec in BUILT_IN}

    def __iter__(self) -> Iterator[ModelSpec]:
        return iter(self._specs.values())

    def __getitem__(self, id: str) -> ModelSpec:
        spec = self._specs.get(str(id).strip().lower())
        if spec is None:
            names = {each.name.removesuffix(" Classifier"): each.id for each in self}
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
        one_of(*get_args(Inputs)).check("inputs", inputs)
        FLAG.check("turbo", turbo)
        if not re.fullmatch(r"[a-z][a-z0-9_]*", str(id)) or id in (spec.id for spec in BUILT_IN):
            raise InputError(
                f"id must be a new name of a-z, 0-9 and _, as in 'my_model'; got {id!r}."
            )
        if not callable(factory):
            raise InputError("factory must be a class, or a function that returns a classifier.")
        _refuse_non_classifier(factory())
        self._specs[id] = ModelSpec(
            id, name, factory, inputs, _LAST, space, library="own", turbo=turbo
        )

    def variant(self, id: str, engine: str) -> ModelSpec:
        spec = self[id]
        variants = {variant.library: variant for variant in (spec, *spec.engines)}
        if engine not in variants:
            raise unknown(f"engine for {spec.id}", engine, variants)
        return variants[engine]

    def for_parameters(
        self, recipe: Single, names: Collection[str], size: Size, seed: int
    ) -> Single:
        """The exact `gbc` in place of LightGBM's, if parameters of its own are to be searched."""
        if recipe.family != "gbc:lightgbm":
            return recipe
        shared = {name: recipe.estimator.get_params()[name] for name in _SHARED_GBC_PARAMS}
        exact = self.recipe("gbc", size, seed, "sklearn", shared)
        only_exact = set(exact.estimator.get_params()) - _SHARED_GBC_PARAMS
        return exact if only_exact & set(names) else recipe

    def spec_of(self, recipe: Single) -> ModelSpec | None:
        """The record that a recipe came from, or whose estimator is of the same class."""
        if recipe.family is not None:
            return (
                self.variant(*recipe.family.split(":"))
                if ":" in recipe.family
                else self[recipe.family]
            )
        return self._specs.get(recipe.id) or _spec_of_class(recipe.estimator)

    def recipe(
        self,
        model: Any,
        size: Size,
        seed: int,
        engine: str | None = None,
        params: Mapping[str, Any] | None = None,
    ) -> Single:
        """The recipe of a model id, or of the user's own classifier."""
        params = params or {}
        if not isinstance(model, str):
            _refuse_non_classifier(model)
            if engine is not None:
                raise InputError("engine applies to model ids, not to your own estimator.")
            name = type(model).__name__
            estimator = reproducible(with_params(model, params), seed)
            return Single(name, name, estimator, _inputs_for(model))
        base = self[model]
        large = size.rows > EXACT_GBC_ROWS or size.rows * size.width > EXACT_GBC_CELLS
        if engine is None and base.id == "gbc" and large and set(params) <= _SHARED_GBC_PARAMS:
            engine = "lightgbm"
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
        )


def refuse_several(model: Any) -> None:
    if isinstance(model, list | tuple):
        raise InputError(
            f"Expected one fitted model, and got a list of {len(model)}. Pass one, as in top[0]."
        )


def _refuse_non_classifier(model: Any) -> None:
    refuse_several(model)
    if isinstance(model, type):
        raise InputError(f"Pass an instance, as in {model.__name__}(), not the class.")
    usable = all(hasattr(type(model), method) for method in ("fit", "predict", "get_params"))
    if not usable or (isinstance(model, BaseEstimator) and is_regressor(model)):
        raise InputError(
            f"A model must be an id from models() or a scikit-learn classifier; got {model!r}."
        )


def _spec_of_class(estimator: Any) -> ModelSpec | None:
    library = type(estimator).__module__.partition(".")[0]
    # rbfsvm's class is a general wrapper, which says nothing about what is inside.
    peers = (spec for spec in BUILT_IN if spec.library == library and spec.id != "rbfsvm")
    return next((spec for spec in peers if type(spec.factory()) is type(estimator)), None)


def _inputs_for(estimator: Any) -> Inputs:
    if spec := _spec_of_class(estimator):
        return spec.inputs
    inner = [estimator, *estimator.get_params().values()]
    if any(hasattr(each, "steps") for each in inner):
        return "frame"
    return "scaled" if any(type(e).__module__.startswith(_WANT_SCALE) for e in inner) else "plain"
