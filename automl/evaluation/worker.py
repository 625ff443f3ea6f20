"""The program that each worker process runs: read a request, answer it, repeat."""

import gc
import importlib
import os
import pickle
import signal
import sys
import threading
import time
from typing import Any

from automl.errors import Failure, guarded

_PARENT_POLL_SECONDS = 0.2
# Imported while the parent is still reading its data.
_PRELOADED = ("automl.evaluation.jobs", "sklearn.ensemble", "sklearn.discriminant_analysis")


def serve(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C ends.
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever an estimator prints or reads must not touch the pipes.
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    gc.disable()
    for module in _PRELOADED:
        importlib.import_module(module)
    gc.freeze()
    gc.enable()

    from automl.evaluation.jobs import Bench

    bench = None
    while requests.peek(1):
        kind, content = pickle.load(requests)
        if kind == "dataset":
            bench, answer = Bench(content), pickle.dumps(None)
        else:
            answer = _answer(bench, *content)
        pickle.dump(answer, answers, protocol=5)
        answers.flush()
        del answer, content
    os._exit(0)


def _answer(
    bench: Any, path: list[str], folder: str, environment: dict[str, str], job: bytes
) -> bytes:
    import cloudpickle

    def work() -> bytes:
        # A warm worker may be older than the caller's last change of path, folder or environment.
        sys.path[:] = path
        os.chdir(folder)
        if environment != dict(os.environ):
            os.environ.clear()
            os.environ.update(environment)
        return bytes(cloudpickle.dumps(bench.run(pickle.loads(job))))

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
