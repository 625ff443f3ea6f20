"""Permutation importance as bars."""

from matplotlib.axes import Axes

from automl.display.plots import chart
from automl.display.plots.chart import Chart
from automl.display.text import short
from automl.inspection.importance import THOROUGH, Effort, measure
from automl.inspection.scored_model import Subject

_TOP, _MOST_DRAWN = 10, 150


def importance(subject: Subject, most: int = _TOP, effort: Effort = THOROUGH) -> Chart:
    table, metric, rows = measure(subject, effort)
    shown = table.dropna(subset="Importance").head(most)
    change = "Fall" if metric.greater_is_better else "Rise"

    def draw(axes: Axes) -> None:
        whiskers = {"ecolor": chart.INK, "elinewidth": 0.9}
        bars = {"xerr": shown["Std"].fillna(0), "color": chart.BLUE, "error_kw": whiskers}
        axes.barh(range(len(shown)), shown["Importance"], 0.65, **bars)
        chart.name_rows(axes, list(shown.index))
        axes.set_xlabel(f"{change} in {short(metric.name)} when the column is shuffled")
        axes.locator_params(axis="x", nbins=5)
        axes.grid(axis="x")

    sampled = f"{rows:,} of the " if rows < len(subject.rows) else ""
    words = f"{subject.model.name}, on {sampled}{subject.where_asked}."
    if shown["Std"].notna().any():
        words += " Whiskers are one standard deviation over the shuffles."
    if len(shown) < len(table):
        words += f" The top {len(shown)} of {len(table):,} columns."
    if unmeasured := int((table["Shuffles"] == 0).sum()):
        words += f" Time ran out before the {unmeasured:,} least correlated with the scores."
    size = chart.rows_height(len(shown)), chart.width_for(shown.index)
    return Chart("Permutation importance", words, table, draw, *size)


def all_importances(subject: Subject) -> Chart:
    return importance(subject, _MOST_DRAWN)
