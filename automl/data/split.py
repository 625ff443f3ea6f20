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

from automl.data.dependence import group_means
from automl.data.structure import Structure
from automl.errors import InputError, counted
from automl.reading.table import Rows
from automl.settings import Setup
from automl.wording import spelled

_GROUP_SPLIT_DRAWS, _LEAST_ROWS_FOR_R2 = 30, 5
# So many groups even out by themselves, and scikit-learn's search for a balance takes minutes.
_MANY_GROUPS = 2_000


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
    is_holdout: bool = False

    @cached_property
    def key(self) -> str:
        return digest(self.train.astype(np.int64), self.valid.astype(np.int64))


def fold_numbers(folds: Sequence[Fold]) -> Rows:
    """For the rows scored, fold after fold, the position of the fold that scores each."""
    return np.repeat(np.arange(len(folds)), [len(fold.valid) for fold in folds])


@dataclass(frozen=True, eq=False)
class Splitter:
    """Splits one table's rows. `strata` holds each row's class, or is None without classes."""

    settings: Setup
    y: NDArray[Any]
    strata: Rows | None
    structure: Structure

    def __post_init__(self) -> None:
        strategy, shuffle = self.settings.fold_strategy, spelled("fold_shuffle")
        if strategy == "groupkfold" and self.groups is None:
            raise InputError(
                f"{spelled('fold_strategy', strategy)} needs {spelled('fold_groups')}, the group "
                "column."
            )
        if self.settings.fold_shuffle and not isinstance(strategy, str):
            raise InputError(f"{shuffle} has no effect on your own splitter. Set its shuffle.")
        if self.times is not None and (self.settings.fold_shuffle or strategy == "kfold"):
            raise InputError(
                f"Rows in time order are scored on later rows only, so {shuffle} and "
                f"{spelled('fold_strategy', 'kfold')} do not apply. Leave them out."
            )

    @property
    def size(self) -> int:
        return len(self.y)

    @property
    def groups(self) -> Rows | None:
        return self.structure.groups

    @property
    def times(self) -> Rows | None:
        return self.structure.times

    @property
    def stratified(self) -> bool:
        plain = self.settings.fold_strategy in ("kfold", "groupkfold")
        return self.strata is not None and not plain

    def ordered(self) -> Rows:
        """Every row, for training beside a given holdout: in time order, else shuffled."""
        if self.times is not None:
            return np.argsort(self.times, kind="stable")
        return self._shuffled(np.arange(self.size))

    def holdout(self) -> Fold:
        share, option = self.settings.train_size, spelled("train_size")
        if self.times is not None:
            if splits := self._forward(self.ordered(), [int(share * self.size)]):
                return splits[0]
            raise InputError(
                "Too many rows share a time or a group to train on earlier rows and score on "
                f"later ones. Use a finer {spelled('time_column')}, or raise {option}."
            )
        from sklearn.model_selection import train_test_split

        try:
            if self.groups is not None:
                return self._group_holdout()
            rows, seed = np.arange(self.size), self.settings.session_id
            return Fold(
                *train_test_split(rows, train_size=share, stratify=self.strata, random_state=seed)
            )
        except ValueError as error:
            raise InputError(
                f"{self.size} rows cannot be split with {spelled('train_size', share)}: {error} "
                f"Change {option}, or add rows."
            ) from error

    def folds(self, train: Rows, fold: Any) -> tuple[tuple[Fold, ...], list[str]]:
        """The folds over the training rows, and notes. `fold` is a count or a splitter."""
        if follows_row_order(fold) and self.times is None:
            raise InputError(
                "The training rows are shuffled, so they have no time order to split by. Pass "
                f"{spelled('fold_strategy', 'timeseries')} or {spelled('time_column')} to setup."
            )
        if hasattr(fold, "split"):
            return self._given_folds(train, fold), []
        draw = self._counted_folds if self.times is None else self._time_folds
        folds, limit = draw(train, fold)
        if len(folds) < 2:
            raise InputError(
                f"Cross-validation needs two folds or more, but {limit}. "
                f"Add rows, or raise {spelled('train_size')}."
            )
        fewer = len(folds) < fold
        return folds, [f"Using {len(folds)} folds, not {fold}: {limit}."] if fewer else []

    def is_varied(self, rows: Rows) -> bool:
        """Whether the target varies in these rows, as a fit needs, and scores like AUC and R2."""
        return bool(np.ptp(self.y[rows]) > 0)

    def _shuffled(self, rows: Rows) -> Rows:
        return np.random.RandomState(self.settings.session_id).permutation(rows)

    @cached_property
    def _classes(self) -> Rows:
        """The strata, with all rows in one where there are none."""
        return np.zeros(self.size, dtype=np.intp) if self.strata is None else self.strata

    @cached_property
    def _has_many_groups(self) -> bool:
        # Named groups are always split by scikit-learn, so that users can draw the same folds.
        groups = self.groups if self.structure.found_groups else None
        return groups is not None and int(groups.max()) >= _MANY_GROUPS

    def _group_holdout(self) -> Fold:
        """Of a few seeded draws of whole groups, the one nearest to a stratified split."""
        from sklearn.model_selection import GroupShuffleSplit

        share, classes = self.settings.train_size, self._classes
        totals = np.bincount(classes)

        def unevenness(split: tuple[Rows, Rows]) -> float:
            shares = np.bincount(classes[split[0]], minlength=len(totals)) / totals
            return float(np.abs(shares - share).sum() + len(totals) * (shares == 0).sum())

        count = 5 if self._has_many_groups else _GROUP_SPLIT_DRAWS
        draws = GroupShuffleSplit(count, train_size=share, random_state=self.settings.session_id)
        train, holdout = min(draws.split(classes, groups=self.groups), key=unevenness)
        return Fold(self._shuffled(train), holdout)

    def _forward(self, rows: Rows, cuts: list[int]) -> list[Fold]:
        """Cut rows that are in time order, and score each part after all that came before it.

        A cut moves back until it parts no moment. With groups, it is whole groups that are lined
        up in time, and that a cut does not part.
        """
        assert self.times is not None
        places = self.times[rows]
        if self.groups is not None:
            groups = self._shuffled(np.arange(self.groups.max() + 1))[self.groups[rows]]
            order = np.lexsort((groups, group_means(places.astype(float), groups)))
            rows, places = rows[order], np.cumsum(np.diff(groups[order], prepend=-1) != 0)
        cuts = sorted({int(np.searchsorted(places, places[cut])) for cut in cuts} - {0})
        folds = [Fold(rows[:a], rows[a:b]) for a, b in pairwise([*cuts, len(rows)])]
        if self.groups is not None:
            folds = [self._without_overlap(fold) for fold in folds]
        return [fold for fold in folds if len(fold.train) and len(fold.valid)]

    def _without_overlap(self, fold: Fold) -> Fold:
        """Train before one moment and score from it on, at the moment that loses least."""
        times = self.times
        assert times is not None
        train, valid = (
            rows[np.argsort(times[rows], kind="stable")] for rows in (fold.train, fold.valid)
        )
        moments = np.unique(times[valid])
        before, skipped = (np.searchsorted(times[rows], moments) for rows in (train, valid))
        best = np.argmax(before * (len(valid) - skipped))
        return Fold(train[: before[best]], valid[skipped[best] :])

    def _time_folds(self, train: Rows, wanted: int) -> tuple[tuple[Fold, ...], str]:
        def drawn(count: int) -> tuple[Fold, ...]:
            size = len(train) // (count + 1)
            folds = self._forward(train, [len(train) - size * (step + 1) for step in range(count)])
            # Without a gap, a model scores by repeating the last targets that it saw.
            gaps = [min(self.structure.gap, len(fold.train) // 2) for fold in folds]
            folds = [
                Fold(fold.train[: len(fold.train) - gap], fold.valid)
                for fold, gap in zip(folds, gaps, strict=True)
            ]
            return tuple(fold for fold in folds if self.is_varied(fold.train))

        wanted, limit = min(wanted, len(train) - 1), "there are too few distinct times"
        if self.structure.found_time or self.groups is not None or self.strata is None:
            for count in range(wanted, 1, -1):
                folds = drawn(count)
                if len(folds) > 1 and all(self.is_varied(fold.valid) for fold in folds):
                    constant = "with more, the target would not vary within a stretch of time"
                    return folds, limit if count == wanted else constant
        return drawn(wanted), limit

    def _counted_folds(self, train: Rows, wanted: int) -> tuple[tuple[Fold, ...], str]:
        most, limit = self._most_folds(train)
        # AUC, recall and R2 mean nothing in a fold where every row has the same target.
        must_vary = self.strata is None or (self.groups is not None and self._classes.max() == 1)
        for count in range(min(wanted, most), 1, -1):
            folds = self._given_folds(train, self._k_fold(train, count))
            if not must_vary or all(self.is_varied(fold.valid) for fold in folds):
                return folds, limit
            limit = "with more, a fold would hold only one class or value"
        return (), limit

    def _k_fold(self, train: Rows, count: int) -> Any:
        from sklearn import model_selection as kinds

        if self.groups is None:
            kind = kinds.StratifiedKFold if self.stratified else kinds.KFold
        elif self._has_many_groups:
            # Deal the groups out like cards, in order of class and size.
            _, first, groups, sizes = np.unique(self.groups[train], True, True, True)
            order = np.lexsort((first, sizes, self._classes[train[first]]))
            return kinds.PredefinedSplit((np.argsort(order) % count)[groups])
        else:
            kind = kinds.StratifiedGroupKFold if self.stratified else kinds.GroupKFold
        shuffle = self.settings.fold_shuffle
        return kind(
            count, shuffle=shuffle, random_state=self.settings.session_id if shuffle else None
        )

    def _most_folds(self, train: Rows) -> tuple[int, str]:
        counts = np.bincount(self._classes[train])
        limits = [(len(train), f"there are {len(train)} training rows")]
        if self.stratified:
            # Every fold needs two classes for AUC and kappa to mean anything.
            second = max(int(np.sort(counts)[-2]), min(2, int(counts.max())))
            limits = [(second, f"only one class at most has over {second} training rows")]
        if self._classes.max() == 1:
            rarer = int(counts.min())
            limits.append((rarer, f"the rarer class has {counted(rarer, 'training row')}"))
        if self.groups is not None:
            groups = len(np.unique(self.groups[train]))
            limits.append((groups, f"the training rows hold {counted(groups, 'group')}"))
        if self.strata is None:
            why = f"R2 needs {_LEAST_ROWS_FOR_R2} rows in each, and there are {len(train)} in all"
            limits.append((max(len(train) // _LEAST_ROWS_FOR_R2, 2), why))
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
                "Use a splitter that knows groups, such as StratifiedGroupKFold, or set up with "
                f"{spelled('fold_groups', False)}."
            )
        if times is not None and times[fold.train].max() > times[fold.valid].min():
            raise InputError(
                f"{splitter!r} trains on rows later than those it scores. "
                f"Use TimeSeriesSplit, or set up with {spelled('time_column', False)}."
            )
