"""The agents with a guarantee, with the constants of their proofs, against the targets."""

import sys

import numpy as np

from common import ROOT, check, in_parallel, print_table, run_parts
from gym_nmrdp import make_task
from nmrdp_baselines import run

sys.path.append(str(ROOT / "tests"))
from hard_tasks import HARD_TASKS

SEQUENCE, NOISES = "NMRDP-Sequence-v0", (0, 0.1, 0.3)
THEORY = {"constants": "theory"}
CASES = (  # agent, feedback, options, and the most that the median regret may be at each noise
    ("kl-ucbvi", "step", {}, {0: 80}),
    ("kl-ucbvi", "step", {"shared": False}, {0: 230}),
    ("kl-ts", "trajectory", {}, {0: 150, 0.1: 500}),
    ("ts", "trajectory", THEORY, {0: 100, 0.1: 400}),
    ("oful", "trajectory", THEORY, {0: 100}),
    ("probe-ts", "trajectory", {}, {0: 1500}),
)
SUITE = ("Sequence", "Charger", "Coffee", "Lock", "Random", "RiverSwim", "Office")


def total(case: int, noise: float, seed: int) -> float:
    agent, feedback, options, _ = CASES[case]
    return run(agent, SEQUENCE, 2000, seed, feedback, noise, **options).total


def sequence() -> bool:
    calls = [(case, noise, seed) for case in range(len(CASES)) for noise in NOISES for seed in range(10)]
    medians = np.median(np.reshape(in_parallel(total, calls), (len(CASES), len(NOISES), -1)), axis=2)
    rows = list(zip(CASES, medians, strict=True))
    print_table(
        ("agent", "feedback", "options", *NOISES), ((*case[:3], *(f"{x:,.0f}" for x in own)) for case, own in rows)
    )
    met = [
        check(f"{agent} {options}, noise {noise}", own[NOISES.index(noise)], at_most=most)
        for (agent, _, options, targets), own in rows
        for noise, most in targets.items()
    ]
    return all(met)


def outcome(name: str, agent: str, seed: int) -> tuple[float, float]:
    hard = {make.__name__: make for make in HARD_TASKS}
    result = run(agent, hard[name]() if name in hard else make_task(f"NMRDP-{name}-v0"), 5000, seed)
    return result.total, result.final_gap / (result.optimal_value - result.uniform_value)


def tasks() -> bool:
    names = [*SUITE, *(make.__name__ for make in HARD_TASKS)]
    calls = [(name, agent, seed) for name in names for agent in ("kl-ucbvi", "kl-ts") for seed in range(3)]
    found = np.reshape(in_parallel(outcome, calls), (len(names), 2, 3, 2))
    totals, gaps = np.median(found[..., 0], axis=2), found[..., 1].max(axis=2)
    rows = ((name, *(f"{x:,.0f}" for x in totals[i]), *(f"{x:.1%}" for x in gaps[i])) for i, name in enumerate(names))
    print_table(("task", "kl-ucbvi", "kl-ts", "worst final gap of kl-ucbvi", "of kl-ts"), rows)
    return check("the worst final gap", gaps.max(), at_most=0.05)


def certificate() -> bool:
    results = [run("kl-ucbvi", SEQUENCE, 20_000, seed) for seed in range(10)]
    for k in (200, 2000, 20_000):
        bound, regret = np.median([(result.certificate[k - 1], result.regret[k - 1]) for result in results], axis=0)
        print(f"episode {k:,}: certificate {bound:.2f}, regret {regret:.4f}")
    broken = sum((result.certificate < result.regret).sum() for result in results)
    last = max(result.certificate[-1] for result in results)
    return all([check("episodes above their certificate", broken, at_most=0), check("the last one", last, at_most=0.8)])


if __name__ == "__main__":
    sys.exit(not run_parts(sequence, tasks, certificate))
