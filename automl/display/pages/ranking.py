"""The sections about the comparison: verdict, leaderboard, search steps and failures."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from automl.display import board as boards
from automl.display.kinds import report_of, words_of
from automl.display.pages.blocks import Block, Board, Bullets, Facts, Section, Table, Text
from automl.display.pages.details import details
from automl.display.pages.performance import Views
from automl.display.privacy import scrubbed
from automl.display.summaries import steps_notes, steps_table
from automl.display.tables import Sheet
from automl.results.leaderboard import Leaderboard
from automl.results.study import Study
from automl.results.verdict import Verdict, shown


def verdict(views: Views, board: Leaderboard) -> Section:
    """The saved model's plain result comes first, and the comparison's verdict after it."""
    study, task, found = views.study, views.study.task, board.verdict
    blocks: list[Block] = []
    if subject := views.holdout or views.folds:
        result = boards.result(task, views.model.name, subject.outcome, subject.on_holdout)
        blocks += [Text(result, "lead"), *map(Text, report_of(task.kind).assurances(subject))]
    lines = found.lines if found else ("No model finished, so there is no winner.",)
    serious = list(task.findings.loc[task.findings["severity"] == "serious", "message"])
    blocks += [Text(message, "warning") for message in serious]
    blocks += [Text(line) for line in lines if line not in serious]
    blocks += [_facts(views, board, found)] if found else []
    return Section("verdict", "Verdict", [*blocks, Text(_method(study, board), "aside")])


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
        dummy = found.dummy_score if board.sort.has_units else round(found.dummy_score, 3)
        remark = f"the dummy, {'' if found.beats_dummy else 'not '}clearly beaten"
        items.append((f"{found.metric} by guessing", shown(dummy), remark))
    if len(found.tied) > 1:
        remark = f"of the {finished} that finished"
        items.append(("Models tied for the lead", str(len(found.tied)), remark))
    return Facts(items)


def _method(study: Study, board: Leaderboard) -> str:
    task, words = study.task, []
    if board.rows and not board.rows[0].on_holdout:
        words.append(
            f"The models were compared by cross-validation, on {len(board.rows[0].folds)} folds: "
            "parts of the training rows, each predicted by a model that did not learn from it."
        )
    words.append(f"The dummy ignores the columns and {words_of(task.kind).DUMMY}.")
    if held := len(task.split.valid):
        words.append(f"The holdout is {held:,} rows that were kept out of training, as a test.")
    return " ".join([*words, _holdout_line(study, board)])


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
        frame["Status"] = [row.state for row in board.rows]
    frame = boards.ranking_first(board, frame)
    by_fold = [study.scorer.fold_scores(row, *board.metrics) for row in board.rows]
    spreads = [s.std(0) if len(s) > 1 else np.full(len(names), np.nan) for s in by_fold]
    lower = [metric.name for metric in board.metrics if not metric.greater_is_better]
    table = Board(
        "board",
        replace(sheet, frame=frame),
        pd.DataFrame(spreads, frame.index, names),
        board.sort.name,
        [*lower, "Behind", *(f"Holdout {name}" for name in lower), "TT (Sec)"],
        [details(study, board, row) for row in board.rows],
    )
    key = [
        "Bold is the best in its column among the models that ran every fold, unless that is "
        "the dummy. ± is the standard deviation over the folds."
    ]
    if any(row.state == "raced out" for row in board.rows):
        key.append(boards.RACED_OUT)
    blocks: list[Block] = [Text(boards.caption(study, board)), table, Text(" ".join(key), "aside")]
    return Section("leaderboard", "Leaderboard", blocks)


def failures(study: Study, board: Leaderboard) -> Section:
    lines = scrubbed(study.task, [*boards.reasons(board), *board.notes])
    lines = [line for line in lines if line != boards.RACED_OUT]  # It is under the table.
    block = Bullets(lines) if lines else Text("Every model ran every fold, with no warning.")
    return Section("failures", "Failures and notes", [block])
