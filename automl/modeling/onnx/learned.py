"""What a converter reads, and what it gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from automl.errors import InputError
from automl.modeling.onnx.graph import Tensor

LIBRARIES = ("catboost", "imblearn", "lightgbm", "onedal", "sklearn", "sklearnex", "xgboost")


@dataclass(frozen=True, eq=False, repr=False)
class Learned:
    """An object as a model file holds it: the name of its class, and its attributes as data.

    The attributes are spelled as by the library version that saved them.
    """

    module: str
    name: str
    state: Mapping[str, Any]

    def __getattr__(self, attribute: str) -> Any:
        try:
            return vars(self)["state"][attribute]
        except KeyError:
            raise AttributeError(f"{vars(self).get('name')} holds no {attribute}") from None

    @property
    def library(self) -> str:
        return self.module.partition(".")[0]

    @property
    def classes_(self) -> Any:
        """The classes that a scikit-learn estimator knows; none for a regressor."""
        # Some versions of RidgeClassifier leave them to its binarizer.
        return self.state.get("_label_binarizer", self).state.get("classes_", ())

    @property
    def class_count(self) -> int:
        return len(self.classes_)

    def refusal(self, setting: str | None = None) -> InputError:
        if self.library not in LIBRARIES:
            return InputError(f"{self.module}.{self.name} is your own code")
        value = self.state.get(setting or "")
        shown = value.name if isinstance(value, Learned) else repr(value)
        which = f" with {setting}={shown}" if setting else ""
        return InputError(f"{self.name}{which} has no ONNX form")

    def choice(self, setting: str, options: Mapping[Any, Any]) -> Any:
        """The option that one of the object's settings names."""
        if self.state[setting] not in options:
            raise self.refusal(setting)
        return options[self.state[setting]]


class Converters:
    """Functions by the names of the library classes that they convert."""

    def __init__(self) -> None:
        self._by_name: dict[str, Callable[..., Any]] = {}

    def of[Converter: Callable[..., Any]](self, names: str) -> Callable[[Converter], Converter]:
        def register(converter: Converter) -> Converter:
            self._by_name |= dict.fromkeys(names.split(), converter)
            return converter

        return register

    def __contains__(self, learned: Learned) -> bool:
        return learned.library in LIBRARIES and learned.name in self._by_name

    def __getitem__(self, learned: Learned) -> Callable[..., Any]:
        if learned not in self:
            raise learned.refusal()
        return self._by_name[learned.name]


@dataclass(frozen=True)
class Answer:
    """A classifier's scores, with a column per class, or a regressor's one column of `value`.

    `chosen` holds the labels, where they are not those of the highest scores.
    """

    probability: Tensor | None = None
    decision: Tensor | None = None
    value: Tensor | None = None
    chosen: Tensor | None = None

    @property
    def scores(self) -> Tensor:
        scores = self.probability or self.decision or self.value
        assert scores is not None
        return scores

    @property
    def labels(self) -> Tensor:
        return self.chosen or self.scores.argmax()
