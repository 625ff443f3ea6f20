"""Try costly models on samples, and spare them their folds if no more rows could make them win.

Each is fitted on growing samples and scored on rows where the leader's out-of-fold predictions are
known. The gain from one sample to the next says how much more the rest of the rows could bring.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
from scipy import special

from automl.data.split import Fold
from automl.errors import Failure
from automl.execution.session import Session
from automl.metrics.registry import Metric
from automl.results.evaluation import Entry, Evaluation, scored_rows
from automl.results.study import Study
from automl.results.uncertainty import unit_of

_LEAST_FOLD_ROWS, _LEAST_SAMPLE, _GROWTH = 6_000, 600, 4
_ENOUGH_SCORED_ROWS, _LEAST_CLASS_ROWS = 8_000, 5
# Learning curves flatten: four times the rows gain at most this share of the last such gain.
_FADING = 0.8
_RISK = 0.1
# A curve can also rise late, so a forecast gets this much more room for each step past the first.
_SURPRISE = 0.01


def can_screen(study: Study, folds: Sequence[Fold], metric: Metric) -> bool:
    """In time order a sample would be staler than the leader's rows, which is no fair test."""
    enough = len(folds) >= 4 and min(len(fold.train) for fold in folds) >= _LEAST_FOLD_ROWS
    return enough and study.task.splitter.times is None and not metric.custom


def screened_out(
    study: Study,
    session: Session,
    entries: Sequence[Entry],
    leader: Evaluation,
    metric: Metric,
    margin: float,
) -> dict[Entry, Evaluation]:
    """The rows of the entries that could not lead by `margin`. A fit that fails decides nothing."""
    whole = len(leader.folds[0].train)
    count = math.ceil(_ENOUGH_SCORED_ROWS / len(leader.folds[0].valid))
    folds = leader.folds[: int(np.clip(count, 2, len(leader.folds) // 2))]
    rival = leader.on_rows_of(folds)
    assert rival is not None
    out: dict[Entry, Evaluation] = {}
    before: dict[Entry, Evaluation] = {}
    alive, samples = list(entries), _samples(study, folds, whole)
    for step, sample in enumerate(samples):
        # One sample decides nothing, so the first two run side by side.
        together = samples[:2][::-1] if step == 0 else [sample]
        study.run(alive, tuple(together), session)
        now = {e: row for e in alive if (row := _by_fold(study, session, e, sample, folds))}
        for entry in now.keys() & before.keys():
            best_case = _best_case(study, rival, before[entry], now[entry], whole, metric)
            if best_case <= margin * unit_of(study.scorer, rival, metric):
                why = Failure(f"on a sample of {len(sample.train):,} rows", "raced out")
                out[entry] = replace(now[entry], stopped=why)
        alive, before = [entry for entry in alive if entry in now and entry not in out], now
    session.scheduler.forget_failures(entry.recipe for entry in entries)
    return out


def _samples(study: Study, folds: Sequence[Fold], whole: int) -> list[Fold]:
    """Nested samples of the rows that all these folds train on, each scored on all their rows."""
    pool = reduce(np.intersect1d, (fold.train for fold in folds))
    pool = np.random.default_rng(study.options.session_id).permutation(pool)
    sizes = [whole // _GROWTH**steps for steps in (4, 3, 2, 1)]
    sizes = [max(size, _LEAST_SAMPLE) for size in sizes if size >= _LEAST_SAMPLE / 2]
    strata, scored = study.task.strata, scored_rows(folds)
    return [
        Fold(pool[:size], scored)
        for size in sizes
        if size <= len(pool)
        and np.bincount(strata[pool[:size]], minlength=strata.max() + 1).min() >= _LEAST_CLASS_ROWS
    ]


def _by_fold(
    study: Study, session: Session, entry: Entry, sample: Fold, folds: Sequence[Fold]
) -> Evaluation | None:
    """One fit's predictions, dealt out as if each fold had been fitted on the sample."""
    row = study.evaluation(Entry(entry.recipe), (sample,), session)
    parts = tuple(Fold(sample.train, fold.valid) for fold in folds)
    if not row.ok or (dealt := row.on_rows_of(parts)) is None:
        return None
    return study.task.kind.with_threshold(study.task, replace(dealt, entry=entry))


def _best_case(
    study: Study,
    leader: Evaluation,
    smaller: Evaluation,
    larger: Evaluation,
    whole: int,
    metric: Metric,
) -> float:
    """An upper bound on the lead that the model would have with all of a fold's rows."""
    scorer, (few, many) = study.scorer, (len(row.folds[0].train) for row in (smaller, larger))
    steps_taken, steps_left = math.log(many / few, _GROWTH), math.log(whole / many, _GROWTH)
    further = _FADING * (1 - _FADING**steps_left) / (1 - _FADING) / steps_taken
    rows = (leader, smaller, larger)
    theirs, was, now = (scorer.merit(row, metric) for row in rows)
    further *= now > was
    theirs_drawn, was_drawn, now_drawn = (scorer.draws(row, metric) for row in rows)
    spread = np.nanstd(now_drawn + further * (now_drawn - was_drawn) - theirs_drawn)
    bound = now + further * (now - was) - theirs + special.ndtri(1 - _RISK) * spread
    bound += _SURPRISE * max(steps_left - 1, 0) * unit_of(scorer, leader, metric)
    return float(bound) if math.isfinite(now + was) else math.inf
