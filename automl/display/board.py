"""How a leaderboard is shown: its best cells, its narrow form, and the lines around it."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median_low

import numpy as np
import pandas as pd

from automl.arrays import Array
from automl.data.task import Task
from automl.display.kinds import words_of
from automl.display.tables import LEAST_NAME_WIDTH, Sheet, terminal
from automl.metrics.outcome import Outcome, Prediction
from automl.modeling.recipe import BASELINE
from automl.results.evaluation import Evaluation, outcome_of
from automl.results.leaderboard import Leaderboard
from automl.results.study import Study
from automl.settings import Compare
from automl.settings.options import as_list
from automl.wording import spelled

RACED_OUT = (
    "A model that was raced out fell clearly behind and was stopped early. Its scores are from "
    "fewer rows, so they may look better than the leader's, and are never marked best. Behind is "
    "how much better the leader did on those same rows. For a model that stopped on a sample, "
    "it is the gap to the model that it lost to there, which learned from the same sample."
)
_SHORT_STATES = {"raced out": "raced", "timed out": "timeout"}
_USUAL_COLUMNS, _REACH = 10, 8


def board_sheet(board: Leaderboard, digits: int = 4) -> Sheet:
    """Only rows that were tested against the leader can hold a best value.

    The dummy's is not marked, as a guess that tops a column shows only that the metric misleads.
    """
    whole = board.table[board.table["Tied"].notna()]
    best = set()
    for metric in board.metrics:
        merits = metric.sign * whole[metric.name]
        at_top = merits >= merits.max() - 1e-12 * abs(merits.max())
        best |= {(id, metric.name) for id in whole.index[at_top] if id != BASELINE}
    return Sheet(board.table, digits, best)


def scores_sheet(board: Leaderboard, digits: int = 4) -> Sheet:
    """Without the columns of prose, which `reasons` gives."""
    sheet = board_sheet(board, digits)
    return replace(sheet, frame=sheet.frame.drop(columns=["Status", "Note"], errors="ignore"))


def notebook_board(board: Leaderboard, digits: int) -> Sheet:
    """Reasons move below the table, as a notebook hides what does not fit."""
    sheet = scores_sheet(board, digits)
    frame = sheet.frame
    if not all(row.ok for row in board.rows):
        frame["Status"] = [row.state for row in board.rows]
    wide = frame.shape[1] > _USUAL_COLUMNS
    return replace(sheet, frame=ranking_first(board, frame) if wide else frame)


def terminal_board(board: Leaderboard, digits: int, width: int) -> str:
    """Reasons move below the table, and names are wrapped or left out before any score is."""
    sheet = scores_sheet(board, digits)
    frame = sheet.frame
    if not all(row.ok for row in board.rows):
        pairs = zip(board.rows, frame.pop("Tied"), strict=True)
        frame["Status"] = [_standing(board, row, tied) for row, tied in pairs]

    def spare() -> int:
        return width - len(terminal(replace(sheet, frame=frame), 10_000).split("\n")[1])

    if spare() < 0 or "Status" in frame:
        frame = frame.rename(columns={"TT (Sec)": "TT"})
    if spare() < 0:
        frame["Model"] = frame["Model"].str.replace(r" (Classifier|Regressor)\b", "", regex=True)
    names = frame.pop("Model")
    room = spare()
    if room > LEAST_NAME_WIDTH:
        frame.insert(0, "Model", names)
    elif room < 0:
        frame = ranking_first(board, frame)
    return terminal(replace(sheet, frame=frame), width)


def _standing(board: Leaderboard, row: Evaluation, tied: bool) -> str:
    """`Tied` and `Status` in one word."""
    if not row.ok:
        return _SHORT_STATES.get(row.state, row.state)
    return (
        "leads" if row is board.rows[0] else "-" if pd.isna(tied) else "tied" if tied else "behind"
    )


def ranking_first(board: Leaderboard, frame: pd.DataFrame) -> pd.DataFrame:
    """For a table too wide to see at once: what bears on the ranking comes first."""
    name = board.sort.name
    wanted = ["Model", name, "Behind", "Threshold", f"Holdout {name}", "Tied", "Status", "TT (Sec)"]
    first = [column for column in wanted if column in frame]
    return frame[[*first, *frame.columns.drop(first)]]


def reasons(board: Leaderboard) -> list[str]:
    """Each status and note once, with the models that it applies to."""
    by_reason: dict[str, list[str]] = {}
    for column in board.table.columns.intersection(["Status", "Note"]):
        for id, reason in board.table[column].items():
            if reason not in ("ok", ""):
                by_reason.setdefault(reason, []).append(str(id))
    lines = [f"{', '.join(ids)}: {reason}" for reason, ids in by_reason.items()]
    return lines + [RACED_OUT] * any(row.state == "raced out" for row in board.rows)


def caption(study: Study, board: Leaderboard) -> str:
    """What the numbers are: which rows, which order, which class."""
    task, leader = study.task, board.rows[0]
    if leader.on_holdout:
        rows = f"Scores on the {len(task.split.valid):,} holdout rows"
    else:
        rows = (
            f"Means over {len(leader.folds)} folds of the {len(task.split.train):,} training rows"
        )
    return f"{rows}, ranked by {board.sort.name}. {class_line(study)}{_left_out(study, board)}"


def _left_out(study: Study, board: Leaderboard) -> str:
    request, ids = study.history.search.request, {row.recipe.id for row in board.rows}
    if not isinstance(request, Compare) or request.include is not None or not request.turbo:
        return ""
    ids |= {study.registry[id].id for id in as_list(request.exclude)}
    slow = [s.id for s in study.registry if s.installed and not s.turbo and s.id not in ids]
    return f" Left out as slow: {', '.join(slow)}; {spelled('turbo', False)} adds them." * bool(
        slow
    )


def class_line(study: Study) -> str:
    target = study.task.target
    if not target.classes:
        return f"Target: {target.name}."
    if target.positive is None:
        return f"{len(target.classes)} classes, {study.task.settings.average} average."
    return f"Positive class: {target.classes[target.positive]}."


def result(task: Task, name: str, outcome: Outcome, on_holdout: bool) -> str:
    """How a model did, for a reader who knows no metric."""
    rows = "held-out rows" if on_holdout else "rows in cross-validation"
    weighted = "" if outcome.weights is None else ", counted by weight"
    said = words_of(task.kind).result(task, outcome)
    return f"On {len(outcome.y):,} {rows}{weighted}, {name} {said}"


def conclusion(study: Study, board: Leaderboard) -> list[str]:
    """The winner's plain result, then the verdict."""
    if board.verdict is None:
        return []
    row = next(row for row in board.rows if row.id == board.verdict.winner)
    return [
        result(study.task, row.name, pooled(study.task, row), row.on_holdout),
        *board.verdict.lines,
    ]


def pooled(task: Task, row: Evaluation) -> Outcome:
    return outcome_of(task, row.rows, Prediction.join(row.predictions))


def within_reach(scores: Sequence[Array]) -> tuple[float, float]:
    """The range to draw, given each row's scores with the leader's first.

    One very poor model must not squeeze the rest into a dot.
    """
    known = [each for each in scores if len(each) and not np.isnan(each).any()]
    best, every = known[0].mean(), np.concatenate(known)
    gaps = [np.abs(each - best).max() for each in known]
    reach = _REACH * max(median_low(gaps), gaps[0]) or np.inf
    return max(every.min(), best - reach), min(every.max(), best + reach)
