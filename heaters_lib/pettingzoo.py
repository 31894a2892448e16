"""Any game as a PettingZoo `ParallelEnv`. It needs the extra `pettingzoo`; see docs/pettingzoo.md."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np
import xarray as xr
from gymnasium import spaces
from pettingzoo import ParallelEnv

from heaters_lib import exact
from heaters_lib.envs.criterion import DEFAULT_STEPS
from heaters_lib.envs.game import MarkovGame
from heaters_lib.support.checks import Array, Count, fault, not_distributions, public

__all__ = ["GameEnv", "parallel_env"]

Policy = Callable[[Any], Any]  # from an observation to an action, or to the probability of each
LEAST_QUESTIONS = 40  # asked of a policy in all, so that one which samples is found out even in one state


class GameEnv(ParallelEnv):
    """Each agent observes its view of the state, and all leave together. Make one with `parallel_env`."""

    def __init__(self, game: MarkovGame, steps: int, observation: str, render_mode: str | None) -> None:
        self.game, self.steps, self.render_mode = game, steps, render_mode
        self.metadata = {"name": game.name, "render_modes": ["ansi"], "is_parallelizable": True}
        self.possible_agents = [f"agent_{seat}" for seat in range(game.n_agents)]
        self.agents: list[str] = []
        self._one_hot = observation == "one_hot"
        self.state_space = self._space(game.n_states)
        self.observation_spaces = dict(
            zip(self.possible_agents, map(self._space, game.observation_counts), strict=True)
        )
        self.action_spaces = dict(
            zip(self.possible_agents, map(spaces.Discrete, game.action_counts), strict=True)
        )
        self._stepper = game.env()
        self._elapsed = 0

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
        seen, self._elapsed = self._stepper.reset(seed), 0
        self.agents = list(self.possible_agents)
        return self._observations(seen), {agent: {} for agent in self.agents}

    def step(self, actions: Mapping[str, Any]) -> Any:
        agents = self.agents
        if not agents:
            raise RuntimeError("No episode is under way: call reset() first")
        seen, rewards, terminal = self._stepper.step(self._by_seat(actions, "actions"))
        self._elapsed += 1
        truncated = self._elapsed >= self.steps and not terminal
        if terminal or truncated:
            self.agents = []
        return (
            self._observations(seen),
            dict(zip(agents, rewards.tolist(), strict=True)),
            dict.fromkeys(agents, terminal),
            dict.fromkeys(agents, truncated),
            {agent: {} for agent in agents},
        )

    def state(self) -> Any:
        return self._encoded(self._current(), self.game.n_states)

    def render(self) -> str | None:
        return str(self.game.states[self._current()]) if self.render_mode else None

    def observation_of(self, state: int, seat: int = 0) -> Any:
        """What an agent is handed for the state, or the observation, of this number."""
        return self._encoded(state, self.game.observation_counts[seat])

    def tabulate(self, policies: Policy | Mapping[str, Policy]) -> xr.DataArray:
        """The table [agent, state, action] that `exact` takes, from one function or one for each agent."""
        if callable(policies):
            policies = dict.fromkeys(self.possible_agents, policies)
        table = exact.uniform_policy(self.game)
        for seat, policy in enumerate(self._by_seat(policies, "policies")):
            count = self.game.action_counts[seat]
            for state, label in enumerate(self.game.observations[seat]):
                try:
                    table.values[seat, state, :count] = self._ask(policy, state, seat)
                except Exception as error:
                    error.add_note(f"In the policy of {self.possible_agents[seat]}, in state {label!r}")
                    raise
        return table

    def evaluate(self, policies: Policy | Mapping[str, Policy]) -> dict[str, float]:
        """Each agent's exact expected return in one episode of this environment."""
        returns = exact.evaluate(self.game, self.tabulate(policies), self.steps)
        return dict(zip(self.possible_agents, returns.tolist(), strict=True))

    def _ask(self, policy: Policy, state: int, seat: int) -> Array:
        count = self.game.action_counts[seat]
        times = max(2, -(-LEAST_QUESTIONS // self.game.observation_counts[seat]))
        first, *again = (
            _probabilities(policy(self.observation_of(state, seat)), count) for _ in range(times)
        )
        if np.abs(again - first).max() > 1e-5:
            raise ValueError(
                "The policy gave two answers to one observation. If it samples, return the probabilities "
                "instead; if it has a memory, it has no exact value here"
            )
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

    def _observations(self, seen: Any) -> dict[str, Any]:
        return {
            agent: self.observation_of(seen[seat] if self.game.views else seen, seat)
            for seat, agent in enumerate(self.possible_agents)
        }

    def _encoded(self, number: int, count: int) -> Any:
        return np.eye(1, count, number, np.float32)[0] if self._one_hot else np.int64(number)

    def _space(self, states: int) -> spaces.Space[Any]:
        return spaces.Box(0, 1, (states,), np.float32) if self._one_hot else spaces.Discrete(states)


@public
def parallel_env(
    game: MarkovGame,
    steps: Count | None = None,
    observation: Literal["one_hot", "index"] = "one_hot",
    render_mode: Literal["ansi"] | None = None,
) -> GameEnv:
    """The game for agents "agent_0", "agent_1", ...; an episode is truncated after `steps`.

    By default they are the game's own, or else 500.
    """
    return GameEnv(game, steps or game.steps or DEFAULT_STEPS, observation, render_mode)


def _probabilities(answer: Any, count: int) -> Array:
    try:
        values = np.array(answer, dtype=float).ravel()
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.size == 1 and values[0] in range(count):
        return np.eye(count)[int(values[0])]
    if values.size != count:
        raise ValueError(
            f"A policy returns an action from 0 to {count - 1}, or {count} probabilities (got {answer!r:.80})"
        )
    if not_distributions(values):
        raise ValueError(f"The policy's probabilities {fault(values)}; logits need a softmax first")
    return values
