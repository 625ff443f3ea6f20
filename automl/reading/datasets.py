"""Example tables: some bundled or generated, the rest downloaded once and cached."""

import hashlib
import os
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from automl.errors import InputError, unknown
from automl.files import write_whole
from automl.reading import made_up_tables
from automl.reading.sources import read_table

_COMMIT = "6999ad055606031b6c24d26e5a0ed71fede11f5f"
_URL = f"https://raw.githubusercontent.com/pycaret/datasets/{_COMMIT}/data/common"
_MOST_BYTES = 2**28
_TIMEOUT_SECONDS = 20


class _Dataset(NamedTuple):
    target: str
    origin: str = "PyCaret (download)"


_BUNDLED = "scikit-learn (offline)"
_MADE_UP = "synthetic (offline)"
_DATASETS = {
    "iris": _Dataset("species", _BUNDLED),
    "wine": _Dataset("cultivar", _BUNDLED),
    "breast_cancer": _Dataset("diagnosis", _BUNDLED),
    "digits": _Dataset("digit", _BUNDLED),
    "loans": _Dataset("status", _MADE_UP),
    "churn": _Dataset("churned", _MADE_UP),
    "churn_later": _Dataset("churned", _MADE_UP),
    "rents": _Dataset("rent", _MADE_UP),
    "bank": _Dataset("deposit"),
    "blood": _Dataset("Class"),
    "cancer": _Dataset("Class"),
    "credit": _Dataset("default"),
    "CTG": _Dataset("NSP"),
    "diabetes": _Dataset("Class variable"),
    "electrical_grid": _Dataset("stabf"),
    "employee": _Dataset("left"),
    "glass": _Dataset("Type"),
    "heart": _Dataset("DEATH"),
    "heart_disease": _Dataset("Disease"),
    "hepatitis": _Dataset("Class"),
    "income": _Dataset("income >50K"),
    "juice": _Dataset("Purchase"),
    "nba": _Dataset("TARGET_5Yrs"),
    "poker": _Dataset("CLASS"),
    "questions": _Dataset("Next_Question"),
    "satellite": _Dataset("Class"),
    "telescope": _Dataset("Class"),
    "titanic": _Dataset("Survived"),
    "us_presidential_election_results": _Dataset("party_winner"),
    # Regression
    "bike": _Dataset("cnt"),
    "boston": _Dataset("medv"),
    "concrete": _Dataset("strength"),
    "diamond": _Dataset("Price"),
    "house": _Dataset("SalePrice"),
    "insurance": _Dataset("charges"),
}
_SHA256 = {
    "bike": "286276f30156c2403ab8349a991c9099a12e1cbeea1491f487b74cd8f7945864",
    "boston": "b9f88f3463a208dadd78546f0fb9ddacfa4897b4c92dd1b8269734f000fe377c",
    "concrete": "4334167067330a998ceb9eec2cd8cd8e33b673824309e4aebe469778e5c49dd5",
    "diamond": "aa8e835297ff307efadf789e6fb33d288645ece2bb4335113ec3c071375f4dc9",
    "house": "1e18addf81e5e4d347cc17ee6075bbe4a42b7fa26b9e5b063e8f692a5f929d41",
    "insurance": "6e3894cf7d9210613f62c866684055decea694345cd4f244ecd7167041578c68",
    "bank": "2b100ec58183c55e10316f60f3a4433c0886d2943be7e09afc4529321c64fd60",
    "blood": "85663c7d8af3bedf4a7b9ae788c41c4e6509a7af01e259b1cd9dc36e6065231c",
    "cancer": "dc87342670617972a84adcf1a5c2635c993700770bf607372a40ab9a1346fd3e",
    "credit": "0f2c8fcc66e1f90e5fa79b92df18c0a67f8c7c4ec1eabbc4fd256438bcc608bf",
    "CTG": "55c5618516ccfd1ef6acf76dddb9b1b3a487d36a5ca1b492fd5bcd9e52b1048e",
    "diabetes": "872db338e530468476374403d43d67b38be008cdf3db05121502725903f358a6",
    "electrical_grid": "a171878f1f6d6d94c4786c05b306790f1456d4e7f1b070261bce841d4d2491d2",
    "employee": "925e60edff8201e17f2b6bc8e685e484ce259328f0b0be1f2e756947650d0f13",
    "glass": "1b5c8f70528a11f6cc0517efe1d7a383d097c0410a79d8aeed89daa6bd092817",
    "heart": "6d0410f1d40dc00794f6a5896ebea297a55dcc07472043b31aec2953ef779e50",
    "heart_disease": "74d559476ab9b1b900b3c43cdaeeca2f2f8aec528eacd6ed1f21777b33420a21",
    "hepatitis": "9b1b98b3e727ada5e47286360c514fabf61a4bd792d850970d64ba347c450478",
    "income": "dbcdedc85eb3e7c8b9c344ba00faef33bc86d10946e11baac9fb468cae06101a",
    "juice": "4d70556e7ab90db5568384b96d097ccf06f5118ab0f50856f01cc5633d6fc4d3",
    "nba": "ce8a268709f64b3a73a16d37458f16c3196a5f17f3926e0f028231c70805266d",
    "poker": "2a9f221eb9b885e566425cc652716e2847c4ae717e394595a65945975b3fcaae",
    "questions": "9b904b487a593ada492bac047b363b61e6d006ccc1496ace203638237926a247",
    "satellite": "ebd4f174df29b9478fde0860588725fdeabf623edcb9970ece389fc63b9789c4",
    "telescope": "936ae162d174d495400baf92a717c74ee01126ea69517dfc81f94c4169dab2dc",
    "titanic": "4a437fde05fe5264e1701a7387ac6fb75393772ba38bb2c9c566405af5af4bd7",
    "us_presidential_election_results": (
        "54857398bf1dae85e7658e944c533315896e4c711c2e8ab021613ee094c28099"
    ),
}


def dataset_names() -> list[str]:
    """The names that `get_data` accepts, with those of the CSV files in the cache."""
    cached = sorted(path.stem for path in _cache().glob("*.csv"))
    return list(dict.fromkeys([*_DATASETS, *cached]))


def is_dataset(source: object) -> bool:
    """Whether this is the name of a `get_data` table. A file of that name comes first."""
    return isinstance(source, str) and not Path(source).is_file() and source in dataset_names()


def get_data(dataset: str = "index", *, verbose: bool = True) -> pd.DataFrame:
    """Load an example table by name; "index" lists the tables with their targets and origins.

    A `<name>.csv` in the cache folder (`AUTOML_DATA_DIR`) is used before anything else.

    Parameters
    ----------
    dataset : str
        The table's name, such as "iris" or "loans".
    verbose : bool
        Print its size, origin and target.

    Returns
    -------
    pandas.DataFrame
        The table.

    Examples
    --------
    >>> loans = get_data("loans")
    """
    if dataset == "index":
        from tabulate import tabulate  # Workers import this module, and never print.

        rows = [(name, *entry) for name, entry in _DATASETS.items()]
        frame = pd.DataFrame(rows, columns=["dataset", "target", "origin"])
        shown = tabulate(rows, list(frame.columns))
    else:
        frame, origin = _load(dataset)
        shown = f"{dataset}: {len(frame):,} rows, {frame.shape[1]:,} columns, {origin}"
        if dataset in _DATASETS and _DATASETS[dataset].target in frame:
            shown += f", target {_DATASETS[dataset].target!r}"
    if verbose:
        print(shown)
    return frame


def _load(name: str) -> tuple[pd.DataFrame, str]:
    if name not in dataset_names():
        raise unknown("dataset", name, dataset_names())
    path = _cache() / f"{name}.csv"
    if not path.is_file():
        entry = _DATASETS[name]
        if entry.origin == _MADE_UP:
            return getattr(made_up_tables, name)(), entry.origin
        if entry.origin == _BUNDLED:
            return _bundled(name, entry.target), entry.origin
        _download(name, path)
    return read_table(path).frame, "from the cache"


def _cache() -> Path:
    if chosen := os.environ.get("AUTOML_DATA_DIR"):
        return Path(chosen).expanduser()
    base = os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME")
    return Path(base or Path.home() / ".cache") / "automl" / "data"


def _download(name: str, path: Path) -> None:
    url = f"{(os.environ.get('AUTOML_DATA_URL') or _URL).rstrip('/')}/{name}.csv"
    content = _fetch(name, url, path)
    if (digest := hashlib.sha256(content).hexdigest()) != _SHA256[name]:
        raise InputError(
            f"The download of {name!r} from {url} was cut short or changed, and was not kept: its "
            f"SHA-256 checksum is {digest}, not {_SHA256[name]}. Try again, or save your own copy "
            f"as {path}."
        )
    try:
        write_whole(path, content)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written ({error.strerror}). Set AUTOML_DATA_DIR to another folder."
        ) from None


def _fetch(name: str, url: str, path: Path) -> bytes:
    import http.client
    import urllib.error
    import urllib.request

    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            return bytes(response.read(_MOST_BYTES))
    except (OSError, ValueError, http.client.HTTPException) as error:
        if isinstance(error, urllib.error.HTTPError):
            error.close()
        offline = [key for key, entry in _DATASETS.items() if "offline" in entry.origin]
        raise InputError(
            f"{name!r} could not be downloaded from {url} ({error}). If you are offline, save the "
            f"file as {path}, or use a table that needs no network: {', '.join(offline)}."
        ) from None


def _bundled(name: str, target: str) -> pd.DataFrame:
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")()
    columns, labels = list(map(str, bunch.feature_names)), bunch.target_names[bunch.target]
    if name == "iris":
        # The names in PyCaret's copy, which its tutorial uses.
        columns = [column.removesuffix(" (cm)").replace(" ", "_") for column in columns]
        labels = np.char.add("Iris-", labels)
    return pd.DataFrame(bunch.data, columns=columns).assign(**{target: labels})
