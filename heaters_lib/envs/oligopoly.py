"""Firms that set prices again and again (Calvano, Calzolari, Denicolò and Pastorello, 2020)."""

from typing import Annotated

import numpy as np
import scipy
from pydantic import Field

from heaters_lib.envs.game import MarkovGame, Memory
from heaters_lib.envs.matrix import matrix_game
from heaters_lib.envs.tables import refuse_oversize
from heaters_lib.support.checks import Integer, NonNegative, Number, Positive, Probability, public


@public
def pricing(
    firms: Annotated[Integer, Field(ge=2, le=20)] = 2,
    prices: Annotated[Integer, Field(ge=2, le=10_000)] = 15,
    memory: Memory = 1,
    *,
    cost: Number = 1.0,
    quality: Number = 2.0,
    differentiation: Positive = 0.25,
    margin: NonNegative = 0.1,
    discount: Probability = 0.95,
) -> MarkovGame:
    """Make an oligopoly in which firms set prices again and again, and may learn to collude.

    At each step every firm picks a price from a grid, and is paid its profit under logit demand::

        appeal = exp((quality - price) / differentiation)
        profit = (price - cost) * appeal / (1 + sum of all firms' appeals)

    The state is the prices of the last `memory` steps, which at first are random. With two firms and one
    step, its number is `prices * (firm 0's action) + (firm 1's action)`.

    The defaults are the paper's baseline.

    Parameters
    ----------
    firms : int
        The number of firms, from 2 to 20.
    prices : int
        The number of prices, which are evenly spaced. They label the actions, rounded.
    memory : int
        For how many steps the firms remember all prices. With 0 there is one state.
    cost : float
        What it costs to make one unit.
    quality : float
        The price at which a product appeals as much as buying nothing.
    differentiation : float
        How much the products differ. The less they do, the more customers a price cut wins.
    margin : float
        How far the grid reaches below the one-shot Nash price and above the monopoly price, as a share of the
        gap between the two.
    discount : float
        The discount factor, from 0 to 1.

    Returns
    -------
    MarkovGame
        A general-sum game that never ends. Its `settings` hold "nash_price" and "monopoly_price", and a
        firm's profit in a step at each: "nash_profit" and "monopoly_profit".

    References
    ----------
    Calvano, Calzolari, Denicolò and Pastorello (2020). Artificial intelligence, algorithmic pricing, and
    collusion. American Economic Review 110(10).

    Examples
    --------
    >>> from heaters_lib import envs
    >>> game = envs.pricing(firms=2, prices=15, memory=1)
    >>> game.n_states, round(game.settings["nash_price"], 2), round(game.settings["monopoly_price"], 2)
    (225, 1.47, 1.92)
    """
    name, joints = f"pricing with {firms} firms, {prices} prices and a memory of {memory}", prices**firms
    refuse_oversize(name, joints**memory, joints ** max(1, memory), firms, "firms, prices or memory")

    def sales(price: float) -> float:
        """Of each firm, if all ask this price."""
        return float(scipy.special.expit((quality - price) / differentiation + np.log(firms))) / firms

    def best_price(owned: int) -> float:
        """Where the owner of so many firms would neither raise its prices nor cut them."""

        def slope(price: float) -> float:
            return differentiation - (price - cost) * (1 - owned * sales(price))

        return float(scipy.optimize.brentq(slope, cost, max(cost, quality) + 5 * differentiation, xtol=1e-14))

    nash, monopoly = best_price(1), best_price(firms)
    grid = nash + (monopoly - nash) * np.linspace(-margin, 1 + margin, prices)
    if not grid[1] - grid[0] > 1e-9 * (abs(nash) + differentiation):
        raise ValueError(f"pricing: hardly anyone buys at a cost of {cost} and a quality of {quality}")
    asked = grid[np.indices((prices,) * firms)]
    appeals = np.concatenate([(quality - asked) / differentiation, np.zeros_like(asked[:1])])
    profits = (asked - cost) * scipy.special.softmax(appeals, axis=0)[:-1]
    labels = grid.round(3 - int(np.floor(np.log10(grid[1] - grid[0])))).tolist()
    settings = {"firms": firms, "prices": prices, "memory": memory, "cost": cost, "quality": quality}
    settings |= {"differentiation": differentiation, "margin": margin}
    for kind, price in (("nash", nash), ("monopoly", monopoly)):
        settings |= {f"{kind}_price": price, f"{kind}_profit": (price - cost) * sales(price)}
    game = matrix_game(*profits, actions=[labels] * firms).with_memory(memory, past="random")
    return game.replace(name="pricing", settings=settings, discount=discount)
