"""The object style. These classes hold signatures and docstrings, and no logic.

Methods import what they need when called, so that workers start before scikit-learn is loaded
here, and plotting and tuning cost nothing until they are used.
"""

from automl.experiment.analyzing import Analyzing
from automl.experiment.comparing import Comparing
from automl.experiment.extending import Extending
from automl.experiment.improving import Improving
from automl.experiment.predicting import Predicting
from automl.experiment.preparing import Preparing
from automl.experiment.saving import Saving
from automl.experiment.teaching import Teaching


class ClassificationExperiment(
    Preparing, Extending, Comparing, Analyzing, Improving, Predicting, Saving, Teaching
):
    """One table, one split and everything learned on it. Experiments are independent."""
