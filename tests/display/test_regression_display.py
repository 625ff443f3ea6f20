"""Plots, explanations and the report for a numeric target."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from automl import InputError
from automl.display.glossary import explain_metric
from automl.display.tables import Sheet, as_markdown
from automl.regression import RegressionExperiment


@pytest.fixture(scope="module")
def run(make_table):
    table = make_table()
    noise = np.random.default_rng(1).normal(size=len(table))
    table["y"] = 1e5 * (9 + table["a"] + (table["colour"] == "red") + noise / 3)
    exp = RegressionExperiment().setup(table, "y", fold=3, verbose=False)
    model = exp.compare_models(["lr", "dt", "dummy"], verbose=False)
    return exp, model, exp.get_config("X_test"), exp.get_config("y_test")


@pytest.mark.parametrize("plot", ["error", "learning", "feature", "feature_all", "leaderboard"])
def test_every_plot_draws(run, plot, tmp_path):
    exp, model, *_ = run
    exp.plot_model(model, plot, save=tmp_path, scale=0.2, verbose=False)
    assert len(exp.pull())


def test_residuals_are_the_default_and_keep_the_rows_index(run):
    exp, model, X, y = run
    assert exp.plot_model(model).axes[0].get_title() == "Residuals"
    assert exp.pull()["Residual"].to_dict() == pytest.approx((y - model.predict(X)).to_dict())
    exp.evaluate_model(model, verbose=False)
    assert exp.pull()["R2"].item() == pytest.approx(metrics.r2_score(y, model.predict(X)))


def test_a_plot_of_the_other_kind_says_so(run, start, make_table):
    with pytest.raises(InputError, match=r"'auc' is about classes.*'residuals'"):
        run[0].plot_model(run[1], "auc")
    with pytest.raises(InputError, match="about a numeric target"):
        start(make_table()).plot_model(plot="residuals")


def test_shap_values_of_a_files_rows_add_up_to_the_prediction(run, tmp_path):
    exp, model, X, _ = run
    X.head(6).to_csv(tmp_path / "new.csv", index=False)
    for plot in ("summary", "correlation", "reason"):
        exp.interpret_model(model, plot, X_new_sample=tmp_path / "new.csv", verbose=False)
    table = exp.pull()
    assert table["SHAP"].sum() + table["Base"].iloc[0] == pytest.approx(model.predict(X)[0])


def test_the_working_adds_up(run):
    exp, model, *_ = run
    rows, explanation = exp.get_predictions(model), exp.explain_metrics(model, verbose=False)
    error = metrics.mean_absolute_error(rows["y"], rows["prediction_label"])
    assert explanation.scores["MAE"] == pytest.approx(error)
    texts = [str(explanation), *map(explain_metric, explanation.scores.index)]
    sums = re.findall(r"^  (?:= )?([-+*/^()\d., sqrtln]+) = ([\d.,]+)$", "\n".join(texts), re.M)
    assert len(sums) == 12
    for numbers, result in sums:
        by_hand = eval(numbers.replace(",", "").replace("^", "**"), {"sqrt": np.sqrt, "ln": np.log})
        assert by_hand == pytest.approx(float(result.replace(",", "")), rel=0.005)


def test_the_report_leads_with_errors_in_units_and_the_intervals_coverage(run, tmp_path):
    exp, model, X, y = run
    exp.save_report(tmp_path / "run", verbose=False)
    first = (tmp_path / "run/report.md").read_text("utf-8").split("## Leaderboard")[0]
    guesses = model.predict(X), exp.get_config("y_train").mean()
    assert all(f"average error of {(y - each).abs().mean():,.0f}." in first for each in guesses)
    ends = exp.predict_model(model, coverage=0.9, verbose=False)
    inside = y.between(ends["prediction_lower"], ends["prediction_upper"]).sum()
    assert f"for {inside} of the {len(y)} holdout rows" in first


def test_huge_and_tiny_numbers_read_well():
    columns = {"MSE": [833386137.9425, 2e9], "R2": [0.81234, -1e40], "MAE": [1.234e-6, 2e-5]}
    cells = re.findall(r"-?\d[\d.,e+-]+", as_markdown(Sheet(pd.DataFrame(columns))))
    assert cells == ["833,386,138", "0.8123", "1.23e-06", "2,000,000,000", "-1.00e+40", "2.00e-05"]


def test_only_plots_load_matplotlib():
    script = """import sys
from automl import *
setup(get_data("iris", verbose=False), "species", fold=2, n_jobs=1)
explain_metrics(compare_models(["nb"]))
sys.exit("matplotlib" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0
