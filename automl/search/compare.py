"""Compare models: run the entries, rank them and fit the best."""

from automl.errors import Failure, RunError
from automl.execution.scheduler import Watcher
from automl.execution.session import Session
from automl.modeling.model import Model
from automl.results.aim import Aim, usual_aim
from automl.results.evaluation import Entry, Evaluation, scored_rows
from automl.results.final import fit_ahead, fit_model
from automl.results.history import SearchResult
from automl.results.leaderboard import leaderboard, ranked
from automl.results.study import Study
from automl.results.verdict import shown
from automl.search.candidates import refit_notes, requested
from automl.search.contest import Contest
from automl.search.racing import folds_to_race
from automl.settings import Compare
from automl.settings.options import as_list
from automl.wording import spelled

_LARGE_ROWS = 10_000


def compare(study: Study, request: Compare, watcher: Watcher) -> SearchResult:
    """If it is interrupted or no model finishes, the result still holds every row."""
    named, further = request.sort, [study.metrics[name] for name in as_list(request.metrics)]
    aim = usual_aim(study.task, study.metrics) if named is None else Aim.at(study.metrics[named])
    if not request.cross_validation:  # No threshold is chosen on the holdout.
        aim = Aim(aim.metric)
    folds, notes = study.folds(request.fold, cross_validation=request.cross_validation)
    if (
        request.race
        and request.fold is None
        and len(few := folds_to_race(study, folds)) < len(folds)
    ):
        notes.append(
            f"The race used {len(few)} of the {len(folds)} folds, as those score "
            f"{len(scored_rows(few)):,} rows. Leave {spelled('race', True)} out for all."
        )
        folds = few
    entries = requested(study, request)
    notes += refit_notes(request)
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
        first = contest = Contest(study, session, request, folds, entries, aim)
        watcher.follow(lambda: contest.standings())
        rows: list[Evaluation] = []
        try:
            if _winner_first(study, request):
                watcher.begin("finding the winner")
                contest = first.decided(racing=True)
                _, models = _fit_best(study, contest.rows(), contest.aim, request, session)
                watcher.announce(_settled(contest, models))
            contest = first.decided(racing=request.race)
            while not rows or contest.raced_again_without(rows):
                rows = contest.rows()
                if request.holdout and request.cross_validation:
                    holdout = _on_holdout(study, rows, session)
                rows, models = _fit_best(study, rows, contest.aim, request, session)
        except (KeyboardInterrupt, RunError) as stop:
            error, rows = stop, rows or contest.rows()
        # The experiment lists the rows as they were asked for, so that any metric can rank them.
        aim, listed = contest.aim, rows if contest is first else _as_asked(first.rows(), rows)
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


def _winner_first(study: Study, request: Compare) -> bool:
    """Whether to race before the other fits. Under limits, a sample's fit could cost a row."""
    limited = request.budget_time or request.fit_timeout or request.errors == "raise"
    long = request.cross_validation and study.size.rows >= _LARGE_ROWS
    return long and not (request.race or limited)


def _settled(contest: Contest, models: list[Model]) -> str:
    if not models:
        return ""
    name = contest.aim.metric.name
    return (
        f"The winner is settled: {models[0].name}, with {name} "
        f"{shown(contest.standings()[name].iloc[0], 4)}. No other model is likely to beat it by a "
        "margin that matters, so you may stop the remaining fits with Ctrl-C."
    )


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
