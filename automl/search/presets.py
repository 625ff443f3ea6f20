"""What `auto_model` races: the registry, and a few settings that are often stronger."""

from dataclasses import replace
from typing import Any

from automl.modeling.recipe import Single
from automl.results.evaluation import Entry
from automl.results.study import Study
from automl.search.candidates import in_running_order

_SMALL_ROWS, _KERNEL_ROWS = 2_000, 6_000


def presets(study: Study) -> list[Entry]:
    """In the order to run them: the baseline, the presets, then the rest of the registry."""
    rows = study.size.rows

    def preset(id: str, label: str, *, stops_early: bool = False, **params: Any) -> Entry:
        recipe = study.entry_to_refit(id, **params).recipe
        assert isinstance(recipe, Single)
        names = {"id": f"{id}_{label.replace(' ', '_')}", "name": f"{recipe.name} ({label})"}
        return Entry(replace(recipe, stops_early=stops_early, **names))  # type: ignore[arg-type]

    small = rows < _SMALL_ROWS
    sampled: dict[str, Any] = {"colsample_bytree": 0.6, "subsample": 0.8}
    boosted: dict[str, Any] = sampled | {"subsample_freq": 1, "reg_lambda": 1.0}
    boosted |= {"min_child_samples": 5 if small else 20, "num_leaves": 8 if small else 31}
    early: dict[str, Any] = boosted | {
        "n_estimators": 2000,
        "learning_rate": 0.05 if rows < 10_000 else 0.07,
    }
    # Early stopping watches random training rows, whose groups and times the model has seen.
    stops = study.task.splitter.groups is None and study.task.splitter.times is None
    if not stops:
        early |= {"n_estimators": 100 if small else 200, "learning_rate": 0.03 if small else 0.05}
    strong = [
        preset("lightgbm", "early stopping" if stops else "slow", stops_early=stops, **early),
        preset("lightgbm", "random splits", stops_early=stops, **early | {"extra_trees": True}),
        preset(
            "xgboost",
            "slow",
            n_estimators=150,
            learning_rate=0.04 if small else 0.07,
            max_depth=3 if small else 5,
            **sampled,
        ),
        preset("et", "smooth", min_samples_leaf=3 if small else 5, max_features=0.5),
    ]
    if rows < _KERNEL_ROWS and study.task.target.classes:
        strong.insert(1, preset("rbfsvm", "tight", C=5.0))
        strong.append(
            preset(
                "mlp",
                "short",
                alpha=0.3 if small else 0.03,
                max_iter=100,
                learning_rate_init=0.003,
                tol=1e-3,
            )
        )
    registry = in_running_order(
        study, [study.entry(spec.id) for spec in study.registry if spec.turbo]
    )
    return [*registry[:2], *strong, *registry[2:]]
