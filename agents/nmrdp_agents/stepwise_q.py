"""Tabular learning with reward machines, updated at every step (Toro Icarte, Klassen, Valenzano and McIlraith 2022).

`qlearning` is told the machine's state, and learns the product as a plain MDP. `crm` is told the whole machine, and
replays each step from every machine state. `hrm` learns an option for each edge between two states, all from every
step, and Q-learns which option to follow. All need per-step rewards.
Guarantee: none on regret. Options are greedy for their own edge, so `hrm` may end short of the optimum.
Departures: the horizon is not taken for a terminal state. `hrm` has no option for an edge into a dead end, and has one
for staying where that pays or where there is no other. Its `shaping` applies to the choice of options alone.
"""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from gym_nmrdp.arrays import Bools, Floats, Ints
from gym_nmrdp.kernels import inline_kernel, kernel
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.policy import Policy
from nmrdp_agents.planners.stepwise import STOPPED, Replay, Stepwise, greedy

OPTION_BONUS = 1.0  # in spans, for crossing the option's own edge

Rates = tuple[float, float, float]  # the learning rate, gamma and epsilon
Step = tuple[int, ...]


@dataclass(eq=False)
class ProductQLearning(Stepwise):
    """Q-learning on pairs of a world state and a machine state, which it is shown."""

    n_machine_states: int

    def __post_init__(self) -> None:
        super().__post_init__()
        U = self.n_machine_states
        self.q = self.table(U, self.setting.n_actions)
        self._seen = np.repeat(np.arange(U)[:, None], self.setting.n_labels, axis=1)

    @property
    def policy(self) -> Policy:
        """Its memory makes the moves that the machine was seen to make, and otherwise stays."""
        return greedy(self.q, self._seen.copy())

    def begin(self, state: int, draw: float) -> int:
        return choose(self.q[state, 0], self._rates[2], draw)

    def learn(self, step: Step, reward: float, draw: float) -> int:
        return _learn_once(self.q, self._seen, step, reward, self._rates, draw)


@dataclass(eq=False)
class CRM(Stepwise):
    """Q-learning that replays each step from every state of the machine."""

    machine: RewardMachine
    _: KW_ONLY
    shaping: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self._replay = Replay(self.setting, self.machine, self._gamma, self.shaping)
        self.q = self.table(self.machine.n_states, self.setting.n_actions)

    @property
    def policy(self) -> Policy:
        return greedy(self.q, self.machine.next_state)

    def begin(self, state: int, draw: float) -> int:
        return choose(self.q[state, 0], self._rates[2], draw)

    def learn(self, step: Step, reward: float, draw: float) -> int:
        replay = self._replay
        rewards = replay.base(step, reward), reward - replay.potential[step[1]] if step[6] == STOPPED else 0.0
        return _learn_everywhere(
            self.q, self.machine.next_state, replay.paid, replay.rest, step, rewards, self._rates, draw
        )


@dataclass(eq=False)
class HRM(Stepwise):
    """It recommends no `Policy`: the option that it follows depends on where it was when the machine last moved."""

    machine: RewardMachine
    _: KW_ONLY
    shaping: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self._replay = Replay(self.setting, self.machine, self._gamma, self.shaping)
        self._edges, crossing = _options(self.machine)
        self._option_pay = self.setting.scaled_reward(self.machine.reward)[self._edges[:, 0]] + OPTION_BONUS * crossing
        self._bounds = self._edges[:, 0].searchsorted(np.arange(self.machine.n_states + 1)).tolist()
        self.q, self.choices = self.table(len(self._edges), self.setting.n_actions), self.table(len(self._edges))

    def begin(self, state: int, draw: float) -> int:
        self._start_option(state, 0)
        return choose(self.q[state, self._option], self._rates[2], draw)

    def learn(self, step: Step, reward: float, draw: float) -> int:
        (_, u, _, reached, v, label, ending), replay, (rate, gamma, epsilon) = step, self._replay, self._rates
        base, stopped = replay.base(step, reward), ending == STOPPED
        _learn_options(self.q, self._edges, self.machine.next_state, self._option_pay, step, base, self._rates)
        self._earned += self._weight * (reward - replay.potential[u] if stopped else base + replay.paid[u, label])
        self._weight *= gamma
        if ending or v != u or self._stays:
            later = (
                0.0 if stopped else self._choices_at(reached, v).max() if np.isnan(replay.rest[v]) else replay.rest[v]
            )
            self.choices[self._from, self._option] += rate * (
                self._earned + self._weight * later - self.choices[self._from, self._option]
            )
            self._start_option(reached, v)
        return choose(self.q[reached, self._option], epsilon, draw)

    def _choices_at(self, state: int, u: int) -> Floats:
        return self.choices[state, self._bounds[u] : self._bounds[u + 1]]

    def _start_option(self, state: int, u: int) -> None:
        self._option: int = self._bounds[u] + choose(self._choices_at(state, u), self._rates[2], self.rng.random())
        self._from, self._earned, self._weight, self._stays = state, 0.0, 1.0, self._edges[self._option, 1] == u


def _options(machine: RewardMachine) -> tuple[Ints, Bools]:
    """Pairs of machine states [options, 2], in order, and the labels [options, L] that earn each one's bonus."""
    dead = machine.terminal_states() & (machine.final <= machine.final.min())
    edges, crossing = [], []
    for u, (targets, rewards) in enumerate(zip(machine.next_state, machine.reward, strict=True)):
        useful = (rewards > rewards.min()) | ((targets != u) & ~dead[targets])
        for v in np.unique(targets[useful]).tolist() or [u]:
            edges.append((u, v))
            crossing.append(useful & (targets == v) & (v != u))
    return np.array(edges), np.array(crossing)


@inline_kernel
def _top(values: Floats) -> float:
    top = -np.inf
    for value in values:
        top = max(top, value)
    return top


@kernel
def choose(values: Floats, epsilon: float, draw: float) -> int:
    """Epsilon-greedy, with ties broken at random."""
    if draw < epsilon:
        return int(draw / epsilon * len(values))
    top, ties, chosen = _top(values), 0, 0
    for value in values:
        ties += value == top
    left = int((draw - epsilon) / (1 - epsilon) * ties)
    for i in range(len(values)):
        if values[i] == top and left >= 0:
            chosen, left = i, left - 1
    return chosen


@kernel
def _learn_once(q: Floats, seen: Ints, step: Step, reward: float, rates: Rates, draw: float) -> int:
    (s, u, a, reached, v, label, ending), (rate, gamma, epsilon) = step, rates
    seen[u, label] = v
    q[s, u, a] += rate * (reward + (0.0 if ending == STOPPED else gamma * _top(q[reached, v])) - q[s, u, a])
    return choose(q[reached, v], epsilon, draw)


@kernel
def _learn_everywhere(
    q: Floats,
    next_state: Ints,
    paid: Floats,
    rest: Floats,
    step: Step,
    rewards: tuple[float, float],
    rates: Rates,
    draw: float,
) -> int:
    """`rewards` are the base reward and, if the episode stopped, all that the step paid."""
    (s, actual, a, reached, entered, label, ending), (base, settlement), (rate, gamma, epsilon) = step, rewards, rates
    for u in range(len(next_state)):
        v = next_state[u, label]
        target = base + paid[u, label] + gamma * (_top(q[reached, v]) if np.isnan(rest[v]) else rest[v])
        q[s, u, a] += rate * ((settlement if ending == STOPPED and u == actual else target) - q[s, u, a])
    return choose(q[reached, entered], epsilon, draw)


@kernel
def _learn_options(
    q: Floats, edges: Ints, next_state: Ints, paid: Floats, step: Step, base: float, rates: Rates
) -> None:
    (s, actual, a, reached, _, label, ending), (rate, gamma, _) = step, rates
    for option in range(len(edges)):
        u, target = edges[option, 0], base + paid[option, label]
        if next_state[u, label] == u and (ending != STOPPED or u != actual):
            target += gamma * _top(q[reached, option])
        q[s, option, a] += rate * (target - q[s, option, a])
