"""Set an experiment up, and look at its data."""

from __future__ import annotations

import contextlib
import gc
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

from automl.errors import InputError, unknown
from automl.execution.pool import POOL
from automl.experiment.base import Base
from automl.experiment.signatures import checked, takes
from automl.settings import Setup
from automl.settings.pycaret import CONFIG_INSTEAD

if TYPE_CHECKING:
    import pandas as pd


@contextlib.contextmanager
def _without_collection() -> Iterator[None]:
    """Importing makes many objects and no garbage, so the collector would only slow it."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


class Preparing(Base):
    @takes(Setup)
    def setup(self, settings: Setup) -> Self:
        """Read the table, split it, and forget any earlier results. Returns the experiment."""
        if settings.parallel is None:
            POOL.warm(settings.n_jobs)

        with _without_collection():
            from automl.data.building import build_task

            task = build_task(settings)  # First, so that a slip is refused before the slow imports.
            from automl.display.summaries import setup_notes, setup_table
            from automl.display.tables import Sheet
            from automl.results.study import Study

        self._study = Study(task, self._registry)
        self._table = setup_table(self._study)
        if settings.verbose:
            self._console(True).table(Sheet(self._table), result=False)
            self._console(True).notes(setup_notes(self._study))
        return self

    @checked
    def check_data(self) -> pd.DataFrame:
        """Findings about the table, such as a column that gives the target away."""
        from automl.display.frames import Findings

        self._table = self.study.task.findings
        return Findings(self.pull())

    @checked
    def get_config(self, variable: str | None = None) -> Any:
        """A part of the experiment, such as "X_train" or "columns". With no name, the names."""
        from automl.inspection.config import PARTS

        if variable is None:
            return list(PARTS)
        if variable in CONFIG_INSTEAD:
            raise InputError(
                f"PyCaret's {variable!r} is not offered here. {CONFIG_INSTEAD[variable]}"
            )
        if variable not in PARTS:
            raise unknown("get_config name", variable, PARTS)
        return PARTS[variable](self.study)
