"""Each metric's formula with a user's numbers in it. The results come from the metrics layer."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from automl.arrays import Array
from automl.metrics import counts
from automl.metrics.counts import Counts
from automl.metrics.outcome import Outcome
from automl.tasks.classification import score_metrics as scores
from automl.tasks.classification.display.terms import TERMS

_MOST_TERMS = 6
_MOST_DIGITS = 12
_RATES = {"recall": counts.recall, "precision": counts.precision, "f1": counts.f1}


@dataclass(frozen=True)
class Working:
    """One metric's formula in words and in numbers. `terms` works out what those numbers use."""

    id: str
    formula: str
    numbers: str
    value: float
    remark: str = ""
    terms: Sequence[str] = ()

    @property
    def lines(self) -> list[str]:
        return [f"= {self.formula}", f"= {self.numbers} = {share(self.value)}", *self.terms]


def share(value: float | Array, digits: int = 3) -> str:
    """Rounded, but never so far that a score passes for a perfect or an empty one."""
    value = float(value)
    if math.isnan(value):
        return "undefined"
    while digits < _MOST_DIGITS and value not in (0, 1) and round(value, digits) in (0, 1):
        digits += 1
    return f"{value:z.{digits}f}"


def size(value: float | Array) -> str:
    """A count, which has a fraction only if the rows have weights."""
    whole = value >= 100_000 or value == np.round(value)
    return f"{value:,.0f}" if whole else f"{value:,.6g}"


def cells(c: Counts, index: int) -> tuple[float, float, float, float]:
    """TP, FP, FN and TN, with this class as the positive one."""
    tp, actual, called = (float(each[index]) for each in (c.hits, c.actual, c.predicted))
    tn = c.hits[1 - index] if len(c.hits) == 2 else c.total - actual - called + tp
    # Sums of weights differ in their last digits, which must not show as a count of their own.
    fp, fn = (0.0 if math.isclose(each, tp) else each - tp for each in (called, actual))
    return tp, fp, fn, float(tn)


def by_class(metric: Callable[[Counts], Array], c: Counts) -> Array:
    return np.array([metric(replace(c, positive=index)) for index in range(len(c.hits))])


def workings(c: Counts, outcome: Outcome | None = None) -> list[Working]:
    """Every metric of the counts, and AUC if there are scores."""
    found = list(_many_classes(c) if c.positive is None else _two_classes(c, c.positive))
    if outcome is not None and outcome.prediction.kind != "label":
        found.append(_auc(outcome))
    return found


def _standard(
    id: str, numbers: str, value: float | Array, remark: str = "", terms: Sequence[str] = ()
) -> Working:
    return Working(id, TERMS[id].formula, numbers, float(value), remark, terms)


def _zero(applies: bool, cause: str) -> str:
    return f"{cause}, and 0 / 0 is taken as 0." if applies else ""


def _sum(terms: Sequence[str]) -> str:
    return " + ".join(terms if len(terms) <= _MOST_TERMS else [*terms[:3], "...", terms[-1]])


def _mean(values: Array) -> str:
    return f"({_sum([share(value) for value in values])}) / {len(values)}"


def _two_classes(c: Counts, positive: int) -> Iterator[Working]:
    tp, fp, fn, tn = map(size, cells(c, positive))
    negative = 1 - positive
    recall, precision, f1 = counts.recall(c), counts.precision(c), by_class(counts.f1, c)
    yield _standard("acc", f"({tp} + {tn}) / {size(c.total)}", counts.accuracy(c))
    remark = _zero(c.actual[positive] == 0, "No row is positive")
    yield _standard("recall", f"{tp} / ({tp} + {fn})", recall, remark)
    remark = _zero(c.predicted[positive] == 0, "No row is called positive")
    yield _standard("precision", f"{tp} / ({tp} + {fp})", precision, remark)
    p, r = share(precision), share(recall)
    remark = _zero(c.hits[positive] == 0, "Precision and recall are both 0")
    yield _standard("f1", f"2 * {p} * {r} / ({p} + {r})", counts.f1(c), remark)
    order = [index for index in (positive, negative) if c.actual[index] + c.predicted[index] > 0]
    remark = "" if len(order) == 2 else "A class that has no rows and is never called is left out."
    terms = [
        "negative F1 = 2 * TN / (2 * TN + FP + FN)",
        f"negative F1 = 2 * {tn} / (2 * {tn} + {fp} + {fn}) = {share(f1[negative])}",
    ]
    yield _standard("macro_f1", _mean(f1[order]), counts.macro_f1(c), remark, terms)
    yield _kappa(c, [positive, negative])
    margins = (c.predicted[positive], c.actual[positive], c.actual[negative], c.predicted[negative])
    numbers = f"({tp} * {tn} - {fp} * {fn}) / sqrt({' * '.join(map(size, margins))})"
    remark = _zero(min(margins) == 0, "A class has no rows or is never called")
    yield _standard("mcc", numbers, counts.mcc(c), remark)
    remark = "No row is negative." if c.actual[negative] == 0 else ""
    yield _standard("specificity", f"{tn} / ({tn} + {fp})", counts.specificity(c), remark)
    yield _balanced_accuracy(c, [positive, negative])


def _many_classes(c: Counts) -> Iterator[Working]:
    right, total = _sum([size(hits) for hits in c.hits]), size(c.total)
    all_right = f"({right}) / {total}"
    yield Working("acc", "sum of each class's TP / rows", all_right, float(counts.accuracy(c)))
    for id, metric in _RATES.items():
        if c.average == "micro":
            formula, numbers = "sum of each class's TP / rows", all_right
            remark = "Summed over the classes, FP equals FN, so the micro average is the accuracy."
        else:
            formula, numbers = _averaged(TERMS[id].title, by_class(metric, c), c)
            remark = f"For one class: {TERMS[id].formula}."
        yield Working(id, formula, numbers, float(metric(c)), remark)
    yield _standard("macro_f1", _mean(by_class(counts.f1, c)[c.actual > 0]), counts.macro_f1(c))
    yield _kappa(c, range(len(c.hits)))
    both, rows, called = (
        size(a @ b)
        for a, b in ((c.actual, c.predicted), (c.actual, c.actual), (c.predicted, c.predicted))
    )
    yield Working(
        "mcc",
        "(right * rows - AC) / sqrt((rows^2 - AA) * (rows^2 - CC))",
        f"({size(c.hits.sum())} * {total} - {both}) / "
        f"sqrt(({total}^2 - {rows}) * ({total}^2 - {called}))",
        float(counts.mcc(c)),
        _zero(int(np.count_nonzero(c.predicted)) < 2, "Every row gets the same answer"),
        [
            "AC = sum of (each class's rows * rows called it)",
            "AA = sum of (each class's rows)^2",
            "CC = sum of (rows called each class)^2",
        ],
    )
    yield _balanced_accuracy(c, range(len(c.hits)))


def _averaged(name: str, values: Array, c: Counts) -> tuple[str, str]:
    """The formula and the numbers of a macro or weighted average over the classes with rows."""
    values, rows = values[c.actual > 0], c.actual[c.actual > 0]
    if c.average == "macro":
        return f"sum of each class's {name} / number of classes", _mean(values)
    terms = [f"{size(n)} * {share(value)}" for n, value in zip(rows, values, strict=True)]
    return f"sum of (each class's rows * its {name}) / rows", f"({_sum(terms)}) / {size(c.total)}"


def _balanced_accuracy(c: Counts, order: Sequence[int]) -> Working:
    recalls = by_class(counts.recall, c)[[index for index in order if c.actual[index] > 0]]
    remark = "A class that has no rows is left out." if len(recalls) < len(order) else ""
    return _standard("balanced_accuracy", _mean(recalls), counts.balanced_accuracy(c), remark)


def _kappa(c: Counts, order: Sequence[int]) -> Working:
    chance = float(c.actual @ c.predicted / c.total**2)
    # The nearer chance is to 1, the more digits it takes to get the same result by hand.
    digits = 4 + int(-math.log10(1 - chance)) if chance < 1 else 4
    products = _sum([f"{size(c.actual[i])} * {size(c.predicted[i])}" for i in order])
    accuracy, level = share(counts.accuracy(c), digits), share(chance, digits)
    terms = [
        "chance = sum of (each class's rows * rows called it) / rows^2",
        f"chance = ({products}) / {size(c.total)}^2 = {level}",
    ]
    numbers = f"({accuracy} - {level}) / (1 - {level})"
    remark = "" if chance < 1 else "Only one class occurs, so there is no chance level to beat."
    return _standard("kappa", numbers, counts.kappa(c), remark, terms)


def _auc(outcome: Outcome) -> Working:
    c, value = outcome.counts, float(scores.auc(outcome))
    if c.positive is not None:
        own, others = c.actual[c.positive], c.actual[1 - c.positive]
        remark = "A pair is one positive and one negative row."
    elif c.average == "micro":
        own, others = c.total, c.total * (len(c.hits) - 1)
        remark = "A pair is one score given to a true class and one given to a wrong class."
    else:
        targets = (replace(outcome.target, positive=index) for index in range(len(c.hits)))
        areas = np.array([scores.auc(replace(outcome, target=target)) for target in targets])
        remark = "Each class in turn is the positive one, against all the others."
        return Working("auc", *_averaged("AUC", areas, c), value, remark)
    right = value * own * others
    shown = f"{right:,.1f}".removesuffix(".0") if outcome.weights is None else size(right)
    numbers = f"{shown} / ({size(own)} * {size(others)})"
    return _standard("auc", numbers, value, remark)
