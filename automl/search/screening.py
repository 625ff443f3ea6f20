"""Try costly models cheaply, and spare them their folds if they are unlikely to win.

Each meets the leader on the same half of the rows, and is scored on thousands of the others.
A forest gets few trees there. A smaller trial shows how fast the model is catching up.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from automl.data.split import Fold
from automl.errors import Failure
from automl.execution.session import Session
from automl.metrics.registry import Metric
from automl.modeling.recipe import Recipe
from automl.results.evaluation import Entry, Evaluation, scored_rows
from automl.results.study import Study
from automl.results.uncertainty import lead, unit_of

_LEAST_FOLD_ROWS, _ENOUGH_SCORED_ROWS, _LEAST_CLASS_ROWS = 9_000, 8_000, 5
_GROWTH = 4
# A model's lead may yet grow by these shares of its own rise between the trials, and of what the
# other half of the rows gave the leader. Where rows still teach much, forests learn most.
_OF_OWN_RISE, _OF_LEADERS_GAIN = 0.2, 0.7
_RISK = 0.3


@dataclass(frozen=True)
class Screen:
    """`sample` is scored on the rows of `folds`, none of which it holds."""

    study: Study
    folds: tuple[Fold, ...]
    sample: Fold

    @classmethod
    def of(cls, study: Study, folds: tuple[Fold, ...]) -> "Screen | None":
        """None on a small table, and in time order, where the sample would be stale."""
        whole = min(len(fold.train) for fold in folds)
        if len(folds) < 2 or whole < _LEAST_FOLD_ROWS or study.task.splitter.times is not None:
            return None
        count = min(math.ceil(_ENOUGH_SCORED_ROWS / len(folds[0].valid)), len(folds) // 2)
        scored = folds[: max(count, 2)]
        pool = reduce(np.intersect1d, (fold.train for fold in scored))
        rows = np.random.default_rng(study.options.session_id).permutation(pool)[: whole // 2]
        strata = study.task.strata
        rarest = np.bincount(strata[rows], minlength=strata.max() + 1).min()
        if len(rows) < whole // 3 or rarest < _GROWTH * _LEAST_CLASS_ROWS:
            return None
        return cls(study, scored, Fold(rows, scored_rows(scored)))

    def fits(self, entries: Sequence[Entry]) -> list[tuple[Recipe, Fold]]:
        """Each entry's larger trial, then each one's smaller."""
        return [self._trial(entry, step) for step in (0, 1) for entry in entries]

    def losers(
        self,
        entries: Sequence[Entry],
        rival: Entry,
        metric: Metric,
        margin: float,
        session: Session,
    ) -> dict[Entry, Evaluation]:
        """The rows of those unlikely to lead by `margin`. A fit that fails decides nothing."""
        fits = self.fits(entries)
        self.study.runner.run_each(session, [*fits, *((rival.recipe, rows) for _, rows in fits)])
        out = {}
        for entry in entries:
            if row := self._if_beaten(entry, rival, metric, margin, session):
                out[entry] = replace(row, stopped=Failure(self._where(entry), "raced out"))
        session.scheduler.forget_failures(entry.recipe for entry in (*entries, rival))
        return out

    def _if_beaten(
        self, entry: Entry, rival: Entry, metric: Metric, margin: float, session: Session
    ) -> Evaluation | None:
        scorer, trials = self.study.scorer, [self._trial(entry, step) for step in (0, 1)]
        own, own_before = (self._row(entry, *trial, session) for trial in trials)
        bar, bar_before = (self._row(rival, rival.recipe, rows, session) for _, rows in trials)
        if not (own and own_before and bar and bar_before):
            return None

        def gap(first: Evaluation, second: Evaluation) -> float:
            return scorer.merit(first, metric) - scorer.merit(second, metric)

        ahead, whole = (
            lead(scorer, own, bar, metric),
            self.study.evaluation(rival, self.folds, session),
        )
        best_case = (
            ahead.mean
            + ahead.margin(1 / len(self.folds), _RISK)
            + _OF_OWN_RISE * max(ahead.mean - gap(own_before, bar_before), 0)
            + _OF_LEADERS_GAIN * max(gap(whole, bar), 0)
        )
        beaten = best_case <= margin * unit_of(scorer, bar, metric)
        return replace(own, rival=bar) if beaten else None

    def _trial(self, entry: Entry, step: int) -> tuple[Recipe, Fold]:
        """Step 0 is the larger trial. The next has a quarter of its rows and of its trees."""
        (recipe,), rows = entry.recipe.singles, self.sample.train
        thinned = recipe.with_params(trees) if (trees := self._trees(entry, step)) else recipe
        return thinned, Fold(rows[: len(rows) // _GROWTH**step], self.sample.valid)

    def _trees(self, entry: Entry, step: int) -> dict[str, int]:
        """The parameter that thins a forest. An odd number of trees cannot tie a vote."""
        (recipe,) = entry.recipe.singles
        spec = self.study.registry.spec_of(recipe)
        if not (spec and spec.tree_count):
            return {}
        whole = recipe.estimator.get_params()[spec.tree_count]
        return {spec.tree_count: whole // _GROWTH ** (step + 1) | 1}

    def _where(self, entry: Entry) -> str:
        trees = "".join(f", with {count} trees" for count in self._trees(entry, 0).values())
        return f"on a sample of {len(self.sample.train):,} rows{trees}"

    def _row(
        self, entry: Entry, recipe: Recipe, sample: Fold, session: Session
    ) -> Evaluation | None:
        """One fit's predictions, dealt out as if each fold had been fitted on the sample."""
        row = self.study.evaluation(Entry(recipe), (sample,), session)
        parts = tuple(Fold(sample.train, fold.valid) for fold in self.folds)
        if not row.ok or (dealt := row.on_rows_of(parts)) is None:
            return None
        tried = replace(dealt, entry=replace(entry, recipe=recipe))
        return self.study.task.kind.with_threshold(self.study.task, tried)
