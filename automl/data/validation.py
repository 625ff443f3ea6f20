"""Say in words which rows the scores stand for, and why the table was split as it was."""

from collections.abc import Iterator
from dataclasses import dataclass

from automl.data.split import Splitter
from automl.data.structure import Structure, entity_of
from automl.errors import counted
from automl.wording import spelled

_PLURALS = {"company": "companies", "family": "families", "person": "people"}


@dataclass(frozen=True)
class Validation:
    """How a task's rows were split, for the setup table, the verdict and the report."""

    new_rows: str
    """The rows that the scores stand for, to follow "On": "new patients", "later rows"."""
    summary: str
    """The kind of folds, to follow their number."""
    choices: tuple[str, ...] = ()
    """What the product did unasked, and how to turn it off."""
    assumptions: tuple[str, ...] = ()
    """Dependence that was seen and that the split does not allow for."""
    group_column: str | None = None
    time_column: str | None = None

    @property
    def notes(self) -> tuple[str, ...]:
        return self.choices + self.assumptions


def describe(splitter: Splitter, seen: Structure, left_out: int) -> Validation:
    """`seen` is what was found in the table, which may be more than the splitter follows."""
    used, strategy = splitter.structure, splitter.settings.fold_strategy
    entities = None if used.groups is None else _entities(used)
    new_rows = f"new {entities or 'rows'}"
    summary = "stratified" if splitter.stratified else "plain"
    if used.times is not None:
        new_rows = f"later rows of {new_rows}" if entities else "later rows"
        summary = "in time order"
    if not isinstance(strategy, str):
        summary = f"by {type(strategy).__name__}"
    if used.groups is not None:
        summary += f", {entities or 'copies'} kept together"
    if new_rows != "new rows":
        summary += f"; scored on {new_rows}"
    choices, assumptions = _choices(used, left_out), _assumptions(used, seen)
    return Validation(
        new_rows, summary, (*choices,), (*assumptions,), used.group_column, used.time_column
    )


def _entities(structure: Structure) -> str | None:
    """The groups in the plural; None for copies."""
    if structure.group_column is None:
        return None if structure.found_groups else "groups"
    if entity := entity_of(structure.group_column):
        return _PLURALS.get(entity, f"{entity}s")
    return f"values of {structure.group_column!r}"


def _choices(used: Structure, left_out: int) -> Iterator[str]:
    if used.found_groups:
        off = spelled("fold_groups", False)
        if used.group_column is None:
            yield (
                "Many rows are copies of another, so copies are kept together in every split. "
                f"If new rows will be copies of these too, set {off}."
            )
        else:
            yield (
                f"Rows with the same {used.group_column!r} have like targets, so they are kept "
                f"together in every split, and scores are on new {_entities(used)}. If you will "
                f"predict for the same ones again, set {off}."
            )
    if used.found_time:
        yield (
            f"The table is sorted by {used.time_column!r} and rows near in time have like targets, "
            "so models learn from earlier rows and are scored on later rows. For a random split, "
            f"set {spelled('time_column', False)}."
        )
    if left_out:
        yield (
            f"To keep both groups and time apart, the split leaves out {counted(left_out, 'row')}: "
            "late rows of the training groups, and early rows of the holdout's."
        )


def _assumptions(used: Structure, seen: Structure) -> Iterator[str]:
    if seen.found_groups and used.groups is None:
        rows = f"Rows with the same {seen.group_column!r}" if seen.group_column else "Copied rows"
        yield (
            f"{rows} have like targets, but these rows and options give no split that keeps them "
            "together. The scores assume that new rows repeat these, and are too high otherwise. "
            f"Name the groups in {spelled('fold_groups')}."
        )
    if seen.time_column is not None and used.times is None:
        yield (
            f"Rows near in {seen.time_column!r} have like targets, but the split is not in time "
            "order. The scores assume that new rows come from the same period. To score on later "
            f"rows, set {spelled('time_column', seen.time_column)}."
        )
