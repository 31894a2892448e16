"""Games that the benchmarks share."""

import numpy as np

from heaters_lib.envs import MarkovGame


def pricing(prices: int = 15) -> MarkovGame:
    """Two firms with logit demand and a unit cost of 1. The state is `prices * price0 + price1`, by index."""
    price = np.linspace(1.43, 1.97, prices)  # from just under the competitive price to just over the cartel's
    appeal = np.exp(4 * (2 - price))
    profit = (price - 1)[:, None] * appeal[:, None] / (1 + np.add.outer(appeal, appeal))
    states = prices**2
    return MarkovGame(
        offsets=np.arange(states**2 + 1),
        probabilities=np.ones(states**2),
        next_states=np.tile(np.arange(states), states),
        rewards=np.tile(np.column_stack([profit.ravel(), profit.T.ravel()]), (states, 1)),
        terminal=np.zeros(states**2, bool),
        start=np.full(states, 1 / states),
        states=tuple(range(states)),
        actions=(tuple(range(prices)),) * 2,
        discount=0.95,
        name="pricing",
    )
