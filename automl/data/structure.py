"""What ties a table's rows together: repeated entities, copies and time."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from automl.data import copies
from automl.data.columns import parse_column
from automl.data.dependence import (
    Outcomes,
    dependence,
    is_sorted_by_target,
    one_row_each,
    runs_in_time,
)
from automl.data.roles import is_named_like_id
from automl.errors import InputError
from automl.reading.cells import GAPS, distinct, spell, spread, tidy
from automl.reading.table import Rows, Table, clean_name
from automl.settings import Setup
from automl.settings.options import as_list

_ENTITY = re.compile(
    r"(?:^| )(account|animal|applicant|author|borrower|card|client|company|customer|device|donor|"
    r"driver|employee|family|household|machine|member|participant|patient|person|player|"
    r"respondent|session|speaker|student|subject|user|vehicle|visitor)"
    r"(?: ?(?:id|key|no|nr|num|number|code|name|ref|hash|uuid))?$"
)
_OTHER_ENTITY = re.compile(
    r"^(?:患者|顧客|会員|被験者|利用者|ユーザー?|社員|従業員|生徒|学生|世帯|氏名)(?:名|no)?$"
    r"|^(?:mrn|pid|uid|cid|e ?mail|(?:cust|subj|pat)(?:id|no))$|(?<![a-z])identifier$"
)
# These name a kind or a place. New rows have the same values, so they are features.
_KIND = re.compile(
    r"\b(?:zip|post|postal|zipcode|postcode|area|region|city|county|state|country|district|type|"
    r"category|class|status|diagnosis|icd|occupation|industry)\b"
    r"|郵便|地域|市区町村|都道府県|分類|区分|種別|業種|職種|カテゴリ"
)
# These are entities only where each has few rows.
_OUTLET = re.compile(r"\b(?:shop|store|branch|product|item|sku)|店|商品|製品")
_SERIAL = re.compile(r"\D{1,12}\d{3,}|[0-9a-fA-F-]{16,}")
_TIME = re.compile(
    r"^(?:time|day|week|month|quarter|year|period|年|年度|月|週|日)$"
    r"|\b(?:date|datetime|timestamp|yyyymm(?:dd)?)\b|日付|日時|年月|時刻"
)
_BIRTH = re.compile(r"birth|\bdob\b|\bborn\b|生年|誕生")
_LEAST_ENTITIES = 20
_LEAST_OUTLETS = 100
_MOST_OUTLET_ROWS = 20
_LEAST_COPIED = 5
_LEAST_MOMENTS = 5
_LARGEST_GROUP = 0.25
_SAMPLE = 200


@dataclass(frozen=True, eq=False)
class Structure:
    """Each row's group and the rank of its time, or None; and where they came from."""

    groups: Rows | None = None
    times: Rows | None = None
    group_column: str | None = None
    time_column: str | None = None
    found_groups: bool = False
    """Whether the product chose the groups. Without a column, they are copies of a row."""
    found_time: bool = False
    gap: int = 0
    """How many of its latest training rows a fold in time order leaves out."""


def entity_of(name: str) -> str | None:
    """What a column such as `PatientID` counts, if its name says so."""
    match = _ENTITY.search(_words(name))
    return match[1] if match else None


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", tidy(name))
    return re.sub(r"[\W_]+", " ", spaced).strip().lower()


def with_found_groups(
    known: Structure, columns: pd.DataFrame, features: pd.DataFrame, outcomes: Outcomes
) -> Structure:
    """Add the entities and copies whose rows have like targets, if there are any."""
    candidates: dict[str | None, Rows] = dict(_entities(columns))
    kinds = copies.equal_rows(features)
    if (np.bincount(kinds) > 1).sum() >= _LEAST_COPIED:
        candidates[None] = _without_placeholders(kinds)
    strengths = {name: dependence(outcomes, groups) for name, groups in candidates.items()}
    if strengths.get(None) and not copies.are_copies(features, kinds):
        del strengths[None]
    for name in sorted(filter(strengths.__getitem__, strengths), key=lambda n: -strengths[n]):
        groups = candidates[name]
        if known.groups is not None:
            # A second candidate must show a likeness that the first does not explain.
            rows = one_row_each(known.groups)
            if not dependence(outcomes[rows], groups[rows]):
                continue
            groups = _joined(known.groups, groups)
            if np.bincount(groups).max() > _LARGEST_GROUP * len(groups):
                continue
        column = known.group_column or name
        known = replace(known, groups=groups, group_column=column, found_groups=True)
    return known


def _entities(columns: pd.DataFrame) -> Iterator[tuple[str, Rows]]:
    """Each column that is like an id and has many values, with each row's group."""
    for name in columns.columns.tolist():
        words = _words(name)
        entity = bool(entity_of(name) or _OTHER_ENTITY.search(words))
        named = entity or is_named_like_id(name)
        if (_KIND.search(words) and not entity) or not (named or _holds_serials(columns[name])):
            continue
        codes, cells = distinct(columns[name])
        least = _LEAST_ENTITIES
        if not entity and (not named or _OUTLET.search(words)):
            least = max(_LEAST_OUTLETS, len(codes) // _MOST_OUTLET_ROWS)
        if not least <= len(cells) < len(codes):
            continue
        if columns[name].dtype.kind not in "iuf":
            spellings = np.array([spell(cell) for cell in cells], dtype=object)
            spellings[pd.Index(spellings).isin(GAPS)] = None
            codes = spread(pd.factorize(spellings)[0], codes, -1)
        yield name, _without_placeholders(codes)


def _holds_serials(values: pd.Series) -> bool:
    """Whether the cells are like P0012 or a hash, all of one length."""
    if values.dtype.kind in "biufmM":
        return False
    cells = [spell(cell) for cell in values.iloc[:: max(1, len(values) // _SAMPLE)].dropna()]
    return len(set(map(len, cells))) == 1 and all(map(_SERIAL.fullmatch, cells))


def _without_placeholders(codes: Rows) -> Rows:
    """A gap, or a value such as "guest" that much of the table has, ties no rows together."""
    alone = np.bincount(codes + 1)[codes + 1] > _LARGEST_GROUP * len(codes)
    return alone_where_missing(np.where(alone, -1, codes))


def alone_where_missing(codes: Rows) -> Rows:
    """Groups counted from 0, in which each row with the code -1 is one of its own."""
    return np.asarray(pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0])


def _joined(one: Rows, other: Rows) -> Rows:
    """The smallest groups that split neither."""
    from scipy.sparse import coo_array, csgraph

    rows = len(one)
    links = coo_array((np.ones(rows), (one, rows + other)), shape=(2 * rows, 2 * rows))
    return alone_where_missing(csgraph.connected_components(links, directed=False)[1][one])


def telling_time(
    settings: Setup, table: Table, features: pd.DataFrame, outcomes: Outcomes, groups: Rows | None
) -> tuple[str, Rows | None] | None:
    """A column in which the target runs in time, with its ranks if the table is sorted by it."""
    unsorted = None
    for name, values in _time_columns(settings, table, features):
        known = values.dropna()
        if len(known) < 0.9 * len(values):
            continue
        in_order = known.is_monotonic_increasing or known.is_monotonic_decreasing
        if not in_order and (unsorted or values.dtype.kind != "M"):
            continue
        if in_order and is_sorted_by_target(outcomes):
            continue
        times = pd.factorize(values.ffill().bfill(), sort=True)[0]
        if times.max() + 1 >= _LEAST_MOMENTS and runs_in_time(outcomes, times, groups):
            if in_order:
                return name, times
            unsorted = name, None
    return unsorted


def _time_columns(
    settings: Setup, table: Table, features: pd.DataFrame
) -> Iterator[tuple[str, pd.Series]]:
    """Dates, and numbers named as times. One that is no feature orders the rows all the same."""
    used = dict(features.dtypes.items())
    for name, dtype in table.frame.dtypes.items():
        words = _words(name)
        if _BIRTH.search(words):
            continue
        if name in used and used[name].kind == "M":
            yield name, features[name]
        elif dtype.kind == "M" or _TIME.search(words) or _is_ignored(settings, name):
            with contextlib.suppress(InputError):
                values = parse_column(
                    table, name, decimal=settings.decimal, day_first=settings.day_first
                )
                if values.dtype.kind == "M" or _TIME.search(words):
                    yield name, values


def _is_ignored(settings: Setup, name: str) -> bool:
    return name in map(clean_name, as_list(settings.ignore_features))
