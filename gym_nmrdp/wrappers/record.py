"""Logs of scored episodes, as `nmrdp learn` reads them."""

import warnings
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper

from gym_nmrdp import checks
from gym_nmrdp.alphabet import label_name
from gym_nmrdp.feedback import Teller
from gym_nmrdp.formats.files import PathLike
from gym_nmrdp.formats.log_file.writing import LogWriter
from gym_nmrdp.surroundings import Surroundings
from gym_nmrdp.wrappers.base import Env, Recorder, Step, attribute


def _check_scores(teller: Teller | None) -> None:
    if teller is not None and teller.compares:
        raise checks.InputError('a preference is no score for one episode, so record with feedback="trajectory"')
    if teller is not None and teller.discount < 1 and not teller.feedback.per_step:
        message = 'the logged totals are discounted, but a machine is fitted to plain sums: record with feedback="step"'
        warnings.warn(message, checks.TaskWarning, stacklevel=3)


def _of_each(env: Any, name: str) -> list[Any]:
    return list(env.call(name)) if all(env.call("has_wrapper_attr", name)) else [None] * env.num_envs


class _Episode:
    """One env's labels and total so far."""

    def __init__(self, alphabet: Any) -> None:
        self._alphabet, self.labels, self.score = alphabet, list[str](), 0.0

    def add(self, label: Any, reward: float) -> None:
        label = checks.integer('info["label"]', label, 0)
        self.score += float(reward)
        self.labels.append(str(label) if self._alphabet is None else label_name(self._alphabet[label]))


class RecordVectorEpisodes(VectorWrapper):
    """What `RecordEpisodes` makes of a vector env."""

    def __init__(self, env: VectorEnv[Any, Any, Any], path: PathLike, *, append: bool = False) -> None:
        super().__init__(env)
        self._writer = LogWriter(path, checks.flag("append", append))
        bare: Any = env.unwrapped
        ours = hasattr(bare, "task")
        self._alphabets = [bare.task.alphabet] * self.num_envs if ours else _of_each(bare, "alphabet")
        for teller in [bare.teller] if ours else _of_each(bare, "teller"):
            _check_scores(teller)
        self._episodes, self._waiting = list(map(_Episode, self._alphabets)), np.zeros(self.num_envs, dtype=bool)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        for i in np.arange(self.num_envs)[(options or {}).get("reset_mask", slice(None))]:
            self._episodes[i], self._waiting[i] = _Episode(self._alphabets[i]), False
        return self.env.reset(seed=seed, options=options)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        _, rewards, terminated, truncated, info = step = self.env.step(actions)
        ended = terminated | truncated
        for i in np.flatnonzero(~self._waiting):
            labels = (info.get("final_info", info) if ended[i] else info).get("label")
            self._episodes[i].add(None if labels is None else labels[i], rewards[i])
            if ended[i]:
                self._writer.write(self._episodes[i].labels, self._episodes[i].score)
                self._episodes[i] = _Episode(self._alphabets[i])
        self._waiting = ended & (self.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP)
        return step


class RecordEpisodes(Recorder):
    """Writes each finished episode's labels and total reward to a new file, .csv or .jsonl.

    Any env with `info["label"]` will do, or a vector env of them. Labels get the names of its alphabet, if it has one.
    The first episode creates the file, so several envs may be given the same one. `append` admits one that exists.
    """

    for_vectors = RecordVectorEpisodes

    def __init__(self, env: Env, path: PathLike, *, append: bool = False) -> None:
        super().__init__(env, path=str(path), append=True)  # a copy made from the spec joins this log
        _check_scores(attribute(env, "teller"))
        self._writer, self._alphabet = LogWriter(path, checks.flag("append", append)), attribute(env, "alphabet")

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._episode, self._around = _Episode(self._alphabet), Surroundings(self)
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> Step:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._episode.add(info.get("label"), float(reward))
        if terminated or truncated or self._around.cut_this_step():
            if getattr(attribute(self.env, "teller"), "withholding", False):
                raise checks.InputError(
                    f"a wrapper in {self.env} ended the episode before its total was shown, so it has no score. "
                    "To cut episodes short, use TimeLimit or a shorter horizon"
                )
            self._writer.write(self._episode.labels, self._episode.score)
            self._episode = _Episode(self._alphabet)
        return observation, reward, terminated, truncated, info
