"""The built-in models. Adding one is adding a record here."""

import importlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from automl import compat
from automl.modeling.recipe import BASELINE
from automl.modeling.spec import ModelSpec, Range, Size, Space


def _make(path: str, **params: Any) -> Callable[[], Any]:
    """A factory that imports its library only when it is called."""
    module, _, name = path.rpartition(".")

    def make() -> Any:
        kind = getattr(importlib.import_module(module), name)
        return kind(**compat.local_params(kind, params))

    return make


def _lightgbm(**params: Any) -> Callable[[], Any]:
    # Left to itself LightGBM picks its layout by a timing test, and results could vary.
    return _make("lightgbm.LGBMClassifier", verbose=-1, force_row_wise=True, **params)


def _rbf_svm() -> Any:
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.svm import SVC

    return CalibratedClassifierCV(SVC(), cv=3, ensemble=False)


def _forest_bytes(size: Size) -> float:
    """A hundred fully grown trees on noisy labels."""
    return size.matrix_bytes + 100 * 0.7 * size.rows * (64 + 8 * size.classes)


def _with_intelex(spec: ModelSpec, path: str, **params: Any) -> ModelSpec:
    faster = replace(
        spec,
        name=f"{spec.name} (intelex)",
        factory=_make(path, **params),
        library="sklearnex",
        extra="intelex",
    )
    return replace(spec, engines=(faster,))


_FOREST_SPACE: Space = {
    "max_features": Range(0.1, 0.5, log=True),
    "min_samples_leaf": Range(1, 20, log=True),
    "class_weight": [None, "balanced"],
}
_BOOSTING_SPACE: Space = {
    "n_estimators": Range(40, 300, log=True),
    "learning_rate": Range(0.02, 0.2, log=True),
}
_GBC_SPACE: Space = {**_BOOSTING_SPACE, "max_depth": Range(1, 6)}

BUILT_IN = (
    ModelSpec(
        "lr",
        "Logistic Regression",
        _make("sklearn.linear_model.LogisticRegression", max_iter=1000),
        "scaled",
        order=1,
        space={"C": Range(1e-3, 100.0, log=True), "class_weight": [None, "balanced"]},
    ),
    _with_intelex(
        ModelSpec(
            "knn",
            "K Neighbors Classifier",
            _make("sklearn.neighbors.KNeighborsClassifier"),
            "scaled",
            order=14,
            space={"n_neighbors": Range(1, 50, log=True), "weights": ["uniform", "distance"]},
            most_rows=100_000,
        ),
        "sklearnex.neighbors.KNeighborsClassifier",
        algorithm="brute",  # Its k-d tree misses near rows where many share a value.
    ),
    ModelSpec(
        "nb",
        "Naive Bayes",
        _make("sklearn.naive_bayes.GaussianNB"),
        "scaled",
        order=5,
        space={"var_smoothing": Range(1e-9, 1.0, log=True)},
    ),
    ModelSpec(
        "dt",
        "Decision Tree Classifier",
        _make("sklearn.tree.DecisionTreeClassifier"),
        "codes",
        order=13,
        space={"max_depth": Range(2, 16), "min_samples_leaf": Range(1, 50, log=True)},
    ),
    ModelSpec(
        "svm",
        "SVM - Linear Kernel",
        _make("sklearn.linear_model.SGDClassifier", loss="hinge"),
        "scaled",
        order=9,
        space={"alpha": Range(1e-6, 1.0, log=True), "average": [False, True]},
    ),
    ModelSpec(
        "rbfsvm",
        "SVM - Radial Kernel",
        _rbf_svm,
        "scaled",
        order=17,
        space={"C": Range(0.1, 100.0, log=True), "gamma": Range(1e-4, 1.0, log=True)},
        turbo=False,
        least_class_rows=3,
        most_rows=20_000,
    ),
    ModelSpec(
        "gpc",
        "Gaussian Process Classifier",
        _make("sklearn.gaussian_process.GaussianProcessClassifier"),
        "scaled",
        order=18,
        space={"max_iter_predict": [100, 300]},
        turbo=False,
        most_rows=5_000,
        memory=lambda size: 8 * size.rows**2 * (4 + size.classes),
    ),
    ModelSpec(
        "mlp",
        "MLP Classifier",
        _make("sklearn.neural_network.MLPClassifier", max_iter=500),
        "scaled",
        order=16,
        space={
            "alpha": Range(1e-5, 3.0, log=True),
            "learning_rate_init": Range(3e-4, 1e-2, log=True),
            "hidden_layer_sizes": [(50,), (100,), (100, 50)],
        },
        turbo=False,
    ),
    ModelSpec(
        "ridge",
        "Ridge Classifier",
        _make("sklearn.linear_model.RidgeClassifier"),
        "scaled",
        order=3,
        space={"alpha": Range(1e-3, 1e3, log=True)},
    ),
    _with_intelex(
        ModelSpec(
            "rf",
            "Random Forest Classifier",
            _make("sklearn.ensemble.RandomForestClassifier"),
            "codes",
            order=10,
            space={**_FOREST_SPACE, "bootstrap": [True], "max_samples": Range(0.2, 0.8, log=True)},
            memory=_forest_bytes,
        ),
        "sklearnex.ensemble.RandomForestClassifier",
    ),
    ModelSpec(
        "qda",
        "Quadratic Discriminant Analysis",
        # A little shrinkage, since one-hot and collinear columns make the covariance singular.
        _make(
            "sklearn.discriminant_analysis.QuadraticDiscriminantAnalysis",
            solver="eigen",
            shrinkage=1e-6,
            tol=0.0,
        ),
        "scaled",
        order=8,
        space={"shrinkage": Range(1e-4, 1.0, log=True)},
        least_class_rows=2,
        most_width=2_000,
        memory=lambda size: size.matrix_bytes + 8 * size.width**2 * (3 + 2 * size.classes),
    ),
    ModelSpec(
        "ada",
        "Ada Boost Classifier",
        _make("sklearn.ensemble.AdaBoostClassifier"),
        "codes",
        order=12,
        space={"n_estimators": Range(20, 200, log=True), "learning_rate": Range(0.1, 1.5)},
    ),
    ModelSpec(
        "gbc",
        "Gradient Boosting Classifier",
        _make("sklearn.ensemble.GradientBoostingClassifier"),
        "codes",
        order=7,
        space={**_GBC_SPACE, "subsample": Range(0.5, 1.0)},
        engines=(
            ModelSpec(
                "gbc",
                "Gradient Boosting (LightGBM)",
                _lightgbm(max_depth=3, num_leaves=64, min_child_samples=5, reg_lambda=1.0),
                "codes",
                order=7,
                space=_GBC_SPACE,
                library="lightgbm",
            ),
        ),
    ),
    ModelSpec(
        "lda",
        "Linear Discriminant Analysis",
        _make("sklearn.discriminant_analysis.LinearDiscriminantAnalysis"),
        "scaled",
        order=4,
        space={"solver": ["lsqr"], "shrinkage": Range(1e-4, 1.0, log=True)},
        memory=lambda size: 5 * size.matrix_bytes,
    ),
    _with_intelex(
        ModelSpec(
            "et",
            "Extra Trees Classifier",
            _make("sklearn.ensemble.ExtraTreesClassifier"),
            "codes",
            order=11,
            space={**_FOREST_SPACE, "max_features": Range(0.1, 1.0)},
            memory=_forest_bytes,
        ),
        "sklearnex.ensemble.ExtraTreesClassifier",
    ),
    ModelSpec(
        "xgboost",
        "Extreme Gradient Boosting",
        _make("xgboost.XGBClassifier", verbosity=0),
        "codes",
        order=6,
        space={
            **_BOOSTING_SPACE,
            "max_depth": Range(2, 8),
            "min_child_weight": Range(0.5, 20.0, log=True),
            "subsample": Range(0.6, 1.0),
            "colsample_bytree": Range(0.4, 1.0),
            "reg_lambda": Range(0.1, 30.0, log=True),
        },
        library="xgboost",
    ),
    ModelSpec(
        "lightgbm",
        "Light Gradient Boosting Machine",
        _lightgbm(),
        "codes",
        order=2,
        space={
            "n_estimators": Range(30, 200, log=True),
            "learning_rate": Range(0.03, 0.3, log=True),
            "num_leaves": Range(2, 32, log=True),
            "min_child_samples": Range(5, 100, log=True),
            "max_bin": Range(31, 127, log=True),
            "colsample_bytree": Range(0.4, 1.0),
            "reg_lambda": Range(0.01, 30.0, log=True),
            "subsample": Range(0.5, 1.0),
            "subsample_freq": [1],
            "extra_trees": [False, True],
        },
        library="lightgbm",
    ),
    ModelSpec(
        "catboost",
        "CatBoost Classifier",
        _make("catboost.CatBoostClassifier", verbose=False, allow_writing_files=False),
        "codes",
        order=15,
        space={**_BOOSTING_SPACE, "depth": Range(3, 8), "l2_leaf_reg": Range(1.0, 30.0, log=True)},
        library="catboost",
        extra="catboost",
        turbo=False,
    ),
    ModelSpec(
        BASELINE,
        "Dummy Classifier",
        _make("sklearn.dummy.DummyClassifier"),
        "codes",
        order=0,
        memory=lambda size: 0,
    ),
)
