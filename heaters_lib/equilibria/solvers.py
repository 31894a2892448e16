"""The solvers as people call them: the arguments are checked, then a compiled kernel does the work."""

import math
from typing import Any, Literal, get_args

import numpy as np

from heaters_lib.equilibria.commitment import solve_stackelberg
from heaters_lib.equilibria.correlated_equilibrium import solve_any, solve_two
from heaters_lib.equilibria.nash_rules import best_nash, lemke_howson
from heaters_lib.equilibria.tables import LARGEST, rescaled, transposed
from heaters_lib.equilibria.vertex_enumeration import can_enumerate, extreme_equilibria
from heaters_lib.equilibria.zero_sum import solve_minimax
from heaters_lib.support.checks import Array, Index, public

NashRule = Literal["highest-sum", "selfish", "first", "second"]
CorrelatedRule = Literal["utilitarian", "egalitarian", "republican", "libertarian"]
Player = Literal[0, 1]
# For each player. Beyond these, a table full of near ties could keep the exact pass busy for too long.
MAX_ACTIONS = {"minimax": 500, "first": 40, "second": 40} | dict.fromkeys(get_args(CorrelatedRule), 15)
MAX_JOINT_ACTIONS = 1024  # for correlated equilibria, likewise


def minimax(payoffs: Any) -> tuple[float, Array, Array]:
    """The value of a zero-sum game to the row player, who maximises `payoffs`, and both strategies."""
    table = _table("minimax", "payoffs", payoffs, 2)
    _refuse("minimax", table.shape, oversize("minimax", *table.shape))
    value, row, column = solve_minimax(table)
    return float(value), row, column


@public
def nash(
    row_payoffs: Any, column_payoffs: Any, rule: NashRule = "highest-sum", player: Player | None = None
) -> tuple[Array, Array]:
    """Both strategies of one Nash equilibrium; the tables are indexed [row action, column action].

    `"highest-sum"` picks the equilibrium with the highest sum of payoffs, and `"selfish"` the best for
    `player`. Of equals they take a pure one if they can, the first in reading order. Both search every
    extreme equilibrium, so they stop at about 10 x 10. `"first"` and `"second"` take that equilibrium in
    the order that the Lemke-Howson method finds them, dropping one label after another.
    """
    row, column = checked_tables("nash", rule, row_payoffs, column_payoffs)
    follows_path, option = nash_option(rule, _favoured("nash", rule, "selfish", player))
    return lemke_howson(row, column, bool(option)) if follows_path else best_nash(row, column, option)


def all_nash(row_payoffs: Any, column_payoffs: Any) -> list[tuple[Array, Array]]:
    """Every extreme Nash equilibrium of a game up to about 10 x 10, the highest sum of payoffs first.

    A game without ties has no others. In one with ties, every equilibrium is a mixture of these.
    """
    row, column = checked_tables("all_nash", "highest-sum", row_payoffs, column_payoffs)
    found = extreme_equilibria(rescaled(row), rescaled(transposed(column)))
    distinct = {np.concatenate(pair).round(12).tobytes(): pair for pair in found}.values()
    return sorted(distinct, key=lambda pair: -(pair[0] @ (row + column) @ pair[1]))


@public
def correlated(
    row_payoffs: Any,
    column_payoffs: Any = None,
    *further_payoffs: Any,
    rule: CorrelatedRule | None = None,
    player: Index | None = None,
) -> Array:
    """A correlated equilibrium [a1, ..., an]: told its part, no player prefers another action.

    Give one table for each player, all indexed [a1, ..., an]. `"utilitarian"`, the default, maximises the
    sum of the payoffs, `"egalitarian"` the lowest, `"republican"` the highest, and `"libertarian"` that of
    `player` (Greenwald and Hall, 2003). `rule` and `player` may also follow the tables by position.
    """
    return _select(correlated, (row_payoffs, column_payoffs, *further_payoffs), rule, player)


@public
def coarse_correlated(
    row_payoffs: Any,
    column_payoffs: Any = None,
    *further_payoffs: Any,
    rule: CorrelatedRule | None = None,
    player: Index | None = None,
) -> Array:
    """A coarse correlated equilibrium: before it is told its part, no player prefers a fixed action.

    The arguments are those of `correlated`, whose equilibria are among these.
    """
    return _select(coarse_correlated, (row_payoffs, column_payoffs, *further_payoffs), rule, player)


@public
def stackelberg(row_payoffs: Any, column_payoffs: Any, leader: Player = 0) -> tuple[Array, Array]:
    """The row and column strategies, both pure, when `leader` moves first and the other best-responds.

    An indifferent follower does what is best for the leader. Remaining ties go to the lowest action.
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
    """[player, a1, ..., an] from one table for each player, if they are fit to solve by this rule."""
    names = names or [
        "row_payoffs",
        "column_payoffs",
        *(f"further_payoffs[{k}]" for k in range(len(given) - 2)),
    ]
    tables = [_table(solver, name, table, len(given)) for name, table in zip(names, given, strict=False)]
    for name, table in zip(names, tables, strict=False):
        if table.shape != tables[0].shape:
            raise ValueError(
                f"{solver}: {names[0]} has shape {tables[0].shape} and {name} {table.shape}, but every "
                "table must be indexed by the players' actions, in the same order"
            )
    _refuse(solver, tables[0].shape, oversize(rule, *tables[0].shape))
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


def _refuse(solver: str, shape: tuple[int, ...], limit: str | None) -> None:
    if limit:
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
