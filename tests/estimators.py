"""Users' estimators that misbehave on demand. Workers import them from here."""

import os
import time
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier


class Scripted(ClassifierMixin, BaseEstimator):
    """A logistic regression that logs each fit to a file, then does as `act` says.

    With `unless_sees`, it acts only when that value is missing from its first column.
    """

    def __init__(self, act=None, log=None, unless_sees=None):
        self.act, self.log, self.unless_sees = act, log, unless_sees

    def fit(self, X, y):
        if self.log:
            with Path(self.log).open("a") as file:
                print(os.getpid(), len(X), os.environ.get("OMP_NUM_THREADS"), file=file)
        if self.unless_sees is None or self.unless_sees not in X[:, 0]:
            self._act(X)
        self.inner_ = LogisticRegression(max_iter=1000).fit(X, y)
        self.classes_ = self.inner_.classes_
        return self

    def _act(self, X):
        if self.act == "raise":
            raise ValueError("no luck")
        if self.act == "die":
            os._exit(3)
        if self.act == "die once" and len(fits(self.log)) == 1:
            os._exit(3)
        if self.act == "hang":
            time.sleep(600)
        if self.act == "slow":
            time.sleep(0.7)
        if self.act == "scribble":
            X[:] = 0
            print("chatter")

    def predict_proba(self, X):
        return self.inner_.predict_proba(X) * (np.nan if self.act == "nan" else 1)

    def predict(self, X):
        return self.inner_.predict(X)


class FewRowsOnly(Scripted):
    def __init__(self, most):
        super().__init__()
        self.most = most

    def _act(self, X):
        if len(X) > self.most:
            raise MemoryError


class LabelsOnly(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return (X[:, 0] > 0).astype(int)


class SlowGuess(DummyClassifier):
    def fit(self, X, y):
        time.sleep(1)
        return super().fit(X, y)


class Waiting(ClassifierMixin, BaseEstimator):
    """Nearest neighbours, once another model has logged `count` fits."""

    def __init__(self, log=None, count=0):
        self.log, self.count = log, count

    def fit(self, X, y):
        deadline = time.monotonic() + 60
        while len(fits(self.log)) < self.count and time.monotonic() < deadline:
            time.sleep(0.01)
        self.inner_, self.classes_ = KNeighborsClassifier().fit(X, y), np.unique(y)
        return self

    def predict(self, X):
        return self.inner_.predict(X)


def fits(log):
    """Each logged fit as (process id, rows, thread limit)."""
    lines = Path(log).read_text().splitlines() if Path(log).exists() else []
    return [tuple(map(int, line.split())) for line in lines]
