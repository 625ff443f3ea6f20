"""Plot a model's results, and explain its answers."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from automl.errors import require
from automl.experiment.base import Base, fitted_model
from automl.experiment.signatures import checked
from automl.settings.options import POSITIVE, Accepts, as_list

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from automl.display.plots.chart import Chart
    from automl.inspection.scored_model import Subject
    from automl.modeling.model import Model

_SCALE = Accepts(
    "a number from 0.2 to 10", lambda value: POSITIVE.test(value) and 0.2 <= value <= 10
)


class Analyzing(Base):
    @checked
    def plot_model(
        self,
        estimator: Model | Sequence[Model] | None = None,
        plot: str = "auc",
        save: bool | str | Path = False,
        scale: float = 1,
        *,
        rows: Literal["holdout", "out-of-fold"] | None = None,
        metric: str | None = None,
        plot_kwargs: Mapping[str, Any] | None = None,
        verbose: bool = True,
    ) -> Figure:
        """Draw one plot of a model, or overlay a list of models. `pull()` gives its numbers.

        The plots are auc, pr, confusion_matrix, class_report, error, threshold, distribution,
        calibration, lift, gain, ks, learning, boundary, feature, feature_all and leaderboard.
        `rows` defaults to the holdout, but for threshold, learning and leaderboard, which use the
        folds. `metric` is for those three and the feature plots. `save` is True for a PNG in the
        current folder, a folder, or a .png, .svg or .pdf file. `scale` multiplies the resolution.
        `plot_kwargs={"percent": True}` writes the confusion matrix as shares of each class.
        """
        from automl.display.plots import catalog, folds
        from automl.results.standings import current, overall

        study, kind = self.study, catalog.find(plot, metric, plot_kwargs)
        on_holdout = kind.on_holdout(rows)
        subjects = [self._subject(m, on_holdout, verbose, metric) for m in as_list(estimator)]

        def charts() -> list[Chart]:
            if plot != "leaderboard":
                return [kind.chart(subjects)]
            board = current(study) if metric is None else overall(study, metric)
            return [folds.leaderboard(study, board, [s.model.origin_.evaluation for s in subjects])]

        return self._figure(charts, kind.file, save, scale, verbose)

    @checked
    def evaluate_model(
        self,
        estimator: Model,
        *,
        save: bool | str | Path = False,
        scale: float = 1,
        rows: Literal["holdout", "out-of-fold"] = "holdout",
        verbose: bool = True,
    ) -> Figure:
        """Draw the main plots in one figure, and print the scores per class."""
        from automl.display.plots import catalog

        subject = self._subject(estimator, catalog.PLOTS["auc"].on_holdout(rows), verbose)
        figure = self._figure(lambda: catalog.overview(subject), "Evaluation", save, scale, verbose)
        self._console(verbose).notes([f"Scores per class on {subject.where}. {subject.cut}"])
        self._show(self.pull(), verbose)
        return figure

    @checked
    def interpret_model(
        self,
        estimator: Model,
        plot: Literal["summary", "correlation", "reason"] = "summary",
        observation: int | None = None,
        *,
        feature: str | None = None,
        X_new_sample: Any = None,
        save: bool | str | Path = False,
        scale: float = 1,
        verbose: bool = True,
    ) -> Figure:
        """Draw SHAP values per input column, for holdout rows or those of `X_new_sample`.

        "summary" shows every column, "correlation" one `feature` against its effect, and "reason"
        the row at position `observation`. It needs the `shap` extra.
        """
        from automl.display.plots import catalog, shap_plots

        catalog.check_name(plot, shap_plots.PLOTS)
        require("shap", "shap", "interpret_model")
        subject = self._subject(estimator, False, verbose)

        def charts() -> list[Chart]:
            return [shap_plots.interpret(subject, plot, observation, feature, X_new_sample)]

        return self._figure(charts, f"SHAP {plot}", save, scale, verbose)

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
        self._table = charts[0].table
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
