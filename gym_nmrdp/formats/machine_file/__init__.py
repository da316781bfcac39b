"""Machine files: our JSON format, which round-trips exactly, and Toro Icarte's text format."""

import json

from gym_nmrdp import checks
from gym_nmrdp.alphabet import Alphabet, AlphabetLike, as_alphabet, label_name, numbered
from gym_nmrdp.formats.files import PathLike, replacing
from gym_nmrdp.formats.machine_file.edge_list import parse_edge_list
from gym_nmrdp.formats.machine_file.edges import check_machine_size
from gym_nmrdp.formats.schema import Document, Table
from gym_nmrdp.machine import RewardMachine

FORMAT, VERSION = "gym-nmrdp machine", 1
MAX_BYTES = 256 * 2**20


class MachineFile(Table):
    format: str
    version: int
    alphabet: list[list[str]]
    next_state: list[list[int]]
    reward: list[list[float]]
    final: list[float]


def write_machine(machine: RewardMachine, path: PathLike, alphabet: AlphabetLike | None = None) -> None:
    """Write our format. With no alphabet, the labels are called l0, l1 and so on."""
    letters = numbered(machine.n_labels) if alphabet is None else as_alphabet(alphabet, machine.n_labels)
    check_machine_size(str(path), machine.n_states, machine.n_labels)

    def rows(table: list[list[float]]) -> str:
        return "[\n    " + ",\n    ".join(map(json.dumps, table)) + "\n  ]"

    fields = {
        "format": json.dumps(FORMAT),
        "version": VERSION,
        "alphabet": json.dumps([sorted(letter) for letter in letters], ensure_ascii=False),
        "next_state": rows(machine.next_state.tolist()),
        "reward": rows(machine.reward.tolist()),
        "final": json.dumps(machine.final.tolist()),
    }
    with replacing(path) as file:
        file.write(("{\n" + ",\n".join(f'  "{key}": {value}' for key, value in fields.items()) + "\n}\n").encode())


def read_machine(path: PathLike, alphabet: AlphabetLike | None = None) -> RewardMachine:
    """Read either format. Label l of the result is `alphabet[l]`; our format may be read without one."""
    document = Document(path, MAX_BYTES)
    letters = None if alphabet is None else as_alphabet(alphabet)
    if document.text.lstrip().startswith("{"):
        return _parse_json(document, letters)
    if letters is None:
        raise checks.InputError(f"{path}: a list of guarded edges can only be read with an alphabet")
    return parse_edge_list(document.text, document.source, letters)


def _parse_json(document: Document, alphabet: Alphabet | None) -> RewardMachine:
    source = document.source
    try:
        data = json.loads(document.text)
    except (ValueError, RecursionError) as error:
        raise checks.InputError(f"{source}: {error}") from None
    found = data.get("format"), data.get("version")
    if found != (FORMAT, VERSION):
        raise checks.InputError(f"{source}: the format and version are {found}; this release reads {FORMAT, VERSION}")
    stored = document.validate(MachineFile, data)
    check_machine_size(source, len(stored.next_state), len(stored.alphabet))
    try:
        machine = RewardMachine(stored.next_state, stored.reward, stored.final)
        own = as_alphabet(stored.alphabet, machine.n_labels)
    except checks.InputError as error:
        raise checks.InputError(f"{source}: {error}") from None
    if alphabet is None or alphabet == own:
        return machine
    column = {letter: label for label, letter in enumerate(own)}
    if len(column) < len(own):
        raise checks.InputError(f"{source}: its alphabet names two labels alike, so they cannot be matched by name")
    for letter in alphabet:
        if letter not in column:
            known = ", ".join(map(label_name, own))
            raise checks.InputError(f"{source}: the machine has no label {label_name(letter)}. It reads {known}")
    columns = [column[letter] for letter in alphabet]
    return RewardMachine(machine.next_state[:, columns], machine.reward[:, columns], machine.final)
