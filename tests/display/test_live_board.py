"""The leaderboard fills in on a real terminal and in a notebook, and stays out of pipes."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

TESTS = str(Path(__file__).parents[1])
SCRIPT = """
import sys
sys.path.append({tests!r})
from automl import *
from estimators import Scripted

setup({table!r}, target="y", fold=4, n_jobs=1, verbose=False)
try:
    compare_models(["lr", "nb", {slow}])
except KeyboardInterrupt:
    print("kept", best_model().name, pull()["Status"].str[:5].tolist())
"""


@pytest.fixture
def script(make_table, tmp_path):
    def source(rows, slow):
        make_table(rows).to_csv(tmp_path / "table.csv", index=False)
        return SCRIPT.format(tests=TESTS, table=str(tmp_path / "table.csv"), slow=slow)

    return source


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_shows_the_winner_while_the_rest_still_runs(script):
    source = "from estimators import SlowGuess\n" + script(15_000, "SlowGuess()")
    ours, theirs = os.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "200", "LINES": "40"}
    environment["PYTHONPATH"] = os.pathsep.join([TESTS, *sys.path])
    streams = {"stdout": subprocess.PIPE, "stderr": theirs, "text": True}
    with subprocess.Popen([sys.executable, "-c", source], env=environment, **streams) as process:
        os.close(theirs)
        shown = ""
        while "The winner is settled: Logistic Regression" not in shown:
            shown += os.read(ours, 9999).decode(errors="replace")
        process.send_signal(signal.SIGINT)
        printed = process.communicate(timeout=60)[0]
    os.close(ours)
    assert re.search(r"lr +Logistic Regression +0\.\d+ +4 of 4", shown)
    assert "kept Logistic Regression ['ok'" in printed
    assert printed.rstrip().endswith("'raced']")


def test_a_pipe_gets_only_the_final_table(script):
    source = script(300, "Scripted('slow')")
    done = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True)
    assert (done.stderr, done.stdout.count("\nnb ")) == ("", 1)


def test_a_notebook_shows_rows_as_they_finish_and_keeps_only_the_final_table(script):
    seen = []

    class Watching(NotebookClient):
        def process_message(self, message, cell, cell_index):
            seen.append(message["content"].get("data", {}).get("text/html", ""))
            return super().process_message(message, cell, cell_index)

    cell = nbformat.v4.new_code_cell(script(300, "Scripted('slow')"))
    Watching(nbformat.v4.new_notebook(cells=[cell]), timeout=120).execute()
    assert any("4 of 4" in view and "Scripted" not in view.partition("<table")[2] for view in seen)
    assert sum("text/html" in output.get("data", {}) for output in cell.outputs) == 1
