"""The entries of a comparison under one aim. Their rows can be read at any moment."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from automl.data.split import Fold
from automl.execution.scheduler import INTERRUPTED
from automl.execution.session import Session
from automl.metrics.threshold import Goal
from automl.results.aim import Aim, default_aim
from automl.results.evaluation import Entry, Evaluation, unique_id
from automl.results.study import Study
from automl.search.candidates import in_running_order, reason_to_skip
from automl.search.racing import Race, race_within_budget
from automl.settings import Compare

_RACE_SHARE_OF_BUDGET = 0.5


class Contest:
    def __init__(
        self,
        study: Study,
        session: Session,
        request: Compare,
        folds: tuple[Fold, ...],
        entries: Sequence[Entry],
        aim: Aim,
    ) -> None:
        self.aim, self._given = aim, entries
        self._study, self._session, self._request, self._folds = study, session, request, folds
        if request.tune_threshold:
            goal = Goal(aim.metric)
            entries = [replace(entry, threshold=goal) for entry in entries]
        self._entries = [aim.entry(entry) for entry in entries]
        self._skipped = {e: reason_to_skip(study, request, e, aim.metric) for e in self._entries}
        self._race = Race(study, session, folds, aim.metric, request.n_select, fits_finalists=True)
        self._latest: dict[Entry, Evaluation] = {}

    def decided(self, *, racing: bool) -> "Contest":
        """Run it. Gives this contest, or the one for the aim that has to stand in for its own."""
        study, rows = self._study, self._run(racing)
        if self._request.settles_metric:
            return self
        others: dict[Aim, Contest] = {}

        def rows_for(aim: Aim) -> list[Evaluation]:
            others[aim] = Contest(
                study, self._session, self._request, self._folds, self._given, aim
            )
            return others[aim]._run(racing)

        return others.get(default_aim(study.scorer, study.metrics, rows, rows_for), self)

    def raced_again_without(self, rows: Sequence[Evaluation]) -> bool:
        """If a last fit failed in `rows`, give those that were stopped for it another race."""
        if not (self._request.race and self._race.out):
            return False
        pairs = zip(self._entries, self.rows(), rows, strict=True)
        failed = {entry: row.stopped for entry, own, row in pairs if own.ok and not row.ok}
        if not failed:
            return False
        self._skipped |= failed
        self._run(racing=True)
        return True

    def _run(self, racing: bool) -> list[Evaluation]:
        study, session = self._study, self._session
        runnable = in_running_order(study, [e for e in self._entries if not self._skipped[e]])
        if racing:
            race_within_budget(self._race, runnable, _RACE_SHARE_OF_BUDGET)
        else:
            # A fit that failed in a race may have had only a sample.
            if self._race.standing:
                session.scheduler.forget_failures(entry.recipe for entry in runnable)
            study.run(runnable, self._folds, session)
        return self.rows()

    def rows(self) -> list[Evaluation]:
        rows: list[Evaluation] = []
        for entry in self._entries:
            row = self._row(entry)
            rows.append(replace(row, id=unique_id(row.id, rows)))
        return rows

    def _row(self, entry: Entry) -> Evaluation:
        if why := self._skipped[entry]:
            return Evaluation(entry, entry.recipe.id, entry.recipe.name, self._folds, stopped=why)
        raced_out = self._race.out.get(entry)
        if raced_out and self._request.race:
            return raced_out
        row = self._evaluation(entry, self._folds)
        return raced_out if raced_out and row.stopped == INTERRUPTED else row

    def standings(self) -> pd.DataFrame:
        """Each model's means over the folds that it has finished. Whole rows come first."""
        scorer, metrics = self._study.scorer, self._study.metrics.columns(self.aim.metric)
        rows = [row for entry in self._entries if (row := self._finished_part(entry))]
        rows.sort(key=lambda r: (r.folds != self._folds, -scorer.merit(r, self.aim.metric)))
        means = [scorer.means(row, *metrics) for row in rows]
        table = pd.DataFrame(means, [row.id for row in rows], [metric.name for metric in metrics])
        table.insert(0, "Folds", [f"{len(row.folds)} of {len(self._folds)}" for row in rows])
        table.insert(0, self.aim.metric.name, table.pop(self.aim.metric.name))
        table.insert(0, "Model", [row.name for row in rows])
        return table

    def _finished_part(self, entry: Entry) -> Evaluation | None:
        record, singles = self._study.runner.record, entry.recipe.singles
        done = tuple(fold for fold in self._folds if all(record(each, fold) for each in singles))
        return row if done and (row := self._evaluation(entry, done)).ok else None

    def _evaluation(self, entry: Entry, folds: tuple[Fold, ...]) -> Evaluation:
        """Choosing thresholds is slow, so a row with scores is kept until it gains a fold."""
        known = self._latest.get(entry)
        if not (known and known.ok and known.folds == folds):
            self._latest[entry] = self._study.evaluation(entry, folds, self._session)
        return self._latest[entry]
