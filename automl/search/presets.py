"""What `auto_model` races: the registry, and settings that make a strong blend together.

Each preset was kept for what it added to the others' blend over many tables, not for its own score.
"""

import math
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any

from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import PoissonRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, SplineTransformer, StandardScaler

from automl.modeling.parameters import reproducible
from automl.modeling.recipe import Single
from automl.results.evaluation import Entry
from automl.results.study import Study
from automl.search.candidates import in_running_order

_SMALL_ROWS, _KERNEL_ROWS, _NETWORK_ROWS = 2_000, 6_000, 20_000
# Ranks and splines are fitted column by column, and splines make several of each.
_MOST_RANKED_COLUMNS = 400
_BATCH_ROWS, _LEAST_EPOCHS = 128, 8


def presets(study: Study) -> list[Entry]:
    """In the order to run them: the baseline, the presets, then the rest of the registry."""
    *boosters, slowest = _boosters(study)
    # One of each family in turn, so that even a short budget gives a varied blend.
    turns = zip_longest(
        boosters, _forests(study), _additive(study), _networks(study), _sparse(study)
    )
    strong = [*filter(None, chain(*turns)), *_kernels(study), slowest]
    registry = in_running_order(
        study, [study.entry(spec.id) for spec in study.registry if spec.turbo]
    )
    return [*registry[:2], *map(Entry, strong), *registry[2:]]


def _preset(study: Study, id: str, label: str, **params: Any) -> Single:
    recipe = study.entry_to_refit(id, **params).recipe
    assert isinstance(recipe, Single)
    return replace(
        recipe, id=f"{id}_{label.lower().replace(' ', '_')}", name=f"{recipe.name} ({label})"
    )


def _prepared(study: Study, recipe: Single, *steps: Any, centres_target: bool = True) -> Single:
    """With steps before the estimator, and a numeric target on the scale that its settings suit."""
    estimator = make_pipeline(*steps, recipe.estimator) if steps else recipe.estimator
    if recipe.predicts_numbers:
        scaler = StandardScaler(with_mean=centres_target)
        estimator = TransformedTargetRegressor(estimator, transformer=scaler, check_inverse=False)
    return replace(recipe, estimator=reproducible(estimator, study.options.session_id))


def _ranks(study: Study) -> Any:
    """Each column from 0 to 1, so that neither a long tail nor a rare category dominates."""
    return QuantileTransformer(n_quantiles=max(2, min(50, study.size.rows // 2)))


def _boosters(study: Study) -> list[Single]:
    rows = study.size.rows
    small = rows < _SMALL_ROWS
    sampled: dict[str, Any] = {"colsample_bytree": 0.6, "subsample": 0.8}
    early = sampled | {
        "reg_lambda": 1.0,
        "min_child_samples": 5 if small else 20,
        "num_leaves": 8 if small else 31,
        "n_estimators": 2000,
        "learning_rate": 0.05 if rows < 10_000 else 0.07,
    }
    # Early stopping watches random training rows, whose groups and times the model has seen.
    stops = study.task.splitter.groups is None and study.task.splitter.times is None
    if not stops:
        early |= {"n_estimators": 100 if small else 200, "learning_rate": 0.03 if small else 0.05}
    plain = _preset(study, "lightgbm", "early stopping" if stops else "slow", **early)
    random = _preset(study, "lightgbm", "random splits", **early, extra_trees=True)
    slow = {"learning_rate": 0.04 if small else 0.07, "max_depth": 3 if small else 5}
    return [
        replace(plain, stops_early=stops),
        *([_poisson_booster(study)] if _suits_poisson(study) else []),
        *([_fine_booster(study)] if rows < _KERNEL_ROWS and not study.task.target.classes else []),
        _preset(study, "xgboost", "slow", n_estimators=150, **slow, **sampled),
        # Last, as it takes the most rounds to stop.
        replace(random, stops_early=stops),
    ]


def _fine_booster(study: Study) -> Single:
    """Many small trees that split at random, which add up to a smooth curve."""
    return _preset(
        study,
        "lightgbm",
        "fine steps",
        n_estimators=800,
        learning_rate=0.08,
        num_leaves=8,
        min_child_samples=3,
        extra_trees=True,
        reg_lambda=3.0,
        subsample=0.7,
    )


def _forests(study: Study) -> list[Single]:
    """A sharp forest knows single rows, which helps where probabilities are multiplied."""
    leaf = 3 if study.size.rows < _SMALL_ROWS else 5
    smooth = _preset(study, "et", "smooth", min_samples_leaf=leaf, max_features=0.5)
    if not study.task.target.classes:
        return [smooth]
    sharp = _preset(study, "et", "sharp", criterion="entropy", max_features=0.7, n_estimators=60)
    return [sharp, smooth]


def _additive(study: Study) -> list[Single]:
    """A model that knows only each column's smooth effect."""
    rows = study.size.rows
    if rows >= _NETWORK_ROWS or study.size.width > _MOST_RANKED_COLUMNS:
        return []
    if study.task.target.classes:
        linear = _preset(study, "lr", "splines", C=0.3, max_iter=200, tol=1e-3)
        return [_prepared(study, linear, _ranks(study), SplineTransformer(n_knots=4, degree=2))]
    if not _suits_poisson(study):
        return []
    poisson = replace(
        _preset(study, "ridge", "splines"),
        id="poisson_splines",
        name="Poisson Regression (splines)",
        estimator=PoissonRegressor(alpha=0.6 / rows, solver="lbfgs", max_iter=200, tol=1e-3),
        floors_target=True,
    )
    splines = SplineTransformer(n_knots=5, degree=2)
    return [_prepared(study, poisson, _ranks(study), splines, centres_target=False)]


def _sparse(study: Study) -> list[Single]:
    """Linear classifiers that leave most columns out, for tables where only a few matter."""
    rows, width = study.size.rows, study.size.width
    if rows >= _KERNEL_ROWS or not study.task.target.classes:
        return []
    best = SelectKBest(k=max(1, min(width // 2, math.isqrt(rows) // 2)))
    few = _prepared(study, _preset(study, "lr", "best columns", tol=1e-3), best)
    if width > _MOST_RANKED_COLUMNS:
        return [few]

    def lasso(label: str, weakness: float, *steps: Any) -> Single:
        quick = {"solver": "saga", "tol": 3e-3, "max_iter": 60}
        linear = _preset(study, "lr", label, C=weakness, l1_ratio=1.0, **quick)
        return _prepared(study, linear, _ranks(study), *steps, StandardScaler(with_std=False))

    splines = SplineTransformer(n_knots=4, degree=1)
    return [few, lasso("sparse ranks", 1.0), lasso("sparse splines", 0.7, splines)]


def _networks(study: Study) -> list[Single]:
    """Each gets a fixed amount of training and a firm penalty, so no rows are set aside to stop."""
    rows = study.size.rows
    if rows >= _NETWORK_ROWS:
        return []
    batch = max(1, min(_BATCH_ROWS, rows // 2))

    def adam(
        label: str, layers: tuple[int, ...], penalty: float, steps: int, rate: float
    ) -> Single:
        epochs = max(_LEAST_EPOCHS, steps // math.ceil(0.8 * rows / batch))
        return _preset(
            study,
            "mlp",
            label,
            hidden_layer_sizes=layers,
            alpha=penalty / rows * batch / _BATCH_ROWS,
            batch_size=batch,
            learning_rate_init=rate,
            max_iter=epochs,
            n_iter_no_change=epochs,
        )

    def lbfgs(label: str, units: int, penalty: float) -> Single:
        smooth = {"activation": "tanh", "solver": "lbfgs", "max_iter": 120}
        return _preset(study, "mlp", label, hidden_layer_sizes=(units,), alpha=penalty, **smooth)

    networks = [_prepared(study, adam("two layers", (64, 64), 1000, 500, 0.003))]
    if study.size.width > _MOST_RANKED_COLUMNS:
        return networks
    ranks, centred = _ranks(study), StandardScaler(with_std=False)
    splines = SplineTransformer(n_knots=4, degree=1)
    networks.append(
        _prepared(study, adam("splines", (64,), 200, 400, 0.003), ranks, splines, centred)
    )
    if not study.task.target.classes:
        networks.append(_prepared(study, adam("ranks", (64,), 60, 700, 0.01), ranks, centred))
        if rows < _KERNEL_ROWS:
            networks.append(_prepared(study, lbfgs("smooth", 24, 3)))
    elif rows < _KERNEL_ROWS:
        networks += [
            lbfgs("smooth", 16, 8),
            _prepared(study, lbfgs("ranks", 24, 1), ranks, centred),
        ]
    return networks


def _kernels(study: Study) -> list[Single]:
    if study.size.rows >= _KERNEL_ROWS:
        return []
    if study.task.target.classes:
        return [_preset(study, "rbfsvm", "tight", C=5.0)]
    if study.size.width > _MOST_RANKED_COLUMNS:
        return []
    return [_prepared(study, _preset(study, "svm", "ranks", C=2.0, epsilon=0.2), _ranks(study))]


def _suits_poisson(study: Study) -> bool:
    """The holdout may yet hold a negative target, so these presets floor theirs for a last fit."""
    task = study.task
    never_negative = task.y[task.split.train].min() >= 0
    return not (task.target.classes or study.options.transform_target) and never_negative


def _poisson_booster(study: Study) -> Single:
    """For prices and counts, where a column changes the target by a share and not by an amount."""
    booster = _preset(
        study,
        "lightgbm",
        "Poisson",
        objective="poisson",
        n_estimators=400,
        num_leaves=8 if study.size.rows < _KERNEL_ROWS else 31,
        min_child_samples=5,
        colsample_bytree=0.4,
        subsample=0.8,
    )
    return replace(booster, floors_target=True)
