"""How far joint play is from the correlated equilibria of a matrix game, or from the coarse ones."""

from typing import Annotated, Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from pydantic import SkipValidation

from heaters_lib.envs.game import MarkovGame
from heaters_lib.envs.labels import NEEDS_STATIONARY
from heaters_lib.envs.matrix import matrix_game
from heaters_lib.equilibria.incentives import deviations, incentives
from heaters_lib.equilibria.nearest import EquilibriumSet
from heaters_lib.equilibria.solvers import checked_tables
from heaters_lib.policies import has_policy, independent, read
from heaters_lib.support.checks import Array, fault, not_distributions, public
from heaters_lib.support.progress import reporting

BARRED_BELOW = 1e7  # times the range of a player's other payoffs
LEAST_UNIT = 1e-5  # of a player's median payoff; with the accuracy, that leaves rounding errors as ties

# `_payoffs` and `_joints` check these, since what is right for one depends on the other.
Game = Annotated[MarkovGame | ArrayLike, SkipValidation]
JointPlay = Annotated[ArrayLike | xr.Dataset, SkipValidation]


@public
def distance(
    game: Game, play: JointPlay, *, coarse: bool = False, progress: bool = True
) -> float | Array | xr.DataArray:
    """Measure how far joint play is from the set of correlated equilibria of a matrix game.

    The distance is the least probability that must move to other joint actions to make `play` a correlated
    equilibrium. This is the distance in total variation.

    Parameters
    ----------
    game : MarkovGame or list of array_like
        A game with one state, or each player's table of payoffs [a1, ..., an]. The limits on its size are
        those of `correlated`.
    play : array_like, DataArray or Dataset
        The probability of each joint action, or a whole count of it, [..., a1, ..., an]. An example is
        `result.agent0_counts` of `agents.RegretMatching`, or a probe of those counts. It may also be a
        strategy for each player, as `nash` returns them, or any policy or result that `exact` takes.
    coarse : bool
        Measure the distance from the coarse correlated equilibria instead.
    progress : bool
        Whether a long computation shows its progress.

    Returns
    -------
    float, ndarray or DataArray
        A probability, which is 0 at an equilibrium and at most 1. The leading axes of `play`, such as run
        and time, are kept with their labels. Counts that are all zero give NaN.

    See Also
    --------
    regret : What each player could have gained, in units of payoff.

    Notes
    -----
    Each distance is a linear program, whose answer is checked twice. After that much probability has moved,
    no deviation gains more than 1e-9 of the most that it can change a payoff; and a dual solution shows that
    no exact equilibrium is nearer by more than 1e-9. This is stricter than the solvers are, so where
    `correlated` counts a near tie as a tie, its own answer has a distance. If no attempt passes the checks,
    the method of `maximise` takes over. Its exact fractions would take minutes or more beyond about 8 x 8.

    An action that pays 1e7 times the range of the player's other payoffs below them counts as never played
    in equilibrium. That fails if such huge payoffs also lie in the other players' penalised actions, and the
    distance may then be too low: leave those actions out of the game.

    Examples
    --------
    The only correlated equilibrium of matching pennies plays each of the four joint actions equally often.

    >>> from heaters_lib import envs, equilibria
    >>> print(round(equilibria.distance(envs.matching_pennies(), [[0.5, 0], [0, 0.5]]), 6))
    0.5
    """
    payoffs = _payoffs("distance", game, "utilitarian")
    joints, around = _joints("distance", game, play, payoffs.shape[1:])
    equilibria, found = EquilibriumSet(_losses(payoffs, coarse)), np.empty(len(joints))
    with reporting("distance", progress) as task:
        task.count("solving", len(joints), "distances")
        for number, joint in enumerate(joints):
            found[number] = np.nan if np.isnan(joint[0]) else equilibria.distance(joint)
            task.update()
    return _answer(found, around, "distance")


@public
def regret(game: Game, play: JointPlay, *, coarse: bool = False) -> Array | xr.DataArray:
    """Compute the most that each player would have gained by deviating from joint play in a matrix game.

    By default this is the internal regret: the gain from always replacing one action with one other. It is
    zero for every player exactly if `play` is a correlated equilibrium.

    Parameters
    ----------
    game : MarkovGame or list of array_like
        A game with one state, or each player's table of payoffs [a1, ..., an], of any size.
    play : array_like, DataArray or Dataset
        The probabilities or the whole counts of the joint actions, [..., a1, ..., an]; a strategy for each
        player; or any policy or result that `exact` takes.
    coarse : bool
        Give the external regret instead: the gain from playing one action throughout, or 0 if none gains.
        For independent strategies, that is the gain from a best response, whose sum over the players is
        NashConv.

    Returns
    -------
    ndarray or DataArray
        The gain per step, in units of payoff, [..., agent]. The leading axes of `play` are kept with their
        labels. Counts that are all zero give NaN.

    See Also
    --------
    distance : How much probability separates the play from an equilibrium.

    Notes
    -----
    A small regret does not mean a small distance. If a dominant action is better by a millionth, never
    playing it has a regret of a millionth, and a distance of 1.

    Examples
    --------
    If the pennies always match, the second player would gain 2 in half of the steps by switching one side.

    >>> from heaters_lib import envs, equilibria
    >>> equilibria.regret(envs.matching_pennies(), [[0.5, 0], [0, 0.5]])
    array([0., 1.])
    """
    payoffs = _payoffs("regret", game, "")
    joints, around = _joints("regret", game, play, payoffs.shape[1:])
    found = np.empty((len(joints), len(payoffs)))
    for player, own in enumerate(payoffs):
        told = np.moveaxis(joints.reshape(-1, *own.shape), 1 + player, 1)
        own = np.moveaxis(own - own.max(axis=player, keepdims=True), player, 0).reshape(told.shape[1], -1)
        earned = np.einsum("nto,po->ntp", told.reshape(len(told), *own.shape), own)  # [..., told, played]
        gains = earned - np.einsum("ntt->nt", earned)[..., None]
        found[:, player] = gains.sum(axis=1).max(axis=1).clip(0) if coarse else gains.max(axis=(1, 2))
    return _answer(found, around, "regret")


def _losses(payoffs: Array, coarse: bool) -> Array:
    """[deviation, cell], each row in its own units. Actions that a penalty bars get one row to themselves."""
    flat, counts = payoffs.reshape(len(payoffs), -1), payoffs.shape[1:]
    by_player = [_barred(np.moveaxis(own, player, 0)) for player, own in enumerate(payoffs)]
    barred = np.any(np.meshgrid(*by_player, indexing="ij"), axis=0).ravel()
    losses = incentives(flat, np.array(counts), coarse, False)[len(flat) : -1, :-1] * ~barred
    least = LEAST_UNIT * np.median(np.abs(flat[:, ~barred]), axis=1)
    units = np.maximum(np.abs(losses).max(axis=1), least.repeat([deviations(own, coarse) for own in counts]))
    return np.vstack([losses / np.where(units > 0, units, 1)[:, None], -1.0 * barred])


def _barred(own: Array) -> Array:
    """Which actions pay so far below the others that no equilibrium plays them to any measurable extent."""
    highest = own.reshape(len(own), -1).max(axis=1)
    for level in np.unique(highest)[-2::-1]:
        others = own[highest > level]
        spread = max(np.ptp(others), LEAST_UNIT * np.abs(others).max())
        if others.min() - level > (BARRED_BELOW * spread or LEAST_UNIT * np.abs(own).max()):
            return highest <= level
    return np.zeros(len(own), bool)


def _payoffs(caller: str, game: Any, rule: str) -> Array:
    if isinstance(game, MarkovGame):
        if game.n_states > 1:
            raise ValueError(f"{caller} needs a game with one state, and {game.name!r} has {game.n_states}")
        if game.mask:
            raise ValueError(f"{caller} needs a game in which every action is legal, unlike {game.name!r}")
        game = game.expected_rewards[:, 0]
    if not isinstance(game, list | tuple | np.ndarray) or not np.iterable(game) or not len(game):
        raise TypeError(f"{caller}: game should be a game, or a list with each player's table of payoffs")
    return checked_tables(caller, rule, *game, names=[f"game[{player}]" for player in range(len(game))])


def _joints(caller: str, game: Any, play: Any, counts: tuple[int, ...]) -> tuple[Array, Any]:
    """The distributions [number, cell], and an array with the other axes of `play` and their labels."""
    if (policy := _as_policy(caller, play, counts)) is not None:
        given = read(game if isinstance(game, MarkovGame) else matrix_game(*game), policy)
        if given.tables.shape[given.around.ndim] > 1:
            raise ValueError(NEEDS_STATIONARY)
        joints = (given.tables if given.is_joint else independent(counts, given.tables)).reshape(
            given.around.size, -1
        )
        return joints / joints.sum(axis=1, keepdims=True), given.around if given.is_labelled else np.empty(())
    if isinstance(play, xr.DataArray):
        if not (dims := _action_dims(play, counts)):
            raise ValueError(
                f"{caller}: labelled play needs a dimension for each player's actions (action0, action1, "
                f"..., or those of a probe) of sizes {counts}, and this has {dict(play.sizes)}"
            )
        play = play.transpose(..., *dims)
    try:
        table = np.array(play, float)
    except (TypeError, ValueError):
        raise ValueError(f"{caller}: play must be a rectangular table of real numbers") from None
    if table.shape[-len(counts) :] != counts:
        raise ValueError(f"{caller}: play has shape {table.shape}, but must end in the game's, {counts}")
    joints = table.reshape(-1, np.prod(counts))
    are_counts = (np.isfinite(joints) & (joints >= 0) & (joints == joints.round())).all(axis=1)
    for joint in joints[not_distributions(joints) & ~are_counts][:1]:
        raise ValueError(f"{caller}: play must hold probabilities or whole counts, and some {fault(joint)}")
    totals = joints.clip(0).sum(axis=1, keepdims=True)
    if isinstance(play, xr.DataArray):
        around: Any = play.isel(dict.fromkeys(dims, 0), drop=True)
    else:
        around = np.empty(table.shape[: -len(counts)])
    return joints.clip(0) / np.where(totals > 0, totals, np.nan), around


def _as_policy(caller: str, play: Any, counts: tuple[int, ...]) -> Any:
    """`play` in a form that `read` takes; or None for a table over joint actions."""
    if isinstance(play, xr.Dataset):
        if "policy" not in play or not has_policy(play):
            raise TypeError(
                f"{caller} needs joint play, and this result has no policy: pass a regret matcher's "
                "result.agent0_counts, or a probe of its counts"
            )
        return play
    if isinstance(play, xr.DataArray):
        return (
            (play if "state" in play.dims else play.expand_dims("state")) if "action" in play.dims else None
        )
    if not (isinstance(play, list | tuple) or np.ndim(play)) or len(play) != len(counts):
        return None
    if any(isinstance(part, xr.DataArray) and "state" in part.dims for part in play):
        return play
    shapes = [np.shape(part) for part in play]
    if any(
        shape not in ((count,), (1, count), (1, max(counts)))
        for shape, count in zip(shapes, counts, strict=True)
    ):
        return None
    parts = [np.array(part, float, ndmin=2) for part in play]
    if any(not_distributions(part).any() for part in parts):
        return None
    if shapes == [counts[1:]] * counts[0] and np.isin(parts, (0, 1)).all() and not isinstance(play, tuple):
        raise ValueError(
            f"{caller}: play may be two pure strategies, or the counts of two steps. Pass the strategies as "
            "a tuple, or divide the counts by their sum"
        )
    return parts


def _action_dims(play: xr.DataArray, counts: tuple[int, ...]) -> list[str]:
    """As a result names them in a joint policy, or in a learner's table or a probe; or else none."""
    for name in ("action{}", "axis{}_of_{}"):
        dims = [name.format(player, count) for player, count in enumerate(counts)]
        further = any(str(dim).startswith(("action", "axis")) and dim not in dims for dim in play.dims)
        if tuple(map(play.sizes.get, dims)) == counts and not further:
            return dims
    return []


def _answer(values: Array, around: Any, name: str) -> Any:
    table = values.reshape(around.shape + values.shape[1:])
    if not isinstance(around, xr.DataArray):
        return table[()]
    agents = {"agent": np.arange(values.shape[1])} if values.ndim > 1 else {}
    return xr.DataArray(table, {**around.coords, **agents}, (*around.dims, *agents), name)
