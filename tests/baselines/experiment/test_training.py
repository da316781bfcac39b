"""Trainers: what their envs show, and how their episodes are scored."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from gym_nmrdp import InputError, exact_regret
from gym_nmrdp.wrappers import ObserveLabels, ObserveTime, RecordRegret, RevealAutomatonState
from nmrdp_baselines import run

SEQUENCE, UNIFORM_LOSES = "NMRDP-Sequence-v0", 2.322883968518


def trainer(work, reads="either"):
    class Trainer:
        def __init__(self, setting, rng):
            self.setting, self.rng = setting, rng

        def train(self, make_env):
            work(self, make_env)

    Trainer.reads = reads
    return Trainer


def play(env, choose):
    observation, rewards, over = env.reset()[0], [], False
    while not over:
        observation, reward, terminated, truncated, _ = env.step(choose(observation))
        over = terminated or truncated
        rewards.append(reward)
    return rewards


def test_sampled_regret_is_unbiased_in_any_number_of_envs_and_repeats():
    def work(self, make_env):
        envs = gym.vector.SyncVectorEnv([lambda: ObserveTime(ObserveLabels(make_env()))] * 7)
        envs.reset()
        for _ in range(31 * -(-self.setting.episodes // 7)):
            envs.step(self.rng.integers(4, size=7))

    result = run(trainer(work), SEQUENCE, 500)
    assert (result.estimator, result.told, len(result.regret)) == ("sampled", (), 500)
    assert abs(result.total - 500 * UNIFORM_LOSES) < 4 * result.total_stderr
    assert result.total_stderr == pytest.approx(result.regret.std() * np.sqrt(500), rel=0.15)
    first, again, other = (run(trainer(work), SEQUENCE, 7, seed).total for seed in (1, 1, 2))
    assert first == again != other


def test_a_declared_policy_gets_exact_regret_as_it_changes():
    def work(self, make_env):
        env = ObserveTime(make_env())
        make_env.playing(lambda x: np.full(len(x), self.action))
        for self.action in (0, 1):
            play(env, lambda _: self.action)

    result, env = run(trainer(work), "NMRDP-RiverSwim-v0", 2), gym.make("NMRDP-RiverSwim-v0")
    assert (result.estimator, result.total_stderr) == ("exact", 0)
    assert result.regret == pytest.approx([exact_regret(env, lambda x, a=a: 0 * x + a) for a in (0, 1)])


@pytest.mark.filterwarnings("ignore")
def test_the_env_is_ordinary_and_holds_no_secret():
    def work(self, make_env):
        check_env(env := make_env())
        assert not any(env.has_wrapper_attr(name) for name in ("task", "machine_state", "decisions"))
        for wrap, message in ((RevealAutomatonState, "more than"), (RecordRegret, "needs"), (copy.deepcopy, "copied")):
            with pytest.raises(InputError, match=message):
                wrap(env)

    run(trainer(work), SEQUENCE, 1)


def test_a_trainer_that_asks_for_the_machines_state_gets_it_and_is_marked():
    class Informed:
        def __init__(self, n_machine_states):
            assert n_machine_states == 3

        def train(self, make_env):
            self.seen = set()
            route = iter([0, 3, 2, 2, 1, 1] * 5)
            play(RevealAutomatonState(make_env()), lambda x: self.seen.add(x % 3) or next(route))

    result = run(Informed, gym.make(SEQUENCE, slip=0).unwrapped.task, 1)
    assert (result.told, result.learner.seen) == (("machine's state",), {0, 1, 2})


def test_an_option_of_that_name_stays_an_option():
    def make(setting, rng, n_machine_states=7):
        return trainer(lambda _, make_env: play(make_env(), lambda _: 0))(setting, rng)

    result = run(make, SEQUENCE, 1)
    assert (result.told, result.options) == ((), {"n_machine_states": 7})


def test_reads_comes_from_the_class():
    def work(self, make_env):
        self.rewards = play(make_env(), lambda _: 0)

    steps, total = (run(trainer(work, reads), SEQUENCE, 1, noise=1).learner.rewards for reads in ("steps", "totals"))
    assert total == pytest.approx([0] * 29 + [sum(steps)])
    with pytest.raises(InputError, match="needs per-step rewards"):
        run(trainer(work, "steps"), SEQUENCE, 1, feedback="trajectory")
    with pytest.raises(InputError, match="Did you mean 'totals'"):
        run(trainer(work, "total"), SEQUENCE, 1)


def test_cutting_episodes_short_hides_no_regret():
    result = run(trainer(lambda _, make_env: play(gym.wrappers.TimeLimit(make_env(), 2), lambda _: 0)), SEQUENCE, 1)
    assert result.total > 2


def changes_its_mind(self, make_env):
    self.action = 0
    make_env.playing(lambda x: 0 * x + self.action)
    play(make_env(), lambda _: setattr(self, "action", getattr(self, "steps", 0)) or setattr(self, "steps", 1) or 0)


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (lambda _, make_env: None, "finished 0 episodes"),
        (lambda _, make_env: make_env.playing(lambda x: 0 * x) or play(make_env(), lambda _: 1), "gives no chance"),
        (changes_its_mind, "changed in mid-episode"),
        (lambda _, make: make.playing(lambda x: 0 * x) or play(gym.wrappers.StickyAction(make(), 0.5), int), "Sticky"),
    ],
)
def test_a_false_figure_is_refused(work, message):
    with pytest.raises(InputError, match=message):
        run(trainer(work), SEQUENCE, 1)
