"""Optimistic backward induction on empirical dynamics: one planner for every bonus."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_nmrdp import checks
from gym_nmrdp.arrays import Actions, Floats, Ints
from gym_nmrdp.kernels import inner_kernel, kernel
from gym_nmrdp.policy import Policy
from gym_nmrdp.world import Outcomes
from nmrdp_agents.models.counts import Counts
from nmrdp_agents.protocol import Setting

_UNUSED_Q, _UNUSED_SLACK = np.zeros((0, 0)), np.zeros((0, 0, 0))


class Bonus(NamedTuple):
    """With W = reward + next value, N visits, and `best` the largest W of any conceivable outcome:

    bonus = (root + deviation * sd(W) + reach_root * (best - mean W)) / sqrt(N)
            + (linear + reach_linear * (best - mean W)) / N

    If `capped`, Q is at most `best`, which is also the Q of an action with fewer than `known_after` visits.
    """

    root: float = 0.0
    deviation: float = 0.0
    linear: float = 0.0
    reach_root: float = 0.0
    reach_linear: float = 0.0
    capped: bool = True
    known_after: int = 1


TUNED_BERNSTEIN = Bonus(deviation=0.1, reach_linear=0.3)
TUNED_HOEFFDING = Bonus(reach_root=0.1)


class Product(NamedTuple):
    """All that a plan takes as given. `entries` lists each (label, state) that a conceivable step can end with."""

    entries: Ints
    next_state: Ints
    reward: Floats
    last: Floats
    n_actions: int
    discount: float


class Layers(NamedTuple):
    """Triples (s, u, a) ranked by their number of outcomes. Layer j, from `bounds[j]`, holds outcome j of all that
    have one, which gives long loops with no branches. Unsigned indices spare numba its check for negative ones."""

    rank: NDArray[np.uint32]
    bounds: Ints
    weight: Floats
    paid: Floats  # [2, outcomes]: before the last step, and on it
    target: NDArray[np.uint32]
    machine_state: NDArray[np.uint32]  # by rank
    visits: Floats  # by triple


class OptimisticPlanner:
    """Plans on the product with an automaton [U, L].

    If `monotone`, no Q ever rises from one plan to the next.
    """

    def __init__(self, setting: Setting, next_state: Ints, *, monotone: bool = False) -> None:
        H, S, U, A = setting.horizon, setting.n_states, len(next_state), setting.n_actions
        checks.fits_in_memory("the planner's values", H + 1, S, U, A if monotone else 1)
        self._next_state, self._n_actions, self._discount = next_state, A, setting.discount
        self._entries = np.argwhere(setting.labelling.enters()).copy()
        self._q = np.full((H, S * U * A), np.inf) if monotone else _UNUSED_Q
        self.values = np.zeros((H + 1, S, U))

    def plan(self, counts: Counts, reward: Floats, last: Floats, bonus: Bonus, slack: Floats = _UNUSED_SLACK) -> Policy:
        """`counts` has a row for each s * A + a, or for each (s * U + u) * A + a. `reward` is paid before the
        last step and `last` on it, both [1 or S * A, U, L]. `slack` [H + 1, S, U] adds sqrt(mean slack / N).
        """
        actions = np.empty(self.values[1:].shape, dtype=np.int16)
        product = Product(self._entries, self._next_state, reward, last, self._n_actions, self._discount)
        _plan(counts.outcomes, counts.visits, product, bonus, slack, self._q, self.values, actions)
        return Policy.unchecked(actions, self._next_state, self._n_actions)


@inner_kernel
def _best_conceivable(entries: Ints, next_state: Ints, top_reward: Floats, later: Floats, best: Floats) -> None:
    for u in range(len(best)):
        top = -np.inf
        for i in range(len(entries)):
            label, state = entries[i, 0], entries[i, 1]
            top = max(top, top_reward[u, label] + later[state, next_state[u, label]])
        best[u] = top


@inner_kernel
def _over_pairs(reward: Floats) -> Floats:
    top: Floats = reward[0].copy()
    for p, u, label in np.ndindex(reward.shape):
        top[u, label] = max(top[u, label], reward[p, u, label])
    return top


@inner_kernel
def _rank_by_length(lengths: Ints) -> tuple[NDArray[np.uint32], Ints]:
    """Each row's place with the longest first, and the bounds of the layers."""
    longest = 0
    for length in lengths:
        longest = max(longest, length)
    longer = np.zeros(longest + 1, np.int64)  # how many rows are longer than each length
    for length in lengths:
        for shorter in range(length):
            longer[shorter] += 1
    layers = np.zeros(len(longer), np.int64)
    for j in range(1, len(layers)):
        layers[j] = layers[j - 1] + longer[j - 1]
    rank = np.empty(len(lengths), np.uint32)
    for i, length in enumerate(lengths):
        rank[i] = longer[length]
        longer[length] += 1
    return rank, layers


@inner_kernel
def _least_tried_first(tries: Floats) -> Actions:
    order = np.empty(tries.shape, np.int16)
    for x, a in np.ndindex(tries.shape):
        place = a
        while place > 0 and tries[x, order[x, place - 1]] > tries[x, a]:
            order[x, place] = order[x, place - 1]
            place -= 1
        order[x, place] = a
    return order


@inner_kernel
def _moments(
    layers: Ints, weight: Floats, paid: Floats, target: NDArray[np.uint32], later: Floats, mean: Floats, square: Floats
) -> None:
    for r in range(len(mean)):
        mean[r] = square[r] = 0.0
    for j in range(len(layers) - 1):
        first, end = layers[j], layers[j + 1]
        weights, payments, targets = weight[first:end], paid[first:end], target[first:end]
        for r in range(end - first):
            w = payments[r] + later[targets[r]]
            mean[r] += weights[r] * w
            square[r] += weights[r] * w * w


@inner_kernel
def _lay_out(seen: Outcomes, visits: Floats, product: Product, S: int) -> Layers:
    """Only the next values change with the step, so the rest is laid out once."""
    start, stop, frequency, successor, label, _ = seen
    _, next_state, reward, last, A, _ = product
    U = len(next_state)
    N, shared, by_pair = S * U * A, len(visits) == S * A, len(reward) > 1
    rows, lengths, tries = np.empty(N, np.int64), np.empty(N, np.int64), np.empty(N)
    for i, (s, _, a) in enumerate(np.ndindex(S, U, A)):
        row = rows[i] = s * A + a if shared else i
        lengths[i], tries[i] = stop[row] - start[row], visits[row]
    rank, bounds = _rank_by_length(lengths)
    weight, paid, target = np.empty(bounds[-1]), np.empty((2, bounds[-1])), np.empty(bounds[-1], np.uint32)
    machine_state = np.empty(N, np.uint32)
    for i, (s, u, a) in enumerate(np.ndindex(S, U, A)):
        row, p, r = rows[i], s * A + a if by_pair else 0, int(rank[i])
        machine_state[r] = u
        for o in range(start[row], stop[row]):
            at = bounds[o - start[row]] + r
            weight[at], target[at] = frequency[o], successor[o] * U + next_state[u, label[o]]
            paid[0, at], paid[1, at] = reward[p, u, label[o]], last[p, u, label[o]]
    return Layers(rank, bounds, weight, paid, target, machine_state, tries)


@inner_kernel
def _bonus_terms(bonus: Bonus, visits: Floats, rank: NDArray[np.uint32]) -> Floats:
    """By rank [4, N]: the constant, the factors of sd(W) and of best - mean W, and 1 / visits."""
    terms = np.empty((4, len(rank)))
    for i, r in enumerate(rank):
        share, known = 1 / max(visits[i], 1.0), visits[i] >= bonus.known_after or not bonus.capped
        terms[0, r] = bonus.root * np.sqrt(share) + bonus.linear * share if known else np.inf
        terms[1, r] = bonus.deviation * np.sqrt(share)
        terms[2, r] = bonus.reach_root * np.sqrt(share) + bonus.reach_linear * share
        terms[3, r] = share
    return terms


@kernel
def _plan(
    seen: Outcomes,
    visits: Floats,
    product: Product,
    bonus: Bonus,
    slack: Floats,
    previous_q: Floats,
    values: Floats,
    actions: Actions,
) -> None:
    (H, S, U), (entries, next_state, reward, last, A, discount) = actions.shape, product
    rank, layers, weight, paid, target, machine_state, tries = _lay_out(seen, visits, product, S)
    N, terms = len(rank), _bonus_terms(bonus, tries, rank)
    preferred, preferred_rank = _least_tried_first(tries.reshape(S * U, A)), np.empty((S * U, A), np.uint32)
    for x, j in np.ndindex(S * U, A):
        preferred_rank[x, j] = rank[x * A + preferred[x, j]]

    top_reward, top_last, best = _over_pairs(reward), _over_pairs(last), np.empty(U)
    flat_values, flat_slack = values.reshape(H + 1, S * U), slack.reshape(len(slack), S * U)
    mean, square, cap, q = np.empty(N), np.empty(N), np.empty(N), np.empty(N)
    flat_later, unpaid = np.empty(S * U), np.zeros(len(weight) if slack.size else 0)
    later = flat_later.reshape(S, U)
    for h in range(H - 1, -1, -1):
        for x in range(S * U):
            flat_later[x] = discount * flat_values[h + 1, x]
        _best_conceivable(entries, next_state, top_last if h == H - 1 else top_reward, later, best)
        _moments(layers, weight, paid[int(h == H - 1)], target, flat_later, mean, square)
        for r in range(N):
            cap[r] = best[machine_state[r]]
        for r in range(N):
            spread = np.sqrt(max(square[r] - mean[r] * mean[r], 0.0))
            q[r] = mean[r] + terms[0, r] + terms[1, r] * spread + terms[2, r] * (cap[r] - mean[r])
        if slack.size:
            _moments(layers, weight, unpaid, target, flat_slack[h + 1], mean, square)
            for r in range(N):
                q[r] += np.sqrt(mean[r] * terms[3, r])
        if bonus.capped:
            for r in range(N):
                q[r] = min(q[r], cap[r])
        if previous_q.size:
            for i in range(N):
                q[rank[i]] = previous_q[h, i] = min(q[rank[i]], previous_q[h, i])
        chosen = actions[h].reshape(S * U)
        for x in range(S * U):
            value, choice = -np.inf, 0
            for j in range(A):
                option = q[preferred_rank[x, j]]
                choice = j if option > value else choice
                value = max(value, option)
            flat_values[h, x], chosen[x] = value, preferred[x, np.uint32(choice)]
