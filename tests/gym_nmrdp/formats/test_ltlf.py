"""Compiled formulas against the definition of LTLf."""

import itertools
import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gym_nmrdp import InputError, compile_ltlf

ALPHABET = [set(), {"a"}, {"b"}, {"a", "b"}]
WORDS = [word for n in range(1, 5) for word in itertools.product(range(4), repeat=n)]


def holds(formula, trace):
    match formula:
        case "true" | "false":
            return formula == "true"
        case "last":
            return len(trace) == 1
        case str():
            return formula in ALPHABET[trace[0]]
        case "!", f:
            return not holds(f, trace)
        case "X", f:
            return len(trace) > 1 and holds(f, trace[1:])
        case "WX", f:
            return len(trace) == 1 or holds(f, trace[1:])
        case "F", f:
            return any(holds(f, trace[i:]) for i in range(len(trace)))
        case "G", f:
            return all(holds(f, trace[i:]) for i in range(len(trace)))
        case "U", f, g:
            return any(holds(g, trace[i:]) and all(holds(f, trace[j:]) for j in range(i)) for i in range(len(trace)))
        case "R", f, g:
            return not holds(("U", ("!", f), ("!", g)), trace)
        case operator, f, g:
            x, y = holds(f, trace), holds(g, trace)
            return {"&": x and y, "|": x or y, "->": y or not x, "<->": x == y}[operator]


def formulas(unary, binary):
    return st.recursive(
        st.sampled_from(["a", "b", "a", "b", "true", "false", "last"]),
        lambda inner: st.tuples(st.sampled_from(unary), inner) | st.tuples(st.sampled_from(binary), inner, inner),
        max_leaves=8,
    )


def written(formula):
    if isinstance(formula, str):
        return formula
    operator, *operands = formula
    return "(" + f" {operator} ".join([""] * (len(operands) == 1) + list(map(written, operands))) + ")"


@pytest.mark.slow
@settings(max_examples=250)
@given(formulas(["!", "X", "WX", "F", "G"], ["&", "|", "->", "<->", "U", "R"]))
def test_random_formulas_on_all_short_traces(formula):
    truth = {word: holds(formula, word) for word in WORDS}
    end, first, every = (compile_ltlf(written(formula), ALPHABET, pay) for pay in ("end", "first", "every"))
    assert {word: end.total(word) for word in WORDS} == truth, written(formula)
    for word in WORDS[-256:]:
        prefixes = [truth[word[:n]] for n in range(1, 5)]
        assert every.rewards(word).tolist() == prefixes
        assert first.rewards(word).tolist() == [x and not any(prefixes[:n]) for n, x in enumerate(prefixes)]


@pytest.mark.parametrize(
    ("bare", "bracketed"),
    [
        ("a | b & last", "a | (b & last)"),
        ("!a U b & a", "((!a) U b) & a"),
        ("a -> b -> last", "a -> (b -> last)"),
        ("F a & G !b", "(F a) & (G (!b))"),
        ("a && True || 'b'", "a | b"),
    ],
)
def test_precedence_and_spellings(bare, bracketed):
    assert compile_ltlf(bare, ALPHABET).equivalent(compile_ltlf(bracketed, ALPHABET))


def test_visiting_in_order_takes_a_state_a_stage():
    names = [f"p{i}" for i in range(20)]
    formula = "".join(f"F({name} & " for name in names) + "true" + ")" * 20
    assert compile_ltlf(formula, ["", *names]).n_states == 21


def test_first_pays_once():
    assert compile_ltlf("F a", ALPHABET, pay="first").rewards([0, 1, 1, 3]).tolist() == [0, 1, 0, 0]


@pytest.mark.slow
def test_states_are_numbered_alike_in_every_process():
    code = "import gym_nmrdp as g; print(g.compile_ltlf('F a & F b & (c U b)', ['', 'a', 'b', 'c']).next_state)"
    printed = {
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(printed) == 1


def test_deep_nesting_compiles():
    assert compile_ltlf("!" * 5000 + "a", ALPHABET).equivalent(compile_ltlf("a", ALPHABET))
    assert compile_ltlf("X " * 299 + "a", ALPHABET).total([0] * 299 + [1]) == 1


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("F(a &", "line 1, column 6: unexpected end"),
        ("a &\n $", "line 2, column 2: unexpected '\\$'"),
        ("F aa", "column 3: unknown proposition 'aa'. Did you mean 'a'"),
        ("", "unexpected end"),
        ("X " * 301 + "a", "300 temporal operators"),
        ("F(a & " + "X " * 20 + "last)", "the limit of"),
    ],
)
def test_refusals(formula, message):
    with pytest.raises(InputError, match=message):
        compile_ltlf(formula, ALPHABET)
