"""A control: every action with equal chance, for ever."""

from gym_nmrdp.policy import Policy
from nmrdp_agents.protocol import Episode, Setting


class Uniform:
    def __init__(self, setting: Setting) -> None:
        self._policy = Policy.uniform(setting.horizon, setting.n_states, setting.n_actions, setting.n_labels)

    def plan(self) -> Policy:
        return self._policy

    def update(self, episode: Episode) -> None:
        """Learns nothing."""
