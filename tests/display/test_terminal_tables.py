"""Leaderboards in a terminal: whole names, the ranking metric first, and marks that are true."""

import re

import pytest


@pytest.fixture(scope="module")
def exp(start, make_table):
    return start(make_table(share=0.2))


def test_long_names_are_wrapped_and_never_cut(exp, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    exp.compare_models(["qda", "nb"], metrics=["Macro F1", "Balanced Accuracy"])
    printed = capsys.readouterr().out
    assert re.search(r"qda +Quadratic.*\s+(Discriminant\s+)?Analysis", printed)
    assert max(map(len, printed.split("\n"))) <= 120


def test_the_optimised_metric_is_in_the_first_table(exp, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    model = exp.compare_models(["lr", "nb"], sort="Balanced Accuracy")
    assert "Balanced Accuracy" in capsys.readouterr().out.split("\n---")[0].split("\n")[-1]
    exp.optimize_threshold(model, "Balanced Accuracy")
    assert "Balanced Accuracy" in capsys.readouterr().out.split("\n")[0]


def test_the_leaderboard_names_what_turbo_left_out(exp, capsys):
    quick = exp.models().query("Turbo and Installed").index
    exp.compare_models(exclude=[*quick.drop("nb"), "gpc"])
    printed = " ".join(capsys.readouterr().out.split())
    assert re.search(r"Left out as slow: rbfsvm, mlp.*turbo=False adds them", printed)


def test_no_model_is_marked_best_where_the_dummy_is(exp, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    model = exp.create_model("nb", probability_threshold=0.01, verbose=False)
    exp.compare_models([model, "dummy"], sort="AUC")
    rows = [line for line in capsys.readouterr().out.split("\n") if re.match("(nb|dummy) ", line)]
    assert [re.search(r"\*?0\.\d+", row)[0][0] for row in rows] == ["0", "0"]
    assert "*" in rows[0]
