import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from gym_nmrdp import RewardMachine

WORDS = [word for n in range(6) for word in itertools.product(range(2), repeat=n)]
machines = st.builds(
    RewardMachine, arrays(int, (3, 2), elements=st.integers(0, 2)), arrays(bool, (3, 2)), arrays(bool, 3)
)


def behaviour(machine, state, words):
    order = np.arange(machine.n_states)
    order[[0, state]] = state, 0
    moved = RewardMachine(order[machine.next_state[order]], machine.reward[order], machine.final[order])
    return tuple((*moved.rewards(word), moved.total(word)) for word in words)


@given(machines, machines)
def test_minimisation_and_equivalence_against_all_words(one, other):
    small = one.minimised()
    assert behaviour(small, 0, WORDS[1:]) == behaviour(one, 0, WORDS[1:])
    assert len({behaviour(small, u, WORDS) for u in range(small.n_states)}) == small.n_states
    assert one.equivalent(other) == (behaviour(one, 0, WORDS[1:]) == behaviour(other, 0, WORDS[1:]))
    if word := one.counterexample(other):
        assert behaviour(one, 0, [word]) != behaviour(other, 0, [word])
