"""Known labels in, cluster labels out."""

import csv

import numpy as np
import pytest

from rhodelta.io import read, read_labels, write_csv, write_ndx


@pytest.fixture
def load(tmp_path):
    (tmp_path / "data.csv").write_text("name,x\nant,1\nbee,5\nSEPT2,2\ndog,8\n")

    def load(text, stride=1):
        (tmp_path / "truth.txt").write_text(text, encoding="utf-8")
        data = read(tmp_path / "data.csv", stride=stride)
        return read_labels(tmp_path / "truth.txt", data).tolist()

    return load


@pytest.mark.parametrize(
    "text",
    [
        "2\n-1\n2\n0\n",
        "\ufeff# known\nspecies\r\n2\r\n-1\r\n\r\n2.0\r\n0",
        "label,weight\n2,7\n-1,7\n2,7\n0,7\n",
        "dog;0\nant;2\nSEPT2;2\nbee;-1\nelk;4\n",
        "dog 0\nant 2\nSEPT2 2\nbee -1\n",
        "row,name,label\n0,ant,2\n1,bee,-1\n2,'SEPT2,2\n3,dog,0\n",
        '"","x"\n"1",2\n"2",-1\n"3",2\n"4",0\n',
    ],
)
def test_labels_line_up_with_rows(load, text):
    assert load(text) == [2, -1, 2, 0]
    assert load(text, stride=2) == [2, 2]


def test_colours_are_labels(tmp_path):
    (tmp_path / "data.csv").write_text("x\n1\n5\n2\n")
    (tmp_path / "truth.txt").write_text("# known\nred\n#00FF00\n#00FF00\n")
    labels = read_labels(tmp_path / "truth.txt", read(tmp_path / "data.csv"))
    assert labels.tolist() == ["red", "#00FF00", "#00FF00"]


def test_text_labels(load):
    assert load("kind\nred ant\nNA\nred ant\nb\n") == ["red ant", "NA", "red ant", "b"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1\n2\n1\n", "3 labels for 4 rows"),
        ("7\n1\n2\n1\n2\n", "5 labels for 4 rows"),
        ("label\n1\n2\n1\n", "3 labels for 4 rows"),
        ("ant,1\nbee,2\ndog,1\nelk,3\n", "no label for 'SEPT2'"),
        ("1\nNA\n2\n1\n", "no label for row 1"),
        ("w,1\nx,2\ny,1\nz,3\n", "matches no row name"),
        ("3,1\n1,2\n2,1\n0,3\n", "matches no row name"),
        ("a,1\na,2\nb,1\nb,3\n", "head one of them 'label'"),
        ("ant,1\nbee,\ndog,1\nSEPT2,3\n", "no label for row 1"),
    ],
)
def test_labels_that_do_not_line_up(load, text, message):
    with pytest.raises(ValueError, match=message):
        load(text)


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    changed = ["=1+1", "+a", "-a", "@SUM(A1)", "\t=1", "007", "2310009E13", "SEPT2", "March1"]
    changed += ["1-2", "3.10", "12:30", "1-Mar", "1/2", "Mar 1", "5%", "$3", "(1)", "1,000", ".5"]
    changed += ["2024-01-05T10:00", "9 am", "1e-3", "123456789012", "TRUE", "#N/A", "12 "]
    plain = ["p1", "T1", "e5", "1a", "May", "Marco1", "1abc", "#12"]
    plain += ["a=b", "12", "SEPTIN2", 'say "a, b"', "é\nè", ""]
    names = changed + plain
    write_csv(tmp_path / "a.csv", {"name": names, "label": np.full(len(names), -1)})
    with open(tmp_path / "a.csv", newline="", encoding="utf-8") as file:
        names, labels = zip(*csv.reader(file), strict=True)
    assert list(names) == ["name", *("'" + name for name in changed), *plain]
    assert set(labels) == {"label", "-1"}


def test_ndx_counts_frames_from_one(tmp_path):
    write_ndx(tmp_path / "a.ndx", [1, -1, 0, 1], frames=[0, 10, 20, 30])
    assert (tmp_path / "a.ndx").read_text() == (
        "[ Cluster0 ]\n21\n[ Cluster1 ]\n1 31\n[ Noise ]\n11\n"
    )


@pytest.mark.parametrize("n", [15, 2000])
def test_ndx_lines_are_short(tmp_path, n):
    write_ndx(tmp_path / "a.ndx", np.zeros(n, dtype=int))
    group, *lines = (tmp_path / "a.ndx").read_text().splitlines()
    assert group == "[ Cluster0 ]"
    assert [int(word) for line in lines for word in line.split()] == list(range(1, n + 1))
    assert max(map(len, lines)) < 100
