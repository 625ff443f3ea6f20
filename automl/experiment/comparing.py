"""Set up, compare, and read what was found."""

from __future__ import annotations

import contextlib
import gc
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, Self

from automl.errors import InputError, unknown
from automl.evaluation.pool import POOL
from automl.experiment.base import Base, fitted_model
from automl.experiment.signatures import checked, takes
from automl.settings import Compare, Setup

if TYPE_CHECKING:
    import pandas as pd

    from automl.modeling.model import Model
    from automl.selection.leaderboard import Leaderboard
    from automl.selection.verdict import Verdict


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


class Comparing(Base):
    @takes(Setup)
    def setup(self, settings: Setup) -> Self:
        """Read the table, split it, and forget any earlier results. Returns the experiment."""
        if settings.parallel is None:
            POOL.warm(settings.n_jobs)

        with _without_collection():
            from automl.data.task import build_task
            from automl.reporting.summaries import setup_notes, setup_table
            from automl.reporting.tables import Sheet
            from automl.selection.study import Study

        self._study = Study(build_task(settings), self._registry)
        self._table = setup_table(self._study)
        if settings.verbose:
            self._console(True).table(Sheet(self._table), result=False)
            self._console(True).notes(setup_notes(self._study))
        return self

    @takes(Compare)
    def compare_models(self, request: Compare) -> Any:
        """Cross-validate the models and rank them.

        Returns the best, fitted on the training rows, or a list if `n_select` is above 1.
        """
        from automl.selection.compare import compare

        study, console = self.study, self._console(request.verbose)
        option = "race=True" if self.output_format is None else "--race"
        hint = f"This may take a while. {option} stops models that cannot win, and is much quicker."
        with console.progress(
            None if request.race or not request.cross_validation else hint
        ) as bar:

            def publish(board: Leaderboard) -> None:
                bar.close()
                self._table = board.table
                console.leaderboard(study, board, request.round)

            models = compare(study, request, bar, publish)
        return models if request.n_select > 1 else models[0]

    @checked
    def create_model(
        self,
        /,
        estimator: Any,
        fold: Any = None,
        *,
        round: int = 4,
        cross_validation: bool = True,
        probability_threshold: float | None = None,
        engine: str | None = None,
        return_train_score: bool = False,
        verbose: bool = True,
        **params: Any,
    ) -> Model:
        """Cross-validate one model id or classifier, and fit it on the training rows.

        `params` go to the estimator. `return_train_score` adds each fold's scores on its own
        training rows, and `cross_validation=False` scores on the holdout instead.
        """
        from automl.selection.final import fit_model
        from automl.selection.leaderboard import train_and_fold_table
        from automl.selection.thresholds import at_probability

        study = self.study
        entry = at_probability(
            study, study.entry(estimator, engine, **params), probability_threshold
        )
        folds, notes = study.folds(fold, cross_validation=cross_validation)
        self._console(verbose).notes(notes)
        with self._session(verbose) as session:
            trained = study.on_training_rows(entry, folds, session) if return_train_score else None
            evaluation = study.evaluate(entry, folds, session)
            study.history.add(evaluation)
            study.history.holdout_uses += not cross_validation
            model = fit_model(study, evaluation, session)
        if trained is None:
            self._report(evaluation, verbose, round)
        else:
            self._show(train_and_fold_table(study, trained, evaluation), verbose, round)
        return model

    @checked
    def get_leaderboard(self, sort: str | None = None) -> pd.DataFrame:
        """Everything evaluated so far, ranked by `sort` or as the last comparison was."""
        from automl.selection.leaderboard import overall

        self._table = overall(self.study, sort).table
        return self.pull()

    @checked
    def format_leaderboard(
        self, format: Literal["markdown", "latex", "csv", "json"] = "markdown", round: int = 4
    ) -> str:
        """The current leaderboard as text. CSV and JSON are never rounded."""
        from automl.reporting.board import board_sheet
        from automl.reporting.tables import FORMATS
        from automl.selection.leaderboard import current

        if format not in FORMATS:
            raise unknown("format", format, FORMATS)
        return FORMATS[format](board_sheet(current(self.study), round))

    @checked
    def best_model(self, optimize: str | None = None) -> Model:
        """The best model so far by `optimize`, or by the last comparison's metric."""
        from automl.selection.final import fit_model
        from automl.selection.leaderboard import overall

        board = overall(self.study, optimize)
        board.require_verdict()
        with self._session(verbose=False) as session:
            return fit_model(self.study, board.rows[0], session)

    @checked
    def verdict(self) -> Verdict:
        """The winner, the models tied with it, and the score to expect from it on new rows."""
        from automl.selection.leaderboard import current

        return current(self.study).require_verdict()

    @checked
    def get_predictions(self, estimator: Model) -> pd.DataFrame:
        """A model's out-of-fold predictions, with the input's index, the fold and the truth."""
        from automl.reporting.predictions import out_of_fold

        return out_of_fold(self.study.task, self._evaluation(fitted_model(estimator)))

    @checked
    def check_data(self) -> pd.DataFrame:
        """Findings about the table, such as a column that gives the target away."""
        self._table = self.study.task.findings
        return self.pull()

    @checked
    def get_config(self, variable: str | None = None) -> Any:
        """A part of the experiment, such as "X_train" or "columns". With no name, the names."""
        from automl.reporting.parts import PARTS

        if variable is None:
            return list(PARTS)
        if variable not in PARTS:
            raise unknown("get_config name", variable, PARTS)
        return PARTS[variable](self.study)

    @checked
    def models(self) -> pd.DataFrame:
        """The registry of models, by id."""
        from automl.reporting.summaries import models_table

        return models_table(self._registry)

    @checked
    def register_model(
        self,
        id: str,
        name: str,
        factory: Callable[[], Any],
        *,
        inputs: Literal["scaled", "plain", "codes", "frame"] = "plain",
        space: Mapping[str, Any] | None = None,
        turbo: bool = True,
    ) -> None:
        """Add a model to the registry. `factory` is a classifier's class, or makes a classifier.

        `inputs` is what it wants: one-hot columns, `"scaled"` or `"plain"`; `"codes"` for trees;
        or a `"frame"` with names. `space` is its grid for `tune_model`.
        """
        self._registry.register(id, name, factory, inputs, space or {}, turbo)

    @checked
    def get_metrics(self) -> pd.DataFrame:
        """The metrics that `sort`, `metrics` and `optimize` accept, by id."""
        from automl.metrics.registry import Metrics
        from automl.reporting.summaries import metrics_table

        return metrics_table(Metrics() if self._study is None else self._study.metrics)

    def add_metric(
        self,
        /,
        id: str,
        name: str,
        score_func: Callable[..., float],
        target: Literal["pred", "pred_proba", "threshold"] = "pred",
        greater_is_better: bool = True,
        **kwargs: Any,
    ) -> None:
        """Add a column to every table. Models already evaluated are scored with no refit.

        `score_func(y_true, y_pred, **kwargs)` gets the original labels, and by `target` the
        predicted labels, probabilities, or scores of any kind.
        """
        from automl.metrics.custom import custom_metric

        if "multiclass" in kwargs:
            raise InputError("Leave multiclass out: a metric that cannot score a table shows why.")
        self.study.history.board = None
        self.study.metrics.add(
            custom_metric(
                id, name, score_func, target, greater_is_better, kwargs, self.study.task.target
            )
        )

    @checked
    def remove_metric(self, name_or_id: str) -> None:
        """Take a metric out of this experiment."""
        self.study.metrics.remove(name_or_id)
        self.study.history.board = None
