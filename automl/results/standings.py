"""The leaderboard of a whole experiment, as it stands after every call so far."""

from automl.execution.session import Session
from automl.modeling.model import Model
from automl.results.aim import Aim, default_aim
from automl.results.final import fit_model
from automl.results.history import SearchResult
from automl.results.leaderboard import Leaderboard, leaderboard
from automl.results.study import Study
from automl.settings import Auto
from automl.settings.options import as_list


def overall(study: Study, sort: str | None = None) -> Leaderboard:
    """Everything evaluated so far, ranked as the last search was unless `sort` says else."""
    history, request = study.history, study.history.search.request
    aim = _aim(study) if sort is None else Aim.at(study.metrics[sort])
    asked = as_list(getattr(request, "metrics", None))
    further = [study.metrics[name] for name in asked if name in study.metrics]
    rows = (aim.row(study.task, row) for row in reversed(history.rows))
    return leaderboard(
        study.scorer,
        list({row.key: row for row in rows}.values())[::-1],
        aim,
        study.metrics.columns(aim.metric, *further),
        notes=[study.runner.store.trouble],
        partial=history.dropped_candidates,
        option="optimize" if isinstance(request, Auto) else "sort",
    )


def current(study: Study) -> Leaderboard:
    """The last search's leaderboard, or everything's if the rows or metrics have changed since."""
    board, metrics = study.history.board, study.metrics
    if board and set(metrics.columns()) <= set(board.metrics) <= set(metrics):
        return board
    return overall(study)


def leader(study: Study, board: Leaderboard, session: Session) -> Model:
    """The board's first row, fitted on the training rows."""
    board.require_verdict()
    study.history.add(SearchResult(chosen=board.rows[0]))
    return fit_model(study, board.rows[0], session)


def _aim(study: Study) -> Aim:
    board, request = study.history.search.board, study.history.search.request
    if board and request and board.sort in list(study.metrics):
        if board.aim.reason:
            return board.aim
        if request.settles_metric:
            return Aim.at(board.sort)
    return default_aim(study.scorer, study.metrics, study.history.rows)
