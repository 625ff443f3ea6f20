"""Every tutorial and solution runs in a real kernel, and shows what a learner should see."""

import re

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

from automl.cli import main

# What each tutorial's prose says of its output, as patterns that the output must hold.
CLAIMS = {
    "01_five_steps": [
        r"Training rows 398 Holdout rows 171",
        r"Logistic Regression \[lr\] leads with Accuracy 0\.98.* clearly ahead.* Too close to call",
        r"Dummy Classifier 0\.628",
        r"MCC Logistic Regression 0\.96",
    ],
    "02_confusion_matrix": [r"Accuracy 0\.875 0\.875 0\.125", r"TP = 130 FN = 18 .* FP = 9 "],
    "03_imbalanced_loans": [
        r"Nothing clearly beats the dummy",
        r"Before 0\.5000 0\.53\d+ 0\.905\d 0\.78\d+ 0\.06",
        r"After 0\.20\d+ 0\.64\d+ 0\.8\d+ 0\.78\d+ 0\.42",
        r"leads with Macro F1 0\.64.* against [\w ]+ \[lda\]\..* judged by Macro F1",
        r"annual_income_missing",
    ],
    "04_reproducible_report": [
        r"target-leak serious collection_letter",
        r"leads with AUC 0\.99",
        r"\[dt\] leads with Accuracy 0\.9.* new customers expect 0\.[45].* Nothing clearly",
        r"Tied: \['lr', 'lda'\]",
        r"report\.html",
        r"Status: 0",
    ],
    "05_regression": [
        r"Task regression",
        r"\[lightgbm\] leads with MAE 9[67]\.",
        r"Linear Regression 117\..* Dummy Regressor 327\.",
        r"Inside their interval: (89|90|91)%",
    ],
    "06_churn": [
        r"\[lr\] leads with Cost 26\.[5-9].* costs 40\.0.* 41\.6",
        r"reseller \d+ (\S+ ){2}0\.(4[5-9]|5[0-4]).* lower AUC",
        r"Drifted: 'monthly_fee'\.",
        r"old Logistic Regression (\S+ ){7}3[78]\..*\[new\] leads with Cost.* clearly ahead",
    ],
}
LEADERBOARDS = {"01": 2, "02": 0, "03": 2, "04": 4, "05": 1, "06": 1}
PLOTS = {"01": 2, "02": 2, "03": 1, "04": 0, "05": 2, "06": 0}


@pytest.fixture
def folder(tmp_path):
    assert main(["tutorials", str(tmp_path / "lessons")]) == 0
    return tmp_path / "lessons"


def read(path):
    notebook = nbformat.read(path.with_suffix(".ipynb"), as_version=4)
    nbformat.validate(notebook)
    return notebook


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


def test_every_tutorial_is_covered_and_has_solutions(folder):
    for each in (folder, folder / "solutions"):
        assert sorted(path.stem for path in each.glob("*.ipynb")) == sorted(CLAIMS)


def test_writing_again_keeps_the_readers_work_and_restores_what_is_missing(folder, capsys):
    edited, deleted = folder / "01_five_steps.ipynb", folder / "06_churn.ipynb"
    original = deleted.read_bytes()
    edited.write_text("my answers")
    deleted.unlink()
    assert main(["tutorials", str(folder)]) == 0
    assert (edited.read_text(), deleted.read_bytes()) == ("my answers", original)
    assert f"Kept {edited}" in capsys.readouterr().out


def test_a_file_is_refused_as_the_folder(tmp_path, capsys):
    (tmp_path / "notes").write_text("mine")
    assert main(["tutorials", str(tmp_path / "notes")]) == 2
    assert "is a file" in capsys.readouterr().err


@pytest.mark.parametrize("name", CLAIMS)
def test_tutorial_bears_out_its_prose_and_its_solutions_pass_its_check(name, folder):
    lesson, solutions = read(folder / name), read(folder / "solutions" / name)
    check = lesson.cells[-1].source
    # One kernel serves both, with the lesson's names forgotten in between.
    cells = [*lesson.cells, new_code_cell("%reset -f"), *solutions.cells]
    cells += [new_code_cell(f"{first}\n{check}") for first in ("import zlib", "answer_1 = 7")]
    for number, cell in enumerate(cells):
        cell.id = str(number)
    notebook = new_notebook(cells=cells)
    run(notebook, folder)

    outputs = [
        each for cell in notebook.cells[: len(lesson.cells)] for each in cell.get("outputs", [])
    ]
    text = seen(outputs)
    assert [claim for claim in CLAIMS[name] if not re.search(claim, text)] == []
    assert text.endswith("not answered yet")
    leaderboards = [page for page in shown(outputs, "text/html") if "TT (Sec)" in page]
    assert len(leaderboards) == LEADERBOARDS[name[:2]]
    assert len(shown(outputs, "image/png")) == PLOTS[name[:2]]

    solved, mistaken = (seen(cell.outputs) for cell in notebook.cells[-2:])
    assert re.fullmatch(r"(\d: right ?){4,}", solved)
    assert mistaken.startswith("1: not right, try again 2: right")


def test_a_wide_leaderboard_starts_with_its_ranking_and_gives_reasons_below(tmp_path):
    source = (
        "from automl import *\nsetup('iris', 'species', fold=2, verbose=False)\n"
        "best = compare_models(['lr', 'ridge'], sort='Log Loss')"
    )
    text = seen(run(new_notebook(cells=[new_code_cell(source)]), tmp_path))
    assert "id Model Log Loss Tied Status TT (Sec) Accuracy" in text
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
