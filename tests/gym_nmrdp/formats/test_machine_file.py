"""Machines: their files, minimisation, equivalence and DOT."""

import numpy as np
import pytest

from gym_nmrdp import InputError, RewardMachine, TaskWarning, read_machine, to_dot, write_machine

ALPHABET = ["", "a", "b"]
CLEAN = """0 # initial
[2]
(0,0,'!a',ConstantRewardFunction(0))
(0,1,'a',ConstantRewardFunction(0.5))
(1,1,'!a&!b',ConstantRewardFunction(0))
(1,2,'a',ConstantRewardFunction(1))
(1,2,'b',ConstantRewardFunction(-2))
"""
STORED_VERSION_1 = """{"format": "gym-nmrdp machine", "version": 1, "alphabet": [[], ["a"]],
"next_state": [[0, 1], [1, 0]], "reward": [[0.0, 0.25], [0, 1]], "final": [0.0, 3.0]}"""


@pytest.fixture
def read(tmp_path):
    def call(text, alphabet=ALPHABET):
        (tmp_path / "m.txt").write_bytes(text.encode())
        return read_machine(tmp_path / "m.txt", alphabet)

    return call


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        "# a title\n\n" + CLEAN.replace(",", " , ").replace("'!a&!b'", '" !( a | b ) "'),
    ],
)
def test_parallel_edges_keep_their_rewards_and_terminal_states_absorb(read, text):
    machine = read(text)
    assert machine.next_state.tolist() == [[0, 1, 0], [1, 2, 2], [2, 2, 2]]
    assert machine.reward.tolist() == [[0, 0.5, 0], [0, 1, -2], [0, 0, 0]]


def test_a_label_with_no_edge_fails_and_pays_nothing(read):
    with pytest.warns(TaskWarning, match="in state 0 the label b matches no edge"):
        machine = read(CLEAN.replace("'!a',", "'!a&!b',"))
    assert (machine.total([2, 1, 1]), machine.total([0, 1, 1])) == (0, 1.5)


def test_the_first_of_two_guards_wins(read):
    with pytest.warns(TaskWarning, match="line 8.*overlap"):
        assert read(CLEAN + "(0,2,'True',ConstantRewardFunction(9))").equivalent(read(CLEAN))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("'b'", "'c'", "m.txt, line 7, column 7: unknown proposition 'c'"),
        ("(-2)", "(__import__('os'))", "line 7, column 33"),
        ("(0.5)", "(0,5)", "line 4, column"),
        ("(0.5)", "(1e999)", "line 4.*the reward"),
        ("[2]\n", "[2\n", "line 2.*terminal states"),
        ("ConstantRewardFunction(1)", "RewardControl()", "line 6, column 10: the reward RewardControl is code"),
        ("0 #", "7 #", "state 7 is in no edge"),
    ],
)
def test_errors_say_where(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(CLEAN.replace(old, new))


def test_our_format_round_trips_exactly_and_matches_labels_by_name(tmp_path):
    rng = np.random.default_rng(0)
    machine = RewardMachine(rng.integers(4, size=(4, 3)), rng.normal(size=(4, 3)) * 1e-7, rng.normal(size=4))
    names = [set(), {'"é\\'}, {"x", "y"}]
    write_machine(machine, tmp_path / "m.json", names)
    again, turned = read_machine(tmp_path / "m.json"), read_machine(tmp_path / "m.json", names[::-1])
    for array in ("next_state", "reward", "final"):
        assert np.array_equal(getattr(again, array), getattr(machine, array))
    assert np.array_equal(turned.reward, machine.reward[:, ::-1])


def test_version_1_opens_and_a_later_one_is_refused(read):
    assert read(STORED_VERSION_1, ["", "a"]).total([1, 0]) == 3.25
    with pytest.raises(InputError, match="this release reads"):
        read(STORED_VERSION_1.replace('"version": 1', '"version": 2'))
    with pytest.raises(InputError, match="no label b"):
        read(STORED_VERSION_1)


def test_names_stay_text_in_dot():
    dot = to_dot(RewardMachine([[0, 1], [1, 1]], [[0, 2], [0, 0]]), ["", '"]; x -> y [\\'])
    assert '0 -> 1 [label="\\"]; x -> y [\\\\ / 2"];' in dot
