"""Write a strategy as a rule or by its name, and recognise the named ones in a learned policy."""

import itertools
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import as_seat_policy
from heaters_lib.exact.labelled import Plays, stationary
from heaters_lib.support.checks import (
    Array,
    Index,
    Probability,
    fault,
    not_distributions,
    public,
    suggestion,
)

# Whether to cooperate, from whether one did so last, and how many of how many others did not.
NAMED: dict[str, Callable[[bool, int, int], bool]] = {
    "always cooperate": lambda own, defectors, others: True,
    "always defect": lambda own, defectors, others: False,
    "tit-for-tat": lambda own, defectors, others: not defectors,
    "grim trigger": lambda own, defectors, others: own and not defectors,
    "win-stay-lose-shift": lambda own, defectors, others: defectors == (0 if own else others),
}
OTHER = "other"


@public
def strategy(game: MarkovGame, rule: str | Callable[[Any], Any], seat: Index) -> xr.DataArray:
    """One seat's table [state, action], for `agents.Fixed` or for a list that `exact` scores.

    `rule` is a function from what the seat sees to an action's label or `{label: chance}`. In a matrix game
    with memory, whose first action is to cooperate unless its label says otherwise, it may be a name:
    "always cooperate", "always defect", "tit-for-tat", "grim trigger" or "win-stay-lose-shift".
    """
    if seat >= game.n_agents:
        raise ValueError(f"strategy: seat should be under {game.n_agents} (got {seat})")
    choose = _named(game, rule, seat) if isinstance(rule, str) else rule
    numbers = {label: number for number, label in enumerate(game.actions[seat])}
    table = np.zeros((game.observation_counts[seat], game.action_counts[seat]))
    for row, seen in zip(table, game.observations[seat], strict=True):
        try:
            answer = choose(seen)
            for label, chance in answer.items() if isinstance(answer, Mapping) else [(answer, 1)]:
                if not isinstance(label, Hashable) or label not in numbers:
                    raise ValueError(
                        f"The rule gave {label!r}, and the actions are {game.actions[seat]!r:.200}"
                    )
                row[numbers[label]] = chance
            if isinstance(answer, Mapping) and not_distributions(row):
                raise ValueError(f"The rule's chances {fault(row)}")
        except Exception as error:
            error.add_note(f"In the strategy of seat {seat}, on seeing {seen!r}")
            raise
    return as_seat_policy(game, table, seat)


@public
def recognise(game: MarkovGame, policy: Any, tolerance: Probability = 0.1) -> Any:
    """The name of each agent's strategy, or "other".

    It must take the named action, but for a chance of `tolerance`, after every full memory. Opening moves
    do not count, since a learner meets them only once an episode.
    """
    seats = range(game.n_agents)
    tables = [{name: strategy(game, name, seat) for name in NAMED} for seat in seats]
    lengths = [np.array(list(map(len, pasts))) for pasts in game.observations]  # type: ignore[arg-type]

    def name_of(own: Array, seat: int) -> str:
        full = np.flatnonzero(lengths[seat] == lengths[seat].max())
        agreement = {
            name: (own[full] * table[full]).sum(axis=1).min() for name, table in tables[seat].items()
        }
        nearest = max(agreement, key=agreement.__getitem__)
        return nearest if agreement[nearest] >= 1 - tolerance - 1e-9 else OTHER

    plays = Plays(game, policy)
    names = [np.array(list(map(name_of, stationary(game, play.as_given), seats))) for play in plays.whole()]
    return plays.answer(names, ("agent",))


def _named(game: MarkovGame, name: str, seat: int) -> Callable[[Any], Any]:
    if name not in NAMED:
        raise ValueError(f"No strategy is called {name!r}. {suggestion(name, NAMED)}")
    if set(game.action_counts) != {2} or not _are_pasts(game, seat):
        raise ValueError(
            "The named strategies need a matrix game with two actions each and a memory that the seat sees "
            f"whole, such as envs.prisoners_dilemma().with_memory(), unlike {game.name!r}"
        )

    kind = [_cooperating_first(labels)[0] for labels in game.actions]

    def choose(past: Any) -> Any:
        last = [played == own for played, own in zip(past[-1] if past else kind, kind, strict=True)]
        own = last.pop(seat)
        return _cooperating_first(game.actions[seat])[not NAMED[name](own, last.count(False), len(last))]

    return choose


def _cooperating_first(labels: tuple[Hashable, ...]) -> tuple[Hashable, ...]:
    first, second = (str(label).lower() for label in labels)
    swapped = first.startswith("defect") or second.startswith("cooperat") or (first, second) == ("d", "c")
    return labels[::-1] if swapped else labels


def _are_pasts(game: MarkovGame, seat: int) -> bool:
    joints = set(itertools.product(*game.actions))
    return all(isinstance(past, tuple) and joints.issuperset(past) for past in game.observations[seat])
