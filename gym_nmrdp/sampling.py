"""Drawing steps and episodes. Envs, the vector env and the experiment loop all step through here."""

from typing import NamedTuple

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.arrays import Actions, Floats, Ints, kernel
from gym_nmrdp.evaluation import check_policy
from gym_nmrdp.policy import Policy
from gym_nmrdp.task import NMRDP

FEEDBACKS = ("step", "trajectory")


class Trajectory(NamedTuple):
    """States [H + 1], and actions, labels and noise-free rewards [H]."""

    states: Ints
    actions: Ints
    labels: Ints
    rewards: Floats


def check_feedback(feedback: object, noise: object) -> tuple[str, float]:
    return checks.choice("feedback", feedback, FEEDBACKS), checks.number("noise", noise, 0)


def draw_starts(task: NMRDP, uniforms: Floats) -> Ints:
    return _draw_each(task.world.initial, uniforms)


def draw_step(
    task: NMRDP, state: int, machine_state: int, action: int, last: bool, uniform: float
) -> tuple[int, int, int, float]:
    """The next state, the next machine state, the label and the reward.

    Plain Python: for one step, handing a kernel its arrays costs more than the work.
    """
    machine, pair = task.machine, state * task.world.n_actions + action
    start, stop, probability, successor, labels, base = task.world.outcomes
    o, end = start.item(pair), stop.item(pair) - 1
    while o < end and (uniform := uniform - probability.item(o)) >= 0:
        o += 1
    label = labels.item(o)
    reached = machine.next_state.item(machine_state, label)
    paid = base.item(o) + machine.reward.item(machine_state, label) + (machine.final.item(reached) if last else 0.0)
    return successor.item(o), reached, label, paid


class Batch:
    """N episodes that advance together."""

    def __init__(self, task: NMRDP, size: int, rng: np.random.Generator) -> None:
        self._task, self._rng = task, rng
        self.states = draw_starts(task, rng.random(size))
        self.machine_states = np.zeros(size, dtype=np.int64)
        self.time = 0

    def step(self, actions: Ints) -> tuple[Ints, Floats]:
        """Take valid actions [N]; return the labels and the noise-free rewards."""
        task, machine, out = self._task, self._task.machine, self._task.world.outcomes
        self.time += 1
        pairs = self.states * task.n_actions + actions
        drawn = _draw_outcomes(out.start, out.stop, out.probability, pairs, self._rng.random(len(pairs)))
        self.states, labels = out.next_state[drawn], out.label[drawn]
        edges = self.machine_states * task.n_labels + labels
        self.machine_states, rewards = machine.next_state.take(edges), out.reward[drawn] + machine.reward.take(edges)
        return labels, rewards + machine.final[self.machine_states] if self.time == task.horizon else rewards


def play(task: NMRDP, policy: Policy, rng: np.random.Generator) -> Trajectory:
    """One episode. The numbers drawn from `rng` do not depend on the policy or the machine."""
    check_policy(task, policy)
    world, machine = task.world, task.machine
    arrays = *world.outcomes, machine.next_state, machine.reward, machine.final, *policy.tables
    return Trajectory(*_play(*arrays, world.initial, world.n_actions, rng.random(2 * task.horizon + 1)))


@kernel
def _draw(weights: Floats, first: int, stop: int, uniform: float) -> int:
    chosen = first
    for i in range(first, stop):
        if weights[i] > 0:  # rounding must never select an impossible entry
            chosen = i
            uniform -= weights[i]
            if uniform < 0:
                break
    return chosen


@kernel
def _draw_each(weights: Floats, uniforms: Floats) -> Ints:
    return np.array([_draw(weights, 0, len(weights), uniform) for uniform in uniforms])


@kernel
def _draw_outcomes(start: Ints, stop: Ints, probability: Floats, pairs: Ints, uniforms: Floats) -> Ints:
    drawn = np.empty_like(pairs)
    for i in range(len(pairs)):
        o, end, left = start[pairs[i]], stop[pairs[i]] - 1, uniforms[i]
        while o < end and left >= probability[o]:
            o, left = o + 1, left - probability[o]
        drawn[i] = o
    return drawn


@kernel
def _play(
    start: Ints,
    stop: Ints,
    probability: Floats,
    successor: Ints,
    label: Ints,
    base: Floats,
    next_state: Ints,
    reward: Floats,
    final: Floats,
    table: Actions,
    chances: Floats,
    memory: Ints,
    initial: Floats,
    A: int,
    uniforms: Floats,
) -> tuple[Ints, Ints, Ints, Floats]:
    H = len(uniforms) // 2
    states, actions, labels = np.empty(H + 1, np.int64), np.empty(H, np.int64), np.empty(H, np.int64)
    rewards = np.empty(H)
    states[0] = _draw(initial, 0, len(initial), uniforms[2 * H])
    u = m = 0
    for h in range(H):
        s = states[h]
        actions[h] = table[h, s, m] if table.size else _draw(chances[h, s, m], 0, A, uniforms[H + h])
        o = _draw(probability, start[s * A + actions[h]], stop[s * A + actions[h]], uniforms[h])
        states[h + 1], labels[h], rewards[h] = successor[o], label[o], base[o] + reward[u, label[o]]
        u, m = next_state[u, label[o]], memory[m, label[o]]
    rewards[H - 1] += final[u]
    return states, actions, labels, rewards
