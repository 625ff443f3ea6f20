"""A run's options as plain data, for run.json and config.toml, and back again."""

import contextlib
import os
from collections.abc import Collection, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any

import tomli_w

from automl.data.task import Task
from automl.errors import InputError
from automl.modeling.description import describe, rebuild
from automl.modeling.model import Model
from automl.modeling.plain_values import to_plain
from automl.reading.table import Table
from automl.settings import Auto, Compare
from automl.settings.config import TABLES
from automl.settings.options import as_list

# They change where and how loudly a run works, and never its scores.
_RUNNING = (
    *("n_jobs", "parallel", "checkpoint", "html", "verbose"),
    *("log_experiment", "experiment_name", "experiment_custom_tags", "log_data"),
)
# They may hold estimators, splitters or samplers.
_OBJECTS = (
    "fold_strategy",
    "fold_groups",
    "fix_imbalance_method",
    "custom_pipeline",
    "include",
    "fold",
)
_GIVEN_AS_VALUES = {"own_code": "one value per row"}
_NONE = {"none": True}


def plain_setup(task: Task, folder: Path) -> dict[str, Any]:
    """Every setting as it was resolved, with paths relative to the run folder."""
    settings, target = task.settings, task.target
    known: dict[str, Any] = {
        "data": _source(settings.data, task.table, folder),
        "target": target.name,
        "task": task.kind.NAME,
        "test_data": _source(settings.test_data, task.test_table, folder),
        "pos_label": None if target.positive is None else target.classes[target.positive],
    }
    if given_as_values(settings.fold_groups):
        known["fold_groups"] = _GIVEN_AS_VALUES
    return known | _plain_options(settings.values(), known)


def plain_search(request: Compare | Auto | None) -> dict[str, Any] | None:
    if request is None:
        return None
    call = "compare" if isinstance(request, Compare) else "auto"
    return {"call": call, "options": _plain_options(request.values())}


def given_as_values(option: Any) -> bool:
    return not (option is None or isinstance(option, str | Integral))


def rebuilt(name: str, value: Any) -> Any:
    """An option from its plain form. Only the libraries' own classes are made."""
    if name not in _OBJECTS:
        return value
    try:
        return rebuild(_swapped(value, _NONE, None))
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{name}: {error}") from None


def config_text(record: Mapping[str, Any]) -> str:
    """The config that reruns a recorded run."""
    search = record["search"] or {"call": "compare", "options": {"include": _families(record)}}
    lines = [
        "# Rerun with: automl run config.toml. Paths start from this file's folder.",
        "# Models that were added in Python are not here; automl reproduce replays those too.",
    ]
    setup = dict(record["setup"])
    for name in TABLES:
        if record["data"][name] and setup[name] is None:
            # Left out, test_data would quietly give way to a split of the training table.
            setup[name] = None if name == "data" else "the file of your test_data.csv"
            lines.append(
                f"# The {name} came from Python. Save it to a file, and name it in {name}."
            )
    sections = {"setup": setup, search["call"]: search["options"]}
    document = {
        title: {name: _swapped(v, None, _NONE) for name, v in options.items() if v is not None}
        for title, options in sections.items()
    }
    return "\n".join([*lines, "", tomli_w.dumps(document)])


def _families(record: Mapping[str, Any]) -> list[str] | None:
    families = (row["recipe"].get("family") for row in record["rows"])
    return list(dict.fromkeys(family.partition(":")[0] for family in families if family)) or None


def _plain_options(values: Mapping[str, Any], skip: Collection[str] = ()) -> dict[str, Any]:
    return {
        name: _described(name, value) if name in _OBJECTS else _as_in_toml(value)
        for name, value in values.items()
        if name not in (*_RUNNING, *skip)
    }


def _described(name: str, value: Any) -> Any:
    if hasattr(value, "test_fold"):  # A PredefinedSplit.
        return _GIVEN_AS_VALUES
    if name != "include" or value is None:
        return describe(value)
    return [
        {"own_code": f"the fitted {item.name}"} if isinstance(item, Model) else describe(item)
        for item in as_list(value)
    ]


def _as_in_toml(value: Any) -> Any:
    """An option that people write by hand: a dict stays a table, and any collection is a list."""
    if isinstance(value, Mapping):
        return {str(key): _as_in_toml(item) for key, item in value.items()}
    if isinstance(value, Collection) and not isinstance(value, str):
        items = list(map(_as_in_toml, value))
        return sorted(items, key=str) if isinstance(value, set | frozenset) else items
    return to_plain(value, str)


def _swapped(data: Any, old: Any, new: Any) -> Any:
    """TOML has no null, so one inside an estimator's parameters needs a stand-in."""
    if data == old:
        return new
    if isinstance(data, dict):
        return {key: _swapped(value, old, new) for key, value in data.items()}
    return [_swapped(item, old, new) for item in data] if isinstance(data, list) else data


def _source(given: Any, table: Table | None, folder: Path) -> str | None:
    """A get_data name, or a relative path. None for a table in memory."""
    if table is None or table.path is None:
        return given if isinstance(given, str) else None
    real = table.path.resolve()
    # The path as it was spelled is preferred: a link beside the folder moves with it.
    for path, start in ((table.path, folder), (real, folder.resolve())):
        with contextlib.suppress(ValueError):  # On Windows, another drive.
            relative = Path(os.path.relpath(path, start))
            if real.is_file() and (folder / relative).resolve() == real:
                return relative.as_posix()
    return None
