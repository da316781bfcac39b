"""Deep baselines, reward models, and the scoring of any Stable-Baselines3 model. Only this package imports torch."""

from nmrdp_baselines.experiment.catalog import require_deep

require_deep(__name__)

from nmrdp_baselines.deep.callback import RegretCallback  # noqa: E402
from nmrdp_baselines.deep.learned_reward import LearnedReward  # noqa: E402
from nmrdp_baselines.deep.own_model import SB3Agent  # noqa: E402
from nmrdp_baselines.deep.reward_fitting import fit_reward_model  # noqa: E402
from nmrdp_baselines.deep.reward_model import RewardModel  # noqa: E402
from nmrdp_baselines.deep.scoring import Score, score_model  # noqa: E402

__all__ = ["LearnedReward", "RegretCallback", "RewardModel", "SB3Agent", "Score", "fit_reward_model", "score_model"]
