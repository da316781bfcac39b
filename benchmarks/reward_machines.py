"""The field's standard experiment, and what it costs."""

import subprocess
import sys
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from common import IMAGES, ROOT, check, cpu_seconds, in_turn, peak_megabytes, print_table, run_parts
from gym_nmrdp import make_task
from gym_nmrdp.env import NMRDPEnv
from nmrdp_baselines import load_results, plot_regret, run

OFFICE = make_task("NMRDP-Office-v0", goal="both", horizon=1000, discount=0.9)
STEPS = 200_000


def comparison() -> bool:
    folder = ROOT / "results" / "reward-machines"
    command = ["run", ROOT / "benchmarks/reward_machines.toml", "--out", folder]
    subprocess.run([sys.executable, "-m", "nmrdp_baselines.cli", *command], check=True, stdout=subprocess.DEVNULL)
    runs = load_results(folder)
    best = 1 / (1 + np.log(runs["optimal_value"]) / np.log(0.9))  # one reward for each shortest episode
    runs["share"] = [x.earned.sum() / x.steps.sum() for x in runs["result"]] / best
    runs["optimal"] = np.isclose(runs["policy_value"], runs["optimal_value"], rtol=1e-9, atol=0)

    figure = Figure(figsize=(11, 5.3), layout="constrained")
    for axes, (task, own) in zip(figure.subplots(2, 4).flat, runs.groupby("task"), strict=True):
        plot_regret(own, axes).set_title(task, fontsize=10)
        axes.axhline(best[own.index[0]], color="grey", lw=0.7)
        axes.get_legend().remove()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False, handlelength=4)
    figure.savefig(IMAGES / "reward-machines.png", dpi=90)

    shares = runs.pivot_table("share", "task", "agent")
    ended = runs[runs["agent"] == "crm"].groupby("task")["optimal"]
    rows = (
        [task, *(f"{x:.2f}" for x in row), f"{ended.sum()[task]} of {ended.size()[task]}"]
        for task, row in shares.iterrows()
    )
    print_table(["task", *shares, "crm ends optimal"], rows)
    met = [check("Office runs in which crm ends optimal", ended.mean().filter(like="Office").mean(), at_least=1)]
    for world in ("Office", "Craft"):
        mean = shares.filter(like=world, axis=0).mean()
        met += [check(f"{world}, {x} over qlearning", mean[x] / mean["qlearning"], at_least=1) for x in ("crm", "hrm")]
    return all(met)


def bare() -> None:
    env = NMRDPEnv(OFFICE, stop_at_terminal=True)
    env.reset(seed=0)
    for action in np.random.default_rng(0).integers(4, size=STEPS).tolist():
        if env.step(action)[2]:
            env.reset()


def on_craft(agent: str, steps: int) -> None:
    run(agent, make_task("NMRDP-Craft-v0", recipe="gem", discount=0.9), steps=steps, stop_at_terminal=True)


def cost() -> bool:
    learning = partial(run, "crm", OFFICE, steps=STEPS, stop_at_terminal=True)
    alone, learned = in_turn(partial(cpu_seconds, bare, 1), partial(cpu_seconds, learning, 1))
    met = [check(f"crm's {STEPS / learned:,.0f} steps/s over the bare env's", alone / learned, at_least=0.2)]
    for agent, steps in (("crm", 2_000_000), ("qrm", 50_000)):
        met.append(check(f"{agent} on Craft, peak MB", peak_megabytes(on_craft, agent, steps), at_most=500))
    return all(met)


if __name__ == "__main__":
    sys.exit(not run_parts(comparison, cost))
