"""The one costly step, fitting one estimator on one fold, and the record that it leaves."""

import math
import random
import time
from collections import OrderedDict
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from joblib import parallel_config

from automl.arrays import Array
from automl.data.schema import Schema
from automl.data.split import Fold
from automl.data.target import Target
from automl.errors import Failure, attempt
from automl.metrics.outcome import Prediction
from automl.modeling.fitting import Encoded, FittedSingle, TrainingRows, fit_single
from automl.modeling.preprocessing import Layout
from automl.modeling.recipe import Single
from automl.settings import Preprocessing

CACHE_BYTES = 400 * 2**20


@dataclass(frozen=True, eq=False)
class Dataset:
    """What is sent to each worker once."""

    key: str
    features: pd.DataFrame
    y: Array
    weights: Array | None
    target: Target
    schema: Schema


@dataclass(frozen=True, eq=False)
class Job:
    """`key` covers all that the result depends on, and `input_key` all that the matrices do.

    `seconds` is set only for a last fit within a budget, which leaves no fold record. A forest
    grows its trees on `threads` threads, and is the same on any number.
    """

    key: str
    input_key: str
    recipe: Single
    fold: Fold
    options: Preprocessing
    keep_model: bool
    edited: float
    threads: int
    seconds: float = math.inf


@dataclass(frozen=True, eq=False)
class Record:
    """`seconds` covers the fit and the prediction. A fold with no rows to score has none."""

    prediction: Prediction | None
    seconds: float
    warnings: tuple[str, ...] = ()
    fitted: FittedSingle | None = None


@dataclass(frozen=True, eq=False)
class _Inputs:
    train: Encoded
    valid: Any

    @property
    def bytes(self) -> int:
        return 8 * sum(
            matrix.size for matrix in (self.train.matrix, self.valid) if matrix is not None
        )


class JobRunner:
    """Runs jobs on one dataset, keeping the latest folds' preprocessing for the next models."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._cache: OrderedDict[str, _Inputs] = OrderedDict()

    def run(self, job: Job) -> Record | Failure:
        inputs, _ = attempt(lambda: self._inputs(job))
        if isinstance(inputs, Failure):
            return replace(inputs, reason=f"preprocessing: {inputs.reason}")
        record, warnings = attempt(lambda: _fit_and_predict(job, inputs))
        return record if isinstance(record, Failure) else replace(record, warnings=warnings)

    def _inputs(self, job: Job) -> _Inputs:
        if job.input_key not in self._cache:
            while sum(inputs.bytes for inputs in self._cache.values()) > CACHE_BYTES / 2:
                self._cache.popitem(last=False)
            self._cache[job.input_key] = self._preprocess(job)
        self._cache.move_to_end(job.input_key)
        return self._cache[job.input_key]

    def _preprocess(self, job: Job) -> _Inputs:
        _seed_globals(job)
        data, fold = self._dataset, job.fold
        rows = TrainingRows(
            data.features, data.y, data.weights, data.target, data.schema, job.options
        )
        train = Encoded.of(rows.take(fold.train), Layout.of(job.recipe.inputs, job.options))
        if not len(fold.valid):
            return _Inputs(train, None)
        return _Inputs(train, train.preprocessor.transform(data.features.take(fold.valid)))


def _seed_globals(job: Job) -> None:
    """For users' code that draws from the global generators. This process is ours."""
    random.seed(int(job.options.session_id))
    np.random.seed(job.options.session_id)


def _fit_and_predict(job: Job, inputs: _Inputs) -> Record:
    _seed_globals(job)
    train, valid = inputs.train, inputs.valid
    if job.recipe.family is None or job.recipe.estimator.get_params().get("copy_X") is False:
        # It may write into its input, which the next model will read.
        weights = None if train.weights is None else train.weights.copy()
        train = replace(train, matrix=train.matrix.copy(), y=train.y.copy(), weights=weights)
        valid = None if valid is None else valid.copy()
    started = time.perf_counter()
    with parallel_config("threading", n_jobs=job.threads) if job.threads > 1 else nullcontext():
        fitted = fit_single(job.recipe, train, job.seconds)
    prediction = None if valid is None else fitted.estimator.predict(valid)
    return Record(
        prediction, time.perf_counter() - started, fitted=fitted if job.keep_model else None
    )
