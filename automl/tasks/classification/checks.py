"""Findings about the classes, and about columns that give them away."""

from collections.abc import Iterator

import numpy as np

from automl.data.checks import Finding, leak
from automl.data.target import Target
from automl.data.task import Task
from automl.errors import listed
from automl.reading.table import Rows
from automl.tasks.classification.leaks import find_leaks
from automl.wording import spelled

_RARE_ROWS = 10
_IMBALANCE_RATIO = 3
_MANY_CLASSES = 20


def findings(task: Task) -> Iterator[Finding]:
    train = task.split.train
    for name, score in find_leaks(task.features, task.y, train):
        yield leak(name, f"a balanced accuracy of {score:.1%}")
    sizes = np.bincount(task.y[train], minlength=task.target.width)
    yield from _classes(task.target, sizes, len(task.folds))


def _classes(target: Target, sizes: Rows, folds: int) -> Iterator[Finding]:
    uneven = sizes.max() >= _IMBALANCE_RATIO * sizes.min()
    if uneven and len(sizes) > _MANY_CLASSES and not target.is_text:
        yield Finding(
            "target-is-quantity",
            "serious",
            target.name,
            f"{target.name!r} holds {len(sizes):,} different numbers, and each is taken as a class "
            f"of its own. If it is a quantity, set up with {spelled('task', 'regression')}.",
        )
    if uneven:
        common, rare = target.classes[sizes.argmax()], target.classes[sizes.argmin()]
        yield Finding(
            "class-imbalance",
            "warning",
            target.name,
            f"The classes are imbalanced: {rare!r} is {100 * sizes.min() / sizes.sum():.3g}% of "
            f"the training rows, and always answering {common!r} has an accuracy of "
            f"{sizes.max() / sizes.sum():.1%}. So a high Accuracy says little here.",
        )
    least = max(_RARE_ROWS, folds)
    if few := [label for label, size in zip(target.classes, sizes, strict=True) if size < least]:
        yield Finding(
            "rare-class",
            "warning",
            target.name,
            f"Fewer than {least} training rows have the class {listed(few, 10)} (the rarest has "
            f"{sizes.min()}), so its scores are unsteady. Add rows, or merge rare classes.",
        )
