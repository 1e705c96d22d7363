"""A power curve beside the simulations beneath it, and Dask beside a local run."""

import time

from distributed import LocalCluster

import cogtransfer
from cogtransfer.core.running.runner import Runner
from cogtransfer.core.running.simulation import measure_many
from cogtransfer.gridworld.models import independent, joint, meta

MODELS = [joint.model, independent.model, meta.model]
DESIGN = cogtransfer.load_design("ambiguous-structure")
POOL, CHUNKS = 3000, 500


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def power(pool=POOL, **where):
    cogtransfer.power(DESIGN, MODELS, participants=list(range(10, 400, 10)), pool=pool, **where)


def simulations():
    with Runner(1) as runner:
        measure_many(runner, [DESIGN], MODELS, POOL, 0)


def empty_chunks(address):
    with Runner(scheduler=address) as runner:
        return seconds(lambda: list(runner.map(abs, range(CHUNKS), "Nothing")))


if __name__ == "__main__":
    power(30, jobs=1)
    bare, curve = seconds(simulations), seconds(lambda: power(jobs=1))
    print(f"simulations {bare:.1f} s, power curve {curve:.1f} s: {curve / bare:.2f}x")
    times = []
    for workers in (1, 2):
        options = {"n_workers": workers, "threads_per_worker": 1, "dashboard_address": None}
        with LocalCluster(host="127.0.0.1", **options) as cluster:
            address = cluster.scheduler_address
            power(600, scheduler=address)  # each worker loads the compiled models
            times.append(seconds(lambda address=address: power(scheduler=address)))
            each = 1000 * empty_chunks(address) / CHUNKS
        print(f"{workers} Dask workers: {times[-1]:.1f} s; scheduling costs {each:.1f} ms a chunk")
    print(f"two workers are {times[0] / times[1]:.2f}x one")
