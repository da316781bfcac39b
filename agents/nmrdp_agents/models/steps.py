"""Dynamics and rewards together, as per-step feedback shows them."""

from gym_nmrdp.arrays import Ints
from nmrdp_agents.models.counts import Counts
from nmrdp_agents.models.step_rewards import StepRewards
from nmrdp_agents.protocol import Episode, Setting, Structure


class StepModel:
    """If `shared`, all machine states share the counts of each (s, a); otherwise each has its own."""

    def __init__(self, setting: Setting, structure: Structure, shared: bool) -> None:
        self._next_state, self._n_actions, self._shared = structure.next_state, setting.n_actions, shared
        self.counts = Counts(setting.n_states * setting.n_actions * (1 if shared else len(structure.next_state)))
        self.rewards = StepRewards(setting, structure)

    def record(self, episode: Episode) -> Ints:
        """Returns the machine's states [H + 1]."""
        machine_states = episode.memory_states(self._next_state)
        rows = pairs = episode.pairs(self._n_actions)
        if not self._shared:
            rows = (episode.states * len(self._next_state) + machine_states)[:-1] * self._n_actions + episode.actions
        self.counts.record(rows, episode.states[1:], episode.labels)
        self.rewards.record(episode, pairs, machine_states)
        return machine_states
