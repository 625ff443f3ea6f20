"""The `automl` command: its output, its exit statuses, configs and `predict`."""

import io
import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from automl import Experiment, RegressionExperiment, export_model, predict_model, save_model
from automl.cli import main
from automl.settings import Auto, Compare, Setup
from automl.settings.config import read_config

CONFIGS = sorted((Path(__file__).parents[2] / "configs").glob("*.toml"))
COMPARE = ["compare", "data.csv", "--target", "y", "--fold", "2", "--include", "nb,dummy"]
CONFIG = '[setup]\ndata = "../data.csv"\ntarget = "y"\nfold = 2\n[compare]\ninclude = ["nb"]\n'


@pytest.fixture(scope="module")
def table(make_table):
    return make_table(90, ("いいえ", "はい"))


@pytest.fixture(scope="module")
def model(start, table):
    return start(table).create_model("lr", verbose=False)


@pytest.fixture
def automl(table, tmp_path, monkeypatch, capsys):
    """Run a command in this process, in a folder with data.csv. Gives its output and its notes."""
    monkeypatch.chdir(tmp_path)
    table.to_csv("data.csv", index=False)

    def run(*words, status=0):
        try:
            found = main([str(word) for word in words])
        except SystemExit as leaving:
            found = leaving.code
        output, notes = capsys.readouterr()
        assert found == status, notes
        return output, " ".join(notes.split())

    return run


@pytest.fixture
def predict(automl, model):
    save_model(model, "best", verbose=False)
    return lambda *words, **expected: automl("predict", "best", *words, **expected)


def write_config(text, encoding="utf-8"):
    Path("configs").mkdir(exist_ok=True)
    Path("configs/a.toml").write_bytes(text.encode(encoding))
    return "configs/a.toml"


def test_help_imports_no_numerical_library():
    words = [sys.executable, "-X", "importtime", "-m", "automl", "--help"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert "reproduce" in done.stdout
    assert not any(name in done.stderr for name in ("numpy", "pandas", "sklearn", "scipy"))


def test_the_five_formats_keep_standard_output_for_results(automl):
    output, notes = automl(*COMPARE, "--format", "json")
    rows = json.loads(output)
    assert [row["id"] for row in rows] == ["nb", "dummy"]
    assert "Positive class" in notes
    table = pd.read_csv(io.StringIO(automl(*COMPARE, "--format", "csv")[0]))
    assert table["AUC"].tolist() == pytest.approx([row["AUC"] for row in rows])
    assert automl(*COMPARE, "--format", "markdown")[0].startswith("| id")
    assert automl(*COMPARE, "--format", "latex")[0].startswith("\\begin{tabular}")
    assert f"{rows[0]['AUC']:.4f}" in automl(*COMPARE)[0]
    assert [path.name for path in Path().iterdir()] == ["data.csv"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([*COMPARE, "--sort", "Acuracy"], "Did you mean 'Accuracy'"),
        ([*COMPARE, "--sed", "1"], "Did you mean '--seed'"),
        ([*COMPARE, "--fold", "one"], "whole number"),
        (["compare", "absent.csv", "--target", "y"], "does not exist"),
        (["compare", "data.csv"], "--target"),
        (["run", "absent.toml"], "cannot be read"),
        (["predict", "absent", "data.csv"], "no model file"),
        (["predict", "data.csv", "data.csv"], "The model comes first"),
        (["metrics", "recal"], "Did you mean"),
    ],
)
def test_bad_input_exits_2_with_its_cause(automl, words, said):
    output, notes = automl(*words, status=2)
    assert said in notes
    assert not output


def test_a_failed_run_exits_1_and_an_interrupt_130(automl, monkeypatch):
    assert "No model gave a result" in automl(*COMPARE, "--budget", "1e-9", status=1)[1]

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("automl.execution.session.Session.run", interrupt)
    assert "Interrupted" in automl(*COMPARE, status=130)[1]


def test_models_metrics_and_check(automl):
    assert len(json.loads(automl("models", "--format", "json")[0])) == 19
    assert "Log Loss" in automl("metrics")[0]
    assert "Formula" in automl("metrics", "recall")[0]
    findings = automl("check", "data.csv", "--target", "y", "--format", "csv")[0]
    assert findings.startswith("code,severity,column,message")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_config_as_windows_saves_it(automl, encoding):
    text = CONFIG.replace("\n", " # 設定\r\n").replace('"../data.csv"', "'..\\data.csv'")
    output, _ = automl("run", write_config(text, encoding), "--format", "json")
    assert (
        json.loads(output)[0]["AUC"]
        == json.loads(automl(*COMPARE, "--format", "json")[0])[0]["AUC"]
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (CONFIG + "srot = 'AUC'", "Did you mean 'sort'"),
        (CONFIG + "pca = true", "Move it under [setup]"),
        (CONFIG + "seed = 1", "Did you mean 'session_id'"),
        (CONFIG + "race = 'yes'", "race must be True or False"),
        (CONFIG + "race = True", "not valid TOML"),
        (CONFIG + "[auto]", "Keep one"),
        (CONFIG.replace("[compare]", "[comapre]"), "Did you mean 'compare'"),
        (CONFIG.replace("[setup]", ""), "outside any section"),
        (CONFIG.replace('"../data.csv"', "3"), "path in quotes"),
        ("", "names no data"),
        (CONFIG.replace('["nb"]', '[{class = "pathlib.Path"}]'), "not a public part"),
    ],
)
def test_a_faulty_config_is_explained(automl, text, said):
    notes = automl("run", write_config(text), status=2)[1]
    assert said in notes
    assert "a.toml" in notes


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.name)
def test_the_example_configs_are_valid(path):
    config = read_config(path)
    Setup.of(**config.setup)
    (Auto if config.search == "auto" else Compare).of(**config.options)
    assert len(Experiment().setup(**config.setup, verbose=False).get_config("train")) > 100


def test_predict_agrees_with_python_and_scores_when_it_can(predict, model, table):
    output, notes = predict("data.csv")
    expected = predict_model(model, table, verbose=False)
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(output)), expected)
    assert "Accuracy" in notes
    assert predict("data.csv", "--output", "/dev/stdout")[0] == output
    assert "Accuracy" in predict("data.csv", "--output", "new.csv")[0]
    assert Path("new.csv").read_text(encoding="utf-8") == output
    table.drop(columns="y").assign(colour="=pink()").to_csv("rows.csv", index=False)
    output, notes = predict("rows.csv", "--raw-score", "--probability-threshold", "0")
    assert "Accuracy" not in notes and "90 in 'colour'" in notes
    found = pd.read_csv(io.StringIO(output))
    assert {*found["colour"], *found["prediction_label"]} == {"'=pink()", "はい"}


@pytest.mark.parametrize(
    ("output", "said"),
    [
        ("./data.csv", "also an input"),
        ("best.automl", "also an input"),
        ("new.xlsx", "Name it new.csv"),
        ("new.tsv", "Name it new.csv"),
        ("absent/new.csv", "does not exist"),
        (".", "is a folder"),
    ],
)
def test_predict_refuses_an_output_that_would_do_harm(predict, output, said):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert said in predict("data.csv", "--output", output, status=2)[1]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_predict_writes_only_the_columns_asked_for(predict):
    assert predict("data.csv", "--columns", "a", "--label-column", "y")[0].startswith("a,y\n")


def test_an_exported_model_is_the_one_that_python_exports(automl, model):
    save_model(model, "best", verbose=False)
    assert "best.onnx" in automl("export", "best", "--output", "best.onnx")[1]
    assert Path("best.onnx").read_bytes() == export_model(model, "same").read_bytes()


def test_each_flag_has_the_help_of_its_calls_docstring(automl):
    for command in ("compare", "auto", "predict"):
        flags = re.split(r"\n  (?=--)", automl(command, "--help")[0])[1:]
        assert [flag for flag in flags if not re.search(r"  (?!\(default)\S", flag)] == []
    assert "The minutes allowed for the whole search." in automl("auto", "--help")[0]


def test_regression_by_flag_and_by_config(automl, table):
    assert "huber" in automl("models", "--task", "regression")[0]
    assert "RMSE" in automl("metrics", "--task", "regression")[0]
    table.assign(y=table["a"].round().astype(int).clip(-1, 1)).to_csv("data.csv", index=False)
    words = [*COMPARE[:-1], "lr", "--format", "json"]
    assert "Accuracy" in automl(*words)[0]
    by_flag = json.loads(automl(*words, "--task", "regression")[0])[0]
    config = CONFIG.replace("fold = 2", 'fold = 2\ntask = "regression"\nuse_gpu = false')
    by_config = automl("run", write_config(config.replace("nb", "lr")), "--format", "json")[0]
    assert json.loads(by_config)[0]["R2"] == by_flag["R2"]


def test_predict_gives_intervals(automl, table):
    model = RegressionExperiment().setup(table, "a", fold=3, verbose=False).create_model("lr")
    save_model(model, "numbers")
    words = ["predict", "numbers", "data.csv", "--coverage", "0.8", "--output", "new.csv"]
    assert "RMSE" in automl(*words)[0]
    expected = predict_model(model, "data.csv", coverage=0.8)
    assert "prediction_upper" in expected
    pd.testing.assert_frame_equal(pd.read_csv("new.csv"), expected, check_dtype=False)


def test_a_late_bad_row_leaves_the_old_output(predict, table):
    long = pd.concat([table] * 600, ignore_index=True).astype({"a": str})
    long.to_csv("long.csv", index=False)
    predict("long.csv", "--output", "new.csv")
    before = Path("new.csv").read_bytes()
    assert before.count(b"\n") == len(long) + 1
    long.loc[len(long) - 1, "a"] = "many"
    long.to_csv("long.csv", index=False)
    assert "'many'" in predict("long.csv", "--output", "new.csv", status=2)[1]
    assert Path("new.csv").read_bytes() == before


def test_predictions_are_utf_8_whatever_the_terminal(predict, command, monkeypatch):
    expected = predict("data.csv")[0]
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    done = command("predict", "best", "data.csv")
    assert (done.returncode, done.stdout) == (0, expected)


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["--include", "lr", "rf"], "with commas"),
        (["--optimize", "auc"], "Did you mean '--sort'?"),
        (["--budget", "30s"], "--budget must be a number of minutes"),
        (["--pca-components", "2"], "--pca-components has no effect without --pca."),
        (["--ignore-features", "pos_label"], "in --ignore-features: 'pos_label'"),
    ],
)
def test_advice_is_spelled_in_flags(automl, words, advice):
    assert advice in automl(*COMPARE[:4], *words, status=2)[1]


def test_a_mistyped_file_gets_its_neighbour_and_a_config_keeps_its_own_words(automl):
    assert "Did you mean 'data.csv'?" in automl("check", "data", "--target", "y", status=2)[1]
    config = write_config(CONFIG.replace("fold = 2", "pca_components = 2"))
    assert "pca_components has no effect without pca=True" in automl("run", config, status=2)[1]


def test_scores_on_rows_that_may_be_training_rows_come_with_the_fair_one(predict, model):
    fair = model.origin_.scores["Accuracy"]
    assert (
        f"flatter it. On rows that it had not seen, it had Accuracy {fair:.4f}"
        in predict("data.csv")[1]
    )
