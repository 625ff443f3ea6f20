"""Run the folds in rounds, and stop the models that cannot win by a margin that matters.

Every decision reads scores alone, so the result is the same for any timing or worker count.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from automl.data.split import Fold
from automl.errors import Failure
from automl.execution.session import Session
from automl.metrics.registry import Metric
from automl.metrics.threshold import Goal
from automl.modeling.recipe import Combined, Recipe, Single
from automl.results.evaluation import Entry, Evaluation, scored_rows
from automl.results.study import Study
from automl.results.uncertainty import lead, unit_of
from automl.search.screening import Screen

MARGIN = 0.002
RISK = 0.01
FIRST_SAMPLE, SAMPLE_GROWTH = 2_500, 4
# Below this, the screen costs a costly model less than the first samples would.
_QUICK_SCREEN_ROWS = 80_000
_CLOSE = 0.01
_SAFE_SHARE = 0.1
_LEAST_FREEDOM = 10
_ENOUGH_ROWS, _ENOUGH_OF_A_CLASS = 100_000, 5_000
_SAMPLED_FOLDS, _MOST_SAMPLE_VALID = 2, 10_000


@dataclass
class Race:
    """`finalists` models always finish. `risk` is the chance allowed of one wrong stop.

    With `fits_finalists`, the caller goes on to fit them on all the training rows.
    """

    study: Study
    session: Session
    folds: tuple[Fold, ...]
    metric: Metric
    finalists: int = 1
    risk: float = RISK
    margin: float = MARGIN
    fits_finalists: bool = False

    def __post_init__(self) -> None:
        self.out: dict[Entry, Evaluation] = {}
        self.standing: list[Evaluation] = []

    def run(self, entries: Sequence[Entry], session: Session) -> None:
        """Race until every entry is in `out`, has failed, or has run every fold.

        If time runs out first, `standing` holds the last whole round, best first.
        """
        while entries:
            self.out.clear()
            lost = self._heats(list(entries), session)
            # Models may have been stopped for trailing one that has since failed.
            if not (lost and self.out) or session.seconds_left() <= 0:
                return
            entries = [entry for entry in entries if entry not in lost]

    def _heats(self, alive: list[Entry], session: Session) -> list[Entry]:
        """Run the rounds. Gives the entries that failed, as soon as that affects a decision."""
        screen = self._screen(alive, session)
        quick_screen = screen and len(screen.sample.train) < _QUICK_SCREEN_ROWS
        waiting = [entry for entry in alive if quick_screen and self._is_costly(entry)]
        alive = [entry for entry in alive if entry not in waiting]
        before: dict[Entry, Evaluation] = {}
        lost: list[Entry] | None = None
        for folds in self._samples():
            if len(alive) > self.finalists:
                lost = self._heat(alive, folds, session, partial(self._beaten_on_sample, before))
                if lost is not None:
                    return lost
                before = {row.entry: row for row in self.standing}
                alive = self._still_in(alive)
        alive += waiting
        costly = [entry for entry in alive if self._is_costly(entry)]
        cheap = [entry for entry in alive if entry not in costly]
        if screen and costly and len(cheap) >= self.finalists:
            if (lost := self._on_folds(cheap, session, screen.fits(costly))) and self.out:
                return lost
            for bar in self.standing[self.finalists - 1 : self.finalists]:
                self.out |= screen.losers(costly, bar.entry, self.metric, self.margin, session)
            alive = self._still_in(cheap) + [entry for entry in costly if entry not in self.out]
        return self._on_folds(alive, session)

    def _screen(self, entries: list[Entry], session: Session) -> Screen | None:
        """Under a budget every model should have a first fold before any has its last."""
        mixed = 0 < sum(map(self._is_costly, entries)) <= len(entries) - self.finalists
        return Screen.of(self.study, self.folds) if mixed and not session.budget.limited else None

    def _is_costly(self, entry: Entry) -> bool:
        spec = isinstance(entry.recipe, Single) and self.study.registry.spec_of(entry.recipe)
        return bool(spec and spec.costly)

    def _on_folds(
        self, alive: list[Entry], session: Session, later: Sequence[tuple[Recipe, Fold]] = ()
    ) -> list[Entry]:
        """`later` holds fits that will be needed afterwards."""
        cross_fitted = any(
            isinstance(e.threshold, Goal) or isinstance(e.recipe, Combined) for e in alive
        )
        # A stop with one fold to go would save little, and rest on that one fold's luck.
        total = len(self.folds)
        for count in range(2 if cross_fitted else 1, total if total < 5 else total - 1):
            if len(alive) > self.finalists:
                self.study.runner.anticipate(session, [*later, *self._likely(alive, count)])
                lost = self._heat(alive, self.folds[:count], session, self._beaten_on_folds)
                if lost is not None:
                    return lost
                alive = self._still_in(alive)
        self.study.runner.anticipate(session, [*later, *self._likely(alive, total)])
        self._heat(alive, self.folds, session, lambda row, rival: None)
        if session.seconds_left() <= 0:
            return []
        return [entry for entry in alive if entry not in self._still_in(alive)]

    def _likely(self, alive: list[Entry], done: int) -> list[tuple[Recipe, Fold]]:
        """What would follow a round of `done` folds: all the leaders' fits, and one of the rest."""
        rows = self.study.task.split.train
        last = [Fold(rows, rows[:0])] if self.fits_finalists else []
        leaders = [row.recipe for row in self.standing[: self.finalists]]
        return [
            *itertools.product(leaders, [*self.folds[done:], *last]),
            *itertools.product((entry.recipe for entry in alive), self.folds[done : done + 1]),
        ]

    def _heat(
        self,
        alive: list[Entry],
        folds: tuple[Fold, ...],
        session: Session,
        beaten: Callable[[Evaluation, Evaluation], str | None],
    ) -> list[Entry] | None:
        """Run one round. Gives None if the race can go on.

        Otherwise time ran out, or an entry failed after others were stopped, perhaps for
        trailing it. Then this gives the entries that failed, for a new start without them.
        """
        standing = self._round(alive, folds, session)
        if session.seconds_left() <= 0 and len(standing) < len(alive):
            self.standing = self.standing or standing
            return []
        self.standing = standing
        lost = [entry for entry in alive if entry not in self._still_in(alive)]
        if lost and self.out:
            return lost
        for row in standing[self.finalists :]:
            if why := beaten(row, standing[self.finalists - 1]):
                rival = None if folds[0] in self.folds else standing[0]
                self.out[row.entry] = replace(row, stopped=Failure(why, "raced out"), rival=rival)
        return None

    def _still_in(self, entries: list[Entry]) -> list[Entry]:
        scored = {row.entry for row in self.standing}
        return [entry for entry in entries if entry in scored and entry not in self.out]

    def _round(
        self, entries: list[Entry], folds: tuple[Fold, ...], session: Session
    ) -> list[Evaluation]:
        """The entries that have a score on these folds, best first."""
        # Slowest first, so that the round does not end with one worker busy and the rest idle.
        timed = session.budget.limited
        seconds = {} if timed else {row.entry: sum(row.seconds) for row in self.standing}
        self.study.run(sorted(entries, key=lambda e: -seconds.get(e, 0)), folds, session)
        rows = [self.study.evaluation(entry, folds, session) for entry in entries]
        merits = {row: self.study.scorer.merit(row, self.metric) for row in rows}
        return sorted(
            (row for row in rows if merits[row] > -math.inf), key=lambda row: -merits[row]
        )

    def _samples(self) -> list[tuple[Fold, ...]]:
        """Growing samples of the first folds' training rows, each well short of the whole."""
        folds = self.folds[:_SAMPLED_FOLDS]
        sizes, size = [], FIRST_SAMPLE
        while size * SAMPLE_GROWTH <= min(len(fold.train) for fold in folds):
            sizes.append(size)
            size *= SAMPLE_GROWTH
        if len(sizes) < 2:  # One sample cannot show who is catching up.
            return []
        generator = np.random.default_rng(self.study.options.session_id)
        shuffled = [(generator.permutation(f.train), generator.permutation(f.valid)) for f in folds]
        y = self.study.task.strata
        return [
            tuple(Fold(train[:size], valid[:_MOST_SAMPLE_VALID]) for train, valid in shuffled)
            for size in sizes
            # A sample must hold a few rows of every class for any model to be judged on it.
            if all(
                np.bincount(y[train[:size]], minlength=y.max() + 1).min() >= 5
                for train, _ in shuffled
            )
        ]

    def _beaten_on_folds(self, row: Evaluation, rival: Evaluation) -> str | None:
        """Bound what the row's mean over all folds could be, given those it has run."""
        done, scorer = len(row.folds), self.study.scorer
        behind = lead(scorer, rival, row, self.metric)
        if not self.metric.has_units:
            # Agreeing on a few rows is no proof of agreeing on all: count two more that differ.
            unseen = 2 * done / self._rows_that_count(row) ** 2
            behind = replace(
                behind,
                variance=behind.variance + unseen,
                freedom=max(behind.freedom, _LEAST_FREEDOM),
            )
        best_case = behind.margin(1 / done - 1 / len(self.folds), self.risk) - behind.mean
        return (
            f"after {done} of {len(self.folds)} folds"
            if best_case <= self.margin * unit_of(scorer, rival, self.metric)
            else None
        )

    def _rows_that_count(self, row: Evaluation) -> int:
        """Every metric but accuracy is moved most by a row of the rarer class."""
        task = self.study.task
        if self.metric.id == "acc" or task.target.positive is None:
            return len(row.rows)
        return max(1, int(np.bincount(task.y[row.rows], minlength=2).min()))

    def _beaten_on_sample(
        self, before: dict[Entry, Evaluation], row: Evaluation, rival: Evaluation
    ) -> str | None:
        """Clearly behind, even if it went on catching up as fast as it last did."""
        if not before:
            return None
        scorer, metric, rows = self.study.scorer, self.metric, len(row.folds[0].train)
        behind = lead(scorer, rival, row, metric)
        # Two folds that differ by luck would leave so little freedom that no gap could count.
        behind = replace(behind, freedom=max(behind.freedom, _LEAST_FREEDOM))
        earlier = scorer.merit(before[rival.entry], metric) - scorer.merit(
            before[row.entry], metric
        )
        steps_left = math.log(len(self.folds[0].train) / rows, SAMPLE_GROWTH)
        gap = behind.mean - max(earlier - behind.mean, 0) * steps_left
        # A close model can still overtake, and a larger sample is a cheap way to see.
        patience = _CLOSE * unit_of(scorer, rival, self.metric) if steps_left >= 2 else 0
        beaten = gap > patience + behind.margin(1 / len(row.folds), self.risk)
        return f"on a sample of {rows:,} rows" if beaten else None


def folds_to_race(study: Study, folds: tuple[Fold, ...]) -> tuple[Fold, ...]:
    """The first folds that score so many independent rows that more would change nothing."""
    # In time order, or from the user's own splitter, the first folds may be unlike the rest.
    own_splitter = not isinstance(study.task.settings.fold_strategy, str)
    if own_splitter or study.task.splitter.times is not None:
        return folds
    strata = study.task.strata
    for count in range(2, len(folds)):
        rows = np.unique(scored_rows(folds[:count]))
        rarest = np.bincount(strata[rows], minlength=strata.max() + 1).min()
        if rarest >= _ENOUGH_OF_A_CLASS and len(np.unique(study.task.units[rows])) >= _ENOUGH_ROWS:
            return folds[:count]
    return folds


def race_within_budget(
    race: Race,
    entries: Sequence[Entry],
    share: float,
    then: Callable[[Sequence[Entry]], list[Entry]] = lambda entries: [],
) -> None:
    """Race for a share of the time left, then finish the survivors one by one, best first.

    `then` picks entries to finish straight after the leader, whether they survived or not.
    """
    race.run(entries, race.session.share_of_rest(share))
    by_standing = [*(row.entry for row in race.standing), *entries]
    survivors = [entry for entry in by_standing if entry not in race.out]
    fallback = _fallback(race)
    for entry in fallback:
        race.out.pop(entry, None)
    order = dict.fromkeys([*fallback, *survivors[:1], *then(entries), *survivors[1:]])
    race.study.run(list(order), race.folds, race.session)


def _fallback(race: Race) -> list[Entry]:
    """The best quick model after an unfinished leader, whose other folds may take far longer."""
    study, folds = race.study, race.folds
    seconds_left = race.session.seconds_left() * study.runner.workers

    def share_of_time(row: Evaluation) -> float:
        per_row = sum(row.seconds) / sum(len(fold.train) for fold in row.folds)
        rows = sum(len(fold.train) for fold in folds if fold not in row.folds)
        return per_row * rows / seconds_left

    if not race.standing or race.standing[0].folds == folds or not 0 < seconds_left < math.inf:
        return []
    beaten = sorted(race.out.values(), key=lambda row: -study.scorer.merit(row, race.metric))
    others = (*race.standing[1:], *beaten)
    return [row.entry for row in others if share_of_time(row) < _SAFE_SHARE][:1]
