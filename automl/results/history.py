"""What each call found, and the experiment's record of them all."""

from dataclasses import dataclass, replace
from typing import Any

from automl.metrics.registry import Metric
from automl.modeling.model import Model, Origin
from automl.results.evaluation import Evaluation, unique_id
from automl.results.leaderboard import Leaderboard
from automl.settings import Auto, Compare


@dataclass(frozen=True)
class Step:
    """The model that `auto_model` held after one of its steps."""

    step: str
    model: str
    score: float
    gain: float | None
    seconds: float


@dataclass(frozen=True, eq=False)
class SearchResult:
    """All that one call found."""

    rows: tuple[Evaluation, ...] = ()
    """The rows to list among the experiment's."""
    models: tuple[Model, ...] = ()
    chosen: Evaluation | None = None
    """The row of the first model."""
    made_from: tuple[Evaluation, ...] = ()
    """The rows that the call set out to improve on, by `metric`."""
    metric: Metric | None = None
    notes: tuple[str, ...] = ()
    request: Compare | Auto | None = None
    board: Leaderboard | None = None
    steps: tuple[Step, ...] = ()
    dropped_candidates: bool = False
    """Whether racing or tuning tried more than `rows` shows."""
    holdout_uses: int = 0
    error: BaseException | None = None
    """What cut the call short, to be raised once the finished rows are kept and shown."""


def _gives_way(old: Evaluation, new: Evaluation) -> bool:
    """Whether `new` replaces `old`: the same model, which was stopped or ran fewer folds."""
    if old.recipe.identity.key != new.recipe.identity.key:
        return False
    start = replace(new, folds=new.folds[: len(old.folds)], threshold=old.threshold)
    return not old.ok or (new.ok and start.key == old.key)


class History:
    def __init__(self) -> None:
        self._results: list[SearchResult] = []
        self._listed: dict[str, Evaluation] = {}
        self._board: Leaderboard | None = None

    def add(self, result: SearchResult) -> SearchResult:
        self._results.append(result)
        finished = {key for key, row in self._listed.items() if row.ok}
        new = [
            row for row in {row.key: row for row in result.rows}.values() if row.key not in finished
        ]
        for row in new:
            self._listed = {k: old for k, old in self._listed.items() if not _gives_way(old, row)}
            self._listed[row.key] = replace(row, id=unique_id(row.id, self._listed.values()))
        if new or result.board:
            self._board = result.board
        return result

    @property
    def rows(self) -> list[Evaluation]:
        """Everything evaluated, each under an id of its own."""
        return list(self._listed.values())

    @property
    def search(self) -> SearchResult:
        """The last `compare_models` or `auto_model`, or an empty result."""
        return next((each for each in reversed(self._results) if each.request), SearchResult())

    @property
    def board(self) -> Leaderboard | None:
        """The last search's leaderboard, until something else is evaluated."""
        return self._board

    @property
    def dropped_candidates(self) -> bool:
        return any(result.dropped_candidates for result in self._results)

    @property
    def holdout_uses(self) -> int:
        return sum(result.holdout_uses for result in self._results)

    def row_of(self, model: Any) -> Evaluation | None:
        """The row that a model was fitted for, if that was here."""
        key = getattr(model, "origin_", Origin()).evaluation
        # A ranking may have given a listed row a threshold.
        cut = (row for r in self._results for row in (r.board.rows if r.board else [r.chosen]))
        return next((row for row in (*self.rows, *cut) if row and row.ok and row.key == key), None)
