"""The model of a Gymnasium env that has a `P` table, checked against the env itself."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, RecordEpisodeStatistics, TimeLimit

from gym_nmrdp import checks
from gym_nmrdp.arrays import Bools, Floats, Ints
from gym_nmrdp.surroundings import chain_of, steps_allowed

MAX_STATES = 10_000
HARMLESS = (OrderEnforcing, PassiveEnvChecker, RecordEpisodeStatistics, TimeLimit)
CHECK_STEPS, CHECK_EPISODE_LENGTH, CHECK_RESETS = 5000, 100, 200


class ToyText(NamedTuple):
    """One entry of the first five arrays per row of `P`. `cells` [S, 2] places the states, if they have places."""

    pair: Ints
    probability: Floats
    next_state: Ints
    reward: Floats
    terminated: Bools
    n_actions: int
    initial: Floats
    cells: Ints | None
    limit: int | None = None  # of an episode's steps
    default_limit: int | None = None  # the one in its registration, if none was asked for


def read_toy_text(name: str, options: Mapping[str, Any]) -> ToyText:
    made, twin = _make(name, options), _make(name, options).unwrapped
    env = made.unwrapped
    try:
        limits = _limits(made)
        if not hasattr(env, "P"):
            raise checks.InputError("it has no P table of transitions. AttachMachine works on any env")
        if getattr(env, "fickle_passenger", False):
            raise checks.InputError("with fickle_passenger its P table is wrong: it omits the change of destination")
        model = _read(env)
        if not all(map(np.array_equal, model[:5], _read(twin)[:5], strict=True)):
            raise checks.InputError("its P table differs each time it is made: give it a fixed map")
        _compare_with_steps(model, env)
    except checks.InputError as error:
        raise checks.InputError(f"cannot import {name}: {error}") from None
    finally:
        env.close()
        twin.close()
    default = limits.pop(0) if "max_episode_steps" not in options and _registered_limit(made) else None
    return model._replace(limit=min(limits, default=None), default_limit=default)


def _limits(env: Any) -> list[int]:
    """Its time limits, outermost first. Any wrapper whose effect `P` would leave out is refused."""
    wrappers = chain_of(env)[:-1]
    for wrapper in wrappers:
        if type(wrapper) not in HARMLESS:
            raise checks.InputError(f"it comes inside {type(wrapper).__name__}, whose effect its P table leaves out")
    return [steps_allowed(wrapper) for wrapper in wrappers if isinstance(wrapper, TimeLimit)]


def _registered_limit(env: Any) -> bool:
    return gym.spec(env.unwrapped.spec.id).max_episode_steps is not None


def _make(name: str, options: Mapping[str, Any]) -> Any:
    try:
        return gym.make(name, **options)
    except Exception as error:  # an env's constructor may raise anything on bad options
        raise checks.InputError(f"cannot make {name}: {type(error).__name__}: {error}") from None


def _read(env: Any) -> ToyText:
    spaces = env.observation_space, env.action_space
    if not all(isinstance(space, gym.spaces.Discrete) and space.start == 0 for space in spaces):
        raise checks.InputError(f"its spaces must be Discrete from 0, and are {spaces}")
    S, A = checks.integer("its number of states", spaces[0].n, 1, MAX_STATES), int(spaces[1].n)
    rows = []
    for s, a in np.ndindex(S, A):
        try:
            rows += [(s * A + a, p, t, reward, ends) for p, t, reward, ends in env.P[s][a]]
        except LookupError, TypeError, ValueError:
            raise checks.InputError(f"P[{s}][{a}] is not a list of (probability, state, reward, ended)") from None
    pair, probability, next_state, reward, ends = checks.floats("P's rows", rows).reshape(-1, 5).T
    if (probability < 0).any():
        raise checks.InputError(f"P has the negative probability {probability.min():g}")
    pairs = pair.astype(np.int64)
    checks.distributions("P", np.bincount(pairs, probability, S * A).astype(float).reshape(S, A, 1))
    targets = checks.indices("P's next states", next_state, S)
    return ToyText(pairs, probability, targets, reward, ends != 0, A, _initial(env, S), _cells(env, S))


def _initial(env: Any, S: int) -> Floats:
    if hasattr(env, "initial_state_distrib"):
        initial = checks.floats("initial_state_distrib", env.initial_state_distrib)
        if initial.shape != (S,):
            raise checks.wrong_shape("initial_state_distrib", initial.shape, f"[{S}]")
        return checks.distributions("initial_state_distrib", initial)
    starts = {int(env.reset(seed=seed)[0]) for seed in range(CHECK_RESETS)}
    if len(starts) > 1:
        raise checks.InputError("it starts at random, but has no initial_state_distrib")
    return np.asarray(np.arange(S) == starts.pop(), dtype=float)


def _cells(env: Any, S: int) -> Ints | None:
    shape: Any = (env.nrow, env.ncol) if hasattr(env, "nrow") and hasattr(env, "ncol") else getattr(env, "shape", ())
    if len(shape) == 2 and math.prod(shape) == S:
        return np.column_stack(np.divmod(np.arange(S), shape[1]))
    if hasattr(env, "decode") and hasattr(env, "max_row"):
        return np.array([list(env.decode(s))[:2] for s in range(S)])
    return None


def _compare_with_steps(model: ToyText, env: Any) -> None:
    """A random walk cannot prove the table right, but it catches one that is plainly wrong."""
    chances: dict[int, dict[tuple[int, float, bool], float]] = defaultdict(lambda: defaultdict(float))
    for pair, p, *outcome in zip(*(column.tolist() for column in model[:5]), strict=True):
        chances[pair][tuple(outcome)] += p
    seen: dict[int, Counter[tuple[int, float, bool]]] = defaultdict(Counter)
    state, ended = 0, True
    for step, action in enumerate(np.random.default_rng(0).integers(model.n_actions, size=CHECK_STEPS).tolist()):
        if ended or step % CHECK_EPISODE_LENGTH == 0:
            state = int(env.reset(seed=step)[0])
            if model.initial[state] == 0:
                raise checks.InputError(f"it started in state {state}, which initial_state_distrib rules out")
        after, reward, terminated, truncated, _ = env.step(action)
        seen[state * model.n_actions + action][int(after), float(reward), bool(terminated)] += 1
        if truncated and not terminated:
            raise checks.InputError("it truncates episodes by itself, which its P table leaves out")
        state, ended = int(after), terminated
    for pair, tally in seen.items():
        for result, count in tally.items():
            p, share = chances[pair][result], count / tally.total()
            if p == 0 or abs(share - p) > math.sqrt(12 / tally.total()):  # by Hoeffding, a 1e-10 event
                s, a = divmod(pair, model.n_actions)
                raise checks.InputError(
                    f"its P table is wrong: P[{s}][{a}] gives (state, reward, ended) = {result} the probability "
                    f"{p:g}, but that happened in {count} of {tally.total()} steps"
                )
