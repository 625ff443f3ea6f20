"""Show what a call found. Each function gives the table that `pull` then returns."""

import pandas as pd

from automl.display.board import conclusion
from automl.display.console import Console
from automl.display.fold_tables import change_note, fold_notes, fold_table, weights_note
from automl.display.summaries import steps_notes, steps_table
from automl.display.tables import Sheet
from automl.results.history import SearchResult
from automl.results.study import Study
from automl.settings.options import whole

_INTERRUPTED = (
    "Interrupted, so no model is returned. The finished fits are kept: best_model() gives the "
    "leader so far, and the same call again does only what is left."
)


def show_search(console: Console, study: Study, result: SearchResult, digits: int) -> pd.DataFrame:
    """A comparison's leaderboard, or the steps of `auto_model`."""
    board = result.board
    assert board is not None
    if result.steps and not result.error:
        table = steps_table(result.steps, board.sort.name)
        console.finalists(study, board, digits)
        console.table(Sheet(table, digits))
        console.notes([*steps_notes(result.steps), *conclusion(study, board)], result=True)
        return table
    if board.rows:
        console.leaderboard(study, board, digits)
    if isinstance(result.error, KeyboardInterrupt) and console.format is None:
        console.notes([_INTERRUPTED])
    return board.table


def show_model(console: Console, study: Study, result: SearchResult, digits: int) -> pd.DataFrame:
    """One model's folds, with what there is to say about them."""
    whole(0, 15).check("round", digits)
    row, metric = result.chosen, result.metric
    assert row is not None
    metrics = study.metrics.columns(*filter(None, [metric]))
    table = fold_table(study, row, metrics)
    console.table(Sheet(table, digits, key=metric.name if metric else None))
    notes = [*fold_notes(study, row, metrics), weights_note(study, row), *result.notes]
    if metric and result.made_from:
        notes.append(change_note(study, result.made_from, row, metric))
    console.notes(filter(None, notes))
    return table
