"""A model in MLflow's format: our own file, and this module as its loader.

Logged models name this module and `_load_pyfunc`, so neither may move.
"""

import json
import tempfile
import warnings
from pathlib import Path

from mlflow import pyfunc

from automl.modeling.file import archive, storing
from automl.modeling.model import Model


def write(model: Model, folder: Path) -> None:
    members, _ = storing.packed(model)
    libraries = json.loads(members[archive.MANIFEST])["libraries"]
    # This package is not on PyPI, where its name could become a stranger's.
    pins = [f"{name}=={version}" for name, version in libraries.items() if name != "automl-harness"]
    # MLflow warns of its own type hints.
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        archive.write(path := Path(scratch, archive.IN_RUN_FOLDER), members)
        pyfunc.save_model(
            str(folder), loader_module=__name__, data_path=str(path), pip_requirements=pins
        )


def _load_pyfunc(path: str) -> Model:
    # To load an MLflow model is already to trust it: it says which module to run.
    return storing.load(Path(path), archive.read_manifest(Path(path))["own_code"])
