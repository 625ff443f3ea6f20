"""Log an experiment to MLflow: one run for the setup, and inside it one for each row."""

import contextlib
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from automl.display.pages import write_pages
from automl.display.privacy import holds_rows, scrubbed
from automl.display.text import spreadsheet_safe
from automl.errors import Failure, guarded
from automl.integrations import mlflow_model
from automl.integrations.mlflow_store import Store
from automl.modeling.description import describe
from automl.modeling.model import Model
from automl.modeling.recipe import Recipe, Single
from automl.results.evaluation import Evaluation
from automl.results.history import SearchResult
from automl.results.study import Study
from automl.runs import options
from automl.settings.options import FLAG
from automl.wording import spelled

DEFAULT_EXPERIMENT = "automl"
_REPORT = "report.html"
_STATUS = {"ok": "FINISHED", "failed": "FAILED"}


class Tracker:
    """Each public method gives notes for the user, and raises nothing."""

    def __init__(self, study: Study) -> None:
        self._study, self._settings = study, study.task.settings
        self._store = Store(self._settings.experiment_name or DEFAULT_EXPERIMENT)
        self._setup_run: str | None = None
        self._row_runs: dict[str, str] = {}
        self._with_model: set[str] = set()

    def log_result(self, result: SearchResult) -> list[str]:
        return _noted(lambda: self._log_result(result))

    def log_final(self, model: Model) -> list[str]:
        """It has no scores, since no rows are left that it has not seen."""

        def log() -> list[str]:
            run = self._start(f"{model.name} (final)", {"Final": True})
            self._store.finish(run, "FINISHED", _parameters(model.recipe), {})
            return self._log_model(run, model)

        return _noted(log)

    def log_report(self, folder: Path) -> list[str]:
        """Only the page: a run folder also holds each row's label and prediction."""
        return _noted(lambda: self._log_page(folder))

    def _log_result(self, result: SearchResult) -> list[str]:
        board, notes = result.board, []
        for row in filter(None, (*(board.rows if board else result.rows), result.chosen)):
            if row.key not in self._row_runs or not row.ok:
                self._log_row(row, result)
        for model in result.models:
            if run := self._row_runs.get(model.origin_.evaluation or ""):
                notes += self._log_model(run, model)
        if board and result.request and result.models:
            with tempfile.TemporaryDirectory() as pages:
                write_pages(Path(pages), self._study, board, result.models[0], [])
                self._log_page(Path(pages))
        return notes

    def _log_row(self, row: Evaluation, result: SearchResult) -> None:
        study, board = self._study, result.board
        tags = {"Id": row.id, "Status": scrubbed(study.task, [row.status])[0]}
        if board and row in board.rows:
            scores = board.table.select_dtypes(float).loc[row.id].to_dict()
            if pd.notna(tied := board.table.loc[row.id, "Tied"]):
                tags["Tied"] = str(tied)
        else:
            metrics = study.metrics.columns(*filter(None, [result.metric]))
            means = study.scorer.means(row, *metrics)
            scores = {metric.name: float(mean) for metric, mean in zip(metrics, means, strict=True)}
        tags["Scored on"] = "the holdout" if row.on_holdout else f"{len(row.predictions)} folds"
        run, params = self._start(row.name, tags), _parameters(row.recipe)
        status = _STATUS.get(row.state, "KILLED")
        self._store.finish(run, status, params | {"threshold": row.threshold}, scores)
        if row.ok:
            self._row_runs[row.key] = run

    def _log_model(self, run: str, model: Model) -> list[str]:
        if run in self._with_model:
            return []
        if not self._settings.log_data and holds_rows(model):
            return [
                f"{model.name} holds training rows, so only its scores are in MLflow. "
                f"{spelled('log_data', True)} logs such models too."
            ]
        with self._artifacts(run) as folder:
            mlflow_model.write(model, folder / "model")
        self._with_model.add(run)
        return []

    def _log_page(self, source: Path) -> list[str]:
        with self._artifacts(self._parent()) as folder:
            shutil.copy(source / _REPORT, folder)
        return []

    def _start(self, name: str, tags: Mapping[str, Any]) -> str:
        own = self._settings.experiment_custom_tags or {}
        return self._store.start(name, {**own, **tags, "mlflow.parentRunId": self._parent()})

    def _parent(self) -> str:
        if self._setup_run is None:
            task, tags = self._study.task, self._settings.experiment_custom_tags or {}
            run = self._store.start(f"Predicting {task.target.name}", tags)
            self._store.finish(run, "FINISHED", options.plain_setup(task, Path.cwd()), {})
            if self._settings.log_data:
                with self._artifacts(run) as folder:
                    for name, rows in (("train", task.split.train), ("test", task.split.valid)):
                        table = spreadsheet_safe(task.input_rows(rows))
                        table.to_csv(folder / f"{name}.csv", index=False)
            self._setup_run = run
        return self._setup_run

    @contextlib.contextmanager
    def _artifacts(self, run: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            yield Path(folder)
            self._store.upload(run, Path(folder))


def logged_runs(experiment: str | None, save: bool) -> pd.DataFrame:
    FLAG.check("save", save)
    store = Store(experiment or DEFAULT_EXPERIMENT)
    runs = store.runs()
    if save:
        name = re.sub(r"[^\w. -]", "_", store.experiment)
        spreadsheet_safe(runs).to_csv(f"{name}_logs.csv", index=False)
    return runs


def _noted(log: Callable[[], list[str]]) -> list[str]:
    if isinstance(found := guarded(log), Failure):
        return [f"This call is not fully logged to MLflow; its results are whole. {found.reason}"]
    return found


def _parameters(recipe: Recipe) -> dict[str, Any]:
    """The user's own objects are only named, as they may hold rows."""
    if not isinstance(recipe, Single):
        return {"members": [member.name for member in recipe.members]}
    described = describe(recipe.estimator)
    return {"estimator": described.get("class") or described["own_code"]} | {
        name: value for name, value in described.get("params", {}).items() if name != "estimator"
    }
