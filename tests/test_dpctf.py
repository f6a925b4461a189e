"""DPCTF: its stages against the reference, and its promises about seeds and scale."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist
from scipy.stats import chisquare
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

import papers
from cases import VECTOR_METRICS, blobs, cases, needs_gensim, searching
from reference import topology as reference
from reference.distances import distinct, first_twins
from rhodelta import DPC, DPCTF, _core
from rhodelta._source import Source

RUNNER = _core.Runner(2)


def build(X, radius, stable=True, **options):
    """The graph, and its adjacency matrix by node."""
    source = Source.of(X, options.get("metric", "euclidean"), options.get("period"))
    graph = _core.Graph(RUNNER, source.data(RUNNER), radius, stable)
    links, starts = graph.links()
    return graph, csr_array(
        (np.ones(len(links)), links, starts), shape=(len(starts) - 1,) * 2
    ).toarray()


@given(
    cases(least=5, most=400, metrics=VECTOR_METRICS, matrices=False),
    st.sampled_from([0.001, 0.03, 0.5]),
    st.booleans(),
)
def test_graph_and_walks(case, quantile, stable):
    rows = distinct(case.D)[0]
    assume(len(rows) > 1)
    D = case.D[np.ix_(rows, rows)]
    radius = np.quantile(D, quantile, method="lower") or 1e-9
    with searching(case.search):
        graph, linked = build(case.X, radius, stable, **case.options)
    points, least = graph.points(), min(4 if stable else 1, int(np.log2(len(rows))))
    assert_array_equal(linked, reference.radius_graph(D, radius, least)[points][:, points])

    starts = np.arange(len(rows))
    walks = graph.walks(RUNNER, starts, 6, 1).reshape(-1, 6)
    assert_array_equal(walks[:, 0], starts)
    assert linked[walks[:, :-1], walks[:, 1:]].all()
    assert_array_equal(graph.walks(_core.Runner(1), starts, 6, 1), walks.ravel())


def test_steps_are_uniform():
    graph, linked = build(blobs(1, 30, 2)[0], 1.2)
    walks = graph.walks(RUNNER, np.arange(30).repeat(200), 20, 0).reshape(-1, 20)
    taken = np.zeros(linked.shape)
    np.add.at(taken, (walks[:, :-1], walks[:, 1:]), 1)
    expected = linked * (taken.sum(axis=1) / linked.sum(axis=1))[:, None]
    assert chisquare(taken[linked > 0], expected[linked > 0], ddof=29).pvalue > 0.001


@pytest.mark.parametrize("n", [10, 300])
def test_smoothing_finds_the_slowest_modes(n):
    rng = np.random.default_rng(0)
    X = rng.random((n, 2)) * [3, 1]
    graph, linked = build(X, 6 / n**0.5)
    fit = _core.DPCTF.fit(RUNNER, Source.of(X, "euclidean").data(RUNNER), graph, None, 0, None)
    modes = fit.arrays()["vectors"].reshape(n, -1)[graph.points()]
    assert fit.arrays()["components"] == 1
    assert_allclose(
        np.abs(modes[:, :2].T @ reference.slowest_modes(linked, 2)), np.eye(2), atol=1e-6
    )


@given(
    cases(least=4, metrics=("euclidean",), matrices=False),
    st.integers(1, 4),
    st.sampled_from([1.5, 2, 3]),
)
def test_c_means(case, n_clusters, fuzzifier):
    n_clusters = min(n_clusters, len(distinct(case.D)[0]))
    model = case.fit(DPCTF, n_clusters=n_clusters, fuzzifier=fuzzifier, tol=1e-3, max_iter=6)
    features, centers, found = model.embedding_, model.center_indices_, model.membership_
    assert_allclose(found.sum(axis=1), 1)
    # Where only rounding parts two centres, rounding also decides where they go.
    gaps = pdist(features[centers])
    assume(np.all((gaps == 0) | (gaps > 1e-9 * np.abs(features).max())))
    assert_allclose(found, reference.c_means(features, centers, fuzzifier, 1e-3, 6), atol=1e-4)


@pytest.mark.parametrize("topology", ["stable", pytest.param("paper", marks=needs_gensim)])
@settings(max_examples=15)
@given(cases(metrics=VECTOR_METRICS, matrices=False), st.integers(1, 4))
def test_labels_are_dpc_on_the_appended_features(topology, case, n_clusters):
    twins = first_twins(case.D)
    n_clusters = min(n_clusters, len(set(twins)))
    model = case.fit(DPCTF, n_clusters=n_clusters, topology=topology, n_walks=1)
    assert_array_equal(model.labels_, model.labels_[twins])
    assert_allclose(model.membership_.sum(axis=1), 1)
    if case.options["metric"] in ("euclidean", "manhattan"):
        appended = np.hstack([case.X, model.embedding_])
        period = np.zeros(appended.shape[1])
        period[: case.X.shape[1]] = case.options.get("period", 0)
        plain = DPC(n_clusters, metric=case.options["metric"], period=period)
        assert_array_equal(model.labels_, plain.fit_predict(appended))
    model.recut(assignment="fuzzy")
    assert_array_equal(model.labels_, model.membership_.argmax(axis=1))
    assert len(set(model.labels_)) == model.n_clusters_


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_moons_at_any_seed_and_scale(unit):
    X, truth = make_moons(600, noise=0.06, random_state=0)
    for seed in range(3):
        assert adjusted_rand_score(truth, DPCTF(2, random_state=seed).fit_predict(X * unit)) == 1


@needs_gensim
def test_paper_topology_appends_the_dimensions_asked_for():
    X, _ = blobs(2, 30, 2)
    assert DPCTF(2, topology="paper").fit(X).embedding_.shape == (60, 1)
    assert DPCTF(2, topology="paper", n_dimensions=4).fit(X).embedding_.shape == (60, 4)


def test_a_seed_gives_the_same_bits_in_any_process():
    script = (
        "import sys, numpy, rhodelta, zlib\n"
        "X = numpy.random.default_rng(0).normal(size=(3000, 2))\n"
        "model = rhodelta.DPCTF(3, n_jobs=int(sys.argv[1])).fit(X)\n"
        "print(zlib.crc32(model.embedding_), zlib.crc32(model.membership_))"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script, threads],
            env=os.environ | {"PYTHONHASHSEED": threads, "OMP_NUM_THREADS": threads},
        )
        for threads in "13"
    }
    assert len(outputs) == 1


def test_a_radius_that_links_nearly_everything_is_refused():
    with pytest.raises(ValueError, match=r"radius=50 would link each point to over 1000"):
        DPCTF(2, radius=50).fit(blobs(2, 20_000, 2)[0])


def test_isolated_points_are_ordinary():
    X, truth = blobs(3, 60, 2)
    assert adjusted_rand_score(truth, DPCTF(3, radius=1e-6).fit_predict(X)) == 1


@pytest.mark.parametrize(
    ("name", "least"),
    [("jain", 0.99), ("spiral", 0.99), ("aggregation", 0.98), ("flame", 0.92), ("iris", 0.65)],
)
def test_published_sets_at_ten_seeds(shared, name, least):
    assert min(papers.dpctf_scores(shared / "data/papers", name, "stable")) >= least


def test_a_large_graph():
    X, truth = make_moons(9001, noise=0.07, random_state=0)
    assert adjusted_rand_score(truth, DPCTF(2).fit_predict(X)) > 0.99


def test_only_the_papers_topology_needs_gensim(monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    X, truth = blobs(2, 30, 2)
    assert adjusted_rand_score(truth, DPCTF().fit_predict(X)) == 1
    with pytest.raises(ImportError, match=r"needs gensim.*install-gensim"):
        DPCTF(topology="paper").fit(X)
