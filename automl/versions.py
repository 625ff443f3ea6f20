"""The versions of the libraries that results depend on."""

import functools
from importlib import metadata

_DISTRIBUTIONS = (
    "automl-harness",
    "catboost",
    "imbalanced-learn",
    "lightgbm",
    "numpy",
    "pandas",
    "scikit-learn",
    "scikit-learn-intelex",
    "scipy",
    "xgboost",
    "xgboost-cpu",
)


@functools.cache
def library_versions() -> dict[str, str]:
    """By the name that pip knows, for those that are installed."""
    found = ((name, next(iter(metadata.distributions(name=name)), None)) for name in _DISTRIBUTIONS)
    return {name: distribution.version for name, distribution in found if distribution}
