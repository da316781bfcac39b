"""Past operators, LDLf and other tools' spellings, against direct evaluators of traces."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gym_nmrdp import InputError, RewardMachine, TaskWarning, compile_ldlf, compile_ltlf
from gym_nmrdp.formats.ltlf.symbolic import SymbolicMachine

ALPHABET = [set(), {"a"}, {"b"}, {"a", "b"}]
WORDS = [word for n in range(1, 5) for word in itertools.product(range(4), repeat=n)]
PAST, FUTURE = {"Y", "WY", "O", "H", "S"}, {"X", "WX", "F", "G", "U", "R", "W", "M"}
BOOLEAN = {"&": lambda x, y: x and y, "|": lambda x, y: x or y, "xor": lambda x, y: x != y}


def holds(formula, trace, i):
    def at(f, j):
        return holds(f, trace, j)

    later, earlier = range(i, len(trace)), range(i + 1)
    match formula:
        case str():
            return formula in ALPHABET[trace[i]]
        case "!", f:
            return not at(f, i)
        case "X" | "WX" | "Y" | "WY" as operator, f:
            j = i + (1 if "X" in operator else -1)
            return at(f, j) if 0 <= j < len(trace) else operator[0] == "W"
        case "F" | "O" | "G" | "H" as operator, f:
            return (any if operator in "FO" else all)(at(f, j) for j in (later if operator in "FG" else earlier))
        case "U", f, g:
            return any(at(g, j) and all(at(f, k) for k in range(i, j)) for j in later)
        case "S", f, g:
            return any(at(g, j) and all(at(f, k) for k in range(j + 1, i + 1)) for j in earlier)
        case "W", f, g:
            return at(("U", f, g), i) or at(("G", f), i)
        case "M" | "R" as operator, f, g:
            return at(("U" if operator == "M" else "W", g, ("&", f, g)), i)
        case operator, f, g:
            return BOOLEAN[operator](at(f, i), at(g, i))


def written(formula):
    match formula:
        case str():
            return formula
        case "<" | "[" as bracket, path, f:
            return f"({bracket}{written(path)}{'>' if bracket == '<' else ']'}{written(f)})"
        case "*" | "?" as operator, f:
            return f"({written(f)}{operator})"
        case operator, f:
            return f"({operator} {written(f)})"
        case operator, f, g:
            return f"({written(f)} {operator} {written(g)})"


def operators(formula):
    return set() if isinstance(formula, str) else {formula[0]}.union(*map(operators, formula[1:]))


def grown(leaves, unary, binary, size):
    def grow(inner):
        return st.tuples(st.sampled_from(unary), inner) | st.tuples(st.sampled_from(binary), inner, inner)

    return st.recursive(leaves, grow, max_leaves=size)


def check_symbolic(text, logic, pay, machine):
    symbolic = SymbolicMachine(text, logic, ["a", "b"], pay)
    next_state, reward = map(np.transpose, zip(*map(symbolic.column, range(4)), strict=True))
    assert RewardMachine(next_state, reward, symbolic.final).equivalent(machine), text
    assert symbolic.n_states == machine.n_states, text
    assert symbolic.terminal_states().sum() == machine.terminal_states().sum(), text


@pytest.mark.slow
@settings(max_examples=250)
@given(grown(st.sampled_from("ab"), ["!", "X", "WX", "F", "G", "Y", "WY", "O", "H"], [*BOOLEAN, *"UURRWMSS"], 6))
def test_past_and_future_on_all_short_traces(formula):
    about_the_end = operators(formula) & PAST and not operators(formula) & FUTURE
    machine = compile_ltlf(text := written(formula), ALPHABET)
    assert [machine.total(w) for w in WORDS] == [
        holds(formula, w, len(w) - 1 if about_the_end else 0) for w in WORDS
    ], text
    for pay in ("end", "first", "every"):
        check_symbolic(text, "ltlf", pay, compile_ltlf(text, ALPHABET, pay))


def dynamic(formula, trace, i):
    """Position len(trace) is the end."""
    match formula:
        case "tt" | "ff" | "end" | "last":
            return {"tt": True, "ff": False, "end": i == len(trace), "last": i == len(trace) - 1}[formula]
        case str():
            return i < len(trace) and (formula == "true" or formula in ALPHABET[trace[i]])
        case "!", f:
            return not dynamic(f, trace, i)
        case "<" | "[" as bracket, path, f:
            return (any if bracket == "<" else all)(dynamic(f, trace, j) for j in reached(path, trace, i))
        case operator, f, g:
            return BOOLEAN[operator](dynamic(f, trace, i), dynamic(g, trace, i))


def reached(path, trace, i):
    match path:
        case "?", f:
            return {i} if dynamic(f, trace, i) else set()
        case "+", one, other:
            return reached(one, trace, i) | reached(other, trace, i)
        case ";", one, other:
            return {k for j in reached(one, trace, i) for k in reached(other, trace, j)}
        case "*", one:
            return {i}.union(*(reached(path, trace, j) for j in reached(one, trace, i) if j > i))
    return {i + 1} if i < len(trace) and dynamic(path, trace, i) else set()


def modal(inner):
    steps = st.sampled_from(["a", "b", "true", ("!", "a"), ("&", "a", "b")]) | st.tuples(st.just("?"), inner)
    return (
        st.tuples(st.sampled_from("<["), grown(steps, ["*"], [";", ";", "+"], 4), inner)
        | st.tuples(st.just("!"), inner)
        | st.tuples(st.sampled_from("&|"), inner, inner)
    )


@pytest.mark.slow
@settings(max_examples=250)
@given(st.recursive(st.sampled_from(["a", "b", "true", "tt", "ff", "end", "last"]), modal, max_leaves=6))
def test_ldlf_on_all_short_traces(formula):
    machine = compile_ldlf(text := written(formula), ALPHABET)
    assert [machine.total(word) for word in WORDS] == [dynamic(formula, word, 0) for word in WORDS], text
    check_symbolic(text, "ldlf", "end", machine)


def test_ldlf_counts_modulo_two():
    even = compile_ldlf("<(true; true)*> end", ALPHABET)
    assert (even.n_states, [even.total([0] * n) for n in range(1, 5)]) == (2, [0, 1, 0, 1])
    assert compile_ldlf("<true*; a; true*; b> end", ALPHABET).equivalent(compile_ltlf("F(a & X F(b & last))", ALPHABET))


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("~b U a", "!b U a"),
        ("[](a => <>b) <=> 1", "G(a -> F b)"),
        ("\u25c7a \u2227 \u25a1\u00acb \u2228 \u22a5", "F a & G !b"),
        ("F(a & XF b) | GFa", "F(a & X F b) | G F a"),
        ("X[!] a | G(b -> X a)", "X a | G(b -> WX a)"),
        ("a V N b", "a R WX b"),
        ("a U b U !a", "a U (b U !a)"),
        ("b & O a", "F(last & b & O a)"),
    ],
)
def test_other_tools_spellings(theirs, ours):
    assert compile_ltlf(theirs, ALPHABET).equivalent(compile_ltlf(ours, ALPHABET))


@pytest.mark.parametrize("name", ["W", "M", "Y", "O", "H", "S", "N", "WY", "GF", "Fa", "U", "xor"])
def test_a_declared_proposition_wins_over_a_new_operator(name):
    mine = compile_ltlf(f"F({name} & X a) U {name}", ["", "a", name])
    assert mine.equivalent(compile_ltlf("F(b & X a) U b", ["", "a", "b"]))


def test_a_chain_of_untils_takes_a_state_a_link():
    names = [f"q{i}" for i in range(11)]
    labels = [set(x) for size in range(12) for x in itertools.combinations(names, size)]
    assert compile_ltlf(" U ".join(names), labels).n_states == 12


def test_a_label_named_like_a_constant_warns():
    with pytest.warns(TaskWarning, match='write "Last" in quotes'):
        compile_ltlf("F Last", ["", "Last"])


@pytest.mark.parametrize(
    ("formula", "message"),
    [("a; b", "needs a formula around it"), ("<tt>a", "column 1: a step"), ("<a>", "column 4: unexpected end")],
)
def test_ldlf_refusals(formula, message):
    with pytest.raises(InputError, match=message):
        compile_ldlf(formula, ALPHABET)
