"""OFUL for trajectory feedback (Efroni, Merlis and Mannor 2021).

Knows: the machine's transitions and the dynamics. Needs only totals.
It plays the policy whose expected features x maximise x . estimate + radius * |x| in the Lambda^-1 norm.
Guarantee, with theory constants: the ellipsoid always holds the true rewards and the index played is at
least V*, with chance 1 - delta. Theorem H in docs/guarantees.md bounds the regret of each solver.
Departures: the index is convex, so maximising it is hard. solver="exact" lists all policies, on tiny tasks.
solver="ascent" alternates planning with the ellipsoid's best reward, from random starts; its guarantee
needs a radius about sqrt(d) times larger, which theory constants use. Edge features are the default.
"""

import math

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats
from gym_nmrdp.planning.backup import best_policy
from gym_nmrdp.policy import Policy
from gym_nmrdp.world import World
from nmrdp_agents.models.return_model import ReturnModel
from nmrdp_agents.planners.policy_space import distinct_policies
from nmrdp_agents.planners.value_iteration import greedy_policy
from nmrdp_agents.protocol import Episode, Setting, Structure

TUNED_DEVIATIONS = 2.0
TUNED_STARTS = 2
MAX_CLIMB = 10
OPTIMISTIC_START = 0.158  # the chance that a standard normal exceeds 1, rounded down


class OFUL:
    reads = "totals"

    def __init__(
        self,
        setting: Setting,
        structure: Structure,
        dynamics: World,
        rng: np.random.Generator,
        *,
        features: str = "edges",
        solver: str = "ascent",
        constants: str = "tuned",
        delta: float = 0.05,
    ) -> None:
        self.model = ReturnModel(setting, structure, features, constants, delta)
        self._setting, self._dynamics, self._rng = setting, dynamics, rng
        self._listed = None
        if checks.choice("solver", solver, ("ascent", "exact")) == "exact":
            self._listed = distinct_policies(dynamics, self.model.features, setting.horizon, 'use solver="ascent"')
        self._played = np.ones(self.model.features.size)
        self.index = math.inf  # of the latest plan, in spans

    @property
    def radius(self) -> float:
        model = self.model
        return model.proven_radius(model.delta / 2) if model.theory else TUNED_DEVIATIONS * model.deviation

    def plan(self) -> Policy:
        ridge, radius = self.model.ridge, self.radius
        estimate = ridge.estimate()
        if self._listed is not None:
            policies, expected = self._listed
            indices = expected @ estimate + radius * np.array([_length(ridge.whiten(x)) for x in expected])
            self.index = float(indices.max())
            return policies[int(indices.argmax())]

        draws = self._rng.standard_normal((self._number_of_starts(), ridge.size))
        if self.model.theory:  # the best draw is optimistic, and climbing from inside the ellipsoid keeps it so
            best = max(draws, key=lambda draw: self._best_value(estimate + radius * ridge.colour(draw)))
            stretch = max(1.0, _length(best))
            radius, starts = radius * stretch, [best / stretch]
        else:
            starts = [_unit(ridge.whiten(self._played)), *draws / TUNED_DEVIATIONS]
        self.index, policy, self._played = max(
            (self._climb(start, estimate, radius) for start in starts), key=lambda found: found[0]
        )
        return policy

    def update(self, episode: Episode) -> None:
        self.model.record(episode)

    def _number_of_starts(self) -> int:
        if not self.model.theory:
            return TUNED_STARTS
        k = self.model.episodes + 1
        return math.ceil(math.log(self.model.delta / 2 / (k * (k + 1))) / math.log(1 - OPTIMISTIC_START))

    def _best_value(self, weights: Floats) -> float:
        world, machine = self._dynamics, self.model.features.machine(weights)
        values = best_policy(world.outcomes, world.n_actions, machine, self._setting.horizon, self._setting.discount)[1]
        return float(world.initial @ values[0, :, 0])

    def _climb(self, direction: Floats, estimate: Floats, radius: float) -> tuple[float, Policy, Floats]:
        """Plan for the reward in `direction`, turn towards that plan's best reward, and so on. The index only rises."""
        ridge, features = self.model.ridge, self.model.features
        index = -math.inf
        for _ in range(MAX_CLIMB):
            hoped = features.machine(estimate + radius * ridge.colour(direction))
            policy = greedy_policy(self._setting, self._dynamics.outcomes, hoped)
            expected = features.of_policy(self._dynamics, policy)
            whitened = ridge.whiten(expected)
            before, index = index, float(expected @ estimate) + radius * _length(whitened)
            if index <= before + 1e-9:
                break
            direction = _unit(whitened)
        return index, policy, expected


def _length(vector: Floats) -> float:
    return math.sqrt(vector @ vector)


def _unit(vector: Floats) -> Floats:
    return vector / _length(vector)
