"""Compare new rows with the profile that a model keeps of its training rows."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from automl.arrays import Array
from automl.data.new_rows import read_rows
from automl.data.schema import Column
from automl.errors import Failure, InputError, attempt, counted, listed
from automl.modeling.model import Model
from automl.modeling.prediction import PredictOptions
from automl.modeling.profile import LABEL, LEVEL_BINS, SCORE, Bins, Profile, independent_rows
from automl.reading.cells import CellError

# The chance of any flag on fresh rows, with room for a test that is rough on small bins.
_RISK = 0.005
# With enough rows every shift is beyond chance. Smaller ones than this are not worth a flag.
_LEAST_SHIFT = 0.05
# The answers were profiled from the folds' models, which learned from fewer rows and so answer a
# little differently. Their shift must be larger, and larger still where no column explains it.
_LEAST_ANSWER_SHIFT, _LABEL_SHIFT_ALONE = {LABEL: 0.1, SCORE: 0.2}, 0.3
_MOST_PREDICTED, _MOST_MEASURED, _MADE_UP_ROWS = 20_000, 50, 100


def drift(model: Model, data: Any, options: PredictOptions) -> tuple[pd.DataFrame, list[str]]:
    """A row for each column, drifted and important ones first, then the answers'; and notes."""
    profile, schema = model.origin_.profile, model.design.schema
    if profile is None:
        raise InputError(
            f"{model.name} was saved without a profile of its training rows. To get one, call "
            "setup on those rows, then create_model(model.estimator), and save the new model."
        )
    table = read_rows(schema, model.named(data), **options.file)
    if not len(table.frame):
        raise InputError("The table has no rows to check for drift.")
    features, unreadable = _typed(model, table.frame, options)
    groups = model.groups(table.frame)
    worth = len(features) * profile.independent if groups is None else independent_rows(groups)
    counts = zip(schema.used, profile.columns, profile.count(schema, features), strict=True)
    rows = {c.name: (*bins.shift(n, worth), _change(c, bins, n)) for c, bins, n in counts}
    rows |= {name: (np.nan, 0, f"unreadable: {why}") for name, why in unreadable.items()}
    answers, notes = _answers(model, profile, features, worth)
    found = pd.DataFrame(
        [*rows.values(), *answers.values()],
        pd.Index([*rows, *answers], name="column"),
        ["shift", "p_value", "change"],
    )
    least = [_LEAST_SHIFT] * len(rows) + [_LEAST_ANSWER_SHIFT[name] for name in answers]
    flags = (found["p_value"] < _RISK / len(found)) & ~(found["shift"] < least)
    if not flags.iloc[: len(rows)].any():
        flags &= (found.index == LABEL) & (found["shift"] >= _LABEL_SHIFT_ALONE)
    found.insert(0, "drifted", flags)
    columns = found.iloc[: len(rows)].sort_values(["drifted", "shift"], ascending=False)
    leaning, _ = attempt(lambda: _importance(model, profile, features, columns.index))
    columns.insert(2, "importance", np.nan if isinstance(leaning, Failure) else leaning)
    columns = columns.sort_values(["drifted", "importance"], ascending=False, kind="stable")
    found = pd.concat([columns, found.iloc[len(rows) :]]) if answers else columns
    drifted = found.index[found["drifted"]]
    verdict = f"Drifted: {listed(drifted, 10)}." if len(drifted) else "Nothing has clearly drifted."
    return found, [f"{counted(len(features), 'row')} checked. {verdict}", *table.notes, *notes]


def _typed(
    model: Model, frame: pd.DataFrame, options: PredictOptions
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The typed columns, with those that cannot be read left empty; and why they cannot."""
    schema, unreadable = model.design.schema, {}
    try:
        return schema.convert(frame, **options.spelling), {}
    except CellError:
        typed = []
    for column in schema.used:
        alone = replace(schema, columns=(column,))
        try:
            typed.append(alone.convert(frame, **options.spelling))
        except CellError as error:
            unreadable[column.name] = str(error)
            typed.append(alone.convert(pd.DataFrame({column.name: [None] * len(frame)})))
    return pd.concat(typed, axis=1), unreadable


def _answers(
    model: Model, profile: Profile, features: pd.DataFrame, worth: float
) -> tuple[dict[str, tuple[float, float, str]], list[str]]:
    if profile.labels is None:
        return {}, ["The predictions are not checked, as the model was not cross-validated."]
    if len(features) > _MOST_PREDICTED:
        features = features.sample(_MOST_PREDICTED, random_state=0)
    prediction, _ = attempt(lambda: model.prediction(features))
    if isinstance(prediction, Failure):
        return {}, [f"The predictions are not checked, as they failed: {prediction.reason}."]
    target, rows = model.target_, {}
    for name, (bins, n) in profile.count_answers(
        prediction, target.positive, model.threshold
    ).items():
        names = _ranges(bins)
        if name != SCORE and target.classes:
            names = [f"called {label!r}" for label in target.classes]
        rows[name] = (*bins.shift(n, min(worth, len(features))), _most_grown(names, bins, n))
    return rows, []


def _change(column: Column, bins: Bins, counts: Array) -> str:
    if column.kind == "category":
        few = len(column.known) <= LEVEL_BINS
        names = list(map(repr, column.known)) if few else ["some of the values"] * LEVEL_BINS
        names += ["unseen values", "empty"]
    elif column.kind == "date" and bins.edges:
        names = ["long before training", "filled", "empty"]
    elif column.kind == "boolean" and len(bins.edges) == 3:
        names = ["", "false", "true", "", "empty"]
    else:
        names = _ranges(bins, "length " * (column.kind == "text"))
    return _most_grown(names, bins, counts)


def _ranges(bins: Bins, what: str = "") -> list[str]:
    if not bins.edges:
        return ["filled", "empty"]
    ends = [f"{edge:.6g}" for edge in bins.edges[1:-1]]
    inner = [f"{low} to {high}" for low, high in pairwise(ends)]
    inner = [f"under {ends[0]}", *inner, f"over {ends[-1]}"] if ends else ["as in training"]
    names = ["far below training's range", *inner, "far above training's range"]
    return [*(what + name for name in names), "empty"]


def _most_grown(names: list[str], bins: Bins, counts: Array) -> str:
    now = counts / counts.sum()
    at = int(np.argmax(now - bins.shares))
    grew = now[at] - bins.shares[at] >= 0.005
    return f"{names[at]}: {now[at]:.0%} of rows, was {bins.shares[at]:.0%}" if grew else ""


def _importance(model: Model, profile: Profile, new: pd.DataFrame, names: pd.Index) -> pd.Series:
    """Each column's share of how far the scores move when it is drawn anew.

    The rows are made up from the profile, since in the new ones a broken column may do nothing.
    """
    random = np.random.default_rng(0)
    pairs = zip(model.design.schema.used, profile.columns, strict=True)
    both = pd.DataFrame({c.name: _drawn(c, bins, new[c.name], random) for c, bins in pairs})
    first, second = (both.iloc[start::2].reset_index(drop=True) for start in (0, 1))
    names = names[:_MOST_MEASURED]
    copies = pd.concat([first] * (len(names) + 1), ignore_index=True)
    for copy, name in enumerate(names, 1):
        copies.loc[copy * len(first) : (copy + 1) * len(first) - 1, name] = second[name].array
    scores = model.prediction(copies).scores.reshape(len(names) + 1, -1)
    moved = pd.Series(np.abs(scores[1:] - scores[0]).mean(1), names)
    return moved / (moved.sum() or 1)


def _drawn(column: Column, bins: Bins, new: pd.Series, random: np.random.Generator) -> Any:
    size, shares = 2 * _MADE_UP_ROWS, np.array(bins.shares)
    values: Any = np.array(bins.means, dtype=float)
    if column.kind == "category":
        values = pd.Categorical(column.known)
        shares = shares[np.arange(len(values)) % LEVEL_BINS]
    else:
        shares[:-1] *= ~np.isnan(values[:-1])
    if column.kind in ("date", "text") or not shares.any():
        return new.array.take(random.integers(len(new), size=size))
    return values.take(random.choice(len(values), size, p=shares / shares.sum()))
