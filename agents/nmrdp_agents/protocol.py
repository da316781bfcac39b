"""What a learner is, and what it can be told.

An *agent* plans a policy and is handed the episode that it led to. A *trainer* steps envs itself.
Either's constructor lists what it knows in advance, by the names of its parameters:

    setting    Setting, which every agent may have
    rng        numpy Generator, for its own random choices
    structure  Structure: the machine's transitions, but not its rewards
    machine    RewardMachine, rewards included
    dynamics   World, with its base rewards set to zero

A trainer whose constructor has `n_machine_states`, with no default, is told that number and the machine's current
state. Any other parameter is an option. The class attribute `reads` is "steps" if the learner needs per-step rewards,
"totals" if it is to be shown nothing else, or by default "either". An agent that can learn from comparisons says so
with `takes_preferences = True`. An agent that keeps a float in `certificate` claims that the regret of its latest plan
is no more than that. A `Policy` in the attribute `policy` is the one that the learner recommends; an agent that has
none recommends its latest plan.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats, Ints, frozen
from gym_nmrdp.kernels import kernel
from gym_nmrdp.policy import Policy
from gym_nmrdp.world import Labelling

CONSTANTS = ("tuned", "theory")


class DoesNotFit(checks.InputError):
    """An agent cannot run on this task, or with this feedback or noise. A sweep may skip such cases."""


@dataclass(frozen=True, eq=False)
class Setting:
    """The sizes, the labelling, the range of one step's reward, and the noise on each number shown.

    Under a budget of `steps`, `episodes` is the most that the run can have. Only a trainer's episodes can stop early.
    On an env that is not one of ours `tabular` is false: `n_states` is 0 unless its observations are discrete,
    `horizon` is its time limit or a guess, and of the labelling only the number of labels is known.
    """

    n_states: int
    n_actions: int
    horizon: int
    episodes: int
    labelling: Labelling
    reward_range: tuple[float, float]
    feedback: str
    noise: float
    discount: float = 1.0
    steps: int | None = None
    stop_at_terminal: bool = False
    tabular: bool = True

    @cached_property
    def step_weights(self) -> Floats:
        """[H]: what each step's reward counts for in the return."""
        return frozen(np.asarray(self.discount ** np.arange(self.horizon), dtype=float))

    @cached_property
    def spans_left(self) -> Floats:
        """[H + 1]: what a reward of 1 on every step from each on is worth there."""
        return frozen(np.append(self.step_weights.cumsum()[::-1], 0.0))

    def refuse_discount(self, agent: str) -> None:
        if self.discount < 1:
            raise DoesNotFit(f"{agent} cannot plan with a discount, and this task's is {self.discount:g}")

    @property
    def n_labels(self) -> int:
        return self.labelling.n_labels

    @property
    def span(self) -> float:
        """The unit in which agents measure rewards."""
        return self.reward_range[1] - self.reward_range[0] or 1.0

    @property
    def centre(self) -> float:
        """The prior guess at a step's reward: the value in range that is nearest to zero."""
        return min(max(self.reward_range[0], 0.0), self.reward_range[1])

    @property
    def total_noise(self) -> float:
        """The standard deviation of the noise on an episode's total, in spans."""
        steps = self.step_weights @ self.step_weights if self.feedback == "step" else 1.0
        return self.noise / self.span * math.sqrt(steps)

    @property
    def logit(self) -> float:
        """Under preference feedback, the difference of returns, in spans, that is worth one unit of log odds. With no
        noise ties are still coin tosses, so it is never taken to be zero."""
        return max(self.total_noise, 0.03)

    def scaled_reward[Reward: (float, Floats)](self, reward: Reward) -> Reward:
        return (reward - self.centre) / self.span

    def scaled_total(self, total: float, first_step: int = 0) -> float:
        """Every return covers the steps up to the horizon, so this shift and scaling changes no policy's rank."""
        return (total - float(self.spans_left[first_step]) * self.centre) / self.span

    def unscaled_values(self, values: Floats) -> Floats:
        """Values [H + 1, S, U] of scaled rewards, in the task's own units."""
        return values * self.span + self.spans_left[:, None, None] * self.centre


@dataclass(frozen=True, eq=False)
class Structure:
    """The machine's transitions [U, L], and what the base reward depends on, with none of the values.

    `base` is "nothing" (it is constant), "pair" (the state and action) or "outcome" (the next state too).
    """

    next_state: Ints
    base: str


@dataclass(frozen=True, eq=False)
class Episode:
    """States [H + 1], actions and labels [H], and what was paid. `total` is the return, and `rewards` [H] is None
    if only that was shown. Under preference feedback `total` is the verdict: 1, -1, or 0 for the first episode."""

    states: Ints
    actions: Ints
    labels: Ints
    total: float
    rewards: Floats | None = None

    def pairs(self, n_actions: int) -> Ints:
        """Each step's state * A + action."""
        return self.states[:-1] * n_actions + self.actions

    def memory_states(self, memory: Ints) -> Ints:
        """The states [H + 1] that an automaton [M, L] goes through on this episode's labels."""
        return _trace(memory, self.labels)

    def step_rewards(self) -> Floats:
        if self.rewards is None:
            raise checks.InputError('this agent needs per-step rewards, so it needs feedback="step"')
        return self.rewards


@runtime_checkable
class Agent(Protocol):
    """A learner with `plan()` and `update(episode)`, which the runner steps."""

    def plan(self) -> Policy:
        """The policy for the next episode."""

    def update(self, episode: Episode) -> None:
        """Learn from the episode just played."""


@runtime_checkable
class Trainer(Protocol):
    """A learner with `train(make_env)`, which steps envs itself."""

    def train(self, make_env: Callable[[], Any]) -> object:
        """Play `setting.episodes` episodes, or until `make_env.finished`, in any number of envs from `make_env`."""


def uses_theory(constants: str, delta: float) -> bool:
    """Check the two options that every agent with a guarantee has."""
    checks.number("delta", delta, 0, 1, strict=True)
    return checks.choice("constants", constants, CONSTANTS) == "theory"


def no_memory(n_labels: int) -> Ints:
    return np.zeros((1, n_labels), dtype=np.int64)


@kernel
def _trace(memory: Ints, labels: Ints) -> Ints:
    states = np.zeros(len(labels) + 1, dtype=np.int64)
    for h in range(len(labels)):
        if not 0 <= labels[h] < memory.shape[1] or not 0 <= states[h] < len(memory):
            raise ValueError("the automaton does not fit the episode's labels")
        states[h + 1] = memory[states[h], labels[h]]
    return states
