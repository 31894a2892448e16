"""The solvers as people call them: the arguments are checked, then a compiled kernel does the work."""

import math
from typing import Annotated, Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from pydantic import SkipValidation

from heaters_lib.equilibria.commitment import solve_stackelberg
from heaters_lib.equilibria.correlated_equilibrium import solve_any, solve_two
from heaters_lib.equilibria.nash_rules import best_nash, lemke_howson
from heaters_lib.equilibria.tables import LARGEST, rescaled
from heaters_lib.equilibria.vertex_enumeration import can_enumerate, extreme_equilibria
from heaters_lib.equilibria.zero_sum import solve_minimax
from heaters_lib.support.checks import Array, Index, checked_on_failure, public

NashRule = Literal["highest-sum", "selfish", "first", "second"]
CorrelatedRule = Literal["utilitarian", "egalitarian", "republican", "libertarian"]
Player = Literal[0, 1]
Payoffs = Annotated[ArrayLike, SkipValidation]  # `_table` checks it, and can name the entry at fault
# For each player. Beyond these, a table full of near ties could keep the exact pass busy for too long.
MAX_ACTIONS = {"minimax": 500, "first": 40, "second": 40} | dict.fromkeys(get_args(CorrelatedRule), 15)
MAX_JOINT_ACTIONS = 1024  # for correlated equilibria, likewise


@checked_on_failure
def minimax(payoffs: Payoffs) -> tuple[float, Array, Array]:
    """Solve a two-player zero-sum matrix game: find its value and both players' optimal strategies.

    The row player's strategy has the highest worst-case payoff (maximin), and the column player's holds it
    to that (von Neumann, 1928). Together they are a Nash equilibrium. If there are pure saddle points, the
    first one is chosen.

    Parameters
    ----------
    payoffs : array_like
        What the column player pays the row player, [row action, column action]. Each player may have up to
        500 actions.

    Returns
    -------
    value : float
        The expected payoff that the row player can guarantee.
    row, column : ndarray
        Each player's optimal strategy: a probability for each of its actions.

    See Also
    --------
    nash : For games that are not zero-sum.
    heaters_lib.exact.minimax_iteration : For zero-sum games with several states.

    Examples
    --------
    >>> from heaters_lib import equilibria
    >>> equilibria.minimax([[3, 0], [1, 2]])
    (1.5, array([0.25, 0.75]), array([0.5, 0.5]))
    """
    table = _table("minimax", "payoffs", payoffs, 2)
    _refuse_oversize("minimax", "minimax", table.shape)
    value, row, column = solve_minimax(table)
    return float(value), row, column


@public
def nash(
    row_payoffs: Payoffs,
    column_payoffs: Payoffs,
    rule: NashRule = "highest-sum",
    player: Player | None = None,
) -> tuple[Array, Array]:
    """Find one Nash equilibrium of a two-player matrix game (a bimatrix game, in normal form).

    At a Nash equilibrium, neither player can gain by changing its own strategy alone.

    Parameters
    ----------
    row_payoffs, column_payoffs : array_like
        Each player's payoffs, both indexed [row action, column action].
    rule : {"highest-sum", "selfish", "first", "second"}
        Which equilibrium to select:

        - "highest-sum" maximises the sum of the two payoffs;
        - "selfish" maximises the payoff of `player`;
        - "first" is where the Lemke-Howson method ends if it drops the row player's first action;
        - "second" is the next different end, dropping each later action in turn, or else the first.

        The first two rules search all equilibria, so they have the size limit of `all_nash`. Of equally good
        equilibria they take a pure one if they can, the first in reading order. The other two rules take up
        to 40 actions for each player.
    player : {0, 1}, optional
        The player whom "selfish" favours: by default 0, the row player. Other rules refuse it.

    Returns
    -------
    row, column : ndarray
        Each player's mixed strategy: a probability for each of its actions.

    See Also
    --------
    all_nash : List the equilibria.
    heaters_lib.exact.stationary_equilibrium : For more players, or games with several states.

    Examples
    --------
    In a battle of the sexes, each player has its own favourite equilibrium.

    >>> from heaters_lib import equilibria
    >>> row_payoffs, column_payoffs = [[3, 0], [0, 1]], [[1, 0], [0, 2]]
    >>> equilibria.nash(row_payoffs, column_payoffs)
    (array([1., 0.]), array([1., 0.]))
    >>> equilibria.nash(row_payoffs, column_payoffs, "selfish", player=1)
    (array([0., 1.]), array([0., 1.]))
    """
    row, column = checked_tables("nash", rule, row_payoffs, column_payoffs)
    follows_path, option = nash_option(rule, _favoured("nash", rule, "selfish", player))
    return lemke_howson(row, column, bool(option)) if follows_path else best_nash(row, column, option)


@public
def all_nash(row_payoffs: Payoffs, column_payoffs: Payoffs) -> list[tuple[Array, Array]]:
    """List every extreme Nash equilibrium of a two-player matrix game, by vertex enumeration.

    A nondegenerate game, which is one without ties, has no other equilibria. In a degenerate game, the
    others are mixtures of these.

    Parameters
    ----------
    row_payoffs, column_payoffs : array_like
        Each player's payoffs, both indexed [row action, column action]. The work of the search is limited:
        10 x 10 actions fit, and so do 2 x 200.

    Returns
    -------
    list of tuple of ndarray
        The row and the column player's strategy in each equilibrium, the highest sum of payoffs first.

    See Also
    --------
    nash : Select one equilibrium, also in larger games.

    Examples
    --------
    >>> from heaters_lib import equilibria
    >>> for row, column in equilibria.all_nash([[3, 0], [0, 1]], [[1, 0], [0, 2]]):
    ...     print(row.round(2), column.round(2))
    [1. 0.] [1. 0.]
    [0. 1.] [0. 1.]
    [0.67 0.33] [0.25 0.75]
    """
    row, column = checked_tables("all_nash", "highest-sum", row_payoffs, column_payoffs)
    found = extreme_equilibria(rescaled(row), rescaled(column.T.copy()))
    distinct = {np.concatenate(pair).round(12).tobytes(): pair for pair in found}.values()
    return sorted(distinct, key=lambda pair: -(pair[0] @ (row + column) @ pair[1]))


@public
def correlated(
    row_payoffs: Payoffs,
    column_payoffs: Payoffs | None = None,
    *further_payoffs: Payoffs | CorrelatedRule,
    rule: CorrelatedRule | None = None,
    player: Index | None = None,
) -> Array:
    """Find a correlated equilibrium of a matrix game with any number of players.

    A referee draws a joint action and tells each player only its own part. The distribution is a correlated
    equilibrium (Aumann, 1974) if no player, having heard its part, would gain by playing something else.

    Parameters
    ----------
    row_payoffs, column_payoffs, *further_payoffs : array_like
        A table of payoffs for each player, all indexed [a1, ..., an]. The limits are 15 actions for each
        player and 1,024 joint actions. `rule` and `player` may follow the tables by position.
    rule : {"utilitarian", "egalitarian", "republican", "libertarian"}, optional
        Which equilibrium to select (Greenwald and Hall, 2003):

        - "utilitarian", the default, maximises the sum of the payoffs;
        - "egalitarian" maximises the lowest payoff;
        - "republican" maximises the highest payoff, and of equals serves the first player;
        - "libertarian" maximises the payoff of `player`.
    player : int, optional
        The player whom "libertarian" favours, counted from 0, which is the default. Other rules refuse it.

    Returns
    -------
    ndarray
        The probability of each joint action, [a1, ..., an].

    See Also
    --------
    coarse_correlated : A larger set of equilibria.
    distance : How far some play is from these equilibria.

    Examples
    --------
    In chicken, a referee can keep the players from ever both daring.

    >>> from heaters_lib import equilibria
    >>> equilibria.correlated([[6, 2], [7, 0]], [[6, 7], [2, 0]]).round(2)
    array([[0.5 , 0.25],
           [0.25, 0.  ]])
    """
    return _select(correlated, (row_payoffs, column_payoffs, *further_payoffs), rule, player)


@public
def coarse_correlated(
    row_payoffs: Payoffs,
    column_payoffs: Payoffs | None = None,
    *further_payoffs: Payoffs | CorrelatedRule,
    rule: CorrelatedRule | None = None,
    player: Index | None = None,
) -> Array:
    """Find a coarse correlated equilibrium of a matrix game with any number of players.

    A distribution over joint actions is a coarse correlated equilibrium (Moulin and Vial, 1978) if no
    player would gain by choosing one action beforehand, instead of playing its part of whatever is drawn.
    Every correlated equilibrium is one. If each player has two actions, there are no others.

    Parameters
    ----------
    row_payoffs, column_payoffs, *further_payoffs : array_like
        A table of payoffs for each player, all indexed [a1, ..., an]. The limits are 15 actions for each
        player and 1,024 joint actions. `rule` and `player` may follow the tables by position.
    rule : {"utilitarian", "egalitarian", "republican", "libertarian"}, optional
        Which equilibrium to select (Greenwald and Hall, 2003):

        - "utilitarian", the default, maximises the sum of the payoffs;
        - "egalitarian" maximises the lowest payoff;
        - "republican" maximises the highest payoff, and of equals serves the first player;
        - "libertarian" maximises the payoff of `player`.
    player : int, optional
        The player whom "libertarian" favours, counted from 0, which is the default. Other rules refuse it.

    Returns
    -------
    ndarray
        The probability of each joint action, [a1, ..., an].

    See Also
    --------
    correlated : The players may also deviate after hearing their parts.

    Examples
    --------
    >>> from heaters_lib import equilibria
    >>> equilibria.coarse_correlated([[6, 2], [7, 0]], [[6, 7], [2, 0]], rule="libertarian", player=1)
    array([[0., 1.],
           [0., 0.]])
    """
    return _select(coarse_correlated, (row_payoffs, column_payoffs, *further_payoffs), rule, player)


@public
def stackelberg(row_payoffs: Payoffs, column_payoffs: Payoffs, leader: Player = 0) -> tuple[Array, Array]:
    """Find the Stackelberg equilibrium in pure strategies: the leader commits, and the follower replies.

    The follower plays a best response, and the leader chooses the action that pays it most, given that
    response. An indifferent follower does what is best for the leader. Remaining ties go to the lowest
    action.

    Parameters
    ----------
    row_payoffs, column_payoffs : array_like
        Each player's payoffs, both indexed [row action, column action]. They may be of any size.
    leader : {0, 1}
        Who moves first: 0 is the row player, and 1 the column player.

    Returns
    -------
    row, column : ndarray
        Each player's strategy, with probability 1 on one action.

    Examples
    --------
    The row player's first action is dominant, but committing to the second earns it 3 instead of 2.

    >>> from heaters_lib import equilibria
    >>> equilibria.stackelberg([[2, 4], [1, 3]], [[1, 0], [0, 1]])
    (array([0., 1.]), array([0., 1.]))
    """
    row, column = checked_tables("stackelberg", "stackelberg", row_payoffs, column_payoffs)
    i, j = solve_stackelberg(column.T, row.T)[::-1] if leader else solve_stackelberg(row, column)
    return 1.0 * (np.arange(row.shape[0]) == i), 1.0 * (np.arange(row.shape[1]) == j)


def nash_option(rule: NashRule, player: int) -> tuple[bool, int]:
    """Whether a rule is one of `lemke_howson` or else of `best_nash`, and that kernel's last argument."""
    if rule in ("first", "second"):
        return True, rule == "second"
    return False, player if rule == "selfish" else -1


def rule_number(rule: CorrelatedRule, player: int) -> int:
    """The number by which the kernels of correlated equilibria know a rule."""
    return get_args(CorrelatedRule).index(rule) + (player if rule == "libertarian" else 0)


def oversize(rule: str, *counts: int) -> str | None:
    """The limit that a game with these numbers of actions breaks under a rule, if it does."""
    if rule in ("highest-sum", "selfish") and len(counts) == 2 and not can_enumerate(*counts):
        return "searching all Nash equilibria stops at about 10 x 10 actions (the rule 'first' goes further)"
    if rule in MAX_ACTIONS and max(counts) > MAX_ACTIONS[rule]:
        return f"the limit is {MAX_ACTIONS[rule]} actions for each player"
    if rule in get_args(CorrelatedRule) and math.prod(counts) > MAX_JOINT_ACTIONS:
        return f"the limit is {MAX_JOINT_ACTIONS} joint actions"
    return None


def checked_tables(solver: str, rule: str, *given: Any, names: list[str] | None = None) -> Array:
    """[player, a1, ..., an] from the players' tables, if they are finite, of one shape and small enough."""
    further = (f"further_payoffs[{k}]" for k in range(len(given) - 2))
    names = names or ["row_payoffs", "column_payoffs", *further]
    tables = [_table(solver, name, table, len(given)) for name, table in zip(names, given, strict=False)]
    for name, table in zip(names, tables, strict=False):
        if table.shape != tables[0].shape:
            raise ValueError(
                f"{solver}: {names[0]} has shape {tables[0].shape} and {name} {table.shape}, but every "
                "table must be indexed by the players' actions, in the same order"
            )
    _refuse_oversize(solver, rule, tables[0].shape)
    return np.array(tables)


def _select(solver: Any, given: tuple[Any, ...], rule: CorrelatedRule | None, player: int | None) -> Array:
    name, tables = solver.__name__, given[:1] if len(given) == 2 and given[1] is None else given
    for place, value in enumerate(given):
        if place and isinstance(value, str):  # the rule, by position, and perhaps the player
            if len(given) > place + 2 or rule or (player is not None and len(given) > place + 1):
                raise TypeError(f"{name}: after the tables come only rule and player, each given once")
            return solver(*given[:place], rule=value, player=(*given, player)[place + 1])
    rule = rule or "utilitarian"
    payoffs, player = checked_tables(name, rule, *tables), _favoured(name, rule, "libertarian", player)
    if player >= len(payoffs):
        raise ValueError(f"{name}: player should be from 0 to {len(payoffs) - 1} (got {player})")
    solve = solve_two if len(payoffs) == 2 else solve_any
    return solve(payoffs, rule_number(rule, player), name == "coarse_correlated").reshape(payoffs.shape[1:])


def _favoured(solver: str, rule: str, favouring_rule: str, player: int | None) -> int:
    if player is not None and rule != favouring_rule:
        raise ValueError(
            f"{solver}: the rule {rule!r} takes no player. For the equilibrium that is best for player "
            f"{player}, pass rule={favouring_rule!r}"
        )
    return player or 0


def _refuse_oversize(solver: str, rule: str, shape: tuple[int, ...]) -> None:
    if limit := oversize(rule, *shape):
        raise ValueError(f"{solver}: the game is {' x '.join(map(str, shape))}, but {limit}")


def _table(solver: str, name: str, payoffs: Any, players: int) -> Array:
    try:
        table = np.asarray(payoffs)
        table = table.astype(float, order="C", casting="unsafe" if table.dtype == object else "same_kind")
    except (TypeError, ValueError):
        raise ValueError(f"{solver}: {name} must be a rectangular table of real numbers") from None
    if table.ndim != players or table.size == 0:
        axes = "of rows and columns" if players == 2 else "with an axis for each player"
        given = f". Give one table for each player (got {players})" * (players != 2 or table.ndim > 2)
        raise ValueError(f"{solver}: {name} must be a table {axes}, but has shape {table.shape}{given}")
    for cell in np.argwhere(~(np.abs(table) <= LARGEST))[:1].tolist():
        entry = "NaN" if np.isnan(table[*cell]) else table[*cell]
        raise ValueError(f"{solver}: {name}{cell} is {entry}, but must be finite and within {LARGEST:g}")
    return table
