"""Jobs on a Dask cluster. Only the command writes results, so workers need no shared disk."""

import logging
from collections import deque
from collections.abc import Generator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from rich.console import Console
lazy import distributed

from gym_nmrdp import InputError
from nmrdp_baselines.experiment.jobs import Job
from nmrdp_baselines.experiment.sweep import Backend
from nmrdp_baselines.experiment.workers import DIED, NEWS_SECONDS, News, Outcome, attempt
from nmrdp_baselines.extras import require

CONNECT_SECONDS = 10
LOST = "the scheduler was lost"


@contextmanager
def connected(address: str, console: Console) -> Generator[Backend]:
    require("cluster", "--scheduler")
    distributed.client.logger.setLevel(logging.CRITICAL)  # faults are reported job by job
    try:
        client: Any = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        threads = client.nthreads().values()
        if not threads:
            console.print(f"{address} has no workers yet: runs start when one joins")
        elif max(threads) > 1:
            console.print("warning: a worker process does one run at a time, so start workers with --nthreads 1")
        yield partial(_run_on, client)


def _run_on(client: Any, jobs: list[Job]) -> Generator[News]:
    """Dask blames a worker's death on every job that the worker held. So each of those runs again alone."""
    suspects: list[Job] = []
    for ended, running in _run_side_by_side(client, jobs):
        suspects += [job for job, outcome in ended if outcome == DIED]
        yield News([(job, outcome) for job, outcome in ended if outcome != DIED], running)
    for job in suspects:
        yield from _run_side_by_side(client, [job])


def _run_side_by_side(client: Any, jobs: list[Job]) -> Generator[News]:
    """No more are submitted than there are workers, so those submitted are those running."""
    waiting, done = deque(jobs), SimpleQueue[Any]()
    running: dict[Any, Job] = {}
    while waiting or running:
        ended: list[tuple[Job, Outcome]] = []
        try:
            while waiting and len(running) < max(len(client.nthreads()), 1):
                future = client.submit(attempt, waiting[0], pure=False)
                running[future] = waiting.popleft()
                future.add_done_callback(done.put)
        except Exception:  # a closed client raises a plain Exception
            ended, waiting = [(job, LOST) for job in waiting], deque()
        with suppress(Empty):
            future = done.get(timeout=NEWS_SECONDS)
            ended.append((running.pop(future), _outcome(future)))
        yield News(ended, list(running.values()))


def _outcome(future: Any) -> Outcome:
    try:
        outcome: Outcome = future.result()
    except distributed.KilledWorker:
        outcome = DIED
    except CancelledError, OSError:
        outcome = LOST
    except Exception as error:  # a worker that lacks this package, say
        outcome = f"the cluster could not run it: {type(error).__name__}: {error}"
    future.release()
    return outcome
