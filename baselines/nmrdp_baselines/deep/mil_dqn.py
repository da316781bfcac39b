"""DQN on the rewards and hidden state of a skip model fitted to totals (after Early et al. 2022).

Knows: nothing of the machine or the dynamics. Needs only totals.
The first episodes are uniformly random. The model is then fitted to their labels and totals, and again each time
the number of episodes has grown by half. After each fit the replay buffer is rebuilt with the new rewards and
hidden states. Every episode counts towards regret, which is sampled, since the policy is recurrent.
Departures: the model reads labels alone, and is refitted as the agent learns.
"""

from functools import partial

from gym_nmrdp import checks
from nmrdp_agents.protocol import DoesNotFit, Setting
from nmrdp_baselines.deep.dqn import DQN
from nmrdp_baselines.deep.options import HIDDEN_SIZE, MAX_HIDDEN
from nmrdp_baselines.experiment.training import EnvMaker
lazy from nmrdp_baselines.deep.learned_reward import LearnedReward
lazy from nmrdp_baselines.deep.refit import Refit
lazy from nmrdp_baselines.deep.reward_fitting import new_model
lazy from nmrdp_baselines.deep.reward_model import Design
lazy from nmrdp_baselines.deep.training import train

STEP_GAMMA = 0.95


class MILDQN:
    """`collect` episodes are played before the first fit, and each fit takes `updates` gradient steps.

    `learning_rate`, `gradient_steps` and `exploration` are the DQN's. It explores for long, since a greedy policy
    for a poor first model never meets the rewards that would correct it.
    """

    reads = "totals"

    def __init__(
        self,
        setting: Setting,
        *,
        collect: int = 150,
        updates: int = 400,
        hidden_size: int = HIDDEN_SIZE,
        learning_rate: float = 1e-3,
        gradient_steps: int = 4,
        exploration: float = 0.5,
    ) -> None:
        if setting.stop_at_terminal:
            raise DoesNotFit("mil-dqn needs episodes that all last until the horizon")
        self._setting, self._hidden_size = setting, checks.integer("hidden_size", hidden_size, 1, MAX_HIDDEN)
        self._collect = min(checks.integer("collect", collect, 1), max(setting.episodes // 2, 1))
        self._updates = checks.integer("updates", updates, 1)
        self._dqn = DQN(
            setting,
            learning_rate=learning_rate,
            gamma=setting.discount if setting.discount < 1 else STEP_GAMMA,
            gradient_steps=gradient_steps,
            exploration=exploration,
        )

    def train(self, make_env: EnvMaker) -> None:
        setting, rng = self._setting, make_env.rng
        self.reward_model = new_model(Design("skip", [setting.n_labels], self._hidden_size), rng)
        refit = Refit(self.reward_model, setting, self._collect, self._updates, rng.spawn(1)[0])
        algorithm = partial(self._dqn.algorithm(), learning_starts=self._collect * setting.horizon)
        memory = partial(LearnedReward, model=self.reward_model)
        self.model = train(algorithm, make_env, setting, memory, callbacks=[refit], reads=self.reads)
