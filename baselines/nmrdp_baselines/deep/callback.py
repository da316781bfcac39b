"""The regret of every training episode of a Stable-Baselines3 model."""

from collections.abc import Callable

import numpy as np
from stable_baselines3 import DQN
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import TrainFreq, TrainFrequencyUnit

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats
from gym_nmrdp.env import TaskEnv
from gym_nmrdp.scoring import Played, Scorer
from gym_nmrdp.wrappers.base import Env, inner_env
from nmrdp_baselines.deep.matching import bare_envs, check_trained_alike
from nmrdp_baselines.deep.scoring import as_played


class PolicyReporter(BaseCallback):
    """After each round of episodes, hands `report` the policy that played them, exploration included."""

    def __init__(self, horizon: int, report: Callable[[Played], None]) -> None:
        super().__init__()
        self._epsilon, self._report = np.zeros(horizon), report

    def _on_training_start(self) -> None:
        H = len(self._epsilon)
        bare_envs(self.training_env)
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
        self._time = 0

    def _on_step(self) -> bool:
        model, envs = self.model, self.training_env.num_envs
        if isinstance(model, DQN):  # its rate moves only after this call, so this is the one just used
            warming_up = model.num_timesteps - envs < model.learning_starts
            self._epsilon[self._time] = 1.0 if warming_up else model.exploration_rate
        self._time = (self._time + 1) % len(self._epsilon)
        if bool(np.all(self.locals["dones"])) != (self._time == 0):
            raise checks.InputError("the model's episodes do not line up with those of the callback's env")
        if self._time == 0:
            self._report(as_played(model, self._epsilon))
        return True


class RegretCallback(PolicyReporter):
    """Records the regret of the policy played in each episode, exploration included. Training is unchanged.

    `env` is wrapped like the model's own, and is never stepped. The weights must change only between
    episodes. For a recurrent policy, each episode's estimate is the mean of its own `rollouts` rollouts.
    """

    def __init__(self, env: Env, *, rollouts: int = 32, seed: int = 0) -> None:
        super().__init__(inner_env(env, TaskEnv, "RegretCallback").horizon, self._score)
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
        return "exact" if self._scorer.is_exact(as_played(self.model, self._epsilon)) else "sampled"

    def _on_training_start(self) -> None:
        self._scorer = Scorer.of(self._env, "RegretCallback")
        check_trained_alike(self.model, self._env, same_task=True)
        super()._on_training_start()

    def _score(self, played: Played) -> None:
        regret, stderr, _ = self._scorer.estimate(played, self.training_env.num_envs, self._rollouts, self._rng)
        self._regret += regret.tolist()
        self._stderr += stderr.tolist()
