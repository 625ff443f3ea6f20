"""Watch a model after the choice: by segment, for drift, and against its successor."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from automl.experiment.base import fitted_model
from automl.experiment.hints import DataFrame, Model
from automl.experiment.signatures import checked_calls
from automl.experiment.using import Using
from automl.settings.options import as_list, fields_among


@checked_calls
class Monitoring(Using):
    def check_fairness(
        self,
        estimator: Model,
        sensitive_features: str | Sequence[str],
        data: Any = None,
        *,
        plot: bool | str | Path = False,
        round: int = 4,
        encoding: str | None = None,
        sep: str | None = None,
        sheet: str | int | None = None,
        header: int | list[int] | None = None,
        decimal: str | None = None,
        day_first: bool | None = None,
        verbose: bool = True,
    ) -> DataFrame:
        """Score a model for each level of some columns, and mark the gaps beyond chance.

        Parameters
        ----------
        estimator : Model
            A model that a call returned.
        sensitive_features : str or list of str
            Columns of the table, be they features or not. Numbers and dates are cut into bands.
        data : table or path, optional
            Rows with their target; no setup is then needed. Unset, the holdout is used.
        plot : bool or path
            True draws the table in a notebook, and elsewhere writes a PNG in the current folder.
            Or give a folder, or a .png, .svg or .pdf file.
        round : int
            The number of decimals to show.
        encoding, sep, sheet, header, decimal, day_first : optional
            How `data` is written, as in `setup`. They are needed only where that is in doubt.
        verbose : bool
            Print the table and notes.

        Returns
        -------
        pandas.DataFrame
            By column and level: `Rows`, `Selection Rate` and each metric, with its 95% interval
            as in `Recall Low` and `Recall High`. `Gaps` names those that differ beyond chance.

        Examples
        --------
        >>> table = check_fairness(best, get_config("X_test").columns[0])
        """
        from automl.inspection.fairness import fairness
        from automl.modeling.prediction import PredictOptions

        options = PredictOptions(**fields_among(PredictOptions, locals()))
        study = self.study if data is None else self._study
        table, notes = fairness(study, fitted_model(estimator), sensitive_features, data, options)
        ends = [f"{name} {end}" for name in table for end in ("Low", "High")]
        self._show(table.drop(columns=ends, errors="ignore"), verbose, round)
        self._tables[-1] = table
        self._console(verbose).notes([*notes, "The table returned has each score's 95% interval."])
        self._plot("segments", plot, verbose, table, notes[0])
        return table

    def check_drift(
        self,
        estimator: Model,
        data: Any,
        *,
        plot: bool | str | Path = False,
        round: int = 4,
        encoding: str | None = None,
        sep: str | None = None,
        sheet: str | int | None = None,
        header: int | list[int] | None = None,
        decimal: str | None = None,
        day_first: bool | None = None,
        verbose: bool = True,
    ) -> DataFrame:
        """Compare new rows with those that a model learned from. It needs no setup or target.

        Parameters
        ----------
        estimator : Model
            A model that a call returned.
        data : table or path
            The new rows.
        plot : bool or path
            True draws the table in a notebook, and elsewhere writes a PNG in the current folder.
            Or give a folder, or a .png, .svg or .pdf file.
        round : int
            The number of decimals to show.
        encoding, sep, sheet, header, decimal, day_first : optional
            How `data` is written, as in `setup`. They are needed only where that is in doubt.
        verbose : bool
            Print the table and notes.

        Returns
        -------
        pandas.DataFrame
            A row for each column, then for the predictions: `drifted`; `shift`, the share of rows
            that moved; the column's `importance`; `p_value`; and the main `change` in words.
            Drifted columns come first, by importance.

        Examples
        --------
        >>> check_drift(best, get_config("X_test"))["drifted"].any()
        """
        from automl.inspection.drift import drift
        from automl.modeling.prediction import PredictOptions

        options = PredictOptions(**fields_among(PredictOptions, locals()))
        table, notes = drift(fitted_model(estimator), data, options)
        self._show(table, verbose, round)
        self._console(verbose).notes(notes, result=True)
        self._plot("drift", plot, verbose, table, notes[0])
        return table

    def score_models(
        self,
        models: Sequence[Model] | Mapping[str, Model],
        data: Any,
        sort: str | None = None,
        *,
        costs: Any = None,
        plot: bool | str | Path = False,
        round: int = 4,
        encoding: str | None = None,
        sep: str | None = None,
        sheet: str | int | None = None,
        header: int | list[int] | None = None,
        decimal: str | None = None,
        day_first: bool | None = None,
        verbose: bool = True,
    ) -> DataFrame:
        """Rank fitted models as they are on labelled rows. It needs no setup, and fits nothing.

        Parameters
        ----------
        models : list or dict of Model
            Models of one target, each with its own columns and threshold. A dict's keys are ids.
        data : table or path
            Rows with their target, that none of the models learned from.
        sort : str, optional
            The metric to rank by. Unset, it is Cost if there are costs, and else Accuracy or R2.
        costs : dict or DataFrame, optional
            As in `setup`. Unset, those of the experiment or the models are used.
        plot : bool or path
            True draws the table in a notebook, and elsewhere writes a PNG in the current folder.
            Or give a folder, or a .png, .svg or .pdf file.
        round : int
            The number of decimals to show.
        encoding, sep, sheet, header, decimal, day_first : optional
            How `data` is written, as in `setup`. They are needed only where that is in doubt.
        verbose : bool
            Print the table and notes.

        Returns
        -------
        pandas.DataFrame
            A leaderboard with `Tied`, the 95% interval of the ranking metric, and how far each
            model is `Behind` the leader, with that gap's own interval.

        Examples
        --------
        >>> board = score_models({"old": create_model("dt"), "new": best}, get_config("test"))
        """
        from automl.display.board import reasons
        from automl.inspection.rivals import score_models
        from automl.modeling.prediction import PredictOptions

        options = PredictOptions(**fields_among(PredictOptions, locals()))
        listed = [*models.values()] if isinstance(models, Mapping) else as_list(models)
        listed = list(map(fitted_model, listed))
        named = models if isinstance(models, Mapping) else listed
        board, console = (
            score_models(named, data, sort, costs, options, self._study),
            self._console(verbose),
        )
        console.notes(board.notes[:1], result=True)
        self._show(board.table.drop(columns=["Status", "Note"], errors="ignore"), verbose, round)
        self._tables[-1] = board.table
        console.notes(
            [*reasons(board), *(board.verdict.lines if board.verdict else ())], result=True
        )
        console.notes(board.notes[1:])
        self._plot("rivals", plot, verbose, board.table, board.sort.name, board.notes[0])
        return board.table

    def _plot(self, name: str, plot: bool | str | Path, verbose: bool, *given: Any) -> None:
        if plot is not False:
            from automl.display.plots import monitoring

            charts = getattr(monitoring, name)(*given)
            save = not self._console(verbose).rich if plot is True else plot
            self._tables.pop()  # The figure keeps the same table for `pull`.
            self._figure(lambda: charts, name.capitalize(), save, 1, verbose)
