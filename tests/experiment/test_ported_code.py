"""Code written for PyCaret runs, or says what to change. It never silently means another thing."""

import pickle

import cloudpickle
import pytest

import automl
from automl import InputError

QUIET = {"verbose": False}


@pytest.fixture(scope="module")
def experiment(make_table, start):
    return start(make_table())


@pytest.fixture(scope="module")
def model(experiment):
    return experiment.create_model("lr", **QUIET)


@pytest.mark.parametrize(
    "options",
    [
        {"log_experiment": False, "use_gpu": False, "silent": True, "rare_to_value": None},
        {"session_id": None, "data_split_shuffle": True, "data_split_stratify": True},
    ],
)
def test_options_that_ask_for_what_happens_change_nothing(make_table, start, experiment, options):
    assert start(make_table(), **options).get_config("test").equals(experiment.get_config("test"))


def test_pycarets_spelling_of_a_split_in_row_order(make_table, start):
    unshuffled = {"data_split_shuffle": False, "data_split_stratify": False}
    ordered = start(make_table(100), fold_strategy="timeseries", **unshuffled)
    assert ordered.get_config("test").index.tolist() == list(range(70, 100))
    with pytest.raises(InputError, match="timeseries"):
        start(make_table(100), **unshuffled)


def test_an_option_that_asks_for_something_else_gets_advice(make_table, start, experiment):
    with pytest.raises(InputError, match="your GPU"):
        start(make_table(), use_gpu=True)
    with pytest.raises(InputError, match="always uses Optuna"):
        experiment.tune_model("nb", search_library="scikit-optimize")
    with pytest.raises(InputError, match="fold_groups"):
        experiment.create_model("nb", groups="colour")
    _, tuner = experiment.tune_model(
        "dt", n_iter=2, search_library="optuna", fit_kwargs=None, return_tuner=True, **QUIET
    )
    assert tuner.trials


def test_an_estimators_parameter_may_share_a_name_with_pycarets_option(experiment):
    model = experiment.create_model("svm", early_stopping=True, **QUIET)
    assert model.estimator_.early_stopping is True


@pytest.mark.parametrize(
    ("call", "after_model"),
    [
        ("predict_model", [None, None, True]),
        ("save_model", ["name", True]),
        ("load_model", ["aws"]),
        ("tune_model", [5]),
        ("blend_models", [5]),
        ("plot_model", ["auc", 2]),
        ("interpret_model", ["reason", "a"]),
        ("optimize_threshold", ["F1", True]),
    ],
)
def test_a_position_that_means_another_thing_in_pycaret_is_refused(
    experiment, model, call, after_model
):
    with pytest.raises(InputError, match="by its name"):
        getattr(experiment, call)(model, *after_model)


@pytest.mark.parametrize("module", ["automl", "automl.classification", "automl.regression"])
@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("automl(optimize='AUC')", "best_model"),
        ("dashboard(None, display_format='inline')", "save_report"),
        ("set_config('seed', 786)", "session_id"),
        ("save_experiment('mine')", "checkpoint"),
        ("convert_model(None, language='java')", "export_model"),
        ("get_allowed_engines('lr')", "engines"),
    ],
)
def test_a_missing_call_gives_its_advice_after_a_star_import(module, line, advice):
    with pytest.raises(InputError, match=advice):
        exec(f"from {module} import *\n{line}", {})


def test_a_star_import_leaves_the_package_usable():
    names = {}
    exec("import automl\nfrom automl import *", names)
    assert names["automl"] is automl
    for thing in (automl, automl.regression.setup, automl.get_current_experiment):
        assert pickle.loads(cloudpickle.dumps(thing)) is thing


def test_labels_as_numbers(experiment, model):
    words = experiment.predict_model(model, **QUIET)["prediction_label"]
    numbers = experiment.predict_model(model, encoded_labels=True, **QUIET)["prediction_label"]
    assert model.classes_[numbers].tolist() == words.tolist()


def test_pull_can_step_back(experiment):
    experiment.create_model("nb", **QUIET)
    folds, board = experiment.pull(), experiment.get_leaderboard()
    assert experiment.pull(pop=True).index.equals(board.index)
    assert experiment.pull().equals(folds)


def test_models_of_one_type(experiment):
    assert experiment.models("linear").index.tolist() == ["lr", "svm", "ridge"]
    with pytest.raises(InputError, match="'ensemble'"):
        experiment.models(type="forest")
