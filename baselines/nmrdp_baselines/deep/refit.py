"""Refitting a reward model while DQN trains on it."""

from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from gym_nmrdp.wrappers.observations import History
from nmrdp_agents.protocol import Setting
from nmrdp_baselines.deep.reward_fitting import descend
from nmrdp_baselines.deep.reward_model import RewardModel

GROWTH = 1.5


class Refit(BaseCallback):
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
            weighing = {"chances": chances / chances.sum(), "discount": self._setting.discount}
            descend(self._reward_model, words, totals, self._updates, self._rng, **weighing)
            self._rebuild_buffer(states, actions, labels)

    def _rebuild_buffer(self, states: Any, actions: Any, labels: Any) -> None:
        model: Any = self.model
        buffer, timed, H = model.replay_buffer, model.get_env().envs[0], self._setting.horizon
        kept = slice(-max(buffer.buffer_size // H, 1), None)
        rewards, hidden = self._reward_model.read_batch(labels[kept, :, None].astype(float))
        buffer.reset()
        times = np.arange(H)
        for visited, taken, paid, after in zip(states[kept], actions[kept], rewards, hidden, strict=True):
            history = History(times, times, times, np.vstack([0 * after[:1], after[:-1]]))
            seen = timed.encode(timed.env.encode(visited, history), history)
            for h in range(H):  # what follows the last step is never used
                buffer.add(seen[h], seen[min(h + 1, H - 1)], taken[h], paid[h], h == H - 1, [{}])
