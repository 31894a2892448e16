"""The solvers as people call them: the arguments are checked, then a compiled kernel does the work."""

from typing import Any, Literal, get_args

import numpy as np

from heaters_lib.equilibria.correlated import solve_correlated
from heaters_lib.equilibria.minimax import solve_minimax
from heaters_lib.equilibria.nash_rules import best_nash, lemke_howson
from heaters_lib.equilibria.stackelberg import solve_stackelberg
from heaters_lib.equilibria.tables import LARGEST, rescaled, transposed
from heaters_lib.equilibria.vertex_enumeration import can_enumerate, extreme_equilibria
from heaters_lib.support.checks import Array, validated

NashRule = Literal["highest-sum", "selfish", "first", "second"]
CorrelatedRule = Literal["utilitarian", "egalitarian", "republican", "libertarian"]
Player = Literal[0, 1]
# For each player. Beyond these, a table full of near ties could keep the exact pass busy for too long.
MAX_ACTIONS = {"minimax": 500, "first": 40, "second": 40} | dict.fromkeys(get_args(CorrelatedRule), 15)


def minimax(payoffs: Any) -> tuple[float, Array, Array]:
    """The value of a zero-sum game to the row player, who maximises `payoffs`, and both strategies."""
    table = _table("minimax", "payoffs", payoffs)
    _refuse("minimax", table.shape, oversize("minimax", *table.shape))
    value, row, column = solve_minimax(table)
    return float(value), row, column


@validated
def nash(
    row_payoffs: Any, column_payoffs: Any, rule: NashRule = "highest-sum", player: Player = 0
) -> tuple[Array, Array]:
    """Both strategies of one Nash equilibrium; the tables are indexed [row action, column action].

    `"highest-sum"` picks the equilibrium with the highest sum of payoffs, and `"selfish"` the best for
    `player`. Of equals they take a pure one if they can, the first in reading order. Both search every
    extreme equilibrium, so they stop at about 10 x 10. `"first"` and `"second"` take that equilibrium in
    the order that the Lemke-Howson method finds them, dropping one label after another.
    """
    tables = _tables("nash", row_payoffs, column_payoffs, rule)
    follows_path, option = nash_option(rule, player)
    return lemke_howson(*tables, bool(option)) if follows_path else best_nash(*tables, option)


def all_nash(row_payoffs: Any, column_payoffs: Any) -> list[tuple[Array, Array]]:
    """Every extreme Nash equilibrium of a game up to about 10 x 10, the highest sum of payoffs first.

    A game without ties has no others. In one with ties, every equilibrium is a mixture of these.
    """
    row, column = _tables("all_nash", row_payoffs, column_payoffs, "highest-sum")
    found = extreme_equilibria(rescaled(row), rescaled(transposed(column)))
    distinct = {np.concatenate(pair).round(12).tobytes(): pair for pair in found}.values()
    return sorted(distinct, key=lambda pair: -(pair[0] @ (row + column) @ pair[1]))


@validated
def correlated(
    row_payoffs: Any, column_payoffs: Any, rule: CorrelatedRule = "utilitarian", player: Player = 0
) -> Array:
    """A correlated equilibrium [row action, column action]: told its part, no player prefers another.

    `"utilitarian"` maximises the sum of the two payoffs, `"egalitarian"` the lower, `"republican"` the
    higher, and `"libertarian"` that of `player` (Greenwald and Hall, 2003).
    """
    tables = _tables("correlated", row_payoffs, column_payoffs, rule)
    return solve_correlated(*tables, rule_number(rule, player))


@validated
def stackelberg(row_payoffs: Any, column_payoffs: Any, leader: Player = 0) -> tuple[Array, Array]:
    """The row and column strategies, both pure, when `leader` moves first and the other best-responds.

    An indifferent follower does what is best for the leader. Remaining ties go to the lowest action.
    """
    row, column = _tables("stackelberg", row_payoffs, column_payoffs, "stackelberg")
    i, j = solve_stackelberg(column.T, row.T)[::-1] if leader else solve_stackelberg(row, column)
    return 1.0 * (np.arange(row.shape[0]) == i), 1.0 * (np.arange(row.shape[1]) == j)


def nash_option(rule: NashRule, player: int) -> tuple[bool, int]:
    """Whether a rule is one of `lemke_howson` or else of `best_nash`, and that kernel's last argument."""
    if rule in ("first", "second"):
        return True, rule == "second"
    return False, player if rule == "selfish" else -1


def rule_number(rule: CorrelatedRule, player: int) -> int:
    """The number by which `solve_correlated` knows a rule."""
    return get_args(CorrelatedRule).index(rule) + (player if rule == "libertarian" else 0)


def oversize(rule: str, rows: int, columns: int) -> str | None:
    """The limit that a game of this size breaks under a rule, if it does."""
    if rule in ("highest-sum", "selfish") and not can_enumerate(rows, columns):
        return "searching all Nash equilibria stops at about 10 x 10 actions (the rule 'first' goes further)"
    if rule in MAX_ACTIONS and max(rows, columns) > MAX_ACTIONS[rule]:
        return f"the limit is {MAX_ACTIONS[rule]} actions for each player"
    return None


def _refuse(solver: str, shape: tuple[int, ...], limit: str | None) -> None:
    if limit:
        raise ValueError(f"{solver}: the game is {shape[0]} x {shape[1]}, but {limit}")


def _tables(solver: str, row_payoffs: Any, column_payoffs: Any, rule: str) -> tuple[Array, Array]:
    row, column = _table(solver, "row_payoffs", row_payoffs), _table(solver, "column_payoffs", column_payoffs)
    if row.shape != column.shape:
        raise ValueError(
            f"{solver}: row_payoffs has shape {row.shape} and column_payoffs {column.shape}, but both must "
            "be indexed [row action, column action]"
        )
    _refuse(solver, row.shape, oversize(rule, *row.shape))
    return row, column


def _table(solver: str, name: str, payoffs: Any) -> Array:
    try:
        table = np.asarray(payoffs)
        table = table.astype(float, order="C", casting="unsafe" if table.dtype == object else "same_kind")
    except (TypeError, ValueError):
        raise ValueError(f"{solver}: {name} must be a rectangular table of real numbers") from None
    if table.ndim != 2 or table.size == 0:
        raise ValueError(f"{solver}: {name} must be a table of rows and columns, but has shape {table.shape}")
    for i, j in np.argwhere(~(np.abs(table) <= LARGEST))[:1]:
        entry = "NaN" if np.isnan(table[i, j]) else table[i, j]
        raise ValueError(f"{solver}: {name}[{i}, {j}] is {entry}, but must be finite and within {LARGEST:g}")
    return table
