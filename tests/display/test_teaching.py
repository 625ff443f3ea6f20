"""`score_counts`, `explain_metrics` and the glossary: right numbers, and working that adds up."""

import math
import re

import numpy as np
import pandas as pd
import pytest
import wcwidth
from sklearn import metrics as reference
from sklearn.model_selection import RepeatedKFold
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import GaussianNB

from automl import ClassificationExperiment, InputError, explain_metrics, pull, score_counts
from automl.display.glossary import explain_metric
from automl.tasks.classification.display.terms import TERMS

COUNTS = [(5, 5, 10, 100), (37_257, 3_513, 510, 1_027), (10, 40, 40, 10), (3, 2, 4, 1_000_000)]
WORKED = re.compile(r"([-(\d](?:[-+*/^()\d., ]|sqrt|ln)*) = (-?\d\.\d+)")
FLATTERS = "accuracy flatters"


def worked_out(text):
    """Each sum in the text as a reader's calculator gives it, beside the result printed."""
    pairs = []
    for numbers, result in WORKED.findall(" ".join(text.split()).replace(". ", "; ")):
        if "/" in numbers and numbers.count("(") == numbers.count(")"):
            expression = numbers.replace(",", "").replace("^", "**")
            pairs.append((eval(expression, {"sqrt": math.sqrt, "ln": math.log}), float(result)))
    return pairs


def assert_adds_up(text, least):
    pairs = worked_out(text)
    assert len(pairs) >= least
    assert [by_hand for by_hand, _ in pairs] == pytest.approx([p for _, p in pairs], abs=0.0015)


def explained(given):
    return str(explain_metrics(given, verbose=False))


def test_known_values():
    small = score_counts(5, 5, 10, 100, verbose=False).round(3)
    assert small[["Accuracy", "Recall", "Prec."]].tolist() == [0.875, 0.333, 0.5]
    large = score_counts(tp=37_257, fp=3_513, fn=510, tn=1_027, verbose=False).round(3)
    assert large[["F1", "Negative F1", "Macro F1"]].tolist() == [0.949, 0.338, 0.643]
    assert "always answering negative scores 0.880" in " ".join(explained((5, 10, 10, 100)).split())


@pytest.mark.parametrize("counts", COUNTS)
def test_counts_score_as_in_scikit_learn(counts):
    rows, weights = ([1, 0, 1, 0], [1, 1, 0, 0]), {"sample_weight": counts}
    expected = {
        "Accuracy": reference.accuracy_score(*rows, **weights),
        "Recall": reference.recall_score(*rows, **weights),
        "Prec.": reference.precision_score(*rows, **weights),
        "F1": reference.f1_score(*rows, **weights),
        "Macro F1": reference.f1_score(*rows, average="macro", **weights),
        "Kappa": reference.cohen_kappa_score(*rows, **weights),
        "MCC": reference.matthews_corrcoef(*rows, **weights),
        "Specificity": reference.recall_score(*rows, pos_label=0, **weights),
        "Balanced Accuracy": reference.balanced_accuracy_score(*rows, **weights),
        "Negative F1": reference.f1_score(*rows, pos_label=0, **weights),
    }
    assert score_counts(*counts, verbose=False).to_dict() == pytest.approx(expected)
    assert pull().iloc[0].to_dict() == pytest.approx(expected)


@pytest.mark.parametrize("counts", COUNTS)
def test_printed_working_adds_up_and_fits_a_terminal(counts, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    explanation = explain_metrics(counts)
    printed = capsys.readouterr().out
    assert printed == f"{explanation}\n"
    assert max(map(wcwidth.wcswidth, printed.split("\n"))) < 80
    assert_adds_up(printed, least=10)
    assert "Recall" not in repr(explanation)


def test_score_counts_prints_the_working_only_when_verbose(capsys):
    score_counts(5, 5, 10, 100, verbose=False)
    assert capsys.readouterr().out == ""
    score_counts(5, 5, 10, 100)
    printed = capsys.readouterr().out
    assert all(part in printed for part in ("5 / (5 + 10) = 0.333", "正解率", "再現率", "適合率"))


def test_every_form_of_counts_gives_the_same_text():
    named = {"tn": 100, "FN": 10, "fp": np.int64(4), "tp": 5.0}
    forms = [[5, 4, 10, 100], named, pd.Series(named), score_counts(5, 4, 10, 100, verbose=False)]
    assert {explained(form) for form in forms} == {explained((5, 4, 10, 100))}


def test_only_an_accuracy_that_flatters_gets_the_warning():
    assert FLATTERS in explained((0, 0, 15, 105))
    assert FLATTERS in explained((95, 495, 5, 9_405))
    assert FLATTERS not in explained((14, 1, 1, 104))
    assert FLATTERS not in explained((30, 20, 20, 30))


def test_edge_cases_are_put_in_words():
    assert "No row is called positive, and 0 / 0 is taken as 0." in explained((0, 0, 15, 105))
    assert "(1 - 1.0000) = undefined" in explained((0, 0, 0, 10))
    assert "The grade here: worse than chance." in " ".join(explained((10, 40, 40, 10)).split())
    assert "/ 1,000,009 = 0.99999" in explained((3, 2, 4, 1_000_000))


@pytest.mark.parametrize("bad", [-1, 1.5, "5", None, True, math.nan, math.inf, 10**400])
def test_a_bad_count_is_refused_by_name(bad):
    with pytest.raises(InputError, match="fn counts rows, so it must be a whole number"):
        score_counts(5, 5, bad, 100)


@pytest.mark.parametrize("bad", ["lr", (1, 2, 3), {"tp": 1}, np.eye(2), np.arange(4), None])
def test_other_input_is_refused_with_the_forms_accepted(bad):
    with pytest.raises(InputError, match="a dict with the keys tp, fp, fn and tn"):
        explain_metrics(bad)


def test_an_empty_matrix_and_a_foreign_estimator_are_refused():
    with pytest.raises(InputError, match="at least one row"):
        score_counts(0, 0, 0, 0)
    with pytest.raises(InputError, match="create_model"):
        explain_metrics(GaussianNB())


def test_a_model_is_explained_on_its_out_of_fold_predictions(make_table, start):
    experiment = start(make_table(share=0.2), pos_label="no")
    model = experiment.create_model("lr", probability_threshold=0.3, verbose=False)
    rows = experiment.get_predictions(model)
    explanation = experiment.explain_metrics(model, verbose=False)
    truth, called = rows["y"] == "no", rows["prediction_label"] == "no"
    assert explanation.scores[["Recall", "Prec.", "AUC"]].tolist() == pytest.approx(
        [
            reference.recall_score(truth, called),
            reference.precision_score(truth, called),
            reference.roc_auc_score(truth, rows["prediction_score_no"]),
        ]
    )
    assert f"FP = {(called & ~truth).sum()} " in str(explanation)
    assert "means over the folds" in " ".join(str(explanation).split())
    assert_adds_up(str(explanation), least=11)


@pytest.mark.parametrize("average", ["macro", "weighted", "micro"])
@pytest.mark.parametrize("weight", [None, "w"])
def test_more_classes_follow_the_average_and_the_weights(make_table, start, average, weight):
    table = make_table(classes=("low", "mid", "high")).assign(w=np.linspace(0.3, 2, 300))
    table = table.drop(table.index[table["y"] == "mid"][:40])
    experiment = start(table, average=average, sample_weight=weight)
    model = experiment.create_model("nb", verbose=False)
    rows = experiment.get_predictions(model)
    explanation = experiment.explain_metrics(model, verbose=False)
    weights = weight and table.loc[rows.index, weight]
    expected = reference.precision_recall_fscore_support(
        rows["y"], rows["prediction_label"], average=average, sample_weight=weights
    )
    assert explanation.scores[["Prec.", "Recall", "F1"]].tolist() == pytest.approx(expected[:3])
    assert_adds_up(str(explanation), least=10)


def test_a_model_without_scores_has_no_auc(make_table, start):
    experiment = start(make_table())
    model = experiment.create_model(OutputCodeClassifier(GaussianNB()), verbose=False)
    assert "AUC" not in str(experiment.explain_metrics(model, verbose=False))


def test_the_glossary_covers_every_metric_with_an_example_that_adds_up():
    table = ClassificationExperiment().get_metrics()
    assert set(TERMS) == {*table.index, "cost"}
    assert_adds_up(explain_metric("cost"), least=1)
    for id, name in table["Name"].items():
        text = explain_metric(name)
        assert TERMS[id].meaning in " ".join(text.split())
        assert max(map(wcwidth.wcswidth, text.split("\n"))) < 80
        assert_adds_up(text, least=1)
        assert explain_metric(re.search(r"\((.+)\)", text)[1]) == text


def test_the_glossary_takes_other_names_and_refuses_unknown_ones():
    assert explain_metric("mean-f1") == explain_metric("マクロ f1") == explain_metric("Macro F1")
    with pytest.raises(InputError, match="Did you mean 'Recall'"):
        explain_metric("recal")


def test_the_warning_recommends_no_metric_that_flatters_too():
    assert "by Macro F1 or MCC." in " ".join(str(explain_metrics((10, 20, 0, 970))).split())
    assert "or balanced accuracy." in " ".join(str(explain_metrics((5, 5, 10, 100))).split())


def test_counts_say_why_they_have_no_auc_and_how_to_pass_them():
    assert "counts cannot give it" in str(explain_metrics((5, 5, 10, 100)))
    with pytest.raises(InputError, match=r"Too many values for explain_metrics.* in a list"):
        explain_metrics(5, 5, 10, 100)


def test_repeated_folds_do_not_multiply_the_training_rows(make_table, start):
    experiment = start(
        make_table(), fold_strategy=RepeatedKFold(n_splits=2, n_repeats=2, random_state=0), fold=10
    )
    model = experiment.create_model("nb", verbose=False)
    assert "on 210 training rows" in str(experiment.explain_metrics(model, verbose=False))
