"""What the benchmarks share."""

import multiprocessing
import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
IMAGES = ROOT / "docs" / "img"


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def in_turn(*measures: Callable[[], float], rounds: int = 5) -> list[float]:
    """The median of each measure. They take turns, so that a slow spell of the computer falls on all alike."""
    results = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(own) for own in zip(*results, strict=True)]


def _peak_after(work: Callable[..., object], *arguments: Any) -> float:
    work(*arguments)
    status = Path("/proc/self/status")  # ru_maxrss can carry over from the parent
    if status.exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def peak_megabytes(work: Callable[..., object], *arguments: Any) -> float:
    """The peak resident memory of a new process that does `work`."""
    return float(in_parallel(_peak_after, [(work, *arguments)])[0])


def in_parallel(function: Callable[..., Any], calls: Sequence[tuple[Any, ...]]) -> list[Any]:
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        return list(pool.map(function, *zip(*calls, strict=True)))


def check(what: str, measured: float, *, at_least: float | None = None, at_most: float | None = None) -> bool:
    met = (at_least is None or measured >= at_least) and (at_most is None or measured <= at_most)
    target = f">= {at_least:g}" if at_most is None else f"<= {at_most:g}"
    print(f"{'ok  ' if met else 'MISS'} {what}: {measured:.4g} (target {target})", flush=True)
    return met


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (columns, ["---"] * len(columns), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)


def run_parts(*parts: Callable[[], bool | None]) -> bool:
    """Run the parts named on the command line, or all of them. True unless one missed a target."""
    by_name = {part.__name__: part for part in parts}
    if unknown := set(sys.argv[1:]) - set(by_name):
        sys.exit(f"unknown parts {sorted(unknown)}. Known: {', '.join(by_name)}")
    return False not in [by_name[name]() for name in sys.argv[1:] or by_name]
