"""Counts in which an episode's return is linear."""

import math

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.kernels import kernel
from gym_nmrdp.machine import MachineTables
from gym_nmrdp.policy import Policy, PolicyTables
from gym_nmrdp.world import Outcomes, World
from nmrdp_agents.protocol import DoesNotFit, Episode, Setting, Structure

MAX_FEATURES = 8192


class Features:
    """The first U features mark the machine's state at the horizon. The others count

    "edges": each machine edge (u, l), and each (s, a) if the task has base rewards;
    "product": each (s, a, u).

    Each step counts by its discount. `exact` says whether the return is a linear function of them for every task that
    fits what was told.
    """

    def __init__(self, setting: Setting, structure: Structure, kind: str) -> None:
        self._setting, self.next_state = setting, structure.next_state
        (U, L), pairs = structure.next_state.shape, setting.n_states * setting.n_actions
        if checks.choice("features", kind, ("edges", "product")) == "edges":
            self._indices = [U + np.arange(U * L).reshape(1, U, L)]
            if structure.base != "nothing":
                self._indices.append(U + U * L + np.arange(pairs).reshape(pairs, 1, 1))
        else:
            self._indices = [U + np.arange(pairs * U).reshape(pairs, U, 1)]
        self.size = U + sum(index.size for index in self._indices)
        if self.size > MAX_FEATURES:
            raise DoesNotFit(f"this task has {self.size:,} {kind} features, and the limit is {MAX_FEATURES:,}")
        labels_fixed_by_pair = setting.labelling.table.shape[2] == 1
        self.exact = structure.base != "outcome" and (kind == "edges" or labels_fixed_by_pair)
        self._table = np.stack([np.broadcast_to(x, (len(self._indices[-1]), U, L)) for x in self._indices])

    def require_exact(self) -> None:
        if not self.exact:
            raise DoesNotFit(
                "theory constants need a return that is linear in the features. Here the reward depends on "
                "the next state in a way that they miss: use edge features, and base rewards of shape [S, A]"
            )

    def of_episode(self, episode: Episode) -> Floats:
        machine_states = episode.memory_states(self.next_state)
        pairs = episode.pairs(self._setting.n_actions) % self._table.shape[1]
        counted = self._table[:, pairs, machine_states[:-1], episode.labels]
        weights = self._setting.step_weights
        counts = np.bincount(counted.ravel(), np.tile(weights, len(counted)), self.size).astype(float)
        counts[machine_states[-1]] = weights[-1]
        return counts

    def of_policy(self, dynamics: World, policy: Policy) -> Floats:
        """The expected features of a policy whose memory is the machine."""
        return _occupancy(
            dynamics.outcomes, dynamics.initial, policy.stored, self._setting.step_weights, self._table, self.size
        )

    def second_moments(self, dynamics: World, policy: Policy) -> tuple[Floats, Floats]:
        """The mean [d] of an episode's features x, and of x x^T [d, d], under a policy with any memory."""
        sizes = dynamics.n_states, len(self.next_state), policy.shape[2], self.size
        checks.fits_in_memory("the features by state, machine state and memory", *sizes, itemsize=16)
        H = self._setting.horizon
        model = (
            dynamics.outcomes,
            dynamics.initial,
            np.broadcast_to(policy.probabilities, (H, *policy.shape[1:])),
            policy.memory,
        )
        return _second_moments(*model, self.next_state, self._table, self.size)

    def log_patterns(self) -> float:
        """A bound on the logarithm of the number of feature vectors that episodes can have."""
        H, S, A = self._setting.horizon, self._setting.n_states, self._setting.n_actions
        ways = sum(math.log(math.comb(H + index.size - 1, H)) for index in self._indices)
        return min(math.log(len(self.next_state)) + ways, math.log(S) + H * math.log(S * A))

    def machine(self, weights: Floats) -> MachineTables:
        """The rewards that `weights` stand for."""
        return MachineTables(self.next_state, weights[self._table].sum(axis=0), weights[: len(self.next_state)])


@kernel
def _occupancy(
    outcomes: Outcomes, initial: Floats, policy: PolicyTables, weights: Floats, table: Ints, size: int
) -> Floats:
    start, stop, probability, successor, label, _ = outcomes
    actions, chances, next_state = policy
    S, U, A = len(initial), len(next_state), len(start) // len(initial)
    deterministic, by_pair = actions.size > 0, table.shape[1] > 1
    features, mass = np.zeros(size), np.zeros((S, U))
    mass[:, 0] = initial
    for h in range(len(weights)):
        later = np.zeros((S, U))
        for s, u in np.ndindex(S, U):
            if mass[s, u] > 0:
                first = int(actions[h, s, u]) if deterministic else 0
                for a in range(first, first + 1 if deterministic else A):
                    weight = mass[s, u] if deterministic else mass[s, u] * chances[h % len(chances), s, u, a]
                    for o in range(start[s * A + a], stop[s * A + a]):
                        later[successor[o], next_state[u, label[o]]] += weight * probability[o]
                        for block in range(len(table)):
                            feature = table[block, s * A + a if by_pair else 0, u, label[o]]
                            features[feature] += weights[h] * weight * probability[o]
        mass = later
    features[:U] = weights[-1] * mass.sum(axis=0)
    return features


@kernel
def _second_moments(
    outcomes: Outcomes,
    initial: Floats,
    chances: Floats,
    memory: Ints,
    next_state: Ints,
    table: Ints,
    size: int,
) -> tuple[Floats, Floats]:
    """Carries forward, for each point, its mass times the features so far, followed by its mass."""
    start, stop, probability, successor, label, _ = outcomes
    (H, S, M, A), U = chances.shape, len(next_state)
    carried, cross = np.zeros((S, U, M, size + 1)), np.zeros((size, size))
    carried[:, 0, 0, size] = initial
    for h in range(H):
        later = np.zeros_like(carried)
        for s, u, m, a in np.ndindex(S, U, M, A):
            if carried[s, u, m, size] * chances[h, s, m, a] > 0:
                for o in range(start[s * A + a], stop[s * A + a]):
                    flow = carried[s, u, m] * (chances[h, s, m, a] * probability[o])
                    for block in range(len(table)):
                        _count(flow, table[block, (s * A + a) % table.shape[1], u, label[o]], cross)
                    later[successor[o], next_state[u, label[o]], memory[m, label[o]]] += flow
        carried = later
    mean = np.zeros(size)
    for s, u, m in np.ndindex(S, U, M):
        _count(carried[s, u, m], u, cross)
        mean += carried[s, u, m, :size]
    return mean, cross + cross.T


@kernel
def _count(flow: Floats, feature: int, cross: Floats) -> None:
    cross[feature] += flow[:-1]
    cross[feature, feature] += flow[-1] / 2
    flow[feature] += flow[-1]
