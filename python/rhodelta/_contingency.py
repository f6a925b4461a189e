"""Count classes against clusters and match them, at a cost that grows with the points alone."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array, csr_matrix
from scipy.sparse.csgraph import min_weight_full_bipartite_matching


class Contingency:
    """The fields of `scores.Confusion` with sparse `counts`, and each point's two `codes`."""

    def __init__(self, truth: ArrayLike, labels: ArrayLike) -> None:
        known, found = np.asarray(truth), np.asarray(labels)
        if known.ndim != 1 or known.shape != found.shape or not known.size:
            raise ValueError(
                "truth and labels must each hold one label per point, "
                f"but their shapes are {known.shape} and {found.shape}"
            )
        (classes, rows), (clusters, columns) = _encode(known, "truth"), _encode(found, "labels")
        counts = coo_array((np.ones(len(rows), np.intp), (rows, columns))).tocsr()
        cells = counts.tocoo()
        true_noise, found_noise = _is_noise(classes), _is_noise(clusters)
        allowed = true_noise[cells.row] == found_noise[cells.col]
        partners = _best_partners(
            cells.row[allowed], cells.col[allowed], cells.data[allowed], cells.shape
        )
        self.correct = int(cells.data[partners[cells.row] == cells.col].sum())
        self.accuracy = self.correct / len(rows)

        # An unmatched cluster follows the matched ones, in the order of its commonest class.
        by_share = np.lexsort((cells.row, -cells.data, cells.col))
        firsts = np.unique(cells.col[by_share], return_index=True)[1]
        place = len(classes) + cells.row[by_share[firsts]]
        matched = np.flatnonzero(partners < len(clusters))
        place[partners[matched]] = matched
        by_row, by_column = np.argsort(true_noise, kind="stable"), np.lexsort((place, found_noise))
        self.counts: Any = counts[by_row][:, by_column]
        self.classes, self.clusters = classes[by_row], clusters[by_column]
        self.codes = rows, columns


def _best_partners(
    rows: NDArray[Any], columns: NDArray[Any], gains: NDArray[Any], shape: tuple[int, ...]
) -> NDArray[np.intp]:
    """Return each row's column in the matching of most gain, or one beyond the last for none."""
    # SciPy matches every row and takes no weight of 0, so each row gets a spare column of its own.
    spare = np.arange(shape[0])
    places = np.concatenate([rows, spare]), np.concatenate([columns, shape[1] + spare])
    weights = np.concatenate([gains + 1.0, np.ones(shape[0])])
    return np.asarray(min_weight_full_bipartite_matching(csr_matrix((weights, places)), True)[1])


def _encode(values: NDArray[Any], name: str) -> tuple[NDArray[Any], NDArray[np.intp]]:
    import pandas as pd

    codes, distinct = pd.factorize(values, sort=True)
    if codes.min() < 0:
        raise ValueError(f"{name} has no label at position {codes.argmin()}")
    return np.asarray(distinct), codes


def _is_noise(distinct: NDArray[Any]) -> NDArray[np.bool_]:
    return np.isin(distinct.astype(str), ["-1", "-1.0"])
