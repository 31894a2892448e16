"""The one game type: how to build one, how to change one, and what to ask of one."""

import dataclasses
import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, InstanceOf, SkipValidation

from heaters_lib.envs import display, outcomes, remembering
from heaters_lib.envs.lotteries import MANY_OUTCOMES, with_lotteries
from heaters_lib.envs.masks import Legal
from heaters_lib.envs.stepper import Seed, Stepper
from heaters_lib.envs.tables import GameTables
from heaters_lib.envs.views import Observe, View
from heaters_lib.support import checks
from heaters_lib.support.checks import Array, Count, Index, Numbers, Probability, checked_on_failure, public

_OBSERVED = ", observed"
Memory = Annotated[Index, Field(le=20)]
States = InstanceOf[Iterable[Hashable]]  # handed on as they came: pydantic would rebuild a named tuple
Actions = SkipValidation[Sequence[Sequence[Hashable]]]  # `outcomes.action_labels` has the better message


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class MarkovGame(GameTables):
    """A finite stochastic game, or Markov game: what `train` samples and `exact` solves.

    At each step all agents see the state, and each chooses an action. That joint action leads at random to
    an outcome: a next state, a reward for each agent, and perhaps the end of the episode. With one agent
    this is a Markov decision process (MDP), and with one state a repeated matrix game. A game may also say
    which actions are `legal` in each state, and so let the agents take turns.

    Do not call this class. Build a game with one of these:

    - `MarkovGame.from_step`, from a Python function that describes one step. It is usually the easiest.
    - `MarkovGame.from_arrays`, from arrays of transition probabilities and rewards.
    - `matrix_game`, from a table of payoffs for each player.

    A game is immutable: `replace`, `with_memory`, `observed` and `restarting` give changed copies.
    Learners, policies and results refer to states and actions by number, counted from 0. An agent's own
    number is called its seat.

    Attributes
    ----------
    states : tuple
        The label of each state. `game.states.index(label)` is a state's number.
    actions : tuple of tuples
        For each agent, the label of each of its actions.
    start : ndarray
        The probability [state] that an episode starts there.
    discount : float
        The discount factor. Learners use it where their `gamma` is None, and `exact` where there is no
        horizon.
    steps : int or None
        The length of an episode, if the game has one of its own. It is the default of `train` and `exact`.
    name : str
        What the game is called in results and messages.
    settings : dict
        The constants that the game was built with, as plain data. Results record them.
    probabilities, next_states, terminal : ndarray
        For each [outcome]: its probability, the number of its next state, and whether it ends the episode.
        The outcomes of all states and joint actions lie end to end, and `outcomes` finds those of one pair.
        A next state from `n_states` on is yet to be drawn, from one of the `lotteries`.
    rewards : ndarray
        The rewards [outcome, agent].
    offsets, blocks, views : ndarray, ndarray, tuple
        The index that `outcomes` reads, and each seat's view of the state in an `observed` game.
    mask, lotteries : object or None
        How the library keeps `legal`, and the distributions of next states that `step` gave as a dict.

    References
    ----------
    Shapley (1953). Stochastic games. Proceedings of the National Academy of Sciences 39(10).

    Littman (1994). Markov games as a framework for multi-agent reinforcement learning. ICML.

    Examples
    --------
    Two people win 1 each if they push a door together, which ends the episode.

    >>> from heaters_lib import envs, exact
    >>> def step(state, actions):
    ...     if actions == ("push", "push"):
    ...         yield 1.0, state, (1, 1), True  # probability, next state, rewards, the end
    ...     else:
    ...         yield 1.0, state, (0, 0)
    >>> game = envs.MarkovGame.from_step(step, start="shut", actions=[["wait", "push"]] * 2, name="door")
    >>> game
    <MarkovGame door: cooperative, 1 state, 2 x 2 actions, discount 0.9>
    >>> exact.evaluate(game, exact.uniform_policy(game), steps=1)
    array([0.25, 0.25])
    """

    @classmethod
    @public
    def from_step(
        cls,
        step: outcomes.StepFunction,
        start: SkipValidation[Hashable | Mapping[Any, float]],
        actions: Actions,
        discount: Probability = 0.9,
        *,
        legal: Legal | None = None,
        steps: Count | None = None,
        states: States = (),
        max_states: Annotated[float, Field(ge=1, allow_inf_nan=True)] = 100_000,
        name: str = "game",
        settings: Mapping[Any, Any] | None = None,
    ) -> "MarkovGame":
        """Build a game from a Python function that describes one step.

        The states are found by following the function's outcomes from the start, so you need not list them.

        Parameters
        ----------
        step : function
            `step(state, actions)` is given a state and a tuple with each agent's action, as labels. It
            yields every possible outcome as `(probability, next_state, rewards)`, with one reward for each
            agent, and with a fourth item `True` if that outcome ends the episode. The probabilities must
            sum to 1, within 1e-6. The function itself draws nothing at random. A next state that is drawn
            afresh, as private values are, may be a dict `{state: probability}`, which is stored only once.
        start : hashable or dict
            The first state, or a dict `{state: probability}`. A state is any hashable value, such as a
            number, a string or a tuple.
        actions : list of lists
            For each agent, the labels of its actions, as in `[["off", "on"]] * 2`.
        discount : float
            The discount factor, from 0 to 1. Learners use it where their `gamma` is None. It applies at every
            step, whoever moves, so give 1 for a board or card game in which only the result counts.
        legal : function, optional
            `legal(state, seat)` returns a list of the labels that this seat may play in this state. If the
            list is empty the seat does not move, and `step` gets None as its action. Any seats may move at
            once, but one must. By default every action is always legal.
        steps : int, optional
            The length of an episode, if that is part of the game. It is then the default of `train` and
            `exact`.
        states : iterable, optional
            States to number first, in this order, even if play never reaches them. The others are numbered
            as they are found.
        max_states : int
            A game that reaches more states is refused, which stops a search that would never end. There is
            also a fixed limit of five million pairs of a state and a legal joint action.
        name : str
            What to call the game in results and messages.
        settings : dict, optional
            The constants that the game was built with, for results to record.

        Returns
        -------
        MarkovGame
            The game, for `train` and `exact`. Its `states` are those that were found.

        See Also
        --------
        from_arrays : The same, from arrays.

        Examples
        --------
        Two boats share a lake. A net lands one fish, what is left may breed, and the last fish ends the game.

        >>> from heaters_lib import envs, exact
        >>> def step(fish, nets):
        ...     catch = [int(net == "cast") for net in nets]
        ...     left = fish - sum(catch)
        ...     if left <= 0:
        ...         yield 1.0, 0, catch, True
        ...     else:
        ...         yield 0.6, min(left + 1, 6), catch
        ...         yield 0.4, left, catch
        >>> lake = envs.MarkovGame.from_step(step, start=6, actions=[["wait", "cast"]] * 2, steps=20)
        >>> lake.states
        (6, 5, 4, 3, 2, 1)
        >>> print(f"{exact.team_optimum(lake):.1f}")
        17.8

        Two players take turns to remove one or two of four sticks, and whoever takes the last one wins.

        >>> def legal(state, seat):
        ...     sticks, mover = state
        ...     return [1, 2][:sticks] if seat == mover else []
        >>> def step(state, taken):
        ...     sticks, mover = state
        ...     left, win = sticks - taken[mover], [(1, -1), (-1, 1)][mover]
        ...     yield 1.0, (left, 1 - mover), (0, 0) if left else win, left == 0
        >>> nim = envs.MarkovGame.from_step(step, (4, 0), [[1, 2]] * 2, discount=1, legal=legal)
        >>> exact.minimax_iteration(nim).value
        1.0
        """
        fields = outcomes.from_step(step, start, outcomes.action_labels(actions), states, max_states, legal)
        return cls(**fields, discount=discount, steps=steps, name=name, settings=settings or {})

    @classmethod
    @public
    def from_arrays(
        cls,
        transitions: Numbers,
        rewards: Numbers,
        start: Numbers,
        terminal: Numbers | None = None,
        discount: Probability = 0.9,
        *,
        legal: SkipValidation[ArrayLike | None] = None,
        steps: Count | None = None,
        states: States | None = None,
        actions: Actions | None = None,
        name: str = "game",
        settings: Mapping[Any, Any] | None = None,
    ) -> "MarkovGame":
        """Build a game from arrays of transition probabilities and rewards.

        Parameters
        ----------
        transitions : array
            Probabilities [state, a1, ..., an, next state], with an axis for each agent's action. Along the
            last axis they must sum to 1, within 1e-6.
        rewards : array
            Rewards [agent, state, a1, ..., an, next state]. Give length 1 to an axis on which they do not
            depend. Leading axes may be left out, so a single axis is the next state's. A shape that could be
            read in two ways is refused, with the index that would settle it.
        start : array
            The probability [state] that an episode starts there.
        terminal : array of bool, optional
            For each state, whether entering it ends the episode; its own transitions may then be all zero.
            It may also be shaped like `transitions`. By default nothing ends an episode.
        discount : float
            The discount factor, from 0 to 1. Learners use it where their `gamma` is None.
        legal : array of bool, optional
            Whether each action may be played, [agent, state, action]. An agent with no legal action in a
            state does not move there, and the other arrays are read at its action 0. Their entries for
            illegal actions are ignored. By default every action is always legal.
        steps : int, optional
            The length of an episode, if that is part of the game. It is then the default of `train` and
            `exact`.
        states : iterable, optional
            A label for each state. By default it is the state's number.
        actions : list of lists, optional
            For each agent, the labels of its actions. By default they are the actions' numbers.
        name : str
            What to call the game in results and messages.
        settings : dict, optional
            The constants that the game was built with, for results to record.

        Returns
        -------
        MarkovGame
            The game, for `train` and `exact`. It holds copies of the arrays.

        See Also
        --------
        from_step : The same, from a function.

        Examples
        --------
        Whatever the two agents do, a fair coin sets the next state, and both are paid 1 for heads.

        >>> import numpy as np
        >>> from heaters_lib import envs, exact
        >>> transitions = np.full((2, 3, 3, 2), 0.5)  # [state, a1, a2, next state]
        >>> coin = envs.MarkovGame.from_arrays(transitions, [1, 0], start=[1, 0], states=["heads", "tails"])
        >>> exact.evaluate(coin, exact.uniform_policy(coin), steps=10)
        array([5., 5.])
        """
        fields = outcomes.from_arrays(transitions, rewards, False if terminal is None else terminal, legal)
        labels = {"states": states, "actions": actions, "settings": settings, "start": start}
        fields |= {field: given for field, given in labels.items() if given is not None}
        return cls(**fields, discount=discount, steps=steps, name=name)

    @public
    def replace(self, **changes: Any) -> "MarkovGame":
        """Copy the game, with some of its attributes changed.

        Parameters
        ----------
        **changes : keywords
            New values for attributes, such as `discount`, `steps`, `name`, or `start`, which takes a
            probability for each state.

        Returns
        -------
        MarkovGame
            The changed copy, checked like a new game.

        Examples
        --------
        >>> from heaters_lib import envs
        >>> envs.chicken().replace(discount=0.95, steps=100)
        <MarkovGame chicken: general-sum, 1 state, 2 x 2 actions, discount 0.95, 100 steps>
        """
        checks.refuse_unknown("MarkovGame.replace", changes, self.__dataclass_fields__)
        return dataclasses.replace(self, **changes)

    @checked_on_failure
    def restarting(self) -> "MarkovGame":
        """Turn an episodic game into a continuing one, in which each ending leads back to the start.

        Returns
        -------
        MarkovGame
            A game with the same states and rewards, and no terminal outcome.

        Examples
        --------
        >>> from heaters_lib import envs
        >>> game = envs.small_soccer()
        >>> print(game.terminal.any(), game.restarting().terminal.any())
        True False
        """
        starts = np.flatnonzero(self.start)
        lotteries = with_lotteries(self.lotteries, self.states, [(starts, self.start[starts])])
        next_states, name = np.where(self.terminal, len(lotteries.offsets) - 2, self.next_states), self.name
        changes: Any = {"next_states": next_states, "terminal": np.zeros_like(self.terminal)}
        game = dataclasses.replace(self, **changes, lotteries=lotteries, name=f"{name}, restarting")
        is_large = len(starts) > 1 and self.terminal.sum() * len(starts) > MANY_OUTCOMES
        return game if self.lotteries or is_large else game._spelled_out()

    @public
    def with_memory(self, steps: Memory = 1, past: Literal["empty", "random"] = "empty") -> "MarkovGame":
        """Add the last joint actions to the state, so that agents can react to what the others did.

        This turns a matrix game into a repeated game in which tit-for-tat is a policy. The discount does not
        change, and a matrix game's is 0, at which nobody cares what follows: add `.replace(discount=0.95)`.

        Parameters
        ----------
        steps : int
            How many joint actions are remembered, up to 20. Every seat sees them.
        past : "empty" or "random"
            What an episode starts with: the empty past `()`, which fills step by step, or a full one, of
            which each is equally likely.

        Returns
        -------
        MarkovGame
            A game whose states are labelled `(state, past)`, or `past` alone if this game has one state.
            A past is a tuple of joint actions, the newest last, with None for a seat that did not move. Full
            pasts are numbered first, so in a matrix game with one step of memory a state has the number of
            its joint action. More than two million states are refused.

        Examples
        --------
        >>> from heaters_lib import envs
        >>> repeated = envs.prisoners_dilemma().with_memory().replace(discount=0.95)
        >>> repeated.n_states, repeated.states[1], repeated.states[-1]
        (5, (('cooperate', 'defect'),), ())
        """
        if not steps:
            return self
        name, settings = f"{self.name}, memory {steps}", {**self.settings, "memory": steps}
        fields = remembering.fields(self._spelled_out(), steps, past == "random")
        return dataclasses.replace(self, **fields, lotteries=None, name=name, settings=settings)

    @public
    def observed(self, observe: Observe) -> "MarkovGame":
        """Let each seat see only part of the state, which makes a partially observable stochastic game.

        Learners need no change: they and their policies get a row for each observation, in place of each
        state. A second call replaces the first.

        Parameters
        ----------
        observe : function
            `observe(state, seat)` is given a state's label, and returns what that seat sees: any hashable
            value or, for noise, a dict `{observation: probability}`. Each seat's noise is its own, and is
            drawn afresh at every step. Round an observation that is a sum of floats, or its last digit may
            give the state away. In a game with `legal`, a seat's observation must show what it may do.

        Returns
        -------
        MarkovGame
            The same game, whose `observations` list what each seat may see.

        See Also
        --------
        fully_observed : Undo this.

        Examples
        --------
        The first heater reads the temperature, and the second only feels whether it is cold.

        >>> from heaters_lib import envs
        >>> game = envs.heaters().observed(lambda degree, seat: degree if seat == 0 else degree < 14)
        >>> game.observation_counts, game.observations[1]
        ((20, 2), (False, True))
        """
        views = tuple(View.of(observe, self.states, seat) for seat in range(self.n_agents))
        return dataclasses.replace(self, views=views, name=f"{self.name.removesuffix(_OBSERVED)}{_OBSERVED}")

    @checked_on_failure
    def fully_observed(self) -> "MarkovGame":
        """Let every seat see the state, which undoes `observed`.

        Returns
        -------
        MarkovGame
            The same game, without private observations.

        Examples
        --------
        >>> from heaters_lib import envs
        >>> noisy = envs.heaters(thermometer_sd=0.5)
        >>> noisy.is_fully_observed, noisy.fully_observed().is_fully_observed
        (False, True)
        """
        name = self.name.removesuffix(_OBSERVED)
        return dataclasses.replace(self, views=(), name=name) if self.views else self

    @public
    def env(self, seed: Seed = None) -> Stepper:
        """Make an environment with `reset` and `step`, for a training loop of your own.

        Parameters
        ----------
        seed : int, optional
            Makes play repeatable. Without one, the system's randomness is used.

        Returns
        -------
        Stepper
            The environment. It steps in plain Python, so `train` is much faster.

        Examples
        --------
        >>> from heaters_lib import envs
        >>> env = envs.prisoners_dilemma().env(seed=0)
        >>> state = env.reset()
        >>> env.step([0, 1])  # the next state, the rewards, and whether the episode is over
        (0, array([0., 5.]), False)
        """
        return Stepper(self, seed)

    @checked_on_failure
    def sees_state(self, seat: Index) -> bool:
        """Tell whether one agent always knows the state.

        Parameters
        ----------
        seat : int
            The agent's number, from 0.

        Returns
        -------
        bool
            True unless `observed` has merged states for this seat, or added noise.

        Examples
        --------
        >>> from heaters_lib import envs
        >>> game = envs.heaters().observed(lambda degree, seat: degree if seat == 0 else degree < 14)
        >>> game.sees_state(0), game.sees_state(1)
        (True, False)
        """
        if not 0 <= seat < len(self.actions):
            raise ValueError(f"MarkovGame.sees_state: seat should be under {self.n_agents} (got {seat})")
        return not self.views or self.views[seat].shows_state

    @checked_on_failure
    def outcomes(self, state: Index, joint: Index) -> slice:
        """Find the possible outcomes of one joint action in one state.

        Parameters
        ----------
        state : int
            The state's number, which is `game.states.index(label)`.
        joint : int
            The joint action's number, which is `np.ravel_multi_index(actions, game.action_counts)`.

        Returns
        -------
        slice
            Where they lie in `probabilities`, `next_states`, `rewards` and `terminal`. An illegal joint
            action has none, and a seat that does not move counts as playing its action 0.

        Examples
        --------
        >>> from heaters_lib import envs
        >>> game = envs.climbing("partial")
        >>> middle = game.outcomes(0, 4)  # both play action 1 of 3
        >>> game.probabilities[middle], game.rewards[middle, 0]
        (array([0.5, 0.5]), array([14.,  0.]))
        """
        states, joints = self.n_states, math.prod(self.action_counts)
        if not (0 <= state < states and 0 <= joint < joints):
            raise ValueError(f"MarkovGame.outcomes: state should be under {states}, and joint under {joints}")
        row = self.blocks[state] * joints + joint
        return slice(self.offsets[row], self.offsets[row + 1])

    @checked_on_failure
    def expected(self, values: Numbers) -> Array:
        """Average a quantity over the outcomes of each state and joint action.

        Parameters
        ----------
        values : array
            The quantity [outcome, ...], in the order of `next_states` and `rewards`. If the game has
            `lotteries`, some of the former are not states; `transitions` says where they lead.

        Returns
        -------
        ndarray
            Its expectation [state, joint action, ...].

        Examples
        --------
        The expected next temperature at 12 degrees, with the heaters off and off, off and on, and so on:

        >>> from heaters_lib import envs
        >>> room = envs.heaters()
        >>> room.expected(room.next_states)[12].round(1)
        array([11.3, 12. , 12. , 12.8])
        """
        if np.shape(values)[:1] != self.terminal.shape:
            raise ValueError(f"MarkovGame.expected: values should hold {len(self.terminal)} outcomes' values")
        return self._by_state(self._row_means(np.asarray(values)), "A table")

    __repr__, _repr_html_ = display.as_text, display.as_html


MarkovGame.__signature__ = checks.plain_signature(MarkovGame)  # type: ignore[attr-defined]
