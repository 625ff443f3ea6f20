"""Tune, combine and calibrate models, or have it all done in one call."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from automl.errors import RunError
from automl.experiment.base import Base
from automl.experiment.signatures import checked, takes
from automl.settings import Auto
from automl.settings.options import FLAG, MINUTES, as_list, one_of, whole

if TYPE_CHECKING:
    from automl.modeling.model import Model
    from automl.results.evaluation import Entry

_UNBALANCED = (
    "Calibration brings back the true class shares, which undoes fix_imbalance in the labels."
)


class Improving(Base):
    @checked
    def tune_model(
        self,
        estimator: Any,
        optimize: str = "Accuracy",
        n_iter: int | None = None,
        custom_grid: Mapping[str, Any] | None = None,
        budget_time: float | None = None,
        choose_better: bool = True,
        return_tuner: bool = False,
        *,
        fold: Any = None,
        round: int = 4,
        verbose: bool = True,
    ) -> Any:
        """Search a model's parameters. The scores shown are those of the model returned.

        It tries `n_iter` settings for the metric `optimize`, or with `budget_time` (minutes) as
        many as fit. With neither, it stops at 40, or after the work of ten cross-validations.
        `custom_grid`, such as `{"max_depth": [2, 4, 8]}`, replaces the model's own search space.
        `choose_better` keeps the model given unless one beats it. `return_tuner` returns
        (model, Optuna study). `fold` gives other folds than the model was scored on.
        """
        from automl.display.fold_tables import change_note
        from automl.display.progress import Extent
        from automl.execution.session import Limits
        from automl.results.final import fit_model
        from automl.search.tuning import search_space, tune

        FLAG.check("choose_better", choose_better)
        FLAG.check("return_tuner", return_tuner)
        if n_iter is not None:
            whole(1).check("n_iter", n_iter)
        if budget_time is not None:
            MINUTES.check("budget_time", budget_time)
        study, metric = self.study, self.study.metrics[optimize]
        entry = study.entry(estimator)
        study.require_measurable(entry, metric)
        entry, space = search_space(study, entry, custom_grid)
        trials = n_iter or (None if budget_time is None else math.inf)
        extent = Extent(in_rounds=True, minutes=budget_time)
        with self._session(verbose, Limits.of(budget_time), extent) as session:
            base = study.history.add(
                study.evaluate(entry, self._folds(fold, estimator, verbose), session)
            )
            found = tune(study, session, base, metric, space, trials, must_beat_base=choose_better)
            contenders = list(filter(None, [base if choose_better else None, found.best]))
            if not contenders:
                raise RunError(f"No setting finished. {' '.join(found.failures[:3])}")
            best = max(contenders, key=lambda each: study.scorer.merit(each, metric))
            model = fit_model(study, study.history.add(best), session)
        self._report(best, verbose, round, optimize)
        notes = found.notes(best, metric)
        notes += [] if best is base else [change_note(study, [base], best, metric)]
        if (sort := study.sort.name) != metric.name and study.history.request is not None:
            notes.append(f"The leaderboard ranks by {sort}; optimize={sort!r} tunes for that.")
        self._console(verbose).notes(notes)
        return (model, found.tuner) if return_tuner else model

    @checked
    def ensemble_model(
        self,
        estimator: Any,
        method: Literal["Bagging", "Boosting"] = "Bagging",
        *,
        n_estimators: int = 10,
        fold: Any = None,
        choose_better: bool = False,
        optimize: str = "Accuracy",
        round: int = 4,
        verbose: bool = True,
    ) -> Model:
        """Bag or boost one model. With `choose_better`, the model given wins if it scores more."""
        from automl.search.ensembles import bag_or_boost

        study = self.study
        entry = bag_or_boost(study.entry(estimator), method, n_estimators, study.options.session_id)
        return self._built(entry, [estimator], fold, choose_better, optimize, round, verbose)

    @checked
    def blend_models(
        self,
        estimator_list: Sequence[Any],
        weights: Sequence[float] | None = None,
        *,
        method: Literal["auto", "soft"] = "auto",
        fold: Any = None,
        choose_better: bool = False,
        optimize: str = "Accuracy",
        round: int = 4,
        verbose: bool = True,
    ) -> Model:
        """Average the models' probabilities, by `weights` or by weights chosen from the folds.

        A member without probabilities is calibrated first, so no hard vote is needed.
        """
        from automl.search.ensembles import blend

        one_of("auto", "soft").check("method", method)
        members = as_list(estimator_list)
        entry = blend(self.study, [self.study.entry(member) for member in members], weights)
        return self._built(entry, members, fold, choose_better, optimize, round, verbose)

    @checked
    def stack_models(
        self,
        estimator_list: Sequence[Any],
        meta_model: Any = None,
        *,
        fold: Any = None,
        choose_better: bool = False,
        optimize: str = "Accuracy",
        round: int = 4,
        verbose: bool = True,
    ) -> Model:
        """Fit `meta_model` (logistic regression if not given) on the out-of-fold predictions."""
        from automl.search.ensembles import stack

        members = as_list(estimator_list)
        entry = stack(self.study, [self.study.entry(member) for member in members], meta_model)
        return self._built(entry, members, fold, choose_better, optimize, round, verbose)

    @checked
    def calibrate_model(
        self,
        estimator: Any,
        method: Literal["sigmoid", "isotonic", "temperature"] = "sigmoid",
        *,
        fold: Any = None,
        round: int = 4,
        verbose: bool = True,
    ) -> Model:
        """Make the probabilities match observed rates. It gives `ridge` and `svm` probabilities."""
        from automl.search.ensembles import calibrate

        entry = calibrate(self.study.entry(estimator), method)
        model = self._built(entry, [estimator], fold, False, "Log Loss", round, verbose)
        if self.study.options.fix_imbalance and method != "temperature":
            self._console(verbose).notes([_UNBALANCED])
        return model

    @takes(Auto)
    def auto_model(self, request: Auto) -> Model:
        """Race, tune, blend, then calibrate or choose a threshold, within the time given."""
        from automl.display.progress import Extent
        from automl.display.summaries import steps_notes, steps_table
        from automl.results.leaderboard import current
        from automl.search.auto import search

        study, console = self.study, self._console(request.verbose)
        extent = Extent(in_rounds=True, minutes=request.budget_time)
        try:
            with self._resumable(console), console.progress(extent) as bar:
                model = search(study, request, bar)
        except (KeyboardInterrupt, RunError):
            if (board := current(study)).rows:
                self._table = board.table
                console.leaderboard(study, board, request.round)
            raise
        board = current(study)
        console.finalists(study, board, request.round)
        self._show(steps_table(study), request.verbose, request.round)
        console.notes([*steps_notes(study), *board.require_verdict().lines], result=True)
        return model

    def _folds(self, fold: Any, model: Any, verbose: bool) -> Any:
        folds, notes = self.study.folds(fold)
        self._console(verbose).notes(notes)
        return self.study.folds_of(model) if fold is None else folds

    def _built(
        self,
        entry: Entry,
        parts: Sequence[Any],
        fold: Any,
        choose_better: bool,
        optimize: str,
        digits: int,
        verbose: bool,
    ) -> Model:
        """Evaluate an entry made from `parts`, and fit it or, if asked, a part that beats it."""
        from automl.display.fold_tables import change_note, threshold_note, weights_note
        from automl.results.final import fit_model

        FLAG.check("choose_better", choose_better)
        study, metric = self.study, self.study.metrics[optimize]
        folds = self._folds(fold, parts[0], verbose)
        given = [study.entry(part) for part in parts]
        rivals = given if choose_better else []
        with self._session(verbose) as session:
            rows = [study.history.add(study.evaluate(e, folds, session)) for e in [entry, *rivals]]
            best = max(rows, key=lambda row: study.scorer.merit(row, metric))
            model = fit_model(study, best, session)
            study.run(given, folds, session)
            known = [study.evaluation(each, folds, session) for each in given]
        self._report(best, verbose, digits, optimize)
        notes = [f"{best.name} scored better, and is returned."]
        if best is rows[0]:
            notes = [weights_note(study, best), threshold_note(given, entry)]
            notes.append(change_note(study, known, best, metric))
        self._console(verbose).notes(filter(None, notes))
        return model
