"""Finished fold records, in memory and, for resuming, on disk."""

import zipfile
from pathlib import Path

import numpy as np

from automl.execution.jobs import Record
from automl.files import replacing
from automl.metrics.outcome import Prediction

FOLDER = "folds"


class Store:
    """A record's key covers all that it depends on, so a stale one is simply never asked for."""

    def __init__(self, run_folder: Path | None) -> None:
        self._folder = None if run_folder is None else run_folder.absolute() / FOLDER
        self._records: dict[str, Record] = {}
        self.trouble: str | None = None

    def get(self, key: str) -> Record | None:
        if key not in self._records and (record := self._read(key)):
            self._records[key] = record
        return self._records.get(key)

    def put(self, key: str, record: Record, *, lasting: bool) -> None:
        self._records[key] = record
        if not (lasting and self._folder and record.prediction):
            return
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with replacing(self._folder / f"{key}.npz") as draft, draft.open("wb") as file:
                np.savez(
                    file,
                    labels=record.prediction.answers,
                    scores=record.prediction.scores,
                    kind=record.prediction.kind,
                    seconds=record.seconds,
                    warnings=np.array(record.warnings, dtype=str),
                )
        except OSError as error:
            self.trouble = (
                f"Some finished folds could not be kept in {self._folder} ({error.strerror}), "
                "so a later run will fit them again."
            )

    def _read(self, key: str) -> Record | None:
        if self._folder is None:
            return None
        try:
            with (self._folder / f"{key}.npz").open("rb") as file, np.load(file) as held:
                prediction = Prediction(held["labels"], held["scores"], held["kind"].item())
                return Record(prediction, float(held["seconds"]), tuple(held["warnings"].tolist()))
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return None  # Absent or damaged: the fold is fitted again.
