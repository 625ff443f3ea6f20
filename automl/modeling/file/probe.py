"""Made-up rows and their scores, which show whether a loaded model is the one that was saved."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from automl.arrays import Array
from automl.data.schema import Column
from automl.errors import Failure, attempt
from automl.modeling.encoding import Categories, Numbers, Words
from automl.modeling.model import Model

_ROWS = 16

Cells = Mapping[str, list[Any]]


def make(model: Model) -> tuple[Cells, Array] | None:
    """None if the user's own steps refuse such rows, or answer differently each time."""
    for gaps in (False, True):
        cells = _cells(model, _ROWS, gaps=gaps)
        first, again = (attempt(partial(scores, model, cells))[0] for _ in range(2))
        if not (isinstance(first, Failure) or isinstance(again, Failure)) and agree(first, again):
            return cells, first
    return None


def scores(model: Model, cells: Cells) -> Array:
    return model.prediction(model.features(pd.DataFrame(cells))).scores


def agree(first: Array, second: Array, tolerance: float = 1e-5) -> bool:
    """Equal but for rounding. Scores above 1, unlike probabilities, may differ in proportion."""
    size = np.abs(second).max(initial=1, where=np.isfinite(second))
    return first.shape == second.shape and np.allclose(first, second, 0, tolerance * size)


def varied_rows(model: Model, rows: int) -> pd.DataFrame:
    """More rows than a file holds, with negative numbers, gaps and unseen categories too."""
    table, generator = pd.DataFrame(_cells(model, rows, gaps=False)), np.random.default_rng(1)
    for column in model.design.schema.used:
        cells, draw = table[column.name], generator.random(rows)
        if column.kind == "category":
            cells = cells.mask(draw > 0.9, "unseen")
        elif cells.dtype.kind == "f":
            cells = cells.mask(draw > 0.9, -cells)
        table[column.name] = cells.mask(draw < 0.1) if model.design.options.preprocess else cells
    return table


def _cells(model: Model, rows: int, *, gaps: bool) -> Cells:
    """Drawn around what the encoders hold, so that the rows reach many branches of a tree."""
    known: dict[str, Any] = {}
    for encoder in model.fitted_.singles[0].preprocessor.encoders:
        if isinstance(encoder, Numbers):
            known |= dict(zip(encoder.names, encoder.fill, strict=True))
        elif isinstance(encoder, Categories | Words):
            known[encoder.column] = encoder.words if isinstance(encoder, Words) else encoder.levels
    generator = np.random.default_rng(0)
    return {
        column.name: _column(column, known.get(column.name), generator, rows, gaps)
        for column in model.design.schema.used
    }


def _column(
    column: Column, known: Any, generator: np.random.Generator, rows: int, gaps: bool
) -> list[Any]:
    if column.kind == "numeric":
        centre = float(known or 0)
        spread = generator.choice([0.02, 0.3, 1], rows) * (abs(centre) or 1)
        values = centre * np.exp(generator.normal(0, 0.3, rows)) + spread * generator.random(rows)
        if column.unit == "%":
            return [f"{100 * value:.5g}%" for value in values]
        return [float(f"{value:.5g}") for value in values]
    if column.kind == "date":
        days = generator.integers(9_000, size=rows)
        zone = "T00:00Z" if column.zoned else ""
        return [f"{np.datetime64('2005-01-01') + np.timedelta64(day, 'D')}{zone}" for day in days]
    if column.kind == "boolean":
        choices = [*column.levels, None] if column.levels else ["true", "false"]
    elif column.kind == "ordinal":
        choices = list(column.levels)
    else:
        choices = known or [None if gaps else "sample"]
    picks = generator.integers(len(choices), size=(rows, 3))
    if column.kind == "text":
        return [" ".join(choices[pick] or "" for pick in row) for row in picks]
    return [choices[row[0]] for row in picks]
