"""The sections about what to watch: where the model is weak, and drift."""

from automl.display.pages.blocks import Block, Bullets, Code, Section, Text
from automl.display.pages.performance import Views
from automl.errors import listed
from automl.inspection.drift import drift
from automl.inspection.scored_model import Subject
from automl.inspection.segments import weakest_segments
from automl.modeling.prediction import PredictOptions
from automl.results.verdict import shown

_MOST_DRIFT_ROWS = 20_000


def sections(views: Views) -> list[Section]:
    found = [_segments(views.folds)] if views.folds else []
    return found + ([] if views.model.origin_.profile is None else [_monitoring(views)])


def _segments(subject: Subject) -> Section:
    weakest = weakest_segments(subject.study.task, subject.evaluation, subject.study.sort)
    method = "The out-of-fold rows were split by each column in turn."
    lines = [
        f"{row.Column}: the {row.Rows:,} rows {row.Segment} have {row.Metric} {shown(row.Score)}, "
        f"against {shown(row.Elsewhere)} elsewhere."
        for row in weakest.itertuples()
    ]
    blocks: list[Block] = [Text(f"{method} No segment does worse by more than chance explains.")]
    if lines:
        blocks = [Text(f"{method} These do worse by more than chance explains:"), Bullets(lines)]
    more = "This report quotes no cell. check_fairness names a column's values, and scores each."
    return Section("segments", "Where it is weakest", [*blocks, Text(more, "aside")])


def _monitoring(views: Views) -> Section:
    about = (
        "The model file keeps a profile of each column. With it, this command says whether new "
        "rows still look like the training rows, before their outcomes are known:"
    )
    blocks: list[Block] = [Text(about), Code(["automl drift model.automl NEW_ROWS.csv"])]
    if views.holdout:
        rows = views.holdout.rows
        sample = views.study.task.input_rows(rows[:: len(rows) // _MOST_DRIFT_ROWS + 1])
        table, _ = drift(views.model, sample, PredictOptions())
        moved = list(table.index[table["drifted"]])
        found = f"finds drift in {listed(moved, 10)}" if moved else "finds no drift"
        blocks.append(Text(f"On the holdout, the same check {found}."))
    return Section("monitoring", "Monitoring", blocks)
