"""Keep a model from being scored, unnoticed, on rows that it learned from."""

from dataclasses import replace
from typing import Any

import pandas as pd

from automl.errors import InputError
from automl.metrics.registry import Metric, Metrics
from automl.modeling.model import Model
from automl.modeling.prediction import PredictOptions, Report, predict, report
from automl.results.history import SearchResult
from automl.results.study import Study


def holdout_rows(study: Study, model: Model, otherwise: str) -> pd.DataFrame:
    """The holdout, unless the model may have learned from it. Each use is counted."""
    study.require_holdout(otherwise)
    if not model.origin_.is_split_of(study.task):
        raise InputError(
            "This model was finalized or fitted on other rows than this experiment's training "
            "rows, so it may have seen the holdout and its scores there would mean nothing. "
            f"Use the model from before finalize_model, or {otherwise}."
        )
    study.history.add(SearchResult(holdout_uses=1))
    return study.task.input_rows(study.task.split.valid)


def predict_holdout(
    study: Study, model: Model, options: PredictOptions
) -> tuple[pd.DataFrame, Report]:
    table, _, evidence = predict(
        model, holdout_rows(study, model, "pass new rows as data"), options
    )
    evidence = replace(evidence, weights=study.task.weights_of(study.task.split.valid))
    return table, report(model, [evidence], study.shown_metrics(), options)


def predict_rows(
    study: Study | None, model: Model, data: Any, options: PredictOptions, *, check_seen: bool
) -> tuple[pd.DataFrame, Report]:
    """With `check_seen`, scores come with a note if the model may have learned from the rows."""
    table, features, evidence = predict(model, data, options)
    study = study if study and study.task.target == model.target_ else None
    scores, notes = report(model, [evidence], metrics_for(study, model), options)
    if check_seen and scores is not None:
        notes += scoring_notes(study, model, features)
    return table, Report(scores, notes)


def metrics_for(study: Study | None, model: Model) -> list[Metric]:
    """The experiment's metrics, and the model's own Cost where the experiment has none."""
    own = Metrics.of(model.target_, model.origin_.costs).columns()
    if study is None:
        return own
    unpriced = study.task.settings.costs is None
    return [*study.shown_metrics(), *(metric for metric in own if metric.is_cost and unpriced)]


def unchecked_note(model: Model) -> str:
    """For scores on rows that cannot be compared with the training rows, as a model keeps none."""
    note = "If the model learned from any of these rows, the scores flatter it."
    name, score = next(iter(model.origin_.scores.items()), (None, None))
    return f"{note} On rows that it had not seen, it had {name} {score:.4f}." if name else note


def scoring_notes(study: Study | None, model: Model, features: pd.DataFrame) -> list[str]:
    """How scores on rows that the user passed differ in kind from those on the holdout."""
    if study is None or model.design.schema != study.task.schema:
        return [unchecked_note(model)]
    task, final = study.task, model.origin_.split is None
    if not model.origin_.has_values_of(task):
        return [unchecked_note(model)]
    tables = features, task.features if final else task.features.take(task.split.train)
    given, fitted_on = (pd.util.hash_pandas_object(table, index=False) for table in tables)
    seen = int(given.isin(fitted_on).sum())
    note = f"{seen:,} of these rows were in the model's training, which flatters its scores."
    return [note] if seen else []
