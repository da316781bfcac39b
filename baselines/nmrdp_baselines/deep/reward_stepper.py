"""A reward model run one step at a time. For so little work, torch's overhead would be most of the cost."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from gym_nmrdp.arrays import Floats
from nmrdp_baselines.deep.reward_model import RewardModel


class Memory(NamedTuple):
    """Of N episodes: the LSTM's hidden and cell states [N, memory_size], and the sum of the raw rewards [N]."""

    hidden: Floats
    cell: Floats
    paid: Floats


class Stepper:
    """It shares the model's weights, so it follows further fitting."""

    def __init__(self, model: RewardModel) -> None:
        self._design, self._size = model.design, model.memory_size
        self._weights = {name: value.numpy() for name, value in model.state_dict().items()}

    def start(self, count: int) -> Memory:
        return Memory(np.zeros((count, self._size)), np.zeros((count, self._size)), np.zeros(count))

    def step(self, steps: Floats, memory: Memory) -> tuple[Floats, Memory]:
        """The rewards [N] of valid steps [N, columns], and the memory after them."""
        w, kind, (hidden, cell, paid) = self._weights, self._design.kind, memory
        real = (steps - w["centre"]) / w["spread"]
        columns = [
            steps[:, i, None] == np.arange(count) if count else real[:, i, None]
            for i, count in enumerate(self._design.categories)
        ]
        seen = encoded = self._through("encoder", np.concatenate(columns, axis=1))
        if kind != "markov":
            gates = encoded @ w["lstm.weight_ih_l0"].T + hidden @ w["lstm.weight_hh_l0"].T
            write, keep, new, show = (
                (gates + w["lstm.bias_ih_l0"] + w["lstm.bias_hh_l0"]).reshape(len(steps), 4, -1).swapaxes(0, 1)
            )
            cell = expit(keep) * cell + expit(write) * np.tanh(new)
            hidden = expit(show) * np.tanh(cell)
            seen = np.concatenate([encoded, hidden], axis=1) if kind == "skip" else hidden
        rewards = self._through("head", seen)[:, 0] - (paid if kind == "embedding" else 0.0)
        return rewards * w["unit"] + w["offset"], Memory(hidden, cell, paid + rewards)

    def _through(self, part: str, x: Floats) -> Floats:
        for layer in (0, 2, 4):
            x = np.maximum(x, 0) if layer else x
            x = x @ self._weights[f"{part}.{layer}.weight"].T + self._weights[f"{part}.{layer}.bias"]
        return x
