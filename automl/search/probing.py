"""Settle what to aim at before a search that can afford only one try."""

from collections.abc import Sequence

from automl.data.split import Fold
from automl.execution.session import Session
from automl.results.aim import Aim, default_aim, open_to_second_aim, usual_aim
from automl.results.evaluation import Evaluation, folds_key
from automl.results.study import Study
from automl.search.candidates import in_running_order

# The dummy, then a linear model and a boosted one.
_PROBES = slice(1, 3)
_SHARE_OF_BUDGET = 0.25


def probed_aim(
    study: Study, session: Session, folds: tuple[Fold, ...], known: Sequence[Evaluation] = ()
) -> Aim:
    """The aim that a comparison would choose, from the rows so far and at most two quick models."""
    rows = [
        *known,
        *(row for row in study.history.rows if folds_key(row.folds) == folds_key(folds)),
    ]
    if not open_to_second_aim(study.scorer, study.metrics, rows):
        return usual_aim(study.task, study.metrics)
    session = session.share_of_rest(_SHARE_OF_BUDGET)
    registry = [study.entry(spec.id) for spec in study.registry if spec.turbo]
    for entry in in_running_order(study, registry)[_PROBES]:
        if open_to_second_aim(study.scorer, study.metrics, rows):
            study.run([entry], folds, session)
            rows.append(study.evaluation(entry, folds, session))
    return default_aim(study.scorer, study.metrics, rows)
