"""Which classes and functions a model file may name, beyond those that skops itself trusts."""

import importlib
import importlib.util
from collections.abc import Iterable
from typing import Any

from automl.errors import InputError
from automl.settings.options import as_list

_TREES = "sklearn.ensemble._hist_gradient_boosting"
_FORESTS = "ExtraTreesClassifier ExtraTreesRegressor RandomForestClassifier RandomForestRegressor"
# As files spell them. Only add to this: a name that a library drops stays for older files.
_BY_MODULE = {
    "builtins": "object range frozenset",
    "collections": "OrderedDict defaultdict Counter",
    "numpy": "dtype",
    "catboost.core": "CatBoostClassifier CatBoostRegressor",
    "lightgbm.basic": "Booster",
    "lightgbm.sklearn": "LGBMClassifier LGBMRegressor",
    "xgboost.sklearn": "XGBClassifier XGBRFClassifier XGBRegressor",
    "onedal.ensemble.forest": _FORESTS,
    "onedal.neighbors.neighbors": "KNeighborsClassifier KNeighborsRegressor",
    "sklearnex.ensemble._forest": _FORESTS,
    "sklearnex.neighbors.knn_classification": "KNeighborsClassifier",
    "sklearnex.neighbors.knn_regression": "KNeighborsRegressor",
    "scipy._lib.array_api_compat.numpy._aliases": "asarray",
    "scipy.interpolate._bsplines": "BSpline _BSpline",
    "sklearn.calibration": "_CalibratedClassifier _SigmoidCalibration _TemperatureScaling",
    "sklearn.compose._column_transformer": "make_column_selector _RemainderColsList",
    f"{_TREES}.predictor": "TreePredictor",
    "sklearn.feature_selection._mutual_info": "mutual_info_classif mutual_info_regression",
    "sklearn.feature_selection._univariate_selection": "chi2 f_classif f_regression",
    "sklearn.gaussian_process._gpc": "_BinaryGaussianProcessClassifierLaplace",
    "sklearn.gaussian_process.kernels": (
        "ConstantKernel DotProduct ExpSineSquared Exponentiation Matern Product RBF "
        "RationalQuadratic Sum WhiteKernel"
    ),
    "sklearn.impute._iterative": "IterativeImputer _ImputerTriplet",
    "sklearn.metrics._classification": (
        "accuracy_score balanced_accuracy_score f1_score log_loss matthews_corrcoef "
        "precision_score recall_score"
    ),
    "sklearn.metrics._dist_metrics": (
        "ChebyshevDistance64 EuclideanDistance64 ManhattanDistance64 MinkowskiDistance64"
    ),
    "sklearn.metrics._ranking": "average_precision_score roc_auc_score",
    "sklearn.metrics._scorer": "_PassthroughScorer _Scorer",
    "sklearn.model_selection._split": (
        "GroupKFold KFold RepeatedKFold RepeatedStratifiedKFold ShuffleSplit StratifiedKFold "
        "StratifiedShuffleSplit TimeSeriesSplit"
    ),
    "sklearn.neighbors._ball_tree": "BallTree",
    "sklearn.neighbors._kd_tree": "KDTree",
    "sklearn.neural_network._stochastic_optimizers": "AdamOptimizer SGDOptimizer",
    "sklearn.tree._tree": "Tree",
    "sklearn.utils._bunch": "Bunch",
}
_KNOWN = {f"{module}.{name}" for module, names in _BY_MODULE.items() for name in names.split()}
# By where they are imported from, since each is defined in a private module of its own.
_IMBLEARN = {
    "combine": "SMOTEENN SMOTETomek",
    "ensemble": (
        "BalancedBaggingClassifier BalancedRandomForestClassifier EasyEnsembleClassifier "
        "RUSBoostClassifier"
    ),
    "over_sampling": (
        "ADASYN BorderlineSMOTE KMeansSMOTE RandomOverSampler SMOTE SMOTEN SMOTENC SVMSMOTE"
    ),
    "pipeline": "Pipeline",
    "under_sampling": (
        "AllKNN ClusterCentroids CondensedNearestNeighbour EditedNearestNeighbours "
        "InstanceHardnessThreshold NearMiss NeighbourhoodCleaningRule OneSidedSelection "
        "RandomUnderSampler RepeatedEditedNearestNeighbours TomekLinks"
    ),
}


def name_of(thing: Any) -> str:
    return f"{thing.__module__}.{thing.__name__}"


def names_of(trusted: Any) -> set[str]:
    """The names of the classes and functions that the user vouches for."""
    items = [trusted] if isinstance(trusted, type) else as_list(trusted)
    for item in items:
        if not (isinstance(item, str) or (callable(item) and hasattr(item, "__name__"))):
            raise InputError(
                "trusted must list classes, functions or their full names, as in "
                f"[MyStep, 'steps.clip']; got {item!r}."
            )
    return {item.strip() if isinstance(item, str) else name_of(item) for item in items}


def own_code(names: Iterable[str]) -> list[str]:
    """The names that are not known parts of the libraries."""
    rest = set(names) - _KNOWN
    if any(name.startswith("imblearn.") for name in rest) and importlib.util.find_spec("imblearn"):
        for module, classes in _IMBLEARN.items():
            held = vars(importlib.import_module(f"imblearn.{module}"))
            rest -= {name_of(held[name]) for name in classes.split() if name in held}
    return sorted(rest)
