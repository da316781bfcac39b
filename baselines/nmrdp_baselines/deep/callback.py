"""The regret of every training episode of a Stable-Baselines3 model."""

import numpy as np
from stable_baselines3 import DQN
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import TrainFreq, TrainFrequencyUnit
from stable_baselines3.common.vec_env import VecEnvWrapper

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats
from gym_nmrdp.wrappers.base import Env
from nmrdp_baselines.deep.scoring import Scorer
from nmrdp_baselines.experiment.jobs import fingerprint


class RegretCallback(BaseCallback):
    """Records the regret of the policy played in each episode, exploration included. Training is unchanged.

    `env` is wrapped like the model's own, and is never stepped. The weights must change only between
    episodes. For a recurrent policy, each episode's estimate is the mean of its own `rollouts` rollouts.
    """

    def __init__(self, env: Env, *, rollouts: int = 32, seed: int = 0) -> None:
        super().__init__()
        self._env, self._rng = env, np.random.default_rng(seed)
        self._rollouts = checks.integer("rollouts", rollouts, 4, 10**6)
        self._regret: list[float] = []
        self._stderr: list[float] = []

    @property
    def regret(self) -> Floats:
        return np.array(self._regret)

    @property
    def stderr(self) -> Floats:
        return np.array(self._stderr)

    @property
    def estimator(self) -> str:
        return "sampled" if self._scorer.recurrent else "exact"

    def _on_training_start(self) -> None:
        self._scorer = Scorer(self.model, self._env)
        H = self._scorer.task.horizon
        if isinstance(self.training_env, VecEnvWrapper):
            raise checks.InputError(f"cannot score through {type(self.training_env).__name__}: use RecordRegret")
        if set(map(fingerprint, self.training_env.get_attr("task"))) != {fingerprint(self._scorer.task)}:
            raise checks.InputError("the model trains on another task than the callback's env has: make them alike")
        if isinstance(self.model, DQN):
            every = self.model.train_freq
            assert isinstance(every, TrainFreq)
            aligned = every.unit == TrainFrequencyUnit.EPISODE or every.frequency % H == 0
            advice = 'train_freq=(1, "episode")'
        else:
            aligned, advice = getattr(self.model, "n_steps", 1) % H == 0, f"n_steps to a multiple of {H}"
        if not aligned:
            raise checks.InputError(
                f"this model learns in mid-episode, so no one policy is played: set {advice}, or use RecordRegret"
            )
        self._epsilon = np.zeros(H)
        self._time = 0

    def _on_rollout_start(self) -> None:
        if not self._scorer.recurrent:
            self._table = self._scorer.table()

    def _on_step(self) -> bool:
        model, envs = self.model, self.training_env.num_envs
        if isinstance(model, DQN):  # its rate moves only after this call, so this is the one just used
            warming_up = model.num_timesteps - envs < model.learning_starts
            self._epsilon[self._time] = 1.0 if warming_up else model.exploration_rate
        self._time = (self._time + 1) % len(self._epsilon)
        if bool(np.all(self.locals["dones"])) != (self._time == 0):
            raise checks.InputError("the model's episodes do not line up with those of the callback's env")
        if self._time == 0 and self._scorer.recurrent:
            samples = self._scorer.sample(envs * self._rollouts, self._rng, self._epsilon)
            self._regret += samples.reshape(envs, -1).mean(axis=1).tolist()
            self._stderr += [float(samples.std(ddof=1) / np.sqrt(self._rollouts))] * envs
        elif self._time == 0:
            self._regret += [self._scorer.exact(self._table, self._epsilon)] * envs
            self._stderr += [0.0] * envs
        return True
