"""Compare, tune and combine models, and read what was found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, overload

from automl.errors import unknown
from automl.experiment.base import fitted_model
from automl.experiment.hints import DataFrame, Model, Verdict
from automl.experiment.preparing import Preparing
from automl.experiment.signatures import checked_calls
from automl.settings.options import as_list, one_of
from automl.settings.search import Auto, Compare, Tune

if TYPE_CHECKING:
    from automl.results.evaluation import Entry

_Names = Sequence[str] | None


@checked_calls
class Searching(Preparing):
    # fmt: off
    @overload
    def compare_models(
        self, include: Sequence[Any] | None = None, exclude: _Names = None, fold: Any = None,
        round: int = 4, cross_validation: bool = True, sort: str | None = None,
        n_select: Literal[1] = 1, budget_time: float | None = None, turbo: bool = True,
        errors: Literal["ignore", "raise"] = "ignore", *, fit_timeout: float | None = None,
        engine: Mapping[str, str] | Literal["fastest"] | None = None,
        probability_threshold: float | None = None, metrics: _Names = None, holdout: bool = False,
        tune_threshold: bool = False, race: bool = False, verbose: bool = True,
    ) -> Model: ...
    @overload
    def compare_models(
        self, include: Sequence[Any] | None = None, exclude: _Names = None, fold: Any = None,
        round: int = 4, cross_validation: bool = True, sort: str | None = None,
        n_select: int = 1, budget_time: float | None = None, turbo: bool = True,
        errors: Literal["ignore", "raise"] = "ignore", *, fit_timeout: float | None = None,
        engine: Mapping[str, str] | Literal["fastest"] | None = None,
        probability_threshold: float | None = None, metrics: _Names = None, holdout: bool = False,
        tune_threshold: bool = False, race: bool = False, verbose: bool = True,
    ) -> list[Model]: ...
    # fmt: on
    def compare_models(
        self,
        include: Sequence[Any] | None = None,
        exclude: _Names = None,
        fold: Any = None,
        round: int = 4,
        cross_validation: bool = True,
        sort: str | None = None,
        n_select: int = 1,
        budget_time: float | None = None,
        turbo: bool = True,
        errors: Literal["ignore", "raise"] = "ignore",
        *,
        fit_timeout: float | None = None,
        engine: Mapping[str, str] | Literal["fastest"] | None = None,
        probability_threshold: float | None = None,
        metrics: _Names = None,
        holdout: bool = False,
        tune_threshold: bool = False,
        race: bool = False,
        verbose: bool = True,
    ) -> Model | list[Model]:
        """Cross-validate the models and rank them. `pull()` then gives the leaderboard.

        Parameters
        ----------
        include : list, optional
            The ids of the models to compare, such as lr and rf.

            `models()` lists them. Your own scikit-learn estimators work too.
        exclude : list of str, optional
            The ids of models to leave out.
        fold : int or splitter, optional
            Other folds than those of `setup`.
        round : int
            The number of decimals to show.
        cross_validation : bool
            Rank on the folds. With this off, the models are ranked on the holdout.
        sort : str, optional
            The metric to rank by. Unset, one is chosen to suit the target.
        n_select : int
            How many of the best models to return.
        budget_time : float, optional
            The minutes allowed for the whole comparison.
        turbo : bool
            Leave out the slowest models, unless they are named.
        errors : {"ignore", "raise"}
            When a model fails, give the reason in its row and go on (ignore), or stop (raise).
        fit_timeout : float, optional
            The seconds allowed for one fit.
        engine : dict or "fastest", optional
            Which library fits a model, as gbc=sklearn; or fastest, for the quickest installed.

            Write the pairs as a dict: `{"gbc": "sklearn"}`.
        probability_threshold : float, optional
            Call a row positive from this probability up.
        metrics : list of str, optional
            More metrics to show.
        holdout : bool
            Show the holdout's scores beside the ranking.
        tune_threshold : bool
            Rank each model at its own best threshold.
        race : bool
            Stop fitting a model as soon as it cannot win. On a huge table, use only as many
            folds as are needed, unless `fold` is given with it.
        verbose : bool
            Print progress and the scores.

        Returns
        -------
        Model or list of Model
            The best model, fitted on the training rows; a list if `n_select` is above 1.

        Examples
        --------
        >>> best = compare_models(include=["lr", "dt", "nb"])
        >>> first, second = compare_models(include=["lr", "dt", "nb"], sort="AUC", n_select=2)
        """
        from automl.display.progress import Extent
        from automl.search.compare import compare

        request = Compare.among(locals())
        with self._console(verbose).progress(Extent(race, budget_time)) as bar:
            result = compare(self.study, request, bar)
        models = self._finish_search(result, verbose, round)
        return models if n_select > 1 else models[0]

    def create_model(
        self,
        /,
        estimator: Any,
        fold: Any = None,
        round: int = 4,
        cross_validation: bool = True,
        *,
        probability_threshold: float | None = None,
        engine: str | None = None,
        return_train_score: bool = False,
        verbose: bool = True,
        **params: Any,
    ) -> Model:
        """Cross-validate one model, and fit it on the training rows.

        Parameters
        ----------
        estimator : Model, str or estimator
            A model that a call returned, a model's id, or a scikit-learn estimator.
        fold : int or splitter, optional
            Other folds than those of `setup`.
        round : int
            The number of decimals to show.
        cross_validation : bool
            False scores it on the holdout instead.
        probability_threshold : float, optional
            Call a row positive from this probability up.
        engine : str, optional
            Which library fits it. `models()` lists each model's engines.
        return_train_score : bool
            Also show each fold's scores on the rows that it learned from.
        verbose : bool
            Print progress and the scores.
        **params
            The estimator's own parameters.

        Returns
        -------
        Model
            The fitted model. `pull()` gives its scores per fold.

        Examples
        --------
        >>> tree = create_model("dt", max_depth=3)
        """
        from automl.display.fold_tables import train_and_fold_table
        from automl.search.creating import at_probability, create

        study = self.study
        entry = study.entry_to_refit(estimator, engine, **params)
        entry = at_probability(study, entry, probability_threshold)
        folds, notes = study.folds_to_create(fold, cross_validation=cross_validation)
        self._console(verbose).notes(notes)
        with self._session(verbose) as session:
            trained = study.on_training_rows(entry, folds, session) if return_train_score else None
            result = create(study, session, entry, folds)
        model = self._finish_model(result, verbose and trained is None, round)
        if trained is not None:
            self._show(train_and_fold_table(study, trained, result.rows[0]), verbose, round)
        return model

    # fmt: off
    @overload
    def tune_model(
        self, estimator: Any, *, optimize: str | None = None, n_iter: int | None = None,
        custom_grid: Mapping[str, Any] | None = None, budget_time: float | None = None,
        choose_better: bool = True, return_tuner: Literal[False] = False, fold: Any = None,
        round: int = 4, verbose: bool = True,
    ) -> Model: ...
    @overload
    def tune_model(
        self, estimator: Any, *, optimize: str | None = None, n_iter: int | None = None,
        custom_grid: Mapping[str, Any] | None = None, budget_time: float | None = None,
        choose_better: bool = True, return_tuner: Literal[True], fold: Any = None,
        round: int = 4, verbose: bool = True,
    ) -> tuple[Model, Any]: ...
    # fmt: on
    def tune_model(
        self,
        estimator: Any,
        *,
        optimize: str | None = None,
        n_iter: int | None = None,
        custom_grid: Mapping[str, Any] | None = None,
        budget_time: float | None = None,
        choose_better: bool = True,
        return_tuner: bool = False,
        fold: Any = None,
        round: int = 4,
        verbose: bool = True,
    ) -> Model | tuple[Model, Any]:
        """Search for a model's best parameters. The scores shown are those of the model returned.

        With neither `n_iter` nor `budget_time`, it stops at 40 settings, or after the work of ten
        cross-validations.

        Parameters
        ----------
        estimator : Model, str or estimator
            A model that a call returned, a model's id, or a scikit-learn estimator.
        optimize : str, optional
            The metric to improve. Unset, one is chosen to suit the target.
        n_iter : int, optional
            How many settings to try.
        custom_grid : dict, optional
            The values to try for each parameter, as lists or Optuna distributions. They replace
            the model's own search space.
        budget_time : float, optional
            The minutes allowed.
        choose_better : bool
            Keep the model given unless a setting beats it.
        return_tuner : bool
            Also return the Optuna study, which holds every trial.
        fold : int or splitter, optional
            Other folds than the model was scored on.
        round : int
            The number of decimals to show.
        verbose : bool
            Print progress and the scores.

        Returns
        -------
        Model or (Model, optuna.Study)
            The best model, fitted on the training rows; a pair with `return_tuner`.

        Examples
        --------
        >>> tuned = tune_model("dt", optimize="AUC", custom_grid={"max_depth": [2, 4, 8]})
        """
        from automl.display.progress import Extent
        from automl.search.tuning import tune_one

        request, folds = Tune.among(locals()), self._folds(fold, estimator, verbose)
        with self._console(verbose).progress(Extent(in_rounds=True, minutes=budget_time)) as bar:
            result, tuner = tune_one(self.study, estimator, folds, request, bar)
        model = self._finish_model(result, verbose, round)
        return (model, tuner) if return_tuner else model

    def ensemble_model(
        self,
        estimator: Any,
        method: Literal["Bagging", "Boosting"] = "Bagging",
        fold: Any = None,
        n_estimators: int = 10,
        round: int = 4,
        choose_better: bool = False,
        optimize: str | None = None,
        *,
        verbose: bool = True,
    ) -> Model:
        """Fit many copies of one model, and combine their answers.

        Parameters
        ----------
        estimator : Model, str or estimator
            A model that a call returned, a model's id, or a scikit-learn estimator.
        method : {"Bagging", "Boosting"}
            Bagging fits each copy on a random sample of the rows. Boosting fits each with more
            weight on the rows that the last one got wrong.
        fold : int or splitter, optional
            Other folds than the model was scored on.
        n_estimators : int
            The number of copies.
        round : int
            The number of decimals to show.
        choose_better : bool
            Return a model that was given instead, if it scores better.
        optimize : str, optional
            The metric that decides which is better. Unset, one is chosen to suit the target.
        verbose : bool
            Print progress and the scores.

        Returns
        -------
        Model
            The ensemble, fitted on the training rows.

        Examples
        --------
        >>> bagged = ensemble_model("dt", n_estimators=5)
        """
        from automl.search.ensembles import bag_or_boost

        study = self.study
        entry = bag_or_boost(study.entry(estimator), method, n_estimators, study.options.session_id)
        return self._combined(entry, [estimator], fold, choose_better, optimize, round, verbose)

    def blend_models(
        self,
        estimator_list: Sequence[Any],
        *,
        weights: Sequence[float] | None = None,
        method: Literal["auto", "soft"] = "auto",
        fold: Any = None,
        choose_better: bool = False,
        optimize: str | None = None,
        round: int = 4,
        verbose: bool = True,
    ) -> Model:
        """Average several models' probabilities or, in regression, their predictions.

        Parameters
        ----------
        estimator_list : list
            Two or more models, ids or scikit-learn estimators.
        weights : list of float, optional
            How much each model counts. Unset, the weights are learned from the folds.
        method : {"auto", "soft"}
            Both mean the same: a classifier without probabilities is calibrated to give them.
        fold : int or splitter, optional
            Other folds than the model was scored on.
        choose_better : bool
            Return a model that was given instead, if it scores better.
        optimize : str, optional
            The metric that decides which is better. Unset, one is chosen to suit the target.
        round : int
            The number of decimals to show.
        verbose : bool
            Print progress and the scores.

        Returns
        -------
        Model
            The blend, fitted on the training rows.

        Examples
        --------
        >>> blend = blend_models([best, "dt"])
        """
        from automl.search.ensembles import blend

        one_of("auto", "soft").check("method", method)
        members = as_list(estimator_list)
        entry = blend(self.study, [self.study.entry(member) for member in members], weights)
        return self._combined(entry, members, fold, choose_better, optimize, round, verbose)

    def stack_models(
        self,
        estimator_list: Sequence[Any],
        meta_model: Any = None,
        *,
        fold: Any = None,
        choose_better: bool = False,
        optimize: str | None = None,
        round: int = 4,
        verbose: bool = True,
    ) -> Model:
        """Fit one more model that learns from several models' out-of-fold predictions.

        Parameters
        ----------
        estimator_list : list
            Two or more models, ids or scikit-learn estimators.
        meta_model : str or estimator, optional
            The model that combines them. Unset, it is a linear one.
        fold : int or splitter, optional
            Other folds than the model was scored on.
        choose_better : bool
            Return a model that was given instead, if it scores better.
        optimize : str, optional
            The metric that decides which is better. Unset, one is chosen to suit the target.
        round : int
            The number of decimals to show.
        verbose : bool
            Print progress and the scores.

        Returns
        -------
        Model
            The stack, fitted on the training rows.

        Examples
        --------
        >>> stack = stack_models([best, "dt"])
        """
        from automl.search.ensembles import stack

        members = as_list(estimator_list)
        entry = stack(self.study, [self.study.entry(member) for member in members], meta_model)
        return self._combined(entry, members, fold, choose_better, optimize, round, verbose)

    def calibrate_model(
        self,
        estimator: Any,
        method: Literal["sigmoid", "isotonic", "temperature"] = "sigmoid",
        *,
        fold: Any = None,
        round: int = 4,
        verbose: bool = True,
    ) -> Model:
        """Make a classifier's probabilities match the rates observed.

        Parameters
        ----------
        estimator : Model, str or estimator
            A model that a call returned, a model's id, or a scikit-learn estimator.
        method : {"sigmoid", "isotonic", "temperature"}
            "sigmoid" fits an S-shaped curve, and "isotonic" any rising one, which takes more
            rows. "temperature" only makes the model more or less sure.
        fold : int or splitter, optional
            Other folds than the model was scored on.
        round : int
            The number of decimals to show.
        verbose : bool
            Print progress and the scores.

        Returns
        -------
        Model
            The calibrated model. It has probabilities even if the one given had none.

        Examples
        --------
        >>> calibrated = calibrate_model("ridge")
        """
        from automl.search.creating import calibrate

        entry, folds = self.study.entry(estimator), self._folds(fold, estimator, verbose)
        with self._session(verbose) as session:
            result = calibrate(self.study, session, entry, method, folds)
        return self._finish_model(result, verbose, round)

    def auto_model(
        self,
        optimize: str | None = None,
        budget_time: float = 1.0,
        finalize: bool = False,
        round: int = 4,
        verbose: bool = True,
    ) -> Model:
        """Race, tune, blend, then calibrate or choose a threshold, within the time given.

        Parameters
        ----------
        optimize : str, optional
            The metric to improve. Unset, one is chosen to suit the target.
        budget_time : float
            The minutes allowed for the whole search.
        finalize : bool
            Refit the result on every row, the holdout included.
        round : int
            The number of decimals to show.
        verbose : bool
            Print progress and the scores.

        Returns
        -------
        Model
            The best model found. `pull()` gives what each step gained.

        Examples
        --------
        >>> model = auto_model(optimize="AUC", budget_time=0.1)
        """
        from automl.display.progress import Extent
        from automl.search.auto import search

        request = Auto.among(locals())
        with self._console(verbose).progress(Extent(in_rounds=True, minutes=budget_time)) as bar:
            result = search(self.study, request, bar)
        return self._finish_search(result, verbose, round)[0]

    def get_leaderboard(self, sort: str | None = None) -> DataFrame:
        """Everything evaluated so far, ranked.

        Parameters
        ----------
        sort : str, optional
            The metric to rank by. Unset, it is that of the last comparison.

        Returns
        -------
        pandas.DataFrame
            A row per model, indexed by id, best first.

        Examples
        --------
        >>> get_leaderboard(sort="AUC")
        """
        from automl.display.board import caption
        from automl.display.frames import captioned
        from automl.results.standings import overall

        board = overall(self.study, sort)
        self._tables.append(board.table)
        return captioned(self.pull(), caption(self.study, board) if board.rows else "")

    def format_leaderboard(
        self, format: Literal["markdown", "latex", "csv", "json"] = "markdown", round: int = 4
    ) -> str:
        """The current leaderboard as text.

        Parameters
        ----------
        format : {"markdown", "latex", "csv", "json"}
            How to write it.
        round : int
            The number of decimals. CSV and JSON are never rounded.

        Returns
        -------
        str
            The table.

        Examples
        --------
        >>> print(format_leaderboard("latex", round=2))
        """
        from automl.display.board import board_sheet
        from automl.display.tables import FORMATS
        from automl.results.standings import current

        if format not in FORMATS:
            raise unknown("format", format, FORMATS)
        return FORMATS[format](board_sheet(current(self.study), round))

    def best_model(self, optimize: str | None = None) -> Model:
        """The best of all the models evaluated so far.

        Parameters
        ----------
        optimize : str, optional
            The metric to judge by. Unset, it is that of the last comparison.

        Returns
        -------
        Model
            That model, fitted on the training rows.

        Examples
        --------
        >>> model = best_model("Recall")
        """
        from automl.results.standings import leader, overall

        with self._session(verbose=False) as session:
            return leader(self.study, overall(self.study, optimize), session)

    def verdict(self) -> Verdict:
        """The winner, the models tied with it, and the score to expect from it on new rows.

        Returns
        -------
        Verdict
            It prints as sentences, and has `winner`, `tied`, `quickest`, `beats_dummy`, `score`,
            `expected_score`, `interval` and `partial`.

        Examples
        --------
        >>> print(verdict())
        >>> verdict().tied
        """
        from automl.results.standings import current

        return current(self.study).require_verdict()

    def get_predictions(self, estimator: Model) -> DataFrame:
        """Each training row's prediction, from the fold that did not learn from it.

        Parameters
        ----------
        estimator : Model
            A model that a call returned.

        Returns
        -------
        pandas.DataFrame
            The predictions with the input's index, the fold and the true value.

        Examples
        --------
        >>> get_predictions(best).head()
        """
        from automl.display.fold_tables import out_of_fold

        return out_of_fold(self.study.task, self._evaluation(fitted_model(estimator)))

    def _combined(
        self,
        entry: Entry,
        parts: Sequence[Any],
        fold: Any,
        choose_better: bool,
        optimize: str | None,
        digits: int,
        verbose: bool,
    ) -> Model:
        from automl.search.creating import improve

        given, folds = list(map(self.study.entry, parts)), self._folds(fold, parts[0], verbose)
        with self._session(verbose) as session:
            result = improve(self.study, session, entry, given, folds, optimize, choose_better)
        return self._finish_model(result, verbose, digits)
