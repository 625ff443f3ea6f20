"""A model in a few lines: what it is, and what it is made of."""

import textwrap
from collections.abc import Iterator
from typing import Any

from automl.modeling.combiners import Blend, Calibration, Mixture, Stack
from automl.modeling.fitting import Fitted, FittedSingle


def _name(estimator: Any) -> str:
    """Of the estimator that learns, inside any that only prepare its columns or its target."""
    estimator = getattr(estimator, "regressor_", estimator)
    return _name(estimator[-1]) if hasattr(estimator, "steps") else type(estimator).__name__


def parts(fitted: Fitted) -> Iterator[str]:
    """The estimators of a combined model, each under what combines it."""
    if isinstance(fitted, FittedSingle):
        yield _name(fitted.estimator.estimator)
        return
    combiner, members = fitted.combiner, ["\n".join(parts(each)) for each in fitted.members]
    if isinstance(combiner, Blend):
        yield "weighted mean of"
        weighted = sorted(zip(combiner.weights, members, strict=True), key=lambda pair: -pair[0])
        members = [f"{weight:.2f} {member}" for weight, member in weighted]
    elif isinstance(combiner, Mixture):
        yield "half weighted mean, half product of"
        each = zip(combiner.weights, combiner.powers, members, strict=True)
        by_part = sorted(each, key=lambda one: -one[0] - one[1])
        members = [f"weight {w:.2f}, power {power:.2f}: {member}" for w, power, member in by_part]
    elif isinstance(combiner, Stack):
        yield f"{_name(combiner.meta.estimator)} over"
    else:
        method = combiner.method if isinstance(combiner, Calibration) else "temperature"
        yield f"{method} calibration of"
    yield textwrap.indent("\n".join(members), "  ")
