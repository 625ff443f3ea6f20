"""Write a run folder."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd

from automl.data.split import Fold, digest
from automl.data.task import Task
from automl.display.privacy import scrubbed
from automl.display.tables import Sheet, as_csv
from automl.display.text import spreadsheet_safe
from automl.errors import InputError, RunError
from automl.execution.session import Session
from automl.metrics.outcome import Prediction
from automl.modeling.file import archive, storing
from automl.modeling.model import Model
from automl.modeling.prediction import with_predictions
from automl.reading.sources import read_table
from automl.reading.table import Rows
from automl.results.evaluation import Evaluation
from automl.results.history import SearchResult
from automl.results.leaderboard import Leaderboard
from automl.results.standings import current, leader
from automl.results.study import Study
from automl.runs import fingerprints, options
from automl.runs import folder as folders
from automl.runs.folder import Record
from automl.runs.record import answer
from automl.settings.config import RECORD, TABLES


def reported(study: Study, model: Model | None, session: Session) -> tuple[Model, Evaluation]:
    """The model to report and its row: the one given, `auto_model`'s, or the leader."""
    history, search = study.history, study.history.search
    if model is not None:
        entry, known = study.entry(model), history.row_of(model)
        if known is None or known.entry is not entry:
            known = study.evaluate(entry, study.folds_of(model), session)
            history.add(SearchResult((known,)))
        return model, known
    if search.chosen and search.models:
        return search.models[0], search.chosen
    board = current(study)
    return leader(study, board, session), board.rows[0]


def write_run(study: Study, folder: Path, model: Model, row: Evaluation) -> list[str]:
    """Gives notes on what was done. A folder that already holds this run is left as it is."""
    board = current(study)
    record, stored = answer(study, board, row, model, folder)
    try:
        with folders.locked(folder):
            if _holds(folder, record, study.history.holdout_uses):
                return [f"{folder} already holds this run, and is left as it is."]
            with folders.staging(folder) as stage:
                notes = _write_model(stage, model, record)
                _write_pages(stage, study, board, model, record)
                _write_data(stage, study, board, row, stored)
                _write_record(stage, study, record)
                kept = folders.publish(folder)
    except OSError as error:
        cause, way = error.strerror, "Make room, or choose another folder"
        if isinstance(error, PermissionError) and error.filename:
            cause = f"{Path(error.filename).name} is open in another program, or is protected"
            way = "Close it, or choose another folder"
        raise RunError(
            f"The report could not be written to {folder}: {cause}. No earlier run is lost. "
            f"{way}, and try again."
        ) from error
    moved = [f"The run that was there before is now in {kept}."] if kept else []
    return [f"Wrote the run to {folder}; open {folder / 'report.html'}.", *moved, *notes]


def _holds(folder: Path, record: Record, holdout_uses: int) -> bool:
    """A report states how often the holdout was scored, so a later use makes it out of date."""
    old = folders.recorded(folder)
    return (
        old is not None
        and old.get("key") == record["key"]
        and old["holdout_uses"] >= holdout_uses
        and not folders.changed_files(folder, old)
    )


def _write_model(stage: Path, model: Model, record: Record) -> list[str]:
    try:
        members, _ = storing.packed(model)
    except InputError as error:
        record["model"]["not_saved"] = str(error)
        return [f"There is no {folders.MODEL} in it. {error}"]
    archive.write(stage / folders.MODEL, members)
    return []


def _write_pages(
    stage: Path, study: Study, board: Leaderboard, model: Model, record: Record
) -> None:
    from automl.display.pages import write_pages

    absent = [name for name in TABLES if record["data"][name] and record["setup"][name] is None]
    flags = "".join(f" --{name.replace('_', '-')} {name.upper()}_FILE" for name in absent)
    rerun = [f"automl reproduce .{flags}", f"automl run {folders.CONFIG}{flags}"]
    if "not_saved" not in record["model"]:
        rerun.append(f"automl predict {folders.MODEL} NEW_ROWS.csv")
    write_pages(stage, study, board, model, rerun, digest(json.dumps(record["data"]))[:16])


def _write_data(
    stage: Path, study: Study, board: Leaderboard, row: Evaluation, stored: Mapping[str, Fold]
) -> None:
    reasons = board.table.columns.intersection(["Status", "Note"])
    shown = board.table.assign(
        **{name: scrubbed(study.task, board.table[name]) for name in reasons}
    )
    (stage / folders.LEADERBOARD).write_bytes(f"{as_csv(Sheet(shown))}\n".encode())
    table = spreadsheet_safe(_predictions(study, row))
    table.to_csv(stage / folders.PREDICTIONS, index=False, lineterminator="\n")
    if stored:
        fingerprints.write_folds(stage / folders.SPLITS, stored)


def _write_record(stage: Path, study: Study, record: Record) -> None:
    (stage / folders.CONFIG).write_bytes(options.config_text(record).encode())
    closing = {
        "holdout_uses": study.history.holdout_uses,
        "written": datetime.now(UTC).isoformat(timespec="seconds"),
        "files": folders.checksums(stage),
    }
    (stage / RECORD).write_bytes(archive.as_json(record | closing, 1))


def _predictions(study: Study, row: Evaluation) -> pd.DataFrame:
    task, rows = study.task, row.rows
    names = [fingerprints.HOLDOUT] if row.on_holdout else np.arange(len(row.folds))
    frame = pd.DataFrame(
        {"row": _positions(task)[rows], "fold": np.repeat(names, [len(f.valid) for f in row.folds])}
    )
    if not options.given_as_values(task.settings.target):
        frame["actual"] = task.target.decode(task.y[rows])
    table = with_predictions(frame, Prediction.join(row.predictions), task.target)
    return table.sort_values("row", kind="stable")


def _positions(task: Task) -> Rows:
    """Where each row was in its table, counting the rows left out for having no target."""
    settings, found = task.settings, []
    for given, table in ((settings.data, task.table), (settings.test_data, task.test_table)):
        if table is None:
            continue
        if isinstance(given, pd.DataFrame) and len(given) > len(table.frame):
            own = table is task.table and options.given_as_values(settings.target)
            labels = (
                pd.Series(settings.target) if own else read_table(given).frame[task.target.name]
            )
            found.append(np.flatnonzero(task.target.is_known(task.target.encode(labels))))
        elif table.path is not None and table.frame.index.dtype.kind == "i":
            found.append(table.frame.index.to_numpy())
        else:
            found.append(np.arange(len(table.frame)))
    return np.concatenate(found)
