"""Optional dependencies, with a message that says how to get them."""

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
# pip alone cannot build these on Python 3.14.
_WITHOUT_WHEEL = {"gensim": ("conda install -c conda-forge gensim", ".ci/install-gensim python")}


def require(module: str) -> ModuleType:
    """Import a module of an optional package, or raise an ImportError that says what to install."""
    package = module.partition(".")[0]
    extra, purpose = _EXTRAS[package]
    try:
        import_module(package)
    except ModuleNotFoundError as error:
        if error.name != package:
            raise
        commands = _WITHOUT_WHEEL.get(
            package, (f"pip install {package}", f'pip install ".[{extra}]"')
        )
        raise ModuleNotFoundError(
            f"{purpose} needs {package}: run `{commands[0]}`, "
            f"or `{commands[1]}` in a checkout of rhodelta",
            name=package,
        ) from None
    return import_module(module)
