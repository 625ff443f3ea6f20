"""Run folders: what they hold, what they never lose, and whether they reproduce."""

import errno
import itertools
import json
import shutil
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from packaging.version import Version
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from automl import InputError, RunError, check_drift, load_model, predict_model
from automl.cli import main
from automl.execution.session import Session

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format-1"
COMPARE = ["compare", "data.csv", "--target", "y", "--fold", "3", "--include", "lr,nb"]
QUIET = {"verbose": False}


def contents(folder):
    """The run's own files. Fold records and earlier runs are left out."""
    files = (path.relative_to(folder) for path in Path(folder).rglob("*") if path.is_file())
    kept = (path for path in files if path.parts[0] not in ("folds", "earlier", ".automl-lock"))
    return {path.as_posix(): (folder / path).read_bytes() for path in kept}


def record(folder="out"):
    return json.loads(Path(folder, "run.json").read_bytes())


def scores(folder):
    return pd.read_csv(Path(folder, "leaderboard.csv")).drop(columns="TT (Sec)")


@pytest.fixture(autouse=True)
def table(make_table, tmp_path, monkeypatch):
    """Each test works in its own folder, which holds this table as data.csv."""
    monkeypatch.chdir(tmp_path)
    table = make_table(120).assign(customer=[f"CUST-{n:05}" for n in range(120)])
    table.to_csv("data.csv", index=False)
    with threadpool_limits(1):
        yield table


@pytest.fixture
def stub_pages(monkeypatch):
    """Drawing the figures takes seconds, and most of these tests are not about them."""

    def write(folder, study, board, model, rerun, fingerprint):
        (folder / "figures").mkdir()
        for name in ("report.html", "report.md", "figures/auc.png"):
            (folder / name).write_text(f"{board.table.index.tolist()} {rerun}")

    monkeypatch.setattr("automl.display.pages.write_pages", write)


@pytest.fixture
def fits(monkeypatch):
    """Every job that is handed to the workers."""
    jobs, run = [], Session.run
    monkeypatch.setattr(Session, "run", lambda self, more: (jobs.extend(more), run(self, more))[1])
    return jobs


@pytest.fixture
def reproduce(capsys):
    def run(*words, status=0):
        capsys.readouterr()
        found = main(["reproduce", *map(str, words)])
        said = " ".join("".join(capsys.readouterr()).split())
        assert found == status, said
        return said

    return run


def test_a_run_is_whole_private_and_moves_with_its_data(tmp_path, monkeypatch, reproduce, table):
    assert main([*COMPARE, "--holdout", "--out", str(tmp_path / "out")]) == 0
    files = contents(Path("out"))
    assert set(files) == {"run.json", *record()["files"]}
    assert {"report.html", "report.md", "config.toml", "model.automl"} < set(files)
    assert not any(b"CUST-" in data or str(tmp_path).encode() in data for data in files.values())
    predictions, board = pd.read_csv("out/predictions.csv"), scores("out")
    assert predictions["actual"].tolist() == table["y"][predictions["row"]].tolist()
    hits = (predictions["actual"] == predictions["prediction_label"]).groupby(predictions["fold"])
    assert hits.mean().tolist() == pytest.approx(record()["rows"][0]["fold_scores"]["Accuracy"])
    assert load_model("out", **QUIET).name == board["Model"][0]

    Path("moved").mkdir()
    for name in ("out", "data.csv"):
        shutil.move(name, "moved")
    monkeypatch.chdir("moved/out/figures")
    assert "matches for 2 models" in reproduce("..")
    assert main(["run", "../config.toml", "--out", ".."]) == 0
    assert contents(Path("..")) == files


def test_repeating_a_run_fits_nothing_and_reproducing_it_fits_all(stub_pages, fits, reproduce):
    arguments = [*COMPARE[:-1], "xgboost", "--out", "out"]
    main(arguments)
    before = contents(Path("out"))
    fits.clear()
    assert main(arguments) == 0
    assert (fits, contents(Path("out"))) == ([], before)
    assert not Path("out/earlier").exists()
    reproduce("out")
    assert len(fits) == 3


def test_auto_reports_its_model_and_is_not_repeated(stub_pages, fits, reproduce, capsys, clock):
    clock.seconds_per_fit = 0.8
    arguments = ["auto", *COMPARE[1:-2], "--budget", "1", "--finalize", "--out", "out"]
    assert main(arguments) == 0
    first = capsys.readouterr().out
    assert record()["model"]["finalized"]
    assert record()["model"]["name"] == record()["steps"][-1]["model"]
    fits.clear()
    assert main(arguments) == 0
    again = capsys.readouterr().out
    assert (fits, again[:4]) == ([], "Step")
    assert "leads with" in again and "false alarm" in " ".join(again.split())
    assert set(again.split("\n")) <= set(first.split("\n"))
    assert reproduce("out").startswith("Reproduced")


def test_earlier_runs_and_other_files_are_kept(stub_pages, reproduce, capsys):
    runs = []
    for seed in "123":
        assert main([*COMPARE, "--seed", seed, "--out", "out"]) == 0
        runs.append({k: v for k, v in contents(Path("out")).items() if "mine" not in k})
        Path("out/figures/mine.png").write_text("mine")
    assert str(Path("out/earlier/2")) in capsys.readouterr().err
    assert [contents(Path("out/earlier", number)) for number in "12"] == runs[:2]
    assert Path("out/figures/mine.png").read_text() == "mine"
    reproduce("out/earlier/1")
    assert main(["run", "out/earlier/1/config.toml", "--out", "again"]) == 0
    pd.testing.assert_frame_equal(scores("again"), scores("out/earlier/1"))


@pytest.mark.parametrize("name", ["out/report.md", "out/run.json", "out/figures/a.png", "out"])
def test_a_folder_that_is_not_ours_is_refused_before_any_fit(fits, capsys, name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("{}")
    before = sorted(Path().rglob("*"))
    assert main([*COMPARE, "--out", "out"]) == 2
    assert "Choose another" in capsys.readouterr().err
    assert (fits, sorted(Path().rglob("*"))) == ([], before)


def test_a_full_disk_leaves_the_earlier_run(stub_pages, start, monkeypatch):
    experiment = start("data.csv")
    experiment.create_model("lr", **QUIET)
    before = contents(experiment.save_report("out", **QUIET))
    experiment.create_model("nb", **QUIET)

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(RunError, match="No space left"):
        experiment.save_report("out")
    assert contents(Path("out")) == before


def test_dying_at_any_step_of_publishing_loses_and_mixes_nothing(stub_pages, start, monkeypatch):
    old, new = start("data.csv"), start("data.csv", session_id=1)
    old.create_model("dummy", **QUIET)
    new.create_model("nb", **QUIET)
    before, rename = contents(old.save_report("first", **QUIET)), Path.rename
    for survived in range(1, 18, 3):
        folder, left = Path(shutil.copytree("first", f"out{survived}")), iter(range(survived))

        def dying(source, target, left=left):
            if next(left, None) is None:
                raise KeyboardInterrupt
            return rename(source, target)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Path, "rename", dying)
            new.save_report(folder)
        shown = {k: v for k, v in contents(folder).items() if not k.startswith(".")}
        assert len({data == before[name] for name, data in shown.items()}) <= 1
        new.save_report(folder, **QUIET)
        assert [path.name for path in (folder / "earlier").iterdir()] == ["1"]
        assert contents(folder / "earlier" / "1") == before
        assert set(contents(folder)) == {"run.json", *record(folder)["files"]}


def test_a_killed_run_resumes(stub_pages, fits):
    arguments = [*COMPARE[:4], "--fold", "4", "--include", "lr,nb,rf", "--n-jobs", "1", "--out"]
    words = [sys.executable, "-m", "automl", *arguments, "out"]
    with subprocess.Popen(words, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as process:
        while len(list(Path("out/folds").glob("*.npz"))) < 3 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    kept = len(list(Path("out/folds").glob("*.npz")))
    assert main([*arguments, "out"]) == 0
    assert len(fits) == 12 - kept + 1 <= 10
    main([*arguments, "fresh"])
    pd.testing.assert_frame_equal(scores("out"), scores("fresh"))


def test_two_runs_on_one_folder_both_survive(reproduce):
    words = [sys.executable, "-m", "automl", *COMPARE, "--n-jobs", "1", "--out", "out", "--seed"]
    both = [subprocess.Popen([*words, seed], stdout=subprocess.DEVNULL) for seed in "12"]
    assert [process.wait() for process in both] == [0, 0]
    assert {record(folder)["seed"] for folder in ("out", "out/earlier/1")} == {1, 2}
    for folder in ("out", "out/earlier/1"):
        assert "Changed" not in reproduce(folder)


def test_every_kind_of_row_from_python_is_replayed_or_named(stub_pages, start, table, reproduce):
    exp = start(table.set_index("customer"), fold=4)
    exp.add_metric("mine", "Mine", accuracy_score)
    own = make_pipeline(FunctionTransformer(lambda x: x), LogisticRegression())
    broken = DecisionTreeClassifier(max_depth=-1)
    exp.compare_models(["lr", "ridge", "dummy", own, broken], sort="AUC", race=True, **QUIET)
    blend = exp.blend_models(["lr", "ridge"], **QUIET)
    exp.optimize_threshold(blend, costs={"fp": 1, "fn": 3}, min_recall=0.5, **QUIET)
    exp.optimize_threshold(exp.create_model("lda", **QUIET), "Mine", **QUIET)
    exp.stack_models(["lr", "nb"], **QUIET)
    exp.tune_model("dt", n_iter=2, choose_better=False, **QUIET)
    exp.create_model("nb", fold=KFold(2, shuffle=True), probability_threshold=0.3, **QUIET)
    exp.create_model(blend, cross_validation=False, **QUIET)
    exp.save_report("out", blend, **QUIET)
    assert any(row["status"].startswith("raced out") for row in record()["rows"])
    assert not any(b"CUST-" in data for data in contents(Path("out")).values())
    assert "--data" in reproduce("out", status=2)
    said = reproduce("out", "--data", "data.csv")
    assert f"matches for {len(record()['rows']) - 3} models" in said
    for part in ("metric 'Mine'", "Pipeline: ", "DecisionTreeClassifier: ", "lda_threshold: "):
        assert part in said.partition("Not checked")[2]


def test_values_given_in_python_reach_no_file(stub_pages, start, table, reproduce, capsys):
    groups = [f"CUST-{n // 4}" for n in range(120)]
    labels = table["y"].mask(table.index < 5)
    exp = start(table.drop(columns="y"), labels, fold_groups=groups, fold_strategy="groupkfold")
    exp.create_model("lr", **QUIET)
    assert not any(b"CUST-" in data for data in contents(exp.save_report("out")).values())
    assert pd.read_csv("out/predictions.csv")["row"].tolist() == sorted(
        exp.get_config("train").index
    )
    table.assign(y=labels).to_csv("data.csv", index=False)
    reproduce("out", "--data", "data.csv")
    assert main(["run", "out/config.toml", "--data", "data.csv"]) == 2
    assert "fold_groups" in capsys.readouterr().err


def test_library_objects_and_test_data_rerun_from_the_config(stub_pages, start, table, reproduce):
    table.head(30).to_csv("test.csv", index=False)
    options = {"fold_strategy": KFold(3), "custom_pipeline": [("scale", MinMaxScaler())]}
    exp = start("data.csv", test_data="test.csv", ignore_features=np.array(["a"]), **options)
    exp.compare_models(["nb", DecisionTreeClassifier(min_samples_leaf=5)], **QUIET)
    exp.save_report("out", **QUIET)
    assert main(["run", "out/config.toml", "--out", "again"]) == 0
    pd.testing.assert_frame_equal(scores("again"), scores("out"))
    reproduce("out")


def test_a_model_that_cannot_be_saved_costs_only_its_file(start, reproduce, capsys):
    exp = start("data.csv", custom_pipeline=FunctionTransformer(lambda x: x))
    with pytest.raises(InputError, match="compare_models first"):
        exp.save_report("out")
    exp.create_model("lr", **QUIET)
    files = contents(exp.save_report("out"))
    assert "no model.automl" in capsys.readouterr().out
    assert "report.html" in files and "model.automl" not in files
    assert "No model could be checked" in reproduce("out", status=1)
    assert contents(exp.save_report("out")) == files


def test_reproduce_says_what_differs(stub_pages, table, reproduce):
    main([*COMPARE, "--out", "out"])
    table.assign(b=table["b"][::-1].to_numpy()).to_csv("other.csv", sep=";", index=False)
    assert "other values in: 'b'" in reproduce("out", "--data", "other.csv", status=1)
    table.head(100).to_csv("other.csv", index=False)
    assert "100 labelled rows, and had 120" in reproduce("out", "--data", "other.csv", status=1)
    run = record()
    run["libraries"]["numpy"] = "1.0"
    run["rows"][0]["fold_scores"]["AUC"][1] -= 0.25
    Path("out/run.json").write_text(json.dumps(run))
    said = reproduce("out", status=1)
    assert all(part in said for part in ("AUC in fold 1", "off by 0.25", "was 1.0 in the run"))
    Path("data.csv").unlink()
    assert "no longer at" in reproduce("out", status=2)
    Path("out/run.json").write_text(json.dumps(run | {"format": 99}))
    assert "newer release" in reproduce("out", status=2)
    assert "holds no whole run.json" in reproduce("absent", status=2)


def test_a_folder_of_format_1_still_reads(reproduce):
    # The run is from scikit-learn 1.9.1, which changed the probabilities that two rows rest on.
    matched, status = (3, 1) if Version(version("scikit-learn")) < Version("1.9.1") else (5, 0)
    said = reproduce(FIXTURES / "run", status=status)
    assert f"matches for {matched} models" in said
    assert "Not checked: dummy: it ignores the columns, and 0.1.0" in said
    assert load_model(FIXTURES / "run", **QUIET).threshold is not None
    for config in (FIXTURES / "config.toml", FIXTURES / "run" / "config.toml"):
        assert main(["run", str(config)]) == 0


def test_a_folder_of_format_2_still_reads(reproduce):
    folder = FIXTURES.with_name("format-2") / "run"
    assert "matches for 2 models" in reproduce(folder)
    model = load_model(folder, **QUIET)
    expected = pd.read_csv(folder.parent / "stack-scores.csv")
    rows = pd.read_csv(FIXTURES / "table.csv").head(len(expected))
    assert model.predict_proba(rows) == pytest.approx(expected.to_numpy(), abs=1e-6)
    assert main(["run", str(folder / "config.toml")]) == 0


def test_a_folder_of_format_3_still_reads(reproduce):
    folder = FIXTURES.with_name("format-3") / "run"
    assert reproduce(folder).startswith("Reproduced")
    model, rows = load_model(folder, **QUIET), pd.read_csv(FIXTURES / "table.csv")
    expected = pd.read_csv(folder.parent / "blend-predictions.csv")
    found = predict_model(model, rows.head(len(expected)), coverage=0.8, round=10, **QUIET)
    assert found[expected.columns].to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-6)
    assert not check_drift(model, rows, **QUIET)["drifted"].any()
    assert main(["run", str(folder / "config.toml")]) == 0


def test_the_searchs_blend_of_format_3_still_predicts():
    folder = FIXTURES.with_name("format-3")
    model = load_model(folder / "mixture.automl", **QUIET)
    expected = pd.read_csv(folder / "mixture-scores.csv")
    rows = pd.read_csv(FIXTURES / "table.csv").head(len(expected))
    assert model.predict_proba(rows) == pytest.approx(expected.to_numpy(), abs=1e-6)


def test_a_race_on_samples_and_a_run_cut_short_reproduce(
    make_table, start, tmp_path, capsys, clock
):
    make_table(90_000).to_csv(tmp_path / "table.csv", index=False)
    experiment = start(tmp_path / "table.csv")
    experiment.compare_models(["lr", "dt"], race=True, verbose=False)
    assert "on a sample" in experiment.pull().loc["dt", "Status"]
    experiment.save_report(tmp_path / "raced", verbose=False)
    clock.jump = itertools.count(step=60).__next__
    experiment.compare_models(["lr", "mlp"], budget_time=1, verbose=False)
    assert experiment.pull().loc["mlp", "Status"].startswith("timed out")
    experiment.save_report(tmp_path / "cut", verbose=False)
    assert [main(["reproduce", str(tmp_path / name)]) for name in ("raced", "cut")] == [0, 0]
    printed = capsys.readouterr().out
    assert "matches for 2 models: lr, dt" in printed
    assert "Not checked: mlp" in printed


def test_a_reader_that_leaves_early_does_not_cost_the_run(tmp_path):
    command = [sys.executable, "-m", "automl", *COMPARE, "--out", "out"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        process.stdout.close()
    assert process.returncode == 0
    assert set(contents(Path("out"))) == {"run.json", *record()["files"]}


def test_a_file_that_is_open_in_excel_leaves_the_old_run_whole(stub_pages, monkeypatch, capsys):
    assert main([*COMPARE, "--out", "out"]) == 0
    before, rename = contents(Path("out")), Path.rename

    def as_on_windows(path, target):
        if path == Path("out/predictions.csv"):
            raise PermissionError(errno.EACCES, "used by another process", str(path))
        return rename(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", as_on_windows)
        assert main([*COMPARE, "--seed", "2", "--out", "out"]) == 1
    assert "predictions.csv is open in another program" in capsys.readouterr().err
    assert contents(Path("out")) == before
    assert main([*COMPARE, "--seed", "2", "--out", "out"]) == 0
    assert contents(Path("out/earlier/1")) == before
