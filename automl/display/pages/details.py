"""What each row of the leaderboard opens to. All of it comes from the stored predictions."""

import math
from collections.abc import Iterator
from numbers import Number
from typing import Any

import pandas as pd

from automl.display.board import pooled
from automl.display.fold_tables import fold_table, weights_note
from automl.display.kinds import report_of, words_of
from automl.display.pages.blocks import Block, Details, Table, Text
from automl.display.privacy import scrubbed
from automl.display.tables import Sheet
from automl.display.text import short
from automl.modeling.recipe import BASELINE, Combined, Single
from automl.results.evaluation import Evaluation
from automl.results.leaderboard import Leaderboard
from automl.results.study import Study
from automl.results.uncertainty import ALPHA, lead
from automl.results.verdict import shown

_LONGEST_VALUE = 60


def details(study: Study, board: Leaderboard, row: Evaluation) -> Details:
    task, own = study.task, board.table.loc[row.id]
    lines = [*_against_winner(study, board, row), *_made_of(study, row)]
    said = [words for words in (own["Status"], own.get("Note")) if words not in ("ok", "", None)]
    lines += [f"{words[0].upper()}{words[1:].rstrip('.')}." for words in said]
    blocks: list[Block] = []
    if row.predictions:
        outcome = pooled(task, row)
        result = words_of(task.kind).result(task, outcome)
        lines.insert(0, f"On {len(outcome.y):,} rows, it {result}")
        blocks += report_of(task.kind).mistakes(outcome)
        scores = fold_table(study, row, list(dict.fromkeys([board.sort, *board.metrics])))
        blocks += [Text("Scores in each fold", "heading"), Table("", Sheet(scores))]
    blocks.append(Text("Parameters", "heading"))
    blocks += [Text(line, "aside") for line in scrubbed(task, map(_described, row.recipe.singles))]
    return Details(f"{row.name} [{row.id}]", scrubbed(task, lines), blocks)


def _against_winner(study: Study, board: Leaderboard, row: Evaluation) -> Iterator[str]:
    tied, metric = board.table.loc[row.id, "Tied"], board.sort
    if board.verdict is None or pd.isna(tied):
        if not math.isnan(gap := board.table.loc[row.id].get("Behind", math.nan)):
            who = f"sample, {row.rival.name}" if row.rival else "rows, the leader"
            yield f"On the same {who} did better on {metric.name} by {shown(gap, 4)}."
        return
    winner = next(each for each in board.rows if each.id == board.verdict.winner)
    if row is winner:
        yield "It is the winner."
        return
    if study.task.kind.row_note(study.task, row):  # Wild predictions give no useful interval.
        return
    behind = lead(study.scorer, winner, row, metric)
    gap, margin = -metric.sign * behind.mean, behind.margin(1 / len(row.folds), ALPHA / 2)
    interval = f" (95% interval {shown(gap - margin, 4)} to {shown(gap + margin, 4)})"
    yield (
        f"On the same rows, its {metric.name} differs from the winner's by {shown(gap, 4)}"
        f"{interval * math.isfinite(margin)}."
    )
    standing = "tied with the winner" if tied else "clearly behind"
    # The test of ties looks at every model at once, so near the line it can differ from one pair's.
    differs = bool(tied) != (abs(gap) <= margin)
    yield f"It is {standing}{', by a test of all the models together' * differs}."


def _made_of(study: Study, row: Evaluation) -> Iterator[str]:
    recipe = row.recipe
    if isinstance(recipe, Combined):
        members = ", ".join(f"{member.name} [{member.id}]" for member in recipe.members)
        method = recipe.combiner.method
        what = f"{method} calibration" if len(recipe.members) == 1 else method
        weights = weights_note(study, row) if row.ok else ""
        yield f"It is the {what} of {members}. {weights}".strip()
    elif recipe.id == BASELINE:
        yield f"The dummy ignores the columns and {words_of(study.task.kind).DUMMY}."
    known = [single for each in study.history.rows for single in each.recipe.singles]
    for single in recipe.singles:
        base = next((each for each in known if f"{each.id}_tuned" == single.id), None)
        if base is not None:
            old, new = _parameters(base), _parameters(single)
            changes = [f"{k} from {old.get(k)} to {v}" for k, v in new.items() if old.get(k) != v]
            yield f"Against {base.id}, tuning changed {', '.join(changes) or 'nothing'}."


def _parameters(single: Single) -> dict[str, str]:
    return {name: _value(value) for name, value in single.estimator.get_params(deep=False).items()}


def _value(value: Any) -> str:
    """An array or a user's object may hold data, so it is only named."""
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, Number | str | tuple | None) or hasattr(value, "get_params"):
        return short(" ".join(str(value).split()), _LONGEST_VALUE)
    return f"a {type(value).__name__}"


def _described(single: Single) -> str:
    given = [f"{name}={value}" for name, value in _parameters(single).items() if value != "None"]
    return f"{type(single.estimator).__name__}({', '.join(given)})"
