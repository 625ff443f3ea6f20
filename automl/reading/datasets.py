"""Example tables: some bundled or generated, the rest downloaded once and cached."""

import hashlib
import os
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from tabulate import tabulate

from automl.errors import InputError, unknown
from automl.files import replacing
from automl.reading.sources import read_table

_COMMIT = "6999ad055606031b6c24d26e5a0ed71fede11f5f"
_URL = f"https://raw.githubusercontent.com/pycaret/datasets/{_COMMIT}/data/common"
_MOST_BYTES = 2**28
_TIMEOUT_SECONDS = 20


class _Dataset(NamedTuple):
    target: str
    origin: str = "PyCaret (download)"


_BUNDLED = "scikit-learn (offline)"
_DATASETS = {
    "iris": _Dataset("species", _BUNDLED),
    "wine": _Dataset("cultivar", _BUNDLED),
    "breast_cancer": _Dataset("diagnosis", _BUNDLED),
    "digits": _Dataset("digit", _BUNDLED),
    "loans": _Dataset("status", "synthetic (offline)"),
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
}
_SHA256 = {
    "bank": "2b100ec58183c55e10316f60f3a4433c0886d2943be7e09afc4529321c64fd60",
    "credit": "0f2c8fcc66e1f90e5fa79b92df18c0a67f8c7c4ec1eabbc4fd256438bcc608bf",
    "diabetes": "872db338e530468476374403d43d67b38be008cdf3db05121502725903f358a6",
    "juice": "4d70556e7ab90db5568384b96d097ccf06f5118ab0f50856f01cc5633d6fc4d3",
    "satellite": "ebd4f174df29b9478fde0860588725fdeabf623edcb9970ece389fc63b9789c4",
    "titanic": "4a437fde05fe5264e1701a7387ac6fb75393772ba38bb2c9c566405af5af4bd7",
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
    """
    if dataset == "index":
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
        if name == "loans":
            return _loans(), entry.origin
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
    digest, record = hashlib.sha256(content).hexdigest(), path.with_suffix(".sha256")
    expected = _SHA256.get(name) or (record.read_text().strip() if record.is_file() else digest)
    if digest != expected:
        raise InputError(
            f"The download of {name!r} from {url} has the SHA-256 checksum {digest}, not "
            f"{expected}, and was not kept. Try again, or save your own copy as {path}."
        )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_bytes(content)
        if name not in _SHA256:
            record.write_text(digest + "\n")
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
            content: bytes = response.read(_MOST_BYTES)
            complete = not getattr(response, "length", 0) and len(content) < _MOST_BYTES
        if complete and content.strip() and not content.lstrip().startswith(b"<"):
            return content
        cause = "the answer was not a whole table"
    except (OSError, ValueError, http.client.HTTPException) as error:
        if isinstance(error, urllib.error.HTTPError):
            error.close()
        cause = str(error)
    offline = [key for key, entry in _DATASETS.items() if "offline" in entry.origin]
    raise InputError(
        f"{name!r} could not be downloaded from {url} ({cause}). If you are offline, save the "
        f"file as {path}, or use a table that needs no network: {', '.join(offline)}."
    )


def _bundled(name: str, target: str) -> pd.DataFrame:
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")()
    columns, labels = list(map(str, bunch.feature_names)), bunch.target_names[bunch.target]
    if name == "iris":
        # The names in PyCaret's copy, which its tutorial uses.
        columns = [column.removesuffix(" (cm)").replace(" ", "_") for column in columns]
        labels = np.char.add("Iris-", labels)
    return pd.DataFrame(bunch.data, columns=columns).assign(**{target: labels})


def _loans(rows: int = 4_000) -> pd.DataFrame:
    """Made-up loans, of which about one in ten defaults."""
    # Unlike Generator, RandomState promises the same numbers in every NumPy release.
    random = np.random.RandomState(0)
    income = np.round(random.lognormal(10.9, 0.45, rows), -2)
    amount = np.round(random.lognormal(9.3, 0.6, rows), -2)
    score = np.clip(random.normal(690, 55, rows), 300, 850).round()
    debt = (45 * random.beta(2.5, 4, rows)).round(1)
    employed = np.minimum(random.exponential(6, rows), 40).round()
    late = random.poisson(0.4, rows)
    term = random.choice([36, 60], rows, p=[0.7, 0.3])
    home = random.choice(["rent", "mortgage", "own"], rows, p=[0.45, 0.42, 0.13])
    purposes = ["debt consolidation", "credit card", "car", "home improvement", "business"]
    purpose = random.choice(purposes, rows, p=[0.45, 0.22, 0.12, 0.13, 0.08])
    risk = -3.5 + (690 - score) / 70 + (debt - 17) / 22 + 1.6 * np.minimum(amount / income, 1)
    risk += 0.35 * late + 0.45 * (term == 60) + 0.3 * (home == "rent") - 0.03 * employed
    risk += 0.8 * (purpose == "business") + 0.9 * ((debt > 25) & (score < 660))
    defaulted = random.random_sample(rows) < 1 / (1 + np.exp(-risk))
    frame = pd.DataFrame(
        {
            "amount": amount,
            "term_months": term,
            "purpose": purpose,
            "annual_income": income,
            "years_employed": employed,
            "home": home,
            "credit_score": score,
            "debt_to_income": debt,
            "late_payments": late,
            "status": np.where(defaulted, "default", "repaid"),
        }
    )
    for name, share in (("annual_income", 0.04), ("years_employed", 0.08), ("home", 0.02)):
        frame[name] = frame[name].mask(random.random_sample(rows) < share)
    return frame
