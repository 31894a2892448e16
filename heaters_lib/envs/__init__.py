"""Games: ready-made ones, and the ways to build your own. Each is a `MarkovGame`, for `train` and `exact`.

A game of your own:

- `MarkovGame`: a finite stochastic game. Build one with `MarkovGame.from_step` or `MarkovGame.from_arrays`.
- `matrix_game`: a game with one state, from a table of payoffs for each player.
- `Stepper`: the environment that `game.env()` gives, with `reset` and `step`.

Games with states:

- `heaters`: heaters in one room, each paid at its own target temperature.
- `soccer`, `small_soccer`: zero-sum games on a grid. `hand_built_soccer_policy` is an opponent for the first.
- `grid_game`: two agents cross a board without colliding.
- `foraging`: level-based foraging, in which some items are too heavy for one agent.
- `pricing`: firms that set prices again and again, and may learn to collude.
- `ecological_public_good`: a dilemma in which defecting risks a collapse.

Matrix games:

- `matching_pennies`, `rock_paper_scissors`, `tricky`, `shapley_game`: without a pure equilibrium.
- `prisoners_dilemma`, `public_goods`: with an equilibrium that is bad for all.
- `stag_hunt`, `chicken`, `battle_of_the_sexes`: with several equilibria to choose from.
- `climbing`, `penalty`: cooperative, and hard to coordinate in.

The manual's page "Games" explains memory and partial observation.
"""

from heaters_lib.envs.classic import (
    battle_of_the_sexes,
    chicken,
    climbing,
    matching_pennies,
    penalty,
    prisoners_dilemma,
    public_goods,
    rock_paper_scissors,
    shapley_game,
    stag_hunt,
    tricky,
)
from heaters_lib.envs.ecological import ecological_public_good
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.grid_games import grid_game
from heaters_lib.envs.grid_soccer import hand_built_soccer_policy, small_soccer, soccer
from heaters_lib.envs.level_based_foraging import foraging
from heaters_lib.envs.matrix import matrix_game
from heaters_lib.envs.oligopoly import pricing
from heaters_lib.envs.room import heaters
from heaters_lib.envs.stepper import Stepper

__all__ = [
    "MarkovGame",
    "Stepper",
    "battle_of_the_sexes",
    "chicken",
    "climbing",
    "ecological_public_good",
    "foraging",
    "grid_game",
    "hand_built_soccer_policy",
    "heaters",
    "matching_pennies",
    "matrix_game",
    "penalty",
    "pricing",
    "prisoners_dilemma",
    "public_goods",
    "rock_paper_scissors",
    "shapley_game",
    "small_soccer",
    "soccer",
    "stag_hunt",
    "tricky",
]
