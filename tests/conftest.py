"""Tables and helpers that the tests share."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from automl import ClassificationExperiment
from automl.execution.runner import Runner
from automl.execution.store import Store

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The path of a file in ../shared. The test is skipped where that folder is absent."""

    def path(name):
        if not (SHARED / name).exists():
            pytest.skip(f"needs ../shared/{name}")
        return SHARED / name

    return path


@pytest.fixture(scope="session")
def make_table():
    """A seeded table with two numbers, a category and a text target `y` that follows them."""

    def make(rows=300, classes=("no", "yes"), share=None, seed=0):
        rng = np.random.default_rng(seed)
        a, b = rng.normal(size=(2, rows))
        colour = rng.choice(["red", "green", "blue"], rows)
        signal = 1.5 * a - b + (colour == "red") + rng.normal(size=rows)
        cuts = [1 - share] if share else np.arange(1, len(classes)) / len(classes)
        y = np.array(list(classes))[np.searchsorted(np.quantile(signal, cuts), signal)]
        return pd.DataFrame({"a": a.round(3), "b": (100 * b).round(1), "colour": colour, "y": y})

    return make


@pytest.fixture(scope="session")
def start():
    """A quiet experiment, with three folds unless told otherwise."""

    def setup(data, target="y", **options):
        return ClassificationExperiment().setup(
            data, target, **{"fold": 3, "verbose": False} | options
        )

    return setup


class FitClock:
    """Time that passes only when a fit finishes, or a test moves it."""

    def __init__(self):
        self.fits, self.seconds_per_fit, self.jump = 0, 0.25, lambda: 0

    def __call__(self):
        return self.fits * self.seconds_per_fit + self.jump()


@pytest.fixture
def clock(monkeypatch):
    """The clock of every budget in this test, so that no result depends on the machine's speed."""
    clock, keep = FitClock(), Store.put

    def counted(*arguments, **options):
        clock.fits += 1
        keep(*arguments, **options)

    monkeypatch.setattr(Store, "put", counted)
    monkeypatch.setattr(Runner, "clock", clock)
    return clock


@pytest.fixture
def command(tmp_path):
    """Run the `automl` command in the test's own folder."""

    def run(*arguments, **keywords):
        words = [sys.executable, "-m", "automl", *map(str, arguments)]
        options = {"cwd": tmp_path, "capture_output": True, "encoding": "utf-8", "timeout": 300}
        return subprocess.run(words, **options | keywords)

    return run
