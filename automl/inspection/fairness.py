"""The segment table for the columns that a user names, on the holdout or on new rows."""

from typing import Any

import pandas as pd

from automl.data.schema import Schema
from automl.errors import InputError, counted, unknown
from automl.inspection.labelled import labelled_task
from automl.inspection.levels import Levels, levels_of_cells
from automl.inspection.segments import segment_table
from automl.modeling.model import Model
from automl.modeling.prediction import PredictOptions
from automl.reading.table import clean_name
from automl.results.evaluation import outcome_of
from automl.results.holdout import holdout_rows, metrics_for, scoring_notes
from automl.results.study import Study
from automl.settings.options import as_list
from automl.wording import spelled


def fairness(
    study: Study | None, model: Model, names: object, data: Any, options: PredictOptions
) -> tuple[pd.DataFrame, list[str]]:
    """The segment table of labelled rows, or without `data` of the holdout; and notes."""
    if data is None:
        assert study is not None
        study.require_holdout("pass labelled rows as data")
        task, notes = study.task, []
        # The names are checked first, so that a slip costs no use of the holdout.
        columns = _named_levels(task.input_rows(task.split.valid), names, task.schema)
        features = model.features(holdout_rows(study, model, "pass new rows as data"))
    else:
        study = study if study and study.task.target == model.target_ else None
        task, _ = labelled_task(model, data, options, model.target_)
        columns, features = _named_levels(task.table.frame, names, task.schema), task.features
        notes = [*task.notes, *scoring_notes(study, model, features)]
    rows, target = task.split.valid, task.target
    metrics = metrics_for(study, model)
    outcome = outcome_of(task, rows, model.prediction(features))
    caption = f"{model.name}, on {counted(len(rows), 'holdout row' if data is None else 'row')}."
    if target.positive is not None:
        caption += f" Positive class: {target.classes[target.positive]}."
    caption += " Gaps names the scores that differ from the other levels' by more than chance."
    return segment_table(outcome, task.units[rows], columns, metrics), [caption, *notes]


def _named_levels(frame: pd.DataFrame, names: object, schema: Schema) -> dict[str, Levels]:
    labels = {clean_name(label): label for label in frame.columns}
    wanted = [clean_name(name) for name in as_list(names)]
    if not wanted:
        raise InputError(f"{spelled('sensitive_features')} must name at least one column.")
    if absent := [name for name in wanted if name not in labels]:
        raise unknown(f"column in {spelled('sensitive_features')}:", absent[0], labels)
    if frame.columns.isin([labels[name] for name in wanted]).sum() > len(set(wanted)):
        raise InputError("More than one column has that name. Rename one.")
    return {name: levels_of_cells(frame[labels[name]], schema) for name in wanted}
