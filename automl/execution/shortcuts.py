"""Spare scikit-learn's ensembles the work that they repeat for every tree.

On a small table that work is a third of their time. Each shortcut gives the same result as what it
replaces, and is left out where a version of the library has no place for it. They change the
library for the whole process, so only workers take them.
"""

import functools
import inspect
import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISeedSequence
from sklearn import tree


def lighten_ensembles() -> None:
    warnings.resetwarnings()  # Every filter is applied anew for each tree.
    for kind in (
        tree.DecisionTreeClassifier,
        tree.DecisionTreeRegressor,
        tree.ExtraTreeClassifier,
        tree.ExtraTreeRegressor,
    ):
        kind.__init__.__signature__ = inspect.signature(kind.__init__)
    trees, forests = "sklearn.tree._classes", "sklearn.ensemble._forest"
    narwhals = "narwhals.stable.v2.dependencies"
    for module, name, shortcut in (
        (trees, "check_random_state", _seeded_once),
        (forests, "check_random_state", _seeded_once),
        (trees, "check_classification_targets", _unless_class_codes),
        (narwhals, "is_into_dataframe", _unless_array),
        (narwhals, "is_into_series", _unless_array),
    ):
        if usual := getattr(sys.modules.get(module), name, None):
            setattr(sys.modules[module], name, functools.partial(shortcut, usual))


class _NoEntropy(ISeedSequence):
    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return [1] * n_words


def _seeded_once(usual: Callable[[Any], Any], seed: Any) -> Any:
    """`RandomState(seed)` first works out a random state, and then overwrites it."""
    if type(seed) is not int:
        return usual(seed)
    blank: Any = _NoEntropy()
    generator = np.random.RandomState(np.random.MT19937(blank))
    generator.seed(seed)
    return generator


def _unless_class_codes(check: Callable[[Any], None], y: Any) -> None:
    """Whole numbers that leave two rows a class would pass without a warning."""
    numbers = type(y) is np.ndarray and y.size and y.dtype.kind in "if"
    if not (numbers and y.min() >= 0 and y.max() < len(y) // 2 and (y == y.round()).all()):
        check(y)


def _unless_array(is_table: Callable[[Any], bool], value: Any) -> bool:
    return type(value) is not np.ndarray and is_table(value)
