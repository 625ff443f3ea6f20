"""Predict rows that arrive as JSON objects, each as if it had come alone."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from automl.data.schema import Column
from automl.errors import Failure, guarded
from automl.metrics.outcome import Prediction
from automl.modeling.model import Model
from automl.modeling.prediction import PredictOptions, interval_ends, with_predictions
from automl.reading.cells import CellError, match_key
from automl.reading.table import clean_name

Row = dict[str, Any]
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d($|[T ])")


def predict_rows(model: Model, rows: list[Row], coverage: float | None) -> list[Row]:
    """The columns that `predict_model` adds. A row that cannot be used raises a `CellError`."""
    options = PredictOptions(coverage=coverage)
    if not rows:
        return []
    used = model.design.schema.used
    features = pd.DataFrame({each.name: _typed(each, _cells(each.name, rows)) for each in used})
    prediction = _prediction(model, features)
    ends = None if coverage is None else interval_ends(model, prediction, coverage)
    added = with_predictions(
        pd.DataFrame(index=features.index),
        prediction,
        model.target_,
        digits=options.round,
        ends=ends,
    )
    return list(added.to_dict("records"))


def _cells(name: str, rows: list[Row]) -> list[Any]:
    """An absent key is refused, since a mistyped one would otherwise pass for a gap."""
    cells = []
    for position, row in enumerate(rows):
        keys = (
            [name]
            if name in row
            else [k for k in row if match_key(clean_name(k)) == match_key(name)]
        )
        if len(keys) != 1:
            message = f"Row {position} lacks the column {name!r}. For a gap, give it as null."
            raise CellError(message, name, position)
        if isinstance(cell := row[keys[0]], list | dict):
            message = f"Column {name!r} in row {position} must be one value, or null."
            raise CellError(message, name, position)
        cells.append(cell)
    return cells


def _typed(column: Column, cells: list[Any]) -> Any:
    """In a table, neighbours settle what 1,234 or 01/02/03 means. Here they may be strangers."""
    if column.kind == "numeric" and column.unit != "%":
        return _one_by_one(column, cells, _is_plain_number, float)
    if column.kind in ("numeric", "date"):
        return _one_by_one(column, cells, lambda c: c is None or _is_iso_date(column, c), object)
    # pandas takes true and 1 for the same value.
    words = [str(cell) if isinstance(cell, bool) else cell for cell in cells]
    return column.convert(pd.Series(words, dtype=object))


def _is_plain_number(cell: Any) -> bool:
    return cell is None or isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 1e300)


def _is_iso_date(column: Column, cell: Any) -> bool:
    return column.kind == "date" and bool(_ISO_DATE.match(str(cell)))


def _one_by_one(
    column: Column, cells: list[Any], is_plain: Callable[[Any], bool], dtype: type
) -> Any:
    """Convert the plain cells together, and each other spelling by itself."""
    plain = [cell if is_plain(cell) else None for cell in cells]
    values = column.convert(pd.Series(plain, dtype=dtype))
    others: dict[str, list[int]] = {}
    for position, cell in enumerate(cells):
        if cell is not plain[position]:
            others.setdefault(str(cell), []).append(position)
    values = np.array(values) if others else values
    for text, positions in others.items():
        try:
            values[positions] = column.convert(pd.Series([text], positions[:1], object))[0]
        except CellError as error:
            raise CellError(str(error), column.name, positions[0]) from None
    return values


def _prediction(model: Model, features: pd.DataFrame) -> Prediction:
    """If the model fails, as the user's own step may, halving finds the first row at fault."""

    def tried(part: pd.DataFrame) -> Prediction | Failure:
        return guarded(lambda: model.prediction(part))

    if not isinstance(found := tried(features), Failure):
        return found
    start, stop = 0, len(features)
    while stop - start > 1:
        middle = (start + stop) // 2
        if isinstance(half := tried(features[start:middle].reset_index(drop=True)), Failure):
            stop, found = middle, half
        else:
            start = middle
    raise CellError(f"The model cannot predict row {start}: {found.reason}", row=start)
