"""NMRDP-Orders-v0. The difficulty: several random facts to keep at once, in a machine that doubles with each."""

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.layout import Layout
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.task import NMRDP

PASS, SERVE = range(2)


def orders(tables: int = 3, shift: int = 6, arrival: float = 0.4, rounds: int = 3) -> NMRDP:
    """Take orders, and then go round the tables and serve those that are open.

    For `shift` steps the waiter listens: with chance `arrival` a random table orders, and otherwise there is chatter.
    Then come the tables in turn, each to serve or pass. Serving an open order pays 1 and closes it, and serving
    with none open costs 1. Orders stay open from round to round, so the machine has 2 ** tables states.
    State 0 starts a round, 1 + (tables + 1) * i + j has heard j on step i, and the last states are the later tables.
    """
    tables, shift = checks.integer("tables", tables, 2, 6), checks.integer("shift", shift, 1, 100)
    arrival = checks.number("arrival", arrival, 0, 1, strict=True)
    horizon = checks.integer("rounds", rounds, 1, 1000) * (shift + tables)
    alphabet = ["", *(f"order{t}" for t in range(tables)), "chatter", *(f"serve{t}" for t in range(tables))]
    place = np.array([0, *np.repeat(1 + np.arange(shift), tables + 1), *range(shift + 1, shift + tables)])
    heard = np.array([0, *[*range(1, tables + 2)] * shift, *[0] * (tables - 1)])
    chance = np.array([1, *[arrival / tables] * tables, 1 - arrival])[heard]
    transitions = np.repeat((((place[:, None] + 1) % (shift + tables) == place) * chance)[:, None], 2, axis=1)
    labels = np.broadcast_to(heard, transitions.shape).copy()
    labels[place >= shift, SERVE] = (tables + 2 + place[place >= shift] - shift)[:, None]

    open_orders, bits = np.arange(2**tables)[:, None], 1 << np.arange(tables)
    next_state = np.hstack([open_orders, open_orders | bits, open_orders, open_orders & ~bits])
    reward = np.hstack([np.zeros((2**tables, tables + 2)), np.where(open_orders & bits, 1, -1)])
    cells = np.column_stack([np.maximum(heard - 1, 0), place])
    marks = {
        (row, column): alphabet[x] or "table" for (row, column), x in zip(cells[1:].tolist(), heard[1:], strict=True)
    }
    machine = RewardMachine(next_state, reward)
    return NMRDP(transitions, place == 0, labels, machine, horizon, alphabet=alphabet, layout=Layout(cells, marks))
