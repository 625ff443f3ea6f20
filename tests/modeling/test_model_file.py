"""Saved models: every kind comes back whole, and a bad file is refused with its cause."""

import hashlib
import importlib.util
import json
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier

from automl import InputError, load_model, predict_model, read_manifest, save_model

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format-1"
PREDICT_ALL = """
import pathlib, pandas, automl
rows = pandas.read_csv("rows.csv")
for path in pathlib.Path().glob("*.automl"):
    model = automl.load_model(path, verbose=False)
    automl.predict_model(model, rows, round=12, verbose=False).to_csv(path.with_suffix(".csv"))
"""


class Centre(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.means_ = X.mean()
        return self

    def transform(self, X):
        return X - self.means_


class KeepsTable(Centre):
    def fit(self, X, y=None):
        self.table_ = X
        return super().fit(X)


def halve(values):
    return values / 2


def predicted(model, rows):
    return predict_model(model, rows, round=12, verbose=False)


def round_trip(model, folder, rows, **loading):
    save_model(model, folder / "model", verbose=False)
    loaded = load_model(folder / "model", verbose=False, **loading)
    pd.testing.assert_frame_equal(predicted(loaded, rows), predicted(model, rows))
    return loaded


def rewrite(path, change, *, seal=False):
    """Edit a file's members, and with `seal` bring its checksums up to date."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    sums = members.pop("checksums.json")
    change(members)
    if seal:
        sums = json.dumps({k: hashlib.sha256(v).hexdigest() for k, v in members.items()})
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in {**members, "checksums.json": sums}.items():
            archive.writestr(name, content)


def edited(member, **values):
    return lambda members: members.update(
        {member: json.dumps(json.loads(members[member]) | values).encode()}
    )


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """Tiny fits in this process are far slower on several threads when the machine is busy."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="module")
def table(make_table):
    return make_table(90)


@pytest.fixture(scope="module")
def experiment(start, table):
    return start(table, fold=2)


@pytest.fixture
def saved(experiment, tmp_path):
    model = experiment.create_model("lr", verbose=False)
    return Path(save_model(model, tmp_path / "lr", verbose=False)[1])


def test_every_registry_model_goes_from_compare_to_a_new_process(experiment, table, tmp_path):
    ids = experiment.models().index.tolist()
    few_trees = experiment.create_model("catboost", iterations=10, verbose=False)
    include = [few_trees if id == "catboost" else id for id in ids]
    models = experiment.compare_models(include, n_select=len(ids), verbose=False)
    assert len(models) == len(ids) >= 19
    finals = []
    for number, model in enumerate(models):
        cut = experiment.optimize_threshold(model, verbose=False)
        assert experiment.plot_model(cut, "confusion_matrix").axes
        finals.append(experiment.finalize_model(cut, verbose=False))
        save_model(finals[-1], tmp_path / str(number), verbose=False)
    assert experiment.plot_model(models, "auc").axes
    table.to_csv(tmp_path / "rows.csv", index=False)
    strict = ["-W", "error", "-W", "ignore:numpy.isfortran"]  # As in pyproject.toml.
    subprocess.run([sys.executable, *strict, "-c", PREDICT_ALL], cwd=tmp_path, check=True)
    for number, model in enumerate(finals):
        found = pd.read_csv(tmp_path / f"{number}.csv", index_col=0)
        pd.testing.assert_frame_equal(found, predicted(model, table), obj=model.name)


@pytest.mark.parametrize(
    ("id", "engine"), [("gbc", "lightgbm"), *((id, "sklearnex") for id in ("rf", "et", "knn"))]
)
def test_other_engines(experiment, table, tmp_path, id, engine):
    if engine == "sklearnex" and not importlib.util.find_spec(engine):
        pytest.skip("needs the intelex extra")
    model = experiment.create_model(id, engine=engine, verbose=False)
    assert round_trip(model, tmp_path, table).name == model.name


@pytest.mark.parametrize("classes", [("no", "yes"), (3, 1, 2)])
def test_every_combination_comes_back_whole(start, make_table, tmp_path, classes):
    table = make_table(120, classes)
    exp, quiet = start(table, fold=2), {"verbose": False}
    blend = exp.blend_models(["lr", "ridge", "dt"], **quiet)
    models = [
        blend,
        exp.blend_models(["lr", "nb"], weights=[1, 0], **quiet),
        exp.stack_models([blend, "svm"], "lightgbm", **quiet),
        exp.ensemble_model("dt", n_estimators=3, **quiet),
        exp.ensemble_model("dt", "Boosting", n_estimators=3, **quiet),
        exp.tune_model("nb", n_iter=2, choose_better=False, **quiet),
        *(exp.calibrate_model("ridge", m, **quiet) for m in ("sigmoid", "isotonic", "temperature")),
    ]
    if len(classes) == 2:
        models.append(exp.optimize_threshold(blend, costs={"fp": 1, "fn": 4}, **quiet))
    for model in [*models, exp.finalize_model(models[2], **quiet)]:
        loaded = round_trip(model, tmp_path, table)
        assert (loaded.origin_, loaded.threshold) == (model.origin_, model.threshold)
        refits = [clone(each).fit(table, table["y"]).predict(table) for each in (loaded, model)]
        assert refits[0].tolist() == refits[1].tolist()


@pytest.mark.parametrize(
    "options",
    [
        {"pca": True, "transformation": True, "remove_multicollinearity": True},
        {"feature_selection": True, "n_features_to_select": 2, "normalize_method": "robust"},
        {"fix_imbalance": True, "fix_imbalance_method": "smote", "max_encoding_ohe": 2},
        {"fix_imbalance": True, "fix_imbalance_method": "own sampler"},
        {"custom_pipeline": [("best", SelectKBest(k=2))]},
        {
            "preprocess": False,
            "custom_pipeline": make_column_transformer(
                (OneHotEncoder(), ["colour"]), (SimpleImputer(), pd.Index(["a", "b"]))
            ),
        },
    ],
    ids=lambda options: next(iter(options)),
)
def test_a_loaded_model_works_in_an_experiment_with_the_same_setup(start, table, tmp_path, options):
    if "fix_imbalance" in options:
        samplers = pytest.importorskip("imblearn.under_sampling")
        if options["fix_imbalance_method"] == "own sampler":
            options = options | {"fix_imbalance_method": samplers.RandomUnderSampler()}
    first, second = start(table, fold=2, **options), start(table, fold=2, **options)
    model = first.create_model("nb", verbose=False)
    loaded = round_trip(model, tmp_path, table)
    pd.testing.assert_frame_equal(second.get_predictions(loaded), first.get_predictions(model))
    assert len(second.predict_model(loaded, verbose=False)) == len(second.get_config("test"))


def test_a_loaded_final_model_may_not_score_the_holdout(experiment, table, tmp_path):
    final = experiment.finalize_model(experiment.create_model("lr", verbose=False), verbose=False)
    with pytest.raises(InputError, match="finalized"):
        experiment.predict_model(round_trip(final, tmp_path, table))


@pytest.mark.parametrize(
    "estimator",
    [
        HistGradientBoostingClassifier(max_iter=3),
        GridSearchCV(LogisticRegression(), {"C": [1, 2]}, scoring="f1", cv=StratifiedKFold(2)),
        VotingClassifier([("x", XGBClassifier(n_estimators=3)), ("l", LogisticRegression())]),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_library_estimators_need_no_trust(experiment, table, tmp_path, estimator):
    round_trip(experiment.create_model(estimator, verbose=False), tmp_path, table)
    assert read_manifest(tmp_path / "model")["own_code"] == []


def test_own_code_loads_only_when_trusted(start, table, tmp_path):
    steps = [Centre(), FunctionTransformer(halve)]
    model = start(table, fold=2, custom_pipeline=steps).create_model("nb", verbose=False)
    round_trip(model, tmp_path, table, trusted=[Centre, f"{__name__}.halve"])
    assert read_manifest(tmp_path / "model")["own_code"] == [
        f"{__name__}.Centre",
        f"{__name__}.halve",
    ]
    with pytest.raises(InputError, match=r"uses '\w+\.halve'.*trusted="):
        load_model(tmp_path / "model", trusted=Centre)
    with pytest.raises(InputError, match="trusted must list"):
        load_model(tmp_path / "model", trusted=True)


def test_the_manifest_does_not_decide_what_is_trusted(start, table, tmp_path):
    model = start(table, fold=2, custom_pipeline=Centre()).create_model("nb", verbose=False)
    path = save_model(model, tmp_path / "model", verbose=False)[1]
    rewrite(path, edited("manifest.json", own_code=[]), seal=True)
    with pytest.raises(InputError, match="Centre"):
        load_model(path)


@pytest.mark.parametrize(
    ("step", "named"),
    [(FunctionTransformer(lambda x: x), "<lambda>"), (KeepsTable(), "KeepsTable.*DataFrame")],
)
def test_a_part_that_cannot_be_stored_is_refused_by_name(experiment, saved, step, named):
    before = saved.read_bytes()
    model = experiment.create_model(make_pipeline(step, LogisticRegression()), verbose=False)
    with pytest.raises(InputError, match=named):
        save_model(model, saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_the_file_holds_no_path_module_of_ours_or_row(experiment, table, tmp_path):
    cached = make_pipeline(StandardScaler(), LogisticRegression(), memory=str(tmp_path / "cache"))
    path = save_model(
        experiment.create_model(cached, verbose=False), tmp_path / "m", verbose=False
    )[1]
    with zipfile.ZipFile(path) as archive:
        content = b"".join(archive.read(name) for name in archive.namelist())
        rows = json.loads(archive.read("model.json"))["check"]["rows"]
    assert str(tmp_path).encode() not in content
    assert b"automl." not in content
    assert pd.DataFrame(rows).merge(table, on=["a", "b"]).empty


def test_names_and_the_manifest(experiment, tmp_path, capsys):
    model = experiment.create_model("lr", probability_threshold=0.3, verbose=False)
    save_model(model, tmp_path / "new" / "v1.2")
    assert "v1.2.automl" in capsys.readouterr().out
    manifest = read_manifest(tmp_path / "new" / "v1.2.automl")
    assert (manifest["format"], manifest["threshold"]) == (3, 0.3)
    assert (manifest["classes"], manifest["positive_class"]) == (["no", "yes"], "yes")
    assert [column["name"] for column in manifest["columns"]] == ["a", "b", "colour"]
    assert manifest["scores"]["AUC"] == pytest.approx(experiment.pull().loc["Mean", "AUC"])
    assert "scikit-learn" in manifest["libraries"]
    with pytest.raises(InputError, match="no model file"):
        load_model(tmp_path / "new" / "v1")
    with pytest.raises(InputError, match="cannot be written"):
        save_model(model, tmp_path / "new" / "v1.2.automl" / "inside")
    with pytest.raises(InputError, match="Expected one fitted model"):
        save_model([model], tmp_path / "list")


def test_a_damaged_file_is_refused(saved):
    whole = saved.read_bytes()
    middle = len(whole) // 2
    flipped = whole[:middle] + bytes(20) + whole[middle + 20 :]
    for content in (b"", whole[:middle], whole[:-30], flipped, pickle.dumps({})):
        saved.write_bytes(content)
        with pytest.raises(InputError, match="damaged, cut short or not a model file"):
            load_model(saved)


@pytest.mark.parametrize(
    "change",
    [
        edited("manifest.json", threshold=0.9),
        edited("model.json", average="micro"),
        lambda members: members.pop("objects.skops"),
        lambda members: members.update(extra=b""),
    ],
)
def test_an_altered_file_is_refused(saved, change):
    rewrite(saved, change)
    with pytest.raises(InputError, match="altered"):
        load_model(saved)


def test_a_newer_file_is_refused_and_its_manifest_opens(saved):
    rewrite(saved, edited("manifest.json", format=99))
    with pytest.raises(InputError, match=r"newer release.*Upgrade"):
        load_model(saved)
    assert read_manifest(saved)["format"] == 99


def test_other_versions_load_while_the_check_rows_agree(saved):
    rewrite(saved, edited("manifest.json", libraries={"scikit-learn": "1.0.2"}), seal=True)
    assert load_model(saved, verbose=False).name == "Logistic Regression"

    def shift(members):
        check = json.loads(members["model.json"])["check"]
        check["rows"]["a"] = [value + 1 for value in check["rows"]["a"]]
        edited("model.json", check=check)(members)

    rewrite(saved, shift, seal=True)
    with pytest.raises(InputError, match=r"differently.*pip install scikit-learn==1\.0\.2"):
        load_model(saved)


@pytest.mark.parametrize("name", ["blend", "stack"])
def test_files_of_format_1_still_open(name):
    rows = pd.read_csv(FIXTURES / "table.csv")
    model = load_model(FIXTURES / name, verbose=False)
    expected = pd.read_csv(FIXTURES / f"{name}-scores.csv")
    np.testing.assert_allclose(model.predict_proba(rows.head(len(expected))), expected, atol=1e-6)
    assert len(clone(model).fit(rows, rows[read_manifest(FIXTURES / name)["target"]]).classes_) > 1
