"""PPO in one file, shown the machine's state. The three marked lines make it a run with exact regret.

python ppo.py results && nmrdp report results
"""

import sys

import gymnasium as gym
import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical

from gym_nmrdp.wrappers import ObserveTime, RevealAutomatonState
from nmrdp_baselines import RecordRun  # 1

ENVS, EPOCHS, CLIP, ENTROPY, GAMMA, LAMBDA = 4, 8, 0.2, 0.003, 0.97, 0.9


def make_env() -> gym.Env:
    return ObserveTime(RevealAutomatonState(gym.make("NMRDP-Sequence-v0")))


def network(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, outputs))


def play(
    envs: gym.vector.VectorEnv, actor: nn.Module, observation: np.ndarray
) -> tuple[list[torch.Tensor], np.ndarray]:
    """One episode in each env: observations, actions and rewards [H, ENVS], and the next episodes' first sight."""
    steps, over = [], False
    while not over:
        seen = torch.as_tensor(observation)
        action = Categorical(logits=actor(seen)).sample()
        observation, reward, terminated, _, _ = envs.step(action.numpy())
        steps.append((seen, action, torch.as_tensor(reward, dtype=torch.float32)))
        over = terminated.all()
    return [torch.stack(column) for column in zip(*steps, strict=True)], observation


def advantages(rewards: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    result = rewards - values
    for h in reversed(range(len(rewards) - 1)):
        result[h] += GAMMA * (values[h + 1] + LAMBDA * result[h + 1])
    return result


def train(folder: str, episodes: int = 600, seed: int = 0) -> None:
    torch.manual_seed(seed)
    envs = gym.vector.SyncVectorEnv([make_env] * ENVS, autoreset_mode=gym.vector.AutoresetMode.SAME_STEP)
    envs = RecordRun(envs, folder, agent="my-ppo", seed=seed)  # 2
    inputs = envs.single_observation_space.shape[0]
    actor, critic = network(inputs, envs.single_action_space.n), network(inputs, 1)
    optimiser = torch.optim.Adam([*actor.parameters(), *critic.parameters()], lr=0.005)
    envs.playing(lambda observations: actor(torch.as_tensor(observations)).softmax(-1).detach().numpy())  # 3

    observation, _ = envs.reset(seed=seed)
    for _ in range(episodes // ENVS):
        with torch.no_grad():
            (seen, actions, rewards), observation = play(envs, actor, observation)
            before, values = Categorical(logits=actor(seen)).log_prob(actions), critic(seen)[..., 0]
            gains = advantages(rewards, values)
            returns, gains = gains + values, (gains - gains.mean()) / (gains.std() + 1e-8)
        for _ in range(EPOCHS):
            policy = Categorical(logits=actor(seen))
            ratio = (policy.log_prob(actions) - before).exp()
            gain = torch.minimum(ratio * gains, ratio.clamp(1 - CLIP, 1 + CLIP) * gains) + ENTROPY * policy.entropy()
            optimiser.zero_grad()
            (0.5 * (critic(seen)[..., 0] - returns) ** 2 - gain).mean().backward()
            optimiser.step()
    envs.close()


if __name__ == "__main__":
    train(sys.argv[1])
