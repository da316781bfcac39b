"""NMRDP-Coffee-v0. The difficulty: remembering random events, which no open-loop plan can allow for."""

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.layout import Layout
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.task import NMRDP

WAIT, WALK, SERVE = range(3)
ALPHABET = ("", "request", "cancel", "serve")  # the first three are also what can be heard in a step


def coffee(size: int = 4, request: float = 0.2, cancel: float = 0.05, horizon: int = 30) -> NMRDP:
    """Serve coffee, but only while a request is open.

    A waiter can wait, walk one of `size` places from the kitchen towards the table, or serve. Serving works only
    at the table, and puts the waiter back in the kitchen. On any other step a request or a cancellation may be
    heard, for that step only: the state is 3 * place + (0 for nothing, 1 for a request, 2 for a cancellation).
    Serving an open request pays 1 and closes it. Serving with none open costs 1.
    """
    size = checks.integer("size", size, 1, 300)
    request = checks.number("request", request, 0, 1)
    cancel = checks.number("cancel", cancel, 0, 1 - request)
    S = 3 * size
    transitions = np.zeros((size, 3, 3, size, 3))  # place, heard, action, next place, next heard
    for place in range(size):
        for action in (WAIT, WALK, SERVE):
            reached = min(place + (action == WALK), size - 1)
            transitions[place, :, action, reached] = 1 - request - cancel, request, cancel
    labels = np.broadcast_to(np.arange(3), transitions.shape).copy()
    transitions[-1, :, SERVE], labels[-1, :, SERVE] = 0, ALPHABET.index("serve")
    transitions[-1, :, SERVE, 0, 0] = 1

    machine = RewardMachine([[0, 1, 0, 0], [1, 1, 0, 0]], [[0, 0, 0, -1], [0, 0, 0, 1]])
    marks = {(heard, place): ALPHABET[heard] for heard in (1, 2) for place in range(size)}
    cells = np.column_stack(np.divmod(np.arange(S), 3)[::-1])
    layout = Layout(cells, marks | {(0, 0): "kitchen", (0, size - 1): "table"})
    arrays = transitions.reshape(S, 3, S), np.arange(S) == 0, labels.reshape(S, 3, S)
    return NMRDP(*arrays, machine, horizon, alphabet=ALPHABET, layout=layout)
