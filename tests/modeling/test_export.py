"""An exported model runs with onnxruntime alone and predicts as the model does."""

import json

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import FunctionTransformer

from automl import InputError, RegressionExperiment
from automl.modeling.file.exporting import export

QUIET = {"verbose": False}
FEW_TREES = {"catboost": {"iterations": 5}} | {
    id: {"n_estimators": 5} for id in ("rf", "et", "ada", "gbc", "xgboost", "lightgbm")
}


class Mine(LogisticRegression):
    pass


@pytest.fixture(scope="module")
def mixed(make_table):
    """Every kind of column that ONNX can read, with gaps and awkward names."""

    def make(classes=("no", "yes"), seed=0):
        table, random = make_table(200, classes, seed=seed), np.random.default_rng(seed)
        table["_0"] = random.choice(["Yes", "No"], 200)
        table["会員"] = random.random(200) < 0.5
        table["size"] = random.choice(["S", "M", "L"], 200)
        table["shop id"] = random.choice([f"shop {number}" for number in range(30)], 200)
        for name in ("a", "colour", "_0", "size"):
            table[name] = table[name].mask(random.random(200) < 0.1)
        return table

    return make


@pytest.fixture(scope="module")
def experiment(start, mixed):
    return start(mixed(), fold=2, ordinal_features={"size": ["S", "M", "L"]})


def run(path, rows):
    session = onnxruntime.InferenceSession(path)
    feed = {
        each.name: rows[each.name].to_numpy(float)
        if each.type == "tensor(double)"
        else np.array(["" if pd.isna(cell) else str(cell) for cell in rows[each.name]], object)
        for each in session.get_inputs()
    }
    return dict(
        zip([each.name for each in session.get_outputs()], session.run(None, feed), strict=True)
    )


def assert_exports(model, rows, folder):
    found = run(export(model, folder / "model"), rows)
    expected = model.prediction(model.features(rows))
    name = "probabilities" if hasattr(model, "predict_proba") else "scores"
    assert list(found) == ["label", name]
    np.testing.assert_allclose(found[name], expected.scores, atol=1e-5, err_msg=model.name)
    assert found["label"].tolist() == model.predict(rows).tolist()


@pytest.mark.filterwarnings("ignore:.*converge")
def test_every_registry_model(experiment, mixed, tmp_path):
    rows = mixed(seed=1)
    rows.loc[:3, "colour"] = ["pink", "NA", "RED", ""]
    rows.loc[:1, "b"] = [np.inf, np.nan]
    for id in experiment.models().index:
        assert_exports(
            experiment.create_model(id, **FEW_TREES.get(id, {}), **QUIET), rows, tmp_path
        )


@pytest.mark.parametrize("classes", [(True, False), (3, 1, 2)])
def test_every_combination(start, mixed, tmp_path, classes):
    exp = start(mixed(classes), fold=2)
    blend = exp.blend_models(["lr", "ridge", "dt"], weights=[2, 1, 1], **QUIET)
    models = [
        blend,
        exp.stack_models([blend, "svm"], **QUIET),
        exp.ensemble_model("dt", n_estimators=3, **QUIET),
        exp.ensemble_model("nb", "Boosting", n_estimators=3, **QUIET),
        *(exp.calibrate_model("nb", m, **QUIET) for m in ("sigmoid", "isotonic", "temperature")),
    ]
    if len(classes) == 2:
        models.append(exp.optimize_threshold(blend, costs={"fp": 1, "fn": 4}, **QUIET))
        models.append(exp.optimize_threshold(exp.create_model("ridge", **QUIET), **QUIET))
    for model in models:
        assert_exports(model, mixed(classes, seed=1), tmp_path)


@pytest.mark.parametrize(
    "options",
    [
        {"pca": True, "transformation": True, "remove_multicollinearity": True},
        {"transformation": True, "transformation_method": "quantile", "mark_missing": False},
        {"feature_selection": True, "n_features_to_select": 3, "normalize_method": "robust"},
        {"preprocess": False, "ignore_features": ["a", "colour", "_0", "size", "shop id"]},
    ],
    ids=lambda options: next(iter(options)),
)
def test_preprocessing(start, mixed, tmp_path, options):
    model = start(mixed(), fold=2, **options).create_model("lr", **QUIET)
    assert_exports(model, mixed(seed=1), tmp_path)


@pytest.mark.parametrize("id", ["lr", "ridge"])
def test_a_class_that_training_lacked(start, make_table, tmp_path, id):
    table = make_table(120, ("a", "b", "c"))
    seen = table[table["y"] != "a"]
    model = start(table, fold=2).create_model(id, **QUIET).fit(seen, seen["y"])
    assert len(model.classes_) == 3
    assert_exports(model, table, tmp_path)


@pytest.mark.parametrize("method", [None, "yeo-johnson", "quantile"])
def test_regression(mixed, tmp_path, method):
    table, rows = mixed(), mixed(seed=1)
    table["y"] = 1000 * np.exp(table["b"] / 200 + (table["colour"] == "red"))
    options = {"transform_target": True, "transform_target_method": method} if method else {}
    exp = RegressionExperiment().setup(table, "y", fold=2, **QUIET, **options)
    blend = exp.blend_models(["ridge", "dt"], weights=[2, 1], **QUIET)
    for model in (blend, exp.stack_models([blend, "knn"], **QUIET)):
        found = run(export(model, tmp_path / "model"), rows)
        assert list(found) == ["label"]
        np.testing.assert_allclose(found["label"], model.predict(rows), rtol=1e-6)


def test_percentages_are_given_as_fractions(start, make_table, tmp_path):
    table = make_table(120)
    written = table.assign(b=table["b"].map("{}%".format))
    model = start(written, fold=2).create_model("lr", **QUIET)
    found = run(export(model, tmp_path / "model"), table.assign(b=table["b"] / 100))
    np.testing.assert_allclose(found["probabilities"], model.predict_proba(written))


def test_the_file_is_valid_and_describes_itself(experiment, mixed, tmp_path):
    path = export(experiment.create_model("dt", **QUIET), tmp_path / "new" / "v1.2")
    assert path == tmp_path / "new" / "v1.2.onnx"
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    inputs = [(each.name, each.type, each.shape) for each in session.get_inputs()]
    assert inputs == [
        (name, f"tensor({'double' if name in 'ab' else 'string'})", ["N"])
        for name in mixed().columns.drop("y")
    ]
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == ["no", "yes"]
    with pytest.raises(Exception, match="size"):
        run(path, mixed().assign(size="XXL"))


def test_what_onnx_cannot_hold_is_refused_by_name(start, make_table, experiment, tmp_path):
    table = make_table(120)
    dated = table.assign(
        opened=pd.date_range("2020-01-01", periods=120)
        .to_series()
        .sample(frac=1, random_state=0)
        .to_numpy()
    )
    worded = table.assign(remark=table["colour"] + " is my colour")
    tied = table[["colour", "y"]]
    models = {
        "dates in 'opened'": start(dated, time_column=False).create_model("nb", **QUIET),
        "text in 'remark'": start(worded, text_features=["remark"]).create_model("nb", **QUIET),
        "'label'": start(table.rename(columns={"a": "label"})).create_model("nb", **QUIET),
        "custom_pipeline.*FunctionTransformer": start(
            table, custom_pipeline=FunctionTransformer(np.abs)
        ).create_model("nb", **QUIET),
        "Mine is your own code": experiment.create_model(Mine(), **QUIET),
        "HistGradient": experiment.create_model(
            HistGradientBoostingClassifier(max_iter=2), **QUIET
        ),
        "equally near": start(tied, fold_groups=False).create_model("knn", **QUIET),
    }
    (tmp_path / "model.onnx").write_text("earlier")
    for named, model in models.items():
        with pytest.raises(InputError, match=f"cannot be exported.*{named}"):
            export(model, tmp_path / "model")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_graph_that_disagrees_is_not_written(experiment, tmp_path, monkeypatch):
    model, usual = experiment.create_model("nb", **QUIET), GaussianNB.predict_proba
    monkeypatch.setattr(GaussianNB, "predict_proba", lambda self, X: usual(self, X) * 0.999)
    with pytest.raises(InputError, match="differ from the model's by up to"):
        export(model, tmp_path / "model")
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore:.*converge")
@pytest.mark.parametrize("classes", [("no", "yes"), "abc"])
def test_the_searchs_blend_exports_saves_and_refits(start, mixed, tmp_path, clock, classes):
    clock.seconds_per_fit = 0.8
    experiment, rows = start(mixed(classes), fold=2), mixed(classes, seed=1)
    model = experiment.auto_model("Log Loss", 1, **QUIET)
    assert "half product" in repr(model)
    assert_exports(model, rows, tmp_path)
    _, path = experiment.save_model(model, tmp_path / "saved", **QUIET)
    assert (
        experiment.load_model(path, **QUIET).predict_proba(rows) == model.predict_proba(rows)
    ).all()
    assert experiment.finalize_model(model).score(rows, rows["y"]) > 0.6
