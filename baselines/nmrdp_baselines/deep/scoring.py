"""The regret of a Stable-Baselines3 model's current policy. Nothing here draws from the model's generators."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.dqn.policies import DQNPolicy

from gym_nmrdp import Policy, checks, evaluate, solve
from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.sampling import Batch
from gym_nmrdp.wrappers.base import Env
from gym_nmrdp.wrappers.observations import History
from nmrdp_baselines.deep.view import View

CHUNK_ENTRIES = 2**24  # of observations sent through a network at once


class Score(NamedTuple):
    regret: float
    stderr: float
    estimator: str


def score_model(
    model: BaseAlgorithm, env: Env, *, deterministic: bool = False, rollouts: int = 1000, seed: int = 0
) -> Score:
    """The regret of one episode of `model.predict(..., deterministic=deterministic)` on `env`.

    It is exact for feed-forward policies. For recurrent ones it is sampled from `rollouts` episodes.
    """
    scorer = Scorer(model, env)
    epsilon = np.full(scorer.task.horizon, 0.0 if deterministic else getattr(model, "exploration_rate", 0.0))
    if scorer.recurrent:
        rng = np.random.default_rng(seed)
        samples = scorer.sample(checks.integer("rollouts", rollouts, 4, 10**6), rng, epsilon, deterministic)
        return Score(float(samples.mean()), float(samples.std(ddof=1) / np.sqrt(rollouts)), "sampled")
    return Score(scorer.exact(scorer.table(deterministic), epsilon), 0.0, "exact")


class Scorer:
    def __init__(self, model: BaseAlgorithm, env: Env) -> None:
        self._view, self._policy = View(env), model.policy
        self.task = self._view.task
        if not isinstance(self._policy, ActorCriticPolicy | DQNPolicy):
            raise checks.InputError(f"cannot score a {type(self._policy).__name__}: use RecordRegret")
        if (model.observation_space, model.action_space) != (env.observation_space, env.action_space):
            raise checks.InputError(
                f"the model maps {model.observation_space} to {model.action_space}, but the env has "
                f"{env.observation_space} and {env.action_space}: wrap the env as it was in training"
            )
        self.recurrent = isinstance(self._policy, RecurrentActorCriticPolicy) or self._view.learned is not None
        self._solution = solve(self.task)

    @cached_property
    def _memory(self) -> tuple[Ints, Ints]:
        return self._view.memory()

    def table(self, deterministic: bool = False) -> Floats:
        """A feed-forward policy's probabilities [H, S, M, A]. For DQN they are the greedy ones."""
        task, contents = self.task, self._memory[1]
        shape = task.horizon, task.n_states, len(contents)
        checks.fits_in_memory("the network's policy", *shape, task.n_actions)
        table = np.empty((*shape, task.n_actions))
        rows = table.reshape(-1, task.n_actions)
        chunk = max(1, CHUNK_ENTRIES // int(getattr(self._view.space, "n", 0) or sum(self._view.space.shape or ())))
        for first in range(0, len(rows), chunk):
            times, states, m = np.unravel_index(np.arange(first, min(first + chunk, len(rows))), shape)
            observations = self._view.observe(states, History(times, contents[m, 0], contents[m, 1:]))
            rows[first : first + chunk] = self._probabilities(observations, None, deterministic)[0]
        return table

    def exact(self, table: Floats, epsilon: Floats) -> float:
        """The regret of following `table`, but acting at random with chance `epsilon[h]` at step h."""
        mixed = table + epsilon[:, None, None, None] * (1 / table.shape[3] - table)
        return max(self._solution.value - evaluate(self.task, Policy(mixed, self._memory[0])), 0.0)

    def sample(self, size: int, rng: np.random.Generator, epsilon: Floats, deterministic: bool = False) -> Floats:
        """Unbiased estimates [size] of a recurrent policy's regret, one a rollout.

        The sum of gaps V* - Q* and V* - return are both unbiased, so any blend of them is. Each half of the
        rollouts uses the blend of least variance on the other half.
        """
        batch, learned = Batch(self.task, size, rng), self._view.learned
        hidden, memory = None, None if learned is None else learned.stepper.start(size)
        labels = np.full((size, self._view.window), -1)
        gaps, shortfall = np.zeros(size), np.full(size, self._solution.value)
        for h in range(self.task.horizon):
            history = History(np.full(size, h), batch.machine_states, labels, memory and memory.hidden)
            chances, hidden = self._probabilities(self._view.observe(batch.states, history), hidden, deterministic)
            chances += epsilon[h] * (1 / chances.shape[1] - chances)
            actions = (chances.cumsum(axis=1)[:, :-1] <= rng.random((size, 1))).sum(axis=1)
            gaps += self._solution.gaps(history.times, batch.states, batch.machine_states, actions)
            shown, rewards = batch.step(actions)
            labels = np.column_stack([labels, shown])[:, 1:]
            shortfall -= rewards
            if learned is not None and memory is not None:
                memory = learned.stepper.step(learned.as_steps(shown), memory)[1]

        difference, weights = shortfall - gaps, np.zeros(size)
        for half in (0, 1):
            (_, covariance), (_, variance) = np.cov(gaps[half::2], difference[half::2])
            if variance > 0:
                weights[1 - half :: 2] = np.clip(-covariance / variance, 0, 1)
        return np.asarray(gaps + weights * difference)

    def _probabilities(self, observations: NDArray[Any], hidden: Any, deterministic: bool) -> tuple[Floats, Any]:
        policy: Any = self._policy
        if training := policy.training:
            policy.set_training_mode(False)
        with torch.no_grad():
            inputs = torch.as_tensor(observations, device=policy.device)
            if isinstance(policy, DQNPolicy):
                scores, deterministic = policy.q_net(inputs), True
            elif isinstance(policy, RecurrentActorCriticPolicy):
                starts, lstm = torch.zeros(len(inputs), device=policy.device), policy.lstm_actor
                if hidden is None:
                    hidden = (torch.zeros(lstm.num_layers, len(inputs), lstm.hidden_size, device=policy.device),) * 2
                distribution: Any
                distribution, hidden = policy.get_distribution(inputs, hidden, starts)
                scores = distribution.distribution.probs
            else:
                scores = policy.get_distribution(inputs).distribution.probs
        if training:
            policy.set_training_mode(True)
        chances = scores.cpu().numpy().astype(float)
        if deterministic:
            chances = np.eye(chances.shape[1])[chances.argmax(axis=1)]
        return chances / chances.sum(axis=1, keepdims=True), hidden
