"""A Stable-Baselines3 model as a policy that `gym_nmrdp.scoring` can score. Nothing draws from its generators."""

from typing import Any, NamedTuple

import numpy as np
import torch
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.dqn.policies import DQNPolicy

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats
from gym_nmrdp.scoring import Played, Scorer
from gym_nmrdp.wrappers.base import Env
from nmrdp_baselines.deep.matching import check_trained_alike


class Score(NamedTuple):
    """One episode's regret, its standard error, and whether it is "exact" or "sampled"."""

    regret: float
    stderr: float
    estimator: str


def score_model(
    model: BaseAlgorithm, env: Env, *, deterministic: bool = False, rollouts: int = 1000, seed: int = 0
) -> Score:
    """The regret of one episode of `model.predict(..., deterministic=deterministic)` on `env`.

    It is exact for feed-forward policies. For recurrent ones it is sampled from `rollouts` episodes.
    """
    scorer = Scorer.of(env, "score_model")
    check_trained_alike(model, env)
    epsilon = np.full(scorer.task.horizon, 0.0 if deterministic else getattr(model, "exploration_rate", 0.0))
    played, rng = as_played(model, epsilon, deterministic), np.random.default_rng(seed)
    regret, stderr, estimator = scorer.estimate(played, 1, checks.integer("rollouts", rollouts, 4, 10**6), rng)
    return Score(float(regret[0]), float(stderr[0]), estimator)


def as_played(model: BaseAlgorithm, epsilon: Floats, deterministic: bool = False) -> Played:
    """Good for one estimate: a recurrent policy carries its hidden state from call to call."""
    policy: Any = model.policy
    if not isinstance(policy, ActorCriticPolicy | DQNPolicy):
        raise checks.InputError(f"cannot score a {type(policy).__name__}: use RecordRegret")
    hidden: Any = None

    def scores(observations: Any) -> Any:
        nonlocal hidden
        inputs: Any = policy.obs_to_tensor(observations)[0]
        if isinstance(policy, DQNPolicy):
            return policy.q_net(inputs)
        distribution: Any
        if isinstance(policy, RecurrentActorCriticPolicy):
            count, lstm = len(next(iter(inputs.values())) if isinstance(inputs, dict) else inputs), policy.lstm_actor
            hidden = hidden or (torch.zeros(lstm.num_layers, count, lstm.hidden_size, device=policy.device),) * 2
            distribution, hidden = policy.get_distribution(inputs, hidden, torch.zeros(count, device=policy.device))
        else:
            distribution = policy.get_distribution(inputs)
        return distribution.distribution.probs

    def act(observations: Any) -> Any:
        if training := policy.training:
            policy.set_training_mode(False)
        with torch.no_grad():
            found = scores(observations).cpu().numpy().astype(float)
        if training:
            policy.set_training_mode(True)
        return (
            found.argmax(axis=1)
            if deterministic or isinstance(policy, DQNPolicy)
            else found / found.sum(axis=1, keepdims=True)
        )

    return Played(act, epsilon, remembers=isinstance(policy, RecurrentActorCriticPolicy))
