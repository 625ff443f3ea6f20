"""Tune, combine and calibrate models, or have it all done in one call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from automl.experiment.base import Base
from automl.experiment.signatures import checked, takes
from automl.settings import Auto
from automl.settings.options import as_list, one_of

if TYPE_CHECKING:
    from automl.modeling.model import Model
    from automl.results.evaluation import Entry


class Improving(Base):
    @checked
    def tune_model(
        self,
        estimator: Any,
        optimize: str | None = None,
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
        from automl.display.progress import Extent
        from automl.search.tuning import tune_one
        from automl.settings.search import Tune

        request = Tune(optimize, n_iter, custom_grid, budget_time, choose_better, return_tuner)
        folds = self._folds(fold, estimator, verbose)
        with self._console(verbose).progress(Extent(in_rounds=True, minutes=budget_time)) as bar:
            result, tuner = tune_one(self.study, estimator, folds, request, bar)
        model = self._finish_model(result, verbose, round)
        return (model, tuner) if return_tuner else model

    @checked
    def ensemble_model(
        self,
        estimator: Any,
        method: Literal["Bagging", "Boosting"] = "Bagging",
        *,
        n_estimators: int = 10,
        fold: Any = None,
        choose_better: bool = False,
        optimize: str | None = None,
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
        optimize: str | None = None,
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
        optimize: str | None = None,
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
        from automl.search.creating import calibrate

        entry, folds = self.study.entry(estimator), self._folds(fold, estimator, verbose)
        with self._session(verbose) as session:
            result = calibrate(self.study, session, entry, method, folds)
        return self._finish_model(result, verbose, round)

    @takes(Auto)
    def auto_model(self, request: Auto) -> Model:
        """Race, tune, blend, then calibrate or choose a threshold, within the time given."""
        from automl.display.progress import Extent
        from automl.search.auto import search

        extent = Extent(in_rounds=True, minutes=request.budget_time)
        with self._console(request.verbose).progress(extent) as bar:
            result = search(self.study, request, bar)
        return self._finish_search(result, request.verbose, request.round)[0]

    def _built(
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
