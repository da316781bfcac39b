"""Facts about the built-in tasks."""

import itertools

import numpy as np
import pytest

from gym_nmrdp import TASKS, InputError, Policy, TaskWarning, evaluate, make_task, solve

# A registered id never changes behaviour. A change gets a new version.
FINGERPRINTS = {
    "NMRDP-Sequence-v0": "71213d1374e44368",
    "NMRDP-Office-v0": "b191e148dd52881e",
    "NMRDP-RiverSwim-v0": "5d486ab611f8d5cc",
    "NMRDP-Coffee-v0": "df417973ceeefda8",
    "NMRDP-Charger-v0": "0d2c177b1e6c8ee1",
    "NMRDP-Lock-v0": "2a8dc2f8996c9ca0",
    "NMRDP-Random-v0": "e8ad50211e8135fd",
    "NMRDP-Craft-v0": "b4e4e1b12c10a6e2",
    "NMRDP-Recall-v0": "274634c56bd583ac",
    "NMRDP-Orders-v0": "2aef99e8c8692395",
}


def test_registered_ids_are_unchanged():
    assert {name: make_task(name).fingerprint for name in TASKS} == FINGERPRINTS


@pytest.mark.parametrize(("goal", "steps"), [("coffee", 15), ("mail", 29), ("both", 29), ("patrol", 30)])
def test_office_shortest_solutions(goal, steps):
    with pytest.warns(TaskWarning, match="no policy can ever be paid"):
        assert solve(make_task("NMRDP-Office-v0", goal=goal, horizon=steps - 1)).value == 0
    for horizon in (steps, steps + 1, 100):
        task = make_task("NMRDP-Office-v0", goal=goal, horizon=horizon)
        assert solve(task).value == 1
    plant = task.alphabet.index({"n"})
    assert not task.machine.reward[:, plant].any()
    assert task.machine.total([plant, *range(plant), *range(plant)]) == 0 < task.machine.total(range(plant))


@pytest.mark.parametrize(("states", "horizon", "value"), [(5, 10, 0.8394353595), (6, 40, 2.7376644291)])
def test_river_swim(states, horizon, value):
    assert solve(make_task("NMRDP-RiverSwim-v0", states=states, horizon=horizon)).value == pytest.approx(value, 1e-9)


def open_loop(task, actions):
    table = np.tile(np.reshape(actions, (-1, 1, 1)), (1, task.n_states, 1))
    return evaluate(task, Policy.deterministic(table, np.zeros((1, task.n_labels)), task.n_actions))


def test_no_open_loop_plan_does_well_on_coffee():
    task = make_task("NMRDP-Coffee-v0", size=2, horizon=6)
    assert max(open_loop(task, plan) for plan in itertools.product(range(3), repeat=6)) < 0.3 * solve(task).value


def test_charger_against_the_best_split_of_time():
    # Two steps reach the column, charging continues on the way up it, and three steps cross to the treasure.
    best = max(min(n, 5) / 5 * (20 - 1 - n - 2) for n in range(4, 10))
    assert solve(make_task("NMRDP-Charger-v0", slip=0)).value == pytest.approx(best)


def test_one_word_opens_a_lock():
    task = make_task("NMRDP-Lock-v0", letters=3, length=3, gap=0.25, code_seed=5)
    assert task.machine.n_states == 4
    assert sorted(open_loop(task, plan) for plan in itertools.product(range(3), repeat=3)) == [0] * 26 + [0.25]


def test_random_machines_are_minimal_and_differ():
    tasks = [make_task("NMRDP-Random-v0", states=5, machine_seed=seed) for seed in range(10)]
    assert {task.machine.minimised().n_states for task in tasks} == {5}
    assert len({task.fingerprint for task in tasks}) == 10


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("Office", {"goal": "cofee"}, "Did you mean 'coffee'"),
        ("RiverSwim", {"states": 1}, "states must be an integer"),
        ("Lock", {"gap": 0}, "gap must be"),
        ("Charger", {"size": 1000, "levels": 10_000}, "too large for memory"),
    ],
)
def test_bad_options(name, options, message):
    with pytest.raises(InputError, match=message):
        make_task(f"NMRDP-{name}-v0", **options)
