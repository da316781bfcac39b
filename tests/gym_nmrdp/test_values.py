import itertools
import tracemalloc

import numpy as np
import pytest
import scipy.sparse
import stormpy
from hypothesis import given

from gym_nmrdp import NMRDP, InputError, Policy, RewardMachine, checks, evaluate, make_task, solve
from gym_nmrdp.env.sampling import Batch, play
from oracles import dense_tasks, enumerated_value, random_dense, random_policy, seeds

pytestmark = pytest.mark.kernels


@given(dense_tasks, seeds)
def test_values_match_enumeration_of_histories(dense, seed):
    task, policy = dense.task(), random_policy(dense, seed)
    solution = solve(task)
    assert solution.value == pytest.approx(enumerated_value(dense), abs=1e-9)
    assert evaluate(task, policy) == pytest.approx(enumerated_value(dense, policy), abs=1e-9)
    assert evaluate(task, solution.policy) == pytest.approx(solution.value, abs=1e-9)
    assert enumerated_value(dense, solution.policy) == pytest.approx(solution.value, abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_a_machine_of_many_states_is_solved_as_enumeration_does(seed):
    dense = random_dense(seed, U=37, discount=0.9)  # enough for whole vectors, and some left over
    solution = solve(dense.task())
    assert solution.value == pytest.approx(enumerated_value(dense), abs=1e-9)
    assert enumerated_value(dense, solution.policy) == pytest.approx(solution.value, abs=1e-9)


def storm_value(dense, policy, path):
    """A PRISM model of the product, with time in the state. Rewards are shifted, as Storm needs them positive."""
    (S, A, _), U, H, shift = dense.transitions.shape, len(dense.final), dense.horizon, 20
    M = len(policy.memory) if policy else 1
    start = " + ".join(f"{p:.17f}:(h'=0)&(s'={s})" for s, p in enumerate(dense.initial))
    commands, rewards = [f"[] h=-1 -> {start};", f"[] h={H} -> true;"], []
    for h, s, u, m in itertools.product(range(H), range(S), range(U), range(M)):
        for choice, chances in enumerate([policy.probabilities[h, s, m]] if policy else np.eye(A)):
            updates, mean = [], shift
            for a, t in np.argwhere(chances[:, None] * dense.transitions[s]):
                p, label = chances[a] * dense.transitions[s, a, t], dense.label(s, a, t)
                v, n = dense.next_state[u, label], policy.memory[m, label] if policy else 0
                mean += (
                    p
                    * dense.discount**h
                    * (dense.base_reward(s, a, t) + dense.reward[u, label] + (h == H - 1) * dense.final[v])
                )
                updates.append(f"{p:.17f}:(h'={h + 1})&(s'={t})&(u'={v})&(m'={n})")
            guard = f"[a{choice}] h={h} & s={s} & u={u} & m={m}"
            commands.append(f"{guard} -> {' + '.join(updates)};")
            rewards.append(f"{guard} : {mean:.15f};")
    variables = f"h:[-1..{H}] init -1; s:[0..{S}]; u:[0..{U}]; m:[0..{M}];"
    path.write_text("\n".join(["mdp module w", variables, *commands, 'endmodule rewards "r"', *rewards, "endrewards"]))
    program = stormpy.parse_prism_program(str(path))
    properties = stormpy.parse_properties(f'R{{"r"}}max=? [C<={H + 1}]', program)
    model = stormpy.build_model(program, properties)
    value = stormpy.model_checking(model, properties[0])[model.initial_states[0]] - shift * H
    return float(value)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_values_match_storm(seed, tmp_path):
    dense = random_dense(seed, S=5, A=3, H=8, discount=(1, 0.9, 0.5)[seed // 2])
    policy, path = random_policy(dense, seed), tmp_path / "model.prism"
    assert solve(dense.task()).value == pytest.approx(storm_value(dense, None, path), abs=1e-9)
    assert evaluate(dense.task(), policy) == pytest.approx(storm_value(dense, policy, path), abs=1e-9)


@pytest.mark.parametrize(
    ("options", "value"),
    [
        ({}, 2.435402834280),
        ({"sequence": "abac"}, 1.507574538318),
        ({"size": 5, "sequence": "abac", "horizon": 60}, 1.502546405504),
    ],
)
def test_sequence_optimum(options, value):
    assert solve(make_task("NMRDP-Sequence-v0", **options)).value == pytest.approx(value, abs=1e-11)


def test_sequence_uniform_value():
    value = evaluate(make_task("NMRDP-Sequence-v0"), Policy.uniform(30, 9, 4, 5))
    assert value == pytest.approx(0.112518865762, abs=1e-11)


def test_sparse_transitions_give_the_same_task():
    dense = random_dense(1)
    matrix = scipy.sparse.csr_matrix(dense.transitions.reshape(6, 3))
    task = NMRDP(matrix, dense.initial, dense.labels, dense.task().machine, dense.horizon, dense.base)
    assert solve(task).value == pytest.approx(enumerated_value(dense), abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_sampled_returns_agree_with_evaluate(seed):
    dense = random_dense(seed)
    task, policy, rng = dense.task(), random_policy(dense, seed), np.random.default_rng(seed)
    episodes = [play(task, policy, rng) for _ in range(4000)]
    returns = np.array([episode.rewards.sum() for episode in episodes])
    assert abs(returns.mean() - evaluate(task, policy)) < 4 * returns.std() / np.sqrt(len(returns))
    states, actions = episodes[0].states, episodes[0].actions
    assert returns[0] == pytest.approx(dense.total(list(zip(states, actions, states[1:], strict=False))))


@pytest.mark.parametrize("discount", [1, 0.6])
def test_gaps_and_returns_of_a_batch_estimate_regret(discount):
    task, rng, n = random_dense(2, discount=discount).task(), np.random.default_rng(0), 4000
    batch, solution, gaps, returns = Batch(task, n, rng), solve(task), 0, 0
    for h in range(task.horizon):
        actions = rng.integers(2, size=n)
        gaps = gaps + solution.gaps(np.full(n, h), batch.states, batch.machine_states, actions)
        returns = returns + discount**h * batch.step(actions)[1]
    regret = solution.value - evaluate(task, Policy.uniform(4, 3, 2, 3))
    for samples in (gaps, solution.value - returns):
        assert abs(samples.mean() - regret) < 4 * samples.std() / np.sqrt(n)


@given(dense_tasks, seeds)
def test_a_stationary_policy_is_the_same_on_every_step(dense, seed):
    drawn = random_policy(dense, seed)
    once = Policy.stationary(drawn.probabilities[0], drawn.memory)
    tiled = Policy(drawn.probabilities[[0] * dense.horizon], drawn.memory)
    assert evaluate(dense.task(), once) == pytest.approx(enumerated_value(dense, tiled), abs=1e-9)
    played = [play(dense.task(), policy, np.random.default_rng(seed)).actions.tolist() for policy in (once, tiled)]
    assert played[0] == played[1]


def test_the_uniform_policy_is_stored_once():
    tracemalloc.start()
    policy = Policy.uniform(8000, 10_000, 4, 2)
    assert (policy.shape, policy.probabilities[7999, 5, 0].tolist()) == ((8000, 10_000, 1, 4), [0.25] * 4)
    assert tracemalloc.get_traced_memory()[1] < 10**7
    tracemalloc.stop()


def test_evaluate_counts_only_the_pairs_of_machine_and_memory_that_occur(monkeypatch):
    counter = RewardMachine((np.arange(50)[:, None] + [0, 1]) % 50, np.eye(50, 2))
    task = NMRDP(np.ones((1, 2, 1)), [1], [[0, 1]], counter, 100)
    monkeypatch.setattr(checks, "MAX_TABLE_BYTES", 16 * 60)
    assert evaluate(task, Policy.unchecked(np.zeros((100, 1, 50), np.int16), counter.next_state, 2)) == 100
    with pytest.raises(InputError, match="over 60 pairs"):
        evaluate(task, Policy.unchecked(np.zeros((100, 1, 2), np.int16), np.array([[1, 0], [0, 1]]), 2))


def test_solve_counts_a_state_once_for_each_label_that_it_is_reached_with(monkeypatch):
    counter = RewardMachine((np.arange(50)[:, None] + np.arange(8)) % 50, np.eye(50, 8))
    task = NMRDP(np.ones((1, 9, 1)), [1], [[*range(8), 0]], counter, 1)
    monkeypatch.setattr(checks, "MAX_TABLE_BYTES", 8 * 50 * 8)
    assert solve(task).value == 1
    monkeypatch.setattr(checks, "MAX_TABLE_BYTES", 8 * 50 * 8 - 1)
    with pytest.raises(InputError, match=r"label reached, and machine state \(8 x 50\)"):
        solve(task)


def test_regret_below_zero_is_an_error_unless_it_is_rounding():
    solution = solve(make_task("NMRDP-Sequence-v0"))
    assert solution.checked_regret(-1e-13) == 0
    with pytest.raises(InputError, match="no policy beats the optimum"):
        solution.checked_regret(-1e-6)


def test_a_long_discounted_horizon_has_the_geometric_sum():
    task = NMRDP(np.ones((1, 1, 1)), [1], [0], RewardMachine([[0]], [[2]], [5]), 5000, discount=0.9)
    assert evaluate(task, solve(task).policy) == pytest.approx(solve(task).value, abs=1e-12) == pytest.approx(20)


@pytest.mark.parametrize("discount", [0, 1.5, "0.9", True, float("nan")])
def test_a_discount_out_of_range_is_refused(discount):
    with pytest.raises(InputError, match="discount must be"):
        make_task("NMRDP-Lock-v0", discount=discount)
