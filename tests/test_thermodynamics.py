import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from molecules import hops
from reference import kinetics as reference
from rhodelta.thermodynamics import bias_weights, free_energy_surface, populations

KT = 2.494339  # In kJ/mol, at 300 K.


@given(st.integers(0, 1000), st.integers(2, 8))
def test_populations_agree_with_a_plain_loop(seed, n_blocks):
    rng = np.random.default_rng(seed)
    labels, weights = rng.integers(-1, 3, 7 * n_blocks), rng.lognormal(0, 3, 7 * n_blocks)
    found = populations(labels, weights, n_blocks=n_blocks, n_clusters=3)
    expected = [reference.population(labels, weights, state, n_blocks) for state in range(3)]
    assert_allclose(np.c_[found.shares, found.errors], expected, atol=1e-12)


def test_a_flattened_landscape_is_restored():
    """Under a bias that is minus the energy, every x is sampled alike."""
    x = np.linspace(-6, 6, 120_001)
    density = 0.97 * np.exp(-2 * (x + 3) ** 2) + 0.03 * np.exp(-2 * (x - 3) ** 2)
    weights = bias_weights(KT * np.log(density) + 5000, 300)
    found = populations((x > 0).astype(int), weights, temperature=300)
    assert_allclose(found.shares, [0.97, 0.03], rtol=1e-5)
    assert_allclose(found.free_energies, [0, KT * np.log(97 / 3)], rtol=1e-5)


def test_error_bars_match_the_scatter_of_repeated_runs():
    runs = [populations(hops(4000, 0.97, 3, seed), temperature=300) for seed in range(300)]
    errors = np.sqrt(np.mean([run.errors**2 for run in runs], axis=0))
    assert_allclose(errors, np.std([run.shares for run in runs], axis=0), rtol=0.12)
    gaps = [run.free_energies[1] - run.free_energies[0] for run in runs]
    told = [run.free_energy_errors[:2].max() for run in runs if run.free_energies[2] > 0]
    assert_allclose(np.sqrt(np.mean(np.square(told))), np.std(gaps), rtol=0.12)


def test_replicas_that_disagree_get_a_wide_error_bar():
    labels = np.repeat([0, 1], 500)
    found = populations(labels, replica=labels)
    assert_array_equal(found.by_replica, np.eye(2))
    assert_allclose(found.errors, 0.5)


@pytest.mark.filterwarnings("error")
def test_states_without_weight():
    found = populations([0, 0, 1, -1], [1, 1, 0, 2], n_clusters=3)
    assert_array_equal(found.shares, [0.5, 0, 0])
    assert_array_equal(found.free_energies, [0, np.inf, np.inf])
    assert_allclose(found.n_effective, 16 / 6)
    assert populations([-1, -1]).shares.size == 0


def test_the_surface_of_a_harmonic_well_across_a_period():
    X = np.random.default_rng(0).uniform([0, -1], [360, 1], (400_000, 2))

    def energy(angle, y):
        return (np.minimum(angle, 360 - angle) / 60) ** 2 + 3 * y**2

    weights = np.exp(-energy(*X.T) / KT)
    x, y, found = free_energy_surface(X, weights, period=[360, 0], temperature=300, bins=40)
    inside = abs(y) < 0.9
    error = found[:, inside] - energy(x[:, None], y[inside])
    assert error.std() < 0.16
    assert abs(error[[0, -1]].mean() - error.mean()) < 0.1
    assert np.nanmin(found) == 0
    assert np.isnan(found[:, [0, -1]]).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: populations([0, 1], [1, -2]), "row 1 is -2"),
        (lambda: populations([0, 1], [np.nan, 1]), "row 0 is nan"),
        (lambda: populations([0, 1], [0, 0]), "every weight is 0"),
        (lambda: populations([0, 1], n_blocks=1), "at least 2"),
        (lambda: bias_weights([0, np.inf], 300), "row 1 is inf"),
        (lambda: bias_weights([0, 1], 0), "in kelvin"),
        (lambda: free_energy_surface(np.eye(3)), "two finite variables"),
    ],
)
def test_faults_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
