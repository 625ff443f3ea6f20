"""Plots and SHAP: their numbers, their rows, their files, and what they leave alone."""

import subprocess
import sys
import time

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy.stats import ks_2samp
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OutputCodeClassifier

from automl.errors import InputError

OVERLAYS = ["auc", "pr", "threshold", "calibration", "lift", "gain", "ks", "learning"]
SINGLES = ["confusion_matrix", "class_report", "error", "distribution", "boundary", "feature"]
PLOTS = [*OVERLAYS, *SINGLES, "feature_all", "leaderboard"]
NAMES = ("$5 to $10", "_under", "z")


def words(figure):
    return "\n".join(each.get_text() for each in figure.findobj(Text))


def numbers(exp, model, plot, **options):
    exp.plot_model(model, plot, **options)
    return exp.pull()


def holdout(exp):
    return exp.get_config("X_test"), exp.get_config("y_test")


@pytest.fixture(scope="module")
def two(start, make_table):
    exp = start(make_table(share=0.3))
    return exp, exp.create_model("lr", probability_threshold=0.2, verbose=False)


@pytest.fixture(scope="module")
def three(start, make_table):
    exp = start(make_table(classes=NAMES).rename(columns={"a": "$\\nope$"}))
    return exp, exp.create_model("ridge", verbose=False)


@pytest.mark.parametrize("plot", PLOTS)
def test_every_plot_draws_and_leaves_a_table(two, three, plot, tmp_path):
    for exp, model in [two] if plot == "threshold" else [two, three]:
        figure = exp.plot_model(model, plot, save=tmp_path / "a.png", scale=0.2, verbose=False)
        assert isinstance(figure, Figure)
        assert len(exp.pull())
        assert "holdout" in words(figure) or "out-of-fold" in words(figure)


def test_curves_agree_with_scikit_learn(two):
    exp, model = two
    X, y = holdout(exp)
    truth, scores = y == "yes", model.predict_proba(X)[:, 1]
    roc = numbers(exp, model, "auc")
    area = metrics.roc_auc_score(truth, scores)
    assert roc["AUC"].iloc[0] == pytest.approx(area)
    assert metrics.auc(roc.iloc[:, 1], roc.iloc[:, 2]) == pytest.approx(area)
    assert roc["Grade"].iloc[0] == ("excellent" if area >= 0.9 else "good")
    precision = metrics.average_precision_score(truth, scores)
    assert numbers(exp, model, "pr")["PR AUC"].iloc[0] == pytest.approx(precision)
    gap = ks_2samp(scores[truth], scores[~truth]).statistic
    assert numbers(exp, model, "ks")["KS"].iloc[0] == pytest.approx(gap)
    assert numbers(exp, model, "lift")["Lift"].iloc[-1] == pytest.approx(1)
    bins = numbers(exp, model, "calibration")
    assert bins["Rows"].tolist() == [10] * 9
    assert bins["Observed share"].mean() == pytest.approx(truth.mean())


def test_more_classes_get_a_curve_each_and_two_averages(three):
    exp, model = three
    X, y = holdout(exp)
    figure = exp.plot_model(model)
    areas = exp.pull().groupby("Curve")["AUC"].first()
    for how in ("micro", "macro"):
        area = metrics.roc_auc_score(pd.get_dummies(y), model.decision_function(X), average=how)
        assert areas[f"{how} average"] == pytest.approx(area)
    legend = [each.get_text().split(":")[0] for each in figure.axes[0].get_legend().get_texts()]
    assert legend[:3] == list(NAMES)


def test_labels_follow_the_models_threshold(two):
    exp, model = two
    X, y = holdout(exp)
    called = model.predict_proba(X)[:, 1] >= 0.2
    matrix = numbers(exp, model, "confusion_matrix")
    assert (matrix.index.name, matrix.columns.name) == ("Actual", "Predicted")
    assert matrix.to_numpy().tolist() == metrics.confusion_matrix(y == "yes", called).tolist()
    assert "Threshold 0.2" in words(exp.evaluate_model(model, verbose=False))
    assert exp.pull().loc["yes", "F1"] == pytest.approx(metrics.f1_score(y == "yes", called))


def test_weights_count(start, make_table):
    table = make_table().assign(w=np.arange(300) % 4 / 2)
    exp = start(table, sample_weight="w")
    model, (X, y) = exp.create_model("lr", verbose=False), holdout(exp)
    expected = metrics.confusion_matrix(
        y, model.predict(X), sample_weight=exp.get_config("test")["w"]
    )
    assert numbers(exp, model, "confusion_matrix").to_numpy() == pytest.approx(expected)


def test_choosing_plots_and_slips_leave_the_holdout_alone(two):
    exp, model = two
    before = exp.study.history.holdout_uses
    best = numbers(exp, model, "threshold").query("Best")["Threshold"].item()
    assert best == exp.optimize_threshold(model, verbose=False).threshold
    with pytest.raises(InputError, match=r"\.svg"):
        exp.plot_model(model, save="a.bmp")
    assert exp.study.history.holdout_uses == before
    exp.evaluate_model(model, verbose=False)
    assert exp.study.history.holdout_uses == before + 1


def test_a_finalized_model_has_only_out_of_fold_plots(two):
    exp, model = two
    final = exp.finalize_model(model, verbose=False)
    with pytest.raises(InputError, match="rows='out-of-fold'"):
        exp.plot_model(final)
    assert numbers(exp, final, "confusion_matrix", rows="out-of-fold").to_numpy().sum() == 210


def test_the_learning_curve_ends_at_the_leaderboards_score(two):
    exp, model = two
    curve = numbers(exp, model, "learning", metric="AUC")
    assert curve["Training rows"].is_monotonic_increasing
    assert curve["AUC"].iloc[-1] == pytest.approx(model.origin_.scores["AUC"])


def test_a_fit_that_fails_on_few_rows_is_no_number(two):
    exp, _ = two
    curve = numbers(exp, exp.create_model("knn", n_neighbors=20, verbose=False), "learning")
    assert curve["Accuracy"].isna().tolist() == [True, False, False, False, False]
    assert curve["Status"].iloc[0].startswith("failed")


@pytest.mark.parametrize("plot", OVERLAYS)
def test_a_list_is_overlaid(two, plot):
    exp, model = two
    blend = exp.blend_models([exp.create_model(m, verbose=False) for m in ("nb", "lda")])
    assert numbers(exp, [model, blend], plot).iloc[:, 0].unique().tolist() == [
        model.name,
        blend.name,
    ]


def test_glucose_matters_most(start, shared):
    exp = start(shared("data/diabetes.csv"), "Class variable")
    table = numbers(exp, exp.create_model("lr", verbose=False), "feature")
    assert "glucose" in table.index[0]
    assert len(table) == 8


def test_importance_is_quick_on_a_wide_table(start):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 600))).add_prefix("x")
    exp = start(table.assign(y=table["x417"] > 0), fold=2)
    model, started = exp.create_model("dt", verbose=False), time.monotonic()
    assert numbers(exp, model, "feature").index[0] == "x417"
    assert time.monotonic() - started < 30


@pytest.mark.parametrize("columns", [["colour"], ["day", "flag"], ["note", "a"]])
def test_columns_of_any_kind(start, make_table, columns, tmp_path):
    table = make_table(150)
    table["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta((50 * table["a"]).round(), "D")
    table["flag"], table["a"] = table["b"] > 0, table["a"].mask(table.index % 9 == 0)
    table["note"] = [f"the {c} one came in {n} days late" for n, c in enumerate(table["colour"])]
    exp = start(table[[*columns, "y"]], fold=2)
    model = exp.create_model("lr", verbose=False)
    assert set(numbers(exp, model, "feature").index) == set(columns)
    assert len(numbers(exp, model, "boundary", save=tmp_path, scale=0.2))
    for plot in ("summary", "correlation", "reason"):
        exp.interpret_model(model, plot, X_new_sample=table.head(9), save=tmp_path, scale=0.2)
        assert set(exp.pull()["Column"]) <= set(columns)


def test_shap_values_add_up_to_the_score(two, three):
    exp, model = two
    state = np.random.get_state()[1].copy()
    exp.interpret_model(model, "reason", observation=3)
    table, X = exp.pull(), holdout(exp)[0]
    total = table["SHAP"].sum() + table["Base"].iloc[0]
    assert total == pytest.approx(model.predict_proba(X)[3, 1])
    assert (np.random.get_state()[1] == state).all()
    exp, model = three
    exp.interpret_model(model, X_new_sample=holdout(exp)[0].head(6))
    assert exp.pull().groupby("Class").size().to_dict() == dict.fromkeys(NAMES, 18)


def test_a_model_without_scores(three):
    exp, _ = three
    model = exp.create_model(OutputCodeClassifier(LogisticRegression()), verbose=False)
    assert "Fall in Accuracy" in words(exp.evaluate_model(model, verbose=False))
    with pytest.raises(InputError, match="only labels"):
        exp.plot_model(model, "auc")


def test_files(two, tmp_path, monkeypatch):
    exp, model = two
    monkeypatch.chdir(tmp_path)
    starts = {"AUC.png": b"\x89PNG", "new/AUC.png": b"\x89PNG", "a.svg": b"<?xml", "a.PDF": b"%PDF"}
    for save in (True, "new", "a.svg", tmp_path / "a.PDF"):
        exp.plot_model(model, save=save, verbose=False)
    assert all((tmp_path / name).read_bytes().startswith(s) for name, s in starts.items())
    with pytest.raises(InputError, match="cannot be written"):
        exp.plot_model(model, save="a.svg/b.png")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda e, m: e.plot_model(m, "confusion"), "Did you mean 'confusion_matrix'"),
        (lambda e, m: e.plot_model(m, "parameter"), "get_params"),
        (lambda e, m: e.plot_model("lr"), "create_model"),
        (lambda e, m: e.plot_model([m, m], "error"), "overlay"),
        (lambda e, m: e.plot_model([]), "one fitted model"),
        (lambda e, m: e.plot_model(m, rows="train"), "out-of-fold"),
        (lambda e, m: e.plot_model(m, metric="F1"), "no effect"),
        (lambda e, m: e.plot_model(m, scale=0), "scale"),
        (lambda e, m: e.plot_model(m, "threshold"), "two classes"),
        (lambda e, m: e.interpret_model(m, "reason", observation=90), "from 0 to 89"),
        (lambda e, m: e.interpret_model(m, "correlation", feature="color"), "'colour'"),
    ],
)
def test_refusals(three, call, message):
    with pytest.raises(InputError, match=message):
        call(*three)


def test_japanese_gets_a_font_or_one_message(start, make_table, monkeypatch, tmp_path):
    exp = start(make_table(classes=("陰性", "陽性")))
    model, manager = exp.create_model("nb", verbose=False), font_manager.fontManager
    installed = any("CJK" in path for path in font_manager.findSystemFonts())
    # As if matplotlib had listed the fonts before any Japanese one was installed.
    monkeypatch.setattr(manager, "ttflist", [f for f in manager.ttflist if "DejaVu" in f.name])
    with monkeypatch.context() as bare:
        bare.setattr(font_manager, "findSystemFonts", list)
        with pytest.warns(UserWarning, match="fonts-noto-cjk") as caught:
            exp.plot_model(model, "confusion_matrix", save=tmp_path)
    assert len(caught) == 1
    if installed:
        figure = exp.plot_model(model, "confusion_matrix", save=tmp_path / "a.pdf")
        assert len(figure.axes[0].get_xticklabels()[0].get_fontfamily()) > 2


def test_the_users_settings_neither_change_nor_matter(three, tmp_path):
    exp, model = three
    with matplotlib.rc_context({"text.usetex": True}):
        before = dict(matplotlib.rcParams.copy().find_all("^(?!backend)"))
        exp.plot_model(model, "feature").savefig(tmp_path / "a.png", bbox_inches="tight")
        assert dict(matplotlib.rcParams.find_all("^(?!backend)")) == before


START = """from automl import *
setup(get_data("iris", verbose=False), "species", fold=2, n_jobs=1, verbose=False)
model = create_model("nb", verbose=False)
"""


def test_a_script_is_silent_and_never_loads_pyplot(tmp_path):
    script = START + "plot_model(model)\nimport sys\nprint('matplotlib.pyplot' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (done.stdout.strip(), done.stderr) == (b"False", b"")


def test_a_notebook_shows_each_figure_once(tmp_path):
    nbformat, nbclient = pytest.importorskip("nbformat"), pytest.importorskip("nbclient")
    cells = ["plot_model(model)", "figure = plot_model(model)", "figure"]
    cells += ["%matplotlib inline\nplot_model(model)", "plot_model(model, save=True)"]
    book = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, [START, *cells])))
    nbclient.execute(book, cwd=tmp_path)
    shown = [sum("image/png" in out.get("data", ()) for out in c.outputs) for c in book.cells]
    assert shown == [0, 1, 1, 1, 1, 1]


def test_a_threshold_changes_no_shap_value(make_table, start):
    pytest.importorskip("shap")
    experiment, tables = start(make_table()), []
    for threshold in (None, 0.1):
        model = experiment.create_model("nb", probability_threshold=threshold, verbose=False)
        experiment.interpret_model(model, "reason", verbose=False)
        tables.append(experiment.pull())
    pd.testing.assert_frame_equal(*tables)


def test_the_shap_summary_names_each_level_of_a_category(two):
    exp, model = two
    figure = exp.interpret_model(model, X_new_sample=holdout(exp)[0].head(12))
    names = [label.get_text() for label in figure.axes[0].get_yticklabels()]
    effects = [dots.get_offsets()[:, 0].mean() for dots in figure.axes[0].collections]
    by_name = dict(zip(names, effects, strict=True))
    expected = exp.pull().query("Column == 'colour'").groupby("Value")["SHAP"].mean()
    assert [by_name[f"colour = {level}"] for level in expected.index] == pytest.approx(
        list(expected)
    )
