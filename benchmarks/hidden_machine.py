"""machine-psrl on machines of real size, and what each of its parts is worth."""

import sys
import time
from contextlib import contextmanager, nullcontext
from functools import partial
from unittest.mock import patch

import numpy as np

from common import ROOT, check, in_parallel, print_table, run_parts
from gym_nmrdp import make_task
from nmrdp_agents import fit_machine, machine_psrl
from nmrdp_agents.hidden import base_terms, conjectures, replays
from nmrdp_agents.inference import moves, rounds, search, sketch
from nmrdp_baselines import run

sys.path.append(str(ROOT / "tests"))
import families
import hard_tasks
from unseen_families import UNSEEN


def task_named(name: str):
    """A built-in task, one of hard_tasks.py, or a family and a seed."""
    kind, *seed = name.split()
    makers = vars(hard_tasks) | {make.__name__: make for make in (*families.SEEN, *UNSEEN)}
    make = makers.get(kind, partial(make_task, f"NMRDP-{kind}-v0"))
    return make(*map(int, seed))


def learn(agent: str, name: str, episodes: int, seed: int = 0, feedback: str = "trajectory", noise: float = 0.1):
    """Told twice the range: the regret, the final gap as a share of what uniform play loses, and the CPU time."""
    task, started = task_named(name), time.process_time()
    result = run(agent, task, episodes, seed, feedback, noise, reward_range=families.twice_the_range(task))
    return result.total, result.final_gap / (result.optimal_value - result.uniform_value), time.process_time() - started


def beside_ucbvi_ts(names: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """machine-psrl's regret over that of ucbvi-ts, and its final gaps."""
    calls = [(agent, name, 5000) for name in names for agent in ("machine-psrl", "ucbvi-ts")]
    ours, told = np.reshape(in_parallel(learn, calls), (-1, 2, 3)).transpose(1, 2, 0)
    sizes = [task_named(name).machine.n_states for name in names]
    rows = (
        (name, size, f"{total:,.0f}", f"{total / other:.1f}", f"{gap:.1%}", f"{seconds:.0f}")
        for name, size, total, gap, seconds, other in zip(names, sizes, *ours, told[0], strict=True)
    )
    print_table(("task", "states", "regret", "over ucbvi-ts's", "final gap", "CPU seconds"), rows)
    return ours[0] / told[0], ours[1]


def seen() -> None:
    """New tasks from the families that tuning used."""
    beside_ucbvi_ts([f"{make.__name__} {seed}" for make in families.SEEN for seed in (5, 6)])


def later() -> None:
    """Families that were each held out once, and then used to find faults and to judge mechanisms."""
    beside_ucbvi_ts([f"{make.__name__} {seed}" for make in families.LATER for seed in range(3)])


def unseen() -> bool:
    ratios, gaps = beside_ucbvi_ts([f"{make.__name__} {seed}" for make in UNSEEN for seed in range(3)])
    met = [check("worst final gap", gaps.max(), at_most=0.02), check("median ratio", np.median(ratios), at_most=2.5)]
    return all([*met, check("worst ratio", ratios.max(), at_most=6)])


def memory() -> bool:
    cases = [(x, name) for name in ("Recall", "Orders") for x in ("machine-psrl", "window-ts", "ucbvi-markov")]
    calls = [
        (x, name, 5000, seed, "step" if "markov" in x else "trajectory", 0) for x, name in cases for seed in range(3)
    ]
    gaps = np.reshape(in_parallel(learn, calls), (len(cases), 3, 3))[..., 1]
    ours = [
        check(f"{case}: worst final gap", x.max(), at_most=0.03) for case, x in zip(cases[::3], gaps[::3], strict=True)
    ]
    others = [(case, x.min()) for case, x in zip(cases, gaps, strict=True) if case[0] != "machine-psrl"]
    return all(ours + [check(f"{case}: best final gap", gap, at_least=0.3) for case, gap in others])


def sequence() -> bool:
    """From noisy totals, and from preferences."""
    agents, shown = ("ucbvi-ts", "window-ts", "machine-psrl"), (("trajectory", 0.3), ("preference", 0.5))
    calls = [(agent, "Sequence", 2000, seed, *how) for agent in agents for how in shown for seed in range(10)]
    medians = np.median(np.reshape(in_parallel(learn, calls), (3, 2, 10, 3))[..., 0], axis=2)
    print_table(("agent", *shown), ((agent, *np.round(own)) for agent, own in zip(agents, medians, strict=True)))
    met = [check("machine-psrl over ucbvi-ts, from totals", medians[2, 0] / medians[0, 0], at_most=2)]
    met.append(check("ucbvi-ts, from preferences", medians[0, 1], at_most=300))
    return all([*met, check("machine-psrl, from preferences", medians[2, 1], at_most=700)])


def _without_shunning():
    return patch.object(conjectures.Conjectures, "_shunned_and_toured", _all_toured)


@contextmanager
def _without_shortcuts():
    """And without the two moves by which the search adopts them."""
    unchanged = patch.object(machine_psrl, "with_shortcuts", lambda machine, *_: machine)
    with unchanged, patch.object(moves, "MOVES", moves.COMMUTE):
        yield


@contextmanager
def _without_hints():
    """With more random steps, so that a leap takes at least as long."""
    none = patch.object(sketch, "hints", lambda *_: np.zeros((0, 3), np.int64))
    with none, patch.object(sketch, "STEPS", 2 * sketch.STEPS):
        yield


def _all_toured(own: conjectures.Conjectures) -> list[np.ndarray]:
    return np.split(own._rng.permutation(own._letters), [0])


def _no_machine(n_labels: int, draws: np.ndarray) -> np.ndarray:
    return np.zeros((1, n_labels), np.int64)


def _setting(owner: object, name: str, value: object):
    return partial(patch.object, owner, name, value)


GRADED = "barter", "weighing", "blocks", "foundry", "patience", "crafting"  # a longer word pays more

# Each mechanism, how to leave it out, and the kinds of task that it is meant for.
ABLATIONS = {
    "probes": (_setting(machine_psrl, "with_probe", lambda _, machine, lenient: machine), "counter"),
    "shunning": (_without_shunning, "Office", "reach_avoid"),
    "varying good episodes": (_setting(conjectures, "VARIED", 0.0), "counter", "workshop"),
    "trials": (_setting(machine_psrl, "with_trials", lambda plan, *_: plan), "Sequence", "RiverSwim", "Office"),
    "sums of machines": (_setting(moves, "goal", _no_machine), "product", "workshop"),
    "leaps": (_setting(search.Search, "leap", lambda own, heeded: own.climb()), "stages", "guarded"),
    "detours": (_setting(machine_psrl, "with_detour", lambda machine, *_: machine), *GRADED),
    "base rewards": (_setting(base_terms, "NEW_TERMS", 0), "action_costs"),
    "leaps on logs": (_setting(rounds, "MAX_LEAPT", 0),),  # `logs` has its tasks
    "shortcuts": (_without_shortcuts,),  # `long_ablation` has the tasks of these five
    "extending good episodes": (_setting(conjectures, "EXTENDED", 0.0),),
    "replays": (_setting(replays.Replays, "probe", lambda *_: None),),
    "hints": (_without_hints,),
    "leaps on many words": (_setting(search, "SKETCHED_WORDS", search.WORKING_WORDS),),
}


def _without(left_out: str | None):
    return ABLATIONS[left_out][0]() if left_out else nullcontext()


def ablated(left_out: str | None, name: str, episodes: int, seed: int) -> tuple[float, float, float]:
    with _without(left_out):
        return learn("machine-psrl", name, episodes, seed)


def _short_runs(kinds: list[str], seeds: int) -> list[tuple[str, int, int]]:
    """Each is a task, a number of episodes and a seed. In a family, the seed also chooses the task."""
    in_families = {make.__name__ for make in families.SEEN}
    return [(f"{kind} {seed}" if kind in in_families else kind, 2000, seed) for kind in kinds for seed in range(seeds)]


def ablation(seeds: int = 6) -> None:
    _print_ablation({left_out: _short_runs(kinds, seeds) for left_out, (_, *kinds) in ABLATIONS.items() if kinds})


def long_ablation() -> None:
    """These are meant for lasting gaps, which weigh more in a longer run."""
    runs = [(f"{make.__name__} {seed}", 5000, 0) for make in families.LATER for seed in range(3)]
    dense = [each for each in runs if each[0].startswith(("ovens", "tennis", "sorting", "bazaar"))]
    exploring = {"shortcuts": runs[24:48], "detours": runs, "replays": runs, "extending good episodes": runs}
    _print_ablation(exploring | {"hints": dense, "leaps on many words": dense})


def _print_ablation(trials: dict[str, list[tuple[str, int, int]]]) -> None:
    """For each mechanism, the runs to leave it out of."""
    calls = list(dict.fromkeys((x, *each) for name, runs in trials.items() for each in runs for x in (name, None)))
    found, rows = dict(zip(calls, in_parallel(ablated, calls), strict=True)), []
    for left_out, runs in trials.items():
        less, whole = (np.array([found[(x, *each)] for each in runs]) for x in (left_out, None))
        logs = np.log(less[:, 0] / whole[:, 0])
        mean, low, high = np.exp(logs.mean() + np.array([0, -1, 1]) * logs.std(ddof=1) / np.sqrt(len(logs)))
        kinds = ", ".join(dict.fromkeys(name.split()[0] for name, *_ in runs))
        failed = (np.sum(x[:, 1] > 0.02) for x in (less, whole))
        rows.append((left_out, kinds, f"{mean:.2f} [{low:.2f}, {high:.2f}]", len(logs), *failed))
    print_table(("left out", "tasks", "regret over the whole agent's", "runs", "ending above 2%", "and with it"), rows)


def unexplained(left_out: str | None, name: str, seed: int, count: int) -> float:
    """The share of the variance of 500 true totals that a machine leaves, if fitted to others with noise 0.1."""
    true, rng = task_named(name).machine, np.random.default_rng(seed)
    words = rng.integers(true.n_labels, size=(count + 500, 24))
    totals = np.array([true.total(word) for word in words])
    with _without(left_out):
        fitted = fit_machine(words[:count], rng.normal(totals[:count], 0.1), true.n_labels, max_states=64)
    return np.mean(([fitted.total(word) for word in words[count:]] - totals[count:]) ** 2) / totals.var()


def _print_unexplained(left_out: str, names: list[str], count: int) -> None:
    calls = [(x, name, seed, count) for seed, name in enumerate(names) for x in (None, left_out)]
    shares = np.reshape(in_parallel(unexplained, calls), (-1, 2))
    rows = ((x, task_named(x).machine.n_states, *map("{:.2%}".format, y)) for x, y in zip(names, shares, strict=True))
    print_table(("task", "states", f"variance left with {left_out}", "and without"), rows)


def sums() -> None:
    """What sums of machines are worth on logs of random words."""
    _print_unexplained("sums of machines", [f"product {seed}" for seed in range(4)], 1000)


def logs() -> None:
    """The same for leaps."""
    _print_unexplained("leaps on logs", [f"{kind} 0" for kind in ("random_table", "stack", "tennis", "bazaar")], 2000)


if __name__ == "__main__":
    sys.exit(not run_parts(seen, later, unseen, memory, sequence, ablation, long_ablation, sums, logs))
