"""Task files: a world and a reward in TOML. docs/tasks.md has the format."""

import warnings
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from gym_nmrdp import checks
from gym_nmrdp.alphabet import Alphabet, label_name, propositions
from gym_nmrdp.formats.files import PathLike, read_text
from gym_nmrdp.formats.ltlf import compile_ldlf, compile_ltlf
from gym_nmrdp.formats.ltlf.tokens import UnknownProposition
from gym_nmrdp.formats.machine_file import read_machine
from gym_nmrdp.formats.machine_file.edges import Edge, machine_from_edges
from gym_nmrdp.formats.schema import Document, Table
from gym_nmrdp.formats.syntax import Place
from gym_nmrdp.formats.task_file.imported import ENDED, built_in_world, import_world
from gym_nmrdp.formats.task_file.text_map import check_legend, parse_map
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.task import MAX_HORIZON, NMRDP, warn_if_never_paid
from gym_nmrdp.world.grid import Grid, grid_alphabet
from gym_nmrdp.world.reachability import reachable

MAX_BYTES = 2 * 2**20
MAX_INLINE_EDGES = 2000


class WorldTable(Table):
    map: str | None = None
    map_file: str | None = None
    legend: dict[str, str] = Field(default_factory=dict)
    propositions: list[str] = Field(default_factory=list)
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
    ldlf: str | None = None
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
    discount: Annotated[float, Field(gt=0, le=1)] = 1.0
    world: WorldTable
    reward: RewardTable | None = None


# Each way to give a world or a reward, and the keys that go with it.
_MAP_KEYS = ["slip", "legend", "propositions"]
WORLDS = {"map": _MAP_KEYS, "map_file": _MAP_KEYS, "gymnasium": ["options", "labels", "keep_reward", "propositions"]}
REWARDS = {"ltlf": ["pay"], "ldlf": ["pay"], "machine": ["pay"], "edges": ["initial", "terminal", "final", "otherwise"]}


def load_task(path: PathLike, **options: Any) -> NMRDP:
    """Read a task file. The options `horizon`, `discount` and, for a map, `slip` replace the file's values."""
    document = Document(path, MAX_BYTES)
    file = document.toml(TaskFile)
    world = file.world
    _check_keys(document, "world", world, WORLDS)
    if file.reward is not None:
        _check_keys(document, "reward", file.reward, REWARDS)
    elif not world.keep_reward:
        raise checks.InputError(f"{path}: reward is missing")
    for option in options:
        checks.choice(f"{path} option", option, ["horizon", "discount"] + ["slip"] * (world.gymnasium is None))
    horizon, machine_for = options.get("horizon", file.horizon), partial(_machine, document, file)

    if world.gymnasium is None:
        grid = _grid(document, world)
        alphabet = grid_alphabet(sorted(set(grid.marks.values())))
        task = NMRDP.on_grid(grid, alphabet, machine_for(alphabet), horizon, options.get("slip", world.slip))
    else:
        try:
            imported = built_in_world(world.gymnasium, world.labels, world.options) or import_world(
                world.gymnasium, world.labels, world.options, world.keep_reward
            )
        except checks.InputError as error:
            raise checks.InputError(f"{path}: {error}") from None
        if isinstance(imported, NMRDP):
            machine = imported.machine if file.reward is None else machine_for(imported.alphabet)
            places: dict[str, Any] = {"alphabet": imported.alphabet, "layout": imported.layout}
            ground = imported.world if world.keep_reward else imported.world.without_rewards()
            task = NMRDP.from_world(ground, machine, horizon, **places)
        else:
            task = imported.task(machine_for(imported.alphabet), horizon, path)
    _warn_of_unread_labels(task, path)
    return warn_if_never_paid(task.discounted(options.get("discount", file.discount)), path)


def _grid(document: Document, world: WorldTable) -> Grid:
    check_legend(world.legend, document.line_of("legend"))
    if world.map is not None:
        return parse_map(world.map, document.place_of("map", world.map)[0], world.legend)
    beside = Path(document.source).parent / str(world.map_file)
    return parse_map(read_text(beside, MAX_BYTES), Place(str(beside)), world.legend)


def _warn_of_unread_labels(task: NMRDP, path: PathLike) -> None:
    world, machine = task.world, task.machine
    out, sources = world.outcomes, world.pairs // task.n_actions
    shown = np.unique(out.label[reachable(world.initial, sources, out.next_state)[sources]])
    never = set(propositions(task.alphabet)).difference(ENDED, *(task.alphabet[label] for label in shown))
    if never:
        message = f"{path}: {', '.join(sorted(never))} can never hold, since no step ends in such a state"
        warnings.warn(message, checks.TaskWarning, stacklevel=3)
    if world.labelling.table.shape[:2] == (1, 1):
        for label in np.unique(world.labelling.table[0, 0, world.initial > 0]):
            matters = machine.next_state[0, label] != 0 or machine.reward[0, label] != machine.reward[0, 0]
            if task.alphabet[label] and matters:
                name = label_name(task.alphabet[label])
                message = f"{path}: the start state's label {name} is not read. A label is read on entering its state"
                return warnings.warn(message, checks.TaskWarning, stacklevel=3)


def _check_keys(document: Document, name: str, table: Table, kinds: dict[str, list[str]]) -> None:
    given = [kind for kind in kinds if kind in table.model_fields_set]
    if len(given) != 1:
        found = " and ".join(given) or "none"
        raise checks.InputError(f"{document.source}: [{name}] needs one of {', '.join(kinds)}, and has {found}")
    for key in sorted(table.model_fields_set - {given[0], *kinds[given[0]]}):
        raise checks.InputError(f"{document.line_of(key)}: {name}.{key} does not go with {name}.{given[0]}")


def _machine(document: Document, file: TaskFile, alphabet: Alphabet) -> RewardMachine:
    """Propositions that the world lacks get labels of their own while the reward is read."""
    absent = [frozenset({name}) for name in sorted(set(file.world.propositions).difference(propositions(alphabet)))]
    try:
        machine = _read_reward(document, file.reward, (*alphabet, *absent))
    except UnknownProposition as error:
        raise checks.InputError(f"{error}. If this world lacks it, list it under [world] in propositions") from None
    if not absent:
        return machine
    shown = slice(len(alphabet))
    return RewardMachine(machine.next_state[:, shown], machine.reward[:, shown], machine.final).minimised()


def _read_reward(document: Document, reward: RewardTable | None, alphabet: Alphabet) -> RewardMachine:
    if reward is None:
        return RewardMachine(np.zeros((1, len(alphabet))), np.zeros((1, len(alphabet))))
    for logic, formula, compiler in (("ltlf", reward.ltlf, compile_ltlf), ("ldlf", reward.ldlf, compile_ldlf)):
        if formula is not None:
            return compiler(formula, alphabet, reward.pay, place=document.place_of(logic, formula)[0])
    if reward.machine is not None:
        pay = reward.pay if "pay" in reward.model_fields_set else None
        return read_machine(Path(document.source).parent / reward.machine, alphabet, pay)
    edges, offset = [], 0
    for edge in reward.edges or ():
        place, offset = document.place_of("when", edge.when, offset)
        edges.append(Edge(edge.source, edge.to, edge.when, edge.reward, place))
    states = reward.initial, set(reward.terminal), reward.final
    return machine_from_edges(document.source, edges, alphabet, *states, reward.otherwise)
