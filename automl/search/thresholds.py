"""Give a model the best threshold."""

from automl.metrics.threshold import Goal
from automl.modeling.model import Model
from automl.results.evaluation import Evaluation
from automl.results.study import Study
from automl.tasks.classification.thresholds import at_best_threshold


def at_best(study: Study, model: Model, before: Evaluation, goal: Goal) -> tuple[Model, Evaluation]:
    result = study.history.add(at_best_threshold(study, model, before, goal))
    return result.models[0], result.rows[0]
