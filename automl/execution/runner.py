"""One task's fits: what is already known, and sessions that do the rest."""

import contextlib
import functools
import itertools
import json
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from automl.data.split import Fold, digest
from automl.data.task import Task
from automl.execution.budget import Budget, Clock
from automl.execution.cluster import Cluster
from automl.execution.jobs import CACHE_BYTES, Dataset, Job, Record
from automl.execution.lanes import Lanes, local_lanes
from automl.execution.memory import usable_memory
from automl.execution.pool import worker_count
from automl.execution.scheduler import Scheduler, Watcher
from automl.execution.session import Session
from automl.execution.store import Store
from automl.modeling.description import identify
from automl.modeling.fitting import FittedSingle
from automl.modeling.preprocessing import Layout
from automl.modeling.recipe import Recipe, Single
from automl.modeling.spec import Size
from automl.reading.table import Rows
from automl.versions import library_versions

_IDLE_WORKER_BYTES = 250 * 2**20
# Below this many cells, starting more workers costs more than they would save.
_SMALL_TABLE_CELLS, _MOST_WORKERS_FOR_SMALL = 50_000, 8


class Runner:
    """`fit_bytes` estimates the memory that a recipe needs at a size."""

    clock: Clock = time.monotonic

    def __init__(self, task: Task, size: Size, fit_bytes: Callable[[Single, Size], float]) -> None:
        settings = task.settings
        self.store = Store(None if settings.checkpoint is None else Path(settings.checkpoint))
        self._task, self._size, self._fit_bytes = task, size, fit_bytes
        self._options = settings.preprocessing()
        self._options_identity = identify(self._options.values())
        # scale_pos_weight makes a fit depend on which class is the positive one.
        key = digest(task.fingerprint, str(task.target.positive))
        self._context = digest(key, self._options_identity.key, json.dumps(library_versions()))
        self._fitted: dict[str, FittedSingle] = {}
        self._dataset = Dataset(key, task.features, task.y, task.weights, task.target, task.schema)
        self._cluster = (
            None if settings.parallel is None else Cluster(settings.parallel, self._dataset)
        )
        per_worker = (
            _IDLE_WORKER_BYTES + min(CACHE_BYTES, 20 * size.matrix_bytes) + 3 * size.matrix_bytes
        )
        self.workers = min(
            worker_count(settings.n_jobs), max(1, int(usable_memory() / 2 / per_worker))
        )
        small = size.rows * size.width < _SMALL_TABLE_CELLS
        if small:
            self.workers = min(self.workers, _MOST_WORKERS_FOR_SMALL)
        # The other workers are idle during a last fit, so it may use their cores.
        self._last_fit_threads = 1 if small or self._cluster else self.workers
        self.free_memory = max(usable_memory() - self.workers * per_worker, usable_memory() / 2)

    @contextlib.contextmanager
    def session(
        self,
        watcher: Watcher,
        minutes: float | None = None,
        *,
        fit_timeout: float | None = None,
        last_fits: int = 1,
        strict: bool = False,
    ) -> Iterator[Session]:
        """No worker is taken until there is something to fit."""
        budget = Budget.of(self.clock, minutes, fit_timeout, last_fits)
        with contextlib.ExitStack() as stack:

            @functools.cache
            def lanes() -> Lanes:
                if self._cluster is not None:
                    return stack.enter_context(self._cluster.lanes())
                return stack.enter_context(local_lanes(self._dataset, self.workers))

            scheduler = Scheduler(lanes, self._keep, self._memory_share, watcher, strict=strict)
            try:
                yield Session(scheduler, budget)
            finally:
                scheduler.stop()

    def run(self, session: Session, recipes: Iterable[Recipe], folds: Iterable[Fold]) -> None:
        """Fit each recipe on each fold, model by model, except where that is already done."""
        self.run_each(session, itertools.product(recipes, folds))

    def run_each(self, session: Session, fits: Iterable[tuple[Recipe, Fold]]) -> None:
        session.run(self._missing(fits))

    def anticipate(self, session: Session, fits: Iterable[tuple[Recipe, Fold]]) -> None:
        """Name the fits that are likely to be asked for later, for workers that would be idle."""
        if not session.budget.limited and session.budget.fit_timeout is None:
            session.scheduler.anticipate(self._missing(fits))

    def _missing(self, fits: Iterable[tuple[Recipe, Fold]]) -> list[Job]:
        jobs = (self._job(single, fold) for recipe, fold in fits for single in recipe.singles)
        return list({job.key: job for job in jobs if not self._done(job)}.values())

    def record(self, recipe: Single, fold: Fold) -> Record | None:
        return self.store.get(self._key(recipe, fold))

    def fitted(self, recipe: Single, rows: Rows) -> FittedSingle | None:
        return self._fitted.get(self.fit_key(recipe, rows))

    def remember(self, recipe: Single, rows: Rows, fitted: FittedSingle) -> None:
        self._fitted[self.fit_key(recipe, rows)] = fitted

    def fit_key(self, recipe: Recipe, rows: Rows) -> str:
        """Equal for fits that must give the same model, in this process or another."""
        return digest(self._context, recipe.identity.key, rows.astype(np.int64))

    def _key(self, recipe: Single, fold: Fold) -> str:
        return digest(self._context, recipe.identity.key, fold.key)

    def _job(self, recipe: Single, fold: Fold) -> Job:
        layout = Layout.of(recipe.inputs, self._options)
        return Job(
            key=self._key(recipe, fold),
            input_key=digest(self._context, repr(layout), fold.key),
            recipe=recipe,
            fold=fold,
            options=self._options,
            keep_model=not len(fold.valid) or fold.is_holdout,
            threads=self._last_fit_threads if recipe.family and not len(fold.valid) else 1,
            edited=max(recipe.identity.edited, self._options_identity.edited),
        )

    def _done(self, job: Job) -> bool:
        if len(job.fold.valid):
            return self.store.get(job.key) is not None
        return self.fitted(job.recipe, job.fold.train) is not None

    def _keep(self, job: Job, record: Record) -> None:
        if record.fitted is not None:
            self.remember(job.recipe, job.fold.train, record.fitted)
        own_code = job.recipe.identity.own_code or self._options_identity.own_code
        self.store.put(job.key, replace(record, fitted=None), lasting=not own_code)

    def _memory_share(self, job: Job) -> float:
        if self._cluster is not None:
            return 0.0
        size = replace(self._size, rows=len(job.fold.train))
        return self._fit_bytes(job.recipe, size) / self.free_memory
