"""Deep baselines, reward models, and the scoring of any Stable-Baselines3 model. Only this package imports torch.

It does so only on use, so that the agents can be listed, with what they are told, where torch is not installed.
"""

import importlib
from typing import TYPE_CHECKING, Any

from nmrdp_baselines.extras import require

if TYPE_CHECKING:
    from nmrdp_baselines.deep.callback import RegretCallback
    from nmrdp_baselines.deep.learned_reward import LearnedReward
    from nmrdp_baselines.deep.own_model import SB3Agent
    from nmrdp_baselines.deep.reward_fitting import fit_reward_model
    from nmrdp_baselines.deep.reward_model import RewardModel
    from nmrdp_baselines.deep.scoring import Score, score_model

__all__ = ["LearnedReward", "RegretCallback", "RewardModel", "SB3Agent", "Score", "fit_reward_model", "score_model"]

_HOMES = {
    "LearnedReward": "learned_reward",
    "RegretCallback": "callback",
    "RewardModel": "reward_model",
    "SB3Agent": "own_model",
    "Score": "scoring",
    "fit_reward_model": "reward_fitting",
    "score_model": "scoring",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require("deep", name)
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
