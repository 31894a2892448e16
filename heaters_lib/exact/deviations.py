"""Make one agent deviate from its policy for a step, and follow what comes after."""

import numpy as np
import xarray as xr

from heaters_lib.envs.game import MarkovGame
from heaters_lib.exact.average_reward import limits, without_end
from heaters_lib.exact.bellman import Model
from heaters_lib.exact.evaluation import values_under
from heaters_lib.exact.labelled import Profiles, Start, seen_by_solver, stationary
from heaters_lib.exact.policies import Profile
from heaters_lib.policies import Policy
from heaters_lib.support.checks import Array, Count, Index, public
from heaters_lib.support.memory import require_memory

_DIMS = {
    "actions": ("course", "step", "agent", "action"),
    "rewards": ("course", "step", "agent"),
    "back": ("course", "step"),
    "gain": ("agent",),
}


@public
def impulse_response(
    game: MarkovGame,
    policy: Policy,
    agent: Index = 0,
    action: Index | None = None,
    start: Start = None,
    length: Count = 15,
    *,
    informed: bool = False,
) -> xr.Dataset:
    """Make one agent deviate for one step, and follow the expected play after it.

    At step 0 the agent takes `action`, and from then on all follow `policy`. This shows whether the others
    punish a deviation, and whether they forgive it. The same steps without the deviation stand beside it.

    Parameters
    ----------
    game : MarkovGame
        The game to play.
    policy : array, DataArray or Dataset
        A stationary policy: probabilities [agent, state, action], a list with a table for each agent, a joint
        policy [state, action0, action1, ...], or a result of `train`, of which every run is used.
        The agents must draw their actions independently.
    agent : int
        The number of the agent that deviates, from 0.
    action : int, optional
        The number of its action. By default it is the best for that step alone, which may be the one that
        the agent takes anyway.
    start : int or array, optional
        Where the deviation happens: a state's number or a probability for each state, for all runs or for
        each. By default it is where play spends the long run, as `long_run_shares` gives it, among the
        states in which the agent can make this move.
    length : int
        The number of steps to follow.
    informed : bool
        The default `action` depends on the state. Where the agent sees less, it is refused unless this is
        True.

    Returns
    -------
    Dataset
        These variables, with `run` in front for a result. The dimension `course` is "forced" for the play
        with the deviation, and "undisturbed" for that without.

        - `actions` [course, step, agent, action]: the probability of each action; 0 for all, out of turn.
        - `rewards` [course, step, agent]: the mean rewards.
        - `back` [course, step]: the probability of a state that undisturbed play visits in the long run.
        - `gain` [agent]: what the deviation adds to the whole return at the game's discount, or NaN if that
          has no limit.

        After a terminal outcome the steps go on from a new start, but the return does not.

    See Also
    --------
    heaters_lib.plots.impulse_response : Draw the answer.
    best_response_gain : What the best deviation gains.

    Examples
    --------
    Against win-stay-lose-shift, a defection earns 5, is punished once, and is then forgiven:

    >>> from heaters_lib import envs, exact
    >>> game = envs.prisoners_dilemma().with_memory()
    >>> twins = [exact.strategy(game, "win-stay-lose-shift", seat) for seat in range(2)]
    >>> exact.impulse_response(game, twins, length=4).rewards.sel(course="forced", agent=0).values
    array([5., 1., 3., 3.])
    """
    seen_by_solver(game, informed or action is not None, "impulse_response's best action", agent)
    if action is not None and action >= (count := game.action_counts[agent]):
        raise ValueError(f"impulse_response: action should be under {count} (got {action})")
    given, endless, discounted = Profiles(game, policy), without_end(game), Model.of(game, None, None)
    size = 32 * given.around.size * length * game.n_agents * (max(game.action_counts) + 2)
    require_memory(size, f"impulse_response: {length=}")
    found = []
    for profile, first, (_, usual) in zip(given, given.starts(start), limits(given, start), strict=True):
        kept = Profile(stationary(game, profile)[None], None, game.action_counts)
        deviation, here = _deviation(endless, kept, agent, action), usual if start is None else first
        here = _where_it_can(game, agent, action, here, must=start is not None)
        both = [
            _followed(game, endless, opening, kept, here, usual > 0, length) for opening in (deviation, kept)
        ]
        found.append([*map(np.array, zip(*both, strict=True)), _gain(discounted, deviation, kept, here)])
    variables = {
        name: ((*given.around.dims, *dims), np.reshape(parts, given.around.shape + parts[0].shape))
        for (name, dims), parts in zip(_DIMS.items(), zip(*found, strict=True), strict=True)
    }
    response = xr.Dataset(variables, given.around.coords, {"deviator": agent})
    counted = {dim: np.arange(response.sizes[dim]) for dim in ("step", "agent", "action")}
    return response.assign_coords(counted | {"course": ["forced", "undisturbed"]})


def _where_it_can(game: MarkovGame, agent: int, action: int | None, here: Array, must: bool) -> Array:
    """The distribution `here`, given that the agent can make this move. If it `must`, no state may bar it."""
    can = game.legal[agent].any(axis=1) if action is None else game.legal[agent, :, action]
    if not here[~can].any():
        return here
    if must or not here[can].any():
        state = game.states[np.argmax(here * ~can)]
        why = "does not move" if action is None else f"may not play action {action}"
        raise ValueError(f"impulse_response: agent {agent} {why} in state {state!r}, so give another start")
    return here * can / here[can].sum()


def _deviation(model: Model, kept: Profile, agent: int, action: int | None) -> Profile:
    at_once = model.under(kept, free=agent).rewards[:, agent].reshape(model.states, -1)
    tables = kept.tables.copy()
    tables[0, agent] = np.eye(tables.shape[-1])[at_once.argmax(axis=1) if action is None else action]
    return Profile(tables, None, kept.counts)


def _followed(
    game: MarkovGame, model: Model, first: Profile, kept: Profile, here: Array, usual: Array, length: int
) -> list:
    """Each step's actions, rewards and probability of a `usual` state, from the distribution `here`."""
    found = []
    for profile, steps in ((first, 1), (kept, length - 1)):
        chain = model.under(profile)
        arrivals = chain.discounted_transitions.transposed()
        played = game.mask.folded(profile.tables[0]) if game.mask else profile.tables[0]
        for _ in range(steps):
            found.append((here @ played, here @ chain.rewards, here @ usual))
            here = arrivals @ here
    return list(map(np.array, zip(*found, strict=True)))


def _gain(model: Model, deviation: Profile, kept: Profile, here: Array) -> Array:
    later = values_under(model, kept)
    first, second = (model.under(profile).look_ahead(later)[here > 0, 0] for profile in (deviation, kept))
    return here[here > 0] @ (first - second)
