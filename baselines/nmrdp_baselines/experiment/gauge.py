"""The regret of episodes that someone else's loop plays: sampled, or exact if the loop declares its policy."""

from array import array

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.env import NMRDPEnv
from gym_nmrdp.evaluation import check_policy, evaluate
from gym_nmrdp.planning import Solution
from gym_nmrdp.policy import Policy
from gym_nmrdp.scoring import Act, Measured, Scorer
from gym_nmrdp.wrappers.base import Env
from gym_nmrdp.wrappers.regret import sampled_regret


class RegretLog:
    """Episodes in the order in which they end. A standard error of NaN marks one that is its own only sample."""

    def __init__(self) -> None:
        self._regret, self._stderr, self._exact = array("d"), array("d"), array("b")

    def __len__(self) -> int:
        return len(self._regret)

    def add(self, regret: float, exact: bool) -> None:
        self._regret.append(regret)
        self._stderr.append(0.0 if exact else np.nan)
        self._exact.append(exact)

    def revise_latest(self, better: Measured) -> None:
        for at, (regret, stderr) in enumerate(zip(better.regret, better.stderr, strict=True), -len(better.regret)):
            self._regret[at], self._stderr[at], self._exact[at] = regret, stderr, better.estimator == "exact"

    def first(self, count: int) -> Measured:
        """A lone sample's variance is estimated from the change since the lone sample before, which errs high."""
        regret, stderr = np.array(self._regret[:count]), np.array(self._stderr[:count])
        lone = regret[np.isnan(stderr)]
        stderr[np.isnan(stderr)] = np.abs(np.diff(lone, prepend=lone[1:2] if len(lone) > 1 else 0.0)) / np.sqrt(2)
        return Measured(regret, stderr, "exact" if all(self._exact[:count]) else "sampled")


class Gauge:
    """Measures one env's episodes. `declared` is the policy for those that start from now on, if it is known."""

    def __init__(self, env: NMRDPEnv, solution: Solution, log: RegretLog) -> None:
        self._env, self._solution, self._log = env, solution, log
        self.declared: Act | Policy | None = None
        self._started: tuple[Act | Policy, Policy] | None = None
        self._scorer: tuple[Env, Scorer] | None = None
        self._scored: tuple[Policy, float] | None = None

    def scorer(self, seen_through: Env) -> Scorer:
        if self._scorer is None or self._scorer[0] is not seen_through:
            self._scorer = seen_through, Scorer(seen_through, self._solution)
        return self._scorer[1]

    def begin(self, seen_through: Env) -> None:
        """Call this just before an episode's first step."""
        declared = self.declared
        self._started = None if declared is None else (declared, self._table(declared, seen_through, verify=True))

    def end(self, seen_through: Env, labels: list[int]) -> None:
        """Call this once an episode is over, before the learner can react to its last step."""
        if self._started is None or self.declared is None or self._env.time < self._env.horizon:
            self._log.add(self._solution.checked_regret(sampled_regret(self._solution, self._env)), exact=False)
            return
        declared, policy = self._started
        if not _alike(policy, self._table(declared, seen_through)):
            raise checks.InputError(
                "the declared policy changed in mid-episode, so no one policy was played. "
                "Learn between episodes, or declare nothing and get sampled regret"
            )
        self._check_followed(policy, labels)
        if self._scored is None or not _alike(policy, self._scored[0]):
            regret = self._solution.value - evaluate(self._solution.task, policy)
            self._scored = policy, self._solution.checked_regret(regret)
        self._log.add(self._scored[1], exact=True)

    def _table(self, declared: Act | Policy, seen_through: Env, verify: bool = False) -> Policy:
        scorer = self.scorer(seen_through)  # which also refuses wrappers that change actions
        if isinstance(declared, Policy):
            check_policy(scorer.task, declared)
            return declared
        return scorer.policy(declared, verify)

    def _check_followed(self, policy: Policy, labels: list[int]) -> None:
        (actions, chances, memory), m = policy.stored, 0
        for h, ((state, _, action), label) in enumerate(zip(self._env.decisions, labels, strict=True)):
            if not (actions[h, state, m] == action if actions.size else chances[h % len(chances), state, m, action]):
                raise checks.InputError(
                    f"on step {h} the action {action} was played, to which the declared policy gives no chance. "
                    "Declare the policy that is played, exploration included"
                )
            m = memory[m, label]


def _alike(one: Policy, other: Policy) -> bool:
    return one is other or all(
        np.array_equal(np.asarray(x), np.asarray(y)) for x, y in zip(one.stored, other.stored, strict=True)
    )
