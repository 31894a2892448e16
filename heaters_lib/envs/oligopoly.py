"""Firms that set prices again and again (Calvano, Calzolari, Denicolò and Pastorello, 2020)."""

from typing import Annotated

import numpy as np
import scipy
from pydantic import Field

from heaters_lib.envs.game import MarkovGame, Memory
from heaters_lib.envs.limits import refuse_oversize
from heaters_lib.envs.matrix import matrix_game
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
    """Each firm picks a price, and is paid its profit. The state is the last `memory` steps' prices.

    A firm's appeal is `exp((quality - price) / differentiation)`, and it sells its appeal over 1 plus the sum
    of all. The prices are evenly spaced, and reach `margin` times the gap beyond the one-shot Nash price and
    the monopoly price. `game.settings` holds both, with a firm's profit at each: `nash_price`, `nash_profit`,
    `monopoly_price` and `monopoly_profit`. The defaults are the paper's baseline.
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
