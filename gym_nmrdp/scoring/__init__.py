"""The regret of a policy from any library, given as a function of an env's observations."""

import copy
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.env import NMRDPEnv
from gym_nmrdp.env.sampling import Batch
from gym_nmrdp.evaluation import evaluate
from gym_nmrdp.planning import Solution, solve
from gym_nmrdp.policy import Policy
from gym_nmrdp.scoring.view import INSTEAD, View
from gym_nmrdp.world.reachability import frontiers
from gym_nmrdp.wrappers.base import Env, inner_env
from gym_nmrdp.wrappers.observations import History

CHUNK_ENTRIES = 2**22  # of the observations handed over at once

Act = Callable[[Any], ArrayLike]


class Played(NamedTuple):
    """`act`, but a uniformly random action with chance `epsilon[h]` on step h. `remembers` if `act` keeps a state."""

    act: Act
    epsilon: Floats
    remembers: bool = False


class Measured(NamedTuple):
    """The regret of some episodes, its standard errors, and whether it is "exact" or "sampled"."""

    regret: Floats
    stderr: Floats
    estimator: str


def exact_regret(env: Env, act: Act) -> float:
    """V* less the exact value of playing `act` on `env`, an NMRDP env inside its wrappers. `env` is not stepped.

    `act` maps a batch of that env's observations to action probabilities [n, A], or to actions [n].
    """
    scorer = Scorer.of(env, "exact_regret")
    return scorer.exact(scorer.policy(act, verify=True))


class Scorer:
    """Scores policies on the task of `solution`, as it looks through the wrappers of `env`."""

    def __init__(self, env: Env, solution: Solution) -> None:
        self.solution, self.task = solution, solution.task
        self.view = View(env, self.task)

    @staticmethod
    def of(env: Env, user: str) -> Scorer:
        return Scorer(env, solve(inner_env(env, NMRDPEnv, user).task))

    def policy(self, act: Act, verify: bool = False) -> Policy:
        """`act` as a table. It is asked only about pairs of state and memory that can occur.

        With `verify` it is asked twice, which shows up one that samples its actions.
        """
        if self.view.recurrent is not None:
            name = type(self.view.recurrent).__name__
            raise checks.InputError(f"there is no exact regret through {name}, whose memory is not finite. {INSTEAD}")
        task, memory = self.task, self._memory[0]
        shape = task.horizon if self.view.timed else 1, task.n_states, len(memory), task.n_actions
        checks.fits_in_memory("the policy's probabilities", *shape)
        table = np.full(shape, 1 / task.n_actions)
        for points, history in self._questions():
            observations = self.view.observe(points[1], history)
            again = self._chances(act(copy.deepcopy(observations)), len(points[0])) if verify else None
            table[points] = chances = self._chances(act(observations), len(points[0]))
            if again is not None and np.abs(again - chances).max() > checks.PROBABILITY_TOLERANCE:
                raise checks.InputError(
                    "act gave two answers for one observation, so it samples. Return the probabilities instead"
                )
        return Policy.unchecked_stochastic(table, memory) if self.view.timed else Policy.stationary(table[0], memory)

    def exact(self, policy: Policy, epsilon: Floats | None = None) -> float:
        """The regret of following `policy`, but acting at random with chance `epsilon[h]` at step h."""
        if epsilon is not None and epsilon.any():
            table, varies = policy.stored.chances, np.ptp(epsilon) > 0 or policy.shape[0] > 1
            checks.fits_in_memory("the policy's probabilities", self.task.horizon if varies else 1, *table.shape[1:])
            mixed = table + epsilon[: None if varies else 1, None, None, None] * (1 / table.shape[3] - table)
            policy = Policy(mixed, policy.memory) if varies else Policy.stationary(mixed[0], policy.memory)
        return self.solution.checked_regret(self.solution.value - evaluate(self.task, policy))

    def is_exact(self, played: Played) -> bool:
        return not played.remembers and self.view.recurrent is None

    def estimate(self, played: Played, count: int, rollouts: int, rng: np.random.Generator) -> Measured:
        """The regret of `count` episodes of one policy. If that has to be sampled, each gets its own `rollouts`."""
        if self.is_exact(played):
            return Measured(
                np.full(count, self.exact(self.policy(played.act), played.epsilon)), np.zeros(count), "exact"
            )
        samples = self._sample(played.act, count * rollouts, rng, played.epsilon)
        stderr = samples.std(ddof=1) / np.sqrt(rollouts)
        return Measured(samples.reshape(count, -1).mean(axis=1), np.full(count, stderr), "sampled")

    def _sample(self, act: Act, size: int, rng: np.random.Generator, epsilon: Floats) -> Floats:
        """Unbiased estimates [size] of the regret, one a rollout. `act` sees each step in turn, so it may remember.

        The sum of gaps V* - Q* and V* - return are both unbiased, so any blend of them is. Each half of the
        rollouts uses the blend of least variance on the other half.
        """
        batch, recurrent = Batch(self.task, size, rng), self.view.recurrent
        memory = None if recurrent is None else recurrent.start(size)
        labels = np.full((size, self.view.window), -1)
        gaps, shortfall = np.zeros(size), np.full(size, self.solution.value)
        for h in range(self.task.horizon):
            history = History(batch.times, batch.machine_states, labels, memory and memory.hidden)
            chances = self._chances(act(self.view.observe(batch.states, history)), size)
            chances = chances + epsilon[h] * (1 / chances.shape[1] - chances)
            actions = (chances.cumsum(axis=1)[:, :-1] <= rng.random((size, 1))).sum(axis=1)
            gaps += self.solution.gaps(history.times, batch.states, batch.machine_states, actions)
            shown, rewards = batch.step(actions)
            labels = np.column_stack([labels, shown])[:, 1:]
            shortfall -= self.task.discount**h * rewards
            if recurrent is not None:
                memory = recurrent.advance(memory, shown)

        difference, weights = shortfall - gaps, np.zeros(size)
        for half in (0, 1):
            (_, covariance), (_, variance) = np.cov(gaps[half::2], difference[half::2])
            if variance > 0:
                weights[1 - half :: 2] = np.clip(-covariance / variance, 0, 1)
        return np.asarray(gaps + weights * difference)

    @cached_property
    def _memory(self) -> tuple[Ints, Ints]:
        return self.view.memory()

    @cached_property
    def _reachable(self) -> tuple[Ints, Ints, Ints]:
        """The pairs of state and memory that can occur, earliest first, and how many can by each step."""
        task, memory = self.task, self._memory[0]
        found = [x[:2] for x in frontiers(task.world, memory, task.horizon)]
        states, memories = (np.concatenate(column) for column in zip(*found, strict=True))
        by_step = np.pad(np.cumsum([len(s) for s, _ in found]), (0, task.horizon - len(found)), "edge")
        return states, memories, by_step if self.view.timed else by_step[-1:]

    def _questions(self) -> Iterator[tuple[tuple[Ints, Ints, Ints], History]]:
        """Chunks of (step, state, memory), few enough that their observations stay small even if one-hot."""
        (states, memories, counts), contents = self._reachable, self._memory[1]
        ends, chunk = counts.cumsum(), max(1, CHUNK_ENTRIES // self.view.width)
        for first in range(0, ends[-1], chunk):
            numbers = np.arange(first, min(first + chunk, ends[-1]))
            times = ends.searchsorted(numbers, side="right")
            which = numbers - (ends - counts)[times]
            m = memories[which]
            yield (times, states[which], m), History(times, contents[m, 0], contents[m, 1:])

    def _chances(self, answer: ArrayLike, count: int) -> Floats:
        A, given = self.task.n_actions, checks.floats("what act returned", answer)
        if given.shape == (count,):
            return np.asarray(checks.indices("the actions from act", given, A)[:, None] == np.arange(A), dtype=float)
        if given.shape != (count, A):
            wanted = f"[{count}, {A}] for probabilities, or [{count}] for actions"
            raise checks.wrong_shape("what act returned", given.shape, wanted)
        return checks.distributions("the probabilities from act", given)
