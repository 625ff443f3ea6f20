"""Scripts, signals and clusters, with real processes."""

import json
import os
import signal
import subprocess
import sys
import textwrap
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from estimators import Scripted, fits
from sklearn.tree import DecisionTreeClassifier

from automl import InputError, RunError
from automl.execution.processes import FORKS

SCORES = ["Accuracy", "AUC", "F1"]


@pytest.fixture
def script(tmp_path, make_table):
    """Start a script with no main guard, beside table.csv."""
    make_table().to_csv(tmp_path / "table.csv", index=False)

    def launch(source):
        (tmp_path / "script.py").write_text(textwrap.dedent(source))
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(map(str, Path(__file__).parents[1:3]))
        }
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(
            [sys.executable, "script.py"], cwd=tmp_path, env=environment, **pipes
        )

    return launch


def wait_for(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_plain_script_runs_after_lightgbm_and_changes_nothing(script, tmp_path, start):
    process = script(
        """
        import logging, os, random, signal, sys, warnings
        import automl
        assert not {"numpy", "pandas", "sklearn"} & set(sys.modules)

        import lightgbm, numpy as np, pandas as pd, sklearn.ensemble, xgboost
        lightgbm.LGBMClassifier(verbose=-1, n_jobs=2).fit(np.eye(50), np.arange(50) % 2)

        def state():
            return repr([
                random.getstate(), np.random.get_state(), np.geterr(), warnings.filters,
                dict(os.environ), logging.root.handlers, signal.getsignal(signal.SIGINT),
                sklearn.get_config(), pd.get_option("display.max_columns"), sys.path,
            ])

        before = state()
        from automl import *

        class Mine(sklearn.ensemble.ExtraTreesClassifier):
            pass

        setup("table.csv", target="y", fold=3, verbose=False)
        models = compare_models(["lightgbm", "xgboost", "svm", Mine(5)], n_select=4, verbose=False)
        assert any(isinstance(model.estimator_, Mine) for model in models)
        assert state() == before
        print(format_leaderboard("json"))
        """
    )
    printed, noise = process.communicate(timeout=120)
    assert (process.returncode, noise) == (0, "")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["script.py", "table.csv"]
    here = start(tmp_path / "table.csv")
    here.compare_models(["lightgbm", "xgboost", "svm"], verbose=False)
    there = pd.DataFrame(json.loads(printed)).set_index("id")
    assert there.drop("Mine")[SCORES].to_dict() == here.pull()[SCORES].to_dict()


HANGING = """
    from automl import *
    from estimators import Scripted

    setup("table.csv", target="y", fold=3, n_jobs=1, verbose=False)
    try:
        compare_models(["lr", Scripted("hang", log="log")])
    except KeyboardInterrupt:
        print("kept", best_model().name, list(pull()["Status"]))
"""


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
def test_ctrl_c_ends_the_workers_and_keeps_the_finished_rows(script, tmp_path):
    process = script(HANGING)
    wait_for(lambda: fits(tmp_path / "log"))
    process.send_signal(signal.SIGINT)
    printed, noise = process.communicate(timeout=60)
    assert "kept Logistic Regression ['ok', 'skipped: interrupted']" in printed
    assert "Logistic Regression [lr] has Accuracy" in printed
    assert "best_model() gives the leader" in " ".join(printed.split())
    assert not noise
    wait_for(lambda: gone(fits(tmp_path / "log")[0][0]))


def test_workers_also_run_where_there_is_no_fork(script):
    process = script(
        """
        from automl import *
        from automl.execution import processes
        from estimators import Scripted

        processes.FORKS = False
        setup("table.csv", target="y", fold=2, n_jobs=1, verbose=False)
        compare_models(["lr", Scripted("hang"), Scripted("scribble")], fit_timeout=1, verbose=False)
        print(sorted(pull()["Status"]))
        """
    )
    assert process.communicate(timeout=120) == (
        "['ok', 'ok', 'timed out: one fit took over 1 s']\n",
        "",
    )


def test_no_worker_outlives_a_killed_parent(script, tmp_path):
    with script(HANGING) as process:
        wait_for(lambda: fits(tmp_path / "log"))
        worker = fits(tmp_path / "log")[0][0]
        assert not gone(worker)
        process.kill()
    wait_for(lambda: gone(worker))


def test_an_edited_estimator_is_not_run_from_a_workers_old_import(
    make_table, start, tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(tmp_path)
    experiment, recalls = start(make_table(), n_jobs=1), []
    for answer in ("0", "0 + 1"):
        (tmp_path / "edited.py").write_text(
            "from estimators import LabelsOnly\n"
            "class Always(LabelsOnly):\n"
            f"    def predict(self, X): return [{answer}] * len(X)\n"
        )
        sys.modules.pop("edited", None)
        experiment.create_model(__import__("edited").Always(), verbose=False)
        recalls.append(experiment.pull().loc["Mean", "Recall"])
    assert recalls == [0, 1]


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning")
def test_a_dask_cluster_gives_the_local_scores_even_if_a_worker_is_lost(
    make_table, start, tmp_path
):
    distributed = pytest.importorskip("distributed")
    slow = Scripted("slow", log=str(tmp_path / "log"))
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            silence_logs=50,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            **options,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):

        def kill_a_busy_worker():
            wait_for(lambda: fits(slow.log))
            psutil.Process(fits(slow.log)[0][0]).parents()[1 if FORKS else 0].kill()

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        remote = start(make_table(), parallel=client)
        remote.compare_models(
            ["lr", "lightgbm", slow, Scripted("hang")], fit_timeout=3, verbose=False
        )
        killer.join()
    local = start(make_table())
    local.compare_models(["lr", "lightgbm", Scripted()], verbose=False)
    assert remote.pull().loc["Scripted_2", "Status"].startswith("timed out")
    pd.testing.assert_frame_equal(remote.pull()[SCORES][:3], local.pull()[SCORES], check_exact=True)


def test_a_bad_scheduler_address_is_named(make_table, start):
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match="No Dask scheduler answers"):
        start(make_table(), parallel="nonsense://127.0.0.1:1").compare_models(["lr"], verbose=False)


def test_lightening_the_ensembles_applies_and_changes_no_result(script):
    process = script(
        """
        import cProfile, pstats
        from sklearn import datasets, ensemble
        from automl.execution.shortcuts import lighten_ensembles

        def scores_and_calls():
            X, y = datasets.load_wine(return_X_y=True)
            kinds = ["RandomForest", "ExtraTrees", "AdaBoost", "GradientBoosting"]
            made = [getattr(ensemble, f"{kind}Classifier") for kind in kinds]
            models = [make(n_estimators=20, random_state=0) for make in made]
            with cProfile.Profile() as profile:
                scores = [model.fit(X, y).predict_proba(X).tolist() for model in models]
            return scores, pstats.Stats(profile).total_calls

        scores_and_calls()
        before = scores_and_calls()
        lighten_ensembles()
        import warnings; warnings.simplefilter("ignore")
        after = scores_and_calls()
        print(after[0] == before[0], after[1] < 0.8 * before[1])
        """
    )
    assert process.communicate(timeout=120) == ("True True\n", "")


def test_a_tree_in_a_worker_still_refuses_labels_that_are_not_classes(make_table, start):
    class OnHalves(DecisionTreeClassifier):
        def fit(self, X, y):
            return super().fit(X, y / 2)

    with pytest.raises(RunError, match="Unknown label type"):
        start(make_table()).create_model(OnHalves(), verbose=False)


def test_a_forest_is_the_same_when_its_last_fit_has_every_core(start):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(2000, 40))).add_prefix("x")
    table["y"] = table["x0"] + rng.normal(size=len(table)) > 0
    alone, shared = (
        start(table, n_jobs=n_jobs).create_model("rf", n_estimators=9, verbose=False)
        for n_jobs in (1, 2)
    )
    rows = table.drop(columns="y")
    assert np.array_equal(alone.predict_proba(rows), shared.predict_proba(rows))
