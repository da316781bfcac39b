"""machine-psrl on the tasks that it must learn, and tree-ucb beside the lower bound."""

import math
import sys
from functools import partial

import numpy as np

from common import ROOT, check, in_parallel, print_table, run_parts
from gym_nmrdp import make_task
from nmrdp_baselines import run
from plots import draw, panels, save

sys.path.append(str(ROOT / "tests"))
from hard_tasks import HARD_TASKS

TASKS = {
    "Sequence abac": partial(make_task, "NMRDP-Sequence-v0", sequence="abac"),
    **{name: partial(make_task, f"NMRDP-{name}-v0") for name in ("Office", "Coffee", "RiverSwim")},
    **{make.__name__.replace("_", " "): make for make in HARD_TASKS},
}
LOCK_NOISE, GAPS, LOCK_SEEDS = 0.25, [2.0**-i for i in range(7)], range(3)


def learn(make, seed: int) -> tuple[float, float]:
    """The regret, and the final gap as a share of what uniform play loses."""
    result = run("machine-psrl", make(), 5000, seed, "trajectory")
    return result.total, result.final_gap / (result.optimal_value - result.uniform_value)


def tasks() -> bool:
    found = np.reshape(in_parallel(learn, [(make, seed) for make in TASKS.values() for seed in range(3)]), (-1, 3, 2))
    rows = ((name, f"{np.median(x[:, 0]):,.0f}", f"{x[:, 1].max():.1%}") for name, x in zip(TASKS, found, strict=True))
    print_table(("task", "median regret", "worst final gap"), rows)
    return check("worst final gap", found[..., 1].max(), at_most=0.1)


def random_tasks(first: int) -> bool:
    seeds = range(first, first + 20)
    makers = [partial(make_task, "NMRDP-Random-v0", states=4 + seed % 3, machine_seed=seed) for seed in seeds]
    totals, shares = np.transpose(in_parallel(learn, [(make, 0) for make in makers]))
    print(f"Random {seeds}: median regret {np.median(totals):,.0f}, worst final gap {shares.max():.1%}")
    return check("tasks within 10%", np.sum(shares <= 0.1), at_least=18)


def random() -> bool:
    return random_tasks(0)


def held_out() -> bool:
    """No choice in machine-psrl may be made by looking at these."""
    return random_tasks(1000)


def lock_regret(constants: str, length: int, episodes: int, gap: float, seed: int) -> float:
    task = make_task("NMRDP-Lock-v0", length=length, gap=gap, code_seed=seed)
    return run(
        "tree-ucb", task, episodes, seed, "trajectory", LOCK_NOISE, constants=constants, delta=1 / episodes
    ).total


def worst_over_gaps(constants: str, cases: list[tuple[int, int]]) -> np.ndarray:
    """[seeds, cases], each case at the gap whose mean regret is the largest."""
    calls = [(constants, *case, gap, seed) for case in cases for gap in GAPS for seed in LOCK_SEEDS]
    totals = np.reshape(in_parallel(lock_regret, calls), (len(cases), len(GAPS), -1))
    return totals[np.arange(len(cases)), totals.mean(axis=2).argmax(axis=1)].T


def lock() -> None:
    studies = {
        "episodes K, with 16 codes": [(4, 1000 * 2**i) for i in range(6)],
        "codes W, with 16,000 episodes": [(length, 16_000) for length in range(4, 10)],
    }
    (figure, all_axes), rows = panels(1, 2), []
    for axes, (title, cases) in zip(all_axes, studies.items(), strict=True):
        H, K = np.transpose(cases)
        W = 2**H
        x = (K if title.startswith("episodes") else W).tolist()
        slopes = [
            draw(axes, x, worst_over_gaps(constants, cases), f"tree-ucb, {constants}", look)
            for look, constants in enumerate(("theory", "tuned"))
        ]
        lower = np.maximum(np.minimum(K / 4, LOCK_NOISE * np.sqrt(W * K) / 8), np.minimum(K, W - 1) / 2)
        upper = H * (W + 1) + 4 * math.sqrt(2) * LOCK_NOISE * np.sqrt(W * K * np.log(2.0 * W * K**2))
        draw(axes, x, upper[None], "upper bound (Theorem 2)", 2, "--")
        draw(axes, x, lower[None], "lower bound (Theorem 1)", 6, "--")
        axes.set(xlabel=title, ylabel="worst regret over the gaps")
        rows.append((title, *slopes))
    save(figure, "lock-regret")
    print_table(("exponent in", "theory constants", "tuned constants"), rows)


if __name__ == "__main__":
    sys.exit(not run_parts(tasks, random, held_out, lock))
