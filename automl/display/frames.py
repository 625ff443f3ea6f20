"""DataFrames that show as our tables do, where pandas would cut off what they say."""

from typing import Any

import pandas as pd

from automl.display import tables
from automl.display.console import Console
from automl.display.tables import Sheet

NO_FINDINGS = "The checks found nothing to worry about."


class Findings(pd.DataFrame):  # type: ignore[misc]
    """What is made from it is a plain DataFrame."""

    def __repr__(self) -> str:
        return tables.terminal(Sheet(self), Console().width) if len(self) else NO_FINDINGS

    def _repr_html_(self) -> str:
        return tables.as_html(Sheet(self)) if len(self) else NO_FINDINGS


def captioned(frame: pd.DataFrame, caption: str) -> pd.DataFrame:
    """For a notebook. It stays of the plain type, so that pandas finds it equal to `pull()`."""

    def as_html() -> Any:
        return tables.as_html(Sheet(frame), caption)

    object.__setattr__(frame, "_repr_html_", as_html)
    return frame
