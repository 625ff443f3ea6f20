"""The object style. `Experiment` holds signatures and docstrings, and no logic.

Its calls are in four files, in the order of the work: preparing, searching, using and monitoring.
They import what they need when called, so that workers start before scikit-learn is loaded here,
and plotting and tuning cost nothing until they are used.
"""

from automl.experiment.monitoring import Monitoring


class Experiment(Monitoring):
    """One table, one split and everything learned on it. Experiments are independent.

    Its `setup` decides from the target whether the task is classification or regression.
    """


class ClassificationExperiment(Experiment):
    """An experiment whose target is one of a few classes."""

    _TASK = "classification"


class RegressionExperiment(Experiment):
    """An experiment whose target is a number."""

    _TASK = "regression"


KINDS: dict[str | None, type[Experiment]] = {
    kind._TASK: kind for kind in (Experiment, ClassificationExperiment, RegressionExperiment)
}
