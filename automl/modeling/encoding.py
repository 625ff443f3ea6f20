"""Turn typed columns into numbers. Each encoder holds plain data learned from training rows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from automl import compat
from automl.arrays import Array, ratio
from automl.data.schema import Schema
from automl.data.target import Target
from automl.settings import Preprocessing

WORDS_PER_TEXT = 500
DATE_PARTS = ("year", "month", "day", "weekday", "hour")
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uff66-\uff9f"
_LETTER = rf"[^\W{_UNSPACED}]"
# Words of two letters or more, and overlapping pairs of characters where a script has no spaces.
_TOKEN = rf"(?=([{_UNSPACED}]{{2}}|(?<!{_LETTER}){_LETTER}{{2,}}))"
_CROSS_FITS = 5
# The level of a category's gaps. No cell can have it, as empty text is read as a gap.
GAP_LEVEL = ""
_ENOUGH_GAPS, _BY_CHANCE = 5, 0.01


def _filled(values: Array, fill: Array) -> Array:
    gaps = np.isnan(values)
    return np.where(gaps, fill, values) if gaps.any() else values


@dataclass(frozen=True, eq=False)
class Numbers:
    names: list[str]
    fill: Array

    @property
    def sources(self) -> list[str]:
        return self.names

    def transform(self, features: pd.DataFrame) -> Array:
        whole = len(self.names) == features.shape[1]
        return _filled((features if whole else features[self.names]).to_numpy(float), self.fill)


@dataclass(frozen=True, eq=False)
class _OfColumn:
    column: str
    names: list[str]

    @property
    def sources(self) -> list[str]:
        return [self.column] * len(self.names)


@dataclass(frozen=True, eq=False)
class Dates(_OfColumn):
    """`parts` are positions in DATE_PARTS: those that varied in the training rows."""

    parts: Array
    fill: Array

    def transform(self, features: pd.DataFrame) -> Array:
        return _filled(_date_parts(features[self.column])[:, self.parts], self.fill)


@dataclass(frozen=True, eq=False)
class Categories(_OfColumn):
    """`table` has a row of numbers for each level, then one for levels never seen."""

    levels: list[str]
    fill: int
    table: Array

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {level: position for position, level in enumerate(self.levels)}

    def positions(self, features: pd.DataFrame) -> Array:
        values = features[self.column].array
        found = [self._positions.get(v, len(self.levels)) for v in values.categories.tolist()]
        return np.asarray(np.array([*found, self.fill])[values.codes])

    def transform(self, features: pd.DataFrame) -> Array:
        return np.asarray(self.table[self.positions(features)])


@dataclass(frozen=True, eq=False)
class Words(_OfColumn):
    words: list[str]
    idf: Array

    @cached_property
    def _vectorizer(self) -> Any:
        vectorizer = _tf_idf(vocabulary=self.words)
        vectorizer.idf_ = self.idf
        return vectorizer

    def transform(self, features: pd.DataFrame) -> Array:
        if not self.words:
            return np.empty((len(features), 0))
        return np.asarray(self._vectorizer.transform(features[self.column]).toarray())


@dataclass(frozen=True, eq=False)
class Gaps:
    """For each of `columns`, 1 where its cell is empty and 0 elsewhere."""

    columns: list[str]
    names: list[str]

    @property
    def sources(self) -> list[str]:
        return self.columns

    def transform(self, features: pd.DataFrame) -> Array:
        return np.column_stack([is_empty(features[name]) for name in self.columns]).astype(float)


Encoder = Numbers | Dates | Categories | Words | Gaps


def is_empty(values: pd.Series) -> Array:
    return np.asarray(values == "" if isinstance(values.dtype, pd.StringDtype) else values.isna())


def _worth_marking(gaps: Array, classes: Array | None) -> bool:
    """Whether every class has several gaps, or the classes' gaps differ by more than chance.

    Other gaps teach nothing, and a column that is constant within a class misleads nb and qda.
    """
    if not _ENOUGH_GAPS <= gaps.sum() < len(gaps):
        return False
    if classes is None:
        return True
    sizes, share = np.bincount(classes), gaps.mean()
    found, expected = np.bincount(classes, gaps)[sizes > 0], share * sizes[sizes > 0]
    chi_square = ((found - expected) ** 2 / expected).sum() / (1 - share)
    return bool(found.min() >= _ENOUGH_GAPS or chdtrc(len(found) - 1, chi_square) < _BY_CHANCE)


def encode(encoders: Sequence[Encoder], features: pd.DataFrame) -> Array:
    return _side_by_side([encoder.transform(features) for encoder in encoders])


def encoded_names(encoders: Sequence[Encoder]) -> list[str]:
    return distinct_names(name for encoder in encoders for name in encoder.names)


def distinct_names(names: Iterable[str]) -> list[str]:
    """The names, with underscores added to any that is taken."""
    taken: dict[str, None] = {}
    for name in names:
        while name in taken:
            name += "_"
        taken[name] = None
    return list(taken)


def fit_encoders(
    features: pd.DataFrame,
    y: Array,
    target: Target,
    schema: Schema,
    options: Preprocessing,
    *,
    codes: bool,
) -> tuple[list[Encoder], Array]:
    """The encoders and the encoded training rows. `codes` asks for one number per category."""
    numeric = [c for c in schema.used if c.kind in ("numeric", "boolean", "ordinal")]
    fitted: list[tuple[Encoder, Array | None]] = []
    with_gaps = [column.name for column in schema.used if column.kind in ("date", "text")]
    if numeric:
        names = [column.name for column in numeric]
        values = features[names].to_numpy(float)
        fill = _fill_values(values, options.numeric_imputation)
        stepped = np.array([column.kind != "numeric" for column in numeric])
        fill[stepped] = _fill_values(values[:, stepped], "mode")
        fitted.append((Numbers(names, fill), _filled(values, fill)))
        with_gaps[:0] = [names[position] for position in np.flatnonzero(np.isnan(values).any(0))]
    for column in schema.used:
        if column.kind == "category":
            fitted.append(_fit_categories(features, column.name, y, target, options, codes))
        elif column.kind == "date":
            fitted.append((_fit_dates(features[column.name]), None))
        elif column.kind == "text":
            fitted.append((_fit_words(features[column.name]), None))
    marked = [
        name for name in with_gaps if _worth_marking(is_empty(features[name]), target.strata(y))
    ]
    if marked and options.mark_missing:
        fitted.append((Gaps(marked, [f"{name}_missing" for name in marked]), None))
    blocks = [encoder.transform(features) if block is None else block for encoder, block in fitted]
    return [encoder for encoder, _ in fitted], _side_by_side(blocks)


def _side_by_side(blocks: list[Array]) -> Array:
    return blocks[0] if len(blocks) == 1 else np.hstack(blocks)


def encoded_width(
    features: pd.DataFrame, schema: Schema, options: Preprocessing, classes: int
) -> int:
    """About the most columns that encoding can give."""
    widths = {"date": len(DATE_PARTS), "text": WORDS_PER_TEXT}
    total = int(options.mark_missing and features.isna().any().sum())
    for column in schema.used:
        width = widths.get(column.kind, 1)
        if column.kind == "category":
            levels = len(features[column.name].array.categories)
            width = levels if _one_hot(levels, options) else classes
            width = 1 if width <= 2 else width
        total += width
    return total


def _one_hot(levels: int, options: Preprocessing) -> bool:
    return levels <= max(options.max_encoding_ohe, 2) or options.max_encoding_ohe < 0


def _fill_values(values: Array, how: str | float) -> Array:
    if not isinstance(how, str):
        return np.full(values.shape[1], float(how))
    known = ~np.isnan(values)
    if how == "mean":
        return ratio(values.sum(0, where=known), known.sum(0))
    typical: Any = np.median if how == "median" else _mode
    columns = zip(values.T, known.T, strict=True)
    return np.array([typical(v[present]) if present.any() else 0.0 for v, present in columns])


def _mode(values: Array) -> float:
    distinct, counts = np.unique(values, return_counts=True)
    return float(distinct[counts.argmax()])


def _date_parts(dates: pd.Series) -> Array:
    when = pd.DatetimeIndex(dates)
    parts = [when.year, when.month, when.day, when.day_of_week, when.hour + when.minute / 60]
    return np.array(parts, dtype=float).T


def _fit_dates(dates: pd.Series) -> Dates:
    values = _date_parts(dates)
    known = values[~np.isnan(values[:, 0])]
    parts = np.flatnonzero((known != known[:1]).any(0))
    names = [f"{dates.name}_{DATE_PARTS[part]}" for part in parts]
    return Dates(str(dates.name), names, parts, _fill_values(values[:, parts], "median"))


def _fit_categories(
    features: pd.DataFrame, name: str, y: Array, target: Target, options: Preprocessing, codes: bool
) -> tuple[Categories, Array | None]:
    values = features[name].array
    sizes = np.bincount(values.codes[values.codes >= 0], minlength=len(values.categories))
    levels = values.categories[sizes > 0].tolist()
    filler, gaps = options.categorical_imputation, values.codes < 0
    fill = unseen = int(sizes[sizes > 0].argmax()) if levels else 0
    if filler != "mode" and gaps.any():
        levels = sorted({*levels, filler})
        fill = unseen = levels.index(filler)
    one_hot = _one_hot(len(levels), options)
    if (
        filler == "mode"
        and options.mark_missing
        and levels
        and _worth_marking(gaps, target.strata(y))
    ):
        levels, fill, unseen = [GAP_LEVEL, *levels], 0, unseen + 1
    size, names, cross_fitted = len(levels), [name], None
    rows = Categories(name, names, levels, fill, np.empty(0)).positions(features)
    if not one_hot:
        table, cross_fitted = _target_encoding(rows, y, target, size, options.session_id)
        names = [f"{name}_rate_{k}" for k in range(table.shape[1])] if table.shape[1] > 1 else names
    elif size > 2 and not codes:
        table, names = np.eye(size + 1, size), [f"{name}_{level or 'missing'}" for level in levels]
    else:
        order = np.arange(max(size, 1), dtype=float)
        if size > 2 and (target.width == 1 or y.max() == 1):
            # In order of their mean, one split of a tree can separate the best sets of levels.
            rates = ratio(np.bincount(rows, y, size), np.bincount(rows, minlength=size))
            order = np.argsort(np.argsort(rates, kind="stable")).astype(float)
        table = np.append(order, order[unseen])[:, None]
    return Categories(name, names, levels, fill, table), cross_fitted


def _target_encoding(
    rows: Array, y: Array, target: Target, size: int, seed: int
) -> tuple[Array, Array]:
    """Each level's mean or class rates, and the training rows encoded without their own target."""
    from sklearn.model_selection import KFold

    folds = KFold(min(_CROSS_FITS, len(y)), shuffle=True, random_state=seed)
    encoder, cross_fitted = compat.fit_target_encoder(
        rows[:, None], y, folds, target.kind.TARGET_TYPE
    )
    return encoder.transform(np.arange(size + 1)[:, None]), cross_fitted


def _tf_idf(**arguments: Any) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(token_pattern=_TOKEN, sublinear_tf=True, **arguments)


def _fit_words(texts: pd.Series) -> Words:
    name = str(texts.name)
    if not any(re.search(_TOKEN, text) for text in texts):
        return Words(name, [], [], np.empty(0))
    fitted = _tf_idf(max_features=WORDS_PER_TEXT).fit(texts)
    words = fitted.get_feature_names_out().tolist()
    return Words(name, [f"{name}_{word}" for word in words], words, fitted.idf_)
