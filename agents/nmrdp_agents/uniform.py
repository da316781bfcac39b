"""A control: every action with equal chance, for ever."""

from typing import Any

from gym_nmrdp.policy import Policy
from nmrdp_agents.protocol import Episode, Setting


class Uniform:
    takes_preferences = True

    def __init__(self, setting: Setting) -> None:
        if setting.tabular:
            self._policy = Policy.uniform(setting.horizon, setting.n_states, setting.n_actions, setting.n_labels)

    def plan(self) -> Policy:
        return self._policy

    def update(self, episode: Episode) -> None:
        """Learns nothing."""

    def train(self, make_env: Any) -> None:
        """For an env that is not one of ours."""
        env = make_env()
        while not make_env.finished:
            env.reset()
            while not any(env.step(env.action_space.sample())[2:4]):
                pass
