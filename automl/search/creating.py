"""Evaluate and fit one model: a plain one, or one that is made from others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from automl.data.split import Fold
from automl.errors import InputError
from automl.execution.session import Session
from automl.metrics.outcome import Prediction
from automl.modeling.recipe import Combined
from automl.results.aim import default_aim, usual_aim
from automl.results.evaluation import Entry
from automl.results.final import fit_model
from automl.results.history import SearchResult
from automl.results.study import Study
from automl.search import ensembles
from automl.settings.options import FLAG, PROBABILITY
from automl.wording import spelled

_UNBALANCED = (
    "Calibration brings back the true class shares, which undoes fix_imbalance in the labels."
)


def at_probability(study: Study, entry: Entry, threshold: float | None) -> Entry:
    if threshold is None:
        return entry
    PROBABILITY.check("probability_threshold", threshold)
    study.require_two_classes("probability_threshold")
    if entry.recipe.kind != "probability":
        raise InputError(
            f"{spelled('probability_threshold')} needs probabilities, which {entry.recipe.name} "
            "lacks. Use calibrate_model to add them, or optimize_threshold."
        )
    return replace(entry, threshold=threshold)


def _at_usual_threshold(study: Study, entry: Entry, folds: tuple[Fold, ...]) -> Entry:
    """With costs at setup, a model without a threshold of its own gets the cheapest."""
    return usual_aim(study.task, study.metrics).entry(entry) if len(folds) > 1 else entry


def create(study: Study, session: Session, entry: Entry, folds: tuple[Fold, ...]) -> SearchResult:
    row = study.evaluate(_at_usual_threshold(study, entry, folds), folds, session)
    return SearchResult((row,), (fit_model(study, row, session),), row, holdout_uses=row.on_holdout)


def improve(
    study: Study,
    session: Session,
    entry: Entry,
    parts: Sequence[Entry],
    folds: tuple[Fold, ...],
    optimize: str | None,
    choose_better: bool = False,
) -> SearchResult:
    """Evaluate an entry made from `parts`, and fit it or, if asked, a part that beats it."""
    FLAG.check("choose_better", choose_better)
    named = None if optimize is None else study.metrics[optimize]
    entry, *parts = (_at_usual_threshold(study, each, folds) for each in (entry, *parts))
    made = study.evaluate(entry, folds, session)
    study.run(parts, folds, session)
    given = [study.evaluation(part, folds, session) for part in parts]
    metric = named or default_aim(study.scorer, study.metrics, [made, *given]).metric
    rows = [made, *given] if choose_better else [made]
    best = max(rows, key=lambda row: study.scorer.merit(row, metric))
    notes = []
    if best is not made:
        notes, given = [f"{best.name} scored better, and is returned."], []
    elif entry.threshold is None and any(part.threshold is not None for part in parts):
        notes = [
            "A threshold of the models given does not carry over to the new scores. "
            "optimize_threshold chooses one for this model."
        ]
    model = fit_model(study, best, session)
    return SearchResult(tuple(rows), (model,), best, tuple(given), metric, tuple(notes))


def calibrate(
    study: Study, session: Session, given: Entry, method: str, folds: tuple[Fold, ...]
) -> SearchResult:
    study.require_classes("calibrate_model")
    entry, notes = ensembles.calibrate(given, method), []
    if entry.threshold is None and isinstance(given.threshold, int | float):
        study.evaluate(entry, folds, session)
        if (moved := _same_cut(study, entry, given.threshold, folds)) is not None:
            entry = replace(entry, threshold=moved)
            notes.append(f"It calls the same rows as {given.threshold:.4g} did before calibration.")
    if study.options.fix_imbalance and method != "temperature":
        notes.append(_UNBALANCED)
    result = improve(study, session, entry, [given], folds, "Log Loss")
    return replace(result, notes=(*notes, *result.notes))


def _same_cut(study: Study, entry: Entry, cut: float, folds: tuple[Fold, ...]) -> float | None:
    """The calibrated probability at the old cut, unless the curve is flat there."""
    assert isinstance(entry.recipe, Combined)
    kind, positive = entry.recipe.members[0].kind, study.task.target.positive
    near = np.array([cut - 1e-9, cut])
    scores = np.column_stack([1 - near if kind == "probability" else -near, near])
    scores = scores if positive else scores[:, ::-1]
    moved = study.combiner(entry.recipe, folds).combine([Prediction(near, scores, kind)])
    below, at = moved.scores[:, positive]
    return float((below + at) / 2) if below < at else None
