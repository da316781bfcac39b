"""Which column of a log holds what."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gym_nmrdp import checks
from gym_nmrdp.formats.log_file.table import Table, column_key

NAMES = {
    "episode": ("episode", "episode_id", "trajectory"),
    "step": ("step", "t", "timestep", "time_step"),
    "time": ("timestamp", "datetime"),
    "label": ("label", "event"),
    "labels": ("labels",),
    "score": ("score", "return", "total"),
    "step_reward": ("step_reward",),
    "format_version": ("format_version",),
}
# Columns that tell parallel streams of episodes apart.
STREAM = re.compile(
    r"(\w+_)?(env|environment|worker|rank|process|proc|pid|actor|thread|seed|run|session|user|participant|subject|shard)"
    r"(_?(id|idx|index|i|num|no|number|name))?"
)

Columns = Mapping[str, str | Sequence[str]]


class Roles(NamedTuple):
    """Positions in the header."""

    episode: list[int]
    streams: list[int]
    propositions: dict[int, str]  # named as they were asked for, whatever the header's case
    features: list[int]
    single: dict[str, int]


class Request:
    """What the caller asked of a log."""

    def __init__(
        self, features: Sequence[str], columns: Columns | None, propositions: Sequence[str], scored: bool
    ) -> None:
        self.features, self.propositions, self.scored = (
            _names("features", features),
            _names("propositions", propositions),
            scored,
        )
        if not isinstance(columns or {}, Mapping):
            raise checks.InputError(f'columns must be like {{"episode": "run"}}, not {columns!r}')
        self.given = {
            checks.choice("role in columns", role, NAMES): _names(role, x) for role, x in (columns or {}).items()
        }
        if any(len(names) != 1 for role, names in self.given.items() if role != "episode" or not names):
            raise checks.InputError("each role in columns takes one column. Only episode may take several")
        taken = {column_key(x) for names in (*self.given.values(), self.propositions) for x in names}
        self.names = {
            role: self.given.get(role) or [x for x in usual if x not in taken] for role, usual in NAMES.items()
        }

    def is_header(self, keys: set[str]) -> bool:
        known = {column_key(x) for names in (*self.names.values(), self.propositions, ["reward"]) for x in names}
        has_episode = not keys.isdisjoint(map(column_key, self.names["episode"]))
        return len(keys & known) > 1 and (has_episode or len(keys) > 2)

    def roles(self, table: Table) -> Roles:
        def needed(names: Sequence[str]) -> list[int]:
            return [table.need(name, [name]) for name in names]

        episode = needed(self.given.get("episode", ())) or [
            table.need("episode (or name one in columns)", self.names["episode"])
        ]
        single = {
            role: at
            for role, names in self.names.items()
            if role != "episode" and (at := table.find(names)) is not None
        }
        single |= {role: needed(names)[0] for role, names in self.given.items() if role != "episode"}
        for role, rival in (("score", "step_reward"), ("step", "time")):
            single.pop(role if rival in self.given else rival if role in single else "", None)
        if self.propositions:
            single.pop("label", None)
        elif not self.features:
            table.need("label (or give propositions, a column for each)", self.names["label"])
        if self.scored and "step_reward" not in single:
            table.need("score (an episode's total) or step_reward (to be summed)", self.names["score"])
        listed = dict(zip(needed(self.propositions), self.propositions, strict=True)), needed(self.features)
        used = {*episode, *single.values(), *listed[0], *listed[1]}
        streams = [i for i, name in enumerate(table.header) if STREAM.fullmatch(column_key(name)) and i not in used]
        return Roles(episode, streams, *listed, single)

    def wanted(self, table: Table) -> set[int]:
        *listed, single = self.roles(table)
        return {*single.values(), *(i for positions in listed for i in positions)}


def _names(what: str, given: str | Sequence[str]) -> list[str]:
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise checks.InputError(f"{what} must name columns, not {given!r}")
    return list(names)
