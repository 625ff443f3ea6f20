"""Fitted scalers, transformations, splines and PCA."""

import numpy as np

from automl.arrays import Array, ratio
from automl.modeling.onnx.functions import exp, interpolated, log, normal_cdf, normal_quantile
from automl.modeling.onnx.graph import Tensor, op, where
from automl.modeling.onnx.learned import Converters, Learned

FORWARD, INVERSE = Converters(), Converters()
# How near to 0 and 1 scikit-learn lets a quantile come.
_EDGE = 1e-7


def transformed(step: Learned | str | None, x: Tensor) -> Tensor:
    if not isinstance(step, Learned):  # A pipeline's "passthrough".
        return x
    result: Tensor = FORWARD[step](step, x)
    return result


def untransformed(step: Learned, x: Tensor) -> Tensor:
    result: Tensor = INVERSE[step](step, x)
    return result


@FORWARD.of("Pipeline")
def _pipeline(pipeline: Learned, x: Tensor) -> Tensor:
    for _, step in pipeline.steps:
        x = transformed(step, x)
    return x


@FORWARD.of("StandardScaler")
def _standard(scaler: Learned, x: Tensor) -> Tensor:
    x = x - scaler.mean_ if scaler.with_mean else x
    return x / scaler.scale_ if scaler.with_std else x


@INVERSE.of("StandardScaler")
def _standard_inverse(scaler: Learned, x: Tensor) -> Tensor:
    x = x * scaler.scale_ if scaler.with_std else x
    return x + scaler.mean_ if scaler.with_mean else x


@FORWARD.of("RobustScaler")
def _robust(scaler: Learned, x: Tensor) -> Tensor:
    x = x - scaler.center_ if scaler.with_centering else x
    return x / scaler.scale_ if scaler.with_scaling else x


@FORWARD.of("MinMaxScaler")
def _min_max(scaler: Learned, x: Tensor) -> Tensor:
    scaled: Tensor = x * scaler.scale_ + scaler.min_
    return scaled.clip(*map(float, scaler.feature_range)) if scaler.clip else scaled


@FORWARD.of("MaxAbsScaler")
def _max_abs(scaler: Learned, x: Tensor) -> Tensor:
    scaled: Tensor = x / scaler.scale_
    return scaled.clip(-1.0, 1.0) if scaler.state.get("clip") else scaled


@FORWARD.of("PCA")
def _pca(pca: Learned, x: Tensor) -> Tensor:
    spread = np.sqrt(pca.explained_variance_).clip(np.finfo(float).eps) if pca.whiten else 1.0
    projected: Tensor = (x @ pca.components_.T - pca.mean_ @ pca.components_.T) / spread
    return projected


@FORWARD.of("SelectKBest")
def _best_columns(selector: Learned, x: Tensor) -> Tensor:
    """A constant column has no score and comes last. Of equal scores, the later columns stay."""
    if selector.k == "all":
        return x
    scores = np.nan_to_num(selector.scores_, nan=-np.inf, posinf=np.inf)
    return x.columns(np.sort(np.argsort(scores, kind="stable")[::-1][: int(selector.k)]))


def _knots(spline: Learned) -> Array:
    """SciPy has kept them as `t`, as `_t`, and in an object of its own."""
    held = spline.state["items"][0].state if "items" in spline.state else spline.state
    return np.asarray(held.get("t", held.get("_t")), float)


@FORWARD.of("SplineTransformer")
def _splines(step: Learned, x: Tensor) -> Tensor:
    """By Cox and de Boor's recursion. A column that never varied gives zeros."""
    degree, knots = int(step.degree), np.array([_knots(each) for each in step.bsplines_])
    step.choice("extrapolation", {"constant": None})
    if not (isinstance(step.knots, str) and step.knots == "uniform" and degree):
        raise step.refusal("knots" if degree else "degree")
    count = step.n_features_out_ // len(knots)
    x = x.clip(knots[:, degree], knots[:, -degree - 1]).columns(np.repeat(range(len(knots)), count))

    def ramp(zero: int, one: int) -> Tensor:
        start, end = (knots[:, k : k + count].ravel() for k in (zero, one))
        line: Tensor = (x - start) * ratio(1, end - start)
        return line

    def basis(first: int, degree: int) -> Tensor:
        up, down = ramp(first, first + degree), ramp(first + degree + 1, first + 1)
        if degree == 1:
            return op("Max", op("Min", up, down), 0.0)
        result: Tensor = up * basis(first, degree - 1) + down * basis(first + 1, degree - 1)
        return result

    return basis(0, degree)


def _sign_and_power(step: Learned, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Yeo-Johnson's sign and power for each cell, and whether the power is as good as 0."""
    if step.method != "yeo-johnson":
        raise step.refusal("method")
    power = where(x < 0.0, 2 - step.lambdas_, step.lambdas_)
    return where(x < 0.0, -1.0, 1.0), power, op("Abs", power) < 1e-9


@FORWARD.of("PowerTransformer")
def _power(step: Learned, x: Tensor) -> Tensor:
    sign, power, flat = _sign_and_power(step, x)
    logs = log(1.0 + sign * x)
    x = sign * where(flat, logs, (exp(power * logs) - 1.0) / power)
    return transformed(step._scaler, x) if step.standardize else x


@INVERSE.of("PowerTransformer")
def _power_inverse(step: Learned, x: Tensor) -> Tensor:
    x = untransformed(step._scaler, x) if step.standardize else x
    sign, power, flat = _sign_and_power(step, x)
    result: Tensor = sign * (exp(where(flat, sign * x, log(1.0 + power * sign * x) / power)) - 1.0)
    return result


@FORWARD.of("QuantileTransformer")
def _quantile(step: Learned, x: Tensor) -> Tensor:
    knots, ranks = step.quantiles_.T, step.references_
    # From both ends, so that a value that many rows share gets the middle of their ranks.
    rank = 0.5 * (interpolated(x, knots, ranks) - interpolated(-x, -knots[:, ::-1], -ranks[::-1]))
    if step.output_distribution == "normal":
        rank = where(x - _EDGE < knots[:, 0], 0.0, where(x + _EDGE > knots[:, -1], 1.0, rank))
        least = _EDGE - np.spacing(1)
        result = normal_quantile(rank.clip(least, 1 - least))
    else:
        result = where(x <= knots[:, 0], 0.0, where(x >= knots[:, -1], 1.0, rank))
    return where(op("IsNaN", x), x, result)


@INVERSE.of("QuantileTransformer")
def _quantile_inverse(step: Learned, x: Tensor) -> Tensor:
    if step.output_distribution == "normal":
        x = normal_cdf(x)
        x = where(x < _EDGE, 0.0, where(x > 1 - _EDGE, 1.0, x))
    return interpolated(x, step.references_, step.quantiles_.T)
