"""Writing logs that `read_log` reads."""

import csv
import hashlib
import io
import json
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

import filelock

from gym_nmrdp import checks
from gym_nmrdp.formats.files import PathLike
from gym_nmrdp.formats.log_file.labels import to_cell

VERSION = 1


class LogWriter:
    """Adds whole episodes to a .csv or .jsonl file, which the first one creates. Any number may share one file."""

    def __init__(self, path: PathLike, append: bool) -> None:
        self._path, self._read_to, self._episodes = Path(path).absolute(), 0, 0
        self._is_table = checks.choice("log format", self._path.suffix.lower(), (".csv", ".jsonl")) == ".csv"
        if not self._path.parent.is_dir() or (os.path.lexists(path) and not append):
            reason = "File exists" if self._path.parent.is_dir() else "No such file or directory"
            raise checks.InputError(f"cannot start the log {path}: {reason}")
        self._lock = Path(
            tempfile.gettempdir(), f"nmrdp-{hashlib.sha256(bytes(self._path.resolve())).hexdigest()[:16]}.lock"
        )

    def write(self, labels: Sequence[str], score: float) -> None:
        with filelock.FileLock(self._lock), self._path.open("a+b") as file:
            file.seek(self._read_to)
            others = file.read().decode()  # what other writers have added
            if others:
                self._episodes = 1 + self._last_episode(others)
            text = io.StringIO()
            if self._is_table:
                text.write("episode,step,label,score,format_version\n" * (file.tell() == 0))
                csv.writer(text, lineterminator="\n").writerows(
                    (self._episodes, step, "" if label == "-" else to_cell(label), score, VERSION)
                    for step, label in enumerate(labels)
                )
            else:
                record = {"episode": self._episodes, "labels": labels, "score": score, "format_version": VERSION}
                text.write(json.dumps(record) + "\n")
            file.write(text.getvalue().encode())
            self._read_to, self._episodes = file.tell(), self._episodes + 1

    def _last_episode(self, text: str) -> int:
        try:
            if not self._is_table:
                return int(json.loads(text.splitlines()[-1])["episode"])
            last = list(csv.reader(io.StringIO(text)))[-1][0]
            return -1 if last == "episode" else int(last)
        except ValueError, LookupError, TypeError:
            raise checks.InputError(f"cannot add to {self._path}: its last line is not from RecordEpisodes") from None
