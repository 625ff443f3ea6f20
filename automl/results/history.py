"""What an experiment was asked, and the rows that it has evaluated."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from automl.modeling.model import Origin
from automl.results.evaluation import Evaluation
from automl.settings import Auto, Compare


@dataclass
class History:
    """What was asked and found, for `get_leaderboard`, `verdict` and the report.

    `request` is the last `compare_models` or `auto_model` call, and `sort` its metric's name.
    `searched` says that racing or tuning dropped candidates that are not in `evaluations`.
    `steps` holds `auto_model`'s steps, and `chosen` its result. `board` is the last search's
    leaderboard, until something else is evaluated.
    """

    evaluations: dict[str, Evaluation] = field(default_factory=dict)
    request: Compare | Auto | None = None
    sort: str = "Accuracy"
    searched: bool = False
    steps: list[dict[str, Any]] = field(default_factory=list)
    chosen: Evaluation | None = None
    holdout_uses: int = 0
    board: Any = None

    def row_of(self, model: Any) -> Evaluation | None:
        """The row that a model was fitted for, if that was here."""
        return self.evaluations.get(getattr(model, "origin_", Origin()).evaluation or "")

    def add(self, evaluation: Evaluation) -> Evaluation:
        """Keep a row under an id of its own. A stopped row gives way to any later try."""
        identity = evaluation.recipe.identity.key
        if evaluation.key in self.evaluations and self.evaluations[evaluation.key].ok:
            return self.evaluations[evaluation.key]
        self.evaluations = {
            key: other
            for key, other in self.evaluations.items()
            if other.ok or other.recipe.identity.key != identity
        }
        self.board = None
        taken = [other.id for other in self.evaluations.values()]
        self.evaluations[evaluation.key] = replace(evaluation, id=unique_id(evaluation.id, taken))
        return self.evaluations[evaluation.key]


def unique_id(wanted: str, taken: Sequence[str]) -> str:
    names = (wanted if number == 1 else f"{wanted}_{number}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)
