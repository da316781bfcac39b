"""The one Gymnasium env, which samples any task."""

import operator
from typing import Any

import gymnasium as gym
import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.rendering.text import as_text
from gym_nmrdp.sampling import check_feedback, draw_starts, draw_step
from gym_nmrdp.tasks import TaskLike, make_task


class NMRDPEnv(gym.Env[int, int]):
    """A task as an env.

    Observation: the world's state, `Discrete(S)`. The machine's state is hidden.
    Action: `Discrete(A)`.
    Reward: each step's under `feedback="step"`. Under `"trajectory"`, 0 until the last step and then the
        total. `noise` is the standard deviation of Gaussian noise on each step's reward, or on the one total.
    Info: `label`, the step's label.
    Episode end: `terminated` after exactly `task.horizon` steps, and never `truncated`.
    Other keywords are options of the task.
    """

    metadata = {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 4}  # noqa: RUF012

    def __init__(
        self,
        task: TaskLike | None = None,
        feedback: str = "step",
        noise: float = 0.0,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.feedback, self.noise = check_feedback(feedback, noise)
        if render_mode is not None:
            self.render_mode = checks.choice("render_mode", render_mode, self.metadata["render_modes"])
        self._viewer: Any = None
        self.task = make_task(task, **options)
        self.observation_space = gym.spaces.Discrete(self.task.n_states)  # type: ignore[assignment]
        self.action_space = gym.spaces.Discrete(self.task.n_actions)  # type: ignore[assignment]
        self.n_labels, self.alphabet, self._n_actions = self.task.n_labels, self.task.alphabet, self.task.n_actions
        self.state = self.machine_state = 0
        self.time = self.task.horizon
        self._total = 0.0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.state = int(draw_starts(self.task, self.np_random.random(1))[0])
        self.machine_state, self.time, self._total = 0, 0, 0.0
        if self.render_mode == "human":
            self.render()
        return self.state, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if self.time == self.task.horizon:
            raise gym.error.ResetNeeded("no episode is running: call reset() before step()")
        if type(action) is not int or not 0 <= action < self._n_actions:
            action = self._checked(action)
        self.time += 1
        last = self.time == self.task.horizon
        self.state, self.machine_state, label, reward = draw_step(
            self.task, self.state, self.machine_state, action, last, self.np_random.random()
        )
        if self.feedback == "trajectory":
            self._total += reward
            reward = self._total if last else 0.0
        if self.noise and (last or self.feedback == "step"):
            reward += self.noise * self.np_random.standard_normal()
        if self.render_mode == "human":
            self.render()
        return self.state, reward, last, False, {"label": label}

    def render(self) -> Any:
        """Frames are for people, so they show the machine's state too."""
        status = f"step {self.time} of {self.task.horizon}, machine state {self.machine_state}"
        if self.render_mode is None:
            return None
        if self.render_mode == "ansi":
            return f"{as_text(self.task, self.state)}\n{status}\n"
        if self._viewer is None:
            from gym_nmrdp.rendering.viewer import Viewer  # loads matplotlib

            self._viewer = Viewer(self.task, self.metadata["render_fps"] if self.render_mode == "human" else None)
        return self._viewer.frame(self.state, status)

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
