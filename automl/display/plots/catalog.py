"""The plots by name, and which rows and options each takes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from automl.display.plots import boundary, classes, curves, folds, importance, thresholds
from automl.display.plots.chart import Chart
from automl.errors import InputError, listed, unknown
from automl.inspection.scored_model import Subject, caption
from automl.settings.options import one_of

_ROWS = ("holdout", "out-of-fold")


@dataclass(frozen=True)
class Plot:
    """`file` is the name that `save=True` uses. `rows` are those allowed, the default first.

    A plot takes `one` model, or overlays `many`. The leaderboard, with neither, shows them all.
    """

    file: str
    one: Callable[[Subject], Chart] | None = None
    many: Callable[[Sequence[Subject]], Chart] | None = None
    rows: tuple[str, ...] = _ROWS
    takes_metric: bool = False

    def on_holdout(self, rows: str | None) -> bool:
        if rows is not None:
            one_of(*self.rows).check("rows", rows)
        return (rows or self.rows[0]) == "holdout"

    def chart(self, subjects: Sequence[Subject]) -> Chart:
        if self.many and subjects:
            return self.many(subjects)
        if self.one and len(subjects) == 1:
            return self.one(subjects[0])
        overlays = [name for name, plot in PLOTS.items() if plot.many]
        raise InputError(
            f"Pass one fitted model; got {len(subjects)}. "
            f"The plots that overlay a list of models are {listed(overlays)}."
        )


PLOTS = {
    "auc": Plot("AUC", many=curves.roc),
    "pr": Plot("Precision Recall", many=curves.precision_recall),
    "confusion_matrix": Plot("Confusion Matrix", classes.confusion),
    "class_report": Plot("Class Report", classes.class_report),
    "error": Plot("Prediction Error", classes.errors),
    "threshold": Plot("Threshold", many=thresholds.threshold, rows=_ROWS[::-1], takes_metric=True),
    "distribution": Plot("Score Distribution", thresholds.distribution),
    "calibration": Plot("Calibration Curve", many=curves.calibration),
    "lift": Plot("Lift Chart", many=curves.lift),
    "gain": Plot("Gain Chart", many=curves.gain),
    "ks": Plot("KS Statistic Plot", many=curves.ks),
    "learning": Plot("Learning Curve", many=folds.learning, rows=_ROWS[1:], takes_metric=True),
    "boundary": Plot("Decision Boundary", boundary.boundary),
    "feature": Plot("Feature Importance", importance.importance, takes_metric=True),
    "feature_all": Plot("Feature Importance (All)", importance.all_importances, takes_metric=True),
    "leaderboard": Plot("Leaderboard", rows=_ROWS[1:], takes_metric=True),
}
_INSTEAD = {
    "parameter": "Use model.estimator.get_params().",
    "pipeline": "Use get_config('columns') and the table that setup prints.",
    "tree": "Pass model.estimator_ to sklearn.tree.plot_tree.",
    "vc": "Use tune_model(model, custom_grid=..., return_tuner=True).",
    "rfe": "Use plot='feature_all', or setup(feature_selection=True).",
    "manifold": "Use plot='boundary'.",
    "dimension": "Use plot='boundary'.",
    "pfi": "Use plot_model(model, 'feature').",
    "msa": "Use plot_model(model, 'feature').",
    "pdp": "Use interpret_model(model, 'correlation', feature=...).",
}


def check_name(name: object, choices: Sequence[str]) -> None:
    if isinstance(name, str) and name in _INSTEAD:
        raise InputError(f"PyCaret's plot {name!r} is not offered here. {_INSTEAD[name]}")
    if name not in choices:
        raise unknown("plot", name, choices)


def find(name: str, metric: str | None, options: Mapping[str, Any] | None) -> Plot:
    check_name(name, list(PLOTS))
    if metric is not None and not PLOTS[name].takes_metric:
        takers = listed(key for key, plot in PLOTS.items() if plot.takes_metric)
        raise InputError(f"metric has no effect on plot={name!r}. It is for {takers}.")
    if not options:
        return PLOTS[name]
    if name != "confusion_matrix" or list(options) != ["percent"]:
        raise InputError(
            "plot_kwargs takes only {'percent': True}, for plot='confusion_matrix'. For anything "
            "else, change the matplotlib Figure that is returned."
        )
    return replace(PLOTS[name], one=partial(classes.confusion, percent=options["percent"]))


def overview(subject: Subject) -> list[Chart]:
    """The main plots that the model and rows allow. The first holds the table and the caption."""
    report, weights = classes.class_report(subject), importance.importance(subject)
    words = f"{caption([subject], subject.cut)} Importance: {weights.caption}"
    charts = [replace(report, caption=words), classes.confusion(subject)]
    if curves.can_draw(subject):
        charts += [curves.roc([subject]), curves.precision_recall([subject])]
        charts.append(thresholds.distribution(subject))
    return [*charts, weights]
