"""The task: one table with its columns typed, its target encoded and its rows split."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from automl.data.checks import check_table
from automl.data.dependence import time_blocks
from automl.data.schema import Schema
from automl.data.split import Fold, Splitter, digest
from automl.data.structure import alone_where_missing
from automl.data.target import Target, Values
from automl.data.validation import Validation
from automl.reading.table import Rows, Table
from automl.settings import Setup
from automl.task_kind import TaskKind

Weights = NDArray[np.float64] | None


@dataclass(frozen=True, eq=False)
class Task:
    """Row positions count through `table`, then through `test_table` if there is one."""

    settings: Setup
    table: Table
    test_table: Table | None
    schema: Schema
    target: Target
    features: pd.DataFrame
    y: Values
    weights: Weights
    splitter: Splitter
    split: Fold
    folds: tuple[Fold, ...]
    validation: Validation
    notes: tuple[str, ...]

    @property
    def kind(self) -> TaskKind:
        return self.target.kind

    @cached_property
    def strata(self) -> Rows:
        """Each row's class, or 0 in every row where there are no classes."""
        strata = self.target.strata(self.y)
        return np.zeros(len(self.y), np.intp) if strata is None else strata

    @cached_property
    def portable_y(self) -> Values:
        """In the same bytes on every platform, for fingerprints."""
        return self.y.astype(f"<{self.y.dtype.kind}8")

    @cached_property
    def units(self) -> Rows:
        """For each row, the independent unit that a bootstrap must draw whole, counted from 0."""
        own = self.splitter.size
        units = self._units_of(self.y[:own], self.splitter.times, self.splitter.groups)
        if self.test_table is None:
            return units
        frame, column, groups = self.test_table.frame, self.validation.group_column, None
        if column in frame:
            groups = alone_where_missing(pd.factorize(frame[column])[0])
        # A given holdout is taken to be in time order as it stands.
        times = None if self.splitter.times is None else np.arange(len(frame))
        return np.append(units, units.max() + 1 + self._units_of(self.y[own:], times, groups))

    def _units_of(self, y: Values, times: Rows | None, groups: Rows | None) -> Rows:
        if times is not None:
            return time_blocks(self.target.outcomes(y), times, groups)
        return np.arange(len(y)) if groups is None else groups

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any value that a fit or a score can see."""
        rows = pd.util.hash_pandas_object(self.features, index=False).to_numpy()
        names = repr(
            ([(column.name, column.kind) for column in self.schema.used], self.target.classes)
        )
        weights = "" if self.weights is None else self.weights
        return digest(names, rows, self.portable_y, weights)

    @cached_property
    def split_key(self) -> str:
        """Names the training rows, so that a model can show that it never saw the holdout."""
        return digest(self.split.train.astype(np.int64), self.portable_y[self.split.train])

    @cached_property
    def findings(self) -> pd.DataFrame:
        folds = [(fold.train, fold.valid) for fold in self.folds]
        train, holdout = self.split.train, self.split.valid
        of_target = self.kind.findings(self)
        return check_table(
            self.features, self.schema, of_target, train, holdout, folds, self.validation
        )

    def weights_of(self, rows: Rows) -> Weights:
        return None if self.weights is None else self.weights[rows]

    def input_rows(self, rows: Rows) -> pd.DataFrame:
        """Training or holdout rows as they were given, with the target in its cleaned spelling."""
        own = len(self.table.frame)
        if self.test_table is not None and rows[0] >= own:
            frame = self.test_table.frame.iloc[rows - own]
        else:
            frame = self.table.frame.iloc[rows]
        frame = frame.copy(deep=False)
        frame[self.target.name] = self.target.decode(self.y[rows])
        return frame
