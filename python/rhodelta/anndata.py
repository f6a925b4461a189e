"""Cluster the cells of an AnnData object, in the manner of scanpy's tools."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import rhodelta

from . import _checks
from ._extras import require
from .io._h5ad import default_array, dense_if_narrow, is_connectivities

__all__ = ["cluster"]

# What scanpy's own clusterings record.
_CLUSTERING = {"params", "modularity"}


def cluster(
    adata: Any,
    n_clusters: int | None = None,
    *,
    use_rep: str | None = None,
    n_pcs: int | None = None,
    neighbors_key: str | None = None,
    obsp: str | None = None,
    key_added: str = "autopeaks",
    copy: bool = False,
    **params: Any,
) -> Any:
    """Cluster cells with `AutoPeaks`, and store the result in `adata`.

    Parameters
    ----------
    adata : AnnData
    n_clusters : int, optional
        By default, found from the data.
    use_rep : str, optional
        A key of ``obsm``, or "X". The default is "X_pca" or, without it, an X of up to 50
        variables.
    n_pcs : int, optional
        Use only the first so many columns of that representation.
    neighbors_key : str, optional
        Use the graph that ``scanpy.pp.neighbors`` stored under this key, such as "neighbors".
    obsp : str, optional
        Use this graph of distances, such as "distances". Connectivities are refused.
    key_added : str, default="autopeaks"
    copy : bool, default=False
        Leave `adata` as it is, and return a copy with the result.
    **params
        Other parameters of `AutoPeaks`, such as ``layer``, ``noise`` and ``metric``.

    Returns
    -------
    AnnData if `copy`, or else None
        These fields are set, and an earlier run's spare layers are removed:

        ``obs[key_added]``
            The categories "0", "1", ... and, last, "-1" if there is noise.
        ``obs[f"{key_added}_layer_0"]``, ...
            The same for each layer, from coarse to fine.
        ``obs[f"{key_added}_probability"]``, ``obs[f"{key_added}_outlier_score"]``
            The model's ``probabilities_`` and ``outlier_scores_``.
        ``uns[key_added]``
            ``params``, ``n_clusters``, ``n_layers``, the ``layer`` that was taken, and
            ``centers``, the name of each cluster's densest cell.
    """
    if not isinstance(adata, require("anndata").AnnData):
        raise ValueError(f"adata must be an AnnData, not {type(adata).__name__}")
    if not (isinstance(key_added, str) and key_added):
        raise ValueError(f"key_added must be a name, not {key_added!r}")
    if (use_rep is not None or n_pcs is not None) + (neighbors_key is not None) + bool(obsp) > 1:
        raise ValueError("give only one of use_rep with n_pcs, neighbors_key, and obsp")
    earlier = adata.uns.get(key_added, {})
    # As in scanpy, one clustering may replace another.
    if not (
        isinstance(earlier, Mapping) and ("n_layers" in earlier or set(earlier) <= _CLUSTERING)
    ):
        raise ValueError(f"adata.uns[{key_added!r}] holds something else; choose another key_added")
    if neighbors_key is not None:
        obsp = _entry(adata.uns, "uns", neighbors_key).get("distances_key", "distances")
    if obsp is None:
        use_rep = use_rep or default_array(adata.obsm, adata.n_vars)
        X = _representation(adata, use_rep, n_pcs)
    elif params.setdefault("metric", "precomputed") == "precomputed":
        X = _graph(adata, obsp)
    else:
        raise ValueError("a graph holds its distances already, so it takes no metric")

    model = rhodelta.AutoPeaks(n_clusters, **params).fit(X)
    columns: dict[str, Any] = {key_added: _categories(model.labels_)}
    columns |= {f"{key_added}_layer_{i}": _categories(row) for i, row in enumerate(model.layers_)}
    columns[f"{key_added}_probability"] = model.probabilities_
    columns[f"{key_added}_outlier_score"] = model.outlier_scores_
    settings = model.get_params() | {"use_rep": use_rep, "n_pcs": n_pcs, "obsp": obsp}
    record = {
        "params": _given(settings | {"n_jobs": None, "verbose": None}),
        "n_clusters": model.n_clusters_,
        "n_layers": len(model.layers_),
        "layer": model.layer_,
        "centers": adata.obs_names[model.center_indices_].to_numpy(object),
    }

    adata = adata.copy() if copy else adata
    stale = range(len(model.layers_), earlier.get("n_layers", 0))
    spare = [f"{key_added}_layer_{i}" for i in stale]
    adata.obs = adata.obs.drop(columns=spare, errors="ignore").assign(**columns)
    adata.uns[key_added] = _given(record)
    return adata if copy else None


def _entry(mapping: Any, where: str, key: str) -> Any:
    if key not in mapping:
        held = ", ".join(map(repr, mapping)) or "nothing"
        raise ValueError(f"adata.{where} has no {key!r}; it holds {held}")
    return mapping[key]


def _representation(adata: Any, name: str | None, n_pcs: int | None) -> Any:
    if name is None:
        raise ValueError(
            f"adata has {adata.n_vars:,} variables and no X_pca; run scanpy.pp.pca first, or name "
            f"a representation with use_rep: one of {', '.join(map(repr, ['X', *adata.obsm]))}"
        )
    X = adata.X if name == "X" else _entry(adata.obsm, "obsm", name)
    if X is None:
        raise ValueError("adata has no X; name an entry of obsm with use_rep")
    # Slicing loads what is backed by a file.
    X = X.to_numpy() if isinstance(X, pd.DataFrame) else X[:]
    if n_pcs is not None:
        X = X[:, : _checks.count("n_pcs", n_pcs, most=X.shape[1])]
    return dense_if_narrow(X)


def _graph(adata: Any, key: str) -> Any:
    graph = _entry(adata.obsp, "obsp", key)
    if is_connectivities(key, adata.uns.values()):
        raise ValueError(
            f"obsp[{key!r}] holds connectivities, which grow as cells get closer; pass the "
            "graph's distances, such as obsp='distances', or its neighbors_key"
        )
    return graph


def _categories(labels: NDArray[np.intp]) -> Any:
    count = int(labels.max()) + 1
    names = [*map(str, range(count)), *["-1"] * bool(labels.min() < 0)]
    return pd.Categorical.from_codes(np.where(labels < 0, count, labels), pd.Index(names))


def _given(values: dict[str, Any]) -> dict[str, Any]:
    """Older readers of .h5ad files fail on None."""
    return {key: value for key, value in values.items() if value is not None}
