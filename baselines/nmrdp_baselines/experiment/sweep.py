"""Bring a results folder up to date with a list of jobs."""

import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from nmrdp_baselines.experiment import store
from nmrdp_baselines.experiment.jobs import Job
from nmrdp_baselines.experiment.workers import News

Backend = Callable[[list[Job]], Generator[News]]

LATE_RATIO, LATE_SECONDS = 5, 10.0


def sweep(
    jobs: Iterable[Job], folder: Path, backend: Backend, console: Console, meanwhile: Callable[[], object] = int
) -> list[str]:
    """Run what `folder` lacks, storing each run as it ends. Returns a line for each run that failed.

    Trainers are slow, so they come last. `meanwhile` is called if the other runs are in before they are.
    """
    wanted = list({job.key: job for job in jobs}.values())
    missing = [job for job in wanted if not _is_stored(store.path_of(folder, job), console)]
    missing.sort(key=lambda job: job.trains)
    quick, left = sum(not job.trains for job in missing), len(missing)
    console.print(f"{len(wanted):,} runs: {len(wanted) - len(missing):,} stored, {len(missing):,} to do")
    if not missing:
        return []
    failures, watch = [], LateRuns()
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
    with (
        Progress(*columns, TextColumn("{task.fields[late]}", markup=False), console=console) as progress,
        closing(backend(missing)) as news,
    ):
        bar = progress.add_task("runs", total=len(missing), late="")
        for ended, running in news:
            for job, outcome in ended:
                if isinstance(outcome, str):
                    failures.append(f"{job}: {outcome}")
                else:
                    store.write_run(folder, job, *outcome)
                    watch.finished(job, outcome.seconds)
            awaited, left = quick, left - len(ended)
            quick -= sum(not job.trains for job, _ in ended)
            if awaited and not quick and left:
                meanwhile()
            for message in watch.newly_late(running):
                console.print(message)
            late = [job for job in running if job in watch.late]
            progress.update(bar, advance=len(ended), late=f"still running: {late[0]}" if late else "")
    return failures


class LateRuns:
    """A run is late beside the longest finished run of its agent on its task or, with none, of any learner
    that is, like it, a trainer or not."""

    def __init__(self) -> None:
        self.late: set[Job] = set()
        self._started: dict[Job, float] = {}
        self._longest: dict[tuple[str, str] | bool, float] = {}

    def finished(self, job: Job, seconds: float) -> None:
        for group in ((job.name, job.task.name), job.trains):
            self._longest[group] = max(seconds, self._longest.get(group, 0.0))

    def newly_late(self, running: list[Job]) -> list[str]:
        now, messages = time.monotonic(), []
        self._started = {job: self._started.get(job, now) for job in running}
        for job, started in self._started.items():
            usual = self._longest.get((job.name, job.task.name), self._longest.get(job.trains))
            if usual is not None and job not in self.late and now - started > max(LATE_RATIO * usual, LATE_SECONDS):
                self.late.add(job)
                messages.append(f"still running after {now - started:.0f} s: {job}. Others took up to {usual:.3g} s")
        return messages


def _is_stored(path: Path, console: Console) -> bool:
    if not path.exists():
        return False
    try:
        store.read_run(path)
    except store.DamagedRun as error:
        console.print(f"{error}: running it again")
        return False
    return True
