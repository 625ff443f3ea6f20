"""Each option's type, default and help, declared once for Python, configs and the command line.

Nothing here imports a numerical library, so that `automl --help` answers at once.
"""

from automl.settings.options import Options
from automl.settings.search import Auto, Compare
from automl.settings.setup import Preprocessing, Setup

__all__ = ["Auto", "Compare", "Options", "Preprocessing", "Setup"]
