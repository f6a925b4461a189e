"""Parquet, Feather and .npz files."""

import json
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import make_blobs
from sklearn.neighbors import kneighbors_graph

import rhodelta
from rhodelta.cli import main
from rhodelta.io import ReadError, read

X, TRUTH = make_blobs(150, centers=[[0, 0, 0], [20, 0, 0], [0, 20, 0]], random_state=0)
NAMES = [f"p{i}" for i in range(len(X))]
TABLE = pd.DataFrame({"name": NAMES, "x": X[:, 0], "y": X[:, 1], "z": X[:, 2], "label": TRUTH})


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def pa():
    return pytest.importorskip("pyarrow")


@pytest.fixture(params=["parquet", "feather"])
def save(request, pa):
    def write(table, stem="in"):
        is_frame = isinstance(table, pd.DataFrame)
        module = pytest.importorskip(f"pyarrow.{request.param}")
        write_table = module.write_table if request.param == "parquet" else module.write_feather
        path = f"{stem}.{request.param}"
        write_table(pa.Table.from_pandas(table) if is_frame else pa.table(table), path)
        return path

    return write


def command(*arguments):
    assert main([*arguments, "-o", "out", "--overwrite"]) == 0
    return json.loads(Path("out/summary.json").read_text())


@pytest.mark.parametrize(
    "frame",
    [
        TABLE,
        TABLE.convert_dtypes(),
        TABLE.set_index("name"),
        TABLE.set_index("name").rename_axis(None),
        TABLE.astype({"name": "category"}).assign(when=pd.Timestamp("2020-01-01")),
        TABLE.set_axis(np.arange(150)[::-1] * 2),
        TABLE.assign(x=[Decimal(repr(value)) for value in X[:, 0].tolist()]),
        TABLE.set_index([pd.Index(TRUTH, name="batch"), pd.Index(X[:, 0], name="dose")]),
        TABLE.assign(batch=pd.Categorical(TRUTH)),
    ],
    ids=[
        "plain",
        "nullable",
        "index",
        "bare index",
        "dates",
        "filtered",
        "decimals",
        "levels",
        "groups",
    ],
)
def test_a_table_as_pandas_saves_it(save, frame):
    data = read(save(frame), truth_column="label")
    assert_array_equal(data.X, X)
    assert_array_equal(data.truth, TRUTH)
    assert (data.columns, data.names.tolist()) == (("x", "y", "z"), NAMES)


@pytest.mark.parametrize("kind", ["list", "large", "fixed", "tensor"])
def test_vectors_are_the_features_and_other_numbers_are_not(save, pa, kind):
    single = X.astype(np.float32)
    types = {"list": pa.list_(pa.float32()), "large": pa.large_list(pa.float32())}
    vectors = pa.array(single.tolist(), types.get(kind, pa.list_(pa.float32(), 3)))
    if kind == "tensor":
        vectors = pa.FixedShapeTensorArray.from_numpy_ndarray(single)
    columns = {"text": NAMES, "views": 1e6 * X[:, 2], "tags": [["a"]] * 150}
    path = save(columns | {"v": pa.chunked_array([vectors[:70], vectors[70:]]), "label": TRUTH})
    data = read(path, truth_column="label")
    assert_array_equal(data.X, single)
    assert (data.X.dtype, data.names.tolist()) == (np.float32, NAMES)
    assert set(data.left_out) == {"text", "views", "tags", "label"}
    assert_array_equal(read(path, columns="v,views").X, np.c_[single, 1e6 * X[:, 2]])
    assert read(path, ignore="v").columns == ("views",)
    assert command("auto", path, "--truth", "label", "--no-figures")["scores"]["ari"] > 0.95


@pytest.mark.parametrize("ids", [range(1, 151), np.arange(150, dtype="u8") * 2**56 + 1])
def test_vectors_with_arrows_types_numbered_rows_and_times(save, pa, ids):
    vectors = pd.array(X.tolist(), pd.ArrowDtype(pa.list_(pa.float64())))
    frame = pd.DataFrame({"v": vectors, "time": np.arange(150) / 2}, pd.Index(ids, name="patient"))
    data = read(save(frame))
    assert_array_equal(data.X, X)
    assert (data.names.tolist(), data.time[-1]) == (list(map(int, ids)), 74.5)


def test_several_columns_of_vectors_need_a_choice(save):
    path = save(pd.DataFrame({"a": list(X), "b": list(X > 1)}))
    with pytest.raises(ReadError, match=r"several columns hold vectors: a, b.*columns='a'"):
        read(path)
    assert_array_equal(read(path, columns="b").X, X > 1)
    assert_array_equal(read(path, ignore="b").X, X)


@pytest.mark.parametrize(
    ("value", "cause", "droppable"),
    [
        (None, "is missing", True),
        ([], "is missing", True),
        ([1.0, None, 2.0], r"'v\[1\]' is missing", True),
        ([1.0, np.inf, 2.0], "is infinite", False),
        ([1.0, 2.0], "has 2 values, not 3", False),
    ],
)
def test_a_bad_vector_is_named_by_its_row(save, value, cause, droppable):
    vectors = X.tolist()
    vectors[7] = value
    path = save({"v": vectors})
    with pytest.raises(ReadError, match=f"{path}: row 7, .*{cause}"):
        read(path, drop_missing=not droppable)
    if droppable:
        assert_array_equal(read(path, drop_missing=True).X, np.delete(X, 7, axis=0))


def test_bad_cells_are_named_by_their_row(save):
    gap = TABLE.assign(y=TABLE["y"].mask(TABLE.index == 9).astype("Float64"))
    with pytest.raises(ReadError, match=r"row 9, .*'y' is missing"):
        read(save(gap))
    assert len(read(save(gap), drop_missing=True).X) == 149
    with pytest.raises(ReadError, match="'y' is stored as text"):
        read(save(TABLE.astype({"y": str})))
    with pytest.raises(ReadError, match=r"weight of row 3, .* is -1"):
        read(save(TABLE.assign(w=np.where(TABLE.index == 3, -1, 1))), weight_column="w")
    with pytest.raises(ReadError, match="holds no data"):
        read(save(TABLE[:0]))


def test_matrices_and_lists_of_distances(save):
    matrix = squareform(pdist(X[:20]))
    i, j = np.triu_indices(20, 1)
    tables = (pd.DataFrame(matrix, NAMES[:20], NAMES[:20]), {"i": i, "j": j, "d": matrix[i, j]})
    for table in tables:
        data = read(save(table))
        assert data.metric == "precomputed"
        assert_array_equal(data.X, matrix)


def test_parts_and_other_names(save):
    first, second = save(TABLE[:60], "a"), save(TABLE[60:].reset_index(drop=True), "b")
    assert_array_equal(read([first, second]).X, X)
    assert_array_equal(read(Path(first).rename("a.data")).X, X[:60])


def test_a_folder_of_parquet_files(pa):
    TABLE.to_parquet("in.parquet", partition_cols=["label"])
    data = read("in.parquet", truth_column="label")
    assert_array_equal(data.X, X[np.argsort(TRUTH, kind="stable")])
    assert_array_equal(data.truth.astype(int), np.sort(TRUTH))


def test_a_broken_table_and_a_missing_library(save, monkeypatch):
    path = Path(save(TABLE))
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(ReadError, match=f"{path}: this cannot be read as a"):
        read(path)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ModuleNotFoundError, match="pip install pyarrow"):
        read(path)


@pytest.mark.parametrize("write", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("key", ["X", "embeddings"])
def test_an_archive_with_names_labels_and_weights(write, key):
    write("in.npz", **{key: X}, ids=np.array(NAMES, "S"), y=TRUTH[None], w=TRUTH + 1.0, seed=3)
    data = read("in.npz", truth_column="y", weight_column="w", columns="1-2")
    assert_array_equal(data.X, X[:, :2])
    assert_array_equal(data.truth, TRUTH)
    assert_array_equal(data.weights, TRUTH + 1)
    assert data.names.tolist() == NAMES


def test_a_condensed_matrix_with_names_in_bytes():
    np.savez("in.npz", d=pdist(X[:4]), names=np.char.encode(list("éabc")))
    assert read("in.npz", array="d", metric="precomputed").names.tolist() == list("éabc")


def test_an_archive_that_leaves_doubt():
    np.savez("in.npz", train=X, test=X[:9])
    with pytest.raises(ReadError, match=r"train \(150, 3\), test \(9, 3\); choose with array="):
        read("in.npz")
    assert_array_equal(read("in.npz", array="test").X, X[:9])
    with pytest.raises(ReadError, match="there is no array 'other'"):
        read("in.npz", array="other")
    with pytest.raises(ReadError, match="truth_column= finds no other array"):
        read("in.npz", array="test", truth_column="y")
    Path("in.npz").write_bytes(Path("in.npz").read_bytes()[:-50])
    with pytest.raises(ReadError, match=r"not a whole \.npz"):
        read("in.npz")


def test_pickles_are_never_loaded():
    np.savez("in.npz", X=X, names=np.array(NAMES, object))
    assert read("in.npz").notes == ("'names' is pickled, and was not read",)
    with pytest.raises(ReadError, match="'names' holds pickled objects"):
        read("in.npz", name_column="names")


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_a_square_sparse_matrix_is_a_neighbour_graph(layout):
    graph = kneighbors_graph(X, 20, mode="distance")
    sparse.save_npz("in.npz", graph.asformat(layout))
    command("auto", "in.npz", "--no-figures")
    labels = pd.read_csv("out/labels.csv")["label"]
    assert_array_equal(labels, rhodelta.AutoPeaks(metric="precomputed").fit_predict(graph))
    assert labels.max() == 2
    assert pd.read_csv("out/clusters.csv")["spread"].isna().all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("dpc", "only AutoPeaks takes a sparse graph"),
        ("auto --stride 2", "cannot be left out of a neighbour graph"),
        ("auto --fit-stride 2", "that a neighbour graph lacks"),
        ("auto --kinetics", "that a neighbour graph lacks"),
    ],
)
def test_what_a_graph_cannot_serve(arguments, cause, capsys):
    sparse.save_npz("in.npz", kneighbors_graph(X, 20, mode="distance"))
    assert main([*arguments.split(), "in.npz", "-o", "out", "--no-figures"]) == 1
    assert cause in capsys.readouterr().err


def test_sparse_features_stay_sparse():
    values = np.where(X > 5, X, 0)
    values[4, 1] = np.nan
    sparse.save_npz("in.npz", sparse.csc_matrix(values))
    data = read("in.npz", columns="1-2", stride=2, drop_missing=True)
    assert data.metric == "euclidean"
    assert_array_equal(data.X.toarray(), np.delete(values[::2, :2], 2, axis=0))
