"""From typed columns to the matrix that an estimator sees, fitted on training rows alone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import preprocessing

from automl.arrays import Array
from automl.data.custom_inputs import as_read, pipeline_of, runs_first, runs_last
from automl.data.schema import Schema
from automl.data.target import Target
from automl.errors import InputError, listed, require
from automl.modeling.boosters import split_gains
from automl.modeling.custom_outputs import input_name, output_schema, output_table
from automl.modeling.description import describe
from automl.modeling.encoding import (
    Categories,
    Encoder,
    encode,
    encoded_names,
    fit_encoders,
    is_empty,
)
from automl.modeling.parameters import reproducible
from automl.modeling.recipe import NARROWED_WIDTH, Inputs
from automl.reading.table import clean_name
from automl.settings import Preprocessing
from automl.settings.options import as_list
from automl.task_kind import TaskKind
from automl.wording import spelled

_SCALERS = {
    "zscore": preprocessing.StandardScaler,
    "minmax": preprocessing.MinMaxScaler,
    "maxabs": preprocessing.MaxAbsScaler,
    "robust": preprocessing.RobustScaler,
}
_RESHAPING = ("pca", "feature_selection", "remove_multicollinearity")
_NEED_PREPROCESS = (
    "max_encoding_ohe",
    "transformation",
    "normalize",
    "numeric_imputation",
    "categorical_imputation",
    *_RESHAPING,
)


@dataclass(frozen=True)
class Layout:
    """The form of input that a model gets, given the user's options.

    `codes` gives a category one number in place of one-hot columns, and `frame` gives a DataFrame
    in place of an array. Models with equal layouts share one fitted preprocessing.
    """

    codes: bool
    scaled: bool
    frame: bool
    narrowed: bool = False

    @classmethod
    def of(cls, inputs: Inputs, options: Preprocessing) -> "Layout":
        # PCA and samplers measure distances, which need one scale and no arbitrary codes.
        measured = options.pca or resamples(options)
        reshaped = any(getattr(options, name) for name in _RESHAPING)
        own_steps = options.custom_pipeline is not None and not runs_first(options)
        wants_scale = inputs == "scaled" or measured
        return cls(
            codes=inputs in ("codes", "narrowed") and not (measured or reshaped or own_steps),
            scaled=wants_scale if options.normalize == "auto" else bool(options.normalize),
            frame=inputs == "frame",
            narrowed=inputs == "narrowed",
        )


def resamples(options: Preprocessing) -> bool:
    return options.fix_imbalance and options.fix_imbalance_method != "weights"


def options_in_effect(options: Preprocessing, features: pd.DataFrame) -> Any:
    """The options as plain data, without those that change nothing for this table."""
    values = options.values()
    if not any(is_empty(cells).any() for _, cells in features.items()):
        del values["mark_missing"]
    if not (options.feature_selection or options.remove_multicollinearity):
        del values["keep_features"]
    return describe(values)


def check_options(options: Preprocessing) -> None:
    """Refuse, before any fit, preprocessing that cannot run."""
    if options.fix_imbalance and str(options.fix_imbalance_method).lower() == "smote":
        require("imblearn", "imbalance", spelled("fix_imbalance_method", "smote"))
    if _own_pipeline(options) is None and options.custom_pipeline_position == 0:
        position = spelled("custom_pipeline_position", 0)
        raise InputError(f"{position} has no effect without a custom_pipeline. Add one.")
    values = {name: getattr(options, name) for name in _NEED_PREPROCESS}
    idle = [name for name, v in values.items() if v and v != getattr(Preprocessing, name)]
    if idle and not options.preprocess:
        names, off = listed(map(spelled, idle)), spelled("preprocess", False)
        raise InputError(f"{names} would have no effect with {off}. Drop one.")


@dataclass(frozen=True, eq=False)
class MadeColumns:
    """How the columns that `custom_pipeline` returns are typed and encoded."""

    schema: Schema
    encoders: list[Encoder]


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """Encoders, then the user's `own` pipeline and the encoding of what it `made`, then steps.

    A step is a fitted transformer or the positions of the columns to keep. `names` are the
    columns after the steps. Without `made`, the pipeline runs after the steps. One that runs
    first has no `encoders` before it, and gets the columns of `raw` as they were read.
    """

    encoders: list[Encoder]
    steps: list[Any]
    names: list[str]
    own: Any
    frame: bool
    made: MadeColumns | None = None
    raw: Schema | None = None

    def transform(self, features: pd.DataFrame) -> Any:
        matrix = features if self.raw is None else as_read(features, self.raw)
        if self.encoders:
            matrix = encode(self.encoders, features)
        if self.made is not None:
            output = self.own.transform(_own_input(matrix, self.encoders))
            table = output_table(self.own, output, len(features))
            matrix = encode(self.made.encoders, self.made.schema.convert(table))
        for step in self.steps:
            matrix = matrix[:, step] if isinstance(step, np.ndarray) else step.transform(matrix)
        if self.own is not None and self.made is None:
            matrix = self.own.transform(self.named(matrix))
        return self.finish(matrix)

    @property
    def sources(self) -> list[str] | None:
        """The input column behind each column of the matrix. None if a step mixes columns."""
        mixed = self.own is not None or any(map(_mixes_columns, self.steps))
        return None if mixed else self._surviving_sources()

    @property
    def dropped(self) -> set[str]:
        """The input columns that feature selection or `remove_multicollinearity` removed whole."""
        if self.made is not None:  # The pipeline may have built other columns from any of them.
            return set()
        return set(_sources(self.encoders)) - set(self._surviving_sources())

    def _surviving_sources(self) -> list[str]:
        sources = _sources(self.encoders) if self.encoders else self.names
        for step in takewhile(lambda step: not _mixes_columns(step), self.steps):
            if isinstance(step, np.ndarray):
                sources = [sources[position] for position in step]
        return sources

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
                    f"{listed(worded, 5)} must be encoded as numbers: use "
                    f"{spelled('preprocess', True)}, or encode them in custom_pipeline"
                )
            return matrix.to_numpy(float)
        return matrix

    def category_positions(self) -> list[int]:
        """Where the matrix holds codes of categories, for models that read them as such."""
        if self.steps or (self.own is not None and self.made is None):
            return []
        positions, start = [], 0
        for encoder in self.made.encoders if self.made else self.encoders:
            coded = isinstance(encoder, Categories) and len(encoder.names) == 1
            if coded and isinstance(encoder, Categories) and not (encoder.table % 1).any():
                positions.append(start)
            start += len(encoder.names)
        return positions


def _sources(encoders: list[Encoder]) -> list[str]:
    return [source for encoder in encoders for source in encoder.sources]


def _mixes_columns(step: Any) -> bool:
    return hasattr(step, "components_")


def _own_pipeline(options: Preprocessing) -> Any:
    given = pipeline_of(options)
    return None if given is None else reproducible(given, options.session_id)


def _own_input(matrix: Any, encoders: list[Encoder]) -> pd.DataFrame:
    """A copy, since the user's steps may write into it."""
    return pd.DataFrame(matrix, columns=encoded_names(encoders) or None, copy=True)


def fit_preprocessor(
    features: pd.DataFrame,
    y: Array,
    target: Target,
    schema: Schema,
    options: Preprocessing,
    layout: Layout,
) -> tuple[Preprocessor, Any]:
    """The fitted preprocessing, and the training rows as a model should learn from them."""
    own, raw = _own_pipeline(options), schema if runs_first(options) else None
    fitted = Preprocessor([], [], list(features.columns), own, layout.frame, raw=raw)
    matrix = features if raw is None else as_read(features, raw)
    if options.preprocess:
        encoders: list[Encoder] = []
        if raw is None:
            encoders, matrix = fit_encoders(
                features, y, target, schema, options, codes=layout.codes
            )
        names, sources, made = encoded_names(encoders), _sources(encoders), None
        if own is not None and not runs_last(options):
            output = own.fit_transform(_own_input(matrix, encoders), y)
            table = output_table(own, output, len(y))
            kinds = output_schema(table, matrix, raw or Schema(()))
            after, matrix = fit_encoders(
                kinds.convert(table), y, target, kinds, options, codes=layout.codes
            )
            given = dict(zip(names, sources, strict=True)) or {n: n for n in features.columns}
            sources = [given.get(input_name(n, given), n) for n in _sources(after)]
            names, made = encoded_names(after), MadeColumns(kinds, after)
        steps, matrix, names = _fit_steps(matrix, y, target.kind, names, sources, options, layout)
        fitted = replace(fitted, encoders=encoders, steps=steps, names=names, made=made)
    if own is not None and fitted.made is None:
        matrix = own.fit_transform(fitted.named(matrix), y)
    return fitted, fitted.finish(matrix)


def _fit_steps(
    matrix: Array,
    y: Array,
    kind: TaskKind,
    names: list[str],
    sources: list[str],
    options: Preprocessing,
    layout: Layout,
) -> tuple[list[Any], Array, list[str]]:
    keep = set(map(clean_name, as_list(options.keep_features)))
    steps, kept = [], np.array([source in keep for source in sources], bool)
    for step in _steps(options, layout, len(y)):
        if hasattr(step, "fit_transform"):
            matrix = step.fit_transform(matrix)
            names = step.get_feature_names_out(names).tolist()
            kept = np.zeros(len(names), bool) if _mixes_columns(step) else kept
        else:
            step = step(matrix, y, kind, kept, options)
            matrix, names, kept = matrix[:, step], [names[k] for k in step], kept[step]
        steps.append(step)
    return steps, matrix, names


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
    if layout.narrowed:
        yield _most_telling_columns


def _uncorrelated_columns(
    matrix: Array, y: Array, kind: TaskKind, kept: Array, options: Preprocessing
) -> Array:
    """Of correlated columns, keep those that must be kept, or else the most telling one."""
    spread = matrix.std(0) * np.sqrt(len(matrix))
    unit = (matrix - matrix.mean(0)) / np.where(spread > 0, spread, 1)
    free = np.ones(matrix.shape[1], bool)
    chosen = []
    for column in np.lexsort((-_f_statistics(matrix, y, kind), ~kept)):
        if free[column] or kept[column]:
            chosen.append(column)
            free &= np.abs(unit[:, column] @ unit) < options.multicollinearity_threshold - 1e-12
    return np.sort(chosen)


def _f_statistics(matrix: Array, y: Array, kind: TaskKind) -> Array:
    values = np.zeros(matrix.shape[1])
    varies = np.ptp(matrix, axis=0) > 0
    with np.errstate(divide="ignore", invalid="ignore"):
        values[varies] = kind.f_test(matrix[:, varies], y)[0]
    return np.nan_to_num(values)


def _best_columns(
    matrix: Array, y: Array, kind: TaskKind, kept: Array, options: Preprocessing
) -> Array:
    """The columns that must be kept, and the wanted number of the best others."""
    wanted = options.n_features_to_select
    count = max(1, int(wanted * matrix.shape[1])) if wanted < 1 else int(wanted)
    gains = np.zeros(matrix.shape[1])
    if options.feature_selection_method == "classic":
        gains = split_gains(matrix, y, kind.ESTIMATOR, options.session_id)
    # The F test also ranks the columns that the booster never split on.
    return np.sort(
        np.lexsort((-_f_statistics(matrix, y, kind), -gains, ~kept))[: kept.sum() + count]
    )


def _most_telling_columns(
    matrix: Array, y: Array, kind: TaskKind, kept: Array, options: Preprocessing
) -> Array:
    order = np.lexsort((-_f_statistics(matrix, y, kind), ~kept))
    return np.sort(order[: kept.sum() + NARROWED_WIDTH])
