import numpy as np
import pytest

from gym_nmrdp import InputError, Policy
from nmrdp_baselines import extras, run

SEQUENCE = "NMRDP-Sequence-v0"


class Recorder:
    def __init__(self, setting, *, horizon_offset=0):
        self.policy = Policy.uniform(setting.horizon + horizon_offset, setting.n_states, 4, setting.n_labels)
        self.episodes = []

    def plan(self):
        return self.policy

    def update(self, episode):
        self.episodes.append(episode)


def test_a_users_agent_runs_as_a_class_or_an_object():
    result = run(Recorder, SEQUENCE, 3)
    assert (result.estimator, result.told, result.stderr.tolist()) == ("exact", (), [0, 0, 0])
    assert result.regret == pytest.approx([2.322883968518] * 3)
    assert run(result.learner, SEQUENCE, 3).regret.tolist() == result.regret.tolist()
    assert len(result.learner.episodes) == 6


def test_trajectory_feedback_hides_the_steps():
    episodes = run(Recorder, SEQUENCE, 400, feedback="trajectory", noise=3.0).learner.episodes
    assert all(episode.rewards is None for episode in episodes)
    assert np.std([episode.total for episode in episodes]) == pytest.approx(3, rel=0.15)


def test_a_seed_fixes_the_result():
    first, again, other = (run("ucbvi", SEQUENCE, 100, seed, noise=0.1).regret.tolist() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("agent", "arguments", "message"),
    [
        ("ucbv", {}, "Did you mean 'ucbvi'"),
        ("ucbvi", {"bonnus": "hoeffding"}, "Did you mean 'bonus'"),
        ("ucbvi", {"constants": "theroy"}, "Did you mean 'theory'"),
        ("ucbvi", {"delta": 0}, "delta must be"),
        ("ucbvi", {"feedback": "trajectory"}, "Agents that fit: .*oful"),
        ("ucbvi", {"episodes": 0}, "episodes must be"),
        ("ucbvi", {"seed": -1}, "seed must be"),
        ("ucbvi", {"noise": float("nan")}, "noise must be"),
        ("dqn", {"learning_rate": "fast"}, "learning_rate must be"),
        ("no_such_module:Agent", {}, "cannot import"),
        (object(), {}, "not an agent"),
        (lambda task: None, {}, "needs a value for 'task'"),
        (Recorder, {"horizon_offset": 1}, "the policy is for"),
    ],
)
def test_bad_arguments(agent, arguments, message):
    with pytest.raises(InputError, match=message):
        run(agent, SEQUENCE, **arguments)


def test_a_deep_agent_without_the_extra(monkeypatch):
    monkeypatch.setattr(extras.importlib.util, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="dqn needs the deep extra"):
        run("dqn", SEQUENCE)
