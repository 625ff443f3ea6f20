"""Where jobs run: a lane takes one job at a time. Those here are this machine's workers."""

import contextlib
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

from automl.errors import Failure
from automl.execution.jobs import Dataset, Job, Record
from automl.execution.pool import POOL, Limit, Worker


class Lanes(Protocol):
    count: int

    def submit(self, lane: int, job: Job, limit: Limit) -> "Future[Record | Failure]": ...

    def stop(self, lane: int, why: Failure) -> None: ...

    def check(self) -> None:
        """Called while jobs run, to end those that can never finish."""


class _LocalLanes:
    def __init__(
        self, dataset: Dataset, workers: list[Worker], threads: ThreadPoolExecutor
    ) -> None:
        self.count = len(workers)
        self._dataset, self._workers, self._threads = dataset, workers, threads

    def submit(self, lane: int, job: Job, limit: Limit) -> "Future[Record | Failure]":
        self._workers[lane].prepare(job)
        return self._threads.submit(self._workers[lane].run, self._dataset, job, limit)

    def stop(self, lane: int, why: Failure) -> None:
        self._workers[lane].stop(why)

    def check(self) -> None:
        """A local worker that dies ends its own job."""


@contextlib.contextmanager
def local_lanes(dataset: Dataset, count: int) -> Iterator[Lanes]:
    with POOL.borrow(count) as workers, ThreadPoolExecutor(count) as threads:
        yield _LocalLanes(dataset, workers, threads)
