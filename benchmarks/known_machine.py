"""How the regret of the agents that know the machine grows, and how wide their confidence regions are."""

import math
import sys

import numpy as np

from common import ROOT, in_parallel, print_table, run_parts
from gym_nmrdp import NMRDP, Policy, make_task
from gym_nmrdp.env.sampling import play
from nmrdp_agents import Episode
from nmrdp_baselines import run
from plots import draw, panels, save

AGENTS, SEEDS = ("ucbvi", "ucbvi-rm", "psrl", "oful", "ts", "ucbvi-ts"), range(8)
PER_STEP = AGENTS[:3]
USUAL = {"copies": 1, "horizon": 30, "noise": 0.3, "episodes": 2000}
EPISODES = (1000, 2000, 4000, 8000, 16_000)
VARIED = {"copies": (1, 2, 4, 8), "horizon": (15, 30, 60, 120), "noise": (0.1, 0.3, 1, 3)}
TITLES = "episodes K", "machine states U", "horizon H", "noise on an episode's total"


def inflated(copies: int, horizon: int) -> NMRDP:
    return make_task("NMRDP-Sequence-v0", copies=copies, horizon=horizon)


def cumulative(agent: str, seed: int, changes: dict) -> np.ndarray:
    """Per-step noise is scaled so that every agent's total is equally noisy."""
    copies, horizon, noise, episodes = (USUAL | changes).values()
    shown = ("step", noise / math.sqrt(horizon)) if agent in PER_STEP else ("trajectory", noise)
    return run(agent, inflated(copies, horizon), episodes, seed, *shown).regret.cumsum()


def curves(agent: str, **changes: object) -> np.ndarray:
    return np.array(in_parallel(cumulative, [(agent, seed, changes) for seed in SEEDS]))


def growth() -> None:
    (figure, all_axes), rows, ends = panels(2, 2), [], np.array(EPISODES) - 1
    for look, agent in enumerate(AGENTS):
        row = [draw(all_axes[0], EPISODES, curves(agent, episodes=EPISODES[-1])[:, ends], agent, look)]
        for axes, (name, values) in zip(all_axes[1:], VARIED.items(), strict=True):
            calls = [(agent, seed, {name: value}) for seed in SEEDS for value in values]
            totals = np.array(in_parallel(cumulative, calls))[:, -1].reshape(len(SEEDS), -1)
            row.append(draw(axes, [3 * x if name == "copies" else x for x in values], totals, agent, look))
        rows.append((agent, *row, ", ".join(f"{total:.0f}" for total in totals.mean(axis=0))))
    for axes, title in zip(all_axes, TITLES, strict=True):
        axes.set(xlabel=title, ylabel="cumulative regret")
    save(figure, "known-machine", ROOT / "results")
    print_table(("agent", *(f"exponent in {x}" for x in ("K", "U", "H", "noise")), "regret at each noise"), rows)


def region_widths(copies: int, seed: int) -> list[float]:
    """The number of features, then each region's width for a typical trajectory and for the policy played.

    Both regions come from one regression, on a batch of 1,023 uniformly random episodes with noise 1.
    """
    task, rng, delta = inflated(copies, 30), np.random.default_rng(seed), 0.05
    uniform = Policy.uniform(task.horizon, task.n_states, task.n_actions, task.n_labels)
    options = {"candidates": [uniform], "constants": "theory", "delta": delta}
    agent = run("elimination", task, 1016 + 1023, seed, "trajectory", 1.0, **options).learner
    ridge = agent.ridge
    ellipsoid = math.sqrt(ridge.information() + 2 * math.log(1 / delta)) + math.sqrt(ridge.penalty * ridge.size)
    episodes = (Episode(*play(task, uniform, rng)[:3], 0.0) for _ in range(2000))
    whitened = np.array([ridge.whiten(agent.features.of_episode(episode)) for episode in episodes])
    lengths, of_mean = np.linalg.norm(whitened, axis=1), np.linalg.norm(whitened.mean(axis=0))
    typical, root_mean_square = np.median(lengths), np.sqrt(np.mean(lengths**2))
    return [
        ridge.size,
        ellipsoid * typical,
        agent.radius * typical,
        ellipsoid * of_mean,
        agent.radius * root_mean_square,
    ]


def widths() -> None:
    found = np.array([[region_widths(copies, seed) for copies in (1, 2, 4, 8, 16)] for seed in range(4)])
    (figure, all_axes), sizes = panels(1, 2), found[0, :, 0].tolist()
    for number, (axes, title) in enumerate(zip(all_axes, ("a trajectory's return", "a policy's value"), strict=True)):
        for look, name in enumerate(("ellipsoid", "trajectory-wise region")):
            draw(axes, sizes, found[:, :, 1 + 2 * number + look], name, look)
        axes.set(xlabel="features d", ylabel=f"width for {title}")
    save(figure, "widths")
    columns = "d", "trajectory: ellipsoid", "trajectory-wise", "policy: ellipsoid", "trajectory-wise"
    print_table(columns, ([f"{x:.3g}" for x in row] for row in found.mean(axis=0)))


if __name__ == "__main__":
    sys.exit(not run_parts(growth, widths))
