"""Serves what PyCaret 3.3.2's create_api writes, in its environment: CSV TARGET MODEL PORT."""

import runpy
import sys
from pathlib import Path

import pandas as pd
from pycaret.classification import ClassificationExperiment

path, target, model_id, port = sys.argv[1:]
table = pd.read_csv(path)
experiment = ClassificationExperiment()
experiment.setup(table, target=target, session_id=123, verbose=False)
model = experiment.create_model(model_id, cross_validation=False, verbose=False)
experiment.create_api(model, "api", port=int(port))

# As written, the script fails under pydantic 2, which wants a type beside each default.
script = Path("api.py")
typed = """
import pydantic
def create_model(name, **defaults):
    kinds = {k: type(v) for k, v in defaults.items()}
    return pydantic.create_model(name, **{k: (kinds[k], v) for k, v in defaults.items()})
"""
script.write_text(script.read_text().replace("from pydantic import create_model", typed))
runpy.run_path(str(script), run_name="__main__")
