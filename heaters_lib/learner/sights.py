"""What a learner is told when it acts and when it learns, according to what it `sees`."""

import functools
from collections import namedtuple
from typing import Any, NamedTuple, Protocol

from heaters_lib.support.checks import Array


class Now(Protocol):
    """What a learner knows when it chooses: the argument of `Learner.act`.

    Only `state` is always there. Any other field exists only if the learner's `sees` holds the word given
    here.

    Attributes
    ----------
    state : int
        The state's number or, in an observed game, that of this seat's observation.
    step : int
        With "clock": the step within the episode, from 0.
    episode : int
        With "clock": the episode, from 0.
    horizon : int
        With "clock": the most steps in an episode.
    leader_action : int
        With "leader": what seat 0 has just chosen. It is -1 in seat 0 itself.
    signal : float
        With "signal": a uniform draw in [0, 1), the same in every seat, by which they can correlate their
        play.

    Examples
    --------
    >>> from heaters_lib import agents, envs, train
    >>> class Alternating(agents.Learner):
    ...     sees = ("clock",)
    ...     history_dependent = True
    ...
    ...     def act(self, now):
    ...         return now.step % 2
    >>> result = train(envs.chicken(), Alternating(), episodes=1, steps=4, runs=1, trace=0, compiled=False)
    >>> result.trace_action.sel(run=0, agent=0).values[:4]
    array([0., 1., 0., 1.])
    """

    state: int
    step: int
    episode: int
    horizon: int
    leader_action: int
    signal: float


class Step(Protocol):
    """What a learner sees of one step of play: the argument of `Learner.learn`.

    The first six fields are always there. Any other exists only if the learner's `sees` holds the word given.

    In a game with turns, a step lasts from one of the seat's moves until its next, or until the game ends.
    Rewards are then discounted sums over that time. `discount` is the product of the discounts, and during
    `learn` so is `self.gamma`. The actions and the clock are those of the move. If the seat has no move in
    the state that follows the end, `next_state` repeats `state`.

    Attributes
    ----------
    state : int
        The state, or this seat's observation, in which it acted.
    action : int
        Its own action.
    reward : float
        Its own reward.
    next_state : int
        The state, or observation, that followed.
    terminal : bool
        Whether the game ended. An episode that is only cut off at its last step is not terminal.
    discount : float
        The weight of the next state's value: `gamma`, or 0 if the game ended.
    actions : tuple of int
        With "actions": every agent's action, in seat order.
    joint : int
        With "actions": all of them as one number, in which the last seat's action changes fastest.
    others : int
        With "actions": the same without its own. With two agents it is the other's action.
    rewards : tuple of float
        With "rewards": every agent's reward, in seat order.
    other_strategy : ndarray
        With "strategies": the opponent's `policy(state)`, before either has learned from this step.
    step, episode, horizon : int
        With "clock": as in `Now`.
    reward_if, next_state_if, discount_if : ndarray
        With "counterfactuals": for each of its own actions, the `reward`, `next_state` and `discount` that it
        would have been told, with the others' actions and the luck unchanged. An illegal action's reward is
        NaN. The arrays are written anew at each step.

    Examples
    --------
    >>> from heaters_lib import agents, envs, train
    >>> class Watcher(agents.Fixed):
    ...     sees = ("actions", "rewards")
    ...
    ...     def learn(self, step):
    ...         seen.append([*map(int, step.actions), *map(float, step.rewards)])
    >>> seen, pair = [], [Watcher([1, 0]), agents.Fixed([0, 1])]
    >>> result = train(envs.chicken(), pair, episodes=1, steps=1, runs=1, compiled=False)
    >>> seen[-1]
    [0, 1, 2.0, 7.0]
    """

    state: int
    action: int
    reward: float
    next_state: int
    terminal: bool
    discount: float
    actions: tuple[int, ...]
    joint: int
    others: int
    rewards: tuple[float, ...]
    other_strategy: Array
    reward_if: Array
    next_state_if: Array
    discount_if: Array
    step: int
    episode: int
    horizon: int


class Sight(NamedTuple):
    """Something that a learner may see, and the fields that it adds to `Now` and to `Step`."""

    words: str
    acting: tuple[str, ...] = ()
    learning: tuple[str, ...] = ()


_CLOCK = ("step", "episode", "horizon")
OWN = Sight(
    "own action and reward", ("state",), ("state", "action", "reward", "next_state", "terminal", "discount")
)
SIGHTS = {
    "actions": Sight("all actions", learning=("actions", "joint", "others")),
    "rewards": Sight("all rewards", learning=("rewards",)),
    "strategies": Sight("the other's mixed strategy", learning=("other_strategy",)),
    "payoffs": Sight("own payoff table"),
    "all_payoffs": Sight("all payoff tables"),
    "clock": Sight("the clock", _CLOCK, _CLOCK),
    "leader": Sight("the leader's action", acting=("leader_action",)),
    "signal": Sight("a shared random draw", acting=("signal",)),
    "counterfactuals": Sight(
        "what each action would have brought", (), ("reward_if", "next_state_if", "discount_if")
    ),
}


@functools.cache
def observation_type(moment: str, sees: tuple[str, ...]) -> Any:
    """The named tuple for "acting" or "learning"."""
    sights = [OWN, *(sight for name, sight in SIGHTS.items() if name in sees)]
    fields = [field for sight in sights for field in getattr(sight, moment)]
    # Numba tells named tuples apart by name, so the name lists what is seen.
    name = "_".join(["Now" if moment == "acting" else "Step", *sorted(sees)])
    return namedtuple(name, fields)
