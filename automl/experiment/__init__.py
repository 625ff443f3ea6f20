"""The object style. `Experiment` holds signatures and docstrings, and no logic.

Its files follow the order of the work: preparing, searching, analyzing, using and monitoring.
Each call imports what it needs, so that workers start before scikit-learn is loaded here,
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
