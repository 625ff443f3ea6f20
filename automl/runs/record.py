"""What run.json says about a run, and how a row of it becomes work to do again."""

import json
import math
import platform
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from automl.data.split import Fold, digest
from automl.display.board import conclusion
from automl.display.privacy import scrubbed
from automl.errors import InputError
from automl.metrics.registry import Metric, Metrics
from automl.metrics.threshold import Goal
from automl.migrations import FORMAT
from automl.modeling.model import Model
from automl.modeling.recipe import recipe_from_json, recipe_to_json
from automl.results.evaluation import Entry, Evaluation
from automl.results.leaderboard import Leaderboard
from automl.results.study import Study
from automl.runs import fingerprints, options
from automl.runs.folder import KIND, Record
from automl.settings import Auto, Compare
from automl.tasks.classification.costs import cost_metric
from automl.versions import library_versions

_MODEL_SAMPLE = 50


def question(study: Study, request: Compare | Auto | None, folder: Path) -> Record:
    """The part of the record that is known before any fit."""
    return {
        "kind": KIND,
        "format": FORMAT,
        "libraries": library_versions(),
        "seed": int(study.options.session_id),
        "setup": options.plain_setup(study.task, folder),
        "search": options.plain_search(request),
        "data": fingerprints.of_data(study.task),
    }


def answer(
    study: Study, board: Leaderboard, row: Evaluation, model: Model, folder: Path
) -> tuple[Record, dict[str, Fold]]:
    """The record of a run whose reported model is `row`'s, and the folds to store with it."""
    rows = board.rows if any(each.key == row.key for each in board.rows) else [*board.rows, row]
    folds, stored = _folds(study, rows)
    names = {fold.key: name for name, fold in reversed(folds.items())}
    record = question(study, study.history.search.request, folder) | {
        "folds": {
            name: fingerprints.of_fold(fold) | {"stored": name in stored}
            for name, fold in folds.items()
        },
        "sort": board.sort.name,
        "metrics": {m.name: {"id": m.id, "own_code": m.custom} for m in board.metrics},
        "rows": [_row(study, board, each, names) for each in rows],
        "model": _model(study, model, next(each for each in rows if each.key == row.key)),
    }
    record = _finite(record)
    untimed = record | {"rows": [each | {"seconds": None} for each in record["rows"]]}
    sample = model.prediction(study.task.features.head(_MODEL_SAMPLE)).scores.round(6)
    return record | _finite(_circumstances(study, board)) | {
        "key": digest(json.dumps(untimed), sample)
    }, stored


def entry_of(row: Mapping[str, Any]) -> Entry:
    """What to evaluate for a recorded row. An InputError says why it cannot be."""
    recipe, goal = recipe_from_json(row["recipe"]), row["threshold_goal"]
    if goal is None:
        return Entry(recipe, None if row["threshold"] is None else float(row["threshold"]))
    if goal["own_code"]:
        raise InputError(f"its threshold was chosen by your own metric {goal['metric']!r}.")
    metric = cost_metric(goal["costs"]) if goal["costs"] else Metrics()[goal["metric"]]
    return Entry(recipe, Goal(metric, goal["min_recall"], goal["min_precision"]))


def measured(study: Study, row: Evaluation, metrics: list[Metric]) -> dict[str, Any]:
    """The numbers of a row that `reproduce` compares."""
    scores, means = study.scorer.fold_scores(row, *metrics), study.scorer.means(row, *metrics)
    return {
        "threshold": row.threshold,
        "means": {metric.name: float(means[at]) for at, metric in enumerate(metrics)},
        "fold_scores": {metric.name: scores[:, at].tolist() for at, metric in enumerate(metrics)},
    }


def _folds(study: Study, rows: list[Evaluation]) -> tuple[dict[str, Fold], dict[str, Fold]]:
    """Every fold by name, and those that the settings alone would not give again."""
    settings, folds = study.task.settings, fingerprints.setup_folds(study.task)
    known = {fold.key for fold in folds.values()}
    used = {f.key: f for row in rows if row.predictions for f in row.folds if f.key not in known}
    others = {f"other-{number}": fold for number, fold in enumerate(used.values())}
    drawn_by_us = isinstance(settings.fold_strategy, str) and not options.given_as_values(
        settings.fold_groups
    )
    return folds | others, others if drawn_by_us else folds | others


def _row(study: Study, board: Leaderboard, row: Evaluation, names: Mapping[str, str]) -> Record:
    shown = board.table.loc[row.id] if row in board.rows else {}
    beside = {m.name: shown[key] for m in board.metrics if (key := f"Holdout {m.name}") in shown}
    return {
        "id": row.id,
        "name": row.name,
        "status": scrubbed(study.task, [row.status])[0],
        "recipe": recipe_to_json(row.recipe),
        "threshold_goal": _goal(row.entry.threshold),
        "folds": [names[fold.key] for fold in row.folds] if row.predictions else [],
        **measured(study, row, board.metrics),
        "holdout_scores": {name: float(v) for name, v in beside.items() if not math.isnan(v)},
        "seconds": list(row.seconds),
    }


def _goal(rule: float | Goal | None) -> Record | None:
    if not isinstance(rule, Goal):
        return None
    metric = rule.metric
    return {
        "metric": metric.id,
        "own_code": metric.custom,
        "costs": metric.costs,
        "min_recall": rule.min_recall,
        "min_precision": rule.min_precision,
    }


def _model(study: Study, model: Model, row: Evaluation) -> Record:
    task = study.task
    on_training_rows = model.origin_.split == task.split_key
    return {
        "row": row.id,
        "name": model.name,
        "threshold": model.threshold,
        "finalized": not on_training_rows,
        "fit_key": study.runner.fit_key(model.recipe, task.split.train)
        if on_training_rows
        else None,
    }


def _circumstances(study: Study, board: Leaderboard) -> Record:
    """What may differ between two runs that found the same."""
    settings = study.task.settings
    return {
        "verdict": board.verdict and asdict(board.verdict) | {"lines": conclusion(study, board)},
        "steps": [asdict(step) for step in study.history.search.steps],
        "machine": {
            "python": platform.python_version(),
            "system": f"{platform.system()} {platform.machine()}",
            "n_jobs": settings.n_jobs,
            "dask": settings.parallel is not None,
        },
    }


def _finite(data: Any) -> Any:
    """As strict JSON holds it: NaN is null, and an infinity is text."""
    words = {"NaN": None, "Infinity": "inf", "-Infinity": "-inf"}
    return json.loads(json.dumps(data, default=lambda n: n.item()), parse_constant=words.get)
