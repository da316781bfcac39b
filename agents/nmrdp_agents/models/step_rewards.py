"""Rewards learned from per-step feedback.

A cell is a machine edge (u, l), together with (s, a) if the task has base rewards. The last step shows its
cell's reward plus the `final` of the state reached, so it is counted apart. All values are in spans from
the centre (see `Setting`).
"""

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.kernels import kernel
from nmrdp_agents.protocol import Episode, Setting, Structure

# Assumed spread of a cell's rewards beyond the stated noise. Only a base reward that depends on the outcome
# makes them random; the floor keeps the arithmetic sound.
OWN_SPREAD = {"nothing": 1e-4, "pair": 1e-4, "outcome": 0.2}
TUNED_REWARD_DEVIATIONS = 2.0


class StepRewards:
    def __init__(self, setting: Setting, structure: Structure) -> None:
        self._setting, self._next_state = setting, structure.next_state
        pairs = 1 if structure.base == "nothing" else setting.n_states * setting.n_actions
        checks.fits_in_memory("the reward estimates", pairs, *structure.next_state.shape, itemsize=64)
        self._counts = np.zeros((2, pairs, *structure.next_state.shape))  # [0] before the last step, [1] on it
        self._sums = np.zeros_like(self._counts)
        self._bottom, self._top = (setting.scaled_reward(float(end)) for end in setting.reward_range)
        self._scale, self.growth = (setting.centre, setting.span), 0.0  # growth is as in `Counts`
        noise = setting.noise / setting.span
        self._variance = noise**2 + OWN_SPREAD[structure.base] ** 2
        self._subgaussian = noise**2 + (0.25 if structure.base == "outcome" else 0.0)

    def record(self, episode: Episode, pairs: Ints, machine_states: Ints) -> None:
        steps = pairs, machine_states, episode.labels, episode.step_rewards()
        self.growth += _record(self._counts, self._sums, *steps, *self._scale)

    @property
    def evidence(self) -> Floats:
        """For each cell, the visits that have narrowed its proven bounds. With no noise only the first does."""
        return self._counts.ravel() if self._subgaussian else np.minimum(self._counts.ravel(), 1)

    def proven_bounds(self, delta: float) -> tuple[Floats, Floats]:
        """Lower and upper bounds [2, P, U, L], before and on the last step. All hold always, with chance 1 - delta."""
        return _proven(self._counts, self._sums, self._next_state, self._subgaussian, delta, self._bottom, self._top)

    def credible_bounds(self, deviations: float) -> tuple[Floats, Floats]:
        """The same from a Gaussian posterior, which shares each `final` between the cells that lead to it."""
        return _credible(self._counts, self._sums, self._next_state, self._variance, deviations, self._top)

    def sample(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Rewards [P, U, L] and `final` [U] from the posterior. Their prior is standard normal."""
        mean, variance = _final_posterior(self._counts, self._sums, self._next_state, self._variance)
        final = mean + np.sqrt(variance) * rng.standard_normal(len(mean))
        weight = self._variance + self._counts.sum(axis=0)
        explained = self._sums.sum(axis=0) - self._counts[1] * final[self._next_state]
        spread = np.sqrt(self._variance / weight)
        return explained / weight + spread * rng.standard_normal(weight.shape), final


@kernel
def _record(
    counts: Floats,
    sums: Floats,
    pairs: Ints,
    us: Ints,
    labels: Ints,
    rewards: Floats,
    centre: float,
    span: float,
) -> float:
    growth = 0.0
    for h in range(len(labels)):
        cell = int(h == len(labels) - 1), pairs[h] if counts.shape[1] > 1 else 0, us[h], labels[h]
        counts[cell] += 1
        sums[cell] += (rewards[h] - centre) / span
        growth += 1 / counts[cell]
    return growth


@kernel
def _proven(
    counts: Floats, sums: Floats, next_state: Ints, subgaussian: float, delta: float, bottom: float, top: float
) -> tuple[Floats, Floats]:
    """Each mean's own interval, narrowed by the rule that last = before + final of the state reached."""
    low, high = np.full(counts.shape, bottom), np.full(counts.shape, top)
    for cell in np.ndindex(counts.shape):
        n = counts[cell]
        if n > 0:
            width = np.sqrt(subgaussian * (n + 1) * (np.log(n + 1) + 2 * np.log(counts.size / delta))) / n
            low[cell], high[cell] = max(sums[cell] / n - width, bottom), min(sums[cell] / n + width, top)
    least, most = np.full(len(next_state), -np.inf), np.full(len(next_state), np.inf)
    for p, u, label in np.ndindex(counts.shape[1:]):
        v = next_state[u, label]
        least[v] = max(least[v], low[1, p, u, label] - high[0, p, u, label])
        most[v] = min(most[v], high[1, p, u, label] - low[0, p, u, label])
    for p, u, label in np.ndindex(counts.shape[1:]):
        v, before, last = next_state[u, label], (0, p, u, label), (1, p, u, label)
        low[before], low[last] = max(low[before], low[last] - most[v]), max(low[last], low[before] + least[v])
        high[before], high[last] = min(high[before], high[last] - least[v]), min(high[last], high[before] + most[v])
    return low, high


@kernel
def _final_posterior(counts: Floats, sums: Floats, next_state: Ints, noise: float) -> tuple[Floats, Floats]:
    """Each cell leads to one state, and its last steps less its other steps measure that state's `final`."""
    precision, evidence = np.zeros(len(next_state)), np.zeros(len(next_state))
    for p, u, label in np.ndindex(counts.shape[1:]):
        n, m = counts[0, p, u, label] + noise, counts[1, p, u, label]
        if m > 0:
            weight = 1 / (noise / n + noise / m)
            precision[next_state[u, label]] += weight
            evidence[next_state[u, label]] += weight * (sums[1, p, u, label] / m - sums[0, p, u, label] / n)
    for u in range(len(next_state)):
        variance = 1 / (1 + precision[u])
        evidence[u], precision[u] = evidence[u] * variance, variance
    return evidence, precision


@kernel
def _credible(
    counts: Floats, sums: Floats, next_state: Ints, noise: float, deviations: float, top: float
) -> tuple[Floats, Floats]:
    finals, final_variances = _final_posterior(counts, sums, next_state, noise)
    before, last = np.empty(counts.shape[1:]), np.empty(counts.shape[1:])
    for p, u, label in np.ndindex(counts.shape[1:]):
        final, final_variance = finals[next_state[u, label]], final_variances[next_state[u, label]]
        m = counts[1, p, u, label]
        weight = noise + counts[0, p, u, label] + m
        mean = (sums[0, p, u, label] + sums[1, p, u, label] - m * final) / weight
        spread = np.sqrt(noise / weight + (m / weight) ** 2 * final_variance)
        before[p, u, label] = min(mean + deviations * spread, top)
        spread = np.sqrt(noise / weight + (1 - m / weight) ** 2 * final_variance)
        last[p, u, label] = min(mean + final + deviations * spread, top)
    return before, last
