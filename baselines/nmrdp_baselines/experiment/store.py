"""Results on disk: one NumPy archive a run, named by a hash of its settings. docs/experiments.md has the format."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import numpy as np

from gym_nmrdp import InputError, RewardMachine
from gym_nmrdp.files import replacing
from nmrdp_baselines.experiment.jobs import Job, describe
from nmrdp_baselines.experiment.result import Result

FORMAT_VERSION = 1
LIBRARIES = ("gym-nmrdp", "numpy", "numba", "gymnasium", "torch", "stable-baselines3", "sb3-contrib", "aalpy")
MACHINE_ARRAYS = ("next_state", "reward", "final")


class DamagedRun(InputError):
    """A run's file that cannot be read back."""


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


def path_of(folder: Path, job: Job) -> Path:
    return folder / "runs" / f"{job.key}.npz"


def run_files(folder: Path) -> list[Path]:
    return sorted((folder / "runs").glob("*.npz"))


def write_run(folder: Path, job: Job, result: Result, seconds: float, versions: dict[str, str]) -> None:
    record = {
        "format_version": FORMAT_VERSION,
        "task": job.task.name,
        "agent": job.name,
        **job.settings,
        "told": result.told,
        "estimator": result.estimator,
        "optimal_value": result.optimal_value,
        "uniform_value": result.uniform_value,
        "seconds": seconds,
        "versions": versions,
    }
    arrays: dict[str, Any] = {
        "record": np.array(json.dumps(record, default=describe)),
        "regret": result.regret,
    }
    if result.estimator != "exact":
        arrays["stderr"] = result.stderr
    if result.machine is not None:
        arrays |= {name: getattr(result.machine, name) for name in MACHINE_ARRAYS}
    with replacing(path_of(folder, job)) as file:
        np.savez(file, **arrays)


def read_run(path: Path) -> StoredRun:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            record = json.loads(str(archive["record"]))
            if record["format_version"] == FORMAT_VERSION:
                return StoredRun(record, _result(record, archive))
    except (ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile) as error:
        raise DamagedRun(f"{path} is damaged ({error})") from None
    raise InputError(
        f"{path} has format version {record['format_version']!r}, and this release reads {FORMAT_VERSION}. "
        "Upgrade gym-nmrdp"
    )


def _result(record: dict[str, Any], archive: Any) -> Result:
    regret = archive["regret"]
    if regret.shape != (record["episodes"],):
        raise ValueError(f"it holds {regret.size} of {record['episodes']} episodes")
    stderr = archive["stderr"] if "stderr" in archive else np.zeros(len(regret))
    machine = RewardMachine(*(archive[name] for name in MACHINE_ARRAYS)) if "next_state" in archive else None
    values = record["optimal_value"], record["uniform_value"]
    return Result(regret, stderr, record["estimator"], *values, tuple(record["told"]), record["options"], machine)
