"""Run jobs on a Dask cluster."""

import contextlib
import pickle
import time
import uuid
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, InvalidStateError
from functools import cached_property
from typing import Any

from automl.errors import Failure, InputError, require
from automl.execution.jobs import Dataset, Job, Record
from automl.execution.lanes import Lanes
from automl.execution.pool import POOL, Limit, Worker, pack

_CONNECT_SECONDS, _CHECK_SECONDS = 10, 0.1
# Long enough for a worker to restart.
_PATIENCE_SECONDS = 15.0
_NO_WORKERS = Failure("the Dask cluster has no workers left; start one with `dask worker ADDRESS`")
# On a Dask worker: the local workers that are busy, by the ticket of their job.
_BUSY: dict[str, Worker] = {}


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


def _unpack(packed: bytes) -> Dataset:
    dataset: Dataset = pickle.loads(packed)
    return dataset


class Cluster:
    """A Dask cluster that holds one dataset."""

    def __init__(self, client_or_address: Any, dataset: Dataset) -> None:
        require("distributed", "dask", "Running on a Dask cluster")
        self._given, self._dataset = client_or_address, dataset
        self._running: dict[int, tuple[str, Future[Record | Failure], Any]] = {}
        self._sent: Any = None
        self._checked = self._last_seen_workers = time.monotonic()
        self._patience = _PATIENCE_SECONDS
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

    def _send_dataset(self) -> None:
        """Sent as a task and not scattered, so that the scheduler can replace a lost copy."""
        if self._sent is not None and self._sent.status in ("pending", "finished"):
            return  # Otherwise it is new, or the cluster was restarted and has forgotten it.
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # "Large graph".
            packed = pickle.dumps(self._dataset, protocol=5)
            self._sent = self._client.submit(_unpack, packed, key=f"automl-data-{uuid.uuid4().hex}")

    @contextlib.contextmanager
    def lanes(self) -> Iterator[Lanes]:
        self.count = sum(self._client.nthreads().values())
        if not self.count:
            raise InputError(
                "The Dask cluster has no workers. Start one with `dask worker ADDRESS`."
            )
        self._last_seen_workers, self._patience = time.monotonic(), _PATIENCE_SECONDS
        yield self

    def submit(self, lane: int, job: Job, limit: Limit) -> "Future[Record | Failure]":
        ticket = f"automl-{job.recipe.id}-{uuid.uuid4().hex}"
        local: Future[Record | Failure] = Future()
        if isinstance(packed := pack(job), Failure):
            local.set_result(packed)
            return local
        if limit is not None:
            self._patience = min(self._patience, limit[0])
        self._send_dataset()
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

    def check(self) -> None:
        """Dask would wait for a new worker for ever, and a fit's own timer runs on its worker."""
        now = time.monotonic()
        if now - self._checked < _CHECK_SECONDS:
            return
        self._checked = now
        if self._client.nthreads():
            self._last_seen_workers = now
        elif now - self._last_seen_workers > self._patience:
            for _, local, remote in self._running.values():
                _settle(local, _NO_WORKERS)
                remote.cancel()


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
