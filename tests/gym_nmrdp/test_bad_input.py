import copy
import pickle

import numpy as np
import pytest
import scipy.sparse

from gym_nmrdp import InputError, Policy, RewardMachine, evaluate, make_task, solve
from oracles import random_dense

DENSE = random_dense(0)


def edited(array, index, value):
    array = np.array(array, dtype=float)
    array[index] = value
    return array


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"transitions": edited(DENSE.transitions, (1, 0), [1.5, -0.5, 0])}, r"transitions\[1, 0, 1\] is -0.5"),
        ({"transitions": edited(DENSE.transitions, (2, 1), [0.5, 0.4, 0])}, r"transitions\[2, 1\] sums to 0.9"),
        ({"transitions": edited(DENSE.transitions, (0, 0, 0), np.nan)}, r"transitions\[0, 0, 0\] is nan"),
        ({"transitions": scipy.sparse.csr_array(np.full((6, 3), np.nan))}, r"transitions\[0, 0, 0\] is nan"),
        ({"transitions": scipy.sparse.csr_array((6, 3))}, "sums to 0"),
        ({"transitions": scipy.sparse.csr_array((7, 3))}, r"\[S \* A, S\]"),
        ({"transitions": np.ones((3, 2))}, r"shape \[3, 2\]"),
        ({"transitions": [[1], [0, 1]]}, "rectangular"),
        ({"initial": [0.5, 0.6, 0]}, "initial sums to 1.1"),
        ({"initial": [1, 0]}, "initial has shape"),
        ({"labels": [0, 1, 3]}, r"labels\[2\] is 3, but it must be from 0 to 2"),
        ({"labels": [0, 1.5, 1]}, "whole number"),
        ({"labels": ["a", "b", "c"]}, "real numbers"),
        ({"labels": [0, 1]}, "labels has shape"),
        ({"base": np.zeros(3)}, "base_reward has shape"),
        ({"next_state": edited(DENSE.next_state, (0, 1), -1)}, r"next_state\[0, 1\] is -1"),
        ({"reward": edited(DENSE.reward, (0, 1), np.inf)}, r"reward\[0, 1\] is inf"),
        ({"reward": np.zeros((2, 3))}, "reward has shape"),
        ({"final": np.zeros(2)}, "final has shape"),
        *(({"horizon": horizon}, "horizon must be an integer") for horizon in (0, -1, 2.5, True, None, 10**9)),
    ],
)
def test_a_bad_task_names_its_fault(changes, message):
    with pytest.raises(InputError, match=message):
        DENSE.task(**changes)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("NMRDP-Sequense-v0", {}, "Did you mean 'NMRDP-Sequence-v0'"),
        ("sequence", {}, "Did you mean 'NMRDP-Sequence-v0'"),
        ("NMRDP-Sequence-v0", {"sise": 4}, "Did you mean 'size'"),
        ("NMRDP-Sequence-v0", {"slip": 1.2}, "slip must be a number from 0 to 1"),
        ("NMRDP-Sequence-v0", {"sequence": "abx"}, "'abx'"),
        ("NMRDP-Sequence-v0", {"size": 1000, "horizon": 10**5}, "too large for memory"),
    ],
)
def test_bad_names_and_options(name, options, message):
    with pytest.raises(InputError, match=message):
        make_task(name, **options)


def test_bad_policies():
    with pytest.raises(InputError, match=r"probabilities\[0, 0, 0\] sums to 2"):
        Policy(np.ones((4, 3, 1, 2)), [[0, 0, 0]])
    with pytest.raises(InputError, match=r"memory\[0, 1\] is 1"):
        Policy(np.full((4, 3, 1, 2), 0.5), [[0, 1, 0]])
    with pytest.raises(InputError, match=r"actions\[0, 0, 0\] is 2"):
        Policy.deterministic(np.full((4, 3, 1), 2), [[0, 0, 0]], 2)
    with pytest.raises(InputError, match=r"\(5, 3, 2, 3\), but the task has \(4, 3, 2, 3\)"):
        evaluate(DENSE.task(), Policy.uniform(5, 3, 2, 3))


def test_values_do_not_change_after_they_are_checked():
    next_state = np.zeros((1, 2), dtype=np.int64)
    machine = RewardMachine(next_state, [[0, 1]])
    next_state[0, 0] = 7
    assert machine.next_state.tolist() == [[0, 0]]
    with pytest.raises(ValueError, match="read-only"):
        machine.next_state[0, 0] = 7


def arrays_in(value):
    if isinstance(value, np.ndarray):
        yield value
    for part in value if isinstance(value, tuple) else getattr(value, "__dict__", {}).values():
        yield from arrays_in(part)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_values_stay_read_only_in_copies_and_in_other_processes(duplicate):
    task = make_task("NMRDP-Sequence-v0")
    found = list(arrays_in(duplicate((task, task.machine, task.world, solve(task), Policy.uniform(2, 2, 2, 2)))))
    assert len(found) > 30
    assert not any(array.flags.writeable for array in found)
