"""From typed columns to the matrix that an estimator sees, fitted on training rows alone."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import preprocessing
from sklearn.pipeline import make_pipeline

from automl.data.schema import Schema
from automl.errors import InputError, listed, require
from automl.metrics.counts import Array
from automl.modeling.encoding import Categories, Encoder, fit_encoders, side_by_side
from automl.modeling.estimators import prepared
from automl.modeling.recipe import Inputs
from automl.settings import Preprocessing
from automl.settings.options import as_list

_SCALERS = {
    "zscore": preprocessing.StandardScaler,
    "minmax": preprocessing.MinMaxScaler,
    "maxabs": preprocessing.MaxAbsScaler,
    "robust": preprocessing.RobustScaler,
}
_RESHAPING = ("pca", "feature_selection", "remove_multicollinearity")
_OURS = (
    "max_encoding_ohe",
    "transformation",
    "normalize",
    "numeric_imputation",
    "categorical_imputation",
    *_RESHAPING,
)


@dataclass(frozen=True)
class Layout:
    """What a model's wish comes to under the options. Equal layouts share one preprocessing."""

    codes: bool
    scaled: bool
    frame: bool

    @classmethod
    def of(cls, inputs: Inputs, options: Preprocessing) -> "Layout":
        # PCA and samplers measure distances, which need one scale and no arbitrary codes.
        measured = options.pca or resamples(options)
        reshaped = any(getattr(options, name) for name in _RESHAPING)
        own_steps = options.custom_pipeline is not None
        wants_scale = inputs == "scaled" or measured
        return cls(
            codes=inputs == "codes" and not (measured or reshaped or own_steps),
            scaled=wants_scale if options.normalize == "auto" else bool(options.normalize),
            frame=inputs == "frame",
        )


def resamples(options: Preprocessing) -> bool:
    return options.fix_imbalance and options.fix_imbalance_method != "weights"


def check_options(options: Preprocessing) -> None:
    """Refuse, before any fit, preprocessing that cannot run."""
    if options.fix_imbalance and str(options.fix_imbalance_method).lower() == "smote":
        require("imblearn", "imbalance", "fix_imbalance_method='smote'")
    _own_pipeline(options)
    idle = [name for name in _OURS if getattr(options, name) != getattr(Preprocessing, name)]
    if not options.preprocess and (idle := [name for name in idle if getattr(options, name)]):
        raise InputError(f"{listed(idle)} would have no effect with preprocess=False. Drop one.")


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """Encoders, then steps, then the user's own pipeline.

    A step is a fitted transformer or the positions of the columns to keep. `names` are the
    columns after the steps. `encoders` is empty with `preprocess=False`.
    """

    encoders: list[Encoder]
    steps: list[Any]
    names: list[str]
    own: Any
    frame: bool

    def transform(self, features: pd.DataFrame) -> Any:
        matrix = features
        if self.encoders:
            matrix = side_by_side([encoder.transform(features) for encoder in self.encoders])
        for step in self.steps:
            matrix = matrix[:, step] if isinstance(step, np.ndarray) else step.transform(matrix)
        if self.own is not None:
            matrix = self.own.transform(self.named(matrix))
        return self.finish(matrix)

    def named(self, matrix: Any) -> pd.DataFrame:
        if isinstance(matrix, pd.DataFrame):
            return matrix
        fits = matrix.shape[1] == len(self.names)
        names = self.names if fits else [f"x{i}" for i in range(matrix.shape[1])]
        return pd.DataFrame(matrix, columns=names)

    def finish(self, matrix: Any) -> Any:
        matrix = matrix.toarray() if sparse.issparse(matrix) else matrix
        if self.frame:
            return self.named(matrix)
        if isinstance(matrix, pd.DataFrame):
            if worded := list(matrix.select_dtypes(exclude=["number", "bool"])):
                raise InputError(
                    f"{listed(worded, 5)} must be encoded as numbers: use preprocess=True, "
                    "or encode them in custom_pipeline"
                )
            return matrix.to_numpy(float)
        return matrix

    def category_positions(self) -> list[int]:
        """Where the matrix holds codes of categories, for models that read them as such."""
        if self.steps or self.own is not None:
            return []
        positions, start = [], 0
        for encoder in self.encoders:
            coded = isinstance(encoder, Categories) and len(encoder.names) == 1
            if coded and isinstance(encoder, Categories) and not (encoder.table % 1).any():
                positions.append(start)
            start += len(encoder.names)
        return positions


def fit_preprocessor(
    features: pd.DataFrame, y: Array, schema: Schema, options: Preprocessing, layout: Layout
) -> tuple[Preprocessor, Any]:
    """The fitted preprocessing, and the training rows as a model should learn from them."""
    encoders: list[Encoder] = []
    steps: list[Any] = []
    matrix, names = features, list(features.columns)
    if options.preprocess:
        encoders, matrix = fit_encoders(features, y, schema, options, codes=layout.codes)
        names = [name for encoder in encoders for name in encoder.names]
        for step in _steps(options, layout, len(y)):
            if hasattr(step, "fit_transform"):
                matrix = step.fit_transform(matrix)
                names = step.get_feature_names_out(names).tolist()
            else:
                step = step(matrix, y, options)
                matrix, names = matrix[:, step], [names[position] for position in step]
            steps.append(step)
    fitted = Preprocessor(encoders, steps, names, _own_pipeline(options), layout.frame)
    if fitted.own is not None:
        matrix = fitted.own.fit_transform(fitted.named(matrix), y)
    return fitted, fitted.finish(matrix)


def _steps(options: Preprocessing, layout: Layout, rows: int) -> Iterator[Any]:
    seed = options.session_id
    if options.remove_multicollinearity:
        yield _uncorrelated_columns
    if options.transformation and options.transformation_method == "quantile":
        yield preprocessing.QuantileTransformer(
            n_quantiles=min(1000, rows), output_distribution="normal", random_state=seed
        )
    elif options.transformation:
        yield preprocessing.PowerTransformer()
    if layout.scaled:
        yield _SCALERS[options.normalize_method]()
    if options.pca:
        from sklearn.decomposition import PCA

        yield PCA(options.pca_components, random_state=seed)
    if options.feature_selection:
        yield _best_columns


def _uncorrelated_columns(matrix: Array, y: Array, options: Preprocessing) -> Array:
    """Of correlated columns, keep the one that says most about the target."""
    spread = matrix.std(0) * np.sqrt(len(matrix))
    unit = (matrix - matrix.mean(0)) / np.where(spread > 0, spread, 1)
    free = np.ones(matrix.shape[1], bool)
    kept = []
    for column in np.argsort(-_f_statistics(matrix, y), kind="stable"):
        if free[column]:
            kept.append(column)
            free &= np.abs(unit[:, column] @ unit) < options.multicollinearity_threshold - 1e-12
    return np.sort(kept)


def _f_statistics(matrix: Array, y: Array) -> Array:
    from sklearn.feature_selection import f_classif

    values = np.zeros(matrix.shape[1])
    varies = np.ptp(matrix, axis=0) > 0
    with np.errstate(divide="ignore", invalid="ignore"):
        values[varies] = f_classif(matrix[:, varies], y)[0]
    return np.nan_to_num(values)


def _best_columns(matrix: Array, y: Array, options: Preprocessing) -> Array:
    wanted = options.n_features_to_select
    count = max(1, int(wanted * matrix.shape[1])) if wanted < 1 else int(wanted)
    gains = np.zeros(matrix.shape[1])
    if options.feature_selection_method == "classic":
        from lightgbm import LGBMClassifier

        booster = LGBMClassifier(importance_type="gain", verbose=-1, force_col_wise=True)
        gains = prepared(booster, options.session_id).fit(matrix, y).feature_importances_
    # The F test also ranks the columns that the booster never split on.
    return np.sort(np.lexsort((-_f_statistics(matrix, y), -gains))[:count])


def _own_pipeline(options: Preprocessing) -> Any:
    """A fresh copy of the user's steps, given as a transformer, a list or a dict."""
    given = options.custom_pipeline
    if given is None:
        return None
    if hasattr(given, "fit_transform"):
        return prepared(given, options.session_id)
    items = list(given.values()) if isinstance(given, Mapping) else as_list(given)
    steps = [item[1] if isinstance(item, tuple) else item for item in items]
    steps = [step for step in steps if not isinstance(step, str)]
    if not steps or not all(hasattr(step, "transform") for step in steps):
        raise InputError("custom_pipeline must hold transformers, each with fit and transform.")
    return prepared(make_pipeline(*steps), options.session_id)
