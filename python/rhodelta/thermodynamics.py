"""Populations and free energies of states, from plain or biased runs.

Energies are in kJ/mol and temperatures in kelvin. Without a temperature, free energies are in
units of kT.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.constants import gas_constant

from ._grid import Grid
from ._series import checked_labels, per_point, replica_numbers

__all__ = ["Populations", "Surface", "bias_weights", "free_energy_surface", "populations"]

_Reals = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Populations:
    """What `populations` returns.

    Attributes
    ----------
    shares, errors : ndarray of shape (n_clusters,)
        Each state's share of all the weight, that of noise included, and its standard error.
    free_energies, free_energy_errors : ndarray of shape (n_clusters,)
        Above the most populated state; infinite for a state without weight.
    by_replica : ndarray of shape (n_replicas, n_clusters)
        The shares within each replica.
    n_effective : float
        Kish's effective number of frames: as many equal weights would give the same precision.
    """

    shares: _Reals
    errors: _Reals
    free_energies: _Reals
    free_energy_errors: _Reals
    by_replica: _Reals
    n_effective: float


class Surface(NamedTuple):
    """The middles of the cells along each variable, and their free energies as ``[x, y]``."""

    x: _Reals
    y: _Reals
    free_energies: _Reals


def bias_weights(bias: ArrayLike, temperature: float) -> _Reals:
    """Return the weights that undo a bias: ``exp(bias / kT)``, scaled so that the largest is 1.

    Parameters
    ----------
    bias : array-like of shape (n,)
        The bias potential on each frame, in kJ/mol. It must be constant in time or nearly so, as
        in OPES; for metadynamics take PLUMED's ``rbias``.
    temperature : float
        In kelvin.
    """
    energies = np.asarray(bias, dtype=np.float64)
    if (bad := ~np.isfinite(energies)).any():
        raise ValueError(f"the bias of row {bad.argmax()} is {energies.flat[bad.argmax()]}")
    return np.asarray(np.exp((energies - energies.max()) / _thermal_energy(temperature)))


def populations(
    labels: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    replica: ArrayLike | None = None,
    temperature: float | None = None,
    n_blocks: int = 10,
    n_clusters: int | None = None,
) -> Populations:
    """Give each state its population and its free energy, with error bars from blocks of time.

    The error is the standard error over consecutive blocks, or that over whole replicas if it is
    larger. It holds if a block is longer than the states live.

    Parameters
    ----------
    labels : array-like of shape (n,)
        In time order; -1 for noise.
    weights : array-like of shape (n,), optional
        Such as those of `bias_weights`.
    replica : array-like of shape (n,), optional
        The run that each frame belongs to. No block spans two.
    temperature : float, optional
        In kelvin, for free energies in kJ/mol.
    n_blocks : int, default=10
        They are shared out among the replicas by length, with at least one for each.
    n_clusters : int, optional
        The number of states, if the last ones may have no frame.

    Returns
    -------
    Populations
    """
    labels, count = checked_labels(labels, n_clusters)
    if n_blocks < 2:
        raise ValueError(f"n_blocks must be at least 2, not {n_blocks}")
    n, unit = len(labels), 1.0 if temperature is None else _thermal_energy(temperature)
    weights, replicas = _checked_weights(weights, n), replica_numbers(replica, n)
    sizes = np.bincount(replicas)
    each = np.clip(np.round(n_blocks * sizes / n).astype(np.intp), 1, sizes)
    place = np.arange(n) - (sizes.cumsum() - sizes)[replicas]
    blocks = (each.cumsum() - each)[replicas] + place * each[replicas] // sizes[replicas]

    # The weight of each state, and last of noise, in each block and in each replica.
    cells = blocks * (count + 1) + labels % (count + 1)
    sums = np.bincount(cells, weights, each.sum() * (count + 1))
    in_blocks = sums.astype(np.float64).reshape(-1, count + 1)
    in_replicas = np.add.reduceat(in_blocks, each.cumsum() - each)
    shares = in_blocks.sum(axis=0) / weights.sum()
    top = int(shares[:count].argmax()) if count else 0
    with np.errstate(divide="ignore", invalid="ignore"):
        errors = np.fmax(*(_errors(table, shares, top) for table in (in_blocks, in_replicas)))
        energies = unit * (np.log(shares[top]) - np.log(shares))
        by_replica = in_replicas / in_replicas.sum(axis=1, keepdims=True)
    return Populations(
        shares[:count],
        errors[0, :count],
        energies[:count],
        unit * errors[1, :count],
        by_replica[:, :count],
        float(weights.sum() ** 2 / (weights @ weights)),
    )


def free_energy_surface(
    X: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    period: ArrayLike | None = None,
    temperature: float | None = None,
    bins: int = 100,
) -> Surface:
    """Return the free energy over two variables, above its minimum, and NaN where no frame lies.

    It is minus the logarithm of a histogram, smoothed by a Gaussian whose width is 1% of each
    range at 50,000 frames and narrows as their sixth root.

    Parameters
    ----------
    X : array-like of shape (n, 2)
    weights : array-like of shape (n,), optional
    period : float or array of shape (2,), optional
        0 for a variable that has none.
    temperature : float, optional
        In kelvin, for free energies in kJ/mol.
    bins : int, default=100
        Along each variable.
    """
    grid, unit = Grid(X, period, bins), 1.0 if temperature is None else _thermal_energy(temperature)
    density = grid.density(_checked_weights(weights, len(np.asarray(X))))
    density[(grid.density() < grid.floor) | (density == 0)] = np.nan
    return Surface(
        grid.axes[0], grid.axes[1], unit * (np.log(np.nanmax(density)) - np.log(density))
    )


def _errors(table: _Reals, shares: _Reals, top: int) -> _Reals:
    """Return the standard errors of the shares, and of the logarithms of their ratios to one.

    Both are ratios of sums over the table's rows, and are taken to first order in the rows.
    """
    table = table / table.sum()
    of_shares = table - shares * table.sum(axis=1, keepdims=True)
    of_ratios = table / shares - table[:, [top]] / shares[top]
    scale = len(table) / (len(table) - 1) if len(table) > 1 else np.nan
    return np.asarray(np.sqrt(scale * np.square([of_shares, of_ratios]).sum(axis=1)))


def _checked_weights(weights: ArrayLike | None, n: int) -> _Reals:
    if weights is None:
        return np.ones(n)
    values = per_point("weights", weights, n)
    if (bad := ~np.isfinite(values) | (values < 0)).any():
        raise ValueError(f"the weight of row {bad.argmax()} is {values[bad.argmax()]}")
    if not values.any():
        raise ValueError("every weight is 0")
    return np.asarray(values / values.max())


def _thermal_energy(temperature: float) -> float:
    if not 0 < temperature < np.inf:
        raise ValueError(f"temperature must be positive, in kelvin, not {temperature}")
    return gas_constant / 1000 * temperature
