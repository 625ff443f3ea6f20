"""Compare models, and read what was found."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from automl.errors import unknown
from automl.experiment.base import Base, fitted_model
from automl.experiment.signatures import checked, takes
from automl.settings import Compare

if TYPE_CHECKING:
    import pandas as pd

    from automl.modeling.model import Model
    from automl.results.verdict import Verdict

_RACE_HINT = "race=True stops models that cannot win, and is much quicker on a large table."


class Comparing(Base):
    @takes(Compare)
    def compare_models(self, request: Compare) -> Any:
        """Cross-validate the models and rank them.

        Returns the best, fitted on the training rows, or a list if `n_select` is above 1.
        """
        from automl.display.progress import Extent
        from automl.search.compare import compare

        could_race = request.cross_validation and not request.race
        extent, hint = Extent(request.race, request.budget_time), _RACE_HINT if could_race else None
        with self._console(request.verbose).progress(extent, hint) as bar:
            result = compare(self.study, request, bar)
        models = self._finish_search(result, request.verbose, request.round)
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
        from automl.display.fold_tables import train_and_fold_table
        from automl.search.creating import at_probability, create

        study = self.study
        entry = study.entry_to_refit(estimator, engine, **params)
        entry = at_probability(study, entry, probability_threshold)
        folds, notes = study.folds(fold, cross_validation=cross_validation)
        self._console(verbose).notes(notes)
        with self._session(verbose) as session:
            trained = study.on_training_rows(entry, folds, session) if return_train_score else None
            result = create(study, session, entry, folds)
        model = self._finish_model(result, verbose and trained is None, round)
        if trained is not None:
            self._show(train_and_fold_table(study, trained, result.rows[0]), verbose, round)
        return model

    @checked
    def get_leaderboard(self, sort: str | None = None) -> pd.DataFrame:
        """Everything evaluated so far, ranked by `sort` or as the last comparison was."""
        from automl.display.board import caption
        from automl.display.frames import captioned
        from automl.results.standings import overall

        board = overall(self.study, sort)
        self._table = board.table
        return captioned(self.pull(), caption(self.study, board) if board.rows else "")

    @checked
    def format_leaderboard(
        self, format: Literal["markdown", "latex", "csv", "json"] = "markdown", round: int = 4
    ) -> str:
        """The current leaderboard as text. CSV and JSON are never rounded."""
        from automl.display.board import board_sheet
        from automl.display.tables import FORMATS
        from automl.results.standings import current

        if format not in FORMATS:
            raise unknown("format", format, FORMATS)
        return FORMATS[format](board_sheet(current(self.study), round))

    @checked
    def best_model(self, optimize: str | None = None) -> Model:
        """The best model so far by `optimize`, or by the last comparison's metric."""
        from automl.results.standings import leader, overall

        with self._session(verbose=False) as session:
            return leader(self.study, overall(self.study, optimize), session)

    @checked
    def verdict(self) -> Verdict:
        """The winner, the models tied with it, and the score to expect from it on new rows."""
        from automl.results.standings import current

        return current(self.study).require_verdict()

    @checked
    def get_predictions(self, estimator: Model) -> pd.DataFrame:
        """A model's out-of-fold predictions, with the input's index, the fold and the truth."""
        from automl.display.fold_tables import out_of_fold

        return out_of_fold(self.study.task, self._evaluation(fitted_model(estimator)))
