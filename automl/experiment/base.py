"""An experiment's state, and what its calls share."""

from __future__ import annotations

import contextlib
from collections import deque
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from automl.errors import InputError
from automl.settings.options import FLAG, whole
from automl.settings.pycaret import missing_attribute
from automl.task_kind import TaskKind, kind_named

if TYPE_CHECKING:
    import pandas as pd

    from automl.data.split import Fold
    from automl.display.console import Console
    from automl.execution.session import Session
    from automl.integrations.tracking import Tracker
    from automl.modeling.model import Model
    from automl.modeling.registry import Registry
    from automl.results.evaluation import Evaluation
    from automl.results.history import SearchResult
    from automl.results.study import Study

_TABLES_KEPT = 20


class Base:
    _TASK: ClassVar[str | None] = None

    def __init__(self) -> None:
        self._study: Study | None = None
        self._tracker: Tracker | None = None
        self._tables: deque[pd.DataFrame] = deque(maxlen=_TABLES_KEPT)
        # Set by the command line, which keeps standard output for results.
        self.output_format: str | None = None

    def __repr__(self) -> str:
        if self._study is None:
            return f"<{type(self).__name__}: not set up>"
        rows, target = self._study.size.rows, self._study.task.target.name
        return f"<{type(self).__name__}: {rows:,} training rows, target {target!r}>"

    if not TYPE_CHECKING:  # A type checker would take any name for an attribute.

        def __getattr__(self, name: str) -> Any:
            raise missing_attribute(type(self).__name__, name)

    @property
    def study(self) -> Study:
        """The task and every result so far. Its parts may change between releases."""
        if self._study is None:
            raise InputError("There is no experiment yet. Call setup(data, target=...) first.")
        return self._study

    @property
    def _task(self) -> str | None:
        return self._TASK if self._study is None else self._study.task.kind.NAME

    @property
    def _task_kind(self) -> TaskKind:
        return kind_named(self._task) if self._task else kind_named()

    @cached_property
    def _registry(self) -> Registry:
        from automl.modeling.registry import Registry

        return Registry(self._task_kind)

    def _successor[Kind: Base](self, kind: type[Kind]) -> Kind:
        """A new experiment that starts with the models registered so far."""
        successor = kind()
        if "_registry" in vars(self):
            successor._registry = self._registry.copy()
        return successor

    def _console(self, verbose: bool) -> Console:
        from automl.display.console import Console

        FLAG.check("verbose", verbose)
        html = self._study is None or self._study.task.settings.html
        return Console(verbose, html, self.output_format)

    def _show(self, table: pd.DataFrame, verbose: bool, digits: int = 4) -> None:
        """Print a table, and keep it for `pull`."""
        from automl.display.tables import Sheet

        whole(0, 15).check("round", digits)
        self._tables.append(table)
        self._console(verbose).table(Sheet(table, digits))

    @contextlib.contextmanager
    def _session(self, verbose: bool) -> Iterator[Session]:
        with self._console(verbose).progress() as bar, self.study.runner.session(bar) as session:
            yield session

    def _folds(self, fold: Any, model: Any, verbose: bool) -> tuple[Fold, ...]:
        folds, notes = self.study.folds(fold)
        self._console(verbose).notes(notes)
        return self.study.folds_of(model) if fold is None else folds

    def _finish_search(self, result: SearchResult, verbose: bool, digits: int) -> list[Model]:
        from automl.display.outcomes import show_search

        self.study.history.add(result)
        self._tables.append(show_search(self._console(verbose), self.study, result, digits))
        if result.error:
            raise result.error
        self._track(lambda tracker: tracker.log_result(result))
        return list(result.models)

    def _finish_model(self, result: SearchResult, verbose: bool, digits: int) -> Model:
        from automl.display.outcomes import show_model

        self.study.history.add(result)
        self._tables.append(show_model(self._console(verbose), self.study, result, digits))
        self._track(lambda tracker: tracker.log_result(result))
        return result.models[0]

    def _track(self, log: Callable[[Tracker], list[str]]) -> None:
        """Log to MLflow, if setup asked to. Even a quiet call says what was not logged."""
        if self.study.task.settings.log_experiment:
            from automl.integrations.tracking import Tracker

            self._tracker = self._tracker or Tracker(self.study)
            self._console(True).notes(log(self._tracker))

    def _evaluation(self, model: Model, verbose: bool = False) -> Evaluation:
        """A model's out-of-fold predictions. Only one from elsewhere needs any fit for them."""
        study = self.study
        with self._session(verbose) as session:
            return study.evaluate(study.entry(model), study.folds_of(model), session)


def fitted_model(model: Any) -> Model:
    """Refuse anything but a fitted model of ours, such as the list that `n_select` gives."""
    from automl.modeling.model import Model
    from automl.modeling.registry import refuse_several

    if not isinstance(model, Model) or not hasattr(model, "fitted_"):
        refuse_several(model)
        raise InputError(
            "Expected one fitted model, as compare_models, create_model and load_model return; "
            f"got {'an unfitted one' if isinstance(model, Model) else type(model).__name__}. "
            "Pass an id or your own estimator to create_model first."
        )
    return model
