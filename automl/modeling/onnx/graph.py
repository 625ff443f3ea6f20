"""Write an ONNX graph as arithmetic on tensors, and run it."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from automl.arrays import Array

_OPSETS = {"": 21, "ai.onnx.ml": 5}
_IR_VERSION = 10
_ML_OPERATORS = ("LabelEncoder", "TreeEnsemble")
# ONNX's numbers for its element types.
FLOAT, INT64, STRING, BOOL, DOUBLE = 1, 7, 8, 9, 11


def _binary(operator: str, *, swapped: bool = False) -> "Callable[[Tensor, Any], Tensor]":
    return lambda a, b: op(operator, b, a) if swapped else op(operator, a, b)


@dataclass(frozen=True, eq=False, repr=False)
class Tensor:
    """A value in a graph. Python's floats stand for doubles, and its ints for indexes."""

    operator: str
    inputs: "tuple[Tensor, ...]" = ()
    attributes: Mapping[str, Any] = field(default_factory=dict)
    # Of an operator with several outputs, the position of this one.
    output: int = 0
    serial: int = field(default_factory=itertools.count().__next__)

    __array_ufunc__ = None  # Makes `array * tensor` call the operators below.
    __add__, __radd__ = _binary("Add"), _binary("Add", swapped=True)
    __sub__, __rsub__ = _binary("Sub"), _binary("Sub", swapped=True)
    __mul__, __rmul__ = _binary("Mul"), _binary("Mul", swapped=True)
    __truediv__, __rtruediv__ = _binary("Div"), _binary("Div", swapped=True)
    __matmul__, __pow__ = _binary("MatMul"), _binary("Pow")
    __lt__, __le__ = _binary("Less"), _binary("LessOrEqual")
    __gt__, __ge__ = _binary("Greater"), _binary("GreaterOrEqual")

    def __neg__(self) -> "Tensor":
        return op("Neg", self)

    def cast(self, to: int) -> "Tensor":
        return op("Cast", self, to=to)

    def clip(self, low: Any, high: Any) -> "Tensor":
        return op("Min", op("Max", self, low), high)

    def columns(self, positions: Any) -> "Tensor":
        return op("Gather", self, np.asarray(positions, np.int64), axis=1)

    def expand(self, axis: int) -> "Tensor":
        return op("Unsqueeze", self, [axis])

    def sum(self, axis: int = 1, *, keep: bool = True) -> "Tensor":
        return op("ReduceSum", self, [axis], keepdims=int(keep))

    def argmax(self) -> "Tensor":
        return op("ArgMax", self, axis=1, keepdims=0)


def op(operator: str, *inputs: Any, output: int = 0, **attributes: Any) -> Tensor:
    """Apply an ONNX operator to tensors, arrays and numbers."""
    tensors = tuple(
        each if isinstance(each, Tensor) else Tensor("Constant", (), {"value": np.asarray(each)})
        for each in inputs
    )
    return Tensor(operator, tensors, attributes, output)


def where(condition: Any, yes: Any, no: Any) -> Tensor:
    return op("Where", condition, yes, no)


def take(table: Any, positions: Tensor) -> Tensor:
    return op("Gather", table, positions)


def beside(blocks: Sequence[Tensor]) -> Tensor:
    return blocks[0] if len(blocks) == 1 else op("Concat", *blocks, axis=1)


def total(terms: Sequence[Tensor]) -> Tensor:
    return op("Sum", *terms)


def graph_input(name: str, kind: int, shape: Sequence[Any]) -> Tensor:
    return Tensor("Input", (), {"name": name, "elem_type": kind, "shape": shape})


def serialized(
    inputs: Sequence[Tensor],
    outputs: Mapping[str, tuple[Tensor, int, Sequence[Any] | None]],
    metadata: Mapping[str, str] | None = None,
) -> bytes:
    """An ONNX file of what `outputs` depend on. Each is a tensor, its element type and shape."""
    from onnx import helper, numpy_helper

    results = {op("Identity", tensor): name for name, (tensor, _, _) in outputs.items()}
    names = {tensor: tensor.attributes["name"] for tensor in inputs} | results
    prefix = "_"
    while any(name.startswith(prefix) for name in names.values()):
        prefix += "_"
    opsets = [helper.make_opsetid(*each) for each in _OPSETS.items()]
    graph = helper.make_graph(
        [],
        "model",
        [helper.make_tensor_value_info(**tensor.attributes) for tensor in inputs],
        [helper.make_tensor_value_info(name, *rest) for name, (_, *rest) in outputs.items()],  # type: ignore[arg-type]
    )
    model = helper.make_model(
        graph, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="automl"
    )
    helper.set_model_props(model, dict(metadata or {}))
    for number, tensor in enumerate(_in_order(list(results))):
        name = names.setdefault(tensor, f"{prefix}{number}")
        if tensor.operator == "Constant":
            value = tensor.attributes["value"]
            model.graph.initializer.append(numpy_helper.from_array(value, name))
        elif tensor.operator != "Input":
            attributes = {
                key: numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value
                for key, value in tensor.attributes.items()
            }
            node = helper.make_node(
                tensor.operator,
                [names[each] for each in tensor.inputs],
                [*(f"{name}_{unused}" for unused in range(tensor.output)), name],
                domain="ai.onnx.ml" if tensor.operator in _ML_OPERATORS else "",
                **attributes,
            )
            model.graph.node.append(node)
    return bytes(model.SerializeToString())


def _in_order(waiting: list[Tensor]) -> list[Tensor]:
    """These tensors and all that they are computed from, each after its inputs."""
    found: set[Tensor] = set()
    while waiting:
        if (tensor := waiting.pop()) not in found:
            found.add(tensor)
            waiting += tensor.inputs
    return sorted(found, key=lambda tensor: tensor.serial)


class Runner:
    """Runs an ONNX file on one thread, as the libraries' estimators are run."""

    def __init__(self, content: bytes) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4  # Errors are raised, and need no line on the console too.
        self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])

    def run(self, output: str, inputs: Mapping[str, Array], step: int = 256) -> Array:
        """`step` rows at a time, since kernel models compare each with every stored row."""
        rows = len(next(iter(inputs.values())))
        chunks = (
            {name: values[start : start + step] for name, values in inputs.items()}
            for start in range(0, rows, step)
        )
        return np.concatenate([self._session.run([output], chunk)[0] for chunk in chunks])
