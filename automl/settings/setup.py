"""The options of `setup`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Integral
from os import PathLike
from typing import Any, ClassVar, Literal

from automl.settings.options import (
    ANYTHING,
    FLAG,
    LIST,
    MAPPING,
    NAME,
    NUMBER,
    SHARE,
    SPLITTER,
    TEXT,
    VALUES,
    Accepts,
    Options,
    as_list,
    having,
    literal,
    one_of,
    option,
    whole,
)
from automl.settings.pycaret import SETUP_INSTEAD

Names = Sequence[str] | None

_JOBS = Accepts(
    "a whole number other than 0",
    lambda value: value is None or (isinstance(value, Integral) and value != 0),
    literal,
)
_FILL = Accepts(
    "'mode' or the text to fill gaps with",
    lambda value: isinstance(value, str) and value != "drop",
    str,
)
_OFF = Accepts("False", lambda value: value is False)
_COLUMN_OR_OFF = replace(NAME | _OFF, parse=lambda text: text.lower() != "false" and text)
_HEADER = Accepts(
    "False, a row number from 0 up, or a list of row numbers",
    lambda value: (
        value is False or (bool(rows := as_list(value)) and all(map(whole(0).test, rows)))
    ),
    lambda text: [literal(row) for row in text.split(",")] if "," in text else literal(text),
)
_PATH = Accepts("a path", lambda value: isinstance(value, str | PathLike))
_TRANSFORMER = having("fit_transform", "a scikit-learn transformer")


@dataclass(frozen=True, eq=False, kw_only=True)
class Preprocessing(Options):
    """What is done to the columns inside each fold. A model carries these with it."""

    session_id: int = option(123, whole(0, 2**32 - 1), "seed of the split and of every model")
    normalize: bool | Literal["auto"] = option(
        "auto",
        replace(one_of("auto") | FLAG, parse=literal),
        "scale for the models that need it (auto), for all, or for none",
    )
    normalize_method: Literal["zscore", "minmax", "maxabs", "robust"] = option(
        "zscore", one_of("zscore", "minmax", "maxabs", "robust"), "how to scale", needs="normalize"
    )
    numeric_imputation: Literal["mean", "median", "mode"] | float = option(
        "mean", NUMBER | one_of("mean", "median", "mode"), "what fills gaps in numbers"
    )
    categorical_imputation: str = option("mode", _FILL, "what fills gaps in categories")
    mark_missing: bool = option(True, FLAG, "let models see that a cell was empty")
    max_encoding_ohe: int = option(
        25, whole(-1), "categories with more values are target-encoded; -1 for never"
    )
    transformation: bool = option(False, FLAG, "make numbers more bell-shaped")
    transformation_method: Literal["yeo-johnson", "quantile"] = option(
        "yeo-johnson", one_of("yeo-johnson", "quantile"), "how", needs="transformation"
    )
    pca: bool = option(False, FLAG, "replace the columns by principal components")
    pca_components: int | float | None = option(
        None, whole(1) | SHARE, "how many, or the share of variance to keep", needs="pca"
    )
    remove_multicollinearity: bool = option(False, FLAG, "drop one of each correlated pair")
    multicollinearity_threshold: float = option(
        0.9, SHARE | whole(1, 1), "the correlation that counts", needs="remove_multicollinearity"
    )
    feature_selection: bool = option(False, FLAG, "keep only the most useful columns")
    feature_selection_method: Literal["classic", "univariate"] = option(
        "classic",
        one_of("classic", "univariate"),
        "rank columns by LightGBM's gain, or by an F test",
        needs="feature_selection",
    )
    n_features_to_select: int | float = option(
        0.2, whole(1) | SHARE, "how many to keep, or what share", needs="feature_selection"
    )
    keep_features: Names = option(None, LIST, "columns that are never set aside or dropped")
    fix_imbalance: bool = option(False, FLAG, "give each class equal weight in training")
    fix_imbalance_method: Any = option(
        "weights",
        one_of("weights", "smote", "SMOTE") | having("fit_resample", "an imbalanced-learn sampler"),
        "class weights, SMOTE, or a sampler",
        needs="fix_imbalance",
    )
    transform_target: bool = option(False, FLAG, "in regression, learn a more bell-shaped target")
    transform_target_method: Literal["yeo-johnson", "quantile"] = option(
        "yeo-johnson",
        one_of("yeo-johnson", "quantile"),
        "a power of the target, or its ranks",
        needs="transform_target",
    )
    custom_pipeline: Any = option(
        None, _TRANSFORMER | VALUES | MAPPING, "your own transformers, given a DataFrame"
    )
    custom_pipeline_position: Literal[-1, 0] = option(
        -1, whole(-1, 0), "0 runs custom_pipeline first, on the columns as read"
    )
    preprocess: bool = option(True, FLAG, "impute, encode and scale; False leaves it to you")


@dataclass(frozen=True, eq=False)
class Setup(Preprocessing):
    """Everything that defines an experiment."""

    INSTEAD: ClassVar[Mapping[str, str]] = SETUP_INSTEAD

    data: Any = option(None, ANYTHING, "a table, a file, or the name of a get_data table")
    target: Any = option(None, NAME | VALUES, "the column to predict; the last if not given")

    task: Literal["classification", "regression"] | None = option(
        None, one_of("classification", "regression"), "what kind of target it is"
    )
    train_size: float = option(0.7, SHARE, "share of rows for training; the rest is the holdout")
    test_data: Any = option(None, ANYTHING, "a table or file to use as the holdout")
    fold: int = option(10, whole(2), "number of folds")
    fold_strategy: Any = option(
        "stratifiedkfold",
        one_of("stratifiedkfold", "kfold", "groupkfold", "timeseries") | SPLITTER,
        "stratifiedkfold, kfold, groupkfold, timeseries, or a splitter",
    )
    fold_shuffle: bool = option(False, FLAG, "shuffle again before drawing the folds")
    fold_groups: Any = option(None, _COLUMN_OR_OFF | VALUES, "column whose groups are never split")
    time_column: str | Literal[False] | None = option(
        None, _COLUMN_OR_OFF, "column that orders rows; later ones are scored"
    )

    pos_label: Any = option(None, ANYTHING, "the positive class, when there are two")
    average: Literal["macro", "weighted", "micro"] = option(
        "macro", one_of("macro", "weighted", "micro"), "how more than two classes are averaged"
    )
    sample_weight: str | None = option(None, NAME, "column of row weights, for fits and scores")
    na_is_class: bool = option(False, FLAG, "NA in the target is a class, not a gap")

    encoding: str | None = option(None, TEXT, "the file's text encoding")
    sep: str | None = option(None, TEXT, "the file's field separator")
    sheet: str | int | None = option(None, TEXT | whole(0), "the workbook's sheet")
    header: int | Sequence[int] | None = option(None, _HEADER, "the row of names; False for none")
    decimal: str | None = option(None, one_of(".", ","), "the decimal mark of numbers in text")
    day_first: bool | None = option(None, FLAG, "01/02/2024 is 1 February")

    ignore_features: Names = option(None, LIST, "columns to leave out")
    numeric_features: Names = option(None, LIST, "columns to read as numbers")
    categorical_features: Names = option(None, LIST, "columns to read as categories")
    ordinal_features: Mapping[str, Sequence[Any]] | None = option(
        None, MAPPING, "ordered columns, each with its values from low to high"
    )
    date_features: Names = option(None, LIST, "columns to read as dates")
    text_features: Names = option(None, LIST, "columns to read as free text")

    n_jobs: int | None = option(-1, _JOBS, "worker processes; -1 for one per core")
    parallel: Any = option(
        None,
        TEXT | having("get_executor", "a Dask client"),
        "a Dask client, or its scheduler's address",
    )
    checkpoint: str | PathLike[str] | None = option(
        None, _PATH, "run folder that keeps each finished fold, for resuming"
    )
    html: bool = option(True, FLAG, "styled tables in a notebook")
    verbose: bool = option(True, FLAG, "print the summary")

    def preprocessing(self) -> Preprocessing:
        values = {f.name: getattr(self, f.name) for f in fields(Preprocessing)}
        kept = sorted(map(str, as_list(self.keep_features))) or None
        return replace(Preprocessing(**values), keep_features=kept)
