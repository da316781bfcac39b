"""A task for each kind of difficulty that an agent with a hidden machine must cope with."""

import numpy as np

from gym_nmrdp import NMRDP, RewardMachine, compile_ltlf, make_task

BLANK, A, B, C, D = range(5)  # the labels of Sequence's grid


def on_grid(next_state, reward, final=None, **options):
    grid = make_task("NMRDP-Sequence-v0", **options)
    return NMRDP.from_world(grid.world, RewardMachine(next_state, reward, final), grid.horizon, alphabet=grid.alphabet)


def chain(letters, spare=0):
    """Tables of a machine that advances on each letter in turn and then stays."""
    U = len(letters) + 1 + spare
    next_state = np.repeat(np.arange(U)[:, None], 5, axis=1)
    next_state[np.arange(len(letters)), letters] += 1
    return next_state, np.zeros((U, 5))


def hazard():
    """a, b, a pays, unless c or d comes first."""
    next_state, reward = chain([A, B, A], spare=1)
    next_state[:3, [C, D]], reward[2, A] = 4, 1
    return on_grid(next_state, reward, slip=0.1, horizon=20)


def small_and_large():
    """Each step on d pays 0.1, and a, b, c, a pays 10."""
    next_state, reward = chain([A, B, C, A])
    reward[:, D], reward[3, A] = 0.1, 10
    return on_grid(next_state, reward, slip=0.1)


def trap():
    """d pays 1 and ends the task, and a, b, c pays 5."""
    next_state, reward = chain([A, B, C])
    next_state[:, D], reward[:3, D], reward[2, C] = 3, 1, 5
    return on_grid(next_state, reward, slip=0.1, horizon=20)


def step_costs():
    """Every step costs 1 until a, b, c is done, and nothing ever pays."""
    next_state, reward = chain([A, B, C])
    reward[:3] = -1
    return on_grid(next_state, reward, horizon=25)


def timer():
    """c pays if it comes within three steps of a, and then the timer must be started again."""
    next_state = np.repeat([[0], [2], [3], [0]], 5, axis=1)
    next_state[:, A], next_state[:, C] = 1, 0
    reward = np.zeros((4, 5))
    reward[1:, C] = 1
    return on_grid(next_state, reward, slip=0.1)


def at_the_horizon():
    """Pays only at the end: for a and then b, with the last step on c."""
    alphabet = make_task("NMRDP-Sequence-v0").alphabet
    machine = compile_ltlf("F(a & F b) & F(c & last)", alphabet, pay="end")
    return on_grid(machine.next_state, machine.reward, machine.final, slip=0.1, horizon=20)


def action_costs():
    """Sequence, where moving up or right costs 0.05 and no label shows it."""
    task = make_task("NMRDP-Sequence-v0", sequence="ab")
    out, transitions = task.world.outcomes, np.zeros((36, 9))
    np.add.at(transitions, (task.world.pairs, out.next_state), out.probability)
    labels, costs = task.world.labelling.table.ravel(), np.tile([-0.05, -0.05, 0, 0], (9, 1))
    return NMRDP(transitions.reshape(9, 4, 9), task.world.initial, labels, task.machine, 30, costs)


HARD_TASKS = hazard, small_and_large, trap, step_costs, timer, at_the_horizon, action_costs
