"""A game as a PettingZoo `AECEnv`, in which only the agents whose turn it is are asked to act."""

from collections.abc import Mapping
from typing import Any, Literal

from pettingzoo import AECEnv

from heaters_lib.envs.game import MarkovGame
from heaters_lib.pettingzoo.parallel import GameEnv
from heaters_lib.support.checks import Count, public


@public
def env(
    game: MarkovGame,
    steps: Count | None = None,
    observation: Literal["one_hot", "index"] = "one_hot",
    render_mode: Literal["ansi"] | None = None,
) -> AECEnv:
    """Make a turn-based PettingZoo environment, in which one agent acts at a time.

    Only an agent whose turn it is gets selected. Where several move at once they are asked in seat order, and
    none sees what the others chose until all have.

    Parameters
    ----------
    game : MarkovGame
        The game to play.
    steps : int, optional
        An episode is truncated after so many steps of the game. By default they are its own, or else 500.
    observation : "one_hot" or "index"
        How an agent is handed what it sees, as in `GameEnv`.
    render_mode : "ansi", optional
        With "ansi", `render` gives the label of the state.

    Returns
    -------
    pettingzoo.AECEnv
        The environment. It also has the methods `evaluate`, `tabulate` and `observation_of` of `GameEnv`.

    Examples
    --------
    >>> from heaters_lib import envs, pettingzoo
    >>> env = pettingzoo.env(envs.prisoners_dilemma(), steps=1)
    >>> env.reset(seed=0)
    >>> for agent in env.agent_iter():
    ...     observation, reward, terminated, truncated, info = env.last()
    ...     print(agent, reward)
    ...     env.step(None if terminated or truncated else 1)
    agent_0 0.0
    agent_1 0.0
    agent_0 1.0
    agent_1 1.0
    """
    return TurnBasedEnv(GameEnv(game, steps, observation, render_mode))


class TurnBasedEnv(AECEnv):
    """Collects the actions of those who move, and then steps the parallel environment."""

    def __init__(self, parallel: GameEnv) -> None:
        self._parallel, self.game, self.render_mode = parallel, parallel.game, parallel.render_mode
        self.metadata = parallel.metadata | {"is_parallelizable": not parallel.game.mask}
        self.possible_agents, self.state_space = parallel.possible_agents, parallel.state_space
        self.agents: list[str] = []
        self.observation_spaces, self.action_spaces = parallel.observation_spaces, parallel.action_spaces
        self.evaluate, self.tabulate = parallel.evaluate, parallel.tabulate
        self.observation_of = parallel.observation_of

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[Any, Any] | None = None) -> None:
        self._seen, self.infos = self._parallel.reset(seed, options)
        self.agents = list(self.possible_agents)
        self.rewards, self._cumulative_rewards = (dict.fromkeys(self.agents, 0.0) for _ in range(2))
        self.terminations, self.truncations = (dict.fromkeys(self.agents, False) for _ in range(2))
        self._actions: dict[str, Any] = {}
        self._skip_agent_selection, self.agent_selection = None, self._parallel._movers()[0]

    def observe(self, agent: str) -> Any:
        return self._seen[agent]

    def step(self, action: Any) -> None:
        if not self.agents:
            raise RuntimeError("No episode is under way: call reset() first")
        agent, parallel = self.agent_selection, self._parallel
        if self.terminations[agent] or self.truncations[agent]:
            return self._was_dead_step(action)
        self._actions[agent] = parallel._stepper._checked(self.possible_agents.index(agent), action)
        self.rewards, self._cumulative_rewards[agent] = dict.fromkeys(self.agents, 0.0), 0.0
        if len(self._actions) == len(parallel._movers()):
            self._seen, self.rewards, self.terminations, self.truncations, self.infos = parallel.step(
                self._actions
            )
            self._actions = {}
        self.agent_selection = (parallel._movers() if parallel.agents else self.agents)[len(self._actions)]
        self._accumulate_rewards()

    def state(self) -> Any:
        return self._parallel.state()

    def render(self) -> str | None:
        return self._parallel.render()

    def close(self) -> None:
        """There is nothing to release."""
