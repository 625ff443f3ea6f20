"""Rank fitted models as they are on labelled rows. Nothing is fitted."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from automl.data import new_rows
from automl.errors import InputError, counted
from automl.inspection.labelled import in_terms_of, labelled_task
from automl.metrics.outcome import usual_threshold
from automl.metrics.registry import Metrics
from automl.modeling.model import Model
from automl.modeling.prediction import PredictOptions, target_column
from automl.results.aim import Aim, usual_aim
from automl.results.evaluation import Entry, Evaluation, unique_id
from automl.results.holdout import scoring_notes, unchecked_note
from automl.results.leaderboard import Leaderboard, leaderboard
from automl.results.scoring import Scorer
from automl.results.study import Study
from automl.results.uncertainty import ALPHA, expected_score, lead

_UNCHECKED = "these scores are fair only if none of the rows was used in training."


def score_models(
    models: Mapping[Any, Model] | Sequence[Model],
    data: Any,
    sort: str | None,
    costs: Any,
    options: PredictOptions,
    study: Study | None = None,
) -> Leaderboard:
    """The first note says which rows were scored. A `study` of this target lends its metrics."""
    named = (
        [(str(id), model) for id, model in models.items()]
        if isinstance(models, Mapping)
        else [(model.recipe.id, model) for model in models]
    )
    if not named:
        raise InputError("There is no model to score. Pass a list or a dict of fitted models.")
    first = max((model for _, model in named), key=lambda model: model.target_.width)
    study = study if study and study.task.target == first.target_ else None
    if costs is None:
        kept_costs = [m.origin_.costs for _, m in named if m.target_ == first.target_]
        costs = next(filter(None, [study and study.task.settings.costs, *kept_costs]), None)
    metrics = Metrics.of(first.target_, costs)
    for metric in study.metrics if study else ():
        if metric.custom and not (costs is not None and metric.name in metrics):
            metrics.add(metric)
    task, kept = labelled_task(first, data, options, first.target_)
    aim = Aim(usual_aim(task, metrics).metric if sort is None else metrics[sort])
    rows: list[Evaluation] = []
    seen: dict[str, list[str]] = {}
    for id, model in named:
        _require_one_target(model, first, task.table.frame)
        features = task.features if model is first else _features(model, data, options).take(kept)
        said = in_terms_of(task.target, model, model.prediction(features))
        entry, id = Entry(model.recipe, model.threshold), unique_id(id, rows)
        rows.append(
            Evaluation(
                entry, id, model.name, (task.split,), (said,), (0,), (), None, model.threshold
            )
        )
        for note in scoring_notes(study, model, features):
            seen.setdefault(_UNCHECKED if note == unchecked_note(model) else note, []).append(id)
    target, scorer = task.target, Scorer(task)
    caption = f"Scores on {counted(len(task.y), 'row')}, ranked by {aim.metric.name}."
    if target.positive is not None:
        caption += f" Positive class: {target.classes[target.positive]}."
    notes = [caption, *task.notes, *(f"{', '.join(ids)}: {note}" for note, ids in seen.items())]
    board = leaderboard(scorer, rows, aim, metrics.columns(aim.metric), notes=notes)
    return replace(board, table=_with_intervals(scorer, board))


def _features(model: Model, data: Any, options: PredictOptions) -> pd.DataFrame:
    schema = model.design.schema
    table = new_rows.read_rows(schema, model.named(data), **options.file)
    return new_rows.features_of(schema, table, encoding=options.encoding, **options.spelling)


def _require_one_target(model: Model, first: Model, frame: pd.DataFrame) -> None:
    """A target may have been renamed since, so only a second column of the table is refused."""
    same_column = target_column(model, frame) in (None, target_column(first, frame))
    if model.target_.TASK != first.target_.TASK or not same_column:
        one, other = (f"{m.target_.name!r} ({m.target_.TASK})" for m in (first, model))
        raise InputError(f"The models predict {one} and {other}. Compare models of one target.")


def _with_intervals(scorer: Scorer, board: Leaderboard) -> pd.DataFrame:
    """Each score's 95% interval, and how far it is behind the leader's, paired row by row."""
    metric, table = board.sort, board.table.drop(columns="TT (Sec)")
    if "Threshold" in table:
        usual = {
            r.id: usual_threshold(r.recipe.kind) for r in board.rows if r.recipe.kind != "label"
        }
        table["Threshold"] = table["Threshold"].fillna(usual)

    def numbers(row: Evaluation) -> list[float]:
        if not row.ok:
            return [np.nan] * 5
        gap = lead(scorer, board.rows[0], row, metric)
        margin = gap.margin(1, ALPHA / 2)
        ends = [gap.mean - margin, gap.mean + margin] if np.isfinite(margin) else [np.nan] * 2
        return [*expected_score(scorer, [row], metric)[1], gap.mean, *ends]

    names = [f"{metric.name} Low", f"{metric.name} High", "Behind", "Behind Low", "Behind High"]
    for name, values in zip(names, zip(*map(numbers, board.rows), strict=True), strict=True):
        table.insert(table.columns.get_loc("Tied"), name, values)
    return table
