"""The agents by name. Adding one takes its file and an entry here."""

import pkgutil
from collections.abc import Callable
from typing import Any, NamedTuple

from gym_nmrdp import checks
from gym_nmrdp.formats.imports import imported, named_parameters


class Entry(NamedTuple):
    target: str
    summary: str
    guaranteed: bool = False  # whatever its options


AGENTS = {
    "uniform": Entry("nmrdp_agents.uniform:Uniform", "control: random actions"),
    "ucbvi-markov": Entry("nmrdp_agents.ucbvi_markov:MarkovUCBVI", "control: UCBVI that ignores history"),
    "ucbvi": Entry("nmrdp_agents.ucbvi:UCBVI", "UCBVI on the product of world and machine"),
    "ucbvi-rm": Entry("nmrdp_agents.ucbvi_rm:SharedUCBVI", "UCBVI with counts shared by machine states"),
    "kl-ucbvi": Entry("nmrdp_agents.kl_ucbvi:KLUCBVI", "guaranteed: one KL ball a backup, and a certificate", True),
    "psrl": Entry("nmrdp_agents.psrl:PSRL", "posterior sampling of dynamics and rewards"),
    "qrm": Entry("nmrdp_agents.qrm:QRM", "Q-learning replayed from every machine state"),
    "qlearning": Entry("nmrdp_agents.stepwise_q:ProductQLearning", "Q-learning on the product, at every step"),
    "crm": Entry("nmrdp_agents.stepwise_q:CRM", "Q-learning at every step, from every machine state"),
    "hrm": Entry("nmrdp_agents.stepwise_q:HRM", "an option for each machine edge, and Q-learning over options"),
    "oful": Entry("nmrdp_agents.oful:OFUL", "optimism in a regression's ellipsoid"),
    "ts": Entry("nmrdp_agents.ts:ThompsonSampling", "plans for perturbed regression weights"),
    "ucbvi-ts": Entry("nmrdp_agents.ucbvi_ts:ThompsonUCBVI", "perturbed weights, and UCBVI for the dynamics"),
    "kl-ts": Entry(
        "nmrdp_agents.kl_ts:KLThompson", "guaranteed: perturbed weights, and KL balls for the dynamics", True
    ),
    "elimination": Entry("nmrdp_agents.elimination:Elimination", "batched policy elimination, on small tasks"),
    "rmax-edsm": Entry("nmrdp_agents.automaton_learning:RMaxEDSM", "R-max on a machine learned by state merging"),
    "rmax-lstar": Entry(
        "nmrdp_agents.automaton_learning:RMaxLStar", "R-max on a machine learned by acting out queries"
    ),
    "qlearning-edsm": Entry(
        "nmrdp_agents.automaton_learning:QLearningEDSM", "Q-learning on a machine from state merging"
    ),
    "qlearning-lstar": Entry("nmrdp_agents.automaton_learning:QLearningLStar", "Q-learning on a machine from queries"),
    "qlearning-window": Entry("nmrdp_agents.qlearning_window:WindowQLearning", "Q-learning on the last k labels"),
    "machine-psrl": Entry("nmrdp_agents.machine_psrl:MachinePSRL", "posterior sampling over hidden machines"),
    "window-ts": Entry("nmrdp_agents.window_ts:WindowThompson", "control: ucbvi-ts on the last k labels"),
    "probe-ts": Entry(
        "nmrdp_agents.probe_ts:ProbingThompson", "guaranteed: finds a hidden machine by short tests", True
    ),
    "tree-ucb": Entry("nmrdp_agents.tree_ucb:TreeUCB", "a confidence bound for each word, for short horizons"),
    "dqn": Entry("nmrdp_baselines.deep.dqn:DQN", "SB3's DQN on the state and time"),
    "dqn-revealed": Entry("nmrdp_baselines.deep.dqn:RevealedDQN", "SB3's DQN on the product"),
    "ppo": Entry("nmrdp_baselines.deep.ppo:PPO", "SB3's PPO on the state and time"),
    "ppo-revealed": Entry("nmrdp_baselines.deep.ppo:RevealedPPO", "SB3's PPO on the product"),
    "recurrent-ppo": Entry("nmrdp_baselines.deep.ppo:RecurrentPPO", "PPO with an LSTM that sees labels"),
    "mil-dqn": Entry("nmrdp_baselines.deep.mil_dqn:MILDQN", "DQN on an LSTM reward model fitted to totals"),
}


def constructor(name: str) -> Callable[..., Any]:
    """The class behind a catalog name, or behind an import path such as `my_module:MyAgent`."""
    if name in AGENTS:
        return pkgutil.resolve_name(AGENTS[name].target)  # type: ignore[no-any-return]
    if ":" not in name and "." not in name:
        raise checks.unknown("agent", name, AGENTS)
    return imported(name, "agent")


def fixed_constants(name: str) -> str:
    """What an agent with no `constants` option would have there."""
    return "theory" if name in AGENTS and AGENTS[name].guaranteed else ""


def parameters(make: Callable[..., Any]) -> dict[str, Any]:
    """A constructor's named parameters, with their defaults."""
    return {p.name: p.default for p in named_parameters(make)}
