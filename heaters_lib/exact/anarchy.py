"""What selfish play costs."""

from contextlib import suppress
from typing import Any

import numpy as np

from heaters_lib.envs.criterion import Criterion, Horizon
from heaters_lib.envs.game import MarkovGame
from heaters_lib.equilibria.solvers import all_nash, oversize
from heaters_lib.exact.bellman import ROUNDING
from heaters_lib.exact.best_response_dynamics import find_equilibria, mixed_equilibrium
from heaters_lib.exact.evaluation import evaluate
from heaters_lib.exact.information import seen_by_solver
from heaters_lib.exact.optimum import team_optimum
from heaters_lib.support.checks import Count, Index, Probability, public


class AtLeast(float):
    """A number that prints as the lower bound that it is."""

    def __repr__(self) -> str:
        return f"at least {float(self)}"

    def __format__(self, spec: str) -> str:
        return f"at least {float(self):{spec}}"


@public
def price_of_anarchy(
    game: MarkovGame,
    steps: Horizon = "own",
    starts: Count = 20,
    seed: Index = 0,
    search_discount: Probability | None = None,
    *,
    informed: bool = False,
) -> float:
    """The team optimum over the lowest sum of a stationary equilibrium (Koutsoupias and Papadimitriou, 1999).

    In a matrix game of two players with up to about 10 actions each, every equilibrium counts, mixed or pure.
    Elsewhere those of `find_equilibria` and `stationary_equilibrium` count. A worse one may exist, so the
    answer is then a float that prints as "at least 3.02". It is infinite if an equilibrium earns nothing.
    """
    game = seen_by_solver(game, informed, "price_of_anarchy")
    steps = Criterion.of(game).for_returns(steps).steps
    is_matrix = (game.n_agents, game.n_states) == (2, 1) and not game.terminal.any()
    policies: list[Any]
    if is_exact := is_matrix and not oversize("highest-sum", *game.action_counts):
        # The sum is linear in each player's strategy, so it is lowest at an extreme equilibrium.
        policies = [[own[None] for own in all_nash(*game.expected_rewards[:, 0])[-1]]]
    else:
        found = find_equilibria(game, steps, starts, seed, search_discount)
        if not found.sizes["equilibrium"]:
            raise ValueError(f"No equilibrium found: best replies cycle from every start. {found.unsolved}")
        policies = [found.policy.values[0]]
        with suppress(ValueError):  # the bound holds without it
            policies += [mixed_equilibrium(game, search_discount)] if found.share.any() else []
    worst = min(policies, key=lambda policy: evaluate(game, policy, steps).sum())
    lowest, best = evaluate(game, worst, steps).sum(), team_optimum(game, steps)
    if abs(lowest) <= 100 * ROUNDING * evaluate(game.replace(rewards=abs(game.rewards)), worst, steps).sum():
        lowest = 0
    if lowest < 0:
        raise ValueError(
            f"The price of anarchy is a ratio, and an equilibrium of {game.name!r} earns a negative sum"
        )
    price = float(best / lowest) if lowest else np.inf if best else 1.0
    return price if is_exact else AtLeast(price)
