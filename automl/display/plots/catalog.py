"""The plots by name, and which rows and options each takes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from automl.display.kinds import plots_of
from automl.display.plots import folds, importance
from automl.display.plots.chart import Chart
from automl.errors import InputError, listed, unknown
from automl.inspection.scored_model import Subject
from automl.settings.options import one_of
from automl.task_kind import NAMES, TaskKind, kind_named
from automl.wording import spelled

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
    options: tuple[str, ...] = ()

    def on_holdout(self, rows: str | None) -> bool:
        return on_holdout(rows, self.rows)

    def chart(self, subjects: Sequence[Subject]) -> Chart:
        if self.many and subjects:
            return self.many(subjects)
        if self.one and len(subjects) == 1:
            return self.one(subjects[0])
        own = plots_of(subjects[0].target.kind).PLOTS if subjects else {}
        overlays = [name for name, plot in (own | _SHARED).items() if plot.many]
        raise InputError(
            f"Pass one fitted model; got {len(subjects)}."
            + f" The plots that overlay a list of models are {listed(overlays)}." * bool(subjects)
        )


def on_holdout(rows: str | None, allowed: Sequence[str] = _ROWS) -> bool:
    if rows is not None:
        one_of(*allowed).check("rows", rows)
    return (rows or allowed[0]) == "holdout"


_SHARED = {
    "learning": Plot("Learning Curve", many=folds.learning, rows=_ROWS[1:], takes_metric=True),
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
    "cooks": "Use plot='residuals'.",
    "residuals_interactive": "Use plot='residuals'.",
    "manifold": "With classes, use plot='boundary'.",
    "dimension": "With classes, use plot='boundary'.",
    "pfi": "Use plot_model(model, 'feature').",
    "msa": "Use plot_model(model, 'feature').",
    "pdp": "Use interpret_model(model, 'correlation', feature=...).",
}


def check_name(name: object, choices: Sequence[str]) -> None:
    if isinstance(name, str) and name in _INSTEAD:
        raise InputError(f"PyCaret's plot {name!r} is not offered here. {_INSTEAD[name]}")
    if name not in choices:
        raise unknown("plot", name, choices)


def find(
    name: str | None, metric: str | None, options: Mapping[str, Any] | None, kind: TaskKind
) -> Plot:
    plots = plots_of(kind).PLOTS | _SHARED
    name = next(iter(plots)) if name is None else name
    for other in NAMES if isinstance(name, str) and name not in plots else ():
        if name in (theirs := plots_of(kind_named(other))).PLOTS:
            raise InputError(
                f"The plot {name!r} is about {theirs.ABOUT}, and this is a {kind.NAME}. "
                f"Choose from {listed(plots, len(plots))}."
            )
    check_name(name, list(plots))
    plot = plots[name]
    if metric is not None and not plot.takes_metric:
        takers = listed(key for key, each in plots.items() if each.takes_metric)
        raise InputError(
            f"{spelled('metric')} has no effect on {spelled('plot', name)}. It is for {takers}."
        )
    if not options:
        return plot
    if plot.one is None or set(options) - set(plot.options):
        raise InputError(
            "plot_kwargs takes only {'percent': True}, for plot='confusion_matrix'. For anything "
            "else, change the matplotlib Figure that is returned."
        )
    return replace(plot, one=partial(plot.one, **options))


def overview(subject: Subject) -> list[Chart]:
    """The main plots that the model and rows allow. The first holds the table and the caption."""
    first, *rest = plots_of(subject.target.kind).overview(subject)
    weights = importance.importance(subject)
    return [
        replace(first, caption=f"{first.caption} Importance: {weights.caption}"),
        *rest,
        weights,
    ]
