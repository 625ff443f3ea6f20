"""New rows that have a target, as a task with nothing to fit: every row is scored."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from automl.data import new_rows
from automl.data.split import Fold, Splitter
from automl.data.structure import Structure
from automl.data.target import Target
from automl.data.task import Task
from automl.data.validation import Validation
from automl.errors import InputError, counted, listed
from automl.metrics.outcome import Prediction
from automl.modeling.model import Model
from automl.modeling.prediction import PredictOptions, target_column
from automl.reading.table import Rows
from automl.settings import Setup


def labelled_task(
    model: Model, data: Any, options: PredictOptions, target: Target
) -> tuple[Task, Rows]:
    """The rows as this model reads them, and where the labelled ones are among all given."""
    design = model.design
    worded = [target.name] if target.is_text else []
    table = new_rows.read_rows(design.schema, model.named(data), worded, **options.file)
    if (label := target_column(model, table.frame)) is None:
        raise InputError(
            f"Scores need the true {target.name!r}, and the table has no such column. Its columns "
            f"are: {listed(table.frame.columns, 20)}."
        )
    y = target.encode(table.frame[label])
    kept = np.flatnonzero(target.is_known(y))
    if not len(kept):
        raise InputError(f"No row has a value in {target.name!r}, so none can be scored.")
    features = new_rows.features_of(
        design.schema, table, encoding=options.encoding, **options.spelling
    )
    notes = list(table.notes)
    if len(kept) < len(y):
        notes.append(f"Not scored: {counted(len(y) - len(kept), 'row')} with no target.")
        table, features, y = (
            replace(table, frame=table.frame.iloc[kept]),
            features.take(kept),
            y[kept],
        )
    weights, groups = model.weights(table.frame), model.groups(table.frame)
    if design.weight_column is not None and weights is None:
        notes.append(
            f"These scores are not weighted, since the rows lack {design.weight_column!r}."
        )
    if design.grouped and groups is None:
        notes.append("The rows' groups are not known here, so the intervals may be too narrow.")
    if design.copies:
        groups = pd.factorize(pd.util.hash_pandas_object(features, index=False))[0]
    settings, everything = Setup.of(average=design.average), np.arange(len(y))
    times = np.unique(model.times(table.frame), return_inverse=True)[1] if design.timed else None
    task = Task(
        settings=settings,
        table=table,
        test_table=None,
        schema=design.schema,
        target=target,
        features=features,
        y=y,
        weights=weights,
        splitter=Splitter(settings, y, target.strata(y), Structure(groups, times)),
        split=Fold(everything, everything, is_holdout=True),
        folds=(),
        validation=Validation("rows like these", "scored as they are"),
        notes=tuple(notes),
    )
    return task, kept


def in_terms_of(target: Target, model: Model, prediction: Prediction) -> Prediction:
    """A model's answers as positions among another target's classes, which include its own."""
    own = model.target_
    if own.classes == target.classes:
        return prediction
    try:
        positions = target.encode(pd.Series(own.classes))
    except InputError:
        raise InputError(
            f"The models predict different classes: {listed(own.classes, 10)} against "
            f"{listed(target.classes, 10)}. Compare models of one target."
        ) from None
    never = prediction.scores.min() if prediction.kind == "decision" else 0
    scores = np.full((len(prediction.answers), target.width), never, dtype=float)
    scores[:, positions] = prediction.scores
    return Prediction(positions[prediction.answers], scores, prediction.kind)
