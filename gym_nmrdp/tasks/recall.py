"""NMRDP-Recall-v0. The difficulty: one random label matters, long after others have followed it."""

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.layout import Layout
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.task import NMRDP


def recall(cues: int = 3, delay: int = 4, rounds: int = 4) -> NMRDP:
    """See a cue, sit through distractions, and name the cue.

    Each round shows one of `cues` at random, and then `delay` random distractors, x or y. The next action is the
    answer, and pays 1 if it names the cue. Other actions do nothing, so the cue cannot be left in the world's state.
    State 0 starts a round, 1 + c shows cue c, and 1 + cues + 2 * i + d shows distractor d at place i.
    """
    cues, delay = checks.integer("cues", cues, 2, 26), checks.integer("delay", delay, 1, 200)
    horizon = checks.integer("rounds", rounds, 1, 1000) * (delay + 2)
    alphabet = [*(f"cue{c}" for c in range(cues)), "x", "y", *(f"say{c}" for c in range(cues))]
    place = np.array([0, *[1] * cues, *np.repeat(2 + np.arange(delay), 2)])
    shown = np.array([0, *range(cues), *[cues, cues + 1] * delay])
    follows = (place[:, None] + 1) % (delay + 2) == place
    transitions = np.repeat((follows / follows.sum(axis=1, keepdims=True))[:, None], cues, axis=1)
    labels = np.broadcast_to(shown, transitions.shape).copy()
    labels[:, :, 0] = cues + 2 + np.arange(cues)

    next_state = np.repeat(np.arange(cues + 1)[:, None], len(alphabet), axis=1)
    next_state[:, :cues], next_state[:, cues + 2 :] = 1 + np.arange(cues), 0
    reward = np.zeros(next_state.shape)
    reward[1:, cues + 2 :] = np.eye(cues)
    cells = np.column_stack([np.where(place > 1, shown - cues, shown), place])
    marks = {(row, column): alphabet[label] for (row, column), label in zip(cells[1:].tolist(), shown[1:], strict=True)}
    machine = RewardMachine(next_state, reward)
    return NMRDP(transitions, place == 0, labels, machine, horizon, alphabet=alphabet, layout=Layout(cells, marks))
