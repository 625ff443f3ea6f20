"""Entries made from other entries: blends, stacks, calibrations, bagging and boosting."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from automl.errors import InputError
from automl.metrics.threshold import Goal
from automl.modeling.combiners import CALIBRATIONS, Combiner
from automl.modeling.estimators import weight_argument
from automl.modeling.parameters import reproducible, weighing_first_class
from automl.modeling.recipe import Combined, Recipe, Single
from automl.results.evaluation import Entry
from automl.results.study import Study
from automl.settings.options import as_list, is_number, one_of, whole

# The kinds of score that mean the same in every model, so that a blend can average them.
AVERAGED = ("probability", "value")


def _members(entries: Sequence[Entry], what: str) -> list[Recipe]:
    if len(entries) < 2:
        raise InputError(f"A {what} needs a list of two models or more; got {len(entries)}.")
    return [entry.recipe for entry in entries]


def _named(what: str, members: Sequence[Recipe]) -> str:
    ids = ", ".join(member.id for member in members)
    return f"{what} of {ids if len(members) <= 4 else f'{len(members)} models'}"


def _shared_threshold(entries: Sequence[Entry], *, same_scale: bool) -> float | Goal | None:
    """The threshold that all have. A goal is met again on any scale, and a fixed cut is not."""
    rule = entries[0].threshold
    if any(entry.threshold != rule for entry in entries):
        return None
    probabilities = all(entry.recipe.kind == "probability" for entry in entries)
    return rule if isinstance(rule, Goal) or (same_scale and probabilities) else None


def _calibrated(recipe: Recipe, combiner: Combiner) -> Combined:
    return Combined(f"{recipe.id}_calibrated", f"{recipe.name} (calibrated)", (recipe,), combiner)


def blend(
    study: Study,
    entries: Sequence[Entry],
    weights: Sequence[float] | None = None,
    method: str = "blend",
) -> Entry:
    members = _members(entries, "blend")
    given = None if weights is None else tuple(as_list(weights))
    if given is not None and not (
        len(given) == len(members)
        and all(is_number(w) and w >= 0 for w in given)
        and 0 < sum(given) < math.inf
    ):
        raise InputError(
            f"weights must be {len(members)} numbers of 0 or more, one per model and not all 0; "
            f"got {weights!r}. Leave it out to have them chosen."
        )
    # Learning from the rows as they are would undo what fix_imbalance did for the members.
    balanced = study.options.fix_imbalance
    sigmoid = Combiner("sigmoid", balanced=balanced)
    blended = tuple(m if m.kind in AVERAGED else _calibrated(m, sigmoid) for m in members)
    combiner = Combiner(method, given, balanced=balanced)
    recipe = Combined("blend", _named("Blend", members), blended, combiner)
    return Entry(recipe, _shared_threshold(entries, same_scale=True))


def stack(study: Study, entries: Sequence[Entry], meta_model: Any) -> Entry:
    members = _members(entries, "stack")
    meta = study.task.kind.default_meta_model()
    scaled = True
    if meta_model is not None:
        recipe = study.entry(meta_model).recipe
        if not isinstance(recipe, Single) or recipe.stops_early:
            raise InputError("meta_model must be a model id or one plain estimator.")
        if obstacle := study.obstacle(Entry(recipe)):
            raise InputError(f"{recipe.name} cannot be the meta_model: {obstacle.reason}.")
        meta, scaled = recipe.estimator, recipe.inputs == "scaled"
        meta = weighing_first_class(meta) if study.task.target.positive == 0 else meta
    combiner = Combiner(
        "stack",
        meta=make_pipeline(StandardScaler(), meta) if scaled else meta,
        balanced=study.options.fix_imbalance,
        # In time order a model learns from earlier rows, whatever its own fold holds.
        evens_folds=study.task.splitter.times is None,
    )
    stacked = Combined("stack", _named("Stack", members), tuple(members), combiner)
    return Entry(stacked, _shared_threshold(entries, same_scale=False))


def calibrate(entry: Entry, method: str) -> Entry:
    one_of(*CALIBRATIONS).check("method", method)
    recipe = _calibrated(entry.recipe, Combiner(method))
    return Entry(recipe, _shared_threshold([entry], same_scale=False))


def bag_or_boost(entry: Entry, method: str, n_estimators: int, seed: int) -> Entry:
    from sklearn import ensemble

    method = str(method).lower()
    one_of("bagging", "boosting").check("method", method)
    whole(1).check("n_estimators", n_estimators)
    recipe = entry.recipe
    if not isinstance(recipe, Single) or recipe.stops_early:
        raise InputError(f"{recipe.name} is an ensemble already. Pass a plain model, such as 'dt'.")
    # A boosted regressor draws rows, where a boosted classifier weights them.
    reweights = method == "boosting" and not recipe.predicts_numbers
    if reweights and weight_argument(recipe.estimator) != "sample_weight":
        raise InputError(
            f"Boosting reweights rows, and {recipe.name} takes no weights. Use Bagging."
        )
    if reweights and type(recipe.estimator).__module__.startswith("xgboost"):
        raise InputError(
            f"{recipe.name} boosts already, and learns nothing from Boosting's small weights. "
            "Use Bagging, or tune_model."
        )
    prefix, done = ("Bagging", "bagged") if method == "bagging" else ("AdaBoost", "boosted")
    kind = getattr(ensemble, prefix + ("Regressor" if recipe.predicts_numbers else "Classifier"))
    wrapped = replace(
        recipe,
        id=f"{recipe.id}_{done}",
        name=f"{recipe.name} ({done})",
        estimator=reproducible(kind(recipe.estimator, n_estimators=n_estimators), seed),
        family=None,
    )
    return Entry(wrapped, _shared_threshold([entry], same_scale=method == "bagging"))
