"""Tables of results, as numbers. A column x may have its 95% interval in "x low" and "x high"."""

import itertools
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from nmrdp_baselines.report import scaling, statistics
from nmrdp_baselines.report.sums import checkpoints, common_length, read_off

SAME, DIFFERENT = "the same", "different things"
FIT_FROM = 0.1  # the share of a run that comes before the exponent's fit
ALL_PAIRS_UP_TO = 30  # agents; more are compared only with the best
NO_ROOM = 1e-9  # where uniform play loses no more than this share of the values, regret cannot be normalised


def agent_table(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each agent on one problem, grouped by what it was told."""
    rows = [
        _about(own) | {"seeds": len(own)} | _performance(own) | _learned(own)
        for _, own in runs.groupby("agent", sort=False)
    ]
    return pd.DataFrame(rows)


def scaling_table(runs: pd.DataFrame, column: str) -> pd.DataFrame:
    rows = []
    for _, own in runs.groupby("agent", sort=False):
        x, samples, power = scaling.fitted(own, column)
        means = {f"{column} {value}": regrets.mean() for value, regrets in zip(x, samples, strict=True)}
        rows.append(_about(own) | _estimate("exponent", power) | means)
    return pd.DataFrame(rows)


def _performance(runs: pd.DataFrame) -> dict[str, Any]:
    sums, along = list(runs["sums"]), "steps" if runs["steps"].notna().all() else "episodes"
    ends = checkpoints(common_length(sums, along))
    ends = ends[ends >= FIT_FROM * ends[-1]]
    if runs["estimator"].iloc[0] == "returns":
        earned, episodes = (
            np.diff(read_off(sums, name, along, ends[-1] * np.array([0.9, 1]))) for name in ("earned", "episodes")
        )
        mean = _estimate("mean return", statistics.interval(runs["mean_earned"].to_numpy()))
        return mean | {"final return": np.median(earned / episodes)}
    if along == "steps":
        income = _estimate("reward per step", statistics.interval(np.array([x.earned[-1] / x.steps[-1] for x in sums])))
        return income | {"episodes": runs["episodes"].median(), "final gap": runs["final_gap"].median()}
    return (
        {"median regret": runs["regret"].median()}
        | _estimate("mean regret", statistics.interval(runs["regret"].to_numpy()))
        | {"final gap": runs["final_gap"].median()}
        | _estimate("exponent", statistics.exponent(ends, list(read_off(sums, "regret", along, ends).T)))
    )


def _learned(runs: pd.DataFrame) -> dict[str, Any]:
    """Medians of what the agent ended with. Where regret is exact, the final gap already speaks of its policy."""
    found: dict[str, Any] = {}
    if runs["estimator"].iloc[0] == "sampled" and runs["policy_value"].notna().any():
        found["policy's regret"] = (runs["optimal_value"] - runs["policy_value"]).round(12).abs().median()
    if runs["machine_states"].notna().any():
        found["machine states"] = runs["machine_states"].median()
    if runs["machine_right"].notna().any():
        found["machine right"] = f"{runs['machine_right'].dropna().sum()} of {len(runs)}"
    return found


def paired_table(runs: pd.DataFrame) -> pd.DataFrame:
    """For pairs of agents on one problem, the first's regret less the second's on the seeds that they share."""
    if runs["regret"].isna().any() or runs["steps"].notna().any():  # total regret does not rank such runs
        return pd.DataFrame()
    regret, about = (
        runs.pivot(index="seed", columns="agent", values="regret"),
        runs.groupby("agent")[["told", "estimator"]].first(),
    )
    agents, told, estimator = regret.mean().sort_values().index, dict(about["told"]), dict(about["estimator"])
    columns = {agent: regret[agent].to_numpy() for agent in agents}
    pairs = itertools.islice(
        itertools.combinations(agents, 2), None if len(agents) <= ALL_PAIRS_UP_TO else len(agents) - 1
    )
    rows = []
    for first, second in pairs:
        differences = columns[first] - columns[second]
        if len(differences := differences[~np.isnan(differences)]):
            rows.append(
                {"agent": first, "against": second, "told": SAME if told[first] == told[second] else DIFFERENT}
                | {"estimator": "exact" if estimator[first] == estimator[second] == "exact" else "sampled"}
                | {"seeds": len(differences), "seeds won": int((differences < 0).sum())}
                | _estimate("difference", statistics.paired(differences))
            )
    return pd.DataFrame(sorted(rows, key=lambda row: row["told"] != SAME))


def ranking_table(runs: pd.DataFrame) -> pd.DataFrame:
    """Agents by the interquartile mean of regret over uniform play's, for one kind of feedback and noise.

    Ranks run within what agents were told. An agent that lacks a task, or has its own length of run, has none.
    """
    room = runs["optimal_value"] - runs["uniform_value"]
    runs = runs.assign(normalised=runs["regret"] / runs["episodes"] / room)[
        room > NO_ROOM * runs["optimal_value"].abs()
    ]
    if runs.empty:
        return pd.DataFrame()
    rows, problems = [], {}
    for agent, own in runs.groupby("agent"):
        problems[agent] = frozenset(zip(own["task"], own["terms"], strict=True))
        tasks = [values.to_numpy() for _, values in own.groupby(["task", "terms"])["normalised"]]
        estimate = _estimate("normalised regret", statistics.interquartile_mean(tasks))
        rows.append(_about(own) | {"tasks": len(tasks), "runs": len(own)} | estimate)
    table = pd.DataFrame(rows).sort_values(["told", "tasks", "normalised regret"], ascending=[True, False, True])
    shared = Counter(problems.values())
    usual = max(shared, key=lambda ran: (len(ran), shared[ran]))
    ranks = (
        table[[problems[agent] == usual for agent in table["agent"]]]
        .groupby("told")["normalised regret"]
        .rank(method="min")
    )
    return table.assign(rank=ranks).reset_index(drop=True)


def _about(runs: pd.DataFrame) -> dict[str, Any]:
    about = {name: runs[name].iloc[0] for name in ("agent", "told", "constants", "version")}
    return about | {"estimator": runs["estimator"].max()}  # "sampled" if any is


def _estimate(name: str, estimate: tuple[Any, Any, Any]) -> dict[str, Any]:
    return dict(zip((name, f"{name} low", f"{name} high"), map(float, estimate), strict=True))
