"""Logging to a real SQLite store, and to a real tracking server on loopback."""

import contextlib
import os
import socket
import sys
import time

import httpx
import pandas as pd
import psutil
import pytest
from sklearn.tree import DecisionTreeClassifier

import automl
from automl import InputError, RegressionExperiment, RunError

QUIET = {"verbose": False}


@pytest.fixture
def mlflow():
    import mlflow.telemetry.utils

    assert mlflow.telemetry.utils.is_telemetry_disabled()
    return mlflow


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return f"sqlite:///{tmp_path_factory.mktemp('mlflow')}/mlflow.db"


@pytest.fixture
def store(database, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", database)


@pytest.fixture
def server(database, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = f"-m mlflow server --host 127.0.0.1 --port {port} --workers 1 --backend-store-uri"
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    url = f"http://127.0.0.1:{port}"
    command = [sys.executable, *words.split(), database]
    with psutil.Popen(command, cwd=tmp_path, env=environment) as process:
        try:
            for _ in range(600):
                assert process.poll() is None
                try:
                    httpx.get(f"{url}/api/2.0/mlflow/experiments/get?experiment_id=0", timeout=120)
                    break
                except httpx.ConnectError:
                    time.sleep(0.2)
            monkeypatch.setenv("MLFLOW_TRACKING_URI", url)
            yield
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                for each in (*process.children(recursive=True), process):
                    each.kill()


def files(mlflow, run, folder):
    mlflow.MlflowClient().download_artifacts(run, "", str(folder))
    return {path.name: path for path in folder.rglob("*") if path.is_file()}


def test_a_comparison_is_logged_whole(mlflow, store, make_table, start, tmp_path):
    table = make_table().assign(note=[f"customer-{row:04}" for row in range(300)])
    options = {"experiment_name": "whole", "experiment_custom_tags": {"team": 7}}
    with mlflow.start_run() as own:
        experiment = start(table, log_experiment=True, **options)
        best = experiment.compare_models(
            ["lr", "nb", DecisionTreeClassifier(max_depth=-1)], **QUIET
        )
        board = experiment.pull()
        assert mlflow.active_run() is own
    own = mlflow.get_run(own.info.run_id)
    assert (own.data.params, own.data.metrics, mlflow.active_run()) == ({}, {}, None)

    logs = experiment.get_logs(save=True)
    assert len(logs) == len(pd.read_csv("whole_logs.csv")) == 4
    assert set(logs["tags.team"]) == {"7"}
    parent, rows = logs.iloc[-1], logs.iloc[:-1].set_index("tags.Id").loc[board.index]
    assert (parent["params.fold"], parent["params.target"]) == ("3", "y")
    assert set(rows["tags.mlflow.parentRunId"]) == {parent["run_id"]}
    assert list(rows["status"]) == ["FINISHED", "FINISHED", "FAILED"]
    for name in ("Accuracy", "AUC", "Prec.", "MCC"):
        assert list(rows[f"metrics.{name}"]) == pytest.approx(list(board[name]), nan_ok=True)

    loaded = mlflow.pyfunc.load_model(f"runs:/{rows['run_id'].iloc[0]}/model")
    assert list(loaded.predict(table.drop(columns="y"))) == list(best.predict(table))
    logged = files(mlflow, parent["run_id"], tmp_path / "parent")
    assert list(logged) == ["report.html"]
    assert b"customer-0" not in logged["report.html"].read_bytes()


@pytest.mark.parametrize("log_data", [False, True])
def test_rows_are_logged_only_when_asked(
    mlflow, store, make_table, start, tmp_path, capsys, log_data
):
    name = f"rows {log_data}"
    experiment = start(make_table(), log_experiment=True, experiment_name=name, log_data=log_data)
    experiment.create_model("knn", **QUIET)
    for run in experiment.get_logs()["run_id"]:
        logged = files(mlflow, run, tmp_path / "all")
    expected = {"model.automl", "train.csv", "test.csv"}
    assert set(logged) >= expected if log_data else not logged
    assert ("holds training rows" in "".join(capsys.readouterr())) != log_data


def test_a_server_gets_a_regressor_and_its_final_fit(mlflow, server, make_table, capsys):
    table = make_table().drop(columns="y")
    experiment = RegressionExperiment().setup(table, "a", fold=3, log_experiment=True, **QUIET)
    model = experiment.create_model("ridge", **QUIET)
    score = experiment.pull().loc["Mean", "R2"]
    final = experiment.finalize_model(model, **QUIET)
    assert capsys.readouterr().out == ""
    logs = experiment.get_logs()
    assert list(logs["metrics.R2"].fillna(-9)) == pytest.approx([-9, score, -9])
    loaded = mlflow.pyfunc.load_model(f"runs:/{logs['run_id'][0]}/model")
    assert loaded.predict(table[["b", "colour"]]) == pytest.approx(final.predict(table))


def test_a_server_that_does_not_answer_costs_a_note(mlflow, make_table, start, monkeypatch, capsys):
    monkeypatch.setattr("automl.integrations.mlflow_store._SERVER_SECONDS", 0.2)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:hidden@{address}")
        experiment = start(make_table(), log_experiment=True)
        assert experiment.compare_models(["lr", "nb"], **QUIET).name
        said = " ".join("".join(capsys.readouterr()).split())
        assert said.count("not fully logged") == 1
        assert address in said
        assert "hidden" not in said
        with pytest.raises(RunError, match="no answer"):
            experiment.get_logs()


def test_an_unknown_experiment_is_named(store):
    with pytest.raises(InputError, match="no experiment 'nothing'"):
        automl.get_logs("nothing")
