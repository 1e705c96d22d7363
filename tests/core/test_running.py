"""The same result on any number of cores or workers, and after an interruption."""

import threading
import time
from contextlib import contextmanager
from pathlib import Path

import dask
import pytest
from distributed import Client, LocalCluster

import cogtransfer
from cogtransfer.core.running.runner import Runner

CALLS = []
EXAMPLE = f"{Path(__file__).parents[2] / 'docs/examples/wang_soltani.py'}:model"


def square(number):
    if CALLS[-1:] == ["fail"] and number == 3:
        raise KeyboardInterrupt
    CALLS.insert(0, number)
    return number**2


def test_an_interrupted_run_resumes_and_then_leaves_nothing_behind():
    CALLS[:] = ["fail"]
    with pytest.raises(KeyboardInterrupt), Runner() as runner:
        list(runner.map(square, range(5), "Squaring"))
    for expected in ([4, 3], [4, 3, 2, 1, 0]):
        CALLS.clear()
        with Runner() as runner:
            assert list(runner.map(square, range(5), "Squaring")) == [0, 1, 4, 9, 16]
        assert expected == CALLS


def test_a_kept_chunk_is_not_used_for_other_settings(monkeypatch):
    def power(decay):
        return cogtransfer.power("feature-transfer", "frl", pool=30, set={"decay": decay})["power"]

    expected = power(0.9)
    monkeypatch.setattr("cogtransfer.core.running.checkpoints.Checkpoints.clear", lambda self: None)
    assert not power(0.1).equals(expected)
    assert power(0.9).equals(expected)


def test_results_do_not_depend_on_jobs_or_on_who_else_is_simulated():
    one, two = (
        cogtransfer.simulate("feature-transfer", "frl", participants=80, jobs=n).table
        for n in (1, 2)
    )
    assert one.equals(two)
    few = cogtransfer.simulate(
        "feature-transfer", "frl", participants=3, condition="null-transfer"
    ).table
    assert few.equals(one.join(few, "participant", "semi", maintain_order="left"))
    assert not one.equals(
        cogtransfer.simulate("feature-transfer", "frl", participants=80, seed=1).table
    )
    fits = [
        cogtransfer.fit(one.head(270 * 40), "frl", method="map", jobs=n)["fits"] for n in (1, 2)
    ]
    assert fits[0].equals(fits[1])


@contextmanager
def cluster_that_loses_a_busy_worker():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    killed = []
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:

        def kill_a_busy_worker():
            deadline = time.monotonic() + 60
            while not killed and time.monotonic() < deadline:
                busy = client.processing()
                for nanny in cluster.workers.values():
                    if busy.get(nanny.worker_address) and not killed:
                        killed.append(nanny.worker_address)
                        nanny.process.process._process.kill()
                time.sleep(0.05)

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        yield cluster.scheduler_address
        killer.join()
    assert killed


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_bytes_though_a_worker_is_killed(tmp_path):
    def run(out, **where):
        models = ["frl", EXAMPLE]
        table = cogtransfer.simulate("dimensions", "frl", participants=4).table
        where["report"] = False
        cogtransfer.recover("dimensions", models, participants=16, out=out / "recovery", **where)
        cogtransfer.fit(table, "frl", method="bayes", draws=100, out=out / "chains", **where)
        return {path.relative_to(out): path.read_bytes() for path in out.glob("*/*.csv")}

    local = run(tmp_path / "local", jobs=2)
    with cluster_that_loses_a_busy_worker() as address:
        remote = run(tmp_path / "remote", scheduler=address)
    assert {"effects.csv", "fits.csv"} <= {path.name for path in local} and len(local) >= 7
    assert remote == local


@pytest.mark.slow
def test_when_dask_gives_up_the_message_says_why_and_how_to_resume(tmp_path, cli):
    command = ["recover", "dimensions", "--model", "frl", "--participants", 400, "--out", tmp_path]
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        cluster_that_loses_a_busy_worker() as address,
    ):
        status, printed = cli(*command, "--scheduler", address)
    assert status == 1
    assert "more memory or wall time. Then run the same command again to resume." in printed
