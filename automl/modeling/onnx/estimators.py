"""Fitted classifiers and regressors: the plain ones, and those that are made of others."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import special

from automl.arrays import Array
from automl.modeling.onnx import boosters, kernels
from automl.modeling.onnx.functions import (
    constant_rows,
    interpolated,
    normalized,
    one_hot,
    sigmoid,
    softmax,
    with_complement,
)
from automl.modeling.onnx.graph import DOUBLE, Tensor, beside, op, take, total
from automl.modeling.onnx.learned import Answer, Converters, Learned
from automl.modeling.onnx.transformers import transformed, untransformed
from automl.modeling.onnx.trees import leaf_sum, onedal_trees, sklearn_tree

_CONVERTERS = Converters()
_CONVERTERS.of("LGBMClassifier LGBMRegressor")(boosters.lightgbm)
_CONVERTERS.of("XGBClassifier XGBRFClassifier XGBRegressor")(boosters.xgboost)
_CONVERTERS.of("CatBoostClassifier CatBoostRegressor")(boosters.catboost)
_CONVERTERS.of("KNeighborsClassifier KNeighborsRegressor")(kernels.neighbours)
_CONVERTERS.of("SVC SVR NuSVC NuSVR")(kernels.support_vectors)
_CONVERTERS.of("KernelRidge")(kernels.kernel_ridge)
_CONVERTERS.of("GaussianProcessClassifier")(kernels.gaussian_process)


def answer(model: Learned, x: Tensor) -> Answer:
    """What a fitted estimator says of the rows of `x`."""
    result: Answer = _CONVERTERS[model](model, x)
    return result


def _said(model: Learned, scores: Tensor) -> Answer:
    return Answer(scores) if model.class_count else Answer(value=scores)


def _from_margins(model: Learned, margins: Tensor, *, against_rest: bool = False) -> Answer:
    """With two classes there is one margin, the second's log-odds."""
    if model.class_count == 2:
        return Answer(with_complement(sigmoid(margins)), beside([-margins, margins]))
    spread = normalized(sigmoid(margins), model.class_count) if against_rest else softmax(margins)
    return Answer(spread, margins)


def _line(model: Learned, x: Tensor) -> Tensor:
    slopes: Array = np.atleast_2d(model.coef_).T.astype(float)
    return x @ slopes + np.asarray(model.intercept_, float)


@_CONVERTERS.of(
    "LinearRegression Lasso Ridge ElasticNet Lars LassoLars OrthogonalMatchingPursuit "
    "BayesianRidge ARDRegression PassiveAggressiveRegressor SGDRegressor HuberRegressor "
    "TheilSenRegressor LinearSVR LassoCV RidgeCV ElasticNetCV"
)
def _linear_regressor(model: Learned, x: Tensor) -> Answer:
    return Answer(value=_line(model, x))


@_CONVERTERS.of("PoissonRegressor GammaRegressor")
def _log_linear(model: Learned, x: Tensor) -> Answer:
    return Answer(value=op("Exp", _line(model, x)))


@_CONVERTERS.of("LogisticRegression LogisticRegressionCV LinearDiscriminantAnalysis")
def _logistic(model: Learned, x: Tensor) -> Answer:
    scheme, margins = model.state.get("multi_class"), _line(model, x)
    if scheme == "multinomial" and model.class_count == 2:
        margins = 2.0 * margins
    return _from_margins(
        model, margins, against_rest=scheme == "ovr" or model.solver == "liblinear"
    )


@_CONVERTERS.of("RidgeClassifier RidgeClassifierCV SGDClassifier LinearSVC Perceptron")
def _linear_classifier(model: Learned, x: Tensor) -> Answer:
    margins, loss = _line(model, x), model.state.get("loss")
    said = _from_margins(model, margins, against_rest=True)
    if loss == "modified_huber":
        shares = (said.decision or margins).clip(-1.0, 1.0) + 1.0
        return replace(said, probability=normalized(shares, model.class_count))
    return said if loss == "log_loss" else Answer(decision=said.decision)


def _gaussians(x: Tensor, centres: Array, whitened: Callable[[int, Tensor], Tensor]) -> Tensor:
    """For each class, minus half the squared distance from its centre, in its own units."""
    offsets = [whitened(k, x - centre) for k, centre in enumerate(centres)]
    return -0.5 * beside([(each * each).sum() for each in offsets])


@_CONVERTERS.of("GaussianNB")
def _naive_bayes(model: Learned, x: Tensor) -> Answer:
    fits = _gaussians(x, model.theta_, lambda k, offset: offset / np.sqrt(model.var_[k]))
    with np.errstate(divide="ignore"):
        return Answer(softmax(fits + (np.log(model.class_prior_) - np.log(model.var_).sum(1) / 2)))


@_CONVERTERS.of("QuadraticDiscriminantAnalysis")
def _quadratic(model: Learned, x: Tensor) -> Answer:
    axes = [r * s**-0.5 for r, s in zip(model.rotations_, model.scalings_, strict=True)]
    volumes = np.array([np.log(each).sum() for each in model.scalings_])
    fits = _gaussians(x, model.means_, lambda k, offset: offset @ axes[k])
    logs = fits + (np.log(model.priors_) - volumes / 2)
    return _from_margins(model, logs.columns([1]) - logs.columns([0]) if len(axes) == 2 else logs)


@_CONVERTERS.of("MLPClassifier MLPRegressor")
def _network(model: Learned, x: Tensor) -> Answer:
    for layer, (weights, bias) in enumerate(zip(model.coefs_, model.intercepts_, strict=True)):
        if layer:
            forms = {"relu": op("Max", x, 0.0), "tanh": op("Tanh", x), "logistic": sigmoid(x)}
            x = model.choice("activation", forms | {"identity": x})
        x = x @ weights.astype(float) + bias.astype(float)
    if model.class_count:
        return Answer(_from_margins(model, x).probability)
    return Answer(value=model.choice("out_activation_", {"identity": x, "exp": op("Exp", x)}))


@_CONVERTERS.of("DummyClassifier")
def _dummy(model: Learned, x: Tensor) -> Answer:
    prior = model.class_prior_
    rows = {
        "prior": prior,
        "most_frequent": np.arange(len(prior)) == prior.argmax(),
        "constant": model.classes_ == model.constant,
    }
    return Answer(constant_rows(x, model.choice("strategy", rows)))


@_CONVERTERS.of("DummyRegressor")
def _constant(model: Learned, x: Tensor) -> Answer:
    return Answer(value=constant_rows(x, model.constant_))


@_CONVERTERS.of(
    "DecisionTreeClassifier DecisionTreeRegressor ExtraTreeClassifier ExtraTreeRegressor"
)
def _tree(model: Learned, x: Tensor) -> Answer:
    return _said(model, leaf_sum([sklearn_tree(model)], x))


@_CONVERTERS.of(
    "RandomForestClassifier RandomForestRegressor ExtraTreesClassifier ExtraTreesRegressor"
)
def _forest(model: Learned, x: Tensor) -> Answer:
    if "_onedal_estimator" in model.state:
        trees = onedal_trees(model)
    else:
        members = model.state.get("_cached_estimators_") or model.estimators_
        trees = [sklearn_tree(member) for member in members]
    return _said(model, leaf_sum(trees, x) / float(len(trees)))


@_CONVERTERS.of("GradientBoostingClassifier GradientBoostingRegressor")
def _gradient_boosting(model: Learned, x: Tensor) -> Answer:
    if model.init is not None:
        raise model.refusal("init")
    trees = [sklearn_tree(member) for member in model.estimators_.ravel()]
    steps = leaf_sum(trees, x, model.estimators_.shape[1]) * float(model.learning_rate)
    if not model.class_count:
        return Answer(value=steps + model.init_.constant_.astype(float))
    least = float(np.finfo(np.float32).eps)
    prior = model.init_.class_prior_.clip(least, 1 - least)
    start = special.logit(prior[1:]) if len(prior) == 2 else np.log(prior) - np.log(prior).mean()
    return _from_margins(model, steps * (2.0 if model.loss == "exponential" else 1.0) + start)


def _members(model: Learned, x: Tensor) -> list[Answer]:
    """The answers of a bag's or AdaBoost's members, each with a column for every class."""
    answers = []
    for number, member in enumerate(model.estimators_):
        columns = model.state.get("estimators_features_")
        said = answer(member, x.columns(columns[number]) if columns else x)
        if 0 < member.class_count < model.class_count:
            seen = member.classes_.astype(np.int64)
            spread = said.probability and said.probability @ np.eye(model.class_count)[seen]
            said = Answer(spread, chosen=take(seen, said.labels))
        answers.append(said)
    return answers


@_CONVERTERS.of("BaggingClassifier BaggingRegressor")
def _bagging(model: Learned, x: Tensor) -> Answer:
    votes = [
        said.probability or said.value or one_hot(said.labels, model.class_count)
        for said in _members(model, x)
    ]
    return _said(model, total(votes) / float(len(votes)))


@_CONVERTERS.of("AdaBoostClassifier")
def _adaboost(model: Learned, x: Tensor) -> Answer:
    classes, weights = model.class_count, model.estimator_weights_
    votes = np.where(np.eye(classes), 1, -1 / (classes - 1))
    members = zip(_members(model, x), weights, strict=False)  # Boosting may have ended early.
    margins = total([take(votes * weight, said.labels) for said, weight in members]) / weights.sum()
    if classes == 2:
        return _from_margins(model, 2.0 * margins.columns([1]))
    return Answer(softmax(margins / (classes - 1.0)), margins)


@_CONVERTERS.of("AdaBoostRegressor")
def _weighted_median(model: Learned, x: Tensor) -> Answer:
    count = len(model.estimators_)
    values = beside([said.scores for said in _members(model, x)])
    order = op("TopK", values, [count], largest=0, output=1)
    below = op("CumSum", take(model.estimator_weights_, order), 1)
    middle = (below >= 0.5 * below.columns([count - 1])).cast(DOUBLE).argmax().expand(1)
    chosen = op("GatherElements", order, middle, axis=1)
    return Answer(value=op("GatherElements", values, chosen, axis=1))


@_CONVERTERS.of("CalibratedClassifierCV")
def _calibrated(model: Learned, x: Tensor) -> Answer:
    classes, folds = model.class_count, []
    for fold in model.calibrated_classifiers_:
        said = answer(fold.estimator, x)
        scores, curves = said.decision or said.scores, fold.calibrators
        curve = model.choice("method", {"sigmoid": _platt, "isotonic": _isotonic})
        if classes == 2:
            folds.append(with_complement(curve(curves[0], scores.columns([1]))))
        else:
            shares = beside([curve(each, scores.columns([k])) for k, each in enumerate(curves)])
            folds.append(normalized(shares, classes))
    return Answer(total(folds) / float(len(folds)))


def _platt(curve: Learned, scores: Tensor) -> Tensor:
    return sigmoid(-(scores * float(curve.a_) + float(curve.b_)))


def _isotonic(curve: Learned, scores: Tensor) -> Tensor:
    return interpolated(scores, curve.X_thresholds_ * 1.0, curve.y_thresholds_ * 1.0)


@_CONVERTERS.of("RANSACRegressor")
def _ransac(model: Learned, x: Tensor) -> Answer:
    return answer(model.estimator_, x)


@_CONVERTERS.of("TransformedTargetRegressor")
def _transformed_target(model: Learned, x: Tensor) -> Answer:
    return Answer(value=untransformed(model.transformer_, answer(model.regressor_, x).scores))


@_CONVERTERS.of("Pipeline")
def _pipeline(model: Learned, x: Tensor) -> Answer:
    *steps, (_, last) = model.steps
    for _, step in steps:
        x = transformed(step, x)
    return answer(last, x)
