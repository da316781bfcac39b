"""Tasks on Gymnasium's toy-text worlds.

Our episodes always last H steps, so where the world ends sooner it freezes: it stays where it is, shows the
extra label "(ended)", which no machine reacts to, and pays nothing.
"""

import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from gym_nmrdp import checks
from gym_nmrdp.alphabet import Alphabet, label_name
from gym_nmrdp.arrays import Bools
from gym_nmrdp.formats.task_file.toy_text import ToyText, read_toy_text
from gym_nmrdp.layout import Layout
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.task import NMRDP
from gym_nmrdp.world import Labelling, World
from gym_nmrdp.world.reachability import reachable

ENDED = frozenset({"(ended)"})


@dataclass(frozen=True, eq=False)
class ImportedWorld:
    """Compile or read a machine over `alphabet`, and hand it to `task`."""

    world: World
    alphabet: Alphabet
    layout: Layout | None
    model: ToyText

    def task(self, machine: RewardMachine, horizon: int, source: object) -> NMRDP:
        """A limit that was asked for shortens the horizon: a frozen world would add nothing to any return."""
        horizon, limit, default = checks.integer("horizon", horizon, 1), self.model.limit, self.model.default_limit
        if limit is not None and limit < horizon:
            message = (
                f"the world's time limit ends episodes after {limit} steps, so the horizon is {limit}, not {horizon}"
            )
            warnings.warn(f"{source}: {message}", checks.TaskWarning, stacklevel=3)
            horizon = limit
        if default is not None and default < horizon:
            message = (
                f"Gymnasium stops this world after {default} steps, and here it runs for {horizon}. "
                "Set max_episode_steps in options to choose"
            )
            warnings.warn(f"{source}: {message}", checks.TaskWarning, stacklevel=3)
        return NMRDP.from_world(
            self.world,
            _idle_after(machine, len(self.alphabet)),
            horizon,
            alphabet=(*self.alphabet, ENDED),
            layout=self.layout,
        )


def idle_once_ended(machine: RewardMachine, world: World) -> RewardMachine:
    """For a machine that was made for all of a world's labels, "(ended)" included."""
    fits = world.labelling.ended.any() and machine.n_labels == world.labelling.n_labels
    return _idle_after(machine, machine.n_labels - 1) if fits else machine


def _idle_after(machine: RewardMachine, n_labels: int) -> RewardMachine:
    next_state = np.column_stack([machine.next_state[:, :n_labels], np.arange(machine.n_states)])
    return RewardMachine(next_state, np.pad(machine.reward[:, :n_labels], ((0, 0), (0, 1))), machine.final)


def built_in_world(name: str, labels: Mapping[str, Any], options: Mapping[str, Any]) -> NMRDP | None:
    """The task behind one of our own ids, or None for any other."""
    spec = gym.registry.get(name)
    if spec is None or not str(spec.entry_point).startswith("gym_nmrdp.") or "task" not in spec.kwargs:
        return None
    if labels:
        raise checks.InputError(f"{name} has labels of its own, so it takes no others")
    if "discount" in options:
        raise checks.InputError("discount goes at the top of the file, and not in options")
    task: NMRDP = gym.make(name, **options).get_wrapper_attr("task")
    return task


def import_world(
    name: str,
    labels: Mapping[str, Collection[int]],
    options: Mapping[str, Any] | None = None,
    keep_reward: bool = False,
) -> ImportedWorld:
    """`labels` gives, for each proposition, the states on entering which it holds.

    States keep their numbers. One that can be entered both with and without ending gets a frozen copy at the end.
    """
    model = read_toy_text(name, options or {})
    S, A = len(model.initial), model.n_actions
    holds = {key: set(checks.indices(f"labels.{key}", list(states), S).tolist()) for key, states in labels.items()}
    letters = [frozenset(key for key, states in holds.items() if s in states) for s in range(S)]
    alphabet = tuple(sorted({frozenset(), *letters}, key=lambda letter: (len(letter), sorted(letter))))

    live = _live_states(model)
    ends = np.unique(model.next_state[model.terminated & (model.probability > 0)])
    copied = ends[live[ends]]
    original = np.concatenate([np.arange(S), copied])
    rest_of = np.arange(S)
    rest_of[copied] = S + np.arange(len(copied))
    ended = np.zeros(len(original), dtype=bool)
    ended[rest_of[ends]] = True

    moving, still = ~ended[model.pair // A], np.flatnonzero(np.repeat(ended, A))
    target = np.where(model.terminated, rest_of[model.next_state], model.next_state)
    number = {letter: label for label, letter in enumerate(alphabet)}
    table = np.array([number[letters[s]] for s in original]).reshape(1, 1, -1)
    world = World.from_outcomes(
        np.concatenate([model.pair[moving], still]),
        np.concatenate([target[moving], still // A]),
        np.concatenate([model.probability[moving], np.ones(len(still))]),
        np.concatenate([model.reward[moving] if keep_reward else np.zeros(moving.sum()), np.zeros(len(still))]),
        A,
        np.pad(model.initial, (0, len(copied))),
        Labelling(table, len(alphabet) + 1, ended),
    )
    if model.cells is None:
        return ImportedWorld(world, alphabet, None, model)
    places = [(row, column) for row, column in model.cells.tolist()]
    marks = {places[s]: "end" for s in ends} | {places[s]: label_name(x) for s, x in enumerate(letters) if x}
    return ImportedWorld(world, alphabet, Layout(model.cells[original], marks), model)


def _live_states(model: ToyText) -> Bools:
    """Those that an episode can be in before it ends."""
    goes_on = ~model.terminated & (model.probability > 0)
    return reachable(model.initial, model.pair[goes_on] // model.n_actions, model.next_state[goes_on])
