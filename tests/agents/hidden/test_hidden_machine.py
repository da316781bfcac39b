"""The agents that are told nothing of the machine."""

import numpy as np
import pytest

from families import any_order, widened_range, workshop
from gym_nmrdp import NMRDP, InputError, Policy, RewardMachine, evaluate, make_task, read_machine, solve, write_machine
from gym_nmrdp.env.sampling import play
from hard_tasks import HARD_TASKS, action_costs
from nmrdp_agents.protocol import Episode
from nmrdp_baselines import run
from oracles import sequence_variant, share_lost, with_machine

pytestmark = pytest.mark.slow

SEQUENCE = "NMRDP-Sequence-v0"
AUTOMATON_AGENTS = ["rmax-edsm", "rmax-lstar", "qlearning-edsm", "qlearning-lstar"]


def test_machine_psrl_learns_sequence_from_noisy_totals_and_gives_its_machine(tmp_path):
    task = make_task(SEQUENCE)
    result = run("machine-psrl", task, 2000, 0, "trajectory", noise=0.3)
    assert result.total <= 200
    assert (result.estimator, result.told) == ("exact", ())

    write_machine(result.machine, tmp_path / "learned.json", task.alphabet)
    machine = read_machine(tmp_path / "learned.json", task.alphabet)
    policy = solve(with_machine(task, machine.next_state, machine.reward, machine.final)).policy
    assert evaluate(task, policy) > 0.98 * solve(task).value


@pytest.mark.parametrize("make", HARD_TASKS)
def test_machine_psrl_copes_with_each_kind_of_difficulty(make):
    assert share_lost(run("machine-psrl", make(), 2000, 0, "trajectory")) < 0.1


@pytest.mark.parametrize("variant", ["scaled", "offset"])
def test_machine_psrl_at_other_scales(variant):
    assert share_lost(run("machine-psrl", sequence_variant(variant), 600, 0, "trajectory")) < 0.1


def test_machine_psrl_learns_sixteen_states_from_a_loose_bound_on_the_rewards():
    task = any_order(0)
    result = run("machine-psrl", task, 5000, 0, "trajectory", 0.1, reward_range=widened_range(task))
    assert share_lost(result) < 0.02
    assert result.total < 250  # uniform play loses over 4,500


def test_machine_psrl_learns_recipes_that_draw_on_two_stocks():
    task = workshop(4)
    result = run("machine-psrl", task, 1000, 0, "trajectory", 0.1, reward_range=widened_range(task))
    assert share_lost(result) < 0.05


@pytest.mark.parametrize("name", ["Recall", "Orders"])
def test_machine_psrl_learns_what_no_window_can(name):
    ours, *controls = (run(x, f"NMRDP-{name}-v0", 600) for x in ("machine-psrl", "window-ts", "ucbvi-markov"))
    assert share_lost(ours) < 0.03
    assert min(map(share_lost, controls)) > 0.3


@pytest.mark.parametrize("seed", [2, 3, 4])
def test_machine_psrl_finds_a_reward_that_lies_past_traps(seed):
    result = run("machine-psrl", "NMRDP-Office-v0", 1000, seed, "trajectory", reward_range=(-0.5, 1.5))
    assert share_lost(result) < 0.05


def test_machine_psrl_learns_where_no_label_but_the_background_is_ever_shown():
    machine = RewardMachine([[0, 0, 0]], [[0, 1, 0]])
    task = NMRDP(np.ones((1, 2, 1)), [1], np.zeros((1, 2, 1), int), machine, 3, base_reward=np.array([[0, 0.5]]))
    assert share_lost(run("machine-psrl", task, 100, 0, "trajectory")) < 0.05


def test_surprises_bring_searches_every_few_episodes_however_long_the_run():
    task, rng = make_task(SEQUENCE), np.random.default_rng(0)
    posterior = run("machine-psrl", task, 3000, 0, "trajectory").learner.posterior
    found, best = {posterior.likeliest}, solve(task).policy
    for _ in range(25):
        played = play(task, best, rng)
        posterior.record(Episode(played.states, played.actions, played.labels, -1.0, None))
        found.add(posterior.likeliest)
    assert len(found) >= 3


def test_step_rewards_help_machine_psrl():
    by_step, by_total = (run("machine-psrl", "NMRDP-Orders-v0", 300, 0, shown) for shown in ("step", "trajectory"))
    assert by_step.total < 0.7 * by_total.total


@pytest.mark.parametrize("seed", range(4))
def test_a_reward_on_the_last_step_is_put_down_to_the_word_before_it(seed):
    """When a probe first spells the code is luck, so episodes count from then."""
    result = run("machine-psrl", "NMRDP-Lock-v0", 1500, seed, "step", reward_range=(-0.5, 1.5))
    first = np.argmax(np.array(result.learner.posterior.past.totals) > 0)
    assert result.regret[first + 10 : first + 110].mean() < 0.25
    assert share_lost(result) < 0.05


def test_window_ts_learns_a_reward_that_fits_its_window():
    assert share_lost(run("window-ts", make_task(SEQUENCE, sequence="ab"), 800, 0, "trajectory")) < 0.05


@pytest.mark.parametrize("noise", [0, 0.5])
@pytest.mark.parametrize("agent", ["ts", "ucbvi-ts", "window-ts", "machine-psrl"])
def test_learning_from_preferences(agent, noise):
    episodes = 3000 if agent == "window-ts" else 1000  # its window has ten times the machine's states
    assert share_lost(run(agent, make_task(SEQUENCE, sequence="ab"), episodes, 0, "preference", noise)) < 0.1


@pytest.mark.parametrize(
    ("agent", "options"), [("oful", {}), ("psrl", {}), ("kl-ts", {}), ("ts", {"constants": "theory"})]
)
def test_other_agents_refuse_preferences(agent, options):
    with pytest.raises(InputError, match="preference"):
        run(agent, SEQUENCE, 5, 0, "preference", **options)


def test_on_a_long_lock_machine_psrl_cannot_tell_the_codes_apart():
    def played(code_seed):
        result = run("machine-psrl", make_task("NMRDP-Lock-v0", length=24, code_seed=code_seed), 150, 0, "trajectory")
        assert result.total > 149.9
        return result.learner.posterior.past.spelled.tolist()

    assert played(0) == played(1)


@pytest.mark.parametrize("agent", AUTOMATON_AGENTS)
def test_automaton_agents_learn_sequence_and_its_machine(agent):
    task, rng = make_task(SEQUENCE), np.random.default_rng(0)
    result = run(agent, task, 10_000 if agent.startswith("qlearning") else 2000)
    assert result.final_gap < 0.2
    assert (result.learner.query_episodes > 0) == agent.endswith("lstar")
    best = solve(task).policy
    for mixed in np.linspace(0, 1, 500):
        episode = play(task, Policy((1 - mixed) * best.probabilities + mixed / 4, best.memory), rng)
        assert result.machine.rewards(episode.labels).tolist() == episode.rewards.tolist()


@pytest.mark.parametrize("agent", AUTOMATON_AGENTS)
def test_automaton_agents_refuse_rewards_that_the_labels_do_not_fix(agent):
    with pytest.raises(InputError, match="noise is 0.1. Use machine-psrl"):
        run(agent, SEQUENCE, noise=0.1)
    with pytest.raises(InputError, match="depend on the labels alone. Use machine-psrl"):
        run(agent, action_costs(), 100)


def test_a_window_helps_only_if_it_is_long_enough():
    """A coin gives the first label, the second is blank, and the third must repeat the first."""
    transitions, labels = np.zeros((4, 2, 4)), np.zeros((4, 2, 4), dtype=int)
    transitions[0, :, 1:3], transitions[1:, :, 3] = 0.5, 1
    labels[0, :, 1:3], labels[3, :, 3] = [1, 2], [1, 2]
    machine = RewardMachine([[0, 1, 2], [1, 1, 1], [2, 2, 2]], [[0, 0, 0], [0, 1, 0], [0, 0, 1]])
    task = NMRDP(transitions, [1, 0, 0, 0], labels, machine, 3)
    assert run("qlearning-window", task, 1000, k=2).final_gap < 0.1
    assert run("qlearning-window", task, 1000, k=1).final_gap == pytest.approx(0.5)
