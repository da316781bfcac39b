"""Machine files: our JSON format, Toro Icarte's text format, DOT and HOA. docs/rewards.md describes them."""

import json
import re

from gym_nmrdp import checks
from gym_nmrdp.alphabet import Alphabet, AlphabetLike, as_alphabet, label_name, numbered
from gym_nmrdp.formats.files import PathLike, replacing
from gym_nmrdp.formats.machine_file.dot_graph import parse_dot
from gym_nmrdp.formats.machine_file.edge_list import parse_edge_list
from gym_nmrdp.formats.machine_file.edges import check_machine_size
from gym_nmrdp.formats.machine_file.hoa import parse_hoa
from gym_nmrdp.formats.schema import Document, Table
from gym_nmrdp.machine import RewardMachine
from gym_nmrdp.machine.accepting import PAY, paying

FORMAT, VERSION = "gym-nmrdp machine", 1
MAX_BYTES = 256 * 2**20
_OPENING = re.compile(
    r"(?:\s+|/\*.*?\*/|(?://|#)[^\n]*)*+(HOA:|(?:strict\s+)?(?:di)?graph\b|\{)", re.DOTALL | re.IGNORECASE
)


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


def read_machine(path: PathLike, alphabet: AlphabetLike | None = None, pay: str | None = None) -> RewardMachine:
    """The format is told from the content. Label l of the result is `alphabet[l]`; our own files need none.

    `pay` turns accepting states into reward as for a formula, and is "end" by default.
    """
    document, letters = Document(path, MAX_BYTES), None if alphabet is None else as_alphabet(alphabet)
    opening, text, source = _OPENING.match(document.text), document.text, document.source
    kind, accepts = opening[1].upper() if opening else "", False
    if kind == "{":
        machine, own = _parse_json(document)
    elif kind.endswith("GRAPH"):
        machine, own, accepts = parse_dot(text, source, letters)
    elif letters is None:
        raise checks.InputError(f"{path}: a list of guarded edges can only be read with an alphabet")
    else:
        machine, own, accepts = (parse_hoa if kind else parse_edge_list)(text, source, letters), letters, bool(kind)
    if accepts:
        machine = paying(machine.next_state, machine.final, checks.choice("pay", "end" if pay is None else pay, PAY))
    elif pay is not None:
        raise checks.InputError(f"{path}: pay applies to accepting states, and this machine has none")
    return _relabelled(machine, own, letters, source)


def _parse_json(
    document: Document,
) -> tuple[RewardMachine, Alphabet]:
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
    return machine, own


def _relabelled(machine: RewardMachine, own: Alphabet, alphabet: Alphabet | None, source: str) -> RewardMachine:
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
