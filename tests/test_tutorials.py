"""Every tutorial and solution runs in a real kernel, and shows what a learner should see."""

import re
from pathlib import Path

import jupytext
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

FOLDER = Path(__file__).parents[1] / "docs" / "tutorials"

# What each tutorial's prose says of its output, as patterns that the output must hold.
CLAIMS = {
    "01_five_steps.py": [
        r"Training rows 398 Holdout rows 171",
        r"Logistic Regression \[lr\] leads with Accuracy 0\.98",
        r"Dummy Classifier 0\.628",
        r"MCC Logistic Regression 0\.96",
    ],
    "02_confusion_matrix.py": [r"Accuracy 0\.875 0\.875 0\.125", r"FN = 18 .* FP = 9 "],
    "03_imbalanced_loans.py": [
        r"Nothing clearly beats the dummy",
        r"Before 0\.5000 0\.905\d 0\.78\d+ 0\.06\d+ (\S+ ){4}0\.53",
        r"After 0\.21\d+ 0\.8\d+ 0\.78\d+ 0\.41\d+ (\S+ ){4}0\.6[45]",
        r"leads with Macro F1 0\.6[45].* against (lr|lda)\.",
    ],
    "04_reproducible_report.py": [
        r"target-leak serious collection_letter",
        r"leads with AUC 0\.99",
        r"Tied: \['lr', 'lda'\]",
        r"report\.html",
        r"Status: 0",
    ],
}
LEADERBOARDS = {"01": 2, "02": 0, "03": 3, "04": 2}
PLOTS = {"01": 2, "02": 1, "03": 1, "04": 0}


def run(notebook, folder):
    """Every output of the notebook, none of which may be a warning."""
    NotebookClient(notebook, timeout=300, kernel_name="python3").execute(cwd=str(folder))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert not re.search(r"\wWarning:", seen(outputs))
    return outputs


def shown(outputs, kind):
    return [output.data[kind] for output in outputs if kind in output.get("data", {})]


def seen(outputs):
    """The words that a reader sees, with one space between them."""
    parts = []
    for output in outputs:
        data = output.get("data", {})
        page = re.sub(r"<[^>]+>", " ", data.get("text/html", ""))
        parts.append(page or data.get("text/plain") or output.get("text", ""))
    return " ".join(" ".join(parts).split())


def test_every_tutorial_is_covered_and_has_solutions():
    for folder in (FOLDER, FOLDER / "solutions"):
        assert sorted(path.name for path in folder.glob("*.py")) == sorted(CLAIMS)


@pytest.mark.parametrize("name", CLAIMS)
def test_tutorial_runs_unsolved_and_bears_out_its_prose(name, tmp_path):
    outputs = run(jupytext.read(FOLDER / name), tmp_path)
    text = seen(outputs)
    assert [claim for claim in CLAIMS[name] if not re.search(claim, text)] == []
    assert text.endswith("not answered yet")
    leaderboards = [page for page in shown(outputs, "text/html") if "TT (Sec)" in page]
    assert len(leaderboards) == LEADERBOARDS[name[:2]]
    assert len(shown(outputs, "image/png")) == PLOTS[name[:2]]


@pytest.mark.parametrize("name", CLAIMS)
def test_solutions_pass_the_check_of_their_tutorial(name, tmp_path):
    solutions, check = jupytext.read(FOLDER / "solutions" / name), jupytext.read(FOLDER / name)
    solutions.cells += [
        new_code_cell(f"import zlib\n{check.cells[-1].source}"),
        new_code_cell(f"answer_1 = 7\n{check.cells[-1].source}"),
    ]
    run(solutions, tmp_path)
    solved, mistaken = (seen(cell.outputs) for cell in solutions.cells[-2:])
    assert re.fullmatch(r"(\d: right ?){4,}", solved)
    assert mistaken.startswith("1: not right, try again 2: right")


def test_a_wide_leaderboard_starts_with_its_ranking_and_gives_reasons_below(tmp_path):
    source = (
        "from automl import *\nsetup('iris', 'species', fold=2, verbose=False)\n"
        "best = compare_models(['lr', 'ridge'], sort='Log Loss')"
    )
    text = seen(run(new_notebook(cells=[new_code_cell(source)]), tmp_path))
    assert "id Model Log Loss Tied Status Accuracy" in text
    assert "ridge: skipped" in text


def test_an_explanation_is_shown_once_in_each_cell_that_asks_for_it(tmp_path):
    sources = [
        "from automl import explain_metrics\nexplain_metrics((5, 5, 10, 100))",
        "kept = explain_metrics((5, 5, 10, 100))",
        "kept",
        "explain_metrics((5, 5, 10, 100), verbose=False)",
    ]
    notebook = new_notebook(cells=[new_code_cell(source) for source in sources])
    run(notebook, tmp_path)
    for cell in notebook.cells:
        assert len(cell.outputs) == 1
        assert "5 / (5 + 10) = 0.333" in shown(cell.outputs, "text/html")[0]
