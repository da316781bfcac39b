import numpy as np
import pytest

from gym_nmrdp import InputError
from nmrdp_baselines.learning.holdout import Comparison
from nmrdp_baselines.learning.splits import split_pairs

DESIGNS = {
    "apart": np.arange(100).reshape(50, 2),
    "all pairs": np.transpose(np.triu_indices(30, 1)),
    "all pairs of five": np.transpose(np.triu_indices(5, 1)),
    "one reference": np.column_stack([np.zeros(20, int), np.arange(1, 21)]),
    "two references": np.array([(i, j) for i in range(2) for j in range(2, 7)]),
}


@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.parametrize("seed", range(10))
def test_each_held_pair_has_an_episode_that_the_fit_never_sees(name, seed):
    pairs = np.concatenate([DESIGNS[name], DESIGNS[name][:, ::-1]])
    held, used, groups = split_pairs(pairs, seed)
    assert sorted([*held, *used]) == list(range(len(pairs)))
    assert not np.isin(pairs[held], pairs[used]).all(axis=1).any()
    assert len(set(groups)) > 1
    assert 0.2 <= len(held) / len(pairs) <= (0.7 if name == "all pairs of five" else 0.4)


def test_copies_of_a_pair_count_once():
    with pytest.raises(InputError, match="at least 10 different pairs, not 9"):
        split_pairs(np.tile(DESIGNS["apart"][:9], (5, 1)), 0)


def test_copies_do_not_shrink_the_standard_error():
    errors = np.random.default_rng(0).random(12)
    copies = errors.repeat(5)
    found = Comparison(None, copies, copies, 0 * copies, groups=np.arange(12).repeat(5))
    assert found.gain == pytest.approx((errors.mean(), errors.std(ddof=1) / np.sqrt(12)))
