"""Regret and cost on NMRDP-Sequence-v0 with default options, against the targets."""

import sys
import time
from functools import partial

import numpy as np

from common import check, cpu_seconds, in_parallel, in_turn, peak_megabytes, print_table, run_parts
from nmrdp_agents import Trainer
from nmrdp_baselines import run
from nmrdp_baselines.experiment.catalog import constructor

TASK, EPISODES = "NMRDP-Sequence-v0", 2000
TARGETS = {  # agent, feedback and noise: the most that the median regret may be
    ("uniform", "step", 0): None,
    ("ucbvi-markov", "step", 0): None,
    ("ucbvi", "step", 0): 300,
    ("ucbvi-rm", "step", 0): 100,
    ("psrl", "step", 0): 100,
    ("dqn-revealed", "step", 0): 1300,
    ("ppo-revealed", "step", 0): 500,
    ("recurrent-ppo", "step", 0): 2200,
    ("oful", "trajectory", 0): 100,
    ("ts", "trajectory", 0): 100,
    ("ucbvi-ts", "trajectory", 0): 200,
    ("ucbvi-ts", "trajectory", 0.3): None,
    ("machine-psrl", "trajectory", 0.3): 200,
    ("recurrent-ppo", "trajectory", 0.3): None,
}


def measure(agent: str, feedback: str, noise: float, seed: int) -> tuple[float, float, float]:
    run(agent, TASK, 40, seed, feedback, noise)  # compiling and importing are not timed
    started = time.process_time()
    result = run(agent, TASK, EPISODES, seed, feedback, noise)
    return result.total, result.final_gap, time.process_time() - started


def regret() -> bool:
    calls = [
        (*case, seed) for case in TARGETS for seed in range(3 if issubclass(constructor(case[0]), Trainer) else 10)
    ]
    found = dict(zip(calls, in_parallel(measure, calls), strict=True))
    medians = {case: np.median([found[call] for call in calls if call[:3] == case], axis=0) for case in TARGETS}
    print_table(
        ("agent", "feedback", "noise", "regret", "final gap", "CPU seconds"),
        ((*case, f"{total:,.0f}", f"{gap:.3f}", f"{seconds:.2g}") for case, (total, gap, seconds) in medians.items()),
    )
    met = [check(f"{case}: regret", medians[case][0], at_most=most) for case, most in TARGETS.items() if most]
    ours, rival = (medians[agent, "trajectory", 0.3][2] for agent in ("machine-psrl", "recurrent-ppo"))
    return all([*met, check("machine-psrl's time over recurrent-ppo's", ours / rival, at_most=0.2)])


def cost() -> bool:
    def seconds(agent: str, episodes: int, noise: float = 0.0, repeats: int = 1) -> float:
        feedback = "trajectory" if noise else "step"
        return cpu_seconds(partial(run, agent, TASK, episodes, 0, feedback, noise), repeats)

    met = []
    for agent in ("ucbvi-rm", "psrl", "ts", "ucbvi-ts"):
        reference, own = in_turn(partial(seconds, "ucbvi", 10_000), partial(seconds, agent, 10_000))
        met.append(check(f"{agent}'s speed over ucbvi's", reference / own, at_least=1 / 3))
        growth = peak_megabytes(run, agent, TASK, 210_000) - peak_megabytes(run, agent, TASK, 10_000)
        # The record is 16 bytes an episode, and the rest allows for the allocator.
        met.append(check(f"{agent}'s bytes for each further episode", growth * 2**20 / 200_000, at_most=24))
    short, long = seconds("machine-psrl", EPISODES, 0.3, 2), seconds("machine-psrl", 10 * EPISODES, 0.3)
    return all([*met, check("machine-psrl's time for ten times the episodes", long / short, at_most=12)])


if __name__ == "__main__":
    sys.exit(not run_parts(regret, cost))
