"""The programs that the nursery and the workers run. Their global state is ours to change."""

import gc
import importlib
import os
import pickle
import signal
import socket
import sys
import threading
import time
from typing import Any, NoReturn

from automl.errors import Failure, guarded

_PARENT_POLL_SECONDS = 0.2
_PRELOADED = (
    "automl.execution.jobs",
    "automl.tasks.classification",
    "automl.tasks.regression",
    "psutil",
    "sklearn.discriminant_analysis",
    "sklearn.ensemble",
    "sklearn.naive_bayes",
    "lightgbm",
    "xgboost",
)


def nurse(parent: int) -> NoReturn:
    """Fork a worker for each pair of pipes that arrives on standard input."""
    line = socket.socket(fileno=os.dup(0))
    _prepare()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Ended workers leave no zombies.
    while pipes := socket.recv_fds(line, 1, 2)[1]:
        if os.fork() == 0:
            line.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            _serve(parent, *pipes)
        for pipe in pipes:
            os.close(pipe)
    os._exit(0)


def serve_alone(parent: int) -> NoReturn:
    requests, answers = os.dup(0), os.dup(1)
    _prepare()
    _serve(parent, requests, answers)


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C ends.
    # Whatever an estimator prints or reads must not touch the pipes.
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    gc.disable()
    for module in _PRELOADED:
        # A broken library fails its own models' rows, when they import it again.
        guarded(lambda: importlib.import_module(module))  # noqa: B023
    from automl.execution.shortcuts import lighten_ensembles

    lighten_ensembles()
    gc.freeze()
    gc.enable()


def _serve(parent: int, request_pipe: int, answer_pipe: int) -> NoReturn:
    from automl.execution.jobs import JobRunner

    for pipe in (request_pipe, answer_pipe):
        os.set_inheritable(pipe, False)
    requests, answers = os.fdopen(request_pipe, "rb"), os.fdopen(answer_pipe, "wb")
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    runner = None
    answer: Any = os.getpid()
    try:
        while True:
            pickle.dump(answer, answers, protocol=5)
            answers.flush()
            answer = None
            kind, content = pickle.load(requests)
            if kind == "dataset":
                runner = JobRunner(content)
            else:
                answer = _answer(runner, *content)
    finally:
        os._exit(0)


def _answer(
    runner: Any, path: list[str], folder: str, environment: dict[str, str], job: bytes
) -> bytes:
    import cloudpickle

    def work() -> bytes:
        # A warm worker may be older than the caller's last change of path, folder or environment.
        sys.path[:] = path
        importlib.invalidate_caches()
        guarded(lambda: os.chdir(folder))
        if environment != dict(os.environ):
            os.environ.clear()
            os.environ.update(environment)
        return bytes(cloudpickle.dumps(runner.run(pickle.loads(job))))

    answer = guarded(work)
    if isinstance(answer, Failure):
        return pickle.dumps(Failure(f"it cannot be passed to or from a worker: {answer.reason}"))
    return answer


def _exit_with(parent: int) -> None:
    import psutil

    try:
        watched = psutil.Process(parent)
        while watched.is_running() and watched.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_PARENT_POLL_SECONDS)
    except psutil.NoSuchProcess:
        pass
    os._exit(1)
