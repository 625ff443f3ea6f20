"""The models that the libraries offer both as a classifier and as a regressor."""

import importlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from automl import compat
from automl.modeling.recipe import BASELINE
from automl.modeling.spec import ModelSpec, Range, Size, Space


def factory(path: str, **params: Any) -> Callable[[], Any]:
    """A factory that imports its library only when it is called."""
    module, _, name = path.rpartition(".")

    def make() -> Any:
        kind = getattr(importlib.import_module(module), name)
        return kind(**compat.local_params(kind, params))

    return make


def _forest_bytes(size: Size) -> float:
    """A hundred fully grown trees on noisy labels."""
    return size.matrix_bytes + 100 * 0.7 * size.rows * (64 + 8 * size.outputs)


def _with_intelex(spec: ModelSpec, path: str, **params: Any) -> ModelSpec:
    faster = replace(
        spec,
        name=f"{spec.name} (intelex)",
        factory=factory(path, **params),
        library="sklearnex",
        extra="intelex",
    )
    return replace(spec, engines=(faster,))


_BOOSTING_SPACE: Space = {
    "n_estimators": Range(40, 300, log=True),
    "learning_rate": Range(0.02, 0.2, log=True),
}
_SHARED_BOOSTING_SPACE: Space = {**_BOOSTING_SPACE, "max_depth": Range(1, 6)}


def common_models(role: str) -> dict[str, ModelSpec]:
    """By id, with exact gradient boosting as "boosting". `role` is Classifier or Regressor."""
    has_classes = role == "Classifier"
    boosting = "gbc" if has_classes else "gbr"
    forest_space: Space = {
        "max_features": Range(0.1, 0.5 if has_classes else 1.0, log=True),
        "min_samples_leaf": Range(1, 20, log=True),
        **({"class_weight": [None, "balanced"]} if has_classes else {}),
    }

    def lightgbm(**params: Any) -> Callable[[], Any]:
        # Left to itself LightGBM picks its layout by a timing test, and results could vary.
        return factory(f"lightgbm.LGBM{role}", verbose=-1, force_row_wise=True, **params)

    specs = (
        _with_intelex(
            ModelSpec(
                "knn",
                f"K Neighbors {role}",
                factory(f"sklearn.neighbors.KNeighbors{role}"),
                "scaled",
                order=14,
                space={"n_neighbors": Range(1, 50, log=True), "weights": ["uniform", "distance"]},
                most_rows=100_000,
            ),
            f"sklearnex.neighbors.KNeighbors{role}",
            algorithm="brute",  # Its k-d tree misses near rows where many share a value.
        ),
        ModelSpec(
            "dt",
            f"Decision Tree {role}",
            factory(f"sklearn.tree.DecisionTree{role}"),
            "codes",
            order=13,
            space={"max_depth": Range(2, 16), "min_samples_leaf": Range(1, 50, log=True)},
        ),
        ModelSpec(
            "mlp",
            f"MLP {role}",
            factory(f"sklearn.neural_network.MLP{role}", max_iter=500),
            "scaled",
            order=16,
            costly=True,
            space={
                "alpha": Range(1e-5, 3.0, log=True),
                "learning_rate_init": Range(3e-4, 1e-2, log=True),
                "hidden_layer_sizes": [(50,), (100,), (100, 50)],
            },
            turbo=False,
        ),
        _with_intelex(
            ModelSpec(
                "rf",
                f"Random Forest {role}",
                factory(f"sklearn.ensemble.RandomForest{role}"),
                "codes",
                order=10,
                costly=True,
                tree_count="n_estimators",
                space={
                    **forest_space,
                    "bootstrap": [True],
                    "max_samples": Range(0.2, 0.8, log=True),
                },
                memory=_forest_bytes,
            ),
            f"sklearnex.ensemble.RandomForest{role}",
        ),
        ModelSpec(
            "ada",
            "Ada Boost Classifier" if has_classes else "AdaBoost Regressor",
            factory(f"sklearn.ensemble.AdaBoost{role}"),
            "codes",
            order=12,
            boosts=True,
            costly=True,
            space={"n_estimators": Range(20, 200, log=True), "learning_rate": Range(0.1, 1.5)},
        ),
        ModelSpec(
            boosting,
            f"Gradient Boosting {role}",
            factory(f"sklearn.ensemble.GradientBoosting{role}"),
            "codes",
            order=7,
            boosts=True,
            costly=True,
            space={**_SHARED_BOOSTING_SPACE, "subsample": Range(0.5, 1.0)},
            engines=(
                ModelSpec(
                    boosting,
                    "Gradient Boosting (LightGBM)",
                    lightgbm(max_depth=3, num_leaves=64, min_child_samples=5, reg_lambda=1.0),
                    "codes",
                    order=7,
                    boosts=True,
                    space=_SHARED_BOOSTING_SPACE,
                    library="lightgbm",
                    stands_in=tuple(_SHARED_BOOSTING_SPACE),
                ),
            ),
        ),
        _with_intelex(
            ModelSpec(
                "et",
                f"Extra Trees {role}",
                factory(f"sklearn.ensemble.ExtraTrees{role}"),
                "codes",
                order=11,
                costly=True,
                tree_count="n_estimators",
                space={**forest_space, "max_features": Range(0.1, 1.0)},
                memory=_forest_bytes,
            ),
            f"sklearnex.ensemble.ExtraTrees{role}",
        ),
        ModelSpec(
            "xgboost",
            "Extreme Gradient Boosting",
            factory(f"xgboost.XGB{role}", verbosity=0),
            "codes",
            order=6,
            boosts=True,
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
            lightgbm(),
            "codes",
            order=2,
            boosts=True,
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
            f"CatBoost {role}",
            factory(f"catboost.CatBoost{role}", verbose=False, allow_writing_files=False),
            "codes",
            order=15,
            boosts=True,
            costly=True,
            space={
                **_BOOSTING_SPACE,
                "depth": Range(3, 8),
                "l2_leaf_reg": Range(1.0, 30.0, log=True),
            },
            library="catboost",
            extra="catboost",
            turbo=False,
        ),
        ModelSpec(
            BASELINE,
            f"Dummy {role}",
            factory(f"sklearn.dummy.Dummy{role}"),
            "codes",
            order=0,
            memory=lambda size: 0,
        ),
    )
    return {"boosting" if spec.id == boosting else spec.id: spec for spec in specs}
