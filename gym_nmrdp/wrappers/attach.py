"""A reward machine on any Gymnasium env."""

import copy
from collections.abc import Callable, Collection
from numbers import Integral
from typing import Any

import gymnasium as gym
import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.alphabet import AlphabetLike, as_alphabet, label_name
from gym_nmrdp.feedback import Feedback, Teller
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.surroundings import Surroundings
from gym_nmrdp.wrappers.base import Env, Step, Wrapper
from gym_nmrdp.wrappers.observations import extend, extended_space


class AttachMachine(Wrapper):
    """Pays what `machine` pays for the labels `label(observation, action, next_observation)`.

    `label` returns a label's number or, given `alphabet`, the set of propositions that hold. `final` is paid when
    the env terminates or is truncated. `keep_reward` adds the env's own reward. `reveal` shows the machine's
    state: as `s * U + u` if observations are `Discrete`, and otherwise one-hot after the flattened observation.
    """

    def __init__(
        self,
        env: Env,
        machine: RewardMachine,
        label: Callable[[Any, Any, Any], int | Collection[str]],
        *,
        alphabet: AlphabetLike | None = None,
        feedback: str = "step",
        noise: float = 0.0,
        keep_reward: bool = False,
        reveal: bool = False,
    ) -> None:
        if not isinstance(machine, RewardMachine) or not callable(label):
            raise checks.InputError("AttachMachine takes an env, a RewardMachine and a labelling function")
        letters = None if alphabet is None else as_alphabet(alphabet, machine.n_labels)
        shown = {"feedback": feedback, "noise": noise, "keep_reward": keep_reward, "reveal": reveal}
        super().__init__(env, machine=machine, label=label, alphabet=letters, **shown)
        self.machine, self.n_labels, self.machine_state = machine, machine.n_labels, 0
        self.alphabet = letters
        self.teller = Teller(Feedback(feedback, noise))
        self.feedback, self.noise = feedback, self.teller.feedback.noise
        self._label, self._numbers = label, {letter: number for number, letter in enumerate(letters or ())}
        self._keep_reward, self._reveal = checks.flag("keep_reward", keep_reward), checks.flag("reveal", reveal)
        self._rng, self._running = np.random.default_rng(), False
        space = env.observation_space
        if reveal and isinstance(space, gym.spaces.Discrete):
            self.observation_space = gym.spaces.Discrete(int(space.n) * machine.n_states)
        elif reveal:
            self.observation_space = extended_space(space, machine.n_states)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        if seed is not None:  # the noise has a stream of its own, so the env's is undisturbed
            self._rng = np.random.default_rng(seed).spawn(1)[0]
        self.machine_state, self._running, self._around = 0, True, Surroundings(self)
        self.teller.reset()
        return self._observe(observation), info

    def step(self, action: Any) -> Step:
        if not self._running:
            raise gym.error.ResetNeeded("no episode is running: call reset() before step()")
        observation, own, terminated, truncated, info = self.env.step(action)
        label = self._number(self._label(self._previous, action, observation))
        last = terminated or truncated or self._around.cut_this_step()
        reward = self.machine.reward[self.machine_state, label] + (float(own) if self._keep_reward else 0.0)
        self.machine_state, self._running = (
            int(self.machine.next_state[self.machine_state, label]),
            not (terminated or truncated),
        )
        if last:
            reward += self.machine.final[self.machine_state]
        reward = self.teller.step(float(reward), last, self._rng)
        return self._observe(observation), float(reward), terminated, truncated, info | {"label": label}

    def _number(self, label: Any) -> int:
        if isinstance(label, Integral | np.bool_):
            return checks.integer("the label", int(label), 0, self.n_labels - 1)
        letter = as_alphabet([label])[0] if isinstance(label, Collection) else None
        if letter is None or letter not in self._numbers:
            known = ", ".join(map(label_name, self._numbers)) or "none was given"
            raise checks.InputError(f"the label {label!r} is neither a number nor in the alphabet ({known})")
        return self._numbers[letter]

    def _observe(self, observation: Any) -> Any:
        self._previous = copy.deepcopy(observation)  # an env may reuse its arrays
        space, U = self.env.observation_space, self.machine.n_states
        if not self._reveal:
            return observation
        if isinstance(space, gym.spaces.Discrete):
            return int(observation - space.start) * U + self.machine_state
        return extend(space, observation, np.arange(U) == self.machine_state)
