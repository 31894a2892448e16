"""The contract that every learner keeps. Run it on your own with `check_learner`."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from heaters_lib.agents import Fixed, Learner, LearnerError, UnsuitableGame
from heaters_lib.envs import MarkovGame, matrix_game
from heaters_lib.training.train import train

__all__ = ["check_learner", "check_learning"]

_SIZE: dict[str, Any] = {"episodes": 6, "steps": 25, "seed": 1, "progress": False}


def check_learner(learner: Learner, games: Sequence[MarkovGame] | None = None) -> dict[str, str]:
    """Raise AssertionError if the learner breaks the contract; else say, by game, whether it plays.

    It must give valid policies in each game, or refuse it with a reason; repeat itself for the same seed,
    with any number of workers, compiled or not; and be blind to what its `sees` does not declare.
    """
    verdicts, playable = {}, []
    for game in contract_games() if games is None else games:
        try:
            first = _plain(game, learner)
        except UnsuitableGame as refusal:
            verdicts[game.name] = str(refusal)
            continue
        except LearnerError as error:
            raise AssertionError(f"In {game.name!r}: {error}") from error
        except Exception as error:
            raise AssertionError(
                f"{type(learner).__name__} neither plays {game.name!r} nor refuses it through `requires`: "
                f"{type(error).__name__}: {error}"
            ) from error
        verdicts[game.name] = "plays"
        playable.append((game, first))
        _require(learner, first.identical(_plain(game, learner)), "differs from itself with the same seed")
        _check_blindness(learner, game)
    _require(learner, bool(playable), "refuses every game: pass one that it plays, as games=[...]")

    game, plain = playable[-1]
    alone, shared = (train(game, learner, runs=3, workers=workers, **_SIZE) for workers in (1, 2))
    _require(learner, alone.identical(shared), "depends on the number of workers")
    for name in ("returns", "policy"):
        same = np.allclose(alone[name][:2], plain[name], equal_nan=True)
        _require(learner, same, f"gives other {name} compiled than as plain Python, in {game.name!r}")
    return verdicts


def check_learning(learner: Learner) -> None:
    """Raise AssertionError unless, in self-play, it finds a dominant action in 95% of runs, short and long.

    The game has a common reward, unless the learner's `about` says that it is made for another kind.
    Its payoffs come at two scales.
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
        chances = result.policy.isel(state=0, action=xr.DataArray([1, 0], dims="agent"))
        found = (chances.fillna(played.mean("step")).prod("agent") > 0.8).mean().item()
        _require(
            learner,
            found >= 0.95,
            f"finds a dominant action in {found:.0%} of runs of {20 * episodes:,} steps",
        )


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


def _glimpse(state: int, seat: int) -> Any:
    return {state % 3: 0.8, (state + 1) % 3: 0.2} if seat else state // 2


def _random_game(
    name: str, counts: tuple[int, ...], states: int = 1, signs: tuple[int, ...] = ()
) -> MarkovGame:
    rng = np.random.default_rng(0)
    transitions = rng.dirichlet(np.ones(states), (states, *counts))
    rewards = rng.normal(size=(len(counts), *transitions.shape))
    if signs:
        rewards = np.multiply.outer(signs, rewards[0])
    terminal = rng.random(transitions.shape) < (0.1 if states > 1 else 0)
    return MarkovGame.from_arrays(transitions, rewards, np.full(states, 1 / states), terminal, name=name)


def _check_blindness(learner: Learner, game: MarkovGame) -> None:
    """Change what the learner does not see, and nothing else: its play must stay the same."""
    sees, others = set(learner.sees), range(1, game.n_agents)
    random = [learner, *(Fixed() for _ in others)]
    if not sees & {"rewards", "all_payoffs"}:
        changed = game.replace(rewards=game.rewards * [1, *(-2 for _ in others)])
        _require(learner, _plays_alike((game, random), (changed, random)), "uses the others' rewards")
    if not sees & {"actions", "strategies", "leader"}:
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
        first, second = (
            _plain(*experiment)[["returns", "policy"]].sel(agent=0) for experiment in experiments
        )
    except UnsuitableGame:  # it will not play the changed game, or with these partners
        return True
    return first.equals(second)


def _plain(game: MarkovGame, learners: Learner | list[Learner]) -> xr.Dataset:
    return train(game, learners, runs=2, compiled=False, **_SIZE)


def _require(learner: Learner, kept: bool, breach: str) -> None:
    if not kept:
        raise AssertionError(f"{type(learner).__name__} {breach}")
