"""What a learner is: settings, four methods, and a declaration of what it sees.

`Learner` comes first, then what its methods are handed, and last the errors and the engine's checks.
"""

import dataclasses
import functools
import inspect
import linecache
import math
import textwrap
from collections import namedtuple
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol, Self

import numpy as np
from pydantic import InstanceOf

from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import in_order
from heaters_lib.policies import legal_for, read
from heaters_lib.support import docstrings
from heaters_lib.support.checks import Array, Index, Probability, checked_on_failure, public, suggestion
from heaters_lib.support.randomness import next_bits, uniform
from heaters_lib.support.settings import Configurable
from heaters_lib.support.tracebacks import with_short_tracebacks

if TYPE_CHECKING:  # a learner's methods never see None
    Discount = Any
else:
    Discount = Probability | None


class Learner(Configurable):
    """The base of every learner: subclass it, declare settings, and write four methods.

    `start` makes the tables of one run, `act` chooses an action, `learn` updates the tables from one
    step, and `policy` reports what has been learned. `train` compiles `act` and `learn`, so they may use
    only numbers, tuples, arrays, loops and plain functions. The manual's page "Learners" says more.

    A learner itself is an immutable description. In its methods, `self` is a working copy for one run and
    seat: a schedule has become its current number, `gamma` is a number, and the tables are there to change.

    Parameters
    ----------
    gamma : float, optional
        The discount factor, from 0 to 1. None takes the game's.

    Attributes
    ----------
    sees : tuple of str
        What it observes besides the state and its own action and reward: any of "actions", "rewards",
        "strategies", "payoffs", "all_payoffs", "clock", "leader", "signal" and "counterfactuals". `Seat`,
        `Now` and `Step` say what each one gives.
    requires : tuple of functions
        Conditions on the game, from `heaters_lib.agents.requirements` or written like them.
    history_dependent : bool
        Set it to True if play is no function of the state. Then `policy` is not needed, and a result's is
        NaN.
    learns_every_step : bool
        In a game with turns, `act` is called only when the seat moves, and `learn` covers the steps from one
        of its moves to the next. Set this to True to learn from every step instead, as Minimax-Q must. A seat
        that does not move then counts as playing its action 0.
    about : About or None
        Its source and its guarantee, which are added to its help.

    See Also
    --------
    QLearning : A short learner to read or to subclass.
    heaters_lib.testing.check_learner : Test a learner of your own.

    Notes
    -----
    Each annotated class attribute is a setting: a keyword argument that is checked against its annotation.
    The annotations `schedules.Rate`, `schedules.Chance` and `schedules.Scale` admit a number or a schedule.

    Three more methods are optional:

    - `check(self)` raises an error for settings that are wrong together.
    - `greedy_values(self, state)` returns a row whose largest entry is the policy's likeliest action, such as
      `self.q[state]`. `train(until_stable=...)` then reads that, which is quicker than making a policy.
    - `joint_policy(self, state)` is for a learner that plays its part of `sample(plan, now.signal)`. It
      returns the plan: the probability of each joint action, numbered like `step.joint`.

    Examples
    --------
    A learner that keeps the mean reward of each action finds that defecting pays.

    >>> import numpy as np
    >>> from heaters_lib import agents, envs, schedules, train
    >>> class Averager(agents.Learner):
    ...     epsilon: schedules.Chance = 0.2
    ...
    ...     def start(self, seat):
    ...         self.q, self.tries = np.zeros((2, seat.states, seat.actions))
    ...
    ...     def act(self, now):
    ...         return agents.epsilon_greedy(self.q[now.state], self.random(), self.epsilon)
    ...
    ...     def learn(self, step):
    ...         pair = step.state, step.action
    ...         self.tries[pair] += 1
    ...         self.q[pair] += (step.reward - self.q[pair]) / self.tries[pair]
    ...
    ...     def policy(self, state):
    ...         return agents.greedy(self.q[state])
    >>> result = train(envs.prisoners_dilemma(), Averager(), episodes=1, runs=1, compiled=False)
    >>> result.policy.sel(run=0, agent=0, state=0).values
    array([0., 1.])

    Settings are given by name, and `replace` makes a copy with other ones.

    >>> agents.Learner(gamma=0.9).replace(gamma=0.5)
    Learner(gamma=0.5)
    """

    sees: ClassVar[tuple[str, ...]] = ()
    requires: ClassVar[tuple["Requirement", ...]] = ()
    history_dependent: ClassVar[bool] = False
    learns_every_step: ClassVar[bool] = False
    about: ClassVar["About | None"] = None
    _playable: ClassVar[Any] = None  # [state, action] in a game with a mask, for built-in learners

    gamma: Discount = None

    def start(self, seat: "Seat") -> None:
        """Assign the tables of one run to `self`.

        This is ordinary Python. Tables are numbers and arrays, with any names, whose sizes and types are then
        fixed: write `0.0` for a number that will hold fractions. A result holds each table that learning
        changed, under a name such as `agent0_q`.

        Parameters
        ----------
        seat : Seat
            The sizes of the game, and this learner's place in it.

        Examples
        --------
        >>> from heaters_lib import agents
        >>> class Optimist(agents.QLearning):
        ...     def start(self, seat):
        ...         super().start(seat)
        ...         self.q += 10 / (1 - self.gamma)
        """

    def act(self, now: "Now") -> int:
        """Choose an action, exploration included. This method is compiled.

        Parameters
        ----------
        now : Now
            The state, and whatever else `sees` declares.

        Returns
        -------
        int
            The action's number, from 0. `seat.legal` must allow it.

        Examples
        --------
        >>> from heaters_lib import agents
        >>> class Boltzmann(agents.QLearning):
        ...     def act(self, now):
        ...         return agents.sample(agents.softmax(self.q[now.state], 0.5), self.random())
        """
        raise NotImplementedError("A learner must define act(self, now)")

    def learn(self, step: "Step") -> None:
        """Update the tables from one step of play. This method is compiled.

        Parameters
        ----------
        step : Step
            The state, action, reward and next state, and whatever else `sees` declares.

        Examples
        --------
        >>> from heaters_lib import agents
        >>> class ByHand(agents.QLearning):
        ...     def learn(self, step):
        ...         q = self.q[step.state]
        ...         target = step.reward + step.discount * self.q[step.next_state].max()
        ...         q[step.action] += self.alpha * (target - q[step.action])
        """

    def policy(self, state: int) -> Array:
        """Report what has been learned in a state, without exploration.

        `train` stores the answers as `result.policy`. This is ordinary Python, but it is compiled if the
        opponent sees "strategies", or under `until_stable`.

        Parameters
        ----------
        state : int
            The number of a state in which this seat moves.

        Returns
        -------
        ndarray
            The probability of each action, which is 0 for an illegal one.

        Examples
        --------
        >>> from heaters_lib import agents
        >>> class Soft(agents.QLearning):
        ...     def policy(self, state):
        ...         return agents.softmax(self.q[state], 0.5)
        """
        raise NotImplementedError(
            "A learner must define policy(self, state), or set history_dependent = True"
        )

    def random(self) -> float:
        """Draw a random number from this run's and seat's own seeded stream.

        Use this in `act` and `learn`. Other generators would ignore the seed, so `train` refuses them.

        Returns
        -------
        float
            A uniform draw in [0, 1).

        Examples
        --------
        >>> from heaters_lib import agents
        >>> class Coin(agents.Fixed):
        ...     def act(self, now):
        ...         return int(self.random() < 0.5)
        """
        return uniform(next_bits(self))

    @with_short_tracebacks
    def __init_subclass__(cls, working: bool = False) -> None:
        super().__init_subclass__(working)
        if isinstance(about := vars(cls).get("about"), About):  # a subclass is not its parent's authors' work
            written = docstrings.sections(cls).get("References", "").strip()
            cls.__doc__ = docstrings.with_section(cls, "References", f"{written}\n\n{_references(about)}")
        if isinstance(cls.sees, property):  # it depends on a setting
            return
        cls.sees = (cls.sees,) if isinstance(cls.sees, str) else tuple(cls.sees)
        for sight in set(cls.sees) - set(SIGHTS):
            raise ValueError(f"{cls.__name__} cannot see {sight!r}. {suggestion(sight, SIGHTS)}")

    def _idle_settings(self) -> tuple[str, ...]:
        """Those that the other settings leave without effect."""
        return ()

    def _repr_rows_(self) -> list[tuple[str, str]]:
        about = vars(type(self)).get("about")
        credits = [("by", about.authors), ("guarantee", about.guarantee)] if about else []
        return [*credits, ("sees", ", ".join(["the state", "its own action and reward", *self.sees]))]


Lineup = tuple[InstanceOf[Learner], ...]  # a learner for each seat
Requirement = Callable[[MarkovGame, Lineup], str | None]  # gives the reason to refuse a game, or None


class Seat:
    """What a learner is told before a run: the argument of `Learner.start`.

    Attributes
    ----------
    index : int
        Which agent it is, from 0.
    agents : int
        The number of agents.
    discount : float
        The game's discount factor.
    states : int
        The number of states or, in an observed game, of this seat's observations.
    actions : int
        The number of its own actions.
    legal : ndarray of bool
        Whether it may play each action, [state, action]. A row is all false where it is not this seat's turn.
        Start a table of values as `np.where(seat.legal, 0.0, -np.inf)`: `greedy`, `softmax` and
        `epsilon_greedy` never choose an action that is worth minus infinity.
    action_counts : tuple of int
        The number of each agent's actions, in seat order.
    joint_actions : int
        The product of those: `step.joint` is below it.
    other_actions : int
        The same product without its own: `step.others` is below it.
    runs : int
        The number of runs in this training.

    Examples
    --------
    >>> from heaters_lib import agents, envs, train
    >>> class Curious(agents.Fixed):
    ...     def start(self, seat):
    ...         super().start(seat)
    ...         sizes[seat.index] = seat.states, seat.actions
    >>> sizes = {}
    >>> result = train(envs.heaters(), Curious(), episodes=1, steps=1, runs=1, compiled=False)
    >>> sizes
    {0: (20, 2), 1: (20, 2)}
    """

    def __init__(self, game: MarkovGame, index: int, sees: tuple[str, ...], run: int, runs: int, seed: int):
        self.index = index
        self.agents, self.discount = game.n_agents, game.discount
        self.states = game.observation_counts[index]
        self.action_counts = game.action_counts
        self.actions = game.action_counts[index]
        self.legal = legal_for(game, index)
        self.joint_actions = math.prod(game.action_counts)
        self.other_actions = self.joint_actions // self.actions
        self.runs, self._run, self._seed = runs, run, seed
        # The rest is for the engine.
        self._mask = mask = game.policy_mask
        self._playable = mask.playable[index, : self.states, : self.actions] if mask else None
        self._knows_its_run = False  # if it never asks, one start serves for all runs
        self._draws = False  # whether it has asked for a generator
        self._in_order = functools.partial(in_order, game=game, seat=index)  # renumbers a labelled table
        self._read = functools.partial(read, game, seat=index)  # its own part of a policy
        self._payoffs = game.expected_rewards[:, 0] if "all_payoffs" in sees else None
        self._own = game.expected_rewards[index, 0] if {"payoffs", "all_payoffs"} & set(sees) else None

    @property
    def run(self) -> int:
        """The number of this run, from 0."""
        self._knows_its_run = True
        return self._run

    def generator(self) -> np.random.Generator:
        """Make a NumPy generator for random starting tables.

        Returns
        -------
        numpy.random.Generator
            Seeded by `train`'s seed, the run and the seat. Each call starts the same stream again.

        Examples
        --------
        >>> from heaters_lib import agents
        >>> class RandomStart(agents.QLearning):
        ...     def start(self, seat):
        ...         self.q = seat.generator().normal(size=(seat.states, seat.actions))
        """
        self._draws = True
        return np.random.default_rng(np.random.SeedSequence(self._seed, spawn_key=(self.run, self.index)))

    @property
    def payoffs(self) -> Array:
        """Its own mean payoffs [own action, the others' joint action] in a matrix game, with "payoffs"."""
        if self._own is None:
            raise AttributeError("seat.payoffs needs sees = ('payoffs',)")
        return np.moveaxis(self._own, self.index, 0).reshape(self.actions, -1).copy()

    @property
    def all_payoffs(self) -> Array:
        """Everyone's mean payoffs [agent, a1, ..., an], with "all_payoffs", which also gives `payoffs`."""
        if self._payoffs is None:
            raise AttributeError("seat.all_payoffs needs sees = ('all_payoffs',)")
        return self._payoffs.copy()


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
    Rewards are then discounted sums over that time, and `discount` is the product of the discounts. If the
    seat has no move in the state that follows the end, `next_state` repeats `state`.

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


@dataclasses.dataclass(frozen=True, kw_only=True)
class About:
    """Where a learner comes from and what it promises, for its help and for the catalogue.

    Parameters
    ----------
    title : str
        Its name, as the literature writes it.
    task : {"cooperative", "competitive", "mixed"}
        The kind of rewards that it is made for: shared, opposed, or any.
    dynamic : bool
        Whether it is made for games with states, and not only for repeated matrix games.
    guarantee : str
        What has been proved of it, in a sentence.
    authors : str
        Who published it, as in "Watkins and Dayan (1992)".
    citation : str
        The key of that paper in the bibliography, if it has one.
    departures : str
        How this version differs from the published one.
    checked : {"paper", "secondary source", "reconstructed", "ours"}
        Whether it was checked against the paper, follows a later account, was built without sight of the
        paper, or is an original design.

    Examples
    --------
    >>> from heaters_lib import agents
    >>> class Mine(agents.QLearning):
    ...     about = agents.About(title="My learner", guarantee="None yet.")
    >>> Mine.about.title, agents.QLearning.about.authors
    ('My learner', 'Watkins and Dayan (1992)')
    """

    title: str
    task: Literal["cooperative", "competitive", "mixed"] = "mixed"
    dynamic: bool = True
    guarantee: str
    authors: str = ""
    citation: str | None = ""
    departures: str = ""
    checked: Literal["paper", "secondary source", "reconstructed", "ours"] = "ours"


About.__init__ = public(About.__init__)  # type: ignore[method-assign]
SOURCES = {
    "paper": "checked against the paper",
    "secondary source": "from a secondary source, not checked against the paper",
    "reconstructed": "reconstructed, without sight of the paper",
    "ours": "our own",
}


def _references(about: About) -> str:
    """The last section of a learner's help."""
    facts = {"Source": about.authors, "Basis": SOURCES[about.checked]}
    facts |= {"Guarantee": about.guarantee, "Departures and choices": about.departures}
    lines = [f"{name}: {fact.rstrip('.')}." for name, fact in facts.items() if fact]
    return "\n\n".join(textwrap.fill(line, 100, break_on_hyphens=False) for line in lines)


class Spare(np.ndarray):
    """An array in which no method expects to find anything, so that no result holds it."""


@checked_on_failure  # `start` may run once for each of many runs
def spare(shape: Index | tuple[Index, ...]) -> Array:
    """Make a scratch array, for a learner to assign in `start` and to reuse at every step.

    Making a new array in `act` or `learn` takes longer than a whole step of Q-learning. Results leave a
    scratch array out, so write to it before you read it.

    Parameters
    ----------
    shape : int or tuple of int
        The array's shape.

    Returns
    -------
    ndarray
        Floats, of that shape.

    Examples
    --------
    >>> from heaters_lib import agents
    >>> agents.spare((2, 3)).shape  # in start: self.row = agents.spare(seat.actions)
    (2, 3)
    """
    return np.zeros(shape).view(Spare)


class UnsuitableGame(ValueError):
    """A learner was seated in a game that it cannot play. `train` raises this before any training.

    Examples
    --------
    >>> from heaters_lib import agents, envs, train
    >>> try:
    ...     train(envs.chicken(), agents.TeamQ())
    ... except agents.UnsuitableGame as error:
    ...     print(error)
    TeamQ cannot play 'chicken': it needs all agents to share one reward, and here they differ
    """


class LearnerError(RuntimeError):
    """A learner's code failed, or cannot be compiled. The message quotes the line.

    Examples
    --------
    >>> from heaters_lib import agents, envs, train
    >>> class Careless(agents.QLearning):
    ...     def learn(self, step):
    ...         self.q[step.state, step.action + 1] += step.reward
    >>> try:
    ...     train(envs.chicken(), Careless(), episodes=1)
    ... except agents.LearnerError as error:
    ...     print(error)
    Careless.learn failed in run 0, episode 0, step ...: IndexError: index 2 is out of bounds ...
        self.q[step.state, step.action + 1] += step.reward
    """

    @classmethod
    @public
    def at(cls, method: Callable[..., Any], message: str) -> Self:
        """Make an error that points to a method.

        Parameters
        ----------
        method : function
            The method that is at fault.
        message : str
            What is wrong with it.

        Returns
        -------
        LearnerError
            Its message ends with the method's file and first line.

        Examples
        --------
        >>> from heaters_lib import agents
        >>> print(agents.LearnerError.at(agents.QLearning.learn, "Look here"))
        Look here
          File "...q_learning.py", line ...
            def learn(self, step: Step) -> None:
        """
        code = inspect.unwrap(method).__code__
        return cls(message + quote(code.co_filename, code.co_firstlineno))


class NotANumber(LearnerError, ArithmeticError):
    """A learner's arithmetic has led to NaN."""


def quote(file: str, line: int) -> str:
    """A line of source, as a traceback shows it."""
    return f'\n  File "{file}", line {line}\n    {linecache.getline(file, line).strip()}'


@functools.cache
def observation_type(moment: str, sees: tuple[str, ...]) -> Any:
    """The named tuple for "acting" or "learning"."""
    sights = [OWN, *(sight for name, sight in SIGHTS.items() if name in sees)]
    fields = [field for sight in sights for field in getattr(sight, moment)]
    # Numba tells named tuples apart by name, so the name lists what is seen.
    name = "_".join(["Now" if moment == "acting" else "Step", *sorted(sees)])
    return namedtuple(name, fields)


def checked_action(action: Any, count: int, legal: Array | None = None, where: str = "") -> int:
    """The action, if it is one of the seat's, and is `legal` in the state that `where` describes."""
    if not isinstance(action, int | np.integer | np.bool_) or not 0 <= action < count:
        raise ValueError(f"act returned {action}, but the actions are the integers 0 to {count - 1}")
    if legal is not None and not legal[int(action)]:
        raise ValueError(
            f"act returned {action}, but in {where} its legal actions are {np.flatnonzero(legal).tolist()}. "
            "In start, seat.legal[state, action] says which are, as in np.where(seat.legal, 0.0, -np.inf)"
        )
    return int(action)


def one_for_each(learners: Any, seats: int) -> Lineup:
    """From a learner for each seat, or one for all."""
    lineup = (
        tuple(learners)
        if isinstance(learners, Sequence) and not isinstance(learners, str)
        else (learners,) * seats
    )
    for learner in lineup:
        if isinstance(learner, type) and issubclass(learner, Learner):
            raise TypeError(f"{learner.__name__} is a class: pass {learner.__name__}()")
        if not isinstance(learner, Learner):
            raise TypeError(
                f"{learner!r:.60} is not a learner: learners are like agents.QLearning(), and a class of "
                "your own must subclass agents.Learner"
            )
    if len(lineup) != seats:
        raise ValueError(f"The game has {seats} seats, but {len(lineup)} learners were given")
    return lineup
