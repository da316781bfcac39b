"""An agent's policies depend only on what it is told and what it is shown."""

import numpy as np
import pytest

from gym_nmrdp import NMRDP, RewardMachine
from nmrdp_baselines import run
from nmrdp_baselines.experiment import catalog, knowledge, playing

pytestmark = pytest.mark.slow

H = 3


def task(hidden_reward=0.0, hidden_move=2, hidden_edge=0, spare_states=0, early=0.0):
    """State 2, and with it label 2, is never reached. `early` moves reward from the end to the first step."""
    transitions = np.zeros((3, 2, 3))
    transitions[:2] = [[0.7, 0.3, 0], [0.2, 0.8, 0]]
    transitions[2, :, hidden_move] = 1
    next_state = [[1, 2, hidden_edge], [1, 2, 0], [2, 1, 0]] + [[0, 0, 0]] * spare_states
    reward = [[early, early, hidden_reward], [0, 0.25, 1], [0.125, 0.5, -1]] + [[0, 0, 0]] * spare_states
    machine = RewardMachine(next_state, reward, [0, -early, -early] + [0] * spare_states)
    return NMRDP(transitions, [1, 0, 0], [0, 1, 2], machine, H)


def behaviour(agent, task, feedback, monkeypatch):
    """Every policy that a tabular agent plays, or a deep agent's final weights."""
    policies, play = [], playing.Player.play
    with monkeypatch.context() as patch:
        patch.setattr(playing.Player, "play", lambda *given: policies.append(given[1]) or play(*given))
        result = run(agent, task, 40, seed=1, feedback=feedback, **{"probe-ts": {"neutral": 0}}.get(agent, {}))
    if hasattr(result.learner, "q") and not policies:
        return result.learner.q.tolist()
    if not policies:
        return [weights.tolist() for weights in result.learner.model.policy.parameters()]
    return [(policy.probabilities.tolist(), policy.memory.tolist()) for policy in policies]


@pytest.mark.parametrize("agent", catalog.AGENTS)
def test_secrets_do_not_change_an_agents_policies(agent, monkeypatch):
    told, secrets = " ".join(knowledge.told(catalog.constructor(agent))), {}
    feedback = "step" if knowledge.reads(catalog.constructor(agent)) == "steps" else "trajectory"
    if "whole machine" not in told:
        secrets["hidden_reward"] = 0.75
    if "dynamics" not in told:
        secrets["hidden_move"] = 0
    if "machine" not in told:
        secrets |= {"hidden_edge": 2, "spare_states": 2}
    if feedback == "trajectory":
        secrets["early"] = 0.25
    assert behaviour(agent, task(), feedback, monkeypatch) == behaviour(agent, task(**secrets), feedback, monkeypatch)


def test_the_comparison_does_see_what_an_agent_is_told(monkeypatch):
    assert behaviour("ucbvi", task(), "step", monkeypatch) != behaviour(
        "ucbvi", task(hidden_edge=2), "step", monkeypatch
    )


def test_a_totals_agent_ignores_when_rewards_come(monkeypatch):
    assert behaviour("oful", task(), "step", monkeypatch) == behaviour("oful", task(early=0.25), "step", monkeypatch)
