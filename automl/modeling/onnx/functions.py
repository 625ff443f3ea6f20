"""Mathematical functions in double precision, which ONNX's operators lack."""

import math

import numpy as np
from scipy import special

from automl.arrays import Array
from automl.modeling.onnx.graph import DOUBLE, INT64, Tensor, beside, op, take, where


def exp(x: Tensor) -> Tensor:
    return op("Exp", x)


def log(x: Tensor) -> Tensor:
    return op("Log", x)


def sigmoid(x: Tensor) -> Tensor:
    return op("Reciprocal", 1.0 + exp(-x))


def softmax(x: Tensor) -> Tensor:
    return op("Softmax", x, axis=1)


def with_complement(probability: Tensor) -> Tensor:
    return beside([1.0 - probability, probability])


def normalized(scores: Tensor, width: int) -> Tensor:
    """Rows that sum to 1. A row of zeros is shared evenly."""
    sums = scores.sum()
    return where(sums > 0.0, scores / sums, 1 / width)


def one_hot(labels: Tensor, width: int) -> Tensor:
    return take(np.eye(width), labels)


def constant_rows(x: Tensor, row: Array) -> Tensor:
    """The same row for each row of `x`."""
    return op("IsNaN", x.columns([0])).cast(DOUBLE) * 0.0 + np.asarray(row, float).reshape(1, -1)


def squared_distances(x: Tensor, points: Array) -> Tensor:
    return op("Max", (x * x).sum() + x @ (-2 * points.T) + (points**2).sum(1), 0.0)


def interpolated(x: Tensor, knots: Array, values: Array) -> Tensor:
    """As `numpy.interp`, with a row of `knots` and of `values` for each column of `x`."""
    knots, values = np.broadcast_arrays(*np.atleast_2d(knots, values))
    runs = np.diff(knots, append=knots[:, -1:])
    rises = np.diff(values, append=values[:, -1:])
    slopes = np.divide(rises, runs, out=np.zeros(knots.shape), where=runs > 0)
    size, flat = knots.shape[1], op("Identity", knots.ravel())
    first = np.arange(len(knots)) * size
    # A binary search for the last knot that is not above x.
    found = (x > np.inf).cast(INT64) + first
    for power in reversed(range(size.bit_length())):
        tried = op("Min", found + 2**power, first + size - 1)
        found = where(take(flat, tried) <= x, tried, found)
    past = op("Max", x - take(flat, found), 0.0)
    return take(slopes.ravel(), found) * past + take(values.ravel(), found)


def erf(x: Tensor) -> Tensor:
    """By Gauss-Legendre quadrature of its integral, which is exact to rounding."""
    nodes, weights = (half[20:] for half in special.roots_legendre(40))
    x = x.clip(-6.0, 6.0)
    area: Tensor = (exp((x * x).expand(-1) * -(nodes**2)) * weights).sum(-1, keep=False)
    return area * x * (2 / math.sqrt(math.pi))


def normal_cdf(x: Tensor) -> Tensor:
    return 0.5 + 0.5 * erf(x * math.sqrt(0.5))


def normal_quantile(probability: Tensor) -> Tensor:
    """For probabilities of 1e-8 to 1 - 1e-8: a guess from a table, then Newton's steps."""
    grid = np.linspace(-5.7, 5.7, 512)
    z = interpolated(probability, special.ndtr(grid), grid)
    for _ in range(2):
        z = z - (normal_cdf(z) - probability) * exp(0.5 * z * z) * math.sqrt(2 * math.pi)
    return z
