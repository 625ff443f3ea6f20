"""Start a worker process, and talk to it over two pipes.

On Linux a worker is forked from a nursery: a process that has imported the libraries and never
computed, so it holds no threads. That pays for the imports once, and replaces a killed worker at
once. Elsewhere forking is unsafe or absent, and each worker is a fresh interpreter.

Forking the caller hangs once it has used OpenMP, and multiprocessing needs a main guard and cannot
start from a Dask worker. Nothing here imports a numerical library, so all this can start first.
"""

import contextlib
import json
import os
import pickle
import socket
import subprocess
import sys
import threading
from typing import IO, Any

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
) | {"LOKY_MAX_CPU_COUNT": "1"}
FORKS = sys.platform == "linux"
_PROGRAM = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from automl.execution import worker; worker.{}(int(sys.argv[2]))"
)


def import_path() -> list[str]:
    return [str(entry) for entry in sys.path]


def _interpreter(function: str, stdin: int, stdout: int) -> "subprocess.Popen[bytes]":
    program, path = _PROGRAM.format(function), json.dumps(import_path())
    return subprocess.Popen(
        [sys.executable, "-P", "-c", program, path, str(os.getpid())],
        stdin=stdin,
        stdout=stdout,
        stderr=subprocess.DEVNULL,
        env=os.environ | ONE_THREAD,
    )


class Nursery:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    def fork(self, requests: int, answers: int) -> None:
        """Ask for a worker on these pipes. The request waits if the nursery is still importing."""
        with self._lock:
            if self._running is None or self._running[0].poll() is not None:
                self._close()
                ours, theirs = socket.socketpair()
                with theirs:
                    self._running = _interpreter("nurse", theirs.fileno(), subprocess.DEVNULL), ours
            socket.send_fds(self._running[1], [b"."], [requests, answers])

    def close(self) -> None:
        with self._lock:
            self._close()

    def _close(self) -> None:
        if self._running is not None:
            process, line = self._running
            line.close()
            process.kill()
            process.wait()
            self._running = None


class Process:
    """One worker process. It gives its id with its first answer, before it runs any fit."""

    def __init__(self, nursery: Nursery) -> None:
        (their_requests, requests), (answers, their_answers) = os.pipe(), os.pipe()
        self._requests: IO[bytes] = os.fdopen(requests, "wb")
        self._answers: IO[bytes] = os.fdopen(answers, "rb")
        self._own: subprocess.Popen[bytes] | None = None
        self._known: Any = None
        self._killed = False
        try:
            if FORKS:
                nursery.fork(their_requests, their_answers)
            else:
                self._own = _interpreter("serve_alone", their_requests, their_answers)
        finally:
            os.close(their_requests)
            os.close(their_answers)

    @property
    def ended(self) -> bool:
        import psutil

        try:
            return self._killed or (self._known is not None and self._known.status() == "zombie")
        except psutil.NoSuchProcess:
            return True

    def ask(self, kind: str, content: Any) -> bytes:
        """Raises EOFError or OSError if the process has ended."""
        import psutil

        if self._known is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                self._known = psutil.Process(pickle.load(self._answers))
        if self._killed:
            raise EOFError
        pickle.dump((kind, content), self._requests, protocol=5)
        self._requests.flush()
        answer: bytes = pickle.load(self._answers)
        return answer

    def kill(self) -> None:
        """Safe to call from any thread. One that is still starting ends when its pipe closes."""
        self._killed = True
        if self._own is not None:
            self._own.kill()
        if self._known is not None:
            import psutil

            with contextlib.suppress(psutil.NoSuchProcess):
                self._known.kill()

    def close(self) -> None:
        self.kill()
        for pipe in (self._requests, self._answers):
            with contextlib.suppress(OSError):
                pipe.close()
        if self._own is not None:
            self._own.wait()
