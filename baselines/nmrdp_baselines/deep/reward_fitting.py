"""Fitting a reward model to returns by least squares."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats
from nmrdp_baselines.deep.options import HIDDEN_SIZE
from nmrdp_baselines.deep.reward_model import Design, RewardModel, padded
from nmrdp_baselines.deep.training import one_thread

BATCH, LEARNING_RATE, CLIP = 64, 0.005, 1.0
VALIDATION_SHARE, MAX_VALIDATION, CHECKS = 0.1, 1000, 40


def fit_reward_model(
    episodes: Sequence[ArrayLike],
    returns: ArrayLike,
    kind: str = "skip",
    *,
    categories: Sequence[int] | None = None,
    labels: Sequence[str] | None = None,
    hidden_size: int = HIDDEN_SIZE,
    updates: int = 3000,
    seed: int = 0,
) -> RewardModel:
    """Episodes are arrays [T] or [T, columns] of any lengths, with one score each in `returns`.

    `categories` gives how many values each column has, or 0 if it is real-valued. By default, arrays of integers are
    discrete and others real-valued. A tenth of the episodes is set aside to choose when to stop.
    """
    scores, updates = checks.floats("returns", returns), checks.integer("updates", updates, 1)
    if not len(episodes) or scores.shape != (len(episodes),):
        raise checks.InputError(f"need episodes and a return for each, but got {len(episodes)} and {scores.size}")
    design = Design(kind, _categories(episodes) if categories is None else list(categories), hidden_size, labels)
    steps = [design.checked(f"episodes[{i}]", episode) for i, episode in enumerate(episodes)]
    rng = np.random.default_rng(checks.integer("seed", seed, 0))
    model = new_model(design, rng)

    every, lengths = np.concatenate(steps), np.array([len(episode) for episode in steps])
    if not len(every):
        raise checks.InputError("every episode is empty")
    model.centre[:], model.spread[:] = torch.tensor(every.mean(axis=0)), torch.tensor(every.std(axis=0))
    model.spread[model.spread == 0] = 1
    offset = scores.sum() / lengths.sum()
    model.offset.fill_(offset)
    model.unit.fill_(np.std(scores - offset * lengths))
    if model.unit > 0:
        held, used = np.split(rng.permutation(len(steps)), [min(int(VALIDATION_SHARE * len(steps)), MAX_VALIDATION)])
        validation = ([steps[i] for i in held], scores[held]) if len(held) else None
        descend(model, [steps[i] for i in used], scores[used], updates, rng, validation)
    return model


def new_model(design: Design, rng: np.random.Generator) -> RewardModel:
    with torch.random.fork_rng(devices=[]):  # the caller's own torch stream is left alone
        torch.manual_seed(int(rng.integers(2**31)))
        return RewardModel(design)


def descend(
    model: RewardModel,
    episodes: Sequence[Floats],
    scores: Floats,
    updates: int,
    rng: np.random.Generator,
    validation: tuple[Sequence[Floats], Floats] | None = None,
    chances: Floats | None = None,
    discount: float = 1.0,
) -> None:
    """Adam from the present weights, on episodes drawn with `chances`. Keeps the weights that validate best."""
    optimiser = torch.optim.Adam(model.parameters(), LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, updates)
    best, least = None, np.inf
    with one_thread():
        for left, chosen in zip(
            range(updates - 1, -1, -1), rng.choice(len(scores), (updates, BATCH), p=chances), strict=True
        ):
            steps, real = padded([episodes[i] for i in chosen])
            real = real * discount ** np.arange(real.shape[1], dtype=np.float32)
            wanted = (scores[chosen] - float(model.offset) * real.sum(axis=1)) / float(model.unit)
            predicted = (model(torch.tensor(steps))[0] * torch.tensor(real)).sum(dim=1)
            optimiser.zero_grad()
            (predicted - torch.tensor(wanted).float()).square().mean().backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), CLIP)
            optimiser.step()
            schedule.step()
            if validation is not None and left % max(updates // CHECKS, 1) == 0:
                error = float(np.mean((model.predict(validation[0]) - validation[1]) ** 2))
                if error < least:
                    best, least = copy.deepcopy(model.state_dict()), error
    if best is not None:
        model.load_state_dict(best)


def _categories(episodes: Sequence[ArrayLike]) -> list[int]:
    try:
        every = np.concatenate([steps for steps in map(np.asarray, episodes) if steps.size] or [np.zeros(1)])
    except ValueError as error:
        raise checks.InputError(f"episodes must be arrays [steps] or [steps, columns] that agree: {error}") from None
    every = every.reshape(len(every), -1)
    return [int(top) + 1 for top in every.max(axis=0)] if every.dtype.kind in "biu" else [0] * every.shape[1]
