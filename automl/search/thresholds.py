"""Give an entry a fixed threshold, or a model the best one."""

from dataclasses import replace

from automl.errors import InputError
from automl.metrics.threshold import Goal
from automl.modeling.model import Model
from automl.results.evaluation import Entry, Evaluation, with_threshold
from automl.results.final import origin_of
from automl.results.study import Study
from automl.settings.options import PROBABILITY


def at_probability(study: Study, entry: Entry, threshold: float | None) -> Entry:
    if threshold is None:
        return entry
    PROBABILITY.check("probability_threshold", threshold)
    study.require_two_classes("probability_threshold")
    if entry.recipe.kind != "probability":
        raise InputError(
            f"probability_threshold needs probabilities, which {entry.recipe.name} lacks. "
            "Use calibrate_model to add them, or optimize_threshold."
        )
    return replace(entry, threshold=threshold)


def at_best(study: Study, model: Model, before: Evaluation, goal: Goal) -> tuple[Model, Evaluation]:
    """The same fit and the same scores, cut at the best threshold for a goal."""
    entry, recipe = replace(before.entry, threshold=goal), before.recipe
    if obstacle := study.obstacle(entry):
        raise InputError(f"{recipe.name} cannot take a threshold: {obstacle.reason}.")
    renamed = replace(before, entry=entry, id=f"{recipe.id}_threshold")
    after = study.history.add(with_threshold(study.task, renamed))
    origin = replace(origin_of(study, after), split=model.origin_.split)
    design = replace(model.design, recipe=recipe)
    return Model.of(design, model.fitted_, after.threshold, origin), after
