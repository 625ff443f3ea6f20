"""Analyze a model: plot it, explain it and choose its threshold."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from automl.errors import require
from automl.experiment.base import fitted_model
from automl.experiment.hints import Explanation, Figure, Model, Series, Threshold
from automl.experiment.searching import Searching
from automl.experiment.signatures import checked_calls
from automl.settings.options import POSITIVE, Accepts, as_list

if TYPE_CHECKING:
    from automl.display.plots.chart import Chart
    from automl.inspection.scored_model import Subject

_SCALE = Accepts(
    "a number from 0.2 to 10", lambda value: POSITIVE.test(value) and 0.2 <= value <= 10
)


@checked_calls
class Analyzing(Searching):
    def plot_model(
        self,
        estimator: Model | Sequence[Model] | None = None,
        plot: str | None = None,
        *,
        save: bool | str | Path = False,
        scale: float = 1,
        rows: Literal["holdout", "out-of-fold"] | None = None,
        metric: str | None = None,
        plot_kwargs: Mapping[str, Any] | None = None,
        verbose: bool = True,
    ) -> Figure:
        """Draw one plot of a model, or overlay several models.

        Parameters
        ----------
        estimator : Model or list of Model, optional
            What to plot. The leaderboard needs none.
        plot : str, optional
            For classification: auc (the default), pr, confusion_matrix, class_report, error,
            threshold, distribution, calibration, lift, gain, ks or boundary. For regression:
            residuals (the default) or error. For both: learning, feature, feature_all or
            leaderboard.
        save : bool or path
            True writes a PNG in the current folder. Or give a folder, or a .png, .svg or .pdf file.
        scale : float
            Multiplies the resolution.
        rows : {"holdout", "out-of-fold"}, optional
            Which rows to plot. Unset, threshold, learning and leaderboard use the folds, and
            the others the holdout if there is one.
        metric : str, optional
            The metric of the threshold, learning, leaderboard and feature plots.
        plot_kwargs : dict, optional
            `{"percent": True}` writes the confusion matrix as shares of each class.
        verbose : bool
            Show the figure in a notebook, and print notes.

        Returns
        -------
        matplotlib.figure.Figure
            The plot. `pull()` gives its numbers.

        Examples
        --------
        >>> figure = plot_model(best, "confusion_matrix", save="matrix.png")
        """
        from automl.display.plots import catalog, folds
        from automl.results.standings import current, overall

        study = self.study
        kind = catalog.find(plot, metric, plot_kwargs, study.task.kind)
        on_holdout = kind.on_holdout(rows) and self._may_use_holdout(rows)
        subjects = [self._subject(m, on_holdout, verbose, metric) for m in as_list(estimator)]

        def charts() -> list[Chart]:
            if plot != "leaderboard":
                return [kind.chart(subjects)]
            board = current(study) if metric is None else overall(study, metric)
            return [folds.leaderboard(study, board, [s.model.origin_.evaluation for s in subjects])]

        return self._figure(charts, kind.file, save, scale, verbose)

    def evaluate_model(
        self,
        estimator: Model,
        *,
        save: bool | str | Path = False,
        scale: float = 1,
        rows: Literal["holdout", "out-of-fold"] | None = None,
        verbose: bool = True,
    ) -> Figure:
        """Draw a model's main plots in one figure, and print its scores.

        Parameters
        ----------
        estimator : Model
            A model that a call returned.
        save : bool or path
            True writes a PNG in the current folder. Or give a folder, or a .png, .svg or .pdf file.
        scale : float
            Multiplies the resolution.
        rows : {"holdout", "out-of-fold"}, optional
            Which rows to plot. Unset, it is the holdout if there is one.
        verbose : bool
            Show the figure in a notebook, and print notes.

        Returns
        -------
        matplotlib.figure.Figure
            The plots. `pull()` gives the scores.

        Examples
        --------
        >>> figure = evaluate_model(best)
        """
        from automl.display.plots import catalog

        on_holdout = catalog.on_holdout(rows) and self._may_use_holdout(rows)
        subject = self._subject(estimator, on_holdout, verbose)
        figure = self._figure(lambda: catalog.overview(subject), "Evaluation", save, scale, verbose)
        self._console(verbose).notes([f"Scores on {subject.where}. {subject.cut}"])
        self._show(self.pull(pop=True), verbose)
        return figure

    def interpret_model(
        self,
        estimator: Model,
        plot: Literal["summary", "correlation", "reason"] = "summary",
        *,
        feature: str | None = None,
        observation: int | None = None,
        X_new_sample: Any = None,
        save: bool | str | Path = False,
        scale: float = 1,
        verbose: bool = True,
    ) -> Figure:
        """Draw SHAP values: how far each column moves a prediction. It needs the `shap` extra.

        Parameters
        ----------
        estimator : Model
            A model that a call returned.
        plot : {"summary", "correlation", "reason"}
            "summary" shows every column, "correlation" one column against its effect, and
            "reason" one row.
        feature : str, optional
            The column for "correlation".
        observation : int, optional
            The position of the row for "reason".
        X_new_sample : table, optional
            Rows to explain in place of the holdout.
        save : bool or path
            True writes a PNG in the current folder. Or give a folder, or a .png, .svg or .pdf file.
        scale : float
            Multiplies the resolution.
        verbose : bool
            Show the figure in a notebook, and print notes.

        Returns
        -------
        matplotlib.figure.Figure
            The plot. `pull()` gives its numbers.

        Examples
        --------
        >>> figure = interpret_model(best, "reason", observation=0)
        """
        from automl.display.plots import catalog, shap_plots

        catalog.check_name(plot, shap_plots.PLOTS)
        require("shap", "shap", "interpret_model")
        subject = self._subject(estimator, False, verbose)

        def charts() -> list[Chart]:
            return [shap_plots.interpret(subject, plot, observation, feature, X_new_sample)]

        return self._figure(charts, f"SHAP {plot}", save, scale, verbose)

    def score_counts(self, tp: int, fp: int, fn: int, tn: int, *, verbose: bool = True) -> Series:
        """Every metric of a confusion matrix, with the working shown. It needs no setup.

        Parameters
        ----------
        tp : int
            Positive rows that were found.
        fp : int
            Negative rows that were called positive.
        fn : int
            Positive rows that were missed.
        tn : int
            Negative rows that were called negative.
        verbose : bool
            Print the working.

        Returns
        -------
        pandas.Series
            The scores, by the metric's name.

        Examples
        --------
        >>> score_counts(tp=40, fp=10, fn=20, tn=130)["Recall"]
        """
        from automl.tasks.classification.display.explaining import explain_counts

        return self._explained(explain_counts((tp, fp, fn, tn), brief=True), verbose).scores

    def explain_metrics(self, model_or_counts: Any, *, verbose: bool = True) -> Explanation:
        """Show each formula with your numbers in it, when it matters and how to read it.

        Parameters
        ----------
        model_or_counts : Model, dict or tuple
            A model, whose out-of-fold predictions are used. Or, with no setup: the result of
            `score_counts`, a dict with tp, fp, fn and tn, or a tuple in that order.
        verbose : bool
            Print the explanation.

        Returns
        -------
        Explanation
            Its `str()` is the text, and its `scores` are the numbers.

        Examples
        --------
        >>> explanation = explain_metrics(best)
        """
        from automl.display.explanations import explain_model
        from automl.tasks.classification.display.explaining import explain_counts

        if not hasattr(model_or_counts, "fit"):
            return self._explained(explain_counts(model_or_counts), verbose)
        evaluation = self._evaluation(fitted_model(model_or_counts), verbose)
        return self._explained(explain_model(self.study.task, evaluation), verbose)

    def optimize_threshold(
        self,
        estimator: Model,
        optimize: str | None = None,
        *,
        min_recall: float | None = None,
        min_precision: float | None = None,
        costs: Mapping[str, float] | None = None,
        round: int = 4,
        verbose: bool = True,
    ) -> Model:
        """Choose the score from which a row is called positive. Nothing is refitted.

        Parameters
        ----------
        estimator : Model
            A model that a call returned.
        optimize : str, optional
            The metric to make best, on the out-of-fold predictions. Unset, it is Cost if `setup`
            was given costs, and else Macro F1.
        min_recall, min_precision : float, optional
            Consider only thresholds that reach this recall or precision.
        costs : dict, optional
            The cost of each outcome, as in `{"fp": 1, "fn": 5}`. The mean cost per row is then
            made least, in place of `optimize`.
        round : int
            The number of decimals to show.
        verbose : bool
            Print progress and the scores.

        Returns
        -------
        Model
            A new model that uses the threshold, in tables, plots and files alike.

        Examples
        --------
        >>> optimize_threshold(best, costs={"fp": 1, "fn": 5}).threshold
        """
        from automl.display.fold_tables import before_and_after
        from automl.metrics.threshold import Goal
        from automl.tasks.classification.costs import cost_metric
        from automl.tasks.classification.thresholds import at_best_threshold

        study, model = self.study, fitted_model(estimator)
        study.require_two_classes("optimize_threshold")
        usual = "Cost" if any(metric.is_cost for metric in study.metrics) else "Macro F1"
        priced = None if costs is None else cost_metric(costs, study.task.target)
        metric = priced or study.metrics[usual if optimize is None else optimize]
        goal = Goal(metric, min_recall, min_precision)
        before = self._evaluation(model, verbose)
        result = study.history.add(at_best_threshold(study, model, before, goal))
        self._show(before_and_after(study, before, result.rows[0], metric), verbose, round)
        self._console(verbose).notes(
            ["Each fold is scored at a threshold chosen on the other folds."]
        )
        self._track(lambda tracker: tracker.log_result(result))
        return result.models[0]

    def best_threshold(
        self,
        y_true: Any,
        scores: Any,
        optimize: str = "Macro F1",
        *,
        pos_label: Any = None,
        min_recall: float | None = None,
        min_precision: float | None = None,
        costs: Mapping[str, float] | None = None,
    ) -> Threshold:
        """Find the exact best threshold for the positive class's scores. It needs no experiment.

        A row is positive when its score is at least the threshold.

        Parameters
        ----------
        y_true : array-like
            Each row's true class, one of two.
        scores : array-like
            Each row's score for the positive class.
        optimize : str
            The metric to make best.
        pos_label : optional
            The positive class.
        min_recall, min_precision : float, optional
            Consider only thresholds that reach this recall or precision.
        costs : dict, optional
            The cost of each outcome, as in `{"fp": 1, "fn": 5}`. The mean cost per row is then
            made least, in place of `optimize`.

        Returns
        -------
        Threshold
            The threshold and its score.

        Examples
        --------
        >>> best_threshold([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).threshold
        """
        from automl.tasks.classification.sweep import best_threshold

        return best_threshold(
            y_true,
            scores,
            optimize,
            pos_label=pos_label,
            min_recall=min_recall,
            min_precision=min_precision,
            costs=costs,
        )

    def _explained(self, explanation: Explanation, verbose: bool) -> Explanation:
        explanation.show(self._console(verbose))
        self._tables.append(explanation.scores.to_frame().T)
        return explanation

    def _may_use_holdout(self, rows: str | None) -> bool:
        return rows is not None or len(self.study.task.split.valid) > 0

    def _subject(
        self, model: Model, on_holdout: bool, verbose: bool, metric: str | None = None
    ) -> Subject:
        from automl.inspection.scored_model import Subject

        return Subject(
            self.study,
            fitted_model(model),
            on_holdout,
            partial(self._evaluation, verbose=verbose),
            partial(self._session, verbose),
            None if metric is None else self.study.metrics[metric],
        )

    def _figure(
        self, make: Callable[[], list[Chart]], name: str, save: object, scale: float, verbose: bool
    ) -> Figure:
        """Options are checked before `make` runs, so that a slip costs no use of the holdout."""
        from automl.display.plots import canvas, fonts

        _SCALE.check("scale", scale)
        console, path = self._console(verbose), canvas.destination(save, name)
        charts = make()
        self._tables.append(charts[0].table)
        figure = canvas.compose(charts, charts[0].caption, scale)
        if figure.missing:
            message = f"No installed font can draw some of the names. {fonts.ADVICE}"
            warnings.warn(message, stacklevel=1)
        if path is not None:
            canvas.write(figure, path)
            console.notes([f"Saved {path}."])
        elif verbose and console.rich:
            figure.display()
        elif sys.stdout.isatty():
            console.notes(["The figure is returned, not shown. save=True writes it to a file."])
        return figure
