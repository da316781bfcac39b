"""fit_machine against AALpy's EDSM. The argument is a folder of Abbadingo samples, with their minimal.csv."""

import csv
import sys
from pathlib import Path

import numpy as np

from common import check, print_table
from gym_nmrdp import read_log
from nmrdp_agents import fit_machine
from nmrdp_agents.inference.mealy import edsm


def edsm_says(dfa, word, majority: bool) -> bool:
    """Where its partial automaton has no edge, EDSM gets the commoner class."""
    state = dfa.initial_state
    for letter in word.tolist():
        if letter not in state.transitions:
            return majority
        state = state.transitions[letter]
    return bool(state.is_accepting)


def main(folder: Path) -> bool:
    rows, accuracies, small = [], [], 0
    for entry in csv.DictReader((folder / "minimal.csv").read_text().splitlines()):
        log, minimal = read_log(folder / entry["file"]), int(entry["minimal_states"])
        words, scores, L = log.words, log.scores, len(log.alphabet)
        test, train = np.split(np.random.default_rng(0).permutation(len(words)), [len(words) // 5])
        machine = fit_machine([words[i] for i in train], scores[train], L)
        dfa = edsm([(tuple(words[i].tolist()), bool(scores[i])) for i in train], "dfa")
        ours = np.mean([(machine.total(words[i]) > 0.5) == scores[i] for i in test])
        theirs = np.mean([edsm_says(dfa, words[i], scores[train].mean() > 0.5) == scores[i] for i in test])
        whole = fit_machine(words, scores, L)
        consistent = bool(np.allclose([whole.total(word) for word in words], scores, atol=1e-6))
        small += consistent and whole.n_states <= minimal
        accuracies.append((ours, theirs))
        rows.append((entry["file"], f"{ours:.1%}", f"{theirs:.1%}", minimal, whole.n_states, consistent))
    print_table(("sample", "held out: fit_machine", "EDSM", "minimal DFA", "states found", "consistent"), rows)
    ours, theirs = np.mean(accuracies, axis=0)
    met = [check(f"mean held-out accuracy, {ours:.2%} less EDSM's {theirs:.2%}", ours - theirs, at_least=1e-9)]
    return all([*met, check("consistent and no larger than the minimal DFA", small, at_least=10)])


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1])))
