"""A Dirichlet posterior over the dynamics."""

import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.kernels import kernel
from gym_nmrdp.world import Outcomes
from nmrdp_agents.models.counts import Counts
from nmrdp_agents.protocol import Episode, Setting

TUNED_MASS = 0.1


class DirichletDynamics:
    """The prior spreads a mass evenly over all next states.

    If `exact`, that mass is 1 and a draw is dense. Otherwise it is smaller, and each draw puts all of it on one
    random state, which keeps the posterior's mean and keeps the draw as sparse as the data.
    """

    def __init__(self, setting: Setting, exact: bool = False) -> None:
        self._setting, self._exact = setting, exact
        pairs, self._atoms = setting.n_states * setting.n_actions, setting.n_states if exact else 1
        checks.fits_in_memory("a draw of the dynamics", pairs, self._atoms, itemsize=64)
        self.counts = Counts(pairs)
        self._states, self._actions = np.divmod(np.arange(pairs)[:, None], setting.n_actions)

    def record(self, episode: Episode) -> None:
        self.counts.record(episode.pairs(self._setting.n_actions), episode.states[1:], episode.labels)

    def sample(self, rng: np.random.Generator) -> Outcomes:
        counts, S = self.counts, self._setting.n_states
        shape = len(counts.seen), self._atoms
        atoms = np.tile(np.arange(S), (shape[0], 1)) if self._exact else (S * rng.random(shape)).astype(np.int64)
        prior = rng.standard_gamma(1 / S if self._exact else TUNED_MASS, shape)
        labels = self._setting.labelling(self._states, self._actions, atoms)
        seen = counts.seen, rng.standard_gamma(counts.tally), counts.next_state, counts.label
        return Outcomes(*_merge(*seen, prior, atoms, labels))


@kernel
def _merge(
    seen: Ints, weight: Floats, successor: Ints, label: Ints, prior: Floats, atoms: Ints, atom_labels: Ints
) -> tuple[Ints, Ints, Floats, Ints, Ints, Floats]:
    size, bounds = weight.size + prior.size, np.zeros(len(seen) + 1, np.int64)
    probability, states, labels = np.empty(size), np.empty(size, np.int64), np.empty(size, np.int64)
    for row in range(len(seen)):
        o, total = bounds[row], 0.0
        for mass in weight[row]:
            total += mass
        for mass in prior[row]:
            total += mass
        for j in range(seen[row]):
            probability[o], states[o], labels[o] = weight[row, j] / total, successor[row, j], label[row, j]
            o += 1
        for j in range(prior.shape[1]):
            probability[o] = prior[row, j] / total if total > 0 else 1 / prior.shape[1]
            states[o], labels[o] = atoms[row, j], atom_labels[row, j]
            o += 1
        bounds[row + 1] = o
    return (
        bounds[:-1],
        bounds[1:],
        probability[: bounds[-1]],
        states[: bounds[-1]],
        labels[: bounds[-1]],
        np.zeros(bounds[-1]),
    )
