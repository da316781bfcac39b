"""Recall and Orders: their optimal values, and proofs that a clock and a window cannot stand in for memory.

The bounds hold for every policy that sees the step's number, the world's state and the last three labels that are not
background, and so also for one with no memory.
"""

import functools
import itertools
from collections import defaultdict

import numpy as np
import pytest

from gym_nmrdp import Policy, evaluate, make_task, solve
from gym_nmrdp.evaluation import uniform_value


def bound_with_a_window(task, listening, choosing, window=3):
    """An upper bound, for a task whose rounds have `listening` steps that no action affects and then `choosing` steps
    with no chance in them. Both are checked here, on the task's own arrays.

    The policy is granted more than it has: the machine's state at the start of each round, and what it saw at the
    round's first choice until the round ends. Earlier rounds then say nothing more, and the later steps of a round show
    it only its own actions. So the best it can do is a fixed plan for each start and sight, which is enumerated.
    """
    machine, out, A = task.machine, task.world.outcomes, task.n_actions

    def outcomes(state, action):
        own = slice(out.start[state * A + action], out.stop[state * A + action])
        return list(zip(out.probability[own], out.next_state[own].tolist(), out.label[own].tolist(), strict=True))

    @functools.cache
    def sights(start):
        chances = {(0, (), start): 1.0}
        for _ in range(listening):
            before, chances = chances, defaultdict(float)
            for (state, seen, u), chance in before.items():
                assert all(outcomes(state, action) == outcomes(state, 0) for action in range(A))
                for p, after, label in outcomes(state, 0):
                    assert task.alphabet[label] and machine.reward[u, label] == 0
                    chances[after, (*seen, label)[-window:], machine.next_state[u, label]] += chance * p
        beliefs = defaultdict(lambda: np.zeros(machine.n_states))
        for (state, seen, u), chance in chances.items():
            beliefs[state, seen][u] += chance
        return beliefs

    def worth(state, plan, later):
        u, paid = np.arange(machine.n_states), 0
        for action in plan:
            [(_, state, label)] = outcomes(state, action)
            u, paid = machine.next_state[u, label], paid + machine.reward[u, label]
        assert state == 0
        return paid + later[u]

    assert task.world.initial[0] == 1 and task.horizon % (listening + choosing) == 0
    value, plans = np.zeros(machine.n_states), list(itertools.product(range(A), repeat=choosing))
    for _ in range(task.horizon // (listening + choosing)):
        value = np.array(
            [
                sum(
                    max(belief @ worth(state, plan, value) for plan in plans)
                    for (state, _), belief in sights(u).items()
                )
                for u in range(machine.n_states)
            ]
        )
    return value[0]


def share_lost(task, value):
    return (solve(task).value - value) / (solve(task).value - uniform_value(task))


@pytest.mark.parametrize(("cues", "delay", "rounds"), [(3, 4, 4), (2, 1, 1), (7, 30, 2)])
def test_recall_pays_once_a_round(cues, delay, rounds):
    task = make_task("NMRDP-Recall-v0", cues=cues, delay=delay, rounds=rounds)
    assert (solve(task).value, uniform_value(task)) == pytest.approx((rounds, rounds / cues))


@pytest.mark.parametrize("tables", range(2, 7))
def test_orders_pays_for_each_table_that_ordered(tables):
    task = make_task("NMRDP-Orders-v0", tables=tables)
    assert task.machine.minimised().n_states == 2**tables
    assert solve(task).value == pytest.approx(3 * tables * (1 - (1 - 0.4 / tables) ** 6))


def test_a_window_is_worth_nothing_on_recall():
    task = make_task("NMRDP-Recall-v0")
    assert share_lost(task, bound_with_a_window(task, 5, 1)) == pytest.approx(1)
    assert bound_with_a_window(task, 5, 1, window=5) == pytest.approx(solve(task).value)


def test_a_window_loses_much_on_orders():
    task = make_task("NMRDP-Orders-v0")
    bound = bound_with_a_window(task, 6, 3)
    assert share_lost(task, bound) == pytest.approx(0.34, abs=0.005)
    always = Policy.deterministic(np.ones((27, task.n_states, 1)), np.zeros((1, 8)), 2)
    assert evaluate(task, always) < bound


def test_the_bound_is_the_optimum_once_the_window_holds_a_round():
    task = make_task("NMRDP-Orders-v0", tables=2)
    assert bound_with_a_window(task, 6, 2, window=6) == pytest.approx(solve(task).value)
