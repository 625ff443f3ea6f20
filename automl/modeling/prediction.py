"""Predictions as a table beside the input rows, with notes and, given the target, scores."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from automl.errors import InputError, counted, listed
from automl.metrics.counts import Array
from automl.metrics.outcome import Outcome, Prediction
from automl.metrics.registry import Metric
from automl.modeling.model import Model
from automl.reading.cells import fold
from automl.reading.sources import read_chunks, read_table
from automl.reading.table import clean_name
from automl.settings.options import PROBABILITY, whole


def beside(
    frame: pd.DataFrame, prediction: Prediction, labels: Array, raw_score: bool, digits: int | None
) -> pd.DataFrame:
    """The rows with their predicted label and scores added."""
    scores = prediction.scores if digits is None else prediction.scores.round(digits)
    stem = "prediction_score" if prediction.kind == "probability" else "decision_score"
    added: dict[str, Any] = {"prediction_label": pd.Index(labels).take(prediction.labels).array}
    if prediction.kind != "label":
        if not raw_score:
            added[stem] = scores[np.arange(len(scores)), prediction.labels]
        added |= {f"{stem}_{label}": scores[:, index] for index, label in enumerate(labels)}
    # Columns of an earlier prediction would pass for this one's.
    ours = [stem, *added] if "prediction_label" in frame else []
    stale = [name for name in ours if name in frame]
    if taken := [name for name in added if name in frame and name not in stale]:
        raise InputError(f"The table has a column {listed(taken)}, as the result does. Rename it.")
    kept = frame.drop(columns=stale) if stale else frame
    return pd.concat([kept, pd.DataFrame(added, index=frame.index, copy=False)], axis=1)


class Predictor:
    """Predicts one table, whole or in chunks, and gathers what there is to say about it."""

    def __init__(self, model: Model, threshold: float | None, raw_score: bool, digits: int) -> None:
        whole(0, 15).check("round", digits)
        if threshold is not None:
            PROBABILITY.check("probability_threshold", threshold)
            if model.target_.positive is None or model.design.recipe.kind != "probability":
                raise InputError(
                    "probability_threshold needs two classes and a model with probabilities, "
                    "which calibrate_model can add."
                )
        self._model, self._threshold = model, threshold
        self._raw_score, self._digits = raw_score, digits
        self._names = [column.name for column in model.design.schema.used]
        self._inputs = {column.name for column in model.design.schema.columns}
        self._unseen: Counter[str] = Counter()
        self._notes: list[str] = []
        self._scored: list[tuple[Array, Prediction]] = []
        self._scorable = True

    def whole(self, data: Any, **reading: Any) -> pd.DataFrame:
        if not isinstance(data, pd.DataFrame):
            worded = [c.name for c in self._model.design.schema.used if c.kind != "numeric"]
            table = read_table(
                self._model.named(data), expect=self._names, as_text=worded, **reading
            )
            self._notes += table.notes
            data = table.frame
        return self._predicted(data)

    def stream(self, data: Any, **reading: Any) -> Iterator[pd.DataFrame]:
        """Chunk by chunk, each input cell as it was spelled."""
        for chunk in read_chunks(data, expect=self._names, **reading):
            self._notes += chunk.notes
            yield self._predicted(chunk.frame)

    def _predicted(self, frame: pd.DataFrame) -> pd.DataFrame:
        model, target = self._model, self._model.target_
        features = model.design.schema.convert(frame)
        prediction = model.prediction(features).at(self._threshold, target.positive)
        self._unseen.update(model.unseen(features))
        spare = [label for label in frame.columns if clean_name(label) not in self._inputs]
        exact = [label for label in spare if clean_name(label) == target.name]
        truth = exact or [label for label in spare if fold(label) == fold(target.name)]
        if truth and self._scorable:
            self._remember(frame[truth[0]], prediction)
        return beside(frame, prediction, target.labels, self._raw_score, self._digits)

    def _remember(self, truth: pd.Series, prediction: Prediction) -> None:
        try:
            y = self._model.target_.encode(truth)
        except InputError as error:  # The predictions are still good.
            self._scorable, self._scored = False, []
            self._notes.append(f"No scores are given. {error}")
            return
        self._scored.append((y, prediction))

    def notes(self) -> list[str]:
        unseen = ", ".join(f"{count:,} in {name!r}" for name, count in self._unseen.items())
        unlabelled = sum(int((y < 0).sum()) for y, _ in self._scored)
        notes = list(self._notes)
        if unseen:
            notes.append(f"Rows with an unseen category, which training never met: {unseen}.")
        if unlabelled:
            notes.append(f"Not scored: {counted(unlabelled, 'row')} with no target.")
        return notes

    def scores(
        self, metrics: Sequence[Metric], weights: Array | None = None
    ) -> pd.DataFrame | None:
        """One row of scores over the rows that have a target, if any has."""
        if not any((y >= 0).any() for y, _ in self._scored):
            return None
        y = np.concatenate([y for y, _ in self._scored])
        known, model = y >= 0, self._model
        prediction = Prediction.join([each for _, each in self._scored]).take(known)
        weights = None if weights is None else weights[known]
        outcome = Outcome(y[known], prediction, model.target_, model.design.average, weights)
        found = {metric.name: metric.score(outcome) for metric in metrics}
        self._notes += [f"{reason}." for _, reason in found.values() if reason]
        return pd.DataFrame([{"Model": model.name} | {name: s for name, (s, _) in found.items()}])
