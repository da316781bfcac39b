"""ucbvi and kl-ucbvi against rlberry's UCBVI, and how `solve` scales. The first run installs the peer in .peer-venv."""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from common import ROOT, check, cpu_seconds, in_turn, peak_megabytes
from gym_nmrdp import NMRDP, TaskWarning, make_task, solve
from nmrdp_agents import ucbvi
from nmrdp_baselines import run

AGENTS = "ucbvi", "kl-ucbvi"
PEER = ROOT / ".peer-venv"
PEER_NEEDS = "gymnasium==0.29.1 numpy scipy pandas matplotlib dill pyyaml tqdm docopt-ng adastop numba"


def install_peer() -> None:
    if not (PEER / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", PEER], check=True)
        pip = [PEER / "bin/pip", "install", "-q"]
        subprocess.run([*pip, *PEER_NEEDS.split()], check=True)
        peer = "rlberry==0.7.3", "rlberry-scool==0.7.3"  # they declare Python < 3.13, but their UCBVI runs on ours
        subprocess.run([*pip, "--no-deps", "--ignore-requires-python", *peer], check=True)
        (PEER / "ready").touch()


def our_rate(agent: str, task: NMRDP) -> float:
    episodes = 2000
    run(agent, task, 2)  # compiling is not timed, for the peer either
    return episodes / cpu_seconds(partial(run, agent, task, episodes), repeats=1)


def peer_rate(task: NMRDP, episodes: int) -> float:
    """The peer gets the product as a dense MDP."""
    world, machine, out = task.world, task.machine, task.world.outcomes
    U, A = machine.n_states, task.n_actions
    transitions, reward = (
        np.zeros((task.n_states * U, A, task.n_states * U)),
        np.zeros((task.n_states * U, A)),
    )
    for u in range(U):
        here = world.pairs // A * U + u, world.pairs % A
        np.add.at(transitions, (*here, out.next_state * U + machine.next_state[u, out.label]), out.probability)
        np.add.at(reward, here, out.probability * machine.reward[u, out.label])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.npz"
        np.savez(
            path,
            transitions=transitions,
            reward=reward,
            start=world.initial.argmax() * U,
            horizon=task.horizon,
        )
        command = [PEER / "bin/python", ROOT / "benchmarks/peer_ucbvi.py", path, str(episodes)]
        return float(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.split()[-1])


def mean_regret(task: NMRDP) -> float:
    return float(np.mean([run("ucbvi", task, 2000, seed).total for seed in range(5)]))


def sequence(size: int, horizon: int) -> NMRDP:
    return make_task("NMRDP-Sequence-v0", size=size, sequence="abac", horizon=horizon)


def large_grid(size: int) -> NMRDP:
    with warnings.catch_warnings(action="ignore", category=TaskWarning):  # too far to be paid, and the work is the same
        return sequence(size, 100)


def solve_large() -> None:
    solve(large_grid(159))


def main() -> bool:
    install_peer()
    met = []
    for size, horizon, peer_episodes, targets in ((3, 30, 2000, (20, 3)), (10, 100, 50, (100, 20))):
        task = sequence(size, horizon)
        theirs, *ours = in_turn(
            partial(peer_rate, task, peer_episodes), *(partial(our_rate, x, task) for x in AGENTS), rounds=3
        )
        for agent, rate, target in zip(AGENTS, ours, targets, strict=True):
            what = f"{agent}, {4 * size**2} product states: {rate:,.0f} episodes/s over rlberry's {theirs:,.1f}"
            met.append(check(what, rate / theirs, at_least=target))
        with patch.object(ucbvi, "REPLAN_GROWTH", 0.0):
            eager = mean_regret(task)
        met.append(
            check("ucbvi's regret over that with a plan for every episode", mean_regret(task) / eager, at_most=1.1)
        )

    small, large = large_grid(50), large_grid(159)
    times = in_turn(*(partial(cpu_seconds, partial(solve, task)) for task in (small, large)))
    each = [time / len(task.world.outcomes.label) for time, task in zip(times, (small, large), strict=True)]
    what = f"solve, time per outcome at 101,124 product states ({times[1]:.2f} s) over that at 10,000"
    met.append(check(what, each[1] / each[0], at_most=1.5))
    met.append(check("solve at 101,124 product states, peak MB", peak_megabytes(solve_large), at_most=1000))
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
