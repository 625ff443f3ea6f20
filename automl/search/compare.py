"""Compare models: run the entries, rank them and fit the best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from automl.data.split import Fold
from automl.errors import Failure, RunError
from automl.execution.scheduler import Watcher
from automl.execution.session import Session
from automl.metrics.threshold import Goal
from automl.modeling.model import Model
from automl.results.aim import Aim, default_aim, usual_aim
from automl.results.evaluation import Entry, Evaluation, unique_id
from automl.results.final import fit_ahead, fit_model
from automl.results.history import SearchResult
from automl.results.leaderboard import leaderboard, ranked
from automl.results.study import Study
from automl.search.candidates import in_running_order, reason_to_skip, requested
from automl.search.racing import Race, race_within_budget
from automl.settings import Compare
from automl.settings.options import as_list
from automl.wording import spelled

_RACE_SHARE_OF_BUDGET = 0.5


def compare(study: Study, request: Compare, watcher: Watcher) -> SearchResult:
    """If it is interrupted or no model finishes, the result still holds every row."""
    named, further = request.sort, [study.metrics[name] for name in as_list(request.metrics)]
    aim = usual_aim(study.task, study.metrics) if named is None else Aim(study.metrics[named])
    folds, notes = study.folds(request.fold, cross_validation=request.cross_validation)
    entries = requested(study, request)
    holdout, error = None, None
    models: list[Model] = []
    if request.holdout:
        study.require_holdout(f"leave {spelled('holdout', True)} out")
    with study.runner.session(
        watcher,
        request.budget_time,
        fit_timeout=request.fit_timeout,
        last_fits=request.n_select,
        strict=request.errors == "raise",
    ) as session:
        contests = {aim: _Contest.of(study, session, request, folds, entries, aim)}

        def rows_for(second: Aim) -> list[Evaluation]:
            contests[second] = _Contest.of(study, session, request, folds, entries, second)
            return contests[second].run()

        first = contests[aim]
        plain: list[Evaluation] = []
        rows: list[Evaluation] = []
        try:
            rows = plain = first.run()
            if not request.settles_metric:
                aim = default_aim(study.scorer, study.metrics, plain, rows_for)
                rows = contests[aim].rows() if aim.reason else plain
            if request.holdout and request.cross_validation:
                holdout = _on_holdout(study, rows, session)
            rows, models = _fit_best(study, rows, aim, request, session)
        except (KeyboardInterrupt, RunError) as stop:
            error, rows = stop, rows or first.rows()
        # The experiment lists the rows as they were asked for, so that any metric can rank them.
        listed = _as_asked(first.rows(), rows) if aim.reason else rows
    raced = any(row.state == "raced out" for row in rows)
    board = leaderboard(
        study.scorer,
        rows,
        aim,
        study.metrics.columns(aim.metric, *further),
        notes=[*notes, study.runner.store.trouble],
        holdout=holdout,
        partial=raced,
    )
    if not (models or error):
        reasons = "\n".join(f"  {row.id} {row.status}" for row in board.rows)
        error = RunError(f"No model gave a result:\n{reasons}")
    on_holdout = [row for row in (*rows, *(holdout or {}).values()) if row.ok and row.on_holdout]
    return SearchResult(
        tuple(listed),
        tuple(models),
        request=request,
        board=board,
        dropped_candidates=raced,
        holdout_uses=len(on_holdout),
        error=error,
    )


@dataclass(frozen=True, eq=False)
class _Contest:
    """The entries of a comparison under one aim. Its rows can be read at any moment."""

    race: Race
    racing: bool
    entries: list[Entry]
    skipped: dict[Entry, Failure]

    @classmethod
    def of(
        cls,
        study: Study,
        session: Session,
        request: Compare,
        folds: tuple[Fold, ...],
        entries: Sequence[Entry],
        aim: Aim,
    ) -> "_Contest":
        if request.tune_threshold:
            goal = Goal(aim.metric)
            entries = [replace(entry, threshold=goal) for entry in entries]
        entries = [aim.entry(entry) for entry in entries]
        reasons = {entry: reason_to_skip(study, request, entry, aim.metric) for entry in entries}
        race = Race(study, session, folds, aim.metric, request.n_select)
        return cls(race, request.race, entries, {e: why for e, why in reasons.items() if why})

    def run(self) -> list[Evaluation]:
        race = self.race
        runnable = in_running_order(race.study, [e for e in self.entries if e not in self.skipped])
        if self.racing:
            race_within_budget(race, runnable, _RACE_SHARE_OF_BUDGET)
        else:
            race.study.run(runnable, race.folds, race.session)
        return self.rows()

    def rows(self) -> list[Evaluation]:
        race = self.race
        rows: list[Evaluation] = []
        for entry in self.entries:
            if why := self.skipped.get(entry):
                row = Evaluation(entry, entry.recipe.id, entry.recipe.name, race.folds, stopped=why)
            else:
                row = race.out.get(entry) or race.study.evaluation(entry, race.folds, race.session)
            rows.append(replace(row, id=unique_id(row.id, rows)))
        return rows


def _as_asked(plain: list[Evaluation], cut: list[Evaluation]) -> list[Evaluation]:
    """A model that only the second race finished has no whole row without its threshold."""
    return [own if own.ok or not other.ok else other for own, other in zip(plain, cut, strict=True)]


def _on_holdout(study: Study, rows: list[Evaluation], session: Session) -> dict[str, Evaluation]:
    """Score each finished model on the holdout, at the threshold that its folds chose."""
    entries = {row.id: Entry(row.recipe, row.threshold) for row in rows if row.ok}
    split = (study.task.split,)
    study.run(list(entries.values()), split, session)
    return {id: study.evaluation(entry, split, session) for id, entry in entries.items()}


def _fit_best(
    study: Study, rows: list[Evaluation], aim: Aim, request: Compare, session: Session
) -> tuple[list[Evaluation], list[Model]]:
    """Fit the leaders. One whose last fit fails has its row marked so, and the next moves up."""
    models: list[Model] = []
    failed: dict[Evaluation, Evaluation] = {}
    leaders = [row for row in ranked(study.scorer, rows, aim.metric) if row.ok]
    fit_ahead(study, leaders[: request.n_select], session)
    for row in leaders:
        if len(models) == request.n_select:
            break
        try:
            models.append(fit_model(study, row, session))
        except RunError as error:
            if request.errors == "raise":
                raise
            failed[row] = row.failed(Failure(str(error)))
    return [failed.get(row, row) for row in rows], models
