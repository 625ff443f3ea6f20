"""Write a model as an ONNX file, once that file is seen to predict as the model does."""

from pathlib import Path
from typing import Any

import numpy as np

from automl.arrays import Array
from automl.errors import Failure, InputError, attempt
from automl.metrics.outcome import Prediction
from automl.modeling.file import archive, objects, probe
from automl.modeling.file.substitutes import Converted
from automl.modeling.model import Model
from automl.modeling.onnx import pipeline
from automl.modeling.onnx.graph import Runner

SUFFIX = ".onnx"
TOLERANCE = 1e-4
_MADE_UP_ROWS, _MOST_STORED_ROWS = 256, 2_000


def export(model: Model, name: archive.Name) -> Path:
    """Write `name.onnx` in one step, replacing any earlier file, and give its path."""
    path = archive.path_for(name, SUFFIX)
    content, _ = attempt(lambda: _checked(model))
    if isinstance(content, Failure):
        raise InputError(
            f"{model.name} cannot be exported: {content.reason}. Choose another model, or hand "
            "over the file that save_model writes."
        )
    with archive.written(path) as file:
        file.write(content)
    return path


def _checked(model: Model) -> bytes:
    content = pipeline.to_onnx(model, objects.learned)
    _refuse_tied_neighbours(model)
    rows, runner = probe.varied_rows(model, _MADE_UP_ROWS), Runner(content)
    features = model.features(rows)
    inputs = {
        c.name: np.asarray(features[c.name] if c.kind == "numeric" else rows[c.name].fillna(""))
        for c in model.design.schema.used
    }
    expected = model.prediction(features)
    scores = runner.run(pipeline.scores_name(model), inputs).reshape(expected.scores.shape)
    if not probe.agree(scores, expected.scores, TOLERANCE):
        gap = np.nanmax(np.abs(scores - expected.scores))
        raise InputError(f"the graph's scores differ from the model's by up to {gap:.2g}")
    if model.target_.classes:
        _check_labels(model, expected, runner.run(pipeline.LABEL, inputs))
    return content


def _check_labels(model: Model, expected: Prediction, found: Array) -> None:
    # Rounding may tip a row that is on the edge between two labels.
    best = np.sort(expected.scores, axis=1)
    clear = best[:, -1] - best[:, -2] > TOLERANCE
    if model.threshold is not None and model.target_.positive is not None:
        clear = np.abs(expected.scores[:, model.target_.positive] - model.threshold) > TOLERANCE
    labels = pipeline.typed_labels(model.classes_)[0][expected.answers]
    if (found != labels)[clear].any():
        raise InputError("the graph's labels differ from the model's")


def _refuse_tied_neighbours(model: Model) -> None:
    """Which of several equally near rows count depends on how the library walks its index."""
    for single in model.fitted_.singles:
        estimator: Any = single.estimator.estimator
        if (stored := getattr(estimator, "_fit_X", None)) is None:
            continue
        rows = stored[:: 1 + len(stored) // _MOST_STORED_ROWS]
        method = "predict_proba" if hasattr(estimator, "predict_proba") else "predict"
        twin = Converted.of(objects.archived(estimator))
        if not probe.agree(
            getattr(twin, method)(rows), getattr(estimator, method)(rows), TOLERANCE
        ):
            raise InputError(
                f"{type(twin).__name__} has training rows that are equally near and differ in "
                "their target, and ONNX would not choose among them as it does"
            )
