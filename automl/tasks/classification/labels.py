"""The target column: its classes, the positive one, and each row's class."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from automl.data import numerals
from automl.data.dependence import Outcomes
from automl.data.loading import table_with_target
from automl.data.target import Label, Target, Values
from automl.data.task import Task
from automl.errors import InputError, counted, listed, unknown
from automl.metrics.registry import Metric
from automl.reading import limits
from automl.reading.cells import GAPS, distinct, match_key, spell, spread, tidy, unreadable
from automl.reading.table import Rows, Table
from automl.settings import Setup
from automl.settings.options import as_list
from automl.tasks.classification.costs import cost_metric
from automl.tasks.classification.polarity import is_known_pair, positive_of
from automl.wording import spelled

_MOST_CLASSES_TESTED, _MOST_CLASSES_SHOWN = 12, 8
_SAME_TRUTH = {"true": "1", "false": "0", "1": "true", "0": "false"}
_MOST_FRACTIONAL_CLASSES = 20
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_FRACTION = re.compile(r"-?[0-9]+\.[0-9]*[1-9][0-9]*")
_GENOTYPE = re.compile(r"(?:([a-z])[/|]?\1 ?)+")


@dataclass(frozen=True)
class Classes(Target):
    TASK = "classification"

    @property
    def labels(self) -> NDArray[Any]:
        """The classes as an array of their natural type."""
        return np.array(self.classes, dtype=object if self.is_text else None)

    def cost_metric(self, costs: Any) -> Metric:
        return cost_metric(costs, self)

    def encode(self, values: pd.Series) -> NDArray[np.intp]:
        """Each row's position in `classes`, or -1 where the label is missing."""
        codes, cells = distinct(values)
        found = [
            (-1 if spell(cell) in GAPS else -2) if position is None else position
            for cell, position in zip(cells, _positions(self.classes, cells), strict=True)
        ]
        encoded = spread(np.array(found, dtype=np.intp), codes, -1)
        if -2 in found:
            expected = f"one of the known classes, {listed(self.classes)}"
            raise unreadable(self.name, values, encoded == -2, expected)
        return encoded

    def is_known(self, y: Values) -> NDArray[np.bool_]:
        return y >= 0

    def decode(self, y: Values) -> NDArray[Any]:
        return np.asarray(self.labels[y])

    def strata(self, y: Values) -> Rows:
        return y

    def outcomes(self, y: Values) -> Outcomes:
        """One column for each of the commonest classes. Of two, the second would add nothing."""
        classes = np.argsort(-np.bincount(y), kind="stable")[:_MOST_CLASSES_TESTED]
        marks = y[:, None] == (classes[:1] if len(classes) == 2 else classes)
        return np.asarray(marks - marks.mean(0))

    def for_refit(self, values: pd.Series) -> tuple[Target, Values]:
        try:
            return self, self.encode(values)
        except InputError:
            # scikit-learn's own ensembles renumber the labels before they call fit.
            target, y, _ = read_labels(values, self.name, to_split=False)
        alike = len(target.classes) == len(self.classes)
        return replace(target, positive=self.positive) if alike else target, y

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "classes": list(self.classes), "positive": self.positive}


def target_from_json(data: Mapping[str, Any]) -> Target:
    return Classes(data["name"], tuple(data["classes"]), data["positive"])


def describe_target(task: Task) -> dict[str, str]:
    target = task.target
    sizes = np.bincount(task.y[task.split.train], minlength=len(target.classes))
    pairs = zip(target.classes, sizes / sizes.sum(), strict=True)
    classes = ", ".join(f"{label} ({share:.1%})" for label, share in pairs)
    if len(sizes) > _MOST_CLASSES_SHOWN:
        classes = f"{len(sizes)}, holding {sizes.min():,} to {sizes.max():,} training rows each"
    if target.positive is None:
        return {"Classes": classes, "Average": task.settings.average}
    return {"Classes": classes, "Positive class": str(target.classes[target.positive])}


def _written(cell: object) -> str:
    """A label with its letter case, and with the last zero of a text such as 3.10."""
    return tidy(cell) if isinstance(cell, str) and _FRACTION.fullmatch(tidy(cell)) else spell(cell)


def _positions(classes: tuple[Label, ...], cells: list[Any]) -> list[int | None]:
    """Each cell's class: the one written alike, or else the only one that is spelled nearly so."""
    exact = {_written(label): position for position, label in enumerate(classes)}
    near: dict[str, int | None] = {}
    for position, label in enumerate(classes):
        near[match_key(label)] = None if match_key(label) in near else position
    if near.keys() in ({"0", "1"}, {"false", "true"}):
        near |= {_SAME_TRUTH[key]: position for key, position in near.items()}
    return [exact.get(_written(cell), near.get(match_key(cell))) for cell in cells]


def _spellings(cells: list[Any]) -> list[list[Any]]:
    """The cells of each class. Yes and yes are one, but codes such as AA and Aa are not."""
    keys = {match_key(cell) for cell in cells}
    codes = all(len(key) <= 2 for key in keys) and not is_known_pair(keys)
    classes: dict[str, list[Any]] = {}
    for cell in cells:
        key = match_key(cell)
        exact = codes or _GENOTYPE.fullmatch(key) or _FRACTION.fullmatch(key)
        classes.setdefault(_written(cell) if exact else key, []).append(cell)
    return list(classes.values())


def suits(values: pd.Series) -> bool:
    codes, cells = distinct(values)
    return not _is_continuous(cells, np.bincount(codes + 1, minlength=len(cells) + 1)[1:].tolist())


def read_target(table: Table, name: str, settings: Setup) -> tuple[Target, Values, list[str]]:
    labels = _as_written(settings, table, name)
    return read_labels(labels, name, pos_label=settings.pos_label, na_is_class=settings.na_is_class)


def _as_written(settings: Setup, table: Table, name: str) -> pd.Series:
    """Read a file's labels again as text, if as numbers 3.1 and 3.10 would be one class."""
    labels = table.frame[name]
    if table.path is None or labels.dtype.kind != "f" or not (labels % 1 > 0).any():
        return labels
    if labels.nunique() > limits.MAX_CLASSES or not table.path.is_file():
        return labels
    as_text = [*as_list(settings.categorical_features), name]
    written = table_with_target(replace(settings, categorical_features=as_text))[0].frame[name]
    fractions = (labels % 1 > 0).to_numpy()
    spellings = written[fractions].astype(str).str.strip().nunique()
    return written if spellings > labels[fractions].nunique() else labels


def read_labels(
    values: pd.Series,
    name: str,
    *,
    pos_label: object = None,
    na_is_class: bool = False,
    to_split: bool = True,
) -> tuple[Classes, NDArray[np.intp], list[str]]:
    """The target, each row's class (-1 where the label is missing), and notes for the user."""
    codes, cells = distinct(values)
    counts = np.bincount(codes + 1, minlength=len(cells) + 1)[1:].tolist()
    if _is_continuous(cells, counts):
        raise InputError(
            f"The target {name!r} looks continuous: it has {len(cells):,} different numbers. To "
            f"predict the number, set up with {spelled('task', 'regression')}. To predict classes, "
            "group the values into a few, for example with pandas.cut."
        )
    gaps = frozenset({""}) if na_is_class else GAPS
    commonest = sorted(range(len(cells)), key=lambda i: (-counts[i], str(cells[i])))
    spellings = _spellings([cells[i] for i in commonest if spell(cells[i]) not in gaps])
    classes = _classes([group[0] for group in spellings])
    found = [
        -1 if spell(cell) in gaps else position
        for cell, position in zip(cells, _positions(classes, cells), strict=True)
    ]
    y = spread(np.array(found, dtype=np.intp), codes, -1)
    sizes = np.bincount(y + 1, minlength=len(classes) + 1)[1:]
    _refuse_unlearnable(name, classes)
    if to_split:
        _refuse_single_rows(name, classes, sizes)
    notes = [
        f"In {name!r}, the labels {listed(group)} are one class, {_classes(group[:1])[0]!r}."
        for group in spellings
        if len(set(map(str, group))) > 1
    ]
    notes += _missing_notes(name, y, sorted({spell(cell) for cell in cells} & gaps - {""}))
    return Classes(name, classes, _positive(classes, sizes, pos_label)), y, notes


def _classes(cells: list[Any]) -> tuple[Label, ...]:
    """Plain labels of one type, sorted."""
    if all(isinstance(cell, bool | np.bool_) for cell in cells):
        return tuple(sorted(map(bool, cells)))
    numeric = (int, float, np.integer, np.floating, Decimal)
    if all(isinstance(cell, numeric) and not isinstance(cell, bool) for cell in cells):
        names = [spell(cell) for cell in cells]
        if all(map(_INTEGER.fullmatch, names)):
            return tuple(sorted(map(int, names)))
        return tuple(sorted(map(float, names)))
    return tuple(sorted(c.strip() if isinstance(c, str) else spell(c) for c in cells))


def _missing_notes(name: str, y: NDArray[np.intp], words: list[str]) -> list[str]:
    notes = []
    if missing := int((y < 0).sum()):
        notes.append(f"Left out {counted(missing, 'row')} with a missing target ({name!r}).")
    if words:
        notes.append(
            f"In {name!r}, {listed(words)} counts as missing. If it is a class, set "
            f"{spelled('na_is_class', True)}."
        )
    return notes


def _is_continuous(cells: list[Any], counts: list[int]) -> bool:
    if len(cells) <= 2:
        return False
    sample = cells[: limits.MAX_CLASSES]
    readings = [numerals.read_numbers(sample, mark) for mark in numerals.MARKS]
    numbers = next((found.values for found in readings if not found.bad.any()), None)
    if numbers is None:
        return False
    many = len(cells) > _MOST_FRACTIONAL_CLASSES
    if (np.floor(numbers) < numbers).any():
        return many or counts.count(1) > 0.1 * len(cells)
    return many and (1 in counts or len(cells) > limits.MAX_CLASSES)


def _refuse_unlearnable(name: str, classes: tuple[Label, ...]) -> None:
    if not classes:
        raise InputError(f"The target {name!r} is missing in every row. Choose another column.")
    if len(classes) == 1:
        raise InputError(
            f"The target {name!r} has only one class, {classes[0]!r}. Classification needs two or "
            f"more: add rows of another class, or set {spelled('na_is_class', True)} if that class "
            "is written NA."
        )
    if len(classes) > limits.MAX_CLASSES:
        raise InputError(
            f"The target {name!r} has {len(classes):,} classes, and the limit is "
            f"{limits.MAX_CLASSES:,}. Merge the rare classes, or choose another target."
        )


def _refuse_single_rows(name: str, classes: tuple[Label, ...], sizes: NDArray[np.intp]) -> None:
    if single := [label for label, size in zip(classes, sizes, strict=True) if size == 1]:
        raise InputError(
            f"The target {name!r} has only one row of class {listed(single, 10)}, which cannot be "
            "both learned and tested. Correct the label, merge it with another class, add rows, "
            "or remove the row."
        )


def _positive(classes: tuple[Label, ...], sizes: NDArray[np.intp], pos_label: object) -> int | None:
    if len(classes) > 2:
        if pos_label is not None:
            raise InputError(
                f"{spelled('pos_label')} applies to two classes, and the target has "
                f"{len(classes):,}. Leave it out; {spelled('average')} sets how the classes' "
                "scores are combined."
            )
        return None
    if pos_label is not None:
        if (position := _positions(classes, [pos_label])[0]) is None:
            raise unknown(spelled("pos_label"), pos_label, classes)
        return position
    if (position := positive_of(*map(match_key, classes))) is not None:
        return position
    return 0 if sizes[0] < sizes[1] else 1
