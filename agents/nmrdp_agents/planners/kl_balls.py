"""Backward induction in which each backup takes the best law within a KL ball about the frequencies seen."""

from typing import NamedTuple

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.arrays import Actions, Bools, Floats, Ints
from gym_nmrdp.kernels import borrowing_kernel, inline_kernel, kernel
from gym_nmrdp.policy import Policy
from gym_nmrdp.world import Outcomes
from nmrdp_agents.models.counts import Counts
from nmrdp_agents.protocol import Setting

TIE = 1e-12
MAX_NEWTON_STEPS, CONVERGED = 60, 1e-3  # the value's error is of the order of the square of the latter


class Conceivable(NamedTuple):
    """What the labelling allows: `shows` [1 or S * A, L], and in `entries` each (label, state) that can go together."""

    shows: Bools
    entries: Ints
    next_state: Ints
    n_actions: int
    discount: float


class Balls(NamedTuple):
    """A row for each s * A + a, or for each (s * U + u) * A + a."""

    seen: Outcomes
    visits: Floats
    radii: Floats


class KLPlanner:
    """Plans on the product with an automaton [U, L]. Rewards, before and on the last step, are [1 or S * A, U, L]."""

    def __init__(self, setting: Setting, next_state: Ints) -> None:
        H, S, U = setting.horizon, setting.n_states, len(next_state)
        checks.fits_in_memory("the planner's values", H + 1, S, U, itemsize=16)
        entries = np.argwhere(setting.labelling.enters()).copy()
        self._conceivable = Conceivable(
            setting.labelling.shows(setting.n_actions), entries, next_state, setting.n_actions, setting.discount
        )
        self.values = np.zeros((H + 1, S, U))

    def plan(self, counts: Counts, reward: Floats, last: Floats, radii: Floats) -> Policy:
        """The policy with the highest upper values, which are left in `values`. Ties go to the action tried least."""
        actions = np.empty(self.values[1:].shape, dtype=np.int16)
        balls = Balls(counts.outcomes, counts.visits, radii)
        _induct(balls, self._conceivable, reward, last, self.values, actions, True)
        return Policy.unchecked(actions, self._conceivable.next_state, self._conceivable.n_actions)

    def lower_values(self, policy: Policy, counts: Counts, reward: Floats, last: Floats, radii: Floats) -> Floats:
        """The least that one of its policies can be worth [H + 1, S, U], if every row's law is in its ball."""
        negated, balls = np.zeros_like(self.values), Balls(counts.outcomes, counts.visits, radii)
        _induct(balls, self._conceivable, -reward, -last, negated, policy.stored.actions.copy(), False)
        return -negated


@inline_kernel
def _upper_mean(chances: Floats, first: int, values: Floats, m: int, best: float, radius: float) -> float:
    """The dual: the least top + y - exp(E log(y + top - W) - radius) for y >= best - top. Any y is safe."""
    if m == 0:
        return best
    top, mean, variance = -np.inf, 0.0, 0.0
    for i in range(m):
        top, mean = max(top, values[i]), mean + chances[first + i] * values[i]
    for i in range(m):
        variance += chances[first + i] * (values[i] - mean) ** 2
    if variance < TIE**2:
        return float(best - np.exp(-radius) * (best - top))
    least, reach = max(best - top, TIE * (top - mean), TIE**2), np.sqrt(variance / (2 * radius))
    y, low, high, bound = max(reach - (top - mean), 0.2 * reach, least), 0.0, np.inf, best
    for _ in range(MAX_NEWTON_STEPS):
        logs, inverse, square = 0.0, 0.0, 0.0
        for i in range(m):
            chance, z = chances[first + i], y + (top - values[i])
            logs, inverse, square = logs + chance * np.log(z), inverse + chance / z, square + chance / (z * z)
        level = np.exp(logs - radius)
        bound, excess = min(bound, top + y - level), level * inverse - 1  # about the divergence less the radius
        if (y <= least and excess <= 0) or abs(excess) < CONVERGED * min(radius, 1.0):
            break
        divergence = logs + np.log(inverse)  # of the law that this y stands for; it falls as y grows
        low, high = (y, high) if divergence > radius else (low, y)
        # Newton's step for log divergence against log y, which is nearly a line at both ends.
        step = np.log(divergence / radius) * divergence / (y * (square / inverse - inverse))
        y = y * np.exp(min(max(step, -8.0), 8.0))
        if not low < y < high:
            y = 2 * low if high == np.inf else np.sqrt(max(low, 0.25 * high * (low == 0)) * high)
        y = max(y, least)
    return bound


@kernel
def upper_mean(chances: Floats, values: Floats, best: float, radius: float) -> float:
    """The largest mean of a law q with KL(chances, q) <= radius, when an outcome not seen can be worth `best`."""
    return _upper_mean(chances, 0, values, len(values), best, radius)


@kernel
def _best_conceivable(conceivable: Conceivable, paid: Floats, later: Floats, best: Floats) -> None:
    """Fills `best` [1 or S * A, U]."""
    shows, entries, next_state, _, _ = conceivable
    ahead = np.empty(shows.shape[1])
    for u in range(len(next_state)):
        ahead[:] = -np.inf
        for i in range(len(entries)):
            label, state = entries[i, 0], entries[i, 1]
            ahead[label] = max(ahead[label], later[state, next_state[u, label]])
        for pair in range(len(best)):
            top, p, q = -np.inf, pair if len(paid) > 1 else 0, pair if len(shows) > 1 else 0
            for label in range(len(ahead)):
                if shows[q, label]:
                    top = max(top, paid[p, u, label] + ahead[label])
            best[pair, u] = top


@kernel
def _induct(
    balls: Balls, conceivable: Conceivable, reward: Floats, last: Floats, values: Floats, actions: Actions, choose: bool
) -> None:
    """Fills `values`. If `choose` it fills `actions` too, and otherwise follows them."""
    best = np.empty((max(len(reward), len(conceivable.shows)), actions.shape[2]))
    worth = np.empty((balls.seen.stop - balls.seen.start).max())
    for h in range(len(actions) - 1, -1, -1):
        paid, later = last if h == len(actions) - 1 else reward, conceivable.discount * values[h + 1]
        _best_conceivable(conceivable, paid, later, best)
        _back_up(balls, conceivable, paid, later, best, worth, values[h], actions[h], choose)


@borrowing_kernel
def _back_up(
    balls: Balls,
    conceivable: Conceivable,
    paid: Floats,
    later: Floats,
    best: Floats,
    worth: Floats,
    values: Floats,
    actions: Actions,
    choose: bool,
) -> None:
    (start, stop, frequency, successor, label, _), visits, radii = balls
    (S, U), next_state, A = actions.shape, conceivable.next_state, conceivable.n_actions
    shared = len(visits) == S * A
    for s in range(S):
        for u in range(U):
            value, tries = -np.inf, np.inf
            for a in range(0 if choose else actions[s, u], A if choose else actions[s, u] + 1):
                pair = s * A + a
                row, p = pair if shared else (s * U + u) * A + a, pair if len(paid) > 1 else 0
                first, m = start[row], stop[row] - start[row]
                for i in range(m):
                    shown = label[first + i]
                    worth[i] = paid[p, u, shown] + later[successor[first + i], next_state[u, shown]]
                q = _upper_mean(frequency, first, worth, m, best[pair if len(best) > 1 else 0, u], radii[row])
                if q > value + TIE or (q >= value - TIE and visits[row] < tries):
                    actions[s, u], tries = a, visits[row]
                value = max(value, q)
            values[s, u] = value
