"""Entries made from other entries: blends, stacks, calibrations, bagging and boosting."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from automl.errors import InputError
from automl.metrics.threshold import Goal
from automl.modeling.combiners import CALIBRATIONS, Combiner
from automl.modeling.estimators import prepared, weight_argument
from automl.modeling.recipe import Combined, Recipe, Single, calibrated, with_probabilities
from automl.selection.evaluation import Entry
from automl.selection.study import Study
from automl.settings.options import as_list, is_number, one_of, whole


def _members(entries: Sequence[Entry], what: str) -> list[Recipe]:
    if len(entries) < 2:
        raise InputError(f"A {what} needs a list of two models or more; got {len(entries)}.")
    return [entry.recipe for entry in entries]


def _named(what: str, members: Sequence[Recipe]) -> str:
    ids = ", ".join(member.id for member in members)
    return f"{what} of {ids if len(members) <= 4 else f'{len(members)} models'}"


def blend(
    entries: Sequence[Entry], weights: Sequence[float] | None = None, method: str = "blend"
) -> Entry:
    members = _members(entries, "blend")
    given = None if weights is None else tuple(as_list(weights))
    if given is not None and not (
        len(given) == len(members) and all(is_number(w) and w >= 0 for w in given) and any(given)
    ):
        raise InputError(
            f"weights must be {len(members)} numbers of 0 or more, one per model and not all 0; "
            f"got {weights!r}. Leave it out to have them chosen."
        )
    blended = tuple(map(with_probabilities, members))
    return Entry(Combined("blend", _named("Blend", members), blended, Combiner(method, given)))


def stack(study: Study, entries: Sequence[Entry], meta_model: Any) -> Entry:
    members = _members(entries, "stack")
    meta = LogisticRegression(max_iter=1000)
    scaled = True
    if meta_model is not None:
        recipe = study.entry(meta_model).recipe
        if not isinstance(recipe, Single) or recipe.stops_early:
            raise InputError("meta_model must be a model id or one plain classifier.")
        meta, scaled = recipe.estimator, recipe.inputs == "scaled"
    combiner = Combiner("stack", meta=make_pipeline(StandardScaler(), meta) if scaled else meta)
    return Entry(Combined("stack", _named("Stack", members), tuple(members), combiner))


def calibrate(entry: Entry, method: str) -> Entry:
    one_of(*CALIBRATIONS).check("method", method)
    # A goal is met again on the new scale; a cut of a decision score means nothing there.
    keeps = isinstance(entry.threshold, Goal) or entry.recipe.kind == "probability"
    return Entry(calibrated(entry.recipe, method), entry.threshold if keeps else None)


def bag_or_boost(entry: Entry, method: str, n_estimators: int, seed: int) -> Entry:
    from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier

    method = str(method).lower()
    one_of("bagging", "boosting").check("method", method)
    whole(1).check("n_estimators", n_estimators)
    recipe = entry.recipe
    if not isinstance(recipe, Single) or recipe.stops_early:
        raise InputError(f"{recipe.name} is an ensemble already. Pass a plain model, such as 'dt'.")
    if method == "boosting" and weight_argument(recipe.estimator) != "sample_weight":
        raise InputError(
            f"Boosting reweights rows, and {recipe.name} takes no weights. Use Bagging."
        )
    kind, done = (
        (BaggingClassifier, "bagged") if method == "bagging" else (AdaBoostClassifier, "boosted")
    )
    wrapped = replace(
        recipe,
        id=f"{recipe.id}_{done}",
        name=f"{recipe.name} ({done})",
        estimator=prepared(kind(recipe.estimator, n_estimators=n_estimators), seed),
        family=None,
    )
    return Entry(wrapped, entry.threshold if isinstance(entry.threshold, Goal) else None)
