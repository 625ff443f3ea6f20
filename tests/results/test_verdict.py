"""What may be concluded from a leaderboard, and how it is shown."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from estimators import Scripted
from sklearn.naive_bayes import GaussianNB
from wcwidth import wcswidth

CHEAP = ["lr", "knn", "nb", "dt", "svm", "ridge", "qda", "lda", "dummy"]


def test_close_models_tie_and_clearly_worse_ones_do_not(make_table, start):
    experiment = start(make_table(1500), fold=10)
    experiment.compare_models(["lr", "lda", "dt", "dummy"], sort="AUC", verbose=False)
    board, verdict = experiment.pull(), experiment.verdict()
    assert set(verdict.tied) == {"lr", "lda"} == set(board.index[board["Tied"]])
    assert verdict.quickest == verdict.winner
    assert verdict.beats_dummy
    assert not verdict.partial
    assert verdict.interval[0] < verdict.expected_score <= verdict.score < verdict.interval[1]


def test_on_noise_the_correction_takes_back_the_winners_luck(make_table, start):
    verdicts = []
    for seed in range(16):
        noise = make_table(200, seed=seed).assign(
            y=np.random.default_rng(seed + 99).integers(2, size=200)
        )
        experiment = start(noise, fold=5)
        experiment.compare_models(CHEAP, sort="AUC", verbose=False)
        verdicts.append(experiment.verdict())
    assert np.mean([v.score for v in verdicts]) > 0.53
    assert np.mean([v.expected_score for v in verdicts]) == pytest.approx(0.5, abs=0.03)
    assert not any(v.beats_dummy for v in verdicts)


def test_a_winner_that_only_ties_the_dummy_is_called_out(make_table, start, capsys):
    start(make_table(600, share=0.05).drop(columns="a")).compare_models(
        ["lr", "ridge"], sort="Accuracy"
    )
    printed = " ".join(capsys.readouterr().out.split())
    assert "Nothing clearly beats the dummy" in printed
    assert "sort='Macro F1' with tune_threshold=True" in printed


def test_copies_of_rows_in_one_group_do_not_narrow_the_interval(make_table, start):
    table = make_table(100).assign(person=range(100))
    table, widths = pd.concat(10 * [table], ignore_index=True), []
    for options in (
        {"fold_groups": "person"},
        {"ignore_features": ["person"], "fold_groups": False},
    ):
        experiment = start(table, **options)
        experiment.compare_models(["lr"], verbose=False)
        widths.append(np.ptp(experiment.verdict().interval))
    assert widths[0] > 2.3 * widths[1]


def test_one_model_needs_no_correction_and_a_perfect_one_is_not_certain(make_table, start):
    experiment = start(make_table(400, share=0.05), fold=10)
    experiment.compare_models(["lr"], sort="F1", verbose=False)
    assert experiment.verdict().expected_score == pytest.approx(experiment.verdict().score)
    easy = start(make_table(100).assign(a=lambda t: t["a"] + 100 * (t["y"] == "yes")))
    easy.compare_models(["dt"], verbose=False)
    assert easy.verdict().interval == pytest.approx((1 - 3 / 70, 1))


@pytest.fixture(scope="module")
def awkward(make_table, start):
    experiment = start(make_table())
    experiment.register_model("jp", "=単純ベイズ分類器|<b>50%_&", GaussianNB)
    return experiment, ["lr", "jp", "dummy", Scripted("raise")]


@pytest.mark.parametrize("width", [80, 100, 120])
def test_the_terminal_table_is_aligned_and_fits(awkward, capsys, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    awkward[0].compare_models(awkward[1])
    lines = capsys.readouterr().out.splitlines()
    assert max(map(wcswidth, lines)) <= width
    rows = [line for line in lines if line.startswith(("lr ", "jp ", "dummy "))]
    assert len(rows) == 3
    assert len({wcswidth(row[: row.index(".")]) for row in rows}) == 1
    assert "*0." in rows[0]
    assert "Scripted: failed: ValueError: no luck" in lines


def test_other_formats_keep_text_as_text_and_failures_as_gaps(awkward):
    experiment, models = awkward
    experiment.compare_models(models, verbose=False)
    assert r"分類器\|&lt;b&gt;50%\_&amp;" in experiment.format_leaderboard("markdown")
    assert r"\textless{}b\textgreater{}50\%\_\&" in experiment.format_leaderboard("latex")
    table = pd.read_csv(io.StringIO(experiment.format_leaderboard("csv")), index_col="id")
    assert table.loc["jp", "Model"].startswith("'=")
    assert table["AUC"].to_numpy() == pytest.approx(
        experiment.pull()["AUC"].to_numpy(), nan_ok=True
    )
    failed = json.loads(experiment.format_leaderboard("json"))[-1]
    assert (failed["id"], failed["AUC"], failed["Tied"]) == ("Scripted", None, None)


def test_the_dummy_gets_a_tuned_threshold_too(make_table, start):
    experiment = start(make_table(1500).assign(y=np.arange(1500) % 4 == 0), fold=10)
    experiment.compare_models(["lr"], sort="F1", tune_threshold=True, verbose=False)
    assert experiment.verdict().dummy_score > 0.3
    assert not experiment.verdict().beats_dummy


@pytest.mark.parametrize("options", [{}, {"fix_imbalance": True}, {"fold_strategy": "kfold"}])
@pytest.mark.parametrize(("sort", "recall"), [("Macro F1", 0), ("F1", 1)])
def test_a_model_that_ignores_the_columns_answers_alike_in_every_fold(
    make_table, start, options, sort, recall
):
    table = make_table(503, share=0.2)
    experiment = start(table, **options)
    unsplit = experiment.create_model("lightgbm", min_child_samples=1000, verbose=False)
    include = ["lr", "dummy", unsplit]
    models = experiment.compare_models(
        include, sort=sort, tune_threshold=True, n_select=3, verbose=False
    )
    assert experiment.pull()["Recall"].tolist()[1:] == [recall, recall]
    assert experiment.verdict().beats_dummy
    for model in models[1:]:
        assert set(model.predict(table)) == {"yes" if recall else "no"}


def test_the_readmes_example_leaves_weak_models_out_of_the_tie(start):
    experiment = start("breast_cancer", "diagnosis", fold=10)
    experiment.compare_models(CHEAP, verbose=False)
    verdict = experiment.verdict()
    assert verdict.winner == verdict.quickest == "lr"
    assert not {"nb", "dt", "dummy"} & set(verdict.tied)


def test_a_quicker_model_is_named_only_if_it_is_as_good_and_saves_real_time(make_table, start):
    experiment = start(make_table(600), fold=2, normalize=True)
    for other, quickest in ((Scripted(), "Scripted_2"), (GaussianNB(), "Scripted")):
        experiment.compare_models([Scripted("slow"), other], sort="Log Loss", verbose=False)
        assert (experiment.verdict().winner, experiment.verdict().quickest) == (
            "Scripted",
            quickest,
        )


def test_beating_the_dummy_as_a_coin_would_is_called_out(make_table, start):
    experiment = start(make_table(3000).assign(y=np.arange(3000) % 4 == 0))
    experiment.compare_models(["dt"], sort="F1", verbose=False)
    assert "Random guesses would also beat the dummy" in str(experiment.verdict())
