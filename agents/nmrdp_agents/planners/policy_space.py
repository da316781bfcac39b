"""Every deterministic policy of a tiny task."""

import itertools

import numpy as np

from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.policy import Policy
from gym_nmrdp.world import World
from nmrdp_agents.models.features import Features
from nmrdp_agents.protocol import DoesNotFit

MAX_POLICIES = 2**16


def distinct_policies(dynamics: World, features: Features, horizon: int, instead: str) -> tuple[list[Policy], Floats]:
    """One policy for each expected feature vector that a deterministic policy has, and those vectors [N, d].

    A task with more than MAX_POLICIES is refused at once, with the advice `instead`.
    """
    A, next_state = dynamics.n_actions, features.next_state
    points = _decision_points(dynamics, next_state, horizon, instead)
    found: dict[bytes, tuple[Policy, Floats]] = {}
    for choices in itertools.product(range(A), repeat=len(points)):
        actions = np.zeros((horizon, dynamics.n_states, len(next_state)), dtype=np.int16)
        actions[tuple(points.T)] = choices
        policy = Policy.unchecked(actions, next_state, A)
        expected = features.of_policy(dynamics, policy)
        found.setdefault(expected.round(12).tobytes(), (policy, expected))
    return [policy for policy, _ in found.values()], np.array([x for _, x in found.values()])


def _decision_points(dynamics: World, next_state: Ints, horizon: int, instead: str) -> Ints:
    """Each (h, s, u) that some policy reaches."""
    A, out = dynamics.n_actions, dynamics.outcomes
    points: list[tuple[int, int, int]] = []
    layer = {(int(s), 0) for s in np.flatnonzero(dynamics.initial)}
    for h in range(horizon):
        points += [(h, s, u) for s, u in sorted(layer)]
        if A ** min(len(points), 64) > MAX_POLICIES:
            raise DoesNotFit(
                f"this task has more than {MAX_POLICIES:,} deterministic policies, too many to list: {instead}"
            )
        layer = {
            (int(out.next_state[o]), int(next_state[u, out.label[o]]))
            for s, u in layer
            for o in range(out.start[s * A], out.stop[s * A + A - 1])
        }
    return np.array(points)
