"""Decide each column's kind."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType

import numpy as np
import pandas as pd

from automl.data import dates, numerals, roles
from automl.data.conversion import is_typed_date, typed_numbers
from automl.data.schema import Column, Schema
from automl.data.spelling import MIXED as MIXED
from automl.data.spelling import Cells, Styles
from automl.errors import InputError, unknown
from automl.reading.cells import GAPS, TRUTHS, match_key, spell
from automl.reading.table import Rows, Table, clean_name
from automl.wording import spelled

_TRUTH_SETS = ({"false", "true", "no", "yes"}, *map(set, TRUTHS))
_TWO_CAPITALS = re.compile(r"[A-Z]{2}|EMEA|APAC|LATAM")
_MOST_LEVELS_MERGED = 1_000
_MOST_TICKED = 0.75
_RARE_GAPS = 0.2


def infer_schema(
    table: Table,
    features: Sequence[str],
    train_rows: Rows,
    *,
    ignore: Iterable[str] = (),
    keep: Iterable[str] = (),
    numeric: Iterable[str] = (),
    categorical: Iterable[str] = (),
    ordinal: Mapping[str, Sequence[object]] = MappingProxyType({}),
    date: Iterable[str] = (),
    text: Iterable[str] = (),
    decimal: str | None = None,
    day_first: bool | None = None,
) -> Schema:
    """Decide the kind of each feature.

    How cells are spelled is judged on all rows. Whether a column is constant, an id, a category
    or free text is judged on `train_rows` alone.
    """
    chosen = _options(
        features,
        ignore=ignore,
        numeric=numeric,
        categorical=categorical,
        ordinal=ordinal,
        date=date,
        text=text,
    )
    kept = _options(features, keep=keep)
    _options(features, keep=kept, ignore=[name for name in chosen if chosen[name] == "ignore"])
    levels = {clean_name(name): order for name, order in ordinal.items()}
    styles, rows = Styles(table, decimal, day_first), np.sort(train_rows)
    columns = []
    for name in features:
        values = table.frame[name]
        if name in chosen:
            columns.append(_as_told(name, values, chosen[name], levels.get(name, ()), styles))
            continue
        column, useless = _infer(name, values, rows, styles)
        if useless == roles.ONE_VALUE and (ticked := _tick_box(name, values, rows)):
            column = ticked
        elif useless and name in kept:
            column = replace(column, reason=f"named in keep_features ({useless})")
        elif useless:
            column = Column(name, "ignored", useless)
        columns.append(column)
    remembered = tuple(_remembered(column, table.frame[column.name], rows) for column in columns)
    named = set(features)
    others = tuple(pair for pair in enumerate(table.frame.columns) if pair[1] not in named)
    return Schema(remembered, table.form, others)


def _remembered(column: Column, values: pd.Series, rows: Rows) -> Column:
    """The column with what is needed to settle other spellings of it in new rows."""
    if column.kind == "ignored":
        return column
    converted = column.convert(values)
    gaps = converted == "" if column.kind == "text" else pd.isna(converted)
    column = replace(column, filled=bool(np.mean(gaps) <= _RARE_GAPS))
    if column.kind == "category":
        return replace(column, known=tuple(converted[rows].remove_unused_categories().categories))
    if column.kind == "date":
        has_zone, shifted = (flags[~gaps] for flags in dates.zones(values))
        zoned = True if has_zone.all() and shifted.any() else None if has_zone.any() else False
        return replace(column, zoned=zoned)
    if column.kind != "numeric":
        return column
    sizes = np.abs(converted[rows])
    sizes = sizes[sizes > 0]
    # Typed cells among percentages are fractions, whatever their size.
    mixed = column.unit == "%" and pd.api.types.infer_dtype(values).startswith("mixed")
    if not len(sizes) or mixed:
        return column
    ends = tuple(float(f"{end:.2g}") for end in (sizes.min(), sizes.max()))
    unit = numerals.CLOCK if values.dtype.kind == "m" else column.unit
    return replace(column, sizes=ends, whole=bool((np.floor(sizes) == sizes).all()), unit=unit)


def parse_column(
    table: Table, name: str, *, decimal: str | None = None, day_first: bool | None = None
) -> pd.Series:
    """One column as numbers or as dates, with the table's index."""
    if name not in table.frame.columns:
        raise unknown("column", name, table.frame.columns)
    column = Styles(table, decimal, day_first).as_quantity(name)
    if column is None:
        raise InputError(
            f"Column {name!r} holds neither numbers nor dates. Choose a column that does."
        )
    return pd.Series(column.convert(table.frame[name]), index=table.frame.index, name=name)


def _options(features: Sequence[str], **options: Iterable[str]) -> dict[str, str]:
    """The option that names each column, refusing unknown names and conflicts."""
    known = set(features)
    chosen: dict[str, str] = {}
    for option, names in options.items():
        for name in map(clean_name, [names] if isinstance(names, str) else names):
            if name not in known:
                raise unknown(f"column in {spelled(f'{option}_features')}:", name, features)
            if chosen.setdefault(name, option) != option:
                raise InputError(
                    f"Column {name!r} is named in both {spelled(f'{chosen[name]}_features')} and "
                    f"{spelled(f'{option}_features')}. Name it in one."
                )
    return chosen


def _as_told(
    name: str, values: pd.Series, option: str, levels: Sequence[object], styles: Styles
) -> Column:
    column: Column | None
    if option == "ignore":
        column = Column(name, "ignored", "")
    elif option == "text":
        column = Column(name, "text", "")
    elif option == "categorical":
        column = _category(styles.cells(name))
    elif option == "ordinal":
        column = _ordinal(name, values, levels)
    elif option == "date" and is_typed_date(values):
        column = Column(name, "date", "")
    elif option == "date":
        column = styles.as_dates(styles.cells(name), forced=True)
    elif typed_numbers(values) is not None:
        column = Column(name, "numeric", "", decimal=styles.typed_mark(values))
    else:
        cells = styles.cells(name)
        column = _boolean(cells) or styles.as_numbers(cells, forced=True)
    assert column is not None
    return replace(column, reason=f"named in {option}_features")


def _ordinal(name: str, values: pd.Series, levels: Sequence[object]) -> Column:
    names = () if isinstance(levels, str) else tuple(map(spell, levels))
    if len(set(names)) != len(names) or len(names) < 2:
        raise InputError(
            f"{spelled('ordinal_features')} must list two or more levels of {name!r}, lowest "
            f"first and each once; got {levels!r}."
        )
    column = Column(name, "ordinal", "", levels=names)
    try:
        column.convert(values)
    except InputError as error:
        advice = f"If it is a level, add it to {spelled('ordinal_features')}."
        raise InputError(f"{error} {advice}") from None
    return column


def _infer(name: str, values: pd.Series, rows: Rows, styles: Styles) -> tuple[Column, str | None]:
    """The column as it would be used, and the reason not to use it, if there is one."""
    if (numbers := typed_numbers(values)) is not None:
        if values.dtype.kind != "m" and roles.is_serial_date(name, numbers):
            return _judged(Column(name, "date", "dates, as a spreadsheet's days"), values, rows)
        if values.dtype.kind == "b":
            column = Column(name, "boolean", "true or false")
        else:
            column = Column(name, "numeric", "numbers", decimal=styles.typed_mark(values))
        if roles.repeats_index(numbers, rows, values.index):
            return column, roles.COUNTER
        return column, roles.useless_numbers(name, numbers[rows], rows)
    if is_typed_date(values):
        return _judged(Column(name, "date", "dates"), values, rows)
    cells = styles.cells(name)
    if found := _boolean(cells) or _quantity(cells, styles):
        return _judged(found, values, rows)
    return _words(cells, rows)


def _quantity(cells: Cells, styles: Styles) -> Column | None:
    try:
        return styles.as_numbers(cells) or styles.as_dates(cells)
    except InputError:
        # The spelling of a constant is of no consequence, and ids often mix digits and letters.
        if len(cells.distinct) == 1 or roles.is_named_like_id(cells.name):
            return None
        raise


def _judged(column: Column, values: pd.Series, rows: Rows) -> tuple[Column, str | None]:
    converted = column.convert(values.iloc[rows])
    if column.kind != "date":
        return column, roles.useless_numbers(column.name, converted, rows)
    counts = np.unique(converted[~np.isnat(converted)], return_counts=True)[1]
    return column, roles.useless_levels(counts, len(rows))


def _boolean(cells: Cells) -> Column | None:
    if len(cells.distinct) > 20:
        return None
    words = {match_key(cell) for cell in cells.distinct if spell(cell) not in GAPS}
    if any(words <= pair for pair in _TRUTH_SETS) and words:
        return Column(cells.name, "boolean", "true or false")
    return None


def _tick_box(name: str, values: pd.Series, rows: Rows) -> Column | None:
    """A column with one value and many gaps, where having the value is the information."""
    cells = Cells(name, values.iloc[rows])
    filled = [spell(cell) not in GAPS for cell in cells.distinct]
    marks = {match_key(cell) for cell, flag in zip(cells.distinct, filled, strict=True) if flag}
    if len(marks) == 1 and cells.counts[filled].sum() <= _MOST_TICKED * len(rows):
        others = tuple(sorted(set(map(match_key, Cells(name, values).distinct)) - marks - {""}))
        return Column(name, "boolean", "one value or empty", levels=tuple(marks), known=others)
    return None


def _category(cells: Cells) -> Column:
    """A category, with the commonest spelling of each level that occurs in several cases."""
    if len(cells.distinct) > _MOST_LEVELS_MERGED:
        return Column(cells.name, "category", "")
    counts: dict[str, int] = {}
    for cell, count in zip(cells.distinct, cells.counts.tolist(), strict=True):
        name = spell(cell)
        counts[name] = counts.get(name, 0) + count
    spellings: dict[str, list[str]] = {}
    for name in sorted(counts.keys() - GAPS, key=lambda name: (-counts[name], name)):
        spellings.setdefault(name.casefold(), []).append(name)
    # In short codes, such as the genotypes AA and Aa, the case may be the meaning.
    words = any(len(key) > 2 for key in spellings)
    merged = sorted(names[0] for names in spellings.values() if len(names) > 1 and words)
    # Among EU and US, NA is North America or Namibia.
    regions = len(spellings) > 1 and all(map(_TWO_CAPITALS.fullmatch, counts.keys() - GAPS))
    return Column(cells.name, "category", "", levels=tuple(merged), na_is_level=regions)


def _words(cells: Cells, rows: Rows) -> tuple[Column, str | None]:
    column = _category(cells)
    converted = column.convert(cells.values.iloc[rows])
    levels = converted.categories.tolist()
    counts = np.bincount(converted.codes.astype(np.intp) + 1, minlength=len(levels) + 1)[1:]
    if roles.is_free_text(levels, counts):
        return Column(cells.name, "text", "free text"), None
    reason = f"{len(levels):,} distinct values"
    if cells.may_be_numbers and cells.is_code:
        reason += ", codes in digits"
    elif cells.may_be_numbers and _mostly_numbers(cells):
        reason += f", {MIXED}"
    reason += ", ignoring letter case" * bool(column.levels)
    useless = roles.useless_levels(counts, len(rows))
    identifier = roles.IDENTIFIER if roles.is_identifier(counts) else None
    return replace(column, reason=reason), useless or identifier


def _mostly_numbers(cells: Cells) -> bool:
    amounts = cells.amounts(cells.marks[0])
    numbers, others = cells.counts[~np.isnan(amounts.values)], cells.counts[amounts.bad]
    # With many different other values it is a column of codes, such as ticket numbers.
    return bool(numbers.sum() > others.sum()) and len(others) <= 20
