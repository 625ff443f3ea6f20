"""Single-row requests per second: `automl serve` against the API that PyCaret 3.3.2 writes."""

import contextlib
import http.client
import json
import socket
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
from common import AUTOML, DATA, HERE, TARGETS, peer, progress, show, start

CASES = [("bank", "lightgbm"), ("diabetes", "lr")]
PYCARET_API = HERE / "peers" / "pycaret3_api.py"
SECONDS = 2


def post(connection, body):
    connection.request("POST", "/predict", body, {"Content-Type": "application/json"})
    answer = connection.getresponse()
    content = answer.read()
    if answer.status != 200:
        raise RuntimeError(f"Status {answer.status}: {content}")


def per_second(port, bodies, clients):
    def client(_):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, 60)) as connection:
            done = 0
            while time.perf_counter() - started < SECONDS:
                post(connection, bodies[done % len(bodies)])
                done += 1
        return done

    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        return sum(pool.map(client, range(clients))) / (time.perf_counter() - started)


def rates(command, bodies):
    """With one client and with eight. The command takes its port last."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words, bodies = [*map(str, command), str(port)], [json.dumps(b).encode() for b in bodies]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(words, cwd=folder, **quiet) as server,
    ):
        try:
            for _ in range(1200):
                if server.poll() is not None:
                    raise RuntimeError(f"{' '.join(words)} ended with status {server.returncode}")
                with contextlib.suppress(ConnectionRefusedError):
                    post(http.client.HTTPConnection("127.0.0.1", port, 60), bodies[0])
                    break
                time.sleep(0.1)
            return {clients: per_second(port, bodies, clients) for clients in (1, 8)}
        finally:
            server.terminate()


def compared(table, model_id):
    path, target = DATA / f"{table}.csv", TARGETS[table]
    rows = pd.read_csv(path, nrows=200).drop(columns=target).to_dict("records")
    theirs = rates([peer("pycaret3")[0], PYCARET_API, path, target, model_id], rows)
    with tempfile.TemporaryDirectory() as folder:
        experiment = start(table, fold=2)
        model = experiment.create_model(model_id, verbose=False)
        _, saved = experiment.save_model(model, f"{folder}/model", verbose=False)
        ours = rates([*AUTOML, "serve", saved, "--port"], [[row] for row in rows])
    for clients, rate in ours.items():
        figures = {"PyCaret": theirs[clients], "ours": rate, "ratio": rate / theirs[clients]}
        yield progress({"table": table, "model": model_id, "clients": clients} | figures)


if __name__ == "__main__":
    show([row for case in CASES for row in compared(*case)], 1)
