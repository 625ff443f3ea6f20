"""Thresholds, predictions and the final fit."""

import numpy as np
import pandas as pd
import pytest
from estimators import Scripted, fits
from sklearn.metrics import f1_score

from automl import ClassificationExperiment, InputError, best_threshold


@pytest.fixture(scope="module")
def fitted(make_table, start):
    experiment = start(make_table(600, share=0.1))
    return experiment, experiment.create_model("lr", verbose=False)


def test_threshold_comes_from_out_of_fold_scores_and_its_gain_is_cross_fitted(fitted):
    experiment, model = fitted
    said = experiment.get_predictions(model)
    tuned = experiment.optimize_threshold(model, verbose=False)
    assert tuned.threshold == best_threshold(said["y"], said["prediction_score_yes"]).threshold
    assert model.threshold is None
    expected = []
    for fold, rows in said.groupby("Fold"):
        others = said[said["Fold"] != fold]
        cut = best_threshold(others["y"], others["prediction_score_yes"]).threshold
        expected.append(
            f1_score(rows["y"] == "yes", rows["prediction_score_yes"] >= cut, average="macro")
        )
    assert experiment.pull().loc["After", "Macro F1"] == pytest.approx(np.mean(expected))
    X = experiment.get_config("X_test")
    assert ((tuned.predict(X) == "yes") == (model.predict_proba(X)[:, 1] >= tuned.threshold)).all()


def test_threshold_for_a_least_recall_costs_or_a_custom_metric(fitted):
    experiment, model = fitted
    said = experiment.get_predictions(model)
    positives = said.loc[said["y"] == "yes", "prediction_score_yes"]
    strict = experiment.optimize_threshold(model, "Prec.", min_recall=0.9, verbose=False)
    assert (positives >= strict.threshold).mean() >= 0.9
    cuts = [
        experiment.optimize_threshold(model, costs={"fp": 1, "fn": fn}, verbose=False).threshold
        for fn in (1, 50)
    ]
    assert cuts[1] < cuts[0]
    experiment.add_metric("hits", "Hits", lambda y, said: np.mean(y == said))
    own, built_in = (
        experiment.optimize_threshold(model, name, verbose=False) for name in ("Hits", "Accuracy")
    )
    assert own.threshold == built_in.threshold


def test_comparing_at_tuned_thresholds_returns_a_model_that_uses_its_own(make_table, start):
    experiment = start(make_table(900, classes=("ok", "bad"), share=0.06))
    experiment.compare_models(["ridge", "lr"], sort="Macro F1", verbose=False)
    plain = experiment.pull()
    model = experiment.compare_models(
        ["ridge", "lr"], sort="Macro F1", tune_threshold=True, verbose=False
    )
    board = experiment.pull()
    assert board.loc["ridge", "Macro F1"] > plain.loc["ridge", "Macro F1"] + 0.1
    assert model.threshold == board["Threshold"].iloc[0]


def test_rows_order_and_index_are_kept(fitted, make_table):
    _, model = fitted
    rows = make_table(5, seed=3).set_axis(list("zzaba"))[["colour", "b", "a"]].assign(extra=1)
    said = ClassificationExperiment().predict_model(model, rows, verbose=False)
    pd.testing.assert_frame_equal(said[rows.columns], rows)
    assert list(said)[4:] == [
        "prediction_label",
        "prediction_score",
        "prediction_score_no",
        "prediction_score_yes",
    ]
    assert list(said["prediction_label"]) == list(model.predict(rows))
    assert list(said["prediction_score"]) == list(model.predict_proba(rows).max(1).round(4))


def test_the_score_belongs_to_the_label_at_any_threshold(fitted):
    experiment, model = fitted
    said = experiment.predict_model(model, probability_threshold=0.05, verbose=False)
    called = said[said["prediction_label"] == "yes"]
    assert called["prediction_score"].equals(called["prediction_score_yes"])
    assert called["prediction_score"].min() < 0.1
    assert experiment.pull().loc[0, "Accuracy"] == (said["y"] == said["prediction_label"]).mean()
    assert "prediction_score" not in experiment.predict_model(model, raw_score=True, verbose=False)


def test_a_row_predicts_the_same_alone_as_in_any_batch(make_table, start):
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(300) % 97 * 7, "h")
    table = make_table().assign(when=when.strftime("%Y-%m-%d %H:%M"))
    model = start(table).create_model("lightgbm", verbose=False)
    batch = model.predict_proba(table)
    assert np.array_equal(model.predict_proba(table[:1]), batch[:1])
    many = np.tile(np.arange(300), 900)
    assert np.array_equal(model.predict_proba(table.iloc[many]), batch[many])
    assert model.predict_proba(table[:0]).shape == (0, 2)


def test_unseen_categories_are_counted_and_bad_columns_named(fitted, make_table, capsys):
    experiment, model = fitted
    rows = make_table(4, seed=5).drop(columns="y")
    experiment.predict_model(model, rows.assign(colour=["pink", "red", "pink", None]))
    assert "2 in 'colour'" in capsys.readouterr().out
    with pytest.raises(InputError, match="lacks the column 'b'"):
        experiment.predict_model(model, rows.drop(columns="b"))
    with pytest.raises(InputError, match="'lots'"):
        experiment.predict_model(model, rows.assign(a=["1", "lots", "2", "3"]))


def test_a_model_without_probabilities_gives_decision_scores(fitted):
    experiment, _ = fitted
    ridge = experiment.create_model("ridge", verbose=False)
    said = experiment.predict_model(ridge, verbose=False)
    assert [name for name in said if "score" in name] == [
        "decision_score",
        "decision_score_no",
        "decision_score_yes",
    ]
    assert not hasattr(ridge, "predict_proba")
    with pytest.raises(InputError, match="calibrate_model"):
        experiment.predict_model(ridge, probability_threshold=0.3)


def test_finalize_uses_every_row_and_closes_the_holdout(make_table, start, tmp_path, capsys):
    experiment = start(make_table(), test_data=make_table(50, seed=1))
    spy = Scripted(log=str(tmp_path / "log"))
    model = experiment.create_model(spy, probability_threshold=0.3, verbose=False)
    final = experiment.finalize_model(model)
    assert (fits(spy.log)[-1][1], final.threshold) == (350, 0.3)
    for closed in (final, experiment.optimize_threshold(final, verbose=False)):
        with pytest.raises(InputError, match="may have seen the holdout"):
            experiment.predict_model(closed)
    assert len(experiment.predict_model(model, verbose=False)) == 50
    experiment.predict_model(final, experiment.get_config("test"))
    assert "50 of these rows were in the model's training" in capsys.readouterr().out


def test_a_model_from_another_split_cannot_score_this_holdout(fitted, make_table, start):
    other = start(make_table(600, share=0.1), session_id=5)
    with pytest.raises(InputError, match="may have seen the holdout"):
        other.predict_model(fitted[1])


def test_the_users_own_columns_are_never_dropped_or_overwritten(fitted, make_table):
    experiment, model = fitted
    rows = make_table(5).assign(prediction_score_old=1)
    once = experiment.predict_model(model, rows, verbose=False)
    assert "prediction_score_old" in once
    pd.testing.assert_frame_equal(experiment.predict_model(model, once, verbose=False), once)
    with pytest.raises(InputError, match="Rename it"):
        experiment.predict_model(model, rows.assign(prediction_score=1))
