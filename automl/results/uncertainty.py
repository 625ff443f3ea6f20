"""How far one model's lead over another can be trusted, and what a winner will really score."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from automl.arrays import Array
from automl.metrics.registry import Metric
from automl.results.evaluation import Evaluation
from automl.results.scoring import Scorer

ALPHA = 0.05
# A tie leaves a model in the running, and many ties decide nothing, so this risk is higher.
TIE_RISK = 0.1
_PLAUSIBLE = -2.0


@dataclass(frozen=True)
class Lead:
    """One model's mean lead over another, the variance of one fold's lead, and its freedom."""

    mean: float
    variance: float
    freedom: float

    def margin(self, share: float, risk: float) -> float:
        """The one-sided margin of error of an estimate with `share` of one fold's variance."""
        if not math.isfinite(self.variance):
            return math.inf
        return float(special.stdtrit(self.freedom, 1 - risk)) * math.sqrt(self.variance * share)


def unit_of(scorer: Scorer, row: Evaluation, metric: Metric) -> float:
    """What a margin such as 0.01 is a share of: 1, or for a metric with units the row's score."""
    return (metric.has_units and abs(scorer.mean(row, metric))) or 1


def lead(scorer: Scorer, ahead: Evaluation, behind: Evaluation, metric: Metric) -> Lead:
    """Pair the two models on their common folds.

    Ten folds give a rough variance, and resampling rows gives a steady one that is blind to
    differences between folds. Their average is used, with Satterthwaite's degrees of freedom.
    """
    leads = metric.sign * (scorer.fold_scores(ahead, metric) - scorer.fold_scores(behind, metric))
    folds, estimates = ahead.folds, []
    if len(folds) > 1:
        estimates.append((float(leads.var(ddof=1)), len(folds) - 1))
    units = scorer.units(folds)
    if not metric.custom and units > 1:
        drawn = scorer.draws(ahead, metric) - scorer.draws(behind, metric)
        drawn = drawn[~np.isnan(drawn)]
        rows = np.count_nonzero(np.bincount(ahead.rows))
        distinct_folds = rows / np.mean([len(f.valid) for f in folds])
        estimates.append((float(drawn.var() * distinct_folds), min(len(drawn), units - 1)))
    if not estimates:
        return Lead(float(leads.mean()), math.inf, 1)
    total = sum(variance for variance, _ in estimates)
    spread = sum((variance / (total or 1)) ** 2 / freedom for variance, freedom in estimates)
    freedom = min(1 / spread if spread else 1, max(units - 1, 1))
    return Lead(float(leads.mean()), total / len(estimates), freedom)


def margins_ahead(
    scorer: Scorer,
    rivals: Sequence[Evaluation],
    row: Evaluation,
    metric: Metric,
    risk: float = ALPHA,
) -> Array:
    """Each rival's lead over the row, in margins of error. Above 1, the lead is beyond chance.

    The margin comes from a bootstrap of the largest studentised lead, so it allows for the number
    of rivals and for how alike they are (Lei, 2020).
    """
    leads = np.array([scorer.merit(rival, metric) - scorer.merit(row, metric) for rival in rivals])
    own = np.array([scorer.draws(rival, metric) for rival in rivals])
    drawn = own - scorer.draws(row, metric)
    drawn = metric.sign * drawn[:, ~np.isnan(drawn).any(0)]
    units = len(row.folds) if metric.custom else scorer.units(row.folds)
    if units < 2 or drawn.shape[1] < 2:
        return np.zeros(len(rivals))
    least = 1e-12 * unit_of(scorer, row, metric)
    spread = np.maximum(drawn.std(1), least)
    noise = (drawn - drawn.mean(1, keepdims=True)) / spread[:, None]
    if metric.reads == "value":
        # One huge error widens the spread as fast as it widens the lead, and would tie any model.
        # A model that was as good as its rival would be about as steady.
        spread = np.clip(math.sqrt(2) * np.nanstd(own, axis=1), least, spread)
    # A rival that is far behind could not have got ahead by luck, so it costs no margin.
    plausible = leads / spread > _PLAUSIBLE
    largest = noise[plausible].max(0, initial=0)
    margin = max(np.quantile(largest, 1 - risk), special.ndtri(1 - risk))
    # From few folds or groups, the spread is itself rough.
    margin = special.stdtrit(units - 1, special.ndtr(margin)) * math.sqrt(units / (units - 1))
    return np.asarray(leads / spread / margin)


def clearly_beat(
    scorer: Scorer, rivals: Sequence[Evaluation], dummy: Evaluation, metric: Metric
) -> Array:
    """Which rivals beat the dummy.

    On noise, each row's luck counts twice: where it is scored, and in what it teaches the other
    folds' models. Drawing rows sees only the first, so the variance is doubled.
    """
    wider = math.sqrt(2) if len(dummy.folds) > 1 else 1
    return margins_ahead(scorer, rivals, dummy, metric) > wider


def expected_score(
    scorer: Scorer, candidates: Sequence[Evaluation], metric: Metric
) -> tuple[float, tuple[float, float]]:
    """The score of whichever model wins, with a 95% interval (Tsamardinos and others, 2018).

    Each draw picks its winner on the rows drawn and scores it on the rows left out.
    """

    def centred(candidate: Evaluation, *, left_out: bool) -> Array:
        # On the few rows of a drawn fold, F1 and its kin run low. That is no part of picking.
        draws = scorer.draws(candidate, metric, left_out=left_out)
        known = draws[~np.isnan(draws)]
        return draws + (scorer.mean(candidate, metric) - float(known.mean() if len(known) else 0))

    leader = max(candidates, key=lambda each: scorer.merit(each, metric))
    drawn = np.array([metric.sign * centred(each, left_out=False) for each in candidates])
    winners = np.nan_to_num(
        (drawn / unit_of(scorer, leader, metric)).round(12), nan=-np.inf
    ).argmax(0)
    scores = np.concatenate(
        [centred(candidates[i], left_out=True)[winners == i] for i in np.unique(winners)]
    )
    scores = scores[~np.isnan(scores)]
    if metric.custom and len(candidates[0].folds) == 1:
        return math.nan, (math.nan, math.nan)
    # Picking can only flatter, so a correction upwards would be the draws' own noise.
    mean = metric.sign * min(metric.sign * float(scores.mean()), scorer.merit(leader, metric))
    low, high = np.clip(np.quantile(scores, [ALPHA / 2, 1 - ALPHA / 2]), *metric.bounds)
    if high == metric.bounds[1]:
        # With no error in n rows, the true rate may still be 3/n.
        low = min(low, max(high - 3 / scorer.units(leader.folds), metric.bounds[0]))
    return mean, (float(min(low, mean)), float(max(high, mean)))
