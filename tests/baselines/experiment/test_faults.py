"""Sweeps give the same results however they are run, and lose nothing when something breaks."""

import errno
import os
import signal
import socket
import subprocess
import sys
import time

import distributed
import numpy as np
import pandas as pd
import pytest
from dask import config as dask_config

from nmrdp_baselines import load_results
from nmrdp_baselines.experiment import cluster, provenance, store
from nmrdp_baselines.experiment.workers import DIED, News

pytestmark = pytest.mark.slow

AGENTS = """
import os, pathlib, time
from nmrdp_agents import Uniform

HERE = pathlib.Path(__file__).parent

class Raises(Uniform):
    def plan(self):
        raise KeyError("a bug of the user's")

class Dies(Uniform):
    def plan(self):
        os._exit(9)

class Waits(Uniform):
    def plan(self):
        while (HERE / "hold").exists():
            (HERE / "waiting").write_text(str(os.getpid()))
            time.sleep(0.05)
        return super().plan()
"""
TASK = 'tasks = [{ task = "NMRDP-Sequence-v0", options = { size = 2, horizon = 6 } }]\nepisodes = 40\nnoise = 0.1\n'
MIXED = ["dqn", "recurrent-ppo", "psrl", "faulty:Waits", "machine-psrl"]


@pytest.fixture
def sweep(tmp_path):
    """The arguments of a sweep, with the faulty agents beside its file."""
    (tmp_path / "faulty.py").write_text(AGENTS)

    def arguments(agents, out="out", seeds=2):
        (tmp_path / "sweep.toml").write_text(f"{TASK}seeds = {seeds}\nagents = {agents}\n")
        return "run", tmp_path / "sweep.toml", "--out", tmp_path / out

    yield arguments
    sys.modules.pop("faulty", None)
    sys.path[:] = [folder for folder in sys.path if folder != str(tmp_path)]


@pytest.fixture
def held(tmp_path):
    """Start the command in a process of its own, and return once `Waits` is waiting."""
    processes = []

    def start(*arguments):
        (tmp_path / "hold").touch()
        command = [sys.executable, "-m", "nmrdp_baselines.cli", *map(str, arguments)]
        # A suite started in the background ignores Ctrl-C, and its children would inherit that.
        inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
        processes.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True))
        signal.signal(signal.SIGINT, inherited)
        deadline = time.monotonic() + 200
        while not (tmp_path / "waiting").exists():
            assert processes[-1].poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def dask(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        dask_config.set({"distributed.deploy.lost-worker-timeout": "1h"}),  # or one that is restarting may be closed
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, local_directory=tmp_path, **loopback) as local,
    ):
        yield local
        with dask_config.set({"distributed.comm.timeouts.connect": 2}):  # the scheduler may be gone
            local.close()


def contents(folder):
    return [(run.agent, run.seed, run.result.regret.tobytes()) for run in load_results(folder).itertuples()]


def test_one_worker_two_a_cluster_and_a_killed_run_agree_bit_for_bit(nmrdp, sweep, held, dask, tmp_path):
    assert nmrdp(*sweep(MIXED, "one"), "--jobs", 1).status == 0
    assert nmrdp(*sweep(MIXED, "two"), "--jobs", 2).status == 0
    assert nmrdp(*sweep(MIXED, "cluster"), "--scheduler", dask.scheduler_address).status == 0

    killed = held(*sweep(MIXED, "killed"), "--jobs", 1)
    killed.kill()
    killed.communicate(timeout=30)  # the pipe closes only once the worker has gone too
    (tmp_path / "hold").unlink()
    (tmp_path / "killed/runs/cut-off.npz.partial").write_bytes(b"PK")
    assert 1 <= len(store.run_files(tmp_path / "killed")) <= 2  # the agents that need no training come first
    assert nmrdp(*sweep(MIXED, "killed")).status == 0

    expected = contents(tmp_path / "one")
    assert len({regret for _, _, regret in expected}) == 9  # only the uniform agent's two seeds are alike
    assert [contents(tmp_path / out) for out in ("two", "cluster", "killed")] == [expected] * 3
    assert len(pd.read_csv(tmp_path / "killed/summary.csv")) == 10


def test_a_second_command_is_kept_out_and_ctrl_c_keeps_finished_runs(nmrdp, sweep, held, tmp_path):
    arguments = sweep(["uniform", "faulty:Waits"])
    first = held(*arguments, "--jobs", 1)
    second = nmrdp(*arguments)
    assert (second.status, "in use by another" in second.err) == (2, True)

    while len(store.run_files(tmp_path / "out")) < 2:
        time.sleep(0.05)
    os.killpg(first.pid, signal.SIGINT)
    printed = first.communicate(timeout=30)[1]
    assert (first.returncode, "interrupted" in printed, "Traceback" in printed) == (130, True, False)
    (tmp_path / "hold").unlink()
    assert "2 stored, 2 to do" in nmrdp(*arguments).err


@pytest.mark.parametrize("where", ["local", "cluster"])
def test_a_raising_agent_and_a_dying_worker_cost_only_their_runs(nmrdp, sweep, tmp_path, request, where):
    backend = ("--jobs", 1) if where == "local" else ("--scheduler", request.getfixturevalue("dask").scheduler_address)
    done = nmrdp(*sweep(["uniform", "faulty:Dies", "faulty:Raises", "psrl"], seeds=1), *backend)
    assert done.status == 1
    assert "seed 0): its worker process died" in done.err
    assert 'KeyError: "a bug of the user\'s" (' in done.err
    assert "2 runs failed" in done.err
    assert sorted(pd.read_csv(tmp_path / "out/summary.csv")["agent"]) == ["psrl", "uniform"]


def test_a_job_that_dask_blames_for_a_death_runs_again_alone(monkeypatch):
    def side_by_side(client, jobs):
        yield News([(job, DIED if "killer" in jobs else "fine") for job in jobs], [])

    monkeypatch.setattr(cluster, "_run_side_by_side", side_by_side)
    ended = [pair for news in cluster._run_on(None, ["healthy", "killer"]) for pair in news.ended]
    assert ended == [("healthy", "fine"), ("killer", DIED)]


def test_a_scheduler_that_goes_away(sweep, held, dask, tmp_path):
    process = held(*sweep(["faulty:Waits"], seeds=1), "--scheduler", dask.scheduler_address)
    dask.sync(dask.scheduler.close)
    (tmp_path / "hold").unlink()
    printed = process.communicate(timeout=100)[1]
    assert (process.returncode, "the scheduler was lost" in printed, "Traceback" in printed) == (1, True, False)


def test_workers_that_hold_an_older_agent_refuse_to_run_it(nmrdp, sweep, dask, tmp_path):
    arguments = *sweep(["faulty:Waits"], seeds=1), "--scheduler", dask.scheduler_address
    with distributed.Client(dask, set_as_default=False) as client:
        client.run(provenance.agent_fingerprint, "faulty:Waits")
    (tmp_path / "faulty.py").write_text(AGENTS + "EDITED = True\n")
    assert "another version of faulty:Waits" in nmrdp(*arguments).err
    assert not store.run_files(tmp_path / "out")


def test_an_unreachable_scheduler(nmrdp, sweep, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        refused = nmrdp(*sweep(["uniform"]), "--scheduler", f"tcp://127.0.0.1:{unused.getsockname()[1]}")
    assert (refused.status, "cannot reach a Dask scheduler" in refused.err) == (2, True)
    assert not (tmp_path / "out").exists()


def test_a_full_disk(nmrdp, sweep, tmp_path, monkeypatch):
    room, save = iter([True]), np.savez

    def savez(file, **arrays):
        if not next(room, False):
            file.write(b"PK")
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        save(file, **arrays)

    with monkeypatch.context() as patch:
        patch.setattr(np, "savez", savez)
        stopped = nmrdp(*sweep(["uniform"]), "--jobs", 1)
    assert (stopped.status, "No space left" in stopped.err, "runs are stored" in stopped.err) == (1, True, True)
    assert len(list((tmp_path / "out/runs").iterdir())) == 1
    assert "1 stored, 1 to do" in nmrdp(*sweep(["uniform"])).err


def test_a_damaged_result_is_left_out_and_then_run_again(nmrdp, sweep, tmp_path):
    nmrdp(*sweep(["psrl"]))
    expected, path = contents(tmp_path / "out"), store.run_files(tmp_path / "out")[0]
    whole = path.read_bytes()
    for size in range(0, len(whole), 97):
        path.write_bytes(whole[:size])
        with pytest.warns(UserWarning, match="is damaged"):
            assert len(load_results(tmp_path / "out")) == 1
    assert "running it again" in nmrdp(*sweep(["psrl"])).err
    assert contents(tmp_path / "out") == expected
