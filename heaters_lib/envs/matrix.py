"""Repeated matrix games: one state, played again and again."""

import numpy as np

from heaters_lib.envs import outcomes
from heaters_lib.envs.game import Actions, MarkovGame
from heaters_lib.support.checks import Numbers, adapter, naming, public

_TABLES = adapter(tuple[Numbers, ...])


@public
def matrix_game(
    row_payoffs: Numbers,
    column_payoffs: Numbers | None = None,
    *further_payoffs: Numbers,
    actions: Actions | None = None,
    name: str = "matrix game",
) -> MarkovGame:
    """Build a matrix game, or normal-form game, from a table of payoffs for each player.

    The game has one state, and is played again at every step. Its discount is 0, so that a learner's
    Q-values estimate the payoffs themselves; `.replace(discount=...)` changes that.

    Parameters
    ----------
    row_payoffs : array
        The first player's payoffs [a1, ..., an], with an axis for each player's action. With two players,
        the first chooses the row and the second the column.
    column_payoffs : array, optional
        The second player's payoffs, indexed in the same way. For a zero-sum game pass `-row_payoffs`, and for
        a symmetric one `row_payoffs.T`. Leave it out only if there is one player, as in a bandit.
    *further_payoffs : arrays
        The payoffs of a third player, a fourth, and so on.
    actions : list of lists, optional
        For each player, the labels of its actions. By default they are the actions' numbers.
    name : str
        What to call the game in results and messages.

    Returns
    -------
    MarkovGame
        The game. `expected_rewards[:, 0]` gives the tables back.

    See Also
    --------
    MarkovGame.with_memory : Let the players react to the last round.

    Examples
    --------
    >>> import numpy as np
    >>> from heaters_lib import envs
    >>> row = np.array([[-1, 4], [0, 2]])
    >>> envs.matrix_game(row, row.T, actions=[["hawk", "dove"]] * 2, name="hawk-dove")
    <MarkovGame hawk-dove: general-sum, 1 state, 2 x 2 actions, discount 0>
    """
    with naming("matrix_game", "further_payoffs"):
        given = row_payoffs, column_payoffs, *_TABLES.validate_python(further_payoffs)
    tables = [np.asarray(table, dtype=float) for table in given if table is not None]
    shapes = [table.shape for table in tables]
    if len(set(shapes)) != 1 or len(shapes[0]) != len(tables):
        wanted = "tables of one shape, one for each player and with an axis for each"
        hint = ": for two players, give row_payoffs and column_payoffs apart" * (len(tables) == 1)
        raise ValueError(f"The payoffs must be {wanted}, not {' and '.join(map(str, shapes))}{hint}")
    fields = outcomes.from_arrays(np.ones((1, *shapes[0], 1)), np.stack(tables)[:, None, ..., None], False)
    if actions is not None:
        lists = actions if np.iterable(actions) else ()
        fields["actions"] = [tuple(own) if np.iterable(own) else () for own in lists]
    if tuple(map(len, fields["actions"])) != shapes[0]:
        raise ValueError(f"actions needs a list of labels for each player, of the lengths {shapes[0]}")
    return MarkovGame(**fields, start=np.ones(1), discount=0, name=name)
