"""What a leaderboard allows one to conclude, in numbers and in plain words."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from automl.data.split import Fold
from automl.metrics.outcome import Prediction
from automl.metrics.registry import Metric
from automl.modeling.recipe import BASELINE
from automl.results.aim import Aim
from automl.results.evaluation import Evaluation
from automl.results.scoring import Scorer
from automl.results.uncertainty import (
    ALPHA,
    TIE_RISK,
    clearly_beat,
    expected_score,
    lead,
    margins_ahead,
    unit_of,
)
from automl.wording import spelled

_NEXT_TO_NOTHING, _NOTICEABLE_SECONDS = 0.005, 0.5
_MOST_NAMED, _SMALL_FOLD, _MISLEADING = 5, 20, 0.05
# In margins of error. A model so far behind wins a draw only when its worst rows are left out.
_OUT_OF_REACH = 1.5


@dataclass(frozen=True, repr=False)
class Verdict:
    """What a comparison shows. Models are named by their leaderboard ids.

    Attributes
    ----------
    winner, metric, score
        The leading model, the metric that ranks it, and its cross-validated score.
    tied
        The winner, then the models that this table cannot show to be worse.
    quickest
        The winner, unless another model is shown to be as good and is noticeably quicker.
    beats_dummy, dummy_score
        Whether the winner clearly beats a model that ignores the columns, and that model's score.
    expected_score, interval
        The score to expect on new rows, once the winner's luck is taken out, and its 95% interval.
    partial
        Whether racing or tuning made choices whose luck could not be taken out.
    lines
        The same in sentences.
    """

    winner: str
    metric: str
    score: float
    tied: list[str]
    quickest: str
    beats_dummy: bool
    dummy_score: float
    expected_score: float
    interval: tuple[float, float]
    partial: bool
    lines: tuple[str, ...]

    def __str__(self) -> str:
        return "\n".join(self.lines)

    def __repr__(self) -> str:
        return "\n".join(textwrap.fill(line, 80, subsequent_indent="  ") for line in self.lines)


def judge(
    scorer: Scorer,
    finished: Sequence[Evaluation],
    aim: Aim,
    *,
    partial: bool = False,
    option: str = "sort",
    kept: Evaluation | None = None,
) -> Verdict:
    """`finished` holds the models that ran every fold, best first. `option` names the metric.

    A row `kept` although another scored better is the winner, and was not picked by its score.
    """
    task, metric, first = scorer.task, aim.metric, finished[0]
    leader = kept if kept and scorer.merit(kept, metric) < scorer.merit(first, metric) else first
    candidates = finished if leader is first else [leader]
    dummy = task.kind.baseline(task, leader, metric)
    score, dummy_score = scorer.mean(leader, metric), scorer.mean(dummy, metric)
    beats_dummy = math.isnan(dummy_score) or bool(
        clearly_beat(scorer, finished, dummy, metric)[finished.index(leader)]
    )
    behind = {row: margins_ahead(scorer, finished, row, metric, TIE_RISK).max() for row in finished}
    tied = {row: behind[row] <= 1 and row.recipe.id != BASELINE for row in finished}
    if not beats_dummy:  # The dummy's test is the stricter, and whatever does as well is tied too.
        tied |= {
            r: True for r in finished if scorer.merit(r, metric) >= scorer.merit(dummy, metric)
        }
        tied |= {row: True for row in finished if row.recipe.id == BASELINE}
    rivals = [row for row in finished if tied[row] and row is not leader]
    quickest = _quickest(scorer, leader, rivals, metric) if beats_dummy else leader
    could_win = [row for row in candidates if row is leader or behind[row] <= _OUT_OF_REACH]
    pooled = _pooled_if_folds_mislead(scorer, leader, could_win, metric)
    expected, (low, high) = expected_score(scorer, pooled or could_win, metric)

    verb = "leads with" if len(candidates) > 1 else "has"
    lines = [f"{_named(leader)} {verb} {metric.name} {shown(score, 4)}."]
    if not math.isnan(expected):
        lines[0] += (
            f" On {task.validation.new_rows} expect {shown(expected)} "
            f"(95% interval {shown(low, like=expected)} to {shown(high, like=expected)})."
        )
        lines[0] += _luck(len(candidates), partial)
    if pooled:
        lines.append(
            f"{metric.name} runs low in such small folds, so that estimate takes all their rows "
            "together. MAE and RMSE rank small tables more steadily."
        )
    if leader is not first:
        lines.append(
            f"It is returned although {_named(first)} scored "
            f"{shown(scorer.mean(first, metric), 4)}: on so few rows a lead is too often luck, and "
            "a blend is safer."
        )
    if rivals:
        lines.append(f"Too close to call against {_several(rivals)}.")
    elif len(finished) > 1:
        lines.append("It is clearly ahead of every other model that finished.")
    if quickest is not leader:
        lines.append(
            f"{_named(quickest)} is as good, and fits in {fmean(quickest.seconds):.2g} seconds "
            f"where the winner takes {fmean(leader.seconds):.1f}."
        )
    if not beats_dummy:
        fails = "Nothing clearly beats" if leader is first else "It does not clearly beat"
        lines.append(
            f"{fails} the dummy, which guesses without looking at the columns and has "
            f"{metric.name} {shown(dummy_score, 4)}."
        )
    if aim.reason:
        lines.append(f"{aim.reason} Name a metric in {spelled(option)} to use another.")
    lines += [*task.validation.notes, *task.kind.advice(scorer, leader, metric, option)]
    return Verdict(
        winner=leader.id,
        metric=metric.name,
        score=score,
        tied=[row.id for row in (leader, *rivals)],
        quickest=quickest.id,
        beats_dummy=beats_dummy,
        dummy_score=dummy_score,
        expected_score=expected,
        interval=(low, high),
        partial=partial,
        lines=tuple(lines),
    )


def shown(score: float, digits: int = 3, like: float | None = None) -> str:
    """A score in a sentence. One in the target's units may be huge or tiny.

    It gets as many decimals as a score `like` it.
    """
    size = abs(score if like is None else like)
    if 0 < size < 10**-digits:
        return f"{score:z.{digits}g}" if size > 1e-12 else "0"
    return f"{score:z,.{0 if size >= 1000 else digits - 2 if size >= 10 else digits}f}"


def _pooled_if_folds_mislead(
    scorer: Scorer, leader: Evaluation, rows: Sequence[Evaluation], metric: Metric
) -> list[Evaluation]:
    """The leader and the rows behind it, each as one large fold; or none, if that is not needed."""
    small = scorer.units(leader.folds) < _SMALL_FOLD * len(leader.folds)
    if not (metric.needs_large_folds and small) or scorer.task.splitter.times is not None:
        return []
    one = (Fold(leader.folds[0].train, leader.rows),)
    pooled = {r: replace(r, folds=one, predictions=(Prediction.join(r.predictions),)) for r in rows}
    best = scorer.merit(pooled[leader], metric)
    if best - scorer.merit(leader, metric) < _MISLEADING:
        return []
    return [row for row in pooled.values() if scorer.merit(row, metric) <= best]


def _quickest(
    scorer: Scorer, leader: Evaluation, tied: Sequence[Evaluation], metric: Metric
) -> Evaluation:
    """A tie only fails to show a loss. To be named, a model must be shown to lose very little."""
    seconds = fmean(leader.seconds)
    allowed = _NEXT_TO_NOTHING * unit_of(scorer, leader, metric)
    for row in sorted(tied, key=lambda row: fmean(row.seconds)):
        if fmean(row.seconds) < min(seconds / 2, seconds - _NOTICEABLE_SECONDS):
            loss = lead(scorer, leader, row, metric)
            if loss.mean + loss.margin(1 / len(row.folds), ALPHA) <= allowed:
                return row
    return leader


def _luck(candidates: int, partial: bool) -> str:
    if partial:
        return " That may be a little high, as racing or tuning picked it from many."
    if candidates > 1:
        return f" Coming first of {candidates} takes some luck, and this allows for it."
    return ""


def _named(row: Evaluation) -> str:
    return row.name if row.id == row.name else f"{row.name} [{row.id}]"


def _several(rows: Sequence[Evaluation]) -> str:
    names = [_named(row) for row in rows]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1} more, marked as tied"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
