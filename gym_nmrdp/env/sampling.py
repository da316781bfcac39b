"""Drawing steps and episodes. One function takes a step, for the env, the vector env and the experiment loop."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gym_nmrdp.arrays import Bools, Floats, Ints
from gym_nmrdp.evaluation import check_policy
from gym_nmrdp.kernels import inline_kernel, inner_kernel, kernel
from gym_nmrdp.machine import MachineTables
from gym_nmrdp.policy import Policy, PolicyTables
from gym_nmrdp.task import NMRDP
from gym_nmrdp.world import Outcomes

MOST_STEPS_AHEAD = 100_000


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


class Player:
    """Plays whole episodes. The numbers drawn from `rng` do not depend on the policies or the machine.

    While the policy stays the same, it plays ever more episodes ahead, up to `most`, which spares calls.
    """

    def __init__(self, task: NMRDP, rng: np.random.Generator, most: int = 64) -> None:
        self._task, self._rng, self._most = task, rng, max(min(most, MOST_STEPS_AHEAD // task.horizon), 1)
        self._uniforms, self._used = np.zeros((0, 0)), 0
        self._policy: Policy | None = None
        self._ahead: Iterator[Trajectory] = iter(())
        self._count = 1

    def play(self, policy: Policy) -> Trajectory:
        if policy is not self._policy:
            check_policy(self._task, policy)
            self._policy, self._ahead, self._count = policy, iter(()), 1
        episode = next(self._ahead, None) or self._play_ahead(policy)
        self._used += 1
        return episode

    def _play_ahead(self, policy: Policy) -> Trajectory:
        task = self._task
        if self._used == len(self._uniforms):
            self._uniforms, self._used = self._rng.random((self._most, 2 * task.horizon + 1)), 0
        uniforms, self._count = self._uniforms[self._used : self._used + self._count], min(8 * self._count, self._most)
        model = task.world.outcomes, task.world.initial, task.machine.tables, policy.stored
        self._ahead = map(Trajectory, *_play(*model, uniforms), strict=True)
        return next(self._ahead)


def play(task: NMRDP, policy: Policy, rng: np.random.Generator) -> Trajectory:
    return Player(task, rng, most=1).play(policy)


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


@inner_kernel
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
    N, H, A = len(uniforms), uniforms.shape[1] // 2, len(outcomes.start) // len(initial)
    states, actions, labels = np.empty((N, H + 1), np.int64), np.empty((N, H), np.int64), np.empty((N, H), np.int64)
    rewards = np.empty((N, H))
    for n in range(N):
        s = states[n, 0] = _draw(initial, uniforms[n, 2 * H])
        u = m = 0
        for h in range(H):
            t = h if len(chances) > 1 else 0
            a = actions[n, h] = table[h, s, m] if table.size else _draw(chances[t, s, m], uniforms[n, H + h])
            s, u, labels[n, h], rewards[n, h] = _step(outcomes, machine, s * A + a, u, h == H - 1, uniforms[n, h])
            states[n, h + 1], m = s, memory[m, labels[n, h]]
    return states, actions, labels, rewards
