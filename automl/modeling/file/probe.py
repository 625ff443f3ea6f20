"""Made-up rows and their scores, which show whether a loaded model is the one that was saved."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from automl.data.schema import Column
from automl.errors import Failure, attempt
from automl.metrics.counts import Array
from automl.modeling.encoding import Categories, Numbers, Words
from automl.modeling.model import Model

_ROWS = 16

Cells = Mapping[str, list[Any]]


def make(model: Model) -> tuple[Cells, Array] | None:
    """None if the user's own steps refuse such rows, or answer differently each time."""
    for gaps in (False, True):
        cells = _cells(model, gaps=gaps)
        first, again = (attempt(partial(scores, model, cells))[0] for _ in range(2))
        if not (isinstance(first, Failure) or isinstance(again, Failure)) and agree(first, again):
            return cells, first
    return None


def scores(model: Model, cells: Cells) -> Array:
    return model.prediction(model.features(pd.DataFrame(cells))).scores


def agree(first: Array, second: Array) -> bool:
    """Equal but for rounding, which differs between processors."""
    return first.shape == second.shape and np.allclose(first, second, rtol=1e-5, atol=1e-6)


def _cells(model: Model, *, gaps: bool) -> Cells:
    """Drawn around what the encoders hold, so that the rows reach many branches of a tree."""
    known: dict[str, Any] = {}
    for encoder in model.fitted_.singles[0].preprocessor.encoders:
        if isinstance(encoder, Numbers):
            known |= dict(zip(encoder.names, encoder.fill, strict=True))
        elif isinstance(encoder, Categories | Words):
            known[encoder.column] = encoder.words if isinstance(encoder, Words) else encoder.levels
    generator = np.random.default_rng(0)
    return {
        column.name: _column(column, known.get(column.name), generator, gaps)
        for column in model.design.schema.used
    }


def _column(column: Column, known: Any, generator: np.random.Generator, gaps: bool) -> list[Any]:
    if column.kind == "numeric":
        centre = float(known or 0)
        spread = generator.choice([0.02, 0.3, 1], _ROWS) * (abs(centre) or 1)
        values = centre * np.exp(generator.normal(0, 0.3, _ROWS)) + spread * generator.random(_ROWS)
        return [float(f"{value:.5g}") for value in values]
    if column.kind == "date":
        days = generator.integers(9_000, size=_ROWS)
        return [str(np.datetime64("2005-01-01") + np.timedelta64(day, "D")) for day in days]
    if column.kind == "boolean":
        choices = [*column.levels, None] if column.levels else ["true", "false"]
    elif column.kind == "ordinal":
        choices = list(column.levels)
    else:
        choices = known or [None if gaps else "sample"]
    picks = generator.integers(len(choices), size=(_ROWS, 3))
    if column.kind == "text":
        return [" ".join(choices[pick] or "" for pick in row) for row in picks]
    return [choices[row[0]] for row in picks]
