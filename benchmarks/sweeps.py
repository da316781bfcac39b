"""What `nmrdp run` and `nmrdp report` cost. Needs two idle cores. Times are of whole commands, start-up included."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import ROOT, check, peak_megabytes, run_parts
from nmrdp_baselines import load_results, run
from nmrdp_baselines.commands.experiments import compare

NMRDP = Path(sys.executable).with_name("nmrdp")
SHORT_RUNS = """
episodes = 1000
seeds = 50
tasks = ["NMRDP-Sequence-v0", "NMRDP-RiverSwim-v0", "NMRDP-Coffee-v0", "NMRDP-Random-v0"]
agents = ["ucbvi", "ucbvi-rm", "psrl", "ts", "ucbvi-ts"]
"""


def wall_seconds(*arguments: object) -> float:
    started = time.perf_counter()
    subprocess.run([NMRDP, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - started


def workers() -> bool:
    run("ucbvi", "NMRDP-Sequence-v0", 10)  # so that neither command has to compile
    sweep = "compare", "NMRDP-Sequence-v0", "--agents", "ucbvi", "--episodes", 30_000, "--seeds", 32
    with tempfile.TemporaryDirectory() as folder:
        one, two = (wall_seconds(*sweep, "--jobs", jobs, "--out", f"{folder}/{jobs}") for jobs in (1, 2))
    return check(f"two workers ({two:.0f} s) over one ({one:.0f} s)", one / two, at_least=1.7)


def short_runs() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        (experiment := Path(folder) / "short.toml").write_text(SHORT_RUNS)
        seconds = wall_seconds("run", experiment, "--jobs", 2, "--out", folder)
        runs, report = load_results(folder)["seconds"], wall_seconds("report", folder)
    what = f"share of {seconds:.0f} s spent outside {len(runs):,} runs of {runs.mean():.2f} s"
    return all([check(what, 1 - runs.sum() / 2 / seconds, at_most=0.2), check("report, seconds", report, at_most=30)])


def wide_report() -> bool:
    """Drawing is most of a report's time, and the suite's comparison has far more to draw."""
    folder = ROOT / "results/comparison"
    if not folder.exists():
        print("MISS wide_report first needs: nmrdp run benchmarks/comparison.toml --out results/comparison")
        return False
    return check("report on the suite's comparison, seconds", wall_seconds("report", folder), at_most=30)


def long_run() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        peaks = {
            "the run": peak_megabytes(run, "ucbvi", "NMRDP-Sequence-v0", 10**6),
            "the command that stores it": peak_megabytes(compare, "NMRDP-Sequence-v0", "ucbvi", Path(folder), 10**6, 1),
        }
    met = [check(f"a million episodes, peak MB of {name}", peak, at_most=500) for name, peak in peaks.items()]
    return all(met)


if __name__ == "__main__":
    sys.exit(not run_parts(workers, short_runs, wide_report, long_run))
