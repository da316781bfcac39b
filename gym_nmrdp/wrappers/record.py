"""Logs of scored episodes, as `nmrdp learn` reads them."""

import csv
import json
from pathlib import Path
from typing import Any

from gym_nmrdp import checks
from gym_nmrdp.alphabet import label_name
from gym_nmrdp.formats.files import PathLike
from gym_nmrdp.formats.log_file.episodes import to_cell
from gym_nmrdp.formats.log_file.table import VERSION
from gym_nmrdp.surroundings import Surroundings
from gym_nmrdp.wrappers.base import Env, Step, Wrapper


class RecordEpisodes(Wrapper):
    """Writes each finished episode's labels and total reward to a new file, .csv or .jsonl.

    Any env with `info["label"]` will do. Labels get the names of its alphabet, if it has one.
    """

    def __init__(self, env: Env, path: PathLike) -> None:
        super().__init__(env, path=str(path))
        self._path, self._episodes, self._score = Path(path), 0, 0.0
        self._is_table = checks.choice("log format", self._path.suffix.lower(), (".csv", ".jsonl")) == ".csv"
        alphabet = env.get_wrapper_attr("alphabet") if env.has_wrapper_attr("alphabet") else None
        self._names = None if alphabet is None else list(map(label_name, alphabet))
        self._labels: list[str] = []
        try:
            with self._path.open("x", encoding="utf-8") as file:
                file.write("episode,step,label,score,format_version\n" * self._is_table)
        except OSError as error:
            raise checks.InputError(f"cannot start the log {path}: {error.strerror}") from None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._labels, self._score, self._around = [], 0.0, Surroundings(self)
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> Step:
        observation, reward, terminated, truncated, info = self.env.step(action)
        label = checks.integer('info["label"]', info.get("label"), 0)
        self._labels.append(str(label) if self._names is None else self._names[label])
        self._score += float(reward)
        if terminated or truncated or self._around.cut_this_step():
            if self.env.has_wrapper_attr("teller") and self.env.get_wrapper_attr("teller").withholding:
                raise checks.InputError(
                    f"a wrapper in {self.env} ended the episode before its total was shown, so it has no score. "
                    "To cut episodes short, use TimeLimit or a shorter horizon"
                )
            self._write()
            self._episodes += 1
        return observation, reward, terminated, truncated, info

    def _write(self) -> None:
        with self._path.open("a", encoding="utf-8", newline="") as file:
            if self._is_table:
                csv.writer(file, lineterminator="\n").writerows(
                    (self._episodes, step, "" if label == "-" else to_cell(label), self._score, VERSION)
                    for step, label in enumerate(self._labels)
                )
            else:
                record = {"episode": self._episodes, "labels": self._labels, "score": self._score}
                file.write(json.dumps(record | {"format_version": VERSION}) + "\n")
