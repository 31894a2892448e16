"""A game as a PettingZoo `ParallelEnv`, which can also score policies from outside."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np
import xarray as xr
from gymnasium import spaces
from pettingzoo import ParallelEnv
from pydantic import SkipValidation

from heaters_lib import exact
from heaters_lib.envs.criterion import DEFAULT_STEPS
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.stepper import Seed
from heaters_lib.policies import legal_for, moves_of
from heaters_lib.support.checks import (
    Array,
    Count,
    Index,
    checked_on_failure,
    fault,
    not_distributions,
    public,
)

ByAgent = dict[str, Any]
Observation = Array | np.int64
Policy = Callable[[Any], Any]  # from an observation to an action, or to the probability of each
Policies = Policy | Mapping[str, Policy]
LEAST_QUESTIONS = 40  # asked of a policy in all, so that one which samples is found out even in one state


class _Actions(spaces.Discrete):
    """Unless `sample` is given a mask, it draws among the actions that are legal now."""

    legal: Array | None = None

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        if probability is not None:
            return super().sample(mask, probability)
        return super().sample(self.legal if mask is None else mask)


class GameEnv(ParallelEnv):
    """A game as a PettingZoo `ParallelEnv`, for the agents "agent_0", "agent_1", and so on, in seat order.

    All agents act at once, and all leave together at the end of an episode. Until `reset` is given a seed,
    the environment draws from the system's randomness, so its copies differ.

    In a game with turns or illegal moves, an observation is a dict of the "observation" itself and an
    "action_mask", which has a 1 for each legal action. An agent whose mask is all 0 does not move: its action
    is ignored, and may be left out. `action_space(agent).sample()` draws a legal action.

    Parameters
    ----------
    game : MarkovGame
        The game to play.
    steps : int, optional
        An episode is truncated after so many steps. By default they are the game's own, or else 500.
    observation : "one_hot" or "index"
        How an agent is handed the state or, in an observed game, its own observation: as a one-hot `Box` of
        float32, or as a `Discrete` number.
    render_mode : "ansi", optional
        With "ansi", `render` gives the label of the state.

    Examples
    --------
    >>> from heaters_lib import envs, pettingzoo
    >>> env = pettingzoo.parallel_env(envs.prisoners_dilemma(), steps=10)
    >>> observations, infos = env.reset(seed=0)
    >>> total = 0
    >>> while env.agents:
    ...     observations, rewards, terminations, truncations, infos = env.step({"agent_0": 1, "agent_1": 0})
    ...     total += rewards["agent_0"]
    >>> total
    50.0
    """

    @public
    def __init__(
        self,
        game: MarkovGame,
        steps: Count | None = None,
        observation: Literal["one_hot", "index"] = "one_hot",
        render_mode: Literal["ansi"] | None = None,
    ) -> None:
        self.game, self.steps, self.render_mode = game, steps or game.steps or DEFAULT_STEPS, render_mode
        self.metadata = {"name": game.name, "render_modes": ["ansi"], "is_parallelizable": True}
        self.possible_agents = names = [f"agent_{seat}" for seat in range(game.n_agents)]
        self.agents: list[str] = []
        self._stepper, self._elapsed, self._one_hot = game.env(), 0, observation == "one_hot"
        self.state_space = self._space(game.n_states)
        self.observation_spaces = dict(zip(names, map(self._space, game.observation_counts), strict=True))
        self.action_spaces: ByAgent = dict(
            zip(names, map(_Actions if game.mask else spaces.Discrete, game.action_counts), strict=True)
        )
        for name, count in zip(names, game.action_counts, strict=True) if game.mask else ():
            parts = {
                "observation": self.observation_spaces[name],
                "action_mask": spaces.Box(0, 1, (count,), np.int8),
            }
            self.observation_spaces[name] = spaces.Dict(parts)

    @checked_on_failure
    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """Give the space of one agent's observations.

        Parameters
        ----------
        agent : str
            The agent's name, such as "agent_0".

        Returns
        -------
        gymnasium.spaces.Space
            A one-hot `Box`, or `Discrete` if the environment was made with `observation="index"`.

        Examples
        --------
        >>> from heaters_lib import envs, pettingzoo
        >>> env = pettingzoo.parallel_env(envs.heaters(), observation="index")
        >>> env.observation_space("agent_0")
        Discrete(20)
        """
        return self.observation_spaces[agent]

    @checked_on_failure
    def action_space(self, agent: str) -> spaces.Space[Any]:
        """Give the space of one agent's actions.

        Parameters
        ----------
        agent : str
            The agent's name, such as "agent_0".

        Returns
        -------
        gymnasium.spaces.Discrete
            The numbers of its actions, in the order of `game.actions[seat]`.

        Examples
        --------
        >>> from heaters_lib import envs, pettingzoo
        >>> env = pettingzoo.parallel_env(envs.heaters(), observation="index")
        >>> env.action_space("agent_0")
        Discrete(2)
        """
        return self.action_spaces[agent]

    @public
    def reset(self, seed: Seed = None, options: Mapping[Any, Any] | None = None) -> tuple[ByAgent, ByAgent]:
        """Start an episode.

        Parameters
        ----------
        seed : int, optional
            Restarts the random stream. Without one, the stream goes on.
        options : dict, optional
            Part of PettingZoo's interface, and ignored.

        Returns
        -------
        observations : dict
            Each agent's first observation.
        infos : dict
            An empty dict for each agent.

        Examples
        --------
        >>> from heaters_lib import envs, pettingzoo
        >>> env = pettingzoo.parallel_env(envs.heaters(), observation="index")
        >>> observations, infos = env.reset(seed=0)
        >>> print(observations["agent_0"])
        9
        """
        seen, self._elapsed = self._stepper.reset(seed), 0
        self.agents = list(self.possible_agents)
        return self._observations(seen), {agent: {} for agent in self.agents}

    @checked_on_failure
    def step(self, actions: SkipValidation[Mapping[str, Any]]) -> tuple[ByAgent, ...]:
        """Play one joint action.

        Parameters
        ----------
        actions : dict
            For each agent's name, the number of its action.

        Returns
        -------
        observations : dict
            Each agent's next observation.
        rewards : dict
            Each agent's reward.
        terminations : dict
            For each agent, whether the game reached a terminal outcome.
        truncations : dict
            For each agent, whether the episode was cut off after `steps` steps without one.
        infos : dict
            An empty dict for each agent.

        Examples
        --------
        >>> from heaters_lib import envs, pettingzoo
        >>> env = pettingzoo.parallel_env(envs.prisoners_dilemma())
        >>> observations, infos = env.reset()
        >>> env.step({"agent_0": 0, "agent_1": 1})[1]
        {'agent_0': 0.0, 'agent_1': 5.0}
        """
        agents = self.agents
        if not agents:
            raise RuntimeError("No episode is under way: call reset() first")
        if self.game.mask and isinstance(actions, Mapping):
            actions = dict.fromkeys(set(agents) - set(self._movers())) | dict(actions)
        seen, rewards, terminal = self._stepper.step(self._by_seat(actions, "actions"))
        self._elapsed += 1
        truncated = self._elapsed >= self.steps and not terminal
        if terminal or truncated:
            self.agents = []
        paid = dict(zip(agents, rewards.tolist(), strict=True))
        terminations, truncations = dict.fromkeys(agents, terminal), dict.fromkeys(agents, truncated)
        observations = self._observations(seen)
        for own in observations.values() if terminal and self.game.mask else ():
            own["action_mask"][:] = 0
        return observations, paid, terminations, truncations, {agent: {} for agent in agents}

    def state(self) -> Observation:
        """Give the true state, even in a game whose agents see less, as for a centralised critic.

        Returns
        -------
        ndarray or int
            The state, one-hot or as a number, like the observations.

        Examples
        --------
        >>> from heaters_lib import envs, pettingzoo
        >>> env = pettingzoo.parallel_env(envs.heaters(), observation="index")
        >>> observations, infos = env.reset()
        >>> print(env.state())
        9
        """
        return self._encoded(self._current(), self.game.n_states)

    def render(self) -> str | None:
        """Give the label of the state, as text.

        Returns
        -------
        str or None
            The label, or None unless the environment was made with `render_mode="ansi"`. A final position
            that play never goes on from is no state of a game from `from_step`, so the one before it is
            given.

        Examples
        --------
        >>> from heaters_lib import envs, pettingzoo
        >>> env = pettingzoo.parallel_env(envs.grid_game(), render_mode="ansi")
        >>> observations, infos = env.reset()
        >>> env.render()
        '((2, 0), (2, 2))'
        """
        return str(self.game.states[self._current()]) if self.render_mode else None

    @checked_on_failure
    def observation_of(self, state: Index, seat: Index = 0) -> Observation | dict[str, Any]:
        """Encode a state, or an observation, as an agent would be handed it.

        Parameters
        ----------
        state : int
            The number of the state or, in an observed game, of the seat's observation.
        seat : int
            The agent's number, from 0.

        Returns
        -------
        ndarray, int or dict
            An element of that agent's observation space.

        Examples
        --------
        >>> from heaters_lib import envs, pettingzoo
        >>> pettingzoo.parallel_env(envs.ecological_public_good()).observation_of(1)
        array([0., 1.], dtype=float32)
        """
        counts = self.game.observation_counts
        if seat not in range(len(counts)) or state not in range(counts[seat]):
            raise ValueError(f"There is no state {state} for seat {seat}: the seats have {counts}")
        return self._handed(state, seat)

    @public
    def tabulate(self, policies: Policies) -> xr.DataArray:
        """Turn policies from outside, such as trained networks, into a table of probabilities.

        Parameters
        ----------
        policies : function or dict
            A function from one observation to an action, or to the probability of each action. Give one for
            all agents, or a dict with one for each agent's name. It is asked about every observation at least
            twice, and refused if its answers differ, as they may if it samples or has a memory.

        Returns
        -------
        DataArray
            Probabilities [agent, state, action], for anything in `exact`, or for `agents.Fixed`.

        Examples
        --------
        >>> from heaters_lib import envs, pettingzoo
        >>> env = pettingzoo.parallel_env(envs.heaters(), observation="index")
        >>> table = env.tabulate(lambda degree: int(degree < 12))  # a thermostat: action 1 is on
        >>> table.values[0, 11:13]
        array([[0., 1.],
               [1., 0.]])
        """
        if callable(policies):
            policies = dict.fromkeys(self.possible_agents, policies)
        table = exact.uniform_policy(self.game)
        for seat, policy in enumerate(self._by_seat(policies, "policies")):
            count = self.game.action_counts[seat]
            for state in np.flatnonzero(moves_of(self.game, seat)).tolist():
                label = self.game.observations[seat][state]
                try:
                    table.values[seat, state, :count] = self._ask(policy, state, seat)
                except Exception as error:
                    error.add_note(f"In the policy of {self.possible_agents[seat]}, in state {label!r}")
                    raise
        return table

    @public
    def evaluate(self, policies: Policies) -> dict[str, float]:
        """Compute the expected return of policies from outside exactly, without playing test episodes.

        Parameters
        ----------
        policies : function or dict
            A function from one observation to an action, or to the probability of each action. Give one for
            all agents, or a dict with one for each agent's name. It is asked about every observation at least
            twice, and refused if its answers differ, as they may if it samples or has a memory.

        Returns
        -------
        dict
            For each agent's name, its expected undiscounted return in one episode of this environment.

        Examples
        --------
        >>> from heaters_lib import envs, pettingzoo
        >>> env = pettingzoo.parallel_env(envs.prisoners_dilemma(), steps=10)
        >>> env.evaluate({"agent_0": lambda seen: 1, "agent_1": lambda seen: [0.5, 0.5]})
        {'agent_0': 30.0, 'agent_1': 5.0}
        """
        returns = exact.evaluate(self.game, self.tabulate(policies), self.steps)
        return dict(zip(self.possible_agents, returns.tolist(), strict=True))

    def _ask(self, policy: Policy, state: int, seat: int) -> Array:
        count, rows = self.game.action_counts[seat], self.game.observation_counts[seat]
        times = max(2, -(-LEAST_QUESTIONS // rows))
        first, *again = (_probabilities(policy(self._handed(state, seat)), count) for _ in range(times))
        if np.abs(again - first).max() > 1e-5:
            raise ValueError(
                "The policy gave two answers to one observation. If it samples, return the probabilities "
                "instead; if it has a memory, it has no exact value here"
            )
        for action in np.flatnonzero(first * ~legal_for(self.game, seat)[state])[:1]:
            raise ValueError(f"The policy gives weight to action {action}, which its action_mask rules out")
        return first

    def _by_seat(self, given: Any, what: str) -> list[Any]:
        if not isinstance(given, Mapping) or given.keys() != set(self.possible_agents):
            got = list(given) if isinstance(given, Mapping) else type(given).__name__
            raise ValueError(f"{what} should be a dict with the keys {self.possible_agents} (got {got})")
        return [given[agent] for agent in self.possible_agents]

    def _current(self) -> int:
        if self._stepper.reached is None:
            raise RuntimeError("There is no state yet: call reset() first")
        return self._stepper.reached

    def _observations(self, seen: Any) -> ByAgent:
        each = seen if self.game.views else [seen] * self.game.n_agents
        handed: ByAgent = {
            agent: self._handed(each[seat], seat) for seat, agent in enumerate(self.possible_agents)
        }
        for agent, own in handed.items() if self.game.mask else ():
            self.action_spaces[agent].legal = own["action_mask"].copy()
        return handed

    def _movers(self) -> list[str]:
        legal = self.game.legal[:, self._current()]
        return [agent for agent, own in zip(self.possible_agents, legal, strict=True) if own.any()]

    def _handed(self, number: int, seat: int) -> Observation | dict[str, Any]:
        seen = self._encoded(number, self.game.observation_counts[seat])
        if not self.game.mask:
            return seen
        return {"observation": seen, "action_mask": legal_for(self.game, seat)[number].astype(np.int8)}

    def _encoded(self, number: int, count: int) -> Observation:
        return np.eye(1, count, number, np.float32)[0] if self._one_hot else np.int64(number)

    def _space(self, states: int) -> spaces.Space[Any]:
        return spaces.Box(0, 1, (states,), np.float32) if self._one_hot else spaces.Discrete(states)


def _probabilities(answer: Any, count: int) -> Array:
    try:
        values = np.array(answer, dtype=float).ravel()
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.size == 1 and values[0] in range(count):
        return np.eye(count)[int(values[0])]
    if values.size != count:
        wanted = f"an action from 0 to {count - 1}, or {count} probabilities"
        raise ValueError(f"A policy returns {wanted} (got {answer!r:.80})")
    if not_distributions(values):
        raise ValueError(f"The policy's probabilities {fault(values)}; logits need a softmax first")
    return values
