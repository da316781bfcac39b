"""DQN on the rewards and hidden state of a skip model fitted to totals (after Early et al. 2022).

Knows: nothing of the machine or the dynamics. Needs only totals.
The first episodes are uniformly random. The model is then fitted to their labels and totals, and again each time
the number of episodes has grown by half. After each fit the replay buffer is rebuilt with the new rewards and
hidden states. Every episode counts towards regret, which is sampled, since the policy is recurrent.
Departures: the model reads labels alone, and is refitted as the agent learns.
"""

from typing import Any

import numpy as np
from stable_baselines3 import DQN as StableDQN
from stable_baselines3.common.callbacks import BaseCallback

from gym_nmrdp import NMRDP, checks
from gym_nmrdp.wrappers.base import Env
from gym_nmrdp.wrappers.observations import History
from nmrdp_agents import Setting
from nmrdp_baselines.deep.dqn import DQN
from nmrdp_baselines.deep.learned_reward import LearnedReward
from nmrdp_baselines.deep.reward_fitting import HIDDEN_SIZE, descend, new_model
from nmrdp_baselines.deep.reward_model import Design, RewardModel
from nmrdp_baselines.deep.training import Measured, train
from nmrdp_baselines.deep.view import View

GROWTH = 1.5
STEP_GAMMA = 0.95


class MILDQN:
    """`collect` episodes are played before the first fit, and each fit takes `updates` gradient steps.

    `learning_rate`, `gradient_steps` and `exploration` are the DQN's. It explores for long, since a greedy policy
    for a poor first model never meets the rewards that would correct it.
    """

    def __init__(
        self,
        setting: Setting,
        *,
        collect: int = 150,
        updates: int = 400,
        hidden_size: int = HIDDEN_SIZE,
        learning_rate: float = 1e-3,
        gradient_steps: int = 4,
        exploration: float = 0.5,
    ) -> None:
        self._setting, self._design = setting, Design("skip", [setting.n_labels], hidden_size)
        self._collect = min(checks.integer("collect", collect, 1), max(setting.episodes // 2, 1))
        self._updates = checks.integer("updates", updates, 1)
        self._dqn = DQN(
            setting,
            learning_rate=learning_rate,
            gamma=STEP_GAMMA,
            gradient_steps=gradient_steps,
            exploration=exploration,
        )

    def train(self, task: NMRDP, rng: np.random.Generator) -> Measured:
        self.reward_model = new_model(self._design, rng)
        refit = _Refit(self.reward_model, self._setting, self._collect, self._updates, rng.spawn(1)[0])

        def algorithm(**given: Any) -> StableDQN:
            return self._dqn.algorithm(learning_starts=self._collect * task.horizon, **given)

        def memory(env: Env) -> Env:
            return LearnedReward(env, self.reward_model)

        self.model, measured = train(algorithm, task, self._setting, rng, memory, callbacks=[refit])
        return measured


class _Refit(BaseCallback):
    """Keeps each episode's states, actions, labels and total, and refits between episodes."""

    def __init__(
        self, reward_model: RewardModel, setting: Setting, first: int, updates: int, rng: np.random.Generator
    ) -> None:
        super().__init__()
        self._reward_model, self._setting, self._updates, self._rng = reward_model, setting, updates, rng
        self._steps: list[tuple[int, int, int]] = []
        self._totals: list[float] = []
        self._due, self._total = float(first), 0.0

    def _on_step(self) -> bool:
        model: Any = self.model
        info, state = self.locals["infos"][0], model._last_obs[0, : self._setting.n_states].argmax()
        self._steps.append((int(state), int(self.locals["actions"][0]), info["label"]))
        self._total += info["env_reward"]
        if self.locals["dones"][0]:
            self._totals.append(self._total)
            self._total = 0.0
        return True

    def _on_rollout_end(self) -> None:
        if self._due <= len(self._totals) < self._setting.episodes:
            self._due = GROWTH * len(self._totals)
            states, actions, labels = np.array(self._steps).reshape(-1, self._setting.horizon, 3).transpose(2, 0, 1)
            totals = np.array(self._totals)
            surprise = np.abs(totals - np.median(totals))  # rare scores are drawn for half of each batch
            chances = 1 / len(totals) + surprise / (surprise.sum() or 1.0)
            words = list(labels[..., None].astype(float))
            descend(self._reward_model, words, totals, self._updates, self._rng, chances=chances / chances.sum())
            self._rebuild_buffer(states, actions, labels)

    def _rebuild_buffer(self, states: Any, actions: Any, labels: Any) -> None:
        model: Any = self.model
        buffer, view, H = model.replay_buffer, View(model.get_env().envs[0]), self._setting.horizon
        kept = slice(-max(buffer.buffer_size // H, 1), None)
        rewards, hidden = self._reward_model.read_batch(labels[kept, :, None].astype(float))
        buffer.reset()
        times = np.arange(H)
        for visited, taken, paid, after in zip(states[kept], actions[kept], rewards, hidden, strict=True):
            seen = view.observe(visited, History(times, times, times, np.vstack([0 * after[:1], after[:-1]])))
            for h in range(H):  # what follows the last step is never used
                buffer.add(seen[h], seen[min(h + 1, H - 1)], taken[h], paid[h], h == H - 1, [{}])
