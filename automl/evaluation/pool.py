"""Worker processes: started ahead of need, kept warm, and killed to stop a fit.

Each is a fresh interpreter on a pipe. Forking hangs once the parent has used OpenMP, and
multiprocessing needs a main guard and cannot start from a Dask worker. This module imports no
numerical library, so workers can start before the parent has imported its own.
"""

import atexit
import contextlib
import json
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from automl.errors import Failure, guarded

if TYPE_CHECKING:
    from automl.evaluation.jobs import Dataset, Job, Record

_IDLE_SECONDS = 600
_MOST_STARTED_AHEAD = 4
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
) | {"LOKY_MAX_CPU_COUNT": "1"}
_PROGRAM = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from automl.evaluation.worker import serve; serve(int(sys.argv[2]))"
)


def _import_path() -> list[str]:
    return [str(entry) for entry in sys.path]


class Worker:
    """One process, which runs one job at a time and is restarted when it has died."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stopped: Failure | None = None
        self._start()

    def _start(self) -> None:
        self._dataset: str | None = None
        self._started = time.time()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM, json.dumps(_import_path()), str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _ONE_THREAD,
        )

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            with contextlib.suppress(OSError):
                pipe.close()  # type: ignore[union-attr]

    def stop(self, why: Failure) -> None:
        """End the job that is running or about to. Safe to call from any thread."""
        with self._lock:
            self._stopped = why
            self._process.kill()

    def ready(self) -> None:
        """Take jobs again after a `stop`."""
        with self._lock:
            if self._stopped or self._process.poll() is not None:
                self._stopped = None
                self.close()
                self._start()

    def run(
        self, dataset: "Dataset", job: "Job", limit: tuple[float, Failure] | None
    ) -> "Record | Failure":
        """Run a job. `limit` is the seconds it may take, and the failure it then becomes."""
        import cloudpickle

        packed = guarded(lambda: cloudpickle.dumps(job))
        if isinstance(packed, Failure):
            return Failure(f"it cannot be passed to a worker process: {packed.reason}")
        with self._lock:
            if job.edited > self._started and not self._stopped:  # It may hold an old import.
                self.close()
                self._start()
                self._started = max(self._started, job.edited)
        timer = None if limit is None else threading.Timer(limit[0], self.stop, [limit[1]])
        try:
            if self._dataset != dataset.key:
                self._ask("dataset", dataset)
                self._dataset = dataset.key
            if timer:
                timer.start()
            answer = self._ask(
                "job", (_import_path(), str(Path.cwd()), os.environ | _ONE_THREAD, packed)
            )
        except (EOFError, OSError, pickle.UnpicklingError):
            self._process.kill()
            code = self._process.wait()
            hint = ", perhaps for lack of memory" if code == -9 else ""
            return self._stopped or Failure(f"its worker process died with code {code}{hint}")
        finally:
            if timer:
                timer.cancel()
        record: Record | Failure = guarded(lambda: pickle.loads(answer))
        return record

    def _ask(self, kind: str, content: Any) -> bytes:
        requests, answers = self._process.stdin, self._process.stdout
        assert requests is not None and answers is not None
        pickle.dump((kind, content), requests, protocol=5)
        requests.flush()
        answer: bytes = pickle.load(answers)
        return answer


class Pool:
    """This process's idle workers."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[Worker] = []
        self._owner = os.getpid()
        self._expiry: threading.Timer | None = None

    def warm(self, count: int) -> None:
        with self.borrow(min(count, _MOST_STARTED_AHEAD)):
            pass

    @contextlib.contextmanager
    def borrow(self, count: int) -> Iterator[list[Worker]]:
        workers = self._take(count)
        workers += [Worker() for _ in range(count - len(workers))]
        try:
            yield workers
        except KeyboardInterrupt:
            for worker in workers:
                worker.close()
            workers = []
            raise
        finally:
            self._give_back(workers)

    def close(self) -> None:
        for worker in self._take(len(self._idle)):
            worker.close()

    def _take(self, count: int) -> list[Worker]:
        with self._lock:
            if self._owner != os.getpid():  # A forked copy must leave its parent's workers alone.
                self._owner, self._idle, self._expiry = os.getpid(), [], None
            taken, self._idle = self._idle[:count], self._idle[count:]
            return taken

    def _give_back(self, workers: list[Worker]) -> None:
        with self._lock:
            self._idle = workers + self._idle
            if self._expiry is None:
                atexit.register(self.close)
            else:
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
