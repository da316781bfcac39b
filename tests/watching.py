"""Looking inside an agent while it runs."""

import numpy as np


def watched(make, watch, **options):
    """An agent that calls `watch(agent, policy)` after each plan."""

    def build(setting, structure, dynamics, rng):
        known = {"setting": setting, "structure": structure, "dynamics": dynamics, "rng": rng}
        wanted = make.__init__.__code__.co_varnames[: make.__init__.__code__.co_argcount]
        agent = make(**{name: value for name, value in known.items() if name in wanted}, **options)
        agent.setting, agent.dynamics, plan = setting, dynamics, agent.plan

        def watched_plan():
            policy = plan()
            watch(agent, policy)
            return policy

        agent.plan = watched_plan
        return agent

    return build


def true_weights(dense, setting):
    """For edge features, in the agent's units. The lowest base reward is moved into the edges."""
    edges = dense.reward + dense.base.min() - setting.centre
    pairs = (dense.base - dense.base.min()).ravel() if dense.base.any() else []
    return np.concatenate([dense.final, edges.ravel(), pairs]) / setting.span
