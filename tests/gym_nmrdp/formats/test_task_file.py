"""Task files, on maps and on imported worlds."""

from collections import Counter
from functools import cache
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv

from gym_nmrdp import InputError, TaskWarning, load_task, make_task, solve

EXAMPLES = Path(__file__).parents[3] / "examples"
MAP = 'horizon = 30\n[world]\nmap = """\na.c\n.@.\nd.b\n"""\nslip = 0.2\n[reward]\n'
CYCLE = """otherwise = "stay"
edges = [
  {from = 0, to = 1, when = "a"},
  {from = 1, to = 2, when = "b"},
  {from = 2, to = 0, when = "c", reward = 1},
]
"""
WORLDS = [
    ("FrozenLake-v1", {}, 3, 15),
    ("FrozenLake-v1", {"map_name": "8x8"}, 7, 63),
    ("Taxi-v4", {}, 16, 0),
    ("Taxi-v4", {"is_rainy": True}, 16, 0),
    ("CliffWalking-v1", {}, 5, 47),
    ("CliffWalking-v1", {"is_slippery": True}, 24, 47),
]


@pytest.fixture
def load(tmp_path):
    def call(text, **options):
        (tmp_path / "t.toml").write_bytes(text.encode())
        return load_task(tmp_path / "t.toml", **options)

    return call


def imported(name, options, key, goal):
    listed = ", ".join(f"{option} = {value!r}".replace("True", "true") for option, value in options.items())
    world = f'gymnasium = "{name}"\noptions = {{{listed}}}\nlabels = {{key = [{key}], goal = [{goal}]}}'
    return f'horizon = 40\n[world]\n{world}\nkeep_reward = true\n[reward]\nltlf = "F(key & F goal)"\n'


@pytest.mark.parametrize("text", [MAP + CYCLE, "\ufeff# title\n" + (MAP + CYCLE).replace("\n", " \r\n\r\n  ")])
def test_a_file_can_restate_sequence(load, text):
    assert solve(load(text)).value == pytest.approx(2.435402834280, abs=1e-11)


def test_options_replace_the_files_values(load):
    assert [solve(load(MAP + CYCLE, slip=0, horizon=h)).value for h in (15, 16)] == [1, 2]


def test_a_machine_file_is_found_beside_the_task(load, tmp_path):
    (tmp_path / "m.txt").write_text((EXAMPLES / "delivery.txt").read_text())
    task = load('horizon = 3\n[world]\nmap = "p@kg"\n[reward]\nmachine = "m.txt"')
    assert solve(task).value == 1


def test_an_env_takes_a_file():
    assert gym.make("NMRDP-Custom-v0", task=EXAMPLES / "key.toml", horizon=20).unwrapped.task.horizon == 20


def test_a_task_that_never_pays_warns(load):
    with pytest.warns(TaskWarning, match="no policy can ever be paid"):
        load(MAP + 'ltlf = "F(a & b)"')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MAP + 'ltlf = "F e"', "t.toml, line 10, column 11: unknown proposition 'e'"),
        (MAP + 'ltl = "F a"', "line 10 .*unknown key 'ltl'. Did you mean 'ltlf'"),
        (MAP + "ltlf = F a", "t.toml.*line 10, column 8"),
        (MAP.replace(".@.", ".@") + CYCLE, "line 5, column 1: the map is ragged"),
        (MAP.replace("@", ".") + CYCLE, "one start"),
        (MAP.replace("0.2", "1.2") + CYCLE, "line 8: world.slip is 1.2"),
        (MAP + CYCLE.replace('"b"', '"b &"'), "line 13, column 33"),
        (MAP + CYCLE + 'pay = "end"', "reward.pay does not go with reward.edges"),
        (MAP, "needs one of ltlf, ldlf, machine, edges"),
        (MAP + 'machine = "absent.txt"', "absent.txt: No such file"),
        ("version = 2\n" + MAP + CYCLE, "version is 2"),
        (imported("CartPole-v1", {}, 0, 1), "CartPole-v1: it has no P table"),
        (imported("Taxi-v4", {"fickle_passenger": True}, 0, 1), "P table is wrong"),
        (imported("FrozenLake-v1", {}, 0, 16), r"labels.goal\[0\] is 16"),
    ],
)
def test_refusals(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


class MisstatedLake(FrozenLakeEnv):
    def step(self, action):
        return super().step(3 - action)


def test_a_table_that_the_env_does_not_follow_is_refused(load, monkeypatch):
    monkeypatch.setitem(gym.registry, "Misstated-v0", gym.envs.registration.EnvSpec("Misstated-v0", MisstatedLake))
    with pytest.raises(InputError, match="its P table is wrong"):
        load(imported("Misstated-v0", {}, 3, 15))


@pytest.mark.parametrize("world", WORLDS)
def test_imported_optimum_against_a_backup_on_the_table(load, world):
    name, options, key, goal = world
    env = gym.make(name, **options).unwrapped

    @cache
    def value(steps, state, stage):
        if steps == 0:
            return float(stage == 2)
        totals = [0.0] * env.action_space.n
        for action in range(len(totals)):
            for p, after, reward, ended in env.P[state][action]:
                reached = stage + (after == (key, goal, None)[stage])
                totals[action] += p * (reward + value(0 if ended else steps - 1, after, reached))
        return max(totals)

    expected = sum(p * value(40, s, 0) for s, p in enumerate(env.initial_state_distrib) if p)
    assert solve(load(imported(*world))).value == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("world", WORLDS)
def test_imported_model_against_sampled_steps(load, world):
    task, env = load(imported(*world)), gym.make(world[0], **world[1]).unwrapped
    out, ended, rng = task.world.outcomes, task.world.labelling.ended, np.random.default_rng(0)
    env.reset(seed=0)
    for state in rng.choice(np.flatnonzero(~ended[: env.observation_space.n]), 10):
        action, seen = int(rng.integers(task.n_actions)), Counter()
        for _ in range(400):
            env.s = int(state)
            after, reward, terminated, _, _ = env.step(action)
            seen["end" if terminated else after, reward] += 1 / 400
        pair = state * task.n_actions + action
        for o in range(out.start[pair], out.stop[pair]):
            seen["end" if ended[out.next_state[o]] else out.next_state[o], out.reward[o]] -= out.probability[o]
        assert max(map(abs, seen.values())) < 0.1


def test_an_ended_world_freezes():
    env = gym.make("NMRDP-Custom-v0", task=make_task(EXAMPLES / "frozen_lake.toml"))
    env.reset(seed=0)
    states = [env.step(1)[0] for _ in range(100)]
    assert len(set(states[50:])) == 1
    assert states[-1] in (5, 7, 11, 12, 15)


def test_a_proposition_that_can_never_hold_gets_a_warning(tmp_path):
    world = 'gymnasium = "CliffWalking-v1"\nlabels = { cliff = [37, 38], goal = [47] }'
    (tmp_path / "task.toml").write_text(f'horizon = 20\n[world]\n{world}\n[reward]\nltlf = "F goal & G !cliff"')
    with pytest.warns(TaskWarning, match=": cliff can never hold"):
        load_task(tmp_path / "task.toml")


LAKE = 'horizon = {}\n[world]\ngymnasium = "{}"\noptions = {{{}}}\nlabels = {{goal = [15]}}\n[reward]\nltlf = "F goal"'


def test_an_imported_worlds_time_limit_is_honoured(load):
    with pytest.warns(TaskWarning, match="the horizon is 10, not 100"):
        task = load(LAKE.format(100, "FrozenLake-v1", "max_episode_steps = 10"))
    assert solve(task).value == pytest.approx(0.0414, abs=5e-5)


@pytest.mark.filterwarnings("error")
def test_a_default_limit_below_the_horizon_warns_until_one_is_chosen(load):
    with pytest.warns(TaskWarning, match="stops this world after 100 steps"):
        assert load(LAKE.format(150, "FrozenLake-v1", "")).horizon == 150
    assert load(LAKE.format(150, "FrozenLake-v1", "max_episode_steps = 150")).horizon == 150


def test_an_imported_worlds_wrappers_are_refused_by_name(load, monkeypatch):
    spec = gym.envs.registration.EnvSpec("Sticky-v0", lambda: gym.wrappers.StickyAction(FrozenLakeEnv(), 0.5))
    monkeypatch.setitem(gym.registry, "Sticky-v0", spec)
    with pytest.raises(InputError, match="comes inside StickyAction"):
        load(LAKE.format(10, "Sticky-v0", ""))
