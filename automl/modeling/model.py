"""The model that users get: a raw table in, and the target's own labels or units out."""

import warnings
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any, Self

import joblib
import numpy as np
import pandas as pd
from sklearn import base, utils
from sklearn.base import BaseEstimator, clone
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from automl.arrays import Array
from automl.data import fingerprints
from automl.data.columns import parse_column
from automl.data.new_rows import features_of, read_rows
from automl.data.schema import Schema
from automl.data.structure import alone_where_missing
from automl.data.target import Target
from automl.data.task import Task
from automl.errors import InputError, counted
from automl.metrics.outcome import Prediction
from automl.modeling.encoding import Categories
from automl.modeling.fitting import Fitted, FittedSingle, TrainingRows, fit_recipe
from automl.modeling.intervals import Intervals
from automl.modeling.profile import Profile, profile_columns
from automl.modeling.recipe import Recipe, Single
from automl.modeling.summary import parts
from automl.reading.table import Table, clean_name
from automl.settings import Preprocessing

_CHUNK_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class Design:
    """Everything that a model needs in order to be fitted again.

    `grouped` rows belong to groups that were named or given, and `copies` of a row are kept
    together. `timed` rows are in the order of `time_column`, or else of the table. `decimal` and
    `day_first` say how the columns of weights and times are spelled.
    """

    recipe: Recipe
    schema: Schema
    target: Target
    options: Preprocessing
    average: str = "macro"
    grouped: bool = False
    copies: bool = False
    timed: bool = False
    group_column: str | None = None
    time_column: str | None = None
    weight_column: str | None = None
    decimal: str | None = None
    day_first: bool | None = None

    @classmethod
    def of(cls, recipe: Recipe, task: Task, options: Preprocessing) -> "Design":
        settings, validation, weight = task.settings, task.validation, task.settings.sample_weight
        together = task.splitter.groups is not None
        copies = together and validation.group_column is None and settings.fold_groups is None
        return cls(
            recipe,
            task.schema,
            task.target,
            options,
            average=settings.average,
            grouped=together and not copies,
            copies=copies,
            timed=task.splitter.times is not None,
            group_column=validation.group_column,
            time_column=validation.time_column,
            weight_column=None if weight is None else clean_name(weight),
            decimal=settings.decimal,
            day_first=settings.day_first,
        )

    def __repr__(self) -> str:
        return f"<{self.recipe.name}: {len(self.schema.used)} columns to {self.target.name!r}>"


@dataclass(frozen=True)
class Origin:
    """Where a model came from.

    `split` names the training rows of an experiment, and is None for a model that has seen any
    others. `evaluation` is the key of its leaderboard row, and `scores` are that row's means.
    `intervals` come from that row's errors. `columns` are fingerprints of the experiment's
    training values, and `costs` are those that it was set up with.
    """

    split: str | None = None
    evaluation: str | None = None
    scores: Mapping[str, float] = field(default_factory=dict)
    intervals: Intervals | None = None
    columns: Mapping[str, str] = field(default_factory=dict, compare=False)
    costs: Mapping[str, Any] | None = field(default=None, compare=False)
    profile: Profile | None = field(default=None, compare=False)

    def has_values_of(self, task: Task) -> bool:
        """Whether the columns that both use held the same values in the training rows."""
        here = fingerprints.of_training_columns(task)
        return all(here.get(name, own) == own for name, own in self.columns.items())

    def is_split_of(self, task: Task) -> bool:
        """Whether the model learned from this task's training rows, and from no others."""
        return self.split == task.split_key and self.has_values_of(task)


class Model(BaseEstimator):  # type: ignore[misc]
    """A scikit-learn classifier or regressor that holds its column rules and preprocessing.

    `estimator` is the library's unfitted estimator (None for a blend, stack or calibration), and
    `estimator_` the fitted one. A row is positive when its score is at least `threshold`.
    """

    def __init__(self, estimator: Any, design: Design, threshold: float | None = None) -> None:
        self.estimator = estimator
        self.design = design
        self.threshold = threshold

    @classmethod
    def of(cls, design: Design, fitted: Fitted, threshold: float | None, origin: Origin) -> "Model":
        recipe = design.recipe
        model = cls(
            clone(recipe.estimator) if isinstance(recipe, Single) else None, design, threshold
        )
        model.fitted_, model.target_, model.origin_ = fitted, design.target, origin
        return model

    @property
    def recipe(self) -> Recipe:
        recipe = self.design.recipe
        return replace(recipe, estimator=self.estimator) if isinstance(recipe, Single) else recipe

    @property
    def name(self) -> str:
        return self.design.recipe.name

    @property
    def classes_(self) -> Array:
        if not self.target_.classes:
            raise AttributeError(f"{self.name} predicts a number, so it has no classes_.")
        return self.target_.decode(np.arange(self.target_.width))

    @property
    def feature_names_in_(self) -> Array:
        return np.array([column.name for column in self.design.schema.columns], dtype=object)

    @property
    def n_features_in_(self) -> int:
        return len(self.design.schema.columns)

    @property
    def estimator_(self) -> Any:
        if not isinstance(self.fitted_, FittedSingle):
            raise AttributeError(f"{self.name} has several estimators; print it to see them.")
        return self.fitted_.estimator.estimator

    @property
    def encoded_names_(self) -> Array:
        """The names of the columns that `estimator_` was fitted on, as for its `coef_`."""
        _, preprocessor = self.estimator_, self.fitted_.singles[0].preprocessor
        if preprocessor.own is not None and preprocessor.made is None:
            raise AttributeError("The estimator's columns are those that custom_pipeline returns.")
        return np.array(preprocessor.names, dtype=object)

    @property
    def feature_importances_(self) -> Array:
        """The estimator's importances, summed for each column of `feature_names_in_`."""
        values = self.estimator_.feature_importances_
        sources = self.fitted_.singles[0].preprocessor.sources
        if sources is None:
            raise AttributeError(
                "pca or custom_pipeline mixes the input columns, so the estimator's importances "
                "are not theirs. plot_model(model, 'feature') measures each input column."
            )
        totals = pd.Series(values, sources).groupby(level=0).sum()
        return np.asarray(totals.reindex(self.feature_names_in_, fill_value=0))

    @property
    def dropped_columns_(self) -> list[str]:
        """The input columns that feature selection or `remove_multicollinearity` left out."""
        dropped = set.intersection(*(each.preprocessor.dropped for each in self.fitted_.singles))
        return [name for name in self.feature_names_in_ if name in dropped]

    def __getattr__(self, name: str) -> Any:
        fitted = vars(self).get("fitted_")
        learned = name.endswith("_") and name[0] != "_" and not hasattr(type(self), name)
        if learned and isinstance(fitted, FittedSingle) and name in dir(fitted.estimator.estimator):
            raise AttributeError(
                f"{name} is the library's own: use model.estimator_.{name}. The estimator's "
                "columns are the encoded ones, named in model.encoded_names_."
            )
        return object.__getattribute__(self, name)

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        design, fitted = self.design, vars(self).get("fitted_")
        columns = counted(len(design.schema.used), "column")
        facts = [f"{self.name}, for {design.target.name!r} from {columns}"]
        facts += [] if self.threshold is None else [f"threshold {self.threshold:.4g}"]
        if fitted is None:
            facts.append("not fitted")
        elif self.origin_.split is None and self.origin_.evaluation is not None:
            facts.append("finalized")
        if self.estimator is not None:
            return f"{', '.join(facts)}\n{self.estimator!r}"
        return "\n".join([", ".join(facts), *(parts(fitted) if fitted else ())])

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        return {"text/plain": repr(self)}

    @property
    def _repr_html_(self) -> Any:
        raise AttributeError("scikit-learn's diagram would show every model as an empty box.")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fitted_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        role = self.design.target.kind.ESTIMATOR
        tags.input_tags.allow_nan = tags.input_tags.string = tags.target_tags.required = True
        tags.estimator_type = role.lower()
        setattr(tags, f"{role.lower()}_tags", getattr(utils, f"{role}Tags")())
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the preprocessing and the estimator afresh. The columns' kinds stay as they are.

        Parameters
        ----------
        X : DataFrame, array or path
            The rows, with the columns that the model was set up with.
        y : array-like
            The target's value in each row.
        sample_weight : array-like, optional
            The rows' weights. By default, the column of `X` that `setup` took them from.
        groups : array-like, optional
            Groups that the inner folds of a blend, stack or calibration keep whole. By default,
            the column of `X` that `setup` took them from. Those folds keep its time order too.

        Returns
        -------
        Model
            This model, fitted.
        """
        design, frame = self.design, self._table(X).frame
        features = design.schema.convert(frame)
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None.")
        target, codes = design.target.for_refit(pd.Series(np.ravel(y)))
        if len(codes) != len(features) or not target.is_known(codes).all():
            raise InputError(f"y must hold one value for each of the {len(features):,} rows.")
        weights: Array | None
        if sample_weight is not None:
            weights = _checked_weights(
                "sample_weight", np.asarray(sample_weight, float), len(codes)
            )
        elif (weights := self.weights(frame)) is None and design.weight_column is not None:
            warnings.warn(
                f"X lacks the weight column {design.weight_column!r}, so this fit is unweighted. "
                "Add the column, or pass fit(X, y, sample_weight=...).",
                stacklevel=2,
            )
        data = TrainingRows(features, codes, weights, target, design.schema, design.options)
        if not isinstance(design.recipe, Single):
            groups = self._groups(frame, features, groups)
            data = replace(data, groups=groups, times=self._times(frame))
        rows, known = np.arange(len(codes)), self.groups(frame)
        units = rows if known is None else known
        origin = Origin(profile=profile_columns(design.schema, features, rows, units, rows))
        self.fitted_, self.target_, self.origin_ = fit_recipe(self.recipe, data), target, origin
        return self

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """As in scikit-learn: the accuracy of a classifier, or the R2 of a regressor."""
        mixin = getattr(base, f"{self.design.target.kind.ESTIMATOR}Mixin")
        return float(mixin.score(self, X, y, sample_weight))

    def weights(self, frame: pd.DataFrame) -> Array | None:
        """The rows' weights, if the model was set up with a weight column and `frame` has it."""
        name = self.design.weight_column
        values = self._quantity(frame, name)
        return None if values is None else _checked_weights(f"Column {name!r}", values, len(frame))

    def groups(self, frame: pd.DataFrame) -> Array | None:
        """The rows' groups, if the model was set up with a group column and `frame` has it."""
        cells = _column(frame, self.design.group_column)
        return None if cells is None else alone_where_missing(pd.factorize(cells)[0])

    def times(self, frame: pd.DataFrame) -> Array:
        """The rows' times, or their positions where `frame` has no time column."""
        times = self._quantity(frame, self.design.time_column)
        return np.arange(len(frame)) if times is None else times

    def _quantity(self, frame: pd.DataFrame, name: str | None) -> Array | None:
        if name is None or (cells := _column(frame, name)) is None:
            return None
        table, design = Table(cells.to_frame(name)), self.design
        values = parse_column(table, name, decimal=design.decimal, day_first=design.day_first)
        if values.hasnans:
            raise InputError(f"Column {name!r} has gaps. Fill them in, or remove those rows.")
        return np.asarray(values)

    def _groups(self, frame: pd.DataFrame, features: pd.DataFrame, given: Any) -> Array | None:
        design = self.design
        groups = _column(frame, design.group_column) if given is None else given
        if groups is None and design.copies:
            groups = pd.util.hash_pandas_object(features, index=False)
        if groups is None:
            if design.grouped:
                warnings.warn(
                    "This model was set up with fold_groups. Without them its inner folds split "
                    "the groups, which favours members that memorise. Pass fit(X, y, groups=...), "
                    "or use finalize_model.",
                    stacklevel=3,
                )
            return None
        if np.size(groups) != len(frame):
            raise InputError(f"groups must hold one value for each of the {len(frame):,} rows.")
        return np.asarray(pd.factorize(np.ravel(groups))[0])

    def _times(self, frame: pd.DataFrame) -> Array | None:
        name = self.design.time_column
        if not self.design.timed:
            return self._quantity(frame, name)
        if name is not None and _column(frame, name) is None:
            warnings.warn(
                f"X lacks the time column {name!r}, so its rows are taken to be oldest first.",
                stacklevel=3,
            )
        return self.times(frame)

    def predict(self, X: Any) -> Array:
        answers = self.prediction(self.features(X)).answers
        return self.target_.decode(answers)

    @available_if(lambda self: self.design.recipe.kind == "probability")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        return self.prediction(self.features(X)).scores

    @available_if(lambda self: self.design.recipe.kind == "decision")  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Array:
        scores = self.prediction(self.features(X)).scores
        return scores[:, 1] if scores.shape[1] == 2 else scores

    def named(self, X: Any) -> Any:
        """Give a bare array the names of the columns at setup. Other input is left as it is."""
        if not isinstance(X, np.ndarray | list):
            return X
        frame, schema = pd.DataFrame(X), self.design.schema
        for columns in (schema.columns, schema.used):
            if isinstance(frame.columns, pd.RangeIndex) and frame.shape[1] == len(columns):
                frame.columns = [column.name for column in columns]
        return frame

    def features(self, X: Any) -> pd.DataFrame:
        """A table or file as typed columns, by the rules stored at setup."""
        return features_of(self.design.schema, self._table(X))

    def _table(self, X: Any) -> Table:
        return read_rows(self.design.schema, self.named(X))

    def prediction(self, features: pd.DataFrame) -> Prediction:
        """Labels and scores for typed columns, at the model's threshold."""
        check_is_fitted(self)
        step = max(1000, _CHUNK_CELLS // features.shape[1])
        if not len(features):
            return Prediction.of(np.empty((0, self.target_.width)), self.design.recipe.kind)
        if len(features) <= step:
            prediction = self.fitted_.predict(features)
        else:
            # Estimators run on one thread each, so large tables are shared out by rows.
            chunks = [
                features.iloc[start : start + step] for start in range(0, len(features), step)
            ]
            # The libraries swap the warning filters as they run, so these are put back after.
            with warnings.catch_warnings(), ThreadPoolExecutor(joblib.cpu_count()) as threads:
                prediction = Prediction.join(list(threads.map(self.fitted_.predict, chunks)))
        return prediction.at(self.threshold, self.target_.positive)

    def unseen(self, features: pd.DataFrame) -> dict[str, int]:
        """For each column, how many rows hold a category that training never met."""
        encoders = self.fitted_.singles[0].preprocessor.encoders
        counts = {
            encoder.column: int((encoder.positions(features) == len(encoder.levels)).sum())
            for encoder in encoders
            if isinstance(encoder, Categories)
        }
        return {name: count for name, count in counts.items() if count}


def _column(frame: pd.DataFrame, name: str | None) -> pd.Series | None:
    return next((frame[label] for label in frame.columns if clean_name(label) == name), None)


def _checked_weights(what: str, weights: Array, rows: int) -> Array:
    numbers = weights.dtype.kind == "f" and np.isfinite(weights).all()
    if weights.shape != (rows,) or not numbers or (weights < 0).any():
        raise InputError(f"{what} must hold a weight of 0 or more for each of the {rows:,} rows.")
    return weights
