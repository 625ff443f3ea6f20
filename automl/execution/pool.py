"""Workers: started ahead of need, kept warm between calls, and killed to stop a fit."""

import atexit
import contextlib
import os
import pickle
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from automl.errors import Failure, guarded
from automl.execution.processes import FORKS, ONE_THREAD, Nursery, Process, import_path

if TYPE_CHECKING:
    from automl.execution.jobs import Dataset, Job, Record

# The seconds that a fit may take, and the failure that it then becomes.
Limit = tuple[float, Failure] | None

# About what it takes to replace a killed worker.
RESTART_SECONDS = 0.1 if FORKS else 1.5
_IDLE_SECONDS = 600
_MOST_STARTED_AHEAD = 4
DIED = Failure("its worker process died, from a crash or for lack of memory")


def pack(job: "Job") -> bytes | Failure:
    import cloudpickle

    packed = guarded(lambda: bytes(cloudpickle.dumps(job)))
    if isinstance(packed, Failure):
        return Failure(f"it cannot be passed to a worker process: {packed.reason}")
    return packed


class Worker:
    """Runs one job at a time, in a process that is replaced when it has ended."""

    def __init__(self, nursery: Nursery) -> None:
        self._nursery = nursery
        self._lock = threading.Lock()
        self._stopped: Failure | None = None
        self._start()

    def _start(self) -> None:
        self._dataset: str | None = None
        self._started = time.time()
        self._process = Process(self._nursery)

    def close(self) -> None:
        self._process.close()

    def stop(self, why: Failure) -> None:
        """End the job that is running or about to. Safe to call from any thread."""
        with self._lock:
            self._stopped = why
            self._process.kill()

    def prepare(self, job: "Job") -> None:
        """Replace a process that has ended, or that may hold an old import of the job's code."""
        with self._lock:
            if self._process.ended or job.edited > self._started:
                self.close()
                self._start()
                self._started = max(self._started, job.edited)
            self._stopped = None

    def run(self, dataset: "Dataset", job: "Job", limit: Limit) -> "Record | Failure":
        if isinstance(packed := pack(job), Failure):
            return packed
        request = import_path(), str(guarded(Path.cwd)), os.environ | ONE_THREAD, packed
        timer = None if limit is None else threading.Timer(limit[0], self.stop, [limit[1]])
        try:
            if self._dataset != dataset.key:
                self._process.ask("dataset", dataset)
                self._dataset = dataset.key
            if timer:
                timer.start()
            answer = self._process.ask("job", request)
        except (EOFError, OSError, pickle.UnpicklingError):
            self._process.kill()
            return self._stopped or DIED
        finally:
            if timer:
                timer.cancel()
        record: Record | Failure = guarded(lambda: pickle.loads(answer))
        return record


class Pool:
    """This process's idle workers."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._owner: int | None = None
        self._nursery = Nursery()
        self._idle: list[Worker] = []
        self._expiry: threading.Timer | None = None

    def warm(self, n_jobs: int | None) -> None:
        """Start the imports. With a nursery, one worker does that for all."""
        with self.borrow(1 if FORKS else min(worker_count(n_jobs), _MOST_STARTED_AHEAD)):
            pass

    @contextlib.contextmanager
    def borrow(self, count: int) -> Iterator[list[Worker]]:
        workers = self._take(count)
        workers += [Worker(self._nursery) for _ in range(count - len(workers))]
        try:
            yield workers
        except KeyboardInterrupt:
            while workers:
                workers.pop().close()
            self.close()
            raise
        finally:
            self._give_back(workers)

    def close(self) -> None:
        for worker in self._take(len(self._idle)):
            worker.close()
        self._nursery.close()

    def _take(self, count: int) -> list[Worker]:
        with self._lock:
            if self._owner is None:
                atexit.register(self.close)
            if self._owner != os.getpid():  # A forked copy must leave its parent's workers alone.
                self._owner, self._nursery, self._idle = os.getpid(), Nursery(), []
            if self._expiry is not None:
                self._expiry.cancel()
            taken, self._idle = self._idle[:count], self._idle[count:]
            return taken

    def _give_back(self, workers: list[Worker]) -> None:
        with self._lock:
            self._idle = workers + self._idle
            if self._expiry is not None:
                self._expiry.cancel()
            self._expiry = threading.Timer(_IDLE_SECONDS, self.close)
            self._expiry.daemon = True
            self._expiry.start()


POOL = Pool()


def worker_count(n_jobs: int | None) -> int:
    """The workers that `n_jobs` asks for, counted as in scikit-learn, and at most one per core."""
    import joblib

    cores: int = joblib.cpu_count()
    wanted = 1 if n_jobs is None else n_jobs if n_jobs > 0 else cores + 1 + n_jobs
    return max(1, min(wanted, cores))
