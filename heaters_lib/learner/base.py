"""What a learner is: settings, four methods, and a declaration of what it sees."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import InstanceOf

from heaters_lib.envs.game import MarkovGame
from heaters_lib.learner.about import About, references
from heaters_lib.learner.seat import Seat
from heaters_lib.learner.sights import SIGHTS, Now, Step
from heaters_lib.support import docstrings
from heaters_lib.support.checks import Array, Probability, suggestion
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
    about: ClassVar[About | None] = None
    _playable: ClassVar[Any] = None  # [state, action] in a game with a mask, for built-in learners

    gamma: Discount = None

    def start(self, seat: Seat) -> None:
        """Assign the tables of one run to `self`.

        This is ordinary Python. Tables are numbers and arrays, with any names, whose sizes and types are then
        fixed: write `0.0` for a number that will hold fractions. A result holds each table that learning
        changed, under a name such as `agent0_q`. All runs get copies of the same tables, unless this reads
        `seat.run` or draws from `seat.generator()`.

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

    def act(self, now: Now) -> int:
        """Choose an action, exploration included. This method is compiled.

        In a game with turns, play goes on past the cut of an episode while another seat waits to learn from
        its move. `now.step` is then `now.horizon` or more, and no `learn` follows. So keep records in
        `learn`.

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

    def learn(self, step: Step) -> None:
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
            cls.__doc__ = docstrings.with_section(cls, "References", f"{written}\n\n{references(about)}")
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
