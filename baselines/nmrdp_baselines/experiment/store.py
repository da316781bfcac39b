"""Results on disk: one NumPy archive a run, named by a hash of its settings. docs/experiments.md has the format."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, Literal, NamedTuple

import filelock
import numpy as np
import pydantic

from gym_nmrdp import InputError, RewardMachine, checks
from gym_nmrdp.formats.archive import read_archive, write_archive
from nmrdp_baselines.experiment import catalog, provenance
from nmrdp_baselines.experiment.jobs import Case
from nmrdp_baselines.experiment.judging import against_task
from nmrdp_baselines.experiment.result import Result

FORMAT_VERSION = 1
MAX_BYTES = 4 * 2**30
LIBRARIES = ("gym-nmrdp", "numpy", "numba", "gymnasium", "torch", "stable-baselines3", "sb3-contrib", "aalpy")
MACHINE_ARRAYS = ("next_state", "reward", "final")
MEASURES = {"exact": ["regret"], "sampled": ["regret", "stderr"], "returns": ["earned"]}


class DamagedRun(InputError):
    """A run's file that cannot be read back."""


class Record(pydantic.BaseModel):
    """The fields with defaults are absent from the first release's files."""

    model_config = pydantic.ConfigDict(strict=True, defer_build=True)

    format_version: int
    task: str
    agent: str
    task_fingerprint: str
    algorithm: str
    agent_fingerprint: str
    options: dict[str, Any]
    episodes: pydantic.PositiveInt
    seed: int
    feedback: str
    noise: float
    told: list[str]
    estimator: Literal["exact", "sampled", "returns"]
    optimal_value: float | None
    uniform_value: float | None
    seconds: float
    versions: dict[str, str]
    toolkit_fingerprint: str = ""
    arrays: list[str] = []
    steps: pydantic.PositiveInt | None = None
    stop_at_terminal: bool = False
    reward_range: list[float] | None = None
    task_options: dict[str, Any] = {}
    sizes: dict[str, int] = {}
    policy_value: float | None = None
    machine_error: float | None = None
    machine_right: bool | None = None


class StoredRun(NamedTuple):
    record: dict[str, Any]
    result: Result


@cache
def library_versions() -> dict[str, str]:
    return {name: found.version for name in LIBRARIES for found in metadata.distributions(name=name)}


@contextmanager
def locked(folder: Path, work: str) -> Iterator[None]:
    """Keep other commands from doing the same work in a folder. The lock goes with the process, however that ends."""
    (folder / "runs").mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / f".{work}.lock").acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(f"{folder} is in use by another nmrdp command") from None
    with lock:
        yield


def path_of(folder: Path, job: Case) -> Path:
    return folder / "runs" / f"{job.key}.npz"


def run_files(folder: Path) -> list[Path]:
    return sorted((folder / "runs").glob("*.npz"))


def write_run(folder: Path, job: Case, result: Result, seconds: float, versions: dict[str, str]) -> None:
    record = {
        "format_version": FORMAT_VERSION,
        "task": job.task.name,
        "agent": job.name,
        **job.settings,
        "episodes": len(result.regret),
        "task_options": job.task.options,
        "told": result.told,
        "estimator": result.estimator,
        "policy_value": result.policy_value,
        "seconds": seconds,
        "versions": versions,
        "toolkit_fingerprint": provenance.toolkit_fingerprint(),
    }
    record |= against_task(job.task.task, result, job.terms.feedback)
    names = *MEASURES[result.estimator], "certificate", "steps", "earned"
    arrays: dict[str, Any] = {name: getattr(result, name) for name in names if getattr(result, name) is not None}
    if result.machine is not None:
        arrays |= {name: getattr(result.machine, name) for name in MACHINE_ARRAYS}
    write_archive(path_of(folder, job), record | {"arrays": list(arrays)}, arrays)


def read_run(path: Path) -> StoredRun:
    try:
        found, arrays = read_archive(path, MAX_BYTES)
        version = checks.integer("its format version", found.get("format_version"), 1)
        if version == FORMAT_VERSION:
            record = Record.model_validate(found).model_dump()
            return StoredRun(record, _result(record, arrays))
    except pydantic.ValidationError as invalid:
        error = invalid.errors()[0]
        raise DamagedRun(f"{path} is damaged ({'.'.join(map(str, error['loc']))}: {error['msg']})") from None
    except InputError as error:
        raise DamagedRun(f"{path} is damaged ({error})") from None
    raise InputError(f"{path} has format version {version}, and this release reads {FORMAT_VERSION}. Upgrade gym-nmrdp")


def is_current(record: dict[str, Any]) -> bool:
    """Whether today's code and libraries made this run. A folder never causes a user's module to be imported."""
    name = record["algorithm"]
    same_agent = name not in catalog.AGENTS or record["agent_fingerprint"] == provenance.agent_fingerprint(name)
    return bool(same_agent and record["toolkit_fingerprint"] == provenance.toolkit_fingerprint())


def _result(record: dict[str, Any], arrays: dict[str, Any]) -> Result:
    learned = any(name in arrays for name in MACHINE_ARRAYS)
    for name in (*MEASURES[record["estimator"]], *MACHINE_ARRAYS * learned, *record["arrays"]):
        if name not in arrays:
            raise InputError(f"it lacks {name}")
    each: dict[str, Any] = {}
    for name in {"regret", "stderr", "certificate", "steps", "earned"}.intersection(arrays):
        if arrays[name].shape != (record["episodes"],):
            raise InputError(f"its {name} has {arrays[name].size} of {record['episodes']} episodes")
        each[name] = checks.floats(name, arrays[name]).astype(np.int64 if name == "steps" else float)
    regret = each.pop("regret") if "regret" in each else np.full(record["episodes"], np.nan)
    stderr = each.pop("stderr", 0 * regret)
    machine = RewardMachine(*(arrays[name] for name in MACHINE_ARRAYS)) if learned else None
    optimal, uniform = (np.nan if record[name] is None else record[name] for name in ("optimal_value", "uniform_value"))
    given = record["estimator"], optimal, uniform, tuple(record["told"]), record["options"]
    return Result(regret, stderr, *given, machine, policy_value=record["policy_value"], **each)
