"""The classes that signatures name. None is imported until `typing.get_type_hints` asks for it."""

from typing import TYPE_CHECKING, ForwardRef

__all__ = ["DataFrame", "Explanation", "Figure", "Model", "Series", "Threshold", "Verdict"]

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame, Series

    from automl.display.explanations import Explanation
    from automl.modeling.model import Model
    from automl.results.verdict import Verdict
    from automl.tasks.classification.sweep import Threshold
else:
    for _path in (
        "matplotlib.figure:Figure",
        "pandas:DataFrame",
        "pandas:Series",
        "automl.display.explanations:Explanation",
        "automl.modeling.model:Model",
        "automl.results.verdict:Verdict",
        "automl.tasks.classification.sweep:Threshold",
    ):
        # It is evaluated among the names of whichever module uses it, so it may rely on none.
        globals()[_path.split(":")[1]] = ForwardRef(
            f"__import__('pkgutil').resolve_name({_path!r})"
        )
