"""Batched policy elimination with a trajectory-wise region (after Zhang, Chen, Lee, Du and Wang 2025).

Knows: the machine's transitions and the dynamics. Needs only totals.
Batches double in length. Each plays an optimal design over the surviving policies, fixed beforehand, and is
regressed on its own. For every trajectory x at once, |x . (estimate - truth)| <= radius * |x| in the Lambda^-1
norm, so a policy's error is at most radius * sqrt(E |x|^2). Policies that are clearly worse are dropped.
Guarantee, with theory constants ("Elimination" in docs/guarantees.md): with chance 1 - delta every batch's region
holds, and no best candidate is dropped.
Departures: the union bound is over feature vectors where those are fewer than trajectories; widths are not
clipped at H; the only randomness of a return given its trajectory is the stated noise.
"""

import math
from collections.abc import Sequence

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats
from gym_nmrdp.policy import Policy, check_policy_fits
from gym_nmrdp.world import World
from nmrdp_agents.models.features import Features
from nmrdp_agents.models.return_model import assumed_deviation
from nmrdp_agents.models.ridge import Ridge
from nmrdp_agents.planners.design import optimal_design
from nmrdp_agents.planners.policy_space import distinct_policies
from nmrdp_agents.protocol import DoesNotFit, Episode, Setting, Structure, uses_theory

FIRST_BATCH = 8
TUNED_DEVIATIONS = 2.0
MAX_MOMENT_ENTRIES = 50_000_000
INSTEAD = "use ts or oful, or give elimination a short list of candidates"


class Elimination:
    """`candidates` are the policies to choose among. By default they are all the deterministic ones."""

    reads = "totals"

    def __init__(
        self,
        setting: Setting,
        structure: Structure,
        dynamics: World,
        rng: np.random.Generator,
        *,
        candidates: Sequence[Policy] | None = None,
        features: str = "edges",
        constants: str = "tuned",
        delta: float = 0.05,
    ) -> None:
        setting.refuse_discount("elimination")
        self._theory, self._delta = uses_theory(constants, delta), delta
        self._setting, self._rng = setting, rng
        self.features = Features(setting, structure, features)
        if self._theory:
            self.features.require_exact()
        if candidates is None:
            candidates = distinct_policies(dynamics, self.features, setting.horizon, INSTEAD)[0]
        if not isinstance(candidates, Sequence) or not candidates:
            raise checks.InputError(f"candidates must be a list of policies, not {candidates!r}")
        if len(candidates) * self.features.size**2 > MAX_MOMENT_ENTRIES:
            raise DoesNotFit(
                f"{len(candidates):,} policies times {self.features.size:,} features squared is past the limit of "
                f"{MAX_MOMENT_ENTRIES:,}: {INSTEAD}"
            )
        for policy in candidates:
            check_policy_fits(policy, setting.horizon, setting.n_states, setting.n_actions, setting.n_labels)
        self.survivors = list(candidates)
        moments = [self.features.second_moments(dynamics, policy) for policy in candidates]
        self._means, self._moments = (np.array(column) for column in zip(*moments, strict=True))
        self._deviation = assumed_deviation(setting, self.features)
        self.batch = 0
        self._start_batch()

    @property
    def radius(self) -> float:
        """The smaller of the ellipsoid's radius and a union bound over trajectories, each with half of delta."""
        if not self._theory:
            return TUNED_DEVIATIONS * self._deviation
        noise, delta = self._setting.total_noise, self._delta / (2 * self.batch * (self.batch + 1))
        log, bias = self.features.log_patterns() + math.log(2 / delta), math.sqrt(self.ridge.penalty * self.ridge.size)
        return min(self.ridge.proven_radius(noise, delta), noise * math.sqrt(2 * log) + bias)

    def plan(self) -> Policy:
        return self.survivors[int(self._design[:-1].searchsorted(self._rng.random(), side="right"))]

    def update(self, episode: Episode) -> None:
        self.ridge.add(self.features.of_episode(episode), self._setting.scaled_total(episode.total))
        self._left -= 1
        if self._left == 0:
            self._eliminate()
            self._start_batch()

    def _start_batch(self) -> None:
        self._left, self.batch = FIRST_BATCH * 2**self.batch, self.batch + 1
        self._design = optimal_design(self._moments).cumsum()
        self.ridge = Ridge(self.features.size, self._deviation**2 / (self.features.size if self._theory else 1))

    def _eliminate(self) -> None:
        root: Floats = np.array([self.ridge.whiten(unit) for unit in np.eye(self.ridge.size)])
        variances = self._moments.reshape(len(self._moments), -1) @ (root @ root.T).ravel()
        values, widths = self._means @ self.ridge.estimate(), self.radius * np.sqrt(np.maximum(variances, 0))
        kept = np.flatnonzero(values + widths >= (values - widths).max())
        self.survivors = [self.survivors[i] for i in kept]
        self._means, self._moments = self._means[kept], self._moments[kept]
