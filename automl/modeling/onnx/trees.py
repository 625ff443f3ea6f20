"""Decision trees in one form for all libraries, and the sum of their leaves as a tensor."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from automl.arrays import Array, ratio
from automl.modeling.onnx.graph import INT64, Tensor, op, take
from automl.modeling.onnx.learned import Learned


@dataclass(frozen=True)
class Tree:
    """Arrays by node, the root first. A row goes left when its value is at most the threshold.

    A leaf has a negative `left`, and a row of `values`. `gaps_left` says where NaN goes.
    """

    left: Array
    right: Array
    feature: Array
    threshold: Array
    gaps_left: Array
    values: Array


def in_single_precision(threshold: Array) -> Array:
    """The thresholds that part doubles as these do once a library has rounded them to float32."""
    with np.errstate(over="ignore"):
        near = threshold.astype(np.float32)
        below = np.where(near > threshold, np.nextafter(near, np.float32(-np.inf)), near)
        middle = (below.astype(float) + np.nextafter(below, np.float32(np.inf))) / 2
        rounds_up = middle.astype(np.float32) > below
    return np.asarray(np.where(rounds_up, np.nextafter(middle, -np.inf), middle))


def leaf_sum(trees: Sequence[Tree], x: Tensor, outputs: int = 1) -> Tensor:
    """The leaves that each row reaches, added up.

    With `outputs`, the trees' leaves are single numbers and the trees take turns at the outputs.
    """
    values = np.concatenate([tree.values[tree.left < 0] for tree in trees]).astype(float)
    if values.shape[1] == 1:
        return _ensemble(trees, x, values[:, 0], outputs)
    # ONNX's leaves hold one number, so each holds the position of its row of values.
    reached = _ensemble(trees, x, np.arange(len(values), dtype=float), len(trees))
    return take(values, reached.cast(INT64)).sum(keep=False)


def _ensemble(trees: Sequence[Tree], x: Tensor, weights: Array, outputs: int) -> Tensor:
    sizes = np.array([len(tree.left) for tree in trees])
    roots = np.cumsum(sizes) - sizes
    owner = np.repeat(np.arange(len(trees)), sizes)

    def joined(name: str) -> Array:
        return np.concatenate([getattr(tree, name) for tree in trees])

    leaf = joined("left") < 0
    # A tree that is one leaf still needs a split, both of whose branches lead to that leaf.
    split = ~leaf
    split[roots] = True
    split_number, leaf_number = np.cumsum(split) - 1, np.cumsum(leaf) - 1
    branches = {}
    for side, name in (("true", "left"), ("false", "right")):
        child = (np.where(leaf, 0, joined(name)) + roots[owner])[split]
        numbers = np.where(leaf[child], leaf_number[child], split_number[child])
        branches[f"nodes_{side}nodeids"] = numbers.tolist()
        branches[f"nodes_{side}leafs"] = leaf[child].astype(int).tolist()
    return op(
        "TreeEnsemble",
        x,
        n_targets=outputs,
        tree_roots=split_number[roots].tolist(),
        nodes_modes=np.zeros(split.sum(), np.uint8),
        nodes_featureids=np.where(leaf, 0, joined("feature"))[split].tolist(),
        nodes_splits=joined("threshold")[split].astype(float),
        nodes_missing_value_tracks_true=joined("gaps_left")[split].astype(int).tolist(),
        leaf_targetids=(owner[leaf] % outputs).tolist(),
        leaf_weights=weights,
        **branches,
    )


def sklearn_tree(estimator: Learned) -> Tree:
    nodes = estimator.tree_.nodes
    return Tree(
        nodes["left_child"],
        nodes["right_child"],
        nodes["feature"],
        in_single_precision(nodes["threshold"]),
        nodes["missing_go_to_left"],
        estimator.tree_.values[:, 0],
    )


# oneDAL stores a table of nodes for each tree and, at the end, a table of class shares for each.
_ONEDAL_NODE = np.dtype(
    [("feature", "<i4"), ("padding", "V4"), ("left", "<i8"), ("value", "<f8"), ("rest", "V16")]
)
_ONEDAL_HEADER = re.compile(
    b"(?P<nodes>.{8})\2\0\0\0"
    + re.escape(np.array([40, 0, 8, 16, 24, 32], "<i8").tobytes())
    + b"|\xe9\3\0{6}\x70\x17\0{6}(?P<columns>.{8}).{32}(?P<rows>.{8}).{4}",
    re.DOTALL,
)


def _onedal_tables(data: bytes) -> Iterator[Array]:
    """The search skips each table's cells, since unused ones may look like a header."""
    position = 0
    while found := _ONEDAL_HEADER.search(data, position):
        count = math.prod(int.from_bytes(size, "little") for size in found.groups() if size)
        table = np.frombuffer(data, _ONEDAL_NODE if found["nodes"] else float, count, found.end())
        position = found.end() + table.nbytes
        yield table


def onedal_trees(forest: Learned) -> list[Tree]:
    """The trees of scikit-learn-intelex, which need not be installed."""
    tables = list(_onedal_tables(forest._onedal_estimator._onedal_model["data"]))
    structures, trees = [table for table in tables if table.dtype == _ONEDAL_NODE], []
    for nodes, shares in zip(structures, tables[-len(structures) :], strict=True):
        values = (shares if forest.class_count else nodes["value"]).reshape(len(nodes), -1)
        left = np.where(nodes["feature"] < 0, -1, nodes["left"])
        trees.append(Tree(left, left + 1, nodes["feature"], nodes["value"], left >= 0, values))
    return trees


def importances(model: Learned) -> Array | None:
    """scikit-learn's `feature_importances_` of a tree or an ensemble, which it does not store."""
    if "tree_" in model.state:
        return ratio(gains := _gains(model), gains.sum())
    members = list(np.ravel(np.array(model.state.get("estimators_", []), object)))
    if not members or "estimators_features_" in model.state or "tree_" not in members[0].state:
        return None
    gains = np.array([_gains(member) for member in members])
    if not model.name.startswith("GradientBoosting"):
        gains = ratio(gains, gains.sum(1, keepdims=True))
    summed = model.state.get("estimator_weights_", np.ones(len(gains)))[: len(gains)] @ gains
    return ratio(summed, summed.sum())


def _gains(estimator: Learned) -> Array:
    """By how much the splits on each column lower the impurity."""
    nodes = estimator.tree_.nodes
    mass = (
        nodes["impurity"] * nodes["weighted_n_node_samples"] / nodes[0]["weighted_n_node_samples"]
    )
    split = nodes["left_child"] >= 0
    gain = mass - mass[nodes["left_child"]] - mass[nodes["right_child"]]
    return np.bincount(nodes["feature"][split], gain[split], estimator.n_features_in_)
