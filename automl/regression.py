"""The functions of `automl`, acting on the latest regression experiment."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from automl import *  # noqa: F403
else:
    from automl import experiment, functional

    functional.fill_module(__name__, experiment.RegressionExperiment)
