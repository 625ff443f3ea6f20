"""Refit a recorded run from scratch, and say where the result differs."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from automl.data.building import build_task
from automl.data.split import Fold
from automl.data.task import Task
from automl.errors import InputError, counted, listed
from automl.execution.scheduler import Watcher
from automl.execution.session import Session
from automl.migrations import corrected_since
from automl.modeling.registry import Registry
from automl.results.evaluation import Entry, Evaluation
from automl.results.study import Study
from automl.runs import fingerprints, options
from automl.runs import folder as folders
from automl.runs.folder import Record
from automl.runs.record import entry_of, measured
from automl.settings import Setup
from automl.settings.config import RECORD, TABLES, located
from automl.settings.options import as_list
from automl.versions import library_versions

# Processors round differently, by far less than this.
TOLERANCE = 1e-6
_READING = ("encoding", "sep", "sheet", "header")
_SPLITTING = ("fold_strategy", "fold_groups")


@dataclass
class Reproduction:
    matched: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def reproduced(self) -> bool:
        return bool(self.matched) and not self.differences

    @property
    def lines(self) -> list[str]:
        head = "Reproduced." if self.reproduced else "Not reproduced."
        if self.matched:
            models = counted(len(self.matched), "model")
            head += f" Every fold score matches for {models}: {', '.join(self.matched)}."
        elif not self.differences:
            head += " No model could be checked."
        return [
            head,
            *self.differences,
            *(f"Not checked: {x}" for x in self.unchecked),
            *self.notes,
        ]


def reproduce(folder: Path, given: Mapping[str, Any], watcher: Watcher) -> Reproduction:
    """`given` replaces settings: the tables, and where to run."""
    record = folders.read_run(folder)
    _refuse_incomplete(folder, record)
    found = Reproduction(notes=_notes(folder, record))
    setup = _setup(folder, record, given, found)
    if setup is None:
        return found
    task = _task(setup, record)
    changes = fingerprints.data_differences(record["data"], fingerprints.of_data(task))
    found.differences += [f"The data differs: {change}." for change in changes]
    same_size = all(record["data"][n] == fingerprints.of_tables(task)[n] for n in TABLES)
    folds = _folds(folder, record, fingerprints.setup_folds(task), found, same_size)
    if folds is None:
        return found
    numbered = tuple(folds[name] for name in record["folds"] if name.isdigit())
    study = Study(replace(task, split=folds[fingerprints.HOLDOUT], folds=numbered), Registry())
    same_input = not found.differences
    with study.runner.session(watcher) as session:
        _replay(study, session, record, folds, found)
    if same_input and found.differences:
        found.notes.insert(0, _cause(record))
    return found


def _task(setup: Setup, record: Record) -> Task:
    """Each column that the run used is used again, as the same kind, whatever today's rules say."""
    task, then = build_task(setup), record["data"]["columns"]
    options = {"category": "categorical_features", "numeric": "numeric_features"}
    told: dict[str, Any] = {}
    for column in task.schema.columns:
        if column.name in then and column.kind != then[column.name]["kind"]:
            option = (
                "keep_features"
                if column.kind == "ignored"
                else options.get(then[column.name]["kind"])
            )
            # Text that today's rules read as a quantity, and numbers that they read as dates.
            if option and (column.kind in ("ignored", "date") or column.unit or column.capped):
                told.setdefault(option, [*as_list(getattr(setup, option))]).append(column.name)
    return build_task(replace(setup, **told)) if told else task


def _refuse_incomplete(folder: Path, record: Record) -> None:
    parts = ("libraries", "setup", "data", "folds", "metrics", "rows")
    if absent := [name for name in parts if name not in record]:
        raise InputError(f"{folder / RECORD} lacks {listed(absent)}. Use an untouched copy.")


def _cause(record: Record) -> str:
    here, then = library_versions(), record["libraries"]
    changed = [n for n in then if n != "automl-harness" and here.get(n) != then[n]]
    same = "The data and the folds are the same as in the run"
    if not changed:
        return f"{same}, and so are the libraries."
    pins = " ".join(f"{name}=={then[name]}" for name in changed)
    return f"{same}, but the libraries have changed. To get the run's own: pip install {pins}"


def _notes(folder: Path, record: Record) -> list[str]:
    here = library_versions()
    notes = [
        f"{name} is {here.get(name, 'not installed')} here, and was {version} in the run."
        for name, version in record["libraries"].items()
        if here.get(name) != version
    ]
    if changed := folders.changed_files(folder, record):
        notes.append(f"Changed or removed since the run, and not compared: {listed(changed, 10)}.")
    return notes


def _setup(
    folder: Path, record: Record, given: Mapping[str, Any], found: Reproduction
) -> Setup | None:
    """None if the user's own code takes part in every fit."""
    recorded = located(record["setup"], folder)
    for name in TABLES:
        source, flag = recorded[name], f"--{name.replace('_', '-')}"
        if name in given and not record["data"][name]:
            raise InputError(f"The run had no {name}. Leave {flag} out.")
        if name not in given and record["data"][name]:
            if source is None:
                raise InputError(f"The run's {name} came from Python. Give its file with {flag}.")
            if source != record["setup"][name] and not Path(source).is_file():
                raise InputError(f"The run's {name} is no longer at {source}. Give it with {flag}.")
    if "data" in given and Path(given["data"]).suffix != Path(recorded["data"] or "").suffix:
        recorded |= dict.fromkeys(_READING)
    values = {}
    for name, value in recorded.items():
        try:
            values[name] = options.rebuilt(name, value)
        except InputError as error:
            if name not in _SPLITTING:  # The folds that those gave are stored.
                found.unchecked.append(f"every model, because of {error}")
                return None
    if "fold_groups" not in values and values.get("fold_strategy") == "groupkfold":
        del values["fold_strategy"]
    return Setup.of(**values | dict(given))


def _folds(
    folder: Path, record: Record, drawn: dict[str, Fold], found: Reproduction, same_size: bool
) -> dict[str, Fold] | None:
    """Every fold of the run by name, or None if this table cannot give them."""
    if stored := [name for name, fold in record["folds"].items() if fold["stored"]]:
        if folders.SPLITS in folders.changed_files(folder, record):
            raise InputError(
                f"{folder / folders.SPLITS} is gone or changed. Use an untouched copy."
            )
        if same_size:
            drawn = drawn | fingerprints.read_folds(folder / folders.SPLITS, stored)
        else:
            drawn = {name: fold for name, fold in drawn.items() if name not in stored}
    other = [
        name
        for name, fold in record["folds"].items()
        if name not in drawn
        or fingerprints.of_fold(drawn[name])["fingerprint"] != fold["fingerprint"]
    ]
    if other:
        found.differences.append(f"These folds hold other rows than they did: {listed(other, 12)}.")
    if all(name in drawn for name in record["folds"]):
        return drawn
    found.unchecked.append("every model, as this table cannot give the run's folds.")
    return None


def _replay(
    study: Study, session: Session, record: Record, folds: Mapping[str, Fold], found: Reproduction
) -> None:
    if own := [name for name, metric in record["metrics"].items() if metric["own_code"]]:
        found.unchecked.append(f"your own metric {listed(own)}.")
    work: dict[tuple[Fold, ...], list[tuple[Record, Entry]]] = {}
    for row in record["rows"]:
        try:
            if not row["folds"]:
                raise InputError(f"it has no scores ({row['status']}).")
            entry = entry_of(row)
        except (InputError, TypeError) as error:  # TypeError: a library dropped a parameter.
            found.unchecked.append(f"{row['id']}: {error}")
        else:
            work.setdefault(tuple(folds[name] for name in row["folds"]), []).append((row, entry))
    for own_folds, rows in work.items():
        study.run([entry for _, entry in rows], own_folds, session)
        for row, entry in rows:
            again = study.evaluation(entry, own_folds, session)
            if (difference := _difference(study, session, record, row, again)) is None:
                found.matched.append(row["id"])
            elif mended := _mended_fault(study.task, record, row, own_folds):
                found.unchecked.append(f"{row['id']}: {mended}")
            else:
                found.differences.append(f"{row['id']}: {difference}")


def _mended_fault(task: Task, record: Record, row: Record, folds: tuple[Fold, ...]) -> str | None:
    weights = (task.weights_of(fold.train) for fold in (*folds, task.split))
    light = any(each is not None and each[each > 0].mean() < 1 for each in weights)
    return corrected_since(record, row, task.target.positive, light)


def _difference(
    study: Study, session: Session, record: Record, row: Record, again: Evaluation
) -> str | None:
    metrics = [
        replace(study.metrics[metric["id"]], name=name)
        for name, metric in record["metrics"].items()
        if not metric["own_code"]
    ]
    if not again.ok:
        return f"it had scores, and now {again.status}"
    now: Record = measured(study, again, metrics) | {"holdout_scores": {}}
    if row["holdout_scores"]:
        fixed, split = Entry(again.recipe, again.threshold), (study.task.split,)
        study.run([fixed], split, session)
        held = measured(study, study.evaluation(fixed, split, session), metrics)["means"]
        now["holdout_scores"] = {k: v for k, v in held.items() if k in row["holdout_scores"]}
    pairs = [(what, _number(then), _number(value)) for what, then, value in _pairs(row, now)]
    off = [(gap, *pair) for pair in pairs if (gap := _gap(*pair[1:])) > TOLERANCE]
    if not off:
        return None
    _, what, then, value = max(off)
    names = dict.fromkeys(what.partition(" in ")[0] for _, what, _, _ in off)
    return (
        f"{len(off)} of {len(pairs)} numbers differ ({', '.join(names)}). Most: {what} was "
        f"{then:.6f} and is {value:.6f}, off by {abs(then - value):.3g}."
    )


def _pairs(then: Record, now: Record) -> Iterator[tuple[str, Any, Any]]:
    if then["threshold_goal"]:
        yield "the threshold", then["threshold"], now["threshold"]
    for name, scores in now["fold_scores"].items():
        for fold, old, new in zip(then["folds"], then["fold_scores"][name], scores, strict=True):
            yield f"{name} in fold {fold}", old, new
        yield f"{name} in the mean", then["means"][name], now["means"][name]
    for name, score in now["holdout_scores"].items():
        yield f"{name} in the holdout", then["holdout_scores"][name], score


def _number(value: Any) -> float:
    return math.nan if value is None else float(value)


def _gap(then: float, now: float) -> float:
    """Relative for large numbers, such as the MSE of prices."""
    if then == now or (math.isnan(then) and math.isnan(now)):
        return 0.0
    return math.inf if math.isnan(then - now) else abs(then - now) / max(abs(then), 1)
