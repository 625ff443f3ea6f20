"""Workers that die, clusters that go away, and limits on memory."""

import traceback
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from estimators import Scripted, fits

from automl import RunError
from automl.execution.memory import usable_memory

QUIET = {"verbose": False}


def test_a_worker_that_is_killed_once_gets_a_second_try(make_table, start, tmp_path):
    experiment, model = start(make_table(), n_jobs=1), Scripted("die once", str(tmp_path / "log"))
    experiment.compare_models([model, Scripted("die")], **QUIET)
    assert experiment.pull()["Status"].str[:6].tolist() == ["ok", "failed"]
    assert len(fits(model.log)) == 1 + 3 + 1


def test_the_users_own_traceback_is_kept(make_table, start):
    with pytest.raises(RunError) as raised:
        start(make_table()).compare_models([Scripted("raise")], errors="raise", **QUIET)
    assert 'raise ValueError("no luck")' in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize(
    ("membership", "limit"),
    [
        ("0::/slurm/job_7/step_0", "slurm/job_7/memory.max"),
        ("5:cpu:/\n4:memory:/slurm/job_7", "memory/slurm/job_7/memory.limit_in_bytes"),
        ("0::/", "memory.max"),
    ],
)
def test_a_memory_limit_is_found_in_any_group_above_the_process(tmp_path, membership, limit):
    for name, content in (("proc/self/cgroup", membership), (f"sys/fs/cgroup/{limit}", "1000")):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(content)
    assert usable_memory(tmp_path) == 800


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning")
def test_a_cluster_may_restart_and_is_not_awaited_once_empty(make_table, start, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    with (
        distributed.LocalCluster(
            n_workers=1,
            threads_per_worker=1,
            silence_logs=50,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            **options,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
        ThreadPoolExecutor(1) as thread,
    ):
        experiment = start(make_table(), parallel=client)
        experiment.compare_models(["lr"], **QUIET)
        client.restart()
        experiment.compare_models(["nb"], **QUIET)
        assert experiment.pull()["Status"].tolist() == ["ok"]

        hanging = Scripted("hang", str(tmp_path / "log"))
        call = thread.submit(experiment.compare_models, [hanging], fit_timeout=8, **QUIET)
        while not fits(hanging.log):
            assert not wait([call], 0.05).done
        cluster.scale(0)
        with pytest.raises(RunError, match="no workers left"):
            call.result(120)
