"""Compare models: choose the entries, run them, rank them and fit the best."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from automl.data.split import Fold
from automl.errors import Failure, InputError, RunError
from automl.execution.session import Limits, Session, Watcher
from automl.metrics.registry import Metric
from automl.metrics.threshold import Goal
from automl.modeling.model import Model
from automl.results.evaluation import Entry, Evaluation
from automl.results.final import fit_ahead, fit_model
from automl.results.history import unique_id
from automl.results.leaderboard import Leaderboard, leaderboard, ranked
from automl.results.study import Study
from automl.search.racing import Race, race_within_budget
from automl.settings import Compare
from automl.settings.options import as_list

_RACE_SHARE_OF_BUDGET = 0.5


def compare(
    study: Study, request: Compare, watcher: Watcher, publish: Callable[[Leaderboard], None]
) -> list[Model]:
    """The best models, fitted. The leaderboard is published even if interrupted or all failed."""
    limits = replace(
        Limits.of(request.budget_time),
        fit_timeout=request.fit_timeout,
        refits=request.n_select,
        stop_on_failure=request.errors == "raise",
    )
    sort = study.metrics[request.sort]
    further = [study.metrics[name] for name in as_list(request.metrics)]
    folds, notes = study.folds(request.fold, cross_validation=request.cross_validation)
    entries = _entries(study, request, sort)
    skipped = {
        entry: why for entry in entries if (why := _reason_to_skip(study, request, entry, sort))
    }
    runnable = in_running_order(study, [entry for entry in entries if entry not in skipped])
    study.history.request, study.history.sort, study.history.steps = request, sort.name, []
    holdout: dict[str, Evaluation] | None = None
    models: list[Model] = []
    rows: list[Evaluation] = []
    with study.runner.session(limits, watcher) as session:
        race = Race(study, session, folds, sort, request.n_select)
        try:
            if request.race:
                race_within_budget(race, runnable, _RACE_SHARE_OF_BUDGET)
            else:
                study.run(runnable, folds, session)
            rows = _rows(study, entries, folds, session, skipped, race.out)
            if request.holdout and request.cross_validation:
                holdout = _on_holdout(study, rows, session)
            models = _fit_best(study, rows, sort, request, session)
        finally:
            rows = rows or _rows(study, entries, folds, session, skipped, race.out)
            if not request.cross_validation:
                study.history.holdout_uses += sum(row.ok for row in rows)
            study.history.searched |= bool(race.out)
            for row in rows:
                study.history.add(row)
            board = leaderboard(study, rows, sort, further, partial=bool(race.out), holdout=holdout)
            study.history.board = replace(board, notes=notes + board.notes)
            publish(study.history.board)
    if not models:
        reasons = "\n".join(f"  {row.id} {row.status}" for row in board.rows)
        raise RunError(f"No model gave a result:\n{reasons}")
    return models


def in_running_order(study: Study, entries: Sequence[Entry]) -> list[Entry]:
    """Cheap and usually strong models first, so that a short run still gives useful rows."""

    def order(entry: Entry) -> float:
        specs = [study.registry.spec_of(single) for single in entry.recipe.singles]
        return max(spec.order if spec else float("inf") for spec in specs)

    return sorted(entries, key=order)


def too_large(study: Study, entry: Entry) -> Failure | None:
    """Why a model that nobody named should not run on a table of this size."""
    size = study.size
    for single in entry.recipe.singles:
        spec = study.registry.spec_of(single)
        needed = study.fit_bytes(single, size)
        if spec and spec.most_rows and size.rows > spec.most_rows:
            why = f"too slow past {spec.most_rows:,} training rows"
        elif spec and spec.most_width and size.width > spec.most_width:
            why = f"too slow past {spec.most_width:,} columns"
        elif needed > study.runner.free_memory:
            why = f"it may need {needed / 2**30:.0f} GB of memory"
        else:
            continue
        return Failure(f"{why}; name it in include to run it anyway", "skipped")
    return None


def _entries(study: Study, request: Compare, sort: Metric) -> list[Entry]:
    """In registry order, then the user's own models in the order given."""
    registry = study.registry
    excluded = {registry[id].id for id in as_list(request.exclude)}
    engines = {registry[id].id: engine for id, engine in (request.engine or {}).items()}
    if request.include is None:
        ids, own = {spec.id for spec in registry if spec.turbo or not request.turbo}, []
    else:
        ids = {registry[each].id for each in as_list(request.include) if isinstance(each, str)}
        own = [each for each in as_list(request.include) if not isinstance(each, str)]
    if idle := set(engines) - (ids - excluded):
        raise InputError(f"engine names {min(idle)!r}, which is not among the models compared.")
    wanted = [spec for spec in registry if spec.id in ids - excluded]
    # Without its extra, catboost is an error if it was named, and otherwise left out.
    entries = [
        study.entry(spec.id, engines.get(spec.id))
        for spec in wanted
        if request.include is not None or spec.installed
    ]
    entries += [study.entry(model) for model in own]
    if not entries:
        raise InputError("include and exclude leave no model to compare. See models() for the ids.")
    if request.probability_threshold is not None:
        study.require_two_classes("probability_threshold")
    if request.tune_threshold:
        study.require_two_classes("tune_threshold")
    rule = Goal(sort) if request.tune_threshold else request.probability_threshold
    return entries if rule is None else [replace(entry, threshold=rule) for entry in entries]


def _reason_to_skip(study: Study, request: Compare, entry: Entry, sort: Metric) -> Failure | None:
    kind = entry.recipe.kind
    if reason := sort.lacks(kind):
        return Failure(reason, "skipped")
    if request.probability_threshold is not None and kind != "probability":
        return Failure(
            "probability_threshold needs probabilities, which calibrate_model can add", "skipped"
        )
    return study.obstacle(entry) or (too_large(study, entry) if request.include is None else None)


def _rows(
    study: Study,
    entries: list[Entry],
    folds: tuple[Fold, ...],
    session: Session,
    skipped: dict[Entry, Failure],
    raced_out: dict[Entry, Evaluation],
) -> list[Evaluation]:
    rows: list[Evaluation] = []
    for entry in entries:
        if entry in skipped:
            row = Evaluation(
                entry, entry.recipe.id, entry.recipe.name, folds, stopped=skipped[entry]
            )
        else:
            row = raced_out.get(entry) or study.evaluation(entry, folds, session)
        rows.append(replace(row, id=unique_id(row.id, [other.id for other in rows])))
    return rows


def _on_holdout(study: Study, rows: list[Evaluation], session: Session) -> dict[str, Evaluation]:
    """Score each finished model on the holdout, at the threshold that its folds chose."""
    entries = {row.id: Entry(row.recipe, row.threshold) for row in rows if row.ok}
    split = (study.task.split,)
    study.run(list(entries.values()), split, session)
    scored = {id: study.evaluation(entry, split, session) for id, entry in entries.items()}
    study.history.holdout_uses += sum(row.ok for row in scored.values())
    return scored


def _fit_best(
    study: Study, rows: list[Evaluation], sort: Metric, request: Compare, session: Session
) -> list[Model]:
    """Fit the leaders. One whose last fit fails is marked so in `rows`, and the next moves up."""
    models: list[Model] = []
    leaders = [row for row in ranked(study, rows, sort) if row.ok]
    fit_ahead(study, leaders[: request.n_select], session)
    for row in leaders:
        if len(models) == request.n_select:
            break
        try:
            models.append(fit_model(study, row, session))
        except RunError as error:
            if request.errors == "raise":
                raise
            rows[rows.index(row)] = row.failed(Failure(str(error)))
    return models
