"""Stored runs neither go stale nor hide damage, and commands leave users' files alone."""

import functools
import json
import subprocess
import sys

import numpy as np
import pytest

from gym_nmrdp import InputError, Policy
from nmrdp_baselines import load_results
from nmrdp_baselines.experiment import provenance, store, sweep
from nmrdp_baselines.experiment.jobs import NamedTask, checked_jobs
from nmrdp_baselines.experiment.options import described
from nmrdp_baselines.experiment.terms import Terms

LOCK = NamedTask.make("NMRDP-Lock-v0", {})
AGENT = """
from nmrdp_agents import Uniform
from helper import VALUE

class Config:
    rate = 0.1

class Mine(Uniform):
    def __init__(self, setting, machine, config=Config(), seen=[], shape=lambda x: x, scribble=False):
        super().__init__(setting)
        assert not seen
        seen.append(1)
        if scribble:
            self.update = lambda episode: machine.reward.__imul__(2)
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "mine.py").write_text(AGENT)
    (tmp_path / "helper.py").write_text("VALUE = 1")
    yield "mine:Mine"
    for name in ("mine", "helper"):
        sys.modules.pop(name, None)


def key(agent, **options):
    return checked_jobs(LOCK, agent, options, Terms(2), [0])[0].key


def test_a_key_follows_the_code_that_the_agent_imports_and_no_address(mine, tmp_path):
    before = key(mine)
    del sys.modules["mine"]
    assert key(mine) == key(mine) == before
    del sys.modules["mine"]
    (tmp_path / "helper.py").write_text("VALUE = 22")
    assert key(mine) != before


def test_a_built_in_agent_depends_on_its_own_code_and_libraries(monkeypatch):
    def changed_by(name, stand_in):
        modules = "nmrdp_agents.ucbvi", "nmrdp_agents.psrl", "nmrdp_baselines.deep.dqn"
        before = [provenance._fingerprint((module, "")) for module in modules]
        with monkeypatch.context() as patch:
            patch.setattr(provenance, name, functools.partial(stand_in, getattr(provenance, name)))
            return [provenance._fingerprint((module, "")) != old for module, old in zip(modules, before, strict=True)]

    def editing(file):
        return lambda read, path, *rest: ("edited", read(path, *rest)[1]) if path.endswith(file) else read(path, *rest)

    def upgrading(library):
        return lambda versions, top: {x: x.endswith(library) or number for x, number in versions(top).items()}

    assert changed_by("_read", editing("optimism.py")) == [True, False, False]
    assert changed_by("_read", editing("figures.py")) == [False, False, False]
    assert changed_by("_library_versions", upgrading("torch")) == [False, False, True]
    assert changed_by("_library_versions", upgrading("numpy")) == [True, True, True]


def test_options_are_known_by_their_values():
    def values(n):
        policy = Policy.uniform(2, 200, n, 2)
        return [np.arange(5000) * n, {n, "a"}, policy, functools.partial(max, n), lambda: n, np.random.default_rng(n)]

    first, again, other = ([json.dumps(described({"x": x})) for x in values(n)] for n in (2, 2, 3))
    assert first == again
    assert not set(first) & set(other)
    with pytest.raises(InputError, match="the option x cannot be stored"):
        described({"x": (x for x in "ab")})


@pytest.mark.slow
def test_a_worker_shares_no_option_and_cannot_write_to_the_task(nmrdp, mine, tmp_path):
    arguments = "compare", "NMRDP-Lock-v0", "--episodes", 5, "--jobs", 1, "--out", tmp_path / "out", "--agents"
    done = nmrdp(*arguments, f"{mine},{mine}:scribble=true")
    assert (done.status, done.err.count("read-only")) == (1, 3)
    assert [result.options["seen"] for result in load_results(tmp_path / "out")["result"]] == [[]] * 3
    assert "0 to do" in nmrdp(*arguments, mine).err


def stored(folder, agent="machine-psrl"):
    (folder / "runs").mkdir(exist_ok=True)
    (job,) = checked_jobs(LOCK, agent, {}, Terms(3), [0])
    store.write_run(folder, job, job.execute(), 1.0, {})
    return store.path_of(folder, job)


@pytest.mark.slow
def test_no_flipped_bit_gives_a_traceback_or_another_result(tmp_path):
    path = stored(tmp_path)
    whole, expected = path.read_bytes(), store.read_run(path)
    for place in range(len(whole)):
        for bit in range(8) if place > len(whole) - 400 else [place % 8]:
            path.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << bit]) + whole[place + 1 :])
            try:
                record, result = store.read_run(path)
            except store.DamagedRun:
                continue
            assert (record, result.total) == (expected.record, expected.result.total)
            assert result.machine.equivalent(expected.result.machine)


@pytest.mark.parametrize(
    "arrays",
    [
        {"weights": np.ones(3)},
        {"record": "[1]"},
        {"record": '{"format_version": 1}'},
        {"record": '{"format_version": []}'},
    ],
)
def test_a_foreign_archive_is_left_out(tmp_path, arrays):
    stored(tmp_path, "uniform")
    np.savez(tmp_path / "runs/foreign.npz", **arrays)
    with pytest.warns(UserWarning, match="foreign.npz is damaged"):
        assert len(load_results(tmp_path)) == 1


@pytest.mark.slow
def test_no_command_overwrites_a_file_that_is_not_its_own(nmrdp, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    theirs = ["summary.csv", "regret.png", "report.html", "out.png", "NMRDP-Lock-v0.png"]
    for name in theirs:
        (tmp_path / name).write_text("mine")
    (tmp_path / "log.csv").write_text("episode,label,score\n" + "".join(f"{i},a,1\n" for i in range(10)))
    for _ in range(2):
        assert (
            "summary-2.csv" in nmrdp("compare", "NMRDP-Lock-v0", "--agents", "uniform", "--seeds", 1, "--out", ".").out
        )
        assert "report-2.html" in nmrdp("report", ".").out
        assert "out-2.png" in nmrdp("learn", "log.csv", "--out", "out.json").out
        assert "NMRDP-Lock-v0-2.png" in nmrdp("show", "NMRDP-Lock-v0").out
    assert [(tmp_path / name).read_text() for name in theirs] == ["mine"] * 5
    assert not list(tmp_path.glob("*-3.*"))


def test_a_run_that_outlasts_its_siblings_is_named_once(monkeypatch):
    clock = iter([0, 9, 16, 99])
    monkeypatch.setattr(sweep.time, "monotonic", lambda: next(clock))
    (quick, slow), watch = checked_jobs(LOCK, "uniform", {}, Terms(2), [0, 1]), sweep.LateRuns()
    watch.finished(quick, 3.0)
    said = [watch.newly_late([slow]) for _ in range(4)]
    assert said == [[], [], [f"still running after 16 s: {slow}. Others took up to 3 s"], []]


@pytest.mark.slow
def test_the_agents_are_listed_without_torch():
    code = "import sys; sys.modules['torch'] = None; from nmrdp_baselines.cli import main; main()"
    listed = subprocess.check_output([sys.executable, "-c", code, "list"], text=True).splitlines()
    assert any("dqn-revealed" in line and "machine's state" in line for line in listed)
