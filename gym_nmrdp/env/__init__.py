"""The one Gymnasium env, which samples any task."""

import operator
import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

from gym_nmrdp import checks
from gym_nmrdp.env.sampling import Stepper
from gym_nmrdp.feedback import Feedback, Teller
from gym_nmrdp.planning.settled import Settled
from gym_nmrdp.rendering.text import as_text
from gym_nmrdp.surroundings import Env, Surroundings
from gym_nmrdp.tasks import TaskLike, make_task
lazy from gym_nmrdp.rendering.viewer import Viewer  # loads matplotlib


class Trace(NamedTuple):
    """An episode as far as it went: the state, machine state and action of each step, and the two states after them.

    `earned` sums its rewards, with no noise or discount. It is `whole` unless it was cut short.
    """

    decisions: list[tuple[int, int, int]]
    end: tuple[int, int]
    earned: float
    whole: bool


class TaskEnv(gym.Env[int, int]):
    """What the observation wrappers need of an env. `n_machine_states` is None where the machine's state is secret."""

    horizon: int
    time: int
    over: bool
    n_labels: int
    n_machine_states: int | None
    machine_state: int


class NMRDPEnv(TaskEnv):
    """A task as an env.

    Observation: the world's state, `Discrete(S)`. The machine's state is hidden.
    Action: `Discrete(A)`.
    Reward: each step's under `feedback="step"`, and otherwise 0 until the last step: see `Feedback`.
    Info: `label`, the step's label.
    Episode end: `terminated` after exactly `task.horizon` steps, and never `truncated`. If a `TimeLimit` cuts the
        episode shorter, trajectory feedback shows the return so far. With `stop_at_terminal` it ends as soon as no
        action can change what is still to be paid, and that is added to the last reward.
    Other keywords are options of the task.
    """

    metadata = {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 4}  # noqa: RUF012
    _spec: EnvSpec | None = None

    def __init__(
        self,
        task: TaskLike | None = None,
        feedback: str = "step",
        noise: float = 0.0,
        render_mode: str | None = None,
        *,
        stop_at_terminal: bool = False,
        **options: Any,
    ) -> None:
        self.task = make_task(task, **options)
        self.teller = Teller(Feedback(feedback, noise), self.task.discount)
        self.feedback, self.noise = feedback, self.teller.feedback.noise
        if render_mode is not None:
            self.render_mode = checks.choice("render_mode", render_mode, self.metadata["render_modes"])
        self._viewer: Any = None
        self.stop_at_terminal = checks.flag("stop_at_terminal", stop_at_terminal)
        self._settled = Settled(self.task) if stop_at_terminal else None
        self.over, self.earned = True, 0.0
        self.observation_space = gym.spaces.Discrete(self.task.n_states)  # type: ignore[assignment]
        self.action_space = gym.spaces.Discrete(self.task.n_actions)  # type: ignore[assignment]
        self.n_labels, self.alphabet, self._n_actions = self.task.n_labels, self.task.alphabet, self.task.n_actions
        self.horizon = self.time = self.task.horizon
        self.n_machine_states, self._stepper = self.task.machine.n_states, Stepper(self.task)
        self.state = self.machine_state = 0
        self.decisions: list[tuple[int, int, int]] = []
        self._previous = Trace([], (0, 0), 0.0, False)
        self.surroundings = Surroundings(self)

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        """Paths are kept as text, so that the spec can be written as JSON."""
        self._spec = spec and replace(
            spec, kwargs={k: os.fspath(x) if isinstance(x, os.PathLike) else x for k, x in spec.kwargs.items()}
        )

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._previous = self.trace()
        self.state = self._stepper.start(self.np_random.random())
        self.machine_state, self.time, self.decisions = 0, 0, []
        self.over, self.earned = False, 0.0
        self.teller.reset(afresh=seed is not None)
        self.surroundings = Surroundings(self)
        if self.render_mode == "human":
            self.render()
        return self.state, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if self.over:
            raise gym.error.ResetNeeded("no episode is running: call reset() before step()")
        if type(action) is not int or not 0 <= action < self._n_actions:
            action = self._checked(action)
        self.decisions.append((self.state, self.machine_state, action))
        self.time += 1
        last, rng = self.time == self.horizon, self.np_random
        self.state, self.machine_state, label, reward = self._stepper.step(
            self.state * self._n_actions + action, self.machine_state, last, rng.random()
        )
        if self._settled is not None and not last and self._settled.marks[self.state, self.machine_state]:
            reward += float(self._settled.payment(self.state, self.machine_state, self.time, self.surroundings.limit))
            last = True
            rng.random(int(min(self.horizon, self.surroundings.limit)) - self.time)  # so that later draws are the same
        self.over, self.earned = last, self.earned + reward
        reward = self.teller.step(reward, last or self.surroundings.cut_this_step(), rng)
        if self.render_mode == "human":
            self.render()
        return self.state, reward, last, False, {"label": label}

    def trace(self) -> Trace:
        """Of the latest episode that has had a step."""
        if not self.decisions:
            return self._previous
        return Trace(self.decisions, (self.state, self.machine_state), self.earned, self.over)

    def render(self) -> Any:
        """Frames are for people, so they show the machine's state too."""
        status = f"step {self.time} of {self.task.horizon}, machine state {self.machine_state}"
        if self.render_mode is None:
            return None
        if self.render_mode == "ansi":
            return f"{as_text(self.task, self.state)}\n{status}\n"
        if self._viewer is None:
            self._viewer = Viewer(self.task, self.metadata["render_fps"] if self.render_mode == "human" else None)
        return self._viewer.frame(self.state, status)

    def examine(self, function: Callable[[Env], Any]) -> Any:
        """`function` of this env inside all the wrappers of its latest reset. It can reach into another process."""
        return function(self.surroundings.outermost or self)

    def close(self) -> None:
        if self._viewer is not None:
            self._viewer.close()
            self._viewer = None

    def _checked(self, action: Any) -> int:
        try:
            index = operator.index(action)
        except TypeError:
            index = -1
        if not 0 <= index < self._n_actions or isinstance(action, (bool, np.bool_)):
            raise checks.InputError(
                f"illegal action {action!r}: it must be an integer from 0 to {self.task.n_actions - 1}"
            )
        return index
