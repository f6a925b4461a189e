"""Text tables, as people and their programs save them."""

import gzip
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rhodelta.io import ReadError, read

CLEAN = "name,x,y\nant,1.5,-2.25\nbee,0.5,4.0\ncat,3.25,1.0\ndog,-1.0,2.5\n"
VALUES = [[1.5, -2.25], [0.5, 4.0], [3.25, 1.0], [-1.0, 2.5]]
NAMES = ["ant", "bee", "cat", "dog"]
DISTANCES = [[0, 1.5, 4, 2], [1.5, 0, 3, 2.5], [4, 3, 0, 7], [2, 2.5, 7, 0]]


@pytest.fixture
def load(tmp_path):
    def load(text, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read(path, **options)

    return load


SPELLINGS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": "  " + CLEAN.replace(",", " \t  ").replace("\n", " \n  "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "padded": CLEAN.replace(",", " , "),
    "quoted": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank lines": "\n\n" + CLEAN.replace("\n", "\n\n"),
    "blank rows": CLEAN.replace("cat", ",,\ncat") + ",,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "empty columns": CLEAN.replace("\n", ",,,\n"),
    "empty notes column": CLEAN.replace("\n", ",\n").replace("y,", "y,notes"),
    "title": "Measurements of 2024\n\n" + CLEAN,
    "padded title": "Measurements,,\nSamples:,4,\n,,\n" + CLEAN,
    "title as wide as the table": "Field notes 2024\n" + CLEAN.replace(",", " "),
    "quotes within a title": 'Groups "A," first\nand "B" next\n' + CLEAN,
    "wordy title": "Notes that I made last year\n" + CLEAN.replace(",", " "),
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "numbered rows": ",name,x,y\n"
    + "".join(f"{i},{row}\n" for i, row in enumerate(CLEAN.split()[1:])),
    "units": CLEAN.replace("y\n", "y\n,(cm),(g)\n"),
    "comments": "# made today\n@ legend\n" + CLEAN.replace("cat", "# a pause, at noon\ncat"),
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_spellings_give_the_clean_result(load, text):
    data = load(text)
    assert_array_equal(data.X, VALUES)
    assert (data.names.tolist(), data.columns, data.metric) == (NAMES, ("x", "y"), "euclidean")
    assert data.X.flags.c_contiguous


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("shape", [(12, 2), (300, 5), (30, 40)])
def test_what_pandas_writes(load, index, header, shape):
    X = np.random.default_rng(0).normal(size=shape)
    assert_allclose(load(pd.DataFrame(X).to_csv(index=index, header=header)).X, X, rtol=1e-12)


def test_what_numpy_writes(tmp_path):
    np.savetxt(tmp_path / "a.dat", VALUES, header="left right")
    data = read(tmp_path / "a.dat")
    assert_array_equal(data.X, VALUES)
    assert data.columns == ("left", "right")


@pytest.mark.parametrize(
    ("text", "X"),
    [
        ("1.5\n2\n4\n", [[1.5], [2], [4]]),
        ("1\n20\n4\n", [[1], [20], [4]]),
        ("my value\n1.5\n2\n", [[1.5], [2]]),
        ("1,2\n", [[1, 2]]),
        ("1,2,3\n4,5,6\n7,8,9\n9,9,1\n", [[1, 2, 3], [4, 5, 6], [7, 8, 9], [9, 9, 1]]),
        ("0,1\n5,5\n2,7\n", [[0, 1], [5, 5], [2, 7]]),
        ("Two words\n1.5 2 3\n0.5 4 1\n", [[1.5, 2, 3], [0.5, 4, 1]]),
        ("id,400,410\n7,1.5,2\n3,4,5\n5,1,1\n", [[1.5, 2], [4, 5], [1, 1]]),
        ('"a" "b"\n"1" 5 2\n"2" 4 5\n"3" 1 1\n', [[5, 2], [4, 5], [1, 1]]),
        ("a,b,\n1.5,2,0\n4,5,1\n3,3,2\n9,1,3\n", [[1.5, 2], [4, 5], [3, 3], [9, 1]]),
    ],
)
def test_first_row(load, text, X):
    assert_array_equal(load(text, "table.txt").X, X)


@pytest.mark.parametrize(
    "names", [["007", "010", "1", "2"], ["NA", "None", "nan", "x"], ["@a", "#2", "b#3", "=1+1"]]
)
@pytest.mark.parametrize("heading", ["name,x,y\n", ""])
def test_names_are_kept_to_the_letter(load, names, heading):
    text = heading + "".join(f"{n},{x},{y}\n" for n, (x, y) in zip(names, VALUES, strict=True))
    data = load(text)
    assert data.names.tolist() == names
    assert_array_equal(data.X, VALUES)


def test_bookkeeping_columns_are_not_features(load):
    n = 12
    table = pd.DataFrame(
        {
            "Time (ps)": np.arange(n) ** 2 / 2,
            "frame": np.arange(n) * 10,
            "counter": np.arange(1, n + 1),
            "patient_id": np.arange(n)[::-1] + 500,
            "a": np.sin(np.arange(n)),
            "species": list("uv") * 6,
            "label": [0, 1] * 6,
        }
    )
    data = load(table.to_csv(index=False))
    assert data.columns == ("a",)
    assert_array_equal(data.time, table["Time (ps)"])
    assert_array_equal(data.names, table["patient_id"])
    assert "counter (index)" in str(data)
    assert load(table.to_csv(index=False), columns="a,frame").columns == ("a", "frame")


def test_unnamed_time_is_not_a_feature_but_a_duration_is(load):
    times = load("".join(f"{2.5 * i} {i % 3} {i % 5}\n" for i in range(20)))
    assert times.X.shape == (20, 2)
    assert times.time[-1] == 47.5
    assert load("time,yield\n12,0.5\n3,0.7\n24,0.1\n3,0.9\n").columns == ("time", "yield")


@pytest.mark.parametrize(
    ("options", "columns"),
    [
        ({"columns": "phi*"}, ("phi1", "phi2")),
        ({"columns": "2-3"}, ("phi2", "psi")),
        ({"columns": [3, "phi1"]}, ("psi", "phi1")),
        ({"ignore": "psi"}, ("phi1", "phi2", "kind")),
        ({"columns": "1-4", "ignore": 2, "truth_column": "kind"}, ("phi1", "psi")),
    ],
)
def test_choosing_columns(load, options, columns):
    table = pd.DataFrame(np.random.default_rng(1).integers(9, size=(6, 4)))
    table.columns = ["phi1", "phi2", "psi", "kind"]
    data = load(table.to_csv(index=False), **options)
    assert data.columns == columns
    assert_array_equal(data.X, table[list(columns)])


def test_rows_keep_their_names_numbers_and_labels(load):
    text = "name,x,kind\na,1,u\nb,2,v\nc,,u\nd,9,v\ne,5,w\n"
    data = load(text, stride=2, drop_missing=True, truth_column="kind")
    assert (data.names.tolist(), data.rows.tolist()) == (["a", "e"], [0, 4])
    assert (data.X.tolist(), data.truth.tolist(), data.n_rows) == ([[1], [5]], ["u", "w"], 5)


MATRIX = pd.DataFrame(DISTANCES, index=NAMES, columns=NAMES)
MATRICES = {
    "write.csv": MATRIX.to_csv(quoting=2),
    "write.csv2": MATRIX.to_csv(sep=";", decimal=","),
    "write.table": MATRIX.to_csv(sep=" ", index_label=False, quoting=2),
    "header only": MATRIX.to_csv(index=False),
    "row names only": MATRIX.to_csv(header=False),
    "columns in another order": MATRIX[NAMES[::-1]].to_csv(),
    "lower triangle": MATRIX.where(np.tri(4, dtype=bool)).to_csv(),
    "lower triangle, no diagonal": MATRIX.where(np.tri(4, k=-1, dtype=bool)).to_csv(),
    "upper triangle over zeros": MATRIX.where(~np.tri(4, dtype=bool), 0).to_csv(),
}


@pytest.mark.parametrize("text", MATRICES.values(), ids=MATRICES)
def test_named_matrices(load, text):
    data = load(text)
    assert_array_equal(data.X, DISTANCES)
    assert (data.names.tolist(), data.params) == (NAMES, {"metric": "precomputed"})


@pytest.mark.parametrize("n", [3, 5, 250])
@pytest.mark.parametrize("index", [False, True])
def test_a_matrix_of_points_on_a_line_has_no_index_column(load, n, index):
    line = np.abs(np.arange(n)[:, None] - np.arange(n))
    data = load(pd.DataFrame(line).to_csv(index=index, header=index))
    assert data.metric == "precomputed"
    assert_array_equal(data.X, line)


def test_square_features(load):
    X = np.random.default_rng(2).normal(size=(6, 6))
    assert load(pd.DataFrame(X).to_csv()).metric == "euclidean"
    assert load(MATRIX.to_csv(), metric="manhattan").params == {"metric": "manhattan"}


LONG = "x,y\n" + "1.5,2.5\n3,1\n" * 200


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("3.25", ""), "line 4: 'x' is empty.*drop_missing=True"),
        ("A title\n\n" + CLEAN.replace("4.0", "NA"), "line 5: 'y' holds 'NA'"),
        (CLEAN.replace(",-2.25", ""), "line 2: 'y' is empty"),
        (CLEAN.replace("0.5", "O.5"), "line 3: 'x' holds 'O.5'"),
        (CLEAN.replace("0.5", "inf"), "line 3.*not finite"),
        (CLEAN.replace("4.0", "4,0"), "line 3: the row has 4 cells"),
        (CLEAN.replace("-2.25", "1,2,3"), "line 2: the row has 5 cells"),
        (CLEAN + "Total,4.25,5.25\n", "'Total', looks like a summary"),
        (LONG + "\n#DIV/0!,2\n", "line 403: 'x' holds '#DIV/0!'"),
        (LONG + "1,2,3,4\n", "line 402: the row has 4 cells"),
        (LONG + '"1,2\n3,4\n', "line 402: a quote"),
        ("a;b\n1,5;2\n2.5;3,5\n", "line 3.*decimal mark"),
        ("a,b\n1,12 %\n5,7.5 %\n3,1 %\n", "line 2: 'b' holds '12 %'"),
        ("1,,3\n4,5,7\n7,1,9\n1,1,1\n", "line 1: 'column 2' is empty"),
        ("", "empty"),
        ("x,y\n", "no column holds plain numbers"),
        (CLEAN.encode("utf-16"), "encoding='utf-16'"),
        ("1,0.2,0.4\n0.2,1,0.5\n0.4,0.5,1\n", "row 0, column 0 holds 1.*metric='euclidean'"),
        (MATRIX[:3].to_csv(), "the row for 'dog' is missing"),
        ("x,y\n1,2\n3,4\nx,y\n5,1\n7,7\n", "line 4: 'x' holds 'x'"),
        ("a,b\n1,2\n3,\n5,1\n", "line 3: 'b' is empty"),
        ("a b\n2 15\n15 43\n35\n", "line 4: 'b' is empty"),
        ("a,b,c\n" + "1,2,\n4,1,\n7,7,5\n" * 9, "line 2: 'c' is empty"),
        ("0,2,9\n5,0,1\n3,7,0\n", "not symmetric"),
    ],
)
def test_faults_are_named(load, text, message):
    with pytest.raises(ValueError, match=f"table.csv: .*{message}"):
        load(text)


@pytest.mark.parametrize(
    ("text", "option", "value", "first_row"),
    [
        ("0,1,2\n5,5,1\n2,7,3\n4,4,4\n1,0,0\n", "header", True, [5, 5, 1]),
        ("0,1,2\n5,5,1\n2,7,3\n4,4,4\n1,0,0\n", "header", False, [0, 1, 2]),
        ("land,2019,2020\nFR,1.5,2\nDE,3,4\nIT,1,1\n", "header", True, [1.5, 2]),
        ("x,2\n1.5,4\n2.5,1\n0.5,3\n", "header", True, [1.5, 4]),
        ("Run 3\n1.5 4\n2.5 1\n0.5 3\n", "skip_lines", 1, [1.5, 4]),
        ("a\tb\n1,234\t5\n2,500\t3\n7,125\t1\n", "decimal", ",", [1.234, 5]),
        ("mass\n7,5\n2,25\n4,1\n", "decimal", ",", [7.5]),
        ("é,b\n1,5\n7,2\n3,3\n".encode("cp1252"), "encoding", "cp1252", [1, 5]),
    ],
)
def test_the_option_in_the_message_settles_it(load, text, option, value, first_row):
    with pytest.raises(ValueError, match=f"{option}={value!r}"):
        load(text)
    assert load(text, **{option: value}).X[0].tolist() == first_row


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": "z"}, "no column 'z'.*name, x, y"),
        ({"columns": 0}, "counted from 1"),
        ({"columns": "name"}, "line 2: 'name' holds 'ant'"),
        ({"ignore": "x,y"}, "no column is left"),
        ({"metric": "precomputed"}, "4 rows and 2 columns"),
        ({"metric": "rmsd"}, "does not suit"),
        ({"select": "protein"}, "select= does not apply"),
        ({"encoding": "utf-9"}, "not a known encoding"),
        ({"stride": 0}, "at least 1"),
    ],
)
def test_options_that_do_not_fit(load, options, message):
    with pytest.raises(ValueError, match=message):
        load(CLEAN, **options)


@pytest.mark.parametrize("name", ["", "ant,"])
@pytest.mark.parametrize("oddity", ["# 1,2\n{}", ",\n{}", "{},,", " {}"])
def test_oddities_far_down_the_file(load, name, oddity):
    rows = f"{name}1.5,2.5\n{name}3,1\n" * 600
    data = load(rows + oddity.format(f"{name}7, 8") + "\n")
    assert (len(data.X), data.X[-1].tolist()) == (1201, [7, 8])


@pytest.mark.parametrize("width", [40, 4100])
def test_wide_tables_keep_their_names_gaps_and_roles(load, width):
    X = np.random.default_rng(3).integers(99, size=(5, width)) / 4
    table = pd.DataFrame(X, ["NA", "007", "nan", "b", "c"]).add_prefix("gene_")
    table.iloc[3, 7] = np.nan
    table.insert(9, "counter", range(5))
    data = load(table.assign(label=[1, 0, 1, 0, 0]).to_csv(na_rep="NA"), drop_missing=True)
    assert data.names.tolist() == ["NA", "007", "nan", "c"]
    assert data.left_out == {"column 1": "names", "counter": "index", "label": "labels"}
    assert_array_equal(data.X, X[[0, 1, 2, 4]])


def test_options_that_name_an_empty_column(load):
    text = "1.5,,3\n4,,5\n7,,1\n"
    assert load(text, ignore="2-3").X.tolist() == [[1.5], [4], [7]]
    for option in ("name_column", "truth_column"):
        with pytest.raises(ValueError, match="'column 2' is empty"):
            load(text, **{option: 2})


def test_gzip(load):
    assert_array_equal(load(gzip.compress(CLEAN.encode()), "table.csv.gz").X, VALUES)


def test_standardizing(load):
    X = load("a,b\n1,0.1\n5,0.1\n3,0.1\n").standardized().X
    assert_allclose(X, [[-(1.5**0.5), 0], [1.5**0.5, 0], [0, 0]], atol=1e-12)
    with pytest.raises(ValueError, match="only features"):
        load(MATRIX.to_csv()).standardized()


def test_floats_are_read_exactly(load):
    X = np.random.default_rng(4).normal(size=(500, 3)) * [1, 1e-7, 1e9]
    for options in ({}, {"sep": ";", "decimal": ","}):
        assert_array_equal(load(pd.DataFrame(X, columns=list("abc")).to_csv(**options)).X, X)


def noted(notes, separator="\t", n=1000):
    rows = ([f"p{i}", str(i % 7 + 0.5), notes.get(i, "fine"), str(i % 5)] for i in range(n))
    return "\n".join(map(separator.join, [["name", "x", "note", "y"], *rows])) + "\n"


@pytest.mark.parametrize("separator", "\t,; ")
@pytest.mark.parametrize(
    ("opened", "closed"), [(0, 300), (100, 400), (500, 800), (500, 501), (500, None), (999, None)]
)
def test_a_stray_quote_swallows_no_rows(load, opened, closed, separator):
    with pytest.raises(ReadError, match="quote") as caught:
        load(noted({opened: '"approx', closed: '7"'}, separator))
    assert caught.value.line == opened + 2


def test_a_stray_quote_before_very_many_rows(load):
    with pytest.raises(ReadError, match="line 502: a quote"):
        load(noted({500: '"approx', 19_000: '7"'}, n=20_000))


@pytest.mark.parametrize("note", ['7"', '"two\nlines"', '"a, b, c, d\ne, f, g, h"', '"7"" tall"'])
def test_proper_quotes_lose_nothing(load, note):
    assert load(noted({3: note, 700: note}, ",")).X.shape == (1000, 2)


@pytest.mark.parametrize("header", ["colour,x,y\n", ""])
@pytest.mark.parametrize("plain", [0, 1, 300])
def test_colours_are_names(load, header, plain):
    names = [f"c{i}" for i in range(plain)] + [f"#{i * 55555:06X}" for i in range(300)]
    rows = (f"{name},{i % 7}.5,{i % 3}\n" for i, name in enumerate(names))
    assert load("# colours\n" + header + "".join(rows)).names.tolist() == names


@pytest.mark.parametrize("place", [0, 100, 400])
@pytest.mark.parametrize(("prefix", "name"), [("", "#77"), ("", "#new"), ("p", "# 77")])
def test_a_row_that_could_be_a_comment(load, prefix, name, place):
    names = [name if i == place else f"{prefix}{i}" for i in range(500)]
    text = "id,x,y\n" + "".join(f"{name},{i % 7}.5,{i % 3}\n" for i, name in enumerate(names))
    if place or name != "#new":
        with pytest.raises(ReadError, match=f"line {place + 2}: .* a comment or a row"):
            load(text)
        assert list(map(str, load(text, comments=False).names)) == names
    assert len(load(text, comments=True).X) == 499


@pytest.mark.parametrize("comment", ["#1.5 2", "# 1 2", "#run 2", "#seed=4", "&"])
def test_comments_among_numbers(load, comment):
    assert load(f"{comment}\n7.5 1\n0.5 4\n{comment}\n2 2\n").X.shape == (3, 2)


def test_a_spreadsheets_error_is_no_comment(load):
    with pytest.raises(ReadError, match="line 1"):
        load("#DIV/0!,2\n1.5,4\n2.5,1\n0.5,3\n")


def test_an_error_carries_its_parts(load, tmp_path):
    with pytest.raises(ReadError) as caught:
        load(CLEAN.replace("3.25", ""))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.path, error.line, error.cause) == (tmp_path / "table.csv", 4, "'x' is empty")
    assert error.settings == (("drop_missing", True),)
    assert str(error) == str(caught.value)
