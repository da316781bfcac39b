"""What each kind of feedback says about a hidden machine, as scored readings of words."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gym_nmrdp.arrays import Floats, Ints
from nmrdp_agents.inference.sample import Reading
from nmrdp_agents.inference.stepwise import NOISE_FLOOR
from nmrdp_agents.protocol import Episode, Setting

SURPRISE_DEVIATIONS = 3.0


class Observation(NamedTuple):
    """`score` is in spans, or 1 or 0 for a verdict. It counts the state-action `pairs`, each by its sign."""

    reading: Reading
    score: float
    pairs: Ints
    signs: Floats


def observations(
    setting: Setting, episode: Episode, before: Episode | None, rng: np.random.Generator
) -> list[Observation]:
    word, pairs, H = _word(episode), episode.pairs(setting.n_actions), setting.horizon
    if setting.feedback == "preference":
        if before is None:
            return []
        both, signs = np.append(pairs, before.pairs(setting.n_actions)), np.repeat([1.0, -1.0], H)
        return [Observation(Reading(word, _word(before), less_ends=True), float(episode.total > 0), both, signs)]
    if episode.rewards is None:
        return [Observation(Reading(word), setting.scaled_total(episode.total), pairs, np.ones(H))]
    rewards = setting.scaled_reward(episode.rewards)
    return [
        Observation(Reading(word[:j], word[:i], j == H), float(rewards[i:j].sum()), pairs[i:j], np.ones(j - i))
        for i, j in pairwise(_cuts(rewards, setting.noise / setting.span, rng))
    ]


def _cuts(rewards: Floats, noise: float, rng: np.random.Generator) -> list[int]:
    """One step whose reward stands out is scored alone, and the stretches before and after it as wholes. Scoring
    every step would make the sample H times as large, with little more in it. If none stands out, any step is taken:
    or else being scored alone would itself seem to pay."""
    unusual = np.flatnonzero(np.abs(rewards - np.median(rewards)) > SURPRISE_DEVIATIONS * noise + NOISE_FLOOR)
    step = int(rng.choice(unusual if len(unusual) else len(rewards)))
    return sorted({0, step, step + 1, len(rewards)})


def _word(episode: Episode) -> bytes:
    return episode.labels.astype(np.uint8).tobytes()
