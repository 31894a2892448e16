"""The Stackelberg solution in pure strategies (von Stackelberg, 1934)."""

import numpy as np

from heaters_lib.compiler.kernels import generic, kernel
from heaters_lib.support.checks import Array


@kernel
def solve_stackelberg(leader_payoffs: Array, follower_payoffs: Array) -> tuple[int, int]:
    """The leader's best action, the lowest of equals, and the reply; tables are [leader, follower]."""
    return lead(leader_payoffs, follower_payoffs)


@generic
def lead(leader_payoffs: Array, follower_payoffs: Array) -> tuple[int, int]:
    """`solve_stackelberg`, in a form that a training loop inlines."""
    best, chosen = -np.inf, (0, 0)
    for action in range(len(leader_payoffs)):
        answer = reply(leader_payoffs, follower_payoffs, action)
        if leader_payoffs[action, answer] > best:
            best, chosen = leader_payoffs[action, answer], (action, answer)
    return chosen


@generic
def reply(leader_payoffs: Array, follower_payoffs: Array, action: int) -> int:
    """The follower's best response. Of equals it takes the best for the leader, and then the lowest."""
    best = 0
    for answer in range(1, follower_payoffs.shape[1]):
        gain = follower_payoffs[action, answer] - follower_payoffs[action, best]
        favours_leader = leader_payoffs[action, answer] > leader_payoffs[action, best]
        best = answer if (gain > 0) | ((gain == 0) & favours_leader) else best
    return best
