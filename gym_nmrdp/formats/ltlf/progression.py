"""What remains of a formula after each label.

A state holds what remains to be shown about the rest of the trace: a Boolean function of claims, each of the form
"there is a next step, and this subformula holds (or fails) from it". Reading a label replaces each claim by
what it then requires. A trace may end where the function is true with every claim false.
For each past operator the state also holds what was true one step ago, in the same terms.
"""

from collections.abc import Collection

from gym_nmrdp import checks
from gym_nmrdp.formats.ltlf.decisions import FALSE, TRUE, Diagrams
from gym_nmrdp.formats.ltlf.formula import Node, parse_formula
from gym_nmrdp.formats.syntax import Place

MAX_TEMPORAL_OPERATORS = 300
MAX_STEPS = 2_000_000
FUTURE = {"next", "weak_next", "eventually", "always", "until", "release", "weak_until", "strong_release", "step"}
PAST = {"yesterday": FALSE, "weak_yesterday": TRUE, "once": FALSE, "historically": TRUE, "since": FALSE}  # at first
ANY_NEXT_STEP = -1  # the claim with nothing to show. Node i has the claims 2i (it holds) and 2i + 1 (it fails)

State = tuple[int, ...]
Letter = frozenset[str] | None  # None stands for every label at once: each proposition is then a variable


class Progression:
    """A formula with past operators and no future ones speaks of the last step. Any other speaks of the first."""

    def __init__(self, formula: str, logic: str, known: Collection[str], place: Place) -> None:
        self._nodes = nodes = parse_formula(formula, logic, known, place)
        operators = [node.operator for node in nodes]
        if sum(x in FUTURE or x in PAST for x in operators) > MAX_TEMPORAL_OPERATORS:
            raise checks.InputError(f"{place}: more than the limit of {MAX_TEMPORAL_OPERATORS} temporal operators")
        if FUTURE.isdisjoint(operators) and not PAST.keys().isdisjoint(operators):
            n = len(nodes)
            nodes += [Node("last"), Node("both", (n - 1, n)), Node("eventually", (n + 1,))]
        self.diagrams = Diagrams(
            MAX_STEPS, f"{place}: the formula takes more than the limit of {MAX_STEPS:,} steps to compile"
        )
        self.variables = {x.name: 2 * (len(nodes) + i) for i, x in enumerate(nodes) if x.operator == "proposition"}
        self._past = [i for i, node in enumerate(nodes) if node.operator in PAST]
        self._claims: dict[int, int] = {}
        self._at_end: dict[int, int] = {}
        if "step" in operators:
            self._at_end = self._require(frozenset(), (), ended=True)[0]
        self._readings: dict[tuple[Letter, State], tuple[dict[int, int], dict[int, int], State]] = {}
        self.start: State = (self._claim(len(nodes) - 1), *(PAST[nodes[i].operator] for i in self._past))

    def after(self, state: State, letter: Letter) -> State:
        if state[0] in (FALSE, TRUE):
            return state[:1]
        if (key := (letter, state[1:])) not in self._readings:
            self._readings[key] = self._require(*key)
        required, done, memory = self._readings[key]
        remains = self.diagrams.substitute(state[0], required, done)
        return (remains,) if remains in (FALSE, TRUE) else (remains, *memory)

    def satisfied(self, state: State) -> bool:
        return self.diagrams.holds_when_all_false(state[0])

    def _weak_claim(self, i: int) -> int:
        return self.diagrams.negate(self._claim(i, fails=True))

    def _claim(self, i: int, fails: bool = False) -> int:
        """In a chain such as a U (b U c), each claim includes the next, which implies it. That keeps the states few."""
        if (key := 2 * i + fails) in self._claims:
            return self._claims[key]
        chained, claim = "release" if fails else "until", self.diagrams.variable(key)
        while self._nodes[i].operator == chained and self._nodes[j := self._nodes[i].operands[1]].operator == chained:
            i, claim = j, self.diagrams.choose(claim, TRUE, self.diagrams.variable(2 * j + fails))
        return self._claims.setdefault(key, claim)

    def _require(
        self, letter: Letter, memory: State, ended: bool = False
    ) -> tuple[dict[int, int], dict[int, int], State]:
        """For each claim, what it requires of later steps if the next label is `letter`, or if there is none."""
        diagrams, required, done = self.diagrams, {ANY_NEXT_STEP: TRUE}, dict[int, int]()
        choose, negate, present = diagrams.choose, diagrams.negate, FALSE if ended else TRUE
        earlier, remembered, paths = iter(memory), [], _Paths(diagrams)
        diagrams.spend(len(self._nodes))

        strong, weak = self._claim, self._weak_claim
        for i, node in enumerate(self._nodes):
            a, b, *_ = *(required[2 * operand] for operand in node.operands), FALSE, FALSE
            before = diagrams.substitute(next(earlier), required, done) if node.operator in PAST else FALSE
            match node.operator:
                case "proposition" if letter is None:
                    holds = diagrams.variable(self.variables[node.name])
                case "proposition":
                    holds = TRUE if letter and node.name in letter else FALSE
                case "true":
                    holds = present
                case "tt":
                    holds = TRUE
                case "false" | "ff":
                    holds = FALSE
                case "end":
                    holds = negate(present)
                case "last":
                    holds = choose(diagrams.variable(ANY_NEXT_STEP), FALSE, present)
                case "negation":
                    holds = negate(a)
                case "both":
                    holds = choose(a, b, FALSE)
                case "either":
                    holds = choose(a, TRUE, b)
                case "implies":
                    holds = choose(a, b, TRUE)
                case "iff":
                    holds = choose(a, b, negate(b))
                case "differ":
                    holds = choose(a, negate(b), b)
                case "next":
                    holds = strong(node.operands[0])
                case "weak_next":
                    holds = weak(node.operands[0])
                case "eventually":
                    holds = choose(a, TRUE, strong(i))
                case "always":
                    holds = choose(a, weak(i), FALSE)
                case "until" | "weak_until":
                    holds = choose(b, TRUE, choose(a, strong(i) if node.operator == "until" else weak(i), FALSE))
                case "release" | "strong_release":
                    holds = choose(b, choose(a, TRUE, weak(i) if node.operator == "release" else strong(i)), FALSE)
                case "yesterday" | "weak_yesterday":
                    holds = before
                case "once":
                    holds = choose(a, TRUE, before)
                case "historically":
                    holds = choose(a, before, FALSE)
                case "since":
                    holds = choose(b, TRUE, choose(a, before, FALSE))
                case "diamond":
                    holds = paths.into(node.operands[0], b)
                case "box":
                    holds = negate(paths.into(node.operands[0], negate(b)))
                case "step":  # its claims are about what follows it, which may also hold past the last step
                    following = weak(i) if self._at_end.get(2 * i) == TRUE else strong(i)
                    holds = paths.add(i, node, choose(present, choose(a, following, FALSE), FALSE))
                case _:
                    holds = paths.add(i, node, a)
            required[2 * i], required[2 * i + 1] = holds, negate(holds)
            if node.operator in PAST:
                remembered.append(a if node.operator.endswith("yesterday") else holds)
        for step, follows in paths.following_steps().items():
            required[2 * step], required[2 * step + 1] = follows, negate(follows)
        return required, done, tuple(remembered)


class _Paths:
    """Regular expressions at one step of a trace: when each can take a step now, and when it can be passed with
    none."""

    def __init__(self, diagrams: Diagrams) -> None:
        self._choose = diagrams.choose
        self._nodes: dict[int, Node] = {}
        self._steps: dict[int, int] = {}
        self._passes: dict[int, int] = {}
        self._follows: dict[int, int] = {}

    def add(self, i: int, node: Node, condition: int) -> int:
        """`condition` is that of a step or a test. A path is no formula, so this returns FALSE."""
        choose, steps, passes, (one, other) = self._choose, self._steps, self._passes, (node.operands * 2)[:2]
        match node.operator:
            case "step":
                steps[i], passes[i] = condition, FALSE
            case "test":
                steps[i], passes[i] = FALSE, condition
            case "star":
                steps[i], passes[i] = steps[one], TRUE
            case "union":
                steps[i], passes[i] = choose(steps[one], TRUE, steps[other]), choose(passes[one], TRUE, passes[other])
            case "then":
                steps[i], passes[i] = self._enter(one, steps[other]), choose(passes[one], passes[other], FALSE)
        self._nodes[i] = node
        return FALSE

    def into(self, path: int, goal: int) -> int:
        """When a whole path leads to a place where `goal` holds."""
        self._follows[path] = goal
        return self._enter(path, goal)

    def following_steps(self) -> dict[int, int]:
        """For each step, what must hold now if it has just been taken."""
        follows = self._follows
        for i, (operator, operands, _) in reversed(self._nodes.items()):
            if operator in ("union", "then", "star"):
                follows |= dict.fromkeys(operands, follows[i])
            if operator in ("then", "star"):
                follows[operands[0]] = self._enter(i if operator == "star" else operands[1], follows[i])
        return {i: follows[i] for i, node in self._nodes.items() if node.operator == "step"}

    def _enter(self, path: int, goal: int) -> int:
        return self._choose(self._steps[path], TRUE, self._choose(self._passes[path], goal, FALSE))
