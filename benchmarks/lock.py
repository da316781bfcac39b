"""tree-ucb on the lock, between its two bounds."""

import math

import numpy as np

from common import in_parallel, print_table
from gym_nmrdp import make_task
from nmrdp_baselines import run
from plots import draw, panels, save

LOCK_NOISE, GAPS, LOCK_SEEDS = 0.25, [2.0**-i for i in range(7)], range(3)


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


def main() -> None:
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
    main()
