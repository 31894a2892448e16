"""Conditions on a game, for a learner's `requires`, as in `requires = (two_players, common_reward)`.

`train` calls each with the game and the learners. If one returns a reason, it raises `UnsuitableGame` with
that reason. Any function of the same form will do.

- `two_players`, `two_actions` and `one_state` limit the size of the game.
- `common_state` needs all agents to see the same, and `common_reward` to be paid the same.
- `every_action_legal` rules out turns and illegal moves.
- `identical_partners` needs the same learner in every seat.
"""

from typing import get_args

import numpy as np

from heaters_lib.envs.game import MarkovGame
from heaters_lib.equilibria.solvers import NashRule, oversize
from heaters_lib.learner import Lineup
from heaters_lib.support.checks import public

__all__ = [
    "common_reward",
    "common_state",
    "every_action_legal",
    "identical_partners",
    "one_state",
    "two_actions",
    "two_players",
]


@public
def two_players(game: MarkovGame, learners: Lineup) -> str | None:
    """Require a game with exactly two agents.

    Parameters
    ----------
    game : MarkovGame
        The game to be played.
    learners : tuple of Learner
        The learner in each seat.

    Returns
    -------
    str or None
        The reason to refuse, or None if there is none.

    Examples
    --------
    >>> from heaters_lib import envs
    >>> from heaters_lib.agents import requirements
    >>> requirements.two_players(envs.public_goods(3), ())
    'it is a two-player method, and this game has 3'
    """
    return None if game.n_agents == 2 else f"it is a two-player method, and this game has {game.n_agents}"


@public
def two_actions(game: MarkovGame, learners: Lineup) -> str | None:
    """Require that every agent has exactly two actions.

    Parameters
    ----------
    game : MarkovGame
        The game to be played.
    learners : tuple of Learner
        The learner in each seat.

    Returns
    -------
    str or None
        The reason to refuse, or None if there is none.

    Examples
    --------
    >>> from heaters_lib import envs
    >>> from heaters_lib.agents import requirements
    >>> requirements.two_actions(envs.rock_paper_scissors(), ())
    'it needs two actions for each player, and they have (3, 3)'
    """
    suits = set(game.action_counts) == {2}
    return None if suits else f"it needs two actions for each player, and they have {game.action_counts}"


@public
def one_state(game: MarkovGame, learners: Lineup) -> str | None:
    """Require a game with one state: a repeated matrix game.

    Parameters
    ----------
    game : MarkovGame
        The game to be played.
    learners : tuple of Learner
        The learner in each seat.

    Returns
    -------
    str or None
        The reason to refuse, or None if there is none.

    Examples
    --------
    >>> from heaters_lib import envs
    >>> from heaters_lib.agents import requirements
    >>> requirements.one_state(envs.heaters(), ())
    'it is made for games with one state, and this has 20'
    """
    reason = f"it is made for games with one state, and this has {game.n_states}"
    return None if game.n_states == 1 else reason


@public
def common_state(game: MarkovGame, learners: Lineup) -> str | None:
    """Require that all agents see the same state, and none has a private observation.

    Parameters
    ----------
    game : MarkovGame
        The game to be played.
    learners : tuple of Learner
        The learner in each seat.

    Returns
    -------
    str or None
        The reason to refuse, or None if there is none.

    Examples
    --------
    >>> from heaters_lib import envs
    >>> from heaters_lib.agents import requirements
    >>> requirements.common_state(envs.heaters(), ()) is None
    True
    """
    private = "it needs a state that all agents see alike, and here each has an observation of its own"
    return None if game.has_common_state else private


@public
def common_reward(game: MarkovGame, learners: Lineup) -> str | None:
    """Require a cooperative game, in which all agents get the same reward.

    Parameters
    ----------
    game : MarkovGame
        The game to be played.
    learners : tuple of Learner
        The learner in each seat.

    Returns
    -------
    str or None
        The reason to refuse, or None if there is none.

    Examples
    --------
    >>> from heaters_lib import envs
    >>> from heaters_lib.agents import requirements
    >>> requirements.common_reward(envs.chicken(), ())
    'it needs all agents to share one reward, and here they differ'
    """
    return None if game.is_cooperative else "it needs all agents to share one reward, and here they differ"


@public
def every_action_legal(game: MarkovGame, learners: Lineup) -> str | None:
    """Require that all agents move at every step, and may play any of their actions.

    Parameters
    ----------
    game : MarkovGame
        The game to be played.
    learners : tuple of Learner
        The learner in each seat.

    Returns
    -------
    str or None
        The reason to refuse, or None if there is none.

    Examples
    --------
    >>> from heaters_lib import envs
    >>> from heaters_lib.agents import requirements
    >>> requirements.every_action_legal(envs.grid_game(off_board="barred"), ())
    'it needs every action to be legal in every state, and this game has turns or illegal moves'
    """
    reason = "it needs every action to be legal in every state, and this game has turns or illegal moves"
    return reason if game.mask else None


@public
def identical_partners(game: MarkovGame, learners: Lineup) -> str | None:
    """Require the same learner, with the same settings, in every seat.

    Parameters
    ----------
    game : MarkovGame
        The game to be played.
    learners : tuple of Learner
        The learner in each seat.

    Returns
    -------
    str or None
        The reason to refuse, or None if there is none.

    Examples
    --------
    >>> from heaters_lib import agents, envs
    >>> from heaters_lib.agents import requirements
    >>> requirements.identical_partners(envs.chicken(), (agents.QLearning(), agents.Fixed()))
    'it controls the whole team, so every seat needs the same learner'
    """
    reason = "it controls the whole team, so every seat needs the same learner"
    return None if len(set(learners)) == 1 else reason


def solvable(game: MarkovGame, learners: Lineup) -> str | None:
    """For a learner whose `rule` is one of the equilibrium solvers'."""
    rules = [getattr(learner, "rule", "") for learner in learners if solvable in learner.requires]
    legal = (
        np.unique(game.mask.playable.sum(axis=2), axis=1).T.tolist() if game.mask else [game.action_counts]
    )
    # Nash-Q leaves the illegal actions out of a stage game.
    sizes = [
        (rule, own)
        for rule in rules
        for own in (legal if rule in get_args(NashRule) else [game.action_counts])
    ]
    return next(filter(None, (oversize(rule, *counts) for rule, counts in sizes)), None)
