"""Conditions for a learner's `requires`. Each returns the reason for refusing a game, or None."""

from heaters_lib.envs.game import MarkovGame
from heaters_lib.equilibria.solvers import oversize
from heaters_lib.learner import Learner

__all__ = ["common_reward", "common_state", "identical_partners", "one_state", "two_actions", "two_players"]


def two_players(game: MarkovGame, _: tuple[Learner, ...]) -> str | None:
    return None if game.n_agents == 2 else f"it is a two-player method, and this game has {game.n_agents}"


def two_actions(game: MarkovGame, _: tuple[Learner, ...]) -> str | None:
    suits = set(game.action_counts) == {2}
    return None if suits else f"it needs two actions for each player, and they have {game.action_counts}"


def one_state(game: MarkovGame, _: tuple[Learner, ...]) -> str | None:
    return (
        None if game.n_states == 1 else f"it is made for games with one state, and this has {game.n_states}"
    )


def common_state(game: MarkovGame, _: tuple[Learner, ...]) -> str | None:
    private = "it needs a state that all agents see alike, and here each has an observation of its own"
    return None if game.has_common_state else private


def common_reward(game: MarkovGame, _: tuple[Learner, ...]) -> str | None:
    return None if game.is_cooperative else "it needs all agents to share one reward, and here they differ"


def identical_partners(_: MarkovGame, learners: tuple[Learner, ...]) -> str | None:
    return (
        None
        if len(set(learners)) == 1
        else "it controls the whole team, so every seat needs the same learner"
    )


def solvable(game: MarkovGame, learners: tuple[Learner, ...]) -> str | None:
    """For a learner whose `rule` is one of the equilibrium solvers'."""
    rules = [getattr(learner, "rule", "") for learner in learners if solvable in learner.requires]
    return next(filter(None, (oversize(rule, *game.action_counts) for rule in rules)), None)
