"""What the trainers that update at every step share: their options, their loop, and their view of a machine."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.policy import Policy
from nmrdp_agents.planners.value_iteration import USUAL_GAMMA, machine_values
from nmrdp_agents.protocol import DoesNotFit, Setting

DRAWS_AT_ONCE = 4096
GOES_ON, HORIZON, STOPPED = range(3)  # how a step ends


@dataclass(eq=False)
class Stepwise(ABC):
    """One Q serves every step, so the horizon is a time limit that it looks past.

    `gamma` is by default the task's discount, or 0.9 if it has none. Q starts at `initial`, in spans of reward.
    """

    reads = "steps"

    setting: Setting
    rng: np.random.Generator
    _: KW_ONLY
    learning_rate: float = 0.5
    epsilon: float = 0.1
    gamma: float | None = None
    initial: float = 2.0

    def __post_init__(self) -> None:
        usual = self.setting.discount if self.setting.discount < 1 else USUAL_GAMMA
        self._gamma = usual if self.gamma is None else checks.number("gamma", self.gamma, 0, 1, strict=True)
        rate, epsilon = (
            checks.number("learning_rate", self.learning_rate, 0, 1),
            checks.number("epsilon", self.epsilon, 0, 1),
        )
        self._rates = rate, self._gamma, epsilon

    def table(self, *shape: int) -> Floats:
        if not self.setting.n_states:
            raise DoesNotFit("a table needs Discrete observations")
        checks.fits_in_memory("the Q table", self.setting.n_states, *shape)
        return np.full((self.setting.n_states, *shape), checks.number("initial", self.initial))

    def train(self, make_env: Any) -> None:
        env, setting, draws = make_env(), self.setting, self._draws()
        H, span = setting.horizon, setting.span
        while not make_env.finished:
            state, over = env.reset()[0], False
            action = self.begin(state, next(draws))
            while not over:
                u = env.machine_state
                reached, reward, terminated, truncated, info = env.step(action)
                over = terminated or truncated
                ending = GOES_ON if not over else HORIZON if truncated or env.time >= H else STOPPED
                step = state, u, action, reached, env.machine_state, info["label"], ending
                if ending == STOPPED:  # the payment covers the steps that are left, and so must the shift
                    reward -= (setting.spans_left[env.time - 1] - 1) * setting.centre
                state, action = reached, self.learn(step, (reward - setting.centre) / span, next(draws))

    @abstractmethod
    def begin(self, state: int, draw: float) -> int:
        """An episode's first action. `draw` is uniform on [0, 1)."""

    @abstractmethod
    def learn(self, step: tuple[int, ...], reward: float, draw: float) -> int:
        """Update, and return the next action. `step` is (s, u, a, s', u', label, ending), and `reward` is scaled."""

    def _draws(self) -> Iterator[float]:
        while True:
            yield from self.rng.random(DRAWS_AT_ONCE).tolist()


def greedy(q: Floats, memory: Ints) -> Policy:
    """For Q [S, U, A], with ties shared."""
    best = q == q.max(axis=2, keepdims=True)
    return Policy.stationary(best / best.sum(axis=2, keepdims=True), memory)


class Replay:
    """What a step would have been from each machine state, in spans.

    `paid` [U, L] is the machine's part of the reward, shaped. `rest` [U] is what a terminal state is worth, and NaN
    for the others. Once a base reward has been seen there is more to earn in every state, and none counts as terminal.
    """

    def __init__(self, setting: Setting, machine: RewardMachine, gamma: float, shaping: bool) -> None:
        reward, final = setting.scaled_reward(machine.reward), machine.final / setting.span
        income = RewardMachine(machine.next_state, reward, final * setting.step_weights[-1])
        self.potential = -machine_values(income, gamma) * checks.flag("shaping", shaping)
        steady = (1 - gamma) * income.final + gamma * self.potential
        self.paid = reward + steady[machine.next_state] - self.potential[:, None]
        self.rest = np.where(machine.terminal_states(), income.final - self.potential, np.nan)
        self._reward, self._final = reward.tolist(), final.tolist()
        self._bases = np.zeros((setting.n_states, setting.n_actions))
        self._beyond_noise = 6 * setting.noise / setting.span + 1e-9

    def base(self, step: tuple[int, ...], reward: float) -> float:
        """The part of the reward that the machine did not pay. A stop hides it, and the last one seen stands in."""
        s, u, a, _, v, label, ending = step
        if ending == STOPPED:
            return float(self._bases[s, a])
        base: float = reward - self._reward[u][label] - (self._final[v] if ending == HORIZON else 0.0)
        if base:
            self._bases[s, a] = base
            if abs(base) > self._beyond_noise:
                self.rest[:], self._beyond_noise = np.nan, np.inf
        return base
