"""The stepwise solver against NumPy's least squares."""

import numpy as np
import pytest

from nmrdp_agents.inference.stepwise import select


@pytest.mark.parametrize("seed", range(3))
def test_a_decoy_is_dropped_and_the_rest_is_least_squares(seed):
    rng = np.random.default_rng(seed)
    features = (rng.poisson(3, (12, 300)) + rng.poisson(2, 300)).astype(np.int32)
    features[0] = features[1:5].sum(axis=0) + rng.integers(2, size=300)  # the best alone, and needless in the end
    scores = 5 + np.array([1, 1.5, 2, 1, -0.5]) @ features[1:6] + rng.normal(0, 0.1, 300)
    centred = scores - scores.mean()
    _, squares, terms, weights, offset = select(
        features.T.copy(), np.ones(300), centred, 300.0, centred @ centred, 1e-6
    )

    assert sorted(terms) == [1, 2, 3, 4, 5]
    expected, left = np.linalg.lstsq(np.column_stack([features[terms].T, np.ones(300)]), scores)[:2]
    assert [*weights, scores.mean() - offset, squares] == pytest.approx([*expected, *left])
