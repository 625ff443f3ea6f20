"""check_fairness, and the report's search for weak segments."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from automl import Experiment, InputError, check_fairness
from automl.inspection.segments import weakest_segments

QUIET = {"verbose": False}


@pytest.fixture(scope="module")
def fitted(start, make_table):
    exp = start(make_table(600))
    return exp, exp.create_model("lr", **QUIET)


def test_the_figures_are_fairlearns(fitted, make_table):
    fairlearn = pytest.importorskip("fairlearn.metrics")
    rows = make_table(900, seed=1).assign(region=["north", "south", "east"] * 300)
    table = check_fairness(fitted[1], "region", rows, **QUIET).loc["region"]
    theirs = fairlearn.MetricFrame(
        metrics={
            "Rows": fairlearn.count,
            "Selection Rate": fairlearn.selection_rate,
            "Accuracy": metrics.accuracy_score,
            "Recall": fairlearn.true_positive_rate,
            "Prec.": metrics.precision_score,
            "F1": metrics.f1_score,
            "MCC": metrics.matthews_corrcoef,
        },
        y_true=rows["y"] == "yes",
        y_pred=fitted[1].predict(rows) == "yes",
        sensitive_features=rows["region"],
    ).by_group
    np.testing.assert_allclose(table.loc[theirs.index, theirs.columns].astype(float), theirs)
    share = table["Accuracy"]
    width = 2 * 1.96 * np.sqrt(share * (1 - share) / 300)
    np.testing.assert_allclose(table["Accuracy High"] - table["Accuracy Low"], width, rtol=0.2)


def test_only_real_gaps_are_marked(fitted, make_table):
    rows, random = make_table(1500, seed=2), np.random.default_rng(0)
    rows = rows.assign(
        shop=random.choice(["ok", "fine", "broken", None], 1500, p=[0.4, 0.4, 0.15, 0.05]),
        age=random.integers(18, 90, 1500).astype(str),
        day=pd.date_range("2020-01-01", periods=1500),
        tiny=random.integers(200, size=1500).astype(str).astype(object) + "x",
    )
    broken = rows["shop"] == "broken"
    rows.loc[broken, "y"] = random.permutation(rows["y"][broken])
    table = check_fairness(fitted[1], ["shop", "age", "day", "tiny"], rows, **QUIET)
    assert "lower Accuracy" in table.loc[("shop", "broken"), "Gaps"]
    assert not table.drop("shop", level="column")["Gaps"].any()
    assert (table.groupby("column")["Rows"].sum() == 1500).all()
    assert table.loc["age"].index[0].startswith("18 to 3")
    assert table.loc["day"].index[0] == "2020-01-01 to 2020-10-26"
    assert {("shop", "(empty)"), ("tiny", "(other)")} < set(table.index)


def test_rows_of_one_group_count_once(start, make_table):
    def visits(seed):
        return make_table(150, seed=seed).rename_axis("patient").reset_index()

    model = start(pd.concat([visits(0)] * 2), fold_groups="patient").create_model("lr", **QUIET)
    once, often = (
        check_fairness(model, "colour", pd.concat([visits(1)] * n), **QUIET) for n in (1, 10)
    )
    widths = [(t["Accuracy High"] - t["Accuracy Low"]).mean() for t in (once, often)]
    assert widths[1] == pytest.approx(widths[0], rel=0.15)


def test_the_holdout_is_counted_and_guarded(fitted, make_table):
    exp, model = fitted
    uses = exp.study.history.holdout_uses
    with pytest.raises(InputError, match="colour"):
        exp.check_fairness(model, "color", **QUIET)
    assert exp.check_fairness(model, ["colour"], **QUIET)["Rows"].sum() == 180
    assert exp.study.history.holdout_uses == uses + 1
    with pytest.raises(InputError, match="finalized"):
        exp.check_fairness(exp.finalize_model(model, **QUIET), "colour", **QUIET)
    with pytest.raises(InputError, match="need the true 'y'"):
        check_fairness(model, "colour", make_table().drop(columns="y"), **QUIET)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_the_report_finds_a_weak_segment_and_none_in_noise(task):
    def weakest(seed, spoiled):
        random = np.random.default_rng(seed)
        table = pd.DataFrame(random.normal(size=(1500, 12))).add_prefix("x")
        table["shop"] = random.choice(["secret a", "secret b", "secret c"], 1500, p=[0.5, 0.3, 0.2])
        noise = random.normal(size=1500) * np.where(table["shop"] == "secret c", spoiled, 1)
        y = table["x0"] * 3 * (spoiled > 1) + noise
        table["y"] = y > 0 if task == "classification" else y
        exp = Experiment().setup(table, "y", fold=3, **QUIET)
        row = exp.study.history.row_of(exp.create_model("lr", **QUIET))
        return weakest_segments(exp.study.task, row, exp.study.sort)

    found = weakest(0, 8).set_index("Column")
    assert found.loc["shop", "Segment"] == "with its value number 3 by frequency"
    assert set(found.index) <= {"shop", "x0"}
    assert all(weakest(seed, 1).empty for seed in range(3))
