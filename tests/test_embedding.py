"""A good guest in another program: threads, forks, signals, memory caps and silence."""

import io
import multiprocessing
import os
import subprocess
import sys
import textwrap
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr
from pathlib import Path

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import rhodelta
from cases import ESTIMATORS, ON_DISTANCES, blobs
from rhodelta import _core
from rhodelta._running import thread_count

X, _ = blobs(4, 300, 3)
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and limits")


def run_python(script):
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True, timeout=300
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def fit_all():
    return np.array([estimator().fit_predict(X) for estimator in ESTIMATORS])


def test_other_threads_run_during_a_call():
    # The callback comes in the middle of the call, and the helper needs the GIL before that.
    ticks, seen, stop = [0], [], threading.Event()

    def tick():
        while not stop.wait(0.001):
            ticks[0] += 1

    def progress(*_):
        seen.append(ticks[0])
        if len(seen) == 4:
            raise InterruptedError

    points = np.random.default_rng(0).random(100_000 * 50)
    space = _core.Space.from_points(_core.Runner(1), points, 50, "manhattan", np.empty(0), "scan")
    with ThreadPoolExecutor() as pool:
        pool.submit(tick)
        with pytest.raises(InterruptedError):
            space.nearest_neighbors(_core.Runner(1, progress), 5, "exact")
        stop.set()
    assert seen[-1] - seen[0] > 2 * len(seen)


def test_fits_from_several_threads():
    expected = fit_all()
    with ThreadPoolExecutor(4) as pool:
        for found in [pool.submit(fit_all) for _ in range(4)]:
            assert_array_equal(found.result(), expected)


@linux_only
@pytest.mark.filterwarnings("ignore:.*fork")
def test_fits_after_fork():
    expected = fit_all()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(fit_all).get(timeout=120), expected)


def test_joblib_workers_share_the_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    tasks = [joblib.delayed(thread_count)(None), joblib.delayed(rhodelta.DPC().fit_predict)(X)]
    threads, labels = joblib.Parallel(2)(tasks)
    assert threads == max(1, joblib.cpu_count() // 2)
    assert_array_equal(labels, rhodelta.DPC().fit_predict(X))


def test_thread_counts(monkeypatch):
    cores = _core.available_cores()
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert [thread_count(n) for n in (None, 3, -1, -cores - 5)] == [1, 3, cores, 1]
    monkeypatch.setenv("OMP_NUM_THREADS", "9999")
    assert thread_count(None) == cores


@linux_only
def test_ctrl_c_stops_each_call_and_leaves_the_model_as_it_was():
    # Uninterrupted, each call would take far longer than the test may.
    output = run_python("""
        import os, signal, threading, numpy as np, rhodelta
        signal.signal(signal.SIGINT, signal.default_int_handler)
        X = np.random.default_rng(0).random((400_000, 40))
        for name in ["AutoPeaks", "DPC", "INSDPC", "YACARE", "DPCTF"]:
            model = getattr(rhodelta, name)(metric="manhattan").fit(X[:100])
            threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
            try:
                model.fit(X)
            except KeyboardInterrupt:
                print(name, (model.predict(X[:100]) == model.labels_).all())
    """)
    assert output.split() == [word for e in ESTIMATORS for word in (e.__name__, "True")]


@linux_only
def test_requests_beyond_a_memory_cap_are_memory_errors():
    output = run_python("""
        import resource, numpy as np, rhodelta as rd
        X = np.random.default_rng(0).random((3_000_000, 2))
        calls = [
            lambda: rd.pairwise_distances(X[:100_000]),
            lambda: rd.nearest_neighbors(X[:100_000], 50_000),
            lambda: rd.shared_neighbors(np.zeros((100_000, 2)), 5),
            lambda: rd.INSDPC(2, n_neighbors=20_000).fit(X[:100_000]),
            *(lambda e=e: e().fit(X) for e in (rd.AutoPeaks, rd.DPC, rd.INSDPC, rd.DPCTF)),
            lambda: rd.YACARE().fit(X),
        ]
        rd.DPCTF().fit(X[:5000])
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 2**28,) * 2)
        for call in calls:
            try:
                call()
            except MemoryError as error:
                print(error)
        print(rd.DPC(2).fit(X[:1000]).n_clusters_)
    """).splitlines()
    assert "74.5 GiB" in output[0]
    assert ["iB" in line for line in output] == [True] * 9 + [False]
    assert output[-1] == "2"


@pytest.mark.parametrize("estimator", ON_DISTANCES)
def test_a_memory_mapped_matrix_is_not_copied(estimator, tmp_path):
    np.save(tmp_path / "D.npy", rhodelta.pairwise_distances(X, dtype=np.float32))
    matrix = np.load(tmp_path / "D.npy", mmap_mode="r")
    tracemalloc.start()
    model = estimator(metric="precomputed").fit(matrix)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.shares_memory(model._source.values, matrix)
    assert peak < matrix.nbytes / 4


def test_nothing_prints_and_nothing_heavy_is_imported():
    output = run_python("""
        import sys, sklearn.base, sklearn.utils.validation
        before = set(sys.modules)
        import numpy as np, rhodelta
        X = np.random.default_rng(0).random((300, 2))
        for name in ["AutoPeaks", "DPC", "INSDPC", "YACARE"]:
            getattr(rhodelta, name)().fit(X)
        estimator = rhodelta.DPCTF()
        heavy = {"gensim", "pandas", "matplotlib", "tqdm", "distributed"}
        print(heavy & (set(sys.modules) - before))
        estimator.fit(X)
    """)
    assert output == "set()\n"


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_verbose_shows_a_progress_bar(estimator):
    with redirect_stderr(io.StringIO()) as shown:
        estimator(verbose=True).fit(X)
    assert f"{estimator.__name__}: 100%" in shown.getvalue()


@pytest.mark.parametrize("level", ["avx2", "portable"])
def test_the_narrower_instruction_sets_pass_the_reference_tests(level):
    env = os.environ | {"RHODELTA_SIMD": level, "RHODELTA_EXAMPLES": "15"}
    ask = "from rhodelta import _core; print(_core.instruction_set())"
    if subprocess.check_output([sys.executable, "-c", ask], env=env, text=True).strip() != level:
        pytest.skip(f"this processor has no {level}")
    files = [
        f"test_{name}.py" for name in ("search", "dpc", "insdpc", "yacare", "dpctf", "autopeaks")
    ]
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-qx",
        "-p",
        "no:cacheprovider",
        "-m",
        "hypothesis",
        *files,
    ]
    done = subprocess.run(
        command, env=env, cwd=Path(__file__).parent, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
