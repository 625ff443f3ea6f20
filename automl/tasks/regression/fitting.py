"""Fit one regressor, or a blend or stack of several."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import PowerTransformer, QuantileTransformer

from automl.arrays import Array
from automl.metrics.outcome import Prediction, ScoreKind
from automl.modeling.blending import BLENDS, fit_blend
from automl.modeling.boosters import early_stopping
from automl.modeling.combiners import Combiner, FittedCombiner, Stack, side_by_side
from automl.modeling.estimators import FittedRegressor, fit_copy
from automl.modeling.fitting import Encoded, stopping_split
from automl.modeling.recipe import BASELINE, Single


def fit_learner(recipe: Single, data: Encoded, seconds: float) -> FittedRegressor:
    transformer = bounds = None
    if recipe.floors_target:
        data = replace(data, y=np.maximum(data.y, 0))
    # The baseline answers with the mean in the target's own units.
    if data.options.transform_target and recipe.family != BASELINE:
        transformer, span = _transformer(data).fit(data.y[:, None]), np.ptp(data.y)
        bounds = transformer.transform([[data.y.min() - span], [data.y.max() + span]])[:, 0]
        if data.y.min() >= 0:  # Below zero, a power that suits a long tail plunges.
            bounds[0] = transformer.transform([[0.0]])[0, 0]
        data = replace(data, y=transformer.transform(data.y[:, None])[:, 0])
    arguments: dict[str, Any] = {}
    if recipe.stops_early:
        split, categories = stopping_split(data), data.preprocessor.category_positions()
        data, watched = data.take(split.train), data.take(split.valid)
        arguments = early_stopping(watched.matrix, watched.y, watched.weights, categories, seconds)
    estimator = fit_copy(recipe.estimator, data.matrix, data.y, data.weights, **arguments)
    return FittedRegressor(estimator, transformer, bounds)


def _transformer(data: Encoded) -> Any:
    if data.options.transform_target_method == "yeo-johnson":
        return PowerTransformer()
    quantiles, seed = min(1000, len(data.y)), data.options.session_id
    return QuantileTransformer(
        n_quantiles=quantiles, output_distribution="normal", random_state=seed
    )


def default_meta_model() -> Any:
    """A negative weight would read each fold's mean from the members that never saw it."""
    return LinearRegression(positive=True)


def fit_combiner(
    rule: Combiner, members: Sequence[Prediction], y: Array, weights: Array | None, folds: Array
) -> FittedCombiner:
    if rule.method in BLENDS:
        return fit_blend(rule, side_by_side(members).T - y, np.square, weights)
    return Stack(FittedRegressor(fit_copy(rule.meta, side_by_side(members), y, weights)))


def plain_average(members: Sequence[Prediction], kind: ScoreKind) -> Prediction:
    return Prediction.of(side_by_side(members).mean(1, keepdims=True), kind)
