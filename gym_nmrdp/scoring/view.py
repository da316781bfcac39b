"""What a policy sees of a task through an env's wrappers, computed in bulk. What cannot be computed is refused."""

import copy
import hashlib
import sys
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import wrappers
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array, iterate

from gym_nmrdp import checks
from gym_nmrdp.arrays import Ints
from gym_nmrdp.env import TaskEnv
from gym_nmrdp.machine.automata import explore
from gym_nmrdp.surroundings import chain_of, steps_allowed
from gym_nmrdp.task import NMRDP
from gym_nmrdp.wrappers import ObserveLabels, ObserveTime, RevealAutomatonState
from gym_nmrdp.wrappers.base import Env, Recorder, inner_env
from gym_nmrdp.wrappers.observations import History, HistoryObserver, RecurrentObserver

MAX_MEMORY_STATES = 10_000
PROBES = 256
INSTEAD = "RecordRegret gives sampled regret under any wrappers"

# These leave observations, actions and the length of an episode alone.
TRANSPARENT: tuple[type, ...] = (
    gym.RewardWrapper,
    wrappers.Autoreset,
    wrappers.HumanRendering,
    wrappers.NormalizeReward,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
    wrappers.RecordVideo,
    wrappers.RenderCollection,
)
# These map one observation to another. A subclass may add anything, so only the classes themselves count.
STATELESS: tuple[type, ...] = (
    wrappers.DiscretizeObservation,
    wrappers.DtypeObservation,
    wrappers.FilterObservation,
    wrappers.FlattenObservation,
    wrappers.GrayscaleObservation,
    wrappers.RescaleObservation,
    wrappers.ReshapeObservation,
    wrappers.ResizeObservation,
    wrappers.TransformObservation,
)


class View:
    """`stages` are the wrappers that change observations, innermost first."""

    def __init__(self, env: Env, task: NMRDP) -> None:
        self._task, self._inner = task, inner_env(env, TaskEnv, "Scoring a policy")
        self.stages: list[Any] = [x for x in chain_of(env)[-2::-1] if _changes_observations(x, task.horizon)]
        self._space = env.observation_space
        self.window = max((x.k for x in self.stages if isinstance(x, ObserveLabels)), default=0)
        self.timed = any(isinstance(x, ObserveTime) for x in self.stages)
        self.width = max(_width(x.observation_space) for x in chain_of(env))
        recurrent = [x for x in self.stages if isinstance(x, RecurrentObserver)]
        if len(recurrent) > 1 or not all(x.reads_only_labels for x in recurrent):
            raise checks.InputError(
                f"a policy can be scored through one {type(recurrent[0]).__name__} on labels. {INSTEAD}"
            )
        self.recurrent = recurrent[0] if recurrent else None

    def observe(self, states: Ints, history: History) -> Any:
        observations: Any = states.copy()
        for stage in self.stages:
            if isinstance(stage, HistoryObserver):
                observations = stage.encode(observations, history)
            else:
                observations = self._transformed(stage, observations, states)
        return observations

    def memory(self) -> tuple[Ints, Ints]:
        """The automaton [M, L] that tracks all that is shown of the past, and for each of its states the
        machine state and latest labels [M, 1 + window]."""
        revealed = any(isinstance(x, RevealAutomatonState) for x in self.stages)
        next_state = self._task.machine.next_state * revealed

        def successors(content: tuple[int, ...]) -> list[tuple[int, ...]]:
            u, *labels = content
            return [(v, *[*labels, label][1:]) for label, v in enumerate(next_state[u].tolist())]

        refusal = f"the observations tell over {MAX_MEMORY_STATES:,} pasts apart, too many for exact regret. {INSTEAD}"
        contents, table = explore((0, *[-1] * self.window), successors, MAX_MEMORY_STATES, refusal)
        return table, np.array(contents)

    def signature(self) -> str:
        """Equal for two chains of wrappers that show a policy the same, whatever the dynamics and rewards."""
        task, rng = self._task, np.random.default_rng(0)
        states, ends = rng.integers(task.n_states, size=PROBES), rng.integers(2, size=PROBES)
        machine_states = rng.integers(task.machine.n_states, size=PROBES)
        labels = rng.integers(task.n_labels, size=(PROBES, self.window))
        hidden = None if self.recurrent is None else rng.random(self.recurrent.start(PROBES).hidden.shape)
        seen = self.observe(states, History(ends * task.horizon, machine_states, labels, hidden))
        flat = gym.spaces.flatten(batch_space(self._space, PROBES), seen) if isinstance(seen, dict | tuple) else seen
        return hashlib.sha256(np.ascontiguousarray(flat, dtype=np.float32).data).hexdigest()

    def _transformed(self, stage: Any, observations: Any, states: Ints) -> Any:
        count, space = len(states), stage.observation_space
        each = list(iterate(batch_space(stage.env.observation_space, count), observations))
        if isinstance(stage.env.observation_space, gym.spaces.Discrete):
            each = list(map(int, each))
        results = [copy.deepcopy(stage.observation(copy.deepcopy(x))) for x in each]
        if type(stage) is wrappers.TransformObservation:
            self._check_pure(stage, each, results, states)
        batch: Any = create_empty_array(space, count)
        try:
            return concatenate(space, results, batch)
        except (TypeError, ValueError, LookupError) as error:
            name = type(stage).__name__
            raise checks.InputError(
                f"what {name} returns does not fit its observation space, {space}: {error}"
            ) from None

    def _check_pure(self, stage: Any, each: list[Any], results: list[Any], states: Ints) -> None:
        """A user's function may draw random numbers, keep a count, or peek at the env. Then a second pass differs."""
        inner, task = vars(self._inner), self._task
        saved: dict[str, Any] = {name: inner[name] for name in ("state", "machine_state", "time") if name in inner}
        try:
            for turn in reversed(range(max(len(each), PROBES))):
                i = turn % len(each)
                elsewhere = {
                    "state": int(states[i]),
                    "machine_state": turn % task.machine.n_states,
                    "time": turn % task.horizon,
                }
                inner.update({name: elsewhere[name] for name in saved})
                if not data_equivalence(stage.observation(each[i]), results[i], exact=True):
                    raise checks.InputError(
                        "cannot score a policy through this TransformObservation: its function depends on more than "
                        f"the observation. {INSTEAD}"
                    )
        finally:
            inner.update(saved)


def _changes_observations(wrapper: Any, horizon: int) -> bool:
    if type(wrapper) in STATELESS or _behaves_as(wrapper, _encoding_class(wrapper), "step", "reset", "_observe"):
        return True
    if _behaves_as(wrapper, wrappers.TimeLimit, "step", "reset"):
        if steps_allowed(wrapper) < horizon:
            raise checks.InputError(
                f"cannot score a policy through a TimeLimit of {steps_allowed(wrapper)} steps, since the task's "
                f"horizon is {horizon}. Give the task that horizon instead"
            )
        return False
    monitor = getattr(sys.modules.get("stable_baselines3.common.monitor"), "Monitor", None)  # loaded if it is in use
    if any(_behaves_as(wrapper, x, "step", "reset") for x in (*TRANSPARENT, *Recorder.__subclasses__(), monitor)):
        return False
    raise checks.InputError(
        f"cannot score a policy through {type(wrapper).__name__}, whose effect is not known. {INSTEAD}"
    )


def _encoding_class(wrapper: Env) -> type | None:
    """The class whose `encode` a HistoryObserver uses."""
    if not isinstance(wrapper, HistoryObserver):
        return None
    return next(kind for kind in type(wrapper).__mro__ if "encode" in vars(kind))


def _behaves_as(wrapper: Env, kind: type | None, *methods: str) -> bool:
    """Whether it is of that class, and overrides none of these methods."""
    return (
        kind is not None
        and isinstance(wrapper, kind)
        and all(getattr(type(wrapper), x) is getattr(kind, x) for x in methods)
    )


def _width(space: gym.Space[Any]) -> int:
    """How many numbers a network would make of one observation."""
    return gym.spaces.flatdim(space) if space.is_np_flattenable else 1
