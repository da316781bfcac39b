"""Dynamics and rewards together, as per-step feedback shows them."""

import numpy as np

from gym_nmrdp.arrays import Ints
from gym_nmrdp.kernels import kernel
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
        steps = episode.states, episode.actions, episode.labels
        machine_states, pairs, rows = _places(self._next_state, *steps, self._n_actions, self._shared)
        self.counts.record(rows, episode.states[1:], episode.labels)
        self.rewards.record(episode, pairs, machine_states)
        return machine_states


@kernel
def _places(
    next_state: Ints, states: Ints, actions: Ints, labels: Ints, A: int, shared: bool
) -> tuple[Ints, Ints, Ints]:
    """The machine's states, and each step's state-action pair and row of the counts."""
    H, U = len(labels), len(next_state)
    us, pairs, rows = np.zeros(H + 1, np.int64), np.empty(H, np.int64), np.empty(H, np.int64)
    for h in range(H):
        if not 0 <= labels[h] < next_state.shape[1]:
            raise ValueError("the automaton does not fit the episode's labels")
        us[h + 1], pairs[h] = next_state[us[h], labels[h]], states[h] * A + actions[h]
        rows[h] = pairs[h] if shared else (states[h] * U + us[h]) * A + actions[h]
    return us, pairs, rows
