"""Tests that every built-in learner passes, to run on your own.

- `check_learner` tests that it keeps the contract: valid policies, repeatable runs, and no peeking.
- `check_learning` tests that it learns, in the easiest of games.
"""

import itertools
import math
from typing import Annotated, Any

import numpy as np
import xarray as xr
from pydantic import InstanceOf, PlainValidator

from heaters_lib.agents import Fixed, Learner, LearnerError, UnsuitableGame
from heaters_lib.envs import MarkovGame, matrix_game
from heaters_lib.learner import one_for_each
from heaters_lib.support.checks import public
from heaters_lib.training.train import train

__all__ = ["check_learner", "check_learning"]

_SIZE: dict[str, Any] = {"episodes": 6, "steps": 25, "seed": 1, "progress": False}
_OneLearner = Annotated[Any, PlainValidator(lambda learner: one_for_each([learner], 1)[0])]


@public
def check_learner(learner: _OneLearner, games: list[InstanceOf[MarkovGame]] | None = None) -> dict[str, str]:
    """Test that a learner keeps the contract of every learner.

    In each game it must give valid policies, or refuse the game through `requires`. It must repeat itself
    for the same seed, with any number of workers, compiled or not. And its play must not change with
    anything that its `sees` does not declare. This does not test that it learns.

    Parameters
    ----------
    learner : Learner
        The learner to test, in self-play.
    games : list of MarkovGame, optional
        The games to try. None takes eleven small random ones, with and without states, for two and three
        agents. Three of them have turns or illegal moves, and an error in those only counts as a refusal.

    Returns
    -------
    dict
        For each game's name, "plays" or the learner's reason for refusing it.

    Raises
    ------
    AssertionError
        If the learner breaks the contract. The message says how.

    See Also
    --------
    check_learning : Test that it learns.

    Examples
    --------
    >>> from heaters_lib import agents, envs, testing
    >>> verdicts = testing.check_learner(agents.IGA(), [envs.chicken(), envs.rock_paper_scissors()])
    >>> verdicts["chicken"]
    'plays'
    >>> verdicts["rock-paper-scissors"]
    "IGA cannot play 'rock-paper-scissors': it needs two actions for each player, and they have (3, 3)"
    """
    verdicts, playable = {}, []
    for game in [*contract_games(), *masked_games()] if games is None else games:
        try:
            first = _plain(game, learner)
        except UnsuitableGame as refusal:
            verdicts[game.name] = str(refusal)
            continue
        except Exception as error:
            if games is None and game.mask:
                reason = (str(error) or type(error).__name__).splitlines()[0]
                verdicts[game.name] = f"{type(learner).__name__} cannot play {game.name!r}: {reason}"
                continue
            if isinstance(error, LearnerError):
                raise AssertionError(f"In {game.name!r}: {error}") from error
            raise AssertionError(
                f"{type(learner).__name__} neither plays {game.name!r} nor refuses it through `requires`: "
                f"{type(error).__name__}: {error}"
            ) from error
        verdicts[game.name] = "plays"
        playable.append((game, first))
        _require(learner, first.identical(_plain(game, learner)), "differs from itself with the same seed")
        _check_blindness(learner, game)
    _require(learner, bool(playable), "refuses every game: pass one that it plays, as games=[...]")

    last_of_each_kind = {game.mask is None: (game, plain) for game, plain in playable}
    for game, plain in last_of_each_kind.values():
        alone, shared = (train(game, learner, runs=3, workers=workers, **_SIZE) for workers in (1, 2))
        _require(learner, alone.identical(shared), "depends on the number of workers")
        for name in ("returns", "policy"):
            same = np.allclose(alone[name][:2], plain[name], equal_nan=True)
            _require(learner, same, f"gives other {name} compiled than as plain Python, in {game.name!r}")
    return verdicts


@public
def check_learning(learner: _OneLearner) -> None:
    """Test that a learner finds a dominant action, in self-play in a 2 x 2 game.

    It must do so in 95% of 40 runs: of 2000 steps and of 40,000, with small payoffs and with large ones. The
    agents share one reward, unless the learner's `about` says that it is made for another kind of game.

    Parameters
    ----------
    learner : Learner
        The learner to test.

    Raises
    ------
    AssertionError
        If it fails too often. The message gives the share of runs that succeeded.

    See Also
    --------
    check_learner : Test that it keeps the contract.

    Examples
    --------
    >>> from heaters_lib import agents, testing
    >>> testing.check_learning(agents.QLearning())  # silence is a pass
    """
    own, opposed = np.array([[0.3, 0.0], [0.9, 0.4]]), np.array([[-0.4, 0.0], [0.2, 0.9]])
    kinds = {
        "cooperative": (own, own),
        "competitive": (opposed, -opposed),
        "mixed": (own, own[::-1] / 2 + own),
    }
    tables = kinds[learner.about.task if learner.about else "cooperative"]
    for scale, episodes in itertools.product((0.01, 10), (100, 2000)):
        game = matrix_game(*(scale * table for table in tables))
        result = train(game, learner, episodes, 20, runs=40, trace=episodes - 1, progress=False)
        played = result.trace_action.dropna("step") == xr.DataArray([1, 0], dims="agent")
        learned = result.policy.isel(state=0, action=xr.DataArray([1, 0], dims="agent"))
        found = (learned.fillna(played.mean("step")).prod("agent") > 0.8).mean().item()
        breach = f"finds a dominant action in {found:.0%} of runs of {20 * episodes:,} steps"
        _require(learner, found >= 0.95, breach)


def contract_games() -> list[MarkovGame]:
    """Small random games of each kind, from the most special to the most general."""
    return [
        _random_game("cooperative 2 x 2", (2, 2), signs=(1, 1)),
        _random_game("zero-sum 2 x 2", (2, 2), signs=(1, -1)),
        _random_game("cooperative 3 x 2", (3, 2), signs=(1, 1)),
        _random_game("general-sum 2 x 3", (2, 3)),
        _random_game("three players with state", (2, 3, 2), states=3, signs=(1, 1, 1)),
        _random_game("two players", (2, 3), states=4, signs=(1, 1)).observed(_glimpse),
        _random_game("cooperative with state", (3, 2), states=4, signs=(1, 1)),
        _random_game("general-sum with state", (2, 3), states=4),
    ]


def masked_games() -> list[MarkovGame]:
    """The same, with turns or illegal moves."""
    return [
        _random_game("illegal moves", (2, 3), states=3, signs=(1, 1), legal=["11 01 10", "011 111 101"]),
        _random_game("turns", (2, 3), states=3, legal=["11 00 11", "000 111 111"]),
        _random_game("turns and illegal moves", (2, 3), 4, (1, 1), ["11 00 01 00", "000 011 110 101"]),
    ]


def _glimpse(state: int, seat: int) -> Any:
    return {state % 3: 0.8, (state + 1) % 3: 0.2} if seat else state // 2


def _random_game(
    name: str, counts: tuple[int, ...], states: int = 1, signs: tuple[int, ...] = (), legal: Any = None
) -> MarkovGame:
    """`legal` has a word of flags for each state, in a text for each agent."""
    legal = legal and [[list(map(int, word)) for word in own.split()] for own in legal]
    rng = np.random.default_rng(0)
    transitions = rng.dirichlet(np.ones(states), (states, *counts))
    rewards = rng.normal(size=(len(counts), *transitions.shape))
    if signs:
        rewards = np.multiply.outer(signs, rewards[0])
    terminal = rng.random(transitions.shape) < (0.1 if states > 1 else 0)
    return MarkovGame.from_arrays(
        transitions, rewards, np.full(states, 1 / states), terminal, legal=legal, name=name
    )


def _check_blindness(learner: Learner, game: MarkovGame) -> None:
    """Change what the learner does not see, and nothing else: its play must stay the same."""
    sees, others = set(learner.sees), range(1, game.n_agents)
    random = [learner, *(Fixed() for _ in others)]
    if not sees & {"rewards", "all_payoffs"}:
        changed = game.replace(rewards=game.rewards * [1, *(-2 for _ in others)])
        _require(learner, _plays_alike((game, random), (changed, random)), "uses the others' rewards")
    if not sees & {"actions", "strategies", "leader"} and not game.mask:
        block = math.prod(game.action_counts[1:])
        first = np.arange(len(game.offsets) - 1) // block * block  # as if the others played action 0
        listed = [np.arange(game.offsets[row], game.offsets[row + 1]) for row in first]
        fields = ("probabilities", "next_states", "rewards", "terminal")
        deaf = game.replace(
            offsets=np.cumsum([0, *map(len, listed)]),
            **{field: getattr(game, field)[np.concatenate(listed)] for field in fields},
        )
        constant = [learner, *(Fixed(np.eye(game.action_counts[other])[0]) for other in others)]
        _require(learner, _plays_alike((deaf, random), (deaf, constant)), "uses the others' actions")


def _plays_alike(*experiments: tuple[MarkovGame, list[Learner]]) -> bool:
    try:
        first, second = (_plain(*each)[["returns", "policy"]].sel(agent=0) for each in experiments)
    except UnsuitableGame:  # it will not play the changed game, or with these partners
        return True
    return first.equals(second)


def _plain(game: MarkovGame, learners: Learner | list[Learner]) -> xr.Dataset:
    return train(game, learners, runs=2, compiled=False, **_SIZE)


def _require(learner: Learner, kept: bool, breach: str) -> None:
    if not kept:
        raise AssertionError(f"{type(learner).__name__} {breach}")
