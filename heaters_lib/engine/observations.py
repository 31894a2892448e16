"""What learners may see. Each is handed a tuple with the fields that it declared, and no others."""

import functools
from collections import namedtuple
from typing import Any, NamedTuple, Protocol

from heaters_lib.support.checks import Array


class Sight(NamedTuple):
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
}


class Now(Protocol):
    """The argument of `act`."""

    state: int
    step: int  # "clock": within the episode, from 0
    episode: int  # "clock": from 0
    horizon: int  # "clock": the step limit of an episode
    leader_action: int  # "leader": what seat 0 has just chosen; -1 in seat 0 itself
    signal: float  # "signal": a uniform draw, the same in every seat


class Step(Protocol):
    """The argument of `learn`."""

    state: int
    action: int
    reward: float
    next_state: int
    terminal: bool
    discount: float  # gamma, or 0 after a terminal outcome
    actions: tuple[int, ...]  # "actions": in seat order
    joint: int  # "actions": all of them as one number
    others: int  # "actions": all but one's own as one number
    rewards: tuple[float, ...]  # "rewards": in seat order
    other_strategy: Array  # "strategies": the other's policy in this state, before either learns
    step: int  # "clock", as in `Now`
    episode: int
    horizon: int


@functools.cache
def observation_type(moment: str, sees: tuple[str, ...]) -> Any:
    """The named tuple for "acting" or "learning"."""
    sights = [OWN, *(sight for name, sight in SIGHTS.items() if name in sees)]
    fields = [field for sight in sights for field in getattr(sight, moment)]
    # Numba tells named tuples apart by name, so the name lists what is seen.
    name = "_".join(["Now" if moment == "acting" else "Step", *sorted(sees)])
    return namedtuple(name, fields)


def in_words(sees: tuple[str, ...]) -> str:
    """What a learner observes besides the state, for people."""
    words = [sight.words for name, sight in SIGHTS.items() if name in sees]
    own = [what for what in ("action", "reward") if f"{what}s" not in sees]
    return ", ".join([f"own {' and '.join(own)}"] * bool(own) + words)
