"""Online ridge regression, kept as a triangular factor so that it stays accurate on collinear features."""

import copy
import math

import numpy as np
from scipy.special import log_ndtr

from gym_nmrdp.arrays import Floats
from gym_nmrdp.kernels import kernel

PROBIT_SPREAD = 1.7  # the normal distribution that is nearest to the logistic has this deviation


class Ridge:
    """Holds R with R^T R = Lambda = penalty * I + sum x x^T, and R^-T sum x y. Each call costs d^2."""

    def __init__(self, size: int, penalty: float) -> None:
        self.size, self.penalty = size, penalty
        self._factor = np.sqrt(penalty) * np.eye(size, size + 1)

    def add(self, features: Floats, target: float) -> None:
        _rotate_in(self._factor, features, target)

    def add_verdict(self, features: Floats, verdict: float, unit: float, spread: float, offset: float = 0.0) -> float:
        """Learn that x . w + `offset` + normal noise of deviation `spread` had the sign `verdict`, where the belief
        about w has covariance `unit`^2 Lambda^-1. Adds the observation that gives the posterior's exact mean and
        variance (assumed-density filtering), and returns the log chance that the verdict had."""
        whitened, mean = self.whiten(features), float(features @ self.estimate())
        variance = unit**2 * float(whitened @ whitened)
        width = math.sqrt(variance + spread**2)
        margin = verdict * (mean + offset) / width
        log_chance = float(log_ndtr(margin))
        hazard = math.exp(-(margin**2) / 2 - log_chance) / math.sqrt(2 * math.pi)
        shrinkage = hazard * (hazard + margin)
        root = unit * math.sqrt(shrinkage / (spread**2 + variance * (1 - shrinkage)))
        self.add(root * features, root * (mean + verdict * width / (hazard + margin)))
        return log_chance

    def add_all(self, features: Floats, targets: Floats) -> None:
        """Rows [N, d] and their targets [N]."""
        stacked = np.vstack([self._factor, np.column_stack([features, targets])])
        self._factor = np.ascontiguousarray(np.linalg.qr(stacked, mode="r")[:-1])

    def copy(self) -> Ridge:
        return copy.deepcopy(self)

    def estimate(self) -> Floats:
        return _solve(self._factor, self._factor[:, -1].copy())

    def whiten(self, features: Floats) -> Floats:
        """R^-T x, whose length is the Lambda^-1 norm of x."""
        return _solve_transposed(self._factor, features)

    def colour(self, vector: Floats) -> Floats:
        """R^-1 z, which is N(0, Lambda^-1) if z is standard normal."""
        return _solve(self._factor, vector)

    def distance(self, weights: Floats) -> float:
        """The Lambda norm of `weights` less the estimate."""
        return float(np.linalg.norm(self._factor[:, :-1] @ weights - self._factor[:, -1]))

    def information(self) -> float:
        """log det(Lambda / penalty)."""
        return float(np.log(self._factor.diagonal() ** 2 / self.penalty).sum())

    def proven_radius(self, noise: float, delta: float) -> float:
        """Weights in [-1, 1] stay within this Lambda distance of the estimate for ever, with chance 1 - delta."""
        nats = max(self.information(), 0.0) + 2 * math.log(1 / delta)
        return math.sqrt(noise**2 * nats + self.penalty * self.size)


@kernel
def _rotate_in(factor: Floats, features: Floats, target: float) -> None:
    d = len(features)
    row = np.empty(d + 1)
    for i in range(d + 1):
        row[i] = features[i] if i < d else target
    for i in range(d):
        if row[i] != 0:
            length = np.hypot(factor[i, i], row[i])
            cos, sin = factor[i, i] / length, row[i] / length
            for j in range(i, d + 1):
                factor[i, j], row[j] = cos * factor[i, j] + sin * row[j], cos * row[j] - sin * factor[i, j]


@kernel
def _solve(factor: Floats, vector: Floats) -> Floats:
    x = vector.copy()
    for i in range(len(x) - 1, -1, -1):
        rest = x[i]
        for j in range(i + 1, len(x)):
            rest -= factor[i, j] * x[j]
        x[i] = rest / factor[i, i]
    return x


@kernel
def _solve_transposed(factor: Floats, vector: Floats) -> Floats:
    x = vector.copy()
    for i in range(len(x)):
        x[i] /= factor[i, i]
        if x[i] != 0:
            for j in range(i + 1, len(x)):
                x[j] -= factor[i, j] * x[i]
    return x
