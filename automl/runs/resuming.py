"""Use what a run folder already holds, so that repeating a finished run fits nothing."""

import contextlib
import json
from pathlib import Path

from automl.errors import InputError
from automl.modeling.file import storing
from automl.modeling.fitting import FittedSingle
from automl.modeling.recipe import Single
from automl.results.study import Study
from automl.runs import folder as folders
from automl.runs.folder import Record
from automl.runs.record import entry_of, question
from automl.settings import Auto


def reuse_model(study: Study, folder: Path) -> None:
    """Hand the saved model to the runner, if it is what a fit on the training rows would give."""
    train = study.task.split.train
    with contextlib.suppress(InputError, KeyError, StopIteration):  # Then it is fitted again.
        if folders.recorded(folder) is None:
            return
        with folders.locked(folder):
            record = folders.read_run(folder)
            row = next(row for row in record["rows"] if row["id"] == record["model"]["row"])
            recipe = entry_of(row).recipe
            same = study.runner.fit_key(recipe, train) == record["model"]["fit_key"]
            if same and folders.MODEL not in folders.changed_files(folder, record):
                fitted = storing.load(folder / folders.MODEL).fitted_
                if isinstance(recipe, Single) and isinstance(fitted, FittedSingle):
                    study.runner.remember(recipe, train, fitted)


def finished_search(study: Study, request: Auto, folder: Path) -> Record | None:
    """The record of this very search. Run again, it would spend its budget on further fits."""
    record = folders.recorded(folder)
    if record is None:
        return None
    asked = json.loads(json.dumps(question(study, request, folder)))
    same = all(record.get(name) == value for name, value in asked.items())
    drawn = {name: fold for name, fold in record.get("folds", {}).items() if fold["stored"]}
    if not same or "holdout" in drawn or folders.changed_files(folder, record):
        return None
    return record
