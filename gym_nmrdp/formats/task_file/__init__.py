"""Task files: a world and a reward in TOML. docs/tasks.md has the format."""

import warnings
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from gym_nmrdp import checks
from gym_nmrdp.alphabet import Alphabet, propositions
from gym_nmrdp.formats.files import PathLike
from gym_nmrdp.formats.ltlf import compile_ltlf
from gym_nmrdp.formats.machine_file import read_machine
from gym_nmrdp.formats.machine_file.edges import Edge, machine_from_edges
from gym_nmrdp.formats.schema import Document, Table
from gym_nmrdp.formats.task_file.imported import ENDED, import_world
from gym_nmrdp.formats.task_file.text_map import parse_map
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.task import MAX_HORIZON, NMRDP, warn_if_never_paid
from gym_nmrdp.world.grid import grid_alphabet
from gym_nmrdp.world.reachability import reachable

MAX_BYTES = 2 * 2**20
MAX_INLINE_EDGES = 2000


class WorldTable(Table):
    map: str | None = None
    slip: Annotated[float, Field(ge=0, le=1)] = 0.0
    gymnasium: str | None = None
    options: dict[str, Any] = Field(default_factory=dict)
    labels: dict[str, list[int]] = Field(default_factory=dict)
    keep_reward: bool = False


class EdgeTable(Table):
    source: int = Field(alias="from")
    to: int
    when: str
    reward: float = 0.0


class RewardTable(Table):
    ltlf: str | None = None
    pay: Literal["end", "first", "every"] = "end"
    machine: str | None = None
    edges: Annotated[list[EdgeTable], Field(max_length=MAX_INLINE_EDGES)] | None = None
    initial: int = 0
    terminal: list[int] = Field(default_factory=list)
    final: dict[Annotated[int, Field(strict=False)], float] = Field(default_factory=dict)
    otherwise: Literal["stay", "fail"] | None = None


class TaskFile(Table):
    version: Literal[1] = 1
    horizon: Annotated[int, Field(ge=1, le=MAX_HORIZON)]
    world: WorldTable
    reward: RewardTable | None = None


# Each way to give a world or a reward, and the keys that go with it.
WORLDS = {"map": ["slip"], "gymnasium": ["options", "labels", "keep_reward"]}
REWARDS = {"ltlf": ["pay"], "machine": [], "edges": ["initial", "terminal", "final", "otherwise"]}


def load_task(path: PathLike, **options: Any) -> NMRDP:
    """Read a task file. The options `horizon` and, for a map, `slip` replace the file's values."""
    document = Document(path, MAX_BYTES)
    file = document.toml(TaskFile)
    world = file.world
    _check_keys(document, "world", world, WORLDS)
    if file.reward is not None:
        _check_keys(document, "reward", file.reward, REWARDS)
    elif not world.keep_reward:
        raise checks.InputError(f"{path}: reward is missing")
    for option in options:
        checks.choice(f"{path} option", option, ["horizon"] + ["slip"] * (world.map is not None))
    horizon = options.get("horizon", file.horizon)

    if world.map is not None:
        grid = parse_map(world.map, document.place_of("map", world.map)[0])
        alphabet = grid_alphabet(sorted(set(grid.marks.values())))
        machine = _machine(document, file.reward, alphabet)
        task = NMRDP.on_grid(grid, alphabet, machine, horizon, options.get("slip", world.slip))
    else:
        try:
            imported = import_world(str(world.gymnasium), world.labels, world.options, world.keep_reward)
        except checks.InputError as error:
            raise checks.InputError(f"{path}: {error}") from None
        task = imported.task(_machine(document, file.reward, imported.alphabet), horizon, path)
    _warn_if_never_true(task, path)
    return warn_if_never_paid(task, path)


def _warn_if_never_true(task: NMRDP, path: PathLike) -> None:
    out, sources = task.world.outcomes, task.world.pairs // task.n_actions
    shown = np.unique(out.label[reachable(task.world.initial, sources, out.next_state)[sources]])
    never = set(propositions(task.alphabet)).difference(ENDED, *(task.alphabet[label] for label in shown))
    if never:
        message = f"{path}: {', '.join(sorted(never))} can never hold, since no step ends in such a state"
        warnings.warn(message, checks.TaskWarning, stacklevel=3)


def _check_keys(document: Document, name: str, table: Table, kinds: dict[str, list[str]]) -> None:
    given = [kind for kind in kinds if kind in table.model_fields_set]
    if len(given) != 1:
        found = " and ".join(given) or "none"
        raise checks.InputError(f"{document.source}: [{name}] needs one of {', '.join(kinds)}, and has {found}")
    for key in sorted(table.model_fields_set - {given[0], *kinds[given[0]]}):
        raise checks.InputError(f"{document.line_of(key)}: {name}.{key} does not go with {name}.{given[0]}")


def _machine(document: Document, reward: RewardTable | None, alphabet: Alphabet) -> RewardMachine:
    if reward is None:
        return RewardMachine(np.zeros((1, len(alphabet))), np.zeros((1, len(alphabet))))
    if reward.ltlf is not None:
        return compile_ltlf(reward.ltlf, alphabet, reward.pay, place=document.place_of("ltlf", reward.ltlf)[0])
    if reward.machine is not None:
        return read_machine(Path(document.source).parent / reward.machine, alphabet)
    edges, offset = [], 0
    for edge in reward.edges or ():
        place, offset = document.place_of("when", edge.when, offset)
        edges.append(Edge(edge.source, edge.to, edge.when, edge.reward, place))
    states = reward.initial, set(reward.terminal), reward.final
    return machine_from_edges(document.source, edges, alphabet, *states, reward.otherwise)
