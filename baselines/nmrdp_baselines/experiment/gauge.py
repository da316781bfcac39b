"""The regret of episodes that someone else's loop plays: sampled, or exact if the loop declares its policy."""

from array import array
from collections.abc import Iterable, Mapping

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.env import Trace
from gym_nmrdp.evaluation import check_policy, evaluate
from gym_nmrdp.planning import Solution
from gym_nmrdp.policy import Policy
from gym_nmrdp.scoring import Act, Measured, Scorer
from gym_nmrdp.wrappers.base import Env
from gym_nmrdp.wrappers.regret import sampled_regret
from nmrdp_baselines.experiment.playing import Course
from nmrdp_baselines.experiment.terms import Terms


class RegretLog:
    """Episodes in the order in which they end. A standard error of NaN marks one that is its own only sample."""

    def __init__(self) -> None:
        self._regret, self._stderr, self._exact = array("d"), array("d"), array("b")
        self._steps, self._earned, self.total_steps = array("q"), array("d"), 0

    def __len__(self) -> int:
        return len(self._regret)

    def add(self, regret: float, exact: bool, steps: int, earned: float) -> None:
        self._regret.append(regret)
        self._stderr.append(0.0 if exact else np.nan)
        self._exact.append(exact)
        self._steps.append(steps)
        self._earned.append(earned)
        self.total_steps += steps

    def revise_latest(self, better: Measured) -> None:
        for at, (regret, stderr) in enumerate(zip(better.regret, better.stderr, strict=True), -len(better.regret)):
            self._regret[at], self._stderr[at], self._exact[at] = regret, stderr, better.estimator == "exact"

    def course(self, terms: Terms) -> Course:
        """Up to the episode that spends the budget.

        A lone sample's variance is estimated from the change since the lone sample before, which errs high.
        """
        count = terms.episodes or int(np.cumsum(self._steps).searchsorted(terms.steps or 0)) + 1
        regret, stderr = np.array(self._regret[:count]), np.array(self._stderr[:count])
        lone = regret[np.isnan(stderr)]
        stderr[np.isnan(stderr)] = np.abs(np.diff(lone, prepend=lone[1:2] if len(lone) > 1 else 0.0)) / np.sqrt(2)
        estimator = "returns" if np.isnan(regret).all() else "exact" if all(self._exact[:count]) else "sampled"
        return Course(
            Measured(regret, stderr, estimator), np.array(self._steps[:count]), np.array(self._earned[:count])
        )


class Gauge:
    """Measures the episodes of envs that are wrapped alike, and known by number.

    `declared` is the policy for those that start from now on, if it is known.
    """

    def __init__(self, solution: Solution, log: RegretLog) -> None:
        self._solution, self._log = solution, log
        self._declared: Act | Policy | None = None
        self._started: dict[int, tuple[Act | Policy, Policy]] = {}
        self._scorer: tuple[Env, Scorer] | None = None
        self._scored: tuple[Policy, float] | None = None

    def declare(self, act: Act | Policy | None) -> None:
        if act is not None and not callable(act) and not isinstance(act, Policy):
            raise checks.InputError(f"playing takes a function of observations or a Policy, not {type(act).__name__}")
        self._declared = act
        if act is None:
            self._started.clear()

    def scorer(self, seen_through: Env) -> Scorer:
        if self._scorer is None or self._scorer[0] is not seen_through:
            self._scorer = seen_through, Scorer(seen_through, self._solution)
        return self._scorer[1]

    def begin(self, seen_through: Env, envs: Iterable[int] = (0,)) -> None:
        """Call this just before an episode's first step."""
        if (declared := self._declared) is not None:
            self._started |= dict.fromkeys(envs, (declared, self._table(declared, seen_through, verify=True)))

    def end(self, seen_through: Env, traces: Mapping[int, Trace]) -> None:
        """Call this once episodes are over, before the learner can react to their last step."""
        unchanged: set[Policy] = set()
        for env, trace in traces.items():
            started = self._started.pop(env, None)
            if started is None or not trace.whole:
                self._log.add(sampled_regret(self._solution, trace), False, len(trace.decisions), trace.earned)
                continue
            declared, policy = started
            if policy not in unchanged and not _alike(policy, self._table(declared, seen_through)):
                raise checks.InputError(
                    "the declared policy changed in mid-episode, so no one policy was played. "
                    "Learn between episodes, or declare nothing and get sampled regret"
                )
            unchanged.add(policy)
            self._check_followed(policy, trace)
            if self._scored is None or not _alike(policy, self._scored[0]):
                regret = self._solution.value - evaluate(self._solution.task, policy)
                self._scored = policy, self._solution.checked_regret(regret)
            self._log.add(self._scored[1], True, len(trace.decisions), trace.earned)

    def _table(self, declared: Act | Policy, seen_through: Env, verify: bool = False) -> Policy:
        scorer = self.scorer(seen_through)  # which also refuses wrappers that change actions
        if isinstance(declared, Policy):
            check_policy(scorer.task, declared)
            return declared
        return scorer.policy(declared, verify)

    def _check_followed(self, policy: Policy, trace: Trace) -> None:
        (actions, chances, memory), m = policy.stored, 0
        states, _, taken = np.array(trace.decisions).T
        labels = self._solution.task.world.labelling(states, taken, np.append(states[1:], trace.end[0]))
        for h, ((state, _, action), label) in enumerate(zip(trace.decisions, labels, strict=True)):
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
