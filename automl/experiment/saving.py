"""Save and load a model, and write a run folder."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from automl.experiment.base import Base, fitted_model
from automl.experiment.signatures import checked

if TYPE_CHECKING:
    from automl.modeling.model import Model


class Saving(Base):
    @checked
    def save_model(
        self, model: Model, model_name: str | PathLike[str], verbose: bool = True
    ) -> tuple[Model, str]:
        """Write `model_name.automl`, replacing any earlier file. Returns the model and the path."""
        from automl.modeling.file import archive, storing

        console, path = self._console(verbose), archive.path_for(model_name)
        own = storing.save(fitted_model(model), path)
        trust = [f"It uses your own code, so load it with trusted={own!r}."] if own else []
        console.notes([f"Saved {model.name} to {path}.", *trust])
        return model, str(path)

    @checked
    def load_model(
        self, model_name: str | PathLike[str], trusted: Sequence[Any] = (), verbose: bool = True
    ) -> Model:
        """Read a saved model, or a run folder's. It needs no setup, and runs no code from the file.

        `trusted` lists your own classes and functions that the model uses, or their full names.
        """
        from automl.modeling.file import archive, storing

        console, path = self._console(verbose), archive.find(model_name)
        model = storing.load(path, trusted)
        console.notes([f"Loaded {model.name} from {path}."])
        return model

    @checked
    def read_manifest(self, model_name: str | PathLike[str]) -> dict[str, Any]:
        """A saved model's columns, classes, threshold, scores and library versions.

        It opens even where the model does not load.
        """
        from automl.modeling.file import archive

        return archive.read_manifest(archive.find(model_name))

    @checked
    def save_report(
        self, folder: str | PathLike[str], model: Model | None = None, *, verbose: bool = True
    ) -> Path:
        """Write the report, the leaderboard, the model and all that it takes to rerun them.

        `model` is the leader unless given. An earlier run in the folder moves into `earlier/`.
        """
        from automl.runs.folder import checked_path
        from automl.runs.writing import reported, write_run

        study, console, path = self.study, self._console(verbose), checked_path(folder)
        with self._session(verbose) as session:
            model, row = reported(study, None if model is None else fitted_model(model), session)
        console.notes(write_run(study, path, model, row))
        return path
