"""Fingerprints of typed columns that mean the same under any library version."""

from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from automl.data.split import digest
from automl.data.task import Task

LENGTH = 16
_OF_TASK: WeakKeyDictionary[Task, dict[str, str]] = WeakKeyDictionary()


def of_training_columns(task: Task) -> dict[str, str]:
    """By kind and name, since a column that is read as another kind has other values."""
    if task not in _OF_TASK:
        _OF_TASK[task] = {
            f"{column.kind} {column.name}": of_column(
                task.features[column.name].take(task.split.train)
            )
            for column in task.schema.used
        }
    return _OF_TASK[task]


def of_column(values: pd.Series) -> str:
    if values.dtype.kind == "f":
        numbers = values.to_numpy()
        # NaN and zero each have more than one pattern of bits.
        found = digest(np.isnan(numbers), (np.nan_to_num(numbers) + 0.0).astype("<f8"))
    elif values.dtype.kind == "M":
        found = digest(values.to_numpy().astype("datetime64[us]").astype("<i8"))
    else:
        codes, levels = pd.factorize(values)
        found = digest(codes.astype("<i8"), "\0".join(map(str, levels.tolist())))
    return found[:LENGTH]
