"""The parts of a report that are about numbers."""

import numpy as np
import pandas as pd

from automl.arrays import Array
from automl.display.pages.blocks import Block, Section, Table, Text
from automl.display.plots.chart import Chart
from automl.display.tables import Sheet
from automl.errors import InputError
from automl.inspection.scored_model import Subject
from automl.metrics.outcome import Outcome
from automl.results.verdict import shown
from automl.tasks.regression.display import plots
from automl.wording import spelled

_COVERAGE, _LEAST_ROWS_IN_BAND = 0.9, 5
_BANDS = ("Lowest third", "Middle third", "Highest third")


def _intervals(subject: Subject) -> dict[str, Array]:
    """Only the holdout can test the intervals, as they are made from the out-of-fold errors."""
    intervals, actual = subject.model.origin_.intervals, subject.outcome.y
    if intervals is None or not subject.on_holdout:
        return {}
    try:
        low, high = intervals.around(subject.outcome.prediction.answers, _COVERAGE)
    except InputError:  # Too few errors to make an interval from.
        return {}
    return {"Interval width": high - low, "Inside interval": (low <= actual) & (actual <= high)}


def assurances(subject: Subject) -> list[str]:
    if not (found := _intervals(subject)):
        return []
    inside, width = found["Inside interval"], float(np.median(found["Interval width"]))
    return [
        f"Each prediction can have a {_COVERAGE:.0%} interval, typically {shown(width)} wide. "
        f"These hold the actual value for {inside.sum():,} of the {len(inside):,} holdout rows "
        f"({inside.mean():.0%})."
    ]


def _by_band(outcome: Outcome, further: dict[str, Array]) -> Sheet:
    """Means over low, middling and high predictions. No band is small enough to give a row away."""
    predicted, errors = outcome.prediction.answers, outcome.y - outcome.prediction.answers
    columns = {"Predicted": predicted, "Actual": outcome.y, "Residual": errors, "MAE": abs(errors)}
    values = pd.DataFrame(columns | further)
    third = np.searchsorted(np.quantile(predicted, [1 / 3, 2 / 3]), predicted)
    bands = {name: third == index for index, name in enumerate(_BANDS)}
    if min(map(np.sum, bands.values())) < _LEAST_ROWS_IN_BAND:
        bands = {}
    bands["All"] = np.full(len(third), True)
    means = {
        name: values[rows].mul(outcome.mass[rows], axis=0).sum() / outcome.mass[rows].sum()
        for name, rows in bands.items()
    }
    table = pd.DataFrame(means).T.rename_axis("Predictions")
    table.insert(0, "Rows", [rows.sum() for rows in bands.values()])
    return Sheet(table, 3)


def mistakes(outcome: Outcome) -> list[Block]:
    return [Text("Mean residuals", "heading"), Table("", _by_band(outcome, {}))]


def about_model(subject: Subject) -> list[Block]:
    intervals = _intervals(subject)
    key = "Each figure is a mean. A residual is the actual value less the predicted one."
    if intervals:
        key += (
            f" The last column is the share of rows inside their {_COVERAGE:.0%} interval. "
            f"To get intervals, predict with {spelled('coverage', _COVERAGE)}."
        )
    table = Table("residuals", _by_band(subject.outcome, intervals))
    return [Text(f"Errors, on {subject.where}", "heading"), table, Text(key, "aside")]


def charts(subject: Subject) -> dict[str, Chart]:
    """In bins, as a dot would give one row's target away."""
    error, residuals = plots.error(subject, binned=True), plots.residuals(subject, binned=True)
    return {"error": error, "residuals": residuals}


def sections(subject: Subject) -> list[Section]:
    return []
