"""Optimistic backward induction on empirical dynamics: one planner for every bonus."""

from typing import Any, NamedTuple

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.arrays import Actions, Floats, Ints, kernel
from gym_nmrdp.policy import Policy
from nmrdp_agents.estimation.counts import Counts
from nmrdp_agents.protocol import Setting

_UNUSED_Q, _UNUSED_SLACK = np.zeros((0, 0, 0, 0)), np.zeros((0, 0, 0))


class Bonus(NamedTuple):
    """With W = reward + next value, N visits, and `best` the largest W of any conceivable outcome:

    bonus = (root + deviation * sd(W) + reach_root * (best - mean W)) / sqrt(N)
            + (linear + reach_linear * (best - mean W)) / N

    If `capped`, Q is at most `best`, which is also the Q of an untried action.
    """

    root: float = 0.0
    deviation: float = 0.0
    linear: float = 0.0
    reach_root: float = 0.0
    reach_linear: float = 0.0
    capped: bool = True


TUNED_BERNSTEIN = Bonus(deviation=0.1, reach_linear=0.3)
TUNED_HOEFFDING = Bonus(reach_root=0.1)


class OptimisticPlanner:
    """Plans on the product with an automaton [U, L]. If `monotone`, no Q ever rises from one plan to the next."""

    def __init__(self, setting: Setting, next_state: Ints, *, monotone: bool = False) -> None:
        H, S, U, A = setting.horizon, setting.n_states, len(next_state), setting.n_actions
        checks.fits_in_memory("the planner's values", H + 1, S, U, A if monotone else 1)
        self._next_state, self._n_actions = next_state, A
        self._entries = np.argwhere(setting.labelling.enters()).copy()
        self.q = np.full((H, S, U, A), np.inf) if monotone else _UNUSED_Q
        self.values = np.zeros((H + 1, S, U))

    def plan(self, counts: Counts, reward: Floats, last: Floats, bonus: Bonus, slack: Floats = _UNUSED_SLACK) -> Policy:
        """`counts` has a row for each s * A + a, or for each (s * U + u) * A + a. `reward` is paid before the
        last step and `last` on it, both [1 or S * A, U, L]. `slack` [H + 1, S, U] adds sqrt(mean slack / N).
        """
        actions = np.empty(self.values[1:].shape, dtype=np.int16)
        model = *counts.outcomes[:5], counts.visits, self._entries, self._next_state, reward, last
        _plan(*model, self._n_actions, *bonus, slack, self.q, self.values, actions)
        return Policy.unchecked(actions, self._next_state, self._n_actions)


@kernel
def _best_conceivable(entries: Ints, next_state: Ints, top_reward: Floats, later: Floats, best: Floats) -> None:
    for u in range(len(best)):
        top = -np.inf
        for i in range(len(entries)):
            label, state = entries[i, 0], entries[i, 1]
            top = max(top, top_reward[u, label] + later[state, next_state[u, label]])
        best[u] = top


@kernel
def _over_pairs(reward: Floats) -> Floats:
    top: Floats = reward[0].copy()
    for p, u, label in np.ndindex(reward.shape):
        top[u, label] = max(top[u, label], reward[p, u, label])
    return top


@kernel
def _plan(
    start: Ints,
    stop: Ints,
    frequency: Floats,
    successor: Ints,
    label: Ints,
    visits: Floats,
    entries: Ints,
    next_state: Ints,
    reward: Floats,
    last: Floats,
    A: int,
    root: float,
    deviation: float,
    linear: float,
    reach_root: float,
    reach_linear: float,
    capped: bool,
    slack: Floats,
    previous_q: Floats,
    values: Floats,
    actions: Actions,
) -> None:
    H, S, U = actions.shape
    shared, by_pair = len(visits) == S * A, len(reward) > 1
    has_slack, monotone = slack.size > 0, previous_q.size > 0

    # Nothing but the next values changes with the step, so the rest is laid out once, in the order of use.
    # Unsigned indices spare numba its check for negative ones.
    ends = np.zeros(S * U * A + 1, np.uint64)
    size = (stop - start).sum() * (U if shared else 1)
    weight, paid, target = np.empty(size), np.empty((2, size)), np.empty(size, np.uint32)
    tries, terms = np.empty(S * U * A), np.empty((S * U * A, 3))
    count = 0
    i: Any
    for i, (s, u, a) in enumerate(np.ndindex(S, U, A)):
        row, p = s * A + a if shared else i, s * A + a if by_pair else 0
        for o in range(start[row], stop[row]):
            weight[count], target[count] = frequency[o], successor[o] * U + next_state[u, label[o]]
            paid[0, count], paid[1, count] = reward[p, u, label[o]], last[p, u, label[o]]
            count += 1
        ends[i + 1], tries[i] = count, visits[row]
        n = max(visits[row], 1.0)
        terms[i, 0] = root / np.sqrt(n) + linear / n if visits[row] > 0 or not capped else np.inf
        terms[i, 1] = deviation / np.sqrt(n)
        terms[i, 2] = reach_root / np.sqrt(n) + reach_linear / n

    top_reward, top_last, best = _over_pairs(reward), _over_pairs(last), np.full(U, np.inf)
    flat_values, flat_slack = values.reshape(H + 1, S * U), slack.reshape(len(slack), S * U)
    for h in range(H - 1, -1, -1):
        _best_conceivable(entries, next_state, top_last if h == H - 1 else top_reward, values[h + 1], best)
        later, now = flat_values[h + 1], paid[int(h == H - 1)]
        for s in range(S):
            for u in range(U):
                value, choice, fewest = -np.inf, 0, np.inf
                for a in range(A):
                    i = np.uint64((s * U + u) * A + a)
                    first, end = ends[i], ends[i + np.uint64(1)]
                    mean = square = 0.0
                    for o in range(first, end):
                        w = now[o] + later[target[o]]
                        mean += weight[o] * w
                        square += weight[o] * w * w
                    spread = np.sqrt(max(square - mean * mean, 0.0))
                    q = mean + terms[i, 0] + terms[i, 1] * spread + terms[i, 2] * (best[u] - mean)
                    if has_slack:
                        extra = 0.0
                        for o in range(first, end):
                            extra += weight[o] * flat_slack[h + 1, target[o]]
                        q += np.sqrt(extra / max(tries[i], 1.0))
                    if capped:
                        q = min(q, best[u])
                    if monotone:
                        q = previous_q[h, s, u, a] = min(q, previous_q[h, s, u, a])
                    if q > value or (q == value and tries[i] < fewest):
                        value, choice, fewest = q, a, tries[i]
                values[h, s, u], actions[h, s, u] = value, choice
