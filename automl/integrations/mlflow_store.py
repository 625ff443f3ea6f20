"""MLflow's client, with a limit on every wait. It never touches the user's active run."""

import contextlib
import io
import math
import re
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import mlflow
import pandas as pd
from mlflow.entities import Metric, Param

from automl.errors import Failure, InputError, RunError, guarded

_SERVER_SECONDS, _LOCAL_SECONDS = 5, 60
_UPLOAD_SECONDS, _SLOWEST_BYTES_PER_SECOND = 25, 100_000
_LONGEST_NAME, _LONGEST_VALUE = 250, 6000


class Store:
    """One experiment, wherever MLflow's tracking URI points now. Any failure is a `RunError`."""

    def __init__(self, experiment: str) -> None:
        self.experiment, self._uri = experiment, mlflow.get_tracking_uri()
        # A new SQLite store has to make its tables first.
        local = urlsplit(self._uri).scheme in ("", "file", "sqlite")
        self._seconds = _LOCAL_SECONDS if local else _SERVER_SECONDS
        self._id: str | None = None

    def _ask[Result](self, request: Callable[[Any], Result], longer: float = 0) -> Result:
        """MLflow retries for minutes, and only process-wide settings change that."""
        answer: Future[Result | Failure] = Future()

        def work() -> None:
            answer.set_result(guarded(lambda: request(mlflow.MlflowClient(self._uri))))

        threading.Thread(target=work, daemon=True).start()
        try:
            found = answer.result(seconds := self._seconds + longer)
        except TimeoutError:
            found = Failure(f"no answer in {seconds:.0f} seconds")
        if isinstance(found, Failure):
            said = f"MLflow at {self._uri} failed: {found.reason.rstrip('.')}."
            raise RunError(re.sub(r"://[^/\s]*@", "://", said))  # A URI may hold a password.
        return found

    def _find(self) -> str | None:
        found = self._ask(lambda client: client.get_experiment_by_name(self.experiment))
        return None if found is None else str(found.experiment_id)

    def start(self, name: str, tags: Mapping[str, Any]) -> str:
        """The id of a new run."""
        self._id = self._id or self._find()
        self._id = self._id or self._ask(lambda client: client.create_experiment(self.experiment))
        texts = dict(_texts(tags))
        run = self._ask(lambda client: client.create_run(self._id, tags=texts, run_name=name))
        return str(run.info.run_id)

    def finish(
        self, run: str, status: str, params: Mapping[str, Any], metrics: Mapping[str, float]
    ) -> None:
        now = int(1000 * time.time())
        scores = [Metric(_name(n), v, now, 0) for n, v in metrics.items() if math.isfinite(v)]
        values = [Param(*pair) for pair in _texts(params)]
        self._ask(lambda client: client.log_batch(run, scores, values))
        with contextlib.redirect_stdout(io.StringIO()):  # It prints links among our results.
            self._ask(lambda client: client.set_terminated(run, status))

    def upload(self, run: str, folder: Path) -> None:
        size = sum(path.stat().st_size for path in folder.rglob("*"))
        longer = _UPLOAD_SECONDS + size / _SLOWEST_BYTES_PER_SECOND
        self._ask(lambda client: client.log_artifacts(run, str(folder)), longer)

    def runs(self) -> pd.DataFrame:
        if (found := self._find()) is None:
            raise InputError(
                f"MLflow has no experiment {self.experiment!r}. Check the name, or call "
                "setup(log_experiment=True) and then make a model."
            )
        return self._ask(lambda _: mlflow.search_runs([found]), _LOCAL_SECONDS)


def _name(name: object) -> str:
    """Without the characters that MLflow refuses, such as brackets."""
    return re.sub(r"[^\w. -]", "", str(name))[:_LONGEST_NAME]


def _texts(values: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [(str(n), str(v)[:_LONGEST_VALUE]) for n, v in values.items() if v is not None]
