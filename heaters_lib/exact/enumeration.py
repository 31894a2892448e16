"""Every pure stationary equilibrium of a small game, by trying all the policies of all agents but one."""

import math

import numpy as np
import xarray as xr

from heaters_lib.envs.criterion import Criterion
from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import as_policy
from heaters_lib.envs.masks import strides
from heaters_lib.exact.bellman import Model
from heaters_lib.exact.labelled import seen_by_solver
from heaters_lib.exact.markov_chains import levels
from heaters_lib.exact.policies import uniform_table
from heaters_lib.support.checks import Array, Probability, public

MOST_WORK = 10**9  # policies to try, times the entries of one decision process: some seconds
AT_ONCE = 10**6  # of those entries
TIE = 1e-11  # as a share of the values, and of the rewards that they are made of


@public
def pure_equilibria(
    game: MarkovGame, epsilon: Probability = 0, *, discount: Probability | None = None, informed: bool = False
) -> xr.Dataset:
    """List every pure stationary equilibrium of a small game, also among learners that explore.

    In a pure stationary policy, each agent has one action for each state. It is listed if no agent gains by
    deviating in any state, reachable or not, which makes it a Markov perfect equilibrium. A tie is no gain.
    There is no horizon.

    Parameters
    ----------
    game : MarkovGame
        The game, with any number of agents. With two agents and two actions each, it may have 17 states.
    epsilon : float
        The probability that an agent plays a uniformly random legal action in place of its own. A deviator
        explores too, so the answers are the greedy policies at which epsilon-greedy learners could rest.
    discount : float, optional
        The discount factor: by default the game's. It may be 1 if no state can come twice.
    informed : bool
        A game in which an agent sees less than the state is refused, unless this is True. The answer is then
        that of `game.fully_observed()`.

    Returns
    -------
    Dataset
        These variables, each with `equilibrium` as its first dimension, and the lowest sum of values first.
        There may be none.

        - `policy` [agent, state, action]: the probabilities without exploration, which are 0 or 1.
        - `value` [agent]: the discounted return from the start, exploration included.

    Raises
    ------
    ValueError
        If the game is too large, or has too many ties to list.

    See Also
    --------
    find_equilibria : Some equilibria of a larger game.
    stationary_equilibrium : One equilibrium, which may be mixed.

    Examples
    --------
    With one step of memory, patient prisoners who explore have three equilibria.

    >>> from heaters_lib import envs, exact
    >>> dilemma = envs.matrix_game([[1, -0.2], [1.5, 0]], [[1, 1.5], [-0.2, 0]])
    >>> game = dilemma.with_memory(past="random").replace(discount=0.8)
    >>> exact.recognise(game, exact.pure_equilibria(game, epsilon=0.1)).sel(agent=0).values.tolist()
    ['always defect', 'grim trigger', 'win-stay-lose-shift']
    """
    game = seen_by_solver(game, informed, "pure_equilibria")
    playable, states = game.mask.playable if game.mask else game.legal, game.n_states
    sizes = np.log10(playable.sum(axis=2)).sum(axis=1)
    last, work = int(sizes.argmax()), states**2 * (states + max(game.action_counts))
    if (tried := sizes.sum() - sizes[last]) + math.log10(work) > math.log10(MOST_WORK):
        raise ValueError(
            f"{game.name!r} is too large for pure_equilibria, which would try 10^{tried:.0f} policies in "
            f"{states:,} states. find_equilibria lists some equilibria of a larger game"
        )
    solver = _Responder(game, epsilon, discount)
    options = playable.copy()
    options[last] = np.arange(options.shape[2]) == 0
    counts, kept, room = options.sum(axis=2).ravel(), [], MOST_WORK // work
    ranked = np.argsort(~options, kind="stable")
    for first in range(0, total := counts.prod(), step := 1 + AT_ONCE // work):
        ranks = np.arange(first, min(total, first + step))[:, None] // strides(counts) % counts
        choices = np.take_along_axis(ranked[None], ranks.reshape(-1, *options.shape[:2], 1), axis=3)[..., 0]
        best = solver.best_actions(choices, last) & playable[last, :, : game.action_counts[last]]
        if (room := room - (best.sum(axis=2).prod(axis=1, dtype=float) - 1).sum()) < 0:
            raise ValueError(f"{game.name!r} has too many equally good actions for pure_equilibria to list")
        for state in range(states):  # a policy for each of the last agent's best responses
            copied, action = best[:, state].nonzero()
            choices, best = choices[copied], best[copied]
            choices[:, last, state] = action
        kept += [solver.stable(part) for part in np.split(choices, range(step, len(choices), step))]
    choices = np.concatenate(kept)
    payoffs = np.array([game.start @ solver.values(own[None])[0] for own in choices]).reshape(
        -1, game.n_agents
    )
    order = np.argsort(payoffs.sum(axis=1), kind="stable")
    around = xr.DataArray(order, dims="equilibrium")
    tables = np.eye(playable.shape[2])[choices[order, None]]
    policy = as_policy(game, tables, Criterion(None, discount), around=around)
    return xr.Dataset({"policy": policy, "value": (("equilibrium", "agent"), payoffs[order])})


class _Responder:
    """Works on many pure policies at once, as `choices` [policy, agent, state].

    Exploration is made part of the game: to choose an action there is to play it with probability 1 -
    epsilon.
    """

    def __init__(self, game: MarkovGame, epsilon: float, discount: float | None) -> None:
        model = Model.of(game, None, discount).unshared()
        if not model.stop_probability.all() and levels(model) is None:
            raise ValueError(
                "pure_equilibria needs a discount under 1, since a state of this game can come twice"
            )
        table = np.hstack([model.discounted_transitions.for_scipy().toarray(), model.rewards])
        table = table.reshape(game.n_states, *game.action_counts, -1)
        for agent, uniform in enumerate(uniform_table(game)):
            table = np.moveaxis(table, 1 + agent, 1)
            mean = np.einsum("sa,sa...->s...", uniform[:, : table.shape[1]], table)
            table = np.moveaxis((1 - epsilon) * table + epsilon * mean[:, None], 1, 1 + agent)
        self.gamma_p, self.rewards = table[..., : game.n_states], table[..., game.n_states :]
        self.states = np.arange(game.n_states)

    def values(self, choices: Array) -> Array:
        """[policy, state, agent]."""
        played = self.states, *choices.swapaxes(0, 1)
        return np.linalg.solve(np.eye(len(self.states)) - self.gamma_p[played], self.rewards[played])

    def stable(self, choices: Array) -> Array:
        """The policies in which every action is among its agent's best."""
        for agent in range(choices.shape[1]):
            best = self._unbeaten(choices, agent)[1]
            choices = choices[np.take_along_axis(best, choices[:, agent, :, None], axis=2).all(axis=(1, 2))]
        return choices

    def best_actions(self, choices: Array, agent: int) -> Array:
        """[policy, state, action]: whether a best response may play it. This is policy iteration."""
        choices, open_ = choices.copy(), np.arange(len(choices))
        best = np.zeros((len(choices), len(self.states), self.rewards.shape[1 + agent]), bool)
        while len(open_):
            q, best[open_] = self._unbeaten(choices[open_], agent)
            stays = np.take_along_axis(best[open_], choices[open_, agent, :, None], axis=2)[..., 0]
            choices[open_, agent] = np.where(stays, choices[open_, agent], q.argmax(axis=2))
            open_ = open_[~stays.all(axis=1)]
        return best

    def _unbeaten(self, choices: Array, agent: int) -> tuple[Array, Array]:
        """The agent's Q [policy, state, action] if all then keep to the policy, and where it is highest."""
        actions = list(choices.swapaxes(0, 1)[..., None])
        actions[agent] = np.arange(self.rewards.shape[1 + agent]) + 0 * actions[agent]
        played, values = (self.states[:, None], *actions), self.values(choices)[..., agent]
        q = self.rewards[..., agent][played] + np.einsum("psat,pt->psa", self.gamma_p[played], values)
        sizes = np.abs(values) + np.abs(self.rewards[(self.states, *choices.swapaxes(0, 1), agent)])
        return q, q >= q.max(axis=2, keepdims=True) - TIE * sizes.max(axis=1)[:, None, None]
