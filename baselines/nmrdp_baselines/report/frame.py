"""A results folder as a pandas frame."""

import json
import re
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gym_nmrdp import InputError, checks
from gym_nmrdp.formats.files import PathLike
from nmrdp_baselines.experiment import catalog, store
from nmrdp_baselines.experiment.result import Result
from nmrdp_baselines.report.sums import Sums

PROBLEM = ["task", "feedback", "noise", "terms"]  # runs that agree on these can be compared
STALE = "another version"
SUMMARY_HEADER = r"^task,agent,seed,episodes,regret,final_gap,estimator,.*,versions,file\n"
SIZES = {"H": "horizon", "S": "n_states", "U": "n_machine_states"}
RESERVED = ("file", "result", "sums")
_NUMBER = re.compile(r"((?:(?<==)-)?\d+(?:,\d{3})*(?:\.\d+)?(?:e[+-]?\d+)?)")


def load_curves(folder: Path) -> pd.DataFrame:
    """Runs with their `sums`, which stay small however long the runs were."""
    return load(folder, lambda result: {"sums": Sums.of(result)})


def problem_title(task: str, feedback: str, noise: float, terms: str) -> str:
    return f"{task}, {feedback} feedback, noise {noise:.12g}, {terms}"


def in_order(runs: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Sorted so that the numbers within names count as numbers."""

    def rank(column: pd.Series[Any]) -> pd.Series[Any]:
        if pd.api.types.is_numeric_dtype(column):
            return column
        return column.map({name: i for i, name in enumerate(sorted(column.unique(), key=_with_numbers))})

    return runs.sort_values(columns, key=rank, ignore_index=True)


def chosen(runs: pd.DataFrame, agents: Sequence[str] | None) -> pd.DataFrame:
    if agents is None:
        return runs
    names = [
        checks.choice("agent", x, list(runs["agent"].unique()))
        for x in ([agents] if isinstance(agents, str) else agents)
    ]
    if not names:
        raise InputError("agents names no agent")
    return runs[runs["agent"].isin(names)]


def _with_numbers(name: str) -> tuple[list[Any], str]:
    return [float(x.replace(",", "")) if i % 2 else x for i, x in enumerate(_NUMBER.split(name))], name


def load(folder: PathLike, extra: Callable[[Result], dict[str, Any]]) -> pd.DataFrame:
    """One row a run, with the further columns that `extra` makes of its result."""
    rows = []
    for path in sorted(store.run_files(Path(folder)), key=lambda path: path.stat().st_mtime_ns):
        try:
            record, result = store.read_run(path)
        except store.DamagedRun as error:
            warnings.warn(f"{error} and is left out. Run the experiment again to replace it", stacklevel=3)
            continue
        rows.append(_row(record, result) | {"file": f"runs/{path.name}"} | extra(result))
    if not rows:
        raise InputError(f"{folder} holds no runs")
    frame = pd.DataFrame(rows)
    ending = ["versions", "file", *extra(result)]
    frame = frame[[name for name in frame if name not in ending] + ending]
    frame["task"] = _one_to_one(frame["task"], frame["task_fingerprint"])
    stale = frame["version"] == STALE
    frame.loc[stale & frame["agent"].isin(frame["agent"][~stale]), "agent"] += f" ({STALE})"
    frame["agent"] = _one_to_one(frame["agent"], frame["algorithm"] + frame["agent_fingerprint"] + frame["options"])
    frame = frame.drop_duplicates([*PROBLEM, "agent", "seed"])  # a file copied by hand is still one run
    return in_order(frame, [*PROBLEM, "told", "agent", "seed"])


def _row(record: dict[str, Any], result: Result) -> dict[str, Any]:
    row = {
        **{name: record[name] for name in ("task", "agent", "seed", "episodes")},
        "regret": result.total,
        "final_gap": result.final_gap,
        "estimator": result.estimator,
        "regret_stderr": result.total_stderr,
        **{name: record[name] for name in ("feedback", "noise")},
        "terms": _terms(record),
        "steps": record["steps"] or np.nan,
        "told": ", ".join(result.told) or "nothing more",
        "constants": str(result.options.get("constants", catalog.fixed_constants(record["algorithm"]))),
        "options": json.dumps(result.options, sort_keys=True),
        "optimal_value": result.optimal_value,
        "uniform_value": result.uniform_value,
        **{name: np.nan if record[name] is None else record[name] for name in ("policy_value", "machine_error")},
        "machine_states": np.nan if result.machine is None else result.machine.n_states,
        "machine_right": record["machine_right"],
        "mean_earned": np.nan if result.earned is None else result.earned.mean(),
        **{letter: record["sizes"].get(name, np.nan) for letter, name in SIZES.items()},
        **{name: record[name] for name in ("seconds", "algorithm")},
        **{name: record[name] for name in ("task_fingerprint", "agent_fingerprint", "format_version")},
        "version": "" if store.is_current(record) else STALE,
        "versions": ", ".join(f"{name} {version}" for name, version in record["versions"].items()),
    }
    options = record["task_options"] | {"horizon": row["H"]}
    return row | {f"task_{name}" if name in (*row, *RESERVED) else name: value for name, value in options.items()}


def _terms(record: dict[str, Any]) -> str:
    parts = [f"{record['steps']:,} steps" if record["steps"] else f"{record['episodes']:,} episodes"]
    parts += ["stopping early"] * record["stop_at_terminal"]
    return ", ".join(parts + ["told rewards of {:g} to {:g}".format(*x) for x in [record["reward_range"]] if x])


def _one_to_one(names: pd.Series[str], contents: pd.Series[str]) -> pd.Series[str]:
    """One name for each content. Where contents share a name, as after an edit, number them in their order."""
    name_of = names.groupby(contents, sort=False).agg(lambda given: min(given, key=lambda name: (len(name), name)))
    number = name_of.groupby(name_of).cumcount() + 1
    name_of = name_of.where(~name_of.duplicated(keep=False), name_of + " #" + number.astype(str))
    return contents.map(name_of)
