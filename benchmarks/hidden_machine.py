"""machine-psrl on machines of real size."""

import sys
import time
from functools import partial

import numpy as np

from common import ROOT, check, in_parallel, print_table, run_parts
from gym_nmrdp import make_task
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


def learn(
    agent: str, name: str, episodes: int, seed: int = 0, feedback: str = "trajectory", noise: float = 0.1, wide: int = 2
):
    """Told `wide` times the range: the regret, the final gap as a share of what uniform play loses, and CPU time."""
    task, started = task_named(name), time.process_time()
    result = run(agent, task, episodes, seed, feedback, noise, reward_range=families.widened_range(task, wide))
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


def bounds() -> None:
    """What a loose bound on the rewards costs."""
    cases, widths = [(x, name) for name in ("Sequence", "errands 1") for x in ("machine-psrl", "ucbvi-ts")], (1, 2, 10)
    calls = [(*case, 2000, seed, "trajectory", 0.1, wide) for case in cases for wide in widths for seed in range(5)]
    medians = np.median(np.reshape(in_parallel(learn, calls), (len(cases), len(widths), 5, 3))[..., 0], axis=2)
    print_table(("agent", "task", *widths), ((*case, *np.round(own)) for case, own in zip(cases, medians, strict=True)))


if __name__ == "__main__":
    sys.exit(not run_parts(seen, later, unseen, memory, sequence, bounds))
