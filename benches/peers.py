"""The other programs, each called the fastest way that gives the same job."""

import os
import random
from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_matrix

from rhodelta import nearest_neighbors
from rhodelta._core import instruction_set

# faiss's own, older OpenBLAS takes recent processors for 2007's, and runs three times slower.
os.environ["OPENBLAS_CORETYPE"] = {"avx512": "SkylakeX", "avx2": "Haswell"}.get(
    instruction_set(), ""
)
if os.environ.get("RHODELTA_SIMD") == "avx2":
    os.environ.update(
        FAISS_OPT_LEVEL="avx2",
        FAISS_SIMD_LEVEL="AVX2",
        NUMBA_CPU_NAME="haswell",
        NUMBA_CPU_FEATURES="",
    )
# Where a peer's time is linear in the queries, it answers only this many.
QUERIES = 20_000


def quitefastmst(X: np.ndarray) -> np.ndarray:
    import quitefastmst

    # It leaves out the point itself, which our 15 include.
    return quitefastmst.knn_euclid(X, 14)[0][:, -1]


def faiss(X: np.ndarray) -> np.ndarray:
    import faiss

    index = faiss.IndexFlatL2(X.shape[1])
    index.add(X)
    return np.sqrt(index.search(X, 15)[0][:, -1])


def faiss_hnsw(X: np.ndarray, effort: int) -> np.ndarray:
    import faiss

    index = faiss.IndexHNSWFlat(X.shape[1], 16)
    index.hnsw.efConstruction, index.hnsw.efSearch = 40, effort
    index.add(X)
    return index.search(X, 15)[1]


def faiss_binary(X: np.ndarray) -> np.ndarray:
    import faiss

    index, packed = faiss.IndexBinaryFlat(X.shape[1]), np.packbits(X, axis=1)
    index.add(packed)
    return index.search(packed[:QUERIES], 15)[0][:, -1] / X.shape[1]


def pynndescent(X: np.ndarray, length: int) -> np.ndarray:
    from pynndescent import NNDescent

    return NNDescent(X, n_neighbors=length, n_jobs=-1).neighbor_graph[0][:, :15]


def sparse_dot_topn(X: csr_matrix) -> np.ndarray:
    from sparse_dot_topn import sp_matmul_topn

    found = sp_matmul_topn(X[:QUERIES], X.T.tocsr(), 15, n_threads=os.cpu_count())
    least = np.minimum.reduceat(found.data, found.indptr[:-1])
    return 1 - np.where(np.diff(found.indptr) == 15, least, 0)


def sklearn_cosine(X: csr_matrix) -> np.ndarray:
    from sklearn.neighbors import NearestNeighbors

    model = NearestNeighbors(metric="cosine", n_jobs=-1).fit(X)
    return model.kneighbors(X[: QUERIES**2 // X.shape[0]], 15)[0][:, -1]


def genie(X: np.ndarray, n_clusters: int = 20) -> np.ndarray:
    import genieclust

    return genieclust.Genie(n_clusters).fit_predict(X)


def hdbscan_rs(X: np.ndarray) -> np.ndarray:
    import hdbscan_rs

    return hdbscan_rs.HDBSCAN(15).fit_predict(X)


def fast_hdbscan(X: np.ndarray) -> np.ndarray:
    import fast_hdbscan

    return fast_hdbscan.HDBSCAN(min_cluster_size=15).fit_predict(X)


def plscan(X: np.ndarray) -> np.ndarray:
    import fast_hdbscan

    return fast_hdbscan.PLSCAN().fit_predict(X)


def evoc(X: np.ndarray) -> np.ndarray:
    import evoc

    return evoc.EVoC().fit_predict(X)


def evoc_layers(X: np.ndarray, seed: int | None = 0) -> list[np.ndarray]:
    """Its labels and its layers, or one cluster where it fails."""
    import evoc

    try:
        model = evoc.EVoC(random_state=seed).fit(np.asarray(X, np.float32))
    except ValueError, IndexError, ZeroDivisionError:
        return [np.zeros(len(X), int)]
    return [model.labels_, *model.cluster_layers_]


def leiden(X: np.ndarray) -> list[np.ndarray]:
    """On UMAP's weights of 15 neighbours, as in scanpy: at resolution 1, then at four others."""
    import igraph
    from scipy.sparse import triu
    from umap.umap_ import fuzzy_simplicial_set

    distances, indices = nearest_neighbors(X, 15)
    weights = fuzzy_simplicial_set(X, 15, None, None, knn_indices=indices, knn_dists=distances)[0]
    edges = triu(weights, format="coo")
    graph = igraph.Graph(len(X), np.c_[edges.row, edges.col].tolist())
    random.seed(0)
    return [
        np.array(graph.community_leiden("modularity", edges.data.tolist(), resolution).membership)
        for resolution in (1, 0.02, 0.2, 0.8, 6)
    ]


def umap_hdbscan(X: np.ndarray) -> np.ndarray:
    """With BERTopic's settings, but Euclidean, and given exact neighbours."""
    import hdbscan_rs
    from umap import UMAP

    distances, indices = nearest_neighbors(X, 15)
    lists = indices, distances.astype(np.float32)
    embedded = UMAP(15, 5, min_dist=0.0, precomputed_knn=lists).fit_transform(X)
    return hdbscan_rs.HDBSCAN(10).fit_predict(embedded.astype(float))


def sklearn_hdbscan(X: np.ndarray, **params: int) -> np.ndarray:
    from sklearn.cluster import HDBSCAN

    return HDBSCAN(n_jobs=-1, copy=False, **params).fit_predict(X)


def pydpc(X: np.ndarray) -> np.ndarray:
    import pydpc

    return pydpc.Cluster(X, autoplot=False).density


def scipy_distances(X: np.ndarray) -> np.ndarray:
    from scipy.spatial.distance import cdist

    return cdist(X, X)


def sklearn_distances(X: np.ndarray) -> np.ndarray:
    from sklearn.metrics import pairwise_distances

    return pairwise_distances(X)


def mdtraj(frames: np.ndarray) -> np.ndarray:
    """The upper triangle, as we compute it, from frames that are centred only once."""
    import mdtraj
    from mdtraj._rmsd import getMultipleRMSDs_atom_major

    trajectory = mdtraj.Trajectory(frames.copy(), None)
    trajectory.center_coordinates()
    xyz, traces = trajectory.xyz, trajectory._rmsd_traces
    rows = (
        getMultipleRMSDs_atom_major(xyz[i:], xyz[i:], traces[i:], traces[i:], 0)[1:]
        for i in range(len(xyz) - 1)
    )
    return np.concatenate(list(rows))


def mdtraj_rows(frames: np.ndarray) -> None:
    """Every row of the matrix, as its manual's clustering example does."""
    import mdtraj

    trajectory = mdtraj.Trajectory(frames.copy(), None)
    trajectory.center_coordinates()
    for frame in range(len(frames)):
        mdtraj.rmsd(trajectory, trajectory, frame, precentered=True)


def numpy_start(D: np.ndarray, start: int, w: int) -> float:
    """One start of YACARE: walk the chain, reorder the matrix, and integrate Δd."""
    order, blocked = [start], np.zeros(len(D), dtype=D.dtype)
    for _ in range(len(D) - 1):
        blocked[order[-1]] = np.inf
        order.append((D[order[-1]] + blocked).argmin())
    R = D[np.ix_(order, order)]
    halves = [(slice(i - w, i), slice(i, i + w)) for i in range(w, len(D) - w)]
    return float(
        np.trapezoid([2 * R[a, b].mean() - R[a, a].mean() - R[b, b].mean() for a, b in halves])
    )


def gensim(X: np.ndarray) -> Callable[[], object]:
    """Skip-gram alone, with all cores, on the usual corpus of ten walks of 40 steps a point."""
    from gensim.models import Word2Vec
    from sklearn.neighbors import NearestNeighbors

    links = NearestNeighbors(n_neighbors=15).fit(X).kneighbors(return_distance=False)
    walks, rng = [np.tile(np.arange(len(X)), 10)], np.random.default_rng(0)
    for _ in range(39):
        walks.append(links[walks[-1], rng.integers(15, size=10 * len(X))])
    corpus = np.column_stack(walks).tolist()
    settings = {"sg": 1, "hs": 1, "negative": 0, "min_count": 1, "epochs": 1}
    return lambda: Word2Vec(corpus, vector_size=16, window=5, workers=os.cpu_count(), **settings)
