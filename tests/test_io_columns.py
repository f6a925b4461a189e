"""What each column of a table is taken for."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from rhodelta.io import ReadError, read

N = 40
RNG = np.random.default_rng(0)
A, B = RNG.normal(size=(2, N))
COUNTS, SHUFFLED, UP = RNG.integers(3, 60, N), RNG.permutation(N), np.arange(N)


@pytest.fixture
def load(tmp_path):
    def load(columns, **options):
        pd.DataFrame(columns).to_csv(tmp_path / "table.csv", index=False)
        return read(tmp_path / "table.csv", **options)

    return load


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("NO", COUNTS),
        ("NO", np.sort(COUNTS) + UP),
        ("row", COUNTS),
        ("row", SHUFFLED),
        ("step", COUNTS),
        ("index", A + 2),
        ("dose", UP * 2.5),
        ("dose", UP),
        ("X", UP + 1),
        ("lifetime", UP / 2),
        ("T", UP + 280),
        ("T (K)", UP + 280),
        ("s", UP / 10),
        ("time", np.abs(A)),
        ("target", A),
        ("sample", A),
        ("ID", np.abs(A).round(2)),
        ("date", COUNTS),
        ("smoker", A > 0),
        ("smoker", np.where(A > 0, "TRUE", "FALSE")),
    ],
)
def test_measured_columns_are_features(load, heading, values, first):
    columns = {heading: values, "b": B} if first else {"b": B, heading: values}
    data = load(columns)
    assert (data.columns, data.left_out) == (tuple(columns), {})
    expected = A > 0 if heading == "smoker" else values
    assert_array_equal(data.X[:, 1 - first], expected)


@pytest.mark.parametrize(
    ("heading", "values", "role"),
    [
        ("NO", UP + 1, "index"),
        ("No.", UP * 3 + UP % 2, "index"),
        ("S.No", UP + 1, "index"),
        ("row", UP, "index"),
        ("index", SHUFFLED, "index"),
        ("frame", UP % 20, "index"),
        ("Time (ps)", UP % 20 / 2, "time"),
        ("t", UP**2, "time"),
        ("time in ps", UP / 2, "time"),
        ("md_step", UP * 500, "time"),
        ("year", UP + 1980, "time"),
        ("date", SHUFFLED + 20240101, "date"),
        ("class", COUNTS % 3, "labels"),
        ("label", A > 0, "labels"),
        ("cluster_id", COUNTS % 3, "labels"),
        ("batchID", UP // 2, "labels"),
        ("cluster_id", [f"c{i % 3}" for i in UP], "text"),
        ("cluster_id", SHUFFLED, "names"),
        ("gene_id", [f"g{max(i, 1)}" for i in UP], "names"),
        ("species", [f"s{i % 3}" for i in UP], "names"),
    ],
)
def test_a_column_is_left_out_when_heading_and_values_agree(load, heading, values, role):
    data = load({heading: values, "a": A, "b": B})
    assert data.left_out == {heading: role}
    assert (data.names is not None) == (role == "names")


def test_distinct_names_are_preferred(load):
    names = [f"cell{i}" for i in UP]
    for group in ({"cluster_id": UP % 3}, {"tissue": ["gut", "skin"] * 20}):
        assert load(group | {"name": names, "a": A}).names.tolist() == names


def test_numbered_sections_are_names(load):
    names = [f"3.{i}" for i in UP]
    assert load({"id": names, "a": A}).names.tolist() == names


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("word", ["n.d.", "<LOD", "not done", ""])
@pytest.mark.parametrize("n_numbers", [700, 2])
def test_numbers_below_a_long_run_of_words_are_not_text(load, word, n_numbers, first):
    a, b = RNG.normal(size=(2, 300 + n_numbers))
    lead = {"lead": [word] * 300 + a[300:].tolist()}
    columns = lead | {"b": b} if first else {"b": b} | lead
    with pytest.raises(ReadError, match="line 2: 'lead'"):
        load(columns)
    if word in ("n.d.", ""):
        assert_array_equal(load(columns, drop_missing=True).X[:, 1 - first], a[300:])


def test_notes_that_start_far_down_are_text(load):
    data = load({"a": RNG.normal(size=303), "note": [""] * 300 + ["redo", "7", "ok"]})
    assert (data.X.shape, data.left_out, data.names) == ((303, 1), {"note": "text"}, None)


def test_a_gap_among_true_and_false(load):
    columns = {"a": A[:4], "ok": [True, None, False, True]}
    with pytest.raises(ReadError, match="line 3: 'ok' is empty"):
        load(columns)
    assert load(columns, drop_missing=True).X[:, 1].tolist() == [1, 0, 1]
    assert load({"a": A[:2], "ok": [True, False]}, truth_column="ok").truth.tolist() == [
        "True",
        "False",
    ]
