"""The sections about the comparison: verdict, leaderboard, search steps and failures."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from automl.display import board as boards
from automl.display.kinds import report_of
from automl.display.pages.blocks import Block, Board, Bullets, Facts, Section, Table, Text
from automl.display.pages.performance import Views
from automl.display.privacy import scrubbed
from automl.display.summaries import steps_notes, steps_table
from automl.display.tables import Sheet
from automl.results.leaderboard import Leaderboard
from automl.results.study import Study
from automl.results.verdict import Verdict, shown


def verdict(views: Views, board: Leaderboard) -> Section:
    study, found = views.study, board.verdict
    blocks: list[Block] = [Text("No model finished, so there is no winner.", "lead")]
    if found is not None:
        blocks = [*map(Text, found.lines), _facts(views, board, found)]
    if subject := views.holdout or views.folds:
        own = report_of(study.task.kind).assurances(subject)
        result = boards.result(study.task, views.model.name, subject.outcome, subject.on_holdout)
        blocks = [Text(result, "lead"), *map(Text, own), *blocks]
    findings = study.task.findings
    serious = findings.loc[findings["severity"] == "serious", "message"]
    blocks += [Text(message, "warning") for message in serious]
    return Section("verdict", "Verdict", [*blocks, Text(_holdout_line(study, board), "aside")])


def _facts(views: Views, board: Leaderboard, found: Verdict) -> Facts:
    finished = sum(row.ok for row in board.rows)
    items = []
    if not math.isnan(found.expected_score):
        low, high = found.interval
        remark = f"95% interval {shown(low)} to {shown(high)}"
        items.append((f"Expected {found.metric}", shown(found.expected_score), remark))
    if views.holdout and not math.isnan(score := board.sort.score(views.holdout.outcome)[0]):
        items.append((f"Holdout {found.metric}", shown(score), views.model.name))
    if not math.isnan(found.dummy_score):
        remark = "clearly beaten" if found.beats_dummy else "not clearly beaten"
        items.append((f"Dummy's {found.metric}", shown(found.dummy_score), remark))
    if len(found.tied) > 1:
        remark = f"of the {finished} that finished"
        items.append(("Models tied for the lead", str(len(found.tied)), remark))
    return Facts(items)


def _holdout_line(study: Study, board: Leaderboard) -> str:
    """The count includes this report's own use."""
    if not len(study.task.split.valid):
        return "No rows were kept back as a holdout."
    uses = study.history.holdout_uses
    times = "once" if uses == 1 else f"{uses:,} times"
    line = f"The holdout was scored {times} in all." if uses else "The holdout was never scored."
    if board.rows and board.rows[0].on_holdout:
        return f"{line} It chose the winner, so it is no longer an independent test."
    if uses > 1:
        return f"{line} If those scores guided a choice, they now flatter the model chosen."
    return f"{line} It played no part in the ranking."


def sections(study: Study, board: Leaderboard) -> list[Section]:
    found = [_leaderboard(study, board)] if board.rows else []
    if steps := study.history.search.steps:
        words = Text(" ".join(steps_notes(steps)))
        table = Table("steps", Sheet(steps_table(steps, study.sort.name)))
        found.append(Section("search", "The search", [words, table]))
    return found


def _leaderboard(study: Study, board: Leaderboard) -> Section:
    sheet, names = boards.scores_sheet(board), [metric.name for metric in board.metrics]
    frame = sheet.frame
    if not all(row.ok for row in board.rows):
        frame["Status"] = [row.status if row.predictions else row.state for row in board.rows]
    frame = boards.ranking_first(board, frame)
    by_fold = [study.scorer.fold_scores(row, *board.metrics) for row in board.rows]
    spreads = [s.std(0) if len(s) > 1 else np.full(len(names), np.nan) for s in by_fold]
    lower = [metric.name for metric in board.metrics if not metric.greater_is_better]
    table = Board(
        "board",
        replace(sheet, frame=frame),
        pd.DataFrame(spreads, frame.index, names),
        board.sort.name,
        [*lower, *(f"Holdout {name}" for name in lower), "TT (Sec)"],
    )
    key = (
        "± is the standard deviation over the folds, and bold is the best in its column. Tied "
        "models cannot be told apart from the leader. TT is the time to fit and predict one fold."
    )
    blocks: list[Block] = [Text(boards.caption(study, board)), table, Text(key, "aside")]
    return Section("leaderboard", "Leaderboard", blocks)


def failures(study: Study, board: Leaderboard) -> Section:
    lines = scrubbed(study.task, [*boards.reasons(board), *board.notes])
    block = Bullets(lines) if lines else Text("Every model ran every fold, with no warning.")
    return Section("failures", "Failures and notes", [block])
