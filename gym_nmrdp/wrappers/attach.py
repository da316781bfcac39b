"""A reward machine on any Gymnasium env."""

import copy
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from gym_nmrdp import checks
from gym_nmrdp.alphabet import AlphabetLike, Subsets, as_alphabet, label_name
from gym_nmrdp.feedback import Feedback, Teller
from gym_nmrdp.formats.imports import named_parameters
from gym_nmrdp.formats.ltlf import compile_ldlf, compile_ltlf
from gym_nmrdp.formats.ltlf.symbolic import SymbolicMachine
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.surroundings import Surroundings
from gym_nmrdp.wrappers.base import Env, Step, Wrapper
from gym_nmrdp.wrappers.extension import Revealed

MAX_TABULATED = 1024  # labels of a formula whose machine is also laid out as a table


class AttachMachine(Wrapper):
    """Pays what `machine` pays for the labels `label(observation, action, next_observation)`.

    `machine` is a `RewardMachine`, or a formula in `logic` ("ltlf" or "ldlf") that is paid as `pay` says.
    `label` returns a label's number or, given `alphabet` or `propositions`, the set of propositions that hold. It also
    gets the step's `info` if it has such a parameter, and its method `reset(observation, info)` is called if it has
    one.
    `final` is paid when the env terminates or is truncated. `keep_reward` adds the env's own reward.
    `reveal` shows the machine's state: as `s * U + u` if observations are `Discrete`, and otherwise as `ObserveLabels`
    shows labels, under the key "machine_state". `stop_at_terminal` ends an episode once the machine has no more to pay.
    `counterfactuals` adds to `info` what the step would have been from each machine state: "counterfactual_rewards",
    "counterfactual_states" and "counterfactual_terminated", each [U].
    """

    def __init__(  # noqa: PLR0913
        self,
        env: Env,
        machine: RewardMachine | str,
        label: Callable[..., Any],
        *,
        alphabet: AlphabetLike | None = None,
        feedback: str = "step",
        noise: float = 0.0,
        keep_reward: bool = False,
        reveal: bool = False,
        propositions: Iterable[str] | None = None,
        pay: str = "end",
        logic: str = "ltlf",
        discount: float = 1.0,
        flatten: bool | None = None,
        stop_at_terminal: bool = False,
        counterfactuals: bool = False,
    ) -> None:
        if not isinstance(machine, RewardMachine | str) or not callable(label):
            raise checks.InputError(
                "AttachMachine takes an env, a RewardMachine or a formula, and a labelling function"
            )
        self.alphabet, self._machine = _machine_for(machine, alphabet, propositions, pay, logic)
        self.propositions = self.alphabet.names if isinstance(self.alphabet, Subsets) else None
        flags = {
            "keep_reward": keep_reward,
            "reveal": reveal,
            "stop_at_terminal": stop_at_terminal,
            "counterfactuals": counterfactuals,
        }
        self._keep_reward, _, self._stops, self._imagines = (checks.flag(*flag) for flag in flags.items())
        named = {"propositions": self.propositions} if self.propositions is not None else {"alphabet": self.alphabet}
        shown = {
            "pay": pay,
            "logic": logic,
            "feedback": feedback,
            "noise": noise,
            "discount": discount,
            "flatten": flatten,
        }
        super().__init__(env, machine=machine, label=label, **named, **shown, **flags)
        self.teller = Teller(Feedback(feedback, noise), checks.discount(discount))
        self.feedback, self.noise = feedback, self.teller.feedback.noise
        if stop_at_terminal and keep_reward:
            raise checks.InputError(
                "with keep_reward the env may always pay more, so stop_at_terminal could never stop"
            )
        if counterfactuals and feedback != "step":
            raise checks.InputError(f'counterfactuals would show the rewards that feedback="{feedback}" hides')
        self.n_machine_states, self.machine_state = self._machine.n_states, 0
        self.n_labels: int = len(self.alphabet) if self.alphabet else getattr(self._machine, "n_labels", 0)
        # With a discount, what `final` is worth depends on when the episode would have ended, which is not known.
        self._terminal = self._machine.terminal_states() & ((self._machine.final == 0) | (discount == 1))
        self._label, self._labelled = label, _with_info(label)
        listed = () if self.propositions is not None else self.alphabet or ()
        self._numbers = {letter: number for number, letter in enumerate(listed)}
        self._rng, self._running = np.random.default_rng(), False
        self.flatten = False if flatten is None and isinstance(machine, str) else flatten
        self._revealed = Revealed(env.observation_space, self.n_machine_states, self.flatten) if reveal else None
        if self._revealed:
            self.observation_space = self._revealed.space

    @property
    def machine(self) -> RewardMachine | None:
        """As a table. A formula on more than ten propositions has none."""
        if isinstance(self._machine, RewardMachine):
            return self._machine
        if self.n_labels > MAX_TABULATED:
            return None
        next_state, reward = zip(*map(self._machine.column, range(self.n_labels)), strict=True)
        return RewardMachine(np.transpose(next_state), np.transpose(reward), self._machine.final)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        if seed is not None:  # the noise has a stream of its own, so the env's is undisturbed
            self._rng = np.random.default_rng(seed).spawn(1)[0]
        self.machine_state, self._running, self._around = 0, True, Surroundings(self)
        self.teller.reset(afresh=seed is not None)
        _tell_of_reset(self._label, observation, info)
        return self._observe(observation), info

    def step(self, action: Any) -> Step:
        if not self._running:
            raise ResetNeeded("no episode is running: call reset() before step()")
        observation, own, terminated, truncated, info = self.env.step(action)
        label = self._number(self._labelled(self._previous, action, observation, info))
        targets, rewards = self._machine.column(label)
        ended = self._terminal[targets] & self._stops | bool(terminated)
        last = ended | bool(truncated or self._around.cut_this_step())
        rewards = rewards + (float(own) if self._keep_reward else 0.0) + last * self._machine.final[targets]
        u, info = self.machine_state, info | {"label": label}
        if self._imagines:
            imagined = {"rewards": rewards, "states": targets.copy(), "terminated": ended}
            info |= {f"counterfactual_{name}": value for name, value in imagined.items()}
        self.machine_state, self._running = int(targets[u]), not (ended[u] or truncated)
        reward = self.teller.step(float(rewards[u]), bool(last[u]), self._rng)
        return self._observe(observation), float(reward), bool(ended[u]), truncated, info

    def _number(self, label: Any) -> int:
        if isinstance(label, Integral | np.bool_):
            return checks.integer("the label", int(label), 0, self.n_labels - 1)
        label = [name for name, holds in label.items() if holds] if isinstance(label, Mapping) else label
        letter = as_alphabet([label])[0] if isinstance(label, Collection) else None
        if letter is not None and isinstance(self.alphabet, Subsets):
            return self.alphabet.number(letter)
        if letter is None or letter not in self._numbers:
            known = ", ".join(self.propositions or map(label_name, self._numbers)) or "none was given"
            raise checks.InputError(f"the label {label!r} is neither a number nor in the alphabet ({known})")
        return self._numbers[letter]

    def _observe(self, observation: Any) -> Any:
        self._previous = copy.deepcopy(observation)  # an env may reuse its arrays
        return self._revealed.one(observation, self.machine_state) if self._revealed else observation


def _machine_for(
    machine: RewardMachine | str,
    alphabet: AlphabetLike | None,
    propositions: Iterable[str] | None,
    pay: str,
    logic: str,
) -> tuple[Sequence[frozenset[str]] | None, RewardMachine | SymbolicMachine]:
    if isinstance(machine, RewardMachine):
        if propositions is not None or (pay, logic) != ("end", "ltlf"):
            raise checks.InputError("propositions, pay and logic go with a formula. A RewardMachine takes an alphabet")
        return None if alphabet is None else as_alphabet(alphabet, machine.n_labels), machine
    compiler = compile_ltlf if checks.choice("logic", logic, ("ltlf", "ldlf")) == "ltlf" else compile_ldlf
    if alphabet is not None and propositions is None:
        return (letters := as_alphabet(alphabet)), compiler(machine, letters, pay)
    if propositions is None or alphabet is not None:
        raise checks.InputError("a formula needs propositions, the names that the labeller may return, or an alphabet")
    subsets = Subsets(propositions)
    return subsets, SymbolicMachine(machine, logic, subsets.names, pay)


def _with_info(label: Callable[..., Any]) -> Callable[[Any, Any, Any, Any], Any]:
    wants = [x for x in named_parameters(label)[3:] if x.name == "info" or x.default is x.empty]
    return partial(_call_labeller, label, wants[0].name if wants else None)


def _call_labeller(label: Callable[..., Any], name: str | None, *step: Any) -> Any:
    return label(*step[:3], **({name: step[3]} if name else {}))


def _tell_of_reset(label: Any, observation: Any, info: dict[str, Any]) -> None:
    if callable(reset := getattr(label, "reset", None)):
        reset(*(observation, info)[: len(named_parameters(reset))])
