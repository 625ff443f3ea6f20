"""The server as a real process on loopback."""

import asyncio
import contextlib
import http.client
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import FunctionTransformer

import automl
from automl import InputError, RegressionExperiment

QUIET = {"verbose": False}
SECRET = "s3cret-cell"


@contextlib.contextmanager
def running(folder, *arguments):
    """A client of the server, whose `said` holds all that the server printed once it has ended."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "cwd": folder}
    with subprocess.Popen([sys.executable, *arguments], **options) as process:
        try:
            said = ""
            while not (address := re.search(r"http://127\.0\.0\.1:\d+", said)):
                said += (line := process.stdout.readline())
                assert line, said
            with httpx.Client(base_url=address[0], trust_env=False, timeout=60) as client:
                yield client
        finally:
            process.terminate()
        client.said = said + process.stdout.read()


def records(table):
    return json.loads(table.to_json(orient="records", double_precision=15))


def added(model, table, **options):
    found = automl.predict_model(model, table, **QUIET, **options)
    return found.drop(columns=table.columns).reset_index(drop=True)


@pytest.fixture(scope="module")
def table(make_table):
    table, days = make_table(), np.random.default_rng(0).integers(900, size=300)
    table.loc[::7, "a"] = np.nan
    return table.assign(
        day=(np.datetime64("2020-01-01") + days.astype("m8[D]")).astype("M8[s]"),
        price=[f"{1000 + 7 * day:,}" for day in days[::-1]],
        member=days % 2 == 0,
    ).assign(day=lambda t: t["day"].dt.strftime("%d/%m/%Y"))


@pytest.fixture(scope="module")
def model(table, start):
    return start(table, time_column=False, decimal=".", n_jobs=1).create_model("lr", **QUIET)


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    automl.save_model(model, (folder := tmp_path_factory.mktemp("served")) / "m", **QUIET)
    return folder


@pytest.fixture(scope="module")
def client(folder):
    with running(folder, "-m", "automl", "serve", "m", "--port", "0") as client:
        yield client
    assert SECRET not in client.said
    assert "Traceback" not in client.said


@pytest.fixture
def row(table):
    return records(table.drop(columns="y"))[1]


def test_concurrent_clients_get_what_predict_model_gives(client, model, table):
    rows, expected = records(table), added(model, table)
    with ThreadPoolExecutor(8) as clients:
        alone = list(clients.map(lambda r: client.post("/predict", json=[r]).json()[0], rows[:80]))
    pd.testing.assert_frame_equal(pd.DataFrame(alone), expected[:80], check_dtype=False)
    together = pd.DataFrame(client.post("/predict", json=rows).json())
    pd.testing.assert_frame_equal(together, expected, check_dtype=False)
    assert client.post("/predict", json=[]).json() == []


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("day", ["01/02/2021", "02/27/2021", "2021-03-04", None]),
        ("price", ["1,234", "1,5", 1234, None]),
        ("a", [None] * 60),
        ("colour", [True, 1, "RED", "new"]),
    ],
)
def test_a_row_predicts_the_same_whatever_its_neighbours(client, row, column, cells):
    rows = [row | {column: cell} for cell in cells]
    alone = [client.post("/predict", json=[each]).json()[0] for each in rows]
    assert client.post("/predict", json=rows).json() == alone


@pytest.mark.parametrize(
    ("column", "cell"), [("a", SECRET), ("day", SECRET), ("member", SECRET), ("colour", [SECRET])]
)
def test_a_bad_cell_is_named_by_column_and_position(client, row, column, cell):
    answer = client.post(f"/predict?who={SECRET}", json=[row, row, row | {column: cell}])
    (fault,) = answer.json()["detail"]
    assert (answer.status_code, fault["column"], fault["row"]) == (422, column, 2)
    assert "row 2" in fault["msg"]


def test_an_absent_key_is_no_gap(client, row):
    mistyped = {name.replace("colour", "color"): cell for name, cell in row.items()}
    assert client.post("/predict", json=[row, mistyped]).json()["detail"][0]["loc"] == [
        "body",
        1,
        "colour",
    ]


@pytest.mark.parametrize("body", [b"", b"{}", b"[1]", b"\xff", b"[" * 9999, b'[{"a": "\\ud800"}]'])
def test_a_body_that_is_no_list_of_rows_is_refused(client, body):
    assert client.post("/predict", content=body).status_code == 422


@pytest.mark.parametrize("number", [1e308, 10**400, True], ids=["huge", "long", "true"])
def test_an_odd_number_is_no_server_error(client, row, number):
    assert client.post("/predict", json=[row | {"a": number}]).status_code in (200, 422)


def test_too_much_is_refused_before_it_is_sent(client):
    address = client.base_url.host, client.base_url.port
    with contextlib.closing(http.client.HTTPConnection(*address, timeout=60)) as connection:
        connection.request("POST", "/predict", headers={"Content-Length": "10000001"})
        with connection.getresponse() as answer:
            assert answer.status == 413
    assert client.post("/predict", content=iter([b" " * 10**6] * 11)).status_code == 413
    assert client.post("/predict", json=[{}] * 10_001).status_code == 413


def test_it_describes_itself_with_no_real_data_and_no_other_site(client, folder):
    assert client.get("/health").json() == {"status": "ok"}
    assert client.get("/model").json() == automl.read_manifest(folder / "m")
    spec = client.get("/openapi.json")
    assert "green" not in spec.text
    body = spec.json()["paths"]["/predict"]["post"]["requestBody"]["content"]["application/json"]
    assert list(body["example"][0]) == ["a", "b", "colour", "day", "price", "member"]
    assert client.post("/predict", json=body["example"]).status_code == 200
    links = re.findall(r'(?:src|href)="([^"]+)"', client.get("/docs").text)
    assert links
    assert all(link.startswith("/") and client.get(link).status_code == 200 for link in links)


def test_the_written_script_serves_a_regressor_with_intervals(make_table, tmp_path):
    table = make_table().drop(columns="y")
    experiment = RegressionExperiment().setup(table, "a", fold=3, n_jobs=1, **QUIET)
    model = experiment.create_model("ridge", **QUIET)
    experiment.create_api(model, tmp_path / "api" / "v1.2", port=0, coverage=0.9, **QUIET)
    with running(tmp_path, "api/v1.2.py") as client:
        for query, coverage in (("", 0.9), ("?coverage=0.5", 0.5)):
            found = pd.DataFrame(client.post(f"/predict{query}", json=records(table)).json())
            pd.testing.assert_frame_equal(found, added(model, table, coverage=coverage))
        assert client.post("/predict?coverage=2", json=records(table)).status_code == 422
        assert client.get("/model").json()["target"] == "a"


def refuse_large(table):
    if (table["a"] > 99).any():
        raise ValueError("too large")
    return table


def test_the_row_that_a_model_fails_on_is_found(make_table, start):
    table, step = make_table(), FunctionTransformer(refuse_large)
    experiment = start(table, custom_pipeline=step, custom_pipeline_position=0, n_jobs=1)
    transport = httpx.ASGITransport(experiment.create_api(experiment.create_model("dt", **QUIET)))
    table.loc[41, "a"] = 100
    sent = httpx.AsyncClient(transport=transport).post("http://app/predict", json=records(table))
    assert asyncio.run(sent).json()["detail"][0]["row"] == 41


def test_create_api_refuses_what_it_cannot_do(model, tmp_path):
    (tmp_path / "mine.py").write_text("print(1)")
    with pytest.raises(InputError, match="script of your own"):
        automl.create_api(model, tmp_path / "mine")
    assert (tmp_path / "mine.py").read_text() == "print(1)"
    with pytest.raises(InputError, match="is for regression"):
        automl.create_api(model, coverage=0.9)
