"""Lists of ``i j distance`` lines."""

from itertools import combinations, combinations_with_replacement, permutations, product

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import pdist, squareform

from rhodelta.io import ReadError, read

N = 60
RNG = np.random.default_rng(0)
MATRIX = squareform(pdist(RNG.normal(size=(N, 2))))
UPPER = list(combinations(range(N), 2))


@pytest.fixture
def load(tmp_path):
    def load(lines, **options):
        (tmp_path / "pairs.dat").write_text("\n".join(lines) + "\n")
        return read(tmp_path / "pairs.dat", **options)

    return load


def listed(pairs, form="{} {} {}", first=1):
    return [form.format(i + first, j + first, MATRIX[i, j]) for i, j in pairs]


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize(
    "pairs",
    [
        UPPER,
        [(i, j) for i in range(N) for j in range(i)],
        RNG.permutation(UPPER),
        list(combinations_with_replacement(range(N), 2)),
        list(permutations(range(N), 2)),
        list(product(range(N), repeat=2)),
    ],
    ids=["upper", "lower", "shuffled", "with diagonal", "both ways", "all"],
)
def test_every_order_gives_the_matrix(load, pairs, first):
    data = load(listed(pairs, first=first))
    assert (data.metric, data.names.tolist()) == ("precomputed", list(range(first, N + first)))
    assert_array_equal(data.X, MATRIX)


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("i,j,distance", "{},{},{}"),
        ("a\tb\tscore", "seq{}\tseq{}\t{}"),
        ("", "{:.18e} {:.18e} {:.18e}"),
        ("dist,from,to,p_value", "{2},{0},{1},0.5"),
        (",a,b,value", "7{0}0{1},{0},{1},{2}"),
    ],
)
def test_spellings(load, header, form):
    assert_array_equal(load([header, *listed(UPPER, form)]).X, MATRIX)


@pytest.mark.parametrize("header", ["a b c d", "x1 x2 d", "from to distance fare"])
def test_headings_alone_make_no_list(load, header):
    X = RNG.integers(9, size=(200, len(header.split())))
    assert_array_equal(load([header, *(" ".join(map(str, row)) for row in X)]).X, X)


def test_options(load):
    assert_array_equal(load(listed(UPPER), stride=2).X, MATRIX[::2, ::2])
    assert_array_equal(load(listed(UPPER, "{} {} {} 0"), columns="1-3").X, MATRIX)
    assert load(listed(UPPER), metric="euclidean").X.shape == (len(UPPER), 3)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (listed(UPPER[:-1]), "1,769 of the 1,770 pairs of 60 points"),
        (listed(UPPER[:100]), "100 of the 1,770 pairs"),
        (listed((i, (i + k) % N) for i in range(N) for k in (1, 5)), "120 of the 1,770 pairs"),
        (["i j distance", *listed(UPPER), "2 1 9.5"], "has another distance"),
        ([*listed(UPPER), "1 2 9.5"], "line 1: this pair has another distance"),
        ([*listed(UPPER[:-1]), "59 60 NA"], "line 1770: 'column 3' holds 'NA'"),
    ],
)
def test_a_faulty_list_is_refused(load, lines, message):
    with pytest.raises(ReadError, match=message):
        load(lines)


@pytest.mark.parametrize(
    "X",
    [
        [(x, y, 1.5 + x * y) for x, y in product(range(12), repeat=2)],
        np.column_stack([RNG.integers(9, size=(200, 2)), RNG.uniform(size=200)]),
        np.column_stack([RNG.integers(500, size=(200, 2)), RNG.uniform(size=200)]),
        np.column_stack([np.arange(50), np.roll(np.arange(50), 7), RNG.uniform(size=50)]),
        np.sort(RNG.integers(90, size=(50, 3))),
    ],
    ids=["a raster", "counts", "pixels", "ranks", "sorted rows"],
)
def test_three_features_stay_features(load, X):
    data = load(["a b c", *(" ".join(map(str, row)) for row in X)])
    assert data.metric == "euclidean"
    assert_array_equal(data.X, X)
