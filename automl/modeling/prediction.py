"""Predict rows, and report on the predictions: notes and, given the target, scores."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from automl.arrays import Array
from automl.data import new_rows
from automl.data.target import Target
from automl.errors import InputError, counted, listed
from automl.metrics.outcome import Outcome, Prediction
from automl.metrics.registry import Metric
from automl.modeling.model import Model
from automl.reading.cells import match_key
from automl.reading.table import Header, Table, clean_name
from automl.settings import Setup
from automl.settings.options import PROBABILITY, SHARE, whole
from automl.wording import spelled

_ENDS = ("prediction_lower", "prediction_upper")
# A shift is gross when half the rows are unlike those in training, beyond any doubt.
_GROSS_SHIFT, _GROSS_CHANCE, _LEAST_COUNTED, _MOST_COUNTED = 0.5, 1e-6, 20, 1000


@dataclass(frozen=True, kw_only=True)
class PredictOptions:
    """How to read the rows, and what to add to them. The names are those of `predict_model`."""

    probability_threshold: float | None = None
    encoded_labels: bool = False
    raw_score: bool = False
    coverage: float | None = None
    round: int = 4
    encoding: str | None = None
    sep: str | None = None
    sheet: str | int | None = None
    header: Header = None
    decimal: str | None = None
    day_first: bool | None = None

    def __post_init__(self) -> None:
        whole(0, 15).check("round", self.round)
        if self.probability_threshold is not None:
            PROBABILITY.check("probability_threshold", self.probability_threshold)
        if self.coverage is not None:
            SHARE.check("coverage", self.coverage)
        if self.file or self.spelling:
            Setup(**self.file, **self.spelling)  # The values that setup accepts.

    @property
    def file(self) -> dict[str, Any]:
        return self._given("encoding", "sep", "sheet", "header")

    @property
    def spelling(self) -> dict[str, Any]:
        return self._given("decimal", "day_first")

    def _given(self, *names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self, name)) is not None}


@dataclass(frozen=True)
class Evidence:
    """What a report needs of some predicted rows. `y` is None unless they can be scored."""

    notes: tuple[str, ...]
    unseen: Mapping[str, int]
    counts: Sequence[Array] = ()
    """For each column, some of the rows counted into the bins of the model's profile."""
    y: Array | None = None
    prediction: Prediction | None = None
    weights: Array | None = None
    unscorable: str | None = None


class Predicted(NamedTuple):
    """The rows with their predictions added, and the typed columns that the model saw."""

    table: pd.DataFrame
    features: pd.DataFrame
    evidence: Evidence


class Report(NamedTuple):
    """One row of scores over the rows that have a target, if any has; and notes."""

    scores: pd.DataFrame | None
    notes: list[str]


def predict(model: Model, data: Any, options: PredictOptions) -> Predicted:
    """Predict a whole table or file. A cell that cannot be read raises a `CellError`."""
    # As numbers, the labels 3.1 and 3.10 would be one.
    worded = [model.target_.name] if model.target_.is_text else []
    table = new_rows.read_rows(model.design.schema, model.named(data), worded, **options.file)
    return _predicted(model, table, options)


def predict_chunks(model: Model, data: Any, options: PredictOptions) -> Iterator[Predicted]:
    """Predict a file of any length chunk by chunk, keeping each input cell as it was spelled."""
    for chunk in new_rows.read_row_chunks(model.design.schema, data, **options.file):
        yield _predicted(model, chunk, options)


def _predicted(model: Model, table: Table, options: PredictOptions) -> Predicted:
    schema, target, threshold = model.design.schema, model.target_, options.probability_threshold
    can_cut = target.positive is not None and model.design.recipe.kind == "probability"
    if threshold is not None and not can_cut:
        raise InputError(
            f"{spelled('probability_threshold')} needs two classes and a model with "
            "probabilities, which calibrate_model can add."
        )
    features = new_rows.features_of(schema, table, encoding=options.encoding, **options.spelling)
    prediction = model.prediction(features).at(threshold, target.positive)
    if options.encoded_labels:
        target = replace(target, classes=tuple(range(len(target.classes))))
    rows = with_predictions(
        table.frame,
        prediction,
        target,
        raw_score=options.raw_score,
        digits=options.round,
        ends=None
        if options.coverage is None
        else interval_ends(model, prediction, options.coverage),
    )
    return Predicted(rows, features, _evidence(model, table, features, prediction))


def interval_ends(model: Model, prediction: Prediction, coverage: float) -> tuple[Array, Array]:
    if prediction.kind != "value":
        raise InputError(f"{spelled('coverage')} is for regression: a class has a probability.")
    if model.origin_.intervals is None:
        raise InputError(
            f"{spelled('coverage')} needs the model's out-of-fold errors, and this one was fitted "
            "without cross-validation. Pass it to create_model first."
        )
    return model.origin_.intervals.around(prediction.answers, coverage)


def with_predictions(
    frame: pd.DataFrame,
    prediction: Prediction,
    target: Target,
    *,
    raw_score: bool = False,
    digits: int | None = None,
    ends: tuple[Array, Array] | None = None,
) -> pd.DataFrame:
    """The rows with their predictions added, and their scores or the `ends` of their intervals.

    `digits` rounds the scores. A predicted number is never rounded, as its scale may be tiny.
    """
    scores = prediction.scores if digits is None else prediction.scores.round(digits)
    stem = "prediction_score" if prediction.kind == "probability" else "decision_score"
    added: dict[str, Any] = {"prediction_label": prediction.answers}
    if target.classes:
        added["prediction_label"] = pd.Index(target.classes).take(prediction.answers).array
    if prediction.kind in ("probability", "decision"):
        if not raw_score:
            added[stem] = scores[np.arange(len(scores)), prediction.answers]
        added |= {f"{stem}_{label}": scores[:, at] for at, label in enumerate(target.classes)}
    added |= dict(zip(_ENDS, ends or (), strict=False))
    # Columns of an earlier prediction would pass for this one's.
    ours = dict.fromkeys([stem, *_ENDS, *added] if "prediction_label" in frame else [])
    stale = [name for name in ours if name in frame]
    if taken := [name for name in added if name in frame and name not in stale]:
        raise InputError(f"The table has a column {listed(taken)}, as the result does. Rename it.")
    kept = frame.drop(columns=stale) if stale else frame
    return pd.concat([kept, pd.DataFrame(added, index=frame.index, copy=False)], axis=1)


def _evidence(
    model: Model, table: Table, features: pd.DataFrame, prediction: Prediction
) -> Evidence:
    frame, target, notes = table.frame, model.target_, table.notes
    if len(frame) > 1 and (empty := new_rows.emptied(model.design.schema, features)):
        notes += (f"{listed(empty)} was filled in training, but is empty here.",)
    found = Evidence(notes, model.unseen(features), _counts(model, features))
    if (label := target_column(model, frame)) is None:
        return found
    try:
        y, weights = target.encode(frame[label]), model.weights(frame)
    except InputError as error:  # The predictions are still good.
        return replace(found, unscorable=str(error))
    return replace(found, y=y, prediction=prediction, weights=weights)


def target_column(model: Model, frame: pd.DataFrame) -> Any:
    """The frame's label for the model's target, or None."""
    name, inputs = model.target_.name, {column.name for column in model.design.schema.columns}
    spare = [label for label in frame.columns if clean_name(label) not in inputs]
    exact = [label for label in spare if clean_name(label) == name]
    return next(
        iter(exact or [label for label in spare if match_key(label) == match_key(name)]), None
    )


def _counts(model: Model, features: pd.DataFrame) -> list[Array]:
    profile = model.origin_.profile
    if profile is None or len(features) < _LEAST_COUNTED:
        return []
    if len(features) > _MOST_COUNTED:
        features = features.take(np.random.default_rng(0).choice(len(features), _MOST_COUNTED))
    return profile.count(model.design.schema, features)


def _shift_note(model: Model, parts: Sequence[Evidence]) -> list[str]:
    profile, found = model.origin_.profile, [part.counts for part in parts if part.counts]
    if profile is None or not found:
        return []
    totals = [np.sum(chunks, axis=0) for chunks in zip(*found, strict=True)]
    shifted = [
        column.name
        for column, bins, counts in zip(
            model.design.schema.used, profile.columns, totals, strict=True
        )
        if (shift := bins.shift(counts, counts.sum() * profile.independent)).size >= _GROSS_SHIFT
        and shift.chance < _GROSS_CHANCE
    ]
    note = (
        f"These rows are very unlike the training rows in {listed(shifted, 5)}, so the predictions "
        "may be wrong. check_drift, or the command automl drift, shows what has shifted."
    )
    return [note] if shifted else []


def report(
    model: Model, parts: Sequence[Evidence], metrics: Sequence[Metric], options: PredictOptions
) -> Report:
    """The scores and notes for a table, from the evidence of each of its chunks."""
    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    notes += _threshold_note(model, options.probability_threshold) + _shift_note(model, parts)
    counts = sum((Counter(part.unseen) for part in parts), Counter[str]())
    if unseen := ", ".join(f"{count:,} in {name!r}" for name, count in counts.items()):
        notes.append(f"Rows with an unseen category, which training never met: {unseen}.")
    if cause := next((part.unscorable for part in parts if part.unscorable), None):
        return Report(None, [*notes, f"No scores are given. {cause}"])
    if parts[0].y is None:
        return Report(None, notes)
    y = np.concatenate([part.y for part in parts if part.y is not None])
    known = model.target_.is_known(y)
    if unlabelled := int((~known).sum()):
        notes.append(f"Not scored: {counted(unlabelled, 'row')} with no target.")
    if not known.any():
        return Report(None, notes)
    prediction = Prediction.join([p.prediction for p in parts if p.prediction is not None])
    given = [part.weights for part in parts if part.weights is not None]
    weights = np.concatenate(given)[known] if given else None
    if (column := model.design.weight_column) is not None and not given:
        notes.append(f"These scores are not weighted, since the rows lack {column!r}.")
    outcome = Outcome(
        y[known], prediction.take(known), model.target_, model.design.average, weights
    )
    found = {metric.name: metric.score(outcome) for metric in metrics}
    notes += [f"{reason}." for _, reason in found.values() if reason]
    scores = {name: score for name, (score, _) in found.items()}
    return Report(pd.DataFrame([{"Model": model.name} | scores]), notes)


def _threshold_note(model: Model, given: float | None) -> list[str]:
    threshold, target = model.threshold if given is None else given, model.target_
    usual = 0.5 if model.design.recipe.kind == "probability" else 0
    if target.positive is None or threshold in (None, usual):
        return []
    return [
        f"Rows are labelled {target.classes[target.positive]!r} when its score is at least the "
        f"threshold {threshold:.4g}, not the usual {usual}."
    ]
