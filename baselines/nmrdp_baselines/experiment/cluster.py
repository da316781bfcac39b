"""Jobs on a Dask cluster. Only the command writes results, so workers need no shared disk."""

import importlib.util
import logging
from collections.abc import Generator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any

from rich.console import Console

from gym_nmrdp import InputError
from nmrdp_baselines.experiment.jobs import Job
from nmrdp_baselines.experiment.sweep import Backend
from nmrdp_baselines.experiment.workers import Outcome, attempt

CONNECT_SECONDS = 10


@contextmanager
def connected(address: str, console: Console) -> Generator[Backend, None, None]:
    if not importlib.util.find_spec("distributed"):
        raise InputError(
            "--scheduler needs the cluster extra. Install it with pip install '.[cluster]' in a clone of gym-nmrdp"
        )
    import distributed

    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # faults are reported job by job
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


def _run_on(client: Any, jobs: list[Job]) -> Generator[tuple[Job, Outcome], None, None]:
    import distributed

    waiting = {client.submit(attempt, job, pure=False, priority=-place): job for place, job in enumerate(jobs)}
    for future in distributed.as_completed(list(waiting), loop=client.loop):
        try:
            outcome = future.result()
        except distributed.KilledWorker:
            outcome = "its worker process died"
        except (CancelledError, OSError):
            outcome = "the scheduler was lost"
        except Exception as error:  # a worker that lacks this package, say
            outcome = f"the cluster could not run it: {type(error).__name__}: {error}"
        yield waiting.pop(future), outcome
        future.release()
