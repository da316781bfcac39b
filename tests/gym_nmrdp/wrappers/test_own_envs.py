"""The wrappers on envs that are not ours, and under vector envs."""

import gymnasium as gym
import minigrid  # noqa: F401 - registers its envs
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env

from gym_nmrdp import read_log
from gym_nmrdp.wrappers import AttachMachine, ObserveLabels, RecordEpisodes

LEFT, RIGHT, FORWARD = range(3)
DIRECTIONS = ["east", "south", "west", "north"]


def facing(before, action, after):
    return {DIRECTIONS[after["direction"]]}


def turning(label=facing, **options):
    """The agent starts facing east."""
    env = gym.make("MiniGrid-Empty-5x5-v0")
    return AttachMachine(env, "F(south & F north)", label, propositions=DIRECTIONS, pay="first", **options)


def test_a_formula_on_minigrid_keeps_its_dict_and_its_image():
    env = ObserveLabels(turning(reveal=True), k=2)
    env.reset(seed=0)
    steps = [env.step(action) for action in (LEFT, RIGHT, RIGHT, RIGHT, RIGHT, RIGHT)]
    assert [step[1] for step in steps] == [0, 0, 0, 0, 1, 0]
    assert all(step[0] in env.observation_space and step[0]["image"].shape == (7, 7, 3) for step in steps)
    assert not np.array_equal(steps[0][0]["machine_state"], steps[2][0]["machine_state"])


def test_counterfactuals_are_what_each_machine_state_would_have_got():
    env = turning(counterfactuals=True, stop_at_terminal=True)
    env.reset(seed=0)
    _, reward, terminated, _, info = env.step(LEFT)
    assert (reward, terminated) == (0, False)
    assert info["counterfactual_rewards"].tolist() == env.machine.reward[:, info["label"]].tolist()
    assert info["counterfactual_states"].tolist() == env.machine.next_state[:, info["label"]].tolist()
    assert info["counterfactual_terminated"][info["counterfactual_rewards"] == 1].tolist() == [True]


def test_a_labeller_may_read_info_and_be_told_of_a_reset():
    class Slips:
        resets = 0

        def reset(self, observation):
            self.resets += 1

        def __call__(self, before, action, after, info):
            return {"sure": info["prob"] == 1}

    label = Slips()
    env = AttachMachine(gym.make("FrozenLake-v1", is_slippery=False), "sure", label, propositions=["sure"], pay="first")
    env.reset(seed=0)
    assert (env.step(0)[1], label.resets) == (1, 1)


def test_forty_propositions_need_no_table():
    names = [f"p{i}" for i in range(40)]
    env = AttachMachine(gym.make("CartPole-v1"), "F(p3 & X p39)", lambda *_: names, propositions=names, pay="first")
    env.reset(seed=0)
    assert [env.step(0)[1] for _ in range(3)] == [0, 1, 0]


@pytest.mark.parametrize("vector", [gym.vector.SyncVectorEnv, gym.vector.AsyncVectorEnv])
@pytest.mark.parametrize("name", ["log.csv", "log.jsonl"])
def test_the_copies_of_a_vector_env_share_one_log(tmp_path, vector, name):
    envs = vector([lambda: RecordEpisodes(gym.make("NMRDP-Sequence-v0", sequence="a", horizon=4), tmp_path / name)] * 3)
    envs.reset(seed=0)
    paid = sum(envs.step(actions)[1].sum() for actions in np.random.default_rng(0).integers(4, size=(50, 3)))
    envs.close()
    log = read_log(tmp_path / name)
    assert (list(map(len, log.words)), log.scores.sum()) == ([4] * 30, paid)


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_a_recorder_passes_check_env_and_its_spec_is_json(tmp_path):
    env = RecordEpisodes(gym.make("NMRDP-Sequence-v0"), tmp_path / "log.csv")
    check_env(env, skip_render_check=True)
    assert EnvSpec.from_json(env.spec.to_json()).additional_wrappers[-1].kwargs["path"] == str(tmp_path / "log.csv")
