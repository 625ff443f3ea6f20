"""Which models a search tries, in what order, and why some are left out."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sklearn.utils.validation import check_is_fitted

from automl.errors import Failure, InputError, guarded
from automl.metrics.registry import Metric
from automl.modeling.model import Model
from automl.modeling.recipe import NARROWED_WIDTH
from automl.results.evaluation import Entry
from automl.results.study import Study, fitted_elsewhere
from automl.settings import Compare
from automl.settings.options import as_list
from automl.wording import spelled

_VERY_WIDE = 5_000


def in_running_order(study: Study, entries: Sequence[Entry]) -> list[Entry]:
    """Cheap and usually strong models first, so that a short run still gives useful rows."""

    def order(entry: Entry) -> float:
        specs = [study.registry.spec_of(single) for single in entry.recipe.singles]
        return max(spec.order if spec else float("inf") for spec in specs)

    return sorted(entries, key=order)


def too_large(study: Study, entry: Entry) -> Failure | None:
    """Why a model that nobody named should not run on a table of this size."""
    size = study.size
    for single in entry.recipe.singles:
        spec = study.registry.spec_of(single)
        needed = study.fit_bytes(single, size)
        if spec and spec.most_rows and size.rows > spec.most_rows:
            why = f"too slow past {spec.most_rows:,} training rows"
        elif spec and spec.most_width and size.width > spec.most_width:
            why = f"too slow past {spec.most_width:,} columns"
        elif needed > study.runner.free_memory:
            why = f"it may need {needed / 2**30:.0f} GB of memory"
        else:
            continue
        return Failure(f"{why}; name it in {spelled('include')} to run it anyway", "skipped")
    return None


def requested(study: Study, request: Compare) -> list[Entry]:
    """In registry order, then the user's own models in the order given."""
    registry = study.registry
    excluded = {registry[id].id for id in as_list(request.exclude)}
    one_for_all = request.engine if isinstance(request.engine, str) else None
    each = {} if isinstance(request.engine, str) else request.engine or {}
    engines = {registry[id].id: engine for id, engine in each.items()}
    if request.include is None:
        ids, own = {spec.id for spec in registry if spec.turbo or not request.turbo}, []
    else:
        ids = {registry[each].id for each in as_list(request.include) if isinstance(each, str)}
        own = [each for each in as_list(request.include) if not isinstance(each, str)]
    if idle := set(engines) - (ids - excluded):
        raise InputError(f"engine names {min(idle)!r}, which is not among the models compared.")
    wanted = [spec for spec in registry if spec.id in ids - excluded]
    # Without its extra, catboost is an error if it was named, and otherwise left out.
    entries = [
        study.entry_to_refit(spec.id, engines.get(spec.id, one_for_all))
        for spec in wanted
        if request.include is not None or spec.installed
    ]
    size = study.size
    if request.race and request.include is None and size.width > max(_VERY_WIDE, size.rows):
        entries = [_narrowed(study, entry) for entry in entries]
    entries += [study.entry(model) for model in own]
    for model in own:
        if isinstance(model, Model) and hasattr(model, "fitted_") and model.origin_.split is None:
            raise fitted_elsewhere(model)
    if not entries:
        raise InputError(
            f"{spelled('include')} and {spelled('exclude')} leave no model to compare. "
            "See models() for the ids."
        )
    if request.probability_threshold is not None:
        study.require_two_classes(spelled("probability_threshold"))
    if request.tune_threshold:
        study.require_two_classes(spelled("tune_threshold"))
    rule = request.probability_threshold
    return entries if rule is None else [replace(entry, threshold=rule) for entry in entries]


def refit_notes(request: Compare) -> list[str]:
    """A library's estimator does not say which rows it learned from."""
    own = (each for each in as_list(request.include) if not isinstance(each, str | Model))
    return [
        f"The {type(each).__name__} given was already fitted. It was fitted afresh here, so its "
        "row scores its settings and not what it had learned."
        for each in own
        if not isinstance(guarded(partial(check_is_fitted, each)), Failure)
    ]


def _narrowed(study: Study, entry: Entry) -> Entry:
    """So few rows cannot stop a booster early in a race, so it gets fewer columns instead."""
    (recipe,) = entry.recipe.singles
    if not (study.registry[recipe.id].boosts and study.options.preprocess):
        return entry
    name = f"{recipe.name} (best {NARROWED_WIDTH} columns)"
    return Entry(replace(recipe, inputs="narrowed", name=name))


def reason_to_skip(study: Study, request: Compare, entry: Entry, sort: Metric) -> Failure | None:
    kind = entry.recipe.kind
    if reason := sort.lacks(kind):
        return Failure(reason, "skipped")
    if request.probability_threshold is not None and kind != "probability":
        return Failure(
            "a fixed threshold needs probabilities, which calibrate_model can add",
            "skipped",
        )
    return study.obstacle(entry) or (too_large(study, entry) if request.include is None else None)
