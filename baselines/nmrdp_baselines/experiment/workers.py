"""Processes that run jobs."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import NamedTuple

from gym_nmrdp import InputError
from nmrdp_baselines.experiment.jobs import Job, explain
from nmrdp_baselines.experiment.result import Result
from nmrdp_baselines.experiment.store import library_versions


class Finished(NamedTuple):
    result: Result
    seconds: float
    versions: dict[str, str]


Outcome = Finished | str  # a string says why the job failed

DIED = "its worker process died"
NEWS_SECONDS = 1.0


class News(NamedTuple):
    """What a backend reports when jobs end, and at least every NEWS_SECONDS."""

    ended: list[tuple[Job, Outcome]]
    running: list[Job]


_ONE_AT_A_TIME = threading.Lock()  # torch's seed is global, and a cluster's workers may have threads


def attempt(job: Job) -> Outcome:
    try:
        with _ONE_AT_A_TIME:
            started = time.perf_counter()
            result = job.execute()
    except InputError as error:
        return str(error)
    except (Exception, SystemExit) as error:  # a user's agent may raise anything
        return explain(error)
    return Finished(result, time.perf_counter() - started, library_versions())


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def process_pool(workers: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _follow_parent)


def run_locally(jobs: Iterable[Job], workers: int) -> Generator[News]:
    """Each worker is a pool of its own, so that its death costs only its job."""
    waiting = iter(jobs)
    running: dict[Future[Outcome], tuple[Job, ProcessPoolExecutor]] = {}
    pools: list[ProcessPoolExecutor] = []
    others = set(multiprocessing.active_children())

    def feed(pool: ProcessPoolExecutor | None) -> None:
        job = next(waiting, None)
        if job is not None:
            if pool is None:
                pool = process_pool(1)
                pools.append(pool)
            running[pool.submit(attempt, job)] = job, pool

    try:
        for _ in range(workers):
            feed(None)
        while running:
            ended: list[tuple[Job, Outcome]] = []
            for future in wait(running, NEWS_SECONDS, FIRST_COMPLETED).done:
                job, pool = running.pop(future)
                died = isinstance(future.exception(), BrokenProcessPool)
                feed(None if died else pool)
                ended.append((job, DIED if died else future.result()))
            yield News(ended, [job for job, _ in running.values()])
    finally:
        for process in set(multiprocessing.active_children()) - others:
            process.kill()
        for pool in pools:
            pool.shutdown()


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()

    def watch() -> None:
        assert parent is not None
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
