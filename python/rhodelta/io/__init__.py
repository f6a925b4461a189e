"""Read the files that people bring, and write results that other programs open."""

from ._dataset import Dataset, Replica
from ._errors import ReadError
from ._labels import read_labels
from ._read import read
from ._trajectory import Trajectory
from ._write import write_csv, write_ndx

__all__ = [
    "Dataset",
    "ReadError",
    "Replica",
    "Trajectory",
    "read",
    "read_labels",
    "write_csv",
    "write_ndx",
]
