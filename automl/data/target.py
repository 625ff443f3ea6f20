"""The column to predict, as the shared code sees it. Each kind of task has its own subclass."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from automl.data.dependence import Outcomes
from automl.errors import InputError
from automl.reading.table import Rows
from automl.task_kind import TaskKind, kind_named
from automl.wording import spelled

if TYPE_CHECKING:
    from automl.metrics.registry import Metric

Label = str | int | bool | float
# One encoded value for each row: a class's position, or a number.
Values = NDArray[Any]


@dataclass(frozen=True)
class Target(ABC):
    """`classes` is sorted, or empty. `positive` is the class that a threshold calls, if any."""

    TASK: ClassVar[str]

    name: str
    classes: tuple[Label, ...] = ()
    positive: int | None = None

    @property
    def kind(self) -> TaskKind:
        return kind_named(self.TASK)

    @property
    def width(self) -> int:
        """How many scores a model gives for each row."""
        return len(self.classes) or 1

    @property
    def is_text(self) -> bool:
        """Whether a file's column must be read as text, lest 3.1 and 3.10 become one class."""
        return any(isinstance(label, str) for label in self.classes[:1])

    def cost_metric(self, costs: Any) -> "Metric":
        raise InputError(
            f"{spelled('costs')} is about classes, and this is a regression: {self.name!r} is a "
            "number. add_metric takes a cost function of your own."
        )

    @abstractmethod
    def encode(self, values: pd.Series) -> Values:
        """The cells as the models see them. `is_known` tells the gaps."""

    @abstractmethod
    def is_known(self, y: Values) -> NDArray[np.bool_]: ...

    @abstractmethod
    def decode(self, y: Values) -> NDArray[Any]:
        """Encoded values in the user's own terms."""

    @abstractmethod
    def strata(self, y: Values) -> Rows | None:
        """The classes that splits and samples should keep in proportion, if there are any."""

    @abstractmethod
    def outcomes(self, y: Values) -> Outcomes:
        """A centred matrix, by which to test whether rows depend on each other."""

    @abstractmethod
    def for_refit(self, values: pd.Series) -> tuple["Target", Values]:
        """The target and the encoded values for a model's own `fit`."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]: ...

    @staticmethod
    def from_json(data: Mapping[str, Any]) -> "Target":
        return kind_named("classification" if "classes" in data else "regression").target_from_json(
            data
        )
