"""Each option's default and the values that it accepts, for Python, configs and the command line.

Its help is in the docstring of the call that takes it.
Nothing here imports a numerical library, so that `automl --help` answers at once.
"""

from automl.settings.options import Options
from automl.settings.search import Auto, Compare
from automl.settings.setup import Preprocessing, Setup

__all__ = ["Auto", "Compare", "Options", "Preprocessing", "Setup"]
