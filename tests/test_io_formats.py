"""Arrays, GROMACS, PLUMED and PHYLIP files."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform

from rhodelta.io import read

POINTS = np.random.default_rng(0).normal(size=(9, 3))
MATRIX = squareform(pdist(POINTS))


def written(path, text):
    path.write_text(text)
    return path


@pytest.mark.parametrize(
    ("array", "metric"),
    [
        (POINTS, "euclidean"),
        (MATRIX.astype(np.float32), "precomputed"),
        (POINTS.reshape(3, 3, 3), "rmsd"),
    ],
)
def test_npy_is_mapped(tmp_path, array, metric):
    np.save(tmp_path / "a.npy", array)
    data = read(tmp_path / "a.npy")
    assert isinstance(data.X, np.memmap)
    assert (data.metric, data.X.dtype) == (metric, array.dtype)
    assert_array_equal(data.X, array)


def test_npy_shapes_and_options(tmp_path):
    path = tmp_path / "a.npy"
    np.save(path, pdist(POINTS))
    with pytest.raises(ValueError, match="condensed distances of 9 points"):
        read(path)
    assert len(read(path, metric="precomputed").rows) == 9
    assert read(path, metric="euclidean").X.shape == (36, 1)
    np.save(path, np.ones((5, 4, 4)))
    assert read(path).X.shape == (5, 16)
    np.save(path, POINTS)
    assert_array_equal(read(path, columns="3,1", stride=2).X, POINTS[::2, [2, 0]])
    np.save(path, np.array([{}, {}]))
    with pytest.raises(ValueError, match="objects"):
        read(path)


@pytest.mark.parametrize(
    ("array", "options", "message"),
    [
        (POINTS, {"ignore": "1-3"}, "no column is left"),
        (POINTS.reshape(3, 3, 3), {"columns": "1-2"}, "holds frames of atoms"),
        (pdist(POINTS), {"metric": "precomputed", "ignore": 1}, "holds a condensed matrix"),
    ],
)
def test_npy_columns_that_cannot_be_chosen(tmp_path, array, options, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(ValueError, match=message):
        read(tmp_path / "a.npy", **options)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_gmx_matrix(tmp_path, dtype):
    rounded = (MATRIX + np.random.default_rng(1).uniform(0, 2e-6, MATRIX.shape)).astype(dtype)
    rounded.tofile(tmp_path / "rmsd.dat")
    data = read(tmp_path / "rmsd.dat")
    assert isinstance(data.X, np.memmap)
    assert_array_equal(data.X, rounded)
    strided = read(tmp_path / "rmsd.dat", stride=4)
    assert_array_equal(strided.X, rounded[::4, ::4])
    assert strided.rows.tolist() == [0, 4, 8]


@pytest.mark.parametrize("columns", [2, 4, 5])
def test_rectangular_gmx_matrix_is_refused_even_if_its_size_fits(tmp_path, columns):
    MATRIX[:, :columns].astype(np.float32).tofile(tmp_path / "rmsd.dat")
    with pytest.raises(ValueError, match="not a square, symmetric matrix"):
        read(tmp_path / "rmsd.dat")


@pytest.mark.parametrize(("name", "advice"), [("m.xpm", "-bin"), ("m.xlsx", "as CSV")])
def test_refused_formats(tmp_path, name, advice):
    with pytest.raises(ValueError, match=advice):
        read(written(tmp_path / name, "/* XPM */"))


TIMED = '# made by a tool\n@    xaxis  label "Time (ps)"\n@TYPE xy\n'
XVG = {
    "legends": (
        TIMED + '@ s0 legend "Rg"\n@ s1 legend "RgX"\n 0 1.5 2\n 2 1.25 3\n 4 1 1\n&\n',
        {"X": [[1.5, 2], [1.25, 3], [1, 1]], "columns": ("Rg", "RgX"), "time": [0, 2, 4]},
    ),
    "no time": (
        '@ xaxis label "pc 1"\n@ yaxis label "pc 2"\n-5 1\n-4 2\n-2 0\n',
        {"X": [[-5, 1], [-4, 2], [-2, 0]], "columns": ("pc 1", "pc 2"), "time": None},
    ),
    "stacked sets": (
        '@ yaxis label "vec 1"\n0 5\n1 6\n2 4\n&\n'
        + TIMED
        + '@ yaxis label "vec 2"\n0 8\n1 9\n2 1\n&\n',
        {"X": [[5, 8], [6, 9], [4, 1]], "columns": ("vec 1", "vec 2"), "time": [0, 1, 2]},
    ),
    "angles": (
        '@ title "Average Angle: d"\n@ yaxis label "Angle (degrees)"\n'
        + TIMED
        + "0 10 -170 30\n1 11 175 35\n2 9 5 6\n",
        {"X": [[-170, 30], [175, 35], [5, 6]], "period": [360, 360]},
    ),
    "rama": (
        '@ xaxis label "Phi"\n1 2 ALA-2\n3 4 GLY-3\n5 6 ALA-2\n7 8 GLY-3\n',
        {"X": [[1, 2, 3, 4], [5, 6, 7, 8]], "period": [360] * 4, "time": None},
    ),
}


@pytest.mark.parametrize(("text", "expected"), XVG.values(), ids=XVG)
def test_xvg(tmp_path, text, expected):
    data = read(written(tmp_path / "a.xvg", text))
    for name, value in expected.items():
        assert_array_equal(getattr(data, name), value)


COLVAR = "#! FIELDS time phi d metad.bias\n#! SET min_phi -pi\n#! SET max_phi pi\n"


def test_colvar_across_a_restart(tmp_path):
    text = COLVAR + " 0 3.1 1 0\n 1 -3.1 2 5\n" + COLVAR + " 1 3.0 4 6\n 2 -3.0 1 7\n"
    data = read(written(tmp_path / "COLVAR", text))
    assert_array_equal(data.X, [[3.1, 1], [-3.1, 2], [3, 4], [-3, 1]])
    assert_array_equal(data.params["period"], [2 * np.pi, 0])
    assert data.left_out == {"time": "time", "metad.bias": "bias or energy"}
    assert_array_equal(read(tmp_path / "COLVAR", columns="d,phi").period, [0, 2 * np.pi])

    scaled = data.standardized()
    around_pi = data.X[:, 0] % (2 * np.pi) - np.pi
    assert_allclose(scaled.X[:, 0], around_pi / around_pi.std())
    assert_allclose(scaled.period, [2 * np.pi / around_pi.std(), 0])


def test_a_bad_time_is_traced_to_its_line(tmp_path):
    with pytest.raises(ValueError, match="line 5: 'time' holds '1x'"):
        read(written(tmp_path / "COLVAR", COLVAR + " 0 3.1 1 0\n 1x -3.1 2 5\n"))


NAMES = ["Homo sap 0", "Pan", "Gorilla_go", "7"]
DISTANCES = MATRIX[:4, :4].round(6)


def phylip(columns, names=NAMES, gap=" "):
    rows = []
    for i, name in enumerate(names):
        cells = [f"{value:.6f}" for value in DISTANCES[i, columns(i)]]
        rows.append(f"{name:10}{gap}{' '.join(cells[:2])}\n  {' '.join(cells[2:])}".rstrip())
    return "    4\n" + "\n".join(rows) + "\n"


@pytest.mark.parametrize(
    "columns",
    [lambda i: slice(4), slice, lambda i: slice(i + 1), lambda i: slice(i + 1, 4)],
    ids=["square", "lower", "lower with diagonal", "upper"],
)
@pytest.mark.parametrize(
    ("names", "gap"),
    [(NAMES, " "), (["a", *NAMES[1:]], ""), ([f"a_long_name_{i}" for i in range(4)], "\t")],
)
def test_phylip(tmp_path, columns, names, gap):
    data = read(written(tmp_path / "outfile", phylip(columns, names, gap)))
    assert_array_equal(data.X, DISTANCES)
    assert data.names.tolist() == names


def test_undefined_phylip_distances(tmp_path):
    path = written(tmp_path / "a.dist", "3\na\nb  -1.000000\nc  0.500000 -1.000000\n")
    with pytest.raises(ValueError, match=r"line 3: .* 'b' to 'a' is undefined.*drop_missing"):
        read(path)
    data = read(path, drop_missing=True)
    assert (data.names.tolist(), data.X.tolist()) == (["a", "c"], [[0, 0.5], [0.5, 0]])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.xvg", TIMED + "0 1 2\n1 3 4\n2 5", "line 6: 'column 3' is empty"),
        ("a.xvg", TIMED + "0 1\n1 3\n&\n0 5\n", "do not cover the same times"),
        ("a.xvg", "1 2 ALA-2\n3 4 GLY-3\n5 6 ALA-2\n", "last frame has 1 of the 2 residues"),
        ("a.xvg", TIMED, "no data"),
        ("COLVAR", COLVAR + "0 1 2 3\n1 nan 2 3\n", "line 5: 'phi' holds 'nan'"),
        ("COLVAR", COLVAR + "0 1 2 3\n#! FIELDS time d\n1 2\n", "line 5: the fields change"),
        ("COLVAR", COLVAR, "no data"),
        ("a.dist", "3\na\nb 0.5\n", "announces 3 rows, but 2 follow"),
        ("a.dist", "3\na 0.0 1.5 2.5\nb 1.5 0.0\nc 2.5 1.5 0.0\n", "line 3: this row"),
    ],
)
def test_faults_are_named(tmp_path, name, text, message):
    with pytest.raises(ValueError, match=message):
        read(written(tmp_path / name, text))


@pytest.mark.parametrize(
    ("name", "metric", "shape"),
    [
        ("adk98_rms_f32.dat", "precomputed", (98, 98)),
        ("adk98_rms_f32_f2.dat", "precomputed", (98, 98)),
        ("adk98_rms_f64.dat", "precomputed", (98, 98)),
        ("angle_all.xvg", "euclidean", (98, 2)),
        ("proj.xvg", "euclidean", (98, 2)),
        ("proj2d.xvg", "euclidean", (98, 2)),
        ("COLVAR_restarted", "euclidean", (196, 3)),
        ("r_write_csv2.csv", "precomputed", (4, 4)),
        ("r_write_csv_unnamed.csv", "precomputed", (3, 3)),
        ("r_write_table.txt", "precomputed", (4, 4)),
    ],
)
def test_files_from_the_real_programs(shared, name, metric, shape):
    data = read(shared / "formats" / name)
    assert (data.metric, data.X.shape) == (metric, shape)


def test_real_phylip_shapes_agree(shared):
    lower, square = (
        read(shared / "formats" / f"phylip_{shape}.dist", drop_missing=True)
        for shape in ("lower", "square")
    )
    assert_array_equal(lower.X, square.X)
    assert lower.names[:3].tolist() == ["Homo sap 0", "Homo sap 1", "seq2"]
    assert len(lower.names) == 9
