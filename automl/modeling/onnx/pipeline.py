"""A whole model as one graph: from the columns as a user has them to labels and scores."""

import contextlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from automl.data.schema import Column
from automl.errors import InputError, listed
from automl.modeling import combiners, encoding
from automl.modeling.estimators import FittedRegressor, Learner, score_kind
from automl.modeling.fitting import Fitted, FittedSingle
from automl.modeling.model import Model
from automl.modeling.onnx import graph
from automl.modeling.onnx.estimators import answer
from automl.modeling.onnx.functions import (
    interpolated,
    log,
    normalized,
    sigmoid,
    softmax,
    with_complement,
)
from automl.modeling.onnx.graph import DOUBLE, Tensor, beside, op, take, total, where
from automl.modeling.onnx.learned import Answer
from automl.modeling.onnx.transformers import transformed, untransformed
from automl.modeling.preprocessing import Preprocessor
from automl.reading.cells import GAPS, TRUTHS
from automl.wording import spelled

LABEL = "label"
_NO_SUCH_LEVEL = "no such level \uffff"
_REFUSED_KINDS = {"date": "dates", "text": "free text"}


def scores_name(model: Model) -> str:
    return {"probability": "probabilities", "value": LABEL}.get(model.design.recipe.kind, "scores")


def to_onnx(model: Model, learned: Callable[[Any], Any]) -> bytes:
    """`learned` gives a fitted library object as data."""
    columns = model.design.schema.used
    _refuse_columns(columns, (LABEL, scores_name(model)))
    inputs = {
        c.name: graph.graph_input(c.name, DOUBLE if c.kind == "numeric" else graph.STRING, ["N"])
        for c in columns
    }
    numbers = {c.name: _number(c, inputs[c.name]) for c in columns if c.kind != "category"}
    by_name, count = {c.name: c for c in columns}, len(model.target_.classes)
    said = _Builder(by_name, inputs, numbers, count, learned).fitted(model.fitted_)
    facts = {"model": model.name, "target": model.target_.name}
    if said.value:
        outputs: dict[str, Any] = {LABEL: (said.value.columns(0), DOUBLE, ["N"])}
        return graph.serialized(list(inputs.values()), outputs, facts)
    chosen, positive = said.labels, model.target_.positive
    if model.threshold is not None and positive is not None:
        called = said.scores.columns(positive) >= float(model.threshold)
        chosen = where(called, int(positive), 1 - int(positive))
    labels, kind = typed_labels(model.classes_)
    outputs = {
        LABEL: (take(labels, chosen), kind, ["N"]),
        scores_name(model): (said.scores, DOUBLE, ["N", len(labels)]),
    }
    classes = json.dumps(labels.tolist(), ensure_ascii=False)
    return graph.serialized(list(inputs.values()), outputs, facts | {"classes": classes})


def _refuse_columns(columns: Sequence[Column], outputs: Sequence[str]) -> None:
    for kind, what in _REFUSED_KINDS.items():
        if names := [column.name for column in columns if column.kind == kind]:
            off = spelled("ignore_features")
            raise InputError(f"ONNX cannot read the {what} in {listed(names, 5)} (see {off})")
    if names := [column.name for column in columns if column.name in outputs]:
        raise InputError(f"the column {listed(names)} has the name of one of the outputs")


def typed_labels(classes: Any) -> tuple[Any, int]:
    """The labels as the graph gives them, and their element type."""
    labels = np.array(classes.tolist())
    kinds = {"b": graph.BOOL, "i": graph.INT64, "f": DOUBLE}
    if labels.dtype.kind in kinds:
        return labels, kinds[labels.dtype.kind]
    return np.array([str(label) for label in classes], object), graph.STRING


def _spellings(names: Sequence[str]) -> list[str]:
    """The ways to write these cells, or a gap, that the graph knows. The last is no level's."""
    forms = (str, str.lower, str.upper, str.title, str.capitalize, "{}.0".format)
    written = {form(name) for name in names if name for form in forms}
    return [*sorted(written | GAPS), _NO_SUCH_LEVEL]


def _looked_up(cells: Tensor, positions: Mapping[str, int], default: int) -> Tensor:
    keys, values = list(positions), list(positions.values())
    return op("LabelEncoder", cells, keys_strings=keys, values_int64s=values, default_int64=default)


def _number(column: Column, cells: Tensor) -> Tensor:
    """A column of numbers, truths or ranks, as its schema reads it."""
    if column.kind == "numeric":
        return where(op("IsInf", cells), np.nan, cells).expand(1)
    read = {}
    for cell in _spellings([*column.levels, "0", "1", *(word for pair in TRUTHS for word in pair)]):
        with contextlib.suppress(InputError):
            read[cell] = float(column.convert(pd.Series([cell]))[0])
    known = {cell: place for place, cell in enumerate(read) if cell != _NO_SUCH_LEVEL}
    # A cell that the schema refuses points past the table, and the run stops with this name.
    found, name = _looked_up(cells, known, len(known)), f"the known values of {column.name}"
    return op("Gather", list(read.values()), found, name=name).expand(1)


@dataclass(frozen=True)
class _Builder:
    columns: Mapping[str, Column]
    inputs: Mapping[str, Tensor]
    numbers: Mapping[str, Tensor]
    classes: int
    learned: Callable[[Any], Any]

    def fitted(self, fitted: Fitted) -> Answer:
        if isinstance(fitted, FittedSingle):
            return self._estimator(fitted.estimator, self._matrix(fitted.preprocessor))
        members, combiner = [self.fitted(member) for member in fitted.members], fitted.combiner
        if isinstance(combiner, combiners.Stack):
            scores = [m.scores.columns([1]) if self.classes == 2 else m.scores for m in members]
            return self._estimator(combiner.meta, _finite(beside(scores)))
        combined = _combined(combiner, members)
        return (
            Answer(normalized(combined, self.classes)) if self.classes else Answer(value=combined)
        )

    def _estimator(self, fitted: Learner, x: Tensor) -> Answer:
        said = answer(self.learned(fitted.estimator), x)
        if isinstance(fitted, FittedRegressor):
            if fitted.bounds is None:
                return said
            held = said.scores.clip(*fitted.bounds)
            return Answer(value=untransformed(self.learned(fitted.transformer), held))
        # Every class gets a column, whether the estimator saw it or not.
        seen = fitted.present
        labels = take(seen.astype(np.int64), said.labels)
        known = np.isin(np.arange(fitted.n_classes), seen)
        scores = said.scores.columns(np.maximum(known.cumsum() - 1, 0))
        if score_kind(fitted.estimator) == "probability":
            return Answer(where(known, scores, 0.0), chosen=labels)
        return Answer(decision=where(known, scores, -np.inf), chosen=labels)

    def _matrix(self, fitted: Preprocessor) -> Tensor:
        if fitted.own is not None:
            steps = [step for _, step in getattr(fitted.own, "steps", [("", fitted.own)])]
            names = listed(type(step).__name__ for step in steps)
            raise InputError(f"ONNX cannot hold custom_pipeline, which runs {names}")
        blocks = [self._encoded(encoder) for encoder in fitted.encoders]
        x = beside(blocks or list(self.numbers.values()))
        for step in fitted.steps:
            x = (
                x.columns(step)
                if isinstance(step, np.ndarray)
                else transformed(self.learned(step), x)
            )
        return x

    def _encoded(self, encoder: encoding.Encoder) -> Tensor:
        if isinstance(encoder, encoding.Categories):
            name, spellings = encoder.column, _spellings(encoder.levels)
            read = pd.DataFrame({name: self.columns[name].convert(pd.Series(spellings))})
            *known, unseen = encoder.positions(read).tolist()
            rows = _looked_up(self.inputs[name], dict(zip(spellings, known, strict=False)), unseen)
            return take(encoder.table.astype(float), rows)
        x = beside([self.numbers[name] for name in encoder.sources])
        if isinstance(encoder, encoding.Numbers):
            return where(op("IsNaN", x), encoder.fill.astype(float), x)
        return op("IsNaN", x).cast(DOUBLE)


def _finite(scores: Tensor) -> Tensor:
    return where(op("IsInf", scores), combiners.UNSEEN_DECISION, scores)


def _combined(combiner: Any, members: Sequence[Answer]) -> Tensor:
    if isinstance(combiner, combiners.Blend):
        return total([m.scores * float(w) for m, w in zip(members, combiner.weights, strict=True)])
    if isinstance(combiner, combiners.Mixture):
        pairs = zip(members, combiner.powers, strict=True)
        logs = total([log(m.scores + combiners.LEAST_FACTOR) * float(power) for m, power in pairs])
        return _combined(combiners.Blend(combiner.weights), members) + softmax(logs)
    evidence, against_rest = _finite(members[0].scores), isinstance(combiner, combiners.Calibration)
    if members[0].probability:
        least = combiners.SMALLEST_PROBABILITY
        chance = evidence.clip(least, 1 - least)
        evidence = log(chance / (1.0 - chance) if against_rest else chance)
    if not against_rest:
        return softmax(evidence * float(combiner.sharpness))
    shares = []
    for position, (a, b) in enumerate(combiner.curves, -len(combiner.curves)):
        x = evidence.columns([position])
        shares.append(sigmoid(x * a + b) if combiner.method == "sigmoid" else interpolated(x, a, b))
    return beside(shares) if len(shares) > 1 else with_complement(shares[0])
