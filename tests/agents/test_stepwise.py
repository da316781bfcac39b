"""Discounts, budgets of steps, and the trainers that update at every step."""

import numpy as np
import pytest

from gym_nmrdp import InputError, evaluate, make_task
from nmrdp_agents.protocol import DoesNotFit
from nmrdp_baselines import run
from oracles import sequence_variant, share_lost

pytestmark = pytest.mark.slow

PAPER = {"steps": 100_000, "stop_at_terminal": True}


def office(goal):
    return make_task("NMRDP-Office-v0", goal=goal, horizon=1000, discount=0.9)


@pytest.mark.parametrize(("goal", "shaping"), [("coffee", False), ("mail", True), ("both", False), ("patrol", True)])
def test_crm_ends_optimal_on_office(goal, shaping):
    result = run("crm", office(goal), shaping=shaping, **PAPER)
    assert evaluate(office(goal), result.policy) == result.policy_value == pytest.approx(result.optimal_value)
    assert result.estimator == "sampled"
    assert result.steps[:-1].sum() < 100_000 <= result.steps.sum()


def test_the_machine_helps():
    plain, replayed, options = (run(agent, office("patrol"), **PAPER) for agent in ("qlearning", "crm", "hrm"))
    assert min(replayed.earned.sum(), options.earned.sum()) > 3 * plain.earned.sum() > 0
    assert options.policy is None


@pytest.mark.parametrize("agent", ["qlearning", "crm", "hrm"])
@pytest.mark.parametrize("variant", ["scaled", "negative", "final"])
def test_they_learn_at_any_scale_with_no_discount(agent, variant):
    result = run(agent, sequence_variant(variant), 3000, learning_rate=0.1, stop_at_terminal=True)
    # They do not see the time, so a reward at the horizon is only noise to one that is not told the machine.
    assert share_lost(result) < (0.7 if (agent, variant) == ("qlearning", "final") else 0.45)


@pytest.fixture
def sooner_or_more(tmp_path):
    """With no discount the far reward is better, and with 0.6 the near one."""
    edges = 'edges = [{from=0, to=1, when="a", reward=0.5}, {from=0, to=1, when="b", reward=1}]'
    edges += '\nterminal = [1]\notherwise = "stay"'
    (tmp_path / "t.toml").write_text(f'horizon = 6\n[world]\nmap = "a@...b"\n[reward]\n{edges}')
    return make_task(tmp_path / "t.toml", discount=0.6)


@pytest.mark.parametrize(
    "agent",
    [
        *["ucbvi", "ucbvi-rm", "kl-ucbvi", "psrl", "qrm", "oful", "ts", "ucbvi-ts", "kl-ts", "crm", "qlearning"],
        *["rmax-edsm", "qlearning-edsm", "qlearning-window"],
        *("dqn-revealed", "ppo-revealed"),
    ],
)
def test_agents_plan_with_the_discount(agent, sooner_or_more):
    result = run(agent, sooner_or_more, 600)
    assert result.optimal_value == 0.5
    assert result.final_gap < 0.07
    assert result.policy is None or result.policy_value == pytest.approx(0.5, abs=0.01)
    assert result.certificate is None or (result.certificate >= result.regret).all()


@pytest.mark.parametrize("agent", ["elimination", "probe-ts", "tree-ucb"])
def test_the_others_refuse_it(agent, sooner_or_more):
    with pytest.raises(DoesNotFit, match="cannot plan with a discount"):
        run(agent, sooner_or_more)


def test_a_long_horizon_has_one_table():
    result = run("qrm", make_task("NMRDP-Sequence-v0", horizon=1000, discount=0.9), 200)
    assert result.policy.shape[0] == 1
    assert result.policy_value > 0.9 * result.optimal_value


def test_a_budget_of_steps_ends_a_trainer_that_counts_episodes():
    class Counting:
        def __init__(self, setting, rng):
            self.setting, self.rng = setting, rng

        def train(self, make_env):
            env = make_env()
            for _ in range(self.setting.episodes):
                env.reset()
                while not env.step(self.rng.integers(4))[2]:
                    pass

    for stop in (True, False):
        steps = run(Counting, "NMRDP-Office-v0", steps=1010, stop_at_terminal=stop).steps
        assert steps[:-1].sum() < 1010 <= steps.sum()
        assert (steps.min() < 50) == stop
    assert run("uniform", "NMRDP-Office-v0", steps=101).steps.tolist() == [50] * 3
    with pytest.raises(InputError, match="give one of them"):
        run("uniform", "NMRDP-Office-v0", 5, steps=101)


def test_a_constructors_own_option_is_not_taken_from_it():
    class Mine:
        def __init__(self, setting, steps=1):
            self.steps, self.plan = steps, run("uniform", "NMRDP-Lock-v0", 1).learner.plan

        def update(self, episode):
            pass

    result = run(Mine, "NMRDP-Lock-v0", 3, steps=7)
    assert (result.learner.steps, len(result.regret)) == (7, 3)


@pytest.mark.parametrize("agent", ["dqn", "ppo"])
def test_deep_agents_stop_early_under_a_budget(agent):
    result = run(agent, "NMRDP-Office-v0", steps=1500, stop_at_terminal=True)
    assert result.steps[:-1].sum() < 1500 <= result.steps.sum()
    assert (result.estimator, np.isfinite(result.regret).all()) == ("sampled", True)
