"""The parts of a report that are about classes."""

import pandas as pd

from automl.display.pages.blocks import Block, Section, Table, Text
from automl.display.pages.figures import figures
from automl.display.plots.chart import Chart
from automl.display.tables import Sheet
from automl.inspection.scored_model import Subject
from automl.metrics.outcome import Outcome
from automl.tasks.classification.display import classes, curves, slider

_MOST_CLASSES_IN_TABLE, _COMMONEST_MISTAKES = 12, 10


def assurances(subject: Subject) -> list[str]:
    return []


def mistakes(outcome: Outcome) -> list[Block]:
    table = classes.confusion_table(outcome)
    if len(table) <= _MOST_CLASSES_IN_TABLE:
        return [
            Text("Confusion matrix", "heading"),
            slider.matrix(outcome.target, table.to_numpy()),
        ]
    pairs = table.stack().rename("Rows").reset_index().query("Actual != Predicted and Rows > 0")
    commonest = pairs.nlargest(_COMMONEST_MISTAKES, "Rows").reset_index(drop=True)
    return [Text("The commonest mistakes", "heading"), Table("", Sheet(commonest))]


def about_model(subject: Subject) -> list[Block]:
    matrix: Block
    if len(subject.classes) <= _MOST_CLASSES_IN_TABLE:
        matrix = mistakes(subject.outcome)[-1]
    else:
        matrix = figures({"confusion_matrix": classes.confusion(subject)})
    scores = classes.class_table(subject).set_axis(pd.Index(subject.classes, name="Class"))
    heading = Text(f"Confusion matrix, on {subject.where}", "heading")
    return [heading, matrix, Table("classes", Sheet(scores))]


def charts(subject: Subject) -> dict[str, Chart]:
    if not curves.can_draw(subject):
        return {}
    return {"auc": curves.roc([subject]), "pr": curves.precision_recall([subject])}


def sections(subject: Subject) -> list[Section]:
    has_threshold = subject.target.positive is not None and curves.can_draw(subject)
    return [slider.section(subject)] if has_threshold else []
