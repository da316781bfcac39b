import itertools

import numpy as np
import pytest
from scipy import optimize, special

from nmrdp_agents.models.kl_radii import law_radii
from nmrdp_agents.planners.kl_balls import upper_mean


def by_convex_solver(chances, values, best, radius):
    """The primal, in x = log(q / chances). Mass that is left over goes to an outcome worth `best`."""
    inside = {"type": "ineq", "fun": lambda x: chances @ x + radius, "jac": lambda _: chances}
    whole = {"type": "ineq", "fun": lambda x: 1 - chances @ np.exp(x), "jac": lambda x: -chances * np.exp(x)}
    found = optimize.minimize(
        lambda x: chances * (best - values) @ np.exp(x),
        np.full(len(chances), -radius / 2),
        jac=lambda x: chances * (best - values) * np.exp(x),
        method="SLSQP",
        constraints=[inside, whole],
        options={"ftol": 1e-14, "maxiter": 1000},
    )
    assert min(inside["fun"](found.x), whole["fun"](found.x)) > -1e-8
    return best - found.fun


@pytest.mark.kernels
@pytest.mark.parametrize("radius", [1e-4, 1e-2, 0.3, 2.0])
def test_the_backup_agrees_with_a_convex_solver(radius):
    rng = np.random.default_rng(0)
    for m, above in itertools.product([1, 2, 3, 6] * 3, [0.0, 0.01, 3.0]):
        chances, values = rng.dirichlet(np.full(m, 2.0)), rng.normal(size=m)
        best = values.max() + above
        expected = by_convex_solver(chances, values, best, radius)
        assert upper_mean(chances, values, best, radius) == pytest.approx(expected, abs=2e-6)


def test_the_backup_converges_on_lopsided_rows():
    rng = np.random.default_rng(1)
    for _ in range(2000):
        m, radius = rng.integers(2, 6), 10 ** rng.uniform(-7, 1.3)
        counts, values = np.ceil(10 ** rng.uniform(0, 6, m)), rng.normal(size=m) * 10 ** rng.uniform(-6, 2, m)
        chances, best = counts / counts.sum(), values.max() + rng.choice([0, 10 ** rng.uniform(-8, 2)])
        grid = best + np.ptp(values) * np.logspace(-13, 4, 3000)
        duals = grid - np.exp(np.log(grid[:, None] - values + 1e-300) @ chances - radius)
        assert (
            chances @ values - 1e-9
            <= upper_mean(chances, values, best, radius)
            <= min(duals.min(), best) + 1e-7 * np.ptp(values) + 1e-11
        )


@pytest.mark.kernels
def test_the_law_radius_comes_from_a_mixture_of_mass_at_most_one():
    """Ville's inequality needs just that. Sum the mixture that the radius implies over all sequences of outcomes."""
    for n in (1, 2, 5):
        mass = 0.0
        for sequence in itertools.product(range(3), repeat=n):
            tally = np.bincount(sequence, minlength=3).astype(float)
            mass += np.exp(special.xlogy(tally, tally / n).sum() - n * law_radii(tally[None], 3, 1.0)[0])
        assert 0.45 < mass <= 1
