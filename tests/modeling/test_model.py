"""A model is a scikit-learn classifier that remembers how it was set up."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

from automl import InputError, load_model, save_model

_COLUMNS = "A model's columns are fixed at setup: it ignores others, and names any that it lacks."
_TABLES = "A model reads tables and arrays, and refuses anything else in its own words."
RULED_OUT = {
    "check_n_features_in": _COLUMNS,
    "check_n_features_in_after_fitting": _COLUMNS,
    "check_classifiers_train": _COLUMNS,
    "check_complex_data": _COLUMNS,
    "check_estimators_empty_data_messages": _COLUMNS,
    "check_fit2d_1feature": _COLUMNS,
    "check_fit2d_predict1d": _COLUMNS,
    "check_sample_weights_not_an_array": _TABLES,
    "check_classifier_data_not_an_array": _TABLES,
    "check_estimator_sparse_tag": _TABLES,
    "check_sample_weight_equivalence_on_sparse_data": _TABLES,
    "check_estimator_sparse_array": _TABLES,
    "check_estimator_sparse_matrix": _TABLES,
    "check_sample_weight_equivalence_on_dense_data": "Imputing and scaling count each row once.",
    "check_supervised_y_2d": "A one-column table of labels is taken without a warning.",
}


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_estimator_checks_pass(start):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)))
    model = start(table.assign(y=(table[0] > 0) * 1)).create_model("lr", verbose=False)
    results = check_estimator(clone(model), expected_failed_checks=RULED_OUT)
    assert sum(result["status"] == "passed" for result in results) > 35


def test_importances_line_up_with_the_input_columns(make_table, start):
    table = make_table().assign(id=np.arange(300))[["id", "colour", "b", "a", "y"]]
    table["y"] = table["colour"] == "red"
    model = start(table).create_model("dt", verbose=False)
    found = dict(zip(model.feature_names_in_, model.feature_importances_, strict=True))
    assert found == {"id": 0, "colour": 1, "b": 0, "a": 0}
    linear = start(table).create_model("lr", verbose=False)
    assert linear.encoded_names_[linear.estimator_.coef_.argmax()] == "colour_red"
    assert not hasattr(linear, "feature_importances_")
    with pytest.raises(AttributeError, match="encoded_names_"):
        _ = linear.coef_
    with pytest.raises(AttributeError, match="mixes the input columns"):
        _ = start(table, pca=True).create_model("dt", verbose=False).feature_importances_


def test_a_model_remembers_its_weight_column(make_table, start, tmp_path):
    table = make_table().assign(w=lambda t: np.where(t["y"] == "yes", 9.0, 1.0))
    model = start(table, sample_weight="w").create_model("dummy", verbose=False)
    loaded = load_model(save_model(model, tmp_path / "m", verbose=False)[1])
    assert np.array_equal(loaded.weights(table.astype({"w": str})), table["w"])
    assert clone(loaded).fit(table, table["y"]).predict_proba(table)[0, 1] == pytest.approx(0.9)
    assert loaded.weights(table.drop(columns="w")) is None
    with pytest.warns(UserWarning, match="lacks the weight column 'w'"):
        clone(loaded).fit(table.drop(columns="w"), table["y"])
    with pytest.raises(InputError, match="0 or more"):
        loaded.weights(table.assign(w=-1))


def test_small_weights_give_one_result_at_any_scale(make_table, start):
    table, weights = make_table(), np.resize([0.5, 1.5], 300)
    model = start(table).create_model("lr", verbose=False)
    fits = [clone(model).fit(table, table["y"], weights * scale) for scale in (1, 0.101, 0.099)]
    for fitted in fits[1:]:
        assert np.allclose(fitted.predict_proba(table), fits[0].predict_proba(table))


@pytest.mark.parametrize("option", ["fold_groups", "time_column"])
def test_a_clone_of_a_blend_keeps_to_groups_and_time(start, option):
    """Neighbours know the label of a run of rows only if an inner fold splits the run."""
    rng = np.random.default_rng(0)
    run = np.repeat(np.arange(60), 10)
    table = pd.DataFrame(rng.normal(size=(60, 4))[run] + rng.normal(0, 0.01, (600, 4)))
    table = table.assign(run=run, y=rng.integers(2, size=60)[run]).sample(frac=1, random_state=0)
    off = {"fold_groups": False, "time_column": False}
    blend = start(table, **off | {option: "run"}).blend_models(["knn", "dummy"], verbose=False)
    assert clone(blend).fit(table, table["y"]).fitted_.combiner.weights[0] < 0.6


@pytest.mark.parametrize("name", ["smote", "SMOTE", "ADASYN"])
def test_oversampling_copes_with_two_positive_rows(make_table, start, name):
    samplers = pytest.importorskip("imblearn.over_sampling")
    method = name if name == "smote" else getattr(samplers, name)()
    table = make_table(100, share=0.03)
    experiment = start(table, fix_imbalance=True, fix_imbalance_method=method)
    assert (experiment.get_config("y_train") == "yes").sum() == 2
    experiment.compare_models(["lr", "dummy"], verbose=False)
    status = experiment.pull().loc["lr", "Status"]
    assert status == "ok" or (name == "ADASYN" and "fix_imbalance_method='weights'" in status)
