"""The searches over starts and over k, on a real cluster of two worker processes."""

import os
from collections import Counter
from pathlib import Path

import joblib
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

from cases import blobs
from rhodelta import INSDPC, YACARE

dask, distributed = pytest.importorskip("dask"), pytest.importorskip("distributed")
X, _ = blobs(5, 200, 3, gap=5)
OPTIONS = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
MODELS = [YACARE(starts="all"), INSDPC(5)]


def watch(folder, die):
    """On a worker: log each arrival of the data and each task, and perhaps exit in one."""
    from rhodelta import _core
    from rhodelta._source import Source

    def log(event):
        with (Path(folder) / event).open("a") as file:
            print(os.getpid(), file=file)

    def arrive(source, state):
        log("arrivals")
        vars(source).update(state)

    def start(threads, make=_core.Runner):
        log("tasks")
        if die:
            os._exit(1)
        return make(threads)

    Source.__setstate__, _core.Runner = arrive, start


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_cluster_that_scales_from_no_workers(model):
    with (
        distributed.LocalCluster(n_workers=0, threads_per_worker=1, **OPTIONS) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        cluster.adapt(minimum=0, maximum=2, interval="100ms", wait_count=20)
        spread = clone(model).fit(X)
    assert_array_equal(spread.labels_, clone(model).fit_predict(X))


@pytest.fixture
def client():
    with (
        # An eager memory manager, which would drop the workers' copies if it were left running.
        dask.config.set({"distributed.scheduler.active-memory-manager.interval": "10ms"}),
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **OPTIONS) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.mark.parametrize("stop_one", [False, True])
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_the_cluster_gives_the_local_result(client, tmp_path, model, stop_one):
    for number, worker in enumerate(client.nthreads()):
        client.run(watch, str(tmp_path), stop_one and number == 0, workers=[worker])
    with joblib.parallel_config(backend="dask"):
        spread = clone(model).fit(X)
    assert client.amm.running()
    local = clone(model).fit(X)
    chosen = "start_" if isinstance(model, YACARE) else "n_neighbors_"
    assert getattr(spread, chosen) == getattr(local, chosen)
    assert_array_equal(spread.labels_, local.labels_)

    arrivals, tasks = (
        Counter((tmp_path / log).read_text().split()) for log in ("arrivals", "tasks")
    )
    assert list(arrivals.values()) == [1, 1]
    assert tasks.keys() == arrivals.keys()
    assert tasks.total() > 4
