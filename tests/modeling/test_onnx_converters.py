"""Each converter answers as the library's own estimator does."""

import importlib
import importlib.util
import pickle
import warnings

import numpy as np
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, linear_model, preprocessing, svm, tree
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.feature_selection import SelectKBest
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier, XGBRegressor

from automl import InputError
from automl.modeling.file.objects import archived, dump
from automl.modeling.file.substitutes import Converted

RANDOM = np.random.default_rng(0)
# Two smooth columns, codes of a category, and a column with many equal values.
X = np.column_stack(
    [RANDOM.normal(size=(400, 2)), RANDOM.integers(6, size=400), RANDOM.poisson(1, 400) / 10]
)
SIGNAL = X[:, 0] - X[:, 1] + 2 * np.isin(X[:, 2], [1, 4]) + RANDOM.normal(size=400)
TRAIN = slice(150)
FEW = {"n_estimators": 5}
CAT = {"iterations": 5, "verbose": False, "allow_writing_files": False, "thread_count": 1}
LIGHT = {"n_estimators": 8, "verbose": -1, "min_child_samples": 5}

CLASSIFIERS = [
    linear_model.LogisticRegression(),
    linear_model.RidgeClassifier(),
    *(linear_model.SGDClassifier(loss, alpha=0.1) for loss in ("log_loss", "modified_huber")),
    linear_model.SGDClassifier(average=True),
    LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.1),
    QuadraticDiscriminantAnalysis(),
    GaussianNB(),
    *(DummyClassifier(strategy=s, constant=1) for s in ("prior", "most_frequent", "constant")),
    *(MLPClassifier((5, 3), name, max_iter=20) for name in ("relu", "tanh", "logistic")),
    KNeighborsClassifier(weights="distance"),
    KNeighborsClassifier(4, p=1),
    svm.SVC(kernel="poly"),
    *(CalibratedClassifierCV(svm.SVC(), method=m, cv=2) for m in ("sigmoid", "isotonic")),
    GaussianProcessClassifier(),
    tree.DecisionTreeClassifier(min_samples_split=1000),
    ensemble.RandomForestClassifier(**FEW, class_weight="balanced", min_samples_leaf=3),
    ensemble.ExtraTreesClassifier(**FEW),
    ensemble.GradientBoostingClassifier(**FEW, subsample=0.7),
    ensemble.AdaBoostClassifier(GaussianNB(), **FEW),
    ensemble.AdaBoostClassifier(tree.DecisionTreeClassifier(), **FEW),
    ensemble.BaggingClassifier(linear_model.RidgeClassifier(), **FEW, max_features=3),
    ensemble.BaggingClassifier(KNeighborsClassifier(1), n_estimators=9, max_samples=3),
    ensemble.BaggingClassifier(LGBMClassifier(**LIGHT), n_estimators=2),
    ensemble.BaggingClassifier(CatBoostClassifier(**CAT), n_estimators=2),
    LGBMClassifier(**LIGHT, boosting_type="rf", subsample=0.6, subsample_freq=1),
    LGBMClassifier(**LIGHT | {"min_child_samples": 1000}),
    XGBClassifier(**FEW, num_parallel_tree=2, subsample=0.7, gamma=1),
    CatBoostClassifier(**CAT),
]
REGRESSORS = [
    *(
        getattr(linear_model, name)()
        for name in [
            "LinearRegression",
            "Lasso",
            "Ridge",
            "ElasticNet",
            "Lars",
            "LassoLars",
            "SGDRegressor",
            "OrthogonalMatchingPursuit",
            "BayesianRidge",
            "HuberRegressor",
            "ARDRegression",
            "RANSACRegressor",
            "PoissonRegressor",
            "GammaRegressor",
        ]
    ),
    linear_model.TheilSenRegressor(max_subpopulation=50),
    *(KernelRidge(kernel=kernel) for kernel in ("linear", "rbf")),
    svm.SVR(),
    KNeighborsRegressor(weights="distance"),
    MLPRegressor(hidden_layer_sizes=(5,), max_iter=20),
    DummyRegressor(),
    tree.DecisionTreeRegressor(),
    ensemble.RandomForestRegressor(**FEW),
    ensemble.ExtraTreesRegressor(**FEW),
    ensemble.AdaBoostRegressor(**FEW),
    ensemble.BaggingRegressor(svm.SVR(), **FEW),
    *(ensemble.GradientBoostingRegressor(**FEW, loss=loss) for loss in ("squared_error", "huber")),
    *(LGBMRegressor(**LIGHT, objective=name) for name in ("l2", "l1", "poisson")),
    *(XGBRegressor(**FEW, objective=name) for name in ("reg:squarederror", "reg:tweedie")),
    CatBoostRegressor(**CAT),
    *(
        TransformedTargetRegressor(linear_model.Ridge(), transformer=step)
        for step in (
            preprocessing.PowerTransformer(),
            preprocessing.QuantileTransformer(n_quantiles=50, output_distribution="normal"),
        )
    ),
]
TRANSFORMERS = [
    preprocessing.StandardScaler(),
    preprocessing.MinMaxScaler(clip=True),
    preprocessing.MaxAbsScaler(),
    preprocessing.RobustScaler(),
    preprocessing.PowerTransformer(),
    preprocessing.QuantileTransformer(n_quantiles=100),
    preprocessing.QuantileTransformer(n_quantiles=100, output_distribution="normal"),
    *(preprocessing.SplineTransformer(4, k, include_bias=k < 3) for k in (1, 2, 3)),
    make_pipeline(preprocessing.StandardScaler(), PCA(2, whiten=True)),
]


def name(estimator):
    return type(estimator).__name__


def classes(count):
    return np.searchsorted(np.quantile(SIGNAL, np.arange(1, count) / count), SIGNAL)


@pytest.fixture(autouse=True)
def quiet_libraries():
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        yield


def fitted(estimator, y, rows=X, **arguments):
    estimator = clone(estimator)
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    return estimator.fit(rows[TRAIN], y[TRAIN], **arguments)


def assert_converts(estimator, rows=X):
    twin = Converted.of(archived(estimator))
    scored = ("predict_proba", "decision_function", "transform", "predict")
    assert next(each for each in scored if hasattr(estimator, each)) in twin.methods
    for method in twin.methods:
        if hasattr(estimator, method):
            found, expected = getattr(twin, method)(rows), getattr(estimator, method)(rows)
            np.testing.assert_allclose(found, np.squeeze(expected), 1e-6, 1e-6, err_msg=method)
    return twin


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=name)
def test_classifiers(estimator, count):
    assert_converts(fitted(estimator, classes(count)))


@pytest.mark.parametrize("estimator", REGRESSORS, ids=name)
def test_regressors(estimator):
    model = fitted(estimator, 1000 * np.exp(SIGNAL / 3))
    assert_converts(model)
    assert dump([model])[1] == [], "it should load without `trusted`"


@pytest.mark.parametrize("k", [1, 3, 5, 99, "all"])
def test_best_columns_with_equal_and_constant_ones(k):
    rows = np.column_stack([np.zeros(len(X)), SIGNAL, X[:, :2], SIGNAL, np.ones(len(X))])
    selector = fitted(SelectKBest(k=k), classes(2), rows)
    found = Converted.of(archived(selector)).transform(rows * np.arange(1, 7))
    assert np.allclose(np.squeeze(found), np.squeeze(selector.transform(rows * np.arange(1, 7))))


@pytest.mark.parametrize("step", TRANSFORMERS, ids=name)
def test_transformers(step):
    assert_converts(fitted(step, SIGNAL))


@pytest.mark.parametrize("gaps_in_training", [False, True])
@pytest.mark.parametrize(
    "estimator",
    [
        tree.DecisionTreeClassifier(),
        LGBMClassifier(**LIGHT),
        XGBClassifier(**FEW),
        CatBoostClassifier(**CAT, nan_mode="Max"),
    ],
    ids=name,
)
def test_trees_send_gaps_the_same_way(estimator, gaps_in_training):
    gappy = np.where(np.random.default_rng(1).random(X.shape) < 0.2, np.nan, X)
    assert_converts(fitted(estimator, classes(2), gappy if gaps_in_training else X), gappy)


def test_values_at_a_threshold_go_the_same_way():
    model = fitted(tree.DecisionTreeRegressor(), SIGNAL, X[:, :1])
    cuts = model.tree_.threshold[model.tree_.feature == 0]
    single = cuts.astype(np.float32)
    halfway = [(single.astype(float) + np.nextafter(single, np.float32(s))) / 2 for s in (-9, 9)]
    assert_converts(model, np.concatenate([cuts, single, *halfway])[:, None])


def test_lightgbms_own_categories():
    estimator = LGBMClassifier(**LIGHT, min_data_per_group=5, cat_smooth=1)
    model = fitted(estimator, classes(3), categorical_feature=[2])
    assert "cat_threshold" in model.booster_.model_to_string()
    rows = X.copy()
    rows[:4, 2] = [-1, 40, 1000, np.nan]
    assert_converts(model, rows)


@pytest.mark.skipif(not importlib.util.find_spec("sklearnex"), reason="needs the intelex extra")
@pytest.mark.parametrize("kind", ["RandomForest", "ExtraTrees"])
def test_intelex_forests(kind):
    forests = importlib.import_module("sklearnex.ensemble")
    assert_converts(fitted(getattr(forests, f"{kind}Classifier")(**FEW), classes(3)))
    regressor = fitted(getattr(forests, f"{kind}Regressor")(**FEW), SIGNAL)
    assert_converts(regressor)
    assert dump([regressor])[1] == []


@pytest.mark.parametrize(
    "kind",
    [
        ensemble.RandomForestClassifier,
        ensemble.AdaBoostClassifier,
        ensemble.GradientBoostingClassifier,
    ],
)
def test_a_converted_ensemble_keeps_its_importances_and_pickles(kind):
    model = fitted(kind(**FEW), classes(3))
    twin = pickle.loads(pickle.dumps(assert_converts(model)))
    np.testing.assert_allclose(twin.feature_importances_, model.feature_importances_)
    np.testing.assert_array_equal(twin.predict(X), model.predict(X))


@pytest.mark.parametrize(
    ("estimator", "named"),
    [
        (DummyClassifier(strategy="stratified"), "strategy='stratified'"),
        (KNeighborsClassifier(metric="cosine"), "metric='cosine'"),
        (LGBMClassifier(**LIGHT, linear_tree=True), "linear_tree"),
        (CatBoostClassifier(**CAT, grow_policy="Depthwise"), "symmetric"),
        (ensemble.HistGradientBoostingClassifier(max_iter=2), "HistGradientBoostingClassifier"),
    ],
)
def test_what_has_no_converter_is_refused_by_name(estimator, named):
    with pytest.raises(InputError, match=named):
        Converted.of(archived(fitted(estimator, classes(2))))
