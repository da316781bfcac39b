"""A machine whose edges are blends of targets, fitted to the scores by gradient descent.

A walk changes one edge at a time, so it cannot find structure that pays only when many edges are right at once, such
as a parity. A blend lets them all move a little together. The spare states start as copies of the machine's own.

No sum here is reordered for vector instructions: descent would magnify the last bits, and runs would then differ
between processors.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.kernels import borrowing_kernel, kernel
from nmrdp_agents.inference.sketch_walk import Words

RATE = 0.5  # of Adam. Rewards are in units of the noise
WIDEST = 16.0  # logits lie no further apart, so that an edge can still change. Decay holds them closer at first
NEGLIGIBLE, SHORT_WORD = 1e-3, 40  # a state with no more chance is dropped; less in a longer word, as losses add up

Singles = NDArray[np.float32]
Word = NDArray[np.uint16]


class _Blend(NamedTuple):
    """`chances` is [letter, target, state], `turned` the same by [letter, state, target], `rewards` [letter, state].
    The `slopes` are those of the squared error, and `rows` [2, state] is scratch space."""

    chances: Singles
    turned: Singles
    rewards: Singles
    slopes: Singles
    reward_slopes: Singles
    rows: Singles


def relaxed(
    targets: Ints, paid: Floats, words: Words, noise: float, n_states: int, rng: np.random.Generator
) -> tuple[Ints, Singles]:
    """From a machine's `targets` and rewards [U, letters] to the likeliest ones after descent. It is given `n_states`
    if it has fewer. There are two steps for each word, on a batch of `n_states` words."""
    role = np.append(np.arange(len(targets)), rng.integers(len(targets), size=max(n_states - len(targets), 0)))
    logits = math.log(len(role)) * (targets[role].T[:, None] == role[:, None])
    logits = (logits + rng.standard_normal(logits.shape)).astype(np.float32, order="C")
    rewards = (paid[role].T / noise).astype(np.float32, order="C")
    batches = rng.choice(len(words.weight), (2 * len(words.weight), n_states), p=words.weight / words.weight.sum())
    chances, turned, slopes = np.zeros((3, *logits.shape), np.float32)
    blend = _Blend(chances, turned, rewards, slopes, np.zeros_like(rewards), np.zeros((2, len(role)), np.float32))
    _descend(logits, blend, words, words.weighted_scores / words.weight / noise, batches)
    return logits.argmax(axis=1).T, rewards.T * np.float32(noise)


@kernel
def _descend(logits: Singles, blend: _Blend, words: Words, scores: Floats, batches: Ints) -> None:
    (_, sides, longest), (steps, batch), shift = words.letters.shape, batches.shape, 0.0
    paths = np.empty((sides, longest + 1, logits.shape[1]), np.float32)
    moments, reward_moments = np.zeros((2, logits.size), np.float32), np.zeros((2, blend.rewards.size), np.float32)
    for step in range(steps):
        _soften(logits, blend)
        for n in batches[step]:
            total = 0.0
            for side in range(sides):
                total = _forward(blend, words.letters[n, side, : words.lengths[n, side]], paths[side]) - total
            error = total + shift - scores[n]
            shift -= error / (step + batch)
            for side in range(sides - 1, -1, -1):
                _backward(blend, words.letters[n, side, : words.lengths[n, side]], paths[side], error)
                error = -error
        _through_softmax(blend)
        left = 1 - step / steps
        rate = RATE * min(1, 3 * left, (step + 1) / batch)  # it warms up, and ends gently
        _adam(logits.ravel(), blend.slopes.ravel(), moments, rate, RATE / WIDEST * left)
        _adam(blend.rewards.ravel(), blend.reward_slopes.ravel(), reward_moments, rate, 0.0)


@borrowing_kernel
def _soften(logits: Singles, blend: _Blend) -> None:
    """The softmax over targets. A power stands in for the exponential, as it is quicker and rounds alike everywhere."""
    chances, turned, rows, (letters, U, _) = blend.chances, blend.turned, blend.rows, logits.shape
    for x in range(letters):
        for u in range(U):
            rows[0, u], rows[1, u] = logits[x, 0, u], 0
        for v in range(U):
            for u in range(U):
                rows[0, u] = max(rows[0, u], logits[x, v, u])
        for v in range(U):
            for u in range(U):
                logits[x, v, u] = max(logits[x, v, u] - rows[0, u], np.float32(-WIDEST))
                chances[x, v, u] = (np.float32(1) + logits[x, v, u] / np.float32(64)) ** 64
            for u in range(U):
                rows[1, u] += chances[x, v, u]
        for v in range(U):
            for u in range(U):
                chances[x, v, u] /= rows[1, u]
            for u in range(U):
                turned[x, u, v] = chances[x, v, u]


@borrowing_kernel
def _forward(blend: _Blend, word: Word, path: Singles) -> float:
    """The word's expected total. `path` gets the chance of each state before each letter."""
    turned, rewards, U, total = blend.turned, blend.rewards, path.shape[1], 0.0
    negligible = NEGLIGIBLE / max(len(word) / SHORT_WORD, 1)
    for u in range(U):
        path[0, u] = u == 0
    for t in range(len(word)):
        x = np.int64(word[t]) - 1
        for v in range(U):
            path[t + 1, v] = 0
        for u in range(U):
            chance = path[t, u]
            if chance > negligible:
                total += chance * rewards[x, u]
                for v in range(U):
                    path[t + 1, v] += chance * turned[x, u, v]
    return total


@borrowing_kernel
def _backward(blend: _Blend, word: Word, path: Singles, error: float) -> None:
    """Adds to the slopes, by the chances and the rewards, of half this squared `error`."""
    (chances, _, rewards, slopes, reward_slopes, rows), U = blend, path.shape[1]
    for u in range(U):
        rows[0, u] = 0
    for t in range(len(word) - 1, -1, -1):
        x = np.int64(word[t]) - 1
        for u in range(U):
            rows[1, u] = np.float32(error) * rewards[x, u]
            reward_slopes[x, u] += np.float32(error) * path[t, u]
        for v in range(U):
            to_come = rows[0, v]
            for u in range(U):
                rows[1, u] += to_come * chances[x, v, u]
                slopes[x, v, u] += to_come * path[t, u]
        for u in range(U):
            rows[0, u] = rows[1, u]


@borrowing_kernel
def _through_softmax(blend: _Blend) -> None:
    """From slopes by the chances to slopes by the logits."""
    chances, slopes, rows, (letters, U, _) = blend.chances, blend.slopes, blend.rows, blend.chances.shape
    for x in range(letters):
        for u in range(U):
            rows[0, u] = 0
        for v in range(U):
            for u in range(U):
                rows[0, u] += chances[x, v, u] * slopes[x, v, u]
        for v in range(U):
            for u in range(U):
                slopes[x, v, u] = chances[x, v, u] * (slopes[x, v, u] - rows[0, u])


@borrowing_kernel
def _adam(values: Singles, slopes: Singles, moments: Singles, rate: float, decay: float) -> None:
    """One step, which also clears the slopes."""
    kept, step = np.float32(1 - decay), np.float32(rate)
    for i in range(len(values)):
        moments[0, i] += np.float32(0.1) * (slopes[i] - moments[0, i])
        moments[1, i] += np.float32(0.01) * (slopes[i] * slopes[i] - moments[1, i] + np.float32(1e-20))
        values[i], slopes[i] = kept * values[i] - step * moments[0, i] / np.sqrt(moments[1, i]), 0
