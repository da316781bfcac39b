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
    """The next state, the next machine state, the label and the reward."""
    machine, pair = task.machine, state * task.world.n_actions + action
    arrays = *task.world.outcomes, machine.next_state, machine.reward, machine.final
    return _step(*arrays, pair, machine_state, last, uniform)


class Batch:
    """N episodes that advance together."""

    def __init__(self, task: NMRDP, size: int, rng: np.random.Generator) -> None:
        self._task, self._rng = task, rng
        self.states = draw_starts(task, rng.random(size))
        self.machine_states = np.zeros(size, dtype=np.int64)
        self.time = 0

    def step(self, actions: Ints) -> tuple[Ints, Floats]:
        """Take valid actions [N]; return the labels and the noise-free rewards."""
        task, machine = self._task, self._task.machine
        self.time += 1
        self.states, self.machine_states, labels, rewards = _step_each(
            *task.world.outcomes,
            machine.next_state,
            machine.reward,
            machine.final,
            self.states * task.n_actions + actions,
            self.machine_states,
            self.time == task.horizon,
            self._rng.random(len(actions)),
        )
        return labels, rewards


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
def _step(
    start: Ints,
    stop: Ints,
    probability: Floats,
    successor: Ints,
    label: Ints,
    base: Floats,
    next_state: Ints,
    reward: Floats,
    final: Floats,
    pair: int,
    u: int,
    last: bool,
    uniform: float,
) -> tuple[int, int, int, float]:
    o = _draw(probability, start[pair], stop[pair], uniform)
    v = next_state[u, label[o]]
    paid = base[o] + reward[u, label[o]] + (final[v] if last else 0.0)
    return int(successor[o]), int(v), int(label[o]), float(paid)


@kernel
def _step_each(
    start: Ints,
    stop: Ints,
    probability: Floats,
    successor: Ints,
    label: Ints,
    base: Floats,
    next_state: Ints,
    reward: Floats,
    final: Floats,
    pairs: Ints,
    machine_states: Ints,
    last: bool,
    uniforms: Floats,
) -> tuple[Ints, Ints, Ints, Floats]:
    model = start, stop, probability, successor, label, base, next_state, reward, final
    states, reached, labels = np.empty_like(pairs), np.empty_like(pairs), np.empty_like(pairs)
    rewards = np.empty(len(pairs))
    for i in range(len(pairs)):
        step = _step(*model, pairs[i], machine_states[i], last, uniforms[i])
        states[i], reached[i], labels[i], rewards[i] = step
    return states, reached, labels, rewards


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
    model = start, stop, probability, successor, label, base, next_state, reward, final
    H = len(uniforms) // 2
    states, actions, labels = np.empty(H + 1, np.int64), np.empty(H, np.int64), np.empty(H, np.int64)
    rewards = np.empty(H)
    states[0] = _draw(initial, 0, len(initial), uniforms[2 * H])
    u = m = 0
    for h in range(H):
        s = states[h]
        actions[h] = table[h, s, m] if table.size else _draw(chances[h, s, m], 0, A, uniforms[H + h])
        states[h + 1], u, labels[h], rewards[h] = _step(*model, s * A + actions[h], u, h == H - 1, uniforms[h])
        m = memory[m, labels[h]]
    return states, actions, labels, rewards
