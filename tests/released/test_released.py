"""Files of the first release, with what it read from them and what its envs did in first/expected.json."""

import hashlib
import inspect
import json
import pkgutil
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import typer

from gym_nmrdp import load_task, read_log, read_machine, solve
from nmrdp_baselines import load_results
from nmrdp_baselines.cli import app
from nmrdp_baselines.deep import RewardModel

FOLDER = Path(__file__).parent / "first"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
STORED = EXPECTED["stored"]


def test_public_names_keep_their_homes_parameters_and_defaults():
    assert all(callable(pkgutil.resolve_name(path)) for path in EXPECTED["home"])
    for path, was in EXPECTED["name"].items():
        if was["order"]:
            now = inspect.signature(pkgutil.resolve_name(path)).parameters
            assert list(now)[: len(was["order"])] == list(was["order"]), path
            assert {name: repr(now[name].default) for name in was["defaults"]} == was["defaults"], path


@pytest.mark.parametrize("command", EXPECTED["flags"])
def test_commands_keep_their_flags(command):
    offered = {flag for option in typer.main.get_command(app).commands[command].params for flag in option.opts}
    assert set(EXPECTED["flags"][command]) - {"--help"} <= offered


@pytest.mark.parametrize("name", EXPECTED["env"])
def test_envs_take_the_same_steps(name):
    env, rng, seen = gym.make(name, noise=0.1), np.random.default_rng(0), []
    for seed in range(5):
        seen.append(env.reset(seed=seed)[0])
        for _ in range(env.unwrapped.horizon):
            state, reward, done, _, info = env.step(int(rng.integers(env.action_space.n)))
            seen.append((state, round(reward, 9), done, info["label"]))
    assert hashlib.sha256(repr(seen).encode()).hexdigest()[:16] == EXPECTED["env"][name]["steps"]


@pytest.mark.parametrize("name", ["key.toml", "frozen_lake.toml"])
def test_task_files(name):
    assert solve(load_task(FOLDER / name)).value == pytest.approx(STORED[name], abs=1e-9)


def test_a_log_and_what_was_learned_from_it():
    log = read_log(FOLDER / "log.csv")
    assert [len(log.words), log.scores.sum(), [sorted(log.alphabet[x]) for x in log.words[5]]] == STORED["log.csv"]
    machine = read_machine(FOLDER / "machine.json", log.alphabet)
    assert [x.round(9).tolist() for x in (machine.next_state, machine.reward, machine.final)] == STORED["machine.json"]
    paid = RewardModel.load(FOLDER / "model.npz").rewards(log.words[0]).sum()
    assert paid == pytest.approx(STORED["model.npz"], abs=1e-4)


def test_results_open_whole_and_are_marked():
    runs = load_results(FOLDER / "results")
    found = {
        f"{r.task}|{r.agent}|{r.feedback}|{r.seed}": [round(r.regret, 9), r.estimator, r.told, r.result.machine is None]
        for r in runs.itertuples()
    }
    assert found == STORED["results"]
    assert set(runs["version"]) == {"another version"}


@pytest.mark.slow
def test_an_experiment_runs_afresh_beside_its_old_results(nmrdp, tmp_path):
    out = shutil.copytree(FOLDER / "results", tmp_path / "out")
    assert "0 stored, 10 to do" in nmrdp("run", FOLDER / "study.toml", "--out", out).err
    regret = load_results(out).set_index(["agent", "task", "seed"])["regret"].sort_index()
    assert regret["ucbvi"].tolist() == pytest.approx(
        regret["ucbvi (another version)"].tolist(), rel=0.02
    )  # it plans less
    assert not list(out.glob("summary-*"))
    assert nmrdp("report", out).status == 0
    assert "10 runs are from another version" in (out / "report.html").read_text()
