"""Draw the holdout and the folds, keeping groups together and time in order."""

import hashlib
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from automl.errors import InputError, counted
from automl.reading.table import Rows
from automl.settings import Setup

_GROUP_SPLIT_DRAWS = 30


def digest(*parts: str | NDArray[Any]) -> str:
    """A short fingerprint of text and arrays."""
    running = hashlib.sha256()
    for part in parts:
        running.update(part.encode() if isinstance(part, str) else np.ascontiguousarray(part).data)
        running.update(b"\0")
    return running.hexdigest()[:32]


def follows_row_order(strategy: Any) -> bool:
    return bool(strategy == "timeseries" or type(strategy).__name__ == "TimeSeriesSplit")


@dataclass(frozen=True, eq=False)
class Fold:
    """The positions of the rows that a model learns from, and of those it is scored on."""

    train: Rows
    valid: Rows

    @cached_property
    def key(self) -> str:
        return digest(self.train.astype(np.int64), self.valid.astype(np.int64))


def fold_numbers(folds: Sequence[Fold]) -> Rows:
    """For the rows scored, fold after fold, the position of the fold that scores each."""
    return np.repeat(np.arange(len(folds)), [len(fold.valid) for fold in folds])


@dataclass(frozen=True, eq=False)
class Splitter:
    """Splits one table's rows. `groups` and `times` hold one value per row, or are None."""

    settings: Setup
    y: Rows
    groups: Rows | None
    times: NDArray[Any] | None

    def __post_init__(self) -> None:
        strategy = self.settings.fold_strategy
        if strategy == "groupkfold" and self.groups is None:
            raise InputError("fold_strategy='groupkfold' needs fold_groups, the group column.")
        if self.settings.fold_shuffle and not isinstance(strategy, str):
            raise InputError("fold_shuffle has no effect on your own splitter. Set its shuffle.")
        if self.times is None:
            return
        if self.groups is not None:
            raise InputError(
                "Groups and time order cannot both decide the split, since a group's rows may "
                "lie on both sides of any date. Keep the one that new rows will differ by."
            )
        if self.settings.fold_shuffle or strategy == "kfold":
            raise InputError(
                "Rows in time order are scored on later rows only, so fold_shuffle and "
                "fold_strategy='kfold' do not apply. Leave them out."
            )

    @property
    def _stratified(self) -> bool:
        return self.settings.fold_strategy not in ("kfold", "groupkfold")

    def ordered(self) -> Rows:
        """Every row, for training beside a given holdout: in time order, else shuffled."""
        if self.times is not None:
            return np.argsort(self.times, kind="stable")
        return np.random.RandomState(self.settings.session_id).permutation(len(self.y))

    def holdout(self) -> Fold:
        size = self.settings.train_size
        if self.times is not None:
            rows = self.ordered()
            (cut,) = self._time_cuts(rows, [int(size * len(rows))]) or [0]
            if not cut:
                raise InputError(
                    "Too many rows share the earliest time to train on earlier rows and score on "
                    "later ones. Use a finer time_column, or raise train_size."
                )
            return Fold(rows[:cut], rows[cut:])
        from sklearn.model_selection import train_test_split

        try:
            if self.groups is not None:
                return self._group_holdout()
            return Fold(
                *train_test_split(
                    np.arange(len(self.y)),
                    train_size=size,
                    stratify=self.y,
                    random_state=self.settings.session_id,
                )
            )
        except ValueError as error:
            raise InputError(
                f"{len(self.y)} rows cannot be split with train_size={size}: {error} "
                "Change train_size, or add rows."
            ) from error

    def folds(self, train: Rows, fold: Any) -> tuple[tuple[Fold, ...], list[str]]:
        """The folds over the training rows, and notes. `fold` is a count or a splitter."""
        if follows_row_order(fold) and self.times is None:
            raise InputError(
                "The training rows are shuffled, so they have no time order to split by. "
                "Pass fold_strategy='timeseries' or time_column to setup."
            )
        if hasattr(fold, "split"):
            return self._given_folds(train, fold), []
        if self.times is not None:
            folds, limit = self._time_folds(train, fold), "there are too few distinct times"
        else:
            folds, limit = self._counted_folds(train, fold)
        if len(folds) < 2:
            raise InputError(
                f"Cross-validation needs two folds or more, but {limit}. "
                "Add rows, or raise train_size."
            )
        fewer = len(folds) < fold
        return folds, [f"Using {len(folds)} folds, not {fold}: {limit}."] if fewer else []

    def _group_holdout(self) -> Fold:
        """Of a few seeded draws of whole groups, the one nearest to a stratified split."""
        from sklearn.model_selection import GroupShuffleSplit

        size, seed = self.settings.train_size, self.settings.session_id
        totals = np.bincount(self.y)

        def unevenness(split: tuple[Rows, Rows]) -> float:
            shares = np.bincount(self.y[split[0]], minlength=len(totals)) / totals
            return float(np.abs(shares - size).sum() + len(totals) * (shares == 0).sum())

        draws = GroupShuffleSplit(_GROUP_SPLIT_DRAWS, train_size=size, random_state=seed)
        train, holdout = min(draws.split(self.y, groups=self.groups), key=unevenness)
        return Fold(np.random.RandomState(seed).permutation(train), holdout)

    def _time_cuts(self, rows: Rows, wanted: list[int]) -> list[int]:
        """Move each cut back so that rows of one moment stay on one side."""
        assert self.times is not None
        times = self.times[rows]
        return sorted({int(np.searchsorted(times, times[cut])) for cut in wanted} - {0})

    def _time_folds(self, train: Rows, count: int) -> tuple[Fold, ...]:
        count = min(count, len(train) - 1)
        size = len(train) // (count + 1)
        cuts = self._time_cuts(train, [len(train) - size * step for step in range(1, count + 1)])
        # A model cannot be fitted before a second class has appeared.
        cuts = [cut for cut in cuts if np.ptp(self.y[train[:cut]]) > 0]
        return tuple(Fold(train[:a], train[a:b]) for a, b in pairwise([*cuts, len(train)]))

    def _counted_folds(self, train: Rows, wanted: int) -> tuple[tuple[Fold, ...], str]:
        from sklearn import model_selection

        most, limit = self._most_folds(train)
        settings = self.settings
        stratified = self._stratified
        if self.groups is None:
            kind = model_selection.StratifiedKFold if stratified else model_selection.KFold
        else:
            kind = (
                model_selection.StratifiedGroupKFold if stratified else model_selection.GroupKFold
            )
        seed = settings.session_id if settings.fold_shuffle else None
        # Whole groups can leave a fold with one class of two, where AUC and recall mean nothing.
        needs_both = self.groups is not None and self.y.max() == 1
        for count in range(min(wanted, most), 1, -1):
            splitter = kind(count, shuffle=settings.fold_shuffle, random_state=seed)
            folds = self._given_folds(train, splitter)
            if not needs_both or all(np.ptp(self.y[fold.valid]) > 0 for fold in folds):
                return folds, limit
            limit = "with more, the groups would leave a fold with one class"
        return (), limit

    def _most_folds(self, train: Rows) -> tuple[int, str]:
        counts = np.bincount(self.y[train])
        # Every fold needs two classes for AUC and kappa to mean anything.
        second = max(int(np.sort(counts)[-2]), min(2, int(counts.max())))
        limits = [(second, f"only one class at most has over {second} training rows")]
        if not self._stratified:
            limits = [(len(train), f"there are {len(train)} training rows")]
        if self.y.max() == 1:
            limits.append(
                (int(counts.min()), f"the rarer class has {counted(counts.min(), 'training row')}")
            )
        if self.groups is not None:
            groups = len(np.unique(self.groups[train]))
            limits.append((groups, f"the training rows hold {counted(groups, 'group')}"))
        return min(reversed(limits), key=lambda limit: limit[0])

    def _given_folds(self, train: Rows, splitter: Any) -> tuple[Fold, ...]:
        groups = None if self.groups is None else self.groups[train]
        try:
            with warnings.catch_warnings():
                # Classes smaller than the fold count are reported by the data checks.
                warnings.simplefilter("ignore", UserWarning)
                splits = list(splitter.split(train[:, None], self.y[train], groups))
            folds = tuple(Fold(train[fit], train[valid]) for fit, valid in splits)
        except (ValueError, IndexError) as error:
            raise InputError(
                f"{type(splitter).__name__} cannot split the {len(train):,} training rows: {error}"
            ) from error
        if not folds:
            raise InputError(f"{splitter!r} gave no folds. Pass a splitter that gives some.")
        for fold in folds:
            self._refuse_leak(fold, splitter)
        return folds

    def _refuse_leak(self, fold: Fold, splitter: Any) -> None:
        groups, times = self.groups, self.times
        if groups is not None and np.isin(groups[fold.valid], groups[fold.train]).any():
            raise InputError(
                f"{splitter!r} puts one group on both sides of a fold. "
                "Use a splitter that knows groups, such as StratifiedGroupKFold."
            )
        if times is not None and times[fold.train].max() > times[fold.valid].min():
            raise InputError(
                f"{splitter!r} trains on rows later than those it scores. "
                "Use TimeSeriesSplit, or leave fold_strategy out."
            )
