"""The sections about one model: its scores, confusion matrix, curves and importances."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from automl.display.kinds import report_of
from automl.display.pages.blocks import Block, Section, Table, Text
from automl.display.pages.figures import figures
from automl.display.plots import importance
from automl.display.privacy import scrubbed
from automl.display.progress import Progress
from automl.display.tables import Sheet
from automl.errors import InputError
from automl.execution.session import Session
from automl.inspection.importance import QUICK
from automl.inspection.scored_model import Subject
from automl.metrics.registry import Metric
from automl.modeling.model import Model
from automl.results.evaluation import Evaluation
from automl.results.leaderboard import Leaderboard
from automl.results.study import Study


@dataclass(frozen=True, eq=False)
class Views:
    """The model on the holdout, unless it may have seen it; and out of fold, if that was run."""

    study: Study
    model: Model
    holdout: Subject | None
    folds: Subject | None

    @classmethod
    def of(cls, study: Study, model: Model) -> "Views":
        def session() -> AbstractContextManager[Session]:
            return study.runner.session(Progress())

        def recorded(model: Model) -> Evaluation:
            with session() as idle:
                return study.evaluation(study.entry(model), study.folds_of(model), idle)

        holdout = Subject(study, model, True, recorded, session)
        folds = replace(holdout, on_holdout=False)
        unseen = model.origin_.split == study.task.split_key and len(holdout.rows) > 0
        try:
            validated = folds.evaluation.ok
        except InputError:  # It was prepared otherwise, so no folds here describe it.
            validated = False
        return cls(study, model, holdout if unseen else None, folds if validated else None)

    def metrics(self, board: Leaderboard) -> list[Metric]:
        return list(dict.fromkeys([*board.metrics, *self.study.shown_metrics()]))


def sections(views: Views, board: Leaderboard) -> list[Section]:
    subject, name = views.holdout or views.folds, views.model.name
    blocks: list[Block] = [Text(_introduction(views, board))]
    if subject is None:
        return [Section("model", name, blocks)]
    own = report_of(subject.target.kind)
    blocks += [*_scores(views, board), *own.about_model(subject)]
    charts = own.charts(subject) | {"feature": importance.importance(subject, effort=QUICK)}
    found = [Section("model", name, blocks), *own.sections(views.folds or subject)]
    about = (
        "A column's importance is how much the score suffers when its values are shuffled. "
        "Columns that carry the same information hide each other's."
    )
    title = "Plots and importances" if len(charts) > 1 else "Importances"
    return [*found, Section("figures", title, [figures(charts), Text(about, "aside")])]


def _introduction(views: Views, board: Leaderboard) -> str:
    key, task = views.model.origin_.evaluation, views.study.task
    own = (row for row in board.rows if row.key == key)
    row, winner = next(own, None), board.verdict and board.verdict.winner
    words = ["This is the model in model.automl."]
    if row is not None:
        words += ["It is the winner." if row.id == winner else f"It is {row.id}, not the winner."]
    if views.holdout:
        words += [f"It learned from the {len(task.split.train):,} training rows."]
        words += [views.holdout.cut]
    elif not len(task.split.valid):
        words += ["With no holdout, the scores below are out-of-fold."]
    else:
        words += [
            "It was finalized, or fitted on other rows, so it may have seen the holdout and has no "
            "holdout scores."
        ]
        words += ["The scores below are out-of-fold.", views.folds.cut] if views.folds else []
    words += [] if views.folds else ["It was not cross-validated here."]
    return " ".join(filter(None, words))


def _scores(views: Views, board: Leaderboard) -> list[Block]:
    metrics, scorer = views.metrics(board), views.study.scorer
    table = pd.DataFrame(index=pd.Index([], name="Rows"), columns=[m.name for m in metrics])
    spreads = table.copy()
    reasons: list[str | None] = []
    if views.holdout:
        scores, why = zip(*(m.score(views.holdout.outcome) for m in metrics), strict=True)
        table.loc["Holdout"], spreads.loc["Holdout"] = scores, np.nan
        reasons += why
    if views.folds:
        evaluation = views.folds.evaluation
        by_fold, name = scorer.fold_scores(evaluation, *metrics), "Out-of-fold, mean"
        table.loc[name], spreads.loc[name] = by_fold.mean(0), by_fold.std(0)
        reasons += [scorer.reason(evaluation, metric) for metric in metrics]
    notes = scrubbed(views.study.task, dict.fromkeys(filter(None, reasons)))
    shown = Table("scores", Sheet(table.astype(float)), spreads.astype(float))
    return [shown, *(Text(f"{note}.", "aside") for note in notes)]
