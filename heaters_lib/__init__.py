"""Tabular multi-agent reinforcement learning, with an exact number beside every learned one.

Choose a game, train learners on it, and test what they learned for equilibrium:

>>> from heaters_lib import agents, envs, exact, train
>>> game = envs.prisoners_dilemma()  # or your own, from envs.matrix_game or envs.MarkovGame.from_step
>>> result = train(game, agents.QLearning(), episodes=200, runs=4)
>>> result.policy.mean("run").values[:, 0]  # [agent, action]: both always defect
array([[0., 1.],
       [0., 1.]])
>>> gain = exact.best_response_gain(game, result)  # what an agent could gain by deviating alone
>>> float(gain.max())  # nothing, so this is a Nash equilibrium
0.0

Training:

- `train` plays learners against each other, and returns their returns and policies as an xarray Dataset.
- `overview` sets such a result's learned returns beside the exact ones.
- `self_play` trains a learner against frozen copies of past policies.
- `sweep` trains over a grid of settings. `read_sweep` reads a stored sweep, and `StoreError` refuses one.
- `interrupted` returns what had been learned before Ctrl-C.

Submodules:

- `envs`: Markov games (stochastic games), built in or your own.
- `agents`: learners, from Q-learning to Nash-Q, and the base class for your own.
- `schedules`: learning rates and exploration rates that change over time.
- `exact`: policy evaluation, best responses, optima and equilibria, by dynamic programming.
- `equilibria`: Nash, correlated and minimax solutions of matrix games.
- `dynamics`: the expected course of learning, computed from its equations.
- `stats`: plateaus of learning curves, and confidence intervals over runs.

These are imported on demand, as in `from heaters_lib import plots`:

- `core`: the whole 2018 study of two heaters in about 150 lines of NumPy. Start here to read the code.
- `plots`: learning curves, policies and other figures.
- `explorer`: sliders that train learners in a notebook.
- `notebook`: prose, figures and tables for a notebook that is built into a paper.
- `testing`: checks for a learner of your own.
- `pettingzoo`: any game as a PettingZoo environment.
"""

from heaters_lib import agents, dynamics, envs, equilibria, exact, schedules, stats
from heaters_lib.support.interruptions import interrupted
from heaters_lib.training.overview import overview
from heaters_lib.training.self_play import self_play
from heaters_lib.training.sweeps.store import StoreError, read_sweep
from heaters_lib.training.sweeps.sweeping import sweep
from heaters_lib.training.train import train

__all__ = [
    "StoreError",
    "agents",
    "dynamics",
    "envs",
    "equilibria",
    "exact",
    "interrupted",
    "overview",
    "read_sweep",
    "schedules",
    "self_play",
    "stats",
    "sweep",
    "train",
]
