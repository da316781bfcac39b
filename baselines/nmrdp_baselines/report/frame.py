"""A results folder as a pandas frame."""

import json
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gym_nmrdp import InputError
from gym_nmrdp.arrays import Ints
from gym_nmrdp.formats.files import PathLike
from nmrdp_baselines.experiment import catalog, store
from nmrdp_baselines.experiment.result import Result

PROBLEM = ["task", "feedback", "noise", "episodes"]  # runs that agree on these can be compared
CURVE_POINTS = 200
STALE = "another version"
SUMMARY_HEADER = r"^task,agent,seed,episodes,regret,final_gap,estimator,.*,versions,file\n"


def load_curves(folder: Path) -> pd.DataFrame:
    """Runs with `curve` and `certified`: the sums of regret and certificate at `checkpoints`, which stay small."""

    def curves(result: Result) -> dict[str, Any]:
        ends = checkpoints(len(result.regret)) - 1
        certified = None if result.certificate is None else result.certificate.cumsum()[ends]
        return {"curve": result.regret.cumsum()[ends], "certified": certified}

    return load(folder, curves)


def problem_title(task: str, feedback: str, noise: float, episodes: int) -> str:
    return f"{task}, {feedback} feedback, noise {noise:.12g}, {episodes:,} episodes"


def checkpoints(episodes: int) -> Ints:
    return np.unique(np.ceil(np.linspace(0, episodes, CURVE_POINTS + 1)[1:]).astype(np.int64))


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
    frame["task"] = _one_to_one(frame["task"], frame["task_fingerprint"])
    stale = frame["version"] == STALE
    frame.loc[stale & frame["agent"].isin(frame["agent"][~stale]), "agent"] += f" ({STALE})"
    frame["agent"] = _one_to_one(frame["agent"], frame["algorithm"] + frame["agent_fingerprint"] + frame["options"])
    frame = frame.drop_duplicates([*PROBLEM, "agent", "seed"])  # a file copied by hand is still one run
    return frame.sort_values([*PROBLEM, "told", "agent", "seed"], ignore_index=True)


def _row(record: dict[str, Any], result: Result) -> dict[str, Any]:
    return {
        **{name: record[name] for name in ("task", "agent", "seed", "episodes")},
        "regret": result.total,
        "final_gap": result.final_gap,
        "estimator": result.estimator,
        "regret_stderr": result.total_stderr,
        **{name: record[name] for name in ("feedback", "noise")},
        "told": ", ".join(result.told) or "nothing more",
        "constants": str(result.options.get("constants", catalog.fixed_constants(record["algorithm"]))),
        "options": json.dumps(result.options, sort_keys=True),
        **{name: record[name] for name in ("optimal_value", "uniform_value", "seconds", "algorithm")},
        **{name: record[name] for name in ("task_fingerprint", "agent_fingerprint", "format_version")},
        "version": "" if store.is_current(record) else STALE,
        "versions": ", ".join(f"{name} {version}" for name, version in record["versions"].items()),
    }


def _one_to_one(names: "pd.Series[str]", contents: "pd.Series[str]") -> "pd.Series[str]":
    """One name for each content. Where contents share a name, as after an edit, number them in their order."""
    name_of = names.groupby(contents, sort=False).agg(lambda given: min(given, key=lambda name: (len(name), name)))
    number = name_of.groupby(name_of).cumcount() + 1
    name_of = name_of.where(~name_of.duplicated(keep=False), name_of + " #" + number.astype(str))
    return contents.map(name_of)
