"""Models that compare a row with stored rows: neighbours, support vectors, Gaussian processes."""

import itertools
import math

import numpy as np
from scipy import linalg

from automl.arrays import Array
from automl.errors import InputError
from automl.modeling.onnx.functions import (
    erf,
    exp,
    normalized,
    squared_distances,
    with_complement,
)
from automl.modeling.onnx.graph import DOUBLE, Tensor, beside, op, take, total, where
from automl.modeling.onnx.learned import Answer, Learned

# Williams and Barber's five error functions, whose weighted sum is nearly the logistic curve.
_SLOPES = np.array([0.41, 0.4, 0.37, 0.44, 0.39])
_WEIGHTS = np.array([-1854.8214151, 3516.89893646, 221.29346712, 128.12323805, -2010.49422654])


def stored_rows(model: Learned) -> Array:
    if "_onedal_estimator" in model.state and model._fit_method == "kd_tree":
        raise InputError("the k-d tree of scikit-learn-intelex picks neighbours in its own way")
    return np.asarray(model._fit_X, float)


def neighbours(model: Learned, x: Tensor) -> Answer:
    """Of rows that are equally near, the earlier ones count."""
    points = stored_rows(model)
    power = float(model.choice("metric", {"minkowski": model.p, "euclidean": 2, "manhattan": 1}))
    if power == 2:
        spans = squared_distances(x, points)
    else:
        spans = total([op("Abs", x.columns([j]) - at) ** power for j, at in enumerate(points.T)])
    nearest = op("TopK", spans, [int(model.n_neighbors)], largest=0, output=1)
    answers = np.ravel(model._y)
    classes = model.class_count
    said = take(
        np.eye(classes)[answers.astype(int)] if classes else answers[:, None] * 1.0, nearest
    )
    if model.choice("weights", {"uniform": False, None: False, "distance": True}):
        # Measured again, since the quick form above does not give exactly 0 for an equal row.
        gaps = op("Abs", take(points, nearest) - x.expand(1))
        distances = (gaps**power).sum(2) ** (1 / power)
        equal = (distances <= 0.0).cast(DOUBLE)
        weights = where(equal.sum() > 0.0, equal, 1.0 / distances)
        mean = (said * weights).sum(keep=False) / weights.sum(keep=False)
    else:
        mean = said.sum(keep=False) / float(model.n_neighbors)
    return Answer(mean) if classes else Answer(value=mean)


def _kernel(model: Learned, x: Tensor, points: Array, gamma: float) -> Tensor:
    products, gamma = x @ points.T, float(gamma)
    line = gamma * products + float(model.coef0)
    forms = {
        "linear": products,
        "rbf": exp(-gamma * squared_distances(x, points)),
        "sigmoid": op("Tanh", line),
        **dict.fromkeys(("poly", "polynomial"), line ** float(model.degree)),
    }
    kernel: Tensor = model.choice("kernel", forms)
    return kernel


def kernel_ridge(model: Learned, x: Tensor) -> Answer:
    gamma = 1 / model.n_features_in_ if model.gamma is None else model.gamma
    return Answer(value=_kernel(model, x, model.X_fit_, gamma) @ model.dual_coef_.reshape(-1, 1))


def support_vectors(model: Learned, x: Tensor) -> Answer:
    if model.state.get("probability") is True:
        raise model.refusal("probability")
    kernel, duals = _kernel(model, x, model.support_vectors_, model._gamma), model.dual_coef_
    classes = model.class_count
    if classes <= 2:
        score = kernel @ duals.T + model.intercept_
        return Answer(decision=beside([-score, score])) if classes else Answer(value=score)
    # Each pair of classes has a contest. A class scores its wins, and a little for their margins.
    owner = np.repeat(np.arange(classes), model._n_support)
    pairs = list(itertools.combinations(range(classes), 2))
    weights = [(owner == i) * duals[j - 1] + (owner == j) * duals[i] for i, j in pairs]
    margins = kernel @ np.array(weights).T + model.intercept_
    first, second = np.eye(classes)[np.array(pairs).T]
    wins = (margins >= 0.0).cast(DOUBLE) @ (first - second) + second.sum(0)
    lead = margins @ (first - second)
    decision = wins + lead / (3.0 * (op("Abs", lead) + 1.0))
    return Answer(decision=decision, chosen=None if model.break_ties else wins.argmax())


def gaussian_process(model: Learned, x: Tensor) -> Answer:
    inner = model.base_estimator_
    if model.n_classes_ == 2:
        return Answer(with_complement(_laplace(inner, x)))
    if model.multi_class != "one_vs_rest":
        raise model.refusal("multi_class")
    return Answer(normalized(beside([_laplace(e, x) for e in inner.estimators_]), model.n_classes_))


def _laplace(model: Learned, x: Tensor) -> Tensor:
    """The probability of the second of two classes."""
    kernel = model.kernel_
    height, shape = (kernel.k1, kernel.k2) if kernel.name == "Product" else (None, kernel)
    if shape.name != "RBF" or (height and height.name != "ConstantKernel"):
        raise model.refusal("kernel")
    scale, level = (
        np.asarray(shape.length_scale, float),
        float(height.constant_value if height else 1),
    )
    near = level * exp(-0.5 * squared_distances(x / scale, model.X_train_ / scale))
    mean = near @ (model.y_train_ - model.pi_)[:, None]
    explained = near @ linalg.solve_triangular(model.L_, np.diag(model.W_sr_), lower=True).T
    variance = level - (explained * explained).sum()
    areas = erf(mean * _SLOPES / op("Sqrt", 1.0 + variance * (2 * _SLOPES**2)))
    probability: Tensor = (areas * (_WEIGHTS / 2)).sum() + math.fsum(_WEIGHTS) / 2
    return probability
