"""Choose a threshold, predict, and refit on every row."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from automl.experiment.base import Base, fitted_model
from automl.experiment.signatures import checked

if TYPE_CHECKING:
    import pandas as pd

    from automl.modeling.model import Model


class Predicting(Base):
    @checked
    def optimize_threshold(
        self,
        estimator: Model,
        optimize: str = "Macro F1",
        min_recall: float | None = None,
        min_precision: float | None = None,
        costs: Mapping[str, float] | None = None,
        *,
        round: int = 4,
        verbose: bool = True,
    ) -> Model:
        """A new model that uses the best threshold on the out-of-fold scores. Nothing is refitted.

        With `costs`, such as `{"fp": 1, "fn": 5}`, the mean cost per row is minimised in place
        of `optimize`. The scores shown are cross-fitted: each fold is cut where the others say.
        """
        from automl.display.fold_tables import before_and_after
        from automl.metrics.threshold import Goal, cost_metric
        from automl.search.thresholds import at_best

        study, model = self.study, fitted_model(estimator)
        study.require_two_classes("optimize_threshold")
        metric = study.metrics[optimize] if costs is None else cost_metric(costs)
        goal = Goal(metric, min_recall, min_precision)
        before = self._evaluation(model, verbose)
        tuned, after = at_best(study, model, before, goal)
        self._show(before_and_after(study, before, after, metric), verbose, round)
        self._console(verbose).notes(
            ["Each fold is scored at a threshold chosen on the other folds."]
        )
        return tuned

    @checked
    def predict_model(
        self,
        estimator: Model,
        data: Any = None,
        probability_threshold: float | None = None,
        raw_score: bool = False,
        round: int = 4,
        *,
        encoding: str | None = None,
        sep: str | None = None,
        sheet: str | int | None = None,
        header: int | list[int] | None = None,
        decimal: str | None = None,
        day_first: bool | None = None,
        verbose: bool = True,
    ) -> pd.DataFrame:
        """Predict a table or file, or the holdout. It needs no setup when `data` is given.

        Parameters
        ----------
        estimator : Model
            A fitted model.
        data : table or path, optional
            The rows. Without them, the holdout is predicted.
        probability_threshold : float, optional
            The score from which a row is positive, in place of the model's own threshold.
        raw_score : bool
            Leave out `prediction_score`.
        round : int
            Decimals of the scores.
        encoding, sep, sheet, header, decimal, day_first : optional
            How `data` is written, as in `setup`. They are needed only where that is in doubt.
        verbose : bool
            Print the notes and, if the target is present, the scores.

        Returns
        -------
        pandas.DataFrame
            The rows with `prediction_label`, `prediction_score` (that label's probability) and a
            score per class.
        """
        from automl.metrics.registry import Metrics
        from automl.modeling.prediction import PredictOptions, predict, report
        from automl.results.holdout import holdout_rows, scoring_notes

        model, on_holdout = fitted_model(estimator), data is None
        options = PredictOptions(
            probability_threshold=probability_threshold,
            raw_score=raw_score,
            round=round,
            encoding=encoding,
            sep=sep,
            sheet=sheet,
            header=header,
            decimal=decimal,
            day_first=day_first,
        )
        if on_holdout:
            data = holdout_rows(self.study, model, "pass new rows as data")
        table, _, evidence = predict(model, data, options)
        if on_holdout:
            task = self.study.task
            evidence = replace(evidence, weights=task.weights_of(task.split.valid))
        study = self._study if self._study and self._study.task.target == model.target_ else None
        metrics = study.shown_metrics() if study else Metrics().columns()
        scores, notes = report(model, [evidence], metrics, options)
        if scores is not None:
            self._show(scores, verbose, round)
        if verbose:
            given = scores is not None and not on_holdout
            seen = scoring_notes(study, model, table) if given else []
            self._console(True).notes(notes + seen)
        return table

    @checked
    def finalize_model(self, estimator: Model, *, verbose: bool = True) -> Model:
        """Refit on every row, the holdout included. The holdout can then no longer score it."""
        from automl.results.final import fit_model

        evaluation = self._evaluation(fitted_model(estimator), verbose)
        with self._session(verbose) as session:
            return fit_model(self.study, evaluation, session, final=True)
