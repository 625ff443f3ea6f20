"""What help(), editors and type checkers show for each public call."""

import dataclasses
import doctest
import inspect
import re
import subprocess
import sys
import typing
from functools import partial
from pathlib import Path

import jedi
import pandas as pd
import pytest

import automl
from automl.settings.search import Auto, Compare, Tune
from automl.settings.setup import Setup

ROOT = Path(automl.__file__).parents[1]
CALLS = [name for name in dir(automl) if inspect.isfunction(getattr(automl, name))]
METHODS = [name for name in CALLS if hasattr(automl.Experiment, name)]


def defaults(function):
    parameters = inspect.signature(function).parameters.values()
    return {each.name: each.default for each in parameters if each.name != "self"}


@pytest.mark.parametrize("name", CALLS)
def test_a_docstring_describes_each_parameter_and_the_result(name):
    call = getattr(automl, name)
    _, *parts = re.split(r"\n(\w+)\n-{3,}\n", inspect.getdoc(call))
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    entries = re.findall(r"(?m)^\**(\w[\w, ]*?)(?: : .*)?\n    \S", sections.get("Parameters", ""))
    assert [each for entry in entries for each in entry.split(", ")] == list(defaults(call))
    assert ("Returns" in sections) == (typing.get_type_hints(call)["return"] is not type(None))
    assert f"{name}(" in sections["Examples"]


@pytest.fixture
def example_names(make_table, start, tmp_path, monkeypatch):
    """The names that an example may count on: the package's own, and the `best` model."""
    monkeypatch.chdir(tmp_path)
    before = automl.get_current_experiment()
    automl.set_current_experiment(start(make_table(90), fold=2, n_jobs=1))
    names = {"best": automl.compare_models(["lr"])}
    exec("from automl import *", names)
    yield names
    automl.set_current_experiment(before)


@pytest.mark.usefixtures("clock")
@pytest.mark.parametrize("name", CALLS)
def test_a_docstrings_example_runs(name, example_names):
    examples = doctest.DocTestParser().get_examples(getattr(automl, name).__doc__)
    assert examples
    for example in examples:
        exec(example.source, example_names)


@pytest.mark.parametrize(
    ("name", "options"),
    [("setup", Setup), ("compare_models", Compare), ("auto_model", Auto), ("tune_model", Tune)],
)
def test_signatures_and_options_have_the_same_defaults(name, options):
    method = getattr(automl.Experiment, name)
    declared = {field.name: field.default for field in dataclasses.fields(options)}
    others = {"estimator", "fold", "round", "verbose"} if options is Tune else set()
    assert {key: value for key, value in defaults(method).items() if key not in others} == declared
    for overload in typing.get_overloads(method):
        shown = defaults(overload) | ({"return_tuner": False} if options is Tune else {})
        assert list(shown.items()) == list(defaults(method).items())


def test_hints_are_the_real_classes():
    hints = typing.get_type_hints(automl.Experiment.predict_model)
    assert (hints["estimator"], hints["return"]) == (automl.Model, pd.DataFrame)
    assert list[automl.Model] in typing.get_args(
        typing.get_type_hints(automl.compare_models)["return"]
    )


@pytest.mark.parametrize(
    ("opening", "owner", "names"),
    [
        ("import automl", "automl.", METHODS),
        ("from automl.regression import *", "", ["setup", "compare_models", "tune_model"]),
        ("import automl; e = automl.RegressionExperiment()", "e.", ["setup", "compare_models"]),
    ],
)
def test_jedi_shows_signatures_in_a_file_and_in_a_notebook(opening, owner, names):
    namespace, project = {}, jedi.Project(ROOT)
    exec(opening, namespace)
    in_file = partial(jedi.Script, project=project, environment=jedi.InterpreterEnvironment())
    in_notebook = partial(jedi.Interpreter, namespaces=[namespace])
    for name in names:
        for editor, before in ((in_file, opening), (in_notebook, "")):
            signature = editor(f"{before}\n{owner}{name}(").get_signatures()[0]
            assert [each.name for each in signature.params] == list(defaults(getattr(automl, name)))
            assert "Examples" in signature.docstring(raw=True), name


def test_a_type_checker_knows_results_and_catches_slips(tmp_path):
    mypy = pytest.importorskip("mypy.api")
    lines = [
        "import automl",
        "from automl.regression import tune_model",
        "one: automl.Model = automl.compare_models()",
        "top: list[automl.Model] = automl.compare_models(n_select=3)",
        "tuned, tuner = tune_model(one, return_tuner=True)",
        "automl.compare_modles()",
        "automl.setup(foldd=3)",
        "wrong: int = automl.compare_models(n_select=3)",
    ]
    config = tmp_path / "mypy.ini"
    # Reading the libraries would take a minute, and only our own signatures are in question.
    config.write_text(
        f"[mypy]\nmypy_path = {ROOT}\ncache_dir = {tmp_path}\nno_site_packages = True\n"
        "follow_imports = silent\n"
    )
    output = mypy.run(["--config-file", str(config), "-c", "\n".join(lines)])[0]
    assert re.findall(r"<string>:(\d+): error", output) == ["6", "7", "8"]


def test_importing_loads_no_numerical_library_and_a_star_no_model():
    script = """
import sys, automl, automl.classification, automl.regression
assert not {"numpy", "pandas", "sklearn"} & set(sys.modules)
from automl import *
assert "sklearn" not in sys.modules and "Model" in dir(automl)
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=ROOT)
