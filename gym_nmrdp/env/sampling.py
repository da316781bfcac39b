"""Drawing steps and episodes. One function takes a step, for the env, the vector env and the experiment loop."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gym_nmrdp.arrays import Bools, Floats, Ints, inline_kernel, kernel
from gym_nmrdp.evaluation import check_policy
from gym_nmrdp.machine import MachineTables
from gym_nmrdp.policy import Policy, PolicyTables
from gym_nmrdp.task import NMRDP
from gym_nmrdp.world import Outcomes


class Trajectory(NamedTuple):
    """States [H + 1], and actions, labels and noise-free rewards [H]."""

    states: Ints
    actions: Ints
    labels: Ints
    rewards: Floats


class Stepper:
    """Steps one episode in plain Python: for one step, handing a kernel its arrays costs more than the work."""

    def __init__(self, task: NMRDP) -> None:
        self._task, self._starts = task, Starts(task)
        # A memoryview gives plain numbers, several times faster than an array does.
        views: list[Any] = [array.data for array in (*task.world.outcomes, *task.machine.tables)]
        uncompiled: Any = getattr(_step, "py_func", _step)
        self.step = partial(uncompiled, tuple(views[:6]), tuple(views[6:]))

    def start(self, uniform: float) -> int:
        return int(self._starts.draw(uniform))

    def __reduce__(self) -> tuple[Any, ...]:
        return Stepper, (self._task,)  # memoryviews cannot be copied


class Starts:
    def __init__(self, task: NMRDP) -> None:
        self._states = np.flatnonzero(task.world.initial)
        self._bounds = task.world.initial[self._states].cumsum()[:-1]

    def draw(self, uniforms: Any) -> Any:
        return self._states[self._bounds.searchsorted(uniforms, side="right")]


class Batch:
    """N episodes that advance together."""

    def __init__(self, task: NMRDP, size: int, rng: np.random.Generator) -> None:
        self._task, self._rng, self._starts = task, rng, Starts(task)
        self.states = self._starts.draw(rng.random(size))
        self.machine_states, self.times = np.zeros(size, dtype=np.int64), np.zeros(size, dtype=np.int64)

    def step(self, actions: Ints) -> tuple[Ints, Floats]:
        """Take valid actions [N]; return the labels and the noise-free rewards."""
        task = self._task
        self.times = self.times + 1
        pairs, self._uniforms = self.states * task.n_actions + actions, self._rng.random(len(actions))
        self.states, self.machine_states, labels, rewards = _step_each(
            task.world.outcomes,
            task.machine.tables,
            pairs,
            self.machine_states,
            self.times == task.horizon,
            self._uniforms,
        )
        return labels, rewards

    def restart(self, which: Bools, *, undo_step: bool = False) -> None:
        """With `undo_step` the new episodes take the place of the latest step, and use its random numbers."""
        self.states[which] = self._starts.draw(self._uniforms[which] if undo_step else self._rng.random(which.sum()))
        self.machine_states[which] = self.times[which] = 0


def play(task: NMRDP, policy: Policy, rng: np.random.Generator) -> Trajectory:
    """One episode. The numbers drawn from `rng` do not depend on the policy or the machine."""
    check_policy(task, policy)
    world, uniforms = task.world, rng.random(2 * task.horizon + 1)
    return Trajectory(*_play(world.outcomes, world.initial, task.machine.tables, policy.stored, uniforms))


@inline_kernel
def _step(
    outcomes: Outcomes, machine: MachineTables, pair: int, u: int, last: bool, uniform: float
) -> tuple[int, int, int, float]:
    """From the pair state * A + action in machine state u: the next state and machine state, the label, the reward."""
    start, stop, probability, successor, labels, base = outcomes
    next_state, reward, final = machine
    o, end = start[pair], stop[pair] - 1
    while o < end and uniform >= probability[o]:
        o, uniform = o + 1, uniform - probability[o]
    label = labels[o]
    reached, paid = next_state[u, label], base[o] + reward[0, u, label]
    return successor[o], reached, label, paid + final[reached] if last else paid


@kernel
def _step_each(
    outcomes: Outcomes, machine: MachineTables, pairs: Ints, machine_states: Ints, last: Bools, uniforms: Floats
) -> tuple[Ints, Ints, Ints, Floats]:
    states, reached, labels, paid = (
        np.empty_like(pairs),
        np.empty_like(pairs),
        np.empty_like(pairs),
        np.empty_like(uniforms),
    )
    for i in range(len(pairs)):
        states[i], reached[i], labels[i], paid[i] = _step(
            outcomes, machine, pairs[i], machine_states[i], last[i], uniforms[i]
        )
    return states, reached, labels, paid


@kernel
def _draw(weights: Floats, uniform: float) -> int:
    chosen = 0
    for i in range(len(weights)):
        if weights[i] > 0:  # rounding must never select an impossible entry
            chosen = i
            uniform -= weights[i]
            if uniform < 0:
                break
    return chosen


@kernel
def _play(
    outcomes: Outcomes, initial: Floats, machine: MachineTables, policy: PolicyTables, uniforms: Floats
) -> tuple[Ints, Ints, Ints, Floats]:
    table, chances, memory = policy
    H, A = len(uniforms) // 2, len(outcomes.start) // len(initial)
    states, actions, labels = np.empty(H + 1, np.int64), np.empty(H, np.int64), np.empty(H, np.int64)
    rewards = np.empty(H)
    states[0] = _draw(initial, uniforms[2 * H])
    u = m = 0
    for h in range(H):
        s, t = states[h], h if len(chances) > 1 else 0
        actions[h] = table[h, s, m] if table.size else _draw(chances[t, s, m], uniforms[H + h])
        states[h + 1], u, labels[h], rewards[h] = _step(
            outcomes, machine, s * A + actions[h], u, h == H - 1, uniforms[h]
        )
        m = memory[m, labels[h]]
    return states, actions, labels, rewards
