"""Many copies of one task, stepped by one compiled loop."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from gym_nmrdp import checks
from gym_nmrdp.arrays import Bools, Floats, Ints
from gym_nmrdp.env import Trace
from gym_nmrdp.env.sampling import Batch
from gym_nmrdp.feedback import Feedback, Teller
from gym_nmrdp.planning.settled import Settled
from gym_nmrdp.tasks import TaskLike, make_task


class NMRDPVectorEnv(gym.vector.VectorEnv[Any, Any, Any]):
    """`num_envs` copies of `NMRDPEnv`. They share one random stream.

    Their episodes start and end together, unless `stop_at_terminal` ends some sooner.
    """

    def __init__(
        self,
        task: TaskLike,
        num_envs: int,
        feedback: str = "step",
        noise: float = 0.0,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        *,
        stop_at_terminal: bool = False,
        **options: Any,
    ) -> None:
        self.task = make_task(task, **options)
        self.stop_at_terminal = checks.flag("stop_at_terminal", stop_at_terminal)
        self._settled = Settled(self.task) if stop_at_terminal else None
        self.teller = Teller(Feedback(feedback, noise), self.task.discount)
        self.feedback, self.noise = feedback, self.teller.feedback.noise
        self.num_envs = checks.integer("num_envs", num_envs, 1, 10**7)
        if not isinstance(autoreset_mode, AutoresetMode):
            checks.choice("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space = gym.spaces.Discrete(self.task.n_states)
        self.single_action_space = gym.spaces.Discrete(self.task.n_actions)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._batch: Batch | None = None
        self.traces: list[Trace] | None = None  # if this is made a list, it holds each env's latest whole episode

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Ints, dict[str, Any]]:
        mask = np.asarray((options or {}).get("reset_mask", True))
        if mask.all():
            super().reset(seed=seed)
            self._batch, self._over = Batch(self.task, self.num_envs, self.np_random), self._all(False)
            self.teller.reset(afresh=seed is not None)
        elif self._settled is None or self._batch is None or seed is not None:
            raise checks.InputError("these envs start together, from one seed, so reset_mask must select them all")
        else:
            self._restart(self._batch, mask)
        return self._batch.states.copy(), {}

    def step(self, actions: Any) -> tuple[Ints, Floats, Bools, Bools, dict[str, Any]]:
        batch = self._batch
        if batch is None or ((waiting := self._over.any()) and self.autoreset_mode == AutoresetMode.DISABLED):
            raise gym.error.ResetNeeded("no episode is running: call reset() before step()")
        running = ~self._over
        if waiting and not running.any():
            return self.reset()[0], np.zeros(self.num_envs), self._all(False), self._all(False), {}
        chosen = checks.indices("actions", actions, self.task.n_actions)
        if chosen.shape != (self.num_envs,):
            raise checks.wrong_shape("actions", chosen.shape, f"[{self.num_envs}]")

        before = batch.states, batch.machine_states, chosen
        labels, rewards = batch.step(chosen)
        last = (batch.times == self.task.horizon) & running
        if self._settled is not None:
            early = self._settled.marks[batch.states, batch.machine_states] & running & ~last
            rewards[early] += self._settled.payment(
                batch.states[early], batch.machine_states[early], batch.times[early]
            )
            last |= early
        if self.traces is not None:
            self._trace(self.traces, batch, before, rewards, last)
        rewards = self.teller.step(rewards, last, self.np_random)
        if waiting:
            rewards[self._over] = labels[self._over] = 0
            self._restart(batch, self._over, undo_step=True)
        self._over = last.copy()
        info: dict[str, Any] = {"label": labels, "_label": running}
        if self.autoreset_mode == AutoresetMode.SAME_STEP and last.any():
            ended = {"final_obs": batch.states.copy(), "final_info": info | {"_label": last.copy()}}
            info = ended | {"_final_obs": last.copy(), "_final_info": last.copy()}
            info |= {} if last.all() else {"label": labels, "_label": ~last}
            self._restart(batch, last)
        return batch.states.copy(), rewards, last, self._all(False), info

    def _trace(self, traces: list[Trace], batch: Batch, before: tuple[Ints, ...], rewards: Floats, last: Bools) -> None:
        if not traces:
            traces += [Trace([], (0, 0), 0.0, False)] * self.num_envs
            self._steps = np.zeros((self.num_envs, self.task.horizon + 1, 4))
        self._steps[np.arange(self.num_envs), batch.times - 1] = np.column_stack([*before, rewards])
        for i in np.flatnonzero(last):
            steps, end = self._steps[i, : batch.times[i]], (batch.states[i], batch.machine_states[i])
            traces[i] = Trace(list(map(tuple, steps[:, :3].astype(int).tolist())), end, steps[:, 3].sum(), True)

    def _restart(self, batch: Batch, which: Bools, undo_step: bool = False) -> None:
        batch.restart(which, undo_step=undo_step)
        self.teller.restart(which)
        self._over = self._over & ~which

    def _all(self, value: bool) -> Bools:
        return np.full(self.num_envs, value)
