"""Any game as a PettingZoo environment, to train on it with another library and score the result exactly.

- `parallel_env`: make a `ParallelEnv`. As is usual in PettingZoo, this is another name for its class.
- `GameEnv`: that class, which adds `evaluate` and `tabulate` to PettingZoo's methods.
- `env`: make an `AECEnv`, in which one agent acts at a time.

This module needs the extra `pettingzoo`. See the manual's page "PettingZoo".
"""

from heaters_lib.pettingzoo.parallel import GameEnv
from heaters_lib.pettingzoo.turn_based import env

__all__ = ["GameEnv", "env", "parallel_env"]

parallel_env = GameEnv
