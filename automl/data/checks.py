"""Findings about a table that bear on how far its scores can be trusted."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from automl.data.columns import MIXED
from automl.data.copies import are_copies, equal_rows
from automl.data.schema import Schema
from automl.data.validation import Validation
from automl.errors import counted
from automl.reading.table import Rows
from automl.wording import spelled

Folds = Sequence[tuple[Rows, Rows]]

_SEVERITIES = ("serious", "warning", "info")


class Finding(NamedTuple):
    """One row of the result. `column` is empty for a finding about the whole table."""

    code: str
    severity: Literal["serious", "warning", "info"]
    column: str
    message: str


def check_table(
    features: pd.DataFrame,
    schema: Schema,
    of_target: Iterable[Finding],
    train: Rows,
    holdout: Rows,
    folds: Folds,
    validation: Validation,
) -> pd.DataFrame:
    """The findings, most serious first. Row arrays are positions in `features`."""
    findings = [
        *of_target,
        *(Finding("dependent-rows", "info", "", note) for note in validation.choices),
        *(Finding("dependence-ignored", "warning", "", note) for note in validation.assumptions),
        *_repeats(features, train, holdout, folds),
        *_gaps(features, schema, train),
        *_columns(schema, len(train)),
    ]
    findings.sort(key=lambda finding: _SEVERITIES.index(finding.severity))
    return pd.DataFrame(findings, columns=list(Finding._fields), dtype="str")


def leak(column: str, evidence: str) -> Finding:
    return Finding(
        "target-leak",
        "serious",
        column,
        f"{column!r} alone predicts the target with {evidence} on the training rows. If it is not "
        f"known at the time of prediction, name it in {spelled('ignore_features')}.",
    )


def _repeats(features: pd.DataFrame, train: Rows, holdout: Rows, folds: Folds) -> Iterator[Finding]:
    rows = equal_rows(features)
    if rows.max() + 1 == len(rows):
        return
    by_chance = not are_copies(features, rows)
    for code, splits, scored in (
        ("duplicate-rows", [(train, holdout)], "holdout rows have a copy among the training rows"),
        ("duplicate-rows-in-folds", folds, "validation rows have a copy in the other folds"),
    ):
        copies = total = 0
        for fitted, tested in splits:
            seen = np.zeros(len(rows), dtype=bool)
            seen[rows[fitted]] = True
            copies, total = copies + int(seen[rows[tested]].sum()), total + len(tested)
        if not copies:
            continue
        evidence = f"{copies:,} of {total:,} {scored} ({copies / total:.1%})"
        if by_chance:
            advice = "With so few different values, chance may explain it. If they are duplicates,"
        else:
            advice = "Scores on repeated rows flatter a model. If they are duplicates,"
        harmless = by_chance or copies < max(3, 0.01 * total)
        yield Finding(
            code,
            "info" if harmless else "serious" if copies >= 0.1 * total else "warning",
            "",
            f"{evidence}. {advice} remove them, or keep them together with "
            f"{spelled('fold_groups')}.",
        )


def _gaps(features: pd.DataFrame, schema: Schema, train: Rows) -> Iterator[Finding]:
    chosen = np.zeros(len(features), dtype=bool)
    chosen[train] = True
    for column, (_, values) in zip(schema.used, features.items(), strict=True):
        gaps = (values == "").to_numpy() if column.kind == "text" else pd.isna(values.array)
        if (share := np.count_nonzero(gaps & chosen) / len(train)) > 0.5:
            yield Finding(
                "mostly-missing",
                "warning",
                column.name,
                f"{column.name!r} is missing in {share:.0%} of the training rows. Check that this "
                f"is expected, or name it in {spelled('ignore_features')}.",
            )


def _columns(schema: Schema, rows: int) -> Iterator[Finding]:
    if len(schema.used) > rows:
        yield Finding(
            "more-columns-than-rows",
            "warning",
            "",
            f"There are {len(schema.used):,} columns and only {counted(rows, 'training row')}, so "
            "models can fit noise. Prefer regularised models, or set "
            f"{spelled('feature_selection', True)} or {spelled('pca', True)}.",
        )
    for column in schema.columns:
        if MIXED in column.reason:
            yield Finding(
                "mixed-values",
                "warning",
                column.name,
                f"{column.name!r} holds {MIXED}: bounds such as >20, which is read as 21."
                if column.capped
                else f"{column.name!r} holds {MIXED}, and is used as a category. If it is a "
                f"quantity, correct the other cells; {spelled('numeric_features')} points to one.",
            )
        elif column.kind == "ignored" and "ignore_features" not in column.reason:
            yield Finding(
                "column-set-aside",
                "info",
                column.name,
                f"{column.name!r} is set aside ({column.reason}). To use it, name it in "
                f"{spelled('keep_features')}.",
            )
