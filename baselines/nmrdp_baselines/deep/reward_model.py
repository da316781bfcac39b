"""Reward models for multiple-instance learning (Early et al. 2022): a return is the sum of per-step rewards.

All four share a step encoder. `markov` has no memory. The others run an LSTM over the encoded steps:
`embedding` predicts the return from the last hidden state, so a step's reward is the change in that prediction;
`instance` reads each step's reward from the hidden state after it; `skip` also sees the encoded step.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import nn

from gym_nmrdp import checks
from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.formats.archive import read_archive, write_archive
from gym_nmrdp.formats.files import PathLike
from nmrdp_baselines.deep.options import MAX_HIDDEN

KINDS = ("markov", "embedding", "instance", "skip")
FORMAT, VERSION = "gym-nmrdp reward model", 1
ENCODED, MAX_INPUTS, MAX_BYTES = 32, 100_000, 256 * 2**20
CHUNK_STEPS = 2**16


@dataclass(frozen=True)
class Design:
    """A step is a row of numbers. `categories` gives how many values each column has, or 0 if it is real-valued.

    `labels` may name the values of the first column.
    """

    kind: str
    categories: Sequence[int]
    hidden_size: int
    labels: Sequence[str] | None = None

    def __post_init__(self) -> None:
        checks.choice("kind of reward model", self.kind, KINDS)
        checks.integer("hidden_size", self.hidden_size, 1, MAX_HIDDEN)
        inputs = sum(checks.integer("a column's categories", count, 0) or 1 for count in self.categories)
        checks.integer("the number of inputs", inputs, 1, MAX_INPUTS)
        if self.labels is not None and len(self.labels) != self.categories[0]:
            raise checks.InputError(f"{len(self.labels)} labels are named, but there are {self.categories[0]}")

    def checked(self, name: str, episode: ArrayLike) -> Floats:
        """An episode [T] or [T, columns], as the second."""
        steps, C = checks.floats(name, episode), len(self.categories)
        steps = steps.reshape(-1, C) if steps.ndim == 1 and (C == 1 or not steps.size) else steps
        if steps.ndim != 2 or steps.shape[1] != C:
            raise checks.wrong_shape(name, steps.shape, f"[steps, {C}]")
        for column, count in enumerate(self.categories):
            if count:
                checks.indices(name if C == 1 else f"column {column} of {name}", steps[:, column], count)
        return steps


class RewardModel(nn.Module):
    """Make one with `fit_reward_model` or `RewardModel.load`."""

    centre: torch.Tensor  # of each real-valued column
    spread: torch.Tensor
    unit: torch.Tensor  # of rewards
    offset: torch.Tensor  # paid on every step

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design, hidden = design, design.hidden_size
        self.encoder = _layers(sum(count or 1 for count in design.categories), 64, 32, ENCODED)
        self.lstm = None if design.kind == "markov" else nn.LSTM(ENCODED, hidden, batch_first=True)
        self.head = _layers({"markov": ENCODED, "skip": ENCODED + hidden}.get(design.kind, hidden), 32, 16, 1)
        for name, start in (("centre", 0.0), ("spread", 1.0)):
            self.register_buffer(name, torch.full([len(design.categories)], start, dtype=torch.float64))
        for name, start in (("unit", 1.0), ("offset", 0.0)):
            self.register_buffer(name, torch.tensor(start, dtype=torch.float64))

    @property
    def memory_size(self) -> int:
        return 0 if self.lstm is None else self.design.hidden_size

    def forward(self, steps: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """From steps [N, T, columns]: rewards [N, T] in `unit`s above `offset`, and hidden states."""
        real = (steps - self.centre) / self.spread
        columns = [
            nn.functional.one_hot(steps[..., i].long(), count).float() if count else real[..., i, None].float()
            for i, count in enumerate(self.design.categories)
        ]
        encoded = self.encoder(torch.cat(columns, dim=2))
        if self.lstm is None:
            return self.head(encoded)[..., 0], encoded[..., :0]
        hidden = self.lstm(encoded)[0]
        rewards = self.head(torch.cat([encoded, hidden], dim=2) if self.design.kind == "skip" else hidden)[..., 0]
        if self.design.kind == "embedding":
            rewards = rewards.diff(prepend=0 * rewards[:, :1])
        return rewards, hidden

    def read_batch(self, steps: Floats) -> tuple[Floats, Floats]:
        """`forward` on arrays that are known to be valid, with rewards in the task's units."""
        with torch.no_grad():
            rewards, hidden = self(torch.tensor(steps, dtype=torch.float64))
        return rewards.double().numpy() * float(self.unit) + float(self.offset), hidden.double().numpy()

    def rewards(self, episode: ArrayLike) -> Floats:
        """Each step's reward [T]."""
        return self._read(episode)[0]

    def hidden_states(self, episode: ArrayLike) -> Floats:
        """The hidden state after each step [T, memory_size]."""
        return self._read(episode)[1]

    def predict(self, episodes: Sequence[ArrayLike]) -> Floats:
        """Each episode's return [N]."""
        checked = [self.design.checked(f"episodes[{i}]", episode) for i, episode in enumerate(episodes)]
        returns = np.zeros(len(checked))
        for chosen in chunks(np.array([len(steps) for steps in checked])):
            steps, real = padded([checked[i] for i in chosen])
            returns[chosen] = (self.read_batch(steps)[0] * real).sum(axis=1)
        return returns

    def _read(self, episode: ArrayLike) -> tuple[Floats, Floats]:
        steps, real = padded([self.design.checked("episode", episode)])
        rewards, hidden = self.read_batch(steps)
        return rewards[real], hidden[real]

    def save(self, path: PathLike) -> None:
        """Write a NumPy archive, which holds no pickle."""
        arrays: dict[str, Any] = {name: value.numpy() for name, value in self.state_dict().items()}
        write_archive(path, {"format": FORMAT, "version": VERSION, **asdict(self.design)}, arrays)

    @staticmethod
    def load(path: PathLike) -> RewardModel:
        try:
            record, arrays = read_archive(path, MAX_BYTES)
            if (found := (record.pop("format", None), record.pop("version", None))) != (FORMAT, VERSION):
                raise ValueError(f"its format and version are {found}; this release reads {FORMAT, VERSION}")
            with torch.random.fork_rng(devices=[]):
                model = RewardModel(Design(**record))
            model.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
        except (ValueError, TypeError, LookupError, RuntimeError) as error:
            raise checks.InputError(f"cannot load the reward model {path}: {error}") from None
        return model


def padded(episodes: Sequence[Floats]) -> tuple[Floats, Any]:
    """Steps [N, T, columns], and which of them are real [N, T]."""
    lengths = np.array([len(steps) for steps in episodes])
    real = np.arange(max(lengths.max(), 1)) < lengths[:, None]
    steps = np.zeros((*real.shape, episodes[0].shape[1]))
    steps[real] = np.concatenate(episodes)
    return steps, real


def chunks(lengths: Ints) -> Iterator[Ints]:
    """Groups of episodes of like length, each with a bounded number of padded steps."""
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        chosen, order = np.split(order, [max(1, CHUNK_STEPS // max(lengths[order[0]], 1))])
        yield chosen


def _layers(*sizes: int) -> nn.Sequential:
    linear = [nn.Linear(inputs, outputs) for inputs, outputs in itertools.pairwise(sizes)]
    return nn.Sequential(*[layer for one in linear for layer in (one, nn.ReLU())][:-1])
