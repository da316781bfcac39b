"""The agents by name. Adding one takes its file and an entry here."""

import hashlib
import importlib.util
import inspect
import pkgutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from gym_nmrdp import checks
from nmrdp_agents.protocol import DoesNotFit

DEEP = "nmrdp_baselines.deep"


@dataclass(frozen=True)
class Entry:
    """`target` is imported only when used, so that tabular agents never load torch.

    `reads` is "steps" (it needs per-step rewards), "totals" (it is shown nothing else) or "either".
    """

    target: str
    reads: str
    summary: str
    shown: tuple[str, ...] = ()  # what a deep agent is told; the others' constructors say it

    @property
    def deep(self) -> bool:
        return self.target.startswith(DEEP)


REVEALED = ("machine's state",)

AGENTS = {
    "uniform": Entry("nmrdp_agents:Uniform", "either", "control: random actions"),
    "ucbvi-markov": Entry("nmrdp_agents:MarkovUCBVI", "steps", "control: UCBVI that ignores history"),
    "ucbvi": Entry("nmrdp_agents:UCBVI", "steps", "UCBVI on the product of world and machine"),
    "ucbvi-rm": Entry("nmrdp_agents:SharedUCBVI", "steps", "UCBVI with counts shared by machine states"),
    "psrl": Entry("nmrdp_agents:PSRL", "steps", "posterior sampling of dynamics and rewards"),
    "qrm": Entry("nmrdp_agents:QRM", "steps", "Q-learning replayed from every machine state"),
    "oful": Entry("nmrdp_agents:OFUL", "totals", "optimism in a regression's ellipsoid"),
    "ts": Entry("nmrdp_agents:ThompsonSampling", "totals", "plans for perturbed regression weights"),
    "ucbvi-ts": Entry("nmrdp_agents:ThompsonUCBVI", "totals", "perturbed weights, and UCBVI for the dynamics"),
    "elimination": Entry("nmrdp_agents:Elimination", "totals", "batched policy elimination, on small tasks"),
    "rmax-edsm": Entry("nmrdp_agents:RMaxEDSM", "steps", "R-max on a machine learned by state merging"),
    "rmax-lstar": Entry("nmrdp_agents:RMaxLStar", "steps", "R-max on a machine learned by acting out queries"),
    "qlearning-edsm": Entry("nmrdp_agents:QLearningEDSM", "steps", "Q-learning on a machine from state merging"),
    "qlearning-lstar": Entry("nmrdp_agents:QLearningLStar", "steps", "Q-learning on a machine from queries"),
    "qlearning-window": Entry("nmrdp_agents:WindowQLearning", "steps", "Q-learning on the last k labels"),
    "machine-psrl": Entry("nmrdp_agents:MachinePSRL", "totals", "posterior sampling over hidden machines"),
    "tree-ucb": Entry("nmrdp_agents:TreeUCB", "totals", "a confidence bound for each word, for short horizons"),
    "dqn": Entry(f"{DEEP}.dqn:DQN", "either", "SB3's DQN on the state and time"),
    "dqn-revealed": Entry(f"{DEEP}.dqn:RevealedDQN", "either", "SB3's DQN on the product", REVEALED),
    "ppo": Entry(f"{DEEP}.ppo:PPO", "either", "SB3's PPO on the state and time"),
    "ppo-revealed": Entry(f"{DEEP}.ppo:RevealedPPO", "either", "SB3's PPO on the product", REVEALED),
    "recurrent-ppo": Entry(f"{DEEP}.recurrent_ppo:RecurrentPPO", "either", "PPO with an LSTM that sees labels"),
    "mil-dqn": Entry(f"{DEEP}.mil_dqn:MILDQN", "totals", "DQN on an LSTM reward model fitted to totals"),
}


def require_deep(user: str) -> None:
    if not all(importlib.util.find_spec(name) for name in ("torch", "stable_baselines3", "sb3_contrib")):
        raise checks.InputError(
            f"{user} needs the deep extra. Install it with pip install '.[deep]' in a clone of gym-nmrdp"
        )


def constructor(name: str) -> Callable[..., Any]:
    """The class behind a catalog name, or behind an import path such as `my_module:MyAgent`."""
    if name in AGENTS:
        if AGENTS[name].deep:
            require_deep(name)
        found = pkgutil.resolve_name(AGENTS[name].target)
    elif ":" in name or "." in name:
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        try:
            found = pkgutil.resolve_name(name)
        except Exception as error:  # importing runs the user's module, which may raise anything
            raise checks.InputError(f"cannot import the agent {name!r}: {type(error).__name__}: {error}") from None
    else:
        raise checks.unknown("agent", name, AGENTS)
    if not callable(found):
        raise checks.InputError(f"{name!r} is not a class or a function that makes an agent")
    return found  # type: ignore[no-any-return]


def source_fingerprint(name: str) -> str:
    """Of the file that holds a user's agent, as this process first saw it. Catalog agents have none."""
    return "" if name in AGENTS else _module_fingerprint(inspect.getmodule(constructor(name)))


@cache
def _module_fingerprint(module: ModuleType | None) -> str:
    file = getattr(module, "__file__", None)
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()[:16] if file else ""


def parameters(make: Callable[..., Any]) -> dict[str, Any]:
    """A constructor's named parameters, with their defaults."""
    listed = inspect.signature(make).parameters.values()
    return {p.name: p.default for p in listed if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}


def check_feedback_fits(name: str, feedback: str) -> None:
    if name in AGENTS and AGENTS[name].reads == "steps" and feedback == "trajectory":
        fitting = ", ".join(other for other, entry in AGENTS.items() if entry.reads != "steps")
        raise DoesNotFit(
            f'{name} needs per-step rewards, which feedback="trajectory" hides. Agents that fit: {fitting}'
        )
