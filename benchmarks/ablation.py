"""What each part of machine-psrl and its search is worth."""

import itertools
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack, contextmanager
from functools import partial
from unittest.mock import patch

import numpy as np

from common import in_parallel, print_table, run_parts
from gym_nmrdp.machine import MachineTables
from hidden_machine import families, learn, task_named
from nmrdp_agents import fit_machine, machine_psrl
from nmrdp_agents.hidden import base_terms, conjectures, prizes, replays
from nmrdp_agents.inference import moves, rounds, search


def _without_shunning():
    return patch.object(conjectures.Conjectures, "_shunned_and_toured", _all_toured)


def _ignoring(owner: object, name: str, instead: Callable[..., object]):
    """The mechanism still makes its draws, so that the two runs of a pair are the same until it first acts."""
    mechanism = getattr(owner, name)

    def ignored(*arguments: object) -> object:
        mechanism(*arguments)
        return instead(*arguments)

    return _setting(owner, name, ignored)


@contextmanager
def _without_shortcuts():
    """And without the two moves by which the search adopts them."""
    unchanged = patch.object(machine_psrl, "with_shortcuts", lambda machine, *_: machine)
    with unchanged, patch.object(moves, "MOVES", moves.COMMUTE):
        yield


def _all_toured(own: conjectures.Conjectures) -> list[np.ndarray]:
    return np.split(own._rng.permutation(own._letters), [0])


def _unshared_stake():
    """Every machine has the stake of one with twelve states."""
    shared = conjectures.Conjectures._stake

    def stake(own: conjectures.Conjectures, machine: MachineTables, played: int) -> float:
        return shared(own, machine, played) * len(machine.next_state) / 12

    return patch.object(conjectures.Conjectures, "_stake", stake)


def _no_machine(n_labels: int, draws: np.ndarray) -> np.ndarray:
    return np.zeros((1, n_labels), np.int64)


def _setting(owner: object, name: str, value: object):
    return partial(patch.object, owner, name, value)


LEFT_OUT = {
    "probes": _setting(machine_psrl, "with_probe", lambda _, machine, lenient: machine),
    "shunning": _without_shunning,
    "varying good episodes": _setting(conjectures, "VARIED", 0.0),
    "trials": _setting(machine_psrl, "with_trials", lambda plan, *_: plan),
    "sums of machines": _setting(moves, "goal", _no_machine),
    "leaps": _setting(search.Search, "leap", lambda own, heeded: own.climb()),
    "detours": _ignoring(machine_psrl, "with_detour", lambda machine, *_: machine),
    "doubt of small prizes": _setting(prizes, "MOST_DOUBT", 1.0),
    "sharing the stake": _unshared_stake,
    "base rewards": _setting(base_terms, "NEW_TERMS", 0),
    "leaps on logs": _setting(rounds, "MAX_LEAPT", 0),
    "shortcuts": _without_shortcuts,
    "replays": _ignoring(replays.Replays, "probe", lambda *_: None),
    "leaps on many words": _setting(search, "SKETCHED_WORDS", search.WORKING_WORDS),
}

PRODUCTS = ["product", "shifts", "ovens"]
GRADED = ["barter", "patience", "foundry", "crafting", "blocks", "counter"]
GRADED += ["passwords", "districts", "interrupts", "expedition", "ferry", "subroutines"]

# Mechanisms, the kinds of task that they are meant for, the seeds for each kind, and the episodes if not 2,000.
STUDIES = [
    (["base rewards"], ["action_costs"], 6),
    (["probes"], ["counter"], 6),
    (["shunning"], ["Office", "reach_avoid"], 6),
    (["varying good episodes"], ["counter", "workshop"], 8),
    (["trials"], ["Sequence", "RiverSwim", "Office"], 20),
    (["sums of machines"], PRODUCTS, 8),
    (["replays"], ["combination"], 24),
    (["detours", "doubt of small prizes", "sharing the stake", "leaps", "replays", "shortcuts"], GRADED, 8, 5000),
]


@contextmanager
def _without(left_out: Iterable[str]):
    with ExitStack() as stack:
        for name in left_out:
            stack.enter_context(LEFT_OUT[name]())
        yield


def ablated(left_out: tuple[str, ...], name: str, seed: int, episodes: int) -> tuple[float, float, float]:
    with _without(left_out):
        return learn("machine-psrl", name, episodes, seed)


def agent() -> None:
    rows = (row for study in STUDIES for row in _studied(*study))
    print_table(("left out", "regret, over that with it", "pairs of runs", "ending above 2%", "and with it"), rows)


def _studied(mechanisms: list[str], kinds: list[str], seeds: int, episodes: int = 2000) -> Iterable[tuple[object, ...]]:
    """Each task is run twice, and each mechanism is left out of one of the two runs. The ways to share them out take
    turns, so that every pair tells of every mechanism. In a family, the seed also chooses the task."""
    in_families = {make.__name__ for make in families.SEEN}
    runs = [(f"{kind} {seed}" if kind in in_families else kind, seed) for kind in kinds for seed in range(seeds)]
    ways = [(0, *others) for others in itertools.product((0, 1), repeat=len(mechanisms) - 1)]
    lacking = np.resize(ways, (len(runs), len(mechanisms)))  # which run of each pair lacks each mechanism
    calls = [
        (tuple(itertools.compress(mechanisms, way == side)), *each, episodes)
        for way, each in zip(lacking, runs, strict=True)
        for side in (0, 1)
    ]
    regrets, gaps, _ = np.reshape(in_parallel(ablated, calls), (-1, 2, 3)).transpose(2, 0, 1)
    effects, squares = np.linalg.lstsq(1.0 - 2 * lacking, np.log(regrets[:, 0] / regrets[:, 1]))[:2]
    error = np.sqrt(squares[0] / (len(runs) - len(mechanisms)) / len(runs))  # the ways are orthogonal
    for name, effect, side in zip(mechanisms, effects, lacking.T, strict=True):
        mean, low, high = np.exp(effect + np.array([0, -error, error]))
        failed = (np.sum(gaps[range(len(runs)), x] > 0.02) for x in (side, 1 - side))
        yield name, f"{mean:.2f} [{low:.2f}, {high:.2f}]", len(runs), *failed


def unexplained(left_out: tuple[str, ...], name: str, seed: int, count: int) -> float:
    """The share of the variance of 500 true totals that a machine leaves, if fitted to others with noise 0.1."""
    true, rng = task_named(name).machine, np.random.default_rng(seed)
    words = rng.integers(true.n_labels, size=(count + 500, 24))
    totals = np.array([true.total(word) for word in words])
    with _without(left_out):
        fitted = fit_machine(words[:count], rng.normal(totals[:count], 0.1), true.n_labels, max_states=64)
    return np.mean(([fitted.total(word) for word in words[count:]] - totals[count:]) ** 2) / totals.var()


def _print_unexplained(mechanisms: list[str], names: list[str], count: int) -> None:
    calls = [(x, name, seed, count) for seed, name in enumerate(names) for x in ((), *zip(mechanisms))]
    shares = np.reshape(in_parallel(unexplained, calls), (len(names), -1))
    rows = ((x, task_named(x).machine.n_states, *map("{:.2%}".format, y)) for x, y in zip(names, shares, strict=True))
    print_table(("task", "states", "variance left", *(f"without {name}" for name in mechanisms)), rows)


def sums() -> None:
    """What sums of machines are worth on logs of random words."""
    _print_unexplained(["sums of machines"], [f"product {seed}" for seed in range(4)], 1000)


def logs() -> None:
    """The same for leaps."""
    kinds = "random_table", "stack", "tennis", "bazaar", "switchboard", "sorting"
    _print_unexplained(["leaps on many words", "leaps on logs"], [f"{kind} 0" for kind in kinds], 2000)


if __name__ == "__main__":
    sys.exit(not run_parts(agent, sums, logs))
