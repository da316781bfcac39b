"""Finite-horizon Q-learning on the product with an automaton.

The dynamics do not depend on the time, so each step updates Q for every number of steps left. Past
`MAX_DEPTH` steps one Q serves them all: that of an episode which ends on each step with chance 1 / H.
"""

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.kernels import kernel
from gym_nmrdp.policy import Policy
from nmrdp_agents.protocol import Episode, Setting

RATE_EXPONENT = 0.6  # the n-th update of an entry has the rate n^-0.6
MAX_DEPTH = 256
EXPLORING_EPISODES = 100  # epsilon halves by then, and falls as 1 / k


def checked_epsilon(epsilon: float) -> float:
    return checks.number("epsilon", epsilon, 0, 1)


class QTable:
    """Values are in spans from the centre, and start at the most that the steps left could pay."""

    def __init__(self, setting: Setting, memory: Ints, epsilon: float) -> None:
        H, S, M, A = setting.horizon, setting.n_states, len(memory), setting.n_actions
        depth, self._ending = (H, 0.0) if H <= MAX_DEPTH else (1, 1 / H)
        checks.fits_in_memory("the Q table", depth, S, M, A, itemsize=32)
        self._setting, self._memory, self._epsilon = setting, memory, checked_epsilon(epsilon)
        self.q = np.empty((S, M, A, depth))
        self.q[:] = setting.spans_left[:depth] * setting.scaled_reward(setting.reward_range[1])
        self.final, self._endings = np.zeros(M), np.zeros(M)
        self._updates, self._paid = np.zeros((S, M, A)), np.zeros((S, M, A))

    def policy(self, episodes: float = np.inf) -> Policy:
        """Epsilon-greedy after this many episodes, with ties shared."""
        chances = _epsilon_greedy(self.q, self._epsilon / (1 + episodes / EXPLORING_EPISODES))
        if self._ending:
            return Policy.stationary(chances[0], self._memory)
        return Policy.unchecked_stochastic(chances, self._memory)

    def learn_everywhere(self, episode: Episode, rewards: Floats) -> None:
        """Replay each step from every memory state, given what it would have paid there [H, M], less `final`."""
        steps, memories = np.divmod(np.arange(rewards.size), rewards.shape[1])
        self._learn(episode, steps, memories, rewards.ravel())

    def learn_as_played(self, episode: Episode) -> None:
        """The last step's reward includes `final`, so its surprise is put down to that."""
        rewards, memories = self._setting.scaled_reward(episode.step_rewards()), episode.memory_states(self._memory)
        entry, end = (episode.states[-2], memories[-2], episode.actions[-1]), memories[-1]
        if self._updates[entry]:
            usual = self._paid[entry] if self._ending else self.q[entry][-1]
            self._endings[end] += 1
            self.final[end] += (rewards[-1] - usual) / self._endings[end]
        rewards[-1] -= self.final[end]
        self._paid[episode.states[:-1], memories[:-1], episode.actions] = rewards
        self._learn(episode, np.arange(len(rewards)), memories[:-1], rewards)

    def _learn(self, episode: Episode, steps: Ints, memories: Ints, rewards: Floats) -> None:
        after = episode.states[steps + 1], self._memory[memories, episode.labels[steps]]
        taken = episode.states[steps], memories, episode.actions[steps]
        _learn(self.q, self._updates, self.final, taken, after, rewards, self._setting.discount, self._ending)


@kernel
def _epsilon_greedy(q: Floats, epsilon: float) -> Floats:
    S, M, A, H = q.shape
    chances, best, share = np.empty((H, S, M, A)), np.empty(H), np.empty(H)
    for s, m in np.ndindex(S, M):
        best[:], share[:] = -np.inf, 0.0
        for a in range(A):
            for h in range(H):
                best[h] = max(best[h], q[s, m, a, h])
        for a in range(A):
            for h in range(H):
                share[h] += q[s, m, a, h] == best[h]
        for h in range(H):
            greedy = (1 - epsilon) / share[h]
            for a in range(A):
                chances[h, s, m, a] = epsilon / A + greedy * (q[s, m, a, h] == best[h])
    return chances


@kernel
def _learn(
    q: Floats,
    updates: Floats,
    final: Floats,
    taken: tuple[Ints, Ints, Ints],
    after: tuple[Ints, Ints],
    rewards: Floats,
    discount: float,
    ending: float,
) -> None:
    (A, H), (states, memories, actions), (next_states, next_memories) = q.shape[2:], taken, after
    later = np.empty(H)
    for i in range(len(states) - 1, -1, -1):  # last step first, so that news travels back within one episode
        entry, ahead = (states[i], memories[i], actions[i]), q[next_states[i], next_memories[i]]
        updates[entry] += 1
        rate, row = updates[entry] ** -RATE_EXPONENT, q[entry]
        later[:], later[H - 1] = -np.inf, final[next_memories[i]]
        for a in range(A):
            for h in range(H - 1):
                later[h] = max(later[h], discount * ahead[a, h + 1])
        if ending:
            later[0] = ending * later[0] + (1 - ending) * discount * ahead.max()
        for h in range(H):
            row[h] += rate * (rewards[i] + later[h] - row[h])
