"""The built-in classifiers. Adding one is adding a record here."""

from typing import Any

from automl.modeling.common_models import common_models, factory
from automl.modeling.spec import ModelSpec, Range


def _rbf_svm() -> Any:
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.svm import SVC

    return CalibratedClassifierCV(SVC(), cv=3, ensemble=False)


_SHARED = common_models("Classifier")

MODELS: tuple[ModelSpec, ...] = (
    ModelSpec(
        "lr",
        "Logistic Regression",
        factory("sklearn.linear_model.LogisticRegression", max_iter=1000),
        "scaled",
        order=1,
        space={"C": Range(1e-3, 100.0, log=True), "class_weight": [None, "balanced"]},
    ),
    _SHARED["knn"],
    ModelSpec(
        "nb",
        "Naive Bayes",
        factory("sklearn.naive_bayes.GaussianNB"),
        "scaled",
        order=5,
        space={"var_smoothing": Range(1e-9, 1.0, log=True)},
    ),
    _SHARED["dt"],
    ModelSpec(
        "svm",
        "SVM - Linear Kernel",
        factory("sklearn.linear_model.SGDClassifier", loss="hinge"),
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
        costly=True,
        space={"C": Range(0.1, 100.0, log=True), "gamma": Range(1e-4, 1.0, log=True)},
        turbo=False,
        least_class_rows=3,
        wraps=True,
        most_rows=20_000,
    ),
    ModelSpec(
        "gpc",
        "Gaussian Process Classifier",
        factory("sklearn.gaussian_process.GaussianProcessClassifier"),
        "scaled",
        order=18,
        space={"max_iter_predict": [100, 300]},
        turbo=False,
        most_rows=5_000,
        memory=lambda size: 8 * size.rows**2 * (4 + size.outputs),
    ),
    _SHARED["mlp"],
    ModelSpec(
        "ridge",
        "Ridge Classifier",
        factory("sklearn.linear_model.RidgeClassifier"),
        "scaled",
        order=3,
        space={"alpha": Range(1e-3, 1e3, log=True)},
    ),
    _SHARED["rf"],
    ModelSpec(
        "qda",
        "Quadratic Discriminant Analysis",
        # A little shrinkage, since one-hot and collinear columns make the covariance singular.
        factory(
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
        memory=lambda size: size.matrix_bytes + 8 * size.width**2 * (3 + 2 * size.outputs),
    ),
    _SHARED["ada"],
    _SHARED["boosting"],
    ModelSpec(
        "lda",
        "Linear Discriminant Analysis",
        factory("sklearn.discriminant_analysis.LinearDiscriminantAnalysis"),
        "scaled",
        order=4,
        space={"solver": ["lsqr"], "shrinkage": Range(1e-4, 1.0, log=True)},
        memory=lambda size: 5 * size.matrix_bytes,
    ),
    _SHARED["et"],
    _SHARED["xgboost"],
    _SHARED["lightgbm"],
    _SHARED["catboost"],
    _SHARED["dummy"],
)
