import itertools

import numpy as np
import pytest
import scipy.sparse
import stormpy

from gym_nmrdp import NMRDP, Policy, evaluate, make_task, solve
from gym_nmrdp.sampling import Batch, play
from oracles import enumerated_value, random_dense, random_policy

pytestmark = pytest.mark.kernels


@pytest.mark.parametrize("seed", range(18))
def test_values_match_enumeration_of_histories(seed):
    dense = random_dense(seed, H=1 + seed % 4)
    task, policy = dense.task(), random_policy(dense, seed)
    solution = solve(task)
    assert solution.value == pytest.approx(enumerated_value(dense), abs=1e-9)
    assert evaluate(task, policy) == pytest.approx(enumerated_value(dense, policy), abs=1e-9)
    assert evaluate(task, solution.policy) == pytest.approx(solution.value, abs=1e-9)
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
                mean += p * (dense.base_reward(s, a, t) + dense.reward[u, label] + (h == H - 1) * dense.final[v])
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


@pytest.mark.parametrize("seed", range(6))
def test_values_match_storm(seed, tmp_path):
    dense = random_dense(seed, S=5, A=3, H=8)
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


def test_gaps_and_returns_of_a_batch_estimate_regret():
    task, rng, n = random_dense(2).task(), np.random.default_rng(0), 4000
    batch, solution, gaps, returns = Batch(task, n, rng), solve(task), 0, 0
    for h in range(task.horizon):
        actions = rng.integers(2, size=n)
        gaps = gaps + solution.gaps(np.full(n, h), batch.states, batch.machine_states, actions)
        returns = returns + batch.step(actions)[1]
    regret = solution.value - evaluate(task, Policy.uniform(4, 3, 2, 3))
    for samples in (gaps, solution.value - returns):
        assert abs(samples.mean() - regret) < 4 * samples.std() / np.sqrt(n)
