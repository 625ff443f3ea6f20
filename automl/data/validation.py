"""Say in words which rows the scores stand for, and why the table was split as it was."""

from dataclasses import dataclass

from automl.data.split import Splitter


@dataclass(frozen=True)
class Validation:
    """How a task's rows were split, for the setup table, the verdict and the report."""

    new_rows: str
    """The rows that the scores stand for, to follow "On": "new patients", "later rows"."""
    summary: str
    """The kind of folds, to follow their number."""
    notes: tuple[str, ...] = ()
    """What was chosen or assumed unasked, and how to change it."""
    group_column: str | None = None
    time_column: str | None = None


def describe(splitter: Splitter) -> Validation:
    strategy = splitter.settings.fold_strategy
    if not isinstance(strategy, str):
        return Validation("new rows", f"by {type(strategy).__name__}")
    if splitter.times is not None:
        return Validation("later rows", "in time order")
    kind = "stratified" if strategy == "stratifiedkfold" else "plain"
    if splitter.groups is None:
        return Validation("new rows", kind)
    return Validation("new groups", f"{kind}, groups kept whole")
