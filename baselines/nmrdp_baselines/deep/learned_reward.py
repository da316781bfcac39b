"""A fitted reward model as an env's per-step reward and memory."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gym_nmrdp import checks
from gym_nmrdp.alphabet import label_name
from gym_nmrdp.arrays import Floats, Ints
from gym_nmrdp.wrappers.base import Env, Step
from gym_nmrdp.wrappers.extension import Extension
from gym_nmrdp.wrappers.observations import History, RecurrentObserver
from nmrdp_baselines.deep.reward_model import RewardModel
from nmrdp_baselines.deep.reward_stepper import Memory, Stepper

Describe = Callable[[Any, Any, Any, dict[str, Any]], ArrayLike]


class LearnedReward(RecurrentObserver):
    """Pays what `model` predicts, and observes a flat `Box`: the observation, then the model's hidden state.

    `describe(observation, action, next_observation, info)` gives the step as the model's training data did. By
    default that is `info["label"]`, matched by name if the model and the env both name their labels.
    The env's own reward is in `info["env_reward"]`.
    """

    def __init__(self, env: Env, model: RewardModel, describe: Describe | None = None) -> None:
        super().__init__(env, model=model, describe=describe)
        if not isinstance(model, RewardModel):
            raise checks.InputError(f"model must be a RewardModel, not {type(model).__name__}")
        self.model, self.describe, self.stepper = model, describe, Stepper(model)
        self._memory = self.stepper.start(1)
        self._previous: Any = None
        self.reads_only_labels = describe is None
        if describe is None:
            self._numbers = self._label_numbers()
        self._extension = Extension(env.observation_space, "memory", model.memory_size, low=-1.0)
        self.observation_space = self._extension.space

    def step(self, action: Any) -> Step:
        observation, own, terminated, truncated, info = self.env.step(action)
        if self.describe is None:
            label = checks.integer('info["label"]', info.get("label"), 0, len(self._numbers) - 1)
            step = self.as_steps(np.array([label]))
        else:
            described = self.describe(self._previous, action, observation, info)
            step = self.model.design.checked("the step", np.reshape(described, (1, -1)))
        rewards, self._memory = self.stepper.step(step, self._memory)
        return self._observe(observation, info), float(rewards[0]), terminated, truncated, info | {"env_reward": own}

    def as_steps(self, labels: Ints) -> Floats:
        """The env's labels [N] as the model reads them [N, 1]."""
        numbers = self._numbers[labels]
        if numbers.min() < 0:
            raise checks.InputError(f"the model was fitted without the env's label {labels[numbers.argmin()]}")
        return numbers[:, None].astype(float)

    def start(self, count: int) -> Memory:
        return self.stepper.start(count)

    def advance(self, memory: Memory, labels: Ints) -> Memory:
        return self.stepper.step(self.as_steps(labels), memory)[1]

    def encode(self, observations: NDArray[Any], history: History) -> Any:
        return self._extension.each(observations, history.hidden)

    def _observe(self, observation: Any, info: dict[str, Any] | None) -> Any:
        if info is None:
            self._memory = self.stepper.start(1)
        self._previous = copy.deepcopy(observation) if self.describe else None  # an env may reuse its arrays
        return self._extension.one(observation, self._memory.hidden[0])

    def _label_numbers(self) -> Ints:
        design = self.model.design
        if len(design.categories) != 1 or not design.categories[0]:
            raise checks.InputError("this model reads more than a label, so LearnedReward needs `describe`")
        alphabet = self.env.get_wrapper_attr("alphabet") if self.env.has_wrapper_attr("alphabet") else None
        if alphabet is None or design.labels is None:
            return np.arange(design.categories[0])
        number = {name: label for label, name in enumerate(design.labels)}
        return np.array([number.get(label_name(x), number.get(f"l{i}", -1)) for i, x in enumerate(alphabet)])
