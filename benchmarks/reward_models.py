"""The four reward models and fit_machine on logs with balanced outcomes, and how `nmrdp learn` scales."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from common import check, cpu_seconds, in_parallel, peak_megabytes, print_table, run_parts
from gym_nmrdp import Policy, make_task, solve
from gym_nmrdp.alphabet import label_name
from gym_nmrdp.env.sampling import Trajectory, play
from nmrdp_agents import fit_machine

TASKS, KINDS, SEEDS = ("Charger", "Sequence"), ("markov", "embedding", "instance", "skip", "machine"), range(3)
TRAIN, TEST, BINS = 4000, 1000, 4


def mixed_episodes(name: str, count: int, seed: int) -> list[Trajectory]:
    """From the optimal policy, mixed with anything from no random actions to all."""
    task, rng = make_task(f"NMRDP-{name}-v0"), np.random.default_rng(seed)
    best = solve(task).policy
    policies = [Policy((1 - x) * best.probabilities + x / task.n_actions, best.memory) for x in np.linspace(0, 1, 11)]
    return [play(task, policies[rng.integers(len(policies))], rng) for _ in range(count)]


def balanced_episodes(name: str, seed: int) -> list[Trajectory]:
    """Equally many from each quarter of the range of returns."""
    episodes, rng = mixed_episodes(name, 60_000, seed), np.random.default_rng(seed)
    returns = np.array([episode.rewards.sum() for episode in episodes])
    quarter = np.minimum(BINS * returns / np.quantile(returns, 0.99), BINS - 1).astype(int)
    chosen = [rng.choice(np.flatnonzero(quarter == i), (TRAIN + TEST) // BINS, replace=False) for i in range(BINS)]
    return [episodes[i] for i in rng.permutation(np.concatenate(chosen))]


def errors(name: str, kind: str, seed: int) -> tuple[float, float]:
    """Held-out mean squared errors, on returns and on per-step rewards."""
    episodes = balanced_episodes(name, seed)
    words, rewards = np.array([x.labels for x in episodes]), np.array([x.rewards for x in episodes])
    if kind == "machine":
        machine = fit_machine(words[:TRAIN], rewards[:TRAIN].sum(axis=1), int(words.max()) + 1, seed)
        predicted = np.array([machine.rewards(word) for word in words[TRAIN:]])
        predicted[:, -1] += [machine.total(word) for word in words[TRAIN:]] - predicted.sum(axis=1)
    else:
        from nmrdp_baselines.deep import fit_reward_model

        model = fit_reward_model(words[:TRAIN], rewards[:TRAIN].sum(axis=1), kind, seed=seed)
        predicted = np.array([model.rewards(word) for word in words[TRAIN:]])
    wrong = predicted - rewards[TRAIN:]
    return float(np.mean(wrong.sum(axis=1) ** 2)), float(np.mean(wrong**2))


def models() -> bool:
    calls = [(name, kind, seed) for name in TASKS for kind in KINDS for seed in SEEDS]
    found = np.median(np.reshape(in_parallel(errors, calls), (len(TASKS), len(KINDS), -1, 2)), axis=2).round(12)
    columns = [f"{name}: {what}" for name in TASKS for what in ("returns", "steps")]
    print_table(
        ["model", *columns], ([kind, *(f"{x:.2g}" for x in found[:, i].ravel())] for i, kind in enumerate(KINDS))
    )
    ratios = found[:, KINDS.index("markov"), 0] / found[:, KINDS.index("skip"), 0]
    met = [check(f"{name}: markov's error over skip's", x, at_least=10) for name, x in zip(TASKS, ratios, strict=True)]
    return all(met)


def learn(log: Path) -> None:
    from nmrdp_baselines.commands.learning import learn

    learn(log, log.with_suffix(".json"))


def scaling() -> bool:
    names = list(map(label_name, make_task("NMRDP-Sequence-v0").alphabet))
    episodes, rng, seconds = mixed_episodes("Sequence", 100_000, 0), np.random.default_rng(0), []
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log.csv"
        for count in (10_000, 100_000):
            with log.open("w") as file:
                file.write("episode,step,label,score\n")
                for i, episode in enumerate(episodes[:count]):
                    score = episode.rewards.sum() + 0.3 * rng.standard_normal()
                    file.writelines(f"{i},{h},{names[x]},{score}\n" for h, x in enumerate(episode.labels))
            seconds.append(cpu_seconds(partial(learn, log), repeats=2 if count == 10_000 else 1))
        peak = peak_megabytes(learn, log)
    what = "learn, 100,000 episodes ({1:.0f} s) over 10,000 ({0:.0f} s)".format(*seconds)
    return all([check(what, seconds[1] / seconds[0], at_most=12), check("learn, peak MB", peak, at_most=2000)])


if __name__ == "__main__":
    sys.exit(not run_parts(models, scaling))
