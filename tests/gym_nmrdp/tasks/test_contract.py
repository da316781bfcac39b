"""What every registered id must do."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.env_checker import check_env as sb3_check_env

from gym_nmrdp import NMRDPVectorEnv, Policy, evaluate, solve
from gym_nmrdp.wrappers import ObserveLabels, ObserveTime, RecordRegret, RevealAutomatonState
from oracles import random_dense

pytestmark = [
    pytest.mark.filterwarnings("error"),
    pytest.mark.parametrize("name", [name for name in gym.registry if name.startswith("NMRDP-")]),
]
each_feedback = pytest.mark.parametrize("feedback", ["step", "trajectory"])


def options(name):
    return {"task": random_dense(0).task()} if name == "NMRDP-Custom-v0" else {}


@pytest.mark.slow
@each_feedback
def test_env_checkers_have_no_warning(name, feedback):
    env = gym.make(name, feedback=feedback, noise=0.1, **options(name))
    check_env(env.unwrapped)
    sb3_check_env(env)
    wrapped = ObserveTime(ObserveLabels(RevealAutomatonState(RecordRegret(env)), k=2))
    sb3_check_env(wrapped)
    assert gym.make(wrapped.spec).observation_space == wrapped.observation_space
    if not options(name):
        assert gym.envs.registration.EnvSpec.from_json(wrapped.spec.to_json()).kwargs["feedback"] == feedback


@pytest.mark.slow
def test_both_feedbacks_pay_the_optimum_what_solve_says(name):
    stepwise, lumped = (gym.make(name, feedback=feedback, **options(name)) for feedback in ("step", "trajectory"))
    inner, H = stepwise.unwrapped, stepwise.unwrapped.task.horizon
    solution, totals = solve(inner.task), []
    best, (low, high) = solution.policy.probabilities.argmax(axis=3), inner.task.reward_range
    for seed in range(200):
        assert stepwise.reset(seed=seed) == lumped.reset(seed=seed)
        total = 0
        for h in range(H):
            action = best[h, inner.state, inner.machine_state]
            one, other = stepwise.step(action), lumped.step(action)
            total += one[1]
            assert low - 1e-12 <= one[1] <= high + 1e-12
            assert (one[0], *one[2:]) == (other[0], h == H - 1, False, other[4])
            assert other[1] == (total if h == H - 1 else 0)
        totals.append(total)
    assert abs(np.mean(totals) - solution.value) <= 4 * np.std(totals) / np.sqrt(200) + 0.01


@pytest.mark.slow
@each_feedback
@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_vector_envs_end_on_time(name, feedback, mode):
    envs = gym.make_vec(
        name, 2, vector_kwargs={"autoreset_mode": mode}, wrappers=[RecordRegret], feedback=feedback, **options(name)
    )
    H = envs.envs[0].unwrapped.task.horizon
    envs.reset(seed=0)
    for _ in range(2):
        steps = [envs.step(np.zeros(2, dtype=int)) for _ in range(H)]
        assert [step[2].tolist() for step in steps] == [[False, False]] * (H - 1) + [[True, True]]
        info = steps[-1][4]
        assert (info["final_info"] if mode == AutoresetMode.SAME_STEP else info)["regret"].shape == (2,)
        if mode == AutoresetMode.NEXT_STEP:
            assert envs.step(np.zeros(2, dtype=int))[1].tolist() == [0, 0]
        elif mode == AutoresetMode.DISABLED:
            envs.reset()


@pytest.mark.slow
@each_feedback
@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_the_native_vector_env_pays_the_exact_value(name, feedback, mode):
    envs = NMRDPVectorEnv(options(name).get("task", name), 4000, feedback, noise=0.01, autoreset_mode=mode)
    task, rng = envs.task, np.random.default_rng(0)
    exact = evaluate(task, Policy.uniform(task.horizon, task.n_states, task.n_actions, task.n_labels))
    envs.reset(seed=0)
    for _ in range(2):
        steps = [envs.step(rng.integers(task.n_actions, size=4000)) for _ in range(task.horizon)]
        assert [step[2].sum() for step in steps] == [0] * (task.horizon - 1) + [4000]
        assert ("final_obs" in steps[-1][4]) == (mode == AutoresetMode.SAME_STEP)
        totals = sum(step[1] for step in steps)
        assert abs(totals.mean() - exact) < 4 * totals.std() / np.sqrt(4000) + 1e-3
        assert steps[0][1].any() == (feedback == "step")
        if mode == AutoresetMode.NEXT_STEP:
            assert not envs.step(np.zeros(4000, dtype=int))[1].any()
        elif mode == AutoresetMode.DISABLED:
            envs.reset()
