"""Preprocessing suits each model, and learns nothing from the rows that it is scored on."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    PowerTransformer,
    StandardScaler,
)

from automl import InputError


def auc(experiment, *models):
    experiment.compare_models(list(models), verbose=False)
    return experiment.pull()["AUC"]


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        ({}, [SimpleImputer(), StandardScaler()]),
        (
            {"numeric_imputation": "median", "normalize_method": "minmax"},
            [SimpleImputer(strategy="median"), MinMaxScaler()],
        ),
        (
            {"numeric_imputation": 9, "transformation": True},
            [SimpleImputer(strategy="constant", fill_value=9), PowerTransformer()],
        ),
        ({"pca": True, "pca_components": 1}, [SimpleImputer(), StandardScaler(), PCA(1)]),
    ],
)
def test_steps_equal_a_pipeline_fitted_in_each_fold(make_table, start, options, steps):
    table = make_table().drop(columns="colour")
    table.loc[::5, "a"] = np.nan
    experiment = start(table, mark_missing=False, **options)
    X, y = experiment.get_config("X_train"), experiment.get_config("y_train")
    plain = cross_val_score(
        make_pipeline(*steps, LogisticRegression()), X, y, cv=3, scoring="roc_auc"
    )
    assert auc(experiment, "lr")["lr"] == pytest.approx(plain.mean(), abs=1e-9)


def test_a_many_valued_category_cannot_leak_but_can_help(start):
    rng = np.random.default_rng(0)
    level = rng.integers(31, size=600)
    table = pd.DataFrame({"level": [f"v{each}" for each in level], "y": rng.integers(2, size=600)})
    assert auc(start(table), "lr", "dt", "lightgbm").between(0.4, 0.6).all()
    assert (auc(start(table.assign(y=level % 2)), "lr", "dt") > 0.99).all()


@pytest.mark.parametrize("method", ["classic", "univariate"])
def test_feature_selection_never_sees_validation_rows(start, method):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(100, 2000))).assign(y=np.arange(100) % 2)
    options = {"feature_selection_method": method, "n_features_to_select": 10}
    experiment = start(table, feature_selection=True, **options)
    assert 0.3 < auc(experiment, "lr")["lr"] < 0.7
    assert experiment.get_config("X_train_transformed").shape == (70, 10)


def test_one_of_two_collinear_columns_is_dropped(make_table, start):
    table = make_table().assign(twin=lambda t: 2 * t["a"] + 1)
    columns = start(table, remove_multicollinearity=True).get_config("X_train_transformed").columns
    assert len({"a", "twin"} & set(columns)) == 1
    assert "b" in columns


def test_awkward_names_and_values_reach_no_booster(make_table, start):
    table = make_table().rename(columns={"a": '年齢 [a<b]: {"x"},'})
    table["colour"] = table["colour"].map({"red": "赤[1]", "green": "<緑>", "blue": '"青",'})
    experiment = start(table)
    assert (auc(experiment, "lightgbm", "xgboost") > 0.8).all()
    assert "colour_赤[1]" in experiment.get_config("X_train_transformed")


def test_booleans_and_pandas_categories_give_the_plain_result(make_table, start):
    table = make_table()
    flags = table.assign(a=table["a"] > 0, b=table["b"] > 0).drop(columns="colour")
    assert auc(start(flags), "lr").equals(auc(start(flags.astype({"a": int, "b": int})), "lr"))
    typed = table.astype({"colour": "category", "y": "category", "a": "Float64"})
    assert auc(start(typed), "lr", "dt").equals(auc(start(table), "lr", "dt"))


def test_dates_and_text_in_either_script_carry_their_signal(start):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300)
    filler = ["".join(rng.choice(list("あいうえおかきくけこ"), 12)) for _ in y]
    columns = {
        "when": pd.Timestamp("2024-01-01")
        + pd.to_timedelta(7 * rng.integers(50, size=300) + 5 * y, "D"),
        "english": [
            f"order {n} was {['awful', 'lovely'][k]} on the whole" for n, k in enumerate(y)
        ],
        "japanese": [
            f"この商品は{['最悪', '最高'][k]}でした{f}" for f, k in zip(filler, y, strict=True)
        ],
    }
    for name, values in columns.items():
        assert auc(start(pd.DataFrame({name: values, "y": y})), "dt")["dt"] > 0.99, name


def test_gaps_in_a_category_can_be_a_level(make_table, start):
    table = make_table()
    table.loc[::4, "colour"] = None
    encoded = start(table, categorical_imputation="unknown").get_config("X_train_transformed")
    assert "colour_unknown" in encoded
    assert "colour_unknown" not in start(table).get_config("X_train_transformed")


def test_custom_pipeline_gets_named_columns(make_table, start):
    only_b = FunctionTransformer(lambda frame: frame[["b"]])
    narrowed = auc(start(make_table(), custom_pipeline=[("only b", only_b)]), "lr")
    assert narrowed.equals(auc(start(make_table()[["b", "y"]]), "lr"))


def test_without_preprocessing_the_users_pipeline_gets_the_typed_table(make_table, start):
    experiment = start(make_table(), preprocess=False)
    encode = make_column_transformer((OneHotEncoder(), ["colour"]), remainder=StandardScaler())
    scores = auc(experiment, make_pipeline(encode, LogisticRegression()), "lr")
    assert scores["Pipeline"] > 0.85
    assert "'colour' must be encoded" in experiment.pull().loc["lr", "Status"]


def test_too_wide_an_encoding_is_refused(start):
    table = pd.DataFrame(
        {"code": [f"c{i // 2}" for i in range(60_000)], "y": np.arange(60_000) % 2}
    )
    with pytest.raises(InputError, match="Lower max_encoding_ohe"):
        start(table, max_encoding_ohe=-1, categorical_features=["code"])


@pytest.mark.parametrize("method", ["weights", "smote", "sampler"])
def test_fixing_imbalance_lifts_recall_and_repeats(make_table, start, method):
    if method != "weights":
        samplers = pytest.importorskip("imblearn.over_sampling")
        method = samplers.RandomOverSampler() if method == "sampler" else method
    table, boards = make_table(600, share=0.08), []
    for options in ({}, *2 * [{"fix_imbalance": True, "fix_imbalance_method": method}]):
        experiment = start(table, **options)
        experiment.compare_models(["lr", "lda", "dummy"], sort="Accuracy", verbose=False)
        boards.append(experiment.pull()[["Accuracy", "AUC", "Recall"]].sort_index())
    assert (boards[1]["Recall"] - boards[0]["Recall"])[["lr", "lda"]].min() > 0.2
    assert boards[1].loc["dummy"].equals(boards[0].loc["dummy"])
    pd.testing.assert_frame_equal(boards[1], boards[2], check_exact=True)


def test_weights_reach_the_fits_and_the_scores(make_table, start):
    table = make_table(share=0.3).assign(w=lambda t: np.where(t["y"] == "yes", 9.0, 1.0))
    experiment = start(table, sample_weight="w")
    experiment.compare_models(["dummy", "knn"], verbose=False)
    board = experiment.pull()
    assert board.loc["dummy", "Recall"] == 1
    assert board.loc["dummy", "Accuracy"] == pytest.approx(2.7 / 3.4)
    assert board.loc["knn", "Status"] == "skipped: it cannot take sample weights"
    assert "w" not in experiment.get_config("X_train_transformed")
