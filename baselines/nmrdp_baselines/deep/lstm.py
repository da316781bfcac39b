"""sb3-contrib's LSTM policy, made faster for batches of whole episodes."""

import torch
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy

States = tuple[torch.Tensor, torch.Tensor]


class LstmPolicy(RecurrentActorCriticPolicy):
    """The original steps through time in Python if any sequence starts an episode, as all of ours do. Clearing the
    memory first computes the same in one call."""

    @staticmethod
    def _process_sequence(
        features: torch.Tensor, lstm_states: States, episode_starts: torch.Tensor, lstm: torch.nn.LSTM
    ) -> tuple[torch.Tensor, torch.Tensor]:
        hidden, cell = lstm_states
        starts = episode_starts.reshape(hidden.shape[1], -1).clone()
        kept = 1.0 - starts[None, :, :1]
        starts[:, 0] = 0
        return RecurrentActorCriticPolicy._process_sequence(features, (kept * hidden, kept * cell), starts, lstm)
