"""Optional dependencies, with a message that says how to get them."""

from __future__ import annotations

from importlib import import_module
from types import ModuleType

_EXTRAS = {
    "matplotlib": ("plot", "Drawing figures"),
    "plotly": ("plot", "The interactive report"),
    "pyarrow": ("arrow", "Reading Parquet and Feather"),
    "anndata": ("anndata", "Working with AnnData"),
    "h5py": ("anndata", "Reading .h5ad files"),
    "MDAnalysis": ("md", "Reading and writing trajectories"),
    "gensim": ("deepwalk", 'DPCTF(topology="paper")'),
}


def require(module: str) -> ModuleType:
    """Import a module of an optional package, or raise an ImportError that says what to install."""
    package = module.partition(".")[0]
    extra, purpose = _EXTRAS[package]
    try:
        import_module(package)
    except ModuleNotFoundError as error:
        if error.name != package:
            raise
        raise ModuleNotFoundError(
            f"{purpose} needs {package}: run `pip install {package}`, "
            f'or `pip install ".[{extra}]"` in a checkout of rhodelta',
            name=package,
        ) from None
    return import_module(module)
