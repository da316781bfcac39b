"""Which labels an agent spends its probes and its search on."""

import numpy as np
import pytest

from gym_nmrdp import NMRDP, RewardMachine
from nmrdp_agents.hidden.background import heeded_labels
from nmrdp_baselines.experiment.knowledge import setting_of
from nmrdp_baselines.experiment.terms import Terms


@pytest.mark.parametrize(
    ("by_action", "heeded"),
    [([0, 1, 2, 3], [0, 1, 2, 3]), ([2, 2, 0, 1, 3], [0, 1, 3]), ([0, 0, 3], [3]), ([1, 3], [1, 3]), ([2, 2], [2])],
)
def test_labels_are_heeded_if_they_can_be_shown_and_are_not_the_background(by_action, heeded):
    labels, machine = np.reshape(by_action, (1, -1, 1)), RewardMachine([[0, 0, 0, 0]], [[0, 1, 0, 0]])
    task = NMRDP(np.ones(labels.shape), [1], labels, machine, 3)
    assert np.flatnonzero(heeded_labels(setting_of(task, Terms(episodes=10)))).tolist() == heeded
