"""Machines and maps as other tools write them."""

import warnings

import pytest
from aalpy.utils import generate_random_deterministic_automata, save_automaton_to_file
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gym_nmrdp import InputError, TaskWarning, compile_ltlf, load_task, make_task, read_machine, solve, to_dot
from oracles import random_dense, seeds

ALPHABET = ["", "a", "b"]
DOT = 'digraph g {\nq0; q1 [shape=doublecircle];\nq0 -> q1 [label="b"];\n__start0 -> q0;\n}\n'
HOA = """HOA: v1 /* F b */
States: 2
Start: 0
AP: 1 "b"
acc-name: Buchi
Acceptance: 1 Inf(0)
properties: deterministic state-acc
--BODY--
State: 0 "waiting"
[!0] 0
[0] 1
State: 1 {0}
[t] 1
--END--
"""


@pytest.fixture
def read(tmp_path):
    def call(text, alphabet=ALPHABET, pay=None):
        (tmp_path / "m").write_bytes(text.encode())
        return read_machine(tmp_path / "m", alphabet, pay)

    return call


@pytest.mark.parametrize(
    "text",
    [
        "0\n(0,0,'!b',ConstantRewardFunction(0))\n(0,1,'b',ConstantRewardFunction(1))\n(1,1,'True',ConstantRewardFunction(0))",
        "0 # initial state\n(0, 1, 'b', 1)\n(1, 1, 'True', 0)\n",
    ],
)
def test_older_edge_lists(read, text):
    assert read(text).equivalent(compile_ltlf("F b", ALPHABET, "first"))


@pytest.mark.parametrize("pay", ["end", "first", "every"])
@pytest.mark.parametrize(
    "text",
    [
        DOT,
        "// a title\r\n" + DOT.replace("\n", "\r\n").replace('"b"', '"b & !a"'),
        HOA,
        HOA.replace("[!0] 0\n[0] 1", "0 1"),
        HOA.replace("--BODY", "Alias: @b 0\n--BODY").replace("[0]", "[(@b | f)]"),
    ],
)
def test_accepting_states_are_paid_as_a_formula_is(read, text, pay):
    assert read(text, pay=pay).equivalent(compile_ltlf("F b", ALPHABET, pay))


@pytest.mark.parametrize("kind", ["dfa", "mealy", "moore"])
def test_aalpys_own_files_give_its_outputs(tmp_path, kind):
    outputs = {} if kind == "dfa" else {"output_alphabet_size": 3, "custom_output_alphabet": [0, 1.5, -2]}
    theirs = generate_random_deterministic_automata(kind, 6, 2, custom_input_alphabet=["a", "b"], **outputs)
    save_automaton_to_file(theirs, str(tmp_path / "m"))
    ours, word = read_machine(tmp_path / "m.dot", ["a", "b"], None if kind == "mealy" else "every"), "abbabaaabbba" * 3
    assert ours.rewards(map("ab".index, word)).tolist() == theirs.execute_sequence(theirs.initial_state, word)


NAMES = st.sampled_from(["a", "any", "all but a", "x, y", "1/2", 'q"]', "\\", "R&amp;D", "7", "\u00e9", "a b", "\\n"])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(seeds, st.lists(st.frozensets(NAMES, max_size=2), min_size=1, max_size=8, unique=True))
def test_our_dot_round_trips_exactly(read, seed, alphabet):
    machine = random_dense(seed, U=1 + seed % 4, L=len(alphabet)).task().machine
    machine = type(machine)(machine.next_state, machine.reward * (seed % 3 > 0), machine.final)
    assert all(
        (x == y).all() for x, y in zip(read(to_dot(machine, alphabet), None).tables, machine.tables, strict=True)
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DOT.replace('"b"]', '"b"'), "line [34]: bad DOT"),
        (DOT.replace("__start0 -> q0;", ""), "point to the start"),
        (DOT.replace('"b"', '"c"'), "line 3.*unknown proposition 'c'"),
        (DOT.replace('"b"', '"b/high"'), "line 3.*the output 'high' is not a number"),
        (DOT.replace('"b"', '"b:0.5"'), "has a probability"),
        (DOT.replace("}", 'q0 -> q0 [label="b"]}'), "not deterministic"),
        (HOA.replace("[!0]", "[t]"), "line 11.*not deterministic"),
        (HOA.replace("[0] 1", "[0] 1 {0}"), "line 11.*acceptance on transitions"),
        (HOA.replace("[0] 1", "[0] 1&0"), "universal branching"),
        (HOA.replace("[0] 1", "[3] 1"), "line 11.*cannot read the label"),
        (HOA.replace("1 Inf(0)", "2 Fin(0) & Inf(1)"), "line 6.*the acceptance"),
        (HOA.replace("Start: 0", "Start: 0\nStart: 1"), "several start states"),
        (HOA.replace("--END--", ""), "unexpected end"),
    ],
)
def test_what_cannot_be_honoured_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.fixture
def value(tmp_path):
    def call(world, reward='ltlf = "F g"', top="horizon = 2"):
        (tmp_path / "t.toml").write_text(f"{top}\n[world]\n{world}\n[reward]\n{reward}\n")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*no policy can ever")
            return solve(load_task(tmp_path / "t.toml")).value

    return call


WALLED = 'map = """\nXXXXX\nX@XgX\nX...X\nXXXXX\n"""'
LAKE = 'gymnasium = "FrozenLake-v1"\nlabels = { home = [0] }'


@pytest.mark.parametrize(
    ("world", "reward", "message"),
    [
        (WALLED, 'ltlf = "F g"', 'line 4.*legend = { X = "#" }'),
        ('map = """\n  @.\n   .g\n"""', 'ltlf = "F g"', "line 5.*indentation is uneven"),
        (LAKE, 'ltlf = "G !home"', "start state's label home is not read"),
    ],
)
def test_a_legal_file_that_probably_means_something_else_warns(value, world, reward, message):
    with pytest.warns(TaskWarning, match=message):
        value(world, reward)


@pytest.mark.filterwarnings("error")
def test_a_map_file_with_a_legend(value, tmp_path):
    assert value(WALLED + '\nlegend = { X = "#" }') == 0
    world = 'map_file = "m.txt"\nlegend = { X = "#", A = "@", " " = ".", "*" = "gem" }'
    for text, steps in (("XXXXX\r\nXAX*X \r\nX   X\r\nXXXXX\r\n\r\n", 4), (" X*\nAX \n   \n", 5)):
        (tmp_path / "m.txt").write_bytes(text.encode())
        assert value(world, 'ldlf = "<true*; gem>tt"\npay = "first"', "horizon = 9\ndiscount = 0.5") == 0.5 ** (
            steps - 1
        )


def test_a_proposition_that_the_map_lacks_can_be_declared(value):
    with pytest.raises(InputError, match="unknown proposition 'p'.*propositions"):
        value('map = "@g"', 'ltlf = "F g & G !p"')
    assert value('map = "@g"\npropositions = ["p"]', 'ltlf = "F g & G !p"') == 1


def test_a_reward_of_ones_own_on_a_built_in_world(value):
    formula = "!n U (f & (!n U g))"
    made = make_task("NMRDP-Office-v0", ltlf=formula, pay="first", discount=0.9)
    assert made.fingerprint == make_task("NMRDP-Office-v0", discount=0.9).fingerprint
    found = value('gymnasium = "NMRDP-Office-v0"', f'ltlf = "{formula}"\npay = "first"', "horizon = 40\ndiscount = 0.9")
    assert found == pytest.approx(0.9**14)
