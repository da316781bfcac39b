"""The speed of the envs, the evaluator and the LTLf compiler."""

import contextlib
import sys
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from common import check, cpu_seconds
from gym_nmrdp import InputError, NMRDPVectorEnv, Policy, compile_ltlf, evaluate, make_task, solve

SEQUENCE = "NMRDP-Sequence-v0"


def single_rate(name: str) -> float:
    steps = 100_000
    env, actions = gym.make(name), np.random.default_rng(0).integers(4, size=steps).tolist()

    def work() -> None:
        env.reset(seed=0)
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return steps / cpu_seconds(work)


def vector_rate(envs: Any, steps: int) -> float:
    actions = np.random.default_rng(0).integers(4, size=(steps, envs.num_envs))
    envs.reset(seed=0)
    return actions.size / cpu_seconds(lambda: [envs.step(row) for row in actions])


def compile_or_refuse(formula: str, names: list[str]) -> None:
    with contextlib.suppress(InputError):
        compile_ltlf(formula, ["", *names])


def main() -> bool:
    ours, theirs = single_rate(SEQUENCE), single_rate("FrozenLake-v1")
    met = [check(f"one env, {ours:,.0f} steps/s over FrozenLake's {theirs:,.0f}", ours / theirs, at_least=2)]
    ours = vector_rate(NMRDPVectorEnv(SEQUENCE, 1024), 3100)
    theirs = vector_rate(gym.make_vec(SEQUENCE, 1024, vectorization_mode="sync"), 62)
    met.append(
        check(f"1,024 copies, {ours:,.0f} steps/s over SyncVectorEnv's {theirs:,.0f}", ours / theirs, at_least=50)
    )

    task = make_task("NMRDP-Office-v0", goal="both", horizon=100)
    uniform = Policy.uniform(100, task.n_states, task.n_actions, task.n_labels)
    solving = cpu_seconds(partial(solve, task), 50)
    for name, policy in (("optimal", solve(task).policy), ("uniform", uniform)):
        ratio = cpu_seconds(partial(evaluate, task, policy), 50) / solving
        met.append(check(f"evaluating Office's {name} policy, over solve", ratio, at_most=2))

    names = [f"p{i}" for i in range(20)]
    for what, formula, limit in (
        ("20 stages in order", "".join(f"F({name} & " for name in names) + "true" + ")" * 20, 2),
        ("refusing 20 stages in any order", " & ".join(f"F {name}" for name in names), 5),
        ("refusing a window of 40 steps", "F(p0 & " + "X " * 40 + "last)", 5),
    ):
        met.append(check(f"{what}, seconds", cpu_seconds(partial(compile_or_refuse, formula, names)), at_most=limit))
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
