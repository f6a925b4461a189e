"""Searches over starts, over k and in a Dask array, on a real cluster of two worker processes."""

import os
import pickle
from collections import Counter
from pathlib import Path

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from cases import blobs, make_points
from rhodelta import INSDPC, YACARE, AutoPeaks, nearest_neighbors

dask, distributed = pytest.importorskip("dask"), pytest.importorskip("distributed")
da = pytest.importorskip("dask.array")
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


def chunk_of_blobs(number):
    """5 MB of rows in 10 dimensions among 128 columns, the same wherever they are made."""
    X = blobs(6, 10_000 // 6 + 1, 10, seed=number, gap=9)[0][:10_000]
    return (X @ np.random.default_rng(0).normal(size=(10, 128))).astype(np.float32)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "rmsd"])
def test_the_exact_lists_of_a_dask_array(metric):
    rows = make_points("duplicates", 200, 12, np.random.default_rng(0))
    rows = rows.reshape(200, 4, 3) if metric == "rmsd" else rows
    chunked = da.from_array(rows, chunks=((70, 3, 0, 127), *(2,) * (rows.ndim - 1)))
    assert_array_equal(
        nearest_neighbors(chunked, 9, metric=metric), nearest_neighbors(rows, 9, metric=metric)
    )


def test_a_fit_on_a_dask_array_with_copies_predicts_and_is_stored():
    rows = np.r_[X, X[:50].repeat(40, axis=0)]
    model, local = AutoPeaks().fit(da.from_array(rows, chunks=700)), AutoPeaks().fit(rows)
    assert (model.search_, model.n_features_in_) == ("exact", 3)
    assert_array_equal(model.labels_, local.labels_)
    new = np.r_[rows[::50] + 0.01, [[1e3] * 3]]
    assert_array_equal(model.predict(new), local.predict(new))
    stored = pickle.loads(pickle.dumps(model))
    assert_array_equal(stored.recut(n_clusters=5).labels_, local.recut(n_clusters=5).labels_)
    with pytest.raises(ValueError, match="fitted on a Dask array"):
        stored.predict(new)


def test_a_flaw_in_a_dask_array_is_placed():
    rows = X.copy()
    rows[730, 1] = np.nan
    with pytest.raises(ValueError, match=r"starts at row 700.*NaN at row 30, column 1"):
        AutoPeaks().fit(da.from_array(rows, chunks=700))


def test_more_data_than_a_worker_may_hold_while_one_is_stopped(tmp_path):
    count, limit = 18, 700e6
    # Eightfold columns make 40 MB of each chunk, and change no neighbour.
    tasks = [dask.delayed(np.tile)(dask.delayed(chunk_of_blobs)(i), (1, 8)) for i in range(count)]
    rows = da.concatenate([da.from_delayed(task, (10_000, 1024), np.float32) for task in tasks])
    assert rows.nbytes > limit
    options = {"memory_limit": limit, "local_directory": tmp_path, **OPTIONS}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        client.run(exit_in_a_search, str(tmp_path), workers=[next(iter(client.nthreads()))])
        model = AutoPeaks().fit(rows)
    local = AutoPeaks().fit(np.concatenate([chunk_of_blobs(i) for i in range(count)]))
    assert (model.search_, model.n_clusters_) == ("approximate", 6)
    assert adjusted_rand_score(model.labels_, local.labels_) > 0.99
    assert (tmp_path / "stopped").exists()


def exit_in_a_search(folder):
    from rhodelta._chunk_tasks import Tasks

    def among(*_):
        (Path(folder) / "stopped").touch()
        os._exit(1)

    Tasks.among = among
