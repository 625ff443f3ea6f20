"""score_models ranks fitted models as they are."""

import json

import pytest
from sklearn.metrics import accuracy_score, r2_score, roc_auc_score

from automl import Experiment, InputError, save_model, score_models
from automl.cli import main

QUIET = {"verbose": False}


@pytest.fixture(scope="module")
def models(start, make_table):
    old = start(make_table(), ignore_features=["a"], pos_label="no")
    return {
        "new": start(make_table(seed=1)).create_model("lr", **QUIET),
        "twin": start(make_table(seed=2)).create_model("lr", **QUIET),
        "old": old.create_model("lr", probability_threshold=0.3, **QUIET),
    }


def test_models_keep_their_own_columns_thresholds_and_positive_class(models, make_table):
    rows = make_table(500, seed=3)
    rows.loc[:9, "y"] = None
    board, known = score_models(models, rows, **QUIET), rows[10:]
    for id, model in models.items():
        assert board.loc[id, "Accuracy"] == accuracy_score(known["y"], model.predict(known))
        auc = roc_auc_score(known["y"], model.predict_proba(known)[:, 1])
        assert board.loc[id, "AUC"] == pytest.approx(auc)
    assert board["Tied"].to_dict() == {"new": True, "twin": True, "old": False}
    assert board["Behind Low"].iloc[1] <= 0 < board.loc["old", "Behind Low"]
    assert board["Accuracy"].between(board["Accuracy Low"], board["Accuracy High"]).all()


def test_a_model_that_lacks_a_class_and_one_of_another_target(start, make_table, models):
    table = make_table(classes="abc")
    both = [start(t).create_model("lr", **QUIET) for t in (table[table["y"] != "a"], table)]
    board = score_models(both, table, "Macro F1", **QUIET)
    assert board.index.tolist() == ["lr_2", "lr"]
    assert board.loc["lr", "Accuracy"] == accuracy_score(table["y"], both[0].predict(table))
    for given, words in (
        ([both[1], models["new"]], "different classes"),
        ([], "no model"),
        (["lr"], "fitted"),
    ):
        with pytest.raises(InputError, match=words):
            score_models(given, table, **QUIET)


def test_regressors(make_table):
    exp, rows = Experiment().setup(make_table(), "a", fold=3, **QUIET), make_table(seed=1)
    dummy, linear = (exp.create_model(id, **QUIET) for id in ("dummy", "lr"))
    board = score_models([dummy, linear], rows, **QUIET)
    assert board["Tied"].to_dict() == {"lr": True, "dummy": False}
    assert board.loc["lr", "R2"] == pytest.approx(r2_score(rows["a"], linear.predict(rows)))


def test_the_command(models, make_table, tmp_path, capsys):
    paths = [save_model(models[id], tmp_path / id, **QUIET)[1] for id in ("old", "new")]
    make_table(seed=3).to_csv(tmp_path / "rows.csv", index=False)
    flags = ["--data", str(tmp_path / "rows.csv"), "--costs", "fp=1,fn=2", "--format", "json"]
    assert main(["score", *paths, *flags]) == 0
    first, second = json.loads(capsys.readouterr().out)
    assert (first["id"], second["id"]) == ("new", "old")
    assert first["Cost"] < second["Cost"]


def test_the_same_labels_with_other_values_are_other_rows(start, make_table):
    table = make_table()
    other = start(table.assign(a=table["a"][::-1].to_numpy()))
    model, here = other.create_model("lr", **QUIET), start(table)
    with pytest.raises(InputError, match="other rows"):
        here.predict_model(model, **QUIET)
    for given in (model, other.finalize_model(model, **QUIET)):
        with pytest.raises(InputError, match="score_models"):
            here.tune_model(given, **QUIET)
    narrower = start(table, ignore_features=["a"]).create_model("lr", **QUIET)
    assert len(here.predict_model(narrower, **QUIET)) == 90
