"""Fingerprints of the data and the folds that mean the same under any library version."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from automl.data.fingerprints import LENGTH, of_column
from automl.data.split import Fold, digest
from automl.data.task import Task
from automl.errors import listed

HOLDOUT = "holdout"


def of_tables(task: Task) -> dict[str, Any]:
    tables = {"data": task.table, "test_data": task.test_table}
    return {name: table and {"rows": len(table.frame)} for name, table in tables.items()}


def of_data(task: Task) -> dict[str, Any]:
    """The columns are taken as the models read them, so a file's spelling plays no part."""
    columns = {
        column.name: {"kind": column.kind, "fingerprint": of_column(task.features[column.name])}
        for column in task.schema.used
    }
    labels = digest(repr([str(label) for label in task.target.classes]), task.portable_y)
    return {
        **of_tables(task),
        "classes": list(task.target.classes),
        "target": labels[:LENGTH],
        "weights": None if task.weights is None else of_column(pd.Series(task.weights)),
        "columns": columns,
    }


def data_differences(then: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    found = [
        f"{name} has {(now[name] or {'rows': 0})['rows']:,} labelled rows, "
        f"and had {(then[name] or {'rows': 0})['rows']:,}"
        for name in ("data", "test_data")
        if then[name] != now[name]
    ]
    old, new = then["columns"], now["columns"]
    shared = [name for name in old if name in new]
    recast = [name for name in shared if old[name]["kind"] != new[name]["kind"]]
    named = {
        "columns no longer used": [name for name in old if name not in new],
        "new columns": [name for name in new if name not in old],
        "columns read as another kind": recast,
    }
    if not found:
        named["other values in"] = [n for n in shared if old[n] != new[n] and n not in recast]
        found += [f"other values in the {k}" for k in ("target", "weights") if then[k] != now[k]]
    if shared != [name for name in new if name in old]:
        found.append("the columns are in another order")
    return found + [f"{what}: {listed(names, 10)}" for what, names in named.items() if names]


def setup_folds(task: Task) -> dict[str, Fold]:
    """By the names that run.json gives them."""
    return {HOLDOUT: task.split} | {str(number): fold for number, fold in enumerate(task.folds)}


def of_fold(fold: Fold) -> dict[str, Any]:
    fingerprint = digest(fold.train.astype("<i8"), fold.valid.astype("<i8"))[:LENGTH]
    return {
        "training_rows": len(fold.train),
        "scored_rows": len(fold.valid),
        "fingerprint": fingerprint,
    }


def write_folds(path: Path, folds: Mapping[str, Fold]) -> None:
    arrays: dict[str, Any] = {}
    for name, fold in folds.items():
        arrays[f"{name}-training"] = fold.train.astype("<i4")
        arrays[f"{name}-scored"] = fold.valid.astype("<i4")
    np.savez_compressed(path, **arrays)


def read_folds(path: Path, names: Sequence[str]) -> dict[str, Fold]:
    with path.open("rb") as file, np.load(file) as held:
        return {
            name: Fold(
                held[f"{name}-training"].astype(np.intp),
                held[f"{name}-scored"].astype(np.intp),
                is_holdout=name == HOLDOUT,
            )
            for name in names
        }
