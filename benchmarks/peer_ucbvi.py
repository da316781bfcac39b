"""Episodes a second of rlberry's UCBVI with its planner compiled. `speed.py` runs this in the peer's own venv."""

import sys
import time

import numba
import numpy as np
from rlberry.envs import FiniteMDP
from rlberry_scool.agents.ucbvi import ucbvi

ucbvi.backward_induction_reward_sd = numba.njit(ucbvi.backward_induction_reward_sd)


class Endless(FiniteMDP):
    def is_terminal(self, state: int) -> bool:
        return False


model, episodes = np.load(sys.argv[1]), int(sys.argv[2])
env = Endless(model["reward"], model["transitions"], int(model["start"]))
agent = ucbvi.UCBVIAgent(env, horizon=int(model["horizon"]))
agent.set_writer(None)
agent._run_episode()  # compiles. fit() would add one uncompiled plan at the end
started = time.process_time()
for _ in range(episodes):
    agent._run_episode()
print(episodes / (time.process_time() - started))
