"""Random small tasks, and their values by methods that share no code with the product."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from hypothesis import strategies as st

from gym_nmrdp import NMRDP, Policy, RewardMachine, make_task
from nmrdp_agents import Episode


@dataclass
class Dense:
    transitions: np.ndarray
    initial: np.ndarray
    labels: np.ndarray
    base: np.ndarray
    next_state: np.ndarray
    reward: np.ndarray
    final: np.ndarray
    horizon: int
    discount: float = 1.0

    def task(self, **changes):
        d = replace(self, **changes)
        machine = RewardMachine(d.next_state, d.reward, d.final)
        return NMRDP(d.transitions, d.initial, d.labels, machine, d.horizon, d.base, discount=d.discount)

    def label(self, s, a, t):
        return self.labels[{1: (t,), 2: (s, a), 3: (s, a, t)}[self.labels.ndim]]

    def base_reward(self, s, a, t):
        return self.base[(s, a, t)[: self.base.ndim]]

    def total(self, history):
        u, total = 0, 0.0
        for h, step in enumerate(history):
            total += self.discount**h * (self.base_reward(*step) + self.reward[u, self.label(*step)])
            u = self.next_state[u, self.label(*step)]
        return total + self.discount ** (len(history) - 1) * self.final[u]


def random_dense(seed, S=3, A=2, U=3, L=3, H=4, base="any", discount=1.0):
    rng = np.random.default_rng(seed)
    weights = rng.random((S, A, S)) * (rng.random((S, A, S)) < 0.6)
    weights[np.arange(S)[:, None], np.arange(A), rng.integers(S, size=(S, A))] += 0.2
    shape = {"any": [(S, A), (S, A, S)][seed % 2], "none": (S, A), "pair": (S, A)}[base]
    return Dense(
        weights / weights.sum(axis=2, keepdims=True),
        rng.dirichlet(np.ones(S)),
        rng.integers(L, size=[(S,), (S, A), (S, A, S)][seed % 3]),
        rng.normal(size=shape) * (base != "none"),
        rng.integers(U, size=(U, L)),
        rng.normal(size=(U, L)),
        rng.normal(size=U),
        H,
        discount,
    )


seeds = st.integers(0, 2**16)
dense_tasks = st.builds(
    random_dense,
    seeds,
    S=st.integers(1, 3),
    U=st.integers(1, 3),
    H=st.integers(1, 4),
    discount=st.sampled_from([1.0, 0.9, 0.3]),
)


def random_policy(dense, seed, M=2):
    rng = np.random.default_rng(seed)
    S, A, _ = dense.transitions.shape
    chances = rng.dirichlet(np.ones(A), size=(dense.horizon, S, M))
    return Policy(chances, rng.integers(M, size=(M, dense.reward.shape[1])))


def enumerated_value(dense, policy=None):
    """Over the tree of all histories: the best choice at each, or the policy's."""
    S, A, _ = dense.transitions.shape

    def value(history, s):
        if len(history) == dense.horizon:
            return dense.total(history)
        q = [
            sum(p * value([*history, (s, a, t)], t) for t, p in enumerate(dense.transitions[s, a]) if p)
            for a in range(A)
        ]
        if policy is None:
            return max(q)
        m = 0
        for step in history:
            m = policy.memory[m, dense.label(*step)]
        return policy.probabilities[len(history), s, m] @ q

    return sum(dense.initial[s] * value([], s) for s in range(S))


def all_episodes(dense, policy):
    """Each episode that the policy can play, with its chance."""
    S, A, _ = dense.transitions.shape
    for states in itertools.product(range(S), repeat=dense.horizon + 1):
        for actions in itertools.product(range(A), repeat=dense.horizon):
            steps, chance, m = list(zip(states, actions, states[1:], strict=False)), dense.initial[states[0]], 0
            for h, (s, a, t) in enumerate(steps):
                chance *= policy.probabilities[h, s, m, a] * dense.transitions[s, a, t]
                m = policy.memory[m, dense.label(s, a, t)]
            if chance:
                labels = [dense.label(*step) for step in steps]
                yield Episode(*map(np.array, (states, actions, labels)), dense.total(steps)), chance


def with_machine(task, next_state, reward, final=None):
    return NMRDP.from_world(task.world, RewardMachine(next_state, reward, final), task.horizon)


def sequence_variant(name):
    """Sequence with its rewards scaled, negative, far from zero, or paid only through `final`."""
    task = make_task("NMRDP-Sequence-v0")
    machine = task.machine
    if name == "final":
        next_state = np.vstack([np.where(machine.reward > 0, 3, machine.next_state), np.full(5, 3)])
        return with_machine(make_task("NMRDP-Sequence-v0", horizon=12), next_state, np.zeros((4, 5)), [0, 0, 0, 1])
    scale, shift = {"scaled": (100, 0), "negative": (1, -1), "offset": (0.01, -50)}[name]
    return with_machine(task, machine.next_state, scale * machine.reward + shift)


def share_lost(result):
    """The final gap, as a share of what uniform play loses."""
    return result.final_gap / (result.optimal_value - result.uniform_value)
