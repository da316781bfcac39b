"""The construction behind Theorem A of docs/theory.md."""

import itertools

import numpy as np
import pytest

from gym_nmrdp import NMRDP, RewardMachine, solve

ROTATE, TEST = 0, 1


def cells(m, k, L):
    return [(i, a) for i in range(m) for a in range(1, L) if not (a == TEST and i <= 2 * k - 2)]


def secret_machine(m, k, L, secret):
    """States are renamed by a rotation, since home has to be state 0."""
    home, dead = k - 1, m
    table = np.full((m + 1, L), dead)
    table[:m, ROTATE], table[home, TEST] = (np.arange(m) + 1) % m, home
    for cell, target in zip(cells(m, k, L), secret, strict=True):
        table[cell] = target
    renamed = np.append((np.arange(m) - home) % m, dead)
    return RewardMachine(renamed[table][np.argsort(renamed)], np.zeros((m + 1, L)), np.arange(m + 1) != dead)


def world(m, k, L):
    """A clock and a flag. Returns next states and labels [S, 2]; `None` in the script is a step with a choice."""
    script = []
    for i, a in cells(m, k, L):
        script += [ROTATE] * ((i - k + 1) % m) + [a] + [None] * (k - 1) + [TEST]
    moves, labels = np.zeros((2, 2 * len(script) + 2, 2), dtype=int)
    for (clock, planned), testing, action in itertools.product(enumerate([*script, TEST]), (0, 1), (0, 1)):
        tests = planned is None and (testing or action)
        labels[2 * clock + testing, action] = planned if planned is not None else TEST if tests else ROTATE
        moves[2 * clock + testing, action] = 2 * min(clock + 1, len(script)) + tests
    return moves, labels, len(script) + 2


@pytest.mark.parametrize(("m", "k", "L"), [(4, 2, 2), (6, 2, 2), (4, 2, 3), (7, 3, 2), (8, 3, 2)])
def test_each_secret_pays_on_exactly_one_word(m, k, L):
    moves, labels, H = world(m, k, L)
    assert 2 * L * (m + 1) ** 2 >= H
    paths = {(0, ())}
    for _ in range(H):
        paths = {(moves[s, a], (*word, labels[s, a])) for s, word in paths for a in (0, 1)}
    words = sorted({word for _, word in paths})
    machines = [secret_machine(m, k, L, x) for x in itertools.product(range(k), repeat=len(cells(m, k, L)))]
    paid = np.array([[machine.total(word) for word in words] for machine in machines])
    assert len(words) == len(machines) == k ** (m * (L - 1) - 2 * k + 1)
    assert np.array_equal(paid @ paid.T, np.eye(len(words)))
    assert set(paid.ravel()) == {0, 1}
    assert solve(NMRDP(np.eye(len(moves))[moves], np.eye(len(moves))[0], labels, machines[-1], H)).value == 1
