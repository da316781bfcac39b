"""Bring a results folder up to date with a list of jobs."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from nmrdp_baselines.experiment import catalog, store
from nmrdp_baselines.experiment.jobs import Job
from nmrdp_baselines.experiment.workers import Outcome

Backend = Callable[[list[Job]], Generator[tuple[Job, Outcome], None, None]]


def sweep(jobs: Iterable[Job], folder: Path, backend: Backend, console: Console) -> list[str]:
    """Run what `folder` lacks, storing each run as it ends. Returns a line for each run that failed."""
    wanted = list({job.key: job for job in jobs}.values())
    missing = [job for job in wanted if not _is_stored(store.path_of(folder, job), console)]
    missing.sort(key=lambda job: not (job.agent in catalog.AGENTS and catalog.AGENTS[job.agent].deep))  # slow first
    console.print(f"{len(wanted):,} runs: {len(wanted) - len(missing):,} stored, {len(missing):,} to do")
    if not missing:
        return []
    failures = []
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console) as progress, closing(backend(missing)) as outcomes:
        bar = progress.add_task("runs", total=len(missing))
        for job, outcome in outcomes:
            if isinstance(outcome, str):
                failures.append(f"{job}: {outcome}")
            else:
                store.write_run(folder, job, *outcome)
            progress.advance(bar)
    return failures


def _is_stored(path: Path, console: Console) -> bool:
    if not path.exists():
        return False
    try:
        store.read_run(path)
    except store.DamagedRun as error:
        console.print(f"{error}: running it again")
        return False
    return True
