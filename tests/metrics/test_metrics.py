"""Our metrics equal scikit-learn's, and the threshold search equals brute force."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from automl import InputError, best_threshold
from automl.metrics.outcome import Outcome, Prediction
from automl.metrics.registry import Metrics
from automl.tasks.classification.labels import Classes

seeded = settings(derandomize=True, max_examples=25, deadline=None, database=None)


def drawn(seed, classes, rows=40):
    """Every class is present, and the scores have ties."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.append(np.arange(classes), rng.integers(classes, size=rows - classes)))
    scores = rng.integers(1, 4, size=(rows, classes)) + np.eye(classes)[y]
    return y, scores / scores.sum(1, keepdims=True), rng.integers(1, 4, size=rows).astype(float)


@seeded
@given(st.integers(0, 10**6), st.integers(2, 4), st.sampled_from(["macro", "weighted", "micro"]))
def test_metrics_equal_scikit_learns(seed, classes, average):
    y, scores, weights = drawn(seed, classes)
    positive, labels = seed % 2 if classes == 2 else None, scores.argmax(1)
    how = {"pos_label": positive} if classes == 2 else {"average": average}
    counted = partial(lambda f, **more: f(y, labels, sample_weight=weights, **more))
    members, ranked = np.eye(classes)[y], scores
    if classes == 2:
        members, ranked = members[:, positive], scores[:, positive]
    expected = {
        "Accuracy": counted(metrics.accuracy_score),
        "Recall": counted(metrics.recall_score, **how),
        "Prec.": counted(metrics.precision_score, zero_division=0, **how),
        "F1": counted(metrics.f1_score, **how),
        "Kappa": counted(metrics.cohen_kappa_score),
        "MCC": counted(metrics.matthews_corrcoef),
        "Mean F1": counted(metrics.f1_score, average="macro"),
        "balanced accuracy": counted(metrics.balanced_accuracy_score),
        "AUC": metrics.roc_auc_score(members, ranked, average=average, sample_weight=weights),
        "PR AUC": metrics.average_precision_score(
            members, ranked, average=average, sample_weight=weights
        ),
        "Log Loss": metrics.log_loss(y, scores, sample_weight=weights),
        # Before 1.7, scikit-learn's Brier score takes one class at a time.
        "Brier": sum(
            metrics.brier_score_loss(y == each, scores[:, each], sample_weight=weights)
            for each in range(classes == 2, classes)
        ),
    }
    if classes == 2:
        expected["Specificity"] = counted(metrics.recall_score, pos_label=1 - positive)
    target = Classes("y", tuple(range(classes)), positive)
    outcome = partial(Outcome, y, Prediction(labels, scores, "probability"), target, average)
    draws = np.column_stack([weights, np.ones(len(y))])
    for name, value in expected.items():
        metric = Metrics()[name]
        assert metric.score(outcome(weights))[0] == pytest.approx(value, abs=1e-9), name
        assert metric.compute(outcome(draws)) == pytest.approx([value, metric.score(outcome())[0]])


@seeded
@given(st.integers(0, 10**6), st.sampled_from(["F1", "Macro F1", "MCC", "Accuracy"]))
def test_best_threshold_equals_brute_force(seed, name):
    y, scores, _ = drawn(seed, 2)
    scores = scores[:, 1]
    function = {
        "F1": metrics.f1_score,
        "Macro F1": partial(metrics.f1_score, average="macro"),
        "MCC": metrics.matthews_corrcoef,
        "Accuracy": metrics.accuracy_score,
    }[name]
    found = best_threshold(y, scores, name)
    best = max(function(y, scores >= cut) for cut in [*np.unique(scores), 2])
    assert found.score == pytest.approx(best)
    assert function(y, scores >= found.threshold) == pytest.approx(best)
    assert len(found.curve) == len(np.unique(scores)) + 1


def test_threshold_with_a_floor_or_costs():
    y, scores = ["no", "yes", "no", "no", "yes", "yes"], [0.1, 0.2, 0.3, 0.4, 0.8, 0.9]
    assert best_threshold(y, scores, "Prec.", min_recall=1).threshold == 0.2
    assert best_threshold(y, scores, "Recall", min_precision=0.9).threshold == 0.8
    assert best_threshold([0, 0, 1], [0.1, 0.2, 0.9]).score == 1
    cheapest = best_threshold(y, scores, costs={"fp": 1, "fn": 10})
    assert (cheapest.threshold, cheapest.score) == (0.2, pytest.approx(2 / 6))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"optimize": "AUC"}, "does not depend on the threshold"),
        ({"scores": [0.1, np.nan, 0.3, 0.4]}, "missing values"),
        ({"scores": [0.1]}, "one number per label"),
        ({"min_recall": 1, "min_precision": 1}, "highest such precision is 0.6667"),
        ({"costs": {"miss": 1}}, "'fp' and 'fn'"),
    ],
)
def test_threshold_refusals(arguments, message):
    with pytest.raises(InputError, match=message):
        best_threshold(**{"y_true": [0, 1, 0, 1], "scores": [0.1, 0.2, 0.3, 0.4]} | arguments)
