"""What takes the place of a library object that the installed libraries cannot load."""

from functools import partial
from typing import Any, NoReturn

import numpy as np
from sklearn.base import BaseEstimator

from automl.arrays import Array
from automl.errors import InputError
from automl.modeling.file import skops_data
from automl.modeling.onnx import graph, transformers, trees
from automl.modeling.onnx.estimators import answer
from automl.modeling.onnx.learned import Learned


class Substitute(BaseEstimator):  # type: ignore[misc]
    """`archive` holds the original object, and is what gets saved again."""

    archive: bytes


class Unfittable(Substitute):
    """In the place of an unfitted estimator. `fit` and its `methods` raise the `reason`."""

    def __init__(self, archive: bytes, name: str, methods: tuple[str, ...], reason: str) -> None:
        self.archive = archive
        self.name = name
        self.methods = methods
        self.reason = reason

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"<{self.name}, which cannot be fitted under these libraries>"

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, **arguments: Any) -> NoReturn:
        raise InputError(
            f"This model predicts here, but its {self.name} cannot be fitted again as it was. "
            f"Create it anew, or install the libraries that read_manifest lists. {self.reason}"
        )

    def __getattr__(self, name: str) -> Any:
        if name in vars(self).get("methods", ()):
            return self.fit
        raise AttributeError(name)


class Converted(Substitute):
    """In the place of a fitted estimator or transformer. It answers from an ONNX graph."""

    def __init__(self, archive: bytes) -> None:
        self.archive = archive
        self._learned: Learned = skops_data.read(archive)
        x = graph.graph_input("x", graph.DOUBLE, [None, None])
        outputs = _outputs(self._learned, x)
        self.methods = tuple(outputs)
        typed = {name: (tensor, graph.DOUBLE, None) for name, tensor in outputs.items()}
        self._runner = graph.Runner(graph.serialized([x], typed))

    @classmethod
    def of(cls, archive: bytes) -> "Converted":
        """Its class takes the original's name, which summaries and reports show."""
        made = cls(archive)
        made.__class__ = type(_last_step(made._learned).name, (cls,), {"__module__": __name__})
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        return Converted.of, (self.archive,)

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"<{type(self).__name__}, saved under other libraries and run as an ONNX graph>"

    def _run(self, method: str, X: Any) -> Array:
        result = self._runner.run(method, {"x": np.ascontiguousarray(X, float)})
        if method == "decision_function" and result.shape[1] == 2:
            return result[:, 1]
        return result.ravel() if method == "predict" else result

    def __getattr__(self, name: str) -> Any:
        """The original's methods, and its public arrays such as `coef_`."""
        if name in vars(self).get("methods", ()):
            return partial(self._run, name)
        if name.endswith("_") and not name.startswith("_"):
            found = trees.importances(self._learned) if name == "feature_importances_" else None
            if isinstance(found := self._learned.state.get(name, found), np.ndarray | int | float):
                return found
        raise AttributeError(f"{self!r} has no {name}.")


def _last_step(learned: Learned) -> Learned:
    return _last_step(learned.steps[-1][1]) if learned.name == "Pipeline" else learned


def _outputs(learned: Learned, x: graph.Tensor) -> dict[str, graph.Tensor]:
    if _last_step(learned) in transformers.FORWARD:
        both = {"transform": transformers.transformed(learned, x)}
        if learned in transformers.INVERSE:
            both["inverse_transform"] = transformers.untransformed(learned, x)
        return both
    said = answer(learned, x)
    outputs = {"predict_proba": said.probability, "decision_function": said.decision}
    given = {name: tensor for name, tensor in outputs.items() if tensor}
    return given | {"predict": said.value or said.labels.cast(graph.DOUBLE)}
