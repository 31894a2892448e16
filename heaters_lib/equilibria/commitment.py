"""The Stackelberg solution in pure strategies (von Stackelberg, 1934)."""

import numpy as np

from heaters_lib.compiler.kernels import in_place, public_kernel
from heaters_lib.equilibria.tables import Matrix
from heaters_lib.support.checks import Array


@public_kernel
def solve_stackelberg(leader_payoffs: Matrix, follower_payoffs: Matrix) -> tuple[int, int]:
    """Find the leader's best action and the follower's reply, in a form that compiled code can call.

    An indifferent follower does what is best for the leader. Remaining ties go to the lowest action.

    Parameters
    ----------
    leader_payoffs, follower_payoffs : ndarray
        Each player's payoffs, both indexed [leader's action, follower's action]. Unlike `stackelberg`,
        this does not check that they are finite and of one shape.

    Returns
    -------
    leader, follower : int
        The number of each player's action.

    See Also
    --------
    stackelberg : The same for ordinary Python, which also takes lists and returns strategies.

    Examples
    --------
    >>> import numpy as np
    >>> from heaters_lib import equilibria
    >>> equilibria.solve_stackelberg(np.array([[2.0, 4.0], [1.0, 3.0]]), np.eye(2))
    (1, 1)
    """
    return lead(leader_payoffs, follower_payoffs)


@in_place
def lead(leader_payoffs: Array, follower_payoffs: Array) -> tuple[int, int]:
    """`solve_stackelberg`, in a form that a training loop inlines."""
    best, chosen = -np.inf, 0
    for action in range(len(leader_payoffs)):
        earned = _outcome(leader_payoffs, follower_payoffs, action)[0]
        best, chosen = (earned, action) if earned > best else (best, chosen)
    return chosen, reply(leader_payoffs, follower_payoffs, chosen)


@in_place
def reply(leader_payoffs: Array, follower_payoffs: Array, action: int) -> int:
    """The follower's best response. Of equals it takes the best for the leader, and then the lowest."""
    earned, most = _outcome(leader_payoffs, follower_payoffs, action)
    chosen = 0
    for answer in range(follower_payoffs.shape[1] - 1, -1, -1):
        pays_both = (follower_payoffs[action, answer] == most) & (leader_payoffs[action, answer] == earned)
        chosen = answer if pays_both else chosen
    return chosen


@in_place
def _outcome(leader_payoffs: Array, follower_payoffs: Array, action: int) -> tuple[float, float]:
    """What the leader and the follower earn after an action. Plain maxima need no branches."""
    earned = most = -np.inf
    for answer in range(follower_payoffs.shape[1]):
        most = follower_payoffs[action, answer] if follower_payoffs[action, answer] > most else most
    for answer in range(follower_payoffs.shape[1]):
        offered = leader_payoffs[action, answer] if follower_payoffs[action, answer] == most else -np.inf
        earned = offered if offered > earned else earned
    return earned, most
