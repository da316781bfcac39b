"""Many copies of one task, stepped by one compiled loop."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from gym_nmrdp import checks
from gym_nmrdp.arrays import Bools, Floats, Ints
from gym_nmrdp.env.sampling import Batch
from gym_nmrdp.feedback import Feedback, Teller
from gym_nmrdp.tasks import TaskLike, make_task


class NMRDPVectorEnv(gym.vector.VectorEnv[Any, Any, Any]):
    """`num_envs` copies of `NMRDPEnv`. They share one random stream, and their episodes start and end together."""

    def __init__(
        self,
        task: TaskLike,
        num_envs: int,
        feedback: str = "step",
        noise: float = 0.0,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        self._teller = Teller(Feedback(feedback, noise))
        self.feedback, self.noise = feedback, self._teller.feedback.noise
        self.num_envs = checks.integer("num_envs", num_envs, 1, 10**7)
        if not isinstance(autoreset_mode, AutoresetMode):
            checks.choice("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {"autoreset_mode": self.autoreset_mode}
        self.task = make_task(task, **options)
        self.single_observation_space = gym.spaces.Discrete(self.task.n_states)
        self.single_action_space = gym.spaces.Discrete(self.task.n_actions)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._batch: Batch | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Ints, dict[str, Any]]:
        if not np.all((options or {}).get("reset_mask", True)):
            raise checks.InputError("these envs start and end together, so reset_mask must select them all")
        super().reset(seed=seed)
        self._batch = Batch(self.task, self.num_envs, self.np_random)
        self._teller.reset()
        return self._batch.states.copy(), {}

    def step(self, actions: Any) -> tuple[Ints, Floats, Bools, Bools, dict[str, Any]]:
        batch = self._batch
        if batch is None or (batch.time == self.task.horizon and self.autoreset_mode == AutoresetMode.DISABLED):
            raise gym.error.ResetNeeded("no episode is running: call reset() before step()")
        if batch.time == self.task.horizon:
            return self.reset()[0], np.zeros(self.num_envs), self._all(False), self._all(False), {}
        chosen = checks.indices("actions", actions, self.task.n_actions)
        if chosen.shape != (self.num_envs,):
            raise checks.wrong_shape("actions", chosen.shape, f"[{self.num_envs}]")

        labels, rewards = batch.step(chosen)
        last = batch.time == self.task.horizon
        rewards = self._teller.step(rewards, last, self.np_random)
        states = batch.states.copy()
        info: dict[str, Any] = {"label": labels, "_label": self._all(True)}
        if last and self.autoreset_mode == AutoresetMode.SAME_STEP:
            info = {
                "final_obs": states,
                "final_info": info,
                "_final_obs": self._all(True),
                "_final_info": self._all(True),
            }
            states = self.reset()[0]
        return states, rewards, self._all(last), self._all(False), info

    def _all(self, value: bool) -> Bools:
        return np.full(self.num_envs, value)
