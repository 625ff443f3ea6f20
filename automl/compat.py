"""The few things that the library versions we support spell differently."""

import pandas as pd

_PANDAS_3 = int(pd.__version__.partition(".")[0]) >= 3

# Arrow-backed text with NaN for a gap. Before pandas 3, "str" turns a gap into the word "nan".
TEXT_DTYPE = "str" if _PANDAS_3 else "string[pyarrow_numpy]"
