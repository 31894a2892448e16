"""Make policies to score, from a function or a name, and recognise the named ones in a learned policy."""

import itertools
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import as_seat_policy
from heaters_lib.exact.labelled import Answer, Profiles, SinglePolicy, public_scorer, solved, stationary
from heaters_lib.exact.policies import trembling, uniform_table
from heaters_lib.policies import Policy, legal_for
from heaters_lib.support.checks import Array, Index, Probability, fault, not_distributions, public, suggestion

# Whether to cooperate, from whether one did so last, and how many of how many others did not.
NAMED: dict[str, Callable[[bool, int, int], bool]] = {
    "always cooperate": lambda own, defectors, others: True,
    "always defect": lambda own, defectors, others: False,
    "tit-for-tat": lambda own, defectors, others: not defectors,
    "grim trigger": lambda own, defectors, others: own and not defectors,
    "win-stay-lose-shift": lambda own, defectors, others: defectors == (0 if own else others),
}


@public
def uniform_policy(game: MarkovGame) -> SinglePolicy:
    """Make the policy in which every agent takes each of its legal actions with equal probability.

    Parameters
    ----------
    game : MarkovGame
        The game to play.

    Returns
    -------
    DataArray
        Probabilities [agent, state, action]. An agent with fewer actions than the others has zeros at the
        end, and one that does not move has only zeros. Index it by an agent's number for that agent's table.

    See Also
    --------
    with_exploration : Mix random actions into another policy.
    strategy : Write one agent's policy as a function.

    Examples
    --------
    >>> from heaters_lib import envs, exact
    >>> exact.uniform_policy(envs.prisoners_dilemma()).values.tolist()
    [[[0.5, 0.5]], [[0.5, 0.5]]]
    """
    return solved(game, uniform_table(game)[None], None)


@public
def with_exploration(game: MarkovGame, policy: Policy, epsilon: Probability) -> xr.DataArray:
    """Mix random actions into a policy, as epsilon-greedy exploration or a trembling hand does.

    Parameters
    ----------
    game : MarkovGame
        The game to play.
    policy : array, DataArray or Dataset
        Probabilities [agent, state, action], a list with a table for each agent, a joint policy
        [state, action0, action1, ...], or a result of `train`, of which every run is used.
    epsilon : float
        The probability that an agent, independently of the others, draws a legal action uniformly at random.

    Returns
    -------
    DataArray
        What is then played, with the dimensions and the horizon of `policy`. A joint policy stays joint.

    See Also
    --------
    evaluate : What the exploring agents earn.

    Examples
    --------
    >>> from heaters_lib import envs, exact
    >>> game, cooperating = envs.prisoners_dilemma(), [[[1, 0]], [[1, 0]]]
    >>> exact.with_exploration(game, cooperating, epsilon=0.2).values.round(2).tolist()
    [[[0.9, 0.1]], [[0.9, 0.1]]]
    """
    given, mixed = Profiles(game, policy), []
    for profile in given:
        own = profile.as_given.tables
        if profile.is_joint:
            mixed.append(
                trembling(game, own.reshape(len(own), -1, *game.action_counts), [epsilon] * game.n_agents)
            )
        else:
            mixed.append((1 - epsilon) * own + epsilon * uniform_table(game))
    return given.policies(mixed, game)


@public
def strategy(game: MarkovGame, rule: str | Callable[[Any], Any], seat: Index) -> SinglePolicy:
    """Make one agent's policy from a function, or from a name such as "tit-for-tat".

    Parameters
    ----------
    game : MarkovGame
        The game. A name needs a matrix game with two actions each and a memory, such as
        `envs.prisoners_dilemma().with_memory()`. The first action counts as cooperating, unless the labels
        say otherwise.
    rule : callable or str
        A function from the label of what the agent sees to an action's label, or to a dictionary
        `{label: probability}`; it is asked only where the agent moves. Or one of the names "always
        cooperate", "always defect", "tit-for-tat", "grim trigger" and "win-stay-lose-shift".
    seat : int
        The number of the agent that is to play it, from 0.

    Returns
    -------
    DataArray
        Probabilities [state, action]. Give it to `agents.Fixed`, or score a list with one for each agent.

    See Also
    --------
    recognise : Name the strategy that a learner has found.

    Notes
    -----
    Every named strategy but "always defect" opens by cooperating. After that, tit-for-tat cooperates if all
    the others just did, grim trigger if everyone did, and win-stay-lose-shift if all played alike.

    Examples
    --------
    A state of a game with memory is the tuple of the last joint actions, which is empty at first:

    >>> from heaters_lib import envs, exact
    >>> game = envs.prisoners_dilemma().with_memory()
    >>> copier = exact.strategy(game, "tit-for-tat", seat=0)
    >>> cheat = exact.strategy(game, lambda past: "defect" if past else "cooperate", seat=1)
    >>> exact.evaluate(game, [copier, cheat], steps=3)  # 3 + 0 + 1, and 3 + 5 + 1
    array([4., 9.])
    """
    if seat >= game.n_agents:
        raise ValueError(f"strategy: seat should be under {game.n_agents} (got {seat})")
    choose = _named(game, rule, seat) if isinstance(rule, str) else rule
    numbers = {label: number for number, label in enumerate(game.actions[seat])}
    table = np.zeros((game.observation_counts[seat], game.action_counts[seat]))
    for row, seen, legal in zip(table, game.observations[seat], legal_for(game, seat), strict=True):
        if not legal.any():
            continue
        try:
            answer = choose(seen)
            for label, probability in answer.items() if isinstance(answer, Mapping) else [(answer, 1)]:
                if not isinstance(label, Hashable) or label not in numbers:
                    raise ValueError(f"The rule gave {label!r}, and the actions are {tuple(numbers)!r:.200}")
                if probability and not legal[numbers[label]]:
                    raise ValueError(f"The rule gave {label!r}, which is not legal there")
                row[numbers[label]] = probability
            if isinstance(answer, Mapping) and not_distributions(row):
                raise ValueError(f"The rule's probabilities {fault(row)}")
        except Exception as error:
            error.add_note(f"In the strategy of seat {seat}, on seeing {seen!r}")
            raise
    return SinglePolicy(as_seat_policy(game, table, seat))


@public_scorer
def recognise(game: MarkovGame, policy: Policy, tolerance: Probability = 0.1) -> Answer:
    """Name the strategy that each agent plays in a repeated game, such as "tit-for-tat".

    Parameters
    ----------
    game : MarkovGame
        A matrix game with two actions each and a memory, such as `envs.prisoners_dilemma().with_memory()`.
    policy : array, DataArray or Dataset
        A stationary policy: probabilities [agent, state, action], a list with a table for each agent, a joint
        policy [state, action0, action1, ...], or a result of `train`, of which every run is used.
    tolerance : float
        The most probability that an agent may give to another action than the named strategy's, in any state
        with a full memory. Opening moves do not count, since a learner meets them only once an episode.

    Returns
    -------
    ndarray or DataArray
        One of the names that `strategy` takes, or "other", [agent]. For a result it is a DataArray
        [run, agent].

    See Also
    --------
    strategy : The table of a named strategy.

    Examples
    --------
    >>> from heaters_lib import envs, exact
    >>> game = envs.prisoners_dilemma().with_memory()
    >>> policy = [exact.strategy(game, "grim trigger", seat=0), exact.uniform_policy(game)[1]]
    >>> exact.recognise(game, policy).tolist()
    ['grim trigger', 'other']
    """
    seats = range(game.n_agents)
    tables = [{name: strategy(game, name, seat).values for name in NAMED} for seat in seats]
    lengths = [np.array(list(map(len, pasts))) for pasts in game.observations]  # type: ignore[arg-type]

    def name_of(own: Array, seat: int) -> str:
        full = np.flatnonzero(lengths[seat] == lengths[seat].max())
        agreement = {name: (own[full] * named[full]).sum(1).min() for name, named in tables[seat].items()}
        nearest = max(agreement, key=agreement.__getitem__)
        return nearest if agreement[nearest] >= 1 - tolerance - 1e-9 else "other"

    given = Profiles(game, policy)
    names = [np.array(list(map(name_of, stationary(game, each.as_given), seats))) for each in given]
    return given.answer(names, "agent")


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
