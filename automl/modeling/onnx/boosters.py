"""LightGBM, XGBoost and CatBoost, read from the formats in which they save themselves."""

import json
import math
from typing import Any

import numpy as np

from automl.arrays import Array
from automl.errors import InputError
from automl.modeling.onnx.functions import (
    constant_rows,
    exp,
    normalized,
    sigmoid,
    softmax,
    with_complement,
)
from automl.modeling.onnx.graph import DOUBLE, FLOAT, INT64, Tensor, beside, op, take, where
from automl.modeling.onnx.learned import Answer, Learned
from automl.modeling.onnx.trees import Tree, in_single_precision, leaf_sum

# The bits of LightGBM's decision_type.
_CATEGORICAL, _DEFAULT_LEFT, _ZERO_IS_GAP, _NAN_IS_GAP = 1, 2, 4, 8


def _from_margins(margins: Tensor, outputs: int) -> Answer:
    return Answer(softmax(margins) if outputs > 1 else with_complement(sigmoid(margins)))


def lightgbm(model: Learned, x: Tensor) -> Answer:
    state = model._Booster.state
    text = (state.get("_handle") or state["handle"]).partition("end of trees")[0]
    head, *blocks = (
        dict(line.partition("=")[::2] for line in block.splitlines())
        for block in text.split("\nTree=")
    )
    width, outputs = int(head["max_feature_idx"]) + 1, int(head["num_tree_per_iteration"])
    sets: dict[tuple[int, bytes], int] = {}
    trees = [_lightgbm_tree(model, block, width, sets) for block in blocks]
    margins = leaf_sum(trees, beside([x, *(_outside(x, *each) for each in sets)]), outputs)
    if "average_output" in head:
        margins = margins / (len(trees) / outputs)
    objective, *words = head.get("objective", "custom").split()
    settings = dict(word.partition(":")[::2] for word in words)
    margins = margins * float(settings.get("sigmoid", 1))
    if objective in ("binary", "multiclass", "cross_entropy"):
        return _from_margins(margins, outputs)
    if objective == "multiclassova":
        return Answer(normalized(sigmoid(margins), outputs))
    if objective in ("poisson", "gamma", "tweedie"):
        return Answer(value=exp(margins))
    if objective == "custom" or settings:
        raise model.refusal("objective")
    return Answer(value=margins)


def _lightgbm_tree(
    model: Learned, block: dict[str, str], width: int, sets: dict[tuple[int, bytes], int]
) -> Tree:
    """A split on a set of categories becomes one on a further column, which `sets` numbers."""

    def numbers(key: str, kind: Any = int) -> Array:
        return np.array(block.get(key, "").split(), kind)

    kinds, feature = numbers("decision_type"), numbers("split_feature")
    threshold, leaves = numbers("threshold", float), numbers("leaf_value", float)
    if block.get("is_linear") == "1":
        raise model.refusal("linear_tree")
    if (kinds & (_ZERO_IS_GAP | _CATEGORICAL) == _ZERO_IS_GAP).any():
        raise model.refusal("zero_as_missing")
    gaps_left = np.where(kinds & _NAN_IS_GAP, kinds & _DEFAULT_LEFT > 0, threshold >= 0)
    bounds, bits = numbers("cat_boundaries"), numbers("cat_threshold", "<u4")
    for node in np.flatnonzero(kinds & _CATEGORICAL):
        start, end = bounds[int(threshold[node]) :][:2]
        column = sets.setdefault((feature[node], bits[start:end].tobytes()), width + len(sets))
        feature[node], threshold[node] = column, 0.5
    left, right = (
        np.append(np.where(child < 0, len(kinds) + ~child, child), np.full(len(leaves), -1))
        for child in (numbers("left_child"), numbers("right_child"))
    )
    feature, threshold, gaps_left = (
        np.pad(each, (0, len(leaves))) for each in (feature, threshold, gaps_left)
    )
    return Tree(
        left, right, feature, threshold, gaps_left, np.pad(leaves, (len(kinds), 0))[:, None]
    )


def _outside(x: Tensor, column: int, bits: bytes) -> Tensor:
    """0 where the column's code is in the set of bits, and otherwise 1."""
    table = np.append(1.0 - np.unpackbits(np.frombuffer(bits, np.uint8), bitorder="little"), 1.0)
    codes, last = x.columns([column]), float(len(table) - 1)
    return take(table, where(codes >= 0.0, op("Min", codes, last), last).cast(INT64))


def xgboost(model: Learned, x: Tensor) -> Answer:
    from xgboost import Booster

    # XGBoost promises that every later release reads this format.
    booster = Booster({"nthread": 1}, model_file=bytearray(model._Booster["data"]))
    if booster.attr("best_iteration") is not None:
        booster = booster[: booster.best_iteration + 1]
    learner = json.loads(booster.save_raw("json"))["learner"]
    settings, objective = learner["learner_model_param"], learner["objective"]["name"]
    if learner["gradient_booster"]["name"] != "gbtree":
        raise model.refusal("booster")
    if not np.isnan(model.missing):
        raise model.refusal("missing")
    forest, outputs = learner["gradient_booster"]["model"], max(1, int(settings["num_class"]))
    # Each class has as many trees, and leaf_sum wants the classes to take turns.
    turns = np.argsort(forest["tree_info"], kind="stable").reshape(outputs, -1).T.ravel()
    leaves = leaf_sum([_xgboost_tree(model, forest["trees"][i]) for i in turns], x, len(turns))
    start = np.array(json.loads(settings["base_score"]), np.float32)
    if logged := objective in ("count:poisson", "reg:gamma", "reg:tweedie"):
        start = np.log(start)
    elif objective == "binary:logistic":
        start = np.float32(-math.log((1 / start - 1).item())).reshape(1)
    elif not objective.endswith(("error", "softprob", "softmax")):
        raise model.refusal("objective")
    # Rounded step by step as XGBoost does, since a calibration can magnify the last digit.
    terms = beside([constant_rows(x, np.broadcast_to(start, outputs)), leaves]).cast(FLOAT)
    sums = op("CumSum", op("Reshape", terms, [0, len(turns) // outputs + 1, outputs]), 1)
    margins = sums.columns(-1).cast(DOUBLE)
    if outputs > 1:
        odds = _rounded(exp(_rounded(margins - op("ReduceMax", margins, [1]))))
        return Answer(_rounded(odds / _rounded(odds.sum())))
    if objective == "binary:logistic":
        chance = _rounded(op("Reciprocal", _rounded(1.0 + _rounded(exp(-margins)))))
        return Answer(_rounded(with_complement(chance)))
    return Answer(value=exp(margins) if logged else margins)


def _rounded(x: Tensor) -> Tensor:
    return x.cast(FLOAT).cast(DOUBLE)


def _xgboost_tree(model: Learned, tree: dict[str, Any]) -> Tree:
    if any(tree["split_type"]):
        raise model.refusal("enable_categorical")
    if int(tree["tree_param"]["size_leaf_vector"]) > 1:
        raise model.refusal("multi_strategy")
    left, right, feature, gaps_left = (
        np.array(tree[key])
        for key in ("left_children", "right_children", "split_indices", "default_left")
    )
    conditions = np.array(tree["split_conditions"], np.float32)
    # XGBoost goes left below a condition, and not at it.
    threshold = in_single_precision(np.nextafter(conditions, np.float32(-np.inf)))
    return Tree(left, right, feature, threshold, gaps_left, conditions[:, None])


class _FlatTable:
    """A table in a FlatBuffers file. Its fields go by their positions in CatBoost's model.fbs."""

    def __init__(self, data: bytes, pointer: int) -> None:
        self._data = data
        self._start = pointer + self._number(pointer)
        layout = self._start - self._number(self._start)
        self._offsets = np.frombuffer(data, "<u2", self._number(layout, "<u2") // 2, layout)[2:]

    def _number(self, place: int, kind: str = "<i4") -> Any:
        return np.frombuffer(self._data, kind, 1, place).item()

    def _place(self, field: int) -> int:
        offset = int(self._offsets[field]) if field < len(self._offsets) else 0
        return offset and self._start + offset

    def _items(self, field: int) -> tuple[int, int]:
        """How many items a list has, and where they start."""
        if not (place := self._place(field)):
            return 0, 0
        place += self._number(place)
        return self._number(place), place + 4

    def number(self, field: int, kind: str, default: float) -> Any:
        return self._number(self._place(field), kind) if self._place(field) else default

    def numbers(self, field: int, kind: str) -> Array:
        return np.frombuffer(self._data, kind, *self._items(field))

    def table(self, field: int) -> "_FlatTable":
        return _FlatTable(self._data, self._place(field))

    def tables(self, field: int) -> "list[_FlatTable]":
        count, start = self._items(field)
        return [_FlatTable(self._data, start + 4 * item) for item in range(count)]


def catboost(model: Learned, x: Tensor) -> Answer:
    """CatBoost is an extra, so its file is read without it."""
    forest = _FlatTable(model.state["__model"], 8).table(1)
    if forest.tables(4):
        raise model.refusal("cat_features")
    if len(forest.numbers(10, "<u4")):
        raise InputError(f"{model.name} has no ONNX form unless its trees are symmetric")
    cuts = np.array(
        [
            (feature.number(2, "<i4", -1), border, feature.number(5, "<i1", 0) != 2)
            for feature in forest.tables(5)
            for border in feature.numbers(3, "<f4").tolist()
        ]
    ).reshape(-1, 3)
    outputs, splits, trees = forest.number(0, "<i4", 1), forest.numbers(1, "<i4"), []
    leaves = forest.numbers(8, "<f8").reshape(-1, outputs) * forest.number(14, "<f8", 1)
    for depth, start in zip(forest.numbers(2, "<i4"), forest.numbers(3, "<i4"), strict=True):
        trees.append(_symmetric_tree(cuts[splits[start : start + depth]], leaves[: 2**depth]))
        leaves = leaves[2**depth :]
    margins = leaf_sum(trees, x) + forest.numbers(16, "<f8")
    loss = model.state.get("loss_function") or ""
    if loss.startswith(("MultiClassOneVsAll", "Poisson", "Tweedie")):
        raise model.refusal("loss_function")
    return Answer(value=margins) if "Regressor" in model.name else _from_margins(margins, outputs)


def _symmetric_tree(cuts: Array, leaves: Array) -> Tree:
    """All nodes of a level share a cut. The last is the root's, and the highest bit of a leaf."""
    by_node = np.repeat(cuts[::-1], 2 ** np.arange(len(cuts)), axis=0)
    feature, border, gaps_left = np.pad(by_node, ((0, len(leaves)), (0, 0))).T
    left = np.append(2 * np.arange(len(by_node)) + 1, np.full(len(leaves), -1))
    values = np.pad(leaves, ((len(by_node), 0), (0, 0)))
    return Tree(left, left + 1, feature.astype(int), in_single_precision(border), gaps_left, values)
