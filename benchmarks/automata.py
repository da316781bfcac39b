"""fit_machine against AALpy's EDSM, on words that a DFA accepts or rejects.

python benchmarks/automata.py [--slow]   random DFAs, with exact labels and with 3% of them flipped
python benchmarks/automata.py FOLDER     Abbadingo samples, with their minimal.csv
"""

import csv
import sys
import time
from pathlib import Path

import numpy as np

from common import check, in_parallel, print_table
from gym_nmrdp import read_log
from nmrdp_agents import fit_machine
from nmrdp_agents.inference.mealy import edsm

# States, labels, how words are drawn, and how many are learned from.
CASES = [
    (20, 2, "uniform", 1000),
    (32, 2, "uniform", 2000),
    (64, 2, "uniform", 5000),
    (20, 5, "uniform", 4000),
    (40, 5, "uniform", 10_000),
    (30, 2, "walks", 2000),
    (50, 2, "walks", 4000),
]
SLOW_CASES = [(50, 5, "walks", 6000)]
ENOUGH = 0.01  # a sample is large enough if EDSM gets at most this share wrong
FLIPPED, HELD_OUT, MAX_STATES = 0.03, 1500, 96


def labelled_words(states: int, labels: int, drawn: str, count: int, rng: np.random.Generator):
    """Distinct words. "walks" follow a sparse DFA's edges to an accepting state, and half are then edited."""
    move, accepts = rng.integers(states, size=(states, labels)), rng.random(states) < 0.5
    for state in range(1, states):  # all are reachable
        move[(state - 1) // 2, (state - 1) % 2] = state
    move = rng.permuted(move, axis=1)
    allowed = (rng.random(move.shape) < (1 if drawn == "uniform" else 0.6)) | (move > 2 * np.arange(states)[:, None])
    allowed[np.arange(states), rng.integers(labels, size=states)] = True
    longest, found = int(2 * np.log(states) / np.log(labels)) + 6, {}
    while len(found) < count:
        word, state = [], 0
        for _ in range(rng.integers(1, longest * (1 + (drawn == "walks")) + 1)):
            word.append(int(rng.choice(np.flatnonzero(allowed[state]))))
            state = move[state, word[-1]]
        if drawn == "walks" and not accepts[state]:
            continue
        for _ in range(rng.poisson(3) if drawn == "walks" and rng.random() < 0.5 else 0):
            at = rng.integers(len(word) + 1)
            word[at : at + rng.integers(2)] = rng.integers(labels, size=rng.integers(2)).tolist()
        state, alive = 0, True
        for label in word:
            state, alive = move[state, label], alive and allowed[state, label]
        found[tuple(word)] = float(alive and accepts[state])
    listed = list(found)
    words = [listed[i] for i in rng.permutation(count)]
    return words, np.array([found[word] for word in words])


def ours(words, scores, labels: int):
    machine = fit_machine(words, scores, labels, max_states=MAX_STATES)
    return lambda word: machine.total(word) > 0.5


def theirs(words, scores, _: int):
    """Where its partial automaton has no edge, EDSM gets the commoner class."""
    dfa = edsm([(tuple(map(int, word)), bool(score)) for word, score in zip(words, scores, strict=True)], "dfa")

    def says(word) -> bool:
        state = dfa.initial_state
        for letter in word:
            if letter not in state.transitions:
                return scores.mean() > 0.5
            state = state.transitions[letter]
        return bool(state.is_accepting)

    return says


def trial(learn, words, scores, labels: int, held: int, flipped: float = 0.0) -> tuple[float, float]:
    """The share wrong of the first `held` words, and the CPU time."""
    ours([[0], [1], [0, 1]], [0, 1, 1], 2)  # compiles
    shown = np.abs(scores[held:] - (np.random.default_rng(0).random(len(words) - held) < flipped))
    started = time.process_time()
    says = learn(words[held:], shown, labels)
    seconds = time.process_time() - started
    return float(np.mean([says(word) != score for word, score in zip(words[:held], scores, strict=False)])), seconds


def random_case(case: tuple[int, int, str, int], seed: int) -> tuple[float, ...]:
    data = *labelled_words(*case[:3], case[3] + HELD_OUT, np.random.default_rng(seed)), case[1], HELD_OUT
    exact = *trial(theirs, *data), *trial(ours, *data)
    found = *exact, *(trial(ours, *data, FLIPPED) if exact[0] <= ENOUGH else (np.nan, np.nan))
    print(case, seed, np.round(found, 3), file=sys.stderr, flush=True)
    return found


def random_dfas(cases: list[tuple[int, int, str, int]]) -> bool:
    calls = [(case, seed) for case in cases for seed in (100, 101)]
    found = np.array(in_parallel(random_case, calls))
    rows = (
        (*case, *(f"{wrong:.1%}, {seconds:.1f} s" * (wrong >= 0).item() for wrong, seconds in own.reshape(3, 2)))
        for (case, _), own in zip(calls, found, strict=True)
    )
    print_table(("states", "labels", "words drawn by", "words", "EDSM", "fit_machine", "with 3% flipped"), rows)
    _, their_time, wrong, our_time, flipped, _ = found[found[:, 0] <= ENOUGH].T
    print(f"EDSM gets at most 1% wrong on {len(wrong)} of {len(found)} samples. On those, at worst:")
    met = [check("wrong", wrong.max(), at_most=0.02), check("time over EDSM's", max(our_time / their_time), at_most=3)]
    return all([*met, check("wrong with flips", flipped.max(), at_most=0.05)])


def abbadingo(folder: Path) -> bool:
    errors, small = [], 0
    for entry in csv.DictReader((folder / "minimal.csv").read_text().splitlines()):
        log = read_log(folder / entry["file"])
        order, L = np.random.default_rng(0).permutation(len(log.words)), len(log.alphabet)
        words, scores = [log.words[i] for i in order], log.scores[order]
        errors.append([trial(learn, words, scores, L, len(words) // 5)[0] for learn in (ours, theirs)])
        whole = fit_machine(words, scores, L)
        consistent = bool(np.allclose([whole.total(word) for word in words], scores, atol=1e-6))
        small += consistent and whole.n_states <= int(entry["minimal_states"])
    our_error, their_error = np.mean(errors, axis=0)
    met = check(
        f"share wrong over {len(errors)} samples, where EDSM has {their_error:.2%}", our_error, at_most=their_error
    )
    return all([met, check("consistent and no larger than the minimal DFA", small, at_least=10)])


if __name__ == "__main__":
    if sys.argv[1:] in ([], ["--slow"]):
        sys.exit(not random_dfas(CASES + SLOW_CASES * len(sys.argv[1:])))
    sys.exit(not abbadingo(Path(sys.argv[1])))
