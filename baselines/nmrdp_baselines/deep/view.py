"""What a network sees of a task through an env's wrappers, computed in bulk."""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor

from gym_nmrdp import checks
from gym_nmrdp.arrays import Ints
from gym_nmrdp.automata import explore
from gym_nmrdp.wrappers.base import Env, task_env
from gym_nmrdp.wrappers.observations import History, HistoryObserver, ObserveLabels, RevealAutomatonState
from gym_nmrdp.wrappers.record import RecordEpisodes
from gym_nmrdp.wrappers.regret import RecordRegret
from nmrdp_baselines.deep.learned_reward import LearnedReward

MAX_MEMORY_STATES = 10_000

# These leave observations, actions and the length of an episode alone.
TRANSPARENT = (
    gym.RewardWrapper,
    gym.wrappers.NormalizeReward,
    gym.wrappers.OrderEnforcing,
    gym.wrappers.PassiveEnvChecker,
    gym.wrappers.RecordEpisodeStatistics,
    Monitor,
    RecordEpisodes,
    RecordRegret,
)


class View:
    def __init__(self, env: Env) -> None:
        self.task = task_env(env, "Scoring a model").task
        self.space = env.observation_space
        self._observers: list[HistoryObserver] = []
        while isinstance(env, gym.Wrapper):
            if isinstance(env, HistoryObserver):
                self._observers.insert(0, env)
            elif not isinstance(env, TRANSPARENT):
                raise checks.InputError(
                    f"cannot score a model through {type(env).__name__}, whose effect is not known. "
                    "RecordRegret gives sampled regret under any wrappers"
                )
            env = env.env
        self.window = max((x.k for x in self._observers if isinstance(x, ObserveLabels)), default=0)
        learned = [x for x in self._observers if isinstance(x, LearnedReward)]
        if len(learned) > 1 or any(x.describe for x in learned):
            raise checks.InputError("a model can be scored through one LearnedReward on labels: use RecordRegret")
        self.learned = learned[0] if learned else None

    def observe(self, states: Ints, history: History) -> NDArray[Any]:
        observations: NDArray[Any] = states
        for observer in self._observers:
            observations = observer.encode(observations, history)
        return observations

    def memory(self) -> tuple[Ints, Ints]:
        """The automaton [M, L] that tracks all that is shown of the past, and for each of its states the
        machine state and latest labels [M, 1 + window]."""
        revealed = any(isinstance(x, RevealAutomatonState) for x in self._observers)
        next_state = self.task.machine.next_state * revealed

        def successors(content: tuple[int, ...]) -> list[tuple[int, ...]]:
            u, *labels = content
            return [(v, *[*labels, label][1:]) for label, v in enumerate(next_state[u].tolist())]

        refusal = (
            f"the observations tell over {MAX_MEMORY_STATES:,} pasts apart, too many for exact regret. "
            "RecordRegret gives sampled regret"
        )
        contents, table = explore((0, *[-1] * self.window), successors, MAX_MEMORY_STATES, refusal)
        return table, np.array(contents)
