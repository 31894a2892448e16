"""Games. Each is a `MarkovGame`."""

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

__all__ = [
    "MarkovGame",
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
