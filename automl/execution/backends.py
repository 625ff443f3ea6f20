"""Where jobs run: a lane takes one job at a time, on this machine or on a Dask cluster."""

import contextlib
import pickle
import uuid
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, InvalidStateError, ThreadPoolExecutor
from functools import cached_property
from typing import Any, Protocol

from automl.errors import Failure, InputError, require
from automl.execution.jobs import Dataset, Job, Record
from automl.execution.pool import POOL, Limit, Worker, pack

_CONNECT_SECONDS = 10
# On a Dask worker: the local workers that are busy, by the ticket of their job.
_BUSY: dict[str, Worker] = {}


class Lanes(Protocol):
    count: int

    def submit(self, lane: int, job: Job, limit: Limit) -> "Future[Record | Failure]": ...

    def stop(self, lane: int, why: Failure) -> None: ...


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


@contextlib.contextmanager
def local_lanes(dataset: Dataset, count: int) -> Iterator[Lanes]:
    with POOL.borrow(count) as workers, ThreadPoolExecutor(count) as threads:
        yield _LocalLanes(dataset, workers, threads)


def _run_on_dask_worker(
    dataset: Dataset, packed: list[bytes], limit: Limit, ticket: str
) -> Record | Failure:
    """The fit gets a process of its own here too, so that it can crash or be stopped alone."""
    job = pickle.loads(packed[0])
    with POOL.borrow(1) as (worker,):
        worker.prepare(job)
        _BUSY[ticket] = worker
        try:
            return worker.run(dataset, job, limit)
        finally:
            del _BUSY[ticket]


def _stop_on_dask_worker(ticket: str, why: Failure) -> None:
    if worker := _BUSY.get(ticket):
        worker.stop(why)


def _held(dataset: bytes) -> Dataset:
    held: Dataset = pickle.loads(dataset)
    return held


class Cluster:
    """A Dask cluster that holds one dataset."""

    def __init__(self, client_or_address: Any, dataset: Dataset) -> None:
        require("distributed", "dask", "Running on a Dask cluster")
        self._given, self._dataset = client_or_address, dataset
        self._running: dict[int, tuple[str, Future[Record | Failure], Any]] = {}
        self.count = 0

    @cached_property
    def _client(self) -> Any:
        from distributed import Client

        if not isinstance(self._given, str):
            return self._given
        try:
            return Client(self._given, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {self._given!r} ({error}). "
                "Start one with `dask scheduler`, or check the address."
            ) from error

    @cached_property
    def _sent(self) -> Any:
        """Sent as a task and not scattered, so that the scheduler can replace a lost copy."""
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # "Large graph".
            packed = pickle.dumps(self._dataset, protocol=5)
            return self._client.submit(_held, packed, key=f"automl-data-{self._dataset.key}")

    @contextlib.contextmanager
    def lanes(self) -> Iterator[Lanes]:
        self.count = sum(self._client.nthreads().values())
        if not self.count:
            raise InputError(
                "The Dask cluster has no workers. Start one with `dask worker ADDRESS`."
            )
        yield self

    def submit(self, lane: int, job: Job, limit: Limit) -> "Future[Record | Failure]":
        ticket = f"automl-{job.recipe.id}-{uuid.uuid4().hex}"
        local: Future[Record | Failure] = Future()
        if isinstance(packed := pack(job), Failure):
            local.set_result(packed)
            return local
        remote = self._client.submit(
            _run_on_dask_worker, self._sent, [packed], limit, ticket, key=ticket
        )
        self._running[lane] = ticket, local, remote
        remote.add_done_callback(lambda done: _settle(local, _result_of(done)))
        return local

    def stop(self, lane: int, why: Failure) -> None:
        ticket, local, remote = self._running[lane]
        _settle(local, why)
        remote.cancel()
        self._client.run(_stop_on_dask_worker, ticket, why, on_error="ignore")


def _result_of(remote: Any) -> Record | Failure:
    try:
        error = remote.exception()
        result: Record | Failure = (
            Failure(f"on the cluster: {error!r}") if error else remote.result()
        )
    except CancelledError:
        return Failure("the cluster cancelled it")
    return result


def _settle(future: "Future[Record | Failure]", result: Record | Failure) -> None:
    with contextlib.suppress(InvalidStateError):  # It was stopped just as it finished.
        future.set_result(result)
