"""The options of `setup`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Integral
from os import PathLike
from typing import Any, Literal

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
_SHARE_OR_ALL = Accepts(
    "a number above 0, up to 1",
    lambda value: SHARE.test(value) or (NUMBER.test(value) and value == 1),
    literal,
)
_COSTS = replace(
    MAPPING,
    parse=lambda text: {
        name.strip(): literal(cost) for name, _, cost in (p.partition("=") for p in text.split(","))
    },
)
_PATH = Accepts("a path", lambda value: isinstance(value, str | PathLike))
_TRANSFORMER = having("fit_transform", "a scikit-learn transformer")


def _plain_costs(costs: Any) -> Any:
    """As JSON and TOML hold them. A DataFrame's rows are the actual classes."""
    if hasattr(costs, "iterrows"):
        costs = dict(costs.iterrows())
    if hasattr(costs, "items"):
        return {str(key): _plain_costs(value) for key, value in costs.items()}
    return float(costs) if NUMBER.test(costs) else costs


@dataclass(frozen=True, eq=False, kw_only=True)
class Preprocessing(Options):
    """What is done to the columns inside each fold. A model carries these with it."""

    session_id: int = option(123, whole(0, 2**32 - 1))
    normalize: bool | Literal["auto"] = option(
        "auto", replace(one_of("auto") | FLAG, parse=literal)
    )
    normalize_method: Literal["zscore", "minmax", "maxabs", "robust"] = option(
        "zscore", one_of("zscore", "minmax", "maxabs", "robust"), needs="normalize"
    )
    numeric_imputation: Literal["mean", "median", "mode"] | float = option(
        "mean", NUMBER | one_of("mean", "median", "mode")
    )
    categorical_imputation: str = option("mode", _FILL)
    mark_missing: bool = option(True, FLAG)
    max_encoding_ohe: int = option(25, whole(-1))
    transformation: bool = option(False, FLAG)
    transformation_method: Literal["yeo-johnson", "quantile"] = option(
        "yeo-johnson", one_of("yeo-johnson", "quantile"), needs="transformation"
    )
    pca: bool = option(False, FLAG)
    pca_components: int | float | None = option(None, whole(1) | SHARE, needs="pca")
    remove_multicollinearity: bool = option(False, FLAG)
    multicollinearity_threshold: float = option(
        0.9, _SHARE_OR_ALL, needs="remove_multicollinearity"
    )
    feature_selection: bool = option(False, FLAG)
    feature_selection_method: Literal["classic", "univariate"] = option(
        "classic", one_of("classic", "univariate"), needs="feature_selection"
    )
    n_features_to_select: int | float = option(0.2, whole(1) | SHARE, needs="feature_selection")
    keep_features: Names = option(None, LIST)
    fix_imbalance: bool = option(False, FLAG)
    fix_imbalance_method: Any = option(
        "weights",
        one_of("weights", "smote", "SMOTE") | having("fit_resample", "an imbalanced-learn sampler"),
        needs="fix_imbalance",
    )
    transform_target: bool = option(False, FLAG)
    transform_target_method: Literal["yeo-johnson", "quantile"] = option(
        "yeo-johnson", one_of("yeo-johnson", "quantile"), needs="transform_target"
    )
    custom_pipeline: Any = option(None, _TRANSFORMER | VALUES | MAPPING)
    custom_pipeline_position: Literal[-1, 0] = option(-1, whole(-1, 0))
    preprocess: bool = option(True, FLAG)


@dataclass(frozen=True, eq=False)
class Setup(Preprocessing):
    """Everything that defines an experiment."""

    data: Any = option(None, ANYTHING)
    target: Any = option(None, NAME | VALUES)

    task: Literal["classification", "regression"] | None = option(
        None, one_of("classification", "regression")
    )
    train_size: float = option(0.7, _SHARE_OR_ALL)
    test_data: Any = option(None, ANYTHING)
    fold: int = option(10, whole(2))
    fold_strategy: Any = option(
        "stratifiedkfold", one_of("stratifiedkfold", "kfold", "groupkfold", "timeseries") | SPLITTER
    )
    fold_shuffle: bool = option(False, FLAG)
    fold_groups: Any = option(None, _COLUMN_OR_OFF | VALUES)
    time_column: str | Literal[False] | None = option(None, _COLUMN_OR_OFF)

    pos_label: Any = option(None, ANYTHING)
    average: Literal["macro", "weighted", "micro"] = option(
        "macro", one_of("macro", "weighted", "micro")
    )
    sample_weight: str | None = option(None, NAME)
    na_is_class: bool = option(False, FLAG)
    costs: Any = option(None, _COSTS)

    encoding: str | None = option(None, TEXT)
    sep: str | None = option(None, TEXT)
    sheet: str | int | None = option(None, TEXT | whole(0))
    header: int | Sequence[int] | None = option(None, _HEADER)
    decimal: str | None = option(None, one_of(".", ","))
    day_first: bool | None = option(None, FLAG)

    ignore_features: Names = option(None, LIST)
    numeric_features: Names = option(None, LIST)
    categorical_features: Names = option(None, LIST)
    ordinal_features: Mapping[str, Sequence[Any]] | None = option(None, MAPPING)
    date_features: Names = option(None, LIST)
    text_features: Names = option(None, LIST)

    n_jobs: int | None = option(-1, _JOBS)
    parallel: Any = option(None, TEXT | having("get_executor", "a Dask client"))
    checkpoint: str | PathLike[str] | None = option(None, _PATH)
    log_experiment: bool = option(False, FLAG)
    experiment_name: str | None = option(None, TEXT)
    experiment_custom_tags: Mapping[str, Any] | None = option(None, MAPPING)
    log_data: bool = option(False, FLAG, needs="log_experiment")
    html: bool = option(True, FLAG)
    verbose: bool = option(True, FLAG)

    def __post_init__(self) -> None:
        object.__setattr__(self, "costs", _plain_costs(self.costs))
        super().__post_init__()

    def preprocessing(self) -> Preprocessing:
        values = {f.name: getattr(self, f.name) for f in fields(Preprocessing)}
        kept = sorted(map(str, as_list(self.keep_features))) or None
        return replace(Preprocessing(**values), keep_features=kept)
